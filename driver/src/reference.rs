//! The reference run: a plain simulation of the calls that an executor makes. It finds the faults that
//! hardware does not detect, gives the values that hardware is held to, and explains a hang.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Allowance, Code, Diagnostic, Failure, Severity, Stream};
use allo_sim_sim::{Ending, Options, Outcome, Setting};

use crate::plan::Plan;
use crate::runner::Runner;

/// The usual budget of each call of a reference run.
pub(crate) const REFERENCE_STEPS: u64 = 200_000_000;

pub(crate) struct ReferenceRun {
    /// By stream.
    pub(crate) depths: Vec<usize>,
    /// The calls that finished.
    finished: Vec<Outcome>,
    /// The next call, unless it was not made or ran out of steps.
    stop: Option<Outcome>,
    /// True if `stop` is the verdict whatever hardware does: it faults, never ends under any timing, or was
    /// interrupted.
    is_decisive: bool,
}

/// A reference run that is made by the first thread that needs it.
pub(crate) struct LazyReference<'a> {
    plan: &'a Plan<'a>,
    options: Options,
    wanted_calls: AtomicUsize,
    run: OnceLock<Result<ReferenceRun, Failure>>,
}

impl ReferenceRun {
    /// Makes the calls up to the first that does not finish or is not `wanted`, which is asked just
    /// before each.
    pub(crate) fn new(
        plan: &Plan,
        options: &Options,
        depths: Vec<usize>,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Self, Failure> {
        let mut runner = Runner::new(plan, options.clone());
        runner.set(&Setting { depths: depths.clone(), ..Setting::of(plan.design(), None) });
        let mut finished = Vec::new();
        while finished.len() < plan.calls.len() && wanted(finished.len()) {
            let outcome = runner.call(finished.len())?;
            let is_decisive = match outcome.ending {
                Ending::Finished => {
                    finished.push(outcome);
                    continue;
                }
                Ending::OutOfSteps => break,
                Ending::Deadlock => false,
                Ending::Livelock => !Netlist::of(plan.design()).probes(),
                Ending::Fault | Ending::Interrupted => true,
            };
            return Ok(Self { depths, finished, stop: Some(outcome), is_decisive });
        }
        Ok(Self { depths, finished, stop: None, is_decisive: false })
    }

    pub(crate) fn finished_calls(&self) -> usize {
        self.finished.len()
    }

    pub(crate) fn finishes(&self, call: usize) -> bool {
        call < self.finished.len()
    }

    /// The steps of the calls that finished.
    pub(crate) fn steps(&self) -> u64 {
        self.finished.iter().map(|call| call.steps).sum()
    }

    pub(crate) fn deadlocks(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.ending == Ending::Deadlock)
    }

    /// The outcome of `call`, if it was made and did not run out of steps.
    pub(crate) fn outcome(&self, call: usize) -> Option<&Outcome> {
        self.finished.get(call).or(self.stop_in(call))
    }

    /// The outcome of `call`, if the run stopped there for another reason than its budget.
    pub(crate) fn stop_in(&self, call: usize) -> Option<&Outcome> {
        self.stop.as_ref().filter(|_| call == self.finished.len())
    }

    /// The outcome of the call after those that finished, if hardware cannot change it.
    pub(crate) fn decisive_stop(&self) -> Option<&Outcome> {
        self.stop.as_ref().filter(|_| self.is_decisive)
    }

    /// How many of `planned` calls hardware is given. It is spared one that has no meaning or no end.
    pub(crate) fn calls_to_execute(&self, planned: usize) -> usize {
        if self.is_decisive { self.finished.len() } else { planned }
    }

    /// As [`Self::calls_to_execute`], but ending with a call that gets stuck here.
    pub(crate) fn calls_through_stop(&self, planned: usize) -> usize {
        let through_stop = self.stop.as_ref().map_or(planned, |_| self.finished.len() + 1);
        self.calls_to_execute(through_stop)
    }

    /// The warnings of `call`, but for leftover tokens, which may depend on the order of events.
    pub(crate) fn warnings(&self, call: usize) -> impl Iterator<Item = &Diagnostic> {
        let all = self.outcome(call).into_iter().flat_map(|outcome| &outcome.diagnostics);
        all.filter(|found| {
            found.severity == Severity::Warning && found.code != Code::LeftoverTokens
        })
    }

    /// The first fault up to `call` that the simulator went on after, where hardware need not.
    pub(crate) fn allowed_fault(&self, call: usize) -> Option<&Diagnostic> {
        let mut warnings = (0..=call).flat_map(|earlier| self.warnings(earlier));
        warnings.find(|warning| warning.code.allowance() == Some(Allowance::Fault))
    }
}

impl<'a> LazyReference<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, options: Options) -> Self {
        Self { plan, options, wanted_calls: AtomicUsize::new(usize::MAX), run: OnceLock::new() }
    }

    /// Makes the run at the design's depths, or waits for the thread that is making it.
    pub(crate) fn get(&self) -> Result<&ReferenceRun, Failure> {
        let depths = || Setting::of(self.plan.design(), None).depths;
        let wanted = |call| call < self.wanted_calls.load(Relaxed);
        let run = || ReferenceRun::new(self.plan, &self.options, depths(), wanted);
        self.run.get_or_init(run).as_ref().map_err(Failure::clone)
    }

    pub(crate) fn into_run(self) -> Result<ReferenceRun, Failure> {
        self.get()?;
        self.run.into_inner().expect("`get` has made it")
    }

    /// True if the run has ended, and spares hardware `call`. It never waits.
    pub(crate) fn rules_out(&self, call: usize) -> bool {
        matches!(self.run.get(), Some(Ok(run)) if call >= run.calls_to_execute(usize::MAX))
    }

    /// Tells the run that hardware has made only so many calls.
    pub(crate) fn stop_after(&self, calls: usize) {
        self.wanted_calls.store(calls, Relaxed);
    }
}

/// The tokens beyond its depth that a stream is given, to make up for those that hardware holds in its
/// pipelines.
pub(crate) fn pipeline_room(stream: &Stream) -> usize {
    const ELEMENTS: usize = 1 << 12;
    (ELEMENTS / stream.elements().max(1)).max(4)
}
