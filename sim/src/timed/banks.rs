//! A memory as the hardware has it: bank after bank, each padded to the reach of its addresses.

use allo_sim_ir::{Bits, Data, Failure, Memory, Type};
use allo_sim_schedule::Layout;

use crate::words::Words;

pub(super) struct Banks {
    words: Words,
    ty: Type,
    elements: usize,
    layout: Layout,
    /// The bytes of a bank.
    stride: usize,
}

impl Banks {
    pub(super) fn new(memory: &Memory, layout: &Layout) -> Result<Self, Failure> {
        let stride = memory.ty.bytes() << layout.address_width();
        let words = Words::zeroed(stride.saturating_mul(layout.banks()).div_ceil(8))?;
        let (ty, elements) = (memory.ty, memory.elements());
        Ok(Self { words, ty, elements, layout: layout.clone(), stride })
    }

    pub(super) fn data_words(&self) -> usize {
        self.ty.words()
    }

    pub(super) fn word_count(&self) -> usize {
        self.words.len()
    }

    pub(super) fn word(&self, index: usize) -> u64 {
        self.words.get(index)
    }

    pub(super) fn clear(&self) {
        self.words.clear();
    }

    pub(super) fn address(&self, bank: usize) -> usize {
        self.words.address() + bank * self.stride
    }

    pub(super) fn read(&self, bank: usize, index: usize) -> Bits {
        self.words.element(self.ty, bank * self.stride + index * self.ty.bytes())
    }

    /// Writes one element. `data` must have no bit above the element's width.
    pub(super) fn write(&self, bank: usize, index: usize, data: &[u64]) {
        let (byte, bytes) = (bank * self.stride + index * self.ty.bytes(), self.ty.bytes());
        if bytes >= 8 {
            return self.words.write(byte / 8, data.iter().copied());
        }
        let (shift, mask) = (8 * (byte % 8), (1 << (8 * bytes)) - 1);
        self.words.set(byte / 8, self.words.get(byte / 8) & !(mask << shift) | data[0] << shift);
    }

    pub(super) fn store(&self, data: &Data) {
        if self.layout.banks() == 1 {
            return self.words.write_elements(self.ty, data.bytes());
        }
        let mut bytes = vec![0; 8 * self.words.len()];
        for (element, at) in data.bytes().chunks(self.ty.bytes()).zip(self.places()) {
            bytes[at..at + element.len()].copy_from_slice(element);
        }
        self.words.write_elements(self.ty, &bytes);
    }

    pub(super) fn load(&self) -> Data {
        let size = self.ty.bytes();
        if self.layout.banks() == 1 {
            return Data::from_bytes(self.ty, self.words.bytes(self.elements * size));
        }
        let bytes = self.words.bytes(8 * self.words.len());
        let elements = self.places().flat_map(|at| &bytes[at..at + size]);
        Data::from_bytes(self.ty, elements.copied().collect())
    }

    /// The first byte of each element.
    fn places(&self) -> impl Iterator<Item = usize> {
        let places = (0..self.elements).map(|index| self.layout.locate(index));
        places.map(|(bank, word)| bank * self.stride + word * self.ty.bytes())
    }
}
