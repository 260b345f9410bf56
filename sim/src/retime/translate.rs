//! Turns the cues of a unit's path into actions.
//!
//! A pipeline that stalls holds every stage while one waits. So its moves come in a fixed order of *ticks*,
//! which are the cycles in which it is not held, and an iteration leaves moves *in flight* for the ticks of
//! later ones. A log is translated by an automaton whose state is what is in flight, and which is built as
//! far as the log leads.

use allo_sim_ir::UnitId;
use allo_sim_schedule::{Cue, Mark, Move, Payload, SegmentId, Timetable};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::grammar::{Action, Body, End, Forking, Grammar, Item, Rule, append};
use super::repeats::Folder;
use super::{Numbering, Order};

/// A path with more different steps than this is given up.
const MOST_TRANSITIONS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Translator<'a> {
    pub(super) unit: UnitId,
    pub(super) timetables: &'a PrimaryMap<SegmentId, Timetable>,
    pub(super) numbering: Numbering,
    pub(super) order: Order,
}

/// Translates one unit's log.
pub(super) struct Automaton<'a> {
    translator: Translator<'a>,
    marks: &'a [Mark],
    states: Vec<State>,
    numbers: FxHashMap<State, usize>,
    state: usize,
    /// For a state and a token without its count, what is done and the next state.
    transitions: FxHashMap<(usize, u64), (Option<Rule>, usize)>,
    pub(super) path: Folder,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// Each move with its tick, counted from the next.
    in_flight: Vec<(u32, End)>,
    /// The guards that have been given for the next visit that has any.
    guards: Vec<bool>,
}

struct Writer<'a> {
    translator: Translator<'a>,
    grammar: &'a mut Grammar,
    state: State,
    items: Vec<Item>,
    /// The actions that follow the items.
    actions: Vec<Action>,
}

impl Translator<'_> {
    /// The rule for a whole run of the unit, unless it does nothing.
    pub(super) fn fixed(self, grammar: &mut Grammar, cues: &[Cue]) -> Option<Rule> {
        self.translate(grammar, State::default(), cues).0
    }

    fn translate(self, grammar: &mut Grammar, state: State, cues: &[Cue]) -> (Option<Rule>, State) {
        let (items, actions) = Default::default();
        let mut writer = Writer { translator: self, grammar, state, items, actions };
        cues.iter().for_each(|cue| writer.cue(cue));
        writer.close();
        let Writer { grammar, items, state, .. } = writer;
        let rule = match grammar.summary(&items) {
            _ if items.is_empty() => None,
            Some(summary) => Some(grammar.terminal(summary)),
            None => Some(grammar.sequence(items)),
        };
        (rule, state)
    }
}

impl<'a> Automaton<'a> {
    pub(super) fn new(translator: Translator<'a>, marks: &'a [Mark]) -> Self {
        let (states, numbers) = (vec![State::default()], [(State::default(), 0)].into_iter());
        let (transitions, path) = Default::default();
        Self { translator, marks, states, numbers: numbers.collect(), state: 0, transitions, path }
    }

    /// Returns nothing if the path is given up.
    pub(super) fn read(&mut self, grammar: &mut Grammar, tokens: &[u64]) -> Option<()> {
        for same in tokens.chunk_by(|a, b| a == b) {
            let (mut token, mut times) = (same[0], same.len() as u64);
            let number = token % (1 << Mark::NUMBER_BITS);
            let mark = &self.marks[number as usize];
            if mark.payload == Payload::Count {
                (token, times) = (number, times * (token >> Mark::NUMBER_BITS));
            }
            while times > 0 {
                let (rule, next) = match self.transitions.get(&(self.state, token)) {
                    Some(&known) => known,
                    None => self.add_transition(grammar, mark, token)?,
                };
                let taken = if next == self.state { times } else { 1 };
                if let Some(rule) = rule {
                    self.path.push(grammar, rule, taken);
                }
                (self.state, times) = (next, times - taken);
            }
        }
        Some(())
    }

    fn add_transition(
        &mut self,
        grammar: &mut Grammar,
        mark: &Mark,
        token: u64,
    ) -> Option<(Option<Rule>, usize)> {
        let mut state = self.states[self.state].clone();
        if let Payload::Guards(count) = mark.payload {
            state.guards.extend((0..count).map(|bit| token >> Mark::NUMBER_BITS >> bit & 1 == 1));
        }
        let (rule, state) = self.translator.translate(grammar, state, &mark.cues);
        let next = *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() - 1
        });
        self.transitions.insert((self.state, token), (rule, next));
        (self.transitions.len() <= MOST_TRANSITIONS).then_some((rule, next))
    }
}

