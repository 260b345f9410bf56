//! The `check` command.

use crate::plan::Plan;
use crate::{Job, Progress, Report, Verdict};

/// Applies the directives and the static rules, and runs nothing.
pub fn check(job: &Job, progress: &Progress) -> Report {
    job.perform(|report| {
        Plan::without_running(job, progress, report)?;
        report.verdict = Verdict::Accepted;
        Ok(())
    })
}
