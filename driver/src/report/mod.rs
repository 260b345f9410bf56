//! What a command found, in a form that any front end can show. The fields are the keys of the JSON.

pub use claims::{ClaimReport, ClaimTest};
pub use coverage::{
    BranchCoverage, Coverage, CoverageReport, LineCoverage, ProbeCoverage, StreamCoverage, Tally,
};
pub use finding::Finding;
pub(crate) use finding::{reason, unexplained};
pub use hardware::{Divergence, DivergencePlace, ModelKind, ModelReport, VendorPorts};
pub use loops::{LoopSchedule, UnitResources};
pub use place::{fill_locations, placed};
pub use profile::{ChainLink, ProfileReport, StreamUse, UnitUse};
pub use proof::ProofReport;
pub use ranges::VariableRange;
pub use search::{Change, FuzzReport, SearchReport, StreamPeak, UntakenBranch};
pub use sizing::{StreamSize, ThroughputReport, TradePoint};
pub use verdict::Verdict;

mod claims;
mod coverage;
mod figures;
mod finding;
mod hang;
mod hardware;
mod json;
mod loops;
mod place;
mod profile;
mod proof;
mod ranges;
mod search;
mod sizing;
mod verdict;

use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_ir::rules::Obligation;
use allo_sim_ir::{
    Code, Data, Design, Diagnostic, Failure, Position, Severity, SourceLocation, SourceMap,
};
use allo_sim_sim::{CycleCost, Outcome, Traffic};
use allo_sim_testbench::{CallTimeline, Slot};
use serde::Serialize;

use self::hang::HangCause;
use crate::WrongToken;

/// The most notes of one kind that a diagnostic has.
pub(crate) const SHOWN: usize = 12;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    /// What to call the design's file. A failure that concerns no one design has none.
    pub design: Option<String>,
    pub top: Option<String>,
    #[serde(rename = "diagnostics", with = "finding")]
    pub findings: Vec<Finding>,
    /// The calls that were made.
    pub calls: Vec<CallReport>,
    /// Every dependence claim.
    pub claims: Vec<ClaimReport>,
    #[serde(serialize_with = "finding::obligations")]
    pub obligations: Vec<Obligation>,
    /// Whether the design can hang. Only `check` gives an answer that is neither a proof nor a refutation.
    #[serde(flatten)]
    pub proof: Option<ProofReport>,
    /// The files that were written.
    pub written: Vec<String>,
    /// The causes of the first deadlock or livelock.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stuck: Vec<HangCause>,
    /// What `emit` printed, unless that went to a file.
    #[serde(rename = "text", skip_serializing_if = "Option::is_none")]
    pub emitted: Option<String>,
    /// Every loop, from a command that makes RTL. With dynamic shapes, they are the first call's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops: Option<Vec<LoopSchedule>>,
    /// Every unit, from the same commands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<UnitResources>>,
    #[serde(flatten)]
    pub model: Option<ModelReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput: Option<ThroughputReport>,
    /// What the depths that `size` found cost in hardware.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "sizing::cycle_cost")]
    pub cycle_cost: Option<CycleCost>,
    /// Every stream, once `size` has found depths.
    #[serde(flatten, with = "sizing")]
    pub sizes: Option<Vec<StreamSize>>,
    #[serde(flatten)]
    pub fuzzed: Option<FuzzReport>,
    /// Every variable that was given a value, from a run that looks for overflow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranges: Option<Vec<VariableRange>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<CoverageReport>,

    /// The IR that positions refer to.
    #[serde(skip)]
    pub text: Arc<String>,
    /// Where in the author's source the positions in the IR came from.
    #[serde(skip)]
    pub locations: SourceMap,
    #[serde(skip)]
    pub planned_calls: usize,
    #[serde(skip)]
    pub untested: Untested,
    #[serde(skip)]
    pub(crate) figures: Figures,
    /// The index in `findings` of each warning and note, by what makes two of them the same.
    #[serde(skip)]
    seen: BTreeMap<(Code, Option<Position>, String), usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CallReport {
    pub verdict: Verdict,
    pub steps: u64,
    pub tokens: u64,
    /// The keys of the outputs and streams that were compared.
    pub checked: Vec<String>,
    /// What the design printed.
    pub printed: String,
    /// How long the hardware took, or how far it came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<ProfileReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Divergence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_wrong: Option<WrongToken>,
    /// The tokens of each stream, if the job keeps them. Of a unit alone, these are all its outputs.
    #[serde(skip)]
    pub recorded: Vec<(Slot, Data)>,
    /// The arguments, then the results, if the call finished and the job keeps them.
    #[serde(skip)]
    pub values: Vec<(Slot, Data)>,
}

