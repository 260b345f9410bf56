//! What the tool accepts. Each limit is far above real designs, and passing one is a quick refusal.

use std::fmt::Display;

use crate::{Code, Diagnostic, Failure, Position};

/// The size of an IR file.
pub const FILE_BYTES: usize = 256 << 20;
/// Regions, calls, types, attributes and parentheses inside one another.
pub const NESTING: usize = 500;
/// The width of an integer, fixed-point or struct type as written.
pub const INT_WIDTH: u32 = 16_384;
/// The dimensions of an array.
pub const RANK: usize = 32;
/// The attributes of one operation.
pub const ATTRIBUTES: usize = 1000;
/// The size of one array, or of one full stream.
pub const ARRAY_BYTES: usize = 1 << 30;
/// The size of all arrays and full streams together.
pub const DESIGN_BYTES: u64 = 4 << 30;
/// The size of all globals and array constants together.
pub const CONSTANT_BYTES: usize = 512 << 20;
/// The tokens that a stream holds.
pub const STREAM_DEPTH: usize = 1 << 24;
/// The units of a design.
pub const UNITS: usize = 1_000_000;
/// The operations of a design, once every call has its own copy of the callee.
pub const OPERATIONS: usize = 8_000_000;

/// The refusal of `what`, which is more than `limit`.
pub fn exceeded(
    what: impl Display,
    limit: impl Display,
    repair: &str,
    position: impl Into<Option<Position>>,
) -> Failure {
    Diagnostic::error(Code::Limit, format!("{what} is over the limit of {limit}"), repair)
        .at(position)
        .invalid()
}

pub fn too_deep(position: Position) -> Failure {
    let repair = "flatten the innermost loops, branches, calls or brackets";
    exceeded("the nesting here", format_args!("{NESTING} levels"), repair, position)
}

pub fn too_many_operations(position: Position) -> Failure {
    let what = "the design, with a copy of each function for each call,";
    let repair = "call large functions from a loop, not from many places";
    exceeded(what, format_args!("{OPERATIONS} operations"), repair, position)
}

pub fn too_many_constants(position: Position) -> Failure {
    let (what, repair) =
        ("the size of all globals and constants", "pass large tables as arguments");
    exceeded(what, format_args!("{} MiB", CONSTANT_BYTES >> 20), repair, position)
}
