//! A campaign as JUnit XML: a test case for the campaign itself, and one for each mutant.

use std::time::Duration;

use allo_sim_driver::Verdict;
use allo_sim_ir::{Code, Failure, Severity};
use allo_sim_mutants::{Header, Outcome, Record, Results};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus};

use super::matrix;
use crate::text::one_line;

pub fn junit(results: &Results) -> Result<String, Failure> {
    let mut report = results.report.clone();
    report.design = Some("(control)".into());
    // What the mutants have to answer for is in their own cases.
    let is_own = |code| code != Code::Unbuildable;
    let mut findings = report.findings.iter().map(|it| &it.diagnostic);
    if !findings.any(|it| it.severity == Severity::Error && is_own(it.code)) {
        report.verdict = Verdict::Finished;
    }
    let mutants =
        results.header.iter().flat_map(|header| results.mutants.iter().map(|it| case(header, it)));
    crate::junit::of_cases(
        [crate::junit::case(&report, Duration::ZERO)].into_iter().chain(mutants),
        None,
    )
}

/// A test passes when its mutant is caught, or is proved to be harmless.
fn case(header: &Header, mutant: &Record) -> TestCase {
    let status = match mutant.outcome {
        Outcome::Caught => TestCaseStatus::success(),
        outcome if outcome.is_proved() => TestCaseStatus::success(),
        Outcome::Survived => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ if mutant.needs_correcting() => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    let mut case = TestCase::new(one_line(&mutant.name), status);
    let why = mutant.because.as_ref().unwrap_or(&mutant.what);
    let mut message = format!("{}: {why}", matrix::outcome(mutant));
    let place = mutant.location.as_deref().map(matrix::file_and_line);
    if let Some((file, line)) = place.and_then(|place| place.rsplit_once(':')) {
        message += &format!(", at {file}:{line}");
        message.extend(mutant.source.as_ref().map(|source| format!(": {source}")));
        case.extra.extend([("file".into(), one_line(file).into()), ("line".into(), line.into())]);
    }
    case.status.set_type(mutant.outcome.to_string()).set_message(one_line(&message));
    // A case that passes has no message.
    if mutant.outcome.is_proved() {
        case.add_properties([
            ("outcome".into(), mutant.outcome.to_string()),
            ("because".to_owned(), one_line(why)),
        ]);
    }
    case.set_classname(format!("allo-sim.{}", one_line(&mutant.kind)));
    case.set_system_out(matrix::details(header, mutant, usize::MAX));
    case
}
