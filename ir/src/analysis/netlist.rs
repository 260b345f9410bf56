//! Who really touches each stream and memory, judged by operations and not by what a call hands over.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{Design, MemoryId, Op, OpKind, Position, StreamId, UnitId};

/// Every list is in the order of unit numbers, or of first use, and has no repeats.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    pub units: SecondaryMap<UnitId, UnitUse>,
    pub streams: SecondaryMap<StreamId, StreamUse>,
    pub memories: SecondaryMap<MemoryId, MemoryUse>,
    /// The number of the [`OpKind::Run`] that starts each unit, from 1.
    runs: SecondaryMap<UnitId, u32>,
}

#[derive(Clone, Debug, Default)]
pub struct UnitUse {
    pub streams: SmallVec<[StreamId; 4]>,
    pub memories: SmallVec<[MemoryId; 4]>,
    pub children: Vec<UnitId>,
    pub probes: bool,
    pub prints: bool,
    /// The unit has a `while` loop, which is the only way to run for ever.
    pub unbounded: bool,
}

#[derive(Clone, Debug, Default)]
pub struct StreamUse {
    /// The units that put, each with its first `put` or `try_put`.
    pub producers: SmallVec<[(UnitId, Position); 1]>,
    /// The units that get, each with its first `get` or `try_get`.
    pub consumers: SmallVec<[(UnitId, Position); 1]>,
    /// Those, and the units that only ask whether it is empty or full.
    pub users: SmallVec<[UnitId; 4]>,
}

#[derive(Clone, Debug, Default)]
pub struct MemoryUse {
    pub writers: Vec<UnitId>,
    pub readers: Vec<UnitId>,
    /// The writers and the readers.
    pub users: Vec<UnitId>,
}

impl Netlist {
    pub fn of(design: &Design) -> Self {
        let (mut netlist, mut runs) = (Self::default(), 0);
        netlist.units.resize(design.units.len());
        netlist.streams.resize(design.streams.len());
        for (id, unit) in &design.units {
            let uses = &mut netlist.units[id];
            unit.body.walk(&mut |op| {
                if let Some(stream) = op.stream() {
                    let ends = &mut netlist.streams[stream];
                    if add(&mut ends.users, id) {
                        uses.streams.push(stream);
                    }
                    let end = match op.kind {
                        OpKind::Put { .. } => Some(&mut ends.producers),
                        OpKind::Get { .. } => Some(&mut ends.consumers),
                        _ => None,
                    };
                    if let Some(end) = end.filter(|end| end.last().is_none_or(|last| last.0 != id))
                    {
                        end.push((id, op.origin.position));
                    }
                }
                if let Some(memory) = op.memory() {
                    if add(&mut netlist.memories[memory].users, id) {
                        uses.memories.push(memory);
                    }
                    if op.writes().is_some() {
                        add(&mut netlist.memories[memory].writers, id);
                    }
                    if op.reads().is_some() {
                        add(&mut netlist.memories[memory].readers, id);
                    }
                }
                uses.probes |= op.is_probe();
                match &op.kind {
                    OpKind::Run(children) => {
                        runs += 1;
                        children.iter().for_each(|&child| netlist.runs[child] = runs);
                        uses.children.extend(children);
                    }
                    OpKind::Print(_) => uses.prints = true,
                    OpKind::While(_) => uses.unbounded = true,
                    _ => {}
                }
            });
        }
        netlist
    }

    /// Whether any unit probes a stream, so that the result may depend on timing.
    pub fn probes(&self) -> bool {
        self.units.values().any(|unit| unit.probes)
    }

    /// Returns each of `units` that can run at the same time as another of them, which is when one
    /// [`OpKind::Run`] has two children that lead to them. A parent waits while its children run.
    pub fn concurrent(
        &self,
        design: &Design,
        units: impl Iterator<Item = UnitId> + Clone,
    ) -> FxHashSet<UnitId> {
        self.concurrent_in(design, units, |_| true)
    }

    /// The same, but for processes beside each other, whose accesses to memory are ordered.
    pub fn unordered(
        &self,
        design: &Design,
        units: impl Iterator<Item = UnitId> + Clone,
    ) -> FxHashSet<UnitId> {
        self.concurrent_in(design, units, |child| !design.units[child].is_process)
    }

    /// True if a memory is written, and units that touch it can run at the same time.
    pub fn shares_memory(&self, design: &Design) -> bool {
        let mut shared = self.memories.values().filter(|uses| uses.is_shared());
        shared.any(|uses| !self.concurrent(design, uses.users.iter().copied()).is_empty())
    }

    /// The operations before the region, if `unit` only wraps one: it uses no stream itself, and starts all
    /// its children together, once.
    pub fn before_wrapped_region<'d>(&self, design: &'d Design, unit: UnitId) -> Option<&'d [Op]> {
        let (uses, ops) = (&self.units[unit], &design.units[unit].body.ops);
        let starts_all = |op: &Op| matches!(&op.kind, OpKind::Run(all) if *all == uses.children);
        let region = ops.iter().position(starts_all)?;
        uses.streams.is_empty().then(|| &ops[..region])
    }

    /// `unit` and all that it starts, directly or not.
    pub fn family(&self, unit: UnitId) -> Vec<UnitId> {
        let (mut family, mut next) = (vec![unit], 0);
        while let Some(&parent) = family.get(next) {
            family.extend(&self.units[parent].children);
            next += 1;
        }
        family
    }

    fn concurrent_in(
        &self,
        design: &Design,
        units: impl Iterator<Item = UnitId> + Clone,
        counts: impl Fn(UnitId) -> bool,
    ) -> FxHashSet<UnitId> {
        let (mut first, mut contested) = (FxHashMap::default(), FxHashSet::default());
        for child in
            units.clone().flat_map(|unit| design.lineage(unit)).filter(|&child| counts(child))
        {
            if *first.entry(self.runs[child]).or_insert(child) != child {
                contested.insert(self.runs[child]);
            }
        }
        units
            .filter(|&unit| design.lineage(unit).any(|it| contested.contains(&self.runs[it])))
            .collect()
    }
}

impl StreamUse {
    pub fn producer(&self) -> Option<UnitId> {
        self.producers.first().map(|end| end.0)
    }

    pub fn consumer(&self) -> Option<UnitId> {
        self.consumers.first().map(|end| end.0)
    }
}

impl MemoryUse {
    /// True if one unit writes the memory and another touches it, whether or not they can run at once.
    pub fn is_shared(&self) -> bool {
        !self.writers.is_empty() && self.users.len() > 1
    }
}

/// Units are visited one at a time, so a repeat can only be the last entry.
fn add(list: &mut (impl AsRef<[UnitId]> + Extend<UnitId>), unit: UnitId) -> bool {
    let new = list.as_ref().last() != Some(&unit);
    if new {
        list.extend([unit]);
    }
    new
}
