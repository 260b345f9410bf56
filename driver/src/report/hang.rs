//! Who waits for whom in a call that cannot finish, in the author's names.

use allo_sim_ir::{Design, Position, StreamId, UnitId};
use allo_sim_testbench::WaitCycle;
use serde::Serialize;

use super::place;

/// One [`WaitCycle`].
#[derive(Clone, Debug, Serialize)]
pub(super) struct HangCause {
    pub(super) call: usize,
    units: Vec<String>,
    endless: bool,
    behind: Vec<String>,
    waits: Vec<NamedWait>,
    circulating: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct NamedWait {
    unit: String,
    op: &'static str,
    stream: String,
    peer: Option<String>,
    #[serde(flatten, with = "place")]
    position: Position,
}

impl HangCause {
    pub(super) fn new(design: &Design, call: usize, cycle: &WaitCycle) -> Self {
        let unit = |&id: &UnitId| design.units[id].name.short.clone();
        let stream = |&id: &StreamId| design.streams[id].name.short.clone();
        let waits = cycle.edges.iter().map(|edge| NamedWait {
            unit: unit(&edge.unit),
            op: edge.wait.op.name(),
            stream: stream(&edge.wait.stream),
            peer: edge.peer.as_ref().map(unit),
            position: edge.wait.position,
        });
        Self {
            call,
            units: cycle.units.iter().map(unit).collect(),
            endless: cycle.is_endless,
            behind: cycle.behind.iter().map(unit).collect(),
            waits: waits.collect(),
            circulating: cycle.circulating.iter().map(stream).collect(),
        }
    }
}
