//! A design in, text for other tools out.
//!
//! This crate touches no file and runs nothing. It does describe what a testbench must know of its
//! output. It is internal to `allo-sim`: its items are public only so that the other crates of the
//! workspace can use them.
#![doc(hidden)]

pub use calyx::{calyx, check_calyx};
pub use dot::{dot, shaped};
pub use hls::{
    HlsOptions, HlsProject, HlsTool, TestbenchCall, as_timed, calls_file, hls, read_outputs,
};
pub use verilog::{
    FifoSignals, Interface, Monitor, Protocol, Ram, RamPort, Rtl, SiteSignals, StreamOp, verilog,
};

mod calyx;
mod dot;
mod hls;
mod identifier;
mod verilog;

/// Two spaces for each level, up to a limit that keeps the text of a deep nest linear in its size.
fn indentation(depth: usize) -> &'static str {
    const SPACES: &str = "                                                                ";
    &SPACES[..SPACES.len().min(2 * depth)]
}
