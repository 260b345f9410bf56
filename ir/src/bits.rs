//! The bit pattern of one scalar.

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive};

/// An unsigned bit pattern of any length. Its [`Type`](crate::Type) is kept beside it, and the bits
/// above that type's width are always zero. A float is its IEEE encoding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bits(Repr);

/// `Wide` holds only what does not fit `Narrow`, so equal patterns have equal forms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    Narrow(u128),
    Wide(Box<BigUint>),
}

impl Bits {
    pub const ZERO: Bits = Bits(Repr::Narrow(0));

    /// `value` in two's complement, wrapped to `width` bits.
    pub fn from_signed(value: i128, width: u32) -> Self {
        if width <= 128 {
            Self::from(value as u128 & mask(width))
        } else {
            Self::wrap(&value.into(), width)
        }
    }

    /// `value` in two's complement, wrapped to `width` bits.
    pub fn wrap(value: &BigInt, width: u32) -> Self {
        let mask = (BigInt::one() << width) - 1;
        BigInt::into_parts(value & mask).1.into()
    }

    pub fn from_le_bytes(bytes: &[u8]) -> Self {
        let mut narrow = [0; 16];
        match narrow.get_mut(..bytes.len()) {
            Some(low) => {
                low.copy_from_slice(bytes);
                u128::from_le_bytes(narrow).into()
            }
            None => BigUint::from_bytes_le(bytes).into(),
        }
    }

    /// Fills `bytes` with the low end of the pattern.
    pub fn write_le_bytes(&self, bytes: &mut [u8]) {
        for (index, chunk) in bytes.chunks_mut(8).enumerate() {
            chunk.copy_from_slice(&self.word(index).to_le_bytes()[..chunk.len()]);
        }
    }

    /// The pattern made of 64-bit words, the lowest first.
    pub fn from_words(mut words: impl ExactSizeIterator<Item = u64>) -> Self {
        if words.len() > 2 {
            return Self::from_le_bytes(&words.flat_map(u64::to_le_bytes).collect::<Vec<u8>>());
        }
        let mut next = || u128::from(words.next().unwrap_or(0));
        (next() | next() << 64).into()
    }

    /// Bits `64 * index` to `64 * index + 63`.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        match &self.0 {
            Repr::Narrow(value) if index < 2 => (value >> (64 * index)) as u64,
            Repr::Narrow(_) => 0,
            Repr::Wide(value) => value.iter_u64_digits().nth(index).unwrap_or(0),
        }
    }

    /// `elements` of `width` bits each as 64-bit words, with no gaps and the first in the lowest bits.
    pub fn pack(elements: impl ExactSizeIterator<Item = Self>, width: usize) -> Vec<u64> {
        let mut words = vec![0; (elements.len() * width).div_ceil(64) + 1];
        for (index, element) in elements.enumerate() {
            for part in 0..width.div_ceil(64) {
                let low = index * width + 64 * part;
                let shifted = u128::from(element.word(part)) << (low % 64);
                words[low / 64] |= shifted as u64;
                words[low / 64 + 1] |= (shifted >> 64) as u64;
            }
        }
        words
    }

    /// The `width` bits of `words` from bit `low` up.
    pub fn field(words: &[u64], low: usize, width: usize) -> Self {
        let at = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
        Self::from_words((0..width.div_ceil(64)).map(|index| {
            let first = low / 64 + index;
            let word = ((at(first) | at(first + 1) << 64) >> (low % 64)) as u64;
            word & u64::MAX >> (64 * index + 64).saturating_sub(width)
        }))
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Narrow(0))
    }

    /// The pattern as an unsigned number, if that fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        match self.0 {
            Repr::Narrow(value) => Some(value),
            Repr::Wide(_) => None,
        }
    }

    /// The pattern as a signed number of `width` bits, if that fits.
    pub fn to_i128(&self, width: u32) -> Option<i128> {
        match self.0 {
            Repr::Narrow(value) if width <= 128 => Some(sign_extend(value, width)),
            _ => self.signed(width).to_i128(),
        }
    }

    pub fn unsigned(&self) -> BigInt {
        match &self.0 {
            Repr::Narrow(value) => (*value).into(),
            Repr::Wide(value) => BigInt::from_biguint(Sign::Plus, (**value).clone()),
        }
    }

    /// The pattern as a two's-complement number of `width` bits.
    pub fn signed(&self, width: u32) -> BigInt {
        let value = self.unsigned();
        if value.bit(u64::from(width) - 1) { value - (BigInt::one() << width) } else { value }
    }
}

impl Default for Bits {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<u128> for Bits {
    #[inline]
    fn from(value: u128) -> Self {
        Self(Repr::Narrow(value))
    }
}

impl From<u64> for Bits {
    #[inline]
    fn from(value: u64) -> Self {
        u128::from(value).into()
    }
}

impl From<bool> for Bits {
    #[inline]
    fn from(value: bool) -> Self {
        u128::from(value).into()
    }
}

impl From<BigUint> for Bits {
    fn from(value: BigUint) -> Self {
        Self(value.to_u128().map_or_else(|| Repr::Wide(Box::new(value)), Repr::Narrow))
    }
}

/// The low `width` bits, for `1 <= width <= 128`.
#[inline]
pub(crate) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

#[inline]
pub(crate) fn sign_extend(value: u128, width: u32) -> i128 {
    (value << (128 - width)) as i128 >> (128 - width)
}
