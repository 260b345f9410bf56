//! Loop-invariant code motion, and the promotion of an element that a loop accumulates into a register.

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{Access, For, Memory, MemoryId, Op, OpKind, Origin, Storage, Unit, Value};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use super::Sharing;

type Memories = PrimaryMap<MemoryId, Memory>;

/// Moves what every iteration of a counted loop computes or loads alike to before the loop.
pub(super) fn hoist(unit: &mut Unit, memories: &Memories, sharing: &Sharing) {
    let mover = Mover { ranges: Ranges::of(unit), sharing };
    Emitter::rewrite(unit, |mut op, out| {
        mover.hoist(&mut op, memories, out);
        out.ops.push(op);
    });
}

/// Hoists, and gives a scalar variable to each element that a loop stores in every iteration, if the
/// loop touches no other element of that array. The optimiser then makes the variable a carried value.
pub(super) fn hoist_and_promote(unit: &mut Unit, memories: &mut Memories, sharing: &Sharing) {
    let mover = Mover { ranges: Ranges::of(unit), sharing };
    Emitter::rewrite(unit, |mut op, out| {
        mover.hoist(&mut op, memories, out);
        let mut write_backs = Vec::new();
        for (element, origin) in mover.accumulators(&op, memories) {
            let Memory { name, ty, unsigned, fixed, .. } = memories[element.memory].clone();
            let variable = Memory::new(name, ty, Vec::new(), Storage::Local, origin);
            let memory = memories.push(Memory { unsigned, fixed, ..variable });
            let variable = Access { memory, subscripts: Default::default(), affine: true };
            op.blocks_mut()[0].walk_mut(&mut |op| {
                if let OpKind::Load(access) | OpKind::Store(access, _) = &mut op.kind
                    && access.memory == element.memory
                {
                    access.clone_from(&variable);
                }
            });
            out.origin = origin;
            out.effect(OpKind::Declare(memory));
            let first = out.value(OpKind::Load(element.clone()), ty);
            out.effect(OpKind::Store(variable.clone(), first));
            write_backs.push((variable, element, origin));
        }
        out.ops.push(op);
        for (variable, element, origin) in write_backs {
            out.origin = origin;
            let last = out.value(OpKind::Load(variable), memories[element.memory].ty);
            out.effect(OpKind::Store(element, last));
        }
    });
}

struct Mover<'a> {
    ranges: Ranges,
    sharing: &'a Sharing,
}

impl Mover<'_> {
    fn hoist(&self, op: &mut Op, memories: &Memories, out: &mut Emitter<'_>) {
        let Some(it) = op.as_for().filter(|it| !it.info.scheduled) else { return };
        // Only a load needs a look into the inner loops, which each loop of a nest would repeat.
        let has_load = it.body.ops.iter().any(|op| matches!(op.kind, OpKind::Load(_)));
        let changed: Option<FxHashSet<_>> = (has_load && !self.sharing.is_fence(op))
            .then(|| op.inner_ops().filter_map(|op| op.writes().or(op.declares())).collect());
        let OpKind::For(it) = &mut op.kind else { return };
        let mut moving: FxHashSet<Value> = it.body.params.iter().copied().collect();
        for op in std::mem::take(&mut it.body.ops) {
            let may_move = match &op.kind {
                OpKind::Expr(expr) => expr.divisor().is_none_or(|it| self.ranges.is_nonzero(it)),
                OpKind::Load(access) => {
                    changed.as_ref().is_some_and(|it| !it.contains(&access.memory))
                        && self.may_precede(access, it, memories)
                }
                _ => false,
            };
            let is_invariant = !op.operands().iter().any(|operand| moving.contains(operand));
            if may_move && is_invariant && op.origin.stage.is_none() {
                out.ops.push(op);
            } else {
                moving.extend(op.results.iter().copied());
                it.body.ops.push(op);
            }
        }
    }

    /// The elements that can live in registers during the loop `op`, each with the origin of its store.
    fn accumulators(&self, op: &Op, memories: &Memories) -> Vec<(Access, Origin)> {
        let Some(it) = op.as_for() else { return Vec::new() };
        let results = it.body.ops.iter().flat_map(|op| &op.results);
        let moving: FxHashSet<&Value> = it.body.params.iter().chain(results).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        for store in &it.body.ops {
            let OpKind::Store(element, _) = &store.kind else { continue };
            let memory = Some(element.memory);
            let is_elsewhere = |other: &Op| {
                other.declares() == memory
                    || other.memory() == memory
                        && other.access().is_none_or(|it| it.subscripts != element.subscripts)
            };
            if !element.subscripts.is_empty()
                && seen.insert(element.memory)
                && !element.subscripts.iter().any(|subscript| moving.contains(subscript))
                && self.may_precede(element, it, memories)
                && !op.inner_ops().any(is_elsewhere)
            {
                found.push((element.clone(), store.origin));
            }
        }
        if !found.is_empty() && self.sharing.is_fence(op) {
            found.clear();
        }
        found
    }

    /// True if an access that each iteration makes can be made before the loop, even if that is empty.
    fn may_precede(&self, access: &Access, it: &For, memories: &Memories) -> bool {
        let is_entered = self.ranges.trips(it).is_some_and(|trips| trips > 0);
        self.sharing.is_movable(access.memory)
            && (is_entered || self.ranges.is_inside(access, &memories[access.memory]))
    }
}
