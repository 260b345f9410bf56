//! Proves that a run never ends, by seeing the relevant state of the whole design come back.
//!
//! For a short window every `while` iteration pauses, and the state is compared with an anchor that is
//! renewed at every power of two (Brent). Each window is a fixed share of the run so far, so the search
//! costs little and finds longer periods as the run grows.

use allo_sim_ir::{StreamId, UnitId};
use cranelift_entity::SecondaryMap;

use crate::Engine;
use crate::network::{Counts, Network, Part, StreamAccess};
use crate::scheduler::{Scheduler, Status, Stop, Turn, WHILE_ITERS_PER_TURN};

/// The steps, probes and tokens between one occurrence of the state and the next.
#[derive(Default)]
pub(crate) struct Period {
    pub(crate) steps: SecondaryMap<UnitId, u64>,
    pub(crate) probes: SecondaryMap<UnitId, Vec<StreamAccess>>,
    pub(crate) tokens: SecondaryMap<StreamId, u64>,
}

struct Anchor {
    /// The unit at whose back edges the state is compared.
    unit: UnitId,
    /// The queue, the occupancy of each stream, and the status of each unit.
    schedule: Vec<u64>,
    parts: Vec<(Part, Vec<u64>)>,
    served: u64,
    ready: usize,
    steps: SecondaryMap<UnitId, u64>,
    traffic: SecondaryMap<StreamId, Counts>,
}

/// Recording or comparing this many words costs about as much as a pause.
const WORDS_PER_PAUSE: u64 = 32;

