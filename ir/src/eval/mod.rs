//! What each [`Expr`] means. The interpreter, constant folding and the JIT's slow paths share this
//! one definition.

pub use float::{
    decode_float, encode_float, float_op_f32, float_op_f64, int_to_float, math_f32, math_f64,
};
pub use int::int_op_128;

mod float;
mod int;

use crate::{Bits, Cast, Expr, Float, Type, Value};

/// The only way in which an expression can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DivisionByZero;

/// Evaluates a well-typed `expr` whose result has type `ty`.
#[inline]
pub fn evaluate<'a>(
    expr: &Expr,
    ty: Type,
    operand: impl Fn(Value) -> (&'a Bits, Type),
) -> Result<Bits, DivisionByZero> {
    let bits = |value: Value| operand(value).0;
    Ok(match *expr {
        Expr::Const(ref constant) => constant.clone(),
        Expr::Int(op, a, b) => int::binary(op, bits(a), bits(b), ty.width())?,
        Expr::Float(op, a, b) => float::binary(op, bits(a), bits(b), format(ty)),
        Expr::Math(op, a) => float::math(op, bits(a), format(ty)),
        Expr::Fma(a, b, c) => float::fma(bits(a), bits(b), bits(c), format(ty)),
        Expr::Compare(predicate, a, b) => {
            let (a, ty) = operand(a);
            predicate.holds(int::order(a, bits(b), ty.width(), predicate.is_signed())).into()
        }
        Expr::CompareFloat(predicate, a, b) => {
            let (a, ty) = operand(a);
            float::compare(predicate, a, bits(b), format(ty)).into()
        }
        Expr::Select(condition, a, b) => {
            bits(if bits(condition).is_zero() { b } else { a }).clone()
        }
        Expr::Cast(kind, a) => {
            let (a, from) = operand(a);
            cast(kind, a, from, ty)
        }
    })
}

#[inline]
pub fn cast(kind: Cast, value: &Bits, from: Type, to: Type) -> Bits {
    match kind {
        Cast::ExtU | Cast::Bitcast => value.clone(),
        Cast::Trunc | Cast::ExtS => int::resize_signed(value, from.width(), to.width()),
        Cast::FloatToFloat => encode_float(decode_float(value, format(from)), format(to)),
        Cast::SignedToFloat => int_to_float(&value.signed(from.width()), format(to)),
        Cast::UnsignedToFloat => int_to_float(&value.unsigned(), format(to)),
        Cast::FloatToInt => float::to_int(decode_float(value, format(from)), to.width()),
    }
}

fn format(ty: Type) -> Float {
    match ty {
        Type::Float(format) => format,
        Type::Int(_) => unreachable!("the verifier admits only floats here"),
    }
}
