//! A plain simulation of calls that hardware is to make. It finds the faults that hardware passes
//! over, explains hardware that gets stuck, and spares it a call that has no meaning or no end.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Diagnostic, Failure, Severity};
use allo_sim_sim::{Ending, Options, Outcome, Setting};

use crate::plan::Plan;
use crate::runner::Runner;
use crate::{Progress, Report, Verdict};

/// The most steps of a call that is not known to end.
pub(crate) const REHEARSAL_STEPS: u64 = 200_000_000;

#[derive(Default)]
pub(crate) struct Rehearsal {
    /// How many calls finished.
    pub(crate) finished: usize,
    /// The next one, unless that was not made or ran out of steps.
    stop: Option<Outcome>,
    /// That one ends so whatever the timing, or was interrupted.
    binds_hardware: bool,
    /// The warnings of indices past their dimensions, each with its call.
    strays: Vec<(usize, Diagnostic)>,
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
            let strays = outcome.diagnostics.iter().filter(|it| it.code == "past-dimension");
            let strays = strays.filter(|it| it.severity == Severity::Warning);
            this.strays.extend(strays.map(|it| (this.finished, it.clone())));
            if outcome.ending != Ending::Finished {
                this.binds_hardware = match outcome.ending {
                    Ending::Fault | Ending::Livelock => !Netlist::of(plan.design()).probes(),
                    ending => ending == Ending::Interrupted,
                };
                this.stop = Some(outcome).filter(|it| it.ending != Ending::OutOfSteps);
                break;
            }
            this.finished += 1;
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

    pub(crate) fn strays(&self, call: usize) -> impl Iterator<Item = Diagnostic> {
        let first = self.strays.partition_point(|it| it.0 < call);
        self.strays[first..].iter().take_while(move |it| it.0 == call).map(|it| it.1.clone())
    }

    /// If the last call of `report` deadlocks here too, says whether depth cures that.
    pub(crate) fn offer_cure(
        &self,
        plan: &Plan,
        progress: &Progress,
        report: &mut Report,
    ) -> Result<(), Failure> {
        if let Some(stuck) = self.stop().filter(|it| it.ending == Ending::Deadlock)
            && report.calls.get(self.finished).is_some_and(|it| it.verdict == Verdict::Deadlock)
        {
            let cure = Runner::new(plan, Options::default(), progress).cure(stuck)?;
            report.add(Some(self.finished), [cure]);
        }
        Ok(())
    }
}
