//! Modulo scheduling: a segment is stated as a problem, the problem is solved, and the solution is
//! checked by code that shares nothing with the solver.

pub(crate) use limits::Limit;

mod accesses;
mod check;
mod constraints;
mod limits;
mod pairs;
mod solve;
mod worklist;

use std::collections::BTreeSet;

use allo_sim_ir::{
    Direction, Failure, IntPredicate, MemoryId, Position, StreamId, UnitId, Value, quote,
};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::form::Ports;
use crate::library::{CYCLE, Timing};
use crate::limits::{PAIRS, STAGES, exceeded};
use crate::prepare::Context;
use crate::report::Words;
use crate::{Bank, Pin, Segment, Slot, Variable, VariableId};

#[derive(Clone, Debug, Default)]
pub(crate) struct Problem {
    /// The tasks in program order.
    tasks: PrimaryMap<Value, Task>,
    edges: Vec<Edge>,
    /// The least II that is wanted, if it is a loop.
    least_ii: Option<u32>,
    /// The earlier and the later access of each dependence that a claim waives or stretches.
    waived: Vec<(Value, Value)>,
    /// Each put with a later get that only a fence keeps behind it.
    fences: Vec<(Value, Value)>,
}

#[derive(Clone, Debug, Default)]
struct Task {
    timing: Timing,
    /// The RAM on which the task needs a port.
    ram: Option<Bank>,
    /// The ports of that RAM which can serve it.
    ports: Ports,
    /// True for a read of a RAM in which only the first of its ports can write.
    spares_first_port: bool,
    guard: Guard,
    /// The task costs least if it comes as late as its users allow.
    lazy: bool,
    pin: Option<Pin>,
}

/// Facts that hold whenever an operation takes effect: a value equals a constant, or does not. Only those
/// that another operation may contradict are kept.
#[derive(Clone, Debug, Default)]
struct Guard(Vec<(Value, IntPredicate, u128)>);

/// `to`, `distance` iterations later, comes after `from`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) from: Value,
    pub(crate) to: Value,
    pub(crate) distance: u32,
    /// The cycles by which the later task must follow. With `None`, it needs the earlier one's result.
    cycles: Option<i32>,
    pub(crate) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Operand,
    Variable(VariableId),
    Memory(MemoryId, Direction),
    /// Two operations on one stream.
    Stream(StreamId),
    /// The order of operations on different streams.
    Order,
    /// An access to shared memory, and a stream operation.
    Shared(MemoryId),
    /// An effect, and the test that decides whether its iteration happens.
    Exit,
    /// A soft constraint that keeps the two ends of a waived dependence close.
    Closeness,
}

#[derive(Clone, Debug)]
struct Solution {
    ii: Option<u32>,
    /// When each task starts, in the units of [`Timing::delay`].
    starts: SecondaryMap<Value, i64>,
    ports: SecondaryMap<Value, u8>,
}

/// Why the next lower II has no schedule.
#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    /// A cycle of edges that is too long.
    Recurrence(Vec<Edge>),
    /// So many accesses can use only so many ports of the bank.
    Ports { bank: Bank, accesses: usize, ports: usize },
    /// The bank's ports are not free in the cycles that dependences allow.
    Crowded(Bank),
    /// A path of edges that pushes a task past its pin, to `stage`.
    Late { task: Value, path: Vec<Edge>, stage: u32 },
    /// The bank has no port free in the stage that a task is pinned to.
    Taken(Bank, Value),
}

