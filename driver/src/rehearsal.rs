//! A plain simulation of calls that hardware is to make. It finds the faults that hardware passes
//! over, explains hardware that gets stuck, and spares it a call that has no meaning or no end.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Allowance, Code, Diagnostic, Failure, Severity, Stream};
use allo_sim_sim::{Ending, Options, Outcome, Setting};

use crate::plan::Plan;
use crate::runner::Runner;
use crate::{Progress, Report, Verdict};

/// The most steps of a call that is not known to end.
pub(crate) const REHEARSAL_STEPS: u64 = 200_000_000;

/// The tokens beyond its depth that a stream is given to make up for those that hardware holds in its
/// pipelines.
pub(crate) fn pipeline_room(stream: &Stream) -> usize {
    const ELEMENTS: usize = 1 << 12;
    (ELEMENTS / stream.elements().max(1)).max(4)
}

/// The warnings of a simulated call that hardware would not give.
pub(crate) fn warnings_of(outcome: &Outcome) -> impl Iterator<Item = &Diagnostic> {
    let warnings = outcome.diagnostics.iter().filter(|it| it.severity == Severity::Warning);
    warnings.filter(|it| it.code != Code::LeftoverTokens)
}

#[derive(Default)]
pub(crate) struct Rehearsal {
    /// How many calls finished.
    pub(crate) finished: usize,
    /// Those calls.
    outcomes: Vec<Outcome>,
    /// The next one, unless that was not made or ran out of steps.
    stop: Option<Outcome>,
    /// True if that one decides the verdict: it faults, ends so whatever the timing, or was interrupted.
    binds_hardware: bool,
}

impl Rehearsal {
    /// Of every call, at the design's depths.
    pub(crate) fn of(plan: &Plan, options: &Options, progress: &Progress) -> Result<Self, Failure> {
        let options = &Options { max_steps: Some(REHEARSAL_STEPS), ..options.clone() };
        Self::of_some(plan, options, &Setting::of(plan.design(), None), progress, |_| true)
    }

    /// Of the calls up to the first that is not `wanted`, which is asked just before each. The budget is
    /// that of `options`.
    pub(crate) fn of_some(
        plan: &Plan,
        options: &Options,
        setting: &Setting,
        progress: &Progress,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Self, Failure> {
        let (mut runner, mut this) =
            (Runner::new(plan, options.clone(), progress), Self::default());
        runner.set(setting);
        while this.finished < plan.calls.len() && wanted(this.finished) {
            let outcome = runner.call(this.finished)?;
            if outcome.ending != Ending::Finished {
                this.binds_hardware = match outcome.ending {
                    Ending::Livelock => !Netlist::of(plan.design()).probes(),
                    ending => matches!(ending, Ending::Fault | Ending::Interrupted),
                };
                this.stop = Some(outcome).filter(|it| it.ending != Ending::OutOfSteps);
                break;
            }
            this.finished += 1;
            this.outcomes.push(outcome);
        }
        Ok(this)
    }

    pub(crate) fn finishes(&self, call: usize) -> bool {
        call < self.finished
    }

    /// How the call after those that finished ended, if that is known.
    pub(crate) fn stop(&self) -> Option<&Outcome> {
        self.stop.as_ref()
    }

    pub(crate) fn stop_in(&self, call: usize) -> Option<&Outcome> {
        self.stop().filter(|_| call == self.finished)
    }

    /// How the hardware's call after those that finished must end, if that is known.
    pub(crate) fn decided(&self) -> Option<&Outcome> {
        self.stop().filter(|_| self.binds_hardware)
    }

    /// The same, once hardware has been given `made` calls, and `has_finished` them or not. It is nothing
    /// if the hardware stopped before that call, or may have been what the user interrupted.
    pub(crate) fn overrules(&self, made: usize, has_finished: bool) -> Option<&Outcome> {
        self.decided()
            .filter(|it| self.finished < made && (has_finished || it.ending != Ending::Interrupted))
    }

    /// Call `index`, if it was made and did not run out of steps.
    pub(crate) fn outcome(&self, index: usize) -> Option<&Outcome> {
        self.outcomes.get(index).or(self.stop_in(index))
    }

    pub(crate) fn warnings(&self, index: usize) -> impl Iterator<Item = &Diagnostic> {
        self.outcome(index).into_iter().flat_map(warnings_of)
    }

    /// The first fault up to call `index` that the simulator went on after, where hardware need not.
    pub(crate) fn allowed_fault(&self, index: usize) -> Option<&Diagnostic> {
        let mut warnings = (0..=index).flat_map(|call| self.warnings(call));
        warnings.find(|it| it.code.allowance() == Some(Allowance::Fault))
    }

    /// If the last call of `report` deadlocks here too, says whether depth cures that.
    pub(crate) fn offer_cure(&self, plan: &Plan, progress: &Progress, report: &mut Report) {
        if let Some(stuck) = self.stop().filter(|it| it.ending == Ending::Deadlock)
            && report.calls.get(self.finished).is_some_and(|it| it.verdict == Verdict::Deadlock)
        {
            let cure = Runner::new(plan, Options::default(), progress).cure(stuck);
            report.add(Some(self.finished), [cure]);
        }
    }
}
