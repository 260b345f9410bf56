//! What the timed engine's calls come to, in the light of their rehearsal.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Diagnostic, Failure, Severity};
use allo_sim_sim::{Ending, Setting, TimedCall};
use allo_sim_testbench::Tolerance;

use super::{Bench, ProfileReport, has_finished, rehearsal_options};
use crate::rehearsal::{REHEARSAL_STEPS, Rehearsal};
use crate::run::conclude;
use crate::standstill::{Standstill, only_in_hardware, out_of_cycles};
use crate::style::blame_style;
use crate::{Report, Verdict};

/// The elements beyond its depth that a stream is given to make up for the tokens that hardware holds
/// in its pipelines.
const PIPELINE_ELEMENTS: usize = 1 << 12;

/// More iterations than unrolling lets one unit make in a cycle.
const STEPS_IN_A_CYCLE: u64 = 1 << 16;

/// From this many steps on, a rehearsal has the budget of any plain run.
const LONGEST_REHEARSAL: u64 = 10_000_000_000;

pub(super) struct Made {
    /// Up to the first that did not finish.
    pub(super) calls: Vec<TimedCall>,
    /// Those at which they were made.
    pub(super) depths: Vec<usize>,
    /// At the design's own depths. There must be one if the design may fault.
    pub(super) rehearsal: Option<Rehearsal>,
}

/// Reports each call, and gives the ending of the last.
pub(super) fn report(
    bench: &Bench<'_>,
    mut made: Made,
    tolerance: Tolerance,
    report: &mut Report,
) -> Result<Ending, Failure> {
    let (plan, rehearsal) = (bench.plan, complete_rehearsal(bench, &mut made)?);
    let overruling = rehearsal.overrules(made.calls.len(), has_finished(&made.calls));
    for (index, mut call) in made.calls.into_iter().enumerate() {
        if let Some(stop) = overruling.filter(|_| index == rehearsal.finished) {
            conclude(plan, index, stop.clone(), tolerance, report)?;
            return Ok(stop.ending);
        }
        let (reasons, ending) =
            (reasons(bench, index, &mut call, &rehearsal)?, call.outcome.ending);
        call.outcome.diagnostics.splice(..0, reasons);
        call.outcome.diagnostics.extend(rehearsal.strays(index));
        conclude(plan, index, call.outcome, tolerance, report)?;
        if let Some(doubt) = doubt(bench, index, ending, &rehearsal) {
            report.leave_unchecked(Some(index), doubt, &plan.allow);
        }

        let design = &plan.variants[plan.calls[index].variant].design;
        let reported = &mut report.calls[index];
        reported.cycles = Some(call.cycles);
        reported.profile = call.profile.map(|it| ProfileReport::new(design, &it, call.cycles));
        let is_stuck_alone = call.standstill.is_some() && rehearsal.finishes(index);
        if (reported.verdict == Verdict::Mismatch || is_stuck_alone) && !report.claims.is_empty() {
            let message = "the hardware trusts the design's dependence claims, and a false one gives wrong values";
            let repair = "`--claims` says whether one did harm";
            report.add(Some(index), [Diagnostic::note("claims-trusted", message, repair)]);
        }
        if ending != Ending::Finished {
            rehearsal.offer_cure(plan, bench.progress, report)?;
            return Ok(ending);
        }
    }
    Ok(Ending::Finished)
}

