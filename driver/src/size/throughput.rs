//! `size --throughput`.

use allo_sim_ir::analysis::{Netlist, contested};
use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_sim::{Options, Point, Purpose, Throughput, TimedWorkload, peak, size_for_throughput};

use crate::compare::compare;
use crate::executor::timed::{TimedHardware, TimedOptions};
use crate::executor::{Executor, retimed};
use crate::fences::warn_of_moved_gets;
use crate::plan::Plan;
use crate::reference::ReferenceRun;
use crate::report::{Report, ThroughputReport, TradePoint, Verdict};

/// Reports the calls, and gives each stream's depth and peak occupancy if they were found.
pub(super) fn size(
    plan: &Plan,
    engine: &Options,
    report: &mut Report,
) -> Result<Vec<(usize, usize)>, Failure> {
    let design = plan.design();
    let mut hardware = TimedHardware::new(plan, engine, TimedOptions::default())?;
    let options = hardware.reference_options();
    let reference_at =
        |depths: &[usize]| ReferenceRun::new(plan, &options, depths.into(), |_| true);
    let mut reference = reference_at(&hardware.depths)?;
    if let Some(stop) = reference.decisive_stop() {
        report.add(Some(reference.finished_calls()), stop.diagnostics.clone());
        report.add_hang(design, reference.finished_calls(), stop);
        report.verdict = stop.ending.into();
        return Ok(Vec::new());
    }
    if retimed::may_size(plan) && retimed::finish_with_room(plan, &options, &mut reference)? {
        let recorded = retimed::record(plan, hardware.schedule(0), &reference, Purpose::Throughput);
        hardware.retimer = recorded?;
    }
    let found = match &mut hardware.retimer {
        Some(retimer) => {
            retimer.max_cycles = engine.max_steps;
            size_for_throughput(design, retimer)?
        }
        None => size_for_throughput(design, &mut hardware)?,
    };
    let (calls, sizes) = match found {
        Throughput::Unbounded(stream, depth) => {
            let stream = &design.streams[stream];
            let message = format!(
                "`{}` fills even at depth {depth}, so the cycles of unbounded FIFOs are not known",
                stream.name
            );
            let repair = "bound what its producer sends, or give the calls less work";
            let error = Diagnostic::error(Code::AlwaysFull, message, repair);
            report.add(None, [error.at(stream.position)]);
            report.verdict = Verdict::Inconclusive;
            return Ok(Vec::new());
        }
        Throughput::Unfinished(depths) => (hardware.run(&depths, None, true)?, Vec::new()),
        Throughput::Reached { trade, given_cycles } => {
            let fastest = trade.last().expect("the trade ends with the depths that were found");
            hardware.depths.clone_from(&fastest.depths);
            // The page shows a profile, which only the circuits give.
            let mut calls = match &mut hardware.retimer {
                Some(retimer) if !plan.job.figures => {
                    let calls = retimer.run(&fastest.depths, None, true)?;
                    retimed::with_values(calls, &reference).collect()
                }
                _ => hardware.run(&fastest.depths, None, true)?,
            };
            calls.iter_mut().for_each(|call| _ = call.profile.take_if(|_| !plan.job.figures));
            hardware.record_timelines(report)?;
            let cycles = fastest.cycles;
            let peaks = design.streams.keys().map(|stream| peak(&calls, stream));
            let sizes = hardware.depths.iter().copied().zip(peaks).collect();
            let names = || design.streams.values().map(|it| it.name.short.clone());
            let trade = trade.into_iter().map(|Point { depths, bits, cycles }| TradePoint {
                bits,
                cycles,
                depths: names().zip(depths).collect(),
            });
            report.throughput =
                Some(ThroughputReport { cycles, given_cycles, trade: trade.collect() });
            if Netlist::of(design).probes() {
                let message = "the design probes its streams, so its outputs may depend on depth; \
                               at all depths that are given here, they are those of unbounded FIFOs";
                let repair = "size it with the calls that matter, since only these were checked";
                report.note(Code::OutputsUnchanged, message, repair);
            }
            (calls, sizes)
        }
    };
    if !contested(design, &Netlist::of(design)).is_empty() {
        // A full stream may be what orders two accesses, so other depths may have a race.
        let again = reference_at(&hardware.depths)?;
        if again.decisive_stop().is_some() {
            let message = "this happens only at the depths that reach full throughput";
            let repair = "keep the depths that the design has, or order the accesses with tokens";
            report.note(Code::FaultAtFullSpeed, message, repair);
            reference = again;
        }
    }
    let calls = calls.into_iter().enumerate();
    let calls = calls.map(|(index, call)| hardware.execution(index, call)).collect();
    compare(plan, &mut hardware, calls, reference, report)?;
    warn_of_moved_gets(plan, &hardware, report)?;
    if report.verdict != Verdict::Finished {
        report.throughput = None;
    }
    Ok(sizes)
}
