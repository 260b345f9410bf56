//! The `check` command.

mod hardware;

use std::sync::Arc;

use allo_sim_ir::rules::{DEADLOCK_FREEDOM, Obligation};
use allo_sim_ir::{Allowance, Code, Failure, grouped};
use allo_sim_sim::{ControlRun, Ending, Freedom, Options, Proof, Setting, Subject, Workload};

use crate::counts::lead_with_counts;
use crate::plan::{Plan, Runs};
use crate::report::ProofReport;
use crate::runner::depths_note;
use crate::size::LazyHardware;
use crate::{Job, Progress, Report, Verdict};

/// The operations that a proof may interpret, unless it is told otherwise.
pub(crate) const BUDGET: u64 = 10_000_000;
/// The most calls for which the repairs of a hang are looked for. Each has its own copy of the arguments.
const REPAIRED_CALLS: usize = 16;
/// The steps that showing a hang may take, for each operation of the budget that found it.
const SHOWING_STEPS: u64 = 16;

#[derive(Clone, Default)]
pub struct CheckOptions {
    /// Apply the static rules, and try no proof.
    pub rules_only: bool,
    /// Decide the matter for the scheduled hardware.
    pub timed: bool,
    /// The operations that the proof may interpret.
    pub budget: Option<u64>,
}

/// Applies the directives and the static rules, and decides whether the design can hang.
pub fn check(job: &Job, options: &CheckOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        // The calls that explain a hang have zeros for arguments. A fault in those is none of the design's.
        let faults = Code::ALL.iter().copied().filter(|&code| is_fault(code));
        let job = &Job { allow: job.allow.iter().copied().chain(faults).collect(), ..job.clone() };
        let plan = &mut Plan::new(job, progress, Runs::OnlyListed, report)?;
        report.verdict = Verdict::Accepted;
        if options.rules_only {
            return Ok(());
        }
        let budget = options.budget.unwrap_or(BUDGET);
        let proof = match options.timed {
            _ if plan.variants[0].is_dynamic => for_one_shape(),
            true => hardware::decide(plan, budget, report)?,
            false => decide(plan, budget, report)?,
        };
        if plan.is_interrupted() && proof.freedom != Freedom::Refuted {
            report.interrupt(&progress.stage());
            return Ok(());
        }
        if proof.freedom == Freedom::Proved {
            report.obligations.retain(|owed| owed.kind != DEADLOCK_FREEDOM);
        }
        let because = &plan.directives.contract.deadlock_because;
        let owed = proof.obligations.into_iter();
        report
            .obligations
            .splice(..0, owed.map(|it| Obligation { because: because.clone(), ..it }));
        report.proof = Some(ProofReport::new(proof.freedom, plan.design(), options.timed));
        Ok(())
    })
}

/// True if `code` is that of a fault which a run can go on after.
pub(crate) fn is_fault(code: Code) -> bool {
    code.allowance() == Some(Allowance::Fault)
}

/// Decides the untimed design, and reports a hang.
fn decide(plan: &mut Plan, budget: u64, report: &mut Report) -> Result<Proof, Failure> {
    let subject = Subject::new(plan.design(), false);
    let proof = prove(plan, &subject, budget)?;
    match proof.freedom {
        Freedom::Refuted => show_hang(plan, &subject, proof.calls, budget, report),
        _ => Ok(proof),
    }
}

fn prove(plan: &Plan, subject: &Subject, budget: u64) -> Result<Proof, Failure> {
    plan.progress.enter("deciding whether the design can hang");
    subject.prove(budget, &plan.progress.control)
}

/// Has the engine make the `calls` of which the last is proved to hang, and reports that as `run` does.
fn show_hang(
    plan: &mut Plan,
    subject: &Subject,
    calls: usize,
    budget: u64,
    report: &mut Report,
) -> Result<Proof, Failure> {
    let mut control = ControlRun::new(subject, calls, Arc::clone(&plan.progress.control))?;
    let steps = Some(budget.saturating_mul(SHOWING_STEPS));
    let mut outcomes = control.run(&Setting { steps, ..Setting::of(plan.design(), None) })?;
    let (index, last) = (outcomes.len() - 1, outcomes.pop().expect("a refutation has a call"));
    if !last.ending.is_hang() {
        let ends = last.ending.phrase();
        let reason = format!("every call that has no fault hangs, but one with zeros {ends}");
        return Ok(Proof::unknown(index, reason + "; `allo-sim run` says more"));
    }
    report.verdict = last.ending.into();
    report.add_hang(plan.design(), index, &last);
    report.add(None, last.errors());
    let has_counts = lead_with_counts(plan.design(), None, budget, plan.progress, report);
    note_every_input(index, report);
    // More room only puts off a hang that comes from a wrong count or from old tokens.
    if last.ending == Ending::Deadlock
        && !has_counts
        && last.stale.is_empty()
        && calls <= REPAIRED_CALLS
    {
        plan.call_with_zeros(calls);
        plan.progress.enter("looking for depths that cure the deadlock");
        let mut hardware = LazyHardware::new(plan, &Options::default());
        let mut cure =
            depths_note(plan.design(), &mut control, &mut hardware, &Options::default(), &last);
        if cure.code == Code::DepthCure {
            cure.add_note("those calls had zeros: `check` at these depths tries every input", None);
        }
        report.add(None, [cure]);
    }
    Ok(Proof::refuted(calls))
}

/// Adds to the first error that call `index` hangs whatever the arguments are.
fn note_every_input(index: usize, report: &mut Report) {
    let note = match index {
        0 => "the first call comes to this on every input".to_owned(),
        _ => {
            format!("call {}, counting from 0, comes to this on every input", grouped(index as u64))
        }
    };
    if let Some(error) = report.findings.iter_mut().find(|it| it.diagnostic.is_error()) {
        error.diagnostic.add_note(note, None);
    }
}

/// The answer for a design whose sizes come from its arguments.
fn for_one_shape() -> Proof {
    let statement = "no size of the arguments makes the design hang: sizes decide its loops, and a \
                     proof is of fixed ones; `allo-sim run` and `allo-sim fuzz` try those of their inputs";
    let obligations = vec![Obligation::deadlock_freedom(statement.into(), None)];
    Proof { freedom: Freedom::DependsOnData, calls: 0, obligations }
}
