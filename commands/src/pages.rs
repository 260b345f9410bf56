//! `--report`: when and where pages are written.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use allo_sim_driver::{Job, Report, Verdict};
use allo_sim_host::files::write_whole;
use allo_sim_ir::Failure;
use allo_sim_mutants::Results;
use allo_sim_render::page::{self, with_source};
use serde_json::Value;

use crate::Command;
use crate::tracefiles::Tracefiles;
use crate::values::expand;

/// The pages of a command that takes designs. Each is written when its last design is done.
pub struct Pages {
    command: &'static str,
    /// The page of each design that is still to come, the next one last.
    pending: Vec<PathBuf>,
    designs: BTreeMap<PathBuf, (Verdict, Vec<Value>)>,
    pub(crate) tracefiles: Tracefiles,
}

impl Pages {
    /// The pages that `command` writes for `jobs`, even if it cannot start.
    pub fn new<C: Command>(command: &C, jobs: &[Job]) -> Self {
        let paths = jobs.iter().filter_map(|job| Some(expand(command.page()?, job.design.path())));
        let (pending, tracefiles) = (paths.rev().collect(), Tracefiles::new(command, jobs));
        Self { command: C::NAME, pending, designs: BTreeMap::new(), tracefiles }
    }

    /// The pages that are still to be written, each once.
    pub(crate) fn outputs(&self) -> BTreeSet<PathBuf> {
        self.pending.iter().cloned().collect()
    }

    /// Takes the next design's report, and adds to it what became of its page and its coverage.
    pub fn add(&mut self, report: &mut Report) {
        self.tracefiles.add(report);
        let Some(path) = self.pending.pop() else { return };
        let (verdict, designs) = self.designs.entry(path.clone()).or_default();
        *verdict = verdict.worse(report.verdict);
        designs.push(with_source(report.to_json_with_figures(), &report.text));
        if !self.pending.contains(&path) {
            let page = page::render(self.command, *verdict, std::mem::take(designs));
            write_report(report, &path, Ok(page));
        }
    }

    /// Writes the pages of a command that could not start, and returns its report.
    pub fn refuse(&self, failure: Failure) -> Report {
        let mut report = Report::failed(failure);
        let page = page::render(self.command, report.verdict, vec![report.to_json()]);
        for path in self.outputs() {
            write_unchecked(&mut report, &path, &page);
        }
        report
    }
}

pub(crate) fn write_campaign(path: &Path, results: &mut Results) {
    let campaign = with_source(results.to_json(), &results.report.text);
    let page = page::render("mutate", results.report.verdict, vec![campaign]);
    match results.header {
        Some(_) => write_report(&mut results.report, path, Ok(page)),
        None => write_unchecked(&mut results.report, path, &page),
    }
}

/// Writes another form of `report`, such as a page, and adds to it what became of that.
pub(crate) fn write_report(report: &mut Report, path: &Path, text: Result<String, Failure>) {
    match text.and_then(|text| write_whole(path, text.as_bytes())) {
        Ok(()) => report.written.push(path.display().to_string()),
        Err(failure) => report.fail(failure),
    }
}

/// `path` is not known to be none of the command's inputs, so only an earlier page is replaced.
fn write_unchecked(report: &mut Report, path: &Path, page: &str) {
    let opening = page::opening();
    let mut found = vec![0; opening.len()];
    let read = |found| std::fs::File::open(path).and_then(|mut file| file.read_exact(found));
    let is_page = path.is_file() && read(&mut found).is_ok() && found == opening.as_bytes();
    // The command has failed already, perhaps because this path cannot be written.
    if (is_page || !path.exists()) && write_whole(path, page.as_bytes()).is_ok() {
        report.written.push(path.display().to_string());
    }
}
