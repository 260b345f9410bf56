//! Runs a design: the engines, the proofs of deadlock and livelock, the monitors, and depth sizing.
//!
//! An engine supplies units that can be paused and resumed. One scheduler lets them take turns, and
//! every verdict comes from the state that it sees; threads only carry a run forward between its
//! checkpoints. This crate knows nothing of terminals or files, and no result depends on a clock. It is
//! internal to `allo-sim`.
#![doc(hidden)]

pub use allo_sim_testbench::Ending;
pub use cache::Cache;
pub use claims::{ClaimCheck, Timing, Timings, WindowKind, check_claims};
pub use explore::{Exploration, explore};
pub use fuzz::{Budget, FuzzSetup, FuzzTarget, Fuzzed, Witness, fuzz};
pub use options::{Control, Engine, Options};
pub use outcome::{Outcome, Setting, Traffic, Workload};
pub use proof::{ControlRun, Freedom, Imbalance, Proof, Subject, imbalances, is_closed};
pub use replay::{Replayed, Replayer};
pub use retime::{FinishedCalls, Purpose, Retimer};
pub use simulator::{Simulator, State};
pub use size::{
    CycleCost, InHardware, Point, Sizing, Throughput, TimedWorkload, far_deeper, peak, size,
    size_for_throughput, suggest_depths,
};
pub use timed::{
    EventProfiler, Handoff, Link, Observe, Profile, StreamProfile, Timed, TimedCall, UnitProfile,
};

mod blocks;
mod cache;
mod checks;
mod claims;
mod explain;
mod explore;
mod fast;
mod fuzz;
mod jit;
mod network;
mod observe;
mod options;
mod outcome;
mod parallel;
mod partial;
mod plan;
mod proof;
mod queue;
mod reference;
mod replay;
mod retime;
mod scheduler;
mod simulator;
mod size;
mod sync;
mod timed;
mod words;
