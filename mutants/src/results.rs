//! The kill matrix of a campaign or of a shard, its verdict, and the merging of shards.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_driver::{Report, Verdict};
use allo_sim_host::files::shell_word;
use allo_sim_ir::{Code, Diagnostic, Failure};
use serde_json::{Map, Value, json};

use crate::{CLAIMS, Evidence, Outcome, Record, Shard, StageResult, TIMED, journal};

#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The verdict and the diagnostics of the campaign as a whole.
    pub report: Report,
    /// Absent if the campaign could not be read.
    pub header: Option<Header>,
    /// In the campaign's order.
    pub mutants: Vec<Record>,
    /// How many of them an earlier run had done.
    pub resumed: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The version of allo-sim, where the file tells it.
    pub tool: Option<String>,
    /// It differs if any file or flag does that the results depend on.
    pub fingerprint: String,
    pub shard: Shard,
    /// The mutants of all shards.
    pub total: usize,
    pub campaign: String,
    /// Those of the command that change what becomes of a mutant.
    pub flags: Vec<String>,
    pub design: String,
    pub top: Option<String>,
    pub stages: Vec<String>,
    /// True if the user named the stages, or asked for all of them on every mutant.
    pub stages_asked_for: bool,
    /// The codes that the campaign and the command allow.
    pub allow: Vec<Code>,
    /// What each stage made of the unmutated design, as far as it came.
    pub control: Vec<Evidence>,
}

/// Joins results files, each given by its name and its text, into what one run would have found. The
/// codes in `allow` are allowed besides those that the first file's run allowed.
pub fn merge(files: &[(String, String)], allow: &[Code]) -> Results {
    let merged = || {
        let (mut first, mut mutants, mut counts) = (None, BTreeMap::new(), BTreeSet::new());
        for (name, text) in files {
            let (header, records) = journal::parse(name, text)?;
            counts.insert(header.shard.count());
            let (other, kept): &(&String, Header) =
                first.get_or_insert_with(|| (name, header.clone()));
            if kept.fingerprint != header.fingerprint || kept.tool != header.tool {
                let message = format!("{other} and {name} are the results of different campaigns");
                let repair = "run every shard with the same files, flags and version of allo-sim";
                return Err(Diagnostic::error(Code::DifferentCampaigns, message, repair).invalid());
            }
            if kept.stages_run() != header.stages_run() {
                let message = format!("{other} and {name} could not run the same stages");
                let repair =
                    "give every shard the same tools, such as Verilator, and run them again";
                return Err(Diagnostic::error(Code::DifferentCampaigns, message, repair).invalid());
            }
            mutants.extend(records.into_iter().map(|it| (it.index, it)));
        }
        let none = || {
            Diagnostic::error(Code::Usage, "there is nothing to merge", "name the shards' files")
        };
        let (_, header) = first.ok_or_else(|| none().invalid())?;
        let count = counts.pop_last().unwrap_or(1);
        let absent = (0..header.total).filter(|index| !mutants.contains_key(index));
        let absent: BTreeSet<usize> = absent.take(1000).map(|index| index % count + 1).collect();
        let absent: Vec<String> = absent.iter().map(|number| format!("{number}/{count}")).collect();
        let repair =
            format!("finish these shards, and merge their results too: {}", absent.join(", "));
        let allow = [&header.allow, allow].concat();
        let header = Header { shard: Shard::default(), allow, ..header };
        Ok(Results::of(header, mutants.into_values().collect(), &repair))
    };
    merged().unwrap_or_else(Results::failed)
}

impl Results {
    pub fn failed(failure: Failure) -> Self {
        Self { report: Report::failed(failure), ..Self::default() }
    }

    /// Of a campaign that was stopped at what [`Watch::doing`](crate::Watch::doing) gives.
    pub fn interrupted(doing: &str) -> Self {
        let stage = if doing.is_empty() { "reading".into() } else { format!("running {doing}") };
        Self { report: Report::interrupted(&stage), ..Self::default() }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.mutants.iter().filter(|it| it.outcome == outcome).count()
    }

    /// As a results file, which [`merge`] reads. A campaign whose control did not pass has none.
    pub fn to_text(&self) -> Option<String> {
        let header = self.header.as_ref().filter(|it| it.control_holds())?;
        Some(journal::print(header, &self.mutants))
    }

    pub fn to_json(&self) -> Value {
        let mut object = self.report.to_json();
        object["mutants"] = json!([]);
        let Some(header) = &self.header else { return object };
        let mutant = |record: &Record| {
            let mut object = record.to_json();
            object["rerun"] = header.rerun(record).into();
            object
        };
        let in_rtl = self.mutants.iter().filter(|it| it.fails_only_in_rtl()).map(|it| {
            let result = |stage| it.stage(stage).map_or(StageResult::NotRun, |it| it.result).name();
            json!({"name": it.name, CLAIMS: result(CLAIMS), TIMED: result(TIMED)})
        });
        let counts = Outcome::ALL.iter().map(|&it| (it.name().into(), self.count(it).into()));
        object["campaign"] = json!(header.campaign);
        object["shard"] = json!(header.shard.to_string());
        object["stages"] = json!(header.stages);
        object["control"] = Evidence::all_to_json(&header.control);
        object["mutants"] = self.mutants.iter().map(mutant).collect();
        object["outcomes"] = counts.collect::<Map<_, _>>().into();
        object["only_in_rtl"] = in_rtl.collect();
        object["resumed"] = json!(self.resumed);
        object
    }

