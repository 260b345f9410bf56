//! The `cosim` command.

pub use csim::{CsimOptions, CsimReport};
pub use vendor::{VendorOptions, VendorReport};

pub(crate) mod blame;
pub(crate) mod compare;
mod csim;
pub(crate) mod explain;
mod vendor;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use allo_sim_cosim::{Ending as RtlEnding, Model, Tools};
use allo_sim_ir::{Code, Data, Diagnostic, Failure, Position, Severity};
use allo_sim_schedule::Scheduled;
use allo_sim_sim::{Ending, Outcome};
use allo_sim_testbench::Tolerance;

use crate::claims::{Contradiction, Tester};
use crate::plan::{Batch, Plan};
use crate::rehearsal::Rehearsal;
use crate::run::conclude;
use crate::standstill::{Standstill, out_of_cycles};
use crate::style::blame_style;
use crate::watch::Recording;
use crate::{Job, Progress, Report, Verdict, WatchOptions, hardware};
use compare::{Comparison, Judge};
use explain::Subject;

#[derive(Clone, Default)]
pub struct CosimOptions {
    pub rtl: allo_sim_cosim::Options,
    /// For the expected values. Only a vendor's RTL has it against the simulator too.
    pub tolerance: Tolerance,
    /// The command, if it is not `verilator`.
    pub verilator: Option<OsString>,
    /// Where builds are kept. Without one, they go when the command ends.
    pub cache: Option<PathBuf>,
    pub watch: WatchOptions,
    /// The Verilog to run in place of our own.
    pub vendor: Option<VendorOptions>,
    /// Run HLS C++, and no RTL.
    pub csim: Option<CsimOptions>,
}

/// Where the RTL first differs from the simulator in one call.
#[derive(Clone, Debug)]
pub struct Divergence {
    pub place: DivergencePlace,
    /// The subscripts, in an array or in a token that is a block.
    pub element: Option<Vec<usize>>,
    /// When the token was put. An array is compared in the last cycle of its call.
    pub cycle: Option<u64>,
    /// The value. It is absent on a side that never put the token.
    pub rtl: Option<String>,
    pub simulated: Option<String>,
    /// The `put`, or the last store to the array in the design's text.
    pub position: Option<Position>,
}

#[derive(Clone, Debug)]
pub enum DivergencePlace {
    /// `token` is counted from 0 over the whole call.
    Stream { name: String, token: usize },
    /// By its key.
    Array(String),
}

/// Makes the calls on the design's RTL, and holds each to the simulator. A mismatch does not stop the
/// later calls; any other ending does.
pub fn cosim(job: &Job, options: &CosimOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let plan = Plan::new(job, progress, report)?;
        // Calls that no hardware can serve are refused before any is made.
        plan.batches(plan.calls.len())?;
        let scratch;
        let cache = match &options.cache {
            Some(cache) => cache,
            None => {
                let failed = |error| Failure::Internal(format!("cannot make a folder: {error}"));
                scratch = tempfile::tempdir().map_err(failed)?;
                scratch.path()
            }
        };
        let verilator = options.verilator.clone().unwrap_or("verilator".into());
        let tools = Tools { verilator, cache: cache.into() };
        if let Some(given) = &options.vendor {
            return vendor::cosim(plan, (options, given), &tools, progress, report);
        }
        if let Some(given) = &options.csim {
            return csim::cosim(&plan, (options, given), cache, progress, report);
        }
        let mut recording = options.watch.open(&plan)?;
        let rehearsal = Rehearsal::of(&plan, &Default::default(), progress)?;
        let decided = rehearsal.decided();
        let bench = Bench { plan: &plan, options, tools, rehearsal: &rehearsal, progress };

        let mut calls: Vec<Option<Judged>> = plan.calls.iter().map(|_| None).collect();
        let batches = plan.batches(decided.map_or(plan.calls.len(), |_| rehearsal.finished))?;
        // All the RTL runs first, so that its waveform is there whatever becomes of the rest.
        let runs = batches.iter().map(|batch| bench.run(batch, recording.as_mut(), report));
        let runs: Result<Option<Vec<RtlRun>>, Failure> = runs.collect();
        recording.map(|it| it.finish(report)).transpose()?;
        let Some(runs) = runs? else { return Ok(()) };
        for (batch, run) in batches.iter().zip(runs) {
            let judged = bench.judge(batch, run, report)?;
            batch.calls.iter().zip(judged).for_each(|(&index, it)| calls[index] = Some(it));
        }
        if let Some(outcome) = decided {
            calls[rehearsal.finished] = Some(Judged::without_rtl(outcome.clone()));
        }
        report_calls(&plan, calls, options.tolerance, report)?;
        rehearsal.offer_cure(&plan, progress, report);
        Ok(())
    })
}

