//! Allo's MLIR text in, a small core IR out, with the analyses, rules and transforms on it.
//!
//! This crate knows nothing of threads, files or time. It is internal to `allo-sim`: its items are
//! public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub mod analysis;
pub mod eval;
pub mod limits;
pub mod rules;
pub mod transform;

pub use bits::Bits;
pub use code::{Allowance, Code};
pub use data::Data;
pub use design::*;
pub use diagnostic::{Diagnostic, Failure, Note, Position, Severity};
pub use lower::{ArgumentSize, Lowered, Parameter, Signature};
pub use print::{print, print_for_circt};
pub use syntax::{Heading, Module, decode, parse};
pub use verify::verify;
pub use wording::{counted, grouped, listed, nearest, quote, suggest};

mod bits;
mod code;
mod data;
mod design;
mod diagnostic;
mod lower;
mod print;
mod syntax;
mod verify;
mod wording;

use wording::REPRINT;
