//! A unit's segments as separate circuits, for a language that has control flow of its own.

use std::collections::BTreeMap;

use allo_sim_ir::{UnitId, Value};
use cranelift_entity::PrimaryMap;

use super::{Parts, pipeline};
use crate::prepare::Context;
use crate::{
    Graph, Library, Machine, MemoryPort, Register, Scheduled, SegmentId, Source, VariableId,
};

/// The [`Circuit`](crate::Circuit) of a unit with no streams, without what leads from step to step.
#[derive(Clone, Debug)]
pub struct Pieces {
    pub signals: Graph<Source>,
    /// The output of each variable's register.
    pub variables: PrimaryMap<VariableId, Value>,
    pub segments: BTreeMap<SegmentId, Piece>,
}

/// What one segment does in each of its cycles. Any time may pass between two of them.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The output of the first stage's valid bit. Setting that starts the segment.
    pub start: Value,
    /// High in the piece's last cycle, which leaves every valid bit low.
    pub done: Value,
    /// The piece's own registers, and the variables that it writes.
    pub loads: Vec<Register>,
    pub memories: Vec<MemoryPort>,
}

impl Scheduled {
    pub fn pieces(&self) -> PrimaryMap<UnitId, Pieces> {
        // The segments have their latencies, so the library is not asked.
        let library = Library::default();
        let context = Context::new(&self.design, &self.layouts, &library);
        self.machines.values().map(|machine| Pieces::of(&context, machine)).collect()
    }
}

impl Pieces {
    fn of(context: &Context<'_>, machine: &Machine) -> Self {
        let (mut parts, mut segments) = (Parts::new(&machine.variables), BTreeMap::new());
        for (id, segment) in machine.segments.iter().filter(|(_, segment)| segment.depth > 0) {
            let first = parts.registers.len();
            let ends = pipeline::build(context, segment, &mut parts);
            parts.drive_flag(ends.valid[0], ends.refill);
            let mut loads = parts.registers.values().as_slice()[first..].to_vec();
            loads.extend(parts.variable_loads());
            let memories = parts.memories();
            segments.insert(id, Piece { start: ends.valid[0], done: ends.done, loads, memories });
        }
        Self { signals: parts.signals, variables: parts.variables, segments }
    }
}
