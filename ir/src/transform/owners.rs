//! Shows at run time, with no pause, that units which share an array keep to their own elements.
//!
//! Each element has a tag, as in Eraser (Savage and others): untouched, read by one unit, written by one
//! unit, or read by several. Anything else fails a [`CheckKind::Overlap`]. That is not yet a race, since
//! tokens may order the two accesses.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use crate::analysis::Netlist;
use crate::build::Build;
use crate::{
    Access, Block, CheckKind, Design, Expr, IntOp, IntPredicate, Memory, MemoryId, Op, OpKind,
    Origin, Storage, Type, UnitId, Value,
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
    let mut is_copied = false;
    for unit in design.units.values() {
        unit.body.walk(&mut |op| {
            is_copied |= op.stream().and(op.memory()).is_some_and(|it| memories.contains(it))
        });
    }
    if is_copied {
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
        let mut body = std::mem::take(&mut unit.body);
        Emitter::new(unit).rebuild(&mut body, &mut |op, out| {
            out.ops.push(op.clone());
            if let OpKind::Load(access) | OpKind::Store(access, _) = &op.kind
                && let Some(&tags) = all.get(&(id, access.memory))
            {
                out.origin.generated = true;
                tags.update(
                    Access { memory: tags.memory, ..access.clone() },
                    op.writes().is_some(),
                    out,
                );
            }
        });
        unit.body = body;
    }
    true
}

impl Tags {
    fn update(self, element: Access, writes: bool, out: &mut Emitter<'_>) {
        let differs = |out: &mut Emitter<'_>, tag: Value, number: i128| {
            out.compare_with(IntPredicate::Ne, tag, number)
        };
        let (tag, one) =
            (out.value(OpKind::Load(element.clone()), self.ty), out.constant(1, self.ty));
        let as_written = out.int(IntOp::Or, tag, one);
        let is_foreign = differs(out, as_written, self.own + 1);
        let condition = if writes {
            differs(out, tag, self.own + 1)
        } else {
            let is_private = differs(out, tag, READ_BY_SEVERAL);
            out.int(IntOp::And, is_foreign, is_private)
        };

        let outer = std::mem::take(&mut out.ops);
        let is_touched = differs(out, tag, UNTOUCHED);
        let (failed, new) = if writes {
            (out.int(IntOp::And, is_touched, is_foreign), out.constant(self.own + 1, self.ty))
        } else {
            let [several, own] = [READ_BY_SEVERAL, self.own].map(|it| out.constant(it, self.ty));
            (
                out.int(IntOp::And, tag, one),
                out.expr(Expr::Select(is_touched, several, own), self.ty),
            )
        };
        out.effect(OpKind::Check { failed, details: tag, kind: CheckKind::Overlap });
        out.effect(OpKind::Store(element, new));
        let then =
            Box::new(Block { ops: std::mem::replace(&mut out.ops, outer), ..Block::default() });
        out.effect(OpKind::If { condition, then, otherwise: Box::default() });
    }
}
