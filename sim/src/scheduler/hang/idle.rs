//! Parks a unit that only repeats itself.
//!
//! If a unit comes back to the same place with the same relevant state, and none of its streams has changed
//! meanwhile, it will go on so until a stream that it probed does change. A poller is then as good as
//! blocked, and a loop that probes nothing is endless. Cycles are found as Brent finds them: each sample is
//! compared with one that is renewed at every power of two. A loop whose state never comes back may still
//! be proved stuck, by [`fixpoint`].

use std::collections::BTreeSet;

use allo_sim_ir::{LoopId, MemoryId, OpKind, UnitId};

use super::fixpoint;
use crate::network::{Counts, Network, Part, StreamAccess};
use crate::plan::Plan;
use crate::queue::Task;
use crate::scheduler::{Scheduler, Status};

#[derive(Clone, Default)]
pub(in crate::scheduler) struct IdleSamples {
    /// The counts of the unit's streams since the samples began.
    traffic: Vec<Counts>,
    /// Turns that have ended with that traffic.
    turns: u64,
    /// The unit's steps when its last turn ended.
    steps: u64,
    anchor: Vec<u64>,
    /// The state that the unit's loops depend on, worked out on first use.
    footprint: Option<Footprint>,
}

#[derive(Clone)]
enum Footprint {
    /// The loops depend on the unit's own values, these memories and its streams, and on nothing else.
    Private(Vec<MemoryId>),
    Shared,
}

/// Interpreting an iteration costs far more than running one, so a short wait is not worth a proof.
const TURNS_BEFORE_PROOF: u64 = 16;

impl Scheduler<'_> {
    /// Parks or queues a unit that has used up a turn in `while` loops, and is at the back edge of
    /// `loop_id`.
    pub(in crate::scheduler) fn end_turn(
        &mut self,
        unit: UnitId,
        loop_id: LoopId,
        net: &mut impl Network,
    ) {
        if let Some(probes) = self.idle_probes(unit, loop_id, net) {
            self.set_alarms(unit, &probes, Task::alarm(unit), net);
            return self.unit_states.set(unit, Status::Parked(probes));
        }
        // Allo runs kernels without streams in call order, and authors pass arrays between them. Such a
        // unit waits for nobody, so it keeps its turn, as it would in a `for` loop.
        let (netlist, uses) = (&self.plan.netlist, &self.plan.netlist.units[unit]);
        let is_private =
            matches!(self.step_counts[unit].idle.footprint, Some(Footprint::Private(_)));
        if is_private
            && uses.streams.is_empty()
            && uses.memories.iter().any(|&it| netlist.memories[it].is_shared())
        {
            net.queue().push_front(Task::run(unit));
        } else {
            net.queue().push_back(Task::run(unit));
        }
    }

    /// Queues `unit` again. This does nothing unless it is parked: several of its alarms may have gone off.
    pub(crate) fn unpark(&mut self, unit: UnitId, net: &mut impl Network) {
        if let Status::Parked(probes) = self.unit_states.get(unit) {
            self.set_alarms(unit, probes, Task::NOBODY, net);
            self.unit_states.set(unit, Status::Running);
            self.forget_samples(unit);
            net.queue().push_back(Task::run(unit));
        }
    }

    /// Restarts the search for a cycle. This is needed whenever anyone else takes the unit's log of probes.
    pub(crate) fn forget_samples(&mut self, unit: UnitId) {
        let idle = &mut self.step_counts[unit].idle;
        idle.anchor.clear();
        idle.turns = 0;
    }

    /// The probes that `unit` will repeat, if that is proved to be all that it does.
    fn idle_probes(
        &mut self,
        unit: UnitId,
        loop_id: LoopId,
        net: &mut impl Network,
    ) -> Option<Vec<StreamAccess>> {
        let steps = self.steps_of(unit);
        let (plan, idle) = (self.plan, &mut self.step_counts[unit].idle);
        let steps_in_turn = (steps - std::mem::replace(&mut idle.steps, steps)) as usize;
        let Footprint::Private(memories) =
            idle.footprint.get_or_insert_with(|| footprint(plan, unit))
        else {
            return None;
        };
        let traffic = || plan.netlist.units[unit].streams.iter().map(|&stream| net.counts(stream));
        if !traffic().eq(idle.traffic.iter().copied()) {
            idle.traffic.clear();
            idle.traffic.extend(traffic());
            self.forget_samples(unit);
            return None;
        }
        idle.turns += 1;
        if idle.turns >= TURNS_BEFORE_PROOF
            && idle.turns.is_power_of_two()
            && let Some(probes) = fixpoint::prove(plan, unit, loop_id, net)
        {
            return Some(probes);
        }
        let memory_words = memories.iter().map(|&id| &plan.design.memories[id]);
        let memory_words = memory_words.map(|memory| memory.elements() * memory.ty.words());
        // The unit's own values do not count. Instrumentation adds to those, and must not delay its parking.
        let words: usize = memory_words.sum();
        // A sample takes at most a word for each step, and fewer as the unit keeps proving to be busy.
        let stride = (words / steps_in_turn.max(1) + 1)
            .next_power_of_two()
            .max(idle.turns.isqrt().next_power_of_two() as usize / 8);
        if !idle.turns.is_multiple_of(stride as u64) {
            return None;
        }
        let mut sample = Vec::with_capacity(idle.anchor.len());
        net.record(Part::Unit(unit), &mut sample);
        memories.iter().for_each(|&memory| net.record(Part::Memory(memory), &mut sample));
        if sample != idle.anchor {
            if idle.turns.is_power_of_two() {
                idle.anchor = sample;
                net.take_probes(unit);
            }
            return None;
        }
        Some(net.take_probes(unit))
    }

    fn set_alarms(
        &self,
        unit: UnitId,
        probes: &[StreamAccess],
        task: Task,
        net: &mut impl Network,
    ) {
        for &StreamAccess { stream, .. } in probes {
            if let Some(end) = self.plan.end_of(unit, stream) {
                net.set_waiter(stream, end, task);
            }
        }
    }
}

/// A footprint is shared if a `while` loop of the unit starts children, touches relevant memory that it
/// shares, or probes a stream of which it holds neither end. Only the state of the whole design can judge
/// it.
fn footprint(plan: &Plan, unit: UnitId) -> Footprint {
    let Some(relevance) = &plan.relevance else { return Footprint::Shared };
    let matters = |&memory: &MemoryId| relevance.memory(memory);
    let (mut memories, mut is_shared) = (BTreeSet::new(), false);
    plan.design.units[unit].body.walk(&mut |op| {
        if let OpKind::While(it) = &op.kind {
            for block in [&it.before, &it.after] {
                block.walk(&mut |op| {
                    memories.extend(op.memory().filter(matters));
                    is_shared |= matches!(op.kind, OpKind::Run(_))
                        || op.stream().is_some_and(|stream| plan.end_of(unit, stream).is_none());
                });
            }
        }
    });

    if is_shared || memories.iter().any(|&memory| plan.netlist.memories[memory].is_shared()) {
        return Footprint::Shared;
    }
    memories.retain(|&memory| !plan.netlist.memories[memory].writers.is_empty());
    Footprint::Private(Vec::from_iter(memories))
}
