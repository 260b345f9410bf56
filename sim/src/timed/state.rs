//! Everything that generated code reads and writes, and which units are awake.
//!
//! Frames, FIFOs and the log hold addresses that generated code follows without a check. Only this module,
//! and the interpreter that it calls, can change those words, which is what makes its safe methods sound.

use std::ops::Range;
use std::sync::Arc;

use allo_sim_ir::{Design, Failure, MemoryId, Storage, StreamId, UnitId};
use allo_sim_schedule::{Scheduled, token_type};
use cranelift_entity::{EntityRef, Keys, PrimaryMap};

use super::active::ActiveLists;
use super::banks::Banks;
use super::classes::{self, Class, classify};
use super::counters;
use super::fifo::StampedFifo;
use super::interpreter::{Interpreter, Surroundings};
use super::logic::{Action, Logic, header};
use super::sharing::Sharing;
use super::translate::{Note, Wiring};
use crate::words::Words;

/// When a class is compiled, so is each other that has paid one part in so many of its own price.
const COMPANIONS: u64 = 4;

pub(super) struct HardwareState {
    /// The cycle that comes next. It only grows, and starts above the stamp of a fresh slot.
    pub(super) now: u64,
    scheduled: Arc<Scheduled>,
    sharing: Sharing,
    classes: Vec<Class>,
    /// The interpreter of each class.
    interpreters: Vec<Interpreter>,
    /// True if some class without code has become worth compiling.
    is_code_due: bool,
    units: PrimaryMap<UnitId, UnitFrame>,
    /// The units' frames, then two cursors for each FIFO, which serve the ends that have none in a frame.
    frames: Words,
    fifos: PrimaryMap<StreamId, StampedFifo>,
    memories: PrimaryMap<MemoryId, Banks>,
    active: ActiveLists,
    /// True if the units report all that happens.
    is_watched: bool,
    /// True once a reset has put the addresses in the frames.
    is_connected: bool,
    /// The address of the log's end, then room for the notes of one cycle.
    log: Words,
    /// The words that were taken from the log in this cycle, and how many of them have been decoded.
    logged: Vec<u64>,
    decoded: usize,
    /// Each decoded note, with its unit and its payload among `logged`.
    notes: Vec<(UnitId, Note, Range<usize>)>,
}

struct UnitFrame {
    class: usize,
    wiring: Wiring,
    /// The frame's first word.
    frame: usize,
}

impl HardwareState {
    pub(super) fn new(scheduled: Arc<Scheduled>) -> Result<Self, Failure> {
        let sharing = Sharing::of(&scheduled);
        let (classes, wirings) = classify(&scheduled, &sharing);
        let (mut units, mut words, mut notes) = (PrimaryMap::new(), 0, 0);
        for (_, (class, wiring)) in wirings {
            let logic = &classes[class].logic;
            notes += wiring.notes.len();
            for (_, action) in logic.actions.iter().chain(&logic.reports) {
                if let Action::Log { payload, .. } = action {
                    notes += payload.iter().map(|&it| logic.nodes[it].ty.words()).sum::<usize>();
                }
            }
            units.push(UnitFrame { class, wiring, frame: words });
            words += logic.words + logic.counters;
        }
        let design = &scheduled.design;
        let banks = design.memories.iter().map(|(id, it)| Banks::new(it, &scheduled.layouts[id]));
        Ok(Self {
            frames: Words::zeroed(words + 2 * design.streams.len())?,
            fifos: PrimaryMap::new(),
            memories: banks.collect::<Result<_, _>>()?,
            now: 1,
            active: ActiveLists::new(classes.len()),
            interpreters: classes.iter().map(|class| Interpreter::new(&class.logic)).collect(),
            is_code_due: false,
            is_watched: false,
            is_connected: false,
            log: Words::zeroed(1 + notes)?,
            logged: Vec::new(),
            decoded: 0,
            notes: Vec::new(),
            scheduled,
            sharing,
            classes,
            units,
        })
    }

    /// Gives globals their first contents. `used` says that there has been a call to undo.
    pub(super) fn fill_memories(&self, used: bool) {
        for (id, memory) in &self.scheduled.design.memories {
            match &memory.storage {
                Storage::Global { initial, .. } => self.memories[id].store(initial),
                _ if used => self.memories[id].clear(),
                _ => {}
            }
        }
    }

