//! The targets that print a schedule as one text.

use allo_sim_ir::Failure;

use crate::context::Context;
use crate::plan::Plan;
use crate::report::LoopSchedule;
use crate::{Progress, Report};

/// The report has the loops of the text, which is scheduled as any input would be.
pub(super) fn loopschedule(
    plan: &Plan,
    progress: &Progress,
    report: &mut Report,
) -> Result<String, Failure> {
    progress.enter("scheduling");
    let library = &plan.directives.library;
    let staged = allo_sim_schedule::staged(plan.design(), library)?;
    let scheduled =
        allo_sim_schedule::schedule(&staged, library).map_err(|failure| match failure {
            Failure::Refused(errors) => Failure::Internal(format!(
                "the stages to be printed are illegal: {}",
                errors[0].message
            )),
            other => other,
        })?;
    report.loops = Some(LoopSchedule::all(&scheduled));
    Ok(allo_sim_mlir::print_for_circt(&staged))
}

pub(super) fn calyx(
    plan: &Plan,
    progress: &Progress,
    report: &mut Report,
) -> Result<String, Failure> {
    allo_sim_emit::check_calyx(plan.design())?;
    let scheduled = Context { plan, progress, tolerance: Default::default() }.schedule(0)?;
    report.loops = Some(LoopSchedule::all(&scheduled));
    Ok(allo_sim_emit::calyx(&scheduled))
}
