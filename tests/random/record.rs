//! What a back end did in one call, in a form that can be compared with any other's.

use allo_sim_ir::eval::decode_float;
use allo_sim_ir::{Bits, Data, Design, StreamId, Type, UnitId};
use allo_sim_testbench::{Event, UnitState, Watcher};

pub(super) struct Record {
    /// Why the call did not finish.
    pub(super) trouble: Option<String>,
    pub(super) arguments: Vec<Data>,
    /// Absent if the back end runs a design with other streams.
    pub(super) tokens: Option<u64>,
    /// Absent if the back end has no clock, or was stalled at random.
    pub(super) cycles: Option<u64>,
    /// The events in sorted order, if the call was watched.
    pub(super) events: Option<Vec<(u64, LoggedEvent)>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LoggedEvent {
    Put(StreamId, Vec<u64>),
    Get(StreamId),
    State(UnitId, &'static str),
}

pub(super) struct Log<'a> {
    design: &'a Design,
    current: Vec<(u64, LoggedEvent)>,
    pub(super) calls: Vec<Vec<(u64, LoggedEvent)>>,
}

impl Record {
    /// The first way in which this is not `wanted`.
    pub(super) fn difference(&self, wanted: &Self) -> Option<String> {
        if let (Some(found), Some(due)) = (&self.events, &wanted.events) {
            // Each proves a hang in its own time.
            let is_stuck = self.trouble.is_some() && wanted.trouble.is_some();
            let end = if is_stuck { self.cycles.min(wanted.cycles) } else { None };
            let until = |it: &&(u64, LoggedEvent)| end.is_none_or(|end| it.0 < end);
            let [found, due] = [found, due].map(|it| it.iter().take_while(until).map(Some));
            let mut pairs = found.chain([None]).zip(due.chain([None]));
            if let Some((found, due)) = pairs.find(|it| it.0 != it.1) {
                return Some(format!("it has the event {found:x?} for {due:x?}, in hexadecimal"));
            }
        }
        let differs = |what: &str, found: u64, due: u64| {
            (found != due).then(|| format!("it has {found} {what} for {due}"))
        };
        let [found, due] = [self, wanted].map(|it| it.trouble.as_deref().unwrap_or("finishes"));
        if self.trouble.is_some() != wanted.trouble.is_some() {
            return Some(format!("its ending is `{found}` for `{due}`"));
        }
        let cycles = self.cycles.zip(wanted.cycles).filter(|_| self.trouble.is_none());
        let mut arguments = self.arguments.iter().zip(&wanted.arguments).enumerate();
        let element = arguments.find_map(|(argument, (found, due))| {
            let is_same =
                |a: &Bits, b: &Bits| a == b || [a, b].iter().all(|it| is_nan(it, due.ty()));
            let mut pairs = (found != due).then(|| found.iter().zip(due.iter()).enumerate())?;
            let (index, (a, b)) = pairs.find(|(_, (a, b))| !is_same(a, b))?;
            let [a, b] = [a, b].map(|it| it.unsigned());
            Some(format!("arg{argument}[{index}] is {a:#x} for {b:#x}"))
        });
        element
            .or_else(|| {
                differs("arguments", self.arguments.len() as u64, wanted.arguments.len() as u64)
            })
            .or_else(|| {
                self.tokens
                    .zip(wanted.tokens)
                    .and_then(|(found, due)| differs("tokens", found, due))
            })
            .or_else(|| cycles.and_then(|(found, due)| differs("cycles", found, due)))
    }
}

impl<'a> Log<'a> {
    pub(super) fn new(design: &'a Design) -> Self {
        Self { design, current: Vec::new(), calls: Vec::new() }
    }
}

impl Watcher for Log<'_> {
    fn event(&mut self, cycle: u64, event: Event<'_>) {
        let logged = match event {
            Event::Put(stream, words) => {
                let ty = self.design.streams[stream].ty;
                LoggedEvent::Put(stream, words.iter().map(|&it| one_nan(it, ty)).collect())
            }
            Event::Get(stream) => LoggedEvent::Get(stream),
            Event::State(unit, UnitState::Idle) => LoggedEvent::State(unit, "idle"),
            Event::State(unit, UnitState::Busy) => LoggedEvent::State(unit, "busy"),
            Event::State(unit, UnitState::Starved) => LoggedEvent::State(unit, "starved"),
            Event::State(unit, UnitState::Blocked) => LoggedEvent::State(unit, "blocked"),
        };
        self.current.push((cycle, logged));
    }

    fn end_call(&mut self, _: u64) {
        self.current.sort();
        self.calls.push(std::mem::take(&mut self.current));
    }
}

/// The sign and payload of a NaN are not specified.
fn is_nan(bits: &Bits, ty: Type) -> bool {
    matches!(ty, Type::Float(format) if decode_float(bits, format).is_nan())
}

/// Fills each NaN that is packed in `word` with ones.
fn one_nan(word: u64, ty: Type) -> u64 {
    let ones = u64::MAX >> (64 - ty.width().min(64));
    let places = (0..64).step_by(ty.width() as usize);
    places
        .filter(|at| is_nan(&(word >> at & ones).into(), ty))
        .fold(word, |word, at| word | ones << at)
}
