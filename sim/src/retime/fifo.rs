//! A FIFO that holds times in place of tokens.

/// Each slot has the first cycle in which its token can be taken, or in which it can be filled again.
pub(super) struct Fifo {
    slots: Vec<u64>,
    /// The consumer's end, and then the producer's.
    ends: [EndState; 2],
    /// The cycles that a move takes to show at the other end.
    latency: u64,
    /// The most tokens that were held in one cycle, if that is measured.
    pub(super) peak: usize,
    /// The unit that waits for the other end to move.
    pub(super) waiter: Option<u32>,
}

#[derive(Clone, Copy)]
struct EndState {
    /// The slot of its next move.
    cursor: usize,
    /// The tokens that it can take, or the slots that it can fill.
    available: usize,
    moves: u64,
    /// The cycle of its last move.
    last: u64,
}

impl Fifo {
    pub(super) fn new(depth: usize, held: usize, latency: u64) -> Self {
        let end = |cursor, available| EndState { cursor, available, moves: 0, last: 0 };
        let ends = [end(0, held), end(if held == depth { 0 } else { held }, depth - held)];
        Self { slots: vec![0; depth], ends, latency, peak: held, waiter: None }
    }

    pub(super) fn held(&self) -> usize {
        self.ends[0].available
    }

    pub(super) fn puts(&self) -> u64 {
        self.ends[1].moves
    }

    /// The first cycle in which an end can move, unless that waits on a move that has not been timed.
    #[inline]
    pub(super) fn ready(&self, is_put: bool) -> Option<u64> {
        let end = &self.ends[usize::from(is_put)];
        (end.available > 0).then(|| self.slots[end.cursor])
    }

    #[inline]
    pub(super) fn commit(&mut self, is_put: bool, now: u64) {
        self.ends[usize::from(!is_put)].available += 1;
        let end = &mut self.ends[usize::from(is_put)];
        self.slots[end.cursor] = now + self.latency;
        let cursor =
            std::hint::select_unpredictable(end.cursor + 1 == self.slots.len(), 0, end.cursor + 1);
        *end = EndState { cursor, available: end.available - 1, moves: end.moves + 1, last: now };
    }

    /// Raises the peak for a move that is about to be committed. The two ends are timed in any order, so
    /// whichever of a put and a get is timed second finds out whether the put came first.
    pub(super) fn measure(&mut self, is_put: bool, now: u64) {
        let (depth, held, head) = (self.slots.len(), self.held(), self.ends[0].cursor);
        if is_put {
            let mut back = self.peak.saturating_sub(held).max(1);
            while held + back < depth
                && self.slots[(head + depth - back) % depth] > now + self.latency
            {
                back += 1;
                self.peak = held + back;
            }
        } else {
            while self.peak < held && self.slots[(head + self.peak) % depth] <= now {
                self.peak += 1;
            }
        }
    }

    /// The times that can still hold up a move, the newest first: each token's, and then those of the slots
    /// that were freed too late for the last put.
    pub(super) fn live_times(&self) -> impl Iterator<Item = u64> {
        let (before, after) = self.slots.split_at(self.ends[1].cursor);
        let times = before.iter().rev().chain(after.iter().rev()).copied().enumerate();
        times
            .take_while(|&(age, time)| age < self.held() || time > self.ends[1].last)
            .map(|it| it.1)
    }

    /// Frees the slots, once the call is over.
    pub(super) fn forget_times(&mut self) {
        self.slots = Vec::new();
    }

    /// Lets so many cycles and tokens pass, after which the FIFO is as it is now.
    pub(super) fn skip(&mut self, cycles: u64, tokens: u64) {
        let live = self.live_times().count();
        let (before, after) = self.slots.split_at_mut(self.ends[1].cursor);
        let times = before.iter_mut().rev().chain(after.iter_mut().rev());
        times.take(live).for_each(|time| *time += cycles);
        for end in &mut self.ends {
            (end.last, end.moves) = (end.last + cycles, end.moves + tokens);
        }
    }
}
