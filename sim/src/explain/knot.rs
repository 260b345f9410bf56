//! The causes of a deadlock or livelock as data, for whoever draws them.

use std::sync::Arc;

use allo_sim_ir::{Design, Position, StreamId, StreamOp, UnitId};
use cranelift_entity::PrimaryMap;

use super::waits::{RootCause, peer, root_causes};
use super::{Activity, Cause, StopState};
use crate::Options;
use crate::checks::Checks;
use crate::network::{Counts, End, StreamAccess};
use crate::plan::Plan;

/// Units that wait only for each other, or for nobody who can still answer, or that run for ever.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Knot {
    /// In the order in which they wait for each other.
    pub units: Vec<UnitId>,
    /// They run for ever.
    pub loops: bool,
    /// Those that are stuck only because of it, the nearest first.
    pub behind: Vec<UnitId>,
    /// Those of `units`, then those of `behind`.
    pub waits: Vec<Waiting>,
    /// The streams on which `units` keep putting tokens.
    pub circulating: Vec<StreamId>,
}

/// An operation that waits for ever, or a probe that keeps failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiting {
    pub unit: UnitId,
    pub stream: StreamId,
    pub op: &'static str,
    pub position: Position,
    /// The unit that could change its answer.
    pub peer: Option<UnitId>,
}

impl Knot {
    /// Those of hardware that repeats itself. A unit that is not named, and started none that is,
    /// is taken to have finished.
    pub fn in_hardware(
        design: Arc<Design>,
        waits: impl Iterator<Item = (UnitId, StreamId, StreamOp, Position)>,
        spinning: &[UnitId],
        circulating: &[StreamId],
    ) -> Vec<Self> {
        let plan = &Plan::new(&design, &Options::default(), Checks::NONE, &[]);
        let design = &plan.design;
        let mut units: PrimaryMap<UnitId, _> =
            design.units.keys().map(|_| Activity::Finished).collect();
        for (unit, stream, op, position) in waits {
            let mut ops = units[unit].waits_on().to_vec();
            ops.push(StreamAccess { stream, action: op, block: None, position });
            units[unit] = Activity::Polling(ops);
        }
        spinning.iter().for_each(|&it| units[it] = Activity::Looping(design.units[it].position));
        // Children come after their parents.
        for (unit, parent) in
            design.units.iter().rev().filter_map(|(id, it)| Some((id, it.parent?)))
        {
            if units[unit].is_live() {
                units[parent] = Activity::Joining;
            }
        }
        let holder = |stream, end| {
            let is_joining = |unit: UnitId| matches!(units[unit], Activity::Joining);
            plan.units_at(stream, end).min_by_key(|&it| (!units[it].is_live(), is_joining(it)))
        };
        let holders = |stream| [End::Producer, End::Consumer].map(|end| holder(stream, end));
        let holders = design.streams.keys().map(holders).collect();
        let stopped = StopState {
            leftovers: Default::default(),
            cause: Cause::Stuck,
            units,
            streams: design.streams.keys().map(|_| Counts::default()).collect(),
            holders,
            circulating: circulating.iter().map(|&stream| (stream, 1)).collect(),
            past_dimension: Vec::new(),
            log: Default::default(),
            steps: 0,
            record: Default::default(),
        };
        root_causes(plan, &stopped).iter().map(|cause| Self::of(plan, &stopped, cause)).collect()
    }

    pub(super) fn of(plan: &Plan, stopped: &StopState, cause: &RootCause) -> Self {
        let waits = cause.units.iter().chain(&cause.starved).flat_map(|&unit| {
            stopped.units[unit].waits_on().iter().map(move |op| Waiting {
                unit,
                stream: op.stream,
                op: op.action.name(),
                position: op.position,
                peer: peer(plan, stopped, unit, op),
            })
        });
        Self {
            units: cause.units.clone(),
            loops: cause.loops,
            behind: cause.starved.clone(),
            waits: waits.collect(),
            circulating: cause.circulating(plan, stopped),
        }
    }
}

impl RootCause {
    /// The streams on which its units keep putting tokens.
    pub(super) fn circulating(&self, plan: &Plan, stopped: &StopState) -> Vec<StreamId> {
        let streams = self.units.iter().flat_map(|&unit| {
            let puts = move |&stream: &StreamId| {
                stopped.circulating[stream] > 0 && plan.holds(unit, stream, End::Producer)
            };
            plan.netlist.units[unit].streams.iter().copied().filter(puts)
        });
        streams.collect()
    }
}
