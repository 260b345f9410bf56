//! What one call did on its streams, in a form that any engine, or RTL, can give.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Data, Position, StreamId, UnitId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// A stream that was never put to may be absent.
    pub streams: BTreeMap<StreamId, Tokens>,
    /// A pair that never probed may be absent.
    pub probes: BTreeMap<(UnitId, StreamId), Answers>,
    /// The streams that could not be watched, or not to the end. Their tokens are not compared with a replay's.
    pub unseen: BTreeSet<StreamId>,
}

/// The tokens put to one stream, in order, however often its region was entered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tokens {
    /// A token of a stream of blocks is that many elements in a row.
    pub elements: Data,
    /// For each token, the cycle of the call in which it was put. With no clock, these only order the puts, or are empty.
    pub cycles: Vec<u64>,
    /// For each token, the `put` or `try_put` that sent it. Empty if that is not known.
    pub positions: Vec<Position>,
}

/// What one unit's probes of one stream found, in program order. An answer is true if the stream
/// was ready: it had room, for `try_put` and `full`, or a token, for `try_get` and `empty`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers {
    runs: Vec<(bool, u64)>,
}

impl Answers {
    /// Appends `ready`, `count` times.
    pub fn push(&mut self, ready: bool, count: u64) {
        match self.runs.last_mut() {
            Some((last, length)) if *last == ready => *length += count,
            _ if count == 0 => {}
            _ => self.runs.push((ready, count)),
        }
    }

    /// Each answer with how often it came in a row. Neighbours differ, and no count is zero.
    pub fn runs(&self) -> &[(bool, u64)] {
        &self.runs
    }

    pub fn iter(&self) -> impl Iterator<Item = bool> {
        self.runs.iter().flat_map(|&(ready, count)| (0..count).map(move |_| ready))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_answers_in_a_row_are_stored_once() {
        let mut answers = Answers::default();
        for (ready, count) in [(false, 2), (true, 0), (false, 1), (true, 1)] {
            answers.push(ready, count);
        }
        assert_eq!(answers.runs(), [(false, 3), (true, 1)]);
        assert_eq!(answers.iter().collect::<Vec<_>>(), [false, false, false, true]);
    }
}