/// What a plain run could have tested, and did not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Untested {
    pub claims: bool,
    /// The design probes, and one order of its units was tried.
    pub orders: bool,
}

/// What a page draws. It is empty unless the job asks for figures.
#[derive(Clone, Debug, Default)]
pub(crate) struct Figures {
    netlist: Option<serde_json::Value>,
    /// Each stream's tokens, by call.
    pub(crate) traffic: BTreeMap<usize, Vec<Traffic>>,
    pub(crate) timelines: BTreeMap<usize, CallTimeline>,
}

impl Report {
    /// The report of a command that could not start.
    pub fn failed(failure: Failure) -> Self {
        let mut report = Self::default();
        report.fail(failure);
        report
    }

    /// The report of a command that was stopped where no engine could say more.
    pub fn interrupted(stage: &str) -> Self {
        let mut report = Self::default();
        report.interrupt(stage);
        report
    }

    /// Adds that the command was stopped during `stage`. What it has proved stands.
    pub(crate) fn interrupt(&mut self, stage: &str) {
        self.verdict = self.verdict.worse(Verdict::Inconclusive);
        let (message, repair) =
            (format!("interrupted while {stage}"), "run it again, and let it finish");
        self.add(None, [Diagnostic::error(Code::Interrupted, message, repair)]);
    }

    pub fn fail(&mut self, failure: Failure) {
        let (verdict, diagnostics) = match failure {
            Failure::Invalid(diagnostic) => (Verdict::Invalid, vec![*diagnostic]),
            Failure::Tool(diagnostic) => (Verdict::Error, vec![*diagnostic]),
            Failure::Refused(diagnostics) => (Verdict::Refused, diagnostics),
            Failure::Internal(message) => {
                let repair = "unless the machine ran out of memory, threads or disk, this is a bug \
                              in allo-sim: please report it with the design";
                (Verdict::Error, vec![Diagnostic::error(Code::Internal, message, repair)])
            }
        };
        self.verdict = verdict;
        self.add(None, diagnostics);
    }

    pub fn location(&self, position: Option<Position>) -> Option<&SourceLocation> {
        self.locations.get(position?)
    }

    pub fn of(design: String) -> Self {
        Self { design: Some(design), ..Self::default() }
    }

    /// Adds what one step found. A warning or note that an earlier step gave at the same place,
    /// perhaps with other numbers, is kept once.
    pub fn add(&mut self, call: Option<usize>, found: impl IntoIterator<Item = Diagnostic>) {
        let earlier = self.findings.len();
        for diagnostic in found {
            if diagnostic.severity != Severity::Error {
                let key =
                    (diagnostic.code, diagnostic.position, without_numbers(&diagnostic.message));
                let index = *self.seen.entry(key).or_insert(self.findings.len());
                if index < earlier {
                    let calls = &mut self.findings[index].calls;
                    calls.extend(call.filter(|call| calls.last() != Some(call)));
                    continue;
                }
            }
            self.findings.push(Finding { diagnostic, calls: call.into_iter().collect() });
        }
    }

    /// Adds a finding of one call, before any error that it may have caused.
    pub(crate) fn lead_with(&mut self, call: usize, diagnostic: Diagnostic) {
        let first_error = self.findings.iter().position(|it| it.diagnostic.is_error());
        let place = first_error.unwrap_or(self.findings.len());
        self.findings.insert(place, Finding { diagnostic, calls: vec![call] });
        self.seen.values_mut().filter(|index| **index >= place).for_each(|index| *index += 1);
    }

