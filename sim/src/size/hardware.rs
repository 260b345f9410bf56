//! What a search for depths learns from the timed engine.
//!
//! A pipeline that stalls needs a set of its streams to be ready at once, and is otherwise as determinate as
//! any unit that blocks. So a deadlock of the hardware proves a requirement, just as an untimed one does.

use std::fmt;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Failure, Op, StreamId, counted, grouped};
use allo_sim_testbench::{WaitCycle, WaitGraph};

use super::search::token_bytes;
use crate::{Ending, Retimer, TimedCall};

/// The most tokens that are added to one FIFO, to learn the cycles of deeper ones.
const DEEPER_TOKENS: usize = 1 << 16;
/// The most bytes that are added to all of them.
const DEEPER_BYTES: usize = 1 << 28;

/// A design's hardware with its calls, which can be run again and again.
pub trait TimedWorkload {
    /// Makes the calls in order from fresh state, and stops after the first that does not finish.
    /// `budget` is for the cycles of all of them. Fails if the design has no hardware.
    fn run(
        &mut self,
        depths: &[usize],
        budget: Option<u64>,
        profile: bool,
    ) -> Result<Vec<TimedCall>, Failure>;

    /// The calls as a recording, if they have one. To make it, each may take `max_steps` untimed.
    fn recording(&mut self, _max_steps: Option<u64>) -> Result<Option<&mut Retimer>, Failure> {
        Ok(None)
    }
}

/// What the hardware does at the depths that a search found.
#[derive(Clone, Debug, Default)]
pub enum InHardware {
    /// It was not run: no depths finish untimed, or the design has no stream.
    #[default]
    Untried,
    /// The design has none, for this reason.
    Missing(Failure),
    Finishes(CycleCost),
    /// It has this ending, and no deeper FIFOs were found that finish.
    Stops(Ending),
}

/// The cycles of all the calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CycleCost {
    pub cycles: u64,
    /// The cycles with far deeper FIFOs, if those give the same outputs and are no slower.
    pub deeper_cycles: Option<u64>,
}

impl CycleCost {
    /// Runs the hardware once more, with far deeper FIFOs than the `depths` at which it made `calls`.
    pub(super) fn measure(
        design: &Design,
        hardware: &mut dyn TimedWorkload,
        depths: &[usize],
        calls: &[TimedCall],
    ) -> Result<Self, Failure> {
        let again = hardware.run(&far_deeper(design, depths), Some(cycles(calls)), false)?;
        let is_comparable = ending(&again) == Ending::Finished && agree(&again, calls);
        Ok(Self { cycles: cycles(calls), deeper_cycles: is_comparable.then(|| cycles(&again)) })
    }
}

impl fmt::Display for CycleCost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "at these depths the hardware takes {}", counted(self.cycles, "cycle"))?;
        match self.deeper_cycles {
            Some(deeper) if deeper < self.cycles => write!(
                out,
                ", {} more than the {} of far deeper FIFOs (`size --throughput`)",
                grouped(self.cycles - deeper),
                grouped(deeper)
            ),
            Some(_) => write!(out, ", and deeper FIFOs save none"),
            None => Ok(()),
        }
    }
}

/// Depths that few calls fill, and that fit in memory.
pub fn far_deeper(design: &Design, depths: &[usize]) -> Vec<usize> {
    let share = DEEPER_BYTES / depths.len().max(1);
    let added = |stream| (share / token_bytes(stream).max(32)).min(DEEPER_TOKENS);
    design.streams.values().zip(depths).map(|(stream, depth)| depth + added(stream)).collect()
}

/// For each root cause of a hang of the hardware, the streams of which one must grow if depth is to cure it.
pub(super) fn shortages(design: &Design, waits: WaitGraph) -> Vec<Vec<StreamId>> {
    let waits = waits.with_parents(design);
    let full = |cause: &WaitCycle| {
        let waits = cause.units.iter().flat_map(|&unit| waits.units[unit].waits());
        let mut streams: Vec<_> =
            waits.filter(|it| it.op.needs_room() && !it.is_ready).map(|it| it.stream).collect();
        if streams.is_empty() {
            // A producer that probes may have found its stream full earlier, and dropped a token.
            let probes = design.all_ops().filter(|op| op.is_probe());
            let for_room = probes.filter(|op| op.stream_op().is_some_and(|it| it.needs_room()));
            streams.extend(for_room.filter_map(Op::stream));
        }
        streams.sort_unstable();
        streams.dedup();
        streams
    };
    waits.cycles(design, &Netlist::of(design)).iter().map(full).collect()
}

pub(super) fn ending(calls: &[TimedCall]) -> Ending {
    calls.last().map_or(Ending::Finished, |call| call.outcome.ending)
}

pub(super) fn cycles(calls: &[TimedCall]) -> u64 {
    calls.iter().map(|call| call.cycles).sum()
}

/// True if the calls that both runs made gave the same outputs.
pub(super) fn agree(first: &[TimedCall], second: &[TimedCall]) -> bool {
    first.iter().zip(second).all(|(a, b)| a.outcome.values().eq(b.outcome.values()))
}
