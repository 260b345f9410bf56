//! Float arithmetic and conversions. The 16-bit formats compute in `f32` and round after each
//! operation, which for `+ - * /` and `sqrt` equals rounding once.
//!
//! Rounding to 16 bits is written here because the `half` crate rounds twice when it converts from `f64`.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use num_traits::{FromPrimitive, ToPrimitive};

use crate::{Bits, Float, FloatOp, FloatPredicate, MathOp};

/// The number that `bits` encodes. Every format fits `f64` exactly.
pub fn decode_float(bits: &Bits, format: Float) -> f64 {
    let word = bits.word(0);
    match format {
        Float::F64 => f64::from_bits(word),
        Float::F32 => f32::from_bits(word as u32).into(),
        Float::BF16 => f32::from_bits((word as u32) << 16).into(),
        Float::F16 => {
            let fraction = (word & 0x3ff) as f64;
            let magnitude = match (word >> 10 & 0x1f) as i32 {
                0 => libm::ldexp(fraction, -24),
                31 if fraction == 0.0 => f64::INFINITY,
                31 => f64::NAN,
                exponent => libm::ldexp(1024.0 + fraction, exponent - 25),
            };
            if word & 0x8000 == 0 { magnitude } else { -magnitude }
        }
    }
}

/// The encoding of the nearest number to `value`, ties to even.
pub fn encode_float(value: f64, format: Float) -> Bits {
    Bits::from(match format {
        Float::F64 => value.to_bits(),
        Float::F32 => (value as f32).to_bits().into(),
        Float::F16 => round_to_16_bits(value, 10),
        Float::BF16 => round_to_16_bits(value, 7),
    })
}

/// The encoding of the nearest number to `value`, ties to even.
pub fn int_to_float(value: &BigInt, format: Float) -> Bits {
    // Keep the leading bits and fold the rest into the lowest, so that only the last step rounds.
    let kept = if format == Float::F64 { 64 } else { 53 };
    let dropped = value.bits().saturating_sub(kept);
    let inexact = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let leading = (value.magnitude() >> dropped).to_u64().unwrap_or(u64::MAX) | u64::from(inexact);
    let magnitude = libm::ldexp(leading as f64, dropped.min(2048) as i32);
    encode_float(if value.sign() == Sign::Minus { -magnitude } else { magnitude }, format)
}

macro_rules! native {
    ($float:ty, $binary:ident, $math:ident) => {
        #[inline]
        pub fn $binary(op: FloatOp, a: $float, b: $float) -> $float {
            match op {
                FloatOp::Add => a + b,
                FloatOp::Sub => a - b,
                FloatOp::Mul => a * b,
                FloatOp::Div => a / b,
                FloatOp::Rem => a % b,
                FloatOp::Minimum | FloatOp::Maximum if a.is_nan() || b.is_nan() => a + b,
                FloatOp::Minimum => std::cmp::min_by(a, b, <$float>::total_cmp),
                FloatOp::Maximum => std::cmp::max_by(a, b, <$float>::total_cmp),
                FloatOp::Pow => a.powf(b),
                FloatOp::Atan2 => a.atan2(b),
            }
        }

        #[inline]
        pub fn $math(op: MathOp, a: $float) -> $float {
            match op {
                MathOp::Neg => -a,
                MathOp::Abs => a.abs(),
                MathOp::Sqrt => a.sqrt(),
                MathOp::Cbrt => a.cbrt(),
                MathOp::Floor => a.floor(),
                MathOp::Ceil => a.ceil(),
                MathOp::Trunc => a.trunc(),
                MathOp::Round => a.round(),
                MathOp::RoundEven => a.round_ties_even(),
                MathOp::Exp => a.exp(),
                MathOp::Exp2 => a.exp2(),
                MathOp::Expm1 => a.exp_m1(),
                MathOp::Log => a.ln(),
                MathOp::Log2 => a.log2(),
                MathOp::Log10 => a.log10(),
                MathOp::Log1p => a.ln_1p(),
                MathOp::Sin => a.sin(),
                MathOp::Cos => a.cos(),
                MathOp::Tan => a.tan(),
                MathOp::Asin => a.asin(),
                MathOp::Acos => a.acos(),
                MathOp::Atan => a.atan(),
                MathOp::Sinh => a.sinh(),
                MathOp::Cosh => a.cosh(),
                MathOp::Tanh => a.tanh(),
                MathOp::Asinh => libm::Libm::<$float>::asinh(a),
                MathOp::Acosh => libm::Libm::<$float>::acosh(a),
                MathOp::Atanh => libm::Libm::<$float>::atanh(a),
                MathOp::Erf => libm::Libm::<$float>::erf(a),
                MathOp::Erfc => libm::Libm::<$float>::erfc(a),
            }
        }
    };
}
native!(f32, float_op_f32, math_f32);
native!(f64, float_op_f64, math_f64);

