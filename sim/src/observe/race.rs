//! Finds accesses to shared memory that nothing puts in order, with vector clocks (as in Flanagan
//! and Freund's FastTrack).
//!
//! Order comes from starting and joining units, and from streams in both directions: a token is put
//! before it is got, and a slot is freed before it is filled again. A probe orders what its answer
//! proves. So the finding does not depend on which unit happened to run first.

use std::collections::VecDeque;
use std::sync::Arc;

use allo_sim_ir::{MemoryId, Position, StreamId, StreamOp, UnitId};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::network::{ElementAccess, End, Fault, Pause, StreamAccess};
use crate::plan::Plan;

/// The latest epoch known to be past, for each unit that touches watched memory. A clock is copied only
/// when it changes, because most tokens bring no news.
type VectorClock = Arc<Vec<u32>>;

pub(super) struct Detector<'a> {
    plan: &'a Plan,
    units: SecondaryMap<UnitId, UnitClock>,
    streams: SecondaryMap<StreamId, Channel>,
    /// The recent accesses, by memory and then by element, as far as any has been touched.
    cells: SecondaryMap<MemoryId, Vec<Cell>>,
    /// The accesses in the source that have been seen, which cells refer to by number.
    sites: Vec<ElementAccess>,
    site_numbers: FxHashMap<ElementAccess, u32>,
}

#[derive(Clone, Default)]
struct UnitClock {
    clock: VectorClock,
    /// The unit's own index in every clock.
    lane: usize,
    /// True if no other unit has heard of the current epoch, so that further accesses may share it.
    private: bool,
}

#[derive(Clone, Default)]
struct Channel {
    /// The producer's clock at each token that is held.
    tokens: VecDeque<VectorClock>,
    /// The consumer's clock at each slot that it has freed and that has not been filled again.
    freed: VecDeque<VectorClock>,
}

/// The last write, then each unit's last read since: the number of each site, and the epoch.
type Cell = SmallVec<[(u32, u32); 2]>;

impl<'a> Detector<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let mut units = SecondaryMap::<UnitId, UnitClock>::new();
        let watches = |unit: &UnitId| {
            plan.netlist.units[*unit].memories.iter().any(|&id| plan.watched.contains(id))
        };
        for (lane, unit) in plan.design.units.keys().filter(watches).enumerate() {
            units[unit].lane = lane;
        }
        let (streams, cells, sites, site_numbers) = Default::default();
        Self { plan, units, streams, cells, sites, site_numbers }
    }

    /// A token that an earlier call left brings no news.
    pub(super) fn inherit(&mut self, stream: StreamId) {
        self.streams[stream].tokens.push_back(VectorClock::default());
    }

    pub(super) fn see(
        &mut self,
        unit: UnitId,
        position: Position,
        pause: &Pause,
    ) -> Result<(), Box<Fault>> {
        match *pause {
            Pause::Access { memory, address, write } => {
                self.touch(ElementAccess { unit, position, write }, memory, address)?
            }
            Pause::Did { op, ready } => self.stream(unit, op, ready)?,
            Pause::Run(ref children) => {
                let clock = self.publish(unit);
                children.iter().for_each(|&child| self.learn(child, &clock));
            }
            Pause::Finished => {
                let clock = self.publish(unit);
                if let Some(parent) = self.plan.design.units[unit].parent {
                    self.learn(parent, &clock);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn stream(&mut self, unit: UnitId, op: StreamAccess, ready: bool) -> Result<(), Box<Fault>> {
        let (end, channel) = (op.end(), &mut self.streams[op.stream]);
        let reuses_slot = channel.tokens.len() + channel.freed.len() >= self.plan.depths[op.stream];
        let moves = ready && op.action.moves();
        let proved = match (end, ready) {
            (End::Producer, true) if !reuses_slot => None,
            (End::Producer, true) if moves => channel.freed.pop_front(),
            (End::Producer, true) => channel.freed.front().cloned(),
            (End::Producer, false) => channel.tokens.back().cloned(),
            (End::Consumer, true) if moves => channel.tokens.pop_front(),
            (End::Consumer, true) => channel.tokens.front().cloned(),
            (End::Consumer, false) => channel.freed.back().cloned(),
        };
        if let Some(clock) = proved {
            self.learn(unit, &clock);
        }
        if let Some(memory) = op.block.filter(|&id| {
            self.plan.watched.contains(id) && (ready || op.action == StreamOp::TryGet)
        }) {
            let touch = ElementAccess { unit, position: op.position, write: end == End::Consumer };
            (0..self.plan.design.memories[memory].elements())
                .try_for_each(|address| self.touch(touch, memory, address))?;
        }
        if moves {
            let (clock, channel) = (self.publish(unit), &mut self.streams[op.stream]);
            if end == End::Producer { &mut channel.tokens } else { &mut channel.freed }
                .push_back(clock);
        }
        Ok(())
    }

    fn touch(
        &mut self,
        touch: ElementAccess,
        memory: MemoryId,
        address: usize,
    ) -> Result<(), Box<Fault>> {
        let me = &mut self.units[touch.unit];
        if !std::mem::replace(&mut me.private, true) {
            let clock = Arc::make_mut(&mut me.clock);
            clock.resize(clock.len().max(me.lane + 1), 0);
            clock[me.lane] = clock[me.lane].saturating_add(1);
        }
        let me = &self.units[touch.unit];
        let site = *self.site_numbers.entry(touch).or_insert_with(|| {
            self.sites.push(touch);
            self.sites.len() as u32 - 1
        });
        let cells = &mut self.cells[memory];
        cells.resize(cells.len().max(address + 1), Cell::new());
        let cell = &mut cells[address];
        for (earlier, epoch) in cell.iter().map(|&(site, epoch)| (self.sites[site as usize], epoch))
        {
            let known =
                me.clock.get(self.units[earlier.unit].lane).is_some_and(|&known| known >= epoch);
            if (earlier.write || touch.write) && !known {
                return Err(Box::new(Fault::Race { memory, address, write: touch.write, earlier }));
            }
        }
        let stays =
            |earlier: ElementAccess| !touch.write && (earlier.write || earlier.unit != touch.unit);
        cell.retain(|(site, _)| stays(self.sites[*site as usize]));
        cell.push((site, me.clock[me.lane]));
        Ok(())
    }

    fn publish(&mut self, unit: UnitId) -> VectorClock {
        self.units[unit].private = false;
        self.units[unit].clock.clone()
    }

    fn learn(&mut self, unit: UnitId, news: &VectorClock) {
        let clock = &mut self.units[unit].clock;
        let known = || clock.iter().chain(std::iter::repeat(&0));
        if !Arc::ptr_eq(clock, news) && news.iter().zip(known()).any(|(new, old)| new > old) {
            let clock = Arc::make_mut(clock);
            clock.resize(clock.len().max(news.len()), 0);
            clock.iter_mut().zip(news.iter()).for_each(|(old, &new)| *old = new.max(*old));
        }
    }
}
