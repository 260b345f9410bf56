//! The proofs that a run which keeps taking steps will never finish.
//!
//! [`idle`] parks one unit whose state repeats, or that [`fixpoint`] proves stuck although its state
//! does not repeat. [`recurrence`] sees the state of the whole design come back.

pub(super) use idle::IdleSamples;
pub(crate) use recurrence::Period;

mod fixpoint;
mod idle;
mod recurrence;
