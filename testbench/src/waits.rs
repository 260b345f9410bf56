//! Who waits for whom in a call that cannot finish. Every engine and executor describes a hang this way.
//!
//! A root cause is a cycle that no edge leaves: units that wait only for each other, or for nobody who can
//! still answer. Every other stuck unit waits, perhaps through others, for such a cycle.

use std::collections::VecDeque;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Position, StreamId, StreamOp, UnitId};
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WaitGraph {
    pub units: SecondaryMap<UnitId, Activity>,
    /// The tokens that pass in each period of a livelock. Hardware only tells some from none.
    pub circulating: SecondaryMap<StreamId, u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    NotStarted,
    #[default]
    Finished,
    /// Waiting for its children.
    Joining,
    Blocked(Wait),
    /// Repeating these operations, and nothing else that matters.
    Polling(Vec<Wait>),
    /// Repeating itself for ever. Hardware does not tell where.
    Looping(Option<Position>),
    Running(Position),
}

/// An operation that waits for ever, or a probe that keeps getting the same answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub stream: StreamId,
    pub op: StreamOp,
    pub position: Position,
    /// True for a probe that is known to keep finding its stream ready.
    pub is_ready: bool,
}

/// A root cause of a hang.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitCycle {
    /// The units, in the order in which they wait for each other.
    pub units: Vec<UnitId>,
    /// True if they run for ever, and do not wait.
    pub is_endless: bool,
    /// The units that are stuck only because of them, the nearest first.
    pub behind: Vec<UnitId>,
    /// The waits of `units`, then of `behind`.
    pub edges: Vec<WaitEdge>,
    /// The streams on which `units` keep putting tokens.
    pub circulating: Vec<StreamId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitEdge {
    pub unit: UnitId,
    pub wait: Wait,
    /// The unit that could end the wait.
    pub peer: Option<UnitId>,
}

impl Wait {
    pub fn new(stream: StreamId, op: StreamOp, position: Position) -> Self {
        Self { stream, op, position, is_ready: false }
    }
}

impl Activity {
    pub fn waits(&self) -> &[Wait] {
        match self {
            Activity::Blocked(wait) => std::slice::from_ref(wait),
            Activity::Polling(waits) => waits,
            _ => &[],
        }
    }

    fn is_live(&self) -> bool {
        !matches!(self, Activity::NotStarted | Activity::Finished)
    }
}

impl WaitGraph {
    pub fn add_wait(&mut self, unit: UnitId, wait: Wait) {
        match &mut self.units[unit] {
            Activity::Polling(waits) => waits.push(wait),
            other => *other = Activity::Polling(vec![wait]),
        }
    }

    /// Every wait, by unit.
    pub fn waits(&self) -> impl Iterator<Item = (UnitId, &Wait)> {
        self.units.iter().flat_map(|(unit, it)| it.waits().iter().map(move |wait| (unit, wait)))
    }

    pub fn looping_units(&self) -> impl Iterator<Item = UnitId> {
        self.units.keys().filter(|&unit| matches!(self.units[unit], Activity::Looping(_)))
    }

    pub fn circulating_streams(&self) -> impl Iterator<Item = StreamId> {
        self.circulating.keys().filter(|&stream| self.circulating[stream] > 0)
    }

    /// Adds that each parent waits for its live children, which hardware does not report.
    #[must_use]
    pub fn with_parents(mut self, design: &Design) -> Self {
        // Children come after their parents.
        for (id, unit) in design.units.iter().rev() {
            if let Some(parent) = unit.parent.filter(|_| self.units[id].is_live()) {
                self.units[parent] = Activity::Joining;
            }
        }
        self
    }

    pub fn producer(&self, netlist: &Netlist, stream: StreamId) -> Option<UnitId> {
        self.holder(&netlist.streams[stream].producers)
    }

    pub fn consumer(&self, netlist: &Netlist, stream: StreamId) -> Option<UnitId> {
        self.holder(&netlist.streams[stream].consumers)
    }

    /// The unit that could change the answer to a `wait` of `unit`.
    pub fn peer(&self, netlist: &Netlist, unit: UnitId, wait: &Wait) -> Option<UnitId> {
        let uses = &netlist.streams[wait.stream];
        // A unit may test either flag of a stream that it puts to or gets from.
        let is_producer = if wait.op.moves() {
            wait.op.needs_room()
        } else {
            !has(&uses.consumers, unit) && (has(&uses.producers, unit) || wait.op.needs_room())
        };
        self.holder(if is_producer { &uses.consumers } else { &uses.producers })
    }

