//! `run --timed`: what allo-sim's own RTL does in every cycle.
//!
//! Calls that can be recorded are re-timed, and have the values of the reference run. All others run on the
//! circuits, with the reference run on a second thread. Those record no tokens unless the plan needs them or
//! their outputs leave a doubt: the calls are then made again, to be replayed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use allo_sim_ir::analysis::{Netlist, Ranges, contested, may_race, maybe_uninitialised};
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use allo_sim_schedule::Scheduled;
use allo_sim_sim::{
    Ending, Observe, Options, Purpose, Retimer, Setting, Timed, TimedCall, TimedWorkload,
};
use allo_sim_testbench::{Tolerance, first_difference};

use super::{Execution, Executor, REPORT_BUG, Timing, Traits, hang, retimed};
use crate::plan::Plan;
use crate::reference::{LazyReference, REFERENCE_STEPS, ReferenceRun, pipeline_room};
use crate::report::Report;
use crate::threads::on_large_stack;
use crate::watch::{MadeCall, Recording, WatchOptions};

/// More iterations than unrolling lets one unit make in a cycle.
const STEPS_IN_A_CYCLE: u64 = 1 << 16;
/// From this many steps on, a reference run has the budget of any plain run.
const MOST_REFERENCE_STEPS: u64 = 10_000_000_000;

#[derive(Clone, Debug, Default)]
pub struct TimedOptions {
    /// Report where the cycles of each call went.
    pub profile: bool,
    pub watch: WatchOptions,
}

pub(crate) struct TimedHardware<'a> {
    plan: &'a Plan<'a>,
    /// The engine's options, whose steps are cycles.
    engine: Options,
    options: TimedOptions,
    /// The schedule of each variant of the plan.
    schedules: Vec<Arc<Scheduled>>,
    /// The engine of each, once circuits have been needed.
    circuits: Vec<Timed>,
    /// The calls, if they have been recorded.
    pub(crate) retimer: Option<Retimer>,
    /// The depths at which the calls that are compared were made, by stream.
    pub(crate) depths: Vec<usize>,
    /// How often a search for depths has made the calls.
    trials: u64,
}

impl<'a> TimedHardware<'a> {
    pub(crate) fn new(
        plan: &'a Plan<'a>,
        engine: &Options,
        options: TimedOptions,
    ) -> Result<Self, Failure> {
        Self::scheduled_by(plan, engine, options, |variant| plan.schedule(variant))
    }

    /// Other hardware for the plan's calls, in which `schedule` gives the schedule of each variant.
    pub(crate) fn scheduled_by(
        plan: &'a Plan<'a>,
        engine: &Options,
        options: TimedOptions,
        schedule: impl Fn(usize) -> Result<Scheduled, Failure>,
    ) -> Result<Self, Failure> {
        // Calls that no hardware can serve are refused before any is made.
        plan.batches(plan.calls.len())?;
        let schedules = (0..plan.variants.len()).map(|variant| schedule(variant).map(Arc::new));
        Ok(Self {
            plan,
            engine: engine.clone(),
            options,
            schedules: schedules.collect::<Result<_, _>>()?,
            circuits: Vec::new(),
            retimer: None,
            depths: Setting::of(plan.design(), None).depths,
            trials: 0,
        })
    }

    /// The schedule of the hardware that serves call `index`.
    pub(crate) fn schedule(&self, index: usize) -> &Arc<Scheduled> {
        &self.schedules[self.plan.calls[index].variant]
    }

    pub(crate) fn execution(&self, index: usize, call: TimedCall) -> Execution {
        let TimedCall { outcome, cycles, waits, profile, .. } = call;
        let design = &self.plan.variant(index).design;
        Execution {
            ending: outcome.ending,
            arguments: outcome.arguments,
            results: outcome.results,
            errors: Vec::from_iter(hang::reason(design, outcome.ending, cycles, &waits)),
            warnings: outcome.diagnostics,
            waits,
            cycles: Some(cycles),
            steps: Some(cycles),
            tokens: Some(outcome.tokens),
            profile,
            ..Execution::default()
        }
    }

