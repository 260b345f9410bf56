//! The range of the values that a variable is given, and the least type that holds them.

use allo_sim_ir::eval::{decode_float, encode_float};
use allo_sim_ir::{Bits, Element, Float};
use allo_sim_testbench::show;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed};

#[derive(Clone)]
pub(super) struct Range {
    low: Bound,
    high: Bound,
}

/// The bounds of one variable are all of one kind.
#[derive(Clone, PartialEq, PartialOrd)]
enum Bound {
    /// In steps of the declared type's lowest bit.
    Raw(BigInt),
    Float(f64),
}

impl Range {
    /// From two finite numbers of type `exact`, for a variable of type `declared`.
    pub(super) fn new((low, high): &(Bits, Bits), exact: Element, declared: Element) -> Self {
        let bound = |bits: &Bits| match (exact, declared) {
            (Element::Float(format), Element::Float(_)) => Bound::Float(decode_float(bits, format)),
            (Element::Float(format), _) => {
                let scaled = decode_float(bits, format) * 2f64.powi(declared.frac() as i32);
                let scaled = scaled.clamp(f64::MIN, f64::MAX).floor();
                Bound::Raw(BigInt::from_f64(scaled).unwrap_or_default())
            }
            _ => Bound::Raw(bits.signed(exact.ty().width())),
        };
        Self { low: bound(low), high: bound(high) }
    }

    pub(super) fn include(&mut self, other: Self) {
        if other.low < self.low {
            self.low = other.low;
        }
        if other.high > self.high {
            self.high = other.high;
        }
    }

    /// The two ends, as a report shows them.
    pub(super) fn ends(&self, declared: Element) -> (String, String) {
        let text = |bound: &Bound| match bound {
            Bound::Float(value) => show_float(*value),
            Bound::Raw(raw) => {
                let width = raw.bits() as u32 + 1;
                show(&Bits::wrap(raw, width), resized(declared, width, true))
            }
        };
        (text(&self.low), text(&self.high))
    }

    /// The narrowest type that has the fraction bits of `declared`. It is unsigned only if that is, since Allo
    /// computes otherwise with unsigned numbers. A float is never made less precise.
    pub(super) fn least_type(&self, declared: Element) -> Element {
        match (&self.low, &self.high) {
            (Bound::Raw(low), Bound::Raw(high)) => {
                let signed = declared.is_signed() || low.is_negative();
                let bits =
                    |raw: &BigInt| if raw.is_negative() { (!raw).bits() } else { raw.bits() };
                let width = bits(low).max(bits(high)) as u32 + u32::from(signed);
                resized(declared, width.max(declared.frac()).max(1), signed)
            }
            (&Bound::Float(low), &Bound::Float(high)) => {
                let holds = |element: &Element| {
                    let &Element::Float(format) = element else { return false };
                    decode_float(&encode_float(high.max(-low), format), format).is_finite()
                };
                let wider = [declared, Element::Float(Float::F32)];
                wider.into_iter().find(holds).unwrap_or(Element::Float(Float::F64))
            }
            _ => unreachable!("the bounds are of one kind"),
        }
    }
}

/// With the few digits of a `float32`, if it is one.
pub(super) fn show_float(value: f64) -> String {
    let format = if f64::from(value as f32) == value { Float::F32 } else { Float::F64 };
    show(&encode_float(value, format), Element::Float(format))
}

fn resized(element: Element, width: u32, signed: bool) -> Element {
    match element {
        Element::Fixed { frac, .. } => Element::Fixed { width, frac, signed },
        _ => Element::Int { width, signed },
    }
}
