//! Runs the calls of a plan on the timed engine, as often as asked.

use std::sync::Arc;

use allo_sim_ir::Failure;
use allo_sim_schedule::Scheduled;
use allo_sim_sim::{Ending, Observe, Options, Timed, TimedBench, TimedCall};
use allo_sim_testbench::Trace;

use crate::plan::Plan;
use crate::{Progress, Report, WatchOptions, hardware};

pub(super) struct Bench<'a> {
    pub(super) plan: &'a Plan,
    pub(super) options: Options,
    pub(super) progress: &'a Progress,
    /// One for each variant of the plan.
    engines: Vec<(Arc<Scheduled>, Timed)>,
    trials: u64,
}

impl<'a> Bench<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        options: &Options,
        progress: &'a Progress,
    ) -> Result<Self, Failure> {
        // Calls that no hardware can serve are refused before any is made.
        plan.batches(plan.calls.len())?;
        let engine = |variant: usize| {
            let scheduled = Arc::new(hardware::schedule(plan, variant, progress)?);
            let timed = Timed::new(Arc::clone(&scheduled), options, Arc::clone(&progress.control))?;
            Ok((scheduled, timed))
        };
        let engines: Vec<_> =
            (0..plan.variants.len()).map(engine).collect::<Result<_, Failure>>()?;
        let options = Options { allow: plan.allow.clone(), ..options.clone() };
        Ok(Self { plan, options, progress, engines, trials: 0 })
    }

    pub(super) fn scheduled(&self, variant: usize) -> &Scheduled {
        &self.engines[variant].0
    }

    pub(super) fn call(
        &mut self,
        index: usize,
        observe: Observe<'_>,
    ) -> Result<TimedCall, Failure> {
        self.progress.enter(match (self.trials, self.plan.calls.len()) {
            (0, 1) => "running".into(),
            (0, calls) => format!("running, {index} of {calls} calls done"),
            (trial, _) => format!("sizing, trial {trial}"),
        });
        let call = &self.plan.calls[index];
        self.engines[call.variant].1.call(&call.arguments, observe)
    }

    /// The next call starts from fresh state, at these depths.
    pub(super) fn restart(&mut self, depths: &[usize]) {
        for (_, timed) in &mut self.engines {
            timed.reset(depths);
            timed.set_max_cycles(self.options.max_steps);
        }
    }

    /// Makes call `index`, which is known to finish, for its trace. Gives nothing if it is interrupted.
    pub(super) fn trace(&mut self, index: usize) -> Result<Option<Trace>, Failure> {
        let call = &self.plan.calls[index];
        self.engines[call.variant].1.trace(&call.arguments)
    }

    /// Makes the calls once more at `depths`, if the plan wants their timelines.
    pub(super) fn draw(&mut self, depths: &[usize], report: &mut Report) -> Result<(), Failure> {
        let Some(mut recording) = WatchOptions::default().open(self.plan)? else { return Ok(()) };
        self.restart(depths);
        for index in 0..self.plan.calls.len() {
            let watcher = Some(recording.watcher(&[index]) as _);
            let call = self.call(index, Observe { watcher, ..Observe::default() })?;
            if call.outcome.ending != Ending::Finished {
                // It was interrupted, and its timeline would pass for that of a whole call.
                return Ok(());
            }
        }
        recording.finish(report)
    }

    /// Whether other hardware finishes call `index`, after the calls that the same hardware serves.
    pub(super) fn finishes(&self, scheduled: &Scheduled, index: usize) -> Result<bool, Failure> {
        let control = Arc::clone(&self.progress.control);
        let mut timed = Timed::new(Arc::new(scheduled.clone()), &self.options, control)?;
        let calls = self.plan.calls[..=index].iter();
        for call in calls.filter(|it| it.variant == self.plan.calls[index].variant) {
            if timed.call(&call.arguments, Observe::default())?.outcome.ending != Ending::Finished {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl TimedBench for Bench<'_> {
    fn run(
        &mut self,
        depths: &[usize],
        mut budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        self.trials += 1;
        self.engines.iter_mut().for_each(|(_, timed)| timed.reset(depths));
        let mut calls: Vec<TimedCall> = Vec::new();
        for (index, call) in self.plan.calls.iter().enumerate() {
            self.engines[call.variant].1.set_max_cycles(budget.or(self.options.max_steps));
            calls.push(self.call(index, Observe { profile, ..Observe::default() })?);
            budget = budget.map(|it| it.saturating_sub(calls[index].cycles));
            if calls[index].outcome.ending != Ending::Finished {
                break;
            }
        }
        Ok(calls)
    }
}
