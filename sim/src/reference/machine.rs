//! The interpreter of one unit. It walks the tree of blocks with an explicit stack, so it can stop anywhere.

use std::collections::BTreeMap;

use allo_sim_ir::{
    Access, Bits, Block, For, Op, OpKind, Position, StreamId, StreamOp, Token, Unit, Value, eval,
};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::script::{Answer, Script};
use super::{SharedState, element, fifo};
use crate::network::{BadAccess, End, Fault, Fuel, Pause, Place, StreamAccess};

pub(super) struct Machine<'a> {
    unit: &'a Unit,
    pub(super) values: SecondaryMap<Value, Bits>,
    /// The open blocks, from the outermost.
    stack: Vec<OpenBlock<'a>>,
    pub(super) fuel: Fuel,
    pub(super) place: Place,
    pub(super) probes: Vec<StreamAccess>,
    pub(super) past_dimension: BTreeMap<Position, BadAccess>,
    pub(super) script: Option<Script<'a>>,
    /// The token of the last `put` or `try_put`, if any stream is traced.
    pub(super) last_put: fifo::Token,
}

#[derive(Clone, Copy)]
struct OpenBlock<'a> {
    block: &'a Block,
    /// True for the `else` of a branch, and for the body of a `while` after its condition.
    is_second: bool,
    /// The next operation. In an outer block, that is the branch or loop being run.
    next: usize,
}

pub(super) enum Halt {
    /// The unit waits in this operation, and will try it again.
    Blocked(StreamAccess),
    /// A probe found its stream not ready.
    ProbeFailed,
    /// The unit has made a probe that the script has no answer for, and never runs again.
    OffScript,
    Paused(Pause),
}

/// `Ok` means that the unit goes straight on.
type Flow = Result<(), Halt>;

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Halt::Paused(Pause::Fault(Box::new(fault)))
    }
}

impl<'a> Machine<'a> {
    pub(super) fn new(unit: &'a Unit, script: Option<Script<'a>>) -> Self {
        let (values, stack, fuel, probes, past_dimension, last_put) = Default::default();
        let place = Place { position: unit.position, waiting: None };
        Self { unit, values, stack, fuel, place, probes, past_dimension, script, last_put }
    }

    /// Calls `moved` with the end that may have become ready, after each token.
    pub(super) fn run(
        &mut self,
        shared: &SharedState<'_>,
        mut moved: impl FnMut(StreamId, End),
    ) -> Halt {
        self.place.waiting = None;
        if self.stack.is_empty() {
            self.open(&self.unit.body, false);
        }
        loop {
            let OpenBlock { block, is_second, next } = self.stack[self.stack.len() - 1];
            let step = match block.ops.get(next) {
                Some(op) => self.execute(op, shared, &mut moved),
                None => self.leave(block, is_second),
            };
            if let Err(halt) = step {
                return halt;
            }
        }
    }

    pub(super) fn record(&self, matters: impl Fn(Value) -> bool, out: &mut Vec<u64>) {
        out.push(self.stack.len() as u64);
        out.extend(self.stack.iter().flat_map(|it| [it.is_second.into(), it.next as u64]));
        for (value, info) in self.unit.values.iter().filter(|&(value, _)| matters(value)) {
            out.extend((0..info.ty.words()).map(|index| self.values[value].word(index)));
        }
    }

