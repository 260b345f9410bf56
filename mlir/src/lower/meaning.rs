//! The operations whose meaning in a function that Allo printed is not MLIR's.
//!
//! For each, Allo's HLS C++ and the author's Python agree with each other, and not with the operation
//! as it is printed. The core operations that come out say exactly what is computed, so nothing after
//! lowering knows of this.
//!
//! An integer is *marked* if its operation has the `unsigned` attribute, or if it is a scalar
//! argument with `u` in `itypes`. Allo marks elements of arrays, tokens, casts and arithmetic.
//!
//! - `cmpi` with a signed predicate is unsigned if both operands are marked. If one is, it is
//!   unsigned at 32 and 64 bits, and at any width if the other's top bit is sure to be clear.
//! - `index_cast` to `index` zero-extends a marked operand of under 32 bits.
//! - `divsi`, `floordivsi` and `remsi` read a marked operand as unsigned. The result wraps.
//! - `extsi`, `sitofp`, `absi` and an unmarked `shrsi` read a marked operand as unsigned. Allo
//!   prints nothing for `int()` of a `uint32`, so that keeps its value.
//! - An unmarked `minsi` or `maxsi` is unsigned if both operands are marked.
//! - `extui` of an unmarked `shli` sign-extends.
//! - An `i1` in `extsi`, `sitofp`, `index_cast`, `int_to_fixed` or `cmpi` is 0 or 1, unless it is
//!   read from an `Int(1)`.
//! - `cmp_fixed` and `shr_fixed` take their sign from the type.
//! - `int_to_fixed` extends a marked or a signed operand by its own sign, and an unmarked unsigned
//!   one by the result's.
//! - `fixed_to_int`, and such a `put`, cuts toward zero. A type with no integer bit rounds down.
//! - `float_to_fixed`, and such a `put`, scales exactly and rounds down, as `ap_fixed` does: -1.3
//!   becomes -1.375 in `Fixed(8, 3)`.
//! - `cmpf one` is true for NaN, as `!=` is.
//! - `maximumf`, `minimumf`, and `linalg`'s `max`, `min` and pools of floats give the first
//!   operand, unless the second is strictly larger, or smaller.
//!
//! Allo folds constants by MLIR's rules before it emits, so `arith`'s casts of an expression of
//! constants keep MLIR's meaning.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Cast, Element, Expr, Float, FloatOp, IntOp, IntPredicate, MathOp, Type, Value};

use super::facts::Facts;
use super::{Builder, Lowerer};
use crate::syntax::{AlloOp, Opcode, Operation, Result, ScalarOp};

impl Lowerer<'_> {
    /// The result of `op`, or `None` if it means what it says.
    pub(super) fn as_meant(&mut self, op: &Operation, operands: &[Value]) -> Result<Option<Value>> {
        let Some(facts) = self.frame.facts.clone() else { return Ok(None) };
        let Some(from) = op.operands.first().and_then(|&first| facts.element(first)) else {
            return Ok(None);
        };
        let to = self.element_of(op.result()?)?;
        let b = &mut self.b;
        Ok(match (op.code, operands) {
            (Opcode::Scalar(ScalarOp::AbsInt), &[x]) => {
                (!facts.reads_signed(op) && b.ty(x) == to.ty()).then_some(x)
            }
            (Opcode::Scalar(scalar), &[x]) => cast_as_meant(scalar, facts.reads_signed(op))
                .map(|meant| b.scalar(meant, &[x], to.ty()))
                .transpose()?,
            (Opcode::Scalar(scalar), &[x, y]) if b.ty(x) == b.ty(y) => {
                b.binary_as_meant(&facts, op, scalar, [x, y])?
            }
            (Opcode::Allo(AlloOp::CompareFixed), &[x, y]) => {
                let signed = matches!(from, Element::Fixed { signed: true, .. });
                Some(b.written_compare(with_sign(op.int_predicate()?, signed), x, y))
            }
            (Opcode::Allo(AlloOp::ShiftFixed(IntOp::ShrS)), &[x, amount]) => {
                let is_unsigned = matches!(from, Element::Fixed { signed: false, .. });
                is_unsigned.then(|| b.shift_by(IntOp::ShrU, x, amount))
            }
            (Opcode::Allo(AlloOp::Convert), &[x]) => {
                Some(b.convert_as_hls(x, from.int_with_sign(facts.reads_signed(op)), to))
            }
            _ => None,
        })
    }
}

