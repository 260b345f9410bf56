//! Runs cycles, and at the end of each does what generated code has asked for.

use allo_sim_ir::{Design, UnitId};
use allo_sim_schedule::Site;

use super::logic::header;
use super::observer::{CycleEvent, CycleObserver};
use super::sleep::Sleepers;
use super::state::HardwareState;
use super::translate::Note;

pub(super) struct Clock<'a> {
    pub(super) state: &'a mut HardwareState,
    pub(super) sleepers: Sleepers,
    /// The time of the call's cycle 0.
    pub(super) origin: u64,
    pub(super) is_finished: bool,
}

impl<'a> Clock<'a> {
    /// Runs cycle 0 of a call.
    pub(super) fn start(
        state: &'a mut HardwareState,
        observer: &mut Option<&mut dyn CycleObserver>,
    ) -> Self {
        let origin = state.now;
        let mut clock = Self { state, sleepers: Sleepers::default(), origin, is_finished: false };
        clock.launch(Design::TOP);
        clock.end_cycle(observer);
        clock
    }

    pub(super) fn cycle(&self) -> u64 {
        self.state.now - self.origin
    }

    /// Runs up to the time `until`, or to the end of the call.
    pub(super) fn run(&mut self, until: u64, observer: &mut Option<&mut dyn CycleObserver>) {
        while !self.is_finished && self.state.run(until) {
            self.end_cycle(observer);
        }
    }

    /// Wakes every unit that sleeps. Call this between cycles.
    pub(super) fn wake_all(&mut self) {
        self.state.now -= 1;
        self.state.units().for_each(|unit| self.sleepers.wake(self.state, unit));
        self.state.now += 1;
    }

    fn end_cycle(&mut self, observer: &mut Option<&mut dyn CycleObserver>) {
        let mut changes_shared = false;
        while let Some((unit, note)) = self.state.next_note() {
            match note {
                Note::Wake(Some(peer)) => self.sleepers.wake(self.state, peer),
                Note::Start(child) => {
                    self.state.mark_effect(unit);
                    self.launch(child);
                }
                Note::Finish => self.retire(unit),
                Note::Put(stream) | Note::Get(stream) => {
                    changes_shared |= self.state.is_shared(stream);
                }
                Note::Write(_) => changes_shared = true,
                Note::Wake(None) | Note::Probe(..) | Note::Waiting => {}
            }
        }
        if changes_shared {
            self.sleepers.wake_listeners(self.state);
            self.state.change_shared();
        }
        if let Some(observer) = observer {
            self.report(*observer);
        }
        self.state.end_cycle();
    }

    /// The start reaches a child in the same cycle, in which the child has not yet had a turn.
    fn launch(&mut self, unit: UnitId) {
        self.notify_parent(unit, false);
        self.state.start(unit);
    }

    fn retire(&mut self, unit: UnitId) {
        self.sleepers.wake(self.state, unit);
        self.state.deactivate(unit);
        self.notify_parent(unit, true);
        self.is_finished |= unit == Design::TOP;
    }

    fn notify_parent(&mut self, unit: UnitId, is_idle: bool) {
        let Some(parent) = self.state.scheduled().design.units[unit].parent else { return };
        self.sleepers.wake(self.state, parent);
        self.state.set_child_idle(parent, unit, is_idle);
    }

    fn report(&self, observer: &mut dyn CycleObserver) {
        let state = &*self.state;
        let site = |unit: UnitId, index: usize| -> Site {
            state.scheduled().machines[unit].circuit.sites[index]
        };
        let events = state.notes().filter_map(|(unit, note, payload)| {
            let event = match note {
                Note::Start(child) => return Some((child, CycleEvent::Start)),
                Note::Finish => CycleEvent::Finish,
                Note::Put(stream) => CycleEvent::Put(stream, payload),
                Note::Get(stream) => CycleEvent::Get(stream),
                Note::Probe(index, is_ready) => CycleEvent::Probe(site(unit, index), is_ready),
                Note::Waiting => {
                    let index = (state.get(unit, header::WAITING) as usize).checked_sub(1);
                    CycleEvent::Waits(index.map(|index| site(unit, index)))
                }
                Note::Wake(_) | Note::Write(_) => return None,
            };
            Some((unit, event))
        });
        observer.cycle(self.cycle(), &events.collect::<Vec<_>>());
    }
}
