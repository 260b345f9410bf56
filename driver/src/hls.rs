//! The projects that `emit` writes for HLS tools.

use std::collections::BTreeMap;

use allo_sim_emit::{HlsOptions, HlsProject, HlsTool, TestbenchCall};
use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use allo_sim_sim::{Ending, Options, Outcome};

use crate::conclude::run_and_conclude;
use crate::plan::Plan;
use crate::report::Report;
use crate::runner::Runner;

/// The project for one variant of the design. What the target warns of goes in `report`.
pub(crate) fn project(
    plan: &Plan,
    variant: usize,
    tool: HlsTool,
    report: &mut Report,
) -> Result<HlsProject, Failure> {
    let design = &plan.variants[variant].design;
    let options = HlsOptions { has_calls: !plan.calls.is_empty(), ..plan.directives.hls.clone() };
    let timed =
        (tool != HlsTool::Catapult).then(|| timed(plan, variant, report)).transpose()?.flatten();
    let design = timed.as_ref().unwrap_or(design);
    let mut project = allo_sim_emit::hls(design, &report.obligations, tool, &options)?;
    report.add(None, std::mem::take(&mut project.warnings));
    Ok(project)
}

/// The design with the loops that a timed run has, unless it is over a limit of allo-sim's hardware.
fn timed(plan: &Plan, variant: usize, report: &mut Report) -> Result<Option<Design>, Failure> {
    let design = &plan.variants[variant].design;
    let error = match plan.schedule(variant).and_then(|it| allo_sim_emit::as_timed(design, &it)) {
        Ok(timed) => return Ok(Some(timed)),
        Err(Failure::Invalid(error)) => *error,
        Err(Failure::Refused(mut errors)) => errors.remove(0),
        Err(failure) => return Err(failure),
    };
    let message = format!(
        "the C++ leaves the shape of its loops to Vitis, since allo-sim cannot time this design: {}",
        error.message
    );
    report
        .add(None, [Diagnostic::note(Code::UntimedCpp, message, error.repair).at(error.position)]);
    Ok(None)
}

/// The files of the project, with the job's calls and the outputs that the simulator gives them.
/// Those calls go in `report`, with the verdict of any that does not finish.
pub(crate) fn files(
    tool: HlsTool,
    plan: &Plan,
    report: &mut Report,
) -> Result<BTreeMap<String, String>, Failure> {
    if let Some(other) = plan.calls.iter().position(|call| call.variant != 0) {
        let message =
            format!("calls 0 and {other} have different shapes, and one project has one set");
        let repair = "emit a project for each set of shapes";
        return Err(Diagnostic::error(Code::Usage, message, repair).invalid());
    }
    let (design, mut files) = (plan.design(), project(plan, 0, tool, report)?.files);
    let zeros = plan.zeros();
    let mut calls = Vec::new();
    let keep = |index: usize, outcome: &Outcome| {
        let expected = Some(outcome.values().cloned().collect());
        calls.push(TestbenchCall { arguments: &plan.calls[index].arguments, expected });
    };
    let mut runner = Runner::new(plan, Options::default());
    if run_and_conclude(plan, &mut runner, keep, report)? != Ending::Finished {
        return Ok(BTreeMap::new());
    }
    if calls.is_empty() {
        let message = "no --input was given, so the testbench has nothing to check, and the script does not run it";
        report.note(Code::NoInput, message, "give --input FILE.npz for each call");
        calls.push(TestbenchCall { arguments: &zeros, expected: None });
    } else if tool == HlsTool::Vitis && Netlist::of(design).probes() {
        let message = "the design probes its streams, so the outputs that the testbench expects may be only one of several right ones";
        let repair = "`allo-sim run --explore` shows whether they depend on timing";
        report.note(Code::TimingDependentOutputs, message, repair);
    }
    files.insert(HlsProject::CALLS.into(), allo_sim_emit::calls_file(design, &calls));
    Ok(files)
}
