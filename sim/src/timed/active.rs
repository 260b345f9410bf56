//! The units that are awake, in a linked list for each class, and the code that runs those lists.
//!
//! A class has no code until it has been interpreted for long enough. It then gets a general function, which
//! serves any state. Once some of its states prove common, it joins other such classes in a special function
//! with code for just those, which calls the general one for the rest. A call costs about as much as a small
//! unit's cycle, so the fewer functions there are, the better.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Failure, UnitId};
use cranelift_entity::SecondaryMap;

use super::classes::Class;
use super::codegen::{self, SpecialClass};
use super::function::{CycleCall, CycleFunction};
use super::logic::header;
use crate::words::Words;

/// A function takes no further class once its classes have this many signals.
const SIGNALS_OF_A_FUNCTION: usize = 4000;

#[derive(Default)]
pub(super) struct ActiveLists {
    functions: Vec<Compiled>,
    /// The general functions that have been compiled, by their class and whether they are watched. A search
    /// for depths changes to watched code at each deadlock, and back.
    general: BTreeMap<(usize, bool), CycleFunction>,
    /// The classes that have a unit to run, and no code.
    interpreted: BTreeSet<usize>,
    /// A call for each function that has a unit to run, with the index of that function.
    calls: Vec<(CycleCall, usize)>,
    /// Each class's list.
    lists: Vec<ActiveList>,
    /// The units that are awake, in no order.
    awake: Vec<UnitId>,
    places: SecondaryMap<UnitId, Option<ListPosition>>,
}

struct Compiled {
    function: CycleFunction,
    /// How many of its lists are not empty.
    filled_lists: usize,
}

/// The indices of a unit that is awake.
#[derive(Clone, Copy)]
struct ListPosition {
    among_all: usize,
    in_list: usize,
}

#[derive(Clone, Default)]
struct ActiveList {
    /// The units, each with the first word of its frame. The frames are linked in this order.
    units: Vec<(UnitId, usize)>,
    /// The index of the class's general function.
    general: Option<usize>,
    /// The index of the function that runs them, and which of its heads is theirs.
    head: Option<(usize, usize)>,
}

/// Some processors, and many under a hypervisor, guess that an indirect call goes where it went last
/// time. So the loop is written out, and each function is called from a place of its own.
macro_rules! run_each {
    ($calls:ident, $now:ident: $($index:literal)*) => {
        for chunk in $calls.chunks([$($index),*].len()) {
            $(
                let Some((call, _)) = chunk.get($index) else { break };
                // SAFETY: `functions` keeps the code of each call, and the caller vouches for the frames.
                unsafe { call.run($now, 0) };
            )*
        }
    };
}

impl ActiveLists {
    pub(super) fn new(classes: usize) -> Self {
        Self { lists: vec![ActiveList::default(); classes], ..Self::default() }
    }

    /// Drops all special code. Each class keeps a general function only if it has one that is `watched` as
    /// asked.
    pub(super) fn watch(&mut self, watched: bool, frames: &Words) -> Result<(), Failure> {
        self.calls.clear();
        self.functions.clear();
        for class in 0..self.lists.len() {
            (self.lists[class].general, self.lists[class].head) = (None, None);
            self.set_head(class, self.lists[class].address(0, frames));
        }
        (0..self.lists.len()).try_for_each(|class| self.install(class, watched, frames))
    }

    /// Gives each of the `chosen` classes, which have no code, a general function.
    pub(super) fn compile(
        &mut self,
        classes: &[Class],
        chosen: &[usize],
        watched: bool,
        workers: usize,
        frames: &Words,
    ) -> Result<(), Failure> {
        let functions = CycleFunction::compile(&vec![1; chosen.len()], workers, |index, jit| {
            codegen::general(&classes[chosen[index]].logic, watched, jit)
        })?;
        for (function, &class) in functions.into_iter().zip(chosen) {
            self.general.insert((class, watched), function);
            self.install(class, watched, frames)?;
        }
        Ok(())
    }

