//! A number as a file holds it, and its conversion to and from the bits of an element.

use std::fmt;

use allo_sim_ir::eval::{decode_float, encode_float, int_to_float};
use allo_sim_ir::{Bits, Element, Float};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};

use crate::dyadic::Dyadic;

/// The number that `bits` stand for, as a report shows it.
pub fn show(bits: &Bits, element: Element) -> String {
    Number::decode(bits, element).show(element)
}

/// `Big` holds only what does not fit `Int`, so equal integers have equal forms. `Dyadic` holds only what
/// does not fit `Float`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i128),
    Big(Box<BigInt>),
    Float(f64),
    Dyadic(Box<Dyadic>),
}

/// The bits nearest to a number.
pub(crate) struct Encoded {
    pub(crate) bits: Bits,
    pub(crate) exact: bool,
}

impl Number {
    /// What `bits` stand for, exactly.
    pub(crate) fn decode(bits: &Bits, element: Element) -> Self {
        let integer = |width, signed| {
            let small = match signed {
                true => bits.to_i128(width),
                false => bits.to_u128().and_then(|value| value.try_into().ok()),
            };
            let big = || if signed { bits.signed(width) } else { bits.unsigned() };
            small.map_or_else(|| big().into(), Number::Int)
        };
        match element {
            Element::Int { width, signed } => integer(width, signed),
            Element::Fixed { width, frac, signed } => match integer(width, signed) {
                Number::Int(raw) if raw.unsigned_abs() < 1 << 53 && frac < 1000 => {
                    Number::Float(libm::ldexp(raw as f64, -(frac as i32)))
                }
                raw => Dyadic::new(raw.to_big().expect("it is an integer"), frac).into(),
            },
            Element::Float(format) => Number::Float(decode_float(bits, format)),
        }
    }

    /// `None` if the number is out of the element's range, or is a fraction where that is an
    /// integer. Floats round to nearest. Fixed point is cut toward zero, as Allo does to arguments.
    pub(crate) fn encode(&self, element: Element) -> Option<Encoded> {
        match element {
            Element::Int { width, signed } => {
                let (whole, exact) = self.scale(0)?;
                Some(Encoded { bits: whole.fit(width, signed).filter(|_| exact)?, exact })
            }
            Element::Fixed { width, frac, signed } => {
                let (raw, exact) = self.scale(frac)?;
                let negative = !signed && self.to_f64() < 0.0;
                Some(Encoded { bits: raw.fit(width, signed).filter(|_| !negative)?, exact })
            }
            Element::Float(format) => self.round(format),
        }
    }

    pub(crate) fn to_f64(&self) -> f64 {
        match self {
            Number::Int(value) => *value as f64,
            Number::Big(value) => decode_float(&int_to_float(value, Float::F64), Float::F64),
            Number::Float(value) => *value,
            Number::Dyadic(value) => value.to_f64(),
        }
    }

    /// `|self - other|`, rounded only at the end, and never to zero.
    pub(crate) fn distance(&self, other: &Self) -> f64 {
        if !matches!((self, other), (Number::Float(_), Number::Float(_)))
            && let Some((a, b)) = self.to_dyadic().zip(other.to_dyadic())
        {
            let difference = a.minus(&b);
            let least = if difference.is_zero() { 0.0 } else { 0f64.next_up() };
            return difference.to_f64().abs().max(least);
        }
        (self.to_f64() - other.to_f64()).abs()
    }

    /// `None` for NaN and the infinities.
    fn to_dyadic(&self) -> Option<Dyadic> {
        match self {
            Number::Float(value) => Dyadic::from_f64(*value),
            Number::Dyadic(value) => Some((**value).clone()),
            _ => Some(Dyadic::new(self.to_big()?, 0)),
        }
    }

    /// The fewest digits that tell this number from every other `element`.
    pub(crate) fn show(&self, element: Element) -> String {
        match (self, element) {
            (&Number::Float(value), Element::Float(format))
                if format != Float::F64 && f64::from(value as f32) == value =>
            {
                format!("{:?}", value as f32)
            }
            _ => self.to_string(),
        }
    }

