//! Proves that a `while` loop can neither end nor move a token while its streams stay as they are.
//!
//! A poller need not repeat its state to be stuck: it may count cycles, or turn a pointer. So its body is
//! interpreted from the present state, and whatever then differs becomes unknown, until nothing more does
//! (constant propagation, from concrete values). The loop is stuck if its condition stays true all the
//! while, and no token could move.

use allo_sim_ir::{Access, Bits, Block, Expr, LoopId, MemoryId, Op, OpKind, UnitId, Value};
use rustc_hash::FxHashMap;

use crate::network::{BadAccess, Network, StreamAccess};
use crate::partial::{Known, Overlay, agreed, partially};
use crate::plan::Plan;

/// Operations to interpret before giving up.
const EFFORT: usize = 20_000;

/// A larger array becomes unknown when it is cleared.
const SMALL_ARRAY: usize = 64;

/// Returns the probes that a loop may make, if it is proved to be stuck. `unit` has paused at the back edge
/// of `loop_id`, and no other unit's control depends on what that loop writes.
pub(super) fn prove(
    plan: &Plan,
    unit: UnitId,
    loop_id: LoopId,
    net: &impl Network,
) -> Option<Vec<StreamAccess>> {
    let (mut values, mut found) = (FxHashMap::default(), None);
    plan.design.units[unit].body.walk(&mut |op| match &op.kind {
        OpKind::Expr(Expr::Const(bits)) => _ = values.insert(op.results[0], Some(bits.clone())),
        OpKind::While(it) if it.info.id == loop_id => found = Some(it),
        _ => {}
    });
    let it = found?;
    let mut prover = LoopFixpoint {
        plan,
        unit,
        net,
        values,
        changes: Overlay::new(),
        probes: Vec::new(),
        may_fault: false,
        effort: 0,
    };
    prover.repeat(&it.before.params, prover.read(&it.before.params), |this| {
        let handed_on = this.block(&it.before)?;
        handed_on[0].as_ref().filter(|condition| !condition.is_zero())?;
        this.define(&it.after.params, &handed_on[1..]);
        this.block(&it.after)
    })?;
    // A poller that might fault some day is waiting all the same, but a lone loop would end by it.
    prover.probes.sort_by_key(|probe| probe.position);
    (!prover.may_fault || !prover.probes.is_empty()).then_some(prover.probes)
}

/// The abstract interpreter. Each method returns `None` to give up.
struct LoopFixpoint<'a, N> {
    plan: &'a Plan,
    unit: UnitId,
    net: &'a N,
    /// The values that have been interpreted. Any other is as the engine has it.
    values: FxHashMap<Value, Known>,
    changes: Overlay<MemoryId>,
    probes: Vec<StreamAccess>,
    may_fault: bool,
    effort: usize,
}

impl<'a, N: Network> LoopFixpoint<'a, N> {
    /// Runs `body`, which gives the next values of `params`, until it changes nothing more. Returns what they may be.
    fn repeat(
        &mut self,
        params: &[Value],
        mut carried: Vec<Known>,
        body: impl Fn(&mut Self) -> Option<Vec<Known>>,
    ) -> Option<Vec<Known>> {
        loop {
            self.define(params, &carried);
            let before = self.changes.clone();
            let next = all_agreed(&carried, &body(self)?);
            self.merge(&before)?;
            if next == carried && self.changes == before {
                return Some(carried);
            }
            carried = next;
        }
    }

    fn block(&mut self, block: &Block) -> Option<Vec<Known>> {
        self.spend(block.ops.len() + 1)?;
        for op in &block.ops {
            let results = self.op(op)?;
            self.define(&op.results, &results);
        }
        Some(self.read(&block.yields))
    }