    /// Makes every unit idle and every FIFO empty. Nothing may run before the first reset.
    pub(super) fn reset(&mut self, depths: &[usize]) -> Result<(), Failure> {
        self.units.keys().for_each(|unit| self.deactivate(unit));
        self.is_connected = false;
        self.frames.clear();
        self.log.set(0, self.log_start());
        assert_eq!(depths.len(), self.scheduled.design.streams.len());
        let spare = self.frames.len() - 2 * depths.len();
        let mut cursors: Vec<[usize; 2]> =
            (0..depths.len()).map(|it| [spare + 2 * it, spare + 2 * it + 1]).collect();
        for (id, unit) in &self.units {
            let set = |word: usize, value: u64| self.frames.set(unit.frame + word, value);
            set(header::LOG, self.log.address() as u64);
            set(header::UNIT, u64::from(id.as_u32()) << 32);
            unit.wiring.children.values().for_each(|&word| set(word, 1));
            unit.wiring.constants.iter().for_each(|&(word, value)| set(word, value));
            for (bank, &word) in &unit.wiring.banks {
                set(word, self.memories[bank.memory].address(bank.index) as u64);
            }
            for (&(stream, is_producer), end) in &unit.wiring.ends {
                let cursor = &mut cursors[stream.index()][usize::from(is_producer)];
                if end.shared {
                    set(end.word, (self.frames.address() + 8 * *cursor) as u64);
                } else {
                    *cursor = unit.frame + end.word;
                }
            }
        }
        let streams = self.scheduled.design.streams.values().zip(depths).zip(cursors);
        let fifos = streams.map(|((stream, &depth), cursors)| {
            StampedFifo::new(depth, token_type(stream).words(), cursors, &self.frames)
        });
        self.fifos = fifos.collect::<Result<_, _>>()?;
        self.is_connected = true;
        Ok(())
    }

    /// Says whether the units are to report all that happens.
    pub(super) fn watch(&mut self, watched: bool) -> Result<(), Failure> {
        if self.is_watched != watched {
            self.is_watched = watched;
            self.classes.iter_mut().for_each(Class::cool);
            self.active.watch(watched, &self.frames)?;
        }
        Ok(())
    }

    /// Compiles the classes that have been interpreted for long enough, or else `all` that have no code.
    pub(super) fn compile(&mut self, all: bool, workers: usize) -> Result<(), Failure> {
        if !std::mem::take(&mut self.is_code_due) && !all {
            return Ok(());
        }
        let is_chosen = |&class: &usize| {
            !self.active.has_code(class) && (all || self.interpreters[class].has_paid(COMPANIONS))
        };
        let chosen: Vec<usize> = (0..self.classes.len()).filter(is_chosen).collect();
        if chosen.is_empty() {
            return Ok(());
        }
        chosen.iter().for_each(|&class| self.interpreters[class].forget_saving());
        self.active.compile(&self.classes, &chosen, self.is_watched, workers, &self.frames)
    }

    /// Counts the state of each unit that is awake, and compiles what that makes worthwhile.
    pub(super) fn sample(
        &mut self,
        weight: u64,
        patience: u64,
        workers: usize,
    ) -> Result<(), Failure> {
        let units = self.active.awake().iter().map(|&it| &self.units[it]);
        let missed =
            units.filter(|it| self.classes[it.class].sample(&self.frames, it.frame, weight));
        let missed = missed.map(|it| it.class).filter(|&it| self.active.has_code(it)).collect();
        let chosen = classes::reconsider(&mut self.classes, missed, patience);
        if chosen.is_empty() {
            return Ok(());
        }
        self.active.specialise(&self.classes, &chosen, self.is_watched, workers, &self.frames)
    }

    /// Runs cycles up to `until`. Returns true if it stopped in a cycle that left notes, which must be ended.
    pub(super) fn run(&mut self, until: u64) -> bool {
        self.assert_runnable();
        let (start, interprets) = (self.log_start(), self.active.has_interpreted());
        while self.now < until {
            // SAFETY: `activate` adds each frame to its own class, the frames are connected, and the log is empty.
            unsafe { self.active.run(self.now) };
            if interprets {
                self.interpret(None);
            }
            if self.log.get(0) != start {
                return true;
            }
            self.now += 1;
        }
        false
    }

