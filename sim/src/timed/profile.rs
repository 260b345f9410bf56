//! Where the cycles of a call went.
//!
//! A profile covers as many cycles as are reported for the call, however that ended. A unit counts by its
//! state in each cycle, and a FIFO by what it holds at the end of each.

pub use events::EventProfiler;

mod events;
mod tally;

use allo_sim_ir::{Design, StreamId, UnitId};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use self::tally::Tallies;
use super::critical::Paths;
use super::observer::{CycleEvent, CycleObserver, States};

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub units: PrimaryMap<UnitId, UnitProfile>,
    pub streams: PrimaryMap<StreamId, StreamProfile>,
    /// The chain of waits that sets the total, summed by link. The cycles add up to those of the call.
    /// The links of the unit with the most cycles come first. It is empty unless the call finished.
    pub chain: Vec<Link>,
}

/// A unit's cycles in each state. It was idle in the rest of the call's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitProfile {
    pub busy: u64,
    pub starved: u64,
    pub blocked: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamProfile {
    pub depth: usize,
    pub tokens: u64,
    pub peak: usize,
    /// The stream's occupancy, summed over the cycles.
    pub token_cycles: u64,
    pub full: u64,
    pub empty: u64,
}

/// Cycles that one unit spent before it let another go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub unit: UnitId,
    pub handoff: Handoff,
    pub cycles: u64,
    /// How often the chain passes this way.
    pub count: u64,
}

/// How one unit let another go on. Each variant names the unit that waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Handoff {
    Token(StreamId, UnitId),
    Room(StreamId, UnitId),
    Start(UnitId),
    /// The last of the children finished, or the call did.
    Finish(Option<UnitId>),
}

pub(super) struct Profiler {
    streams: PrimaryMap<StreamId, StreamProfile>,
    states: States,
    units: Tallies,
    /// Each FIFO's occupancy, with the cycle from which it has held.
    fifos: SecondaryMap<StreamId, (usize, u64)>,
    paths: Paths,
}

impl Profiler {
    /// Starts a profile. `held` has the occupancy that each stream begins the call with.
    pub(super) fn new(
        design: &Design,
        depths: &[usize],
        held: impl Iterator<Item = (StreamId, usize)>,
    ) -> Self {
        let streams = depths.iter().map(|&depth| StreamProfile { depth, ..Default::default() });
        let mut fifos = SecondaryMap::with_default((0, 1));
        for (stream, tokens) in held {
            fifos[stream].0 = tokens;
        }
        let (units, paths) = (Tallies::new(design), Paths::new(design));
        Self { streams: streams.collect(), states: States::default(), units, fifos, paths }
    }

    pub(super) fn finish(mut self, cycles: u64) -> Profile {
        self.states.flush(&mut |cycle, unit, state| self.units.enter(cycle, unit, state));
        for stream in self.streams.keys() {
            self.hold_until(stream, cycles + 1);
            // A deadlock's count ends with its last move, before that shows in the FIFO.
            let peak = &mut self.streams[stream].peak;
            *peak = self.fifos[stream].0.max(*peak);
        }
        let units = self.units.before(cycles);
        Profile { units, streams: self.streams, chain: self.paths.chain() }
    }

    /// Puts or gets a token, which shows in the FIFO from the next cycle on.
    fn move_token(&mut self, stream: StreamId, is_put: bool, cycle: u64) {
        self.hold_until(stream, cycle + 1);
        self.units.note_move(cycle);
        self.streams[stream].tokens += u64::from(is_put);
        let held = &mut self.fifos[stream].0;
        *held = if is_put { *held + 1 } else { held.saturating_sub(1) };
    }

    /// Counts the occupancy in the cycles before `cycle`. Only one that holds for a cycle is a peak.
    fn hold_until(&mut self, stream: StreamId, cycle: u64) {
        let ((occupancy, since), profile) = (self.fifos[stream], &mut self.streams[stream]);
        let cycles = cycle.saturating_sub(since);
        if cycles > 0 {
            profile.peak = profile.peak.max(occupancy);
            profile.token_cycles += cycles * occupancy as u64;
            profile.full += if occupancy == profile.depth { cycles } else { 0 };
            profile.empty += if occupancy == 0 { cycles } else { 0 };
            self.fifos[stream].1 = cycle;
        }
    }
}

impl CycleObserver for Profiler {
    fn cycle(&mut self, cycle: u64, events: &[(UnitId, CycleEvent<'_>)]) {
        self.paths.cycle(cycle, events, &self.states);
        self.states.update(cycle, events, |at, unit, state| self.units.enter(at, unit, state));
        for &(_, event) in events {
            match event {
                CycleEvent::Put(stream, _) => self.move_token(stream, true, cycle),
                CycleEvent::Get(stream) => self.move_token(stream, false, cycle),
                _ => {}
            }
        }
    }
}
