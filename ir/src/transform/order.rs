//! Starts a unit that only reads an array after the earlier ones that write it, if no stream joins them.
//!
//! That is what an HLS tool makes of such units: the array becomes a buffer, whose reader waits until
//! its writer has ended.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Netlist, contested};
use crate::{Block, Design, MemoryId, Op, OpKind, StreamId, UnitId};

/// Cuts each [`OpKind::Run`] before such a reader. The units keep their order.
pub(crate) fn order_readers(design: &mut Design) {
    if design.units.len() < 3 {
        return;
    }
    let netlist = Netlist::of(design);
    let mut buffers = contested(design, &netlist);
    for (memory, uses) in netlist.memories.iter() {
        if uses.users.len() == uses.writers.len() {
            buffers.remove(memory);
        }
    }
    if !buffers.is_empty() {
        let cutter = Cutter { netlist: &netlist, buffers };
        design.units.values_mut().for_each(|unit| cutter.block(&mut unit.body));
    }
}

struct Cutter<'a> {
    netlist: &'a Netlist,
    /// The memories that some unit only reads, and that units which run together share.
    buffers: EntitySet<MemoryId>,
}

/// Children that are next to each other in a `Run`, with what they and their own children do.
#[derive(Default)]
struct Group {
    children: Vec<UnitId>,
    written: FxHashSet<MemoryId>,
    used: FxHashSet<MemoryId>,
    /// Those that a unit with a `while` loop uses, and so may wait on.
    polled: FxHashSet<MemoryId>,
}

impl Cutter<'_> {
    fn block(&self, block: &mut Block) {
        for mut op in std::mem::take(&mut block.ops) {
            op.blocks_mut().into_iter().for_each(|block| self.block(block));
            let OpKind::Run(children) = &op.kind else {
                block.ops.push(op);
                continue;
            };
            let mut batches = vec![Group::default()];
            for group in self.groups(children) {
                let batch = batches.last_mut().expect("there is always one");
                let waits = |it: &MemoryId| {
                    self.buffers.contains(*it)
                        && batch.written.contains(it)
                        && !group.written.contains(it)
                };
                if group.used.iter().any(waits) && group.written.is_disjoint(&batch.polled) {
                    batches.push(group);
                } else {
                    batch.children.extend(group.children);
                    batch.written.extend(group.written);
                    batch.used.extend(group.used);
                    batch.polled.extend(group.polled);
                }
            }
            let run = |batch: Group| Op::new(OpKind::Run(batch.children), [], op.origin);
            block.ops.extend(batches.into_iter().map(run));
        }
    }

    /// Cuts `children` wherever no stream can join those before to those after.
    fn groups(&self, children: &[UnitId]) -> Vec<Group> {
        let families: Vec<Vec<UnitId>> = children.iter().map(|&it| self.family(it)).collect();
        let inside: FxHashSet<UnitId> = families.iter().flatten().copied().collect();
        // Streams that lead outside may all be joined there, so they count as one.
        let links = |unit: &UnitId| {
            let is_inside = |it: &StreamId| {
                self.netlist.streams[*it].users.iter().all(|it| inside.contains(it))
            };
            self.netlist.units[*unit].streams.iter().map(move |&it| Some(it).filter(is_inside))
        };
        let mut last_user = FxHashMap::default();
        for (index, family) in families.iter().enumerate() {
            last_user.extend(family.iter().flat_map(links).map(|link| (link, index)));
        }
        let (mut groups, mut group, mut reach) = (Vec::new(), Group::default(), 0);
        for (index, family) in families.iter().enumerate() {
            group.children.push(children[index]);
            family.iter().for_each(|&unit| self.note(unit, &mut group));
            reach = family.iter().flat_map(links).map(|it| last_user[&it]).fold(reach, usize::max);
            if reach <= index {
                groups.push(std::mem::take(&mut group));
            }
        }
        groups
    }

    /// `unit` and all that it starts, directly or not.
    fn family(&self, unit: UnitId) -> Vec<UnitId> {
        let (mut family, mut next) = (vec![unit], 0);
        while let Some(&parent) = family.get(next) {
            family.extend(&self.netlist.units[parent].children);
            next += 1;
        }
        family
    }

    fn note(&self, unit: UnitId, group: &mut Group) {
        let uses = &self.netlist.units[unit];
        for &memory in &uses.memories {
            group.used.insert(memory);
            if self.netlist.memories[memory].writers.binary_search(&unit).is_ok() {
                group.written.insert(memory);
            }
            if uses.unbounded {
                group.polled.insert(memory);
            }
        }
    }
}
