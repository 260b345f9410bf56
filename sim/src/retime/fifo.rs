//! A FIFO that holds times in place of tokens.

/// Each slot has the first cycle in which its token can be taken, or in which it can be filled again.
pub(super) struct Fifo {
    slots: Vec<u64>,
    /// The slot of the oldest token.
    head: usize,
    /// The slot that is filled next.
    tail: usize,
    pub(super) held: usize,
    /// The cycles that a move takes to show at the other end.
    latency: u64,
    pub(super) puts: u64,
    /// No later put is made before this cycle.
    last_put: u64,
    /// The most tokens that were held in one cycle, if that is measured.
    pub(super) peak: usize,
    /// The unit that waits for the other end to move.
    pub(super) waiter: Option<u32>,
}

impl Fifo {
    pub(super) fn new(depth: usize, held: usize, latency: u64) -> Self {
        let (slots, tail) = (vec![0; depth], if held == depth { 0 } else { held });
        Self { slots, head: 0, tail, held, latency, puts: 0, last_put: 0, peak: held, waiter: None }
    }

    /// The first cycle in which an end can move, unless that waits on a move that has not been timed.
    #[inline]
    pub(super) fn ready(&self, is_put: bool) -> Option<u64> {
        match is_put {
            true => (self.held < self.slots.len()).then(|| self.slots[self.tail]),
            false => (self.held > 0).then(|| self.slots[self.head]),
        }
    }

    #[inline]
    pub(super) fn commit(&mut self, is_put: bool, now: u64) {
        let cursor = if is_put { &mut self.tail } else { &mut self.head };
        self.slots[*cursor] = now + self.latency;
        *cursor = if *cursor + 1 == self.slots.len() { 0 } else { *cursor + 1 };
        if is_put {
            (self.held, self.puts, self.last_put) = (self.held + 1, self.puts + 1, now);
        } else {
            self.held -= 1;
        }
    }

    /// Raises the peak for a move that is about to be committed. The two ends are timed in any order, so
    /// whichever of a put and a get is timed second finds out whether the put came first.
    pub(super) fn measure(&mut self, is_put: bool, now: u64) {
        let depth = self.slots.len();
        if is_put {
            let mut back = self.peak.saturating_sub(self.held).max(1);
            while self.held + back < depth
                && self.slots[(self.head + depth - back) % depth] > now + self.latency
            {
                back += 1;
                self.peak = self.held + back;
            }
        } else {
            while self.peak < self.held && self.slots[(self.head + self.peak) % depth] <= now {
                self.peak += 1;
            }
        }
    }

    /// The times that can still hold up a move, the newest first: each token's, and then those of the slots
    /// that were freed too late for the last put.
    pub(super) fn live_times(&self) -> impl Iterator<Item = u64> {
        let (before, after) = self.slots.split_at(self.tail);
        let times = before.iter().rev().chain(after.iter().rev()).copied().enumerate();
        times.take_while(|&(age, time)| age < self.held || time > self.last_put).map(|it| it.1)
    }

    /// Frees the slots, once the call is over.
    pub(super) fn forget_times(&mut self) {
        self.slots = Vec::new();
    }

    /// Makes all that matters of the past so many cycles later.
    pub(super) fn delay(&mut self, cycles: u64) {
        let live = self.live_times().count();
        let (before, after) = self.slots.split_at_mut(self.tail);
        let times = before.iter_mut().rev().chain(after.iter_mut().rev());
        times.take(live).for_each(|time| *time += cycles);
        self.last_put += cycles;
    }
}