impl Builder {
    /// Converts as `ap_fixed` does: a float is rounded down to fixed point, and fixed point is cut
    /// toward zero to an integer.
    pub(super) fn convert_as_hls(&mut self, value: Value, from: Element, to: Element) -> Value {
        match (from, to) {
            (Element::Float(format), Element::Fixed { width, frac, .. }) => {
                // Scaling must be exact, or overflow only where every bit of the result is zero.
                let is_double = format == Float::F64 || width.max(frac) > 100;
                let exact = Type::Float(if is_double { Float::F64 } else { Float::F32 });
                let mut scaled = self.cast(Cast::FloatToFloat, value, exact);
                if frac > 0 {
                    scaled = self.real_with(FloatOp::Mul, scaled, 2f64.powi(frac as i32));
                }
                let whole = self.math(MathOp::Floor, scaled);
                self.cast(Cast::FloatToInt, whole, to.ty())
            }
            (Element::Fixed { width, frac, signed: true }, Element::Int { .. })
                if (1..width).contains(&frac) =>
            {
                let sign = self.shift(IntOp::ShrS, value, width - 1);
                let bias = self.shift(IntOp::ShrU, sign, width - frac);
                let biased = self.int(IntOp::Add, value, bias);
                self.convert(biased, from, to)
            }
            _ => self.convert(value, from, to),
        }
    }

    /// `std::max` or `std::min` of floats: the first operand, unless the second wins strictly.
    pub(super) fn extreme_as_hls(&mut self, is_max: bool, x: Value, y: Value) -> Value {
        let (lower, higher) = if is_max { (x, y) } else { (y, x) };
        let second_wins = self.compare_floats("olt", lower, higher);
        self.select(second_wins, y, x)
    }

    fn binary_as_meant(
        &mut self,
        facts: &Facts,
        op: &Operation,
        written: ScalarOp,
        [x, y]: [Value; 2],
    ) -> Result<Option<Value>> {
        let [left, right] = op.exactly()?;
        Ok(Some(match written {
            ScalarOp::Compare if facts.compares_unsigned(left, right) => {
                self.written_compare(with_sign(op.int_predicate()?, false), x, y)
            }
            ScalarOp::CompareFloat if op.float_predicate()? == "one" => {
                self.compare_floats("une", x, y)
            }
            ScalarOp::Float(extreme @ (FloatOp::Maximum | FloatOp::Minimum)) => {
                self.extreme_as_hls(extreme == FloatOp::Maximum, x, y)
            }
            ScalarOp::Int(divide @ (IntOp::DivS | IntOp::FloorDiv | IntOp::RemS))
                if facts.is_marked(left) || facts.is_marked(right) =>
            {
                let is_signed =
                    |operand| !facts.is_marked(operand) && facts.may_be_negative(operand);
                if !is_signed(left) && !is_signed(right) {
                    let unsigned = if divide == IntOp::RemS { IntOp::RemU } else { IntOp::DivU };
                    return self.scalar(ScalarOp::Int(unsigned), &[x, y], self.ty(x)).map(Some);
                }
                let width = self.width(x);
                let dividend = self.resize(x, width + 1, Cast::extension(is_signed(left)));
                let divisor = self.resize(y, width + 1, Cast::extension(is_signed(right)));
                let result =
                    self.written(Expr::Int(divide, dividend, divisor), Type::Int(width + 1));
                self.resize(result, width, Cast::ExtS)
            }
            ScalarOp::Int(int) => {
                let Some(unsigned) = facts.unsigned_form(op, int) else { return Ok(None) };
                self.scalar(ScalarOp::Int(unsigned), &[x, y], self.ty(x))?
            }
            _ => return Ok(None),
        }))
    }
}

/// The cast that reads its operand with this sign, if `written` may be another.
fn cast_as_meant(written: ScalarOp, signed: bool) -> Option<ScalarOp> {
    Some(match (written, signed) {
        (ScalarOp::Cast(Cast::ExtS), false) => ScalarOp::Cast(Cast::ExtU),
        (ScalarOp::Cast(Cast::ExtU), true) => ScalarOp::Cast(Cast::ExtS),
        (ScalarOp::Cast(Cast::SignedToFloat), false) => ScalarOp::Cast(Cast::UnsignedToFloat),
        (ScalarOp::IndexCast { .. }, _) => ScalarOp::IndexCast { signed },
        _ => return None,
    })
}

/// The same relation between signed or between unsigned numbers.
fn with_sign(predicate: IntPredicate, signed: bool) -> IntPredicate {
    use IntPredicate::*;
    let (if_signed, if_unsigned) = match predicate {
        Eq | Ne => return predicate,
        Slt | Ult => (Slt, Ult),
        Sle | Ule => (Sle, Ule),
        Sgt | Ugt => (Sgt, Ugt),
        Sge | Uge => (Sge, Uge),
    };
    if signed { if_signed } else { if_unsigned }
}
