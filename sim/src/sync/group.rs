//! Sleeping, waking, and the count that tells when nobody is left to wake anybody.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::primitives::{AtomicBool, Condvar, Mutex, fence, lock, sleep};

/// A fixed set of threads that wait for each other. The last to fall asleep stops them all: the run
/// has then finished or deadlocked, and no timer is needed to know it.
pub(crate) struct WorkerGroup {
    members: Box<[Member]>,
    /// How many members are not asleep. A waker counts the sleeper in before that has run, so zero
    /// means that no wake-up is on its way.
    awake: Mutex<usize>,
    /// True once the group has stopped. It is written under the lock.
    stopped: AtomicBool,
}

struct Member {
    /// True while the member sleeps. It is written under the lock, and read without it to make waking a
    /// running member cheap.
    asleep: AtomicBool,
    condvar: Condvar,
}

struct StopOnExit<'a>(&'a WorkerGroup);

impl Drop for StopOnExit<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl WorkerGroup {
    pub(crate) fn new(size: usize) -> Self {
        let members = (0..size)
            .map(|_| Member { asleep: AtomicBool::new(false), condvar: Condvar::new() })
            .collect();
        Self { members, awake: Mutex::new(size), stopped: AtomicBool::new(false) }
    }

    /// Sleeps until `ready` holds, or returns false if the group stops. Whoever makes `ready` true must
    /// then call [`Self::wake`].
    pub(crate) fn wait(&self, me: usize, ready: impl Fn() -> bool) -> bool {
        let member = &self.members[me];
        while !self.is_stopped() {
            if ready() {
                return true;
            }
            let mut awake = lock(&self.awake);
            member.asleep.store(true, Relaxed);
            // Pairs with the fence in `wake`: either we see the change, or the waker sees us asleep.
            fence(SeqCst);
            if ready() {
                member.asleep.store(false, Relaxed);
                return true;
            }
            *awake -= 1;
            if *awake == 0 {
                self.stop_locked();
            }
            while member.asleep.load(Relaxed) && !self.is_stopped() {
                awake = sleep(&member.condvar, awake);
            }
        }
        false
    }

    pub(crate) fn wake(&self, other: usize) {
        let member = &self.members[other];
        // Pairs with the fence in `wait`.
        fence(SeqCst);
        if member.asleep.load(Relaxed) {
            let mut awake = lock(&self.awake);
            if member.asleep.swap(false, Relaxed) {
                *awake += 1;
                member.condvar.notify_one();
            }
        }
    }

    /// A guard for each member's thread: however it leaves, even by a panic, nobody may go on waiting for it.
    pub(crate) fn stop_on_exit(&self) -> impl Drop {
        StopOnExit(self)
    }

    pub(crate) fn stop(&self) {
        let _awake = lock(&self.awake);
        self.stop_locked();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    fn stop_locked(&self) {
        if !self.stopped.swap(true, Relaxed) {
            for member in &self.members {
                member.condvar.notify_all();
            }
        }
    }
}