/// Reports the calls in order, up to the first that did not finish or was not made.
fn report_calls(
    plan: &Plan,
    calls: Vec<Option<Judged>>,
    tolerance: Tolerance,
    report: &mut Report,
) -> Result<(), Failure> {
    for (index, call) in calls.into_iter().map_while(|call| call).enumerate() {
        let Judged { outcome, cycles, differs, divergence } = call;
        let ending = outcome.ending;
        conclude(plan, index, outcome, tolerance, report)?;
        let call = &mut report.calls[index];
        (call.cycles, call.divergence) = (cycles, divergence);
        if differs {
            call.verdict = call.verdict.worse(Verdict::Mismatch);
            report.verdict = report.verdict.worse(Verdict::Mismatch);
        }
        if ending != Ending::Finished {
            break;
        }
    }
    Ok(())
}

/// Gives nothing if the tools failed or were interrupted, and reports that.
fn built<T>(
    result: Result<T, Failure>,
    progress: &Progress,
    report: &mut Report,
) -> Result<Option<T>, Failure> {
    match result {
        Err(Failure::Internal(_)) if progress.control.is_interrupted() => {
            report.interrupt(&progress.stage());
        }
        Err(Failure::Internal(message)) => {
            report.verdict = Verdict::Error;
            report.add(None, [explain::unbuilt(message)]);
        }
        result => return result.map(Some),
    }
    Ok(None)
}

struct Bench<'a> {
    plan: &'a Plan,
    options: &'a CosimOptions,
    tools: Tools,
    rehearsal: &'a Rehearsal,
    progress: &'a Progress,
}

/// The calls of one batch, as the RTL made them.
struct RtlRun {
    scheduled: Scheduled,
    arguments: Vec<Vec<Data>>,
    made: Vec<allo_sim_cosim::Call>,
}

struct Judged {
    /// With the RTL's ending and outputs.
    outcome: Outcome,
    cycles: Option<u64>,
    differs: bool,
    divergence: Option<Divergence>,
}