    fn op(&mut self, op: &Op) -> Option<Vec<Known>> {
        Some(match &op.kind {
            OpKind::Expr(expr) => vec![self.expr(expr, op.results[0])?],
            OpKind::Load(access) => {
                // Another unit may write a shared memory at any time.
                let is_private = !self.plan.netlist.memories[access.memory].is_shared();
                let address = self.address(access)?.filter(|_| is_private);
                vec![address.and_then(|at| self.changes.read(access.memory, at, self.actual()))]
            }
            OpKind::Store(access, value) => {
                let address = self.address(access)?;
                self.changes.write(access.memory, address, self.value(*value));
                Vec::new()
            }
            &OpKind::Declare(memory) => {
                self.clear(memory);
                Vec::new()
            }
            OpKind::Put { .. } | OpKind::Get { .. } | OpKind::Empty(_) | OpKind::Full(_) => {
                self.probe(op)?
            }
            OpKind::If { condition, then, otherwise } => match self.value(*condition) {
                Some(condition) => {
                    self.block(if condition.is_zero() { otherwise } else { then })?
                }
                None => {
                    let before = self.changes.clone();
                    let first = self.block(then)?;
                    let after_first = std::mem::replace(&mut self.changes, before);
                    let results = all_agreed(&first, &self.block(otherwise)?);
                    self.merge(&after_first)?;
                    results
                }
            },
            OpKind::For(it) => {
                self.may_fault |= self.value(it.step).is_none_or(|step| step.word(0) as i64 <= 0);
                self.define(&it.body.params[..1], &[None]);
                self.repeat(&it.body.params[1..], self.read(&it.initial), |this| {
                    this.block(&it.body)
                })?
            }
            OpKind::While(it) => {
                self.repeat(&it.before.params, self.read(&it.initial), |this| {
                    let handed_on = this.block(&it.before)?;
                    this.define(&it.after.params, &handed_on[1..]);
                    this.block(&it.after)
                })?;
                self.define(&it.before.params, &vec![None; it.before.params.len()]);
                self.block(&it.before)?.split_off(1)
            }
            OpKind::Check { failed, .. } => {
                self.may_fault |= self.value(*failed) != Some(Bits::ZERO);
                Vec::new()
            }
            OpKind::Assert { condition, .. } => {
                self.may_fault |= self.value(*condition).is_none_or(|holds| holds.is_zero());
                Vec::new()
            }
            OpKind::Print(_) => Vec::new(),
            OpKind::Open(_) | OpKind::Run(_) => return None,
        })
    }

    fn expr(&mut self, expr: &Expr, result: Value) -> Option<Known> {
        let unit = &self.plan.design.units[self.unit];
        let (operands, ty) = (expr.operands(), unit.ty(result));
        let known = self.read(&operands);
        let operand = |value: Value| {
            let place = operands.iter().position(|&it| it == value).unwrap_or(0);
            (known[place].as_ref(), unit.ty(value))
        };
        self.may_fault |=
            expr.divisor().is_some_and(|divisor| operand(divisor).0.is_none_or(Bits::is_zero));
        partially(expr, ty, operand).ok()
    }

    fn probe(&mut self, op: &Op) -> Option<Vec<Known>> {
        let it = StreamAccess::of(op).filter(|it| !it.action.waits())?;
        let ready = self.net.counts(it.stream).is_ready(it.end(), self.plan.depths[it.stream]);
        if ready && it.action.moves() {
            return None;
        }
        if !self.probes.contains(&it) {
            self.probes.push(it);
        }
        if let Some(memory) = op.writes() {
            self.clear(memory);
        }
        let mut results = vec![Some(Bits::ZERO); op.results.len() - 1];
        results.push(Some((ready == it.action.moves()).into()));
        Some(results)
    }

    /// The inner `None` is an address that is not known.
    fn address(&mut self, access: &Access) -> Option<Option<usize>> {
        let memory = &self.plan.design.memories[access.memory];
        let Some(subscripts) =
            self.read(&access.subscripts).into_iter().collect::<Option<Vec<Bits>>>()
        else {
            self.may_fault = true;
            return Some(None);
        };
        let (extents, subscripts) =
            (memory.extents(subscripts.len()), subscripts.iter().map(|it| it.word(0) as i64));
        let is_inside = subscripts.clone().zip(&extents).all(|(at, &size)| (at as usize) < size);
        is_inside.then(|| Some(BadAccess::address(subscripts, &extents) as usize))
    }

    /// Reads the engine's memory.
    fn actual(&self) -> impl Fn(MemoryId, usize) -> Known + use<'a, N> {
        let (plan, net) = (self.plan, self.net);
        move |memory, at| Some(net.element(memory, plan.design.memories[memory].ty, at))
    }

    fn clear(&mut self, memory: MemoryId) {
        let elements = self.plan.design.memories[memory].elements();
        if elements > SMALL_ARRAY {
            return self.changes.write(memory, None, None);
        }
        (0..elements).for_each(|at| self.changes.write(memory, Some(at), Some(Bits::ZERO)));
    }

    /// Keeps only what also holds in `other`.
    fn merge(&mut self, other: &Overlay<MemoryId>) -> Option<()> {
        self.spend(self.changes.len() / 8)?;
        self.changes.join(other, self.actual());
        Some(())
    }

    fn spend(&mut self, effort: usize) -> Option<()> {
        self.effort += effort;
        (self.effort <= EFFORT).then_some(())
    }

    fn value(&self, value: Value) -> Known {
        let current =
            || self.net.value(self.unit, value, self.plan.design.units[self.unit].ty(value));
        self.values.get(&value).map_or_else(current, Known::clone)
    }

    fn read(&self, values: &[Value]) -> Vec<Known> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn define(&mut self, values: &[Value], known: &[Known]) {
        self.values.extend(values.iter().copied().zip(known.iter().cloned()));
    }
}

fn all_agreed(first: &[Known], second: &[Known]) -> Vec<Known> {
    first.iter().zip(second).map(|(first, second)| agreed(first, second)).collect()
}
