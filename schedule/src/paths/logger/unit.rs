//! The body of one unit of the logger. A variable is a scalar memory, and a segment runs in program order.

use allo_sim_ir::analysis::set_of;
use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{
    Access, Block, Cast, Design, Expr, For, IntOp, IntPredicate, LoopInfo, Memory, MemoryId, Op,
    OpKind, Origin, Storage, StreamId, Token, Type, Unit, UnitId, Value, While,
};
use cranelift_entity::PrimaryMap;

use crate::paths::{Cue, Loop, Mark, Outline, Payload};
use crate::{Action, Bank, Effect, Kind, Layout, Segment, SegmentId, Step, VariableId};

struct Writer<'a> {
    out: Emitter<'a>,
    design: &'a Design,
    layouts: &'a PrimaryMap<MemoryId, Layout>,
    outline: &'a Outline<'a>,
    variables: PrimaryMap<VariableId, MemoryId>,
    /// The counter of the enclosing pipeline, with its value, if the loop does not keep it in its memory. A store
    /// there would tie the loop to its trips.
    counter: Option<(VariableId, Value)>,
    /// Absent inside steps whose path is fixed.
    log: Option<StreamId>,
    marks: Vec<Mark>,
    /// The cues that have been passed since the last token.
    pending: Vec<Cue>,
}

/// Gives `unit` its body, and returns its marks unless they are too many. Its variables join `design`.
pub(super) fn write(
    unit: &mut Unit,
    children: &[UnitId],
    design: &mut Design,
    layouts: &PrimaryMap<MemoryId, Layout>,
    outline: &Outline<'_>,
    log: Option<StreamId>,
) -> Option<Vec<Mark>> {
    let (mut out, mut variables) = (Emitter::new(unit), PrimaryMap::new());
    for variable in outline.machine.variables.values() {
        let (name, origin) = (variable.name.clone(), Origin::default());
        let memory = Memory::new(name, variable.ty, Vec::new(), Storage::Local, origin);
        let memory = design.memories.push(memory);
        out.effect(OpKind::Declare(memory));
        variables.push(memory);
    }
    let (counter, marks, pending) = Default::default();
    let mut writer =
        Writer { out, design, layouts, outline, variables, counter, log, marks, pending };
    writer.pass([Cue::Start]);
    writer.steps(&outline.machine.steps);
    writer.pass([Cue::Finish]);
    writer.flush();
    let Writer { mut out, marks, .. } = writer;
    // The hardware leaves out a branch that is never taken, but each child must have its `Run`.
    let all_ops = || out.ops.iter().flat_map(Op::with_inner_ops);
    let runs =
        all_ops().filter_map(|op| if let OpKind::Run(it) = &op.kind { Some(it) } else { None });
    let started = set_of(runs.flatten().copied());
    let others = Vec::from_iter(children.iter().copied().filter(|&it| !started.contains(it)));
    if !others.is_empty() {
        let never = out.bit(false);
        out.only_if(never, |out| out.effect(OpKind::Run(others)));
    }
    out.unit.body.ops = out.ops;
    (marks.len() >> Mark::NUMBER_BITS == 0).then_some(marks)
}

