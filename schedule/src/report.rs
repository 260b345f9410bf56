//! What became of each loop, in the author's names.

mod pins;
mod window;

use std::collections::BTreeMap;

use allo_sim_ir::{Direction, LoopId, MemoryId, Op, Position, StreamId, UnitId, Value, quote};
use cranelift_entity::PrimaryMap;

use crate::library::operator;
use crate::modulo::{Cause, Edge, Limit, Obstacle};
use crate::prepare::Context;
use crate::segments::Loop;
use crate::{Action, Bank, Kind, Repetition, Segment, Variable, VariableId};

const MOST_STEPS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopReport {
    pub unit: UnitId,
    /// The loop of the given design that this one came from. Unrolling may leave several, or none.
    pub id: LoopId,
    /// The loops around it that were flattened into it, the outermost first.
    pub nest: Vec<LoopId>,
    pub nest_names: Vec<String>,
    pub repetition: Option<Repetition>,
    /// True for a `while`, which tests before each iteration.
    pub tests_first: bool,
    /// The author's name for the loop, or else `for` or `while`.
    pub name: String,
    pub position: Position,
    /// The tool made it, to carry out what the author wrote at `position`.
    pub generated: bool,
    /// How many iterations as written make one of this loop.
    pub unrolled: u32,
    /// The iterations of one run, if they are always the same.
    pub trips: Option<u128>,
    pub requested_ii: Option<u32>,
    pub pipelining: Option<Pipelining>,
    /// Why the loop is not pipelined, or all that keeps its II above the requested one, or else above 1.
    pub limit: Option<String>,
    /// The loop has `rewind`, and could not be merged with one around it.
    pub idle_rewind: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipelining {
    pub ii: u32,
    /// The cycles that one iteration takes.
    pub depth: u32,
    /// Each access to a memory that one of the loop's claims names, in program order.
    pub claimed: Vec<ClaimedAccess>,
}

/// With no stalls, a read sees a write made `d` iterations earlier if and only if
/// `write.offset < read.offset + d * ii`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClaimedAccess {
    pub memory: MemoryId,
    /// Unrolling and banks may give one position several accesses.
    pub position: Position,
    pub write: bool,
    /// The cycle, from the start of its iteration.
    pub offset: u32,
}

impl LoopReport {
    /// The report of a loop that is not pipelined. `written` has the unit's loops before unrolling.
    pub(crate) fn new(written: &BTreeMap<LoopId, &Op>, unit: UnitId, it: &Loop) -> Self {
        let original = written.get(&it.info.id).and_then(|op| op.loop_info());
        // A remainder has another name, and a loop that could not be unrolled keeps its mark.
        let grouped = original.filter(|info| info.name == it.info.name && it.info.unroll.is_none());
        let unrolled = grouped.and_then(|info| info.unroll).unwrap_or(1).max(1);
        // In a design that was flattened before it was given, the outer loops are gone.
        let name_of = |&id: &LoopId| {
            let info = written.get(&id)?.loop_info()?;
            Some(info.name.clone().unwrap_or_else(|| "for".into()))
        };
        let limit = match it.info.pipeline_ii {
            Some(0) => "pipelining is turned off",
            _ if !it.holds_loop => "it starts units",
            Some(_) => "it holds a loop that cannot be unrolled",
            None => "it holds another loop",
        };
        Self {
            unit,
            id: it.info.id,
            nest: it.info.nest.clone(),
            nest_names: it.info.nest.iter().filter_map(name_of).collect(),
            repetition: it.repetition(),
            tests_first: it.tests_first,
            trips: it.trips,
            name: it.name.clone(),
            position: it.origin.position,
            generated: it.origin.generated,
            unrolled,
            requested_ii: it.info.pipeline_ii.filter(|&ii| ii > 0),
            pipelining: None,
            limit: Some(limit.into()),
            idle_rewind: it.info.rewind,
        }
    }

    /// Fills in the schedule of a pipelined loop.
    pub(crate) fn describe(&mut self, words: &Words, limits: &[Limit]) {
        let segment = words.segment;
        let mut claimed = Vec::new();
        for (value, effect) in segment.effects() {
            if let Some(Bank { memory, .. }) = effect.action.bank()
                && segment.claims_on(memory).next().is_some()
            {
                let position = segment.operations.nodes[value].position;
                let (write, offset) = (effect.action.is_store(), segment.slots[value].stage);
                claimed.push(ClaimedAccess { memory, position, write, offset });
            }
        }
        claimed.dedup();
        self.pipelining = segment.ii.map(|ii| Pipelining { ii, depth: segment.depth, claimed });
        let rewind = "`rewind` saves no cycle, since no outer loop could be merged with it";
        let mut reasons = Vec::new();
        for Limit { ii, obstacle } in limits {
            let alone = if limits.len() > 1 { format!(" (II {ii})") } else { String::new() };
            reasons.push(words.obstacle(obstacle) + &alone);
        }
        reasons.extend(self.idle_rewind.then(|| rewind.into()));
        self.limit = (!reasons.is_empty()).then(|| reasons.join("; "));
    }
}

