//! What watches an observed run, in which units pause after each stream operation and watched access.

pub(crate) use dependences::{Dependence, FRESH, ObservedDependences, WatchedClaim};
pub(crate) use history::LoopAccess;

mod dependences;
mod history;
mod race;
mod shuffle;
mod tracer;

use std::collections::BTreeMap;

use allo_sim_ir::{MemoryId, Position, StreamId, StreamOp, UnitId};
use cranelift_entity::SecondaryMap;

use crate::checks::Races;
use crate::network::{Fault, Network, Pause, StreamAccess};
use crate::plan::Plan;
use crate::queue::Queue;

pub(crate) struct RunObserver<'a> {
    plan: &'a Plan,
    tracer: tracer::Tracer,
    shuffler: Option<shuffle::Shuffler>,
    races: Option<race::Detector<'a>>,
    dependences: Vec<dependences::Monitor<'a>>,
    /// The places among those of the monitors that watch each memory.
    watchers: SecondaryMap<MemoryId, Vec<usize>>,
    record: Option<Record>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// The first [`Record::PROBES`] probes, in the order in which they were made.
    pub(crate) probes: Vec<Probe>,
    pub(crate) peaks: SecondaryMap<StreamId, usize>,
    /// True for a stream whose last token was taken at some time.
    pub(crate) emptied: SecondaryMap<StreamId, bool>,
    /// The dependences seen for each claim of the plan.
    pub(crate) dependences: Vec<ObservedDependences>,
    /// The tokens of a replay.
    pub(crate) sent: BTreeMap<StreamId, Sent>,
    /// The tokens of the streams that the options ask for.
    pub(crate) tracer: tracer::Tracer,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sent {
    /// The tokens, with whole words for each element.
    pub(crate) words: Vec<u64>,
    /// The position of each token's `put`.
    pub(crate) positions: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Probe {
    pub(crate) unit: UnitId,
    pub(crate) op: StreamAccess,
    pub(crate) ready: bool,
}

impl Record {
    pub(crate) const PROBES: usize = 1 << 20;
}

impl<'a> RunObserver<'a> {
    pub(crate) fn new(plan: &'a Plan, call: u64) -> Self {
        let units = plan.design.units.len();
        let mut watchers = SecondaryMap::<_, Vec<_>>::new();
        for (place, WatchedClaim { site, .. }) in plan.claims.iter().enumerate() {
            site.claim
                .memory
                .into_iter()
                .chain([site.marks])
                .for_each(|it| watchers[it].push(place));
        }
        Self {
            plan,
            watchers,
            tracer: tracer::Tracer::new(plan),
            shuffler: plan.options.seed.map(|seed| shuffle::Shuffler::new(seed, call, units)),
            dependences: plan.claims.iter().map(dependences::Monitor::new).collect(),
            races: (plan.may_race && plan.checks.races != Races::Ignored)
                .then(|| race::Detector::new(plan)),
            record: plan.options.record.then(Record::default),
        }
    }

    /// Notes one token that the call begins with.
    pub(crate) fn inherit(&mut self, stream: StreamId) {
        if let Some(races) = &mut self.races {
            races.inherit(stream);
        }
    }

    pub(crate) fn see(
        &mut self,
        unit: UnitId,
        pause: &Pause,
        net: &impl Network,
    ) -> Result<(), Box<Fault>> {
        if let (Some(record), &Pause::Did { op, ready }) = (&mut self.record, pause) {
            let held = net.counts(op.stream).held();
            record.peaks[op.stream] = record.peaks[op.stream].max(held);
            record.emptied[op.stream] |= ready && op.action.moves() && held == 0;
            if !op.action.waits() && record.probes.len() < Record::PROBES {
                record.probes.push(Probe { unit, op, ready });
            }
        }
        if let &Pause::Did { op, ready } = pause
            && !op.action.waits()
        {
            self.tracer.probe(unit, op.stream, ready);
        }
        if let &Pause::Did { op, ready: true } = pause
            && matches!(op.action, StreamOp::Put | StreamOp::TryPut)
        {
            self.tracer.put(self.plan, unit, op, net);
        }
        if let &Pause::Access { memory, address, write } = pause {
            for &place in &self.watchers[memory] {
                let monitor = &mut self.dependences[place];
                if monitor.claim.site.unit == unit {
                    monitor.see(memory, address, write, net.place(unit).position);
                }
            }
        }
        self.races.as_mut().map_or(Ok(()), |races| races.see(unit, net.place(unit).position, pause))
    }

    pub(crate) fn finish(self) -> Record {
        let dependences = self.dependences.into_iter().map(dependences::Monitor::finish).collect();
        Record { dependences, tracer: self.tracer, ..self.record.unwrap_or_default() }
    }

    /// Chooses the next unit to run, if there is a seed.
    pub(crate) fn shuffle(&mut self, queue: &Queue) {
        if let Some(shuffler) = &mut self.shuffler {
            shuffler.choose(queue);
        }
    }
}
