//! Counts the runs, iterations and cycles of each loop, in words that follow a unit's frame.
//!
//! A loop subtracts the time from its cycles when it is entered, and adds the time when it is left. So it
//! costs nothing while it runs, unless its trips depend on data and must be counted.

use allo_sim_ir::UnitId;
use allo_sim_schedule::{Costs, LoopCost, LoopReport};

use super::state::HardwareState;

/// How far the cycle that a unit is making up is behind the clock. The counters of its loops follow.
pub(super) const LAG: usize = 0;

/// The counters of one loop.
pub(super) struct LoopCounters {
    pub(super) runs: usize,
    /// The tests of whether another iteration follows.
    pub(super) tests: usize,
    pub(super) cycles: usize,
}

impl LoopCounters {
    /// Those of the loop that has this place among its unit's.
    pub(super) fn at(place: usize) -> Self {
        let first = Self::words(place);
        Self { runs: first, tests: first + 1, cycles: first + 2 }
    }

    /// The size of the counters of a unit with so many `loops`.
    pub(super) fn words(loops: usize) -> usize {
        LAG + 1 + 3 * loops
    }
}

/// What the loops have cost in a call that has finished after so many `cycles`.
pub(super) fn costs(state: &HardwareState, cycles: u64) -> Costs {
    let by_unit = state.scheduled().loops.chunk_by(|a, b| a.unit == b.unit);
    let loops = by_unit.flat_map(|reports| reports.iter().enumerate());
    let loops = loops.map(|(place, report)| cost(state, report.unit, place, report)).collect();
    Costs { loops, cycles: Some(cycles) }
}

fn cost(state: &HardwareState, unit: UnitId, place: usize, report: &LoopReport) -> LoopCost {
    let LoopCounters { runs, tests, cycles } = LoopCounters::at(place);
    let [runs, tests, cycles] = [runs, tests, cycles].map(|it| state.counter(unit, it));
    LoopCost::counted(report, runs, tests, cycles)
}
