//! One design against several suites of calls, compiled once: what a campaign does to each mutant.

mod coverage;

use std::sync::Arc;

use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use allo_sim_sim::Options;
pub use coverage::{ExecutedLines, coverage};

use crate::conclude::conclude;
use crate::plan::{Plan, Runs};
use crate::runner::Runner;
use crate::{Job, Progress, Report, Verdict};

#[derive(Clone, Default)]
pub struct TrialOptions {
    pub engine: Options,
    /// A design whose arrays and streams need more is `invalid`, and is not run.
    pub max_bytes: Option<u64>,
}

pub struct Trial {
    /// Of reading the files and applying the static rules.
    pub check: Report,
    /// One for each suite, if the design was accepted.
    pub suites: Vec<Report>,
    /// As the first call has it, with its directives applied, if it was accepted.
    pub design: Option<Arc<Design>>,
    /// What its arrays and streams need.
    pub bytes: u64,
}

/// Each suite starts from fresh globals, and stops at its first call that fails in any way.
/// `counts` says how many of the job's calls each has, in order.
pub fn trial(job: &Job, counts: &[usize], options: &TrialOptions, progress: &Progress) -> Trial {
    let (mut suites, mut design, mut bytes) = (Vec::new(), None, 0);
    let check = job.perform(|report| {
        let plan = &Plan::new(job, progress, Runs::OnlyListed, report)?;
        bytes = plan.variants.iter().map(|it| storage(&it.design)).sum();
        if let Some(limit) = options.max_bytes.filter(|&limit| bytes > limit) {
            return Err(too_large(bytes, limit));
        }
        report.verdict = Verdict::Accepted;
        design = Some(Arc::clone(&plan.variants[0].design));
        let (mut runner, mut first) = (Runner::new(plan, options.engine.clone()), 0);
        for &count in counts {
            let mut suite = Report::of(job.design.name());
            (suite.text, suite.planned_calls) = (Arc::clone(&report.text), count);
            suite.locations = report.locations.clone();
            runner.restart();
            for index in first..first + count {
                let made = runner.call(index);
                made.and_then(|it| conclude(plan, index, it, &mut suite))
                    .unwrap_or_else(|failure| suite.fail(failure));
                if suite.verdict != Verdict::Finished {
                    break;
                }
            }
            suite.findings.iter_mut().flat_map(|it| &mut it.calls).for_each(|it| *it -= first);
            suites.push(suite);
            first += count;
        }
        Ok(())
    });
    Trial { check, suites, design, bytes }
}

fn storage(design: &Design) -> u64 {
    let arrays = design.memories.values().map(|it| it.elements() * it.ty.bytes());
    let streams = design.streams.values().map(|it| it.depth * it.elements() * it.ty.bytes());
    arrays.chain(streams).map(|bytes| bytes as u64).sum()
}

fn too_large(bytes: u64, limit: u64) -> Failure {
    let (bytes, limit) = (bytes >> 20, limit >> 20);
    let message = format!("its arrays and streams need {bytes} MiB, over the limit of {limit} MiB");
    Diagnostic::error(Code::Limit, message, "make them smaller").invalid()
}
