//! Whether units that move tokens in known orders can all go on at some depths. This is the liveness test of
//! cyclo-static dataflow, in which the solver skips what repeats.

use super::fifo::Fifo;
use super::grammar::{Action, Body, End, Grammar, Item, Rule, append};
use super::solver::{Measure, Solver};
use crate::Control;

/// The rounds of a period. The solver stops well before they run out.
const ENDLESS: u32 = u32::MAX;

/// The order of a unit's moves: `prefix`, and then `period` any number of times.
#[derive(Default, PartialEq)]
pub(crate) struct Pattern {
    prefix: Vec<Item>,
    period: Option<Rule>,
}

/// Makes patterns, and tests them together.
#[derive(Default)]
pub(crate) struct Patterns(Grammar);

/// A FIFO between the units that have the patterns at these places.
pub(crate) struct Channel {
    pub(crate) producer: usize,
    pub(crate) consumer: usize,
    pub(crate) depth: usize,
}

impl Pattern {
    pub(crate) fn is_empty(&self) -> bool {
        self.prefix.is_empty() && self.is_exact()
    }

    /// Whether the number of its moves is known.
    pub(crate) fn is_exact(&self) -> bool {
        self.period.is_none()
    }

    /// Returns nothing if other moves would follow a period.
    pub(crate) fn then(mut self, next: Self) -> Option<Self> {
        if let Some(period) = self.period {
            return next.only_repeats(period).then_some(self);
        }
        next.prefix.iter().for_each(|it| append(&mut self.prefix, it.rule, it.count.into()));
        Some(Self { period: next.period, ..self })
    }

    fn only_repeats(&self, rule: Rule) -> bool {
        self.prefix.iter().map(|it| it.rule).chain(self.period).all(|it| it == rule)
    }
}

impl Patterns {
    /// One move on the channel that has this place.
    pub(crate) fn single(&mut self, channel: usize, is_put: bool) -> Pattern {
        let end = End { fifo: channel as u32, is_put };
        let rule = self.0.terminal(vec![Action::Pass(1), Action::Move(end)]);
        Pattern { prefix: vec![Item { rule, count: 1 }], period: None }
    }

    /// `body` so many `times`, or any number of times. Returns nothing if that is no pattern.
    pub(crate) fn repeat(&mut self, body: Pattern, times: Option<u128>) -> Option<Pattern> {
        if body.is_empty() || times == Some(1) {
            return Some(body);
        }
        if let Some(period) = body.period {
            return body.only_repeats(period).then_some(body);
        }
        let Item { rule, count } = match body.prefix[..] {
            [item] => item,
            _ => Item { rule: self.rule(body.prefix), count: 1 },
        };
        let count = times.and_then(|it| u32::try_from(it.checked_mul(count.into())?).ok());
        Some(match count {
            Some(0) => Pattern::default(),
            Some(count) => Pattern { prefix: vec![Item { rule, count }], period: None },
            None => Pattern { prefix: Vec::new(), period: Some(rule) },
        })
    }

    /// Moves that follow each other share a terminal, which the solver goes through faster.
    fn rule(&mut self, items: Vec<Item>) -> Rule {
        let actions = |item: &Item| match self.0.rules[item.rule] {
            Body::Actions(first) if item.count == 1 => Some(self.0.actions_from(first)),
            _ => None,
        };
        if items.iter().all(|item| actions(item).is_some()) {
            let all = items.iter().filter_map(actions).flatten().collect();
            return self.0.terminal(all);
        }
        self.0.sequence(items)
    }

    /// Whether no cycle of waits can arise among `units`, however many periods each has. The solver's work is
    /// taken from `budget`, and the answer is no if that runs out.
    ///
    /// Any other wait that lasts leads to a unit that will never make the awaited move. So it is for a move
    /// that no run makes which finishes with every channel empty.
    pub(crate) fn are_live(
        mut self,
        units: Vec<Pattern>,
        channels: &[Channel],
        budget: &mut u64,
    ) -> bool {
        let path = |Pattern { mut prefix, period }| {
            prefix.extend(period.map(|rule| Item { rule, count: ENDLESS }));
            self.0.store(&prefix)
        };
        let paths = Vec::from_iter(units.into_iter().map(path));
        let fifos = channels.iter().map(|it| Fifo::new(it.depth, 0, 1)).collect();
        let mut solver = Solver::new(&self.0, &paths, fifos, 0, Measure::Nothing);
        solver.most_work = *budget;
        solver.advance(u64::from(ENDLESS / 2), &Control::default());
        *budget = budget.saturating_sub(solver.work);
        (solver.is_over() || solver.recurs) && !has_cycle_of_waits(&solver, channels)
    }
}

