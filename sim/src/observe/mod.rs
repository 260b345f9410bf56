//! What watches an observed run, in which units pause after each stream operation and watched access.

mod race;
mod shuffle;

use allo_sim_ir::{StreamId, UnitId};
use cranelift_entity::SecondaryMap;

use crate::network::{Fault, Network, Pause, StreamOp};
use crate::plan::Plan;
use crate::queue::Queue;

pub(crate) struct Observer<'a> {
    shuffler: Option<shuffle::Shuffler>,
    races: Option<race::Detector<'a>>,
    pub(crate) record: Option<Record>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// In the order in which they were made, up to [`Record::PROBES`].
    pub(crate) probes: Vec<Probe>,
    pub(crate) peaks: SecondaryMap<StreamId, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Probe {
    pub(crate) unit: UnitId,
    pub(crate) op: StreamOp,
    pub(crate) ready: bool,
}

impl Record {
    pub(crate) const PROBES: usize = 1 << 20;
}

impl<'a> Observer<'a> {
    pub(crate) fn new(plan: &'a Plan, call: u64) -> Self {
        Self {
            shuffler: plan
                .options
                .seed
                .map(|seed| shuffle::Shuffler::new(seed, call, plan.design.units.len())),
            races: (!plan.watched.is_empty()).then(|| race::Detector::new(plan)),
            record: plan.options.record.then(Record::default),
        }
    }

    pub(crate) fn see(
        &mut self,
        unit: UnitId,
        pause: &Pause,
        net: &impl Network,
    ) -> Result<(), Box<Fault>> {
        if let (Some(record), &Pause::Did { op, ready }) = (&mut self.record, pause) {
            record.peaks[op.stream] = record.peaks[op.stream].max(net.counts(op.stream).held());
            if !op.action.blocks() && record.probes.len() < Record::PROBES {
                record.probes.push(Probe { unit, op, ready });
            }
        }
        self.races.as_mut().map_or(Ok(()), |races| races.see(unit, net.place(unit).position, pause))
    }

    /// Under a seed, chooses who goes next.
    pub(crate) fn shuffle(&mut self, queue: &Queue) {
        if let Some(shuffler) = &mut self.shuffler {
            shuffler.choose(queue);
        }
    }
}
