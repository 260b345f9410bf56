//! Allo's MLIR text in, a small core IR out, with the analyses, rules and transforms on it.
//!
//! This crate knows nothing of threads, files or time. It is internal to `allo-sim`: its items are
//! public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub mod eval;

pub use bits::Bits;
pub use data::Data;
pub use design::*;
pub use diagnostic::{Diagnostic, Failure, Note, Position, Severity};

mod bits;
mod data;
mod design;
mod diagnostic;
