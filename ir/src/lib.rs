//! The core IR, with its evaluator, verifier, analyses, rules and transforms.
//!
//! This crate knows nothing of MLIR's syntax, threads, files or time. It is internal to `allo-sim`: its
//! items are public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub mod analysis;
pub mod build;
pub mod eval;
pub mod limits;
pub mod rules;
pub mod transform;

pub use bits::Bits;
pub use code::{Allowance, Code};
pub use data::Data;
pub use design::*;
pub use diagnostic::{Diagnostic, Failure, Note, Position, Severity};
pub use equivalence::{Equivalence, equivalence};
pub use source::{SourceLocation, SourceMap};
pub use verify::{is_well_typed, verify, verify_after};
pub use wording::{counted, grouped, listed, nearest, quote, suggest};

mod bits;
mod code;
mod data;
mod design;
mod diagnostic;
mod equivalence;
mod named;
mod source;
mod verify;
mod wording;
