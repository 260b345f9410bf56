//! From the report of a command to what a stage has to say.

use std::collections::BTreeMap;

use allo_sim_driver::{CallFiles, Finding, Report};
use allo_sim_ir::Severity;

use crate::{Evidence, STATIC, StageResult};

pub(super) const REFUSED: &str = "the static rules refuse it";

/// `calls` are those that the command was given.
pub(super) fn of(stage: &str, report: &Report, calls: &[CallFiles]) -> Evidence {
    let with =
        |severity| report.findings.iter().filter(move |it| it.diagnostic.severity == severity);
    // Every command repeats what the static rules say.
    let warnings = with(Severity::Warning).filter(|it| stage == STATIC || !it.calls.is_empty());
    let warnings =
        warnings.map(|it| (it.diagnostic.code.name().into(), it.diagnostic.message.clone()));
    let mut evidence =
        Evidence { warnings: warnings.collect(), ..Evidence::new(stage, report.verdict.into()) };
    if evidence.result == StageResult::Passed {
        evidence.cycles =
            report.calls.iter().filter_map(|call| call.cycles).reduce(u64::saturating_add);
        return evidence;
    }
    let failed = report.calls.iter().position(|call| call.verdict == report.verdict);
    let is_about = |it: &&Finding| failed.is_none_or(|call| it.calls.contains(&call));
    let cause = with(Severity::Error).find(is_about).or(with(Severity::Error).next());
    let input = failed.and_then(|call| calls.get(call)?.input.as_ref());
    Evidence {
        call: input.map(|path| path.display().to_string()),
        code: Some(cause.map_or(report.verdict.name(), |it| it.diagnostic.code.name()).into()),
        message: cause.map(|it| it.diagnostic.message.clone()),
        line: cause.and_then(|it| Some(it.diagnostic.position?.line)),
        ..evidence
    }
}

/// One more suite, after some that passed.
pub(super) fn join(mut earlier: Evidence, next: Evidence) -> Evidence {
    earlier.warnings.extend(next.warnings);
    let cycles = next.cycles.map(|cycles| cycles.saturating_add(earlier.cycles.unwrap_or(0)));
    Evidence { cycles, warnings: earlier.warnings, ..next }
}

/// Keeps the warnings that are new, and holds a pass to what else the campaign demands.
pub(super) fn against(
    mut found: Evidence,
    control: &Evidence,
    is_denied: impl Fn(&String) -> bool,
    max_slowdown: Option<f64>,
) -> Evidence {
    // Lines move and numbers change, so one warning stands for any other of its code.
    let mut spare = BTreeMap::<&str, usize>::new();
    for known in control.warnings.iter().filter(|it| !found.warnings.contains(it)) {
        *spare.entry(&known.0).or_default() += 1;
    }
    found.warnings.retain(|it| {
        !control.warnings.contains(it)
            && spare.get_mut(&*it.0).filter(|it| **it > 0).map(|it| *it -= 1).is_none()
    });
    let slower = max_slowdown.zip(found.cycles.zip(control.cycles));
    let slower = slower.filter(|&(factor, (ours, theirs))| ours as f64 > factor * theirs as f64);
    let denied = found.warnings.iter().find(|(code, _)| is_denied(code));
    let (result, (code, message)) = match (denied, slower) {
        _ if found.result != StageResult::Passed => return found,
        (Some(warning), _) => (StageResult::Warning, warning.clone()),
        (_, Some((_, (ours, theirs)))) => {
            let message = format!("it takes {ours} cycles, and the control {theirs}");
            (StageResult::Slower, ("slower".into(), message))
        }
        _ => return found,
    };
    Evidence { result, code: Some(code), message: Some(message), ..found }
}
