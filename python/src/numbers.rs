//! Integers of odd widths and fixed point, to and from the bytes of a memory. numpy can do the same, but
//! takes several microseconds for each of many steps.

use allo_sim_ir::Type;
use pyo3::prelude::*;

/// An integer type of up to 64 bits. The methods that may fail do so if any value is out of range.
#[pyclass(frozen, module = "allo_sim._native")]
pub(crate) struct Narrow {
    /// The bits of a word above the width.
    spare: u32,
    bytes: usize,
    signed: bool,
}

#[pymethods]
impl Narrow {
    #[new]
    fn new(width: u32, signed: bool) -> Self {
        let width = width.clamp(1, 64);
        Self { spare: 64 - width, bytes: Type::Int(width).bytes(), signed }
    }

    /// Encodes the smallest integers of numpy that hold this type and have its signedness.
    fn encode(&self, values: &[u8]) -> Option<Vec<u8>> {
        let whole = Self::new(8 * self.bytes as u32, self.signed);
        self.pack(whole.numbers(values))
    }

    fn decode(&self, raw: &[u8]) -> Vec<u8> {
        self.numbers(raw).flat_map(|it| it.to_le_bytes().into_iter().take(self.bytes)).collect()
    }

    /// Encodes `float64` values, times `scale` and cut toward zero.
    fn encode_scaled(&self, values: &[u8], scale: f64) -> Option<Vec<u8>> {
        let scaled = values.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it) * scale);
        self.pack(scaled.map(|it| if it.is_nan() { i128::MAX } else { it as i128 }))
    }

    fn decode_scaled(&self, raw: &[u8], scale: f64) -> Vec<u8> {
        self.numbers(raw).flat_map(|it| (it as f64 / scale).to_le_bytes()).collect()
    }
}

impl Narrow {
    fn number(&self, word: u64) -> i128 {
        let high = word << self.spare;
        if self.signed { (high as i64 >> self.spare).into() } else { (high >> self.spare).into() }
    }

    fn numbers(&self, raw: &[u8]) -> impl Iterator<Item = i128> {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &it| word << 8 | u64::from(it));
        raw.chunks_exact(self.bytes).map(move |bytes| self.number(word(bytes)))
    }

    fn pack(&self, numbers: impl Iterator<Item = i128>) -> Option<Vec<u8>> {
        let mut raw = Vec::with_capacity(numbers.size_hint().0 * self.bytes);
        for number in numbers {
            let word = number as u64 & u64::MAX >> self.spare;
            if self.number(word) != number {
                return None;
            }
            raw.extend_from_slice(&word.to_le_bytes()[..self.bytes]);
        }
        Some(raw)
    }
}