fn has_cycle_of_waits(solver: &Solver<'_>, channels: &[Channel]) -> bool {
    let awaited = |unit: usize| {
        let End { fifo, is_put } = solver.awaited(unit)?;
        let Channel { producer, consumer, .. } = channels[fifo as usize];
        let waits = solver.fifos[fifo as usize].ready(is_put).is_none();
        waits.then_some(if is_put { consumer } else { producer })
    };
    let mut walks = vec![None; solver.units.len()];
    (0..walks.len()).any(|first| {
        let mut next = Some(first);
        while let Some(unit) = next.filter(|&unit| walks[unit].is_none()) {
            (walks[unit], next) = (Some(first), awaited(unit));
        }
        next.is_some_and(|unit| walks[unit] == Some(first))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The producer and the consumer of each channel.
    const ENDS: [(usize, usize); 4] = [(0, 1), (1, 2), (0, 2), (2, 0)];

    /// The moves of all units, of which each makes its own.
    #[derive(Clone, Debug)]
    enum Script {
        Move(usize, bool),
        Repeat(Vec<Script>, u8),
    }

    impl Script {
        fn is_of(channel: usize, is_put: bool, unit: usize) -> bool {
            unit == if is_put { ENDS[channel].0 } else { ENDS[channel].1 }
        }

        fn pattern(&self, unit: usize, patterns: &mut Patterns) -> Pattern {
            match *self {
                Self::Move(at, is_put) if Self::is_of(at, is_put, unit) => {
                    patterns.single(at, is_put)
                }
                Self::Move(..) => Pattern::default(),
                Self::Repeat(ref parts, times) => {
                    let join = |all: Pattern, it: &Self| all.then(it.pattern(unit, patterns));
                    let body = parts.iter().try_fold(Pattern::default(), join).unwrap();
                    patterns.repeat(body, Some(times.into())).unwrap()
                }
            }
        }

        fn moves(&self, unit: usize) -> Vec<(usize, bool)> {
            match *self {
                Self::Move(at, is_put) => {
                    Vec::from_iter(Self::is_of(at, is_put, unit).then_some((at, is_put)))
                }
                Self::Repeat(ref parts, times) => {
                    Vec::from_iter(parts.iter().flat_map(|it| it.moves(unit))).repeat(times.into())
                }
            }
        }

        /// Makes the moves one by one, and follows the waits that are left.
        fn is_live(&self, depths: [usize; 4]) -> bool {
            let mut paths = [0, 1, 2].map(|unit| self.moves(unit).into_iter().peekable());
            let mut held = [0; 4];
            while let Some((at, is_put)) = paths.iter_mut().find_map(|path| {
                path.next_if(|&(at, is_put)| held[at] != if is_put { depths[at] } else { 0 })
            }) {
                held[at] = if is_put { held[at] + 1 } else { held[at] - 1 };
            }
            let awaited = paths.map(|mut path| {
                path.next().map(|(at, is_put)| if is_put { ENDS[at].1 } else { ENDS[at].0 })
            });
            (0..3).all(|first| (0..3).try_fold(first, |unit, _| awaited[unit]).is_none())
        }
    }

    fn scripts() -> impl Strategy<Value = Script> {
        let burst = |at, is_put, times| Script::Repeat(vec![Script::Move(at, is_put)], times);
        // Some leave a token behind, so that a channel fills only after many rounds.
        let transfer = (0..4usize, 1..4u8, prop::bool::weighted(0.15));
        let transfer = transfer.prop_map(move |(at, tokens, leaves)| {
            Script::Repeat(
                vec![burst(at, true, tokens + u8::from(leaves)), burst(at, false, tokens)],
                1,
            )
        });
        transfer.prop_recursive(3, 16, 3, |inner| {
            (prop::collection::vec(inner, 1..4), 0..25u8).prop_map(|it| Script::Repeat(it.0, it.1))
        })
    }

    #[test]
    fn patterns_are_live_if_and_only_if_their_moves_one_by_one_leave_no_cycle_of_waits() {
        let counts = std::cell::Cell::new([0; 2]);
        let check = |(script, depths): (Script, [usize; 4])| {
            let mut patterns = Patterns::default();
            let units = Vec::from_iter((0..3).map(|unit| script.pattern(unit, &mut patterns)));
            let channel = |((producer, consumer), depth)| Channel { producer, consumer, depth };
            let channels = Vec::from_iter(ENDS.into_iter().zip(depths).map(channel));
            let is_live = patterns.are_live(units, &channels, &mut { u64::MAX });
            prop_assert_eq!(is_live, script.is_live(depths));
            let mut seen = counts.get();
            seen[usize::from(is_live)] += 1;
            counts.set(seen);
            Ok(())
        };
        let config =
            ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(1000) };
        let cases = (scripts(), prop::array::uniform4(1..60usize));
        proptest::test_runner::TestRunner::new(config).run(&cases, check).unwrap();
        assert!(counts.get().iter().all(|&count| count >= 20), "{:?}", counts.get());
    }
}
