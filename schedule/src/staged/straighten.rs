//! Makes the body of each pipelined loop one list of operations, as the hardware has it. Arithmetic
//! leaves its branch, and each access or stream operation gets a branch of its own.
//!
//! An array that was declared in a pipeline is declared before it, so a read of what an earlier
//! iteration wrote is no longer a fault. Nor is an unused division by zero in a branch. A loop that
//! constructs streams stays an `scf` loop.

use allo_sim_ir::analysis::{Ranges, set_of};
use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{
    Block, Cast, Expr, Float, IntOp, IntPredicate, Op, OpKind, Origin, Type, Unit, Value, While,
};
use cranelift_entity::SecondaryMap;

use crate::segments::Segmented;

/// `cut` is the schedule of `old`.
pub(super) fn unit(old: &Unit, cut: &Segmented) -> Unit {
    let mut unit = old.clone();
    let (ranges, out, same) = (Ranges::of(old), Emitter::new(&mut unit), SecondaryMap::new());
    unit.body = Straightener { cut, ranges, out, same }.block(&old.body);
    unit
}

struct Straightener<'a> {
    cut: &'a Segmented,
    ranges: Ranges,
    out: Emitter<'a>,
    /// What stands for each value that is gone.
    same: SecondaryMap<Value, Option<Value>>,
}

