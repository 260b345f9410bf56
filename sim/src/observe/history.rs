//! The last accesses that a loop made to each element of an array.
//!
//! An access that the pipeline has long finished can no longer be overtaken, so all that is kept of it is
//! what a report of the nearest dependence needs.

use allo_sim_ir::Position;
use rustc_hash::FxHashMap;

use crate::Timing;

/// The elements of a page of finished accesses.
const PAGE: usize = 16;
/// No element is retired while there are fewer than this.
const FEW: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LoopAccess {
    /// The loop's iteration, counted from 0 each time that it, or its flattened nest, is entered.
    pub(crate) iteration: u64,
    pub(crate) position: Position,
    /// How many loads came before. This is forgotten once the access has finished.
    pub(super) reads: u64,
}

/// The reads, or the writes, of one element.
#[derive(Clone, Copy, Default)]
pub(super) struct Recent {
    pub(super) latest: Option<LoopAccess>,
    /// The latest access of an iteration before that of `latest`.
    pub(super) earlier: Option<LoopAccess>,
    /// The access that the pipeline makes last, with its cycle.
    pub(super) slowest: Option<(u64, LoopAccess)>,
}

#[derive(Default)]
pub(super) struct History {
    /// The reads and the writes of each element that has been used lately.
    recent: FxHashMap<usize, [Recent; 2]>,
    /// How many of those were left by the last retirement.
    kept: usize,
    /// The last read and write of the other elements, by page.
    finished: FxHashMap<usize, Box<[[Finished; 2]; PAGE]>>,
}

#[derive(Clone, Copy, Default)]
struct Finished {
    /// One more than the iteration, or 0 if there has been no access.
    iterations: u64,
    position: Position,
}

impl History {
    /// Adds an access. Returns the element's reads and writes before it.
    pub(super) fn push(
        &mut self,
        address: usize,
        write: bool,
        access: LoopAccess,
        timing: &Timing,
    ) -> [Recent; 2] {
        if self.recent.len() >= FEW.max(2 * self.kept) {
            self.retire(access.iteration, timing);
        }
        let cell = self.recent.entry(address).or_insert_with(|| {
            let page = self.finished.get(&(address / PAGE));
            page.map(|page| page[address % PAGE].map(Recent::from)).unwrap_or_default()
        });
        let before = *cell;
        cell[usize::from(write)].push(access, timing.cycles(access, write).map_or(0, |it| it[1]));
        before
    }

    /// Retires each element whose accesses have all finished before `iteration` starts.
    fn retire(&mut self, iteration: u64, timing: &Timing) {
        let cycle = timing.start(iteration);
        let is_finished = |recent: &Recent| {
            recent.latest.is_none_or(|latest| latest.iteration < iteration)
                && recent.slowest.is_none_or(|(last, _)| last < cycle || timing.accesses.is_empty())
        };
        for (address, cell) in self.recent.extract_if(|_, cell| cell.iter().all(is_finished)) {
            let page = self.finished.entry(address / PAGE).or_default();
            page[address % PAGE] = cell.map(Finished::from);
        }
        self.kept = self.recent.len();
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

impl From<Recent> for Finished {
    fn from(recent: Recent) -> Self {
        let finished =
            |it: LoopAccess| Self { iterations: it.iteration + 1, position: it.position };
        recent.latest.map(finished).unwrap_or_default()
    }
}

impl From<Finished> for Recent {
    fn from(Finished { iterations, position }: Finished) -> Self {
        let access = |iteration| LoopAccess { iteration, position, reads: 0 };
        let latest = iterations.checked_sub(1).map(access);
        Self { latest, earlier: None, slowest: latest.map(|latest| (0, latest)) }
    }
}
