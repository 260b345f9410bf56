//! The `allo-sim` command: arguments, printing and exit codes. It holds no algorithm.
//!
//! This is a library only so that the Python package can carry the command too.
#![doc(hidden)]

mod arguments;
mod mutate;
mod output;
mod progress;
mod signals;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Instant;

use allo_sim_commands::supervise::{self, grace};
use allo_sim_commands::{Command, Pages, Task, tasks, usage};
use allo_sim_driver::{Input, Job, Report, Verdict};
use allo_sim_host::files::write_whole;
use allo_sim_ir::Failure;
use allo_sim_render::junit;
use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, OnDesigns, Request};
use crate::output::Printer;
use crate::signals::Signals;

/// Carries out a command line, which begins with the program's name, and gives the exit code. It
/// takes over the process's signals, and may leave threads running: the process must then end.
pub fn main(words: Vec<OsString>) -> u8 {
    // This is known even if the rest of the command line cannot be understood.
    let json = words.iter().take_while(|it| *it != "--").any(|it| it == "--json");
    let signals = Signals::listen();
    let shared = signals.clone();
    // Past the grace of the work itself, what is left is a write that blocks, as to an unread pipe.
    let work = move || answer(words, json, &shared);
    let report = match supervise::wait(work, 2 * grace(), || signals.ask_to_stop()) {
        Ok(Some(verdict)) => return verdict.exit_code(),
        Ok(None) => Report::interrupted("writing the report"),
        Err(failure) => {
            return Printer::new(json, false).finish_with(Report::failed(failure)).exit_code();
        }
    };
    // That pipe may be standard output.
    let verdict = report.verdict;
    let print = move || Printer::new(json, false).finish_with(report);
    _ = supervise::wait(print, grace() / 4, || true);
    verdict.exit_code()
}

fn answer(words: Vec<OsString>, asks_for_json: bool, signals: &Signals) -> Verdict {
    let Arguments { request, json } = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) if asks_for_json && error.use_stderr() => {
            return Printer::new(true, false).finish_with(Report::failed(usage_error(&error)));
        }
        Err(error) => return Printer::new(false, false).finish_unparsed(&error),
    };
    match request {
        Request::Run(request) => execute(request, json, signals),
        Request::Cosim(request) => execute(request, json, signals),
        Request::Size(request) => execute(request, json, signals),
        Request::Check(request) => execute(request, json, signals),
        Request::Fuzz(request) => execute(request, json, signals),
        Request::Emit(request) => execute(request, json, signals),
        Request::Mutate(mutate) => mutate.execute(json, signals),
        Request::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "allo-sim", &mut script);
            let script = String::from_utf8_lossy(&script).into_owned();
            let mut report = Report::default();
            report.emitted = Some(script);
            Printer::new(json, false).finish_with(report)
        }
    }
}

fn execute(request: OnDesigns<impl Command>, json: bool, signals: &Signals) -> Verdict {
    let OnDesigns { designs, command, junit } = request;
    let printer = Printer::new(json, designs.len() > 1);
    let job = |path| Job { design: Input::File(path), ..Job::default() };
    let jobs: Vec<Job> = designs.into_iter().map(job).collect();
    let pages = Pages::new(&command, &jobs);
    match tasks(&command, jobs, &pages, junit.as_deref()) {
        Ok(tasks) => perform(tasks, pages, junit, printer, signals),
        // No JUnit file is written: its path may be the very thing that is wrong.
        Err(failure) => printer.finish_with(pages.refuse(failure)),
    }
}

/// Does the tasks in turn, and reports each as it ends.
fn perform(
    tasks: Vec<Task>,
    mut pages: Pages,
    junit: Option<PathBuf>,
    mut printer: Printer,
    signals: &Signals,
) -> Verdict {
    let mut times = Vec::new();
    for task in tasks {
        let (start, design) = (Instant::now(), task.job.design.name());
        let mut report = if signals.ask_to_stop() {
            let is_first = times.is_empty();
            Report::interrupted(if is_first { "starting" } else { "waiting for an earlier design" })
        } else {
            let work = move |progress: &_| task.perform(progress);
            supervise::command(work, progress::of_command(signals))
        };
        let time = start.elapsed();
        report.design = Some(design);
        pages.add(&mut report);
        printer.add(report, Some(time));
        times.push(time);
    }
    if let Some(path) = &junit
        && let Err(failure) = junit::render(printer.reports(), &times)
            .and_then(|xml| write_whole(path, xml.as_bytes()))
    {
        return printer.finish_with(Report::failed(failure));
    }
    printer.finish()
}

/// Makes a diagnostic of clap's error, for `--json`. The first paragraph says what is wrong, and a later
/// one may have a tip.
fn usage_error(error: &clap::Error) -> Failure {
    let text = error.render().to_string();
    let paragraphs: Vec<String> =
        text.split("\n\n").map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let after = |label| paragraphs.iter().find_map(|paragraph| paragraph.strip_prefix(label));
    usage(
        after("error: ").unwrap_or("a command is needed"),
        after("tip: ").unwrap_or("see allo-sim --help"),
    )
}
