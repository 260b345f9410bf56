//! What a call leaves behind besides its arrays.

use std::collections::BTreeMap;

use allo_sim_ir::StreamId;
use cranelift_entity::SecondaryMap;

use crate::network::Counts;

#[derive(Default)]
pub(crate) struct Ledger {
    /// The most threads that have run units at once, if more than the caller's own.
    pub(crate) threads: usize,
    pub(crate) printed: String,
    /// More was printed than [`Ledger::PRINTED_BYTES`].
    pub(crate) overflowed: bool,
    /// The first time that each stream was closed with tokens in it.
    pub(crate) leftovers: BTreeMap<StreamId, Counts>,
    /// The traffic of each stream before it was last opened.
    closed: SecondaryMap<StreamId, Counts>,
}

impl Ledger {
    pub(crate) const PRINTED_BYTES: usize = 16 << 20;

    pub(crate) fn print(&mut self, text: &str) {
        self.overflowed |= self.printed.len() + text.len() > Self::PRINTED_BYTES;
        if !self.overflowed {
            self.printed.push_str(text);
        }
    }

    /// Notes the state of a stream whose region has ended.
    pub(crate) fn close(&mut self, stream: StreamId, counts: Counts) {
        if counts.held() > 0 {
            self.leftovers.entry(stream).or_insert(counts);
        }
        self.closed[stream] = self.lifetime(stream, counts);
    }

    /// The traffic of a stream over the whole call, given its `current` counts.
    pub(crate) fn lifetime(&self, stream: StreamId, current: Counts) -> Counts {
        Counts {
            puts: self.closed[stream].puts + current.puts,
            gets: self.closed[stream].gets + current.gets,
        }
    }

    pub(crate) fn absorb(&mut self, other: Ledger) {
        self.print(&other.printed);
        self.overflowed |= other.overflowed;
        for (stream, counts) in other.leftovers {
            self.leftovers.entry(stream).or_insert(counts);
        }
        for (stream, &counts) in other.closed.iter() {
            self.closed[stream] = self.lifetime(stream, counts);
        }
    }
}
