//! What every step of a command needs.

use allo_sim_ir::{Data, Failure};
use allo_sim_schedule::Scheduled;
use allo_sim_testbench::Tolerance;

use crate::elaborate::Variant;
use crate::plan::Plan;
use crate::progress::Progress;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) progress: &'a Progress,
    /// How far an output may be from its expected value.
    pub(crate) tolerance: Tolerance,
}

impl<'a> Context<'a> {
    /// The variant of the design that serves call `index`.
    pub(crate) fn variant(self, index: usize) -> &'a Variant {
        &self.plan.variants[self.plan.calls[index].variant]
    }

    /// The arguments of the calls up to `index` that the same hardware serves.
    pub(crate) fn arguments_through(self, index: usize) -> Vec<Vec<Data>> {
        let calls = &self.plan.calls;
        let served = calls[..=index].iter().filter(|call| call.variant == calls[index].variant);
        served.map(|call| call.arguments.clone()).collect()
    }

    pub(crate) fn schedule(self, variant: usize) -> Result<Scheduled, Failure> {
        self.progress.enter("scheduling");
        let plan = self.plan;
        allo_sim_schedule::schedule(&plan.variants[variant].design, &plan.directives.library)
    }

    pub(crate) fn is_interrupted(self) -> bool {
        self.progress.control.is_interrupted()
    }
}
