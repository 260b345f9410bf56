//! Watches the accesses to a claimed array, for dependences and for those that a pipeline would break.

use allo_sim_ir::transform::{ClaimedLoop, Mark};
use allo_sim_ir::{Direction, MemoryId, Position};
use cranelift_bitset::CompoundBitSet;
use rustc_hash::FxHashMap;

use crate::Timing;

#[derive(Clone)]
pub(crate) struct WatchedClaim {
    pub(crate) site: ClaimedLoop,
    pub(crate) timing: Timing,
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
    /// The numbers of the loads to which the pipeline would give a wrong value.
    pub(crate) stale_reads: CompoundBitSet,
    /// The first stale read, with its cause.
    pub(crate) first_stale_read: Option<(u64, Dependence)>,
    /// A dependence that leaves a wrong value in the array at the end.
    pub(crate) lasting: Option<Dependence>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dependence {
    pub(crate) direction: Direction,
    pub(crate) address: usize,
    pub(crate) source: LoopAccess,
    pub(crate) sink: LoopAccess,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LoopAccess {
    /// The loop's iteration, counted from 0 each time that it is entered.
    pub(crate) iteration: u64,
    pub(crate) position: Position,
    /// How many loads came before.
    reads: u64,
}

pub(super) struct Monitor<'a> {
    pub(super) claim: &'a WatchedClaim,
    /// The current iteration, or `None` outside the loop.
    iteration: Option<u64>,
    first_to_touch: Option<u64>,
    /// The reads and the writes of each element, since the loop was entered.
    cells: FxHashMap<usize, [Recent; 2]>,
    /// The elements whose writes landed in the wrong order.
    wrong: FxHashMap<usize, Dependence>,
    observed: ObservedDependences,
}

#[derive(Clone, Copy, Default)]
struct Recent {
    latest: Option<LoopAccess>,
    /// The latest access of an iteration before that of `latest`.
    earlier: Option<LoopAccess>,
    /// The access that the pipeline makes last, with its cycle.
    slowest: Option<(u64, LoopAccess)>,
}

impl Dependence {
    pub(crate) fn distance(&self) -> u64 {
        self.sink.iteration - self.source.iteration
    }
}

impl<'a> Monitor<'a> {
    pub(super) fn new(claim: &'a WatchedClaim) -> Self {
        let (cells, wrong, observed) = Default::default();
        Self { claim, iteration: None, first_to_touch: None, cells, wrong, observed }
    }

    pub(super) fn see(
        &mut self,
        memory: MemoryId,
        address: usize,
        write: bool,
        position: Position,
    ) {
        if memory == self.claim.site.marks && address == Mark::Iteration as usize {
            self.iteration = Some(self.iteration.map_or(0, |iteration| iteration + 1));
        } else if memory == self.claim.site.marks {
            (self.iteration, self.first_to_touch, self.cells) = Default::default();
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
            lasting: self.wrong.into_values().min_by_key(|it| it.address),
            ..self.observed
        }
    }

    fn in_loop(&mut self, address: usize, write: bool, sink: LoopAccess) {
        let claim = &self.claim.site.claim;
        self.observed.exercised |=
            claim.intra || *self.first_to_touch.get_or_insert(sink.iteration) != sink.iteration;
        let cell = self.cells.entry(address).or_default();
        let [reads, writes] = *cell;
        cell[usize::from(write)]
            .push(sink, self.claim.timing.cycles(sink, write).map_or(0, |it| it[1]));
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
        self.observed.stale_reads.insert(read as usize);
        let earlier = self.observed.first_stale_read.filter(|first| first.0 <= read);
        self.observed.first_stale_read = earlier.or(Some((read, cause)));
    }
}

impl Recent {
    fn push(&mut self, event: LoopAccess, cycle: u64) {
        self.slowest = self.slowest.filter(|it| it.0 > cycle).or(Some((cycle, event)));
        if let Some(latest) =
            self.latest.replace(event).filter(|it| it.iteration != event.iteration)
        {
            self.earlier = Some(latest);
        }
    }
}