    /// Makes the calls once more for their timelines, if the plan wants those.
    pub(crate) fn record_timelines(&mut self, report: &mut Report) -> Result<(), Failure> {
        let plan = self.plan;
        let Some(mut recording) = WatchOptions::default().open(plan)? else { return Ok(()) };
        self.restart()?;
        for index in 0..plan.calls.len() {
            let watcher = Some(recording.watcher(&[index]) as _);
            let call = self.call(index, Observe { watcher, ..Observe::default() })?;
            if call.outcome.ending != Ending::Finished {
                // It was interrupted, and its timeline would pass for that of a whole call.
                return Ok(());
            }
        }
        recording.finish(report)
    }

    fn call(&mut self, index: usize, observe: Observe<'_>) -> Result<TimedCall, Failure> {
        self.plan.announce_call(index, ("sizing", self.trials));
        let call = &self.plan.calls[index];
        self.circuits()?[call.variant].call(&call.arguments, observe)
    }

    /// Has the next call start from fresh state.
    fn restart(&mut self) -> Result<(), Failure> {
        self.circuits()?;
        for timed in &mut self.circuits {
            timed.reset(&self.depths);
            timed.set_max_cycles(self.engine.max_steps);
        }
        Ok(())
    }

    fn circuits(&mut self) -> Result<&mut [Timed], Failure> {
        for scheduled in &self.schedules[self.circuits.len()..] {
            let control = Arc::clone(&self.plan.progress.control);
            self.circuits.push(Timed::new(Arc::clone(scheduled), &self.engine, control)?);
        }
        Ok(&mut self.circuits)
    }

    /// Whether the calls may be re-timed. Only the circuits can be watched, traced and profiled.
    fn may_retime(&self) -> bool {
        let is_observed = self.options.profile || self.options.watch.outputs().next().is_some();
        !is_observed
            && !self.plan.job.figures
            && self.plan.traced.all.is_empty()
            && retimed::may_record(self.plan)
    }

    /// The calls, if they can be recorded and all finish. The circuits explain any other ending.
    fn retime(
        &mut self,
        reference: &ReferenceRun,
        report: &mut Report,
    ) -> Result<Option<Vec<Execution>>, Failure> {
        let purpose = Purpose::Timing { steps: reference.steps() };
        self.retimer = retimed::record(self.plan, &self.schedules[0], reference, purpose)?;
        let Some(retimer) = &mut self.retimer else { return Ok(None) };
        retimer.max_cycles = self.engine.max_steps;
        let calls = retimer.run(&self.depths, None, false)?;
        if calls.iter().any(|call| call.outcome.ending != Ending::Finished) {
            return Ok(None);
        }
        self.report_costs(&calls, report);
        let calls = retimed::with_values(calls, reference).enumerate();
        Ok(Some(calls.map(|(index, call)| self.execution(index, call)).collect()))
    }

    /// Adds what the loops have cost in those of `calls` that are of the first variant.
    fn report_costs(&self, calls: &[TimedCall], report: &mut Report) {
        let first = calls.iter().zip(&self.plan.calls).filter(|(_, planned)| planned.variant == 0);
        let mut costs = first.filter_map(|(call, _)| call.costs.as_ref());
        if let Some(mut total) = costs.next().cloned() {
            costs.for_each(|it| total.add(it));
            report.set_costs(&self.schedules[0], &total);
        }
    }

