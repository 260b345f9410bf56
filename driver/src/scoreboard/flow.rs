//! Which units and streams can reach which, through tokens and through shared arrays.

use std::collections::{BTreeSet, VecDeque};

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, MemoryId, Position, StreamId, UnitId};

pub(super) struct Flow<'a> {
    design: &'a Design,
    netlist: Netlist,
}

/// What can reach some units without passing a stream that is checked. The nearest comes first.
#[derive(Default)]
pub(super) struct Cone {
    /// The units other than those.
    pub(super) units: Vec<UnitId>,
    pub(super) unchecked: Vec<StreamId>,
    /// The streams at which the cone ends.
    pub(super) checked: Vec<StreamId>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(design: &'a Design) -> Self {
        Self { design, netlist: Netlist::of(design) }
    }

    pub(super) fn producers(&self, stream: StreamId) -> &[(UnitId, Position)] {
        &self.netlist.streams[stream].producers
    }

    pub(super) fn writers(&self, memory: MemoryId) -> &[UnitId] {
        &self.netlist.memories[memory].writers
    }

    /// The place among the `wrong` streams, which are in the order of time, of one that no other can have made
    /// wrong. Where streams reach each other around a feedback loop, time decides.
    pub(super) fn first_cause(&self, wrong: &[StreamId]) -> usize {
        let upstream = |stream| {
            let producers = self.producers(stream).iter().map(|end| end.0);
            BTreeSet::from_iter(self.cone(producers, |_| false).unchecked)
        };
        let mut first = 0;
        loop {
            let before = upstream(wrong[first]);
            let is_cause = |other: &StreamId| {
                before.contains(other) && !upstream(*other).contains(&wrong[first])
            };
            match wrong.iter().position(is_cause) {
                Some(cause) => first = cause,
                None => return first,
            }
        }
    }

    pub(super) fn cone(
        &self,
        ends: impl IntoIterator<Item = UnitId>,
        is_checked: impl Fn(StreamId) -> bool,
    ) -> Cone {
        let mut pending = VecDeque::from_iter(ends);
        let (mut seen, mut cone) = (BTreeSet::from_iter(pending.iter().copied()), Cone::default());
        let mut seen_streams = BTreeSet::new();
        while let Some(unit) = pending.pop_front() {
            let (uses, mut sources) = (&self.netlist.units[unit], Vec::new());
            for &id in &uses.streams {
                let gets = self.netlist.streams[id].consumers.iter().any(|end| end.0 == unit);
                if !gets || self.design.streams[id].hands_over.is_some() || !seen_streams.insert(id)
                {
                    continue;
                }
                if is_checked(id) {
                    cone.checked.push(id);
                } else {
                    cone.unchecked.push(id);
                    sources.extend(self.producers(id).iter().map(|end| end.0));
                }
            }
            let read = uses
                .memories
                .iter()
                .filter(|&&id| self.netlist.memories[id].readers.contains(&unit));
            // A unit around this one hands it its scalars, which is no data path between units.
            let writers = read.flat_map(|&id| self.writers(id));
            sources.extend(writers.filter(|&&writer| !self.design.encloses(writer, unit)));
            for source in sources.into_iter().filter(|&source| seen.insert(source)) {
                cone.units.push(source);
                pending.push_back(source);
            }
        }
        cone
    }
}
