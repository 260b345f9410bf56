//! Cuts recorded calls into parts that deadlock each on its own.
//!
//! A cycle of waits stays within one biconnected block of the netlist. So the calls finish if and only if
//! they finish in each block, with the moves on all other streams left out.

use std::ops::Range;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Failure, StreamId, UnitId};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Retimer;
use super::grammar::{Action, Body, End, Grammar, Item, Rule, append};
use super::traces::{Link, Timing, Traces};
use crate::blocks::{Edge, cyclic_blocks};
use crate::{Control, Ending, Outcome, Setting, Traffic, Workload};

/// The streams of one block. As a workload, it has only those, and finishes a call only if that finishes both
/// untimed and in hardware.
pub(crate) struct Part<'a> {
    pub(crate) streams: Vec<StreamId>,
    program: Traces,
    hardware: Traces,
    control: &'a Control,
}

/// A block with more streams than this costs too many runs for [`Retimer::raise_by_deadlocks`].
const SMALL_BLOCK: usize = 16;

/// Copies paths with only the moves on some FIFOs.
struct Projector<'a> {
    from: &'a Grammar,
    to: Grammar,
    /// The new number of each FIFO that stays.
    fifos: FxHashMap<u32, u32>,
    rules: FxHashMap<Rule, Option<Rule>>,
}

impl Retimer {
    /// The depth that each stream needs if it is on no cycle: a slot if it is used, and room for what calls
    /// leave in it.
    pub(crate) fn least_slots(&self) -> Vec<usize> {
        let mut slots = vec![0; self.depths.len()];
        let program = self.program.iter();
        for call in program.flat_map(|it| it.time_fully(&self.depths, &self.control)) {
            for (slots, fifo) in slots.iter_mut().zip(call.fifos) {
                *slots = fifo.held().max(usize::from(fifo.puts() > 0)).max(*slots);
            }
        }
        slots
    }

    /// The blocks that have a cycle. Returns nothing if a unit's start or end may be part of one.
    pub(crate) fn parts(&self) -> Option<impl ExactSizeIterator<Item = Part<'_>>> {
        let program = self.program.as_ref()?;
        Some(self.blocks()?.into_iter().map(|block| Part {
            streams: block.iter().map(|edge| edge.stream).collect(),
            program: project(program, &block),
            hardware: project(&self.hardware, &block),
            control: &self.control,
        }))
    }

    /// Raises the floor of each stream of a small block until the hardware of that block does not deadlock,
    /// when its other streams have `depths`. The calls must finish at those.
    pub(crate) fn raise_by_deadlocks(&self, floors: &mut [usize], depths: &[usize]) {
        for block in self.blocks().iter().flatten().filter(|it| it.len() <= SMALL_BLOCK) {
            let traces = project(&self.hardware, block);
            let given = Vec::from_iter(block.iter().map(|edge| depths[edge.stream.index()]));
            for (place, edge) in block.iter().enumerate() {
                let (floor, mut enough) = (&mut floors[edge.stream.index()], given[place]);
                let mut trial = given.clone();
                trial[place] = *floor;
                while *floor < enough {
                    match traces.time_fully(&trial, &self.control).last() {
                        Some(last) if last.ending == Ending::Deadlock => *floor = trial[place] + 1,
                        _ => enough = trial[place],
                    }
                    trial[place] = floor.midpoint(enough);
                }
            }
        }
    }

    fn blocks(&self) -> Option<Vec<Vec<Edge>>> {
        let design = &self.scheduled.design;
        let netlist = Netlist::of(design);
        is_flat(design, &netlist).then(|| cyclic_blocks(design, &netlist))
    }
}

/// True if each parent starts all its children together, once, and uses no stream itself.
pub(super) fn is_flat(design: &Design, netlist: &Netlist) -> bool {
    design.units.keys().all(|unit| {
        netlist.units[unit].children.is_empty()
            || netlist.before_wrapped_region(design, unit).is_some()
    })
}

fn project(traces: &Traces, block: &[Edge]) -> Traces {
    let mut units: Vec<UnitId> = block.iter().flat_map(|edge| edge.ends).collect();
    units.sort_unstable();
    units.dedup();
    let link = |edge: &Edge| {
        let [producer, consumer] = edge.ends.map(|unit| units.binary_search(&unit).ok());
        Link { producer, consumer, ..traces.links[edge.stream.index()] }
    };
    let fifos = block.iter().map(|edge| edge.stream.as_u32()).zip(0..).collect();
    let (to, rules) = Default::default();
    let mut projector = Projector { from: &traces.grammar, to, fifos, rules };
    let mut calls = Vec::new();
    for paths in &traces.calls {
        let copy = |unit: &UnitId| {
            let items = projector.items(paths[unit.index()].clone());
            projector.to.store(&items)
        };
        calls.push(units.iter().map(copy).collect());
    }
    Traces { grammar: projector.to, calls, links: block.iter().map(link).collect(), counters: 0 }
}

impl Projector<'_> {
    fn items(&mut self, items: Range<usize>) -> Vec<Item> {
        let mut kept = Vec::new();
        for item in &self.from.items[items] {
            if let Some(rule) = self.rule(item.rule) {
                append(&mut kept, rule, item.count.into());
            }
        }
        kept
    }

    /// The copy of `rule`, unless it has no move.
    fn rule(&mut self, rule: Rule) -> Option<Rule> {
        if let Some(&copy) = self.rules.get(&rule) {
            return copy;
        }
        let copy = match self.from.rules[rule].clone() {
            Body::Linear(_) => None,
            Body::Items(items) => {
                Some(self.items(items)).filter(|it| !it.is_empty()).map(|it| self.to.sequence(it))
            }
            Body::Actions(first) => {
                let moves = self.from.actions_from(first).filter_map(|it| self.action(it));
                let actions: Vec<Action> = [Action::Pass(1)].into_iter().chain(moves).collect();
                (actions.len() > 1).then(|| self.to.terminal(actions))
            }
        };
        self.rules.insert(rule, copy);
        copy
    }

    fn action(&self, action: Action) -> Option<Action> {
        let renumber = |end: End| Some(End { fifo: *self.fifos.get(&end.fifo)?, ..end });
        match action {
            Action::Await(end) => renumber(end).map(Action::Await),
            Action::Move(end) => renumber(end).map(Action::Move),
            _ => None,
        }
    }
}

impl Workload for Part<'_> {
    fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure> {
        let time = |traces: &Traces| traces.time_fully(&setting.depths, self.control);
        let mut timings = time(&self.program);
        if timings.last().is_none_or(|last| last.ending == Ending::Finished) {
            timings = time(&self.hardware);
        }
        let streams = |list: Vec<usize>| list.into_iter().map(StreamId::new).collect();
        let outcome = |Timing { ending, fifos, shortages, work, .. }| Outcome {
            ending,
            steps: work,
            // A search counts tokens as work, but `steps` has all the work that a re-timing does.
            traffic: fifos.iter().map(|fifo| Traffic { tokens: 0, held: fifo.held() }).collect(),
            shortages: shortages.into_iter().map(streams).collect(),
            ..Outcome::default()
        };
        Ok(timings.into_iter().map(outcome).collect())
    }
}
