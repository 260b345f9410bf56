//! The flags for C simulation.

use std::path::PathBuf;

use allo_sim_driver::{CsimOptions, HlsTool};
use clap::{Args, ValueEnum};

use crate::environment;

#[derive(Args)]
pub(super) struct CsimFlags {
    /// Run the HLS C++ of a target, and not RTL
    #[arg(
        long,
        value_name = "TARGET",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "vitis",
        conflicts_with_all = ["stalls", "scramble", "wave", "trace", "rtl"],
        help_heading = "C simulation"
    )]
    csim: Option<Tool>,
    /// A folder with ap_int.h or ac_int.h [default: those in ALLO_SIM_HLS_INCLUDE]
    #[arg(long, value_name = "DIR", requires = "csim", help_heading = "C simulation")]
    hls_include: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tool {
    Vitis,
    Catapult,
    Tapa,
}

impl CsimFlags {
    pub(super) fn options(&self) -> Option<CsimOptions> {
        let tool = match self.csim? {
            Tool::Vitis => HlsTool::Vitis,
            Tool::Catapult => HlsTool::Catapult,
            Tool::Tapa => HlsTool::Tapa,
        };
        let given = Some(self.hls_include.clone()).filter(|it| !it.is_empty());
        Some(CsimOptions { tool, headers: given.unwrap_or_else(environment::hls_include) })
    }
}
