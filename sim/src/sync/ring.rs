//! The bounded queue between two workers: Lamport's ring, with one producer and one consumer.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::primitives::{Arc, AtomicUsize, CachePadded, UnsafeCell};

/// A ring of `capacity` slots, each a copy of `blank`. Tokens are written and read in place, so
/// nothing is allocated afterwards.
pub(crate) fn ring<T: Clone + Send>(capacity: usize, blank: &T) -> (Producer<T>, Consumer<T>) {
    assert!(capacity > 0, "a ring has a slot");
    let slots = (0..capacity).map(|_| UnsafeCell::new(blank.clone())).collect();
    let cursor = || CachePadded::new(AtomicUsize::new(0));
    let shared = Arc::new(Shared { head: cursor(), tail: cursor(), slots });
    (Producer(shared.clone()), Consumer(shared))
}

pub(crate) struct Producer<T>(Arc<Shared<T>>);

pub(crate) struct Consumer<T>(Arc<Shared<T>>);

/// The cursors count modulo twice the capacity, which tells a full ring from an empty one.
struct Shared<T> {
    /// The consumer's cursor. Its release pairs with the producer's acquire: a slot is read before it is
    /// written again.
    head: CachePadded<AtomicUsize>,
    /// The producer's cursor. Its release pairs with the consumer's acquire: a slot is written before it is
    /// read.
    tail: CachePadded<AtomicUsize>,
    slots: Box<[UnsafeCell<T>]>,
}

// SAFETY: the cursors give each slot to one side at a time, and each side is one handle that
// cannot be cloned and needs `&mut self` to touch a slot. So a `T` is only ever sent, never shared.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Producer<T> {
    /// Lets `write` fill the next slot, unless the ring is full.
    pub(crate) fn try_put(&mut self, write: impl FnOnce(&mut T)) -> bool {
        if self.full() {
            return false;
        }
        let tail = self.0.tail.load(Relaxed);
        // SAFETY: the ring is not full, so the consumer has released this slot, and will not look
        // at it before `tail` moves.
        self.0.slot(tail).with_mut(|slot| write(unsafe { &mut *slot }));
        self.0.tail.store(self.0.next(tail), Release);
        true
    }

    pub(crate) fn full(&self) -> bool {
        self.held() == self.0.slots.len()
    }

    /// The tokens in the ring. The count is never too low, since the consumer can only lower it.
    pub(crate) fn held(&self) -> usize {
        let modulus = 2 * self.0.slots.len();
        (self.0.tail.load(Relaxed) + modulus - self.0.head.load(Acquire)) % modulus
    }
}

impl<T> Consumer<T> {
    /// Lets `read` see the oldest token and removes it, unless the ring is empty.
    pub(crate) fn try_get(&mut self, read: impl FnOnce(&T)) -> bool {
        if self.empty() {
            return false;
        }
        let head = self.0.head.load(Relaxed);
        // SAFETY: the ring is not empty, so the producer has released this slot, and will not
        // write it before `head` moves.
        self.0.slot(head).with(|slot| read(unsafe { &*slot }));
        self.0.head.store(self.0.next(head), Release);
        true
    }

    pub(crate) fn empty(&self) -> bool {
        self.0.tail.load(Acquire) == self.0.head.load(Relaxed)
    }
}

impl<T> Shared<T> {
    fn slot(&self, cursor: usize) -> &UnsafeCell<T> {
        &self.slots[cursor % self.slots.len()]
    }

    fn next(&self, cursor: usize) -> usize {
        (cursor + 1) % (2 * self.slots.len())
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use crossbeam_queue::ArrayQueue;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_ring_answers_as_crossbeams_queue_does(capacity in 1usize..6, script: Vec<Option<u32>>) {
            let (mut producer, mut consumer) = super::ring(capacity, &0);
            let model = ArrayQueue::new(capacity);
            for step in script {
                if let Some(token) = step {
                    prop_assert_eq!(producer.try_put(|slot| *slot = token), model.push(token).is_ok());
                } else {
                    let mut got = None;
                    let succeeded = consumer.try_get(|slot| got = Some(*slot));
                    prop_assert_eq!((succeeded, got), (!model.is_empty(), model.pop()));
                }
                let ours = (consumer.empty(), producer.full(), producer.held());
                prop_assert_eq!(ours, (model.is_empty(), model.is_full(), model.len()));
                let tail = producer.0.tail.load(super::Relaxed);
                prop_assert!(tail < 2 * capacity, "a cursor that grows would overflow");
            }
        }
    }
}
