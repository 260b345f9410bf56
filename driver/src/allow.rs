//! `--allow CODE` and `--deny warnings`, which change the severity of findings.

use allo_sim_ir::{Code, Diagnostic, Severity, suggest};

use crate::{Report, Verdict};

/// Parses the value of `--allow`.
pub fn allowable(name: &str) -> Result<Code, String> {
    Code::named(name).filter(|code| code.allowance().is_some()).ok_or_else(|| {
        let allowable = Code::ALL.iter().filter(|code| code.allowance().is_some());
        let names: Vec<&str> = allowable.map(|code| code.name()).collect();
        let help = suggest(name, &names, "codes that can be allowed");
        format!("no command can go on after a finding with this code; {help}")
    })
}

/// Makes `diagnostic` an error if it is a warning that is not allowed, and says whether it did.
pub(crate) fn deny(diagnostic: &mut Diagnostic, allow: &[Code]) -> bool {
    let is_denied = diagnostic.severity == Severity::Warning && !allow.contains(&diagnostic.code);
    if is_denied {
        let error = Diagnostic { severity: Severity::Error, ..diagnostic.clone() };
        *diagnostic = error.with_note("`--deny warnings` makes this an error", None);
    }
    is_denied
}

/// Fails `report` for each warning that is not allowed: as a fault if a call that was made gave it.
pub(crate) fn deny_all(report: &mut Report, allow: &[Code]) {
    for finding in &mut report.findings {
        if !deny(&mut finding.diagnostic, allow) {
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

impl Report {
    /// Adds that something could not be checked. The verdict is then `inconclusive`, unless `allow` has
    /// the finding's code.
    pub fn leave_unchecked(
        &mut self,
        call: Option<usize>,
        mut finding: Diagnostic,
        allow: &[Code],
    ) {
        finding.severity = Severity::Warning;
        if !allow.contains(&finding.code) {
            finding.severity = Severity::Error;
            self.verdict = self.verdict.worse(Verdict::Inconclusive);
            if let Some(call) = call.and_then(|index| self.calls.get_mut(index)) {
                call.verdict = call.verdict.worse(Verdict::Inconclusive);
            }
        }
        self.add(call, [finding]);
    }
}
