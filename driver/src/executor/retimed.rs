//! When the re-timing engine stands in for the circuits.
//!
//! It computes no values. So it takes only calls whose reference run has finished with no fault, in a design
//! whose hardware must then give the same values.

use std::sync::Arc;

use allo_sim_ir::Failure;
use allo_sim_ir::analysis::{Netlist, contested, may_race};
use allo_sim_schedule::{Paths, Scheduled};
use allo_sim_sim::{FinishedCalls, Options, Purpose, Retimer, Setting, TimedCall, far_deeper};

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

/// A reference run that finishes every call, and would give the same values at any other depths that finish.
/// If `given`, the run at the design's depths, deadlocks, it is made again with far deeper FIFOs.
pub(crate) fn reference_for_sizing(
    plan: &Plan,
    options: &Options,
    given: Option<&ReferenceRun>,
) -> Result<Option<ReferenceRun>, Failure> {
    let design = plan.design();
    let netlist = Netlist::of(design);
    if !may_record(plan)
        || !may_race(design, &netlist, &contested(design, &netlist), |_| false).is_empty()
    {
        return Ok(None);
    }
    let run_at = |depths| ReferenceRun::new(plan, options, depths, |_| true);
    let mut run = match given {
        Some(given) => given.clone(),
        None => run_at(Setting::of(design, None).depths)?,
    };
    if run.deadlocks() {
        run = run_at(far_deeper(design, &run.depths))?;
    }
    Ok(run.finishes(plan.calls.len() - 1).then_some(run))
}