    /// Makes the calls, and abandons one as soon as `reference` rules it out.
    fn make_calls(
        &mut self,
        reference: &LazyReference<'_>,
        mut recording: Option<&mut Recording>,
        report: &mut Report,
    ) -> Result<Vec<Execution>, Failure> {
        let plan = self.plan;
        let unwritable = recording.as_ref().map(|it| it.failed.clone()).unwrap_or_default();
        let mut calls = Vec::<TimedCall>::new();
        for index in 0..plan.calls.len() {
            let abandon = || reference.rules_out(index) || unwritable.load(Relaxed);
            if abandon() || calls.last().is_some_and(|it| it.outcome.ending != Ending::Finished) {
                break;
            }
            let watcher = recording.as_mut().map(|recording| recording.watcher(&[index]) as _);
            let profile = self.options.profile || plan.job.figures;
            calls.push(self.call(index, Observe { watcher, profile, abandon: Some(&abandon) })?);
        }
        // A call that faults may have finished before the reference run got to it.
        reference.stop_after(calls.len());
        self.report_costs(
            &calls[..reference.get()?.calls_to_execute(calls.len()).min(calls.len())],
            report,
        );
        let calls = calls.into_iter().enumerate().map(|(index, call)| self.execution(index, call));
        let calls: Vec<Execution> = calls.collect();
        if let Some(recording) =
            recording.filter(|it| it.has_variables() && !unwritable.load(Relaxed))
        {
            self.record_variables(&calls, recording)?;
        }
        Ok(calls)
    }

    /// Makes the calls again for their traces, whose replays give the variables.
    fn record_variables(
        &mut self,
        calls: &[Execution],
        recording: &mut Recording,
    ) -> Result<(), Failure> {
        self.restart()?;
        let made = calls.iter().take_while(|call| call.ending != Ending::Interrupted);
        for (planned, call) in self.plan.calls.iter().zip(made) {
            let Some(trace) = self.circuits()?[planned.variant].trace(&planned.arguments)? else {
                break;
            };
            let stopped_at = call.cycles.filter(|_| !call.has_finished());
            recording.add_variables(
                self.plan,
                MadeCall { trace: &trace, stopped_at, has_clock: true },
            )?;
        }
        Ok(())
    }

    /// Takes the reference run as far as the hardware's `finished` calls, if more room or more steps
    /// do that. A design that only blocks does what its hardware did, unless a claim is false.
    fn extend_reference(
        &self,
        finished: &[Execution],
        reference: &mut ReferenceRun,
    ) -> Result<(), Failure> {
        let design = self.plan.design();
        let cycles = finished.iter().filter_map(|call| call.cycles).max().unwrap_or(0);
        let steps = cycles.saturating_mul(STEPS_IN_A_CYCLE * design.units.len() as u64);
        let may_go_further = match reference.stop_in(reference.finished_calls()) {
            Some(stop) => stop.ending == Ending::Deadlock,
            None => steps > REFERENCE_STEPS,
        };
        if may_go_further && reference.finished_calls() < finished.len() {
            let max_steps =
                Some(steps.max(REFERENCE_STEPS)).filter(|&it| it < MOST_REFERENCE_STEPS);
            let options = Options { max_steps, ..self.reference_options() };
            let depths = self.depths.iter().zip(design.streams.values());
            let depths = depths.map(|(depth, stream)| depth + pipeline_room(stream)).collect();
            *reference =
                ReferenceRun::new(self.plan, &options, depths, |call| call < finished.len())?;
        }
        Ok(())
    }

    /// Makes the first `count` calls again, which finished, and gives each its trace.
    fn add_traces(&mut self, calls: &mut Vec<Execution>, count: usize) -> Result<(), Failure> {
        self.plan.progress.enter("comparing the hardware with the simulator");
        self.restart()?;
        for (index, call) in self.plan.calls[..count].iter().enumerate() {
            calls[index].trace = self.circuits()?[call.variant].trace(&call.arguments)?;
            if calls[index].trace.is_none() {
                let message = "interrupted while the hardware was compared with the simulator";
                let errors = vec![Diagnostic::error(Code::Interrupted, message, "let it run on")];
                calls.truncate(index);
                calls.push(Execution {
                    ending: Ending::Interrupted,
                    errors,
                    ..Execution::default()
                });
                break;
            }
        }
        Ok(())
    }
}

