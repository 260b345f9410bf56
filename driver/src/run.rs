//! The `run` command.

use allo_sim_host::files;
use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Data, Diagnostic, Failure, Note, Severity};
use allo_sim_sim::{Ending, Exploration, Options, Outcome};
use allo_sim_testbench::Tolerance;

use crate::claims::Tester;
use crate::plan::Plan;
use crate::runner::Runner;
use crate::{CallReport, Job, Progress, Report, TimedOptions, Verdict, hardware, input, timed};

#[derive(Clone, Default)]
pub struct RunOptions {
    pub engine: Options,
    pub tolerance: Tolerance,
    /// How many other orders of execution to try, after the calls.
    pub explore: Option<u64>,
    /// Also test the dependence claims.
    pub claims: bool,
    /// For those, in place of the schedule's.
    pub window: Option<u64>,
    /// Run the hardware, cycle for cycle. The engine's steps are then cycles.
    pub timed: Option<TimedOptions>,
}

/// What a plain run could have tested, and did not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Untested {
    pub claims: bool,
    /// The design probes, and one order of its units was tried.
    pub orders: bool,
}

/// Makes the calls in order. A mismatch does not stop the later ones; any other ending does.
pub fn run(job: &Job, options: &RunOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let plan = Plan::new(job, progress, report)?;
        let engine = Options { record: options.explore.is_some(), ..options.engine.clone() };
        let mut runner = Runner::new(&plan, engine, progress);
        let ending = match &options.timed {
            Some(timed) => timed::run(&plan, options, timed, progress, report)?,
            None => untimed(&plan, &mut runner, options, report)?,
        };
        if options.timed.is_none() {
            report.untested = Untested {
                claims: !options.claims && !report.claims.is_empty(),
                orders: options.explore.is_none() && Netlist::of(plan.design()).probes(),
            };
        }
        if options.claims && ending != Ending::Interrupted {
            test_claims(&plan, ending, options, progress, report)?;
        }
        if let Some(orders) = options.explore
            && Verdict::from(ending) != Verdict::Inconclusive
        {
            let (bench, first_seed) = (runner.bench("exploring"), options.engine.seed.unwrap_or(1));
            let found = allo_sim_sim::explore(plan.design(), bench, orders, first_seed)?;
            explored(&plan, found, report);
        }
        Ok(())
    })
}

/// Gives the ending of the last call that was made.
fn untimed(
    plan: &Plan,
    runner: &mut Runner<'_>,
    options: &RunOptions,
    report: &mut Report,
) -> Result<Ending, Failure> {
    let mut ending = Ending::Finished;
    for index in 0..plan.calls.len() {
        let outcome = runner.call(index)?;
        ending = outcome.ending;
        let stuck = (ending == Ending::Deadlock).then(|| outcome.clone());
        conclude(plan, index, outcome, options.tolerance, report)?;
        report.add(Some(index), stuck.map(|it| runner.cure(&it)));
        if ending != Ending::Finished {
            break;
        }
    }
    Ok(ending)
}

/// Holds the claims to the calls that were made, of which the last had `ending`. One that does harm is
/// a fault.
fn test_claims(
    plan: &Plan,
    ending: Ending,
    options: &RunOptions,
    progress: &Progress,
    report: &mut Report,
) -> Result<(), Failure> {
    if report.claims.is_empty() {
        let message = "the design has no dependence claim, so `--claims` has nothing to test";
        let repair = "a `dependence` step in a directives file adds one";
        report.add(None, [Diagnostic::note(Code::NoClaims, message, repair)]);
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
        let scheduled = &hardware::schedule(plan, batch.variant, progress)?;
        let (window, may_deepen) = (options.window, options.timed.is_some());
        let tester =
            Tester { plan, scheduled, window, options: engine.clone(), may_deepen, progress };
        for found in tester.test(&batch, report)? {
            // Hardware that went wrong has had its claims tested already.
            let is_new = report.findings.iter().all(|it| it.diagnostic != found.diagnostic);
            report.add(Some(found.call), is_new.then_some(found.diagnostic));
            if found.harmful {
                let call = &mut report.calls[found.call];
                call.verdict = call.verdict.worse(Verdict::Fault);
                report.verdict = report.verdict.worse(Verdict::Fault);
            }
        }
    }
    if progress.control.is_interrupted() {
        report.interrupt(&progress.stage());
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
        report.leave_unchecked(
            None,
            Diagnostic::error(Code::ClaimsUnchecked, message, repair),
            &plan.allow,
        );
    }
    Ok(())
}

/// An order that differs gives its own verdict, or a mismatch if it finishes.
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
    report.note_stuck(plan.design(), calls.len(), &last);
    report.add(Some(calls.len()), last.errors());
}

/// Reports how call `index` ended. If it finished, compares its outputs and writes them.
pub(crate) fn conclude(
    plan: &Plan,
    index: usize,
    outcome: Outcome,
    tolerance: Tolerance,
    report: &mut Report,
) -> Result<(), Failure> {
    report.note_stuck(plan.design(), index, &outcome);
    if plan.figures {
        report.figures.traffic.insert(index, outcome.traffic);
    }
    let Outcome { ending, arguments, results, mut diagnostics, steps, tokens, printed, .. } =
        outcome;
    name_leftovers(&mut diagnostics, &outcome.stale);
    let call = &plan.calls[index];
    let values: Vec<&Data> = arguments.iter().chain(&results).collect();
    let (mut verdict, mut checked) = (Verdict::from(ending), Vec::new());
    report.add(Some(index), diagnostics);
    if let Some(expected) = call.expected.as_ref().filter(|_| ending == Ending::Finished) {
        let mut mismatches = expected.compare(&values, tolerance);
        name_leftovers(&mut mismatches, &outcome.stale);
        verdict = if mismatches.is_empty() { verdict } else { Verdict::Mismatch };
        checked.extend(expected.keys().map(String::from));
        report.add(Some(index), mismatches);
    }
    if verdict != Verdict::Finished {
        // A mismatch is proved, whatever becomes of a later call.
        report.verdict = verdict.worse(report.verdict);
    }
    let kept = plan.slots(call).iter().zip(&values);
    let kept = kept.filter(|_| plan.keep_values && ending == Ending::Finished);
    report.calls.push(CallReport {
        verdict,
        steps,
        tokens,
        printed,
        checked,
        cycles: None,
        divergence: None,
        profile: None,
        values: kept.map(|(slot, &data)| (slot.clone(), data.clone())).collect(),
    });
    if let Some(path) = call.output.as_ref().filter(|_| ending == Ending::Finished) {
        let name = files::display_name(path);
        let (bytes, warnings) = input::format_of(path).write(&name, plan.slots(call), &values)?;
        files::write_whole(path, &bytes)?;
        report.add(Some(index), warnings);
        report.written.push(name);
    }
    Ok(())
}

/// Gives the first error the notes on old tokens that it lacks.
fn name_leftovers(diagnostics: &mut [Diagnostic], stale: &[Note]) {
    let is_failure =
        |it: &&mut Diagnostic| it.severity == Severity::Error && it.code != Code::Interrupted;
    if let Some(error) = diagnostics.iter_mut().find(is_failure) {
        let missing: Vec<Note> =
            stale.iter().filter(|it| !error.notes.contains(it)).cloned().collect();
        error.notes.extend(missing);
    }
}