    /// Wakes an idle unit, and takes it through the current cycle with its start signal high.
    pub(super) fn start(&mut self, unit: UnitId) {
        if unit == Design::TOP {
            // No parent logs this start.
            self.notes.push((unit, Note::Start(unit), 0..0));
        }
        self.activate(unit);
        self.mark_effect(unit);
        self.set(unit, header::START, 1);
        self.run_alone(unit);
        self.set(unit, header::START, 0);
    }

    /// Takes a unit through cycles in which it has no effect, and sees what it does in the current one.
    pub(super) fn catch_up(&mut self, unit: UnitId, cycles: u64) {
        for lag in (0..cycles).rev() {
            self.set_counter(unit, counters::LAG, lag);
            self.run_alone(unit);
            self.log.set(0, self.log_start());
        }
    }

    /// Decodes the next note of this cycle, and empties the log.
    pub(super) fn next_note(&mut self) -> Option<(UnitId, Note)> {
        let words = (self.log.get(0) - self.log_start()) as usize / 8;
        if words > 0 {
            self.logged.extend(self.log.read(1..1 + words));
            self.log.set(0, self.log_start());
        }
        let head = *self.logged.get(self.decoded)?;
        let unit = UnitId::from_u32((head >> 32) as u32);
        let note = self.units[unit].wiring.notes[head as u32 as usize];
        let payload = match note {
            Note::Put(stream) => self.fifos[stream].token_words(),
            Note::Write(bank) => 1 + self.memories[bank.memory].data_words(),
            _ => 0,
        };
        let first = self.decoded + 1;
        self.decoded = first + payload;
        self.notes.push((unit, note, first..self.decoded));
        Some((unit, note))
    }

    /// The notes of this cycle that have been decoded, with their payloads.
    pub(super) fn notes(&self) -> impl Iterator<Item = (UnitId, Note, &[u64])> {
        self.notes.iter().map(|(unit, note, payload)| (*unit, *note, &self.logged[payload.clone()]))
    }

    /// Makes the changes to shared FIFOs and memories that the notes ask for. Of two writes to one word,
    /// the later unit's stays, as in the Verilog.
    pub(super) fn change_shared(&mut self) {
        self.notes.sort_by_key(|(unit, ..)| *unit);
        for &(unit, note, ref payload) in &self.notes {
            let payload = &self.logged[payload.clone()];
            match note {
                Note::Put(stream) if self.is_shared(stream) => {
                    self.fifos[stream].put(&self.frames, payload);
                    self.set(unit, header::PUTS, self.get(unit, header::PUTS) + 1);
                    self.set(unit, header::MOVED, self.now);
                }
                Note::Get(stream) if self.is_shared(stream) => {
                    self.fifos[stream].get(&self.frames);
                    self.set(unit, header::MOVED, self.now);
                }
                Note::Write(bank) => {
                    let (index, data) = (payload[0] as usize, &payload[1..]);
                    self.memories[bank.memory].write(bank.index, index, data);
                    self.mark_effect(unit);
                }
                _ => {}
            }
        }
    }

    /// Forgets this cycle's notes, and moves on to the next cycle.
    pub(super) fn end_cycle(&mut self) {
        self.logged.clear();
        self.notes.clear();
        self.decoded = 0;
        self.now += 1;
    }

    /// Makes a unit run from the next cycle on.
    pub(super) fn activate(&mut self, unit: UnitId) {
        let UnitFrame { class, frame, .. } = self.units[unit];
        self.active.add(unit, class, frame, &self.frames);
    }

    pub(super) fn deactivate(&mut self, unit: UnitId) {
        self.active.remove(unit, self.units[unit].class, &self.frames);
    }

    /// Records that the unit has had an effect in this cycle, other than moving a token.
    pub(super) fn mark_effect(&self, unit: UnitId) {
        self.set(unit, header::WROTE, self.now);
    }

    pub(super) fn set_child_idle(&self, parent: UnitId, child: UnitId, is_idle: bool) {
        if let Some(&word) = self.wiring(parent).children.get(&child) {
            self.set(parent, word, is_idle.into());
        }
    }

    /// Clears the counts of tokens, and the counters of the loops.
    pub(super) fn clear_counts(&self) {
        for unit in self.units() {
            self.set(unit, header::PUTS, 0);
            (0..self.logic(unit).counters).for_each(|counter| self.set_counter(unit, counter, 0));
        }
    }

