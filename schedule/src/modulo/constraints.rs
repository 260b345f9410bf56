//! States a segment as a scheduling problem.
//!
//! Every constraint is a least distance. A stall holds back all younger work, so it can only make
//! distances longer, and the constraints hold however the pipeline stalls.

use std::collections::BTreeMap;

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{
    Bits, Cast, Claim, Direction, Expr, IntOp, IntPredicate, LoopInfo, StreamId, Value,
};
use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;

use super::accesses::{Access, Partners};
use super::pairs::{self, Operation};
use super::{Cause, Edge, Guard, Problem, Task};
use crate::fences::needs_fence;
use crate::form::Ports;
use crate::library::Timing;
use crate::prepare::Context;
use crate::segments::Place;
use crate::{Action, Bank, Effect, Graph, Kind, Segment, StreamOp, Variable, VariableId};

/// A dependence over more iterations than this counts as one over this many.
const FARTHEST: u128 = 1 << 16;

pub(super) fn problem(
    context: &Context<'_>,
    variables: &PrimaryMap<VariableId, Variable>,
    segment: &Segment,
) -> Problem {
    let wanted = |info: &LoopInfo| info.reported.and_then(|it| it.ii).or(info.pipeline_ii);
    let least_ii = segment.pipelined.as_ref().map(|it| wanted(&it.info).unwrap_or(1));
    let mut builder =
        Builder { context, segment, problem: Problem { least_ii, ..Problem::default() } };
    builder.tasks();
    builder.drop_uncontested_facts();
    builder.variables();
    builder.memories();
    builder.streams();
    builder.exit(variables);
    // Whoever gave the stages has chosen the clock, and the distance between any two accesses.
    if segment.is_given() || segment.is_ideal() {
        builder.problem.tasks.values_mut().for_each(|task| task.timing.delay = 0);
        builder.problem.waived.clear();
    }
    builder.problem
}

/// How many pairs of operations [`problem`] may have to look at.
pub(super) fn pairs(segment: &Segment) -> usize {
    // For each bank, and for all streams together: the operations, and those that change something.
    let mut groups = BTreeMap::<Option<Bank>, (usize, usize)>::new();
    for (_, Effect { action, .. }) in segment.effects() {
        if matches!(action, Action::Load { .. } | Action::Store { .. } | Action::Stream { .. }) {
            let (all, changing) = groups.entry(action.bank()).or_default();
            *all += 1;
            *changing += usize::from(!matches!(action, Action::Load { .. }));
        }
    }
    groups.values().map(|(all, changing)| all * changing).sum()
}

struct Builder<'a> {
    context: &'a Context<'a>,
    segment: &'a Segment,
    problem: Problem,
}

type StreamUse = (Value, StreamId, StreamOp);

