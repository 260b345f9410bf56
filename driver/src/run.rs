//! The `run` command.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_sim::{Ending, Exploration, Options, Setting};

use crate::alone::count_outputs;
use crate::claims::Tester;
use crate::compare::execute_and_compare;
use crate::conclude::run_and_conclude;
use crate::executor::timed::{TimedHardware, TimedOptions};
use crate::fences::warn_of_moved_gets;
use crate::generalise::{explain_counts, generalise};
use crate::measure::measure;
use crate::plan::{Plan, Runs};
use crate::record::PlainLog;
use crate::report::{Report, Untested, Verdict};
use crate::runner::Runner;
use crate::{Job, Progress};

#[derive(Clone, Default)]
pub struct RunOptions {
    pub engine: Options,
    /// How many other orders of execution to try, after the calls.
    pub explore: Option<u64>,
    /// Also test the dependence claims.
    pub claims: bool,
    /// The window for that test, in place of the schedule's.
    pub window: Option<u64>,
    /// Run the hardware, cycle for cycle. The engine's steps are then cycles.
    pub timed: Option<TimedOptions>,
    /// Make a fault of a value that does not fit where it goes, and report each variable's range.
    pub overflow: bool,
    /// Count the lines and branches that the calls execute.
    pub coverage: bool,
}

/// Makes the calls in order. A mismatch does not stop the later ones; any other ending does.
pub fn run(job: &Job, options: &RunOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let mut plan = Plan::new(job, progress, Runs::AtLeastOnce, report)?;
        // The budget of hardware counts cycles.
        let max_steps = options.engine.max_steps.filter(|_| options.timed.is_none());
        count_outputs(&mut plan, Options { max_steps, ..options.engine.clone() })?;
        let plan = &plan;
        let engine = Options { record: options.explore.is_some(), ..options.engine.clone() };
        let mut runner = Runner::new(plan, engine);
        let ending = if let Some(timed) = &options.timed {
            let mut hardware = TimedHardware::new(plan, &options.engine, timed.clone())?;
            let ending = execute_and_compare(plan, &mut hardware, report)?;
            warn_of_moved_gets(plan, &hardware, report)?;
            ending
        } else {
            report.untested = Untested {
                claims: !options.claims && !report.claims.is_empty(),
                orders: options.explore.is_none() && Netlist::of(plan.design()).probes(),
            };
            let mut log = PlainLog::open(plan)?;
            let ending =
                run_and_conclude(plan, &mut runner, |index, call| log.add(index, call), report)?;
            log.finish(report)?;
            ending
        };
        if options.claims && ending != Ending::Interrupted {
            test_claims(plan, ending, options, report)?;
        }
        if let Some(orders) = options.explore
            && Verdict::from(ending) != Verdict::Inconclusive
        {
            let (workload, first_seed) =
                (runner.workload("exploring"), options.engine.seed.unwrap_or(1));
            let found = allo_sim_sim::explore(plan.design(), workload, orders, first_seed)?;
            explored(plan, found, report);
        }
        explain_counts(plan, report);
        let depths = Setting::of(plan.design(), None).depths;
        generalise(&plan.variants[0], progress, &depths, options.timed.is_some(), report)?;
        measure(plan, ending, options, report)
    })
}

/// Holds the claims to the calls that were made, of which the last had `ending`. A claim that does
/// harm is a fault.
fn test_claims(
    plan: &Plan,
    ending: Ending,
    options: &RunOptions,
    report: &mut Report,
) -> Result<(), Failure> {
    if report.claims.is_empty() {
        let message = "the design has no dependence claim, so `--claims` has nothing to test";
        let repair = "a `dependence` step in a directives file adds one";
        report.note(Code::NoClaims, message, repair);
        return Ok(());
    }
    let is_endless = matches!(ending, Ending::Livelock | Ending::OutOfSteps);
    let longest = report.calls.iter().map(|it| it.steps).max().unwrap_or(0);
    let max_steps = match ending {
        // The budget that was given counts cycles.
        _ if options.timed.is_some() => None,
        // Other units may run for ever beside those that are stuck, or after a fault that is passed over.
        Ending::Deadlock | Ending::Fault => Some(longest.saturating_mul(4).max(1 << 24)),
        _ => Some(u64::MAX),
    };
    let engine = Options { max_steps, ..options.engine.clone() };
    for batch in plan.batches(report.calls.len() - usize::from(is_endless))? {
        let scheduled = &plan.schedule(batch.variant)?;
        let (window, may_deepen) = (options.window, options.timed.is_some());
        let tester = Tester {
            plan,
            scheduled,
            window,
            allows_margin: true,
            options: engine.clone(),
            may_deepen,
        };
        for found in tester.test(&batch, report)? {
            // Hardware that went wrong has had its claims tested already.
            let is_new = report.findings.iter().all(|it| it.diagnostic != found.diagnostic);
            report.add(Some(found.call), is_new.then_some(found.diagnostic));
            if found.harmful {
                report.fail_call(Some(found.call), Verdict::Fault);
            }
        }
    }
    if plan.is_interrupted() {
        report.interrupt(&plan.progress.stage());
    }
    let has_skipped = ending != Ending::Finished;
    let mut is_partial = false;
    for test in report.claims.iter_mut().filter_map(|claim| claim.tested.as_mut()) {
        test.is_partial |= has_skipped;
        is_partial |= test.is_partial;
    }
    if is_partial && report.verdict == Verdict::Finished {
        let message = "the run that tests the claims did not reach the end of every call, so a false one could pass unseen";
        let repair = "run the same calls without `--timed`, or give them less work";
        let finding = Diagnostic::error(Code::ClaimsUnchecked, message, repair);
        report.leave_unchecked(None, finding, &plan.job.allow);
    }
    Ok(())
}

/// Reports an exploration. An order that differs gives its own verdict, or a mismatch if it finishes.
fn explored(
    plan: &Plan,
    Exploration { differing, diagnostic, .. }: Exploration,
    report: &mut Report,
) {
    report.add(None, [diagnostic]);
    let Some((_, mut calls)) = differing else { return };
    let Some(last) = calls.pop() else { return };
    let verdict = match last.ending {
        Ending::Finished => Verdict::Mismatch,
        ending => ending.into(),
    };
    report.verdict = report.verdict.worse(verdict);
    report.add_hang(plan.design(), calls.len(), &last);
    report.add(Some(calls.len()), last.errors());
}
