//! The command line for a program that embeds it: the same words, with files that may be in memory,
//! and a report in place of printing.

use allo_sim_driver::{Held, Progress, Report, Session};
use allo_sim_ir::Failure;
use annotate_snippets::Renderer;
use clap::Parser;
use serde_json::Value;

use crate::arguments::{Action, Arguments, Request, Task, usage};
pub use crate::output::printable;
use crate::page::Pages;
use crate::{diagnostics, summary, usage_error};

/// What the command would print, with no colour.
pub struct Described {
    pub json: Value,
    pub diagnostics: String,
    pub summary: String,
}

/// Carries out a command on one design. The report keeps the values of its calls.
pub fn perform(words: &[String], held: Held, progress: &Progress) -> Report {
    match task(words, held) {
        Ok((task, mut pages)) => {
            let mut report = progress.attend(|| task.perform(progress));
            pages.add(&mut report);
            report
        }
        Err(failure) => Report::failed(failure),
    }
}

/// Compiles the design of a `run` command, for calls that come later.
pub fn open(words: &[String], held: Held, progress: Progress) -> (Option<Session>, Report) {
    match task(words, held) {
        Ok((Task { job, action: Action::Run(options) }, _)) => {
            Session::open(job, options.engine, progress)
        }
        Ok(_) => (None, Report::failed(usage("only `run` makes calls later", "use `run`"))),
        Err(failure) => (None, Report::failed(failure)),
    }
}

/// Runs the campaign of a `mutate` command until `stop` says true, or merges `parts` if there are
/// any. Also gives the text of the results file, unless the campaign could not start.
pub fn mutate(
    words: &[String],
    parts: Vec<String>,
    stop: &dyn Fn() -> bool,
) -> (Described, Option<String>) {
    let failure = match request(words) {
        Ok(Request::Mutate(mutate)) => return mutate.embedded(parts, stop),
        Ok(_) => usage("only `mutate` runs a campaign", "use `mutate`"),
        Err(failure) => failure,
    };
    (Described::of(&Report::failed(failure)), None)
}

impl Described {
    pub fn of(report: &Report) -> Self {
        Self::new(report, report.to_json(), &summary::of_one(report, None))
    }

    pub(crate) fn new(report: &Report, json: Value, summary: &str) -> Self {
        let diagnostics =
            diagnostics::render(report, &Renderer::plain(), diagnostics::REPEATS_SHOWN);
        Self { json, diagnostics, summary: anstream::adapter::strip_str(summary).to_string() }
    }
}

fn request(words: &[String]) -> Result<Request, Failure> {
    let words = ["allo-sim"].into_iter().chain(words.iter().map(String::as_str));
    Arguments::try_parse_from(words).map(|it| it.request).map_err(|error| usage_error(&error))
}

fn task(words: &[String], held: Held) -> Result<(Task, Pages), Failure> {
    let (tasks, pages) = match request(words)? {
        Request::Designs(command) => (command.tasks()?, command.pages()),
        _ => Default::default(),
    };
    let one = || usage("this takes exactly one design", "make one call for each design");
    let [mut task] = <[Task; 1]>::try_from(tasks).map_err(|_| one())?;
    (task.job.held, task.job.keep_values) = (held, true);
    Ok((task, pages))
}
