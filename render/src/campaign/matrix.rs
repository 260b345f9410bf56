//! The kill matrix as a table, and the details of one mutant.

use allo_sim_ir::{counted, grouped};
use allo_sim_mutants::{
    Evidence, Header, Outcome, Reach, Record, Results, StageResult, Suggestion,
};

use crate::table::{Align, aligned};
use crate::text::{one_line, printable};

/// A row for the control and one for each mutant, with a column for each stage.
pub(super) fn table(header: &Header, mutants: &[Record]) -> String {
    let row = |name: &str, stages: &[Evidence], last: &str| {
        let cell = |stage: &String| {
            let evidence = stages.iter().find(|evidence| evidence.stage == *stage);
            match evidence.map(|evidence| evidence.result) {
                Some(StageResult::Passed) => "pass".into(),
                None | Some(StageResult::NotRun) => "-".into(),
                Some(result) => result.to_string(),
            }
        };
        let cells = header.stages.iter().map(cell);
        [one_line(name)].into_iter().chain(cells).chain([one_line(last)]).collect::<Vec<_>>()
    };
    let titles = ["mutant"].into_iter().chain(header.stages.iter().map(String::as_str));
    let mut rows = vec![
        titles.chain(["outcome"]).map(one_line).collect(),
        row("(control)", &header.control, ""),
    ];
    rows.extend(mutants.iter().map(|it| row(&it.name, &it.stages, &outcome(it))));
    if mutants.iter().any(|mutant| mutant.location.is_some()) {
        let places = mutants.iter().map(|mutant| one_line(short_place(mutant).unwrap_or_default()));
        for (row, place) in
            rows.iter_mut().zip(["at".into(), String::new()].into_iter().chain(places))
        {
            row.insert(1, place);
        }
    }
    let key = if rows.iter().flatten().any(|it| it == "-") { "(- is not run)\n" } else { "" };
    aligned(&rows, "", |_| Align::Left) + key
}

/// A line for each mutant.
pub fn list(results: &Results) -> String {
    let row = |it: &Record| {
        let line = short_place(it).map(String::from).or(it.line.map(|line| format!("line {line}")));
        let statement = it.source.as_ref().map(|source| format!(", in `{source}`"));
        let what = it.what.clone() + &statement.unwrap_or_default();
        [&it.name, &it.kind, &line.unwrap_or_default(), &what].map(|it| one_line(it)).to_vec()
    };
    aligned(&results.mutants.iter().map(row).collect::<Vec<_>>(), "", |_| Align::Left)
}

/// What a mutant changes, what each stage found, at most `diff_lines` of its diff, and how to run it again.
pub(super) fn details(header: &Header, mutant: &Record, diff_lines: usize) -> String {
    let place = mutant.line.map(|line| format!(" ({}:{line})", header.design)).unwrap_or_default();
    let mut lines = vec![format!("{}: {}", mutant.name, outcome(mutant))];
    if let Some(location) = mutant.location.as_deref().map(file_and_line) {
        let statement = mutant.source.as_ref().map(|source| format!(": {source}"));
        lines.push(format!("  {location}{}", statement.unwrap_or_default()));
    }
    lines.push(format!("  {}{place}", mutant.what));
    let verdict = if mutant.outcome.is_proved() { "harmless" } else { "equivalent" };
    lines.extend(mutant.because.iter().map(|because| format!("  {verdict} because {because}")));
    for found in &mutant.stages {
        let stage = &found.stage;
        if let Some(message) = found.message.as_ref().filter(|_| found.code.is_some()) {
            let call = found.call.as_ref().map(|call| format!(" in {call}")).unwrap_or_default();
            let line = match (&found.location, found.line) {
                (Some(location), _) => format!(" ({})", file_and_line(location)),
                (None, Some(line)) => format!(" (line {line})"),
                (None, None) => String::new(),
            };
            lines.push(format!("  {stage}: {}{call}: {message}{line}", found.result));
        }
        if found.result == StageResult::Passed {
            for warning in &found.warnings {
                lines.push(format!("  {stage}: a new warning: {}", warning.message));
            }
            let control = header.control.iter().find(|control| control.stage == *stage);
            if let Some((ours, theirs)) = found.cycles.zip(control.and_then(|it| it.cycles))
                && ours != theirs
            {
                lines.push(format!("  {stage}: {ours} cycles, and the control {theirs}"));
            }
        }
    }
    lines.extend(mutant.suggestion.as_ref().map(suggestion));
    let mut text: String = lines.iter().map(|line| one_line(line) + "\n").collect();
    text.extend(
        mutant.diff.lines().take(diff_lines).map(|line| format!("    {}\n", printable(line))),
    );
    if let rest @ 1.. = mutant.diff.lines().skip(diff_lines).count() {
        text += &format!("    and {rest} more lines\n");
    }
    text + &format!("  again: {}\n", one_line(&header.rerun(mutant)))
}

/// `file:line`, from a location that also has a column.
pub(super) fn file_and_line(location: &str) -> &str {
    location.rsplit_once(':').map_or(location, |(start, _)| start)
}

/// The mutant's `file:line`, without the file's folder.
fn short_place(mutant: &Record) -> Option<&str> {
    file_and_line(mutant.location.as_ref()?).rsplit(['/', '\\']).next()
}

fn suggestion(Suggestion { runs, wasted, how, failure, files, .. }: &Suggestion) -> String {
    let inputs = match &files[..] {
        [] => "is in the results".into(),
        [[only, _]] => format!("is {only}"),
        [[first, _], .., [last, _]] => format!("has {} calls, {first} to {last}", files.len()),
    };
    match (how, failure) {
        (Some(how), _) => format!("  a test that catches it as a {how} {inputs}"),
        (None, Some(failure)) => format!("  no test could be searched for: {failure}"),
        (None, None) => {
            let wasted = (*wasted > 0)
                .then(|| format!(", of which {} were no valid test", grouped(*wasted)));
            format!("  no test found in {}{}", counted(*runs, "run"), wasted.unwrap_or_default())
        }
    }
}

/// A mutant's outcome, with what else there is to know if it got through.
pub(super) fn outcome(mutant: &Record) -> String {
    let name = mutant.outcome;
    match (mutant.outcome, mutant.reach) {
        (Outcome::Survived, Some(Reach::Never)) => format!("{name}, never reached"),
        (Outcome::Survived, Some(Reach::NoEffect)) => format!("{name}, reached without effect"),
        _ if mutant.fails_only_in_rtl() => format!("{name}, fails only in RTL"),
        _ => name.to_string(),
    }
}
