//! The options of the commands that take designs.

pub use common::SourceArgs;
pub use cosim::CosimArgs;
pub use emit::EmitArgs;
pub use run::RunArgs;
pub use size::SizeArgs;

mod common;
mod cosim;
mod emit;
mod run;
mod size;
