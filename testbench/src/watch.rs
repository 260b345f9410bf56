//! What hardware does cycle by cycle, for whoever records it.
//!
//! Every source of events, whether RTL or a model of it, gives the same events in the same cycles.
//! Their order within a cycle is not specified, so nothing that a [`Watcher`] writes may depend on it.

pub use dump::WaveFormat;
pub use history::{Assignment, History};
pub use log::TokenLog;
pub use recorder::{RecordError, Recorder, Selection};
pub use timeline::{CallTimeline, StreamTimeline, Timeline, UnitTimeline};
pub use wave::Waveform;

mod dump;
mod history;
mod log;
mod recorder;
mod signals;
mod timeline;
mod wave;

use allo_sim_ir::{StreamId, UnitId};

pub trait Watcher {
    /// Cycles count from 0, the cycle of `ap_start`, in each call, and never decrease within it.
    fn event(&mut self, cycle: u64, event: Event<'_>);

    /// The call has ended, in whatever way, and `cycles` is the count that is reported for it.
    fn end_call(&mut self, cycles: u64);
}

/// A stream's event comes in the cycle of its strobe, and shows in the FIFO in the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// The token is in 64-bit words, the lowest first. A block's first element is in the lowest bits.
    Put(StreamId, &'a [u64]),
    Get(StreamId),
    /// The unit is in another state from this cycle on. Every unit begins a call idle.
    State(UnitId, UnitState),
}

/// A unit is in the first of `Idle`, `Starved` and `Blocked` that applies, or else it is `Busy`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnitState {
    /// The unit has not been started, or has finished.
    #[default]
    Idle,
    Busy,
    /// An operation that needs a token waits.
    Starved,
    /// An operation that needs room waits.
    Blocked,
}
