//! Iterative modulo scheduling, after Rau. Start times are longest paths through the constraints.
//! Accesses take ports in order of time, and one that a later choice moves gives its port back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;

use allo_sim_ir::Value;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::worklist::Worklist;
use super::{Cause, Edge, Limit, Obstacle, Problem, Solution};
use crate::Bank;
use crate::form::Ports;
use crate::library::CYCLE;

const PERIOD: i64 = CYCLE as i64;
/// Stands for the II of a segment that runs once.
const NEVER: u32 = 1 << 30;

/// A schedule at the least II found, and what stood in the way of the one below.
pub(super) fn solve(problem: &Problem) -> Option<(Solution, Option<Obstacle>)> {
    let graph = Constraints::new(problem, Vec::new());
    let Some(least) = problem.least_ii else { return Some((graph.attempt(NEVER).ok()?, None)) };
    let busiest = port_limits(problem, least).into_iter().max_by_key(|limit| limit.ii);
    let floor = busiest.as_ref().map_or(least, |limit| limit.ii);
    let tightest = graph.recurrence_limit(floor).or(busiest);
    let mut ii = tightest.as_ref().map_or(least, |limit| limit.ii);
    let mut obstacle = tightest.map(|limit| limit.obstacle);
    for tries in 0.. {
        match graph.attempt(ii) {
            Ok(solution) => return Some((tighten(problem, solution), obstacle)),
            Err(found) => obstacle = Some(found),
        }
        ii = Some(ii + 1 + if tries < 16 { 0 } else { ii / 8 }).filter(|&it| it < NEVER)?;
    }
    None
}

/// What is in the way even if iterations never overlap. Only a pin can be.
pub(super) fn at_any_ii(problem: &Problem) -> Result<(), Obstacle> {
    Constraints::new(problem, Vec::new()).attempt(NEVER).map(drop)
}

/// The least number from `low` up that `works`, given that `high` does.
fn least_that(mut low: u32, mut high: u32, mut works: impl FnMut(u32) -> bool) -> u32 {
    while low < high {
        let middle = low.midpoint(high);
        if works(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    high
}

/// The least II that the dependences allow, if that is above `least`.
pub(super) fn recurrence_limit(problem: &Problem, least: u32) -> Option<Limit> {
    Constraints::new(problem, Vec::new()).recurrence_limit(least)
}

/// A cycle of edges, or a path to a pin, that is too long for `ii`.
pub(super) fn recurrence_at(problem: &Problem, ii: u32) -> Option<Vec<Edge>> {
    match Constraints::new(problem, Vec::new()).earliest(ii).err()? {
        Obstacle::Recurrence(edges) | Obstacle::Late { path: edges, .. } => Some(edges),
        _ => None,
    }
}

/// The busiest bank of each array whose ports need an II above `least`. Accesses that exclude each
/// other count as one.
pub(super) fn port_limits(problem: &Problem, least: u32) -> Vec<Limit> {
    let mut banks = BTreeMap::<Bank, Vec<Value>>::new();
    for (value, task) in &problem.tasks {
        let Some(bank) = task.ram else { continue };
        let together = banks.entry(bank).or_default();
        let excludes = |&other: &Value| task.guard.excludes(&problem.tasks[other].guard);
        if task.guard.is_empty() || !together.iter().any(excludes) {
            together.push(value);
        }
    }
    let mut limits = BTreeMap::<_, Limit>::new();
    for (bank, together) in banks {
        let needs = || together.iter().map(|&value| problem.tasks[value].ports);
        for ports in BTreeSet::from_iter(needs()) {
            let accesses = needs().filter(|it| it.is_among(ports)).count();
            let ports = usize::from(ports.count);
            let ii = accesses.div_ceil(ports) as u32;
            if ii > limits.get(&bank.memory).map_or(least, |limit| limit.ii) {
                let obstacle = Obstacle::Ports { bank, accesses, ports };
                limits.insert(bank.memory, Limit { ii, obstacle });
            }
        }
    }
    limits.into_values().collect()
}

/// Brings the two ends of each waived dependence as close together as the II allows, one memory
/// after another.
fn tighten(problem: &Problem, mut best: Solution) -> Solution {
    let mut memories = BTreeMap::<_, Vec<(Value, Value)>>::new();
    for &pair in &problem.waived {
        memories.entry(problem.tasks[pair.0].ram.map(|bank| bank.memory)).or_default().push(pair);
    }
    let mut settled = Vec::new();
    for pairs in memories.values() {
        let lag =
            |&(from, to): &(Value, Value)| best.starts[from] / PERIOD - best.starts[to] / PERIOD;
        let widest = pairs.iter().map(lag).max().unwrap_or(0).max(0) as u32;
        let within = |window: u32| {
            let (cycles, cause) = (Some(-(window as i32)), Cause::Closeness);
            pairs.iter().map(move |&(from, to)| Edge { from, to, distance: 0, cycles, cause })
        };
        let window = least_that(0, widest, |window| {
            let extra = settled.iter().copied().chain(within(window)).collect();
            let found = Constraints::new(problem, extra).attempt(best.ii.unwrap_or(NEVER));
            found.map(|solution| best = solution).is_ok()
        });
        settled.extend(within(window));
    }
    best
}

struct Constraints<'a> {
    problem: &'a Problem,
    successors: SecondaryMap<Value, Vec<Edge>>,
    /// Start times that still move after so many sweeps are taken to grow without end.
    sweeps: usize,
    urgency: SecondaryMap<Value, Urgency>,
}

/// The order in which accesses choose their ports.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Pinned,
    /// The last stage in which it can still come before the pins that follow it.
    Before(i64),
    #[default]
    Free,
}

