//! The last few lines that a person reads.

use std::collections::BTreeMap;
use std::time::Duration;

use allo_sim_driver::{ClaimReport, ClaimTest, ModelKind, Report, StreamSize, Verdict};
use allo_sim_host::files::shell_word;
use allo_sim_ir::counted;
use anstyle::AnsiColor;

use crate::table::Align::{Left, Right};
use crate::table::{self, more};
use crate::text::printable;
use crate::{coverage, loops, ranges, search, timing};

/// The summary of one design. A failure that concerns no one design has none: its diagnostic says it all.
pub fn of_one(report: &Report, time: Option<Duration>) -> String {
    let Some(design) = &report.design else { return String::new() };
    let mut facts = Vec::new();
    if !report.calls.is_empty() {
        let (made, planned) = (report.calls.len(), counted(report.planned_calls as u64, "call"));
        facts.push(if made < report.planned_calls {
            format!("{made} of {planned}")
        } else {
            planned
        });
        let tokens = report.calls.iter().map(|call| call.tokens).sum();
        facts.extend((tokens > 0).then(|| counted(tokens, "token")));
        let cycles = report.calls.iter().filter_map(|call| call.cycles).reduce(u64::saturating_add);
        facts.extend(cycles.map(|cycles| counted(cycles, "cycle")));
    }
    if !report.calls.is_empty() || report.fuzzed.is_some() {
        facts.extend(time.map(|time| format!("{:.2} s", time.as_secs_f64())));
    }
    let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
    let mut text =
        printable(&loops::table(report.loops.as_deref().unwrap_or_default(), &report.locations));
    text += &printable(&report.resources.as_deref().map(loops::resources).unwrap_or_default());
    text += &printable(&timing::profile(report));
    text += &printable(&report.ranges.as_deref().map(ranges::table).unwrap_or_default());
    text += &format!("{}: {}{facts}\n", styled(report.verdict), printable(design));
    let lines = agreement(report).into_iter().chain(comparison(report)).chain(claims(report));
    let lines = lines.chain(report.cycle_cost.map(|cost| cost.to_string()));
    let lines = lines.chain(report.proof.as_ref().map(|proof| proof.summary.clone()));
    let lines = search::lines(report).into_iter().chain(lines);
    let lines = lines
        .chain(report.coverage.iter().flat_map(coverage::lines))
        .chain(written(report))
        .chain(search::replay(report))
        .chain(obligations(report))
        .chain(untested(report));
    for line in lines.chain(report.model.as_ref().map(|model| model.caveat().into())) {
        text += &format!("  {}\n", printable(&line));
    }
    text += &printable(&report.throughput.as_ref().map(timing::trade).unwrap_or_default());
    text + &printable(&report.sizes.as_deref().map(sizes).unwrap_or_default())
}

pub fn of_all(reports: &[Report]) -> String {
    let mut counts = BTreeMap::new();
    for report in reports.iter().filter(|report| report.design.is_some()) {
        *counts.entry((report.verdict.exit_code(), report.verdict.to_string())).or_insert(0) += 1;
    }
    if counts.is_empty() {
        return String::new();
    }
    let each: Vec<String> =
        counts.iter().map(|((_, name), count)| format!("{count} {name}")).collect();
    format!("\n{}: {}\n", counted(counts.values().sum(), "design"), each.join(", "))
}

