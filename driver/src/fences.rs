//! Whether the hardware hangs once Vitis has moved gets ahead of the puts before them.
//!
//! Our schedule keeps that order, and so does the C++ that we emit. Allo's own C++ has no fence. So the calls
//! are made again on hardware that is scheduled with none, unless no move could matter.

use allo_sim_ir::analysis::{Netlist, cyclic_streams};
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use allo_sim_schedule::{Fence, schedule_unfenced};
use allo_sim_sim::{Ending, Options, Purpose, Retimer, TimedCall, TimedWorkload};

use crate::executor::retimed;
use crate::executor::timed::{TimedHardware, TimedOptions};
use crate::plan::{Batch, Plan};
use crate::report::{Report, SHOWN, Verdict};

/// Hardware with no fence may take this many times the cycles, before it is given up with no finding.
const PATIENCE: u64 = 16;

/// Warns if the calls, where `report` says that `hardware` has finished them, hang without its fences.
pub(crate) fn warn_of_moved_gets(
    plan: &Plan,
    hardware: &TimedHardware,
    report: &mut Report,
) -> Result<(), Failure> {
    if report.verdict != Verdict::Finished {
        return Ok(());
    }
    let needs_test = |batch: &Batch| {
        let fences = hardware.schedule(batch.calls[0]).fences();
        let design = &plan.variants[batch.variant].design;
        // The token of a get can depend on the put only by way of a cycle.
        let cyclic = cyclic_streams(design, &Netlist::of(design));
        fences.iter().any(|fence| cyclic.contains(fence.put.0) && cyclic.contains(fence.get.0))
    };
    if !plan.batches(plan.calls.len())?.iter().any(needs_test) {
        return Ok(());
    }
    let schedule = |variant: usize| {
        schedule_unfenced(&plan.variants[variant].design, &plan.directives.library)
    };
    let mut unfenced =
        TimedHardware::scheduled_by(plan, &Options::default(), TimedOptions::default(), schedule)?;
    let is_crossed = |call| unfenced.schedule(call).fences().iter().any(|it| it.is_crossed);
    if !plan.batches(plan.calls.len())?.iter().any(|batch| is_crossed(batch.calls[0])) {
        return Ok(());
    }
    let cycles = report.calls.iter().filter_map(|call| call.cycles).sum();
    let cycles: u64 = report.cycle_cost.map_or(cycles, |cost| cost.cycles);
    // A hang is proved only some thousands of cycles after it has begun.
    let budget = cycles.saturating_mul(PATIENCE).max(1 << 20);
    if let Some(Retimer { depths, .. }) = &hardware.retimer
        && let Some(mut retimer) = retimed::record_at(
            plan,
            unfenced.schedule(0),
            plan.calls.len(),
            depths,
            Purpose::Throughput,
        )?
        && let Some(last) = retimer.run(&hardware.depths, Some(budget), false)?.last()
        && last.outcome.ending == Ending::Finished
    {
        return Ok(());
    }
    let calls = unfenced.run(&hardware.depths, Some(budget), false)?;
    let Some((index, last)) = calls.into_iter().enumerate().next_back() else { return Ok(()) };
    if last.outcome.ending == Ending::Interrupted {
        report.interrupt("testing the order of puts and gets");
    } else if last.outcome.ending.is_hang() {
        let fences = unfenced.schedule(index).fences();
        report.add(Some(index), describe(&plan.variant(index).design, fences, last));
    }
    Ok(())
}

/// The warning for a call that is `stuck`. It names the crossed fences of the units in its root causes.
fn describe(design: &Design, mut fences: Vec<Fence>, stuck: TimedCall) -> Option<Diagnostic> {
    let (netlist, waits) = (Netlist::of(design), stuck.waits.with_parents(design));
    let causes = waits.cycles(design, &netlist);
    let is_cause = |fence: &Fence| causes.iter().any(|it| it.units.contains(&fence.unit));
    let waits_at_get = |fence: &Fence| {
        waits.units[fence.unit].waits().iter().any(|it| (it.stream, it.position) == fence.get)
    };
    fences.retain(|fence| fence.is_crossed);
    // In a design that probes, any change of timing may bring on a hang that no moved get explains.
    if netlist.probes() || fences.iter().any(|it| is_cause(it) && waits_at_get(it)) {
        fences.retain(|it| is_cause(it) && waits_at_get(it));
    }
    fences.sort_by_key(|fence| !is_cause(fence));
    let words = |fence: &Fence| {
        let [put, get] =
            [fence.put, fence.get].map(|(stream, _)| design.streams[stream].name.quoted());
        let unit = design.units[fence.unit].name.quoted();
        format!("the `get` on {get} in {unit} ahead of the `put` on {put}")
    };
    let (first, others) = fences.split_first()?;
    let message = format!("Vitis may move {}, and the hardware then deadlocks", words(first));
    let repair = "build the C++ of `allo-sim emit --target vitis`, which has a fence between the two; \
                  Allo's own C++ needs one added, with `hls::fence` or `ap_wait`";
    let mut warning = Diagnostic::warning(Code::GetBeforePut, message, repair).at(first.get.1);
    warning.add_note("the `put` is here", first.put.1);
    for fence in others.iter().take(SHOWN) {
        warning.add_note(format!("it may also move {}", words(fence)), fence.get.1);
    }
    let fact = "Vitis keeps no order between different streams, and the calls were run again with \
                each `get` as early as it can be";
    Some(warning.with_note(fact, None))
}