/// Gives each operation of `segment` its slot. Says why the II is not lower, if it is above the
/// one that was asked for.
pub(crate) fn schedule(
    context: &Context<'_>,
    unit: UnitId,
    variables: &PrimaryMap<VariableId, Variable>,
    segment: &mut Segment,
) -> Result<Vec<Limit>, Failure> {
    let position = end_of(segment);
    if constraints::pairs(segment) > PAIRS {
        let what = "the number of pairs of accesses or stream operations to be ordered here";
        return Err(exceeded(what, PAIRS, "unroll by a smaller factor", position));
    }
    let too_long = || {
        let repair = "ask for a smaller II, or unroll by a smaller factor";
        exceeded("the number of cycles in this schedule", STAGES, repair, position)
    };
    let mut problem = constraints::problem(context, variables, segment);
    let has_pins = segment.pins.values().any(Option::is_some);
    if segment.pipelined.as_ref().is_some_and(|it| it.info.pipeline_ii.is_some() || has_pins) {
        limits::put_ii_before_clock(&mut problem);
    }
    let pins = || segment.pins.iter().filter_map(|(value, pin)| Some((value, (*pin)?)));
    if problem.least_ii > Some(STAGES) || pins().any(|(_, pin)| pin.stage >= STAGES) {
        return Err(too_long());
    }
    let first_pin = pins().next();
    for (value, task) in &problem.tasks {
        segment.slots[value].latency = task.timing.latency;
    }
    let words = Words { context, unit, variables, segment };
    if let Some((pinned, _)) = first_pin {
        if problem.least_ii.is_none() {
            return Err(words.misplaced_pin(pinned));
        }
        solve::at_any_ii(&problem).map_err(|obstacle| words.impossible_pin(pinned, &obstacle))?;
    }
    let failure = |fault: String| {
        let (name, unit) = (quote(&segment.name), context.design.units[unit].name.quoted());
        Failure::Internal(format!("the schedule of {name} in {unit} {fault}"))
    };
    let (solution, obstacle) =
        solve::solve(&problem).ok_or_else(|| failure("was not found".into()))?;
    check::check(&problem, &solution).map_err(|fault| failure(format!("is wrong: {fault}")))?;
    segment.ii = solution.ii;
    segment.depth = solution.ii.unwrap_or(0).max(segment.reported.map_or(0, |it| it.depth));
    for (value, task) in &problem.tasks {
        let stage = (solution.starts[value] / i64::from(CYCLE)) as u32;
        let (latency, port) = (task.timing.latency, solution.ports[value]);
        segment.slots[value] = Slot { stage, latency, port };
        segment.depth = segment.depth.max(stage + 1);
    }
    segment.depth += u32::from(segment.calls);
    segment.fences.clone_from(&problem.fences);
    if segment.depth > STAGES {
        return Err(too_long());
    }
    let last = obstacle.zip(solution.ii).map(|(obstacle, ii)| Limit { ii, obstacle });
    Ok(last.map(|last| limits::all(&problem, last)).unwrap_or_default())
}

/// Refuses a loop whose stages are given if its II could not be kept.
pub(crate) fn check_given_ii(
    context: &Context<'_>,
    unit: UnitId,
    variables: &PrimaryMap<VariableId, Variable>,
    segment: &Segment,
    limits: &[Limit],
) -> Result<(), Failure> {
    match limits.first() {
        Some(limit) if segment.is_given() && !context.drafting => {
            let words = Words { context, unit, variables, segment };
            Err(words.impossible_ii(&limit.obstacle, limit.ii, end_of(segment)))
        }
        _ => Ok(()),
    }
}

fn end_of(segment: &Segment) -> Position {
    segment.operations.nodes.values().last().map(|node| node.position).unwrap_or_default()
}

impl Task {
    /// The task's stage, if it may be in only one.
    fn fixed(&self) -> Option<i64> {
        self.pin.filter(|pin| pin.exact).map(|pin| pin.stage.into())
    }
}

impl Guard {
    /// True if it excludes nothing.
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The arm of one `switch` in which each of `guards` is, if it is in any. Two in different arms exclude
    /// each other. Of the values that they test, the one with the most arms is taken.
    fn arms(guards: &[&Guard]) -> Vec<Option<u128>> {
        let equalities = guards.iter().flat_map(|guard| guard.equalities());
        let equalities = Vec::from_iter(BTreeSet::from_iter(equalities));
        let switch = equalities.chunk_by(|a, b| a.0 == b.0).max_by_key(|arms| arms.len());
        let arm = |guard: &&Guard| {
            let tested = switch?[0].0;
            guard.equalities().find(|it| it.0 == tested).map(|(_, number)| number)
        };
        guards.iter().map(arm).collect()
    }

    fn equalities(&self) -> impl Iterator<Item = (Value, u128)> {
        let facts = self.0.iter().filter(|it| it.1 == IntPredicate::Eq);
        facts.map(|&(value, _, number)| (value, number))
    }

    /// Whether the two never hold in the same iteration.
    fn excludes(&self, other: &Guard) -> bool {
        self.0.iter().any(|&(value, test, number)| {
            other.0.iter().filter(|it| it.0 == value).any(|&(_, other_test, other_number)| {
                match (test, other_test) {
                    (IntPredicate::Eq, IntPredicate::Eq) => number != other_number,
                    _ => test != other_test && number == other_number,
                }
            })
        })
    }
}
