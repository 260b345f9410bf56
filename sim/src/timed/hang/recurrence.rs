//! Proves that hardware never finishes: all the state that decides what it does next has recurred.
//!
//! The state is saved at times that double, and compared at every review (Brent's method). A comparison
//! starts with the word that differed last time, which is usually a counter and differs again.

use allo_sim_ir::{MemoryId, StreamId, UnitId, Value};
use allo_sim_schedule::{Kind, Scheduled, Source};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::timed::clock::Clock;
use crate::timed::logic::header;
use crate::timed::state::HardwareState;

/// The first cycle at which the state is saved, unless it is larger than that.
const FIRST_SAVE: u64 = 256;

#[derive(Default)]
pub(in crate::timed) struct Recurrence {
    saved: Vec<(StatePart, Vec<u64>)>,
    /// The cycle at which the state was saved.
    since: u64,
    /// The part and the word that differed last time.
    last_difference: (usize, usize),
}

#[derive(Clone, Copy)]
pub(in crate::timed) enum StatePart {
    Frame { unit: UnitId, first: usize, words: usize },
    Lag(UnitId),
    Occupancy(StreamId),
    Tokens(StreamId),
    Memory(MemoryId),
}

impl Recurrence {
    /// The period, if the state has recurred. `parts` is filled when it is first needed.
    pub(in crate::timed) fn check(
        &mut self,
        clock: &Clock<'_>,
        parts: &mut Vec<StatePart>,
    ) -> Option<u64> {
        let cycle = clock.cycle();
        if !self.saved.is_empty() && self.is_same(clock) {
            return Some(cycle - self.since);
        }
        if cycle >= FIRST_SAVE.max(2 * self.since) {
            if parts.is_empty() {
                *parts = control_parts(clock.state);
            }
            self.since = cycle;
            self.saved.clear();
            // Saving costs no more than the cycles before it did.
            if parts.iter().map(|it| it.len(clock.state) as u64).sum::<u64>() <= 64 * cycle {
                let words = |part: StatePart| {
                    (0..part.len(clock.state)).map(move |at| part.word(clock, at))
                };
                self.saved.extend(parts.iter().map(|&part| (part, words(part).collect())));
            }
        }
        None
    }

    fn is_same(&mut self, clock: &Clock<'_>) -> bool {
        let differs = |&(part, at): &(usize, usize)| {
            let (part, words) = &self.saved[part];
            words.get(at).is_some_and(|&word| word != part.word(clock, at))
        };
        if differs(&self.last_difference) {
            return false;
        }
        let parts = self.saved.iter().enumerate();
        let mut places = parts.flat_map(|(part, it)| (0..it.1.len()).map(move |at| (part, at)));
        let Some(place) = places.find(differs) else { return true };
        self.last_difference = place;
        false
    }
}

impl StatePart {
    fn len(self, state: &HardwareState) -> usize {
        match self {
            StatePart::Frame { words, .. } => words,
            StatePart::Lag(_) | StatePart::Occupancy(_) => 1,
            StatePart::Tokens(stream) => state.held_words(stream),
            StatePart::Memory(memory) => state.memory(memory).word_count(),
        }
    }

    fn word(self, clock: &Clock<'_>, at: usize) -> u64 {
        let state = &*clock.state;
        match self {
            StatePart::Frame { unit, first, .. } => state.get(unit, first + at),
            StatePart::Lag(unit) => clock.sleepers.lag(state, unit),
            StatePart::Occupancy(stream) => state.occupancy(stream) as u64,
            StatePart::Tokens(stream) => state.held_word(stream, at),
            StatePart::Memory(memory) => state.memory(memory).word(at),
        }
    }
}

/// The parts of the control state. Those that change most often come first.
fn control_parts(state: &HardwareState) -> Vec<StatePart> {
    let ControlSlice { signals, streams, memories } = ControlSlice::of(state.scheduled());
    let mut parts = Vec::new();
    for unit in state.units() {
        for (signal, words) in &state.wiring(unit).kept {
            if signals[unit].contains(*signal) {
                parts.push(StatePart::Frame { unit, first: words.start, words: words.len() });
            }
        }
        let words = state.logic(unit).flags.len();
        parts
            .extend([StatePart::Frame { unit, first: header::FLAGS, words }, StatePart::Lag(unit)]);
    }
    parts.extend(state.scheduled().design.streams.keys().map(StatePart::Occupancy));
    parts.extend(streams.iter().map(StatePart::Tokens));
    parts.extend(memories.iter().map(StatePart::Memory));
    parts
}

/// The state that has a bearing on any flag or strobe, through logic, registers, streams and memories.
#[derive(Default)]
struct ControlSlice {
    signals: SecondaryMap<UnitId, EntitySet<Value>>,
    streams: EntitySet<StreamId>,
    /// The memories in the slice that are written.
    memories: EntitySet<MemoryId>,
}

impl ControlSlice {
    fn of(scheduled: &Scheduled) -> Self {
        type Signals = Vec<(UnitId, Value)>;
        let mut tokens = SecondaryMap::<StreamId, Signals>::new();
        let mut writes = SecondaryMap::<MemoryId, Signals>::new();
        let mut pending = Signals::new();
        for (unit, machine) in &scheduled.machines {
            let circuit = &machine.circuit;
            pending.extend(circuit.control_inputs().into_iter().map(|it| (unit, it)));
            for port in &circuit.streams {
                tokens[port.stream].extend(port.write.map(|(_, token)| (unit, token)));
            }
            for port in &circuit.memories {
                let signals = port.write.into_iter().flat_map(|(_, data)| [port.address, data]);
                writes[port.bank.memory].extend(signals.map(|it| (unit, it)));
            }
        }
        let mut this = Self::default();
        while let Some((unit, signal)) = pending.pop() {
            if !this.signals[unit].insert(signal) {
                continue;
            }
            let circuit = &scheduled.machines[unit].circuit;
            pending.extend(circuit.inputs_of(signal).into_iter().map(|it| (unit, it)));
            match circuit.signals.nodes[signal].kind {
                Kind::Leaf(Source::Token(stream)) if this.streams.insert(stream) => {
                    pending.append(&mut tokens[stream]);
                }
                Kind::Leaf(Source::ReadData(bank, _) | Source::Word(bank))
                    if !writes[bank.memory].is_empty() =>
                {
                    this.memories.insert(bank.memory);
                    pending.append(&mut writes[bank.memory]);
                }
                _ => {}
            }
        }
        this
    }
}