pub(super) fn binary(op: FloatOp, a: &Bits, b: &Bits, format: Float) -> Bits {
    let (a, b) = (decode_float(a, format), decode_float(b, format));
    let result = match format {
        Float::F64 => float_op_f64(op, a, b),
        _ => float_op_f32(op, a as f32, b as f32).into(),
    };
    encode_float(result, format)
}

pub(super) fn math(op: MathOp, a: &Bits, format: Float) -> Bits {
    let sign = 1 << (crate::Type::Float(format).width() - 1);
    match (op, format) {
        // These two keep a NaN's payload.
        (MathOp::Neg, _) => (a.word(0) ^ sign).into(),
        (MathOp::Abs, _) => (a.word(0) & !sign).into(),
        (_, Float::F64) => encode_float(math_f64(op, decode_float(a, format)), format),
        _ => encode_float(math_f32(op, decode_float(a, format) as f32).into(), format),
    }
}

pub(super) fn fma(a: &Bits, b: &Bits, c: &Bits, format: Float) -> Bits {
    let [a, b, c] = [a, b, c].map(|bits| decode_float(bits, format));
    if format == Float::F64 {
        return encode_float(a.mul_add(b, c), format);
    }
    // The product is exact. An inexact sum moves to its odd neighbour, so that only the last step rounds.
    let product = a * b;
    let sum = product + c;
    let share = sum - product;
    let error = (product - (sum - share)) + (c - share);
    let odd = match error.partial_cmp(&0.0) {
        Some(Ordering::Greater) if sum.to_bits() & 1 == 0 => sum.next_up(),
        Some(Ordering::Less) if sum.to_bits() & 1 == 0 => sum.next_down(),
        _ => sum,
    };
    encode_float(odd, format)
}

pub(super) fn compare(predicate: FloatPredicate, a: &Bits, b: &Bits, format: Float) -> bool {
    match decode_float(a, format).partial_cmp(&decode_float(b, format)) {
        Some(Ordering::Less) => predicate.less,
        Some(Ordering::Equal) => predicate.equal,
        Some(Ordering::Greater) => predicate.greater,
        None => predicate.unordered,
    }
}

pub(super) fn to_int(value: f64, width: u32) -> Bits {
    match value.to_i128() {
        Some(whole) => Bits::from_signed(whole, width),
        None => BigInt::from_f64(value).map_or(Bits::ZERO, |whole| Bits::wrap(&whole, width)),
    }
}

fn round_to_16_bits(value: f64, fraction_bits: i32) -> u64 {
    let bias = (1 << (14 - fraction_bits)) - 1;
    let sign = value.to_bits() >> 63 << 15;
    let infinity = (2 * bias as u64 + 1) << fraction_bits;
    if value.is_nan() {
        return sign | infinity | 1 << (fraction_bits - 1);
    }
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(1 - bias, bias);
    // The significand includes the hidden bit, so a carry out of it raises the exponent.
    let significand = libm::ldexp(value.abs(), fraction_bits - exponent).round_ties_even() as u64;
    sign | significand.saturating_add(((exponent + bias - 1) as u64) << fraction_bits).min(infinity)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_16_bit_float_survives_a_round_trip_and_ties_go_to_even() {
        for (format, infinity) in [(Float::F16, 0x7c00u64), (Float::BF16, 0x7f80)] {
            for word in 0..infinity - 1 {
                let [low, high] = [word, word + 1].map(|word| decode_float(&word.into(), format));
                let middle = (low + high) / 2.0;
                assert_eq!(encode_float(-low, format), (word | 0x8000).into());
                assert_eq!(encode_float(middle, format), (word + (word & 1)).into());
                assert_eq!(encode_float(middle.next_up(), format), (word + 1).into());
                assert_eq!(encode_float(middle.next_down(), format), word.into());
            }
            assert_eq!(encode_float(1e300, format), infinity.into());
        }
        assert_eq!(decode_float(&0x7bffu64.into(), Float::F16), 65504.0);
        assert_eq!(encode_float(65520.0, Float::F16), 0x7c00u64.into());
    }

    #[test]
    fn integers_round_once_as_rust_rounds_them() {
        for shift in 0..100 {
            for base in [(1i128 << 24) + 1, (1 << 25) + 3, -(1 << 24) - 1] {
                for value in [-1, 0, 1].map(|nudge| (base << shift) + nudge) {
                    assert_eq!(
                        int_to_float(&value.into(), Float::F32).word(0),
                        (value as f32).to_bits().into()
                    );
                    assert_eq!(
                        int_to_float(&value.into(), Float::F64).word(0),
                        (value as f64).to_bits()
                    );
                }
            }
        }
    }

    #[test]
    fn a_float_too_large_for_its_integer_wraps_and_nan_gives_zero() {
        assert_eq!(to_int(-1.9, 8), 255u64.into());
        assert_eq!(to_int(300.7, 8), 44u64.into());
        assert_eq!(to_int(f64::NAN, 8), Bits::ZERO);
        assert_eq!(to_int(2f64.powi(150), 200).unsigned(), BigInt::from(1) << 150);
    }
}
