//! What each loop costs in one call, as far as the schedule alone tells: no stream makes it wait.

use allo_sim_ir::{Design, UnitId};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{LoopReport, Repetition, Scheduled, Step};

/// How often a loop was entered, with its iterations and its cycles in all those runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopCost {
    pub runs: Option<u64>,
    pub iterations: Option<u64>,
    pub cycles: Option<u64>,
}

/// A count is absent if it depends on data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    /// One for each of [`Scheduled::loops`].
    pub loops: Vec<LoopCost>,
    pub cycles: Option<u64>,
}

struct Estimator<'a> {
    scheduled: &'a Scheduled,
    /// The place of each loop among all.
    places: SecondaryMap<UnitId, FxHashMap<Repetition, usize>>,
    loops: Vec<LoopCost>,
}

impl LoopCost {
    /// The cost of the loop of `report`, as a run has counted it. `tests` are those of whether another
    /// iteration follows, which need not be counted if the trips are known.
    pub fn counted(report: &LoopReport, runs: u64, tests: u64, cycles: u64) -> Self {
        let iterations = match report.trips {
            Some(trips) => runs * trips as u64,
            // The last test of each run ends it before another iteration.
            None if report.tests_first => tests - runs,
            None => tests,
        };
        Self { runs: Some(runs), iterations: Some(iterations), cycles: Some(cycles) }
    }
}

impl Costs {
    pub fn without_waits(scheduled: &Scheduled) -> Self {
        let mut places = SecondaryMap::<UnitId, FxHashMap<_, _>>::new();
        for (place, report) in scheduled.loops.iter().enumerate() {
            places[report.unit].extend(report.repetition.map(|it| (it, place)));
        }
        let loops = vec![LoopCost::default(); scheduled.loops.len()];
        let mut estimator = Estimator { scheduled, places, loops };
        let cycles = estimator.run(&[Design::TOP], Some(1));
        Self { loops: estimator.loops, cycles }
    }

    /// Adds those of another call.
    pub fn add(&mut self, other: &Self) {
        self.cycles = sum([self.cycles, other.cycles]);
        for (own, other) in self.loops.iter_mut().zip(&other.loops) {
            own.runs = sum([own.runs, other.runs]);
            own.iterations = sum([own.iterations, other.iterations]);
            own.cycles = sum([own.cycles, other.cycles]);
        }
    }
}

/// Each method gives the cycles of one pass, and notes the loops inside for so many `runs` of it.
impl Estimator<'_> {
    fn run(&mut self, units: &[UnitId], runs: Option<u64>) -> Option<u64> {
        let machines = &self.scheduled.machines;
        let slowest = longest(units.iter().map(|&it| self.steps(it, &machines[it].steps, runs)));
        sum([slowest, Some(1)])
    }

    fn steps(&mut self, unit: UnitId, steps: &[Step], runs: Option<u64>) -> Option<u64> {
        sum(steps.iter().map(|step| self.step(unit, step, runs)))
    }

    fn step(&mut self, unit: UnitId, step: &Step, runs: Option<u64>) -> Option<u64> {
        match step {
            Step::Segment(id) => {
                let segment = &self.scheduled.machines[unit].segments[*id];
                let Some(ii) = segment.ii else { return Some(segment.depth.into()) };
                self.repeat(unit, Repetition::Pipeline(*id), runs, |_, trips| {
                    sum([
                        product(trips?.checked_sub(1), Some(ii.into())),
                        Some(segment.depth.into()),
                    ])
                })
            }
            Step::Loop { body, again } => {
                self.repeat(unit, Repetition::Steps(*again), runs, |this, trips| {
                    product(trips, this.steps(unit, body, product(runs, trips)))
                })
            }
            Step::If { then, otherwise, .. } => {
                let [then, otherwise] = [then, otherwise].map(|arm| self.steps(unit, arm, None));
                then.filter(|_| then == otherwise)
            }
            Step::Fork(branches) => longest(branches.iter().map(|it| self.steps(unit, it, runs))),
            Step::Run(units) => self.run(units, runs),
        }
    }

    /// `latency` gives the cycles of one run from its trips.
    fn repeat(
        &mut self,
        unit: UnitId,
        repetition: Repetition,
        runs: Option<u64>,
        latency: impl FnOnce(&mut Self, Option<u64>) -> Option<u64>,
    ) -> Option<u64> {
        let place = self.places[unit][&repetition];
        let trips = self.scheduled.loops[place].trips.and_then(|it| it.try_into().ok());
        let cycles = latency(self, trips);
        self.loops[place] =
            LoopCost { runs, iterations: product(runs, trips), cycles: product(runs, cycles) };
        cycles
    }
}

/// This and `longest` go through all of `counts`, even after one that is absent.
fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts
        .into_iter()
        .collect::<Vec<_>>()
        .into_iter()
        .try_fold(0u64, |all, it| all.checked_add(it?))
}

fn longest(counts: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    counts.collect::<Vec<_>>().into_iter().try_fold(0, |all, it| Some(it?.max(all)))
}

fn product(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a?.checked_mul(b?)
}
