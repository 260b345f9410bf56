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
pub use allo_sim_testbench::{Tolerance, ValueRange};
pub use allow::allowable;
pub use check::{CheckOptions, check};
pub use content::Content;
pub use cosim::{CosimOptions, Subject, cosim};
pub use directives::Depth;
pub use emit::{EmitOptions, TARGETS, Target, emit};
pub use executor::allo_cpp::AlloCppOptions;
pub use executor::csim::CsimOptions;
pub use executor::timed::TimedOptions;
pub use executor::vendor::VendorOptions;
pub use fuzz::{Distinction, DistinguishOptions, FuzzOptions, distinguish, fuzz};
pub use harmless::{Harmless, prove_harmless};
pub use input::{CallArrays, Input};
pub use job::{CallFiles, Job};
pub use output::output_paths;
pub use progress::Progress;
pub use record::RecordOptions;
pub use report::{
    BranchCoverage, CallReport, ChainLink, Change, ClaimReport, ClaimTest, Coverage,
    CoverageReport, Divergence, DivergencePlace, Finding, FuzzReport, LineCoverage, LoopSchedule,
    ModelKind, ModelReport, ProbeCoverage, ProfileReport, ProofReport, Report, SearchReport,
    StreamCoverage, StreamPeak, StreamSize, StreamUse, Tally, ThroughputReport, TradePoint,
    UnitResources, UnitUse, UntakenBranch, VariableRange, VendorPorts, Verdict, fill_locations,
    placed,
};
pub use run::{RunOptions, run};
pub use scoreboard::WrongToken;
pub use session::{Called, Measures, Session};
pub use size::{SizeOptions, size};
pub use sources::source_map;
pub use threads::{panic_message, with_large_stack};
pub use trial::{ExecutedLines, Trial, TrialOptions, coverage, trial};
pub use watch::WatchOptions;

pub mod toml_file;

mod allow;
mod alone;
mod check;
mod claims;
mod compare;
mod conclude;
mod content;
mod cosim;
mod counts;
mod directives;
mod elaborate;
mod emit;
mod executor;
mod fences;
mod fifo_order;
mod fuzz;
mod generalise;
mod harmless;
mod hls;
mod input;
mod job;
mod measure;
mod output;
mod plan;
mod progress;
mod record;
mod reference;
mod report;
mod run;
mod runner;
mod scoreboard;
mod session;
mod size;
mod solution;
mod sources;
mod threads;
mod trial;
mod watch;
