//! The contents of a memory.

use crate::{Bits, Type};

/// Elements in row-major order, each in [`Type::bytes`] little-endian bytes, with zeros above its
/// width. The fast engine keeps memories in the same layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    ty: Type,
    bytes: Vec<u8>,
}

impl Data {
    pub fn zeros(ty: Type, len: usize) -> Self {
        Self { ty, bytes: vec![0; len * ty.bytes()] }
    }

    pub fn from_elements(ty: Type, elements: impl IntoIterator<Item = Bits>) -> Self {
        let mut bytes = Vec::new();
        for element in elements {
            let start = bytes.len();
            bytes.resize(start + ty.bytes(), 0);
            element.write_le_bytes(&mut bytes[start..]);
        }
        Self { ty, bytes }
    }

    /// `bytes` must already have the layout that [`Data`] describes.
    pub fn from_bytes(ty: Type, bytes: Vec<u8>) -> Self {
        assert!(bytes.len().is_multiple_of(ty.bytes()), "a whole number of elements");
        Self { ty, bytes }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.ty.bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn get(&self, index: usize) -> Bits {
        Bits::from_le_bytes(&self.bytes[index * self.ty.bytes()..][..self.ty.bytes()])
    }

    pub fn set(&mut self, index: usize, value: &Bits) {
        value.write_le_bytes(&mut self.bytes[index * self.ty.bytes()..][..self.ty.bytes()]);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Bits> {
        self.bytes.chunks_exact(self.ty.bytes()).map(Bits::from_le_bytes)
    }
}
