//! Shows that no order of turns can be told from another by what is printed or left in memory.

use std::ops::RangeInclusive;

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Memory, MemoryId, Op, OpKind, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Prover, ranges};

/// The subscripts that may be used, in each dimension.
type Tile = Vec<RangeInclusive<i128>>;

/// Comparing this many tiles takes about as long as one step of a rhythm.
const TILES_PER_STEP: usize = 4;

impl Prover<'_> {
    pub(super) fn order_can_be_seen(&mut self) -> bool {
        let (design, netlist) = (&self.plan.design, &self.plan.netlist);
        let printers =
            Vec::from_iter(design.units.keys().filter(|&unit| netlist.units[unit].prints));
        if !netlist.concurrent(design, printers.into_iter()).is_empty() {
            return true;
        }
        let mut contested = FxHashSet::<(UnitId, MemoryId)>::default();
        for (memory, uses) in netlist.memories.iter().filter(|(_, uses)| uses.is_shared()) {
            let rivals = netlist.concurrent(design, uses.users.iter().copied());
            contested.extend(rivals.into_iter().map(|unit| (unit, memory)));
        }
        // By memory, then by unit and by whether it writes.
        let mut tiles = FxHashMap::<MemoryId, FxHashMap<(UnitId, bool), Tile>>::default();
        for (id, unit) in &design.units {
            unit.body.walk(&mut |op| {
                if let Some(memory) = op.memory()
                    && contested.contains(&(id, memory))
                {
                    let tile =
                        tile(op, &design.memories[memory], ranges(&self.ranges, self.plan, id));
                    let known = tiles.entry(memory).or_default().entry((id, op.writes().is_some()));
                    known.and_modify(|known| widen(known, &tile)).or_insert(tile);
                }
            });
        }
        let pairs: usize = tiles.values().map(|tiles| tiles.len().pow(2) / 2).sum();
        self.effort.spend(pairs / TILES_PER_STEP).is_none()
            || tiles.into_values().any(|tiles| clash(&Vec::from_iter(tiles)))
    }
}

fn tile(op: &Op, memory: &Memory, ranges: &Ranges) -> Tile {
    let proved = match &op.kind {
        OpKind::Load(access) | OpKind::Store(access, _) => (access.subscripts.iter())
            .zip(&memory.shape)
            .map(|(&it, &extent)| ranges.get(it).filter(|_| ranges.is_below(it, extent)))
            .map(|range| range.map(|range| range.min..=range.max))
            .collect::<Option<Tile>>()
            .filter(|_| access.subscripts.len() == memory.shape.len()),
        _ => None,
    };
    proved.unwrap_or_else(|| memory.shape.iter().map(|&extent| 0..=extent as i128).collect())
}

fn widen(tile: &mut Tile, other: &Tile) {
    for (mine, other) in tile.iter_mut().zip(other) {
        *mine = *mine.start().min(other.start())..=*mine.end().max(other.end());
    }
}

fn clash(tiles: &[((UnitId, bool), Tile)]) -> bool {
    tiles.iter().enumerate().any(|(at, ((unit, writes), tile))| {
        tiles[..at].iter().any(|((other, other_writes), other_tile)| {
            unit != other
                && (*writes || *other_writes)
                && tile
                    .iter()
                    .zip(other_tile)
                    .all(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
        })
    })
}
