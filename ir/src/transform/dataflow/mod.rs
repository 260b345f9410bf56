//! Turns the dataflow that Allo's schedule primitives describe into ordinary streams.
//!
//! Lowering gives each process of a `dataflow` region a unit, and leaves the arrays between them as
//! memories. Here the arrays that `to` marked become FIFOs, a handshake makes each process wait for the
//! earlier ones whose arrays it needs, and the iterations of a `dataflow` loop come to overlap.

pub use fifos::FifoArray;
pub use order_check::OrderCheck;

mod conflicts;
mod fifos;
mod order_check;
mod overlap;
mod picks;
mod ping_pong;
mod streams;

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;

use self::conflicts::Conflicts;
use self::streams::NewStreams;
use crate::transform::Emitter;
use crate::{Design, Diagnostic, MemoryId, Op, OpKind, UnitId};

/// What lowering has found.
#[derive(Default)]
pub struct Dataflow {
    pub fifos: BTreeMap<MemoryId, FifoArray>,
    /// The first process of each `dataflow` loop's body.
    pub loops: EntitySet<UnitId>,
}

impl Dataflow {
    /// Rewrites `design`, whose new streams get a path and no short name. Returns the check of the FIFOs
    /// that are not proved to be read in the order in which they are written, if there are any.
    pub fn apply(&self, design: &mut Design, notes: &mut Vec<Diagnostic>) -> Option<OrderCheck> {
        let mut streams = NewStreams::new(design);
        if design.units.values().any(|unit| unit.is_process) {
            ping_pong::privatise_scalars(design);
            ping_pong::make_fresh(design, self);
            let conflicts = Conflicts::find(design, self);
            let overlapped = overlap::overlap_loops(design, self, &conflicts, &mut streams, notes);
            for region in
                conflicts.regions.iter().filter(|it| !overlapped.contains(it.processes[0]))
            {
                let opens = region.add_handshakes(design, &mut streams, 1);
                insert_before_run(design, &region.processes, opens);
            }
            for &unit in &conflicts.unordered {
                design.units[unit].is_process = false;
            }
        }
        (!self.fifos.is_empty())
            .then(|| fifos::convert(design, &self.fifos, &mut streams))
            .flatten()
    }
}

/// Puts `ops` before the operation that starts `processes`.
fn insert_before_run(design: &mut Design, processes: &[UnitId], mut ops: Vec<Op>) {
    let parent = design.units[processes[0]].parent.expect("a process has a parent");
    Emitter::rewrite(&mut design.units[parent], |op, out| {
        if matches!(&op.kind, OpKind::Run(units) if units == processes) {
            out.ops.append(&mut ops);
        }
        out.ops.push(op);
    });
}