/// The rehearsal that the calls turn out to need. It is empty if they need none.
fn complete_rehearsal(bench: &Bench<'_>, made: &mut Made) -> Result<Rehearsal, Failure> {
    let (design, calls) = (bench.plan.design(), &made.calls);
    let finished = calls.len() - usize::from(!has_finished(calls));
    let is_endless = calls.last().is_some_and(|it| {
        matches!(it.outcome.ending, Ending::Deadlock | Ending::Livelock | Ending::OutOfSteps)
    });
    let (mut options, mut setting) = (rehearsal_options(&bench.options), Setting::of(design, None));
    let count = match made.rehearsal.take() {
        None if is_endless => calls.len(),
        // A fault may lie between where the rehearsal stopped and where the hardware did.
        Some(rehearsal) if rehearsal.finished < finished && bench.may_fault() => {
            let probes = Netlist::of(design).probes();
            // A design that only blocks does what its hardware did, unless a claim is false.
            let cycles = calls[..finished].iter().map(|it| it.cycles).max().unwrap_or(0);
            let steps = cycles.saturating_mul(STEPS_IN_A_CYCLE * design.units.len() as u64);
            let budget = if probes { REHEARSAL_STEPS } else { steps.max(REHEARSAL_STEPS) };
            match rehearsal.stop().map(|it| it.ending) {
                Some(Ending::Deadlock) => {}
                None if budget > REHEARSAL_STEPS => {}
                _ => return Ok(rehearsal),
            }
            options.max_steps = Some(budget).filter(|&it| it < LONGEST_REHEARSAL);
            let room = design.streams.values().map(|it| PIPELINE_ELEMENTS / it.elements().max(1));
            let depths = made.depths.iter().zip(room).map(|(depth, room)| depth + room.max(4));
            setting.depths = depths.collect();
            finished
        }
        rehearsal => return Ok(rehearsal.unwrap_or_default()),
    };
    Rehearsal::of_some(bench.plan, &options, &setting, bench.progress, |call| call < count)
}

/// Why the call did not finish.
fn reasons(
    bench: &Bench<'_>,
    index: usize,
    call: &mut TimedCall,
    rehearsal: &Rehearsal,
) -> Result<Vec<Diagnostic>, Failure> {
    let (plan, cycles, ending) = (bench.plan, call.cycles, call.outcome.ending);
    let rehearsed = rehearsal.stop_in(index);
    let standstill = match &call.standstill {
        Some(standstill) => Standstill::timed(standstill),
        None if ending == Ending::OutOfSteps => return Ok(vec![out_of_cycles(cycles, rehearsed)]),
        None if ending == Ending::Interrupted => {
            let message = format!("interrupted after {cycles} cycles, and nothing was proved");
            let repair = "let it run on, or bound it with `--max-cycles`";
            return Ok(vec![Diagnostic::error("interrupted", message, repair)]);
        }
        None => return Ok(Vec::new()),
    };
    let design = &plan.variants[plan.calls[index].variant].design;
    call.outcome.knots = standstill.knots(design);
    let stop = match ending {
        Ending::Deadlock => standstill.deadlock(design, cycles),
        _ => standstill.livelock(design, cycles),
    };
    let mut reasons = vec![if rehearsal.finishes(index) { only_in_hardware(stop) } else { stop }];
    reasons
        .extend(rehearsed.filter(|it| it.ending == ending).into_iter().flat_map(|it| it.errors()));
    if ending == Ending::Deadlock {
        let (library, finishes) = (&plan.directives.library, |it: &_| bench.finishes(it, index));
        blame_style(design, library, &standstill.waits, &mut reasons, finishes)?;
    }
    Ok(reasons)
}

/// Says so if the rehearsal stopped in this call, and leaves open whether the hardware faults.
fn doubt(
    bench: &Bench<'_>,
    index: usize,
    ending: Ending,
    rehearsal: &Rehearsal,
) -> Option<Diagnostic> {
    if index != rehearsal.finished || !bench.may_fault() {
        return None;
    }
    let why = match rehearsal.stop() {
        Some(stop) if stop.ending == Ending::Fault => {
            let fault = Diagnostic { severity: Severity::Warning, ..stop.errors().next()? };
            let note = "this happens without `--timed`; hardware detects no fault, so it may happen there too";
            return Some(fault.with_note(note, None));
        }
        _ if ending != Ending::Finished => return None,
        Some(stop) if stop.ending == Ending::Interrupted => return None,
        Some(_) => "gets stuck",
        None => "runs out of steps",
    };
    let message = format!(
        "hardware detects no fault, and the plain run that looks for them {why}, so a later one would pass unseen"
    );
    Some(Diagnostic::note("faults-unchecked", message, "run the same calls without `--timed`"))
}
