//! Integer operations for which C++ has other rules than Python.

use allo_sim_ir::{Cast, Code, Element, IntOp, StreamOp};

use super::{Lint, Subject};
use crate::lower::facts::Interval;
use crate::syntax::{AffineOp, AlloOp, ArrayOp, Opcode, Operation, ScalarOp, Ssa, Term};

impl Subject<'_, '_> {
    pub(super) fn wrong_integer(&self, op: &Operation) -> Option<Lint> {
        let facts = self.facts;
        match (op.code, &op.operands[..], &op.results[..]) {
            (Opcode::Scalar(_), &[operand], &[result]) if facts.constant(result).is_some() => {
                self.folded_cast(op, operand, result)
            }
            (_, _, &[result]) if facts.constant(result).is_some() => None,
            (Opcode::Scalar(ScalarOp::Int(int)), &[a, b], &[result]) => match int {
                IntOp::FloorDiv => self.floor_division(a, b),
                IntOp::Shl | IntOp::ShrS | IntOp::ShrU => {
                    self.long_shift(a, b).or_else(|| self.index_overflow(int, a, b, result))
                }
                _ => self.index_overflow(int, a, b, result),
            },
            (
                Opcode::Scalar(
                    ScalarOp::Cast(Cast::Trunc | Cast::FloatToInt) | ScalarOp::IndexCast { .. },
                )
                | Opcode::Allo(AlloOp::Convert),
                &[operand],
                &[result],
            ) => self.one_bit(operand, facts.element(result)?),
            (Opcode::Stream(StreamOp::Put | StreamOp::TryPut), &[stream, value], _) => {
                self.one_bit(value, facts.token(stream)?)
            }
            (Opcode::Affine(AffineOp::Apply), inputs, _) => self.affine_division(op, inputs, false),
            (Opcode::Array(ArrayOp::AffineLoad), [_, inputs @ ..], _)
            | (Opcode::Array(ArrayOp::AffineStore), [_, _, inputs @ ..], _) => {
                self.affine_division(op, inputs, true)
            }
            _ => None,
        }
    }

    /// Allo folds a cast of a constant as it is printed, so the C++ has the wrong sign too.
    fn folded_cast(&self, op: &Operation, operand: Ssa, result: Ssa) -> Option<Lint> {
        let facts = self.facts;
        let width = facts.width(operand);
        let is_comparison = facts.is_result_of(operand, Opcode::Scalar(ScalarOp::Compare))
            || facts.is_result_of(operand, Opcode::Scalar(ScalarOp::CompareFloat));
        let is_misread = match op.code {
            // A positive number that is shifted into the top bit does come out as Python's.
            Opcode::Scalar(ScalarOp::Cast(Cast::ExtU)) => {
                facts.is_signed_shift(operand)
                    && facts.may_be_negative(*facts.source(operand)?.operands.first()?)
            }
            Opcode::Scalar(ScalarOp::Cast(Cast::ExtS | Cast::SignedToFloat)) => is_comparison,
            Opcode::Scalar(ScalarOp::IndexCast { signed: true }) => {
                is_comparison || facts.is_marked(operand) && width < 32
            }
            _ => false,
        };
        let is_read = self.demands.on(result).bits > width;
        (is_misread && is_read && facts.may_be_negative(operand)).then(|| {
            let bits = facts.constant(operand).expect("its cast was folded");
            let (mut meant, mut folded) = (bits.unsigned(), bits.signed(width));
            if facts.is_signed_shift(operand) {
                std::mem::swap(&mut meant, &mut folded);
            }
            Lint::new(
                Code::FoldedConstant,
                format!("a constant expression that is {meant} in Python is widened to {folded}"),
                format!("write {meant} itself"),
            )
        })
    }

