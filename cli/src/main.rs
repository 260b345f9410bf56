//! The `allo-sim` command: arguments, printing and exit codes. It holds no algorithm.

mod arguments;
mod diagnostics;
mod environment;
mod junit;
mod loops;
mod output;
mod summary;
mod supervise;

use std::process::ExitCode;

use allo_sim_driver::{Report, Verdict, panic_message, write_whole};
use allo_sim_ir::Failure;
use clap::Parser;

use crate::arguments::{Arguments, Command, usage};
use crate::output::Printer;

fn main() -> ExitCode {
    // Known even if the rest of the command line cannot be understood.
    let json = std::env::args_os().take_while(|it| it != "--").any(|it| it == "--json");
    let fail = |failure| Printer::new(json, false).finish_with(Report::failed(failure));
    let verdict = match Arguments::try_parse() {
        Ok(Arguments { command, json }) => std::panic::catch_unwind(|| execute(&command, json))
            .unwrap_or_else(|panic| fail(Failure::Internal(panic_message(&*panic)))),
        Err(error) if json && error.use_stderr() => fail(usage_error(&error)),
        Err(error) => error.exit(),
    };
    verdict.exit_code().into()
}

fn execute(command: &Command, json: bool) -> Verdict {
    let source = command.source();
    let mut printer = Printer::new(json, source.has_several_designs());
    let tasks = match command.tasks() {
        Ok(tasks) => tasks,
        // No JUnit file is written: its path may be the very thing that is wrong.
        Err(failure) => return printer.finish_with(Report::failed(failure)),
    };
    let mut times = Vec::new();
    supervise::perform(tasks, |report, time| {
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