struct Times {
    ii: u32,
    starts: SecondaryMap<Value, i64>,
    /// The edge that last moved each task.
    reasons: SecondaryMap<Value, Option<Edge>>,
    /// The tasks whose successors this sweep has yet to push on, and those that wait for the next.
    pending: Worklist,
    deferred: Worklist,
}

impl<'a> Constraints<'a> {
    fn new(problem: &'a Problem, extra: Vec<Edge>) -> Self {
        let mut successors = SecondaryMap::<Value, Vec<Edge>>::new();
        let mut backward = 0;
        for &edge in problem.edges.iter().chain(&extra) {
            successors[edge.from].push(edge);
            backward += usize::from(edge.to <= edge.from);
        }
        let mut urgency = SecondaryMap::new();
        let mut deadlines = SecondaryMap::<Value, Option<i64>>::new();
        for (value, task) in problem.tasks.iter().rev() {
            let later = successors[value].iter().filter(|edge| edge.distance == 0);
            let gap = |edge: &Edge| edge.cycles.map_or(task.timing.latency.into(), i64::from);
            let bounds = later.filter_map(|edge| Some(deadlines[edge.to]? - gap(edge)));
            deadlines[value] = task.fixed().or(bounds.min());
            urgency[value] = match task.fixed() {
                Some(_) => Urgency::Pinned,
                None => deadlines[value].map_or(Urgency::Free, Urgency::Before),
            };
        }
        Self { problem, successors, sweeps: 8 + backward.min(64), urgency }
    }

    /// Dependences that fit one II fit every larger one, so their bound can be found by halving.
    fn recurrence_limit(&self, least: u32) -> Option<Limit> {
        let mut obstacle = None;
        let mut fits = |ii: u32| self.earliest(ii).map_err(|found| obstacle = Some(found)).is_ok();
        let (mut low, mut enough) = (least, least);
        while enough < NEVER / 2 && !fits(enough) {
            (low, enough) = (enough + 1, enough * 2);
        }
        let ii = least_that(low, enough, fits);
        obstacle.map(|obstacle| Limit { ii, obstacle })
    }

    /// The earliest times that the dependences allow.
    fn earliest(&self, ii: u32) -> Result<Times, Obstacle> {
        let (starts, reasons) = (SecondaryMap::new(), SecondaryMap::new());
        let [pending, deferred] = [self.problem.tasks.len(); 2].map(Worklist::new);
        let mut times = Times { ii, starts, reasons, pending, deferred };
        for (value, task) in &self.problem.tasks {
            times.starts[value] = task.pin.map_or(0, |pin| i64::from(pin.stage) * PERIOD);
        }
        self.propagate(&mut times, self.problem.tasks.keys())?;
        Ok(times)
    }

