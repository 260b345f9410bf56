//! What allo-sim asks of the machine: files, other programs, and a cache of what those have built.
//!
//! This crate knows nothing of designs. It is internal to `allo-sim`: its items are public only so that
//! the other crates of the workspace can use them.
#![doc(hidden)]

pub mod cache;
pub mod files;
pub mod process;

pub use digest::Digest;
pub use process::Interrupted;

mod digest;