    /// Moves the `chosen` classes, which have general functions, to new functions, with code for their hot states.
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
            let is_full = signals >= SIGNALS_OF_A_FUNCTION;
            signals = if is_full { 0 } else { signals };
            !is_full
        };
        let groups: Vec<&[usize]> = chosen.chunk_by(fits).collect();
        let sizes: Vec<usize> = groups.iter().map(|group| group.len()).collect();
        let functions = CycleFunction::compile(&sizes, workers, |group, jit| {
            let member = |&class: &usize| SpecialClass {
                logic: &classes[class].logic,
                hot: classes[class].hot(),
                general: self.general[&(class, watched)].address(),
            };
            let members: Vec<_> = groups[group].iter().map(member).collect();
            codegen::special(&members, watched, jit)
        })?;
        for (function, group) in functions.into_iter().zip(groups) {
            self.functions.push(Compiled { function, filled_lists: 0 });
            for (head, &class) in group.iter().enumerate() {
                self.move_list(class, head, frames);
            }
        }
        Ok(())
    }

    pub(super) fn awake(&self) -> &[UnitId] {
        &self.awake
    }

    pub(super) fn has_code(&self, class: usize) -> bool {
        self.lists[class].general.is_some()
    }

    pub(super) fn has_interpreted(&self) -> bool {
        !self.interpreted.is_empty()
    }

    /// The units that are awake and have no code.
    pub(super) fn interpreted(&self) -> impl Iterator<Item = UnitId> {
        self.interpreted.iter().flat_map(|&class| &self.lists[class].units).map(|&(unit, _)| unit)
    }

    /// Takes every unit that is awake and has code through the cycle `now`.
    ///
    /// # Safety
    /// Each frame that was added must be fit for [`CycleCall::run`], as one of the class that it was added to.
    #[inline(always)]
    pub(super) unsafe fn run(&self, now: u64) {
        let calls = &self.calls;
        run_each!(calls, now: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    }

    /// Takes one frame of `class`, which has code, through a cycle, whether or not its unit is awake.
    ///
    /// # Safety
    /// The frame must be of that class, and fit for [`CycleCall::run`].
    pub(super) unsafe fn run_alone(&self, class: usize, frame: usize, now: u64, frames: &Words) {
        let general = &self.functions[self.lists[class].general.expect("the class has code")];
        // SAFETY: the function is borrowed, and the caller vouches for the frame.
        unsafe { general.function.call().run(now, frames.address() + 8 * frame) };
    }

    /// Adds a unit to the list of its class. `frame` is the first word of its own frame among `frames`.
    pub(super) fn add(&mut self, unit: UnitId, class: usize, frame: usize, frames: &Words) {
        assert!(self.places[unit].is_none(), "a unit is in its list at most once");
        let place = self.lists[class].units.len();
        self.places[unit] = Some(ListPosition { among_all: self.awake.len(), in_list: place });
        self.awake.push(unit);
        self.lists[class].units.push((unit, frame));
        self.link(class, place, frames);
        self.link(class, place + 1, frames);
    }

    /// Does nothing unless the unit is awake.
    pub(super) fn remove(&mut self, unit: UnitId, class: usize, frames: &Words) {
        let Some(ListPosition { among_all, in_list: place }) = self.places[unit].take() else {
            return;
        };
        self.awake.swap_remove(among_all);
        if let Some(places) = self.awake.get(among_all).and_then(|&it| self.places[it].as_mut()) {
            places.among_all = among_all;
        }
        let units = &mut self.lists[class].units;
        units.swap_remove(place);
        let (moved, end) = (units.get(place).map(|it| it.0), units.len());
        self.link(class, end, frames);
        if let Some(places) = moved.and_then(|it| self.places[it].as_mut()) {
            places.in_list = place;
            self.link(class, place, frames);
            self.link(class, place + 1, frames);
        }
    }

    /// Points what comes before `place` at the frame there, or ends the list if there is none.
    fn link(&mut self, class: usize, place: usize, frames: &Words) {
        let list = &self.lists[class];
        let address = list.address(place, frames);
        match place.checked_sub(1) {
            Some(before) => frames.set(list.units[before].1 + header::NEXT, address),
            None => self.set_head(class, address),
        }
    }

    /// Gives a class its general function, if that has been compiled.
    fn install(&mut self, class: usize, watched: bool, frames: &Words) -> Result<(), Failure> {
        if let Some(general) = self.general.get(&(class, watched)) {
            self.lists[class].general = Some(self.functions.len());
            self.functions
                .push(Compiled { function: general.with_empty_lists()?, filled_lists: 0 });
            self.move_list(class, 0, frames);
        }
        Ok(())
    }

    /// Hands a class's list over to one `head` of the newest function.
    fn move_list(&mut self, class: usize, head: usize, frames: &Words) {
        self.set_head(class, 0);
        self.lists[class].head = Some((self.functions.len() - 1, head));
        self.set_head(class, self.lists[class].address(0, frames));
    }

    fn set_head(&mut self, class: usize, address: u64) {
        let Some((index, head)) = self.lists[class].head else {
            match address {
                0 => self.interpreted.remove(&class),
                _ => self.interpreted.insert(class),
            };
            return;
        };
        let Compiled { function, filled_lists } = &mut self.functions[index];
        let before = *filled_lists;
        *filled_lists =
            before + usize::from(address != 0) - usize::from(function.heads.get(head) != 0);
        function.heads.set(head, address);
        match (before, *filled_lists) {
            (0, 1) => self.calls.push((function.call(), index)),
            (1, 0) => self.calls.retain(|it| it.1 != index),
            _ => {}
        }
    }
}

impl ActiveList {
    /// The address of the frame at `place`, or 0 past the end.
    fn address(&self, place: usize, frames: &Words) -> u64 {
        self.units.get(place).map_or(0, |&(_, frame)| (frames.address() + 8 * frame) as u64)
    }
}
