//! `--coverage`: when and where LCOV tracefiles are written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use allo_sim_driver::{Coverage, Job, Report};
use allo_sim_render::coverage::lcov;

use crate::Command;
use crate::pages::write_report;
use crate::values::expand;

/// Designs that are given one file add up in it. It is written when the last of them is done.
pub(crate) struct Tracefiles {
    /// The file of each design that is still to come, the next one last.
    pending: Vec<PathBuf>,
    totals: BTreeMap<PathBuf, Coverage>,
}

impl Tracefiles {
    pub(crate) fn new(command: &impl Command, jobs: &[Job]) -> Self {
        let path = |job: &Job| Some(expand(command.coverage()?, job.design.path()));
        Self { pending: jobs.iter().filter_map(path).rev().collect(), totals: BTreeMap::new() }
    }

    /// The files that are still to be written, each once.
    pub(crate) fn outputs(&self) -> BTreeSet<PathBuf> {
        self.pending.iter().cloned().collect()
    }

    /// Takes the next design's report, and adds to it what became of its file.
    pub(crate) fn add(&mut self, report: &mut Report) {
        let Some(path) = self.pending.pop() else { return };
        if let Some(coverage) = &report.coverage {
            self.totals.entry(path.clone()).or_default().add(coverage.files.clone());
        }
        if !self.pending.contains(&path)
            && let Some(total) = self.totals.remove(&path)
        {
            write_report(report, &path, Ok(lcov(&total)));
        }
    }
}