impl Writer<'_> {
    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match self.log.and_then(|_| self.outline.fixed(std::slice::from_ref(step))) {
                Some(cues) => {
                    self.pass(cues);
                    self.unlogged(|this| this.step(step));
                }
                None => self.step(step),
            }
        }
    }

    fn step(&mut self, step: &Step) {
        match (step, self.outline.loop_of(step)) {
            (_, Some(it)) => self.repeat(step, it),
            (Step::Run(units), _) => self.out.effect(OpKind::Run(units.clone())),
            (Step::If { condition, then, otherwise }, _) => {
                let condition = self.read(*condition);
                // Each arm logs what came before it, which saves a token.
                let before = std::mem::take(&mut self.pending);
                let [then, otherwise] = [then, otherwise].map(|arm| {
                    self.pending.clone_from(&before);
                    Box::new(self.block(|this| {
                        this.steps(arm);
                        this.flush();
                        Vec::new()
                    }))
                });
                self.out.effect(OpKind::If { condition, then, otherwise });
            }
            (Step::Fork(branches), _) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.pass([if index == 0 { Cue::Fork } else { Cue::Branch }]);
                    self.steps(branch);
                }
                self.pass([Cue::Join]);
            }
            _ => _ = self.round(step, None),
        }
    }

    /// A loop whose rounds all have one path is logged once, with its count.
    fn repeat(&mut self, step: &Step, Loop { place, trips }: Loop) {
        self.pass([Cue::Enter(place)]);
        self.flush();
        let test = trips.is_none().then_some(Cue::Test(place));
        match self.log.and_then(|_| self.outline.fixed_round(step)) {
            Some(cues) => {
                let count = self.unlogged(|this| this.rounds(step, trips, None));
                self.pass(cues.into_iter().chain(test));
                self.put(Payload::Count, count);
            }
            None => _ = self.rounds(step, trips, test),
        }
        self.pass(Outline::ending(step, place));
    }

    /// Goes round a loop, and gives the number of rounds.
    fn rounds(&mut self, step: &Step, trips: Option<u64>, test: Option<Cue>) -> Value {
        let counted = if trips.is_none() { self.trips_at_entry(step) } else { None };
        let trips = trips.map(|it| self.out.constant(it.into(), Type::INDEX));
        let trips = trips.or(counted.map(|it| it.0));
        let first = counted.map(|(_, counter)| (counter, self.read(counter)));
        let [zero, one] = [0, 1].map(|it| self.out.constant(it, Type::INDEX));
        let (count, info) = (self.out.unit.new_value(Type::INDEX), LoopInfo::default());
        let mut body = self.block(|this| {
            this.counter = first.map(|(counter, first)| {
                let since = this.out.resize(count, this.out.width(first), Cast::ExtU);
                (counter, this.out.int(IntOp::Add, first, since))
            });
            let again = this.round(step, test).expect("a loop says whether it goes on");
            this.counter = None;
            this.flush();
            if trips.is_some() {
                Vec::new()
            } else {
                vec![again, this.out.int(IntOp::Add, count, one)]
            }
        });
        body.params.push(count);
        let Some(upper) = trips else {
            let counted = vec![self.out.unit.new_value(Type::INDEX)];
            let after = Block { params: counted.clone(), ops: Vec::new(), yields: counted };
            let it = While { initial: vec![zero], before: body, after, info };
            return self.out.value(OpKind::While(Box::new(it)), Type::INDEX);
        };
        let it =
            For { lower: zero, upper, step: one, initial: Vec::new(), body, affine: true, info };
        self.out.effect(OpKind::For(Box::new(it)));
        upper
    }

    /// The trips of a pipelined `for` that counts by one, and its counter. If they are known first, a loop that
    /// steers nothing need not run.
    fn trips_at_entry(&mut self, step: &Step) -> Option<(Value, VariableId)> {
        let Step::Segment(id) = step else { return None };
        let segment = &self.outline.machine.segments[*id];
        segment.pipelined.as_ref()?.max_trips?;
        let more = segment.effects().find_map(|(_, effect)| match effect.action {
            Action::Continue(more) => segment.operations.definition(more),
            _ => None,
        });
        let &Expr::Compare(IntPredicate::Slt, next, upper) = more? else { return None };
        let &Expr::Int(IntOp::Add, count, step) = segment.operations.definition(next)? else {
            return None;
        };
        segment.operations.is(step, 1).then_some(())?;
        let ((count, counter), (upper, _)) =
            (self.at_entry(segment, count)?, self.at_entry(segment, upper)?);
        let trips = self.out.int(IntOp::Sub, upper, count);
        Some((self.out.resize(trips, u64::BITS, Cast::ExtU), counter?))
    }

    /// What a constant or a variable, of any width, is in a segment's first iteration, and that variable.
    fn at_entry(&mut self, segment: &Segment, value: Value) -> Option<(Value, Option<VariableId>)> {
        let node = &segment.operations.nodes[value];
        Some(match node.kind {
            Kind::Expr(Expr::Const(ref bits)) => (self.out.literal(bits.clone(), node.ty), None),
            Kind::Expr(Expr::Cast(cast, of)) => {
                let (of, variable) = self.at_entry(segment, of)?;
                (self.out.cast(cast, of, node.ty), variable)
            }
            Kind::Leaf(Effect { action: Action::Read(variable), .. }) => {
                (self.read(variable), Some(variable))
            }
            _ => return None,
        })
    }

    /// Goes once through a segment or once round a loop. For a loop, gives whether another round follows.
    fn round(&mut self, step: &Step, test: Option<Cue>) -> Option<Value> {
        match step {
            Step::Segment(id) => self.segment(*id, test),
            Step::Loop { body, again } => {
                self.steps(body);
                self.pass(test);
                Some(self.read(*again))
            }
            _ => unreachable!("only segments and loops have rounds"),
        }
    }

    fn segment(&mut self, id: SegmentId, test: Option<Cue>) -> Option<Value> {
        let outline = self.outline;
        let mut values = PrimaryMap::<Value, Value>::new();
        let (mut writes, mut again) = (Vec::new(), None);
        for node in outline.machine.segments[id].operations.nodes.values() {
            let value = match &node.kind {
                Kind::Expr(expr) => {
                    let mut expr = expr.clone();
                    expr.operands_mut().into_iter().for_each(|it| *it = values[*it]);
                    self.compute(expr, node.ty)
                }
                Kind::Leaf(effect) => {
                    let guard = values[effect.guard];
                    match effect.action {
                        Action::Write(variable, value) => writes.push((variable, values[value])),
                        Action::Continue(more) => again = Some(values[more]),
                        _ => {}
                    }
                    self.act(effect.action, guard, node.ty, &values).unwrap_or(guard)
                }
            };
            values.push(value);
        }
        writes.retain(|write| self.counter.is_none_or(|counter| counter.0 != write.0));
        for (variable, value) in writes {
            self.out.effect(OpKind::Store(scalar(self.variables[variable]), value));
        }
        let guards = &outline.timetables[id].guards;
        let mut chunks = guards.chunks(Mark::PAYLOAD_BITS as usize).peekable();
        while let Some(chunk) = chunks.next() {
            if chunks.peek().is_none() {
                self.pass([Cue::Visit(id)].into_iter().chain(test.clone()));
            }
            let mut bits = self.out.constant(0, Type::INDEX);
            for (place, &guard) in chunk.iter().enumerate() {
                let bit = self.out.resize(values[guard], u64::BITS, Cast::ExtU);
                let bit = self.out.with(IntOp::Shl, bit, place as i128);
                bits = self.out.or(bits, bit);
            }
            self.put(Payload::Guards(chunk.len() as u32), bits);
        }
        again
    }

    /// Hardware computes both arms of a branch, so a divisor may be zero where the quotient is not used.
    fn compute(&mut self, mut expr: Expr, ty: Type) -> Value {
        if let Expr::Int(op, _, divisor) = &mut expr
            && op.divides()
        {
            let is_zero = self.out.compare_with(IntPredicate::Eq, *divisor, 0);
            let one = self.out.constant(1, ty);
            *divisor = self.out.select(is_zero, one, *divisor);
        }
        self.out.add(expr, ty)
    }

    /// Carries out what happens at once, and gives its result if it has one.
    fn act(
        &mut self,
        action: Action,
        guard: Value,
        ty: Type,
        values: &PrimaryMap<Value, Value>,
    ) -> Option<Value> {
        let effect = match action {
            Action::Read(variable) => return Some(self.read(variable)),
            Action::Load { bank, address } => {
                let access = self.access(bank, values[address]);
                return Some(self.out.value(OpKind::Load(access), ty));
            }
            Action::Stream { stream, token: None, .. } => {
                let get = OpKind::Get { stream, into: None, blocking: true };
                if self.out.is(guard, 1) {
                    return Some(self.out.value(get, ty));
                }
                let then = Box::new(self.block(|this| vec![this.out.value(get, ty)]));
                let otherwise = Box::new(self.block(|this| vec![this.out.constant(0, ty)]));
                return Some(self.out.value(OpKind::If { condition: guard, then, otherwise }, ty));
            }
            Action::Stream { stream, token: Some(token), .. } => {
                OpKind::Put { stream, token: Token::Value(values[token]), blocking: true }
            }
            Action::Store { bank, address, data } => {
                OpKind::Store(self.access(bank, values[address]), values[data])
            }
            Action::Write(..) | Action::Continue(_) | Action::Succeeded(_) => return None,
        };
        self.out.only_if(guard, |out| out.effect(effect));
        None
    }

    /// A load that is not used may have any address, so the address is kept within the bank.
    fn access(&mut self, Bank { memory, index }: Bank, address: Value) -> Access {
        let (mut access, words) = (scalar(memory), self.layouts[memory].words() as i128);
        if !self.design.memories[memory].shape.is_empty() {
            let address = self.out.resize(address, u64::BITS, Cast::ExtU);
            let address = self.out.with(IntOp::MinU, address, words - 1);
            access.subscripts.push(self.out.with(IntOp::Add, address, index as i128 * words));
        }
        access
    }

    fn read(&mut self, variable: VariableId) -> Value {
        if let Some((_, value)) = self.counter.filter(|it| it.0 == variable) {
            return value;
        }
        let memory = self.variables[variable];
        self.out.value(OpKind::Load(scalar(memory)), self.design.memories[memory].ty)
    }

    /// The operations that `fill` adds, with the values that it gives as their yields.
    fn block(&mut self, fill: impl FnOnce(&mut Self) -> Vec<Value>) -> Block {
        let outer: Vec<Op> = std::mem::take(&mut self.out.ops);
        let yields = fill(self);
        Block { params: Vec::new(), ops: std::mem::replace(&mut self.out.ops, outer), yields }
    }

    fn unlogged<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> T {
        let (log, pending) = (self.log.take(), std::mem::take(&mut self.pending));
        let result = add(self);
        (self.log, self.pending) = (log, pending);
        result
    }

    fn pass(&mut self, cues: impl IntoIterator<Item = Cue>) {
        if self.log.is_some() {
            self.pending.extend(cues);
        }
    }

    fn flush(&mut self) {
        if !self.pending.is_empty() {
            let none = self.out.constant(0, Type::INDEX);
            self.put(Payload::Guards(0), none);
        }
    }

    /// Logs the pending cues as a new mark.
    fn put(&mut self, payload: Payload, bits: Value) {
        let Some(stream) = self.log else { return };
        let bits = self.out.with(IntOp::Shl, bits, Mark::NUMBER_BITS.into());
        let token = Token::Value(self.out.with(IntOp::Or, bits, self.marks.len() as i128));
        self.out.effect(OpKind::Put { stream, token, blocking: true });
        self.marks.push(Mark { cues: std::mem::take(&mut self.pending), payload });
    }
}

fn scalar(memory: MemoryId) -> Access {
    Access { memory, subscripts: Default::default(), affine: false }
}