impl Bench<'_> {
    /// Gives nothing if the RTL cannot be built, and reports why.
    fn run(
        &self,
        batch: &Batch,
        recording: Option<&mut Recording>,
        report: &mut Report,
    ) -> Result<Option<RtlRun>, Failure> {
        let &Self { plan, progress, .. } = self;
        let scheduled = hardware::schedule(plan, batch.variant, progress)?;
        report.loops.get_or_insert_with(|| hardware::loops(&scheduled));
        let rtl = allo_sim_emit::verilog(&scheduled);
        progress.enter("building the RTL with Verilator");
        let unwritable = recording.as_ref().map(|it| it.failed.clone()).unwrap_or_default();
        let interrupted = || progress.control.is_interrupted() || unwritable.load(Relaxed);
        let model = Model::build_for(&rtl, recording.is_some(), &self.tools, &interrupted);
        let Some(model) = built(model, progress, report)? else { return Ok(None) };
        *report.rtl_builds.get_or_insert(0) += usize::from(!model.cached);

        progress.enter("running the RTL");
        let arguments = plan.arguments(batch);
        let watcher = recording.map(|it| it.watcher(&batch.calls) as _);
        let made = model.watch(&arguments, &self.options.rtl, &interrupted, watcher)?;
        Ok(Some(RtlRun { scheduled, arguments, made }))
    }

    /// The calls of `batch` that were made.
    fn judge(
        &self,
        batch: &Batch,
        run: RtlRun,
        report: &mut Report,
    ) -> Result<Vec<Judged>, Failure> {
        let (&Self { plan, progress, .. }, RtlRun { scheduled, arguments, made }) = (self, run);
        progress.enter("comparing the RTL with the simulator");
        let mut judge = Judge::new(&plan.variants[batch.variant], &plan.engine(), progress)?;
        let (mut judged, mut contradictions) = (Vec::<Judged>::new(), None);
        for (place, (&index, call)) in batch.calls.iter().zip(&made).enumerate() {
            let comparison = judge.compare(&arguments[place], call)?;
            let went_wrong = comparison.difference.is_some()
                || matches!(call.ending, RtlEnding::Deadlock { .. } | RtlEnding::OutOfCycles);
            if went_wrong && contradictions.is_none() {
                let tester = Tester::new(plan, &scheduled, progress);
                contradictions = Some(tester.explain(batch, made.len(), self.rehearsal, report));
            }
            let known = contradictions.as_deref().unwrap_or_default();
            judged.push(self.verdict(index, call, comparison, known));
            if let RtlEnding::Deadlock { waits, .. } = &call.ending
                && judged[place].outcome.ending == Ending::Deadlock
            {
                let design = &plan.variants[batch.variant].design;
                let diagnostics = &mut judged[place].outcome.diagnostics;
                blame_style(design, &plan.directives.library, waits, diagnostics, |other| {
                    self.finishes(other, &arguments[..=place])
                });
            }
            if judged[place].outcome.ending != Ending::Finished {
                break;
            }
        }
        for Contradiction { call, diagnostic, .. } in contradictions.into_iter().flatten() {
            let place = batch.calls.partition_point(|&it| it < call);
            if let Some(it) = judged.get_mut(place) {
                it.outcome.diagnostics.push(diagnostic);
            }
        }
        Ok(judged)
    }

    /// Whether the RTL of another schedule finishes all the calls.
    fn finishes(&self, scheduled: &Scheduled, calls: &[Vec<Data>]) -> Result<bool, Failure> {
        self.progress.enter("running the RTL with pipelines that drain");
        let rtl = allo_sim_emit::verilog(scheduled);
        let interrupted = || self.progress.control.is_interrupted();
        let model = Model::build_for(&rtl, false, &self.tools, &interrupted)?;
        let made = model.run(calls, &self.options.rtl, &interrupted)?;
        Ok(made.iter().all(|call| call.ending == RtlEnding::Finished))
    }

    fn verdict(
        &self,
        index: usize,
        call: &allo_sim_cosim::Call,
        Comparison { mut outcome, difference }: Comparison,
        contradictions: &[Contradiction],
    ) -> Judged {
        let variant = &self.plan.variants[self.plan.calls[index].variant];
        if call.ending == RtlEnding::Interrupted || outcome.ending == Ending::Interrupted {
            (outcome.ending, outcome.diagnostics) =
                (Ending::Interrupted, vec![explain::interrupted(call)]);
            return Judged::without_rtl(outcome);
        }
        if outcome.ending == Ending::Fault {
            return Judged::without_rtl(outcome);
        }
        let divergence = difference.as_ref().and_then(|it| it.divergence.as_ref());
        let blamed = blame::suspects(variant, contradictions, index, divergence);
        let causes = (&blamed[..], self.rehearsal.allowed_fault(index));
        let mismatch = |it| explain::mismatch((Subject::RTL, variant), it, causes, index);
        let mut reasons: Vec<Diagnostic> = difference.iter().map(mismatch).collect();
        // A replay looks for races only in a design that probes.
        if outcome.diagnostics.iter().all(|it| it.code != Code::Race) {
            let races = self.rehearsal.warnings(index).filter(|it| it.code == Code::Race);
            outcome.diagnostics.extend(races.cloned());
        }
        let (rehearsed, finishes) = (self.rehearsal.stop_in(index), self.rehearsal.finishes(index));
        let ending = match &call.ending {
            RtlEnding::Deadlock { waits, spinning } => {
                let (design, standstill) = (&variant.design, Standstill::quiet(waits, spinning));
                outcome.knots = standstill.knots(design);
                // The RTL's ports do not tell a loop that never ends from one that watches a stream.
                let (ending, stop) = match rehearsed.map(|it| it.ending) {
                    Some(Ending::Livelock) if !spinning.is_empty() => {
                        (Ending::Livelock, standstill.livelock(design, call.cycles))
                    }
                    _ => (Ending::Deadlock, standstill.deadlock(design, call.cycles)),
                };
                reasons.insert(0, explain::with_cause(stop, &blamed, index, finishes));
                reasons.extend(rehearsed.into_iter().flat_map(Outcome::errors));
                ending
            }
            RtlEnding::OutOfCycles => {
                let stop = out_of_cycles(self.options.rtl.max_cycles, rehearsed);
                let is_suspect = finishes && !blamed.is_empty();
                reasons.push(explain::with_cause(stop, &blamed, index, is_suspect));
                Ending::OutOfSteps
            }
            _ if outcome.ending == Ending::OutOfSteps && difference.is_none() => {
                reasons.push(explain::out_of_steps("RTL"));
                Ending::OutOfSteps
            }
            _ => Ending::Finished,
        };
        Judged::replayed(Comparison { outcome, difference }, call, ending, reasons)
    }
}

impl Judged {
    fn without_rtl(outcome: Outcome) -> Self {
        Self { outcome, cycles: None, differs: false, divergence: None }
    }

    /// `call` has been compared with its replay, and has this `ending` for these `reasons`.
    fn replayed(
        Comparison { mut outcome, difference }: Comparison,
        call: &allo_sim_cosim::Call,
        ending: Ending,
        reasons: Vec<Diagnostic>,
    ) -> Self {
        // The replay's streams have no bound, so its warnings are true only of a call that finished.
        outcome
            .diagnostics
            .retain(|it| it.severity != Severity::Error && ending == Ending::Finished);
        outcome.diagnostics.splice(..0, reasons);
        (outcome.ending, outcome.arguments, outcome.results) =
            (ending, call.arguments.clone(), call.results.clone());
        outcome.tokens = call.trace.streams.values().map(|it| it.cycles.len() as u64).sum();
        let differs = difference.is_some();
        let divergence = difference.and_then(|it| it.divergence);
        Self { outcome, cycles: Some(call.cycles), differs, divergence }
    }
}
