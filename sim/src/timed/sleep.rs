//! Stops running units that wait or only poll.
//!
//! A unit that has had no effect for a while asks its FIFOs to report any change. If its frame then
//! recurs with no change reported, it goes round that cycle of states until there is one. So it sleeps,
//! and on waking makes up only the part of a round that is left over.

use allo_sim_ir::UnitId;
use cranelift_entity::SecondaryMap;

use super::logic::header;
use super::state::State;

#[derive(Default)]
pub(super) struct Sleepers {
    units: SecondaryMap<UnitId, Rest>,
    /// The frames with which drowsy units are compared.
    saved: SecondaryMap<UnitId, Vec<u64>>,
    /// Those that are not alert and read something shared. It may have others too.
    listeners: Vec<UnitId>,
    is_listening: SecondaryMap<UnitId, bool>,
    tired: Vec<UnitId>,
}

#[derive(Clone, Copy, Default)]
enum Rest {
    #[default]
    Alert,
    /// Its frame was saved at `since`, and is saved again after twice as long each time.
    Drowsy {
        since: u64,
        span: u64,
    },
    Asleep {
        since: u64,
        period: u64,
    },
}

impl Sleepers {
    /// The cycles from one review to the next.
    pub(super) const INTERVAL: u64 = 16;

    /// Between cycles.
    pub(super) fn review(&mut self, state: &mut State) {
        let now = state.now;
        for unit in state.awake() {
            let quiet = now - state.get(unit, header::MOVED).max(state.get(unit, header::WROTE));
            // A large frame is not worth saving for a short pause.
            if quiet <= Self::INTERVAL || quiet <= state.frame(unit).len() as u64 / 8 {
                self.units[unit] = Rest::Alert;
                continue;
            }
            let span = match self.units[unit] {
                Rest::Drowsy { since, .. }
                    if state.frame(unit).eq(self.saved[unit].iter().copied()) =>
                {
                    self.units[unit] = Rest::Asleep { since: now, period: now - since };
                    self.tired.push(unit);
                    continue;
                }
                Rest::Drowsy { since, span } if now - since < span => continue,
                Rest::Drowsy { span, .. } => 2 * span,
                Rest::Alert | Rest::Asleep { .. } => {
                    self.listen(state, unit);
                    Self::INTERVAL
                }
            };
            self.units[unit] = Rest::Drowsy { since: now, span };
            self.saved[unit].clear();
            self.saved[unit].extend(state.frame(unit));
        }
        self.tired.drain(..).for_each(|unit| state.release(unit));
    }

    /// At the end of a cycle, before anything shared changes.
    pub(super) fn wake(&mut self, state: &mut State, unit: UnitId) {
        if let Rest::Asleep { since, period } = std::mem::take(&mut self.units[unit]) {
            state.catch_up(unit, (state.now + 1 - since) % period);
            state.enlist(unit);
        }
    }

    pub(super) fn wake_listeners(&mut self, state: &mut State) {
        while let Some(unit) = self.listeners.pop() {
            self.is_listening[unit] = false;
            self.wake(state, unit);
        }
    }

    /// Between cycles, how many a unit's frame is behind.
    pub(super) fn lag(&self, state: &State, unit: UnitId) -> u64 {
        match self.units[unit] {
            Rest::Asleep { since, period } => (state.now - since) % period,
            _ => 0,
        }
    }

    pub(super) fn longest_period(&self) -> u64 {
        let period = |rest: &Rest| if let Rest::Asleep { period, .. } = *rest { period } else { 0 };
        self.units.values().map(period).max().unwrap_or(0)
    }

    fn listen(&mut self, state: &State, unit: UnitId) {
        let wiring = &state.units[unit].wiring;
        for (&(stream, is_producer), _) in wiring.ends.iter().filter(|(_, end)| !end.shared) {
            state.fifos[stream].await_change(&state.frames, is_producer);
        }
        if wiring.listens && !std::mem::replace(&mut self.is_listening[unit], true) {
            self.listeners.push(unit);
        }
    }
}