    fn execute(
        &mut self,
        op: &'a Op,
        shared: &SharedState<'_>,
        moved: &mut impl FnMut(StreamId, End),
    ) -> Flow {
        self.place.position = op.origin.position;
        let mut pause = None;
        match &op.kind {
            OpKind::Expr(expr) => {
                let operand = |value: Value| (&self.values[value], self.unit.ty(value));
                let result = eval::evaluate(expr, self.unit.ty(op.results[0]), operand);
                self.values[op.results[0]] =
                    result.map_err(|eval::DivisionByZero| Fault::DivisionByZero)?;
            }
            OpKind::Declare(memory) => {
                shared.memories[*memory].clear();
                pause = (shared.memories[*memory].len() > Pause::BULK_WORDS).then_some(Pause::Tick);
            }
            OpKind::Load(access) | OpKind::Store(access, _) => {
                let (memory, write) = (access.memory, op.writes().is_some());
                let words = shared.plan.design.memories[memory].ty.words();
                let address = self.address(access, write, shared)?;
                match op.kind {
                    OpKind::Store(_, value) => {
                        shared.memories[memory].write(address * words, self.words(value))
                    }
                    _ => {
                        self.values[op.results[0]] =
                            element(&shared.memories[memory], address, words)
                    }
                }
                pause = shared.plan.watched.contains(memory).then_some(Pause::Access {
                    memory,
                    address,
                    write,
                });
            }
            OpKind::Put { .. } | OpKind::Get { .. } | OpKind::Empty(_) | OpKind::Full(_) => {
                return self.stream(op, shared, moved);
            }
            OpKind::If { condition, then, otherwise } => {
                let is_false = self.values[*condition].is_zero();
                self.open(if is_false { otherwise } else { then }, is_false);
                return Ok(());
            }
            OpKind::For(it) => {
                let (lower, step) = (self.index(it.lower), self.index(it.step));
                if step < 1 && lower < self.index(it.upper) {
                    return Err(Fault::Step(step).into());
                }
                self.iterate(op, it, lower, &it.initial);
                return Ok(());
            }
            OpKind::While(it) => {
                self.enter(&it.before, false, &it.initial);
                return Ok(());
            }
            OpKind::Open(stream) => pause = Some(Pause::Open(*stream)),
            OpKind::Run(children) => pause = Some(Pause::Run(children.clone())),
            OpKind::Print(it) => {
                pause = Some(Pause::print(it, &self.values[it.value], self.unit.ty(it.value)))
            }
            OpKind::Assert { condition, message } => {
                if self.values[*condition].is_zero() {
                    return Err(Fault::Assertion(message.clone()).into());
                }
            }
            &OpKind::Check { failed, details, kind } => {
                if !self.values[failed].is_zero() {
                    return Err(Fault::Check(kind, self.values[details].clone()).into());
                }
            }
        }
        self.complete(op, &[]);
        pause.map_or(Ok(()), |pause| Err(Halt::Paused(pause)))
    }

    /// Goes on from the end of `block`.
    fn leave(&mut self, block: &'a Block, is_second: bool) -> Flow {
        self.stack.pop();
        let Some(&OpenBlock { block: outer, next: index, .. }) = self.stack.last() else {
            return Err(Halt::Paused(Pause::Finished));
        };
        let op = &outer.ops[index];
        self.place.position = op.origin.position;
        match &op.kind {
            OpKind::For(it) => {
                self.iterate(
                    op,
                    it,
                    self.index(block.params[0]).saturating_add(self.index(it.step)),
                    &block.yields,
                );
                return spend(&mut self.fuel.for_iters, Pause::Tick);
            }
            OpKind::While(it) if is_second => {
                self.enter(&it.before, false, &block.yields);
                return spend(&mut self.fuel.while_iters, Pause::WhileBackEdge(it.info.id));
            }
            OpKind::While(_) if self.values[block.yields[0]].is_zero() => {
                self.complete(op, &block.yields[1..])
            }
            OpKind::While(it) => self.enter(&it.after, true, &block.yields[1..]),
            _ => self.complete(op, &block.yields),
        }
        Ok(())
    }

    fn iterate(&mut self, op: &Op, it: &'a For, count: i64, carried: &[Value]) {
        if count < self.index(it.upper) {
            self.assign(&it.body.params[1..], carried);
            self.values[it.body.params[0]] = (count as u64).into();
            self.open(&it.body, false);
        } else {
            self.complete(op, carried);
        }
    }

    fn stream(
        &mut self,
        op: &Op,
        shared: &SharedState<'_>,
        moved: &mut impl FnMut(StreamId, End),
    ) -> Flow {
        let it = StreamAccess::of(op).expect("only stream operations come here");
        let fifo = &shared.fifos[it.stream];
        let ready =
            match self.script.as_mut().map_or(Answer::Free, |script| script.answer(it, fifo)) {
                Answer::Free => self.attempt(op, it, shared),
                Answer::Forced(ready) => ready,
                Answer::Wait => return Err(self.wait(it)),
                Answer::None => return Err(Halt::OffScript),
            };
        match (it.action, it.block) {
            (StreamOp::TryGet, Some(memory)) if !ready => shared.memories[memory].clear(),
            (StreamOp::TryGet, None) if !ready => self.values[op.results[0]] = Bits::ZERO,
            _ => {}
        }
        if ready && it.action.moves() {
            moved(it.stream, it.end().other());
        }
        if !it.action.waits() {
            // An attempt says whether it succeeded; `empty` and `full` say the opposite.
            self.values[op.results[op.results.len() - 1]] = (ready == it.action.moves()).into();
            if !(self.probes.contains(&it) || ready && it.action.moves()) {
                self.probes.push(it);
            }
        } else if !ready {
            return Err(self.wait(it));
        }
        self.complete(op, &[]);
        match (shared.plan.observed, ready) {
            // The answers of a script do not depend on who goes next.
            _ if self.script.is_some() && it.block.is_none() && shared.plan.watched.is_empty() => {
                Ok(())
            }
            (true, _) => Err(Halt::Paused(Pause::Did { op: it, ready })),
            (false, false) => Err(Halt::ProbeFailed),
            (false, true)
                if it
                    .block
                    .is_some_and(|memory| shared.memories[memory].len() > Pause::BULK_WORDS) =>
            {
                Err(Halt::Paused(Pause::Tick))
            }
            (false, true) => Ok(()),
        }
    }

