//! What a person reads of a campaign: the matrix, the mutants that need a look, and the conclusion.

use std::collections::BTreeMap;
use std::time::Duration;

use allo_sim_ir::counted;
use allo_sim_mutants::{
    CLAIMS, COSIM, COSTLY, Header, Outcome, Reach, Record, Results, StageResult, TIMED,
};

use super::matrix;
use crate::summary::styled;
use crate::table::more;
use crate::text::{one_line, printable};

/// How many mutants are shown in detail by default, and how much of each diff.
const DETAILED: usize = 10;
const DIFF_LINES: usize = 14;

/// If the mutants were `asked` for by name, each is shown in full.
pub fn summary(results: &Results, asked: bool, time: Option<Duration>) -> String {
    let Some(header) = &results.header else { return String::new() };
    let mut text = matrix::table(header, &results.mutants);
    let needs_a_look = |it: &&Record| {
        asked
            || it.fails_only_in_rtl()
            || it.needs_correcting()
            || matches!(it.outcome, Outcome::Survived | Outcome::Inconclusive)
    };
    let mut notable: Vec<&Record> = results.mutants.iter().filter(needs_a_look).collect();
    notable.sort_by_key(|it| !it.fails_only_in_rtl());
    let (shown, lines) = if asked { (usize::MAX, usize::MAX) } else { (DETAILED, DIFF_LINES) };
    text.extend(
        notable.iter().take(shown).map(|it| format!("\n{}", matrix::details(header, it, lines))),
    );
    if notable.len() > shown {
        text += &format!("\n{}\n", more(notable.len() - shown));
    }

    let mut facts = vec![counted(results.mutants.len() as u64, "mutant")];
    facts.extend((header.shard.count > 1).then(|| format!("shard {}", header.shard)));
    facts.extend((results.resumed > 0).then(|| format!("{} from an earlier run", results.resumed)));
    facts.extend(time.map(|time| format!("{:.2} s", time.as_secs_f64())));
    let (verdict, campaign) = (styled(results.report.verdict), one_line(&header.campaign));
    text += &format!("\n{verdict}: {campaign} ({})\n", facts.join(", "));
    let mut lines = Vec::new();
    if !results.mutants.is_empty() {
        lines.extend(totals(header, results));
        lines.extend(proofs(results));
        lines.extend(only_in_rtl(header, results));
    }
    lines.extend(results.report.written.iter().map(|file| format!("wrote {file}")));
    lines.extend(suggested(results));
    text.extend(lines.iter().map(|line| format!("  {}\n", one_line(line))));
    let suites = results.mutants.iter().filter_map(|it| it.suggestion.as_ref()?.suite.as_ref());
    text.extend(suites.map(|suite| format!("\n{}", printable(suite))));
    text
}

fn suggested(results: &Results) -> Option<String> {
    let searched = results.mutants.iter().filter_map(|mutant| mutant.suggestion.as_ref());
    let found = searched.clone().filter(|it| it.how.is_some()).count();
    let advice = if searched.clone().any(|it| it.suite.is_some()) {
        "; add these suites to the campaign:"
    } else {
        ""
    };
    let survivors = searched.count() as u64;
    (survivors > 0).then(|| {
        format!("tests were found for {found} of {}{advice}", counted(survivors, "survivor"))
    })
}

/// A line for each reason why mutants are harmless.
fn proofs(results: &Results) -> Vec<String> {
    let mut counts = BTreeMap::new();
    for mutant in results.mutants.iter().filter(|mutant| mutant.outcome.is_proved()) {
        *counts
            .entry((mutant.outcome, mutant.because.as_deref().unwrap_or_default()))
            .or_insert(0) += 1;
    }
    counts.iter().map(|((outcome, reason), count)| format!("{count} {outcome}: {reason}")).collect()
}

fn totals(header: &Header, results: &Results) -> Vec<String> {
    let (mut by_stage, mut by_result) = (BTreeMap::new(), BTreeMap::new());
    for first in results.mutants.iter().filter_map(|mutant| mutant.caught_by().next()) {
        *by_stage.entry(&first.stage).or_insert(0) += 1;
        *by_result.entry(first.result).or_insert(0) += 1;
    }
    let stages = header.stages.iter();
    let stages = stages.filter_map(|stage| Some((format!("by {stage}"), *by_stage.get(stage)?)));
    let survivors = |reach| {
        let survived = results.mutants.iter().filter(|mutant| mutant.outcome == Outcome::Survived);
        survived.filter(|mutant| mutant.reach == Some(reach)).count()
    };
    let reaches = [
        ("never reached", survivors(Reach::Never)),
        ("reached without effect", survivors(Reach::NoEffect)),
    ];
    let lines = [
        tally("", Outcome::ALL.map(|outcome| (outcome, results.count(outcome)))),
        tally("first caught: ", stages),
        tally("caught as: ", by_result),
        tally("survivors: ", reaches),
    ];
    lines.into_iter().flatten().collect()
}

/// A line with the counts that are not zero, if there are any.
fn tally(label: &str, counts: impl IntoIterator<Item = (impl ToString, usize)>) -> Option<String> {
    let counts = counts.into_iter().filter(|(_, count)| *count > 0);
    let parts = Vec::from_iter(counts.map(|(name, count)| format!("{count} {}", name.to_string())));
    (!parts.is_empty()).then(|| format!("{label}{}", parts.join(", ")))
}

/// The lines on the mutants that pass every software test, and fail in RTL.
fn only_in_rtl(header: &Header, results: &Results) -> Vec<String> {
    if !header.stages_run().contains(&COSIM) {
        return vec!["cosim was not run, so nothing is known of what fails only in RTL".into()];
    }
    let cheap = header.stages.iter().map(String::as_str).filter(|it| !COSTLY.contains(it));
    let cheap = match &cheap.collect::<Vec<_>>()[..] {
        [] => return Vec::new(),
        [only] => only.to_string(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    };
    let found: Vec<&Record> = results.mutants.iter().filter(|it| it.fails_only_in_rtl()).collect();
    let title = match found.len() {
        0 => format!("no mutant passes {cheap} and then fails in RTL"),
        1 => format!("1 mutant passes {cheap}, and fails in RTL:"),
        count => format!("{count} mutants pass {cheap}, and fail in RTL:"),
    };
    let line = |mutant: &&Record| {
        let said = [CLAIMS, TIMED].map(|stage| match mutant.stage(stage).map(|it| it.result) {
            None | Some(StageResult::NotRun) => format!("{stage} was not run"),
            Some(StageResult::Inconclusive) => format!("{stage} was inconclusive"),
            Some(result) if result.catches() => format!("{stage} caught it too"),
            Some(_) => format!("{stage} missed it"),
        });
        format!("- {}: {}", mutant.name, said.join(", "))
    };
    [title].into_iter().chain(found.iter().map(line)).collect()
}
