//! Which lines of a design's IR its suites execute.

use std::collections::BTreeMap;

use allo_sim_sim::Options;

use crate::measure::{CoverageMeter, Subject};
use crate::plan::{Plan, Runs};
use crate::{Job, Progress, Verdict};

/// Whether each line was executed, by any unit. A line that does no work has no entry.
pub type ExecutedLines = BTreeMap<u32, bool>;

/// Gives nothing unless every call finishes. Each suite has one of `counts`, and starts from fresh state.
pub fn coverage(
    job: &Job,
    counts: &[usize],
    engine: &Options,
    progress: &Progress,
) -> Option<ExecutedLines> {
    let (lines, report) = job.produce(|report| {
        let plan = Plan::new(job, progress, Runs::OnlyListed, report)?;
        let mut meter = CoverageMeter::new(Subject::new(job, engine, progress, report))?;
        let mut calls = 0..;
        for &count in counts {
            meter.restore(None);
            for index in calls.by_ref().take(count) {
                let ending = meter.call(plan.variant(index), &plan.calls[index].arguments)?;
                report.verdict = report.verdict.worse(ending.into());
            }
        }
        Ok(meter.executed_ir_lines())
    });
    lines.filter(|_| report.verdict == Verdict::Finished)
}
