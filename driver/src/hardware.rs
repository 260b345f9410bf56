//! The schedule of a design, and what a report says of its loops.

use allo_sim_ir::{Failure, Position};
use allo_sim_schedule::Scheduled;

use crate::Progress;
use crate::plan::Plan;

/// What the scheduler made of one loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopSchedule {
    pub unit: String,
    pub name: String,
    pub position: Position,
    /// The tool made it, to carry out what the author wrote at `position`.
    pub generated: bool,
    /// How many iterations as written make one of this loop.
    pub unrolled: u32,
    pub requested_ii: Option<u32>,
    /// With `depth`, absent if the loop is not pipelined.
    pub ii: Option<u32>,
    pub depth: Option<u32>,
    /// Why it is not pipelined, or why its II is no lower.
    pub limit: Option<String>,
}

pub(crate) fn schedule(
    plan: &Plan,
    variant: usize,
    progress: &Progress,
) -> Result<Scheduled, Failure> {
    progress.enter("scheduling");
    allo_sim_schedule::schedule(&plan.variants[variant].design, &plan.directives.library)
}

pub(crate) fn loops(scheduled: &Scheduled) -> Vec<LoopSchedule> {
    let loops = scheduled.loops().iter().map(|it| LoopSchedule {
        unit: scheduled.design.units[it.unit].name.short.clone(),
        name: it.name.clone(),
        position: it.position,
        generated: it.generated,
        unrolled: it.unrolled,
        requested_ii: it.requested_ii,
        ii: it.pipelining.as_ref().map(|it| it.ii),
        depth: it.pipelining.as_ref().map(|it| it.depth),
        limit: it.limit.clone(),
    });
    loops.collect()
}
