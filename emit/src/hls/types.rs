//! The types that C++ computes in, and the ranges of integers that choose among them.

use allo_sim_ir::{Float, Type};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CType {
    /// One unsigned bit is `bool`. A width that C++ lacks is the vendor's class.
    Int {
        width: u32,
        signed: bool,
    },
    Float(Float),
}

/// Both ends are included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) min: BigInt,
    pub(super) max: BigInt,
}

impl CType {
    pub(super) const BOOL: Self = Self::unsigned(1);
    pub(super) const INT: Self = Self::signed(32);

    pub(super) const fn signed(width: u32) -> Self {
        Self::Int { width, signed: true }
    }

    pub(super) const fn unsigned(width: u32) -> Self {
        Self::Int { width, signed: false }
    }

    /// The type in which a value is kept.
    pub(super) fn of(ty: Type, unsigned: bool) -> Self {
        match ty {
            Type::Int(width) => Self::Int { width, signed: !unsigned && width > 1 },
            Type::Float(format) => Self::Float(format),
        }
    }

    /// The narrowest type to compute in that holds every one of `spans`.
    pub(super) fn holding(spans: &[&Span]) -> Self {
        let all = spans.iter().fold(Span::default(), |all, span| all.join(span));
        let native = [Self::INT, Self::unsigned(32), Self::signed(64), Self::unsigned(64)];
        native.into_iter().find(|ty| ty.holds(&all)).unwrap_or(match all.min.is_negative() {
            true => Self::signed(all.signed_bits()),
            false => Self::unsigned(all.signed_bits() - 1),
        })
    }

    /// The unsigned type to compute in when only the low `bits` matter.
    pub(super) fn wrapping(bits: u32) -> Self {
        Self::unsigned(if bits > 64 { bits } else { bits.next_multiple_of(32) })
    }

    /// The type that C++ computes in, given two that it has promoted.
    pub(super) fn common(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |ty| (ty.width(), !ty.is_signed()))
    }

    pub(super) fn width(self) -> u32 {
        match self {
            Self::Int { width, .. } => width,
            Self::Float(format) => Type::Float(format).width(),
        }
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Self::Int { signed: true, .. })
    }

    /// True for the vendor's integer classes.
    pub(super) fn is_class(self) -> bool {
        matches!(self, Self::Int { width, .. } if ![8, 16, 32, 64].contains(&width))
            && self != Self::BOOL
    }

    pub(super) fn is_wide(self) -> bool {
        self.width() > 64
    }

    pub(super) fn span(self) -> Span {
        let half = BigInt::one() << (self.width() - 1);
        match self.is_signed() {
            true => Span { min: -&half, max: half - 1 },
            false => Span { min: BigInt::zero(), max: half * 2 - 1 },
        }
    }

    pub(super) fn holds(self, span: &Span) -> bool {
        let own = self.span();
        own.min <= span.min && span.max <= own.max
    }

    /// The number in this type that has the low bits of `number`.
    pub(super) fn wrap(self, number: &BigInt) -> BigInt {
        let Span { min, max } = self.span();
        ((number - &min) & (max - &min)) + min
    }
}

impl Span {
    pub(super) fn between(min: impl Into<BigInt>, max: impl Into<BigInt>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    pub(super) fn join(&self, other: &Self) -> Self {
        Self { min: (&self.min).min(&other.min).clone(), max: (&self.max).max(&other.max).clone() }
    }

    /// The span of an operation whose extremes lie at the extremes of its operands.
    pub(super) fn corners(&self, other: &Self, apply: impl Fn(&BigInt, &BigInt) -> BigInt) -> Self {
        let mut all = [&self.min, &self.max].map(|a| [&other.min, &other.max].map(|b| apply(a, b)));
        let all = all.as_flattened_mut();
        all.sort();
        Self { min: all[0].clone(), max: all[3].clone() }
    }

    pub(super) fn is_natural(&self) -> bool {
        !self.min.is_negative()
    }

    pub(super) fn contains(&self, number: impl Into<BigInt>) -> bool {
        (&self.min..=&self.max).contains(&&number.into())
    }

    /// The least width that holds it, with a sign.
    pub(super) fn signed_bits(&self) -> u32 {
        let bits = |it: &BigInt| if it.is_negative() { (!it).bits() } else { it.bits() };
        bits(&self.min).max(bits(&self.max)) as u32 + 1
    }
}
