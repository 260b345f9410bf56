//! The `check` command.

use crate::plan::{Plan, Runs};
use crate::{Job, Progress, Report, Verdict};

/// Applies the directives and the static rules, and runs nothing.
pub fn check(job: &Job, progress: &Progress) -> Report {
    job.perform(|report| {
        Plan::new(job, progress, Runs::OnlyListed, report)?;
        report.verdict = Verdict::Accepted;
        Ok(())
    })
}
