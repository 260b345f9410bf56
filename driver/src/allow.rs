//! `--allow CODE` and `--deny warnings`, which change the severity of findings.

use allo_sim_ir::{Code, Diagnostic, Severity, suggest};

use crate::{Job, Report, Verdict};

/// Parses the value of `--allow`.
pub fn allowable(name: &str) -> Result<Code, String> {
    Code::named(name).filter(|code| code.allowance().is_some()).ok_or_else(|| {
        let allowable = Code::ALL.iter().filter(|code| code.allowance().is_some());
        let names: Vec<&str> = allowable.map(|code| code.name()).collect();
        let help = suggest(name, &names, "codes that can be allowed");
        format!("no command can go on after a finding with this code; {help}")
    })
}

impl Job {
    /// Makes `diagnostic` an error if it is a warning that the job denies, and says whether it did.
    pub(crate) fn deny(&self, diagnostic: &mut Diagnostic) -> bool {
        let is_denied = self.deny_warnings
            && diagnostic.severity == Severity::Warning
            && !self.allow.contains(&diagnostic.code);
        if is_denied {
            diagnostic.severity = Severity::Error;
            diagnostic.add_note("`--deny warnings` makes this an error", None);
        }
        is_denied
    }

    /// Fails `report` for each warning that the job denies: as a fault if a call that was made gave it.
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
    pub fn leave_unchecked(&mut self, call: Option<usize>, found: Diagnostic, allow: &[Code]) {
        let severity =
            if allow.contains(&found.code) { Severity::Warning } else { Severity::Error };
        if severity == Severity::Error {
            self.fail_call(call, Verdict::Inconclusive);
        }
        self.add(call, [Diagnostic { severity, ..found }]);
    }
}
