//! How to run, and how to watch or stop a run from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::Cache;
use allo_sim_ir::{Code, StreamId};

/// How often a watcher is asked, by a thread that runs units and by one that waits.
const WATCH_STEPS: u64 = 1 << 14;
const WATCH_PERIOD: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Compiled units that take turns on a few workers.
    #[default]
    Fast,
    /// The reference: the design as written, interpreted, with a thread for each unit.
    Threads,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    /// The most threads that the fast engine may use. It changes no result, except which fault is reported
    /// if several units have one.
    pub workers: usize,
    /// Picks another legal order of the units' turns.
    pub seed: Option<u64>,
    /// Makes a fault of an index past its dimension even where the array is not partitioned.
    pub sanitize: bool,
    /// The codes of the faults that are only warnings, where a run can go on after them.
    pub allow: Vec<Code>,
    /// The most loop iterations, over all units, that one call may take.
    pub max_steps: Option<u64>,
    /// Keeps each probe's answer and each stream's peak occupancy.
    pub record: bool,
    /// The streams whose tokens [`Outcome::trace`](crate::Outcome::trace) keeps.
    pub trace: Vec<StreamId>,
    /// A cache for simulators of variants of one design, so that each compiles only the units that differ.
    pub cache: Option<Arc<Cache>>,
}

/// Lets another thread count the steps of a run, and stop it.
#[derive(Default)]
pub struct Control {
    interrupted: AtomicBool,
    steps: AtomicU64,
    watcher: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

impl Default for Options {
    fn default() -> Self {
        let workers = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            engine: Engine::Fast,
            workers,
            seed: None,
            sanitize: false,
            allow: Vec::new(),
            max_steps: None,
            record: false,
            trace: Vec::new(),
            cache: None,
        }
    }
}

impl Control {
    /// A control for a caller that has no other thread to interrupt from. Every thread of a run, the
    /// caller's among them, asks `watcher` now and then, and an answer of true interrupts the run.
    pub fn watched(watcher: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Box::new(watcher)), ..Self::default() }
    }

    /// Keeps asking the watcher, if there is one, until other threads have dropped all of `running`'s
    /// senders.
    pub fn attend(&self, running: &Receiver<()>) {
        while self.watcher.is_some()
            && running.recv_timeout(WATCH_PERIOD) == Err(RecvTimeoutError::Timeout)
        {
            self.watch();
        }
    }

    /// Lets calls run again after an interrupt.
    pub fn resume(&self) {
        self.interrupted.store(false, Relaxed);
    }

    /// Ends the current call, and every later one, as [`Ending::Interrupted`](crate::Ending).
    pub fn interrupt(&self) {
        self.interrupted.store(true, Relaxed);
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    /// The loop iterations made so far, over all calls.
    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    pub(crate) fn count(&self, steps: u64) {
        if self.steps.fetch_add(steps, Relaxed) % WATCH_STEPS + steps >= WATCH_STEPS {
            self.watch();
        }
    }

    fn watch(&self) {
        if self.watcher.as_ref().is_some_and(|watcher| watcher()) {
            self.interrupt();
        }
    }
}
