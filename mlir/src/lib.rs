//! MLIR text in and out: parses what Allo prints, lowers that to the core IR, and prints a design as MLIR.
//!
//! This crate knows nothing of files, engines or schedules. It is internal to `allo-sim`: its items are
//! public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub use lower::{
    ArgumentSize, Branch, BranchKind, FunctionOutline, Lowered, Parameter, Point, Signature, Start,
};
pub use print::{print, print_for_circt};
pub use syntax::{Heading, Module, parse, parse_location_of};

mod lower;
mod print;
mod syntax;

/// The repair for any text that Allo cannot have printed.
const REPRINT: &str =
    "save the IR as Allo prints it: `open(\"design.mlir\", \"w\").write(str(s.module))`";
