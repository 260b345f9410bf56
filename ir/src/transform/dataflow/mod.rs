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
use crate::{Design, Diagnostic, MemoryId, OpKind, UnitId};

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
                let parent =
                    design.units[region.processes[0]].parent.expect("a process has a parent");
                let mut opens = Some(opens);
                edit_blocks(&mut design.units[parent].body, &mut |block| {
                    if let Some(at) = block
                        .ops
                        .iter()
                        .position(|op| op.kind == OpKind::Run(region.processes.clone()))
                    {
                        block.ops.splice(at..at, opens.take().into_iter().flatten());
                    }
                });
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

/// Visits `block` and every block inside it, the inner ones first.
fn edit_blocks(block: &mut crate::Block, edit: &mut impl FnMut(&mut crate::Block)) {
    for op in &mut block.ops {
        op.blocks_mut().into_iter().for_each(|inner| edit_blocks(inner, edit));
    }
    edit(block);
}
