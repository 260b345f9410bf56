//! Builds RTL with Verilator, or HLS C++ with a compiler, and makes calls on it.
//!
//! The model runs as a process of its own, since Verilator's fatal errors abort. This crate knows
//! of the RTL only what [`Rtl`] says, or of a vendor's what its files tell. It is internal to
//! `allo-sim`: its items are public only so that the other crates of the workspace can use them.
#![doc(hidden)]

pub use allo::{AlloKernel, BadKernel, KERNEL_FILE, Wrappers};
pub use csim::{CppCall, CppModel, OtherWait, Program};
pub use vendor::{
    Inside, Mapping, Match, Probes, SolutionData, Sources, Traffic, Vendor, VendorCall, Wired,
};

mod allo;
mod bench;
mod csim;
mod listener;
mod memories;
mod session;
mod tools;
mod vendor;
mod verilator;

use std::ffi::OsString;
use std::path::PathBuf;

use allo_sim_emit::Rtl;
use allo_sim_host::Interrupted;
use allo_sim_ir::{Data, Failure};
use allo_sim_testbench::{Ending, Trace, WaitGraph};

/// What a build needs. The C++ compiler is the one that `CXX` names, or else the system's.
#[derive(Clone, Debug)]
pub struct Tools {
    /// The command, which is usually just `verilator`.
    pub verilator: OsString,
    /// Builds are kept here. Any number of processes may share it, and it may be deleted.
    pub cache: PathBuf,
}

/// RTL that is ready to run.
#[derive(Debug)]
pub struct Model<'a> {
    /// True if the model was in the cache, so nothing was built.
    pub cached: bool,
    rtl: &'a Rtl,
    directory: PathBuf,
    /// True if the RTL is a vendor's, whose control state is not known.
    is_opaque: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Holds back stream operations at random. It never makes a probe fail.
    pub stalls: Option<u64>,
    /// Starts all that is not initialised with random bits, in place of zeros.
    pub scramble: Option<u64>,
    /// The budget of each call.
    pub max_cycles: u64,
    /// The cycles that the memory behind an `m_axi` port waits before it answers a burst.
    pub memory_latency: u64,
    /// Makes a vendor's floating-point cores follow IEEE 754, where the real ones flush to zero.
    pub keeps_subnormals: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub ending: Ending,
    /// The arguments as the call left them, however it ended.
    pub arguments: Vec<Data>,
    pub results: Vec<Data>,
    /// The cycle in which `ap_done` came, where `ap_start` came in cycle 0. For a deadlock, the last
    /// cycle in which anything moved.
    pub cycles: u64,
    pub trace: Trace,
    /// What each unit does in a deadlock. RTL is deadlocked once its control state recurs with no token
    /// moving, even if some unit goes round a loop.
    pub waits: WaitGraph,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stalls: None,
            scramble: None,
            max_cycles: 50_000_000,
            memory_latency: 0,
            keeps_subnormals: false,
        }
    }
}

impl<'a> Model<'a> {
    /// Only a model that is `watched` tells a watcher of more than its tokens, and it is slower.
    pub fn build(
        rtl: &'a Rtl,
        watched: bool,
        tools: &Tools,
        interrupted: Interrupted,
    ) -> Result<Self, Failure> {
        verilator::build(rtl, &bench::module(rtl, watched), tools, interrupted)
    }

    /// Resets the RTL, makes the calls in order, and stops after the first that does not finish.
    /// An interrupt ends a call within a few thousand cycles. If those never pass, the run fails.
    pub fn run(
        &self,
        arguments: &[Vec<Data>],
        options: &Options,
        interrupted: Interrupted,
    ) -> Result<Vec<Call>, Failure> {
        self.watch(arguments, options, interrupted, None)
    }
}
