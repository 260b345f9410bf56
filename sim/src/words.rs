//! Zeroed storage that threads and generated code may share.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use allo_sim_ir::Failure;

/// Accesses are relaxed, so they cost what plain ones do. Order comes from the streams.
pub(crate) struct Words(Box<[AtomicU64]>);

/// Keeps the next allocation, which another worker may own, off our last cache line.
const PADDING: usize = 8;

impl Words {
    /// Pages that are never touched are never committed.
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

    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = u64> {
        self.read(0..self.len())
    }

    #[inline]
    pub(crate) fn write(&self, start: usize, words: impl IntoIterator<Item = u64>) {
        self.0[start..].iter().zip(words).for_each(|(cell, word)| cell.store(word, Relaxed));
    }

    pub(crate) fn clear(&self) {
        self.write(0, std::iter::repeat_n(0, self.len()));
    }

    /// For generated code. It stays valid when `self` moves.
    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}
