//! A slice across units (Weiser, "Program Slicing"): the values, memories and tokens that some operations
//! depend on, or that depend on them.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Implications;
use crate::{Design, MemoryId, StreamId, Unit, UnitId, Value};

pub struct Slice {
    members: Vec<bool>,
    /// Where the facts about memories, streams and each unit's values begin in `members`.
    memories: usize,
    streams: usize,
    values: SecondaryMap<UnitId, usize>,
}

/// Where the facts about memories, streams and one unit's values begin.
pub(super) struct FirstFacts {
    pub(super) memories: usize,
    pub(super) streams: usize,
    pub(super) values: usize,
}

impl Slice {
    pub fn value(&self, unit: UnitId, value: Value) -> bool {
        self.members[self.values[unit] + value.index()]
    }

    pub fn memory(&self, memory: MemoryId) -> bool {
        self.members[self.memories + memory.index()]
    }

    /// True if the contents of the stream's tokens are in the slice. Their number always is.
    pub fn stream(&self, stream: StreamId) -> bool {
        self.members[self.streams + stream.index()]
    }

    /// The slice that follows from the rules that `state` gives for each unit.
    pub(super) fn solve(
        design: &Design,
        state: impl Fn(UnitId, &Unit, FirstFacts, &mut Implications),
    ) -> Self {
        let mut rules = Implications::new();
        let (memories, streams) =
            (rules.facts(design.memories.len()), rules.facts(design.streams.len()));
        let mut first_values = SecondaryMap::new();
        for (id, unit) in &design.units {
            let values = rules.facts(unit.values.len());
            first_values[id] = values;
            state(id, unit, FirstFacts { memories, streams, values }, &mut rules);
        }
        Self { members: rules.solve(), memories, streams, values: first_values }
    }
}
