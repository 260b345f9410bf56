//! Runs the calls of a plan on an untimed engine, as often as asked.

use std::collections::BTreeSet;
use std::sync::Arc;

use allo_sim_ir::{Design, Diagnostic, Failure};
use allo_sim_sim::{Ending, Options, Outcome, Setting, Simulator, TimedWorkload, Workload};

use crate::plan::Plan;
use crate::report::unexplained;
use crate::size::LazyHardware;

pub(crate) struct Runner<'a> {
    plan: &'a Plan<'a>,
    options: Options,
    /// A simulator for each variant of the plan, compiled when first called.
    simulators: Vec<Option<Simulator>>,
    /// The variant that holds the globals, once a call has been made.
    last: Option<usize>,
    /// What replaces the design's depths and the options' seed.
    setting: Option<Setting>,
    /// The variants that have been given the setting since it was last set.
    are_set: BTreeSet<usize>,
    /// What the trials are for, and how many there have been.
    purpose: (&'static str, u64),
}

impl<'a> Runner<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, options: Options) -> Self {
        let options = Options { allow: plan.job.allow.clone(), ..options };
        let simulators = plan.variants.iter().map(|_| None).collect();
        let (last, setting, are_set, purpose) = Default::default();
        Self { plan, options, simulators, last, setting, are_set, purpose }
    }

    /// The next call starts from fresh state, and all have this setting.
    pub(crate) fn set(&mut self, setting: &Setting) {
        (self.last, self.setting, self.options.seed) = (None, Some(setting.clone()), setting.seed);
        self.are_set.clear();
    }

    /// This runner as a workload for trials, which the progress line calls `purpose`.
    pub(crate) fn workload(&mut self, purpose: &'static str) -> &mut dyn Workload {
        self.purpose = (purpose, 0);
        self
    }

    /// The next call starts from fresh state.
    pub(crate) fn restart(&mut self) {
        self.last = None;
        self.simulators.iter_mut().flatten().for_each(Simulator::reset);
        self.plan.variants.iter().for_each(|variant| variant.reset());
    }

    /// Makes call `index`, with the state that the call before it left.
    pub(crate) fn call(&mut self, index: usize) -> Result<Outcome, Failure> {
        let call = &self.plan.calls[index];
        let last = self.last.replace(call.variant);
        let left = last.filter(|&last| last != call.variant);
        let state = left.and_then(|last| self.simulators[last].as_ref()).map(Simulator::state);
        let simulator = match &mut self.simulators[call.variant] {
            Some(simulator) => simulator,
            empty => {
                self.plan.progress.enter("compiling");
                let design = Arc::clone(&self.plan.variants[call.variant].design);
                let control = Arc::clone(&self.plan.progress.control);
                let options =
                    Options { trace: self.plan.traced.all.clone(), ..self.options.clone() };
                empty.insert(Simulator::new(design, &options, control)?)
            }
        };
        if let Some(setting) = self.setting.as_ref().filter(|_| self.are_set.insert(call.variant)) {
            simulator.restart(setting);
        }
        if let Some(state) = state {
            simulator.set_state(&state);
        }
        self.plan.announce_call(index, self.purpose);
        simulator.call(&call.arguments)
    }

    /// The note that says whether depth cures the deadlock of the call `last`, or of its hardware.
    pub(crate) fn suggest_depths(&mut self, last: &Outcome) -> Diagnostic {
        let (plan, options) = (self.plan, self.options.clone());
        let workload = self.workload("looking for depths that cure the deadlock");
        let mut hardware = LazyHardware::new(plan, &Options::default());
        depths_note(plan.design(), workload, &mut hardware, &options, last)
    }
}

impl Workload for Runner<'_> {
    fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure> {
        self.purpose.1 += 1;
        self.set(setting);
        let mut outcomes: Vec<Outcome> = Vec::new();
        while outcomes.len() < self.plan.calls.len()
            && outcomes.last().is_none_or(|outcome| outcome.ending == Ending::Finished)
        {
            outcomes.push(self.call(outcomes.len())?);
        }
        Ok(outcomes)
    }
}

/// The note that says whether depth cures the deadlock of `last`. A search that fails leaves the verdict.
pub(crate) fn depths_note(
    design: &Design,
    workload: &mut dyn Workload,
    hardware: &mut dyn TimedWorkload,
    options: &Options,
    last: &Outcome,
) -> Diagnostic {
    allo_sim_sim::suggest_depths(design, workload, hardware, options, last)
        .unwrap_or_else(|failure| unexplained("whether other depths cure the deadlock", failure))
}

#[cfg(test)]
mod tests {
    use allo_sim_ir::{Code, Severity};

    use super::*;
    use crate::plan::Runs;
    use crate::{Input, Job, Progress, Report};

    struct Failing;

    impl Workload for Failing {
        fn run(&mut self, _: &Setting) -> Result<Vec<Outcome>, Failure> {
            Err(Failure::Internal("no memory".into()))
        }
    }

    #[test]
    fn a_search_for_depths_that_fails_is_only_a_note() {
        let design = Input::File("../tests/designs/relay.mlir".into());
        let job = Job { design, depths: vec!["link=1".parse().unwrap()], ..Job::default() };
        let (progress, options) = (Progress::default(), Options::default());
        let plan = Plan::new(&job, &progress, Runs::AtLeastOnce, &mut Report::default()).unwrap();
        let stuck = Runner::new(&plan, options.clone()).call(0).unwrap();
        assert_eq!(stuck.ending, Ending::Deadlock);
        let mut hardware = LazyHardware::new(&plan, &options);
        let note = depths_note(plan.design(), &mut Failing, &mut hardware, &options, &stuck);
        assert_eq!((note.code, note.severity), (Code::Unexplained, Severity::Note));
    }
}
