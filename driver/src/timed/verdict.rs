//! What the timed engine's calls come to, in the light of their rehearsal.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_sim::{Ending, Outcome, Setting, TimedCall};
use allo_sim_testbench::Tolerance;

use super::{Bench, ProfileReport, compare, has_finished, rehearsal_options};
use crate::claims::{Contradiction, Tester};
use crate::cosim::blame;
use crate::cosim::compare::Comparison;
use crate::cosim::explain::{self, Subject};
use crate::rehearsal::{REHEARSAL_STEPS, Rehearsal, pipeline_room, warnings_of};
use crate::run::conclude;
use crate::standstill::{Standstill, out_of_cycles};
use crate::style::blame_style;
use crate::{Report, Verdict};

/// More iterations than unrolling lets one unit make in a cycle.
const STEPS_IN_A_CYCLE: u64 = 1 << 16;

/// From this many steps on, a rehearsal has the budget of any plain run.
const LONGEST_REHEARSAL: u64 = 10_000_000_000;

pub(super) struct Made {
    /// Up to the first that did not finish.
    pub(super) calls: Vec<TimedCall>,
    /// Those at which they were made.
    pub(super) depths: Vec<usize>,
    /// At the design's own depths.
    pub(super) rehearsal: Rehearsal,
}

/// Reports each call, and gives the ending of the last.
pub(super) fn report(
    bench: &mut Bench<'_>,
    mut made: Made,
    tolerance: Tolerance,
    report: &mut Report,
) -> Result<Ending, Failure> {
    let (plan, rehearsal) = (bench.plan, complete_rehearsal(bench, &mut made)?);
    let overruling = rehearsal.overrules(made.calls.len(), has_finished(&made.calls));
    let finished = made.calls.len() - usize::from(!has_finished(&made.calls));
    let compared = overruling.map_or(finished, |_| finished.min(rehearsal.finished));
    let replays = compare::replay(bench, &made.calls[..compared], &made.depths, &rehearsal)?;
    let is_stuck_alone = finished < made.calls.len()
        && made.calls[finished].outcome.ending != Ending::Interrupted
        && rehearsal.finishes(finished);
    let went_wrong = is_stuck_alone || replays.iter().any(|it| it.difference.is_some());
    let contradictions = match went_wrong {
        true => false_claims(bench, made.calls.len(), &rehearsal, report)?,
        false => Vec::new(),
    };
    let mut replays = replays.into_iter();
    for (index, mut call) in made.calls.into_iter().enumerate() {
        let (replayed, difference) =
            replays.next().map(|Comparison { outcome, difference }| (outcome, difference)).unzip();
        let stops = |it: &&Outcome| matches!(it.ending, Ending::Fault | Ending::Interrupted);
        let stop = overruling.filter(|_| index == rehearsal.finished);
        if let Some(stop) = stop.or(replayed.as_ref().filter(stops)) {
            conclude(plan, index, stop.clone(), tolerance, report)?;
            return Ok(stop.ending);
        }
        let (variant, ending) = (&plan.variants[plan.calls[index].variant], call.outcome.ending);
        let difference = difference.flatten();
        let divergence = difference.as_ref().and_then(|it| it.divergence.clone());
        let blamed = blame::suspects(variant, &contradictions, index, divergence.as_ref());
        let mut found = reasons(bench, index, &mut call, &rehearsal, &blamed);
        let causes = (&blamed[..], rehearsal.allowed_fault(index));
        let mismatch = |it| explain::mismatch((Subject::TIMED, variant), it, causes, index);
        found.extend(difference.iter().map(mismatch));
        call.outcome.diagnostics.splice(..0, found);
        let mut warnings: Vec<&Diagnostic> = rehearsal.warnings(index).collect();
        let others = replayed.iter().flat_map(warnings_of).filter(|it| !warnings.contains(it));
        warnings.extend(others.collect::<Vec<_>>());
        call.outcome.diagnostics.extend(warnings.into_iter().cloned());
        let shown = contradictions.iter().filter(|it| it.call == index);
        call.outcome.diagnostics.extend(shown.map(|it| it.diagnostic.clone()));
        let reference = replayed.as_ref().or(rehearsal.outcome(index));
        if let Some(Outcome { printed, stale, .. }) = reference {
            (call.outcome.printed, call.outcome.stale) = (printed.clone(), stale.clone());
        }
        conclude(plan, index, call.outcome, tolerance, report)?;

        let reported = &mut report.calls[index];
        (reported.cycles, reported.divergence) = (Some(call.cycles), divergence);
        reported.profile =
            call.profile.map(|it| ProfileReport::new(&variant.design, &it, call.cycles));
        if difference.is_some() {
            reported.verdict = reported.verdict.worse(Verdict::Mismatch);
            report.verdict = report.verdict.worse(Verdict::Mismatch);
        } else if ending == Ending::Finished && reference.is_none_or(|it| it.ending != ending) {
            report.leave_unchecked(Some(index), unchecked(reference), &plan.allow);
        }
        if ending != Ending::Finished {
            rehearsal.offer_cure(plan, bench.progress, report);
            return Ok(ending);
        }
    }
    Ok(Ending::Finished)
}

