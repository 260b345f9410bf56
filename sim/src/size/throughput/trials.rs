//! The runs that are held to the one with unbounded FIFOs, and what they have cost.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Design, Failure, StreamId};
use cranelift_entity::EntityRef;

use super::Point;
use crate::size::hardware::{TimedWorkload, agree, cycles, ending};
use crate::size::search::CYCLE_WORK;
use crate::{Ending, Retimer, TimedCall};

pub(super) struct Trials<'a> {
    design: &'a Design,
    workload: &'a mut dyn TimedWorkload,
    pub(super) unbounded: Vec<TimedCall>,
    /// The streams that have a FIFO.
    pub(super) used: BTreeSet<usize>,
    pub(super) runs: u64,
    /// What all runs have cost, in units of about one action of a re-timing.
    pub(super) work: u64,
    /// What the last run that finished has cost.
    pub(super) work_of_a_run: u64,
    /// No run is made after one that was interrupted.
    pub(super) is_interrupted: bool,
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        design: &'a Design,
        workload: &'a mut dyn TimedWorkload,
        unbounded: Vec<TimedCall>,
        used: BTreeSet<usize>,
    ) -> Self {
        let (runs, work, work_of_a_run, is_interrupted) = Default::default();
        Self { design, workload, unbounded, used, runs, work, work_of_a_run, is_interrupted }
    }

    /// Nothing unless every call finishes within `budget`, with the outputs of unbounded FIFOs.
    pub(super) fn cycles(&mut self, depths: &[usize], budget: u64) -> Result<Option<u64>, Failure> {
        if self.is_interrupted {
            return Ok(None);
        }
        let before = self.recording()?.map(|it| it.work);
        let calls = self.workload.run(depths, Some(budget), false)?;
        let work = match self.recording()?.map(|it| it.work).zip(before) {
            Some((after, before)) => after - before,
            None => cycles(&calls).saturating_mul(CYCLE_WORK * self.design.units.len() as u64),
        };
        (self.runs, self.work) = (self.runs + 1, self.work.saturating_add(work));
        match ending(&calls) {
            Ending::Finished if agree(&calls, &self.unbounded) => {
                self.work_of_a_run = work;
                return Ok(Some(cycles(&calls)));
            }
            Ending::Interrupted => self.is_interrupted = true,
            _ => {}
        }
        Ok(None)
    }

    pub(super) fn recording(&mut self) -> Result<Option<&mut Retimer>, Failure> {
        self.workload.recording(None)
    }

    /// The streams that have a FIFO, in the order of their keys.
    pub(super) fn groups<K: Ord>(&self, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        self.used.iter().for_each(|&stream| groups.entry(key(stream)).or_default().push(stream));
        groups.into_values().collect()
    }

    pub(super) fn bits(&self, stream: usize) -> u64 {
        self.design.streams[StreamId::new(stream)].bits()
    }

    pub(super) fn point(&self, depths: Vec<usize>, cycles: u64) -> Point {
        let bits =
            depths.iter().enumerate().map(|(stream, &depth)| depth as u64 * self.bits(stream));
        Point { bits: bits.sum(), depths, cycles }
    }
}
