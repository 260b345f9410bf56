//! `check --timed`: whether the scheduled hardware can hang.
//!
//! The proof shows that no input decides a stream operation or how long anything takes. The hardware then
//! does the same in each cycle of every call, so the timed engine need only make those calls with zeros.
//!
//! With a budget of N operations, the hardware gets 4N cycles, divided by the number of its units.

use allo_sim_ir::{Failure, counted};
use allo_sim_sim::{CycleCost, Ending, Freedom, Options, Proof, Subject, TimedWorkload};

use super::{REPAIRED_CALLS, is_fault, note_every_input, prove, show_hang};
use crate::compare::execute_and_compare;
use crate::counts::lead_with_counts;
use crate::executor::Execution;
use crate::executor::timed::{TimedHardware, TimedOptions};
use crate::fences::warn_of_moved_gets;
use crate::plan::Plan;
use crate::reference::pipeline_room;
use crate::{Report, Verdict};

/// The cycles of one unit that take about as long as one interpreted operation.
const UNIT_CYCLES: u64 = 4;
/// The most bytes in the arguments of all the calls.
const ARGUMENT_BYTES: usize = 1 << 28;

pub(super) fn decide(plan: &mut Plan, budget: u64, report: &mut Report) -> Result<Proof, Failure> {
    let roomy = plan.design().streams.values().map(|it| it.depth + pipeline_room(it));
    let timing = prove(plan, &Subject::new(plan.design(), true).with_depths(roomy), budget)?;
    if plan.design().streams.is_empty() && timing.freedom != Freedom::Refuted {
        return plan.schedule(0).map(|_| timing);
    }
    // Pipelines hold tokens too, so hardware may finish a call that hangs untimed.
    let subject = Subject::new(plan.design(), false);
    let untimed = prove(plan, &subject, budget)?;
    let hanging = (untimed.freedom == Freedom::Refuted).then_some(untimed.calls);

    plan.call_with_zeros(1);
    let bytes: usize = plan.calls[0].arguments.iter().map(|it| it.bytes().len()).sum();
    let count = timing.calls.max(hanging.unwrap_or(0)).min(1 + ARGUMENT_BYTES / bytes.max(1));
    plan.call_with_zeros(count);
    let mut hardware = TimedHardware::new(plan, &Options::default(), TimedOptions::default())?;
    let cycles = budget.saturating_mul(UNIT_CYCLES) / plan.design().units.len() as u64;
    let mut made = hardware.run(&hardware.depths.clone(), Some(cycles), false)?;
    let ending = made.last().map_or(Ending::Finished, |call| call.outcome.ending);

    if ending.is_hang() {
        let (last, index) = (made.pop().expect("a call has hung"), made.len());
        let stuck = hardware.execution(index, last);
        explain(plan, index, stuck, report)?;
        lead_with_counts(plan.design(), None, budget, plan.progress, report);
        if index < timing.calls {
            note_every_input(index, report);
        }
        return Ok(Proof::refuted(index + 1));
    }
    let is_whole = ending == Ending::Finished && count >= timing.calls;
    match (timing.freedom, hanging) {
        (Freedom::Proved, _) if is_whole => {
            let mut finished = Report::default();
            let cycles = made.iter().map(|call| call.cycles).sum();
            finished.cycle_cost = Some(CycleCost { cycles, deeper_cycles: None });
            warn_of_moved_gets(plan, &hardware, &mut finished)?;
            report.add(
                None,
                finished.findings.into_iter().map(|it| it.diagnostic).filter(|it| !it.is_error()),
            );
            Ok(timing)
        }
        (_, Some(calls)) if ending != Ending::Finished || count < calls => {
            show_hang(plan, &subject, calls, budget, report)
        }
        (Freedom::Proved | Freedom::Refuted, _) => {
            let cycles = counted(made.iter().map(|call| call.cycles).sum(), "cycle");
            let reason = format!("the hardware was only run for {cycles}; raise `--budget`");
            Ok(Proof::unknown(0, reason))
        }
        _ => Ok(timing),
    }
}

/// Reports that call `index` is `stuck`, with the causes and repairs that `run --timed` finds.
fn explain(
    plan: &mut Plan,
    index: usize,
    stuck: Execution,
    report: &mut Report,
) -> Result<(), Failure> {
    let mut explained = report.clone();
    if index < REPAIRED_CALLS {
        plan.call_with_zeros(index + 1);
        explained.planned_calls = index + 1;
        let mut hardware = TimedHardware::new(plan, &Options::default(), TimedOptions::default())?;
        execute_and_compare(plan, &mut hardware, &mut explained)?;
    }
    if matches!(explained.verdict, Verdict::Deadlock | Verdict::Livelock) {
        explained.findings.retain(|it| !is_fault(it.diagnostic.code));
        *report = explained;
    } else {
        report.verdict = stuck.ending.into();
        report.add(None, stuck.errors);
    }
    Ok(())
}
