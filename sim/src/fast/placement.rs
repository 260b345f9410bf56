//! Decides from measured work whether to use more workers, and who runs what.
//!
//! The children of the innermost region that holds all the activity are placed, each with its
//! descendants. Connected children stay together if any of them probes, prints or shares written
//! memory, since their order of turns decides the result. So do those that talk more than they work.

use std::collections::BTreeSet;

use allo_sim_ir::{Design, StreamId, UnitId};
use cranelift_entity::SecondaryMap;
use petgraph::unionfind::UnionFind;

use super::ring::Ring;
use super::worker::Worker;
use crate::network::{End, Network};
use crate::scheduler::{Scheduler, Status};

/// Which worker runs each unit. Generated code is free of data races because the users of a written
/// memory have one owner, and a stream with two owners is a crossing. Only [`Placer`] can make one.
pub(super) struct Placement {
    parent: UnitId,
    workers: usize,
    owner: SecondaryMap<UnitId, Option<usize>>,
    crossings: Vec<Crossing>,
}

/// A stream whose producer is on the worker `from`, and whose consumer is on another.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub(super) stream: StreamId,
    pub(super) from: usize,
    pub(super) to: usize,
}

/// The counts at the last decision. The next one looks at what has happened since.
#[derive(Default)]
pub(super) struct Placer {
    total: u64,
    steps: SecondaryMap<UnitId, u64>,
    puts: SecondaryMap<StreamId, u64>,
}

/// A stream between two children, and what its recent tokens would cost each side if it crossed.
struct ChildStream {
    stream: StreamId,
    children: [usize; 2],
    cost: u64,
}

/// The cost in steps of sending a token to another worker, besides one for each of its words.
const CROSSING_STEPS: u64 = 500;

impl Placement {
    /// The unit that waits for all the units that are placed.
    pub(super) fn parent(&self) -> UnitId {
        self.parent
    }

    pub(super) fn workers(&self) -> usize {
        self.workers
    }

    pub(super) fn owner(&self, unit: UnitId) -> Option<usize> {
        self.owner[unit]
    }

    pub(super) fn crossings(&self) -> &[Crossing] {
        &self.crossings
    }

    pub(super) fn units_of(&self, worker: usize) -> impl Iterator<Item = UnitId> {
        self.owner.iter().filter(move |(_, owner)| **owner == Some(worker)).map(|(unit, _)| unit)
    }
}

impl Placer {
    pub(super) fn place(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        worker: &mut Worker<'_>,
    ) -> Option<Placement> {
        let (plan, design) = (scheduler.plan, &scheduler.plan.design);
        // Less work than this tells little, and would not pay for the decision.
        if plan.options.workers < 2
            || scheduler.steps - self.total < (1 << 18).max(1024 * design.units.len() as u64)
        {
            return None;
        }
        let (parent, children) = busy_region(scheduler)?;
        scheduler.collect_all_steps(worker);
        self.total = scheduler.steps;

        let mut child_of = SecondaryMap::<UnitId, Option<usize>>::new();
        children.iter().enumerate().for_each(|(index, &child)| child_of[child] = Some(index));
        let mut work = vec![0; children.len()];
        for (id, unit) in &design.units {
            child_of[id] = child_of[id].or(unit.parent.and_then(|parent| child_of[parent]));
            let steps = scheduler.steps_of(id)
                - std::mem::replace(&mut self.steps[id], scheduler.steps_of(id));
            if let Some(child) = child_of[id] {
                work[child] += steps;
            }
        }
        let mut links = Vec::new();
        for (stream, declared) in &design.streams {
            let puts = worker.counts(stream).puts;
            let tokens = puts - std::mem::replace(&mut self.puts[stream], puts);
            let ends = [End::Producer, End::Consumer]
                .map(|end| plan.units_at(stream, end).find_map(|unit| child_of[unit]));
            if let [Some(from), Some(to)] = ends {
                let cost = tokens * (CROSSING_STEPS + Ring::token_words(declared) as u64);
                links.push(ChildStream { stream, children: [from, to], cost });
            }
        }

        let mut groups = inseparable(scheduler, &child_of, children.len());
        for link in &links {
            // A token that has just been handed over from another worker makes the stream look overfull.
            let overfull = worker.counts(link.stream).held() > worker.ring(link.stream).depth();
            if overfull || 2 * link.cost > work[link.children[0]].max(work[link.children[1]]) {
                groups.union(link.children[0], link.children[1]);
            }
        }
        let assignment = balance(&groups.into_labeling(), &work, &links, plan.options.workers)?;
        let crossing = |link: &ChildStream| {
            let [from, to] = link.children.map(|child| assignment[child]);
            (from != to).then_some(Crossing { stream: link.stream, from, to })
        };
        let workers = assignment.iter().max()? + 1;
        let owner = child_of.iter().map(|(unit, child)| (unit, child.map(|it| assignment[it])));
        let crossings = links.iter().filter_map(crossing).collect();
        Some(Placement { parent, workers, owner: owner.collect(), crossings })
    }
}

