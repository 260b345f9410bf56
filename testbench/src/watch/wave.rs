//! The signals of a waveform, as they follow from events. One nanosecond is one cycle.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io;

use allo_sim_ir::{Design, Name};

use super::dump::{Dump, Kind, Scope, Signal, WaveFormat};
use super::recorder::Cycle;
use super::signals::VariableSignals;
use super::{Selection, UnitState};

/// Signal 0 is the number of the call. Then come those of each unit, of each stream and of each variable.
const UNIT_SIGNALS: [&str; 4] = ["state", "busy", "starved", "blocked"];
const STREAM_SIGNALS: [&str; 6] = ["data", "valid", "ready", "occupancy", "put", "get"];

pub struct Waveform {
    dump: Dump,
    units: usize,
    fifos: Vec<FifoContents>,
    variables: Vec<VariableSignals>,
    /// When the call's cycle 0 is.
    origin: u64,
    /// The time at which signals are being set.
    now: u64,
    /// The streams that had a strobe at that time, whose effect shows at the next.
    strobed: Vec<usize>,
}

struct FifoContents {
    depth: usize,
    /// The number of words in a token.
    words: usize,
    held: VecDeque<u64>,
}

impl Waveform {
    pub fn new(
        design: &Design,
        selection: &Selection,
        format: WaveFormat,
        file: File,
    ) -> io::Result<Self> {
        let mut top = Scope::default();
        let mut count = 0;
        let mut declare = |name: Option<&Name>, names: &[&'static str], widths: &[u32]| {
            let scope = scope_of(&mut top, name);
            for (&name, &width) in names.iter().zip(widths) {
                scope.signals.push(Signal {
                    index: count,
                    name: name.into(),
                    width,
                    kind: Kind::Bits,
                });
                count += 1;
            }
        };
        declare(None, &["call"], &[32]);
        for &id in &selection.units {
            let name = Some(&design.units[id].name).filter(|_| id != Design::TOP);
            declare(name, &UNIT_SIGNALS, &[2, 1, 1, 1]);
        }
        let mut fifos = Vec::new();
        for stream in selection.streams.iter().map(|&id| &design.streams[id]) {
            let (width, depth) = (stream.bits().max(1) as u32, stream.depth);
            let widths = [width, 1, 1, depth.max(1).ilog2() + 1, 1, 1];
            declare(Some(&stream.name), &STREAM_SIGNALS, &widths);
            fifos.push(FifoContents {
                depth,
                words: width.div_ceil(64) as usize,
                held: VecDeque::new(),
            });
        }
        let mut variables = Vec::new();
        for variable in &selection.variables {
            let unit =
                Some(&design.units[variable.unit].name).filter(|_| variable.unit != Design::TOP);
            // A variable may have the name of one of its unit's own signals.
            let scope = scope_of(&mut top, unit).scopes.entry("variables".into()).or_default();
            variables.push(VariableSignals::new(variable, |name, width, kind| {
                scope.signals.push(Signal { index: count, name, width, kind });
                count += 1;
                count - 1
            }));
        }
        let scopes = BTreeMap::from([(design.units[Design::TOP].function.clone(), top)]);
        let dump = Dump::new(format, file, &Scope { scopes, signals: Vec::new() }, count)?;
        let units = selection.units.len();
        let mut wave =
            Self { dump, units, fifos, variables, origin: 0, now: 0, strobed: Vec::new() };
        (0..wave.fifos.len()).for_each(|place| wave.show_fifo(place));
        Ok(wave)
    }

    pub(super) fn begin_call(&mut self, number: usize) -> io::Result<()> {
        self.dump.set(0, Some(&[number as u64]));
        (0..self.units).for_each(|place| self.show_state(place, UnitState::Idle));
        Ok(())
    }

    pub(super) fn cycle(&mut self, cycle: u64, events: &Cycle) -> io::Result<()> {
        self.advance(self.origin + cycle)?;
        for &(place, state) in &events.states {
            self.show_state(place, state);
        }
        for &place in &events.streams {
            let (strobes, first) = (&events.strobes[place], self.first_of_stream(place));
            self.dump.set(first + 4, Some(&[strobes.put.into()]));
            self.dump.set(first + 5, Some(&[strobes.get.into()]));
            let FifoContents { words, held, .. } = &mut self.fifos[place];
            if strobes.get {
                held.drain(..held.len().min(*words));
            }
            if strobes.put {
                held.extend(&strobes.token);
            }
        }
        for assignment in &events.assignments {
            self.variables[assignment.variable].show(assignment, &mut self.dump);
        }
        self.strobed.extend(&events.streams);
        Ok(())
    }

    pub(super) fn end_call(&mut self, last_cycle: u64) -> io::Result<()> {
        self.origin += last_cycle + 1;
        self.advance(self.origin)
    }

    /// The file goes on for a cycle after the last call, so that viewers show how that ended.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.advance(self.now + 1)?;
        self.dump.finish(self.now)
    }

    fn advance(&mut self, time: u64) -> io::Result<()> {
        while self.now < time {
            self.dump.write_changes(self.now)?;
            self.now = if self.strobed.is_empty() { time } else { self.now + 1 };
            while let Some(place) = self.strobed.pop() {
                self.show_fifo(place);
            }
        }
        Ok(())
    }

    fn show_state(&mut self, place: usize, state: UnitState) {
        let first = 1 + place * UNIT_SIGNALS.len();
        self.dump.set(first, Some(&[state as u64]));
        for flag in [UnitState::Busy, UnitState::Starved, UnitState::Blocked] {
            self.dump.set(first + flag as usize, Some(&[(state == flag).into()]));
        }
    }

    /// Shows what a FIFO holds, with its strobes low.
    fn show_fifo(&mut self, place: usize) {
        let first = self.first_of_stream(place);
        let FifoContents { depth, words, held } = &mut self.fifos[place];
        let occupancy = held.len() / *words;
        if held.as_slices().0.len() < *words {
            held.make_contiguous();
        }
        self.dump.set(first, held.as_slices().0.get(..*words));
        let rest = [(occupancy > 0).into(), (occupancy < *depth).into(), occupancy as u64, 0, 0];
        (first + 1..).zip(rest).for_each(|(signal, value)| self.dump.set(signal, Some(&[value])));
    }

    fn first_of_stream(&self, place: usize) -> usize {
        1 + self.units * UNIT_SIGNALS.len() + place * STREAM_SIGNALS.len()
    }
}

/// The scope of a unit or stream, or with no name that of the top.
fn scope_of<'a>(top: &'a mut Scope, name: Option<&Name>) -> &'a mut Scope {
    let path = name.into_iter().flat_map(|name| name.path.split('/'));
    path.fold(top, |scope, part| scope.scopes.entry(part.into()).or_default())
}
