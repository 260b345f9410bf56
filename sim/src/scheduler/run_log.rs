//! The log of a call: what it printed, and the old tokens that it met.

use std::collections::BTreeMap;

use allo_sim_ir::{Bits, StreamId};

use crate::network::Counts;

/// The tokens that a call leaves for the next: for each stream that has any, their elements in order.
pub(crate) type Leftovers = BTreeMap<StreamId, Vec<Bits>>;

#[derive(Default)]
pub(crate) struct RunLog {
    /// The most threads that have run units at once, if more than the caller's own.
    pub(crate) threads: usize,
    pub(crate) printed: String,
    /// True if more was printed than [`RunLog::PRINTED_BYTES`].
    pub(crate) overflowed: bool,
    /// How many tokens each stream began the call with, if any.
    pub(crate) inherited: BTreeMap<StreamId, u64>,
    /// The first time that each stream's region was entered with tokens in it.
    pub(crate) stale: BTreeMap<StreamId, Counts>,
}

impl RunLog {
    pub(crate) const PRINTED_BYTES: usize = 16 << 20;

    pub(crate) fn print(&mut self, text: &str) {
        self.overflowed |= self.printed.len() + text.len() > Self::PRINTED_BYTES;
        if !self.overflowed {
            self.printed.push_str(text);
        }
    }

    /// Notes the state of a stream whose region is entered.
    pub(crate) fn enter(&mut self, stream: StreamId, counts: Counts) {
        if counts.held() > 0 {
            self.stale.entry(stream).or_insert(counts);
        }
    }

    /// The tokens that this call has put, given the stream's `counts`.
    pub(crate) fn puts(&self, stream: StreamId, counts: Counts) -> u64 {
        counts.puts - self.inherited.get(&stream).copied().unwrap_or(0)
    }

    pub(crate) fn absorb(&mut self, other: RunLog) {
        self.print(&other.printed);
        self.overflowed |= other.overflowed;
        other.stale.into_iter().for_each(|(stream, counts)| self.enter(stream, counts));
    }
}
