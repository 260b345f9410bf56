//! The `allo-sim` command: arguments, printing and exit codes. It holds no algorithm.
//!
//! This is a library only so that the Python package can carry the command too.
#![doc(hidden)]

pub mod embed;

mod arguments;
mod diagnostics;
mod environment;
mod junit;
mod loops;
mod mutate;
mod output;
mod report;
mod summary;
mod supervise;
mod table;
mod timing;

use std::ffi::OsString;

use allo_sim_driver::{Report, Verdict, panic_message, write_whole};
use allo_sim_ir::Failure;
use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Command, Request, usage};
use crate::output::Printer;

/// Carries out a command line, which begins with the program's name, and gives the exit code.
pub fn main(words: Vec<OsString>) -> u8 {
    // Known even if the rest of the command line cannot be understood.
    let json = words.iter().take_while(|it| *it != "--").any(|it| it == "--json");
    let fail = |failure| Printer::new(json, false).finish_with(Report::failed(failure));
    let verdict = match Arguments::try_parse_from(words) {
        Ok(Arguments { request, json }) => std::panic::catch_unwind(|| answer(&request, json))
            .unwrap_or_else(|panic| fail(Failure::Internal(panic_message(&*panic)))),
        Err(error) if json && error.use_stderr() => fail(usage_error(&error)),
        Err(error) => error.exit(),
    };
    verdict.exit_code()
}

fn answer(request: &Request, json: bool) -> Verdict {
    match request {
        Request::Designs(command) => execute(command, json),
        Request::Mutate(mutate) => mutate.execute(json),
        &Request::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "allo-sim", &mut script);
            let script = String::from_utf8_lossy(&script).into_owned();
            let mut report = Report::default();
            report.emitted = Some(script);
            Printer::new(json, false).finish_with(report)
        }
    }
}

fn execute(command: &Command, json: bool) -> Verdict {
    let source = command.source();
    let mut printer = Printer::new(json, source.has_several_designs());
    let mut pages = command.pages();
    let tasks = match command.tasks() {
        Ok(tasks) => tasks,
        // No JUnit file is written: its path may be the very thing that is wrong.
        Err(failure) => return printer.finish_with(pages.refuse(failure)),
    };
    let mut times = Vec::new();
    supervise::perform(tasks, |mut report, time| {
        pages.add(&mut report);
        printer.add(report, Some(time));
        times.push(time);
    });
    if let Some(path) = &source.junit
        && let Err(failure) = junit::render(printer.reports(), &times)
            .and_then(|xml| write_whole(path, xml.as_bytes()))
    {
        return printer.finish_with(Report::failed(failure));
    }
    printer.finish()
}

/// clap's first paragraph says what is wrong, and a later one may have a tip.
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
