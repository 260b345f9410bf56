//! Within a block, gives a load the value that was just stored, and drops a store that is overwritten unread.

use allo_sim_ir::transform::{Substitution, substitute};
use allo_sim_ir::{Access, Block, MemoryId, Op, OpKind, Unit, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sharing;

pub(super) fn forward(unit: &mut Unit, sharing: &Sharing) {
    Forwarder { sharing, loaded: Substitution::new() }.block(&mut unit.body);
}

struct Forwarder<'a> {
    sharing: &'a Sharing,
    /// What each removed load would have read.
    loaded: Substitution,
}

/// The latest store to a memory.
struct Stored {
    access: Access,
    value: Value,
    /// The store's place in the block, as long as nothing may have read the element.
    unread: Option<usize>,
}

impl Forwarder<'_> {
    fn block(&mut self, block: &mut Block) {
        let (mut latest, mut removed) = (FxHashMap::default(), FxHashSet::default());
        for (place, op) in block.ops.iter_mut().enumerate() {
            substitute(op.operands_mut(), &self.loaded);
            op.blocks_mut().into_iter().for_each(|block| self.block(block));
            removed.extend(self.op(op, place, &mut latest));
        }
        substitute(&mut block.yields, &self.loaded);
        let mut places = 0..;
        block.ops.retain(|_| places.next().is_some_and(|place| !removed.contains(&place)));
    }

    /// Returns the place of an operation that is no longer needed.
    fn op(
        &mut self,
        op: &Op,
        place: usize,
        latest: &mut FxHashMap<MemoryId, Stored>,
    ) -> Option<usize> {
        match &op.kind {
            OpKind::Load(access) => {
                let stored = latest.get_mut(&access.memory)?;
                if stored.access.subscripts == access.subscripts {
                    self.loaded[op.results[0]] = Some(stored.value);
                    return Some(place);
                }
                stored.unread = None;
            }
            &OpKind::Store(ref access, value) if self.sharing.is_movable(access.memory) => {
                let stored = Stored { access: access.clone(), value, unread: Some(place) };
                let before = latest.insert(access.memory, stored)?;
                return before.unread.filter(|_| before.access.subscripts == access.subscripts);
            }
            _ if latest.is_empty() => {}
            _ if self.sharing.is_fence(op) => latest.clear(),
            _ => {
                for inner in op.with_inner_ops() {
                    if let Some(memory) = inner.memory().or(inner.declares()) {
                        latest.remove(&memory);
                    }
                }
            }
        }
        None
    }
}
