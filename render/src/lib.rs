//! Reports for people: as text, as JUnit XML and as an HTML page.
//!
//! Every function returns a string. This crate knows nothing of options, files or terminals. It is internal
//! to `allo-sim`: its items are public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub mod campaign;
pub mod coverage;
pub mod diagnostics;
pub mod junit;
pub mod page;
pub mod summary;
pub mod text;

mod loops;
mod ranges;
mod search;
mod table;
mod timing;
