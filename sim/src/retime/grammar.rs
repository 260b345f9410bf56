//! Paths as a grammar of repeats, so that a regular run takes little room however long it is (Larus, "Whole
//! Program Paths"). Its terminals are what a unit does to its clock and to FIFOs.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// One end of a FIFO.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct End {
    pub(super) fifo: u32,
    pub(super) is_put: bool,
}

/// A unit's clock is the last cycle that it has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// Lets so many cycles pass.
    Pass(u64),
    /// Waits until the end is ready.
    Await(End),
    /// The same, and moves a token there.
    Move(End),
    /// Adds `gain` to a counter, and the clock so many times. So -1 starts a stopwatch, and 1 stops it.
    Count {
        counter: u32,
        gain: u64,
        clock: i8,
    },
    Fork(Forking),
    /// Ends the actions of a rule.
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Forking {
    Begin,
    /// Sets the clock back for the next branch.
    Branch,
    /// Sets the clock to the end of the longest branch.
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Rule(u32);
entity_impl!(Rule);

/// A rule, so many times over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub(super) rule: Rule,
    pub(super) count: u32,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    /// The actions from this one to the next `Return`.
    Actions(usize),
    /// The same, if they are only `Pass`, and `Count` without the clock, so that a repeat is a multiplication.
    Linear(usize),
    /// At least one item.
    Items(Range<usize>),
}

#[derive(Default)]
pub(super) struct Grammar {
    pub(super) actions: Vec<Action>,
    pub(super) items: Vec<Item>,
    pub(super) rules: PrimaryMap<Rule, Body>,
    by_actions: FxHashMap<Vec<Action>, Rule>,
    by_items: FxHashMap<Vec<Item>, Rule>,
}

/// The clock and the forks of a unit.
#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    pub(super) now: u64,
    pub(super) forks: Vec<Fork>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fork {
    pub(super) start: u64,
    /// The end of the longest branch so far.
    pub(super) end: u64,
}

impl Grammar {
    /// The rule for `actions`. Equal rules are one.
    pub(super) fn terminal(&mut self, actions: Vec<Action>) -> Rule {
        *self.by_actions.entry(actions).or_insert_with_key(|actions| {
            let first = self.actions.len();
            self.actions.extend(actions.iter().chain([&Action::Return]));
            let is_linear = actions
                .iter()
                .all(|it| matches!(it, Action::Pass(_) | Action::Count { clock: 0, .. }));
            self.rules.push(if is_linear { Body::Linear(first) } else { Body::Actions(first) })
        })
    }

    /// The rule for `items`, which must not be empty.
    pub(super) fn sequence(&mut self, items: Vec<Item>) -> Rule {
        if let [Item { rule, count: 1 }] = items[..] {
            return rule;
        }
        if let Some(summary) = self.summary(&items) {
            return self.terminal(summary);
        }
        if let Some(&rule) = self.by_items.get(&items) {
            return rule;
        }
        let body = Body::Items(self.store(&items));
        *self.by_items.entry(items).or_insert(self.rules.push(body))
    }

    pub(super) fn store(&mut self, items: &[Item]) -> Range<usize> {
        self.items.extend(items);
        self.items.len() - items.len()..self.items.len()
    }

    pub(super) fn actions_from(&self, first: usize) -> impl Iterator<Item = Action> {
        self.actions[first..].iter().copied().take_while(|&it| it != Action::Return)
    }

    /// Linear actions that do what `items` do, if those move no token, and end each loop and each fork that
    /// they begin.
    pub(super) fn summary(&self, items: &[Item]) -> Option<Vec<Action>> {
        // For each counter, what it gains and how many of its watches are running.
        let mut counters = std::collections::BTreeMap::<u32, (u64, i64)>::new();
        let mut clock = Clock::default();
        for item in items {
            let first = match self.rules[item.rule] {
                Body::Linear(first) => first,
                Body::Actions(first) if item.count == 1 => first,
                _ => return None,
            };
            for action in self.actions_from(first) {
                match action {
                    Action::Pass(cycles) => clock.now += cycles * u64::from(item.count),
                    Action::Count { counter, gain, clock: times } => {
                        let (sum, watches) = counters.entry(counter).or_default();
                        *sum = clock.count(*sum, gain * u64::from(item.count), times);
                        *watches += i64::from(times);
                    }
                    Action::Fork(step) => clock.follow(step)?,
                    _ => return None,
                }
            }
        }
        let is_balanced = clock.forks.is_empty() && counters.values().all(|it| it.1 == 0);
        let gains = counters.into_iter().map(|(counter, (gain, _))| Action::Count {
            counter,
            gain,
            clock: 0,
        });
        is_balanced.then(|| [Action::Pass(clock.now)].into_iter().chain(gains).collect())
    }
}

/// Adds `rule` so many times to the end of `items`.
pub(super) fn append(items: &mut Vec<Item>, rule: Rule, mut times: u64) {
    if let Some(last) = items.pop_if(|last| last.rule == rule) {
        times += u64::from(last.count);
    }
    while times > 0 {
        let count = u32::try_from(times).unwrap_or(u32::MAX);
        items.push(Item { rule, count });
        times -= u64::from(count);
    }
}

impl Clock {
    /// What an [`Action::Count`] makes of `counter`.
    #[inline]
    pub(super) fn count(&self, counter: u64, gain: u64, times: i8) -> u64 {
        counter.wrapping_add(gain).wrapping_add(self.now.wrapping_mul(times as u64))
    }

    /// Returns nothing if there is no fork to go on with.
    pub(super) fn follow(&mut self, step: Forking) -> Option<()> {
        if step == Forking::Begin {
            self.forks.push(Fork { start: self.now, end: self.now });
            return Some(());
        }
        let fork = self.forks.last_mut()?;
        (fork.end, self.now) = (fork.end.max(self.now), fork.start);
        if step == Forking::Join {
            self.now = self.forks.pop()?.end;
        }
        Some(())
    }
}