    pub(super) fn counters(&self, unit: UnitId) -> impl Iterator<Item = u64> {
        (0..self.logic(unit).counters).map(move |counter| self.counter(unit, counter))
    }

    pub(super) fn counter(&self, unit: UnitId, counter: usize) -> u64 {
        self.get(unit, self.logic(unit).words + counter)
    }

    pub(super) fn set_counter(&self, unit: UnitId, counter: usize, value: u64) {
        assert!(counter < self.logic(unit).counters, "the next unit's addresses follow");
        self.set(unit, self.logic(unit).words + counter, value);
    }

    /// See [`StampedFifo::await_change`].
    pub(super) fn await_change(&self, stream: StreamId, is_producer: bool) {
        self.fifos[stream].await_change(&self.frames, is_producer);
    }

    pub(super) fn scheduled(&self) -> &Arc<Scheduled> {
        &self.scheduled
    }

    pub(super) fn units(&self) -> Keys<UnitId> {
        self.units.keys()
    }

    pub(super) fn awake(&self) -> impl ExactSizeIterator<Item = UnitId> {
        self.active.awake().iter().copied()
    }

    pub(super) fn logic(&self, unit: UnitId) -> &Logic {
        &self.classes[self.units[unit].class].logic
    }

    pub(super) fn wiring(&self, unit: UnitId) -> &Wiring {
        &self.units[unit].wiring
    }

    /// One word of a unit's frame.
    pub(super) fn get(&self, unit: UnitId, word: usize) -> u64 {
        self.frames.get(self.units[unit].frame + word)
    }

    /// The words of a unit's frame that its own cycles can change.
    pub(super) fn frame(&self, unit: UnitId) -> impl ExactSizeIterator<Item = u64> {
        let first = self.units[unit].frame;
        self.frames.read(first + header::START..first + self.logic(unit).words)
    }

    pub(super) fn memory(&self, memory: MemoryId) -> &Banks {
        &self.memories[memory]
    }

    pub(super) fn is_shared(&self, stream: StreamId) -> bool {
        self.sharing.is_shared(stream)
    }

    /// See [`StampedFifo::is_ready`].
    pub(super) fn is_ready(&self, stream: StreamId, is_producer: bool) -> bool {
        self.fifos[stream].is_ready(&self.frames, is_producer)
    }

    pub(super) fn occupancy(&self, stream: StreamId) -> usize {
        self.fifos[stream].occupancy(&self.frames)
    }

    /// How many words a stream's tokens take together.
    pub(super) fn held_words(&self, stream: StreamId) -> usize {
        self.occupancy(stream) * self.fifos[stream].token_words()
    }

    /// A word of a stream's tokens, counted from the first of the oldest.
    pub(super) fn held_word(&self, stream: StreamId, index: usize) -> u64 {
        self.fifos[stream].word(&self.frames, index)
    }

    fn run_alone(&mut self, unit: UnitId) {
        self.assert_runnable();
        let UnitFrame { class, frame, .. } = self.units[unit];
        if !self.active.has_code(class) {
            return self.interpret(Some(unit));
        }
        // SAFETY: the frame is of that class, the frames are connected, and the log is empty.
        unsafe { self.active.run_alone(class, frame, self.now, &self.frames) };
    }

    /// Interprets one cycle of `only` one unit, or else of all that are awake and have no code.
    #[inline(never)]
    fn interpret(&mut self, only: Option<UnitId>) {
        let (now, frames, log) = (self.now, &self.frames, &self.log);
        let (fifos, memories) = (&self.fifos, &self.memories);
        let mut cycle = |unit: UnitId| {
            let UnitFrame { class, frame, ref wiring } = self.units[unit];
            let unit = Surroundings { now, frames, frame, wiring, fifos, memories, log };
            self.interpreters[class].cycle(&self.classes[class].logic, &unit, self.is_watched);
            self.is_code_due |= self.interpreters[class].has_paid(1);
        };
        match only {
            Some(unit) => cycle(unit),
            None => self.active.interpreted().for_each(cycle),
        }
    }

    fn assert_runnable(&self) {
        assert!(self.is_connected, "a reset comes first");
        assert_eq!(self.log.get(0), self.log_start(), "the log has room for only one cycle");
    }

    fn set(&self, unit: UnitId, word: usize, value: u64) {
        self.frames.set(self.units[unit].frame + word, value);
    }

    fn log_start(&self) -> u64 {
        self.log.address() as u64 + 8
    }
}
