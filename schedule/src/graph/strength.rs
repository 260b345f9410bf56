//! Expressions in terms of the operators that hardware has.
//!
//! Division by a constant follows Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication".
//!
//! A multiplication by a constant becomes at most three shifted terms where it can.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Bits, Cast, Expr, IntOp, IntPredicate, MathOp, Type, Value};
use num_bigint::BigInt;

use super::Graph;

/// A product with a constant that needs more shifted copies than this uses a multiplier.
const MOST_TERMS: usize = 3;

impl<L> Graph<L> {
    /// The value of `expr`. If `natural`, no operand is negative.
    pub(crate) fn lower(&mut self, expr: Expr, ty: Type, natural: bool) -> Value {
        match expr {
            Expr::Int(IntOp::Mul, a, b) => self.multiply(a, b),
            Expr::Int(op, a, b) if op.divides() => {
                let (quotient, remainder) = match op {
                    IntOp::DivU | IntOp::RemU => self.divide(a, b),
                    _ if natural => self.divide(a, b),
                    IntOp::DivS | IntOp::RemS => self.divide_signed(a, b),
                    _ => self.divide_down(a, b),
                };
                let is_quotient = matches!(op, IntOp::DivU | IntOp::DivS | IntOp::FloorDiv);
                if is_quotient { quotient } else { remainder }
            }
            Expr::Int(op, a, b) if let Some(predicate) = op.picks_first_if() => {
                let first = self.compare(predicate, a, b);
                self.select(first, a, b)
            }
            Expr::Math(op @ (MathOp::Neg | MathOp::Abs), a) => {
                let raw = self.expr(Expr::Cast(Cast::Bitcast, a), Type::Int(ty.width()));
                let sign = 1 << (ty.width() - 1);
                let raw = match op {
                    MathOp::Neg => self.with(IntOp::Xor, raw, sign),
                    _ => self.with(IntOp::And, raw, !sign),
                };
                self.expr(Expr::Cast(Cast::Bitcast, raw), ty)
            }
            expr => self.expr(expr, ty),
        }
    }

    pub(crate) fn multiply(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = if self.bits(a).is_some() { (b, a) } else { (a, b) };
        let Some(terms) = self.bits(b).and_then(|it| terms(it.signed(self.width(b)))) else {
            return self.int(IntOp::Mul, a, b);
        };
        let zero = self.constant(0, self.ty(a));
        terms.into_iter().rev().fold(zero, |sum, (op, shift)| {
            let term = self.with(IntOp::Shl, a, shift.into());
            self.int(op, sum, term)
        })
    }

    /// The unsigned quotient and remainder.
    pub(crate) fn divide(&mut self, a: Value, b: Value) -> (Value, Value) {
        let Some(divisor) = self.bits(b).filter(|it| !it.is_zero()).map(Bits::unsigned) else {
            return (self.int(IntOp::DivU, a, b), self.int(IntOp::RemU, a, b));
        };
        let (width, log) = (self.width(a), (&divisor - 1u8).bits() as u32);
        if divisor.trailing_zeros() == Some(log.into()) {
            let mask = self.with(IntOp::Sub, b, 1);
            return (self.with(IntOp::ShrU, a, log.into()), self.and(a, mask));
        }
        let wide = 2 * width + 1;
        let magic = (BigInt::from(1) << (width + log)) / divisor + 1;
        let magic = self.expr(Expr::Const(Bits::wrap(&magic, wide)), Type::Int(wide));
        let extended = self.resize(a, wide, Cast::ExtU);
        let product = self.multiply(extended, magic);
        let quotient = self.with(IntOp::ShrU, product, (width + log).into());
        let quotient = self.resize(quotient, width, Cast::ExtU);
        let whole = self.multiply(quotient, b);
        (quotient, self.int(IntOp::Sub, a, whole))
    }

