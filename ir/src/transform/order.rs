//! Starts a unit that only reads an array after the earlier ones that write it, if no streams join them.
//!
//! That is what an HLS tool makes of such units: the array becomes a buffer, whose reader waits until
//! its writer has ended. A unit that updates the array waits in the same way for those that only write it.
//!
//! The units that streams join to a waiting one wait with it. Any other two that write one element
//! race, as does a writer with an earlier reader.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use crate::analysis::{Netlist, contested};
use crate::{Design, MemoryId, Op, OpKind, StreamId, UnitId};

/// The most passes that may raise a level. Units that wait for each other in a circle never settle.
const MOST_PASSES: usize = 32;

/// Divides each [`OpKind::Run`] into levels, which run one after another.
pub fn order_readers(design: &mut Design) {
    let netlist = Netlist::of(design);
    let has_reader = |memory| !netlist.memories[memory].readers.is_empty();
    if contested(design, &netlist).iter().any(has_reader) {
        for unit in design.units.values_mut() {
            Emitter::rewrite(unit, |op, out| divide(op, &netlist, out));
        }
    }
}

/// One memory that a child of a `Run`, or a unit under it, touches.
struct Use {
    /// The child's place in the `Run`.
    child: usize,
    memory: MemoryId,
    writes: bool,
    reads: bool,
    /// The unit has a `while` loop, and so may be waiting for a write.
    may_poll: bool,
}

fn divide(op: Op, netlist: &Netlist, out: &mut Emitter<'_>) {
    let OpKind::Run(children) = &op.kind else { return out.ops.push(op) };
    let Some(levels) = levels(children, netlist) else { return out.ops.push(op) };
    let mut placed: Vec<(usize, UnitId)> = levels.into_iter().zip(children.clone()).collect();
    placed.sort_by_key(|(level, _)| *level);
    for level in placed.chunk_by(|a, b| a.0 == b.0) {
        out.effect(OpKind::Run(level.iter().map(|(_, unit)| *unit).collect()));
    }
}

/// The level of each child. Of two that share a memory which one writes, the later is never the lower.
fn levels(children: &[UnitId], netlist: &Netlist) -> Option<Vec<usize>> {
    let families: Vec<Vec<UnitId>> = children.iter().map(|&child| netlist.family(child)).collect();
    let mut uses = Vec::new();
    for (child, family) in families.iter().enumerate() {
        for &unit in family {
            uses.extend(netlist.units[unit].memories.iter().map(|&memory| Use {
                child,
                memory,
                writes: netlist.memories[memory].writers.binary_search(&unit).is_ok(),
                reads: netlist.memories[memory].readers.binary_search(&unit).is_ok(),
                may_poll: netlist.units[unit].unbounded,
            }));
        }
    }
    let groups = groups(&families, &uses, netlist);
    let written: FxHashSet<(usize, MemoryId)> =
        uses.iter().filter(|it| it.writes).map(|it| (groups[it.child], it.memory)).collect();
    let read: FxHashSet<(usize, MemoryId)> =
        uses.iter().filter(|it| it.reads).map(|it| (groups[it.child], it.memory)).collect();
    let mut levels = vec![0; children.len()];
    for _ in 0..MOST_PASSES {
        let before = levels.clone();
        // For each memory, the highest level so far that uses it, that writes it, and that only writes it.
        let [mut users, mut writers, mut fillers] =
            [(); 3].map(|()| FxHashMap::<MemoryId, usize>::default());
        for &Use { child, memory, writes, reads, .. } in &uses {
            let group = groups[child];
            let earlier = if writes { &users } else { &writers }.get(&memory);
            let gap = usize::from(!written.contains(&(group, memory)));
            levels[group] = earlier.map_or(0, |level| level + gap).max(levels[group]);
            if let Some(filler) = fillers.get(&memory).filter(|_| reads) {
                levels[group] = levels[group].max(filler + 1);
            }
            let fills = !read.contains(&(group, memory));
            for highest in
                [Some(&mut users), writes.then_some(&mut writers), fills.then_some(&mut fillers)]
                    .into_iter()
                    .flatten()
            {
                let level = highest.entry(memory).or_insert(0);
                *level = levels[group].max(*level);
            }
        }
        if levels == before {
            return Some(groups.iter().map(|&group| levels[group]).collect());
        }
    }
    None
}

/// For each child, the representative of the group with which it must run.
fn groups(families: &[Vec<UnitId>], uses: &[Use], netlist: &Netlist) -> Vec<usize> {
    let mut groups = UnionFind::new(families.len());
    let inside: FxHashSet<UnitId> = families.iter().flatten().copied().collect();
    let is_inside =
        |stream: &StreamId| netlist.streams[*stream].users.iter().all(|it| inside.contains(it));
    let mut first_user = FxHashMap::default();
    for (child, family) in families.iter().enumerate() {
        for &stream in family.iter().flat_map(|&unit| &netlist.units[unit].streams) {
            // Streams that lead outside may all be joined there, so they count as one.
            groups.union(child, *first_user.entry(Some(stream).filter(is_inside)).or_insert(child));
        }
    }
    let mut pollers = FxHashMap::<MemoryId, Vec<usize>>::default();
    for &Use { child, memory, writes, may_poll, .. } in uses {
        if writes {
            for poller in pollers.remove(&memory).unwrap_or_default() {
                groups.union(poller, child);
            }
        }
        if may_poll {
            pollers.entry(memory).or_default().push(child);
        }
    }
    groups.into_labeling()
}
