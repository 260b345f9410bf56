//! The hardware of a search for depths that finish.

use allo_sim_ir::Failure;
use allo_sim_sim::{Options, Purpose, Retimer, Setting, TimedCall, TimedWorkload};

use crate::executor::retimed;
use crate::executor::timed::{TimedHardware, TimedOptions};
use crate::plan::Plan;
use crate::reference::ReferenceRun;

/// A plan's hardware, which is scheduled once, and only if the search comes to need it.
pub(crate) struct LazyHardware<'a> {
    plan: &'a Plan<'a>,
    /// For the untimed run that a recording needs.
    engine: Options,
    made: Option<Result<TimedHardware<'a>, Failure>>,
}

impl<'a> LazyHardware<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, engine: &Options) -> Self {
        Self { plan, engine: engine.clone(), made: None }
    }

    pub(super) fn get(&mut self) -> Result<&mut TimedHardware<'a>, Failure> {
        let make = || TimedHardware::new(self.plan, &Options::default(), TimedOptions::default());
        self.made.get_or_insert_with(make).as_mut().map_err(|failure| failure.clone())
    }
}

impl TimedWorkload for LazyHardware<'_> {
    fn run(
        &mut self,
        depths: &[usize],
        budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure> {
        self.get()?.run(depths, budget, profile)
    }

    fn recording(&mut self, max_steps: Option<u64>) -> Result<Option<&mut Retimer>, Failure> {
        let plan = self.plan;
        if plan.design().streams.is_empty() || !retimed::may_size(plan) {
            return Ok(None);
        }
        let max_steps = max_steps.into_iter().chain(self.engine.max_steps).min();
        let options = Options { max_steps, ..self.engine.clone() };
        let depths = Setting::of(plan.design(), None).depths;
        let mut reference = ReferenceRun::new(plan, &options, depths, |_| true)?;
        if !retimed::finish_with_room(plan, &options, &mut reference)? {
            return Ok(None);
        }
        // The search says why a design has no hardware.
        let Ok(hardware) = self.get() else { return Ok(None) };
        hardware.retimer =
            retimed::record(plan, hardware.schedule(0), &reference, Purpose::Sizing)?;
        Ok(hardware.retimer.as_mut())
    }
}
