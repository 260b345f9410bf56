//! `size --throughput`.

use allo_sim_ir::analysis::{Netlist, contested};
use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_sim::{Point, Setting, Throughput, peak, size_for_throughput};
use serde_json::{Map, Value, json};

use super::verdict::{self, Made};
use super::{Bench, rehearsal_options};
use crate::plan::Plan;
use crate::rehearsal::Rehearsal;
use crate::{Progress, Report, SizeOptions, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThroughputReport {
    /// Over all calls at the depths that were given, if they finish soon with the same outputs.
    pub given_cycles: Option<u64>,
    /// By storage, the least first. The last is as fast as unbounded FIFOs.
    pub trade: Vec<TradePoint>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TradePoint {
    pub bits: u64,
    pub cycles: u64,
    /// Of every stream.
    pub depths: Vec<(String, usize)>,
}

/// Reports the calls, and gives each stream's depth and peak occupancy if they were found.
pub(crate) fn size(
    plan: &Plan,
    options: &SizeOptions,
    progress: &Progress,
    report: &mut Report,
) -> Result<Vec<(usize, usize)>, Failure> {
    let (design, mut bench) = (plan.design(), Bench::new(plan, &options.engine, progress)?);
    let rehearsal = Rehearsal::of(plan, &rehearsal_options(&options.engine), progress)?;
    if let Some(stop) = rehearsal.decided() {
        report.add(Some(rehearsal.finished), stop.diagnostics.clone());
        report.note_stuck(design, rehearsal.finished, stop);
        report.verdict = stop.ending.into();
        return Ok(Vec::new());
    }
    let (calls, sizes): (_, Vec<(usize, usize)>) = match size_for_throughput(design, &mut bench)? {
        Throughput::Bottomless(stream, depth) => {
            let stream = &design.streams[stream];
            let message = format!(
                "`{}` fills even at depth {depth}, so the cycles of unbounded FIFOs are not known",
                stream.name
            );
            let repair = "bound what its producer sends, or give the calls less work";
            report.add(
                None,
                [Diagnostic::error(Code::AlwaysFull, message, repair).at(stream.position)],
            );
            report.verdict = Verdict::Inconclusive;
            return Ok(Vec::new());
        }
        Throughput::Unfinished(calls) => (calls, Vec::new()),
        Throughput::Reached { calls, trade, given_cycles } => {
            let depths = trade.last().iter().flat_map(|it| it.depths.clone()).collect::<Vec<_>>();
            bench.draw(&depths, report)?;
            let peaks = design.streams.keys().map(|stream| peak(&calls, stream));
            let sizes = depths.into_iter().zip(peaks).collect();
            let names = || design.streams.values().map(|it| it.name.short.clone());
            let trade = trade.into_iter().map(|Point { depths, bits, cycles }| TradePoint {
                bits,
                cycles,
                depths: names().zip(depths).collect(),
            });
            report.throughput = Some(ThroughputReport { given_cycles, trade: trade.collect() });
            if Netlist::of(design).probes() {
                let message = "the design probes its streams, so its outputs may depend on depth; \
                               at all depths that are given here, they are those of unbounded FIFOs";
                let repair = "size it with the calls that matter, since only these were checked";
                report.add(None, [Diagnostic::note(Code::OutputsUnchanged, message, repair)]);
            }
            (calls, sizes)
        }
    };
    let mut depths = Setting::of(design, None).depths;
    depths.iter_mut().zip(&sizes).for_each(|(depth, size)| *depth = size.0);
    let mut rehearsal = rehearsal;
    if !contested(design, &Netlist::of(design)).is_empty() {
        // A full stream may be what orders two accesses, so other depths may have a race.
        let setting = Setting { depths: depths.clone(), ..Setting::of(design, None) };
        let engine = rehearsal_options(&options.engine);
        let again = Rehearsal::of_some(plan, &engine, &setting, progress, |_| true)?;
        if again.decided().is_some() {
            let message = "this happens only at the depths that reach full throughput";
            let repair = "keep the depths that the design has, or order the accesses with tokens";
            report.add(None, [Diagnostic::note(Code::FaultAtFullSpeed, message, repair)]);
            rehearsal = again;
        }
    }
    let made = Made { calls, depths, rehearsal };
    verdict::report(&mut bench, made, options.tolerance, report)?;
    if report.verdict != Verdict::Finished {
        report.throughput = None;
    }
    Ok(sizes)
}

impl ThroughputReport {
    pub(crate) fn to_json(&self) -> Value {
        let point = |it: &TradePoint| {
            let depths = it.depths.iter().map(|(name, depth)| (name.clone(), json!(depth)));
            json!({"bits": it.bits, "cycles": it.cycles, "depths": depths.collect::<Map<_, _>>()})
        };
        json!({
            "cycles": self.trade.last().map(|it| it.cycles),
            "given_cycles": self.given_cycles,
            "trade": self.trade.iter().map(point).collect::<Value>(),
        })
    }
}
