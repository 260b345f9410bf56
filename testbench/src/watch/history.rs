//! Gives each write of a replayed unit its cycle in the hardware.
//!
//! The unit's milestones have exact cycles. A write between two of them is placed by the schedule's clock, over
//! the cycles in which the unit was busy.

use std::collections::BTreeMap;

use allo_sim_ir::transform::{Milestone, TICKS, Tap, Tapped};
use allo_sim_ir::{Bits, UnitId};

use super::{Event, UnitState};

/// A new value for one element of a variable, which goes by its place in the selection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub variable: usize,
    pub element: usize,
    pub value: Bits,
}

/// When things happened in one call.
#[derive(Default)]
pub struct History {
    milestones: BTreeMap<Milestone, Vec<u64>>,
    spans: BTreeMap<UnitId, Vec<Span>>,
}

/// A stretch of cycles in one state, which lasts until the next begins.
#[derive(Clone, Copy, Default)]
struct Span {
    state: UnitState,
    since: u64,
    /// The unit's busy cycles before `since`.
    busy: u64,
}

/// A milestone, on both clocks.
#[derive(Clone, Copy)]
struct Anchor {
    clock: u64,
    cycle: u64,
}

impl Assignment {
    pub fn of(tap: &Tap) -> Option<Self> {
        let Tapped::Write(variable) = tap.subject else { return None };
        Some(Self { variable, element: tap.element, value: tap.value.clone() })
    }
}

impl History {
    pub fn add(&mut self, cycle: u64, event: Event<'_>) {
        let (milestone, cycle) = match event {
            Event::Put(stream, _) => (Milestone::Put(stream), cycle),
            Event::Get(stream) => (Milestone::Get(stream), cycle),
            Event::State(unit, state) => {
                let spans = self.spans.entry(unit).or_default();
                let last = spans.last().copied().unwrap_or_default();
                spans.push(Span { state, since: cycle, busy: last.busy_before(cycle) });
                match (last.state, state) {
                    (UnitState::Idle, UnitState::Idle) => return,
                    (UnitState::Idle, _) => (Milestone::Start(unit), cycle),
                    (_, UnitState::Idle) => (Milestone::Finish(unit), cycle.saturating_sub(1)),
                    _ => return,
                }
            }
        };
        self.milestones.entry(milestone).or_default().push(cycle);
    }

    /// The writes among the `taps` of `unit` that the hardware made by the cycle `end`, each with its cycle.
    pub fn place(
        &self,
        unit: UnitId,
        taps: impl Iterator<Item = Tap>,
        end: u64,
    ) -> Vec<(u64, Assignment)> {
        let spans = self.spans.get(&unit).map_or(&[][..], Vec::as_slice);
        let (mut placed, mut pending) = (Vec::new(), Vec::new());
        let (mut counts, mut last) =
            (BTreeMap::<Milestone, usize>::new(), Anchor { clock: 0, cycle: 0 });
        for tap in taps {
            let Tapped::Milestone(milestone) = tap.subject else {
                pending.extend(Assignment::of(&tap).map(|write| (tap.clock, write)));
                continue;
            };
            let count = *counts.entry(milestone).and_modify(|count| *count += 1).or_default();
            let Some(&cycle) = self.milestones.get(&milestone).and_then(|all| all.get(count))
            else {
                break;
            };
            // A parent goes on after the last of its children.
            let floor = if matches!(milestone, Milestone::Finish(_)) { last.cycle } else { 0 };
            let next = Anchor { clock: tap.clock, cycle: cycle.max(floor) };
            placed.extend(
                pending.drain(..).map(|(clock, write)| (between(spans, last, next, clock), write)),
            );
            last = next;
        }
        // A call that did not finish has writes after its last milestone.
        let after =
            |(clock, write)| (later(spans, last.cycle, (clock - last.clock) / TICKS), write);
        placed.extend(pending.into_iter().map(after).take_while(|(cycle, _)| *cycle <= end));

        // Iterations overlap in a pipeline, but each variable must take its values in order.
        let mut next_write = BTreeMap::new();
        for (cycle, write) in placed.iter_mut().rev() {
            let next = next_write.entry(write.variable).or_insert(*cycle);
            *next = (*cycle).min(*next);
            *cycle = *next;
        }
        placed
    }
}

impl Span {
    fn busy_before(self, cycle: u64) -> u64 {
        self.busy + if self.state == UnitState::Busy { cycle - self.since } else { 0 }
    }
}

fn between(spans: &[Span], last: Anchor, next: Anchor, clock: u64) -> u64 {
    if clock <= last.clock {
        return last.cycle;
    }
    if clock >= next.clock {
        return next.cycle;
    }
    let busy = busy_before(spans, next.cycle).saturating_sub(busy_before(spans, last.cycle));
    let share =
        u128::from(busy) * u128::from(clock - last.clock) / u128::from(next.clock - last.clock);
    later(spans, last.cycle, share as u64)
}

fn busy_before(spans: &[Span], cycle: u64) -> u64 {
    let begun = &spans[..spans.partition_point(|span| span.since <= cycle)];
    begun.last().map_or(0, |span| span.busy_before(cycle))
}

/// The cycle that is so many `busy` cycles after `cycle`, or the one in which the unit stopped for good.
fn later(spans: &[Span], cycle: u64, busy: u64) -> u64 {
    let wanted = busy_before(spans, cycle) + busy;
    let begun = &spans[..spans.partition_point(|span| span.busy <= wanted)];
    match begun.last() {
        Some(span) if span.state == UnitState::Busy => span.since + wanted - span.busy,
        Some(span) => span.since.max(cycle),
        None => cycle,
    }
}