impl Builder<'_> {
    fn tasks(&mut self) {
        let graph = &self.segment.operations;
        for (value, node) in &graph.nodes {
            let task = match &node.kind {
                Kind::Expr(expr) => {
                    let lazy = matches!(expr, Expr::Cast(Cast::ExtS | Cast::ExtU, _));
                    let is_free = self.segment.is_ideal() || self.segment.control.contains(value);
                    let timing = match is_free {
                        true => Timing::default(),
                        false => self.context.library.timing(graph, value),
                    };
                    Task { timing, lazy, ..Task::default() }
                }
                Kind::Leaf(effect) => self.task(effect),
            };
            self.problem.tasks.push(Task { pin: self.segment.pins[value], ..task });
            for from in node.kind.operands().into_iter().filter(|&it| graph.bits(it).is_none()) {
                self.operand(from, value);
            }
        }
    }

    fn drop_uncontested_facts(&mut self) {
        let (mut first, mut contested) = (FxHashMap::default(), EntitySet::new());
        for &(value, test, number) in self.problem.tasks.values().flat_map(|task| &task.guard.0) {
            if *first.entry(value).or_insert((test, number)) != (test, number) {
                contested.insert(value);
            }
        }
        for task in self.problem.tasks.values_mut() {
            task.guard.0.retain(|&(value, ..)| contested.contains(value));
        }
    }

    fn operand(&mut self, from: Value, to: Value) {
        let (graph, latency) = (&self.segment.operations, self.problem.tasks[from].timing.latency);
        let only_cycle = match graph.as_leaf(to) {
            // A variable takes the result of a core as its last cycle begins.
            Some(Effect { action: Action::Write(..), .. }) => {
                let is_core = latency > 0 && graph.as_leaf(from).is_none();
                if is_core {
                    self.problem.tasks[to].timing.delay = self.context.library.bypass_delay();
                }
                is_core
            }
            // What a stream shows does not wait for the guard, which only makes the strobe.
            Some(&Effect { action: Action::Stream { token, .. }, .. }) => token != Some(from),
            _ => false,
        };
        self.edge(from, to, 0, only_cycle.then_some(latency as i32), Cause::Operand);
    }

    fn task(&self, effect: &Effect) -> Task {
        let ram = effect.action.bank().filter(|it| !self.context.layouts[it.memory].is_registers());
        let Context { library, layouts, .. } = self.context;
        let timing = match (effect.action, ram) {
            (Action::Stream { .. }, _) => Timing { latency: 0, delay: library.fifo_delay() },
            (action, Some(bank)) => {
                let delay = library.ram_delay(layouts[bank.memory].words());
                Timing { latency: u32::from(!action.is_store()), delay }
            }
            (_, None) => Timing::default(),
        };
        let lazy = matches!(effect.action, Action::Read(_));
        let ports_for = |writes| match self.segment.reported.filter(|it| it.is_ideal) {
            Some(_) => Ports::PLENTY,
            None => ram.map(|it| layouts[it.memory].ports(writes)).unwrap_or_default(),
        };
        let ports = ports_for(matches!(effect.action, Action::Store { .. }));
        let spares_first_port = ports_for(true) != ports && ports_for(true).is_among(ports);
        let guard = guard(&self.segment.operations, effect.guard);
        Task { timing, ram, ports, spares_first_port, guard, lazy, pin: None }
    }

    /// One register carries a variable, so an iteration reads it before it writes it.
    fn variables(&mut self) {
        let mut reads = BTreeMap::new();
        for (value, effect) in self.segment.effects() {
            match effect.action {
                Action::Read(variable) => _ = reads.insert(variable, value),
                Action::Write(variable, _) => {
                    if let Some(&read) = reads.get(&variable) {
                        self.edge(read, value, 0, Some(0), Cause::Operand);
                        self.edge(value, read, 1, None, Cause::Variable(variable));
                    }
                }
                _ => {}
            }
        }
    }

    fn memories(&mut self) {
        let mut banks = BTreeMap::<Bank, Vec<(Value, &Effect)>>::new();
        for (value, effect) in self.segment.effects() {
            if let Some(bank) = effect.action.bank() {
                banks.entry(bank).or_default().push((value, effect));
            }
        }
        for (bank, accesses) in banks {
            let residues = Place::residues(accesses.iter().map(|it| it.1.place.as_deref()));
            // The accesses that have each residue, and each store's place among those.
            let (mut alike, mut stores) = (FxHashMap::<i128, Vec<_>>::default(), Vec::new());
            for (access, residue) in accesses.into_iter().zip(residues) {
                let group = alike.entry(residue).or_default();
                stores.extend(access.1.action.is_store().then_some((residue, group.len())));
                group.push(access);
            }
            let partners = alike.iter().map(|(&key, group)| (key, self.partners(bank, group)));
            let partners = FxHashMap::from_iter(partners);
            for (residue, place) in stores {
                let (group, others) = (&alike[&residue], &partners[&residue]);
                let others = others.of(place, group.len()).into_iter().filter(|&it| it != place);
                for (store, other) in others.map(|it| (group[place], group[it])) {
                    self.dependence(bank, store, other);
                    if !other.1.action.is_store() {
                        self.dependence(bank, other, store);
                    }
                }
            }
        }
    }

    fn partners(&self, bank: Bank, accesses: &[(Value, &Effect)]) -> Partners {
        if self.segment.claims_on(bank.memory).next().is_some() {
            return Partners::All;
        }
        let accesses = accesses.iter().map(|&(value, effect)| Access {
            is_store: effect.action.is_store(),
            place: effect.place.as_deref(),
            guard: &self.problem.tasks[value].guard,
        });
        Partners::new(&Vec::from_iter(accesses), self.segment.pipelined.is_some())
    }

    /// Keeps `to` after the latest `from` that may touch the same word, unless a claim denies that.
    fn dependence(&mut self, bank: Bank, (from, a): (Value, &Effect), (to, b): (Value, &Effect)) {
        // A RAM reads first, so a write may share the cycle of an earlier read.
        let (direction, cycles) = match (a.action.is_store(), b.action.is_store()) {
            (true, false) => (Direction::Raw, 1),
            (false, _) => (Direction::War, 0),
            (true, true) => (Direction::Waw, 1),
        };
        let cause = Cause::Memory(bank.memory, direction);
        let (segment, pipelined) = (self.segment, self.segment.pipelined.as_ref());
        let applies = |claim: &&Claim| claim.direction.is_none_or(|it| it == direction);
        let claims = || segment.claims_on(bank.memory).filter(applies);
        let places = a.place.as_ref().zip(b.place.as_ref());
        if from < to && !self.exclusive(from, to) && Place::may_meet(&a.place, &b.place) {
            if !claims().any(|claim| claim.denies(0)) {
                return self.edge(from, to, 0, Some(cycles), cause);
            }
            self.problem.waived.push((from, to));
        }
        let Some(pipelined) = pipelined else { return };
        let forwarded =
            pipelined.forwarding.get(&bank.memory).filter(|_| direction == Direction::Raw);
        let nearest = 1 + forwarded.map_or(0, |&iterations| u128::from(iterations));
        let found = places.map_or(Some(1), |(a, b)| a.distance_to(b)).map(|it| it.max(nearest));
        let Some(found) = found.filter(|&it| pipelined.max_trips.is_none_or(|trips| it < trips))
        else {
            return;
        };
        let claimed = claims().filter(|claim| !claim.intra).try_fold(found, |least, claim| {
            claim.dependent.then(|| least.max(claim.distance.unwrap_or(1).into()))
        });
        if claimed != Some(found) {
            self.problem.waived.push((from, to));
        }
        if let Some(distance) = claimed {
            self.edge(from, to, distance.min(FARTHEST) as u32, Some(cycles), cause);
        }
    }

    fn streams(&mut self) {
        let on_stream = |(value, effect): (Value, &Effect)| match effect.action {
            Action::Stream { stream, op, .. } => Some((value, stream, op)),
            _ => None,
        };
        let uses: Vec<StreamUse> = self.segment.effects().filter_map(on_stream).collect();
        for (from, to) in pairs::to_order(&self.operations(&uses)) {
            self.stream_order(uses[from], uses[to]);
        }
        for (access, effect) in self.segment.effects() {
            let memory = effect.action.bank().map(|bank| bank.memory);
            let Some(memory) = memory.filter(|&it| self.context.sharing.shared.contains(it)) else {
                continue;
            };
            // An access happens as its stage ends, after the stream operations in it.
            let is_handshake =
                |stream: StreamId| self.context.design.streams[stream].hands_over.is_some();
            let is_handed_over = self.context.sharing.handed_over.contains(memory);
            for &(op, ..) in
                uses.iter().filter(|(_, stream, _)| !is_handed_over || is_handshake(*stream))
            {
                for (from, to, cycles) in [(access, op, 1), (op, access, 0)] {
                    let distance = u32::from(from > to || self.exclusive(from, to));
                    self.edge(from, to, distance, Some(cycles), Cause::Shared(memory));
                }
            }
        }
    }

    fn operations(&self, uses: &[StreamUse]) -> Vec<Operation> {
        let stages = uses.iter().map(|it| self.segment.pins[it.0].map(|pin| pin.stage));
        let are_pins_in_order =
            self.segment.is_given() && stages.clone().all(|it| it.is_some()) && stages.is_sorted();
        let guards = Vec::from_iter(uses.iter().map(|it| &self.problem.tasks[it.0].guard));
        let operation = |(&(value, stream, op), arm): (&StreamUse, Option<u128>)| {
            let (is_pinned, is_probed) =
                (self.segment.pins[value].is_some(), self.context.probed.contains(stream));
            let may_overtake = self.context.unfenced && op == StreamOp::Get
                || is_pinned && !are_pins_in_order
                || !self.problem.tasks[value].guard.is_empty();
            Operation {
                stream,
                op,
                position: self.segment.operations.nodes[value].position,
                is_plain: op.waits() && !is_probed && !may_overtake,
                arm: arm.filter(|_| !is_pinned && !is_probed),
            }
        };
        uses.iter().zip(Guard::arms(&guards)).map(operation).collect()
    }

    fn stream_order(&mut self, (from, first, a): StreamUse, (to, second, b): StreamUse) {
        // A FIFO has one port at each end, and its flags show a change in the next cycle.
        let apart =
            first == second && a.moves() && (!b.waits() || a.needs_room() == b.needs_room());
        let cause = if first == second { Cause::Stream(first) } else { Cause::Order };
        let is_fenced =
            needs_fence(self.context.design, (first, a), (second, b)) && !self.exclusive(from, to);
        // Two pins say in which order they want operations on different streams.
        let pin =
            |it: Value| self.segment.pins[it].filter(|pin| pin.exact || self.segment.is_given());
        if let Some((early, late)) = pin(from).zip(pin(to)).filter(|_| first != second) {
            if from < to && early.stage <= late.stage {
                self.edge(from, to, 0, Some(0), cause);
                // Vitis has given the two one stage, in which the put waits for the get.
                let is_shared = self.segment.reported.is_some() && early.stage == late.stage;
                self.problem.fences.extend((is_shared && is_fenced).then_some((from, to)));
            }
            return;
        }
        if from < to && !self.exclusive(from, to) {
            // No reply comes in the cycle of its request, and to wait there would hold up the next.
            let reply = (a, b) == (StreamOp::Put, StreamOp::Get);
            if is_fenced {
                self.problem.fences.push((from, to));
                if self.context.unfenced {
                    return;
                }
            }
            self.edge(from, to, 0, Some((apart || reply).into()), cause);
        } else if first == second
            || [first, second].iter().any(|&it| self.context.probed.contains(it))
        {
            self.edge(from, to, 1, Some(apart.into()), cause);
        }
    }

    /// An iteration changes nothing until the one before it has decided to go on.
    fn exit(&mut self, variables: &PrimaryMap<VariableId, Variable>) {
        let mut effects = self.segment.effects();
        let Some((test, _)) = effects.find(|it| matches!(it.1.action, Action::Continue(_))) else {
            return;
        };
        // Vitis tests a counted loop in its first stage, and reads streams only after that.
        let is_counted = self.segment.pipelined.as_ref().is_some_and(|it| it.max_trips.is_some());
        let delays_gets = is_counted && self.segment.pins.values().all(Option::is_none);
        for (value, effect) in self.segment.effects() {
            if delays_gets && matches!(effect.action, Action::Stream { op: StreamOp::Get, .. }) {
                self.edge(test, value, 0, Some(1), Cause::Exit);
            }
            let shows = match effect.action {
                Action::Write(variable, _) => !variables[variable].transient,
                Action::Store { .. } | Action::Stream { .. } => true,
                _ => false,
            };
            if shows {
                self.edge(test, value, 1, Some(1), Cause::Exit);
            }
        }
    }

    fn exclusive(&self, a: Value, b: Value) -> bool {
        self.problem.tasks[a].guard.excludes(&self.problem.tasks[b].guard)
    }

    fn edge(&mut self, from: Value, to: Value, distance: u32, cycles: Option<i32>, cause: Cause) {
        if distance == 0 || self.problem.least_ii.is_some() {
            self.problem.edges.push(Edge { from, to, distance, cycles, cause });
        }
    }
}

/// What follows from `bit` being set.
fn guard(graph: &Graph<Effect>, bit: Value) -> Guard {
    const MOST_FACTS: usize = 64;
    let (mut facts, mut pending) = (Vec::new(), vec![(bit, true)]);
    while let Some((bit, set)) = pending.pop().filter(|_| facts.len() < MOST_FACTS) {
        facts.push((bit, IntPredicate::Eq, set.into()));
        pending.extend(graph.complement_of(bit).map(|inner| (inner, !set)));
        match graph.definition(bit) {
            Some(&Expr::Int(op, a, b)) if op == if set { IntOp::And } else { IntOp::Or } => {
                pending.extend([(a, set), (b, set)]);
            }
            Some(&Expr::Compare(test @ (IntPredicate::Eq | IntPredicate::Ne), a, b)) => {
                let equal = (test == IntPredicate::Eq) == set;
                let test = if equal { IntPredicate::Eq } else { IntPredicate::Ne };
                facts.extend(graph.bits(b).and_then(Bits::to_u128).map(|it| (a, test, it)));
            }
            _ => {}
        }
    }
    Guard(facts)
}
