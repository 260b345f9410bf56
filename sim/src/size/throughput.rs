//! Finds the least depths at which hardware is as fast as with unbounded FIFOs, and what less would cost.
//!
//! A FIFO that is never full behaves as an unbounded one, so depths grow until none fills. They then
//! come down, those of the widest tokens first, for as long as cycles and outputs stay the same.
//! Nothing is reported that was not run.

mod lower;
mod trade;
mod trials;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Failure, StreamId};
use cranelift_entity::EntityRef;

use self::trials::Trials;
use super::hardware::{TimedWorkload, ending};
use crate::{Ending, Setting, TimedCall};

/// The most bits that the FIFOs which fill are given together, in the search for depths that never fill.
const MOST_BITS: u64 = 1 << 30;
/// No FIFO is made deeper than this before it is seen to fill.
const DEEPEST_START: usize = 1 << 18;
/// Depths that take this many times the cycles are left out of the trade.
const SLOWEST: u64 = 16;

pub enum Throughput {
    Reached {
        /// From the least storage that was found to finish, up to the least depths. Each is faster than the last.
        trade: Vec<Point>,
        /// At the design's own depths, if it finishes with the same outputs.
        given_cycles: Option<u64>,
    },
    /// A call does not finish even at these depths, or the search was interrupted.
    Unfinished(Vec<usize>),
    /// It fills at every depth up to this one.
    Unbounded(StreamId, usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    /// By stream.
    pub depths: Vec<usize>,
    pub bits: u64,
    /// Over all calls.
    pub cycles: u64,
}

pub fn size_for_throughput(
    design: &Design,
    workload: &mut dyn TimedWorkload,
) -> Result<Throughput, Failure> {
    let given = Setting::of(design, None).depths;
    // A re-timing pays only for the slots that it uses, so all its FIFOs start deep.
    let mut first = 64;
    if workload.recording(None)?.is_some() {
        let row_bits: u64 = design.streams.values().map(|it| it.bits().max(64)).sum();
        while first < DEEPEST_START && 8 * first as u64 * row_bits <= MOST_BITS / 4 {
            first *= 8;
        }
    }
    let mut depths: Vec<usize> = given.iter().map(|&depth| depth.max(first)).collect();
    let unbounded = loop {
        let calls = workload.run(&depths, None, true)?;
        let full = design.streams.keys().filter(|&id| peak(&calls, id) == depths[id.index()]);
        let full: Vec<StreamId> = full.collect();
        if full.is_empty() || matches!(ending(&calls), Ending::Interrupted | Ending::OutOfSteps) {
            break calls;
        }
        let bits = |id: &StreamId| depths[id.index()] as u64 * design.streams[*id].bits().max(64);
        let growth = (MOST_BITS / full.iter().map(bits).sum::<u64>()).min(8) as usize;
        if growth < 2 {
            return Ok(Throughput::Unbounded(full[0], depths[full[0].index()]));
        }
        for id in full {
            depths[id.index()] *= growth;
        }
    };
    if ending(&unbounded) != Ending::Finished {
        return Ok(Throughput::Unfinished(depths));
    }

    // A stream that no unit touches has no FIFO, and keeps its depth.
    let netlist = Netlist::of(design);
    let used = netlist.units.values().flat_map(|unit| &unit.streams).map(|id| id.index());
    let mut trials = Trials::new(design, workload, unbounded, used.collect());

    depths.clone_from(&given);
    trials.used.iter().for_each(|&it| depths[it] = peak(&trials.unbounded, StreamId::new(it)) + 1);
    let fastest = lower::lower(&mut trials, depths, netlist.probes())?;
    let given_cycles = trials.cycles(&given, SLOWEST * fastest.cycles)?;
    let depths = fastest.depths.clone();
    let trade = trade::trade(&mut trials, fastest)?;
    Ok(match trials.is_interrupted {
        true => Throughput::Unfinished(depths),
        false => Throughput::Reached { trade, given_cycles },
    })
}

/// The most tokens that a stream held in calls that were profiled.
pub fn peak(calls: &[TimedCall], stream: StreamId) -> usize {
    calls.iter().filter_map(|call| call.peaks.get(stream.index()).copied()).max().unwrap_or(0)
}
