//! From the report of a command to what a stage has to say.

use std::collections::BTreeMap;

use allo_sim_driver::{CallFiles, Finding, Input, Report};
use allo_sim_ir::{Code, Severity};

use crate::record::NamedCode;
use crate::{Evidence, STATIC, StageResult, Warning};

pub(super) const REFUSED: &str = "the static rules refuse it";

/// `calls` are the calls that the command was given.
pub(super) fn of(stage: &str, report: &Report, calls: &[CallFiles]) -> Evidence {
    let with = |severity| {
        report.findings.iter().filter(move |finding| finding.diagnostic.severity == severity)
    };
    let mut evidence = Evidence::new(stage, report.verdict.into());
    for Finding { diagnostic, calls } in with(Severity::Warning) {
        // Every command repeats what the static rules say.
        if stage == STATIC || !calls.is_empty() {
            let (code, message) = (NamedCode(diagnostic.code), diagnostic.message.clone());
            evidence.warnings.push(Warning { code, message });
        }
    }
    if evidence.result == StageResult::Passed {
        evidence.cycles =
            report.calls.iter().filter_map(|call| call.cycles).reduce(u64::saturating_add);
        return evidence;
    }
    let failed = report.calls.iter().position(|call| call.verdict == report.verdict);
    let is_about = |finding: &&Finding| failed.is_none_or(|call| finding.calls.contains(&call));
    let cause = with(Severity::Error).find(is_about).or(with(Severity::Error).next());
    let cause = cause.map(|finding| &finding.diagnostic);
    Evidence {
        call: failed.and_then(|call| calls.get(call)?.input.as_ref()).map(Input::name),
        code: Some(cause.map_or(report.verdict.to_string(), |cause| cause.code.to_string())),
        message: cause.map(|cause| cause.message.clone()),
        line: cause.and_then(|cause| Some(cause.position?.line)),
        location: cause
            .and_then(|cause| report.locations.get(cause.position?))
            .map(ToString::to_string),
        ..evidence
    }
}

/// Adds the evidence of the `next` suite to that of the `earlier` ones, which passed.
pub(super) fn join(mut earlier: Evidence, next: Evidence) -> Evidence {
    earlier.warnings.extend(next.warnings);
    let cycles = next.cycles.map(|cycles| cycles.saturating_add(earlier.cycles.unwrap_or(0)));
    Evidence { cycles, warnings: earlier.warnings, ..next }
}

/// Keeps the warnings that are new, and holds a pass to what else the campaign demands.
pub(super) fn against(
    mut found: Evidence,
    control: &Evidence,
    is_denied: impl Fn(Code) -> bool,
    max_slowdown: Option<f64>,
) -> Evidence {
    // Lines move and numbers change, so a warning of the control stands for any other of its code.
    let mut unmatched = BTreeMap::<NamedCode, usize>::new();
    for warning in control.warnings.iter().filter(|warning| !found.warnings.contains(warning)) {
        *unmatched.entry(warning.code).or_default() += 1;
    }
    found.warnings.retain(|warning| !control.warnings.contains(warning));
    found.warnings.retain(|warning| match unmatched.get_mut(&warning.code) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    });
    if found.result != StageResult::Passed {
        return found;
    }
    if let Some(warning) = found.warnings.iter().find(|warning| is_denied(warning.code.0)) {
        found.result = StageResult::Warning;
        found.code = Some(warning.code.0.name().into());
        found.message = Some(warning.message.clone());
    } else if let (Some(factor), Some(ours), Some(theirs)) =
        (max_slowdown, found.cycles, control.cycles)
        && ours as f64 > factor * theirs as f64
    {
        found.result = StageResult::Slower;
        found.code = Some(found.result.to_string());
        found.message = Some(format!("it takes {ours} cycles, and the control {theirs}"));
    }
    found
}
