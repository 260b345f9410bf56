//! Removes assertions, which have no hardware.

use crate::{Block, Design, OpKind};

/// The faults of the assertions go with them. What only they used is left for pruning.
pub fn remove_assertions(design: &mut Design) {
    design.units.values_mut().for_each(|unit| remove_from(&mut unit.body));
}

fn remove_from(block: &mut Block) {
    block.ops.retain(|op| !matches!(op.kind, OpKind::Assert { .. }));
    for op in &mut block.ops {
        op.blocks_mut().into_iter().for_each(remove_from);
    }
}
