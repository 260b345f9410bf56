//! Shows at run time, with no pause, that units which share an array keep to their own elements.
//!
//! Each element has a tag, as in Eraser (Savage and others): untouched, read by one unit, written by one
//! unit, or read by several. Anything else fails a [`CheckKind::Overlap`]. That is not yet a race, since
//! tokens may order the two accesses.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use crate::IntPredicate::Ne;
use crate::analysis::Netlist;
use crate::build::Build;
use crate::{
    Access, CheckKind, Design, Memory, MemoryId, Op, OpKind, Origin, Storage, Type, UnitId,
};

const UNTOUCHED: i128 = 0;
const READ_BY_SEVERAL: i128 = 1;

/// The tags of one memory, as one unit sees them.
#[derive(Clone, Copy)]
struct Tags {
    memory: MemoryId,
    ty: Type,
    /// The even tag of an element that this unit has read. One more says that it has written it.
    own: i128,
}

/// Tags `memories`, and returns true, unless one is sent or received as a block. The units must not run
/// on threads of their own.
pub fn check_owners(
    design: &mut Design,
    netlist: &Netlist,
    memories: &EntitySet<MemoryId>,
) -> bool {
    let copied = |op: &Op| op.stream().and(op.memory());
    if design.all_ops().filter_map(copied).any(|memory| memories.contains(memory)) {
        return false;
    }
    let mut all = FxHashMap::<(UnitId, MemoryId), Tags>::default();
    for id in memories.iter() {
        let users = &netlist.memories[id].users;
        let rivals = netlist.concurrent(design, users.iter().copied());
        let ty = Type::Int(if rivals.len() < 127 { 8 } else { 32 });
        let origin = Origin::generated(design.memories[id].origin.position);
        let tags = Memory { ty, storage: Storage::Local, origin, ..design.memories[id].clone() };
        let memory = design.memories.push(tags);
        design.units[Design::TOP].body.ops.insert(0, Op::new(OpKind::Declare(memory), [], origin));
        for (number, &unit) in (1..).zip(users.iter().filter(|it| rivals.contains(it))) {
            all.insert((unit, id), Tags { memory, ty, own: 2 * number });
        }
    }
    for (id, unit) in &mut design.units {
        if !netlist.units[id].memories.iter().any(|&memory| all.contains_key(&(id, memory))) {
            continue;
        }
        Emitter::rewrite(unit, |op, out| {
            out.ops.push(op.clone());
            if let Some(access) = op.access()
                && let Some(&tags) = all.get(&(id, access.memory))
            {
                out.origin.generated = true;
                let element = Access { memory: tags.memory, ..access.clone() };
                tags.update(element, op.writes().is_some(), out);
            }
        });
    }
    true
}

impl Tags {
    fn update(self, element: Access, writes: bool, out: &mut Emitter<'_>) {
        let (tag, one) =
            (out.value(OpKind::Load(element.clone()), self.ty), out.constant(1, self.ty));
        let as_written = out.or(tag, one);
        let is_foreign = out.compare_with(Ne, as_written, self.own + 1);
        let condition = if writes {
            out.compare_with(Ne, tag, self.own + 1)
        } else {
            let is_private = out.compare_with(Ne, tag, READ_BY_SEVERAL);
            out.and(is_foreign, is_private)
        };

        out.only_if(condition, |out| {
            let is_touched = out.compare_with(Ne, tag, UNTOUCHED);
            let (failed, new) = if writes {
                (out.and(is_touched, is_foreign), out.constant(self.own + 1, self.ty))
            } else {
                let [several, own] =
                    [READ_BY_SEVERAL, self.own].map(|it| out.constant(it, self.ty));
                (out.and(tag, one), out.select(is_touched, several, own))
            };
            out.effect(OpKind::Check { failed, details: tag, kind: CheckKind::Overlap });
            out.effect(OpKind::Store(element, new));
        });
    }
}
