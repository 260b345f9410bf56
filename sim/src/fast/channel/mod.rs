//! The protocol between workers: it carries tokens across, and puts a worker to sleep when it has none.
//!
//! Generated code only ever sees plain rings. The producer fills an *outbox*, from which its worker moves
//! tokens into *transit*. The outbox's depth is the stream's, less the tokens in transit. The consumer keeps
//! the stream's own ring, and is handed a token only while it waits for one, which counts as getting it. So
//! the stream holds exactly its depth, and units block where they would on one worker.
//!
//! A worker wakes its peer after each change to what is in transit. The last to fall asleep stops the
//! group, since every unit has then finished or is blocked for good.
//!
//! `scripts/check-models` runs this file under loom, with the real rings, queues and worker group.

#[cfg(all(test, loom))]
mod models;

use super::ring::Ring;
use crate::network::{Counts, End};
use crate::queue::{Queue, Task};
use crate::sync::{self, Consumer, Producer, WorkerGroup};

/// The units that one worker runs.
pub(super) trait LocalUnits {
    fn queue(&self) -> &Queue;

    /// Runs queued units for a short while.
    fn run(&mut self) -> Progress;
}

pub(super) enum Progress {
    /// Some unit may still be queued.
    Paused,
    /// No unit is queued.
    Blocked,
    /// All workers are to stop.
    Stop,
}

/// All the streams that cross between workers.
pub(super) struct Channels<'a> {
    /// By worker.
    pub(super) ends: Vec<ChannelEnds<'a>>,
}

/// One worker's ends of the streams that cross.
pub(super) struct ChannelEnds<'a> {
    worker: usize,
    outbound: Vec<Outbound<'a>>,
    inbound: Vec<Inbound<'a>>,
}

struct Outbound<'a> {
    outbox: &'a Ring,
    transit: Producer<Vec<u64>>,
    depth: usize,
    /// The consumer's worker, and its ring, which is touched here only after the workers have stopped.
    peer: usize,
    peer_ring: &'a Ring,
}

struct Inbound<'a> {
    ring: &'a Ring,
    transit: Consumer<Vec<u64>>,
    /// The producer's worker.
    peer: usize,
}

/// Further tokens wait in the outbox. The models need a limit that a few tokens reach.
const MOST_IN_TRANSIT: usize = if cfg!(loom) { 2 } else { 64 };
/// How often an idle worker looks for work before it sleeps. Waking takes far longer than a token does.
const SPINS: usize = if cfg!(loom) { 1 } else { 1024 };

impl<'a> Channels<'a> {
    pub(super) fn new(workers: usize) -> Self {
        let ends = |worker| ChannelEnds { worker, outbound: Vec::new(), inbound: Vec::new() };
        Self { ends: (0..workers).map(ends).collect() }
    }

    /// Makes the stream of `ring` cross from one worker to another. Its tokens move to the empty `outbox`,
    /// and the units that wait at it go to `queue`, to try again.
    pub(super) fn split(
        &mut self,
        ring: &'a Ring,
        outbox: &'a Ring,
        from: usize,
        to: usize,
        queue: &Queue,
    ) {
        wake(ring, End::Producer, queue);
        wake(ring, End::Consumer, queue);
        let Counts { puts, gets } = ring.counts();
        outbox.set_counts(Counts { puts: gets, gets });
        (gets..puts).for_each(|count| outbox.push(ring.token(count)));
        ring.set_counts(Counts { puts: gets, gets });

        let depth = ring.depth();
        let (producer, consumer) = sync::ring(depth.clamp(1, MOST_IN_TRANSIT), &Vec::new());
        let outbound = Outbound { outbox, transit: producer, depth, peer: to, peer_ring: ring };
        self.ends[from].outbound.push(outbound);
        self.ends[to].inbound.push(Inbound { ring, transit: consumer, peer: from });
    }

    /// Moves every token back into its stream's own ring, once the workers have stopped. The units that
    /// wait at either end go to `queue`. A ring may then hold one token more than its depth: the one that
    /// was handed to a consumer which has yet to run.
    pub(super) fn join(mut self, queue: &Queue) {
        for Inbound { ring, transit, .. } in self.ends.iter_mut().flat_map(|it| &mut it.inbound) {
            while transit.try_get(|token| ring.push(token.iter().copied())) {}
            wake(ring, End::Consumer, queue);
        }
        for Outbound { outbox, peer_ring, .. } in self.ends.iter().flat_map(|it| &it.outbound) {
            (0..outbox.counts().held()).for_each(|_| peer_ring.push(outbox.pop()));
            wake(outbox, End::Producer, queue);
        }
    }
}

impl ChannelEnds<'_> {
    /// Runs `units` and exchanges their tokens, until they say to stop or the group has stopped.
    pub(super) fn serve(&mut self, units: &mut impl LocalUnits, group: &WorkerGroup) {
        loop {
            match units.run() {
                Progress::Paused => {}
                Progress::Blocked if self.await_work(group) => {}
                Progress::Blocked | Progress::Stop => return,
            }
            for end in &mut self.outbound {
                if end.send(units.queue()) {
                    group.wake(end.peer);
                }
            }
            for end in &mut self.inbound {
                if end.deliver(units.queue()) {
                    group.wake(end.peer);
                }
            }
        }
    }

    /// Spins and then sleeps until some end has work. Returns false if the group stops first.
    fn await_work(&self, group: &WorkerGroup) -> bool {
        let has_work = || {
            self.outbound.iter().any(Outbound::has_work)
                || self.inbound.iter().any(Inbound::has_work)
        };
        for _ in 0..SPINS {
            std::hint::spin_loop();
            if has_work() {
                return true;
            }
        }
        group.wait(self.worker, has_work)
    }
}

impl Outbound<'_> {
    fn has_work(&self) -> bool {
        let held = self.outbox.counts().held();
        let can_send = held > 0 && !self.transit.full();
        can_send || (self.outbox.is_awaited(End::Producer) && held < self.room())
    }

    /// Sends what it can, and lets the producer use the room that there is. Returns true if it sent any.
    fn send(&mut self, queue: &Queue) -> bool {
        let mut sent = false;
        let fill = |slot: &mut Vec<u64>| {
            slot.clear();
            slot.extend(self.outbox.pop());
        };
        while self.outbox.counts().held() > 0 && self.transit.try_put(fill) {
            sent = true;
        }
        let room = self.room();
        self.outbox.set_depth(room);
        if self.outbox.counts().held() < room {
            wake(self.outbox, End::Producer, queue);
        }
        sent
    }

    /// How many tokens the outbox may hold. The consumer can only raise this.
    fn room(&self) -> usize {
        self.depth - self.transit.held()
    }
}

impl Inbound<'_> {
    fn has_work(&self) -> bool {
        self.ring.is_awaited(End::Consumer) && !self.transit.empty()
    }

    /// Hands a token to the consumer if it waits for one. Returns true if it did.
    fn deliver(&mut self, queue: &Queue) -> bool {
        let delivered = self.ring.is_awaited(End::Consumer)
            && self.transit.try_get(|token| self.ring.push(token.iter().copied()));
        if delivered {
            wake(self.ring, End::Consumer, queue);
        }
        delivered
    }
}

/// Queues the unit that waits at `end`, if one does.
fn wake(ring: &Ring, end: End, queue: &Queue) {
    queue.push_back(ring.replace_waiter(end, Task::NOBODY));
}
