//! The units that are awake, and the code that runs them. Those of one class are a *shift*, as of workers.
//!
//! Each class has a general step, which serves any state. Once some of its states prove common, it joins
//! other such classes in a step with code for just those, which calls the general one for the rest. A
//! call costs about as much as a small unit's cycle, so the fewer steps there are, the better.

use allo_sim_ir::{Failure, UnitId};
use cranelift_entity::SecondaryMap;

use super::classes::Class;
use super::codegen::{self, Member};
use super::logic::header;
use super::step::{Call, Step};
use crate::words::Words;

/// A step takes no further class once its classes have this many signals.
const SIGNALS_OF_A_STEP: usize = 4000;

pub(super) struct Shifts {
    /// The general ones come first, by class.
    steps: Vec<Code>,
    /// One for each step that has a unit to run, with the index of that step.
    calls: Vec<(Call, usize)>,
    /// By class.
    shifts: Vec<Shift>,
    /// The units that are awake, in no order.
    awake: Vec<UnitId>,
    places: SecondaryMap<UnitId, Option<Place>>,
}

struct Code {
    step: Step,
    /// How many of its lists are not empty.
    lists: usize,
}

/// Where a unit that is awake is.
#[derive(Clone, Copy)]
struct Place {
    among_all: usize,
    in_shift: usize,
}

#[derive(Default)]
struct Shift {
    /// Each with the first word of its frame. The frames are linked in this order.
    units: Vec<(UnitId, usize)>,
    /// The index of the step that runs them, and which of its heads is theirs.
    step: usize,
    head: usize,
}

/// Some processors, and many under a hypervisor, guess that an indirect call goes where it went last
/// time. So the loop is written out, and each step is called from a place of its own.
macro_rules! run_each {
    ($calls:ident, $now:ident: $($index:literal)*) => {
        for chunk in $calls.chunks([$($index),*].len()) {
            $(
                let Some((call, _)) = chunk.get($index) else { break };
                // SAFETY: the shifts keep the step of each of their calls, and list in it only frames
                // of its classes, which the state has connected.
                unsafe { call.run($now, 0) };
            )*
        }
    };
}

impl Shifts {
    /// Nothing can run until they are compiled.
    pub(super) fn new(classes: usize) -> Self {
        let (steps, calls, awake, places) = Default::default();
        let shifts = std::iter::repeat_with(Shift::default).take(classes).collect();
        Self { steps, calls, shifts, awake, places }
    }

    /// Gives each class a new general step, and drops all other code.
    pub(super) fn compile(
        &mut self,
        classes: &[Class],
        watched: bool,
        workers: usize,
        frames: &Words,
    ) -> Result<(), Failure> {
        let steps = Step::compile(&vec![1; classes.len()], workers, |class, isa, recipes| {
            codegen::general(&classes[class].logic, watched, isa, recipes)
        })?;
        self.calls.clear();
        self.steps = steps.into_iter().map(|step| Code { step, lists: 0 }).collect();
        for class in 0..classes.len() {
            (self.shifts[class].step, self.shifts[class].head) = (class, 0);
            self.set_head(class, self.shifts[class].address(0, frames));
        }
        Ok(())
    }

    /// Moves the `chosen` classes to new steps, with code for their hot states.
    pub(super) fn specialise(
        &mut self,
        classes: &[Class],
        chosen: &[usize],
        watched: bool,
        workers: usize,
        frames: &Words,
    ) -> Result<(), Failure> {
        let mut signals = 0;
        let fits = |&before: &usize, _: &usize| {
            signals += classes[before].logic.nodes.len();
            let is_full = signals >= SIGNALS_OF_A_STEP;
            signals = if is_full { 0 } else { signals };
            !is_full
        };
        let groups: Vec<&[usize]> = chosen.chunk_by(fits).collect();
        let sizes: Vec<usize> = groups.iter().map(|group| group.len()).collect();
        let steps = Step::compile(&sizes, workers, |group, isa, recipes| {
            let member = |&class: &usize| Member {
                logic: &classes[class].logic,
                hot: classes[class].hot(),
                general: self.steps[class].step.address(),
            };
            codegen::special(
                &groups[group].iter().map(member).collect::<Vec<_>>(),
                watched,
                isa,
                recipes,
            )
        })?;
        for (step, group) in steps.into_iter().zip(groups) {
            self.steps.push(Code { step, lists: 0 });
            for (head, &class) in group.iter().enumerate() {
                self.set_head(class, 0);
                (self.shifts[class].step, self.shifts[class].head) = (self.steps.len() - 1, head);
                self.set_head(class, self.shifts[class].address(0, frames));
            }
        }
        Ok(())
    }

    pub(super) fn awake(&self) -> &[UnitId] {
        &self.awake
    }

    #[inline(always)]
    pub(super) fn run(&self, now: u64) {
        let calls = &self.calls;
        run_each!(calls, now: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    }

    /// Takes one frame of `class` through a cycle, whether or not its unit is awake.
    pub(super) fn run_alone(&self, class: usize, frame: usize, now: u64, frames: &Words) {
        // SAFETY: the step is borrowed, and only the state calls this, with a frame that it has laid out
        // for that class and connected.
        unsafe { self.steps[class].step.call().run(now, frames.address() + 8 * frame) };
    }

    /// `frame` is the first word of the unit's own among `frames`.
    pub(super) fn add(&mut self, unit: UnitId, class: usize, frame: usize, frames: &Words) {
        let place = self.shifts[class].units.len();
        self.places[unit] = Some(Place { among_all: self.awake.len(), in_shift: place });
        self.awake.push(unit);
        self.shifts[class].units.push((unit, frame));
        self.link(class, place, frames);
        self.link(class, place + 1, frames);
    }

    /// Does nothing unless the unit is awake.
    pub(super) fn remove(&mut self, unit: UnitId, class: usize, frames: &Words) {
        let Some(Place { among_all, in_shift: place }) = self.places[unit].take() else { return };
        self.awake.swap_remove(among_all);
        if let Some(places) = self.awake.get(among_all).and_then(|&it| self.places[it].as_mut()) {
            places.among_all = among_all;
        }
        let units = &mut self.shifts[class].units;
        units.swap_remove(place);
        let (moved, end) = (units.get(place).map(|it| it.0), units.len());
        self.link(class, end, frames);
        if let Some(places) = moved.and_then(|it| self.places[it].as_mut()) {
            places.in_shift = place;
            self.link(class, place, frames);
            self.link(class, place + 1, frames);
        }
    }

    /// Points what comes before `place` at the frame there, or ends the list if there is none.
    fn link(&mut self, class: usize, place: usize, frames: &Words) {
        let shift = &self.shifts[class];
        let address = shift.address(place, frames);
        match place.checked_sub(1) {
            Some(before) => frames.set(shift.units[before].1 + header::NEXT, address),
            None => self.set_head(class, address),
        }
    }

    fn set_head(&mut self, class: usize, address: u64) {
        let Shift { step: index, head, .. } = self.shifts[class];
        let Code { step, lists } = &mut self.steps[index];
        let before = *lists;
        *lists = before + usize::from(address != 0) - usize::from(step.heads.get(head) != 0);
        step.heads.set(head, address);
        match (before, *lists) {
            (0, 1) => self.calls.push((step.call(), index)),
            (1, 0) => self.calls.retain(|it| it.1 != index),
            _ => {}
        }
    }
}

impl Shift {
    /// That of the frame at `place`, or 0.
    fn address(&self, place: usize, frames: &Words) -> u64 {
        self.units.get(place).map_or(0, |&(_, frame)| (frames.address() + 8 * frame) as u64)
    }
}
