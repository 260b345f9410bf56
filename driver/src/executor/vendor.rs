//! `cosim --rtl`: Verilog that another tool made.
//!
//! An input that has no port keeps its value, and a result that hands back an argument is read at that
//! argument's port. Any other output with no port is unknown: it is neither compared nor written.

mod failures;
mod matches;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use allo_sim_cosim::{Mapping, Probes, Sources, Tools, Vendor, VendorCall, Wired};
use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Data, Design, Diagnostic, Failure};
use allo_sim_sim::{Ending, Options};
use allo_sim_testbench::Selection;

use super::{Execution, Executor, Timing, Traits, by_batch, verilator_failed};
use crate::CosimOptions;
use crate::plan::Plan;
use crate::reference::{LazyReference, ReferenceRun};
use crate::report::{ModelKind, Report};
use crate::watch::Recording;

const REPAIR: &str =
    "check that the RTL was made from this design and these directives; floats may need --rtol";

#[derive(Clone, Debug)]
pub struct VendorOptions {
    pub folder: PathBuf,
    pub top: Option<String>,
    pub ports: Vec<Mapping>,
}

impl VendorOptions {
    /// The files of the RTL. No output may replace one of them.
    pub fn sources(&self) -> Vec<PathBuf> {
        Sources::paths(&self.folder)
    }
}

pub(crate) struct VendorRtl<'a> {
    plan: &'a Plan<'a>,
    tools: &'a Tools,
    options: &'a CosimOptions,
    given: &'a VendorOptions,
    /// The RTL as each variant of the design connects it, once that is known.
    wired: Vec<Wired>,
    /// True if a floating-point core has taken a subnormal number for zero.
    has_flushed: bool,
}

/// What a run tells besides its calls.
#[derive(Default)]
struct Tally {
    /// For each model, whether it was in the cache.
    cached: Vec<bool>,
    has_flushed: bool,
}

impl Executor for VendorRtl<'_> {
    fn traits(&self) -> Traits {
        Traits {
            noun: "the RTL",
            mismatch: Code::RtlMismatch,
            repair: REPAIR,
            timing: Timing::Foreign,
        }
    }

    /// The reference run may be all that a call is compared with, so it has the whole budget of a plain run.
    fn reference_options(&self) -> Options {
        Options::default()
    }

    fn execute(
        &mut self,
        reference: &LazyReference<'_>,
        report: &mut Report,
    ) -> Result<Vec<Execution>, Failure> {
        let (plan, options) = (self.plan, self.options);
        let vendor = self.read()?;
        let wired =
            plan.variants.iter().map(|it| vendor.wire(&it.design, &it.slots, &self.given.ports));
        self.wired = wired.collect::<Result<_, _>>()?;
        let wired @ Wired { inside, design, .. } = &self.wired[0];
        let mut ports = matches::report(plan, &vendor.sources, wired, report);
        let visible = Selection {
            units: inside.units().map(|(unit, _)| unit).collect(),
            streams: inside.streams().map(|(stream, _)| stream).collect(),
            variables: Vec::new(),
        };
        let mut recording = options.watch.open_for(plan, design, &visible, options.profile)?;
        if recording.as_ref().is_some_and(Recording::has_variables) {
            let message = "--watch: a vendor's RTL shows its streams and units, and no variables";
            let repair = "watch variables with `run --timed`, which takes the vendor's timing from --schedule";
            return Err(Diagnostic::error(Code::Usage, message, repair).invalid());
        }
        let mut tally = Tally::default();
        let calls = self.run(&options.rtl, reference.get()?, recording.as_mut(), &mut tally);

        let traces = calls.iter().flatten().filter_map(|call| call.trace.as_ref());
        let streams = traces.flat_map(|trace| trace.streams.values());
        ports.compared_tokens = streams.map(|tokens| tokens.cycles.len()).sum();
        for was_cached in tally.cached {
            report.count_model(ModelKind::VendorRtl(ports.clone()), was_cached);
        }
        if inside.probes == Probes::Unknown {
            report.leave_tokens_uncompared("some probe of the design cannot be seen in the RTL");
        }
        if let Some(recording) = recording {
            recording.finish(report)?;
        }
        self.has_flushed = tally.has_flushed;
        calls
    }

    fn with_subnormals(&self, reference: &ReferenceRun) -> Result<Option<Vec<Execution>>, Failure> {
        let options = allo_sim_cosim::Options { keeps_subnormals: true, ..self.options.rtl };
        self.has_flushed
            .then(|| self.run(&options, reference, None, &mut Tally::default()))
            .transpose()
    }
}

