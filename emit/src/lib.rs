//! A design in, text for other tools out.
//!
//! This crate knows nothing of files, or of how anything is run. It is internal to `allo-sim`: its
//! items are public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub use calyx::{calyx, check_calyx};
pub use dot::{dot, shaped};
pub use hls::*;
pub use verilog::*;

mod calyx;
mod dot;
mod hls;
mod identifier;
mod verilog;
