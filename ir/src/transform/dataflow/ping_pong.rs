//! Gives each iteration of a `dataflow` loop fresh arrays between its processes, and each process its own
//! temporaries.
//!
//! Hardware alternates between two copies of such an array, so nothing that one iteration writes is there
//! for the next. A read that relies on it then finds the element unwritten, which is a fault.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;

use super::conflicts::regions_of;
use super::{Dataflow, insert_before_run};
use crate::analysis::{Netlist, maybe_uninitialised};
use crate::transform::Emitter;
use crate::{Buffering, Design, Memory, MemoryId, Op, OpKind, Storage, Target, UnitId};

pub(super) fn make_fresh(design: &mut Design, dataflow: &Dataflow) {
    // An inner loop comes first, since its arrays are then no longer the outer one's.
    for processes in
        regions_of(design).into_iter().rev().filter(|it| dataflow.loops.contains(it[0]))
    {
        let netlist = Netlist::of(design);
        let (mut inside, mut users) =
            (EntitySet::new(), BTreeMap::<MemoryId, BTreeSet<UnitId>>::new());
        for &process in &processes {
            for unit in netlist.family(process) {
                inside.insert(unit);
                for &memory in &netlist.units[unit].memories {
                    users.entry(memory).or_default().insert(process);
                }
            }
        }
        let mut copies = BTreeMap::new();
        for (memory, _) in users.into_iter().filter(|(_, users)| users.len() > 1) {
            let (array, uses) = (&design.memories[memory], &netlist.memories[memory]);
            let is_read_outside = uses.readers.iter().any(|&reader| !inside.contains(reader));
            if array.storage == Storage::Local
                && !array.shape.is_empty()
                && uses.writers.iter().any(|&writer| inside.contains(writer))
                && !(is_read_outside
                    || design.is_port(memory)
                    || dataflow.fifos.contains_key(&memory))
            {
                let copy = Memory { buffering: Buffering::Fresh, ..array.clone() };
                copies.insert(memory, design.memories.push(copy));
            }
        }
        inside.iter().for_each(|unit| replace_memories(design, unit, &copies));
        let declare =
            |&copy: &MemoryId| Op::new(OpKind::Declare(copy), [], design.memories[copy].origin);
        let declares: Vec<Op> = copies.values().map(declare).collect();
        insert_before_run(design, &processes, declares);
        for &original in copies.keys() {
            if netlist.memories[original].users.iter().all(|&user| inside.contains(user)) {
                forget(design, original);
            }
        }
    }
}

/// Gives each process its own copy of a scalar that all write before they read it, as a C++ compiler does.
pub(super) fn privatise_scalars(design: &mut Design) {
    let netlist = Netlist::of(design);
    let mut users = BTreeMap::<MemoryId, BTreeSet<UnitId>>::new();
    for (id, memory) in design.memories.iter().filter(|(_, it)| it.shape.is_empty()) {
        let uses = &netlist.memories[id];
        let is_direct = |&user: &UnitId| {
            design.units[user].is_process
                && netlist.units[user].children.is_empty()
                && uses.writers.contains(&user)
        };
        let inside: BTreeSet<UnitId> = uses.users.iter().copied().filter(is_direct).collect();
        let is_read_outside = !uses.readers.iter().all(is_direct);
        if memory.storage == Storage::Local
            && !design.is_port(id)
            && inside.len() > 1
            && !is_read_outside
        {
            users.insert(id, inside);
        }
    }
    if users.is_empty() {
        return;
    }
    let mut trial = design.clone();
    let copies: Vec<Vec<MemoryId>> =
        users.iter().map(|(&scalar, units)| give_copies(&mut trial, scalar, units)).collect();
    let unproved = maybe_uninitialised(&trial, &Netlist::of(&trial));
    for ((&scalar, units), copies) in users.iter().zip(copies) {
        if !copies.iter().any(|&copy| unproved.contains(copy)) {
            give_copies(design, scalar, units);
        }
    }
}

/// Has each of `units` declare and use a copy of `scalar`, and returns the copies.
fn give_copies(design: &mut Design, scalar: MemoryId, units: &BTreeSet<UnitId>) -> Vec<MemoryId> {
    let give = |&unit: &UnitId| {
        let copy = design.memories.push(design.memories[scalar].clone());
        design.units[unit].bindings.retain(|binding| binding.target != Target::Memory(scalar));
        replace_memories(design, unit, &[(scalar, copy)].into());
        let declare = Op::new(OpKind::Declare(copy), [], design.memories[copy].origin);
        design.units[unit].body.ops.insert(0, declare);
        copy
    };
    units.iter().map(give).collect()
}

/// Leaves a memory that nothing uses with no declaration and no storage.
fn forget(design: &mut Design, memory: MemoryId) {
    for unit in design.units.values_mut() {
        Emitter::rewrite(unit, |op, out| {
            if op.declares() != Some(memory) {
                out.ops.push(op);
            }
        });
        unit.bindings.retain(|binding| binding.target != Target::Memory(memory));
    }
    let unused = &mut design.memories[memory];
    *unused = Memory::new(String::new(), unused.ty, Vec::new(), Storage::Local, unused.origin);
}

fn replace_memories(design: &mut Design, unit: UnitId, copies: &BTreeMap<MemoryId, MemoryId>) {
    let replace = |memory: &mut MemoryId| *memory = copies.get(memory).copied().unwrap_or(*memory);
    let unit = &mut design.units[unit];
    unit.body.walk_mut(&mut |op| {
        op.memory_mut().into_iter().for_each(replace);
        let claims = op.loop_info_mut().into_iter().flat_map(|info| &mut info.claims);
        claims.filter_map(|claim| claim.memory.as_mut()).for_each(replace);
    });
    for binding in &mut unit.bindings {
        if let Target::Memory(memory) = &mut binding.target {
            replace(memory);
        }
    }
}
