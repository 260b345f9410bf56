//! When a segment moves its tokens, if no stream makes it wait.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{StreamId, Value};
use rustc_hash::FxHashMap;

use crate::{Action, Segment};

pub struct Timetable {
    pub ii: Option<u32>,
    pub depth: u32,
    /// True if the moves of one cycle are made only when all of them can be. Otherwise each is made as soon
    /// as it can be, in program order.
    pub acts_together: bool,
    /// In program order.
    pub moves: Vec<Move>,
    pub(super) guards: Vec<Value>,
}

/// A `put` or a `get`.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub stream: StreamId,
    pub is_put: bool,
    pub stage: u32,
    /// Which of the segment's guards says whether the move is made, unless it always is.
    pub guard: Option<usize>,
}

impl Timetable {
    /// Returns nothing for a pipeline that drains and has moves, since the order of those depends on timing.
    pub(super) fn of(segment: &Segment, unfenced: bool) -> Option<Self> {
        let (mut moves, mut guards, mut numbers) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (value, effect) in segment.effects() {
            let Action::Stream { stream, op, .. } = effect.action else { continue };
            let guard = (!segment.operations.is(effect.guard, 1)).then(|| {
                *numbers.entry(effect.guard).or_insert_with(|| {
                    guards.push(effect.guard);
                    guards.len() - 1
                })
            });
            let stage = segment.slots[value].stage;
            moves.push(Move { stream, is_put: op.needs_room(), stage, guard });
        }
        let drains = segment.ii.is_some() && !segment.stalls() && !moves.is_empty();
        let (ii, depth, acts_together) =
            (segment.ii, segment.depth, segment.acts_together(unfenced));
        (!drains).then_some(Self { ii, depth, acts_together, moves, guards })
    }
}
