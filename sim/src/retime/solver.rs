//! Gives every move its cycle. Each unit has a clock of its own, and follows its path until it needs a move
//! that another has yet to make. The order in which units do that changes no time.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use super::fifo::Fifo;
use super::grammar::{Action, Body, Clock, End, Grammar};

pub(super) struct Solver<'a> {
    grammar: &'a Grammar,
    pub(super) units: Vec<Cursor>,
    pub(super) fifos: Vec<Fifo>,
    pub(super) counters: Vec<u64>,
    /// A unit whose clock has reached this cycle rests at the end of its actions.
    pub(super) horizon: u64,
    /// The units that rest.
    pub(super) resting: Vec<u32>,
    ready: VecDeque<u32>,
    /// The actions that have been carried out, which is the measure of cost.
    pub(super) work: u64,
    /// The work at which a run with skips is given up.
    pub(super) most_work: u64,
    /// True once a steady state has been found that only the end of some unit's path can end.
    pub(super) recurs: bool,
    measure: Measure,
    /// By FIFO, the cycle of each `get`, if those are measured.
    pub(super) gets: Vec<Vec<u32>>,
}

/// What a run finds besides its cycles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    Nothing,
    Peaks,
    Gets,
}

/// A unit's place on its path.
#[derive(Clone, Default)]
pub(super) struct Cursor {
    pub(super) clock: Clock,
    /// The items that it is in, the outermost first. There are none at the end of the path.
    pub(super) frames: SmallVec<[Frame; 4]>,
    /// The place in the grammar of its next action.
    pub(super) action: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The place of the item in the grammar.
    pub(super) item: usize,
    /// The end of the items of which it is one.
    pub(super) end: usize,
    /// The rounds of the item that are left, with the present one.
    pub(super) left: u32,
    /// The cycle at which the present round began.
    pub(super) began: u64,
    /// The cycles of the round before, or zero.
    pub(super) period: u64,
}

impl<'a> Solver<'a> {
    /// `paths` has the items of each unit.
    pub(super) fn new(
        grammar: &'a Grammar,
        paths: &[Range<usize>],
        fifos: Vec<Fifo>,
        counters: usize,
        measure: Measure,
    ) -> Self {
        let (mut counters, mut resting) = (vec![0; counters], Vec::new());
        let mut units = vec![Cursor::default(); paths.len()];
        for (index, (unit, items)) in units.iter_mut().zip(paths).enumerate() {
            if !items.is_empty() {
                unit.push(grammar, items);
                let has_actions =
                    unit.descend(grammar, &mut counters) || unit.end_round(grammar, &mut counters);
                resting.extend(has_actions.then_some(index as u32));
            }
        }
        let ready = VecDeque::new();
        let gets = vec![Vec::new(); if measure == Measure::Gets { fifos.len() } else { 0 }];
        Self {
            grammar,
            units,
            fifos,
            counters,
            horizon: 0,
            resting,
            ready,
            work: 0,
            most_work: u64::MAX,
            recurs: false,
            measure,
            gets,
        }
    }

    /// The latest clock.
    pub(super) fn cycles(&self) -> u64 {
        self.units.iter().map(|unit| unit.clock.now).max().unwrap_or(0)
    }

    /// The earliest clock of a unit that can go on. There is none once all have finished or are stuck.
    pub(super) fn next_cycle(&self) -> Option<u64> {
        self.resting.iter().map(|&unit| self.units[unit as usize].clock.now).min()
    }

    pub(super) fn is_over(&self) -> bool {
        self.resting.is_empty()
    }

    /// Runs every unit as far as it can go below a later horizon.
    pub(super) fn run_to(&mut self, horizon: u64) {
        self.horizon = horizon;
        self.work += self.resting.len() as u64;
        let is_due = |unit: &mut u32| self.units[*unit as usize].clock.now < horizon;
        self.ready.extend(self.resting.extract_if(.., is_due));
        while let Some(unit) = self.ready.pop_front() {
            self.run(unit);
        }
    }

    /// The end at which a unit waits, once the run is over.
    pub(super) fn awaited(&self, unit: usize) -> Option<End> {
        let cursor = &self.units[unit];
        match cursor.frames.last().map(|_| self.grammar.actions[cursor.action])? {
            Action::Await(end) | Action::Move(end) => Some(end),
            _ => None,
        }
    }