/// The first unit from the top that waits for several children, with those.
fn busy_region(scheduler: &Scheduler<'_>) -> Option<(UnitId, Vec<UnitId>)> {
    let mut parent = Design::TOP;
    while let Status::Joining(_) = scheduler.unit_states.get(parent) {
        let mut live = scheduler.plan.netlist.units[parent].children.clone();
        live.retain(|&child| scheduler.unit_states.get(child).is_live());
        let [only] = live[..] else { return Some((parent, live)) };
        parent = only;
    }
    None
}

/// Joins the children whose order of turns can be seen.
fn inseparable(
    scheduler: &Scheduler<'_>,
    child_of: &SecondaryMap<UnitId, Option<usize>>,
    children: usize,
) -> UnionFind<usize> {
    let netlist = &scheduler.plan.netlist;
    let mut connected = UnionFind::new(children);
    // Returns the first child among `units`, if more than one of them is being placed.
    let mut connect = |units: &[UnitId]| {
        let mut members = units.iter().filter_map(|&unit| child_of[unit]);
        let first = members.next()?;
        (members.inspect(|&member| _ = connected.union(first, member)).count() > 0).then_some(first)
    };
    for stream in netlist.streams.values() {
        connect(&stream.users);
    }
    let printers: Vec<UnitId> =
        netlist.units.iter().filter(|(_, unit)| unit.prints).map(|(id, _)| id).collect();
    let is_placed = |&unit: &UnitId| child_of[unit].is_some();
    let written = netlist.memories.values().filter(|memory| memory.writers.iter().any(is_placed));
    let sharers = written.map(|memory| &memory.users).chain([&printers]);
    let mut sensitive: Vec<usize> = sharers.filter_map(|users| connect(users)).collect();
    let probers = netlist.units.iter().filter(|(_, unit)| unit.probes);
    sensitive.extend(probers.filter_map(|(id, _)| child_of[id]));
    let mut is_sensitive = vec![false; children];
    sensitive.into_iter().for_each(|child| is_sensitive[connected.find_mut(child)] = true);
    let mut groups = UnionFind::new(children);
    for child in 0..children {
        let component = connected.find_mut(child);
        if is_sensitive[component] {
            groups.union(component, child);
        }
    }
    groups
}

/// A worker for each child, numbered without gaps, if that should save a fifth of the time.
fn balance(
    group_of: &[usize],
    work: &[u64],
    links: &[ChildStream],
    workers: usize,
) -> Option<Vec<usize>> {
    let total: u64 = work.iter().sum();
    let mut weight = vec![0; work.len()];
    let mut in_call_order = Vec::new();
    for (&group, &steps) in group_of.iter().zip(work) {
        if weight[group] == 0 {
            in_call_order.push(group);
        }
        weight[group] += steps + 1;
    }
    let workers = workers.min(in_call_order.len());

    // Neighbours in call order are mostly neighbours in the netlist, so even slices cut few streams.
    let mut slices = vec![0; work.len()];
    let mut before = 0;
    for &group in &in_call_order {
        slices[group] = ((before + weight[group] / 2)
            / (total + work.len() as u64).div_ceil(workers as u64))
            as usize;
        before += weight[group];
    }
    // Heaviest first onto the lightest worker (Graham) suits uneven groups.
    let mut greedy = vec![0; work.len()];
    let mut loads = vec![0; workers];
    in_call_order.sort_by_key(|&group| std::cmp::Reverse(weight[group]));
    for &group in &in_call_order {
        greedy[group] = (0..workers).min_by_key(|&worker| loads[worker])?;
        loads[greedy[group]] += weight[group];
    }

    let time = |assignment: &Vec<usize>| {
        let mut loads = vec![0; workers];
        assignment.iter().zip(work).for_each(|(&worker, &steps)| loads[worker] += steps);
        for link in
            links.iter().filter(|link| assignment[link.children[0]] != assignment[link.children[1]])
        {
            link.children.iter().for_each(|&child| loads[assignment[child]] += link.cost);
        }
        loads.into_iter().max().unwrap_or(0)
    };
    let by_child = |by_group: Vec<usize>| {
        group_of.iter().map(|&group| by_group[group]).collect::<Vec<usize>>()
    };
    let best = [slices, greedy].map(by_child).into_iter().min_by_key(time);
    let best = best.filter(|best| time(best) < total / 5 * 4)?;
    let used = BTreeSet::from_iter(&best);
    Some(best.iter().map(|worker| used.range::<&usize, _>(..worker).count()).collect())
}
