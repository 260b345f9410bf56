//! What goes into a call and comes out of it: array files, stimuli, endings, traces and their comparison.
//!
//! This crate opens no file by name, and does not know which engine ran. It is internal
//! to `allo-sim`: its items are public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub use divergence::{Divergence, Finished, Undefined, first_difference, first_divergence};
pub use domain::{Domain, ValueRange};
pub use ending::Ending;
pub use expected::Expected;
pub use format::{Arrays, Format};
pub use number::show;
pub use score::{Miss, Score};
pub use slot::{Role, Slot, Tensor};
pub use stimulus::{Fill, Stimulus};
pub use streams::{GivenTokens, names_streams, stream_key};
pub use tolerance::Tolerance;
pub use trace::{Answers, Tokens, Trace};
pub use waits::{Activity, Wait, WaitCycle, WaitEdge, WaitGraph};
pub use watch::{
    Assignment, CallTimeline, Event, History, RecordError, Recorder, Selection, StreamTimeline,
    Timeline, TokenLog, UnitState, UnitTimeline, Watcher, WaveFormat, Waveform,
};

mod divergence;
mod domain;
mod dyadic;
mod ending;
mod expected;
mod format;
mod number;
mod score;
mod slot;
mod stimulus;
mod streams;
mod tolerance;
mod trace;
mod waits;
mod watch;
