//! Names for contents. Stored results are found by them, so the way to make one must not change.

use sha2::{Digest as _, Sha256};

/// A name for some parts, in their order.
#[derive(Default)]
pub struct Digest(Sha256);

impl Digest {
    pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
        parts.into_iter().fold(Self::default(), Self::with).finish()
    }

    #[must_use]
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    pub fn finish(self) -> String {
        self.0.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
