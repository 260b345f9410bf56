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
    /// The log of this cycle.
    words: Vec<u64>,
    /// Each note, with its unit and its payload among the words.
    notes: Vec<(UnitId, Note, std::ops::Range<usize>)>,
}

impl<'a> Clock<'a> {
    /// Runs cycle 0 of a call.
    pub(super) fn start(
        state: &'a mut HardwareState,
        observer: &mut Option<&mut dyn CycleObserver>,
    ) -> Self {
        let (origin, (sleepers, words, notes)) = (state.now, Default::default());
        let mut clock = Self { state, sleepers, origin, is_finished: false, words, notes };
        let top = (Design::TOP, Note::Start(Design::TOP), 0..0);
        clock.notes.push(top);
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

    /// Between cycles.
    pub(super) fn wake_all(&mut self) {
        self.state.now -= 1;
        self.state.units.keys().for_each(|unit| self.sleepers.wake(self.state, unit));
        self.state.now += 1;
    }

    fn end_cycle(&mut self, observer: &mut Option<&mut dyn CycleObserver>) {
        let mut changes_shared = false;
        let mut at = 0;
        self.state.take_notes(&mut self.words);
        while let Some(&head) = self.words.get(at) {
            let unit = UnitId::from_u32((head >> 32) as u32);
            let note = self.state.units[unit].wiring.notes[head as u32 as usize];
            let payload = match note {
                Note::Put(stream) => self.state.fifos[stream].token_words(),
                Note::Write(bank) => 1 + self.state.memories[bank.memory].data_words(),
                _ => 0,
            };
            self.notes.push((unit, note, at + 1..at + 1 + payload));
            at += 1 + payload;
            match note {
                Note::Wake(Some(peer)) => self.sleepers.wake(self.state, peer),
                Note::Start(child) => {
                    self.state.set(unit, header::WROTE, self.state.now);
                    self.launch(child);
                    self.state.take_notes(&mut self.words);
                }
                Note::Finish => self.retire(unit),
                Note::Put(stream) | Note::Get(stream) => {
                    changes_shared |= self.state.sharing.is_shared(stream);
                }
                Note::Write(_) => changes_shared = true,
                Note::Wake(None)
                | Note::ProbeFailed(_)
                | Note::ProbeSucceeded(_)
                | Note::Waiting => {}
            }
        }
        if changes_shared {
            self.sleepers.wake_listeners(self.state);
            self.change_shared();
        }
        if let Some(observer) = observer {
            self.report(*observer);
        }
        self.words.clear();
        self.notes.clear();
        self.state.now += 1;
    }

    /// The start reaches a child in the same cycle, in which the child has not yet had a turn.
    fn launch(&mut self, unit: UnitId) {
        self.notify_parent(unit, false);
        self.state.activate(unit);
        self.state.set(unit, header::WROTE, self.state.now);
        self.state.set(unit, header::START, 1);
        self.state.run_alone(unit);
        self.state.set(unit, header::START, 0);
    }

    fn retire(&mut self, unit: UnitId) {
        self.sleepers.wake(self.state, unit);
        self.state.deactivate(unit);
        self.notify_parent(unit, true);
        self.is_finished |= unit == Design::TOP;
    }

    fn notify_parent(&mut self, unit: UnitId, is_idle: bool) {
        let Some(parent) = self.state.scheduled.design.units[unit].parent else { return };
        self.sleepers.wake(self.state, parent);
        if let Some(&word) = self.state.units[parent].wiring.children.get(&unit) {
            self.state.set(parent, word, is_idle.into());
        }
    }

    /// Of two writes to one word, the later unit's stays, as in the Verilog.
    fn change_shared(&mut self) {
        self.notes.sort_by_key(|(unit, ..)| *unit);
        let state = &*self.state;
        for &(unit, note, ref payload) in &self.notes {
            let (payload, mut stamp) = (&self.words[payload.clone()], header::MOVED);
            match note {
                Note::Put(stream) if state.sharing.is_shared(stream) => {
                    state.fifos[stream].put(&state.frames, payload);
                    state.set(unit, header::PUTS, state.get(unit, header::PUTS) + 1);
                }
                Note::Get(stream) if state.sharing.is_shared(stream) => {
                    state.fifos[stream].get(&state.frames);
                }
                Note::Write(bank) => {
                    state.memories[bank.memory].write(
                        bank.index,
                        payload[0] as usize,
                        &payload[1..],
                    );
                    stamp = header::WROTE;
                }
                _ => continue,
            }
            state.set(unit, stamp, state.now);
        }
    }

    fn report(&self, observer: &mut dyn CycleObserver) {
        let state = &*self.state;
        let site = |unit: UnitId, index: usize| -> Site {
            state.scheduled.machines[unit].circuit.sites[index]
        };
        let events = self.notes.iter().filter_map(|&(unit, note, ref payload)| {
            let event = match note {
                Note::Start(child) => return Some((child, CycleEvent::Start)),
                Note::Finish => CycleEvent::Finish,
                Note::Put(stream) => CycleEvent::Put(stream, &self.words[payload.clone()]),
                Note::Get(stream) => CycleEvent::Get(stream),
                Note::ProbeFailed(index) => CycleEvent::ProbeFailed(site(unit, index)),
                Note::ProbeSucceeded(index) => CycleEvent::ProbeSucceeded(site(unit, index)),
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