impl Straightener<'_> {
    /// Copies a block that is outside any pipeline.
    fn block(&mut self, old: &Block) -> Block {
        let outer = std::mem::take(&mut self.out.ops);
        for op in
            old.ops.iter().filter(|op| !matches!(op.kind, OpKind::Print(_) | OpKind::Assert { .. }))
        {
            let mut new = self.copy(op);
            // A loop that opens streams stays as it is, since they cannot be opened before it.
            let opens_streams = || op.inner_ops().any(|op| matches!(op.kind, OpKind::Open(_)));
            match self.cut.ii_of(op).filter(|_| !opens_streams()) {
                Some(ii) => self.pipeline(op, &mut new, ii),
                None => {
                    for (old, new) in op.blocks().into_iter().zip(new.blocks_mut()) {
                        *new = self.block(old);
                    }
                    new.loop_info_mut().into_iter().for_each(|info| info.scheduled = false);
                }
            }
            self.add(new);
        }
        let (params, yields) = (old.params.clone(), self.values(&old.yields));
        Block { params, ops: std::mem::replace(&mut self.out.ops, outer), yields }
    }

    /// Memories are declared before the loop, since no stage can see into another.
    fn pipeline(&mut self, old: &Op, new: &mut Op, ii: u32) {
        let touched = set_of(old.inner_ops().filter_map(Op::memory));
        self.out.ops.extend(old.inner_ops().filter(|op| op.declares().is_some()).cloned());
        let outer = std::mem::take(&mut self.out.ops);
        let yields = self.straight(old.blocks()[0], None);
        match (&old.kind, &mut new.kind) {
            (OpKind::While(old), OpKind::While(it)) => {
                let results = self.rotate(old, it, yields);
                new.results.extend(results);
            }
            _ => new.blocks_mut()[0].yields = yields,
        }
        new.blocks_mut()[0].ops = std::mem::replace(&mut self.out.ops, outer);
        let info = new.loop_info_mut().expect("it is a loop");
        (info.pipeline_ii, info.scheduled, info.unroll) = (Some(ii), true, None);
        info.claims.retain(|claim| claim.memory.is_some_and(|it| touched.contains(it)));
    }

    /// Adds the second block of a `while` to its first, which has yielded `yields`. Gives the further
    /// results that this needs.
    fn rotate(&mut self, old: &While, new: &mut While, mut yields: Vec<Value>) -> Vec<Value> {
        for (&param, &passed) in old.after.params.iter().zip(&yields[1..]) {
            self.same[param] = Some(passed);
        }
        yields.extend(self.straight(&old.after, Some(yields[0])));
        let params = self.out.fresh(&yields[1..]);
        let nexts = params[old.after.params.len()..].to_vec();
        (new.before.yields, new.after) = (yields, Block { params, ops: Vec::new(), yields: nexts });
        self.out.fresh(&new.after.yields)
    }

    /// Adds `block`, to take effect only under `guard`, and gives what it yields.
    fn straight(&mut self, block: &Block, guard: Option<Value>) -> Vec<Value> {
        for op in &block.ops {
            let (mut new, stage) = (self.copy(op), self.cut.stage_of(op));
            new.origin.stage = stage;
            match (&op.kind, &mut new.kind) {
                (OpKind::Declare(_) | OpKind::Print(_) | OpKind::Assert { .. }, _) => {}
                (OpKind::Store(..), _) if stage.is_none() => {}
                (OpKind::Load(_), _) if self.cut.op_map.forwarded[op.results[0]].is_some() => {
                    self.same[op.results[0]] =
                        self.cut.op_map.forwarded[op.results[0]].map(|it| self.value(it));
                }
                (OpKind::If { then, otherwise, .. }, &mut OpKind::If { condition, .. }) => {
                    self.branch(op, condition, [then, otherwise], guard);
                }
                (_, OpKind::Expr(expr)) => {
                    // The hardware divides whether or not the branch is taken.
                    if let Expr::Int(kind, _, divisor) = expr
                        && guard.is_some()
                        && kind.divides()
                        && !self.ranges.is_nonzero(op.operands()[1])
                    {
                        let is_zero = self.out.compare_with(IntPredicate::Eq, *divisor, 0);
                        let one = self.out.constant(1, self.out.ty(*divisor));
                        *divisor = self.out.select(is_zero, one, *divisor);
                    }
                    self.add(new);
                }
                _ => self.guarded(new, guard),
            }
        }
        self.values(&block.yields)
    }

    fn branch(&mut self, op: &Op, condition: Value, blocks: [&Block; 2], guard: Option<Value>) {
        let otherwise = self.out.not(condition);
        let guards = [condition, otherwise]
            .map(|it| guard.map_or(it, |guard| self.out.int(IntOp::And, guard, it)));
        let [a, b] = [0, 1].map(|arm| self.straight(blocks[arm], Some(guards[arm])));
        for (&result, (a, b)) in op.results.iter().zip(a.into_iter().zip(b)) {
            let origin = Origin { stage: self.cut.slot_of(result).map(|it| it.stage), ..op.origin };
            let select = OpKind::Expr(Expr::Select(condition, a, b));
            self.out.ops.push(Op::new(select, [result], origin));
        }
    }

    fn guarded(&mut self, mut op: Op, guard: Option<Value>) {
        let Some(condition) = guard else { return self.out.ops.push(op) };
        let zeros = op.results.iter().map(|&it| self.out.constant(0, self.out.ty(it))).collect();
        let yields = self.out.fresh(&op.results);
        let results = std::mem::replace(&mut op.results, yields[..].into());
        let then = Block { params: Vec::new(), ops: vec![op], yields }.into();
        let otherwise = Block { yields: zeros, ..Block::default() }.into();
        let branch = OpKind::If { condition, then, otherwise };
        self.out.ops.push(Op::new(branch, results, self.out.origin));
    }

    /// `arith` has no one operation for two of the expressions, and each step needs its own stage.
    fn add(&mut self, mut op: Op) {
        let is_half =
            |it: Value| matches!(self.out.unit.ty(it), Type::Float(Float::F16 | Float::BF16));
        let last = match op.kind {
            OpKind::Expr(Expr::Int(IntOp::FloorMod, a, b)) => self.modulo(a, b),
            OpKind::Expr(Expr::Cast(cast @ Cast::FloatToFloat, a))
                if is_half(a) && is_half(op.results[0]) =>
            {
                Expr::Cast(cast, self.out.expr(Expr::Cast(cast, a), Type::Float(Float::F32)))
            }
            _ => return self.out.ops.push(op),
        };
        op.kind = OpKind::Expr(last);
        self.out.ops.push(op);
    }

    fn modulo(&mut self, a: Value, b: Value) -> Expr {
        if let Some(divisor) = self.ranges.constant(b).filter(|&it| it > 0 && it.count_ones() == 1)
        {
            return Expr::Int(IntOp::And, a, self.out.constant(divisor - 1, self.out.ty(a)));
        }
        if self.ranges.is_natural(a) && self.ranges.is_natural(b) {
            return Expr::Int(IntOp::RemU, a, b);
        }
        let (remainder, signs) = (self.out.int(IntOp::RemS, a, b), self.out.int(IntOp::Xor, a, b));
        let differ = self.out.compare_with(IntPredicate::Slt, signs, 0);
        let inexact = self.out.compare_with(IntPredicate::Ne, remainder, 0);
        let overshot = self.out.and(differ, inexact);
        Expr::Select(overshot, self.out.int(IntOp::Add, remainder, b), remainder)
    }

    /// `op` on the values that stand for its operands.
    fn copy(&mut self, op: &Op) -> Op {
        self.out.origin = Origin::generated(op.origin.position);
        let mut new = op.clone();
        new.operands_mut().into_iter().for_each(|it| *it = self.value(*it));
        new
    }

    fn value(&self, value: Value) -> Value {
        self.same[value].unwrap_or(value)
    }

    fn values(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&it| self.value(it)).collect()
    }
}
