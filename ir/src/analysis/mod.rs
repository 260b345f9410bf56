//! Facts about a design, kept in side tables. No analysis changes the design.

pub use initialised::maybe_uninitialised;
pub use linear::{Forms, Linear};
pub use netlist::{MemoryUse, Netlist, StreamUse, UnitUse};
pub(crate) use races::Footprints;
pub use races::{contested, may_race};
pub use ranges::{Range, Ranges};
pub use relevance::Relevance;

pub(crate) use dependence::{Dependence, Nest, Site};
pub(crate) use flow::{Implications, carried};
pub(crate) use reach::Reach;

mod dependence;
mod equations;
mod flow;
mod initialised;
mod linear;
mod netlist;
mod races;
mod ranges;
mod reach;
mod relevance;
