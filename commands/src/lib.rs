//! The commands of allo-sim, as both the command line and Python ask for them.
//!
//! Each option is one field of a struct that derives `clap::Args` and `Deserialize`. Its value is checked
//! by its type, and its conflicts by the struct, so both front ends give the same errors. This crate never
//! prints or exits. It is internal to `allo-sim`: its items are public only so that those two can use them.
#![doc(hidden)]

pub use campaign::MutateArgs;
pub use destinations::tasks;
pub use keywords::from_keywords;
pub use options::{CheckArgs, CosimArgs, EmitArgs, FuzzArgs, RunArgs, SizeArgs};
pub use pages::Pages;
pub use task::{Action, Command, Task};
pub use usage::usage;

pub mod supervise;

mod campaign;
mod destinations;
mod environment;
mod keywords;
mod options;
mod pages;
mod task;
mod tracefiles;
mod usage;
mod values;
