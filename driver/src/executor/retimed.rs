//! When the re-timing engine stands in for the circuits.
//!
//! It computes no values. So it takes only calls whose reference run has finished with no fault, in a design
//! whose hardware must then give the same values.

use std::sync::Arc;

use allo_sim_ir::Failure;
use allo_sim_ir::analysis::{Netlist, contested, may_race};
use allo_sim_schedule::{Paths, Scheduled};
use allo_sim_sim::{FinishedCalls, Options, Purpose, Retimer, TimedCall, far_deeper};

use crate::plan::Plan;
use crate::reference::ReferenceRun;

/// Whether the plan's calls may be recorded, as far as can be told before they are made.
pub(crate) fn may_record(plan: &Plan) -> bool {
    plan.variants.len() == 1 && Paths::may_exist(plan.design())
}

/// Records the calls that `reference` gives hardware to make, if it has finished all those.
pub(crate) fn record(
    plan: &Plan,
    scheduled: &Arc<Scheduled>,
    reference: &ReferenceRun,
    purpose: Purpose,
) -> Result<Option<Retimer>, Failure> {
    let count = reference.calls_to_execute(plan.calls.len());
    if reference.finished_calls() < count || reference.allowed_fault(count).is_some() {
        return Ok(None);
    }
    record_at(plan, scheduled, count, &reference.depths, purpose)
}

/// Records the first `count` calls, which finish untimed at `depths`.
pub(crate) fn record_at(
    plan: &Plan,
    scheduled: &Arc<Scheduled>,
    count: usize,
    depths: &[usize],
    purpose: Purpose,
) -> Result<Option<Retimer>, Failure> {
    plan.progress.enter("timing the calls");
    let calls = plan.calls[..count].iter().map(|call| &call.arguments[..]).collect();
    let control = Arc::clone(&plan.progress.control);
    Retimer::record(Arc::clone(scheduled), FinishedCalls { calls, depths }, purpose, control)
}

/// Gives calls that were re-timed the values that they have in `reference`.
pub(crate) fn with_values(
    calls: Vec<TimedCall>,
    reference: &ReferenceRun,
) -> impl Iterator<Item = TimedCall> {
    calls.into_iter().enumerate().map(|(index, mut call)| {
        if let Some(simulated) = reference.outcome(index) {
            call.outcome.arguments.clone_from(&simulated.arguments);
            call.outcome.results.clone_from(&simulated.results);
        }
        call
    })
}

/// Whether the plan's calls may be recorded, and give the same values at all depths that finish.
pub(crate) fn may_size(plan: &Plan) -> bool {
    let design = plan.design();
    let netlist = Netlist::of(design);
    may_record(plan)
        && may_race(design, &netlist, &contested(design, &netlist), |_| false).is_empty()
}

/// Replaces a `reference` that deadlocks by one with far deeper FIFOs, if that finishes. Says whether it then
/// finishes every call.
pub(crate) fn finish_with_room(
    plan: &Plan,
    options: &Options,
    reference: &mut ReferenceRun,
) -> Result<bool, Failure> {
    let last = plan.calls.len() - 1;
    if reference.deadlocks() {
        let depths = far_deeper(plan.design(), &reference.depths);
        let deeper = ReferenceRun::new(plan, options, depths, |_| true)?;
        if deeper.finishes(last) {
            *reference = deeper;
        }
    }
    Ok(reference.finishes(last))
}