    /// Moves the token, if there is one to move, and says whether the stream was ready.
    fn attempt(&mut self, op: &Op, it: StreamAccess, shared: &SharedState<'_>) -> bool {
        let fifo = &shared.fifos[it.stream];
        match op.kind {
            OpKind::Put { token, .. } => {
                let token: fifo::Token = match token {
                    Token::Value(value) => self.words(value).collect(),
                    Token::Block(memory) => shared.memories[memory].all().collect(),
                };
                if let Some(script) = self.script.as_mut().filter(|_| fifo.is_ready(End::Producer))
                {
                    script.log(it, &token);
                }
                if !shared.plan.traced.is_empty() {
                    self.last_put.clone_from(&token);
                }
                fifo.try_put(token)
            }
            OpKind::Get { into, .. } => {
                let Some(token) = fifo.try_get() else { return false };
                match into {
                    Some(memory) => shared.memories[memory].write(0, token),
                    None => self.values[op.results[0]] = Bits::from_words(token.into_iter()),
                }
                true
            }
            _ => fifo.is_ready(it.end()),
        }
    }

    fn wait(&mut self, op: StreamAccess) -> Halt {
        self.place.waiting = Some(op);
        Halt::Blocked(op)
    }

    fn address(
        &mut self,
        access: &Access,
        write: bool,
        shared: &SharedState<'_>,
    ) -> Result<usize, Fault> {
        let memory = &shared.plan.design.memories[access.memory];
        let extents = memory.extents(access.subscripts.len());
        let subscripts = || access.subscripts.iter().map(|&subscript| self.index(subscript));
        let address = BadAccess::address(subscripts(), &extents) as usize;
        if subscripts().zip(&extents).any(|(subscript, &extent)| subscript as usize >= extent) {
            let bad =
                BadAccess { memory: access.memory, subscripts: subscripts().collect(), write };
            if address >= memory.elements() || !shared.plan.allows_past_dimension(access.memory) {
                return Err(Fault::Bounds(bad));
            }
            self.past_dimension.entry(self.place.position).or_insert(bad);
        }
        Ok(address)
    }

    fn enter(&mut self, block: &'a Block, is_second: bool, arguments: &[Value]) {
        self.assign(&block.params, arguments);
        self.open(block, is_second);
    }

    fn open(&mut self, block: &'a Block, is_second: bool) {
        self.stack.push(OpenBlock { block, is_second, next: 0 });
    }

    /// Gives the current operation `results`, and moves past it.
    fn complete(&mut self, op: &Op, results: &[Value]) {
        if !results.is_empty() {
            self.assign(&op.results, results);
        }
        let top = self.stack.len() - 1;
        self.stack[top].next += 1;
    }

    /// Copies values all at once, since a loop may swap what it carries.
    fn assign(&mut self, to: &[Value], from: &[Value]) {
        let from: SmallVec<[Bits; 4]> =
            from.iter().map(|&value| self.values[value].clone()).collect();
        to.iter().zip(from).for_each(|(&value, bits)| self.values[value] = bits);
    }

    fn index(&self, value: Value) -> i64 {
        self.values[value].word(0) as i64
    }

    fn words(&self, value: Value) -> impl Iterator<Item = u64> {
        (0..self.unit.ty(value).words()).map(move |index| self.values[value].word(index))
    }
}

fn spend(allowance: &mut i64, pause: Pause) -> Flow {
    *allowance -= 1;
    if *allowance > 0 { Ok(()) } else { Err(Halt::Paused(pause)) }
}