impl<'a> VendorRtl<'a> {
    pub(crate) fn new(
        plan: &'a Plan<'a>,
        tools: &'a Tools,
        options: &'a CosimOptions,
        given: &'a VendorOptions,
    ) -> Self {
        Self { plan, tools, options, given, wired: Vec::new(), has_flushed: false }
    }

    fn read(&self) -> Result<Vendor, Failure> {
        self.plan.progress.enter("reading the RTL");
        let function = &self.plan.design().units[Design::TOP].function;
        let mut sources = Sources::read(&self.given.folder, self.given.top.as_deref(), function)?;
        // Our own models of operators may ask the simulator to compute, by their place in a list.
        if sources.files.keys().any(|name| name.ends_with(".cpp"))
            && let Ok(scheduled) = self.plan.schedule(0)
        {
            let own = allo_sim_emit::verilog(&scheduled);
            let mut models = own.files.iter().filter(|(name, _)| name.ends_with(".cpp"));
            if models.all(|(name, text)| sources.files.get(name) == Some(text)) {
                sources.hosted = own.hosted;
            }
        }
        sources.inspect(self.tools, &|| self.plan.is_interrupted()).map_err(verilator_failed)
    }

    fn run(
        &self,
        options: &allo_sim_cosim::Options,
        reference: &ReferenceRun,
        mut recording: Option<&mut Recording>,
        tally: &mut Tally,
    ) -> Result<Vec<Execution>, Failure> {
        let plan = self.plan;
        let unwritable = recording.as_ref().map(|it| it.failed.clone()).unwrap_or_default();
        let interrupted = || plan.is_interrupted() || unwritable.load(Relaxed);
        // Only a replay can judge a call that the reference run does not get to.
        let count = match is_replayed(&self.wired[0]) {
            true => reference.calls_to_execute(plan.calls.len()),
            false => reference.calls_through_stop(plan.calls.len()),
        };
        by_batch(plan, count, |batch| {
            let wired = &self.wired[batch.variant];
            plan.progress.enter("building the RTL with Verilator");
            let model = wired.build(self.tools, &interrupted).map_err(verilator_failed)?;
            tally.cached.push(model.cached);

            plan.progress.enter("running the RTL");
            let watcher = recording.as_mut().map(|recording| recording.watcher(&batch.calls) as _);
            let calls =
                wired.run(&model, &plan.arguments(batch), options, &interrupted, watcher)?;
            tally.has_flushed |= calls.iter().any(|call| call.has_flushed);
            let mut profiles = recording.iter_mut().flat_map(|recording| recording.take_profiles());
            let execution = |(&index, call)| Execution {
                profile: profiles.next(),
                ..self.execution(index, call, wired, reference)
            };
            Ok(batch.calls.iter().zip(calls).map(execution).collect())
        })
    }

    fn execution(
        &self,
        index: usize,
        made: VendorCall,
        wired: &Wired,
        reference: &ReferenceRun,
    ) -> Execution {
        let VendorCall { mut call, traffic, breach, .. } = made;
        let given = &self.plan.calls[index].arguments;
        let mut values: Vec<&mut Data> =
            call.arguments.iter_mut().chain(&mut call.results).collect();
        for (place, found) in
            wired.matches.iter().enumerate().filter(|(_, found)| found.port.is_none())
        {
            let source = found.same_as.map(|source| &*values[source]).or(given.get(place));
            if let Some(value) = source.cloned() {
                *values[place] = value;
            }
        }
        let cycles = call.cycles;
        let mut execution = Execution::of_model(&wired.design, call);
        // Some streams may not be seen, so the simulator's count of tokens stands for the RTL's.
        execution.tokens = None;
        let simulated =
            reference.outcome(index).into_iter().flat_map(|outcome| &outcome.diagnostics);
        let leftovers: Vec<_> =
            simulated.filter(|it| it.code == Code::LeftoverTokens).cloned().collect();
        execution.errors.extend(breach);
        if execution.ending == Ending::Deadlock {
            execution.errors = vec![failures::deadlock(wired, cycles, &execution.waits, &traffic)];
        } else if execution.has_finished() && reference.finishes(index) {
            let variant = self.plan.variant(index);
            let miscount = |traffic| failures::miscount(variant, traffic, !leftovers.is_empty());
            execution.errors.extend(traffic.iter().filter_map(miscount));
        }
        execution.guesses_probes = wired.inside.probes == Probes::Guessed;
        if !is_replayed(wired) {
            (execution.trace, execution.warnings) = (None, leftovers);
        }
        execution
    }
}

/// True if there are tokens or answers to probes to replay, and no answer is missing.
fn is_replayed(Wired { inside, design, .. }: &Wired) -> bool {
    inside.probes != Probes::Unknown
        && (inside.streams().next().is_some() || Netlist::of(design).probes())
}
