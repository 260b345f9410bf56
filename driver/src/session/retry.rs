//! One call from fresh state, to be tried at other depths.

use std::sync::Arc;

use allo_sim_ir::{Data, Design, Failure};
use allo_sim_schedule::schedule;
use allo_sim_sim::{
    Observe, Options, Outcome, Setting, Simulator, Timed, TimedCall, TimedWorkload, Workload,
};

use super::SessionInputs;

pub(super) struct Retry<'a> {
    pub(super) simulator: &'a mut Simulator,
    pub(super) arguments: &'a [Data],
}

pub(super) struct TimedRetry<'a> {
    pub(super) design: &'a Design,
    pub(super) arguments: &'a [Data],
    pub(super) inputs: &'a SessionInputs,
    /// The design is scheduled only if the search comes to need it.
    pub(super) timed: Option<Timed>,
}

impl Workload for Retry<'_> {
    fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure> {
        self.simulator.restart(setting);
        Ok(vec![self.simulator.call(self.arguments)?])
    }
}

impl TimedWorkload for TimedRetry<'_> {
    fn run(
        &mut self,
        depths: &[usize],
        budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        let timed = match &mut self.timed {
            Some(timed) => timed,
            empty => {
                let scheduled = Arc::new(schedule(self.design, &self.inputs.directives.library)?);
                let control = Arc::clone(&self.inputs.progress.control);
                empty.insert(Timed::new(scheduled, &Options::default(), control)?)
            }
        };
        timed.reset(depths);
        timed.set_max_cycles(budget);
        Ok(vec![timed.call(self.arguments, Observe { profile, ..Observe::default() })?])
    }
}
