//! Integers that lose their top bits, because Allo or its C++ gives them too narrow a type.

use allo_sim_ir::{Cast, Code, Element, IntOp, StreamOp};

use super::{Lint, Subject};
use crate::lower::facts::Interval;
use crate::syntax::{Opcode, Operation, ScalarOp, Ssa};

impl Subject<'_, '_> {
    pub(super) fn too_narrow(&self, op: &Operation) -> Option<Lint> {
        let facts = self.facts;
        match (op.code, &op.operands[..], &op.results[..]) {
            (
                Opcode::Scalar(ScalarOp::Int(IntOp::DivS | IntOp::DivU | IntOp::FloorDiv)),
                &[dividend, divisor],
                _,
            ) => self.narrowed_divisor(dividend, divisor),
            (Opcode::Scalar(ScalarOp::Cast(Cast::ExtU)), &[shifted], &[result]) => {
                self.shift_overflow(shifted, self.demands.on(result).bits)
            }
            (
                Opcode::Scalar(ScalarOp::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat)),
                &[value],
                _,
            ) => self.wide_to_float(value),
            (Opcode::Stream(StreamOp::Put | StreamOp::TryPut), &[stream, value], _)
                if matches!(facts.token(stream)?, Element::Float(_)) =>
            {
                self.wide_to_float(value)
            }
            _ => None,
        }
    }

    /// Allo gives a divisor the width of its dividend.
    pub(super) fn narrowed_divisor(&self, dividend: Ssa, divisor: Ssa) -> Option<Lint> {
        let (facts, width) = (self.facts, self.facts.width(divisor));
        let is_signed = !facts.is_marked(divisor);
        let narrowed = facts.range(divisor, is_signed);
        let cast = facts.source(divisor).filter(|op| {
            matches!(
                op.code,
                Opcode::Scalar(ScalarOp::Cast(Cast::Trunc) | ScalarOp::IndexCast { .. })
            )
        });
        let (what, original) = match (cast, facts.constant(divisor)) {
            (Some(cast), constant) => {
                let source = *cast.operands.first()?;
                let original = facts.range(source, !facts.is_unsigned(source));
                // Any sum of `int32`s may need more than 32 bits, and few do.
                let is_ordinary = constant.is_none() && width >= 32;
                if is_ordinary || original.is_within(Interval::of_type(width, is_signed)) {
                    return None;
                }
                let what = match constant {
                    Some(_) => format!("{} becomes {}", original.low, narrowed.low),
                    None => format!("{} may not fit", self.name(source)),
                };
                (what, original)
            }
            // The cast is folded, so a negative divisor is all that shows of it.
            (None, Some(bits)) if width < 32 && facts.is_unsigned(dividend) && narrowed.low < 0 => {
                let what = format!("{} here may stand for {}", narrowed.low, bits.unsigned());
                (what, narrowed)
            }
            _ => return None,
        };
        let wider = if original.is_within(Interval::of_type(32, true)) { 32 } else { 64 };
        Some(Lint::new(
            Code::NarrowedDivisor,
            format!(
                "Allo cuts a divisor to the {width} bits of {}, so {what}",
                self.name(dividend)
            ),
            format!("copy the dividend to an `int{wider}` variable, and divide that"),
        ))
    }

    /// A `<<` keeps the type of its operand. Nearly any could overflow, so this looks only at one by half
    /// the width or more, of whose widened result enough bits are `read` to hold the whole.
    fn shift_overflow(&self, shifted: Ssa, read: u32) -> Option<Lint> {
        let (facts, width) = (self.facts, self.facts.width(shifted));
        let shift = facts
            .source(shifted)
            .filter(|op| op.code == Opcode::Scalar(ScalarOp::Int(IntOp::Shl)))?;
        let &[value, amount] = &shift.operands[..] else { return None };
        let amounts = facts.range(amount, false);
        let least = u32::try_from(amounts.low).ok()?;
        let needed = width.saturating_add(least);
        // A constant is widened with zeros.
        let is_signed = !facts.is_marked(shifted) && facts.constant(shifted).is_none();
        let values = facts.range(value, !facts.is_unsigned(value));
        let exact = values.shifted_left(amounts);
        let fits = exact.is_within(Interval::of_type(width, is_signed));
        (least >= width.div_ceil(2) && read >= needed && !fits).then(|| {
            let wider = match needed {
                ..32 => "int32".into(),
                32..64 => "int64".into(),
                _ => format!("Int({})", needed.saturating_add(1)),
            };
            Lint::new(
                Code::ShiftOverflow,
                format!(
                    "{} is shifted left in {width} bits and only then widened, so its top bits are lost",
                    self.name(value)
                ),
                format!("copy it to an `{wider}` variable, and shift that"),
            )
        })
    }

    /// `ap_int` becomes a float by way of a 64-bit integer. Allo widens sums and products of `int32`s past
    /// that as a matter of course, so those are left out.
    fn wide_to_float(&self, value: Ssa) -> Option<Lint> {
        let facts = self.facts;
        let is_wide = matches!(facts.element(value)?, Element::Int { width: 65.., .. })
            && facts.widest_input(value) > 32;
        let range = facts.range(value, !facts.is_unsigned(value));
        let fits = range.is_within(Interval::of_type(64, !facts.is_marked(value)));
        (is_wide && !fits).then(|| {
            Lint::new(
                Code::WideToFloat,
                format!(
                    "{} may need more than the 64 bits that Allo's C++ keeps when it makes an integer a float",
                    self.name(value)
                ),
                "compute in floats from operands of at most 64 bits; or, if it always fits, copy it to an `int64` variable first",
            )
        })
    }
}