    /// Takes back the findings that have `code`.
    pub(crate) fn remove(&mut self, code: Code) {
        while let Some(gone) = self.findings.iter().position(|it| it.diagnostic.code == code) {
            self.findings.remove(gone);
            self.seen.retain(|_, index| *index != gone);
            self.seen.values_mut().filter(|index| **index > gone).for_each(|index| *index -= 1);
        }
    }

    /// The verdict of several reports together.
    pub fn overall_verdict(reports: &[Report]) -> Verdict {
        reports.iter().map(|report| report.verdict).reduce(Verdict::worse).unwrap_or_default()
    }

    /// The outputs that the model does not show, by their places among the slots.
    pub fn unknown_outputs(&self) -> &[usize] {
        match &self.model {
            Some(ModelReport { kind: ModelKind::VendorRtl(ports), .. }) => &ports.unknown,
            _ => &[],
        }
    }

    /// Says `why` no token inside a vendor's RTL is compared.
    pub(crate) fn leave_tokens_uncompared(&mut self, why: &str) {
        if let Some(ModelReport { kind: ModelKind::VendorRtl(ports), .. }) = &mut self.model {
            ports.compared_tokens = 0;
        }
        let repair = "`try_get` and `try_put` can be followed, in a unit that does nothing else with that stream";
        self.note(Code::RtlUnmatched, format!("only outputs are compared: {why}"), repair);
    }

    /// Gives `verdict` to the command and to call `index`, unless they have a worse one.
    pub(crate) fn fail_call(&mut self, index: Option<usize>, verdict: Verdict) {
        if let Some(call) = index.and_then(|index| self.calls.get_mut(index)) {
            call.verdict = call.verdict.worse(verdict);
        }
        self.verdict = self.verdict.worse(verdict);
    }

    /// Adds a note that concerns no one call.
    pub(crate) fn note(&mut self, code: Code, message: impl Into<String>, repair: &str) {
        self.add(None, [Diagnostic::note(code, message, repair)]);
    }

    /// Adds one model that is about to run.
    pub(crate) fn count_model(&mut self, kind: ModelKind, was_cached: bool) {
        self.model.get_or_insert(ModelReport { kind, builds: 0 }).builds +=
            usize::from(!was_cached);
    }

    /// The first call that is proved never to finish.
    pub(crate) fn hung_call(&self) -> Option<usize> {
        self.stuck.first().map(|cause| cause.call)
    }

    /// Keeps the causes of `outcome`, if it is the first that is proved never to finish.
    pub(crate) fn add_hang(&mut self, design: &Design, call: usize, outcome: &Outcome) {
        if self.stuck.is_empty() && outcome.ending.is_hang() {
            let cause = |cycle| HangCause::new(design, call, cycle);
            self.stuck = outcome.wait_cycles.iter().map(cause).collect();
        }
    }
}

/// The words of `message` that are not numbers. The digits of a name such as `pe_0_1` stay.
fn without_numbers(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = words.filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
    // A count also decides whether its noun is a plural.
    words.map(|word| if word == "tokens" { "token" } else { word }).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_that_repeats_over_calls_is_kept_once_and_errors_always() {
        let mut report = Report::default();
        for call in 0..3 {
            let left = |stream| {
                Diagnostic::warning(Code::LeftoverTokens, format!("{call} in {stream}"), "")
            };
            report.add(
                Some(call),
                [left("s_0"), left("s_1"), Diagnostic::error(Code::Mismatch, "bad", "")],
            );
        }
        let found = report.findings.iter().map(|it| (&it.diagnostic.message[..], &it.calls[..]));
        let all: &[usize] = &[0, 1, 2];
        let wanted =
            [("0 in s_0", all), ("0 in s_1", all), ("bad", &[0]), ("bad", &[1]), ("bad", &[2])];
        assert_eq!(found.collect::<Vec<_>>(), wanted);
    }
}
