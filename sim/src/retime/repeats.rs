//! Finds the repeats in a path as it arrives.
//!
//! Repeats are looked for only at anchors, which grow further apart while none is found. So a path that
//! follows random data costs little more than to store it.

use super::grammar::{Grammar, Item, Rule, append};

/// The items that are gathered before their repeats are looked for.
const WINDOW: usize = 1 << 14;
const LONGEST_PERIOD: usize = 1 << 10;
const WIDEST_STRIDE: usize = 1 << 12;
/// A repeat has at least this many rounds, and this many items in all.
const LEAST_ROUNDS: usize = 3;
const LEAST_ITEMS: usize = 16;

#[derive(Default)]
pub(super) struct Folder {
    folded: Vec<Item>,
    recent: Vec<Item>,
}

struct Repeat {
    start: usize,
    period: usize,
    rounds: usize,
}

impl Folder {
    pub(super) fn push(&mut self, grammar: &mut Grammar, rule: Rule, times: u64) {
        append(&mut self.recent, rule, times);
        if self.recent.len() >= WINDOW {
            // A repeat that begins in the second half may be cut short, so that half waits.
            let used = fold(grammar, &self.recent, WINDOW / 2, &mut self.folded);
            self.recent.drain(..used);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.folded.len()
    }

    /// The path so far. The next begins empty.
    pub(super) fn take(&mut self, grammar: &mut Grammar) -> Vec<Item> {
        let Self { mut folded, recent } = std::mem::take(self);
        fold(grammar, &recent, recent.len(), &mut folded);
        fold_fully(grammar, folded)
    }
}

/// Folds repeats of repeats too.
fn fold_fully(grammar: &mut Grammar, mut items: Vec<Item>) -> Vec<Item> {
    loop {
        let mut folded = Vec::new();
        fold(grammar, &items, items.len(), &mut folded);
        if folded.len() >= items.len() - items.len() / 16 {
            return folded;
        }
        items = folded;
    }
}

/// Adds to `out` the items up to `end`, and the rest of a repeat that begins before it. Returns their number.
fn fold(grammar: &mut Grammar, items: &[Item], end: usize, out: &mut Vec<Item>) -> usize {
    let (mut used, mut anchor, mut stride) = (0, 0, 1);
    while anchor < end {
        let Some(Repeat { start, period, rounds }) = repeat_at(items, used, anchor) else {
            anchor += stride;
            stride = WIDEST_STRIDE.min(2 * stride);
            continue;
        };
        out.extend(&items[used..start]);
        let round = fold_fully(grammar, items[start..start + period].to_vec());
        append(out, grammar.sequence(round), rounds as u64);
        used = start + period * rounds;
        (anchor, stride) = (used, 1);
    }
    out.extend(items.get(used..end).unwrap_or_default());
    used.max(end)
}

/// The repeat with the shortest period that goes through `anchor`, and begins no earlier than `floor`.
fn repeat_at(items: &[Item], floor: usize, anchor: usize) -> Option<Repeat> {
    (2..LONGEST_PERIOD.min(items.len() - anchor)).find_map(|period| {
        let recurs = |&at: &usize| items[at] == items[at + period];
        let after = (anchor..items.len() - period).take_while(recurs).count();
        let before = (floor..anchor).rev().take_while(recurs).count();
        let rounds = (before + after) / period + 1;
        let is_repeat = after > 0 && rounds >= LEAST_ROUNDS && rounds * period >= LEAST_ITEMS;
        is_repeat.then_some(Repeat { start: anchor - before, period, rounds })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::grammar::{Action, Body, End};
    use super::*;

    /// Folds a path over the terminals 0 to 3. Returns it unfolded again, with the items that it took.
    fn round_trip(path: &[u32]) -> (Vec<u32>, usize) {
        fn unfold(grammar: &Grammar, items: &[Item], out: &mut Vec<u32>) {
            for item in items.iter().flat_map(|it| std::iter::repeat_n(it, it.count as usize)) {
                match &grammar.rules[item.rule] {
                    Body::Items(inner) => unfold(grammar, &grammar.items[inner.clone()], out),
                    _ => out.push(item.rule.as_u32()),
                }
            }
        }
        let (mut grammar, mut folder, mut out) = (Grammar::default(), Folder::default(), vec![]);
        let rules = [0, 1, 2, 3]
            .map(|fifo| grammar.terminal(vec![Action::Move(End { fifo, is_put: true })]));
        path.iter().for_each(|&it| folder.push(&mut grammar, rules[it as usize], 1));
        let items = folder.take(&mut grammar);
        unfold(&grammar, &items, &mut out);
        (out, items.len() + grammar.items.len())
    }

    #[test]
    fn frames_of_rows_of_pixels_take_a_few_items_however_many_they_are() {
        let row = [[0, 1, 1].repeat(150), vec![2; 7]].concat();
        let path = [row.repeat(90), vec![3]].concat().repeat(40);
        let (unfolded, size) = round_trip(&path);
        assert!(unfolded == path && size < 100, "{size} items");
    }

    proptest! {
        #[test]
        fn a_path_unfolds_to_what_it_was(
            pieces in prop::collection::vec((prop::collection::vec(0..4u32, 1..6), 1..3000usize), 0..8),
            rounds in 1..5usize,
        ) {
            let path = Vec::from_iter(pieces.iter().flat_map(|(it, n)| it.repeat(*n))).repeat(rounds);
            prop_assert!(round_trip(&path).0 == path);
        }
    }
}
