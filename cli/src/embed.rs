//! The command line for a program that embeds it: the same words, with files that may be in memory,
//! and a report in place of printing.

use allo_sim_driver::{Held, Progress, Report, Session};
use allo_sim_ir::Failure;
use annotate_snippets::Renderer;
use clap::Parser;

use crate::arguments::{Action, Arguments, Request, Task, usage};
pub use crate::output::printable;
use crate::{diagnostics, summary, usage_error};

/// Carries out a command on one design. The report keeps the values of its calls.
pub fn perform(words: &[String], held: Held, progress: &Progress) -> Report {
    match task(words, held) {
        Ok(task) => progress.attend(|| task.perform(progress)),
        Err(failure) => Report::failed(failure),
    }
}

/// Compiles the design of a `run` command, for calls that come later.
pub fn open(words: &[String], held: Held, progress: Progress) -> (Option<Session>, Report) {
    match task(words, held) {
        Ok(Task { job, action: Action::Run(options) }) => {
            Session::open(job, options.engine, progress)
        }
        Ok(_) => (None, Report::failed(usage("only `run` makes calls later", "use `run`"))),
        Err(failure) => (None, Report::failed(failure)),
    }
}

/// What the command prints on standard error, then on standard output, with no colour.
pub fn describe(report: &Report) -> (String, String) {
    let summary = summary::of_one(report, None);
    (
        diagnostics::render(report, &Renderer::plain(), diagnostics::REPEATS_SHOWN),
        anstream::adapter::strip_str(&summary).to_string(),
    )
}

fn request(words: &[String]) -> Result<Request, Failure> {
    let words = ["allo-sim"].into_iter().chain(words.iter().map(String::as_str));
    Arguments::try_parse_from(words).map(|it| it.request).map_err(|error| usage_error(&error))
}

fn task(words: &[String], held: Held) -> Result<Task, Failure> {
    let tasks = match request(words)? {
        Request::Designs(command) => command.tasks()?,
        _ => Vec::new(),
    };
    let one = || usage("this takes exactly one design", "make one call for each design");
    let [mut task] = <[Task; 1]>::try_from(tasks).map_err(|_| one())?;
    (task.job.held, task.job.keep_values) = (held, true);
    Ok(task)
}