    fn to_big(&self) -> Option<BigInt> {
        match self {
            Number::Int(value) => Some((*value).into()),
            Number::Big(value) => Some((**value).clone()),
            Number::Float(value) => BigInt::from_f64(*value),
            Number::Dyadic(value) => Some(value.scale(0).0),
        }
    }

    /// The whole part of `self * 2^frac`, and whether that is all of it.
    fn scale(&self, frac: u32) -> Option<(Number, bool)> {
        match *self {
            Number::Int(_) | Number::Big(_) if frac == 0 => return Some((self.clone(), true)),
            Number::Float(value) => {
                let scaled = libm::ldexp(value, frac as i32);
                if scaled.abs() < 1e38 {
                    return Some((Number::Int(scaled as i128), scaled.fract() == 0.0));
                }
            }
            _ => {}
        }
        let (whole, exact) = self.to_dyadic()?.scale(frac);
        Some((whole.into(), exact))
    }

    /// An integer in `width` bits, if it is in their range.
    fn fit(&self, width: u32, signed: bool) -> Option<Bits> {
        let magnitude = width - u32::from(signed);
        if let Number::Int(value) = *self {
            let excess = value >> magnitude.min(127);
            let fits = excess == 0 || (signed && excess == -1);
            return fits.then(|| Bits::from_signed(value, width));
        }
        let value = self.to_big()?;
        let excess: BigInt = &value >> magnitude;
        let fits = excess.is_zero() || (signed && excess.is_negative() && excess.abs().is_one());
        fits.then(|| Bits::wrap(&value, width))
    }

    fn round(&self, format: Float) -> Option<Encoded> {
        if let Number::Float(value) = *self {
            let bits = encode_float(value, format);
            let kept = decode_float(&bits, format);
            let exact = kept == value || value.is_nan();
            return (exact || kept.is_finite()).then_some(Encoded { bits, exact });
        }
        if let Number::Dyadic(value) = self {
            return Some(Encoded { bits: encode_float(value.to_f64(), format), exact: false })
                .filter(|nearest| decode_float(&nearest.bits, format).is_finite());
        }
        let value = self.to_big()?;
        let bits = int_to_float(&value, format);
        let exact = BigInt::from_f64(decode_float(&bits, format))? == value;
        Some(Encoded { bits, exact })
    }
}

/// What an element can hold, to follow "which holds".
pub(crate) fn range(element: Element) -> String {
    let (width, frac, signed) = match element {
        Element::Int { width, signed } => (width, 0, signed),
        Element::Fixed { width, frac, signed } => (width, frac, signed),
        Element::Float(format) => {
            let infinity = encode_float(f64::INFINITY, format).word(0);
            let largest = Number::decode(&(infinity - 1).into(), element);
            return format!("magnitudes up to {}", largest.show(element));
        }
    };
    let power = i64::from(width) - i64::from(signed) - i64::from(frac);
    let limit = if (0..=64).contains(&power) {
        (1_u128 << power).to_string()
    } else {
        format!("2^{power}")
    };
    let least = if signed { format!("-{limit}") } else { "0".into() };
    match element {
        Element::Int { .. } if power <= 64 => {
            format!("whole numbers from {least} to {}", (1_u128 << power) - 1)
        }
        Element::Int { .. } => format!("whole numbers from {least} to {limit} - 1"),
        _ => format!("numbers from {least} to just under {limit}"),
    }
}

impl From<Dyadic> for Number {
    fn from(value: Dyadic) -> Self {
        let nearest = value.to_f64();
        match Dyadic::from_f64(nearest).as_ref() == Some(&value) {
            true => Number::Float(nearest),
            false => Number::Dyadic(Box::new(value)),
        }
    }
}

impl From<BigInt> for Number {
    fn from(value: BigInt) -> Self {
        value.to_i128().map_or_else(|| Number::Big(Box::new(value)), Number::Int)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Int(value) => write!(out, "{value}"),
            Number::Big(value) => write!(out, "{value}"),
            Number::Float(value) => write!(out, "{value:?}"),
            Number::Dyadic(value) => write!(out, "{value}"),
        }
    }
}
