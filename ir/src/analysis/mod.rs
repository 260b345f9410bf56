//! Facts about a design, kept in side tables. No analysis changes the design.

use cranelift_entity::{EntityRef, EntitySet};

pub use cycles::cyclic_streams;
pub use independence::{proves_claim, proves_claim_nearby};
pub use initialised::maybe_uninitialised;
pub use linear::{Forms, Linear};
pub use netlist::{MemoryUse, Netlist, StreamUse, UnitUse};
pub(crate) use races::Footprints;
pub use races::{contested, may_race};
pub use ranges::{Range, Ranges};
pub use slice::Slice;

pub(crate) use dependence::{Dependence, Nest, Site};
pub(crate) use flow::{Implications, carried};
pub(crate) use reach::Reach;

mod control;
mod cycles;
mod dependence;
mod equations;
mod flow;
mod independence;
mod influence;
mod initialised;
mod linear;
mod netlist;
mod races;
mod ranges;
mod reach;
mod relevance;
mod slice;

/// Collects `members`, which [`EntitySet`] cannot do itself.
pub fn set_of<K: EntityRef>(members: impl IntoIterator<Item = K>) -> EntitySet<K> {
    let mut set = EntitySet::new();
    set.extend(members);
    set
}
