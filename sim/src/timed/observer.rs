//! What watched code reports, and how that reaches a [`Watcher`].

use allo_sim_ir::{StreamId, UnitId};
use allo_sim_schedule::Site;
use allo_sim_testbench::{Event, UnitState, Watcher};
use cranelift_entity::SecondaryMap;

pub(super) trait CycleObserver {
    /// Takes the events of a cycle that had any. A unit's start comes before its finish.
    fn cycle(&mut self, cycle: u64, events: &[(UnitId, CycleEvent<'_>)]);
}

#[derive(Clone, Copy)]
pub(super) enum CycleEvent<'a> {
    /// The unit is at work from the next cycle.
    Start,
    /// The unit is idle from the next cycle.
    Finish,
    Put(StreamId, &'a [u64]),
    Get(StreamId),
    /// A probe, and whether it found its stream ready. A unit that sleeps does not say so again.
    Probe(Site, bool),
    /// The site at which the unit waits, from this cycle on.
    Waits(Option<Site>),
}

/// Turns events into changes of the units' states.
#[derive(Default)]
pub(super) struct States {
    /// Whether the unit is at work, where it waits, and its state as last given.
    units: SecondaryMap<UnitId, (bool, Option<Site>, UnitState)>,
    /// The units whose state may change in the cycle `due`.
    stale: Vec<UnitId>,
    due: u64,
}

/// Feeds a watcher.
pub(super) struct Relay<'a> {
    pub(super) watcher: &'a mut dyn Watcher,
    pub(super) states: States,
}

/// Feeds each of the two observers that is present.
impl<A: CycleObserver, B: CycleObserver> CycleObserver for (Option<A>, Option<B>) {
    fn cycle(&mut self, cycle: u64, events: &[(UnitId, CycleEvent<'_>)]) {
        if let Some(observer) = &mut self.0 {
            observer.cycle(cycle, events);
        }
        if let Some(observer) = &mut self.1 {
            observer.cycle(cycle, events);
        }
    }
}

impl States {
    /// Calls `change` with each cycle, unit and new state, up to this cycle.
    pub(super) fn update(
        &mut self,
        cycle: u64,
        events: &[(UnitId, CycleEvent<'_>)],
        mut change: impl FnMut(u64, UnitId, UnitState),
    ) {
        if self.due < cycle {
            self.flush(&mut change);
        }
        self.due = cycle;
        for &(unit, event) in events {
            if let CycleEvent::Waits(site) = event {
                self.units[unit].1 = site;
                self.stale.push(unit);
            }
        }
        self.flush(&mut change);
        self.due = cycle + 1;
        for &(unit, event) in events {
            if let CycleEvent::Start | CycleEvent::Finish = event {
                self.units[unit].0 = matches!(event, CycleEvent::Start);
                self.stale.push(unit);
            }
        }
    }

    /// Reports the changes that are still due.
    pub(super) fn flush(&mut self, change: &mut impl FnMut(u64, UnitId, UnitState)) {
        for unit in self.stale.drain(..) {
            let (is_at_work, site, given) = &mut self.units[unit];
            let state = match site {
                _ if !*is_at_work => UnitState::Idle,
                Some(site) if site.op.needs_room() => UnitState::Blocked,
                Some(_) => UnitState::Starved,
                None => UnitState::Busy,
            };
            if std::mem::replace(given, state) != state {
                change(self.due, unit, state);
            }
        }
    }

    pub(super) fn site(&self, unit: UnitId) -> Option<Site> {
        self.units[unit].1
    }
}

impl Relay<'_> {
    pub(super) fn end_call(mut self, cycles: u64) {
        let watcher = &mut *self.watcher;
        self.states
            .flush(&mut |cycle, unit, state| watcher.event(cycle, Event::State(unit, state)));
        watcher.end_call(cycles);
    }
}

impl CycleObserver for Relay<'_> {
    fn cycle(&mut self, cycle: u64, events: &[(UnitId, CycleEvent<'_>)]) {
        let watcher = &mut *self.watcher;
        self.states.update(cycle, events, |cycle, unit, state| {
            watcher.event(cycle, Event::State(unit, state));
        });
        for &(_, event) in events {
            match event {
                CycleEvent::Put(stream, token) => watcher.event(cycle, Event::Put(stream, token)),
                CycleEvent::Get(stream) => watcher.event(cycle, Event::Get(stream)),
                _ => {}
            }
        }
    }
}
