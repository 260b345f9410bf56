//! Reports as JUnit XML: one test case for each design.

use std::time::Duration;

use allo_sim_driver::{Report, Verdict};
use allo_sim_ir::{Failure, Severity};
use annotate_snippets::Renderer;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::diagnostics;
use crate::text::printable;

const NAME: &str = "allo-sim";

pub fn render(reports: &[Report], times: &[Duration]) -> Result<String, Failure> {
    let cases = reports.iter().zip(times).map(|(report, time)| case(report, *time));
    of_cases(cases, Some(times.iter().sum()))
}

pub(crate) fn of_cases(
    cases: impl Iterator<Item = TestCase>,
    time: Option<Duration>,
) -> Result<String, Failure> {
    let mut suite = TestSuite::new(NAME);
    suite.add_test_cases(cases);
    let mut junit = quick_junit::Report::new(NAME);
    junit.time = time;
    junit.add_test_suite(suite);
    junit.to_string().map_err(|error| Failure::Internal(error.to_string()))
}

/// A faulty design is a failure. A run that proved nothing is an error, and never a pass.
pub(crate) fn case(report: &Report, time: Duration) -> TestCase {
    let text = diagnostics::render(report, &Renderer::plain(), usize::MAX);
    let name = printable(report.design.as_deref().unwrap_or(NAME));
    let mut case = TestCase::new(name, TestCaseStatus::success());
    case.set_classname(NAME).set_time(time);
    let kind = match report.verdict {
        Verdict::Finished | Verdict::Accepted if text.is_empty() => return case,
        Verdict::Finished | Verdict::Accepted => return case.set_system_err(text).clone(),
        Verdict::Invalid | Verdict::Inconclusive | Verdict::Error => NonSuccessKind::Error,
        _ => NonSuccessKind::Failure,
    };
    let verdict = report.verdict.to_string();
    let cause = report.findings.iter().find(|it| it.diagnostic.severity == Severity::Error);
    let message = cause.map_or(&verdict, |cause| &cause.diagnostic.message);
    case.status = TestCaseStatus::non_success(kind);
    case.status.set_type(&*verdict).set_message(printable(message)).set_description(text);
    case
}
