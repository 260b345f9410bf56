//! How often each value of a unit is used, and how many of its low bits are read.

use allo_sim_ir::{Block, Cast, Expr, IntOp, Op, OpKind, Unit, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

#[derive(Default)]
pub(super) struct Usage {
    pub(super) uses: SecondaryMap<Value, u32>,
    pub(super) read: SecondaryMap<Value, u32>,
    /// The values that are made only of constants and the counts of loops.
    pub(super) counted: EntitySet<Value>,
}

impl Usage {
    pub(super) fn of(unit: &Unit) -> Self {
        let mut usage = Self::default();
        usage.block(&unit.body, unit);
        unit.body.walk(&mut |op| match &op.kind {
            OpKind::For(it) => _ = usage.counted.insert(it.body.params[0]),
            OpKind::Expr(expr) if expr.operands().iter().all(|&it| usage.counted.contains(it)) => {
                usage.counted.insert(op.results[0]);
            }
            _ => {}
        });
        usage
    }

    /// True if `op` only makes a value that nothing uses.
    pub(super) fn is_dead(&self, op: &Op) -> bool {
        matches!(op.kind, OpKind::Expr(_) | OpKind::Load(_)) && self.uses[op.results[0]] == 0
    }

    /// Goes backwards, so that it meets every use of a value before its definition.
    fn block(&mut self, block: &Block, unit: &Unit) {
        block.yields.iter().for_each(|&value| self.add(value, u32::MAX, unit));
        for op in block.ops.iter().rev() {
            op.blocks().into_iter().for_each(|block| self.block(block, unit));
            if self.is_dead(op) {
                continue;
            }
            use IntOp::{Add, And, Mul, Or, Shl, Sub, Xor};
            // How many of the first operands need only the low bits that are read of the result.
            let passes = match &op.kind {
                OpKind::Expr(
                    Expr::Int(Add | Sub | Mul | And | Or | Xor, ..) | Expr::Select(..),
                ) => 3,
                OpKind::Expr(Expr::Int(Shl, ..)) => 1,
                OpKind::Expr(Expr::Cast(Cast::Trunc | Cast::ExtS | Cast::ExtU, _)) => 1,
                _ => 0,
            };
            for (place, operand) in op.operands().into_iter().enumerate() {
                let bits = if place < passes { self.read[op.results[0]] } else { u32::MAX };
                self.add(operand, bits, unit);
            }
        }
    }

    fn add(&mut self, value: Value, bits: u32, unit: &Unit) {
        self.uses[value] += 1;
        self.read[value] = self.read[value].max(bits.min(unit.ty(value).width()));
    }
}
