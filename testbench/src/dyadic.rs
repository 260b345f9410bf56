//! Exact binary fractions, for fixed point that has more bits than an `f64`.

use std::fmt;

use allo_sim_ir::Float;
use allo_sim_ir::eval::{decode_float, int_to_float};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, Zero};

/// `numerator / 2^frac`, in lowest terms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dyadic {
    numerator: BigInt,
    frac: u32,
}

impl Dyadic {
    pub(crate) fn new(numerator: BigInt, frac: u32) -> Self {
        let twos = numerator.trailing_zeros().map_or(frac, |zeros| zeros.min(frac.into()) as u32);
        Self { numerator: numerator >> twos, frac: frac - twos }
    }

    /// `None` for NaN and the infinities.
    pub(crate) fn from_f64(value: f64) -> Option<Self> {
        let (mantissa, exponent) = libm::frexp(value);
        let numerator = BigInt::from_f64(libm::ldexp(mantissa, 53))?;
        let frac = 53 - exponent;
        Some(Self::new(numerator << (-frac).max(0), frac.max(0) as u32))
    }

    /// The value of digits with a decimal point, if that is a binary fraction.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (whole, decimals) = text.split_once('.')?;
        let decimals = decimals.trim_end_matches('0');
        if !decimals.is_empty() && !decimals.ends_with('5') {
            return None;
        }
        let digits: BigInt = format!("{whole}{decimals}").parse().ok()?;
        let places = u32::try_from(decimals.len()).ok()?;
        let fives = BigInt::from(5).pow(places);
        (&digits % &fives).is_zero().then(|| Self::new(digits / fives, places))
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.numerator.is_zero()
    }

    /// The nearest, though the numerator alone may be past the range of `f64`.
    pub(crate) fn to_f64(&self) -> f64 {
        let dropped = self.numerator.bits().saturating_sub(1000);
        let leading = int_to_float(&(&self.numerator >> dropped), Float::F64);
        libm::ldexp(decode_float(&leading, Float::F64), dropped as i32 - self.frac as i32)
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        let frac = self.frac.max(other.frac);
        Self::new(self.scale(frac).0 - other.scale(frac).0, frac)
    }

    /// The whole part of `self * 2^frac`, and whether that is all of it.
    pub(crate) fn scale(&self, frac: u32) -> (BigInt, bool) {
        match frac.checked_sub(self.frac) {
            Some(shift) => (&self.numerator << shift, true),
            None => (&self.numerator / (BigInt::from(1) << (self.frac - frac)), false),
        }
    }
}

/// Every digit.
impl fmt::Display for Dyadic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = self.frac.max(1);
        let digits = (self.scale(places).0.abs() * BigInt::from(5).pow(places)).to_string();
        let digits = "0".repeat((places as usize + 1).saturating_sub(digits.len())) + &digits;
        let (whole, decimals) = digits.split_at(digits.len() - places as usize);
        write!(out, "{}{whole}.{decimals}", if self.numerator.is_negative() { "-" } else { "" })
    }
}
