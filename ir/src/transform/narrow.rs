//! Width narrowing. Allo widens arithmetic so that no carry is lost, then truncates. An operation
//! needs only the low bits that its users read, and only as many as its range can fill.

use cranelift_entity::SecondaryMap;

use super::emitter::Emitter;
use crate::analysis::Ranges;
use crate::build::Build;
use crate::{Block, Cast, Expr, IntOp, Op, OpKind, Type, Unit, Value};

pub(super) fn run(unit: &mut Unit, round_up: fn(u32) -> u32) {
    let mut plan = Widths {
        round_up,
        ranges: Ranges::of(unit),
        read: SecondaryMap::new(),
        widths: SecondaryMap::new(),
    };
    plan.block(&unit.body, unit);
    Emitter::rewrite(unit, |mut op, out| {
        if let Some(width) = op.results.first().and_then(|&result| plan.widths[result]) {
            narrow(&mut op, width, out);
        }
        out.ops.push(op);
    });
}

struct Widths {
    round_up: fn(u32) -> u32,
    ranges: Ranges,
    /// How many low bits of each value are read.
    read: SecondaryMap<Value, u32>,
    /// The smaller width at which to run the operation that defines a value.
    widths: SecondaryMap<Value, Option<u32>>,
}

impl Widths {
    /// Goes backwards, so that it meets every use of a value before its definition.
    fn block(&mut self, block: &Block, unit: &Unit) {
        block.yields.iter().for_each(|&value| self.read[value] = u32::MAX);
        for op in block.ops.iter().rev() {
            op.blocks().into_iter().for_each(|block| self.block(block, unit));
            let mut read = u32::MAX;
            if let OpKind::Expr(expr) = &op.kind {
                let result = op.results[0];
                match *expr {
                    Expr::Cast(Cast::Trunc | Cast::ExtS | Cast::ExtU, _) => {
                        read = self.read[result].min(unit.ty(result).width());
                    }
                    _ => {
                        self.widths[result] = self.width(expr, result, unit);
                        read = self.widths[result].unwrap_or(read);
                    }
                }
            }
            op.operands()
                .into_iter()
                .for_each(|value| self.read[value] = self.read[value].max(read.max(1)));
        }
    }

    /// The width at which `expr`, on truncated operands and then sign-extended, gives every bit that is read.
    fn width(&self, expr: &Expr, result: Value, unit: &Unit) -> Option<u32> {
        let Type::Int(full) = unit.ty(*expr.operands().last()?) else { return None };
        let fills = |value: Value| self.ranges.get(value).map_or(full, |range| range.bits());
        let read = self.read[result].clamp(1, full);
        // A constant shift keeps its meaning at any width that also holds the amount.
        let amount = |by: Value| self.ranges.constant(by).and_then(|by| u32::try_from(by).ok());
        use IntOp::{Add, And, Mul, Or, Sub, Xor};
        let width = match *expr {
            Expr::Int(Add | Sub | Mul | And | Or | Xor, ..) | Expr::Select(..) => {
                read.min(fills(result))
            }
            Expr::Int(IntOp::Shl, _, by) => {
                amount(by).map(|_| read.min(fills(result)).max(fills(by)))?
            }
            Expr::Int(IntOp::ShrS, a, by) => {
                read.saturating_add(amount(by)?).min(fills(a)).max(fills(by))
            }
            Expr::Int(IntOp::ShrU, _, by) => read.saturating_add(amount(by)?).max(fills(by)),
            // One bit more, because the least number divided by -1 does not fit.
            Expr::Int(IntOp::DivS | IntOp::FloorDiv, a, b) => (fills(a) + 1).max(fills(b)),
            Expr::Int(IntOp::DivU | IntOp::RemU, a, b) => (self.ranges.is_natural(a)
                && self.ranges.is_natural(b))
            .then(|| fills(a).max(fills(b)))?,
            // Sign extension keeps both the signed and the unsigned order.
            Expr::Int(_, a, b) | Expr::Compare(_, a, b) => fills(a).max(fills(b)),
            _ => return None,
        };
        Some((self.round_up)(width)).filter(|&width| width < full)
    }
}

/// Casts around the operation. The simplifier then cancels them against their neighbours.
fn narrow(op: &mut Op, width: u32, out: &mut Emitter<'_>) {
    let OpKind::Expr(expr) = &mut op.kind else { return };
    for operand in expr.operands_mut() {
        if out.unit.ty(*operand).width() > width {
            *operand = out.resize(*operand, width, Cast::ExtS);
        }
    }
    if !matches!(expr, Expr::Compare(..)) {
        *expr = Expr::Cast(Cast::ExtS, out.expr(expr.clone(), Type::Int(width)));
    }
}
