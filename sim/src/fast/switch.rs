//! Calls a unit's code from one of up to sixteen places.
//!
//! Some processors, and many under a hypervisor, guess that an indirect call goes where it went last
//! time. One call for all units would then be guessed wrong at nearly every switch. So each function is
//! called from a place of its own, which is reached by conditional branches: those are guessed from
//! their history, and a network's turns come in patterns.

use rustc_hash::FxHashMap;

use super::frame::{Frame, UnitEntry};

#[derive(Clone, Copy)]
pub(super) struct Switch {
    entry: UnitEntry,
    frame: usize,
    /// The number of the call site. Only the low four bits count.
    place: usize,
}

/// Picks by the listed bits, from the lowest.
macro_rules! choose {
    ($this:ident, $queue:ident, $place:expr;) => {{
        // No code, but different each time, so that the compiler cannot merge the calls again.
        std::arch::asm!("/* {} */", const $place, options(nostack, preserves_flags));
        let paused = ($this.entry)($this.frame, $queue) != 0;
        std::arch::asm!("/* {} */", const $place, options(nostack, preserves_flags));
        paused
    }};
    ($this:ident, $queue:ident, $place:expr; $bit:literal $($rest:literal)*) => {
        if $this.place & $bit == 0 {
            choose!($this, $queue, $place; $($rest)*)
        } else {
            choose!($this, $queue, $place + $bit; $($rest)*)
        }
    };
}

impl Switch {
    /// One switch for each unit. `None` is a unit of another worker.
    pub(super) fn all<'f>(frames: impl Iterator<Item = Option<&'f Frame>>) -> Vec<Self> {
        extern "C" fn foreign(_: usize, _: usize) -> u32 {
            unreachable!("a worker queues only its own units")
        }
        let mut places = FxHashMap::<usize, usize>::default();
        let switch = |frame: Option<&Frame>| {
            let Some(frame) = frame else { return Self { entry: foreign, frame: 0, place: 0 } };
            let (entry, next) = (frame.routine.entry, places.len());
            let place = *places.entry(entry as usize).or_insert(next);
            Self { entry, frame: frame.words.address(), place }
        };
        frames.map(switch).collect()
    }

    /// Whether four places give each function of `all` its own.
    pub(super) fn are_few(all: &[Self]) -> bool {
        all.iter().all(|switch| switch.place < 4)
    }

    /// Runs the unit, and says whether it paused. It chooses among four places if they are `FEW`.
    ///
    /// # Safety
    /// The frame must be alive and connected, `queue` the address of its worker's queue, and no other
    /// thread may use either of them, the frame's rings, or a memory that the unit writes.
    #[inline(always)]
    pub(super) unsafe fn run<const FEW: bool>(&self, queue: usize) -> bool {
        let this = self;
        // SAFETY: `entry` was compiled for this frame's layout, and lives as long as the frame. It touches
        // only what the caller vouches for, and checks each address that was not proved.
        unsafe { if FEW { choose!(this, queue, 0; 1 2) } else { choose!(this, queue, 0; 1 2 4 8) } }
    }
}
