//! Zeroed storage that threads and generated code may share.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use allo_sim_ir::{Bits, Failure, Type};

/// A fixed array of words. Accesses are relaxed, so they cost what plain ones do. Order comes from the
/// streams.
pub(crate) struct Words(Box<[AtomicU64]>);

/// Keeps the next allocation, which another worker may own, off our last cache line.
const PADDING: usize = 8;

impl Words {
    /// Allocates `len` zeros. Pages that are never touched are never committed.
    pub(crate) fn zeroed(len: usize) -> Result<Self, Failure> {
        let words = bytemuck::try_zeroed_slice_box(len.saturating_add(PADDING));
        words.map(Self).map_err(|()| {
            Failure::Internal(format!("cannot allocate {} bytes", len.saturating_mul(8)))
        })
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len() - PADDING
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> u64 {
        self.0[index].load(Relaxed)
    }

    #[inline]
    pub(crate) fn set(&self, index: usize, word: u64) {
        self.0[index].store(word, Relaxed);
    }

    #[inline]
    pub(crate) fn read(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = u64> {
        self.0[range].iter().map(|word| word.load(Relaxed))
    }

    #[inline]
    pub(crate) fn cells(&self) -> &[AtomicU64] {
        &self.0
    }

    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = u64> {
        self.read(0..self.len())
    }

    #[inline]
    pub(crate) fn write(&self, start: usize, words: impl IntoIterator<Item = u64>) {
        self.0[start..].iter().zip(words).for_each(|(cell, word)| cell.store(word, Relaxed));
    }

    /// The element of type `ty` that begins at `byte`.
    pub(crate) fn element(&self, ty: Type, byte: usize) -> Bits {
        match ty.bytes() {
            size @ ..8 => (self.get(byte / 8) >> (8 * (byte % 8)) & ((1 << (8 * size)) - 1)).into(),
            _ => Bits::from_words(self.read(byte / 8..byte / 8 + ty.words())),
        }
    }

    /// The first `count` bytes, with each word's lowest first.
    pub(crate) fn bytes(&self, count: usize) -> Vec<u8> {
        let mut bytes: Vec<u8> =
            self.read(0..count.div_ceil(8)).flat_map(u64::to_le_bytes).collect();
        bytes.truncate(count);
        bytes
    }

    /// Writes elements of type `ty` from the first word on, and zeroes the rest of the last word. Bits
    /// above the type's width are dropped, since generated code omits the checks that a width makes needless.
    pub(crate) fn write_elements(&self, ty: Type, bytes: &[u8]) {
        let (whole, rest) = bytes.as_chunks();
        let last =
            rest.iter().rev().map(|&byte| u64::from(byte)).reduce(|word, byte| word << 8 | byte);
        self.write(0, whole.iter().map(|&word| u64::from_le_bytes(word)));
        self.write(whole.len(), last);
        let (width, stride) = (ty.width() as usize, 8 * ty.bytes());
        if width < stride {
            let top_word = u64::MAX >> (64 * ty.words() - width);
            let mask = (0..64).step_by(stride).fold(0, |mask, bit| mask | top_word << bit);
            for index in (ty.words() - 1..bytes.len().div_ceil(8)).step_by(ty.words()) {
                self.set(index, self.get(index) & mask);
            }
        }
    }

    pub(crate) fn clear(&self) {
        self.write(0, std::iter::repeat_n(0, self.len()));
    }

    /// The address of the first word, for generated code. It stays valid when `self` moves.
    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}
