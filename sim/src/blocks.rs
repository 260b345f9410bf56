//! The biconnected blocks of a netlist. A path that leaves a block comes back through the same unit.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, StreamId, UnitId};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) stream: StreamId,
    /// The producer and the consumer.
    pub(crate) ends: [UnitId; 2],
}

/// The blocks of the design's streams that have a cycle, in either direction.
pub(crate) fn cyclic_blocks(design: &Design, netlist: &Netlist) -> Vec<Vec<Edge>> {
    let edges = design.streams.keys().filter_map(|stream| {
        let uses = &netlist.streams[stream];
        Some(Edge { stream, ends: [uses.producer()?, uses.consumer()?] })
    });
    let mut blocks = blocks(&Vec::from_iter(edges), &mut || Some(())).unwrap_or_default();
    blocks.retain(|it| it.len() > 1 || it[0].ends[0] == it[0].ends[1]);
    blocks
}

/// Each link outside a spanning forest joins those on the cycle that it closes. `spend` is asked before each
/// step, and may end the search.
pub(crate) fn blocks(
    edges: &[Edge],
    spend: &mut dyn FnMut() -> Option<()>,
) -> Option<Vec<Vec<Edge>>> {
    let mut neighbours = BTreeMap::<UnitId, Vec<(usize, UnitId)>>::new();
    for (index, &Edge { ends: [from, to], .. }) in edges.iter().enumerate() {
        neighbours.entry(from).or_default().push((index, to));
        neighbours.entry(to).or_default().push((index, from));
    }
    // Each unit's distance from its root, with the link and the unit that lead there.
    let mut forest = FxHashMap::<UnitId, (usize, usize, UnitId)>::default();
    for &root in neighbours.keys() {
        let mut pending = VecDeque::from([(root, (0, usize::MAX, root))]);
        while let Some((unit, way)) = pending.pop_front() {
            if let Entry::Vacant(entry) = forest.entry(unit) {
                entry.insert(way);
                let onward = neighbours[&unit].iter();
                pending.extend(onward.map(|&(edge, next)| (next, (way.0 + 1, edge, unit))));
            }
        }
    }
    let mut sets = UnionFind::new(edges.len());
    for (index, &Edge { mut ends, .. }) in edges.iter().enumerate() {
        while ends[0] != ends[1] {
            spend()?;
            let deeper = usize::from(forest[&ends[0]].0 < forest[&ends[1]].0);
            let (_, edge, parent) = forest[&ends[deeper]];
            sets.union(index, edge);
            ends[deeper] = parent;
        }
    }
    let mut blocks = BTreeMap::<usize, Vec<Edge>>::new();
    for (set, &edge) in sets.into_labeling().into_iter().zip(edges) {
        blocks.entry(set).or_default().push(edge);
    }
    Some(blocks.into_values().collect())
}