    /// The tests follow the usual order of actions. One `match` would be a jump through a table, which some
    /// processors guess wrong nearly every time.
    fn run(&mut self, unit: u32) {
        let Self { grammar, fifos, counters, ready, .. } = self;
        let (cursor, actions) = (&mut self.units[unit as usize], &grammar.actions[..]);
        loop {
            let (mut now, mut next) = (cursor.clock.now, cursor.action);
            let is_stuck = 'actions: loop {
                if let Action::Pass(cycles) = actions[next] {
                    (now, next) = (now + cycles, next + 1);
                }
                let first = next;
                while let action @ (Action::Await(end) | Action::Move(end)) = actions[next] {
                    let fifo = &mut fifos[end.fifo as usize];
                    let Some(cycle) = fifo.ready(end.is_put) else {
                        fifo.waiter = Some(unit);
                        break 'actions true;
                    };
                    (now, next) = (now.max(cycle), next + 1);
                    if matches!(action, Action::Move(_)) {
                        if self.measure == Measure::Peaks {
                            fifo.measure(end.is_put, now);
                        } else if self.measure == Measure::Gets && !end.is_put {
                            self.gets[end.fifo as usize].push(now as u32);
                        }
                        fifo.commit(end.is_put, now);
                        if let Some(waiter) = fifo.waiter.take() {
                            ready.push_back(waiter);
                        }
                    }
                }
                if next == first || !matches!(actions[next], Action::Pass(_)) {
                    break false;
                }
            };
            self.work += (next - cursor.action + 1) as u64;
            (cursor.clock.now, cursor.action) = (now, next);
            if is_stuck {
                return;
            } else if !matches!(actions[next], Action::Return) {
                cursor.keep_books(actions, counters);
            } else if !cursor.end_round(grammar, counters) {
                return;
            } else if cursor.clock.now >= self.horizon {
                return self.resting.push(unit);
            }
        }
    }
}

impl Cursor {
    /// Carries out the next actions, as long as those are counts and forks.
    #[inline(never)]
    fn keep_books(&mut self, actions: &[Action], counters: &mut [u64]) {
        loop {
            match actions[self.action] {
                Action::Count { counter, gain, clock } => {
                    let counter = &mut counters[counter as usize];
                    *counter = self.clock.count(*counter, gain, clock);
                }
                Action::Fork(step) => _ = self.clock.follow(step),
                _ => return,
            }
            self.action += 1;
        }
    }

    /// Ends a round of the innermost item, and finds the next actions. Returns false at the end of the path.
    #[inline]
    fn end_round(&mut self, grammar: &Grammar, counters: &mut [u64]) -> bool {
        while let Some(frame) = self.frames.last_mut() {
            // A fork may have set the clock back.
            frame.period = self.clock.now.saturating_sub(frame.began);
            (frame.began, frame.left) = (self.clock.now, frame.left - 1);
            if frame.left == 0 {
                frame.item += 1;
                if frame.item == frame.end {
                    self.frames.pop();
                    continue;
                }
                (frame.left, frame.period) = (grammar.items[frame.item].count, 0);
            }
            if self.descend(grammar, counters) {
                return true;
            }
        }
        false
    }

    /// Begins a round of the innermost item. Returns false if that leads to a linear rule, all of whose
    /// rounds are then carried out at once.
    #[inline]
    fn descend(&mut self, grammar: &Grammar, counters: &mut [u64]) -> bool {
        while let Some(frame) = self.frames.last_mut() {
            match &grammar.rules[grammar.items[frame.item].rule] {
                Body::Items(items) => self.push(grammar, items),
                &Body::Actions(first) => {
                    self.action = first;
                    return true;
                }
                &Body::Linear(first) => {
                    let rounds = u64::from(std::mem::replace(&mut frame.left, 1));
                    for action in grammar.actions_from(first) {
                        match action {
                            Action::Pass(cycles) => self.clock.now += cycles * rounds,
                            Action::Count { counter, gain, .. } => {
                                let counter = &mut counters[counter as usize];
                                *counter = counter.wrapping_add(gain * rounds);
                            }
                            _ => unreachable!("a linear rule only passes and counts"),
                        }
                    }
                    break;
                }
            }
        }
        false
    }

    fn push(&mut self, grammar: &Grammar, items: &Range<usize>) {
        let (left, began) = (grammar.items[items.start].count, self.clock.now);
        self.frames.push(Frame { item: items.start, end: items.end, left, began, period: 0 });
    }
}