/// A rehearsal that goes as far as the hardware did, if more room or more steps take it there.
fn complete_rehearsal(bench: &Bench<'_>, made: &mut Made) -> Result<Rehearsal, Failure> {
    let (design, calls) = (bench.plan.design(), &made.calls);
    let finished = calls.len() - usize::from(!has_finished(calls));
    let rehearsal = std::mem::take(&mut made.rehearsal);
    // A design that probes is replayed instead.
    if rehearsal.finished >= finished || Netlist::of(design).probes() {
        return Ok(rehearsal);
    }
    // A design that only blocks does what its hardware did, unless a claim is false.
    let cycles = calls[..finished].iter().map(|it| it.cycles).max().unwrap_or(0);
    let steps = cycles.saturating_mul(STEPS_IN_A_CYCLE * design.units.len() as u64);
    match rehearsal.stop().map(|it| it.ending) {
        Some(Ending::Deadlock) => {}
        None if steps > REHEARSAL_STEPS => {}
        _ => return Ok(rehearsal),
    }
    let (mut options, mut setting) = (rehearsal_options(&bench.options), Setting::of(design, None));
    options.max_steps = Some(steps.max(REHEARSAL_STEPS)).filter(|&it| it < LONGEST_REHEARSAL);
    let depths = made.depths.iter().zip(design.streams.values());
    setting.depths = depths.map(|(depth, stream)| depth + pipeline_room(stream)).collect();
    Rehearsal::of_some(bench.plan, &options, &setting, bench.progress, |call| call < finished)
}

/// The claims that the first `made` calls break.
fn false_claims(
    bench: &Bench<'_>,
    made: usize,
    rehearsal: &Rehearsal,
    report: &mut Report,
) -> Result<Vec<Contradiction>, Failure> {
    let mut found = Vec::new();
    for batch in bench.plan.batches(made)? {
        let tester = Tester::new(bench.plan, bench.scheduled(batch.variant), bench.progress);
        found.extend(tester.explain(&batch, batch.calls.len(), rehearsal, report));
    }
    Ok(found)
}

/// Why the call did not finish.
fn reasons(
    bench: &Bench<'_>,
    index: usize,
    call: &mut TimedCall,
    rehearsal: &Rehearsal,
    blamed: &[&Contradiction],
) -> Vec<Diagnostic> {
    let (plan, cycles, ending) = (bench.plan, call.cycles, call.outcome.ending);
    let rehearsed = rehearsal.stop_in(index);
    let standstill = match &call.standstill {
        Some(standstill) => Standstill::timed(standstill),
        None if ending == Ending::OutOfSteps => {
            let is_suspect = rehearsal.finishes(index) && !blamed.is_empty();
            return vec![explain::with_cause(
                out_of_cycles(cycles, rehearsed),
                blamed,
                index,
                is_suspect,
            )];
        }
        None if ending == Ending::Interrupted => {
            let message = format!("interrupted after {cycles} cycles, and nothing was proved");
            let repair = "let it run on, or bound it with `--max-cycles`";
            return vec![Diagnostic::error(Code::Interrupted, message, repair)];
        }
        None => return Vec::new(),
    };
    let design = &plan.variants[plan.calls[index].variant].design;
    call.outcome.knots = standstill.knots(design);
    let stop = match ending {
        Ending::Deadlock => standstill.deadlock(design, cycles),
        _ => standstill.livelock(design, cycles),
    };
    let mut reasons = vec![explain::with_cause(stop, blamed, index, rehearsal.finishes(index))];
    reasons
        .extend(rehearsed.filter(|it| it.ending == ending).into_iter().flat_map(|it| it.errors()));
    if ending == Ending::Deadlock {
        let (library, finishes) = (&plan.directives.library, |it: &_| bench.finishes(it, index));
        blame_style(design, library, &standstill.waits, &mut reasons, finishes);
    }
    reasons
}

/// For a call that the hardware finishes. `reference` is the simulator's, if that got so far.
fn unchecked(reference: Option<&Outcome>) -> Diagnostic {
    let why = match reference.map(|outcome| outcome.ending) {
        Some(Ending::Deadlock | Ending::Livelock) => "gets stuck",
        _ => "runs out of steps, or stops in an earlier call",
    };
    let message = format!(
        "the hardware finishes, but the plain run that finds its faults and checks its values {why}"
    );
    Diagnostic::error(Code::FaultsUnchecked, message, "run the same calls without `--timed`")
}
