//! Shows how deep each FIFO must be if the calls are to lose no cycle.
//!
//! A run gives the earliest cycle of each `get`. The same paths, timed from their ends, give the latest cycle of
//! each `put` that delays no call. Shallower FIFOs only make the first later and the second earlier. So a FIFO
//! needs a slot for each token that is due before any can have been freed, whatever the other depths become.

use rustc_hash::FxHashSet;

use super::Retimer;
use super::grammar::{Action, Body, End, Forking, Grammar};
use super::solver::{Measure, Solver};
use super::traces::Traces;
use crate::Control;

/// One call that was timed token by token.
struct Timeline {
    cycles: u64,
    /// By FIFO, the cycle of each `get`.
    gets: Vec<Vec<u32>>,
    /// By FIFO, the tokens that were left.
    left: Vec<usize>,
}

impl Retimer {
    /// For each stream, a depth below which the calls take longer than at `depths`, at which they must finish.
    /// This takes two runs that skip nothing, and eight bytes for each token of a call.
    pub(crate) fn slack_floors(&self, depths: &[usize]) -> Option<Vec<usize>> {
        let (forwards, backwards) = (&self.hardware, self.hardware.reversed());
        let (mut floors, mut held) = (vec![0; depths.len()], vec![0; depths.len()]);
        for call in 0..forwards.calls.len() {
            let early = forwards.timeline(call, depths, &held, &self.control)?;
            let late = backwards.timeline(call, depths, &early.left, &self.control)?;
            debug_assert_eq!(early.cycles, late.cycles, "a longest path is as long backwards");
            for (stream, floor) in floors.iter_mut().enumerate() {
                let due = late.gets[stream].iter().rev().map(|&it| early.cycles - u64::from(it));
                *floor = least_depth(&early.gets[stream], due, held[stream]).max(*floor);
            }
            held = early.left;
        }
        Some(floors)
    }
}

/// The fewest slots with which each `put` is made by the cycle that it is `due`, if none of `gets` can be
/// earlier. The FIFO starts with `held` tokens.
fn least_depth(gets: &[u32], due: impl Iterator<Item = u64>, held: usize) -> usize {
    let (mut depth, mut freed) = (0, 0);
    // With one slot, a token is put a cycle after the last was taken, and is taken a cycle after that.
    let mut lone_put = 0;
    for (ahead, due) in (held..).zip(due) {
        freed += gets[freed..].iter().take_while(|&&get| u64::from(get) < due).count();
        if let Some(&get) = ahead.checked_sub(1).and_then(|last| gets.get(last)) {
            lone_put = (u64::from(get) + 1).max(if ahead > held { lone_put + 2 } else { 0 });
        }
        let for_rate = if lone_put > due { 2 } else { 1 };
        depth = (ahead + 1).saturating_sub(freed).max(for_rate).max(depth);
    }
    depth
}

impl Traces {
    /// Returns nothing if the call is interrupted, or has too many cycles for a timeline.
    fn timeline(
        &self,
        call: usize,
        depths: &[usize],
        held: &[usize],
        control: &Control,
    ) -> Option<Timeline> {
        let fifos = self.fifos(depths, |stream| held[stream]);
        let mut solver =
            Solver::new(&self.grammar, &self.calls[call], fifos, self.counters, Measure::Gets);
        solver.run_without_skips(control);
        let (cycles, left) = (solver.cycles(), solver.fifos.iter().map(|it| it.held()).collect());
        let is_whole = solver.is_over() && u32::try_from(cycles).is_ok();
        is_whole.then_some(Timeline { cycles, gets: solver.gets, left })
    }

    /// The same paths from their ends, on which each `put` is a `get` and each `get` a `put`.
    fn reversed(&self) -> Self {
        let count = self.grammar.items.len();
        let mirror = |items: &std::ops::Range<usize>| count - items.end..count - items.start;
        let mut grammar = Grammar::default();
        grammar.items.extend(self.grammar.items.iter().rev());
        grammar.actions.clone_from(&self.grammar.actions);
        grammar.actions.split_mut(|it| *it == Action::Return).for_each(reverse);
        grammar.rules.extend(self.grammar.rules.values().map(|body| match body {
            Body::Items(items) => Body::Items(mirror(items)),
            Body::Actions(_) | Body::Linear(_) => body.clone(),
        }));
        let calls = self.calls.iter().map(|paths| paths.iter().map(mirror).collect()).collect();
        Self { grammar, calls, links: self.links.clone(), counters: self.counters }
    }
}

/// Moves that are made together stay together: each is still awaited before any is made.
fn reverse(actions: &mut [Action]) {
    let opposite = |end: End| End { is_put: !end.is_put, ..end };
    let mut awaited = FxHashSet::default();
    for action in actions.iter_mut() {
        *action = match *action {
            Action::Await(end) => {
                awaited.insert(end);
                Action::Move(opposite(end))
            }
            Action::Move(end) if awaited.remove(&end) => Action::Await(opposite(end)),
            Action::Move(end) => Action::Move(opposite(end)),
            Action::Fork(Forking::Begin) => Action::Fork(Forking::Join),
            Action::Fork(Forking::Join) => Action::Fork(Forking::Begin),
            other => other,
        };
    }
    actions.reverse();
}
