//! `cosim`: allo-sim's own Verilog, under Verilator.

use std::sync::atomic::Ordering::Relaxed;

use allo_sim_cosim::{Model, Options, Tools};
use allo_sim_ir::{Code, Failure};
use allo_sim_testbench::{Ending, Selection};

use super::{Execution, Executor, REPORT_BUG, Timing, Traits, by_batch, verilator_failed};
use crate::plan::{Batch, Plan};
use crate::reference::{LazyReference, ReferenceRun};
use crate::report::{ModelKind, Report};
use crate::watch::{MadeCall, Recording, WatchOptions};

pub(crate) struct OwnRtl<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) tools: &'a Tools,
    pub(crate) options: Options,
    pub(crate) watch: &'a WatchOptions,
    pub(crate) profile: bool,
}

impl Executor for OwnRtl<'_> {
    fn traits(&self) -> Traits {
        Traits {
            noun: "the RTL",
            mismatch: Code::RtlMismatch,
            repair: REPORT_BUG,
            timing: Timing::Ours,
        }
    }

    fn execute(
        &mut self,
        reference: &LazyReference<'_>,
        report: &mut Report,
    ) -> Result<Vec<Execution>, Failure> {
        let plan = self.plan;
        let mut recording = self.watch.open_for(
            plan,
            plan.design(),
            &Selection::all(plan.design()),
            self.profile,
        )?;
        let reference = reference.get()?;
        let calls = by_batch(self.plan, reference.calls_to_execute(plan.calls.len()), |batch| {
            self.run(batch, reference, recording.as_mut(), report)
        });
        if let Some(recording) = recording {
            recording.finish(report)?;
        }
        calls
    }

    fn max_cycles(&self) -> Option<u64> {
        Some(self.options.max_cycles)
    }
}

impl OwnRtl<'_> {
    fn run(
        &self,
        batch: &Batch,
        reference: &ReferenceRun,
        mut recording: Option<&mut Recording>,
        report: &mut Report,
    ) -> Result<Vec<Execution>, Failure> {
        let (plan, progress) = (self.plan, self.plan.progress);
        let scheduled = self.plan.schedule(batch.variant)?;
        if report.loops.is_none() {
            report.set_schedule(&scheduled);
        }
        let rtl = allo_sim_emit::verilog(&scheduled);
        progress.enter("building the RTL with Verilator");
        let unwritable = recording.as_ref().map(|it| it.failed.clone()).unwrap_or_default();
        let interrupted = || self.plan.is_interrupted() || unwritable.load(Relaxed);
        let model = Model::build(&rtl, recording.is_some(), self.tools, &interrupted)
            .map_err(verilator_failed)?;
        report.count_model(ModelKind::OwnRtl, model.cached);

        progress.enter("running the RTL");
        let watcher = recording.as_mut().map(|recording| recording.watcher(&batch.calls) as _);
        let calls = model.watch(&plan.arguments(batch), &self.options, &interrupted, watcher)?;
        if let Some(recording) = &mut recording {
            for call in calls.iter().take_while(|call| call.ending != Ending::Interrupted) {
                let stopped_at = (call.ending != Ending::Finished).then_some(call.cycles);
                recording.add_variables(
                    plan,
                    MadeCall { trace: &call.trace, stopped_at, has_clock: true },
                )?;
            }
        }
        let mut profiles = recording.into_iter().flat_map(Recording::take_profiles);
        let calls = batch.calls.iter().zip(calls).map(|(&index, mut call)| {
            // The RTL's ports do not tell a loop that never ends from one that watches a stream.
            if call.waits.looping_units().next().is_some()
                && reference.stop_in(index).is_some_and(|stop| stop.ending == Ending::Livelock)
            {
                call.ending = Ending::Livelock;
            }
            let execution = Execution::of_model(&plan.variants[batch.variant].design, call);
            Execution { profile: profiles.next(), ..execution }
        });
        Ok(calls.collect())
    }
}
