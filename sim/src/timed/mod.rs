//! The timed engine: it executes the circuits that the Verilog prints, cycle for cycle.
//!
//! Units that are alike form a class. A class is interpreted at first, and if it runs for long it gets compiled
//! code, which takes all its units that are awake through one cycle. The engine runs on one thread, since in
//! hardware every unit can affect its neighbours in every cycle.

pub use profile::{EventProfiler, Handoff, Link, Profile, StreamProfile, UnitProfile};

#[allow(unsafe_code)]
mod active;
mod banks;
mod classes;
mod clock;
mod codegen;
mod counters;
mod critical;
mod fifo;
#[allow(unsafe_code)]
mod function;
mod hang;
mod interpreter;
mod logic;
mod observer;
mod profile;
mod sharing;
mod sleep;
#[allow(unsafe_code)]
mod state;
mod tracer;
mod translate;

use std::sync::Arc;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Data, Failure, Port};
use allo_sim_schedule::{Costs, Scheduled};
use allo_sim_testbench::{Trace, WaitGraph, Watcher};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::clock::Clock;
use self::hang::{FixpointSearch, Recurrence, StatePart};
use self::logic::header;
use self::observer::{CycleObserver, Relay, States};
use self::profile::Profiler;
use self::sleep::Sleepers;
use self::state::HardwareState;
use self::tracer::Tracer;
use crate::explain::leftover_tokens;
use crate::simulator::check_arguments;
use crate::{Control, Ending, Options, Outcome};

/// The cycles of one call, unless told otherwise, if the design has a `while` loop.
const BUDGET: u64 = 1_000_000_000;
/// The mean number of cycles from one sample of the units' states to the next, at first.
const SAMPLE_CYCLES: u64 = 64;
/// The gap grows by as much again in the time of this many first samples, up to [`WIDEST_GAP`] times.
const SAMPLES_AT_ONE_GAP: u64 = 512;
const WIDEST_GAP: u64 = 16;
/// The samples, for each of its signals, that pay for compiling a class again.
const PATIENCE: u64 = 4;

/// Hardware made ready for calls.
pub struct Timed {
    state: HardwareState,
    depths: Vec<usize>,
    control: Arc<Control>,
    workers: usize,
    max_cycles: Option<u64>,
    /// True if the design has a `while` loop.
    may_not_end: bool,
    is_eager: bool,
    /// Whether the last call finished, if there has been one.
    finished: Option<bool>,
    control_parts: Vec<StatePart>,
}

/// The records that a call should make besides its outputs.
#[derive(Default)]
pub struct Observe<'a> {
    pub watcher: Option<&'a mut dyn Watcher>,
    pub profile: bool,
    /// A test that is made now and then. If it is true, the call ends as interrupted.
    pub abandon: Option<&'a dyn Fn() -> bool>,
}

pub struct TimedCall {
    /// The outcome, whose steps are cycles. No diagnostic says why it ended.
    pub outcome: Outcome,
    /// The cycle of `ap_done`, where that of `ap_start` is 0. For a deadlock, the last in which a token moved.
    pub cycles: u64,
    /// What each unit does in a deadlock or a livelock.
    pub waits: WaitGraph,
    pub profile: Option<Profile>,
    /// By stream, the most tokens that it held, if a profile was asked for.
    pub peaks: Vec<usize>,
    /// What each loop cost, if the call finished.
    pub costs: Option<Costs>,
}

impl Timed {
    /// Prepares hardware for calls. Only two options apply: `workers`, which only compile, and `max_steps`,
    /// which counts cycles.
    pub fn new(
        scheduled: Arc<Scheduled>,
        options: &Options,
        control: Arc<Control>,
    ) -> Result<Self, Failure> {
        let depths = scheduled.design.streams.values().map(|it| it.depth).collect();
        let may_not_end = Netlist::of(&scheduled.design).units.values().any(|unit| unit.unbounded);
        let state = HardwareState::new(scheduled)?;
        state.fill_memories(false);
        Ok(Self {
            state,
            depths,
            control,
            workers: options.workers,
            max_cycles: options.max_steps,
            may_not_end,
            is_eager: false,
            finished: None,
            control_parts: Vec::new(),
        })
    }

    /// Compiles at once and specialises the code almost at once, so that a short test reaches what a long run would.
    pub fn eager(self) -> Self {
        Self { is_eager: true, ..self }
    }

    /// Returns to the state before the first call, with a depth for each stream. Nothing is compiled again.
    pub fn reset(&mut self, depths: &[usize]) {
        self.depths.copy_from_slice(depths);
        self.state.fill_memories(self.finished.take().is_some());
    }

    pub fn set_max_cycles(&mut self, cycles: Option<u64>) {
        self.max_cycles = cycles;
    }

