//! A plain simulation of calls that hardware is to make. It explains hardware that gets stuck, and
//! spares it a call that is known to have no meaning or no end.

use allo_sim_ir::Failure;
use allo_sim_ir::analysis::Netlist;
use allo_sim_sim::{Ending, Options, Outcome};

use crate::Progress;
use crate::plan::Plan;
use crate::runner::Runner;

/// The most steps of one call.
const REHEARSAL_STEPS: u64 = 200_000_000;

pub(crate) struct Rehearsal {
    /// How many calls finished.
    pub(crate) finished: usize,
    /// The next one, if it was proved not to.
    pub(crate) stop: Option<Outcome>,
    /// That one faults or never ends, whatever the timing.
    pub(crate) binds_rtl: bool,
}

impl Rehearsal {
    pub(crate) fn of(plan: &Plan, options: &Options, progress: &Progress) -> Result<Self, Failure> {
        let options = Options { max_steps: Some(REHEARSAL_STEPS), ..options.clone() };
        let mut runner = Runner::new(plan, options, progress);
        for finished in 0..plan.calls.len() {
            let outcome = runner.call(finished)?;
            if outcome.ending == Ending::Finished {
                continue;
            }
            let probes = Netlist::of(plan.design()).probes();
            let binds_rtl = match outcome.ending {
                Ending::Fault | Ending::Livelock => !probes,
                ending => ending == Ending::Interrupted,
            };
            let stop = Some(outcome).filter(|it| it.ending != Ending::OutOfSteps);
            return Ok(Self { finished, stop, binds_rtl });
        }
        Ok(Self { finished: plan.calls.len(), stop: None, binds_rtl: false })
    }

    /// How the hardware's call after those that finished must end, if that is known.
    pub(crate) fn decided(&self) -> Option<&Outcome> {
        self.stop.as_ref().filter(|_| self.binds_rtl)
    }
}