pub(crate) fn styled(verdict: Verdict) -> String {
    let colour = match verdict {
        Verdict::Finished | Verdict::Accepted => AnsiColor::Green,
        Verdict::Inconclusive => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{verdict}{style:#}")
}

/// How the RTL compares with the simulator, and how long each call took.
fn agreement(report: &Report) -> Vec<String> {
    const SHOWN: usize = 8;
    let cycles: Vec<u64> = report.calls.iter().filter_map(|call| call.cycles).collect();
    let mut lines = Vec::new();
    if let Some(model) = report.model.as_ref().filter(|_| report.verdict == Verdict::Finished) {
        let (noun, what) = match model.kind {
            ModelKind::OwnRtl => ("RTL", "token and array"),
            ModelKind::VendorRtl(_) => ("RTL", "output that was checked"),
            ModelKind::Cpp(_) => ("C++", "token and array"),
            ModelKind::AlloCpp => ("C++", "array, and on the tokens of each matched stream"),
        };
        let inside = match &model.kind {
            ModelKind::VendorRtl(ports) if ports.compared_tokens > 0 => {
                format!(", and on {} inside it", counted(ports.compared_tokens as u64, "token"))
            }
            _ => String::new(),
        };
        lines.push(format!("the {noun} agrees with the simulator on every {what}{inside}"));
    }
    if cycles.len() > 1 {
        let shown: Vec<String> = cycles.iter().take(SHOWN).map(u64::to_string).collect();
        let more = if cycles.len() > SHOWN { ", and more in --json" } else { "" };
        lines.push(format!("cycles in each call: {}{more}", shown.join(", ")));
    }
    lines
}

/// What a plain run that passed has not looked at, with the flags that do.
fn untested(report: &Report) -> Option<String> {
    let claims = report.untested.claims.then_some("its dependence claims (`--claims`)");
    let orders = report.untested.orders.then_some("other orders of its probes (`--explore N`)");
    let all: Vec<&str> = claims.into_iter().chain(orders).collect();
    (report.verdict == Verdict::Finished && !all.is_empty())
        .then(|| format!("not tested: {}", all.join(" and ")))
}

/// A line for each claim that was tested, the worst first.
fn claims(report: &Report) -> Vec<String> {
    const SHOWN: usize = 20;
    let mut tested: Vec<_> = report.claims.iter().filter_map(|it| Some((it, it.tested?))).collect();
    tested.sort_by_key(|(_, test)| (!test.harmful, !test.contradicted, test.exercised));
    let locations = &report.locations;
    let line = |(report, test): &(&ClaimReport, ClaimTest)| {
        let harm = match (test.contradicted, test.harmful) {
            (true, true) => " and harmful",
            (true, false) if !test.is_partial => " but harmless",
            (_, false) if test.is_partial => " in a run that was cut short",
            _ => "",
        };
        let distance = report.min_distance().map(|it| format!("least distance {it}, "));
        let (it, status, distance) =
            (&report.judged, report.status(), distance.unwrap_or_default());
        let (unit, claim, window) = (&it.unit, &it.claim, test.window);
        format!(
            "{status}{harm}: `{claim}` in {unit}, {} ({distance}window {window})",
            locations.cite(it.position)
        )
    };
    let rest = (tested.len() > SHOWN).then(|| more(tested.len() - SHOWN));
    tested.iter().take(SHOWN).map(line).chain(rest).collect()
}

fn comparison(report: &Report) -> Option<String> {
    let compared = report.calls.iter().filter(|call| !call.checked.is_empty());
    let matched = compared.clone().filter(|call| call.verdict == Verdict::Finished).count();
    match (&report.calls[..], compared.count()) {
        (_, 0) => None,
        ([only], _) => (matched == 1).then(|| format!("as expected: {}", only.checked.join(", "))),
        (calls, count) => {
            let rest = (calls.len() - count) as u64;
            let rest = if rest > 0 {
                format!("; {} not compared", counted(rest, "call"))
            } else {
                String::new()
            };
            Some(format!("as expected: {matched} of {}{rest}", counted(count as u64, "call")))
        }
    }
}

/// The obligations, which only `check` lists.
fn obligations(report: &Report) -> Vec<String> {
    const SHOWN: usize = 20;
    let owed = &report.obligations;
    if report.verdict != Verdict::Accepted || owed.is_empty() {
        return Vec::new();
    }
    let mut lines =
        vec![format!("{}, which no rule checks:", counted(owed.len() as u64, "obligation"))];
    for it in owed.iter().take(SHOWN) {
        let line =
            it.position.map(|at| format!(" ({})", report.locations.cite(at))).unwrap_or_default();
        lines.push(format!("- {}{line}", it.statement));
        let statement = report.location(it.position).and_then(|it| it.statement());
        lines.extend(statement.map(|statement| format!("      {statement}")));
        lines.extend(it.because.as_ref().map(|because| format!("  because {because}")));
    }
    lines.extend((owed.len() > SHOWN).then(|| more(owed.len() - SHOWN)));
    lines
}

fn written(report: &Report) -> Option<String> {
    match &report.written[..] {
        [] => None,
        [first, .., last] if report.written.len() > 3 => {
            Some(format!("wrote {} files: {first}, ..., {last}", report.written.len()))
        }
        files => Some(format!("wrote {}", files.join(", "))),
    }
}

/// A table of the streams whose depth changes, then the flags that change it.
fn sizes(sizes: &[StreamSize]) -> String {
    let changed: Vec<&StreamSize> = sizes.iter().filter(|size| size.is_changed()).collect();
    if changed.is_empty() {
        return "  no depth needs to change\n".into();
    }
    let columns = [("stream", Left), ("declared", Right), ("depth", Right), ("peak", Right)];
    let rows = changed.iter().map(|StreamSize { name, declared, depth, peak, .. }| {
        [name.clone(), declared.to_string(), depth.to_string(), peak.to_string()]
    });
    let text = table::render(columns, rows, 0);
    let bits = |depth: fn(&StreamSize) -> usize| {
        counted(sizes.iter().map(|size| depth(size) as u64 * size.token_bits).sum(), "bit")
    };
    let (before, after) = (bits(|size| size.declared), bits(|size| size.depth));
    let flags = changed
        .iter()
        .map(|it| format!("--depth {}", shell_word(&format!("{}={}", it.name, it.depth))));
    let flags = flags.collect::<Vec<_>>().join(" ");
    format!("\n{text}  FIFO storage goes from {before} to {after}\n\n{flags}\n")
}