    /// Makes one call. Memories and registers keep what it writes, and FIFOs what it leaves.
    pub fn call(
        &mut self,
        arguments: &[Data],
        Observe { watcher, profile, abandon }: Observe<'_>,
    ) -> Result<TimedCall, Failure> {
        let scheduled = Arc::clone(self.state.scheduled());
        let design = &scheduled.design;
        self.begin(arguments)?;
        let relay = watcher.map(|watcher| Relay { watcher, states: States::default() });
        let held = design.streams.keys().map(|id| (id, self.state.occupancy(id)));
        let mut observers = (relay, profile.then(|| Profiler::new(design, &self.depths, held)));
        let watched = observers.0.is_some() || profile;
        let (ending, cycles, waits) =
            self.run(watched.then_some(&mut observers), abandon.unwrap_or(&|| false), true)?;
        self.finished = Some(ending == Ending::Finished);
        if let Some(relay) = observers.0 {
            relay.end_call(cycles);
        }

        let state = &self.state;
        let load = |ports: &[Port]| ports.iter().map(|it| state.memory(it.memory).load()).collect();
        let tokens = state.units().map(|unit| state.get(unit, header::PUTS)).sum();
        let (arguments, results) = (load(&design.arguments), load(&design.results));
        let left = design.streams.keys().map(|id| (id, state.occupancy(id)));
        let left = left.filter(|&(_, tokens)| tokens > 0 && ending == Ending::Finished);
        let diagnostics =
            left.map(|(id, tokens)| leftover_tokens(&design.streams[id], tokens, "")).collect();
        let profile = observers.1.map(|profiler| profiler.finish(cycles));
        let peaks = profile.iter().flat_map(|it| it.streams.values()).map(|it| it.peak).collect();
        Ok(TimedCall {
            outcome: Outcome {
                ending,
                arguments,
                results,
                steps: cycles,
                tokens,
                diagnostics,
                ..Outcome::default()
            },
            cycles,
            waits,
            profile,
            peaks,
            costs: (ending == Ending::Finished).then(|| counters::costs(state, cycles)),
        })
    }

    /// Makes a call, and gives its tokens and the answers to its probes. Gives nothing if it is interrupted.
    pub fn trace(&mut self, arguments: &[Data]) -> Result<Option<Trace>, Failure> {
        let scheduled = Arc::clone(self.state.scheduled());
        let mut tracer = Tracer::new(&scheduled);
        self.begin(arguments)?;
        // A unit that sleeps would leave its probes untold.
        let (ending, ..) = self.run(Some(&mut tracer), &|| false, false)?;
        self.finished = Some(ending == Ending::Finished);
        Ok((ending != Ending::Interrupted).then(|| tracer.finish()))
    }

    fn begin(&mut self, arguments: &[Data]) -> Result<(), Failure> {
        let scheduled = Arc::clone(self.state.scheduled());
        let design = &scheduled.design;
        check_arguments(design, arguments)?;
        if self.finished.replace(false) != Some(true) {
            self.state.reset(&self.depths)?;
        }
        for port in design.results.iter().filter(|it| scheduled.layouts[it.memory].external) {
            self.state.memory(port.memory).clear();
        }
        for (port, data) in design.arguments.iter().zip(arguments) {
            self.state.memory(port.memory).store(data);
        }
        self.state.clear_counts();
        Ok(())
    }

    fn run(
        &mut self,
        mut observer: Option<&mut dyn CycleObserver>,
        abandon: &dyn Fn() -> bool,
        lets_sleep: bool,
    ) -> Result<(Ending, u64, WaitGraph), Failure> {
        self.state.watch(observer.is_some())?;
        self.state.compile(self.is_eager, self.workers)?;
        let mut clock = Clock::start(&mut self.state, &mut observer);
        let (gap, patience) = if self.is_eager { (1, 0) } else { (SAMPLE_CYCLES, PATIENCE) };
        // Samples come at random, or they would keep meeting the same cycle of an II.
        let (mut chance, mut recurrence) = (ChaCha8Rng::seed_from_u64(0), Recurrence::default());
        let (mut sample, mut review) = (clock.origin + gap, clock.origin + Sleepers::INTERVAL);
        let budget = self.max_cycles.unwrap_or(if self.may_not_end { BUDGET } else { u64::MAX });
        let (limit, mut fixpoint) =
            (clock.origin.saturating_add(budget), FixpointSearch::default());
        let (period, probes) = loop {
            clock.run(sample.min(review).min(limit), &mut observer);
            let now = clock.state.now;
            if clock.is_finished {
                self.control.count(now + Sleepers::INTERVAL - review);
                return Ok((Ending::Finished, clock.cycle(), WaitGraph::default()));
            }
            if now == sample {
                let weight = (clock.cycle() / (gap * SAMPLES_AT_ONE_GAP) + 1).min(WIDEST_GAP);
                sample += chance.random_range(1..2 * gap * weight);
                clock.state.sample(weight, patience, self.workers)?;
            }
            if now == review {
                review += Sleepers::INTERVAL;
                self.control.count(Sleepers::INTERVAL);
                clock.state.compile(false, self.workers)?;
                if lets_sleep {
                    clock.sleepers.review(clock.state);
                }
                if clock.state.awake().len() == 0 {
                    break (clock.sleepers.longest_period(), Vec::new());
                }
                if self.control.is_interrupted() || abandon() {
                    return Ok((Ending::Interrupted, clock.cycle(), WaitGraph::default()));
                }
                if let Some(period) = recurrence.check(&clock, &mut self.control_parts) {
                    break (period, Vec::new());
                }
            }
            if self.may_not_end
                && let Some(probes) = fixpoint.check(&clock, now >= limit)
            {
                break (clock.sleepers.longest_period(), probes);
            }
            if now >= limit {
                return Ok((Ending::OutOfSteps, clock.cycle(), WaitGraph::default()));
            }
        };
        let state = &*clock.state;
        let moved = state.units().map(|unit| state.get(unit, header::MOVED)).max();
        let (moved, proved) = (moved.unwrap_or(0).saturating_sub(clock.origin), clock.cycle());
        clock.state.watch(true)?;
        clock.state.compile(self.is_eager, self.workers)?;
        let waits = hang::classify(&mut clock, period.max(Sleepers::INTERVAL), &probes);
        let is_livelock = waits.looping_units().next().is_some();
        Ok(if is_livelock {
            (Ending::Livelock, proved, waits)
        } else {
            (Ending::Deadlock, moved, waits)
        })
    }
}
