//! Who waits for whom in a run that cannot finish.
//!
//! A root cause is a knot of the wait graph: units that wait only for each other, or for nobody who
//! can still answer. Every other stuck unit waits, perhaps through others, for a knot.

use std::collections::VecDeque;

use allo_sim_ir::{Op, StreamId, UnitId};
use cranelift_entity::EntityRef;
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Activity, StopState};
use crate::network::{End, StreamAccess};
use crate::plan::Plan;

pub(super) struct RootCause {
    /// In the order in which they wait for each other.
    pub(super) units: Vec<UnitId>,
    /// They run for ever, and do not wait.
    pub(super) loops: bool,
    /// Those that are stuck only because of it, the nearest first.
    pub(super) starved: Vec<UnitId>,
}

impl Activity {
    pub(super) fn waits_on(&self) -> &[StreamAccess] {
        match self {
            Activity::Blocked(op) => std::slice::from_ref(op),
            Activity::Polling(ops) => ops,
            _ => &[],
        }
    }

    pub(super) fn is_live(&self) -> bool {
        !matches!(self, Activity::NotStarted | Activity::Finished)
    }
}

impl RootCause {
    /// The streams of which one must grow if depth is to cure it. Where none is full now, a producer
    /// that probes may have found its stream full earlier, and dropped the token that is missed.
    pub(super) fn candidates(&self, plan: &Plan, stopped: &StopState) -> Vec<StreamId> {
        let mut streams = self.shortage(plan, stopped);
        if streams.is_empty() {
            let mut note = |op: &Op| {
                streams.extend(
                    StreamAccess::of(op)
                        .filter(|it| !it.action.waits() && it.end() == End::Producer)
                        .map(|it| it.stream),
                )
            };
            plan.design.units.values().for_each(|unit| unit.body.walk(&mut note));
            streams.retain(|&id| stopped.streams[id].puts >= plan.depths[id] as u64);
            streams.sort_unstable();
            streams.dedup();
        }
        streams
    }

    /// The full streams that hold it up. Only a deeper one of these can let it go on.
    pub(super) fn shortage(&self, plan: &Plan, stopped: &StopState) -> Vec<StreamId> {
        // A loop that runs for ever may be waiting, in its own way, for what it has starved.
        let units = self.units.iter().chain(if self.loops { &self.starved[..] } else { &[] });
        let mut streams: Vec<StreamId> = match self.loops {
            true => units.flat_map(|&unit| &plan.netlist.units[unit].streams).copied().collect(),
            false => {
                let waits = units.flat_map(|&unit| stopped.units[unit].waits_on());
                waits.filter(|op| op.end() == End::Producer).map(|op| op.stream).collect()
            }
        };
        streams.retain(|&stream| {
            stopped.streams[stream].held() >= plan.depths[stream]
                && stopped.circulating[stream] == 0
        });
        streams.sort_unstable();
        streams.dedup();
        streams
    }
}

/// The unit that could change the answer to `op`, which `unit` makes.
pub(super) fn peer(
    plan: &Plan,
    stopped: &StopState,
    unit: UnitId,
    op: &StreamAccess,
) -> Option<UnitId> {
    let own = plan.end_of(unit, op.stream).filter(|_| !op.action.moves());
    stopped.holder(op.stream, own.unwrap_or(op.end()).other())
}

/// Loops come first, and otherwise the order is that of the calls.
pub(super) fn root_causes(plan: &Plan, stopped: &StopState) -> Vec<RootCause> {
    let graph = wait_graph(plan, stopped);
    let unit = |node: NodeIndex| UnitId::new(node.index());
    let mut component_of = vec![0; graph.node_count()];
    let components = petgraph::algo::kosaraju_scc(&graph);
    for (index, component) in components.iter().enumerate() {
        component.iter().for_each(|node| component_of[node.index()] = index);
    }
    let is_knot = |(index, component): &(usize, &Vec<NodeIndex>)| {
        let mut awaited = component.iter().flat_map(|&node| graph.neighbors(node));
        stopped.units[unit(component[0])].is_live()
            && awaited.all(|other| component_of[other.index()] == *index)
    };
    let loops = |node: NodeIndex| {
        matches!(stopped.units[unit(node)], Activity::Looping(_) | Activity::Running(_))
    };
    let mut firsts: Vec<NodeIndex> = components
        .iter()
        .enumerate()
        .filter(is_knot)
        .filter_map(|(_, component)| component.iter().min().copied())
        .collect();
    firsts.sort_by_key(|&node| (!loops(node), node));

    let mut claimed = vec![false; graph.node_count()];
    let mut causes = Vec::new();
    for first in firsts {
        let mut search = petgraph::visit::Dfs::new(&graph, first);
        let mut knot: Vec<NodeIndex> = std::iter::from_fn(|| search.next(&graph)).collect();
        if loops(first) {
            knot.sort_unstable();
        }
        knot.iter().for_each(|node| claimed[node.index()] = true);
        let (mut starved, mut pending) = (Vec::new(), VecDeque::from(knot.clone()));
        while let Some(node) = pending.pop_front() {
            for waiter in graph.neighbors_directed(node, Incoming) {
                if !std::mem::replace(&mut claimed[waiter.index()], true) {
                    pending.push_back(waiter);
                    starved.extend(
                        Some(unit(waiter))
                            .filter(|&it| !matches!(stopped.units[it], Activity::Joining)),
                    );
                }
            }
        }
        causes.push(RootCause {
            units: knot.into_iter().map(unit).collect(),
            loops: loops(first),
            starved,
        });
    }
    causes
}

/// Has a node for each unit. Units that pass tokens round for ever count as waiting for each other.
fn wait_graph(plan: &Plan, stopped: &StopState) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    stopped.units.keys().for_each(|_| _ = graph.add_node(()));
    let mut waits = |from: UnitId, to: UnitId| {
        _ = graph.add_edge(NodeIndex::new(from.index()), NodeIndex::new(to.index()), ())
    };
    for (unit, activity) in &stopped.units {
        if let Some(parent) = plan.design.units[unit].parent.filter(|_| activity.is_live())
            && matches!(stopped.units[parent], Activity::Joining)
        {
            waits(parent, unit);
        }
        for peer in activity.waits_on().iter().filter_map(|op| peer(plan, stopped, unit, op)) {
            // A peer that is not running may yet be started, unless its parent is waiting for us.
            let live = plan.design.lineage(peer).find(|&it| stopped.units[it].is_live());
            live.filter(|&it| it == peer || plan.design.lineage(unit).all(|ours| ours != it))
                .into_iter()
                .for_each(|it| waits(unit, it));
        }
    }
    for stream in stopped.streams.keys().filter(|&stream| stopped.circulating[stream] > 0) {
        if let [Some(from), Some(to)] =
            [End::Producer, End::Consumer].map(|end| stopped.holder(stream, end))
        {
            waits(from, to);
            waits(to, from);
        }
    }
    graph
}
