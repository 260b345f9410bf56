//! The kill matrix as a table, and the whole story of one mutant.

use allo_sim_mutants::{Evidence, Header, Outcome, Reach, Record, Results, StageResult};

use super::one_line;
use crate::output::printable;
use crate::table::{Align, aligned};

/// A row for the control and one for each mutant, with a column for each stage.
pub(super) fn table(header: &Header, mutants: &[Record]) -> String {
    let row = |name: &str, stages: &[Evidence], last: &str| {
        let cell = |stage: &String| match stages
            .iter()
            .find(|it| it.stage == *stage)
            .map(|it| it.result)
        {
            Some(StageResult::Passed) => "pass",
            None | Some(StageResult::NotRun) => "-",
            Some(result) => result.name(),
        };
        let cells = [name].into_iter().chain(header.stages.iter().map(cell)).chain([last]);
        cells.map(one_line).collect::<Vec<_>>()
    };
    let titles = ["mutant"].into_iter().chain(header.stages.iter().map(String::as_str));
    let mut rows = vec![
        titles.chain(["outcome"]).map(one_line).collect(),
        row("(control)", &header.control, ""),
    ];
    rows.extend(mutants.iter().map(|it| row(&it.name, &it.stages, &outcome(it))));
    let key = if rows.iter().flatten().any(|it| it == "-") { "(- is not run)\n" } else { "" };
    aligned(&rows, "", |_| Align::Left) + key
}

pub(super) fn list(results: &Results) -> String {
    let row = |it: &Record| {
        let line = it.line.map(|line| format!("line {line}")).unwrap_or_default();
        [&it.name, &it.kind, &line, &it.what].map(|it| one_line(it)).to_vec()
    };
    aligned(&results.mutants.iter().map(row).collect::<Vec<_>>(), "", |_| Align::Left)
}

/// What it changes, what each stage found, at most `lines` of its diff, and how to run it again.
pub(super) fn story(header: &Header, mutant: &Record, lines: usize) -> String {
    let place = mutant.line.map(|line| format!(" ({}:{line})", header.design)).unwrap_or_default();
    let mut told =
        vec![format!("{}: {}", mutant.name, outcome(mutant)), format!("  {}{place}", mutant.what)];
    told.extend(mutant.because.iter().map(|because| format!("  equivalent because {because}")));
    for it in &mutant.stages {
        let stage = &it.stage;
        if let Some(message) = it.message.as_ref().filter(|_| it.code.is_some()) {
            let call = it.call.as_ref().map(|call| format!(" in {call}")).unwrap_or_default();
            let line = it.line.map(|line| format!(" (line {line})")).unwrap_or_default();
            told.push(format!("  {stage}: {}{call}: {message}{line}", it.result.name()));
        }
        if it.result == StageResult::Passed {
            told.extend(
                it.warnings
                    .iter()
                    .map(|(_, message)| format!("  {stage}: a new warning: {message}")),
            );
            let control = header.control.iter().find(|control| control.stage == *stage);
            let cycles = it
                .cycles
                .zip(control.and_then(|it| it.cycles))
                .filter(|(ours, theirs)| ours != theirs);
            told.extend(cycles.map(|(ours, theirs)| {
                format!("  {stage}: {ours} cycles, and the control {theirs}")
            }));
        }
    }
    let mut text: String = told.iter().map(|line| one_line(line) + "\n").collect();
    text.extend(mutant.diff.lines().take(lines).map(|line| format!("    {}\n", printable(line))));
    if let rest @ 1.. = mutant.diff.lines().skip(lines).count() {
        text += &format!("    and {rest} more lines\n");
    }
    text + &format!("  again: {}\n", one_line(&header.rerun(mutant)))
}

/// With what else there is to know of one that got through.
pub(super) fn outcome(mutant: &Record) -> String {
    let name = mutant.outcome.name();
    match (mutant.outcome, mutant.reach) {
        (Outcome::Survived, Some(Reach::Never)) => format!("{name}, never reached"),
        (Outcome::Survived, Some(Reach::NoEffect)) => format!("{name}, reached without effect"),
        _ if mutant.fails_only_in_rtl() => format!("{name}, fails only in RTL"),
        _ => name.into(),
    }
}
