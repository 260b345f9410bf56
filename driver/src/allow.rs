//! `--allow CODE` and `--deny warnings`, which change the severity of findings.

use allo_sim_ir::{Diagnostic, Severity, suggest};

use crate::{Job, Report, Verdict};

/// The faults that a run can go on after.
pub(crate) const FAULTS: &[&str] =
    &["uninitialised", "race", "past-dimension", "out-of-bounds", "division-by-zero", "loop-step"];

/// What leaves a command inconclusive unless it is allowed.
const UNCHECKED: &[&str] =
    &["faults-unchecked", "claims-unchecked", "rtl-timing", "rtl-unchecked", "stage-not-run"];

/// The warnings. Allowing one exempts it from `--deny warnings`.
const WARNINGS: &[&str] = &[
    "mixed-direction",
    "unwritten-stream",
    "loop-depth",
    "static-trip-count",
    "own-stream",
    "unread-stream",
    "dangling-port",
    "zero-depth",
    "shared-stateful",
    "consumer-first",
    "doubtful-claim",
    "missing-because",
    "ignored-distance",
    "claim-without-array",
    "signed-compare",
    "signed-index",
    "signed-division",
    "signed-to-fixed",
    "signed-cast",
    "lost-sign",
    "floor-division",
    "long-shift",
    "index-overflow",
    "shift-overflow",
    "narrowed-divisor",
    "wide-to-float",
    "one-bit-cast",
    "folded-constant",
    "float32-literal",
    "rounded-constant",
    "max-pool-from-zero",
    "shared-array",
    "dropped-directive",
    "unused-array",
    "only-inputs-expected",
    "input-rounded",
    "output-rounded",
    "contradicted-claim",
    "leftover-tokens",
    "print-limit",
    "not-equivalent",
];

/// Parses the value of `--allow`.
pub fn allowable(code: &str) -> Result<String, String> {
    let codes = [FAULTS, UNCHECKED, WARNINGS].concat();
    if codes.contains(&code) {
        return Ok(code.into());
    }
    let help = suggest(code, &codes, "codes that can be allowed");
    Err(format!("no command can go on after a finding with this code; {help}"))
}

impl Job {
    pub fn allows(&self, code: &str) -> bool {
        self.allow.iter().any(|allowed| allowed == code)
    }

    /// Makes `diagnostic` an error if it is a warning that the job denies, and says whether it did.
    pub(crate) fn deny(&self, diagnostic: &mut Diagnostic) -> bool {
        let is_denied = self.deny_warnings
            && diagnostic.severity == Severity::Warning
            && !self.allows(diagnostic.code);
        if is_denied {
            let error = Diagnostic { severity: Severity::Error, ..diagnostic.clone() };
            *diagnostic = error.with_note("`--deny warnings` makes this an error", None);
        }
        is_denied
    }

    /// Fails `report` for each denied warning: as a fault if a call that was made gave it.
    pub(crate) fn deny_all(&self, report: &mut Report) {
        for finding in &mut report.findings {
            if !self.deny(&mut finding.diagnostic) {
                continue;
            }
            let mut verdict = Verdict::Refused;
            for &index in &finding.calls {
                if let Some(call) = report.calls.get_mut(index) {
                    verdict = Verdict::Fault;
                    call.verdict = call.verdict.worse(verdict);
                }
            }
            report.verdict = report.verdict.worse(verdict);
        }
    }
}

impl Report {
    /// Adds that something could not be checked. The verdict is then `inconclusive`, unless `allow` has
    /// the finding's code.
    pub fn leave_unchecked(
        &mut self,
        call: Option<usize>,
        mut finding: Diagnostic,
        allow: &[String],
    ) {
        finding.severity = Severity::Warning;
        if !allow.iter().any(|allowed| allowed == finding.code) {
            finding.severity = Severity::Error;
            self.verdict = self.verdict.worse(Verdict::Inconclusive);
            if let Some(call) = call.and_then(|index| self.calls.get_mut(index)) {
                call.verdict = call.verdict.worse(Verdict::Inconclusive);
            }
        }
        self.add(call, [finding]);
    }
}
