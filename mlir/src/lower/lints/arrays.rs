//! Named `linalg` operations, which Allo prints for operators and library calls on whole arrays.

use allo_sim_ir::{Code, Element, MathOp};

use super::signs::from_half;
use super::{Lint, Subject};
use crate::syntax::{Arithmetic, LinalgOp, Opcode, Operation, ScalarOp, Ssa};

impl Subject<'_, '_> {
    /// Named `linalg` operations read every integer as signed, and so does the C++ of their loops.
    pub(super) fn wrong_array(&self, op: &Operation) -> Option<Lint> {
        let (Opcode::Linalg(linalg), [inputs @ .., output]) = (op.code, &op.operands[..]) else {
            return None;
        };
        let inputs = match linalg {
            // The second operand only gives the window its shape.
            LinalgOp::Pool(..) => inputs.get(..1)?,
            LinalgOp::Binary(_) | LinalgOp::Contract(_) | LinalgOp::Each(_) | LinalgOp::Copy => {
                inputs
            }
            _ => return None,
        };
        if let (LinalgOp::Binary(Arithmetic::Div), &[dividend, divisor]) = (linalg, inputs)
            && let Some(scalar) = self.broadcast_scalar(divisor)
            && let Some(lint) = self.narrowed_divisor(dividend, scalar)
        {
            return Some(lint);
        }
        let large = inputs.iter().copied().find(|&input| self.has_large_unsigned(input))?;
        let width = self.facts.width(large);
        let is_widened = !matches!(
            self.facts.element(*output)?,
            Element::Int { width: to, .. } if to <= width
        );
        let (code, happens) = match linalg {
            LinalgOp::Binary(Arithmetic::Div) => (Code::SignedDivision, "divided as signed"),
            LinalgOp::Binary(Arithmetic::Min | Arithmetic::Max)
            | LinalgOp::Pool(Arithmetic::Min | Arithmetic::Max, _)
            | LinalgOp::Each(ScalarOp::Math(MathOp::Abs)) => {
                (Code::SignedCompare, "compared as signed")
            }
            _ if is_widened && op.attributes.text("cast") != Some("cast_unsigned") => {
                (Code::SignedCast, "widened as signed")
            }
            _ => return None,
        };
        Some(Lint::new(
            code,
            format!(
                "unsigned {} is {happens} by `{}`, so {} counts as negative",
                self.name(large),
                op.name,
                from_half(width)
            ),
            "write the operation as loops, since an element that is read alone keeps its sign",
        ))
    }

    pub(super) fn max_pool(&self, op: &Operation) -> Option<Lint> {
        let (Opcode::Linalg(LinalgOp::Pool(Arithmetic::Max, _)), &[input, _, output]) =
            (op.code, &op.operands[..])
        else {
            return None;
        };
        let is_rectified = self.writers[input].is_some_and(|it| {
            it.attributes.text("op_name").is_some_and(|name| name.starts_with("relu"))
        });
        if is_rectified
            || self.facts.is_unsigned(input)
            || !self.facts.constant(self.filled_with(output)?)?.is_zero()
        {
            return None;
        }
        Some(Lint::new(
            Code::MaxPoolFromZero,
            format!("the max pool of {} starts from 0, so it is never negative", self.name(input)),
            "if a whole window can be negative, write the pool as loops that start from its first element",
        ))
    }

    fn filled_with(&self, array: Ssa) -> Option<Ssa> {
        let fill = self.writers[array].filter(|it| it.name == "linalg.fill")?;
        fill.operands.first().copied()
    }

    /// The scalar that Allo spread over `array`, as for the 2 of `a / 2`.
    fn broadcast_scalar(&self, array: Ssa) -> Option<Ssa> {
        let broadcast =
            self.writers[array].filter(|it| it.code == Opcode::Linalg(LinalgOp::Broadcast))?;
        self.filled_with(*broadcast.operands.first()?)
    }

    /// True for unsigned integers of several bits whose top bit may be set.
    fn has_large_unsigned(&self, array: Ssa) -> bool {
        let facts = self.facts;
        matches!(facts.element(array), Some(Element::Int { width: 2.., .. }))
            && facts.is_unsigned(array)
            && facts.may_be_negative(self.broadcast_scalar(array).unwrap_or(array))
    }
}