    fn attempt(&self, ii: u32) -> Result<Solution, Obstacle> {
        let tasks = &self.problem.tasks;
        let mut times = self.earliest(ii)?;
        let accesses = tasks.iter().filter_map(|(value, task)| Some((value, task.ram?)));
        let entry = |cycle: i64, it: Value, bank| Reverse((self.urgency[it], cycle, it, bank));
        let mut waiting: BinaryHeap<_> =
            accesses.map(|(it, bank)| entry(times.starts[it] / PERIOD, it, bank)).collect();
        let mut budget = 32 + 8 * waiting.len();
        // For each port and each cycle modulo the II, those who use it.
        let mut table = FxHashMap::<(Bank, u8, i64), Vec<Value>>::default();
        let mut placed = SecondaryMap::<Value, Option<(i64, u8)>>::new();
        // For some ports of a bank, a stretch of cycles in which all of them are in use.
        let mut full = FxHashMap::<Bank, BTreeMap<Ports, Range<i64>>>::default();
        while let Some(Reverse((_, queued, value, bank))) = waiting.pop() {
            let earliest = times.starts[value] / PERIOD;
            if queued < earliest {
                waiting.push(entry(earliest, value, bank));
                continue;
            }
            let is_free = |&(cycle, port): &(i64, u8)| {
                let users = table.get(&(bank, port, cycle % i64::from(ii)));
                users.into_iter().flatten().all(|&user| {
                    placed[user] == Some((cycle, port))
                        && tasks[user].guard.excludes(&tasks[value].guard)
                })
            };
            let mut passed = earliest..earliest;
            let stretch = match tasks[value].guard.is_empty() {
                true => full.entry(bank).or_default().entry(tasks[value].ports).or_default(),
                false => &mut passed,
            };
            if !stretch.contains(&earliest) {
                *stretch = earliest..earliest;
            }
            let cycles = stretch.end..earliest + i64::from(ii);
            // A read leaves the port that can write for last.
            let mut ports = Vec::from_iter(tasks[value].ports.numbers());
            if tasks[value].spares_first_port {
                ports.reverse();
            }
            let mut choices = cycles.flat_map(|it| ports.iter().map(move |&port| (it, port)));
            let choice = choices.find(is_free).filter(|_| budget > 0);
            let (cycle, port) = choice.ok_or(Obstacle::Crowded(bank))?;
            budget -= 1;
            stretch.end = cycle;
            table.entry((bank, port, cycle % i64::from(ii))).or_default().push(value);
            placed[value] = Some((cycle, port));
            if cycle == earliest {
                continue;
            }
            if tasks[value].fixed().is_some() {
                return Err(Obstacle::Taken(bank, value));
            }
            (times.starts[value], times.reasons[value]) = (cycle * PERIOD, None);
            for moved in self.propagate(&mut times, [value])? {
                let now = times.starts[moved] / PERIOD;
                if let Some((bank, (cycle, port))) = tasks[moved].ram.zip(placed[moved])
                    && cycle != now
                {
                    let users = table.entry((bank, port, cycle % i64::from(ii))).or_default();
                    users.retain(|&user| user != moved);
                    placed[moved] = None;
                    full.remove(&bank);
                    waiting.push(entry(now, moved, bank));
                }
            }
        }
        self.sink(&mut times);
        let mut ports = SecondaryMap::new();
        placed.iter().for_each(|(value, place)| ports[value] = place.map_or(0, |it| it.1));
        Ok(Solution { ii: self.problem.least_ii.map(|_| ii), starts: times.starts, ports })
    }

    /// Pushes on whatever must follow `changed`, and gives the tasks that it moved.
    fn propagate(
        &self,
        times: &mut Times,
        changed: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<Value>, Obstacle> {
        changed.into_iter().for_each(|task| times.pending.insert(task));
        let (mut moved, mut sweep) = (Vec::new(), 0);
        loop {
            if times.pending.is_empty() {
                std::mem::swap(&mut times.pending, &mut times.deferred);
                sweep += 1;
            }
            let Some(from) = times.pending.pop_first() else { break };
            if sweep > self.sweeps {
                return Err(Obstacle::Recurrence(times.causes(from)));
            }
            let (start, timing) = (times.starts[from], self.problem.tasks[from].timing);
            let cycle = |later: i64| (start / PERIOD + later) * PERIOD;
            for &edge in &self.successors[from] {
                let ready = match edge.cycles {
                    Some(cycles) => cycle(cycles.into()),
                    None if timing.latency > 0 => {
                        cycle(timing.latency.into()) + i64::from(timing.delay)
                    }
                    None => start + i64::from(timing.delay),
                };
                let mut ready = ready - i64::from(edge.distance) * i64::from(times.ii) * PERIOD;
                if ready <= times.starts[edge.to] {
                    continue;
                }
                // A task ends before its first cycle does, so that its result belongs to that cycle.
                if ready % PERIOD + i64::from(self.problem.tasks[edge.to].timing.delay) >= PERIOD {
                    ready += PERIOD - ready % PERIOD;
                }
                (times.starts[edge.to], times.reasons[edge.to]) = (ready, Some(edge));
                moved.push(edge.to);
                match edge.to <= from {
                    true => times.deferred.insert(edge.to),
                    false => times.pending.insert(edge.to),
                }
            }
        }
        let stage = |task: Value| times.starts[task] / PERIOD;
        let is_late =
            |it: &Value| self.problem.tasks[*it].fixed().is_some_and(|pin| stage(*it) > pin);
        match moved.iter().copied().filter(is_late).min() {
            Some(task) => {
                Err(Obstacle::Late { task, path: times.causes(task), stage: stage(task) as u32 })
            }
            None => Ok(moved),
        }
    }

    /// Moves each lazy task to the cycle of its first successor.
    fn sink(&self, times: &mut Times) {
        for (value, _) in self.problem.tasks.iter().rev().filter(|(_, task)| task.lazy) {
            let first = self.successors[value].iter().map(|edge| times.starts[edge.to]).min();
            let cycle = first.map_or(0, |start| start - start % PERIOD);
            times.starts[value] = times.starts[value].max(cycle);
        }
    }
}

impl Times {
    /// The edges that moved `value`, or only their cycle if they have one.
    fn causes(&self, mut value: Value) -> Vec<Edge> {
        let (mut path, mut seen) = (Vec::new(), FxHashMap::default());
        while let Some(edge) = self.reasons[value] {
            if let Some(first) = seen.insert(value, path.len()) {
                path.drain(..first);
                break;
            }
            path.push(edge);
            value = edge.from;
        }
        path.reverse();
        path
    }
}
