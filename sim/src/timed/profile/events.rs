//! The profile of hardware that tells only of its [`Event`]s, as RTL does.
//!
//! Those do not say where a unit waits. It is taken to have waited for the stream that was the last to become
//! ready, of those that it uses as it goes on.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, StreamId, UnitId};
use allo_sim_testbench::{Event, UnitState, Watcher};
use cranelift_entity::SecondaryMap;

use super::tally::Span;
use super::{Profile, Profiler};
use crate::timed::observer::{CycleEvent, States};

pub struct EventProfiler {
    /// A profile for each call that has ended.
    profiles: Vec<Profile>,
    design: Design,
    netlist: Netlist,
    profiler: Profiler,
    /// The cycle whose events are being gathered.
    cycle: u64,
    states: Vec<(UnitId, UnitState)>,
    /// Each stream that moves a token, and whether that is put.
    moves: Vec<(StreamId, bool)>,
    /// The first cycle in which the consumer's and the producer's end could move again, after each last could not.
    ready_since: SecondaryMap<StreamId, [u64; 2]>,
    /// The cycle after the top's last, once that has finished. A process may go on, which is no part of the
    /// call's cycles.
    end: Option<u64>,
}

impl EventProfiler {
    /// The streams of `design` must have the hardware's depths, and start empty.
    pub fn new(design: &Design) -> Self {
        Self {
            profiles: Vec::new(),
            design: design.clone(),
            netlist: Netlist::of(design),
            profiler: begin(design, std::iter::empty()),
            cycle: 0,
            states: Vec::new(),
            moves: Vec::new(),
            ready_since: SecondaryMap::new(),
            end: None,
        }
    }

    /// The profiles so far. The streams are then empty again.
    pub fn take(&mut self) -> Vec<Profile> {
        self.profiler = begin(&self.design, std::iter::empty());
        std::mem::take(&mut self.profiles)
    }

    fn commit(&mut self) {
        let (mut states, moves) =
            (std::mem::take(&mut self.states), std::mem::take(&mut self.moves));
        states.sort_by_key(|&(unit, _)| unit);
        if self.end.is_none() {
            self.start_and_finish(&states);
        }
        if self.end.is_none() {
            self.hand_over(&moves);
            for &(unit, state) in &states {
                self.profiler.units.enter(self.cycle, unit, state);
            }
        }
        for (stream, is_put) in moves {
            let (held, depth) = (self.profiler.fifos[stream].0, self.design.streams[stream].depth);
            if held == if is_put { 0 } else { depth } {
                self.ready_since[stream][usize::from(!is_put)] = self.cycle + 1;
            }
            self.profiler.move_token(stream, is_put, self.end.unwrap_or(self.cycle));
        }
    }

    /// A unit whose state changes in this cycle was started, or finished, in the one before.
    fn start_and_finish(&mut self, states: &[(UnitId, UnitState)]) {
        let Some(before) = self.cycle.checked_sub(1) else { return };
        let Profiler { units, paths, .. } = &mut self.profiler;
        let is_at_work = |unit: &UnitId| units.current(*unit).state != UnitState::Idle;
        let idle = states.iter().filter(|it| it.1 == UnitState::Idle).map(|it| it.0);
        self.end = idle.clone().any(|unit| unit == Design::TOP).then_some(self.cycle);
        let finished: Vec<UnitId> = match self.end.is_some() {
            true => self.design.units.keys().filter(is_at_work).collect(),
            false => idle.collect(),
        };
        let finishes = finished.iter().rev().map(|&unit| (unit, CycleEvent::Finish));
        paths.cycle(before, &Vec::from_iter(finishes), &States::default());
        if self.end.is_none() {
            let starts =
                states.iter().filter(|it| !is_at_work(&it.0)).map(|it| (it.0, CycleEvent::Start));
            paths.cycle(before, &Vec::from_iter(starts), &States::default());
        }
    }

    fn hand_over(&mut self, moves: &[(StreamId, bool)]) {
        let Profiler { units, paths, .. } = &mut self.profiler;
        let (mut events, mut awaited) = (Vec::new(), Vec::new());
        for &(stream, is_put) in moves {
            let uses = &self.netlist.streams[stream];
            let users =
                if is_put { &uses.producers } else { &uses.consumers }.iter().map(|it| it.0);
            let Some(unit) = users.min_by_key(|&unit| units.current(unit).state == UnitState::Idle)
            else {
                continue;
            };
            events.push((
                unit,
                if is_put { CycleEvent::Put(stream, &[]) } else { CycleEvent::Get(stream) },
            ));
            let (Span { state, since, .. }, ready) =
                (units.current(unit), self.ready_since[stream][usize::from(is_put)]);
            if state == if is_put { UnitState::Blocked } else { UnitState::Starved }
                && ready > since
            {
                awaited.push((unit, std::cmp::Reverse(ready), stream, is_put));
            }
        }
        awaited.sort_unstable();
        awaited.dedup_by_key(|it| it.0);
        awaited.into_iter().for_each(|(_, _, stream, is_put)| paths.note_wait(stream, is_put));
        paths.cycle(self.cycle, &events, &States::default());
    }
}

impl Watcher for EventProfiler {
    fn event(&mut self, cycle: u64, event: Event<'_>) {
        if cycle != self.cycle {
            self.commit();
            self.cycle = cycle;
        }
        match event {
            Event::Put(stream, _) => self.moves.push((stream, true)),
            Event::Get(stream) => self.moves.push((stream, false)),
            Event::State(unit, state) => self.states.push((unit, state)),
        }
    }

    fn end_call(&mut self, cycles: u64) {
        self.commit();
        let held = self.profiler.fifos.iter().map(|(stream, &(tokens, _))| (stream, tokens));
        let next = begin(&self.design, held);
        self.profiles.push(std::mem::replace(&mut self.profiler, next).finish(cycles));
        (self.cycle, self.ready_since, self.end) = Default::default();
    }
}

fn begin(design: &Design, held: impl Iterator<Item = (StreamId, usize)>) -> Profiler {
    let depths: Vec<usize> = design.streams.values().map(|stream| stream.depth).collect();
    Profiler::new(design, &depths, held)
}
