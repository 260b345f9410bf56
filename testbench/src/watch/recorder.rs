//! Gathers events into whole cycles, and hands those to the waveform and the token log.

use std::collections::VecDeque;
use std::io;

use allo_sim_ir::transform::Variable;
use allo_sim_ir::{Design, StreamId, UnitId};

use super::{Assignment, Event, TokenLog, UnitState, Watcher, Waveform};

/// What is recorded, each in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub units: Vec<UnitId>,
    pub streams: Vec<StreamId>,
    pub variables: Vec<Variable>,
}

/// Writes a run to files as it happens. Memory use is that of the FIFOs and of some buffers, however long
/// the run.
pub struct Recorder {
    writers: Writers,
    /// For each unit and stream of the design, its place in the selection.
    unit_places: Vec<Option<usize>>,
    stream_places: Vec<Option<usize>>,
    gathered: Cycle,
    /// The cycle that is being gathered, once the call has had an event.
    cycle: Option<u64>,
    /// The number of the next call, and of those known to follow it.
    numbers: VecDeque<usize>,
    calls: usize,
}

struct Writers {
    wave: Option<Waveform>,
    log: Option<TokenLog>,
    /// The first error, after which nothing more is written.
    error: Option<RecordError>,
}

#[derive(Debug)]
pub enum RecordError {
    Wave(io::Error),
    Log(io::Error),
}

/// What happens in one cycle. Units and streams go by their places in the [`Selection`].
pub(super) struct Cycle {
    pub(super) strobes: Vec<Strobes>,
    /// The streams that have a strobe.
    pub(super) streams: Vec<usize>,
    pub(super) states: Vec<(usize, UnitState)>,
    /// Those of one variable are in program order.
    pub(super) assignments: Vec<Assignment>,
}

#[derive(Clone, Default)]
pub(super) struct Strobes {
    pub(super) put: bool,
    pub(super) get: bool,
    /// What is put, in exactly as many words as its width needs.
    pub(super) token: Vec<u64>,
}

impl Selection {
    /// Every unit and stream. Variables are recorded only if they are named.
    pub fn all(design: &Design) -> Self {
        let (units, streams) = (design.units.keys().collect(), design.streams.keys().collect());
        Self { units, streams, variables: Vec::new() }
    }
}

impl Recorder {
    /// Both writers must have been made for `selection`.
    pub fn new(
        design: &Design,
        selection: &Selection,
        wave: Option<Waveform>,
        log: Option<TokenLog>,
    ) -> Self {
        let Selection { units, streams, .. } = selection;
        let strobes = |&id: &StreamId| {
            let words = design.streams[id].bits().div_ceil(64).max(1);
            Strobes { token: vec![0; words as usize], ..Strobes::default() }
        };
        let strobes = streams.iter().map(strobes).collect();
        let stream_places = design.streams.keys().map(|id| streams.binary_search(&id).ok());
        Self {
            writers: Writers { wave, log, error: None },
            unit_places: design.units.keys().map(|id| units.binary_search(&id).ok()).collect(),
            stream_places: stream_places.collect(),
            gathered: Cycle {
                strobes,
                streams: Vec::new(),
                states: Vec::new(),
                assignments: Vec::new(),
            },
            cycle: None,
            numbers: VecDeque::new(),
            calls: 0,
        }
    }

    /// Gives the numbers of the calls that come next. Otherwise calls are counted from 0.
    pub fn number_calls(&mut self, numbers: &[usize]) {
        self.numbers = numbers.iter().copied().collect();
    }

    /// Records a write to a variable, among the events of its cycle.
    pub fn assign(&mut self, cycle: u64, assignment: Assignment) {
        if self.cycle != Some(cycle) {
            self.advance(cycle);
        }
        self.gathered.assignments.push(assignment);
    }

    /// Whether any call has begun.
    pub fn has_calls(&self) -> bool {
        self.calls > 0
    }

    /// Whether a write has failed, so that nothing more is recorded.
    pub fn has_failed(&self) -> bool {
        self.writers.error.is_some()
    }

    /// A call that has not ended is taken to end with its last event.
    pub fn finish(mut self) -> Result<(), RecordError> {
        if let Some(cycle) = self.cycle {
            self.end_call(cycle);
        }
        let Writers { wave, log, error } = self.writers;
        error.map_or(Ok(()), Err)?;
        wave.map_or(Ok(()), Waveform::finish).map_err(RecordError::Wave)?;
        log.map_or(Ok(()), TokenLog::finish).map_err(RecordError::Log)
    }

    fn advance(&mut self, cycle: u64) {
        match self.cycle.replace(cycle) {
            Some(last) => self.commit(last),
            None => {
                let number = self.numbers.pop_front().unwrap_or(self.calls);
                self.calls += 1;
                self.writers.write(|wave| wave.begin_call(number), |log| log.begin_call(number));
            }
        }
    }

    fn commit(&mut self, cycle: u64) {
        let gathered = &mut self.gathered;
        gathered.streams.sort_unstable();
        gathered.states.sort_by_key(|change| change.0);
        self.writers.write(|wave| wave.cycle(cycle, gathered), |log| log.cycle(cycle, gathered));
        for place in gathered.streams.drain(..) {
            let strobes = &mut gathered.strobes[place];
            (strobes.put, strobes.get) = (false, false);
        }
        gathered.states.clear();
        gathered.assignments.clear();
    }
}

impl Writers {
    fn write(
        &mut self,
        wave: impl FnOnce(&mut Waveform) -> io::Result<()>,
        log: impl FnOnce(&mut TokenLog) -> io::Result<()>,
    ) {
        if self.error.is_none() {
            let wave = self.wave.as_mut().map_or(Ok(()), wave).map_err(RecordError::Wave);
            let log = || self.log.as_mut().map_or(Ok(()), log).map_err(RecordError::Log);
            self.error = wave.and_then(|()| log()).err();
        }
    }
}

impl Watcher for Recorder {
    fn event(&mut self, cycle: u64, event: Event<'_>) {
        let place = match event {
            Event::Put(id, _) | Event::Get(id) => self.stream_places[id.as_u32() as usize],
            Event::State(id, _) => self.unit_places[id.as_u32() as usize],
        };
        let Some(place) = place else { return };
        if self.cycle != Some(cycle) {
            self.advance(cycle);
        }
        match event {
            Event::Put(_, token) => {
                let strobes = self.gathered.touch(place);
                strobes.put = true;
                let given = token.iter().copied().chain(std::iter::repeat(0));
                strobes.token.iter_mut().zip(given).for_each(|(word, given)| *word = given);
            }
            Event::Get(_) => self.gathered.touch(place).get = true,
            Event::State(_, state) => self.gathered.states.push((place, state)),
        }
    }

    fn end_call(&mut self, cycles: u64) {
        // Units settle into their waits after the last token has moved, which ends a deadlock's count.
        let last = self.cycle.unwrap_or(0).max(cycles);
        self.advance(last);
        self.cycle = None;
        self.writers.write(|wave| wave.end_call(last), TokenLog::end_call);
    }
}

impl Cycle {
    fn touch(&mut self, place: usize) -> &mut Strobes {
        let strobes = &mut self.strobes[place];
        if !(strobes.put || strobes.get) {
            self.streams.push(place);
        }
        strobes
    }
}