    /// Everything here follows from the arguments, so that a merge says what one run says.
    /// `repair` is for results that are not all there.
    pub(crate) fn of(header: Header, mutants: Vec<Record>, repair: &str) -> Self {
        let mut report = header.report();
        report.add(None, mutants.iter().filter_map(remark));
        let has = |test: fn(&Record) -> bool| mutants.iter().any(test);
        let (number, count) = (header.shard.number(), header.shard.count());
        let wanted = header.total.saturating_sub(number - 1).div_ceil(count);
        report.verdict = if mutants.len() < wanted {
            let message = format!("only {} of {wanted} mutants have a result", mutants.len());
            report.add(None, [Diagnostic::error(Code::Incomplete, message, repair)]);
            Verdict::Inconclusive
        } else if has(|it| it.outcome == Outcome::Survived) {
            Verdict::Survivors
        } else if has(|it| it.outcome == Outcome::Inconclusive || it.is_wasted()) {
            Verdict::Inconclusive
        } else {
            Verdict::Finished
        };
        note_stages_not_run(&header, &mutants, &mut report);
        Self { report, header: Some(header), mutants, resumed: 0 }
    }
}

impl Header {
    /// The command that runs only `mutant` again.
    pub fn rerun(&self, mutant: &Record) -> String {
        let joined = format!("--only={}", mutant.name);
        let only = if mutant.name.starts_with('-') {
            vec![&*joined]
        } else {
            vec!["--only", &mutant.name]
        };
        let words = ["allo-sim", "mutate", &self.campaign]
            .into_iter()
            .chain(only)
            .chain(self.flags.iter().map(String::as_str));
        words.map(shell_word).collect::<Vec<_>>().join(" ")
    }

    /// Those that the machine could run, and that passed the control.
    pub fn stages_run(&self) -> Vec<&str> {
        let passed = self.control.iter().filter(|it| it.result == StageResult::Passed);
        passed.map(|it| it.stage.as_str()).collect()
    }

    fn control_holds(&self) -> bool {
        let holds = |it: &Evidence| matches!(it.result, StageResult::Passed | StageResult::NotRun);
        self.control.len() == self.stages.len() && self.control.iter().all(holds)
    }

    pub(crate) fn report(&self) -> Report {
        let mut report = Report::default();
        (report.design, report.top) = (Some(self.design.clone()), self.top.clone());
        report
    }
}

/// What the author of the campaign should hear about one mutant.
fn remark(mutant: &Record) -> Option<Diagnostic> {
    let why = |it: &Evidence| it.message.clone().unwrap_or_default();
    let name = &mutant.name;
    if let Some(catch) = mutant.caught_by().next().filter(|_| mutant.because.is_some()) {
        let message = format!(
            "`{name}` is listed as equivalent, but `{}` catches it: {}",
            catch.stage,
            why(catch)
        );
        return Some(Diagnostic::warning(Code::NotEquivalent, message, "remove it from the list"));
    }
    let is_cause = |stage: &&Evidence| stage.result == StageResult::Unbuildable;
    let cause = mutant.stages.iter().find(is_cause).filter(|_| mutant.is_wasted())?;
    let message = format!("`{name}` cannot be built: {}", why(cause));
    Some(Diagnostic::error(
        Code::Unbuildable,
        message,
        "it tests nothing: correct it, or remove it",
    ))
}

/// A stage that could not run leaves the campaign inconclusive. The exception is a stage that is there
/// only by default, and that no mutant would have come to.
fn note_stages_not_run(header: &Header, mutants: &[Record], report: &mut Report) {
    let why = |stage: &Evidence| stage.message.clone().unwrap_or_default();
    let got_through =
        |mutant: &Record| matches!(mutant.outcome, Outcome::Survived | Outcome::Equivalent);
    let is_needed = header.stages_asked_for || mutants.iter().any(got_through);
    for absent in header.control.iter().filter(|stage| stage.result == StageResult::NotRun) {
        let message = format!("the stage `{}` is not run: {}", absent.stage, why(absent));
        let repair = "it neither catches nor passes any mutant: make it work, leave it out of `stages`, \
                      or go on without it with --allow stage-not-run";
        let finding = Diagnostic::warning(Code::StageNotRun, message, repair);
        if is_needed {
            report.leave_unchecked(None, finding, &header.allow);
        } else {
            report.add(None, [finding]);
        }
    }
    for mutant in mutants {
        let Some(broken) = mutant.stages.iter().find(|stage| stage.broke_down()) else { continue };
        let (stage, name) = (&broken.stage, &mutant.name);
        let message = format!("the stage `{stage}` could not run on `{name}`: {}", why(broken));
        let finding =
            Diagnostic::warning(Code::StageNotRun, message, "run that mutant again with --only");
        report.leave_unchecked(None, finding, &header.allow);
    }
}
