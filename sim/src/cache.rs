//! Lets simulators of nearly the same design share the work of optimising and compiling its units.
//!
//! An entry is found by its unit's number, and used only if everything that it was made from is equal.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use allo_sim_ir::transform::{Optimiser, Tracking, Treatment};
use allo_sim_ir::{Design, MemoryId, StreamId, Type, Unit, UnitId};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::fast;

/// Optimised and compiled units, for [`Options::cache`](crate::Options). Any number of threads may share a
/// cache.
///
/// Its size is bounded by that of the design. For each unit, and each way of running it, it keeps the
/// version that was last reused and the newest other one. So the original of a campaign stays, and each
/// variant of a unit makes room for the next.
#[derive(Default)]
pub struct Cache {
    optimised: UnitCache<Vec<Treatment>, Arc<Unit>>,
    pub(crate) compiled: UnitCache<fast::CodegenInputs, fast::Routine>,
    pub(crate) compiled_units: AtomicU64,
}

/// The versions of each unit, where `F` is whatever else a `V` depends on.
pub(crate) struct UnitCache<F, V> {
    places: Mutex<FxHashMap<(UnitId, Mode), Versions<F, V>>>,
}

type Versions<F, V> = Vec<(Key<F>, V)>;

/// Runs that differ in these share no code, and do not displace each other's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Mode {
    pub(crate) observed: bool,
    pub(crate) tracking: Option<Tracking>,
}

pub(crate) struct Key<F> {
    unit: Unit,
    signature: UnitSignature,
    facts: F,
}

/// The shapes of what a unit's operations name, in the order of their numbers.
#[derive(PartialEq)]
pub(crate) struct UnitSignature {
    memories: Vec<(MemoryId, Type, bool, Vec<usize>)>,
    streams: Vec<(StreamId, Type, usize)>,
}

impl Cache {
    /// How many units have been compiled because the cache did not have them.
    pub fn compiled_units(&self) -> u64 {
        self.compiled_units.load(Relaxed)
    }

    pub(crate) fn optimise(
        &self,
        design: &mut Design,
        optimiser: &Optimiser<'_>,
        tracking: impl Fn(UnitId) -> Option<Tracking>,
    ) {
        let mut missing = Vec::new();
        for id in design.units.keys() {
            let mode = Mode { observed: false, tracking: tracking(id) };
            let signature = UnitSignature::of(design, id);
            let facts = signature.memories().map(|it| optimiser.treatment(it)).collect();
            match self.optimised.find(design, (id, mode), signature, facts) {
                Ok(unit) => design.units[id] = Unit::clone(&unit),
                Err(key) => missing.push((id, mode, key)),
            }
        }
        optimiser.run(design, &missing.iter().map(|&(id, ..)| id).collect::<Vec<_>>());
        for (id, mode, key) in missing {
            self.optimised.keep((id, mode), *key, Arc::new(design.units[id].clone()));
        }
    }
}

impl<F: PartialEq, V: Clone> UnitCache<F, V> {
    /// Returns the entry that was made from equal inputs, or else the key to keep a new one under.
    pub(crate) fn find(
        &self,
        design: &Design,
        place: (UnitId, Mode),
        signature: UnitSignature,
        facts: F,
    ) -> Result<V, Box<Key<F>>> {
        let unit = &design.units[place.0];
        if let Some(versions) = self.places.lock().get_mut(&place)
            && let Some(at) = versions.iter().position(|it| it.0.is(unit, &signature, &facts))
        {
            versions.swap(0, at);
            return Ok(versions[0].1.clone());
        }
        Err(Box::new(Key { unit: unit.clone(), signature, facts }))
    }

    pub(crate) fn keep(&self, place: (UnitId, Mode), key: Key<F>, made: V) {
        let mut places = self.places.lock();
        let versions = places.entry(place).or_default();
        // Another thread may have made the same meanwhile.
        if !versions.iter().any(|it| it.0.is(&key.unit, &key.signature, &key.facts)) {
            versions.truncate(1);
            versions.push((key, made));
        }
    }
}

impl<F: PartialEq> Key<F> {
    fn is(&self, unit: &Unit, signature: &UnitSignature, facts: &F) -> bool {
        self.facts == *facts && self.signature == *signature && self.unit == *unit
    }
}

impl UnitSignature {
    pub(crate) fn of(design: &Design, unit: UnitId) -> Self {
        let (mut memories, mut streams) = (BTreeSet::new(), BTreeSet::new());
        design.units[unit].body.walk(&mut |op| {
            memories.extend(op.memory().or(op.declares()));
            streams.extend(op.stream());
        });
        let memory = |id: MemoryId| {
            let memory = &design.memories[id];
            (id, memory.ty, memory.unsigned, memory.shape.clone())
        };
        let stream = |id: StreamId| (id, design.streams[id].ty, design.streams[id].elements());
        Self {
            memories: memories.into_iter().map(memory).collect(),
            streams: streams.into_iter().map(stream).collect(),
        }
    }

    pub(crate) fn memories(&self) -> impl Iterator<Item = MemoryId> {
        self.memories.iter().map(|memory| memory.0)
    }
}

impl<F, V> Default for UnitCache<F, V> {
    fn default() -> Self {
        Self { places: Mutex::default() }
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Cache").finish_non_exhaustive()
    }
}
