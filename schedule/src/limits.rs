//! The largest hardware that is built. Passing a limit is a quick refusal.

use std::fmt::Display;

use allo_sim_ir::{Code, Diagnostic, Failure, Position};

/// The banks of one array.
pub(crate) const BANKS: usize = 1 << 14;
/// The bits of one token.
pub(crate) const TOKEN_BITS: u64 = 1 << 20;
/// The stages of one segment, and so its II.
pub(crate) const STAGES: u32 = 1 << 16;
/// The pairs of operations in one segment whose order may matter.
pub(crate) const PAIRS: usize = 1 << 25;

pub(crate) fn exceeded(what: &str, limit: impl Display, repair: &str, at: Position) -> Failure {
    let message = format!("{what} is over the limit of {limit} for hardware");
    Diagnostic::error(Code::Limit, message, repair).at(at).invalid()
}
