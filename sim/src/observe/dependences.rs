//! Watches the accesses to a claimed array, for dependences and for those that a pipeline would break.

use allo_sim_ir::transform::{ClaimedLoop, Mark};
use allo_sim_ir::{Direction, MemoryId, Position};
use rustc_hash::FxHashMap;

use super::history::{History, LoopAccess};
use crate::Timing;

/// The entry of a load that is not stale. A greater distance than fits is entered as one less than this.
pub(crate) const FRESH: u8 = u8::MAX;

#[derive(Clone)]
pub(crate) struct WatchedClaim {
    pub(crate) site: ClaimedLoop,
    pub(crate) timing: Timing,
    /// The number of the first load, in each call, whose cause may be [`ObservedDependences::cited`].
    pub(crate) cite_from: u64,
}

/// The dependences that one call showed, for one claim.
#[derive(Clone, Debug, Default)]
pub(crate) struct ObservedDependences {
    /// True if the loop touched the array often enough for a dependence to be possible.
    pub(crate) exercised: bool,
    /// The first dependence at the least distance, among those of the claim's type and direction.
    pub(crate) nearest: Option<Dependence>,
    /// The loads from the array that the unit made, inside the loop or not.
    pub(crate) reads: u64,
    /// For each load up to the last to which the pipeline would give a wrong value, the least distance of a
    /// dependence that causes this, or [`FRESH`].
    pub(crate) stale_reads: Vec<u8>,
    /// The first stale read from [`WatchedClaim::cite_from`] on, with its nearest cause.
    pub(crate) cited: Option<(u64, Dependence)>,
    /// The nearest dependence that leaves a wrong value in the array at the end.
    pub(crate) lasting: Option<Dependence>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dependence {
    pub(crate) direction: Direction,
    pub(crate) address: usize,
    pub(crate) source: LoopAccess,
    pub(crate) sink: LoopAccess,
}

pub(super) struct Monitor<'a> {
    pub(super) claim: &'a WatchedClaim,
    /// The current iteration, or `None` outside the loop.
    iteration: Option<u64>,
    /// True if an outer loop of the nest has begun the current iteration, and the claimed loop has not yet.
    is_begun_outside: bool,
    first_to_touch: Option<u64>,
    /// The accesses since the loop was entered.
    history: History,
    /// The elements whose writes landed in the wrong order.
    wrong: FxHashMap<usize, Dependence>,
    observed: ObservedDependences,
}

impl Dependence {
    pub(crate) fn distance(&self) -> u64 {
        self.sink.iteration - self.source.iteration
    }
}

impl<'a> Monitor<'a> {
    pub(super) fn new(claim: &'a WatchedClaim) -> Self {
        let (history, wrong, observed) = Default::default();
        Self {
            claim,
            iteration: None,
            is_begun_outside: false,
            first_to_touch: None,
            history,
            wrong,
            observed,
        }
    }

    pub(super) fn see(
        &mut self,
        memory: MemoryId,
        address: usize,
        write: bool,
        position: Position,
    ) {
        if memory == self.claim.site.marks && address == Mark::Boundary as usize {
            (self.iteration, self.is_begun_outside, self.first_to_touch, self.history) =
                Default::default();
        } else if memory == self.claim.site.marks {
            if !self.is_begun_outside {
                self.iteration = Some(self.iteration.map_or(0, |iteration| iteration + 1));
            }
            self.is_begun_outside = address == Mark::OuterIteration as usize;
        } else if Some(memory) == self.claim.site.claim.memory {
            let reads = self.observed.reads;
            if write {
                self.wrong.remove(&address);
            } else {
                self.observed.reads += 1;
                if let Some(cause) = self.wrong.get(&address).copied() {
                    self.mark_stale(reads, cause);
                }
            }
            if let Some(iteration) = self.iteration {
                self.in_loop(address, write, LoopAccess { iteration, position, reads });
            }
        }
    }

    pub(super) fn finish(self) -> ObservedDependences {
        ObservedDependences {
            lasting: self.wrong.into_values().min_by_key(|it| (it.distance(), it.address)),
            ..self.observed
        }
    }

    fn in_loop(&mut self, address: usize, write: bool, sink: LoopAccess) {
        let claim = &self.claim.site.claim;
        self.observed.exercised |=
            claim.intra || *self.first_to_touch.get_or_insert(sink.iteration) != sink.iteration;
        let [reads, writes] = self.history.push(address, write, sink, &self.claim.timing);
        let candidates =
            [(Direction::Raw, writes), (Direction::War, reads), (Direction::Waw, writes)];
        for (direction, recent) in candidates {
            if (direction == Direction::Raw) == write
                || claim.direction.is_some_and(|only| only != direction)
            {
                continue;
            }
            let mut sources = recent.latest.into_iter().chain(recent.earlier);
            let Some(source) =
                sources.find(|source| (source.iteration == sink.iteration) == claim.intra)
            else {
                continue;
            };
            let found = Dependence { direction, address, source, sink };
            if self.observed.nearest.is_none_or(|nearest| found.distance() < nearest.distance()) {
                self.observed.nearest = Some(found);
            }
            // A read wants the last write before it, while a write must not overtake any access at all.
            let rival = if write { recent.slowest.map(|it| it.1) } else { recent.latest };
            let found = Dependence { source: rival.unwrap_or(source), ..found };
            if claim.denies(found.distance()) && self.claim.timing.breaks(&found) {
                match direction {
                    Direction::Raw => self.mark_stale(sink.reads, found),
                    Direction::War => self.mark_stale(found.source.reads, found),
                    Direction::Waw => _ = self.wrong.insert(address, found),
                }
            }
        }
    }

    fn mark_stale(&mut self, read: u64, cause: Dependence) {
        let ObservedDependences { stale_reads, cited, .. } = &mut self.observed;
        stale_reads.resize(stale_reads.len().max(read as usize + 1), FRESH);
        let entry = &mut stale_reads[read as usize];
        *entry = cause.distance().min(u64::from(*entry)).min(u64::from(FRESH - 1)) as u8;
        if read >= self.claim.cite_from
            && cited.is_none_or(|(first, old)| (read, cause.distance()) < (first, old.distance()))
        {
            *cited = Some((read, cause));
        }
    }
}