pub(crate) struct Words<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) unit: UnitId,
    pub(crate) variables: &'a PrimaryMap<VariableId, Variable>,
    pub(crate) segment: &'a Segment,
}

impl Words<'_> {
    fn obstacle(&self, obstacle: &Obstacle) -> String {
        match obstacle {
            &Obstacle::Ports { bank, accesses, ports } => {
                let (bank, ports) = (self.bank(bank), allo_sim_ir::counted(ports as u64, "port"));
                format!("{bank} has {ports} for {accesses} accesses in each iteration")
            }
            &Obstacle::Crowded(bank) => {
                format!("the ports of {} are not free when its accesses need them", self.bank(bank))
            }
            Obstacle::Recurrence(edges) => self.recurrence(edges),
            Obstacle::Late { task, path, .. } => {
                format!("{} would come too late: {}", self.pinned(*task), self.path(path))
            }
            &Obstacle::Taken(bank, task) => {
                format!("{} finds no free port on {}", self.pinned(task), self.bank(bank))
            }
        }
    }

    fn recurrence(&self, edges: &[Edge]) -> String {
        let mut causes = Vec::new();
        for cause in edges.iter().filter(|edge| edge.distance > 0).map(|edge| self.cause(edge)) {
            if !causes.contains(&cause) && causes.len() < MOST_STEPS {
                causes.push(cause);
            }
        }
        let first = edges.iter().position(|edge| edge.distance > 0).unwrap_or(0);
        let around = edges[first..].iter().chain(&edges[..first]);
        format!("{}: {}", causes.join(", and "), self.steps(around.map(|edge| edge.to)))
    }

    fn steps(&self, values: impl Iterator<Item = Value>) -> String {
        let mut steps: Vec<String> = values.filter_map(|value| self.step(value)).collect();
        if steps.len() > MOST_STEPS {
            let more = steps.split_off(MOST_STEPS).len();
            steps.push(format!("{more} more"));
        }
        steps.join(", then ")
    }

    fn cause(&self, edge: &Edge) -> String {
        match edge.cause {
            Cause::Variable(variable) => {
                format!("a recurrence through {}", quote(&self.variables[variable].name))
            }
            Cause::Memory(memory, direction) => {
                let direction = match direction {
                    Direction::Raw => "read after a write",
                    Direction::War => "write after a read",
                    Direction::Waw => "write after a write",
                };
                format!("a {direction} of {} at distance {}", self.memory(memory), edge.distance)
            }
            Cause::Stream(stream) => {
                format!("the order of the operations on {}", self.stream(stream))
            }
            Cause::Order => "the order of stream operations, which a probe could tell".into(),
            Cause::Shared(memory) => {
                format!("the order of stream operations and the shared {}", self.memory(memory))
            }
            Cause::Exit | Cause::Operand | Cause::Closeness => "the test that ends the loop".into(),
        }
    }

    fn step(&self, value: Value) -> Option<String> {
        let (graph, latency) = (&self.segment.operations, self.segment.slots[value].latency);
        let what = match &graph.nodes[value].kind {
            Kind::Expr(_) => {
                operator(graph, value).filter(|&it| it != "logic" || latency > 0)?.into()
            }
            Kind::Leaf(effect) => match effect.action {
                Action::Load { bank, .. } => format!("load of {}", self.memory(bank.memory)),
                Action::Store { bank, .. } => format!("store to {}", self.memory(bank.memory)),
                Action::Stream { stream, op, .. } => {
                    format!("{op} on {}", self.stream(stream))
                }
                _ => return None,
            },
        };
        let place = self.context.design.locations.cite(graph.nodes[value].position);
        Some(match latency {
            0 | 1 => format!("{what} ({place})"),
            _ => format!("{what} ({place}, {latency} cycles)"),
        })
    }

    fn bank(&self, bank: Bank) -> String {
        match self.context.layouts[bank.memory].banks() {
            1 => self.memory(bank.memory),
            _ => format!("bank {} of {}", bank.index, self.memory(bank.memory)),
        }
    }

    fn stream(&self, stream: StreamId) -> String {
        self.context.design.streams[stream].name.quoted()
    }

    fn memory(&self, memory: MemoryId) -> String {
        quote(self.context.design.memory_name(self.unit, memory))
    }
}
