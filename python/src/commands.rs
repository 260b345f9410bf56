//! The commands, for Python.

use allo_sim_commands::{
    Action, CheckArgs, Command, CosimArgs, EmitArgs, FuzzArgs, MutateArgs, Pages, RunArgs,
    SizeArgs, Task, from_keywords, tasks, usage,
};
use allo_sim_driver::{CallFiles, Job, Progress, Report};
use allo_sim_ir::Failure;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::coverage::Coverage;
use crate::inputs::{self, Array, Campaign, Design, Files};
use crate::report::RawReport;
use crate::signals::Signals;

#[allow(clippy::too_many_arguments, reason = "these are the parameters of a Python function")]
#[pyfunction(signature = (command, design, options, calls, expected, files = None, coverage = None))]
pub(crate) fn perform(
    py: Python<'_>,
    command: &str,
    design: Design,
    options: &str,
    calls: Vec<Vec<Array>>,
    expected: Vec<Vec<Array>>,
    files: Option<Files>,
    coverage: Option<&Coverage>,
) -> PyResult<RawReport> {
    let work = |progress: &Progress| {
        let mut job = design.job()?;
        for (k, arrays) in calls.iter().enumerate() {
            let input = Some(inputs::arguments(format!("<call {k}>"), arrays)?);
            let outputs = expected.get(k).map_or(&[][..], Vec::as_slice);
            let expect = inputs::expected(format!("<call {k} by default>"), outputs)?;
            job.calls.push(CallFiles { input, expect, output: None });
        }
        if let Some(files) = &files {
            files.add_to(&mut job);
        }
        let (mut task, mut pages) = match command {
            RunArgs::NAME => prepare::<RunArgs>(job, options),
            CosimArgs::NAME => prepare::<CosimArgs>(job, options),
            FuzzArgs::NAME => prepare::<FuzzArgs>(job, options),
            SizeArgs::NAME => prepare::<SizeArgs>(job, options),
            EmitArgs::NAME => prepare::<EmitArgs>(job, options),
            CheckArgs::NAME => prepare::<CheckArgs>(job, options),
            _ => Err(Failure::Internal(format!("there is no command `{command}`"))),
        }?;
        if let Action::Run(options) = &mut task.action {
            options.coverage |= coverage.is_some();
        }
        let mut report = progress.attend(|| task.perform(progress));
        if let Some((total, measured)) = coverage.zip(report.coverage.as_ref()) {
            total.0.lock().add(measured.files.clone());
        }
        pages.add(&mut report);
        Ok(report)
    };
    let (signals, progress) = Signals::new();
    let report = py.detach(|| signals.heed(|| work(&progress)))?;
    Ok(RawReport::of(py, &report.unwrap_or_else(Report::failed)))
}

/// Runs `campaign`, or merges `parts` if there are any. Also returns the text of the results file.
#[pyfunction]
pub(crate) fn mutate(
    py: Python<'_>,
    campaign: Campaign,
    options: &str,
    parts: Vec<String>,
) -> PyResult<(RawReport, Option<String>)> {
    let signals = Signals::default();
    let work = || {
        let options: MutateArgs = from_keywords(inputs::dictionary(options)?)?;
        let mut results = if parts.is_empty() {
            options.run(campaign.source()?, |_| signals.ask())
        } else {
            options.merge_texts(campaign.source()?, parts)
        };
        options.write_reports(&mut results);
        let summary = options.summary(&results, None);
        Ok((RawReport::new(&results.report, &results.to_json(), &summary), results.to_text()))
    };
    let done = py.detach(|| signals.heed(work))?;
    Ok(done.unwrap_or_else(|failure| (RawReport::of(py, &Report::failed(failure)), None)))
}

/// Writes a dictionary as TOML. The report says why if that cannot be done.
#[pyfunction(name = "toml")]
pub(crate) fn to_toml(py: Python<'_>, json: &str) -> (Option<String>, Option<RawReport>) {
    let text = inputs::dictionary(json).and_then(|table| {
        let repair = "give only strings, numbers, booleans, lists and dictionaries";
        toml::to_string(&table).map_err(|_| usage(format!("TOML cannot hold {json}"), repair))
    });
    match text {
        Ok(text) => (Some(text), None),
        Err(failure) => (None, Some(RawReport::of(py, &Report::failed(failure)))),
    }
}

pub(crate) fn prepare<C: Command + DeserializeOwned>(
    job: Job,
    options: &str,
) -> Result<(Task, Pages), Failure> {
    let command: C = from_keywords(inputs::dictionary(options)?)?;
    let jobs = vec![job];
    let pages = Pages::new(&command, &jobs);
    Ok((tasks(&command, jobs, &pages, None)?.remove(0), pages))
}
