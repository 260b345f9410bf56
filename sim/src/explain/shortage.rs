//! The full streams that hold up a root cause of a hang.

use std::collections::BTreeSet;

use allo_sim_ir::{Op, StreamId};
use allo_sim_testbench::WaitCycle;

use super::StopState;
use crate::network::{End, StreamAccess};
use crate::plan::Plan;

/// The streams of which one must grow if depth is to cure `cause`. Where none is full now, a producer that
/// probes may have found its stream full earlier, and dropped the token that is missed.
pub(super) fn candidates(plan: &Plan, stopped: &StopState, cause: &WaitCycle) -> Vec<StreamId> {
    let mut streams = full_streams(plan, stopped, cause);
    if streams.is_empty() {
        let is_probe_for_room =
            |access: &StreamAccess| !access.action.waits() && access.end() == End::Producer;
        let mut add = |op: &Op| {
            streams.extend(StreamAccess::of(op).filter(is_probe_for_room).map(|it| it.stream))
        };
        plan.design.units.values().for_each(|unit| unit.body.walk(&mut add));
        streams.retain(|&id| stopped.streams[id].puts >= plan.depths[id] as u64);
    }
    streams.into_iter().collect()
}

/// The full streams that hold `cause` up. Only a deeper one of these can let it go on.
pub(super) fn full_streams(
    plan: &Plan,
    stopped: &StopState,
    cause: &WaitCycle,
) -> BTreeSet<StreamId> {
    let mut streams: BTreeSet<StreamId> = if cause.is_endless {
        // A loop that runs for ever may be polling for something from a unit that it has starved.
        let units = cause.units.iter().chain(&cause.behind);
        units.flat_map(|&unit| &plan.netlist.units[unit].streams).copied().collect()
    } else {
        let waits = cause.units.iter().flat_map(|&unit| stopped.waits.units[unit].waits());
        waits.filter(|wait| wait.op.needs_room()).map(|wait| wait.stream).collect()
    };
    streams.retain(|&stream| {
        stopped.streams[stream].held() >= plan.depths[stream]
            && stopped.waits.circulating[stream] == 0
    });

    streams
}