impl Executor for TimedHardware<'_> {
    fn traits(&self) -> Traits {
        Traits {
            noun: "the hardware",
            mismatch: Code::TimedMismatch,
            repair: REPORT_BUG,
            timing: Timing::Ours,
        }
    }

    /// Beside the circuits, the reference run keeps to one core. Calls that are re-timed wait for it.
    fn reference_options(&self) -> Options {
        if self.engine.max_steps.is_none() && self.may_retime() {
            return self.engine.clone();
        }
        Options { workers: 1, max_steps: Some(REFERENCE_STEPS), ..self.engine.clone() }
    }

    fn execute(
        &mut self,
        reference: &LazyReference<'_>,
        report: &mut Report,
    ) -> Result<Vec<Execution>, Failure> {
        let mut recording = self.options.watch.open(self.plan)?;
        report.set_schedule(&self.schedules[0]);
        if self.may_retime()
            && let Some(calls) = self.retime(reference.get()?, report)?
        {
            return Ok(calls);
        }
        if self.options.watch.outputs().next().is_some() {
            // What is written to a file must not depend on which of two threads is ahead.
            reference.get()?;
        }
        std::thread::scope(|scope| {
            let join_reference = on_large_stack(scope, || reference.get().map(drop));
            let calls = self.make_calls(reference, recording.as_mut(), report);
            if calls.is_err() {
                reference.stop_after(0);
            }
            let recorded = recording.map_or(Ok(()), |recording| recording.finish(report));
            recorded.and(join_reference()).and(calls)
        })
    }

    fn complete(
        &mut self,
        calls: &mut Vec<Execution>,
        reference: &mut ReferenceRun,
    ) -> Result<(), Failure> {
        let plan = self.plan;
        let probes = Netlist::of(plan.design()).probes();
        let finished = calls.iter().take_while(|call| call.has_finished()).count();
        if !probes {
            self.extend_reference(&calls[..finished], reference)?;
        }
        // The hardware's order of events may meet a fault that the reference run's does not.
        let may_fault = probes && plan.variants.iter().any(|variant| may_fault(&variant.design));
        let is_traced = !plan.traced.all.is_empty();
        let needs_replay = |&index: &usize| match reference.outcome(index) {
            Some(simulated) if reference.finishes(index) => {
                let pairs = calls[index].values().zip(simulated.values());
                let mut outputs = self.plan.variant(index).slots.iter().zip(pairs);
                is_traced
                    || may_fault
                    || outputs.any(|(slot, (ours, theirs))| {
                        first_difference(ours, theirs, slot.element, Tolerance::default()).is_some()
                    })
            }
            _ => is_traced || probes,
        };
        match (0..reference.calls_to_execute(finished).min(finished)).rfind(needs_replay) {
            Some(last) => self.add_traces(calls, last + 1),
            None => Ok(()),
        }
    }

    fn max_cycles(&self) -> Option<u64> {
        self.engine.max_steps
    }
}

impl TimedWorkload for TimedHardware<'_> {
    fn run(
        &mut self,
        depths: &[usize],
        mut budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        self.trials += 1;
        for timed in self.circuits()? {
            timed.reset(depths);
        }
        let mut calls: Vec<TimedCall> = Vec::new();
        for (index, call) in self.plan.calls.iter().enumerate() {
            self.circuits[call.variant].set_max_cycles(budget.or(self.engine.max_steps));
            calls.push(self.call(index, Observe { profile, ..Observe::default() })?);
            budget = budget.map(|it| it.saturating_sub(calls[index].cycles));
            if calls[index].outcome.ending != Ending::Finished {
                break;
            }
        }
        Ok(calls)
    }
}

fn may_fault(design: &Design) -> bool {
    let netlist = Netlist::of(design);
    Ranges::any_may_fault(design)
        || !maybe_uninitialised(design, &netlist).is_empty()
        || !may_race(design, &netlist, &contested(design, &netlist), |_| true).is_empty()
}
