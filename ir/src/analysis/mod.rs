//! Facts about a design, kept in side tables. No analysis changes the design.

pub use netlist::{MemoryUse, Netlist, StreamUse, UnitUse};
pub use ranges::{Range, Ranges};
pub use relevance::Relevance;

pub(crate) use flow::{Implications, carried};

mod flow;
mod netlist;
mod ranges;
mod relevance;
