//! Carries one stream's tokens between two workers, so that generated code only ever sees plain rings.
//!
//! The producer fills an outbox, whose depth is cut by what is still in transit. The consumer keeps the
//! stream's own ring, and is handed a token only when it is waiting for one. So the stream holds
//! exactly its depth, and a deadlock is the same as on one worker.

use super::ring::Ring;
use crate::network::{Counts, End};
use crate::queue::{Queue, Task};
use crate::sync::{self, Consumer, Producer};

pub(super) struct Outbound<'a> {
    outbox: &'a Ring,
    transit: Producer<Vec<u64>>,
    depth: usize,
    /// The consumer's worker.
    pub(super) peer: usize,
}

pub(super) struct Inbound<'a> {
    ring: &'a Ring,
    transit: Consumer<Vec<u64>>,
    /// The producer's worker.
    pub(super) peer: usize,
}

/// More than this wait in the outbox.
const MOST_IN_TRANSIT: usize = 64;

/// Moves the tokens of `ring` into the empty `outbox`. Neither ring may have a waiter.
pub(super) fn split<'a>(
    ring: &'a Ring,
    outbox: &'a Ring,
    depth: usize,
    workers: [usize; 2],
) -> (Outbound<'a>, Inbound<'a>) {
    let Counts { puts, gets } = ring.counts();
    for ring in [ring, outbox] {
        ring.set_counts(Counts { puts: gets, gets });
    }
    (gets..puts).for_each(|count| outbox.push(ring.token(count)));
    let (producer, consumer) = sync::ring(depth.clamp(1, MOST_IN_TRANSIT), &Vec::new());
    let [from, to] = workers;
    (
        Outbound { outbox, transit: producer, depth, peer: to },
        Inbound { ring, transit: consumer, peer: from },
    )
}

/// Moves every token back into the stream's own ring, and queues whoever was waiting at either end.
pub(super) fn join(outbound: &Outbound<'_>, inbound: &mut Inbound<'_>, queue: &Queue) {
    while inbound.transit.try_get(|token| inbound.ring.push(token.iter().copied())) {}
    (0..outbound.outbox.counts().held()).for_each(|_| inbound.ring.push(outbound.outbox.pop()));
    queue.push_back(outbound.outbox.replace_waiter(End::Producer, Task::NOBODY));
    queue.push_back(inbound.ring.replace_waiter(End::Consumer, Task::NOBODY));
}

impl Outbound<'_> {
    pub(super) fn has_work(&self) -> bool {
        let held = self.outbox.counts().held();
        (held > 0 && !self.transit.full())
            || (self.outbox.is_awaited(End::Producer) && held + self.transit.held() < self.depth)
    }

    /// Sends what it can, and lets the producer use the room that there is. Says whether the peer has news.
    pub(super) fn work(&mut self, queue: &Queue) -> bool {
        let mut sent = false;
        let fill = |slot: &mut Vec<u64>| {
            slot.clear();
            slot.extend(self.outbox.pop());
        };
        while self.outbox.counts().held() > 0 && self.transit.try_put(fill) {
            sent = true;
        }
        let room = self.depth - self.transit.held();
        self.outbox.set_depth(room);
        if self.outbox.counts().held() < room {
            queue.push_back(self.outbox.replace_waiter(End::Producer, Task::NOBODY));
        }
        sent
    }
}

impl Inbound<'_> {
    pub(super) fn has_work(&self) -> bool {
        self.ring.is_awaited(End::Consumer) && !self.transit.empty()
    }

    /// Hands a token to a waiting consumer. Says whether the peer has news.
    pub(super) fn work(&mut self, queue: &Queue) -> bool {
        let delivered = self.ring.is_awaited(End::Consumer)
            && self.transit.try_get(|token| self.ring.push(token.iter().copied()));
        if delivered {
            queue.push_back(self.ring.replace_waiter(End::Consumer, Task::NOBODY));
        }
        delivered
    }
}