    /// The root causes. Endless ones come first, and otherwise the order is that of the calls.
    pub fn cycles(&self, design: &Design, netlist: &Netlist) -> Vec<WaitCycle> {
        let graph = self.edges(design, netlist);
        let unit = |node: NodeIndex| UnitId::new(node.index());
        let components = petgraph::algo::kosaraju_scc(&graph);
        let mut component_of = vec![0; graph.node_count()];
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|node| component_of[node.index()] = index);
        }
        let is_root = |component: &&Vec<NodeIndex>| {
            let mut awaited = component.iter().flat_map(|&node| graph.neighbors(node));
            self.units[unit(component[0])].is_live()
                && awaited
                    .all(|other| component_of[other.index()] == component_of[component[0].index()])
        };
        let is_endless =
            |node| matches!(self.units[unit(node)], Activity::Looping(_) | Activity::Running(_));
        let roots = components.iter().filter(is_root);
        let mut firsts: Vec<NodeIndex> =
            roots.filter_map(|nodes| nodes.iter().min().copied()).collect();
        firsts.sort_by_key(|&node| (!is_endless(node), node));

        let (mut cycles, mut is_placed) = (Vec::new(), vec![false; graph.node_count()]);
        for first in firsts {
            let mut search = petgraph::visit::Dfs::new(&graph, first);
            let mut nodes: Vec<NodeIndex> = std::iter::from_fn(|| search.next(&graph)).collect();
            if is_endless(first) {
                nodes.sort_unstable();
            }
            nodes.iter().for_each(|node| is_placed[node.index()] = true);
            let (mut behind, mut pending) = (Vec::new(), VecDeque::from(nodes.clone()));
            while let Some(node) = pending.pop_front() {
                for waiter in graph.neighbors_directed(node, Incoming) {
                    if !std::mem::replace(&mut is_placed[waiter.index()], true) {
                        pending.push_back(waiter);
                        behind.push(unit(waiter));
                    }
                }
            }
            behind.retain(|&waiter| self.units[waiter] != Activity::Joining);
            let units: Vec<UnitId> = nodes.into_iter().map(unit).collect();
            let edges =
                units.iter().chain(&behind).flat_map(|&it| self.edges_of(netlist, it)).collect();
            let circulating =
                units.iter().flat_map(|&it| self.keeps_putting(netlist, it)).collect();
            let is_endless = is_endless(first);
            cycles.push(WaitCycle { units, is_endless, behind, edges, circulating });
        }
        cycles
    }

    fn edges_of(&self, netlist: &Netlist, unit: UnitId) -> impl Iterator<Item = WaitEdge> {
        let edge = move |&wait| WaitEdge { unit, wait, peer: self.peer(netlist, unit, &wait) };
        self.units[unit].waits().iter().map(edge)
    }

    /// The streams on which `unit` puts tokens for ever.
    pub fn keeps_putting(&self, netlist: &Netlist, unit: UnitId) -> impl Iterator<Item = StreamId> {
        let streams = netlist.units[unit].streams.iter().copied();
        streams.filter(move |&it| {
            self.circulating[it] > 0 && has(&netlist.streams[it].producers, unit)
        })
    }

    /// Of the units that take turns at one end of a stream, the one that runs now, or next, or ran last.
    fn holder(&self, users: &[(UnitId, Position)]) -> Option<UnitId> {
        users.iter().map(|&(unit, _)| unit).min_by_key(|&unit| match self.units[unit] {
            Activity::Joining => (1, 0),
            Activity::NotStarted => (2, 0),
            Activity::Finished => (3, !unit.as_u32()),
            _ => (0, 0),
        })
    }

    /// A graph with a node for each unit. Units that pass tokens round for ever wait for each other.
    fn edges(&self, design: &Design, netlist: &Netlist) -> DiGraph<(), ()> {
        let mut edges = Vec::new();
        for (id, unit) in &design.units {
            if let Some(parent) =
                unit.parent.filter(|&parent| self.units[parent] == Activity::Joining)
                && self.units[id].is_live()
            {
                edges.push((parent, id));
            }
            for peer in self.edges_of(netlist, id).filter_map(|edge| edge.peer) {
                // A peer that is not running may yet be started, unless its parent is waiting for us.
                if let Some(live) = design.lineage(peer).find(|&it| self.units[it].is_live())
                    && (live == peer || !design.encloses(live, id))
                {
                    edges.push((id, live));
                }
            }
        }
        for stream in self.circulating_streams() {
            if let Some((from, to)) =
                self.producer(netlist, stream).zip(self.consumer(netlist, stream))
            {
                edges.extend([(from, to), (to, from)]);
            }
        }
        let mut graph =
            DiGraph::from_edges(edges.iter().map(|(from, to)| (from.as_u32(), to.as_u32())));
        while graph.node_count() < design.units.len() {
            graph.add_node(());
        }
        graph
    }
}

fn has(users: &[(UnitId, Position)], unit: UnitId) -> bool {
    users.iter().any(|&(user, _)| user == unit)
}
