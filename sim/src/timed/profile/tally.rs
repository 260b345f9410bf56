//! The cycles that each unit spends in each state.
//!
//! A deadlock's count ends with the last move of a token, but units go on until each comes to its wait. So a
//! unit's totals are also kept as they were at the last move.

use allo_sim_ir::{Design, UnitId};
use allo_sim_testbench::UnitState;
use cranelift_entity::PrimaryMap;

use super::UnitProfile;

pub(super) struct Tallies {
    units: PrimaryMap<UnitId, Tally>,
    /// The last cycle in which a token moved.
    last_move: u64,
}

#[derive(Default)]
struct Tally {
    current: Span,
    previous: Span,
    /// The span that `last_move` fell in, if that is over.
    at_last_move: Span,
}

/// A stretch of cycles in one state.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) state: UnitState,
    pub(super) since: u64,
    /// The totals of the cycles before `since`.
    earlier: UnitProfile,
}

impl Tallies {
    pub(super) fn new(design: &Design) -> Self {
        Self { units: design.units.keys().map(|_| Tally::default()).collect(), last_move: 0 }
    }

    pub(super) fn current(&self, unit: UnitId) -> Span {
        self.units[unit].current
    }

    pub(super) fn enter(&mut self, cycle: u64, unit: UnitId, state: UnitState) {
        let Tally { current, previous, at_last_move } = &mut self.units[unit];
        if current.since <= self.last_move {
            *at_last_move = *current;
        }
        *previous = *current;
        *current = Span { state, since: cycle, earlier: current.before(cycle) };
    }

    pub(super) fn note_move(&mut self, cycle: u64) {
        self.last_move = cycle;
    }

    /// The totals of the cycles before `end`. RTL also counts a write to a control variable as progress, so
    /// its `end` may be well after the last move.
    pub(super) fn before(&self, end: u64) -> PrimaryMap<UnitId, UnitProfile> {
        let totals = |tally: &Tally| {
            let latest = [tally.current, tally.previous].into_iter().find(|span| span.since <= end);
            latest.unwrap_or(tally.at_last_move).before(end)
        };
        self.units.values().map(totals).collect()
    }
}

impl Span {
    /// The totals of the cycles before `end`, if the span lasts until then.
    fn before(&self, end: u64) -> UnitProfile {
        let (mut totals, cycles) = (self.earlier, end.saturating_sub(self.since));
        match self.state {
            UnitState::Idle => {}
            UnitState::Busy => totals.busy += cycles,
            UnitState::Starved => totals.starved += cycles,
            UnitState::Blocked => totals.blocked += cycles,
        }
        totals
    }
}
