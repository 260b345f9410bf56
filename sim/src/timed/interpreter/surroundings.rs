//! One unit's frame, FIFOs, banks and log, which the interpreter changes just as generated code does.

use allo_sim_ir::{Bits, MemoryId, StreamId, Type};
use cranelift_entity::PrimaryMap;

use crate::timed::banks::Banks;
use crate::timed::counters;
use crate::timed::fifo::StampedFifo;
use crate::timed::logic::{Action, FifoEnd, Logic, header};
use crate::timed::translate::Wiring;
use crate::words::Words;

pub(in crate::timed) struct Surroundings<'a> {
    pub(in crate::timed) now: u64,
    pub(in crate::timed) frames: &'a Words,
    /// The first word of the unit's frame.
    pub(in crate::timed) frame: usize,
    pub(in crate::timed) wiring: &'a Wiring,
    pub(in crate::timed) fifos: &'a PrimaryMap<StreamId, StampedFifo>,
    pub(in crate::timed) memories: &'a PrimaryMap<MemoryId, Banks>,
    pub(in crate::timed) log: &'a Words,
}

impl Surroundings<'_> {
    pub(super) fn get(&self, word: usize) -> u64 {
        self.frames.get(self.frame + word)
    }

    pub(super) fn set(&self, word: usize, value: u64) {
        self.frames.set(self.frame + word, value);
    }

    pub(super) fn wide(&self, word: usize, ty: Type) -> Bits {
        self.frames.element(ty, 8 * (self.frame + word))
    }

    /// An element of the bank whose address is in the word `bank`.
    pub(super) fn element(&self, bank: usize, index: u64) -> Bits {
        let bank = self.wiring.bank_at[&bank];
        self.memories[bank.memory].read(bank.index, index as usize)
    }

    pub(super) fn is_ready(&self, end: FifoEnd) -> bool {
        let (stream, is_producer) = self.wiring.end_at[&end.word];
        self.fifos[stream].was_ready(self.frames, is_producer, self.now)
    }

    pub(super) fn token(&self, end: FifoEnd) -> Bits {
        self.fifos[self.wiring.end_at[&end.word].0].oldest(self.frames)
    }

    /// Carries out an action, given the words of its operands.
    pub(super) fn act(&self, logic: &Logic, action: &Action, operands: &[u64]) {
        match *action {
            Action::Move { end, wake, .. } => {
                let (stream, is_producer) = self.wiring.end_at[&end.word];
                let token = is_producer.then_some(operands);
                if self.fifos[stream].move_at(self.frames, token, self.now) {
                    self.note(wake, &[]);
                }
                self.set(header::MOVED, self.now);
                self.add(header::PUTS, is_producer.into());
            }
            Action::Log { note, .. } => self.note(note, operands),
            Action::Read { word, ty, bank, .. } => {
                let data = self.element(bank, operands[0]);
                (0..ty.words()).for_each(|index| self.set(word + index, data.word(index)));
            }
            Action::Write { bank, .. } => {
                let bank = self.wiring.bank_at[&bank];
                self.memories[bank.memory].write(bank.index, operands[0] as usize, &operands[1..]);
                self.set(header::WROTE, self.now);
            }
            Action::Keep { word, .. } => {
                self.frames.write(self.frame + word, operands.iter().copied());
            }
            Action::Count(counter) => self.add(logic.words + counter, 1),
            Action::Time { counter, end } => {
                let time = self.now.wrapping_sub(self.get(logic.words + counters::LAG));
                self.add(logic.words + counter, if end { time } else { time.wrapping_neg() });
            }
        }
    }

    /// Appends a note to the log, whose first word is the address of its end.
    pub(super) fn note(&self, note: usize, payload: &[u64]) {
        let end = (self.log.get(0) as usize - self.log.address()) / 8;
        self.log.set(end, self.get(header::UNIT) + note as u64);
        self.log.write(end + 1, payload.iter().copied());
        self.log.set(0, self.log.get(0) + 8 * (1 + payload.len() as u64));
    }

    fn add(&self, word: usize, amount: u64) {
        self.set(word, self.get(word).wrapping_add(amount));
    }
}
