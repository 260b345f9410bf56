//! Which bits of a result are undefined, given those of the operands. The rules are exact for the
//! operations that pack and mask fields, so a word may be filled slice by slice.
//!
//! A bit becomes defined when it is masked off, multiplied by an integer zero or overwritten by a
//! slice. A comparison, a division or a float operation makes its whole result undefined.

use super::{Shadow, Tracker, Tracking};
use crate::build::Build;
use crate::{Cast, Expr, IntOp, Type, Value};

impl Tracker<'_> {
    pub(super) fn propagate(&mut self, expr: &Expr, ty: Type) -> Option<Shadow> {
        let tainted: Vec<Shadow> =
            expr.operands().into_iter().filter_map(|operand| self.shadows[operand]).collect();
        let mut origin = tainted.last()?.origin;
        for shadow in tainted.iter().rev().skip(1) {
            origin = self.blame(*shadow, origin);
        }
        let (is_exact, ty) = (self.policy.tracking > Tracking::Values, self.policy.poison_type(ty));
        let has_own_rule = match *expr {
            Expr::Int(IntOp::And | IntOp::Or, a, _) => self.out.unit.ty(a) == Type::BOOL,
            _ => matches!(expr, Expr::Select(..)),
        };
        let poison = match *expr {
            _ if !is_exact && !has_own_rule => self.poison_if_any(tainted[0].poison, &tainted[1..]),
            Expr::Int(op @ (IntOp::And | IntOp::Or), a, b) => {
                // A defined 0 decides an `and`, and a defined 1 an `or`.
                let flip = self.out.constant(if op == IntOp::Or { -1 } else { 0 }, ty);
                let [open_a, open_b] = [a, b].map(|operand| {
                    let (bits, poison) =
                        (self.out.int(IntOp::Xor, operand, flip), self.shadow(operand).poison);
                    self.out.or(bits, poison)
                });
                let (open, either) = (self.out.and(open_a, open_b), self.either(a, b));
                self.out.and(open, either)
            }
            Expr::Int(IntOp::Xor, a, b) => self.either(a, b),
            Expr::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::Mul), a, b) => {
                // Carries poison every bit above the lowest undefined one, but a defined 0 decides a product.
                let (zero, either) = (self.out.constant(0, ty), self.either(a, b));
                let negated = self.out.int(IntOp::Sub, zero, either);
                let mut poison = self.out.or(either, negated);
                for factor in [a, b].into_iter().filter(|_| op == IntOp::Mul) {
                    let undefined = self.shadow(factor).poison;
                    let open = self.out.or(factor, undefined);
                    let open = self.nonzero(open);
                    poison = self.out.expr(Expr::Select(open, poison, zero), ty);
                }
                poison
            }
            Expr::Int(op @ (IntOp::Shl | IntOp::ShrS | IntOp::ShrU), a, amount) => {
                let poison = self.shadow(a).poison;
                let shifted = self.out.int(op, poison, amount);
                self.poison_if_any(shifted, { self.shadows[amount] }.as_slice())
            }
            Expr::Select(condition, a, b) => {
                let (a, b) = (self.shadow(a), self.shadow(b));
                origin = a.origin.zip(b.origin).map(|(a, b)| self.out.select(condition, a, b));
                if let Some(shadow) = self.shadows[condition] {
                    origin = self.blame(shadow, origin);
                }
                let chosen = self.out.expr(Expr::Select(condition, a.poison, b.poison), ty);
                self.poison_if_any(chosen, { self.shadows[condition] }.as_slice())
            }
            Expr::Cast(Cast::Bitcast, _) => tainted[0].poison,
            Expr::Cast(kind @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), _) => {
                self.out.expr(Expr::Cast(kind, tainted[0].poison), ty)
            }
            _ => {
                let defined = self.out.constant(0, ty);
                self.poison_if_any(defined, &tainted)
            }
        };
        Some(Shadow { poison, origin })
    }

    /// The origin of `first` if any of that is undefined, and otherwise `second`.
    fn blame(&mut self, first: Shadow, second: Option<Value>) -> Option<Value> {
        let (origin, second) = first.origin.zip(second)?;
        let is_undefined = self.nonzero(first.poison);
        Some(self.out.select(is_undefined, origin, second))
    }

    fn either(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = (self.shadow(a), self.shadow(b));
        self.out.or(a.poison, b.poison)
    }

    /// `poison`, or all ones if any bit of any of `by` is undefined.
    fn poison_if_any(&mut self, poison: Value, by: &[Shadow]) -> Value {
        by.iter().fold(poison, |poison, shadow| {
            let undefined = self.nonzero(shadow.poison);
            let all = self.out.resize(undefined, self.out.unit.ty(poison).width(), Cast::ExtS);
            self.out.or(poison, all)
        })
    }
}