    fn floor_division(&self, a: Ssa, b: Ssa) -> Option<Lint> {
        let range = |value| self.facts.range(value, !self.facts.is_marked(value));
        let (dividend, divisor) = (range(a), range(b));
        let signs_differ =
            dividend.low < 0 && divisor.high > 0 || dividend.high > 0 && divisor.low < 0;
        let negative = if dividend.low < 0 { a } else { b };
        (signs_differ && !divisor.is_within(Interval::new(-1, 1))).then(|| {
            Lint::new(
                Code::FloorDivision,
                format!(
                    "Allo's C++ rounds `//` toward zero, not down, which differs if {} is negative",
                    self.name(negative)
                ),
                "write `>>` for a power of two, `/` if the quotient is never negative, and otherwise `(a - (a % b + b) % b) / b`",
            )
        })
    }

    fn affine_division(&self, op: &Operation, inputs: &[Ssa], is_access: bool) -> Option<Lint> {
        let mut operator = None;
        for terms in &op.attributes.map("map")?.results {
            self.facts.affine_range(terms, inputs, |place, dividend| match terms[place] {
                _ if dividend.low >= 0 => {}
                Term::Mod => operator = Some("%"),
                // A subscript that is a negative quotient is out of range.
                _ if is_access && place + 1 == terms.len() => {}
                _ => operator = Some("//"),
            });
        }
        Some(Lint::new(
            Code::FloorDivision,
            format!(
                "a subscript applies `{}` to a number that may be negative, where Allo's C++ rounds toward zero, not down",
                operator?
            ),
            "add a multiple of the divisor first, as in `(i + n - 1) % n` for `(i - 1) % n`",
        ))
    }

    /// Only C++'s own integers have undefined shifts, and those under 32 bits are promoted first.
    fn long_shift(&self, value: Ssa, amount: Ssa) -> Option<Lint> {
        let facts = self.facts;
        let limit = match facts.width(value) {
            _ if facts.is_index(value) => 32,
            8 | 16 | 32 => 32,
            64 => 64,
            _ => return None,
        };
        (facts.range(amount, false).high >= limit).then(|| {
            let amount = match facts.constant(amount) {
                Some(bits) => bits.unsigned().to_string(),
                None if facts.variable(amount).is_none() => "a run-time amount".into(),
                None => self.name(amount),
            };
            Lint::new(
                Code::LongShift,
                format!("a shift by {amount} is undefined in Allo's C++ unless that is from 0 to {}", limit - 1),
                format!(
                    "shift by `n & {}`; if `n` can be larger, choose that result with a conditional expression",
                    limit - 1
                ),
            )
        })
    }

    /// Sums are left out: nearly every sum of two run-time indices could overflow, and none does.
    fn index_overflow(&self, op: IntOp, a: Ssa, b: Ssa, result: Ssa) -> Option<Lint> {
        let facts = self.facts;
        let exact = match op {
            IntOp::Mul => facts.range(a, true).times(facts.range(b, true)),
            IntOp::Shl => facts.range(a, true).shifted_left(facts.range(b, false)),
            _ => return None,
        };
        let overflows = facts.is_index(result) && !exact.is_within(Interval::of_type(32, true));
        (overflows && self.demands.on(result).bits > 32).then(|| {
            Lint::new(
                Code::IndexOverflow,
                format!(
                    "{} may need more than the 32 bits that an index has in Allo's C++",
                    self.name(result)
                ),
                "copy the indices to `int64` variables, and compute with those",
            )
        })
    }

    fn one_bit(&self, value: Ssa, to: Element) -> Option<Lint> {
        let facts = self.facts;
        let is_bit = |signed| facts.range(value, signed).is_within(Interval::new(-1, 1));
        let is_safe = match facts.element(value)? {
            Element::Int { .. } => is_bit(true) || is_bit(false),
            _ => false,
        };
        (matches!(to, Element::Int { width: 1, .. }) && !is_safe).then(|| {
            Lint::new(
                Code::OneBitCast,
                format!(
                    "{} is cut to its lowest bit, where Allo's C++ tests whether it is non-zero",
                    self.name(value)
                ),
                "say which is meant: `x & 1` for the lowest bit, or `x != 0`",
            )
        })
    }
}
