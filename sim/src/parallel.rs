//! A phase of a run on several threads, from one checkpoint to the next.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use allo_sim_ir::{Failure, UnitId};
use parking_lot::Mutex;

use crate::Control;
use crate::network::Fault;
use crate::scheduler::Stop;
use crate::sync::WorkerGroup;

/// A phase ends when every thread sleeps, when its steps are made, at a fault, or on an interrupt.
pub(crate) struct ParallelPhase<'a> {
    pub(crate) group: WorkerGroup,
    pub(crate) control: &'a Control,
    steps: AtomicU64,
    allowance: u64,
    /// The fault that ended the phase. If several units fault at once, the one with the lowest number
    /// counts.
    fault: Mutex<Option<(UnitId, Box<Fault>)>>,
}

/// The stack of each thread, which is small since neither engine recurses while it runs.
const STACK_BYTES: usize = 256 << 10;

impl<'a> ParallelPhase<'a> {
    pub(crate) fn new(threads: usize, allowance: u64, control: &'a Control) -> Self {
        Self {
            group: WorkerGroup::new(threads),
            control,
            steps: AtomicU64::new(0),
            allowance,
            fault: Mutex::new(None),
        }
    }

    /// Runs `work` on a thread for each member, and waits for them all.
    pub(crate) fn run<M: Send>(
        &self,
        members: impl Iterator<Item = M>,
        work: impl Fn(usize, M) + Sync,
    ) -> Result<Option<Stop>, Failure> {
        let (alive, running) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            for (me, member) in members.enumerate() {
                let (work, guard) = (&work, (self.group.stop_on_exit(), alive.clone()));
                let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
                let spawned = builder.spawn_scoped(scope, move || {
                    let _guard = guard;
                    work(me, member);
                });
                spawned.map_err(|error| {
                    Failure::Internal(format!("cannot start thread {}: {error}", me + 1))
                })?;
            }
            drop(alive);
            self.control.attend(&running);
            Ok(())
        })?;
        Ok(self.fault.lock().take().map(|(unit, fault)| Stop::Fault(unit, fault)))
    }

    /// Counts `steps`, and says whether to go on.
    pub(crate) fn progress(&self, steps: u64) -> bool {
        let total = self.steps.fetch_add(steps, Relaxed) + steps;
        total < self.allowance && !self.control.is_interrupted() && !self.group.is_stopped()
    }

    pub(crate) fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    pub(crate) fn fault(&self, unit: UnitId, fault: Box<Fault>) {
        let mut first = self.fault.lock();
        if first.as_ref().is_none_or(|(other, _)| unit < *other) {
            *first = Some((unit, fault));
        }
    }
}