impl Scheduler<'_> {
    /// Runs on for one window. Returns what ended the run, if anything did.
    pub(in crate::scheduler) fn search(&mut self, net: &mut impl Network) -> Option<Stop> {
        self.searching = true;
        self.collect_all_steps(net);
        let stop = self.window(net);
        self.searching = false;
        self.collect_all_steps(net);
        stop
    }

    fn window(&mut self, net: &mut impl Network) -> Option<Stop> {
        // A pause costs the fast engine many steps, and the interpreter hardly any.
        let share = if self.plan.options.engine == Engine::Fast { 1024 } else { 16 };
        let allowance = (self.steps / share).max(2048);
        let until = (self.steps + (self.steps / 32).max(1 << 16))
            .min(self.plan.max_steps().saturating_add(1));
        let (parts, words) = self.parts();
        let snapshot_cost = words / WORDS_PER_PAUSE;
        let (mut spent, mut while_iters, start) = (0, 0u64, self.steps);
        let mut anchor: Option<Anchor> = None;
        let mut scratch = Vec::new();
        while spent + snapshot_cost < allowance
            && self.steps < until
            && !self.control.is_interrupted()
        {
            let unit = match self.turn(net) {
                Turn::WhileBackEdge(unit) => unit,
                Turn::Ticked | Turn::Other => continue,
                Turn::Quiet => return Some(Stop::Quiet),
                Turn::Fault(unit, fault) => return Some(Stop::Fault(unit, fault)),
            };
            while_iters += 1;
            spent += 1;
            if let Some(anchor) = anchor.as_mut().filter(|anchor| anchor.unit == unit)
                && self.has_recurred(anchor, net, &mut scratch, &mut spent)
            {
                return Some(Stop::Recurred(self.period(anchor, net)));
            }
            if while_iters.is_power_of_two()
                && (while_iters > snapshot_cost || self.steps - start > words)
            {
                anchor = Some(self.anchor(unit, &parts, net));
                spent += snapshot_cost;
            }
        }
        None
    }

    /// The parts of the state that can change and can matter, and about how many words they hold.
    fn parts(&self) -> (Vec<Part>, u64) {
        let (design, netlist) = (&self.plan.design, &self.plan.netlist);
        let Some(relevance) = &self.plan.relevance else { return (Vec::new(), 0) };
        let units = design.units.iter().map(|(id, unit)| (Part::Unit(id), unit.values.len()));
        let streams = design.streams.iter().filter(|&(id, _)| relevance.stream(id));
        let streams =
            streams.map(|(id, stream)| (Part::Stream(id), stream.elements() * stream.ty.words()));
        let memories = design.memories.iter();
        let memories = memories
            .filter(|&(id, _)| relevance.memory(id) && !netlist.memories[id].writers.is_empty());
        let memories =
            memories.map(|(id, memory)| (Part::Memory(id), memory.elements() * memory.ty.words()));
        let (parts, words): (Vec<Part>, Vec<usize>) = units.chain(streams).chain(memories).unzip();
        (parts, words.into_iter().sum::<usize>() as u64)
    }

    fn record_schedule(&self, net: &impl Network, out: &mut Vec<u64>) {
        out.extend((0..net.queue().len()).map(|index| net.queue().get(index).0));
        out.extend(self.plan.design.streams.keys().map(|stream| net.counts(stream).held() as u64));
        // A unit that spins on memory yields only by its count of iterations, so that is state too.
        if self.plan.signals_through_memory() {
            let while_iters = |unit| self.step_counts[unit].while_iters % WHILE_ITERS_PER_TURN;
            out.extend(self.plan.design.units.keys().map(while_iters));
        }
        out.extend(self.plan.design.units.keys().map(|unit| match self.unit_states.get(unit) {
            Status::NotStarted | Status::Finished => 0,
            Status::Running => 1,
            Status::Parked(_) => 2,
            Status::Joining(children) => 3 + *children as u64,
        }));
    }

    fn anchor(&mut self, unit: UnitId, parts: &[Part], net: &mut impl Network) -> Anchor {
        self.collect_all_steps(net);
        let design = &self.plan.design;
        let mut schedule = Vec::new();
        self.record_schedule(net, &mut schedule);
        let record = |&part: &Part| {
            let mut words = Vec::new();
            net.record(part, &mut words);
            (part, words)
        };
        Anchor {
            unit,
            schedule,
            parts: parts.iter().map(record).collect(),
            served: net.queue().served(),
            ready: net.queue().len(),
            steps: design.units.keys().map(|unit| (unit, self.steps_of(unit))).collect(),
            traffic: design.streams.keys().map(|id| (id, net.counts(id))).collect(),
        }
    }

    fn has_recurred(
        &self,
        anchor: &mut Anchor,
        net: &impl Network,
        scratch: &mut Vec<u64>,
        spent: &mut u64,
    ) -> bool {
        // Unless every unit that was ready has had its turn, one of them might yet end the cycle.
        let alone = anchor.ready == 1 && net.queue().get(0) == crate::queue::Task::run(anchor.unit);
        if !alone && net.queue().served().wrapping_sub(anchor.served) < anchor.ready as u64 {
            return false;
        }
        let mut compared = 0;
        let differing = anchor.parts.iter().position(|(part, words)| {
            scratch.clear();
            net.record(*part, scratch);
            compared += scratch.len() + 4;
            scratch != words
        });
        *spent += compared as u64 / WORDS_PER_PAUSE;
        if let Some(index) = differing {
            // What differed now will most likely differ next time.
            anchor.parts.swap(0, index);
            return false;
        }
        scratch.clear();
        self.record_schedule(net, scratch);
        *spent += scratch.len() as u64 / WORDS_PER_PAUSE;
        *scratch == anchor.schedule
    }

    /// Measures the period that has just ended, and goes round once more to log its probes.
    fn period(&mut self, anchor: &Anchor, net: &mut impl Network) -> Period {
        self.collect_all_steps(net);
        let design = &self.plan.design;
        let mut period = Period::default();
        for stream in design.streams.keys() {
            period.tokens[stream] = net.counts(stream).puts - anchor.traffic[stream].puts;
        }
        for unit in design.units.keys() {
            period.steps[unit] = self.steps_of(unit) - anchor.steps[unit];
            self.forget_samples(unit);
            net.take_probes(unit);
        }
        let until = self.steps + 2 * period.steps.values().sum::<u64>() + 2 * WHILE_ITERS_PER_TURN;
        while self.steps < until && !matches!(self.turn(net), Turn::Quiet | Turn::Fault(..)) {}
        design.units.keys().for_each(|unit| period.probes[unit] = net.take_probes(unit));
        period
    }
}
