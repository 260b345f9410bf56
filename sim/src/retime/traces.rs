//! The paths of some units through some calls, which can be timed at any depths.

use std::ops::Range;

use super::fifo::Fifo;
use super::grammar::{End, Grammar};
use super::solver::{Measure, Solver};
use crate::{Control, Ending};

#[derive(Default)]
pub(super) struct Traces {
    pub(super) grammar: Grammar,
    /// For each call, the items of each unit.
    pub(super) calls: Vec<Vec<Range<usize>>>,
    /// The streams come first.
    pub(super) links: Vec<Link>,
    pub(super) counters: usize,
}

/// A FIFO, and the units at its ends.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) kind: LinkKind,
    pub(super) producer: Option<usize>,
    pub(super) consumer: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LinkKind {
    Stream,
    /// A token starts a unit, whose clock becomes its parent's.
    Start,
    /// A token tells a parent that its child has finished.
    Finish,
}

/// One call, as far as it went.
pub(super) struct Timing {
    pub(super) ending: Ending,
    /// The latest clock.
    pub(super) cycles: u64,
    /// By stream, as they were at the end.
    pub(super) fifos: Vec<Fifo>,
    pub(super) counters: Vec<u64>,
    /// For each cause of a deadlock, the full streams of which one must be deeper.
    pub(super) shortages: Vec<Vec<usize>>,
    pub(super) work: u64,
}

/// The most cycles of all the calls together, and of each.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) all: u64,
    pub(super) each: u64,
}

impl Traces {
    /// Times the calls with no budget, and measures nothing else.
    pub(super) fn time_fully(&self, depths: &[usize], control: &Control) -> Vec<Timing> {
        self.time(depths, Budget { all: u64::MAX, each: u64::MAX }, Measure::Nothing, control)
    }

    /// Times the calls in order, up to the first that does not finish.
    pub(super) fn time(
        &self,
        depths: &[usize],
        Budget { mut all, each }: Budget,
        measure: Measure,
        control: &Control,
    ) -> Vec<Timing> {
        let mut timings: Vec<Timing> = Vec::new();
        for paths in &self.calls {
            let held = |stream: usize| timings.last().map_or(0, |it| it.fifos[stream].held());
            let (fifos, budget) = (self.fifos(depths, held), all.min(each));
            let mut solver = Solver::new(&self.grammar, paths, fifos, self.counters, measure);
            solver.advance(budget.saturating_add(1), control);
            let cycles = solver.cycles();
            let is_stuck = |unit: usize| {
                solver.awaited(unit).is_some_and(|it| self.link(it).kind != LinkKind::Start)
            };
            let ending = if control.is_interrupted() {
                Ending::Interrupted
            } else if cycles > budget || !solver.is_over() {
                Ending::OutOfSteps
            } else if (0..paths.len()).any(is_stuck) {
                Ending::Deadlock
            } else {
                Ending::Finished
            };
            let shortages =
                if ending == Ending::Deadlock { self.shortages(&solver) } else { Vec::new() };
            let Solver { mut fifos, counters, work, .. } = solver;
            fifos.truncate(depths.len());
            if let Some(last) = timings.last_mut() {
                last.fifos.iter_mut().for_each(Fifo::forget_times);
            }
            timings.push(Timing { ending, cycles, fifos, counters, shortages, work });
            if ending != Ending::Finished {
                break;
            }
            all -= cycles;
        }
        timings
    }

    /// The FIFOs at the start of a call, when each stream has `held` tokens.
    pub(super) fn fifos(&self, depths: &[usize], held: impl Fn(usize) -> usize) -> Vec<Fifo> {
        let fifos = self.links.iter().enumerate().map(|(index, link)| match link.kind {
            LinkKind::Stream => Fifo::new(depths[index], held(index), 1),
            LinkKind::Start => Fifo::new(1, 0, 0),
            // A child may finish again before the slot that it last filled shows as free.
            LinkKind::Finish => Fifo::new(2, 0, 1),
        });
        fifos.collect()
    }

    fn link(&self, end: End) -> Link {
        self.links[end.fifo as usize]
    }

    /// Each stuck unit waits for one other, so following those waits leads to a cycle, or to a unit that will
    /// never move. The deadlock stays until a full stream of that cycle, or before that unit, is deeper.
    fn shortages(&self, solver: &Solver<'_>) -> Vec<Vec<usize>> {
        let (mut shortages, mut walks) = (Vec::new(), vec![None; solver.units.len()]);
        for first in 0..solver.units.len() {
            let (mut next, mut waits) = (Some(first), Vec::new());
            while let Some(unit) = next.filter(|&unit| walks[unit].is_none())
                && let Some(end) = solver.awaited(unit)
            {
                walks[unit] = Some((first, waits.len()));
                waits.push(end);
                next = if end.is_put { self.link(end).consumer } else { self.link(end).producer };
            }
            let cause = match next.and_then(|unit| walks[unit]) {
                Some((walk, place)) if walk == first => &waits[place..],
                None if !waits.is_empty() => &waits[waits.len() - 1..],
                _ => continue,
            };
            shortages
                .push(cause.iter().filter(|it| it.is_put).map(|it| it.fifo as usize).collect());
        }
        shortages
    }
}
