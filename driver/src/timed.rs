//! `run --timed`: the calls on the timed engine, which does what the hardware does.
//!
//! Hardware detects no fault. So where the rules cannot exclude one, the calls are also rehearsed in the
//! plain simulator, on another thread. The rehearsal also explains hardware that gets stuck.

pub(crate) use bench::Bench;
pub use profile::{ChainLink, ProfileReport, StreamUse, UnitUse};
pub(crate) use throughput::size;
pub use throughput::{ThroughputReport, TradePoint};

mod bench;
mod profile;
mod stuck;
mod throughput;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Design, Diagnostic, Failure, Severity};
use allo_sim_sim::{Ending, Observe, Options, TimedCall};
use allo_sim_testbench::Tolerance;

use crate::job::on_large_stack;
use crate::plan::Plan;
use crate::rehearsal::Rehearsal;
use crate::run::conclude;
use crate::{Progress, Report, RunOptions, Verdict, WatchOptions, hardware};

#[derive(Clone, Debug, Default)]
pub struct TimedOptions {
    /// Report where the cycles of each call went.
    pub profile: bool,
    pub watch: WatchOptions,
}

/// Gives the ending of the last call that was made.
pub(crate) fn run(
    plan: &Plan,
    options: &RunOptions,
    timed: &TimedOptions,
    progress: &Progress,
    report: &mut Report,
) -> Result<Ending, Failure> {
    let mut recording = timed.watch.open(plan)?;
    let unwritable = recording.as_ref().map(|it| it.failed.clone()).unwrap_or_default();
    let mut bench = Bench::new(plan, &options.engine, progress)?;
    report.loops = Some(hardware::loops(bench.scheduled(0)));
    let is_doubtful = options.engine.sanitize
        || (0..plan.variants.len()).any(|variant| may_fault(&bench.scheduled(variant).design));

    // The first call that is known to have no meaning or no end.
    let doomed = AtomicUsize::new(usize::MAX);
    let rehearse = || -> Result<Rehearsal, Failure> {
        let rehearsal = Rehearsal::of(plan, &rehearsal_options(&options.engine), progress)?;
        if rehearsal.decided().is_some() {
            doomed.store(rehearsal.finished, Relaxed);
        }
        Ok(rehearsal)
    };
    // What is recorded must not depend on which of the two threads is ahead.
    let is_recorded = timed.watch.outputs().next().is_some();
    let earlier = if is_doubtful && is_recorded { Some(rehearse()?) } else { None };
    let (calls, rehearsal) = std::thread::scope(|scope| {
        let rehearsal = (is_doubtful && !is_recorded).then(|| on_large_stack(scope, rehearse));
        let mut calls: Vec<TimedCall> = Vec::new();
        let mut make = || {
            while calls.len() < plan.calls.len()
                && calls.last().is_none_or(|it| it.outcome.ending == Ending::Finished)
            {
                let index = calls.len();
                let abandon = || index >= doomed.load(Relaxed) || unwritable.load(Relaxed);
                let recorder = recording.as_mut().filter(|_| !(is_recorded && abandon()));
                let watcher = recorder.map(|it| it.watcher(&[index]) as _);
                let profile = timed.profile || plan.figures;
                let observe = Observe { watcher, profile, abandon: Some(&abandon) };
                calls.push(bench.call(index, observe)?);
            }
            Ok(())
        };
        let made: Result<(), Failure> = make();
        let recorded = recording.map(|it| it.finish(report)).transpose();
        let rehearsal = rehearsal.map(|join| join()).transpose();
        made.and(recorded).and(rehearsal).map(|rehearsal| (calls, rehearsal))
    })?;
    finish(&mut bench, calls, rehearsal.or(earlier), options.tolerance, report)
}

/// Explains the last of `calls` if it did not finish, and reports each.
fn finish(
    bench: &mut Bench<'_>,
    mut calls: Vec<TimedCall>,
    mut rehearsal: Option<Rehearsal>,
    tolerance: Tolerance,
    report: &mut Report,
) -> Result<Ending, Failure> {
    let (plan, progress) = (bench.plan, bench.progress);
    let is_endless =
        |it: &TimedCall| it.standstill.is_some() || it.outcome.ending == Ending::OutOfSteps;
    if rehearsal.is_none() && calls.last().is_some_and(is_endless) {
        rehearsal = Some(Rehearsal::of(plan, &rehearsal_options(&bench.options), progress)?);
    }
    let stop =
        rehearsal.as_ref().and_then(|it| Some((it.finished, it.stop.as_ref()?, it.binds_rtl)));
    // What the user interrupted is the hardware, if that had not finished.
    let stop = stop.filter(|&(index, stop, _)| match stop.ending {
        Ending::Interrupted => calls.iter().all(|it| it.outcome.ending == Ending::Finished),
        _ => index < calls.len(),
    });
    let decided = stop.filter(|&(.., binds)| binds).map(|(index, ..)| index);
    if let Some((index, stop, true)) = stop {
        calls.truncate(index + 1);
        calls[index].outcome = stop.clone();
    } else if let Some((index, stop, _)) = stop.filter(|it| it.1.ending == Ending::Fault) {
        calls[index].outcome.diagnostics.extend(stop.diagnostics.first().map(in_another_order));
    }
    let mut ending = Ending::Finished;
    for (index, mut call) in calls.into_iter().enumerate() {
        let is_timed = decided != Some(index);
        if is_timed {
            stuck::explain(bench, index, &mut call, rehearsal.as_ref())?;
        }
        ending = call.outcome.ending;
        conclude(plan, index, call.outcome, tolerance, report)?;
        let design = &plan.variants[plan.calls[index].variant].design;
        let reported = &mut report.calls[index];
        reported.cycles = is_timed.then_some(call.cycles);
        let profile = call.profile.filter(|_| is_timed);
        reported.profile = profile.map(|it| ProfileReport::new(design, &it, call.cycles));
        if reported.verdict == Verdict::Mismatch && !report.claims.is_empty() {
            let message = "the hardware trusts the design's dependence claims, and a false one gives wrong values";
            let repair = "`--claims` says whether one did harm";
            report.add(Some(index), [Diagnostic::note("claims-trusted", message, repair)]);
        }
    }
    Ok(ending)
}

fn rehearsal_options(options: &Options) -> Options {
    Options { workers: 1, ..options.clone() }
}

fn may_fault(design: &Design) -> bool {
    design.units.values().any(|unit| {
        let (ranges, mut may) = (Ranges::of(unit), false);
        unit.body.walk(&mut |op| may |= ranges.may_fault(op, design));
        may
    })
}

/// A design that probes may not do in hardware what it does in the rehearsal.
fn in_another_order(fault: &Diagnostic) -> Diagnostic {
    let note =
        "this happens without `--timed`; hardware detects no fault, so it may happen there too";
    Diagnostic { severity: Severity::Warning, ..fault.clone() }.with_note(note, None)
}
