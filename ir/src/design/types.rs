//! The types of values inside a design, and of the numbers that cross its boundary.

use std::fmt;

/// The type of a value, of a memory's elements and of a stream's. Integers are signless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// At least one bit wide.
    Int(u32),
    Float(Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    F16,
    BF16,
    F32,
    F64,
}

/// What the bits of an argument or result stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// An integer. A struct is an unsigned one, with field 0 in the lowest bits.
    Int {
        width: u32,
        signed: bool,
    },
    /// An integer `raw` that stands for `raw / 2^frac`.
    Fixed {
        width: u32,
        frac: u32,
        signed: bool,
    },
    Float(Float),
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    /// The type of subscripts and loop bounds.
    pub const INDEX: Type = Type::Int(64);

    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Type::Int(width) => width,
            Type::Float(Float::F16 | Float::BF16) => 16,
            Type::Float(Float::F32) => 32,
            Type::Float(Float::F64) => 64,
        }
    }

    /// How many 64-bit words hold a value.
    #[inline]
    pub fn words(self) -> usize {
        self.width().div_ceil(64) as usize
    }

    /// The size of an element in memory: 1, 2, 4 or a multiple of 8.
    #[inline]
    pub fn bytes(self) -> usize {
        if self.width() > 32 {
            8 * self.words()
        } else {
            self.width().div_ceil(8).next_power_of_two() as usize
        }
    }
}

impl Element {
    /// What a memory or stream holds. `fixed` no longer applies to a copy that was given another `ty`.
    pub(super) fn declared(ty: Type, unsigned: bool, fixed: Option<Element>) -> Self {
        fixed.filter(|fixed| fixed.ty() == ty).unwrap_or(match ty {
            Type::Int(width) => Element::Int { width, signed: !unsigned && ty != Type::BOOL },
            Type::Float(float) => Element::Float(float),
        })
    }

    /// The element itself, if it is fixed-point.
    pub fn if_fixed(self) -> Option<Self> {
        matches!(self, Element::Fixed { .. }).then_some(self)
    }

    pub fn ty(self) -> Type {
        match self {
            Element::Int { width, .. } | Element::Fixed { width, .. } => Type::Int(width),
            Element::Float(float) => Type::Float(float),
        }
    }

    /// The number of bits after the point, which only fixed point has.
    pub fn frac(self) -> u32 {
        if let Element::Fixed { frac, .. } = self { frac } else { 0 }
    }

    /// True for a signed integer or fixed-point number.
    pub fn is_signed(self) -> bool {
        matches!(self, Element::Int { signed: true, .. } | Element::Fixed { signed: true, .. })
    }

    /// An integer read with this sign. Any other element stays as it is.
    pub fn int_with_sign(self, signed: bool) -> Self {
        if let Element::Int { width, .. } = self { Element::Int { width, signed } } else { self }
    }

    /// The type as MLIR spells it, where integers have no sign.
    pub fn mlir(self) -> String {
        match self {
            Element::Fixed { width, frac, signed: true } => format!("!allo.Fixed<{width}, {frac}>"),
            Element::Fixed { width, frac, .. } => format!("!allo.UFixed<{width}, {frac}>"),
            _ => self.ty().to_string(),
        }
    }
}

/// Prints the type as MLIR spells it.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int(width) => write!(out, "i{width}"),
            Type::Float(Float::BF16) => write!(out, "bf16"),
            Type::Float(_) => write!(out, "f{}", self.width()),
        }
    }
}

/// Prints the type as Allo's Python spells it.
impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_alias = |width: u32| matches!(width, 1..=16 | 32 | 64 | 128 | 256 | 512);
        match *self {
            Element::Int { width, signed: true } if has_alias(width) => write!(out, "int{width}"),
            Element::Int { width, signed: false } if has_alias(width) => write!(out, "uint{width}"),
            Element::Int { width, signed: true } => write!(out, "Int({width})"),
            Element::Int { width, signed: false } => write!(out, "UInt({width})"),
            Element::Fixed { width, frac, signed: true } => write!(out, "Fixed({width}, {frac})"),
            Element::Fixed { width, frac, signed: false } => write!(out, "UFixed({width}, {frac})"),
            Element::Float(Float::BF16) => write!(out, "bfloat16"),
            Element::Float(_) => write!(out, "float{}", self.ty().width()),
        }
    }
}
