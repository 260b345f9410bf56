//! `run --timed`: the calls on the timed engine, which does what the hardware does.
//!
//! The plain simulator rehearses the calls on another thread. It finds the faults, which hardware does
//! not detect, and gives the outputs that the hardware's are held to.

pub use profile::{ChainLink, ProfileReport, StreamUse, UnitUse};
pub(crate) use throughput::size;
pub use throughput::{ThroughputReport, TradePoint};

mod bench;
mod compare;
mod profile;
mod throughput;
mod verdict;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use allo_sim_ir::Failure;
use allo_sim_sim::{Ending, Observe, Options, Setting, TimedCall};

use self::bench::Bench;
use self::verdict::Made;
use crate::job::on_large_stack;
use crate::plan::Plan;
use crate::rehearsal::{REHEARSAL_STEPS, Rehearsal};
use crate::{Progress, Report, RunOptions, WatchOptions, hardware};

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
    let setting = Setting::of(plan.design(), None);
    let is_recorded = timed.watch.outputs().next().is_some();

    // Each side tells the other from which call on its work no longer matters.
    let [doomed, unmade] = [usize::MAX; 2].map(AtomicUsize::new);
    let rehearse = || -> Result<Rehearsal, Failure> {
        let (engine, wanted) =
            (&rehearsal_options(&options.engine), |call| call < unmade.load(Relaxed));
        let rehearsal = Rehearsal::of_some(plan, engine, &setting, progress, wanted)?;
        if rehearsal.decided().is_some() {
            doomed.store(rehearsal.finished, Relaxed);
        }
        Ok(rehearsal)
    };
    let (calls, rehearsal) = std::thread::scope(|scope| {
        let mut running = Some(on_large_stack(scope, rehearse));
        // What is recorded must not depend on which of the two threads is ahead.
        let earlier = running.take_if(|_| is_recorded).map(|join| join()).transpose()?;
        let mut calls: Vec<TimedCall> = Vec::new();
        let mut make = || {
            while calls.len() < plan.calls.len() && has_finished(&calls) {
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
        unmade.store(calls.len(), Relaxed);
        let recorded = recording.map(|it| it.finish(report)).transpose();
        let rehearsal = running.map(|join| join()).transpose();
        made.and(recorded)
            .and(rehearsal)
            .map(|rehearsal| (calls, rehearsal.or(earlier).unwrap_or_default()))
    })?;
    let made = Made { calls, depths: setting.depths, rehearsal };
    verdict::report(&mut bench, made, options.tolerance, report)
}

/// A rehearsal keeps to one core, and the budget that was given counts cycles.
fn rehearsal_options(options: &Options) -> Options {
    Options { workers: 1, max_steps: Some(REHEARSAL_STEPS), ..options.clone() }
}

fn has_finished(calls: &[TimedCall]) -> bool {
    calls.last().is_none_or(|it| it.outcome.ending == Ending::Finished)
}
