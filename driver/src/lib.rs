//! The one path from files and options to a report, for every command.
//!
//! A command takes a [`Job`] and always gives a [`Report`]: a bad file, a faulty design and a bug of
//! ours are all verdicts. This crate never prints or exits, and knows nothing of terminals or of
//! Python. It is internal to `allo-sim`: its items are public only so that the other crates of the
//! workspace can use them.
#![doc(hidden)]

pub use allo_sim_cosim::{Mapping as PortMapping, Options as RtlOptions};
pub use allo_sim_emit::HlsTool;
pub use allo_sim_sim::{Cache, Engine, Options, State};
pub use allo_sim_testbench::Tolerance;
pub use allow::allowable;
pub use check::check;
pub use claims::{ClaimReport, ClaimTest};
pub use content::Content;
pub use cosim::{
    CosimOptions, CsimOptions, CsimReport, Divergence, DivergencePlace, VendorOptions,
    VendorReport, cosim,
};
pub use directives::{Depth, table};
pub use emit::{EmitOptions, TARGETS, Target, emit};
pub use hardware::LoopSchedule;
pub use job::{CallFiles, Held, Job, Progress, on_large_stack, panic_message};
pub use report::{CallReport, Finding, Report, StreamSize, Verdict};
pub use run::{RunOptions, Untested, run};
pub use session::{Called, Session};
pub use size::{SizeOptions, size};
pub use timed::{
    ChainLink, ProfileReport, StreamUse, ThroughputReport, TimedOptions, TradePoint, UnitUse,
};
pub use trial::{Coverage, Trial, TrialOptions, coverage, trial};
pub use watch::WatchOptions;

mod allow;
mod check;
mod claims;
mod content;
mod cosim;
mod directives;
mod elaborate;
mod emit;
mod figures;
mod hardware;
mod hls;
mod input;
mod job;
mod json;
mod plan;
mod rehearsal;
mod report;
mod run;
mod runner;
mod session;
mod size;
mod standstill;
mod streams;
mod stuck;
mod style;
mod timed;
mod trial;
mod watch;
