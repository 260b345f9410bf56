//! What a person reads of a campaign: the matrix, the mutants that need a look, and the conclusion.

use std::time::Duration;

use allo_sim_ir::counted;
use allo_sim_mutants::{
    CLAIMS, COSIM, COSTLY, Header, Outcome, Reach, Record, Results, StageResult, TIMED,
};

use super::{matrix, one_line};
use crate::summary::{more, styled};

/// How many stories are told unasked, and how much of each diff.
const STORIES: usize = 10;
const DIFF_LINES: usize = 14;

/// If the mutants were `asked` for by name, each has its whole story told.
pub(super) fn render(results: &Results, asked: bool, time: Option<Duration>) -> String {
    let Some(header) = &results.header else { return String::new() };
    let mut text = matrix::table(header, &results.mutants);
    let needs_a_look = |it: &&Record| {
        asked
            || it.fails_only_in_rtl()
            || it.is_wasted()
            || matches!(it.outcome, Outcome::Survived | Outcome::Inconclusive)
    };
    let mut notable: Vec<&Record> = results.mutants.iter().filter(needs_a_look).collect();
    notable.sort_by_key(|it| !it.fails_only_in_rtl());
    let (stories, lines) = if asked { (usize::MAX, usize::MAX) } else { (STORIES, DIFF_LINES) };
    text.extend(
        notable.iter().take(stories).map(|it| format!("\n{}", matrix::story(header, it, lines))),
    );
    if notable.len() > stories {
        text += &format!("\n{}\n", more(notable.len() - stories));
    }

    let mut facts = vec![counted(results.mutants.len() as u64, "mutant")];
    facts.extend((header.shard.count() > 1).then(|| format!("shard {}", header.shard)));
    facts.extend((results.resumed > 0).then(|| format!("{} from an earlier run", results.resumed)));
    facts.extend(time.map(|time| format!("{:.2} s", time.as_secs_f64())));
    let (verdict, campaign) = (styled(results.report.verdict), one_line(&header.campaign));
    text += &format!("\n{verdict}: {campaign} ({})\n", facts.join(", "));
    let mut lines = Vec::new();
    if !results.mutants.is_empty() {
        lines.extend(totals(header, results));
        lines.extend(only_in_rtl(header, results));
    }
    lines.extend(results.report.written.iter().map(|file| format!("wrote {file}")));
    text.extend(lines.iter().map(|line| format!("  {}\n", one_line(line))));
    text
}

fn totals(header: &Header, results: &Results) -> Vec<String> {
    let tally = |counts: Vec<(usize, &str)>| {
        let counts = counts.into_iter().filter(|it| it.0 > 0);
        counts.map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
    };
    let count =
        |test: &dyn Fn(&Record) -> bool| results.mutants.iter().filter(|it| test(it)).count();
    let first = |test: &dyn Fn(&str, StageResult) -> bool| {
        count(&|it| it.caught_by().next().is_some_and(|it| test(&it.stage, it.result)))
    };
    let survivors = |reach| count(&|it| it.outcome == Outcome::Survived && it.reach == Some(reach));
    let by_stage: Vec<String> = header.stages.iter().map(|stage| format!("by {stage}")).collect();
    let by_stage =
        header.stages.iter().zip(&by_stage).map(|(stage, by)| (first(&|it, _| it == stage), &**by));
    let by_result =
        StageResult::ALL.iter().map(|&result| (first(&|_, it| it == result), result.name()));
    let reaches = vec![
        (survivors(Reach::Never), "never reached"),
        (survivors(Reach::NoEffect), "reached without effect"),
    ];
    let lines = [
        ("", tally(Outcome::ALL.iter().map(|&it| (results.count(it), it.name())).collect())),
        ("first caught: ", tally(by_stage.collect())),
        ("caught as: ", tally(by_result.collect())),
        ("survivors: ", tally(reaches)),
    ];
    lines
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(label, counts)| format!("{label}{counts}"))
        .collect()
}

/// The question that a campaign is for.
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
