//! The units that are ready to run, in the order of their turns.

use std::sync::atomic::Ordering::Relaxed;

use allo_sim_ir::{Failure, UnitId};

use crate::words::Words;

/// An entry of the queue, or what waits at one end of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Task(pub(crate) u64);

/// A ring that one worker owns. Generated code appends to it, so its layout is fixed.
pub(crate) struct Queue(Words);

impl Task {
    pub(crate) const NOBODY: Task = Task(u64::MAX);
    const ALARM: u64 = 1 << 32;

    pub(crate) fn run(unit: UnitId) -> Self {
        Self(unit.as_u32().into())
    }

    /// Tells the scheduler that a stream which a parked unit was polling has changed.
    pub(crate) fn alarm(unit: UnitId) -> Self {
        Self(Self::run(unit).0 | Self::ALARM)
    }

    pub(crate) fn is_alarm(self) -> bool {
        self.0 & Self::ALARM != 0
    }

    pub(crate) fn unit(self) -> UnitId {
        UnitId::from_u32(self.0 as u32)
    }
}

impl Queue {
    const HEAD: usize = 0;
    pub(crate) const TAIL: usize = 1;
    pub(crate) const MASK: usize = 2;
    pub(crate) const SLOTS: usize = 3;

    /// Makes a queue that cannot overflow: a unit is in it at most once, and so is the alarm at each end of
    /// a stream.
    pub(crate) fn new(units: usize, streams: usize) -> Result<Self, Failure> {
        let capacity = (units + 2 * streams).next_power_of_two();
        let words = Words::zeroed(Self::SLOTS + capacity)?;
        words.set(Self::MASK, capacity as u64 - 1);
        Ok(Self(words))
    }

    #[inline]
    pub(crate) fn pop(&self) -> Option<Task> {
        let head = self.served();
        (head != self.0.get(Self::TAIL)).then(|| {
            self.0.set(Self::HEAD, head.wrapping_add(1));
            Task(self.0.get(self.slot(head)))
        })
    }

    /// Pops tasks until `stops` says so, and returns that one. `stops` may push only at the back.
    #[inline(always)]
    pub(crate) fn serve(&self, mut stops: impl FnMut(Task) -> bool) -> Option<Task> {
        let (cells, mask, mut head) = (self.0.cells(), self.0.get(Self::MASK), self.served());
        let (tail, slots) = (&cells[Self::TAIL], &cells[Self::SLOTS..][..=mask as usize]);
        let mut stopped = None;
        while stopped.is_none() && head != tail.load(Relaxed) {
            let task = Task(slots[(head & mask) as usize].load(Relaxed));
            head = head.wrapping_add(1);
            stopped = stops(task).then_some(task);
        }
        self.0.set(Self::HEAD, head);
        stopped
    }

    /// Does nothing with [`Task::NOBODY`].
    pub(crate) fn push_back(&self, task: Task) {
        if task != Task::NOBODY {
            let tail = self.0.get(Self::TAIL);
            self.0.set(self.slot(tail), task.0);
            self.0.set(Self::TAIL, tail.wrapping_add(1));
        }
    }

    /// Lets a unit go on with its turn.
    pub(crate) fn push_front(&self, task: Task) {
        let head = self.served().wrapping_sub(1);
        self.0.set(self.slot(head), task.0);
        self.0.set(Self::HEAD, head);
    }

    /// A wrapping count of the turns that have ended.
    #[inline]
    pub(crate) fn served(&self) -> u64 {
        self.0.get(Self::HEAD)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.get(Self::TAIL).wrapping_sub(self.served()) as usize
    }

    pub(crate) fn get(&self, index: usize) -> Task {
        Task(self.0.get(self.slot(self.served().wrapping_add(index as u64))))
    }

    pub(crate) fn swap_to_front(&self, index: usize) {
        let (first, chosen) = (self.get(0), self.get(index));
        self.0.set(self.slot(self.served().wrapping_add(index as u64)), first.0);
        self.0.set(self.slot(self.served()), chosen.0);
    }

    pub(crate) fn drain(&self) -> impl Iterator<Item = Task> {
        std::iter::from_fn(|| self.pop())
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.0.address()
    }

    #[inline]
    fn slot(&self, count: u64) -> usize {
        Self::SLOTS + (count & self.0.get(Self::MASK)) as usize
    }
}
