//! The orders that Vitis keeps only if a fence tells it to: of a put, and a later get on another stream.
//!
//! A put has no result, so nothing else makes the get wait for it. Within a segment, Vitis starts the get as
//! soon as its condition is known and the gets before it have started. The stream operations of one of its
//! stages act together or not at all, so a get in the put's own stage holds the put back too.

use allo_sim_ir::{Design, Position, StreamId, StreamOp, UnitId, Value};

use crate::{Action, Scheduled, Segment};

/// A put, and a later get of the same unit that only a fence keeps behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fence {
    pub unit: UnitId,
    pub put: (StreamId, Position),
    pub get: (StreamId, Position),
    /// True if the get is in the put's stage or an earlier one.
    pub is_crossed: bool,
}

impl Scheduled {
    /// Every such pair, once for all the copies that unrolling made of it.
    pub fn fences(&self) -> Vec<Fence> {
        let mut fences = Vec::new();
        for (unit, machine) in &self.machines {
            for segment in machine.segments.values() {
                fences.extend(segment.fences.iter().filter_map(|&(put, get)| {
                    let is_crossed = segment.is_crossed(put, get);
                    Some(Fence {
                        unit,
                        put: segment.site(put)?,
                        get: segment.site(get)?,
                        is_crossed,
                    })
                }));
            }
        }
        fences.sort_unstable();
        fences.dedup();
        fences
    }
}

impl Segment {
    /// True if the stream operations of a stage act only when all of them can: in a loop that stalls, and
    /// where no fence has kept a get in a later stage than a put before it.
    pub(crate) fn acts_together(&self, unfenced: bool) -> bool {
        self.stalls() || unfenced && self.fences.iter().any(|&(put, get)| self.is_crossed(put, get))
    }

    fn is_crossed(&self, put: Value, get: Value) -> bool {
        self.slots[get].stage <= self.slots[put].stage
    }

    fn site(&self, value: Value) -> Option<(StreamId, Position)> {
        match self.operations.as_leaf(value)?.action {
            Action::Stream { stream, .. } => Some((stream, self.operations.nodes[value].position)),
            _ => None,
        }
    }
}

/// True if only a fence keeps `later` behind `earlier`. Handshakes between processes are no streams to Vitis.
pub(crate) fn needs_fence(
    design: &Design,
    earlier: (StreamId, StreamOp),
    later: (StreamId, StreamOp),
) -> bool {
    matches!((earlier.1, later.1), (StreamOp::Put | StreamOp::TryPut, StreamOp::Get))
        && earlier.0 != later.0
        && [earlier.0, later.0].iter().all(|&it| design.streams[it].hands_over.is_none())
}
