//! Everything that generated code reads and writes, and which units are to take their turns.

use std::sync::Arc;

use allo_sim_ir::{Failure, MemoryId, Storage, StreamId, UnitId};
use allo_sim_schedule::{Scheduled, token_type};
use cranelift_entity::{EntityRef, PrimaryMap};

use super::active::ActiveLists;
use super::banks::Banks;
use super::classes::{self, Class, classify};
use super::fifo::StampedFifo;
use super::logic::{Action, header};
use super::sharing::Sharing;
use super::translate::Wiring;
use crate::words::Words;

pub(super) struct HardwareState {
    pub(super) scheduled: Arc<Scheduled>,
    pub(super) sharing: Sharing,
    pub(super) classes: Vec<Class>,
    pub(super) units: PrimaryMap<UnitId, UnitFrame>,
    /// One after another, then two cursors for each FIFO whose ends have none.
    pub(super) frames: Words,
    pub(super) fifos: PrimaryMap<StreamId, StampedFifo>,
    pub(super) memories: PrimaryMap<MemoryId, Banks>,
    /// The cycle that comes next. It only grows, and starts above the stamp of a fresh slot.
    pub(super) now: u64,
    pub(super) active: ActiveLists,
    /// Whether the code reports all that happens, if there is code.
    is_watched: Option<bool>,
    /// The address of its end, then the notes of this cycle.
    log: Words,
}

pub(super) struct UnitFrame {
    pub(super) class: usize,
    pub(super) wiring: Wiring,
    /// Its first word.
    pub(super) frame: usize,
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
            words += logic.words;
        }
        let design = &scheduled.design;
        let banks = design.memories.iter().map(|(id, it)| Banks::new(it, &scheduled.layouts[id]));
        Ok(Self {
            frames: Words::zeroed(words + 2 * design.streams.len())?,
            fifos: PrimaryMap::new(),
            memories: banks.collect::<Result<_, _>>()?,
            now: 1,
            active: ActiveLists::new(classes.len()),
            is_watched: None,
            // A unit that catches up leaves its notes after those of a whole cycle.
            log: Words::zeroed(1 + 2 * notes)?,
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
                _ if used => self.memories[id].words.clear(),
                _ => {}
            }
        }
    }

    /// Makes every unit idle and every FIFO empty. Nothing may run before the first reset.
    pub(super) fn reset(&mut self, depths: &[usize]) -> Result<(), Failure> {
        self.units.keys().for_each(|unit| self.deactivate(unit));
        self.frames.clear();
        self.log.set(0, self.log_start());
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
                match end.shared {
                    true => set(end.word, (self.frames.address() + 8 * *cursor) as u64),
                    false => *cursor = unit.frame + end.word,
                }
            }
        }
        let streams = self.scheduled.design.streams.values().zip(depths).zip(cursors);
        let fifos = streams.map(|((stream, &depth), cursors)| {
            StampedFifo::new(depth, token_type(stream).words(), cursors, &self.frames)
        });
        self.fifos = fifos.collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Does nothing if there is code that is `watched` as asked.
    pub(super) fn compile(&mut self, watched: bool, workers: usize) -> Result<(), Failure> {
        if self.is_watched != Some(watched) {
            self.active.compile(&self.classes, watched, workers, &self.frames)?;
            self.classes.iter_mut().for_each(Class::cool);
            self.is_watched = Some(watched);
        }
        Ok(())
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
        let missed = missed.map(|it| it.class).collect();
        let chosen = classes::reconsider(&mut self.classes, missed, patience);
        if chosen.is_empty() {
            return Ok(());
        }
        let watched = self.is_watched == Some(true);
        self.active.specialise(&self.classes, &chosen, watched, workers, &self.frames)
    }

    /// Runs cycles up to `until`, but stops in the first that leaves notes, and then says so.
    pub(super) fn run(&mut self, until: u64) -> bool {
        let start = self.log_start();
        while self.now < until {
            self.active.run(self.now);
            if self.log.get(0) != start {
                return true;
            }
            self.now += 1;
        }
        false
    }

    /// Takes one unit through the current cycle.
    pub(super) fn run_alone(&self, unit: UnitId) {
        let UnitFrame { class, frame, .. } = self.units[unit];
        self.active.run_alone(class, frame, self.now, &self.frames);
    }

    /// Takes a unit through cycles in which it has no effect, and sees what it does in the current one.
    pub(super) fn catch_up(&self, unit: UnitId, cycles: u64) {
        let end = self.log.get(0);
        for _ in 0..cycles {
            self.run_alone(unit);
            self.log.set(0, end);
        }
    }

    /// Moves the log's words to the end of `notes`.
    pub(super) fn take_notes(&self, notes: &mut Vec<u64>) {
        let words = (self.log.get(0) - self.log_start()) as usize / 8;
        notes.extend(self.log.read(1..1 + words));
        self.log.set(0, self.log_start());
    }

    pub(super) fn get(&self, unit: UnitId, word: usize) -> u64 {
        self.frames.get(self.units[unit].frame + word)
    }

    pub(super) fn set(&self, unit: UnitId, word: usize, value: u64) {
        self.frames.set(self.units[unit].frame + word, value);
    }

    /// The words of its frame that its turns can change.
    pub(super) fn frame(&self, unit: UnitId) -> impl ExactSizeIterator<Item = u64> {
        let UnitFrame { class, frame, .. } = self.units[unit];
        self.frames.read(frame + header::START..frame + self.classes[class].logic.words)
    }

    /// It takes its turn from the next cycle on.
    pub(super) fn activate(&mut self, unit: UnitId) {
        let UnitFrame { class, frame, .. } = self.units[unit];
        self.active.add(unit, class, frame, &self.frames);
    }

    pub(super) fn deactivate(&mut self, unit: UnitId) {
        self.active.remove(unit, self.units[unit].class, &self.frames);
    }

    pub(super) fn awake(&self) -> impl Iterator<Item = UnitId> {
        self.active.awake().iter().copied()
    }

    fn log_start(&self) -> u64 {
        self.log.address() as u64 + 8
    }
}
