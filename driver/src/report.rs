//! What a command found, in a form that any front end can show.

use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_ir::rules::Obligation;
use allo_sim_ir::{Code, Data, Diagnostic, Failure, Position, Severity};
use allo_sim_sim::Ending;
use allo_sim_testbench::Slot;

use crate::figures::Figures;
use crate::stuck::Stuck;
use crate::{ClaimReport, Divergence, LoopSchedule, ProfileReport, ThroughputReport};

/// The most notes of one kind that a diagnostic has.
pub(crate) const SHOWN: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// What to call the design's file. A failure that concerns no one design has none.
    pub design: Option<String>,
    /// The IR that positions refer to.
    pub text: Arc<String>,
    /// The author's `file:line:column` for positions in the IR.
    pub locations: BTreeMap<Position, String>,
    pub top: Option<String>,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// Every dependence claim.
    pub claims: Vec<ClaimReport>,
    pub untested: crate::Untested,
    pub obligations: Vec<Obligation>,
    /// What `emit` printed, unless that went to a file.
    pub emitted: Option<String>,
    /// The calls that were made.
    pub calls: Vec<CallReport>,
    pub planned_calls: usize,
    /// The files that were written.
    pub written: Vec<String>,
    /// Every stream, once `size` has found depths.
    pub sizes: Option<Vec<StreamSize>>,
    pub throughput: Option<ThroughputReport>,
    /// Every loop, from a command that makes RTL. With dynamic shapes, they are the first call's.
    pub loops: Option<Vec<LoopSchedule>>,
    /// Once there is RTL to run: how many models were built, and not found in the cache.
    pub rtl_builds: Option<usize>,
    /// Present if the RTL is another tool's.
    pub vendor: Option<crate::VendorReport>,
    /// Present once there is C++ to run.
    pub csim: Option<crate::CsimReport>,
    /// The causes of the first deadlock or livelock.
    pub(crate) stuck: Vec<Stuck>,
    pub(crate) figures: Figures,
    /// The index in `findings` of each warning and note, by what makes two of them the same.
    seen: BTreeMap<(Code, Option<Position>, String), usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Finished,
    Accepted,
    Mismatch,
    Deadlock,
    Livelock,
    Fault,
    Refused,
    /// A campaign has mutants that no stage caught.
    Survivors,
    Invalid,
    Inconclusive,
    Error,
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// As it was first found.
    pub diagnostic: Diagnostic,
    /// The calls in which it was found. A finding about the design itself has none.
    pub calls: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct CallReport {
    pub verdict: Verdict,
    pub steps: u64,
    pub tokens: u64,
    /// What the design printed.
    pub printed: String,
    /// The keys of the outputs that were compared.
    pub checked: Vec<String>,
    /// How long the hardware took, or how far it came.
    pub cycles: Option<u64>,
    pub divergence: Option<Divergence>,
    pub profile: Option<ProfileReport>,
    /// The arguments, then the results, if the call finished and the job keeps them.
    pub values: Vec<(Slot, Data)>,
}

#[derive(Clone, Debug)]
pub struct StreamSize {
    pub name: String,
    /// Its depth in the IR.
    pub declared: usize,
    /// Its depth after the directives and `--depth`.
    pub given: usize,
    pub depth: usize,
    /// The most tokens that it held at `depth`.
    pub peak: usize,
    pub token_bits: u64,
}

impl Report {
    /// The limit of what RTL shows, for a report that has run some.
    pub fn caveat(&self) -> Option<&'static str> {
        if self.csim.is_some() {
            return Some(crate::CsimReport::CAVEAT);
        }
        let caveat = match self.vendor {
            Some(_) => "this RTL is compared at its ports, and not on the streams inside it",
            None => "this is allo-sim's own RTL: agreement with it does not certify a vendor's",
        };
        self.rtl_builds.map(|_| caveat)
    }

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

    pub fn location(&self, position: Option<Position>) -> Option<&str> {
        self.locations.get(&position?).map(String::as_str)
    }

    pub(crate) fn of(design: String) -> Self {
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
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Finished => "finished",
            Verdict::Accepted => "accepted",
            Verdict::Mismatch => "mismatch",
            Verdict::Deadlock => "deadlock",
            Verdict::Livelock => "livelock",
            Verdict::Fault => "fault",
            Verdict::Refused => "refused",
            Verdict::Survivors => "survivors",
            Verdict::Invalid => "invalid",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Error => "error",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Finished | Verdict::Accepted => 0,
            Verdict::Mismatch
            | Verdict::Deadlock
            | Verdict::Livelock
            | Verdict::Fault
            | Verdict::Refused
            | Verdict::Survivors => 1,
            Verdict::Invalid => 2,
            Verdict::Inconclusive => 3,
            Verdict::Error => 4,
        }
    }

    /// The one that stands for both, and `self` if neither is worse. A proved fault is worse than
    /// no proof.
    #[must_use]
    pub fn worse(self, other: Self) -> Self {
        let rank = |verdict: Self| [0, 3, 1, 2, 4].iter().position(|&it| it == verdict.exit_code());
        if rank(other) > rank(self) { other } else { self }
    }

    /// The verdict of several reports together.
    pub fn overall(reports: &[Report]) -> Self {
        reports.iter().map(|report| report.verdict).reduce(Self::worse).unwrap_or_default()
    }
}

impl From<Ending> for Verdict {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Finished => Verdict::Finished,
            Ending::Deadlock => Verdict::Deadlock,
            Ending::Livelock => Verdict::Livelock,
            Ending::Fault => Verdict::Fault,
            Ending::OutOfSteps | Ending::Interrupted => Verdict::Inconclusive,
        }
    }
}

impl Finding {
    pub fn severity(&self) -> &'static str {
        match self.diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

impl StreamSize {
    /// It takes a directive to give the stream this depth.
    pub fn is_changed(&self) -> bool {
        self.depth != self.declared || self.depth != self.given
    }
}

/// The digits of a name such as `pe_0_1` stay.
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
