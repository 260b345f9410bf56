//! The re-timing engine: the cycles of a design that only blocks, with no circuit and no values.
//!
//! Such a design's units take the same paths at any depths. So the paths are recorded once, and a move's
//! cycle then follows from its unit's schedule and from the move that it waits for (Sarkar and Hao,
//! "LightningSim"). **Every count is the one that the circuits give.**

mod fifo;
mod grammar;
mod liveness;
mod parts;
mod record;
mod repeats;
mod slack;
mod solver;
mod steady;
mod traces;
mod translate;

use std::sync::Arc;

use allo_sim_ir::{Data, Design, Failure, UnitId};
use allo_sim_schedule::{Costs, LoopCost, Paths, Scheduled};

pub(crate) use self::liveness::{Channel, Pattern, Patterns};

use self::grammar::End;
use self::record::{Draft, LoggerRun};
use self::solver::Measure;
use self::traces::{Budget, Timing, Traces};
use crate::explain::leftover_tokens;
use crate::{Control, Ending, Outcome, TimedCall, TimedWorkload};

/// Paths that take more items than this, at eight bytes each, are given up.
const MOST_ITEMS: u64 = 1 << 25;
/// So many items are timed sooner than circuits are compiled.
const FEW_ITEMS: u64 = 1 << 17;
/// The circuits make about this many steps in the time that an item takes to record and to time.
const STEPS_FOR_AN_ITEM: u64 = 64;

/// Recorded calls, which can be timed at any depths.
pub struct Retimer {
    scheduled: Arc<Scheduled>,
    control: Arc<Control>,
    hardware: Traces,
    /// The same paths as an untimed engine takes them, if they were wanted.
    program: Option<Traces>,
    /// Depths at which the calls finish untimed.
    pub depths: Vec<usize>,
    /// The budget of each call, in a run that is given none for all.
    pub max_cycles: Option<u64>,
    /// The actions that all its timed runs have carried out.
    pub work: u64,
}

/// Calls that finish untimed at `depths`, with no fault.
pub struct FinishedCalls<'a> {
    /// The arguments of each.
    pub calls: Vec<&'a [Data]>,
    pub depths: &'a [usize],
}

/// What calls are recorded for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// One timed run, of calls that have taken so many steps untimed.
    Timing { steps: u64 },
    /// Many timed runs.
    Throughput,
    /// Many runs of each part, timed and untimed.
    Sizing,
}

/// The order of a unit's moves.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Hardware,
    Program,
}

/// The numbers of FIFOs: first the streams, and then two for each unit but the top.
#[derive(Clone, Copy)]
struct Numbering {
    streams: u32,
}

/// The numbers of one loop's counters.
struct LoopCounters {
    runs: u32,
    tests: u32,
    cycles: u32,
}

impl Retimer {
    /// Records `calls`. Returns nothing if the hardware has no [`Paths`], if those are too irregular to pay,
    /// or if the recording is interrupted.
    pub fn record(
        scheduled: Arc<Scheduled>,
        FinishedCalls { calls, depths }: FinishedCalls<'_>,
        purpose: Purpose,
        control: Arc<Control>,
    ) -> Result<Option<Self>, Failure> {
        let Some(paths) = Paths::of(&scheduled) else { return Ok(None) };
        let orders = [Order::Hardware]
            .into_iter()
            .chain((purpose == Purpose::Sizing).then_some(Order::Program));
        let mut drafts: Vec<_> = orders.map(|it| Draft::new(&scheduled, &paths, it)).collect();
        let room = match purpose {
            Purpose::Timing { steps } => (steps / STEPS_FOR_AN_ITEM).clamp(FEW_ITEMS, MOST_ITEMS),
            Purpose::Throughput | Purpose::Sizing => MOST_ITEMS,
        };
        let run = |logger| LoggerRun::new(&scheduled, &paths, logger, depths, room as usize);
        let mut logger = paths.logger.as_ref().map(run).transpose()?;
        for arguments in calls {
            if let Some(logger) = &mut logger
                && !logger.call(arguments, &mut drafts, &control)?
            {
                return Ok(None);
            }
            drafts.iter_mut().for_each(Draft::end_call);
        }
        let mut traces = drafts.into_iter().map(|draft| draft.traces);
        let (hardware, program) = (traces.next().unwrap_or_default(), traces.next());
        let depths = depths.into();
        Ok(Some(Self { scheduled, control, hardware, program, depths, max_cycles: None, work: 0 }))
    }

    /// A call with no values, and after a deadlock with no waits.
    fn timed_call(&self, Timing { ending, cycles, fifos, counters, .. }: Timing) -> TimedCall {
        let Scheduled { design, loops, .. } = &*self.scheduled;
        let has_finished = ending == Ending::Finished;
        let left = design.streams.values().zip(&fifos).filter(|it| has_finished && it.1.held() > 0);
        let diagnostics = left.map(|(it, fifo)| leftover_tokens(it, fifo.held(), "")).collect();
        let cost = |(place, report)| {
            let LoopCounters { runs, tests, cycles } = Numbering::counters(place);
            let [runs, tests, cycles] = [runs, tests, cycles].map(|it| counters[it as usize]);
            LoopCost::counted(report, runs, tests, cycles)
        };
        let costs =
            || Costs { loops: loops.iter().enumerate().map(cost).collect(), cycles: Some(cycles) };
        let tokens = fifos.iter().map(|fifo| fifo.puts()).sum();
        TimedCall {
            outcome: Outcome { ending, steps: cycles, tokens, diagnostics, ..Outcome::default() },
            cycles,
            waits: Default::default(),
            profile: None,
            peaks: fifos.iter().map(|fifo| fifo.peak.max(fifo.held())).collect(),
            costs: has_finished.then(costs),
        }
    }
}

impl TimedWorkload for Retimer {
    fn run(
        &mut self,
        depths: &[usize],
        budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        let [all, each] = [budget, budget.or(self.max_cycles)].map(|it| it.unwrap_or(u64::MAX));
        let measure = if profile { Measure::Peaks } else { Measure::Nothing };
        let timings = self.hardware.time(depths, Budget { all, each }, measure, &self.control);
        self.work += timings.iter().map(|timing| timing.work).sum::<u64>();
        Ok(timings.into_iter().map(|timing| self.timed_call(timing)).collect())
    }

    fn recording(&mut self, _: Option<u64>) -> Result<Option<&mut Retimer>, Failure> {
        Ok(Some(self))
    }
}

impl Numbering {
    fn of(design: &Design) -> Self {
        Self { streams: design.streams.len() as u32 }
    }

    /// An end of the FIFO that starts `unit`, unless that is the top.
    fn start(self, unit: UnitId, is_put: bool) -> Option<End> {
        Some(End { fifo: self.streams + 2 * unit.as_u32().checked_sub(1)?, is_put })
    }

    /// An end of the FIFO that says that `unit` has finished.
    fn finish(self, unit: UnitId, is_put: bool) -> Option<End> {
        self.start(unit, is_put).map(|end| End { fifo: end.fifo + 1, ..end })
    }

    /// The counters of the loop that has this place among all.
    fn counters(place: usize) -> LoopCounters {
        let first = 3 * place as u32;
        LoopCounters { runs: first, tests: first + 1, cycles: first + 2 }
    }
}