impl Writer<'_> {
    fn cue(&mut self, cue: &Cue) {
        let Translator { unit, timetables, numbering, order } = self.translator;
        let count = |counter, gain, clock| Action::Count { counter, gain, clock };
        match *cue {
            Cue::Start => self.actions.extend(numbering.start(unit, false).map(Action::Move)),
            Cue::Finish => match numbering.finish(unit, true) {
                Some(end) => self.actions.push(Action::Move(end)),
                None => self.pass(1),
            },
            Cue::Run(ref units) => {
                let starts = units.iter().filter_map(|&it| numbering.start(it, true));
                self.actions.extend(starts.map(Action::Move));
                self.pass(1);
                let finishes = units.iter().filter_map(|&it| numbering.finish(it, false));
                self.actions.extend(finishes.map(Action::Move));
            }
            Cue::Visit(id) => self.visit(&timetables[id]),
            Cue::Drain(id) if order == Order::Hardware => {
                let Timetable { depth, ii, .. } = timetables[id];
                self.ticks(depth - ii.unwrap_or(depth), true);
            }
            Cue::Drain(_) => {}
            Cue::Enter(place) => {
                let it = Numbering::counters(place);
                self.actions.extend([count(it.runs, 1, 0), count(it.cycles, 0, -1)]);
            }
            Cue::Test(place) => self.actions.push(count(Numbering::counters(place).tests, 1, 0)),
            Cue::Leave(place) => self.actions.push(count(Numbering::counters(place).cycles, 0, 1)),
            Cue::Fork => self.actions.push(Action::Fork(Forking::Begin)),
            Cue::Branch => self.actions.push(Action::Fork(Forking::Branch)),
            Cue::Join => self.actions.push(Action::Fork(Forking::Join)),
            Cue::Repeat(ref cues, times) => self.repeat(cues, times),
        }
    }

    /// Once a round leaves in flight what it found there, every later round is the same.
    fn repeat(&mut self, cues: &[Cue], mut times: u64) {
        while times > 0 {
            let (rule, next) = self.translator.translate(self.grammar, self.state.clone(), cues);
            let taken = if next == self.state { times } else { 1 };
            match rule.map(|rule| (rule, self.grammar.rules[rule].clone())) {
                Some((_, Body::Actions(first) | Body::Linear(first))) if taken == 1 => {
                    self.actions.extend(self.grammar.actions_from(first));
                }
                Some((rule, _)) => {
                    self.close();
                    append(&mut self.items, rule, taken);
                }
                None => {}
            }
            (self.state, times) = (next, times - taken);
        }
    }

    fn visit(&mut self, timetable: &Timetable) {
        let has_guards = timetable.moves.iter().any(|it| it.guard.is_some());
        let guards = if has_guards { std::mem::take(&mut self.state.guards) } else { Vec::new() };
        let made = timetable.moves.iter().filter(|it| it.guard.is_none_or(|guard| guards[guard]));
        let end = |it: &Move| End { fifo: it.stream.as_u32(), is_put: it.is_put };
        if self.translator.order == Order::Program {
            // The clock means nothing here, but a repeat is skipped only as it advances.
            self.pass(1);
            return self.actions.extend(made.map(|it| Action::Move(end(it))));
        }
        self.state.in_flight.extend(made.map(|it| (it.stage, end(it))));
        self.state.in_flight.sort_by_key(|&(tick, _)| tick);
        self.ticks(timetable.ii.unwrap_or(timetable.depth), timetable.acts_together);
    }

    /// Lets so many ticks go by, with their moves.
    fn ticks(&mut self, count: u32, acts_together: bool) {
        let in_flight = &mut self.state.in_flight;
        let due = in_flight.partition_point(|&(tick, _)| tick < count);
        let (due, mut passed) = (Vec::from_iter(in_flight.drain(..due)), 0);
        in_flight.iter_mut().for_each(|(tick, _)| *tick -= count);
        for moves in due.chunk_by(|a, b| a.0 == b.0 && acts_together) {
            let (&(tick, last), others) = moves.split_last().expect("a chunk is not empty");
            self.pass(tick + 1 - passed);
            self.actions.extend(others.iter().map(|it| Action::Await(it.1)));
            self.actions.push(Action::Move(last));
            self.actions.extend(others.iter().map(|it| Action::Move(it.1)));
            passed = tick + 1;
        }
        self.pass(count - passed);
    }

    fn pass(&mut self, cycles: u32) {
        match self.actions.last_mut() {
            Some(Action::Pass(earlier)) => *earlier += u64::from(cycles),
            _ if cycles > 0 => self.actions.push(Action::Pass(cycles.into())),
            _ => {}
        }
    }

    fn close(&mut self) {
        if !self.actions.is_empty() {
            let rule = self.grammar.terminal(std::mem::take(&mut self.actions));
            append(&mut self.items, rule, 1);
        }
    }
}
