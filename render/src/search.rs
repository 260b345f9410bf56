//! What a search found, or what it covered.

use allo_sim_driver::{Change, FuzzReport, Report, SearchReport};
use allo_sim_ir::{SourceLocation, SourceMap, counted, grouped, listed};

use crate::table::more;

/// How many changes, branches and streams are named.
const SHOWN: usize = 8;

pub(crate) fn lines(report: &Report) -> Vec<String> {
    match &report.fuzzed {
        None => Vec::new(),
        Some(fuzzed) if fuzzed.calls.is_empty() => coverage(&fuzzed.search, &report.locations),
        Some(fuzzed) => witness(fuzzed),
    }
}

/// The command that makes the witness's calls again.
pub(crate) fn replay(report: &Report) -> Option<String> {
    let fuzzed = report.fuzzed.as_ref().filter(|it| !it.calls.is_empty())?;
    match &fuzzed.search.replay {
        Some(command) => Some(format!("again: {command}")),
        None => {
            fuzzed.witness.is_empty().then(|| "to keep these calls as files, give -o DIR".into())
        }
    }
}

fn witness(FuzzReport { search, calls, .. }: &FuzzReport) -> Vec<String> {
    let found = format!("found in run {} of seed {}", grouped(search.runs), search.seed);
    let mut lines = vec![match search.changed {
        0 => format!("{found}, with no value changed from the start"),
        count => {
            format!("{found}, and shrunk to a change in {}:", counted(count as u64, "element"))
        }
    }];
    for Change { call, element, from, to } in search.changes.iter().take(SHOWN) {
        let call = if calls.len() > 1 { format!("call {call}: ") } else { String::new() };
        lines.push(format!("- {call}{element} is {to}, and was {from}"));
    }
    lines.extend((search.changed > SHOWN).then(|| more(search.changed - SHOWN)));
    if calls.len() > 1 {
        let count = calls.len();
        lines.push(format!(
            "it takes {count} calls; if the design is reset between calls, give --max-calls 1"
        ));
    }
    if !search.unranged.is_empty() {
        let names = listed(&search.unranged);
        lines.push(format!("if no caller passes such values, give a --range for {names}"));
    }
    lines
}

fn coverage(search: &SearchReport, locations: &SourceMap) -> Vec<String> {
    let longest = match search.longest_run {
        0 | 1 => String::new(),
        calls => format!(" of up to {calls} calls"),
    };
    let runs = counted(search.runs, "run");
    let mut lines = vec![format!(
        "nothing found in {runs}{longest} with seed {}; this is no proof",
        search.seed
    )];
    if search.branches > 0 {
        let taken = search.branches - search.untaken.len();
        lines.push(format!("branches that data decides: {taken} of {} taken", search.branches));
    }
    for it in search.untaken.iter().take(SHOWN) {
        let place = locations.cite(it.position);
        lines.push(format!("- never taken: the {} at {place}, in {}", it.branch, it.unit));
        let statement = locations.get(it.position).and_then(SourceLocation::statement);
        lines.extend(statement.map(|statement| format!("      {statement}")));
    }
    lines.extend((search.untaken.len() > SHOWN).then(|| more(search.untaken.len() - SHOWN)));
    if !search.streams.is_empty() {
        let full: Vec<_> =
            search.streams.iter().filter(|it| it.peak >= it.depth).map(|it| &it.name).collect();
        let names = if full.is_empty() { String::new() } else { format!(" ({})", listed(&full)) };
        lines.push(format!(
            "streams that were filled: {} of {}{names}",
            full.len(),
            search.streams.len()
        ));
    }
    if search.cut_short > 0 {
        let (runs, steps) = (counted(search.cut_short, "run"), counted(search.max_steps, "step"));
        lines.push(format!(
            "not followed to the end: {runs} in which a call passed {steps} (`--max-steps N`)"
        ));
    }
    lines
}
