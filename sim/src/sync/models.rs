//! loom explores every order of these small programs over the production ring and worker group.

use loom::sync::Arc;
use loom::thread;

use super::{Consumer, Producer, WorkerGroup, ring};

/// Enough tokens to bring the cursors round to their start.
fn wrapping(capacity: usize) -> usize {
    2 * capacity + 1
}

fn model(body: impl Fn(usize) + Send + Sync + Copy + 'static) {
    for capacity in [1, 2] {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = Some(2);
        builder.check(move || body(capacity));
    }
}

/// Repeats `attempt`, which returns whether the ring looked ready, and whether the try after that look
/// succeeded.
fn retry(mut attempt: impl FnMut() -> (bool, bool)) {
    while let (was_ready, false) = attempt() {
        assert!(!was_ready, "only this end can make the ring unready");
        thread::yield_now();
    }
}

/// Sends from member `me` to the other. Returns how many tokens were put before the group stopped.
fn send(group: &WorkerGroup, me: usize, producer: &mut Producer<usize>, count: usize) -> usize {
    for token in 0..count {
        if !group.wait(me, || !producer.full()) {
            return token;
        }
        assert!(producer.try_put(|slot| *slot = token));
        group.wake(1 - me);
    }
    count
}

fn receive(group: &WorkerGroup, me: usize, consumer: &mut Consumer<usize>) -> Vec<usize> {
    let mut tokens = Vec::new();
    while group.wait(me, || !consumer.empty()) {
        assert!(consumer.try_get(|&token| tokens.push(token)));
        group.wake(1 - me);
    }
    tokens
}

#[test]
fn the_ring_keeps_order_and_capacity_under_racing_attempts() {
    model(|capacity| {
        let (mut producer, mut consumer) = ring(capacity, &usize::MAX);
        let sender = thread::spawn(move || {
            for token in 0..wrapping(capacity) {
                retry(|| (!producer.full(), producer.try_put(|slot| *slot = token)));
                assert!(producer.held() <= capacity);
            }
        });
        let mut tokens = Vec::new();
        for _ in 0..wrapping(capacity) {
            retry(|| (!consumer.empty(), consumer.try_get(|&token| tokens.push(token))));
        }
        sender.join().unwrap();
        assert!(consumer.empty());
        assert_eq!(tokens, Vec::from_iter(0..wrapping(capacity)));
    });
}

#[test]
fn sleepers_are_woken_and_the_group_stops_only_when_every_token_is_through() {
    model(|capacity| {
        let group = Arc::new(WorkerGroup::new(2));
        let (mut producer, mut consumer) = ring(capacity, &usize::MAX);
        let theirs = group.clone();
        let receiver = thread::spawn(move || receive(&theirs, 1, &mut consumer));
        assert_eq!(send(&group, 0, &mut producer, wrapping(capacity)), wrapping(capacity));
        assert!(!group.wait(0, || false));
        assert_eq!(receiver.join().unwrap(), Vec::from_iter(0..wrapping(capacity)));
    });
}

#[test]
fn two_members_that_both_write_first_are_found_deadlocked_with_full_rings() {
    model(|capacity| {
        let group = Arc::new(WorkerGroup::new(2));
        let ((mut east, _from_west), (mut west, _from_east)) =
            (ring(capacity, &0), ring(capacity, &0));
        let theirs = group.clone();
        let other = thread::spawn(move || send(&theirs, 1, &mut west, capacity + 1));
        assert_eq!(send(&group, 0, &mut east, capacity + 1), capacity);
        assert_eq!(other.join().unwrap(), capacity);
    });
}

#[test]
fn stopping_reaches_a_member_that_is_falling_asleep() {
    loom::model(|| {
        let group = Arc::new(WorkerGroup::new(2));
        let theirs = group.clone();
        let sleeper = thread::spawn(move || theirs.wait(1, || false));
        group.stop();
        assert!(!sleeper.join().unwrap());
    });
}
