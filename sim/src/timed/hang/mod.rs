//! The proofs that hardware will never finish, and what each unit then does.
//!
//! [`recurrence`] sees all control state come back. [`fixpoint`] proves that no unit will have another
//! effect, although the state does not repeat. [`classify`] then tells waiting units from spinning ones.

pub(super) use classify::classify;
pub(super) use fixpoint::FixpointSearch;
pub(super) use recurrence::{Recurrence, StatePart};

mod classify;
mod fixpoint;
mod recurrence;