    fn divide_signed(&mut self, a: Value, b: Value) -> (Value, Value) {
        let [below_a, below_b] = [a, b].map(|it| self.compare_with(IntPredicate::Slt, it, 0));
        let (size_a, size_b) = (self.negate_if(below_a, a), self.negate_if(below_b, b));
        let (quotient, remainder) = self.divide(size_a, size_b);
        let differ = self.int(IntOp::Xor, below_a, below_b);
        (self.negate_if(differ, quotient), self.negate_if(below_a, remainder))
    }

    fn divide_down(&mut self, a: Value, b: Value) -> (Value, Value) {
        let divisor = self.bits(b).map(|it| it.signed(self.width(b))).unwrap_or_default();
        if let Some(log) = divisor.trailing_zeros().filter(|&log| divisor == BigInt::from(1) << log)
        {
            return (self.with(IntOp::ShrS, a, log.into()), self.divide(a, b).1);
        }
        let (quotient, remainder) = self.divide_signed(a, b);
        let signs = self.int(IntOp::Xor, a, b);
        let differ = self.compare_with(IntPredicate::Slt, signs, 0);
        let inexact = self.compare_with(IntPredicate::Ne, remainder, 0);
        let overshot = self.and(differ, inexact);
        let (lower, wrapped) =
            (self.with(IntOp::Sub, quotient, 1), self.int(IntOp::Add, remainder, b));
        (self.select(overshot, lower, quotient), self.select(overshot, wrapped, remainder))
    }

    fn negate_if(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.constant(0, self.ty(value));
        let negated = self.int(IntOp::Sub, zero, value);
        self.select(condition, negated, value)
    }
}

/// The fewest powers of two that add and subtract to `factor`, lowest first, if they are few.
fn terms(mut factor: BigInt) -> Option<Vec<(IntOp, u32)>> {
    let mut terms = Vec::new();
    while let Some(shift) = factor.trailing_zeros() {
        if terms.len() == MOST_TERMS {
            return None;
        }
        let subtract = factor.bit(shift + 1);
        terms.push((if subtract { IntOp::Sub } else { IntOp::Add }, shift as u32));
        factor += BigInt::from(if subtract { 1 } else { -1 }) << shift;
    }
    Some(terms)
}

#[cfg(test)]
mod tests {
    use allo_sim_ir::eval::evaluate;
    use cranelift_entity::PrimaryMap;

    use super::*;
    use crate::Kind;

    #[test]
    fn lowered_arithmetic_equals_the_definition_for_every_pair_of_small_operands() {
        use IntOp::*;
        let ops = [Mul, DivS, DivU, RemS, RemU, FloorDiv, FloorMod, MinS, MinU, MaxS, MaxU, ShrS];
        for (width, op) in [1, 2, 3, 6].into_iter().flat_map(|width| ops.map(|op| (width, op))) {
            let ty = Type::Int(width);
            for (b, is_constant) in (1..1u64 << width).flat_map(|b| [(b, true), (b, false)]) {
                let mut graph = Graph::<usize>::default();
                let left = graph.leaf(0, ty);
                let right =
                    if is_constant { graph.constant(b.into(), ty) } else { graph.leaf(1, ty) };
                let expr = Expr::Int(op, left, right);
                let result = graph.lower(expr.clone(), ty, false);
                for a in 0..1u64 << width {
                    let mut values = PrimaryMap::<Value, Bits>::new();
                    for node in graph.nodes.values() {
                        values.push(match &node.kind {
                            Kind::Leaf(index) => [a, b][*index].into(),
                            Kind::Expr(it) => {
                                evaluate(it, node.ty, |it| (&values[it], graph.ty(it))).unwrap()
                            }
                        });
                    }
                    let wanted = evaluate(&expr, ty, |it| (&values[it], ty)).unwrap();
                    assert_eq!(values[result], wanted, "{a} {op:?} {b} in {ty}");
                }
                let divides = |it| graph.definition(it).and_then(Expr::divisor).is_some();
                assert!(!is_constant || !graph.nodes.keys().any(divides));
            }
        }
    }
}
