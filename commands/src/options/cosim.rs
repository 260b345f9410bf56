//! The options of `cosim`.

use std::path::{Path, PathBuf};

use allo_sim_driver::{
    AlloCppOptions, CosimOptions, CsimOptions, HlsTool, Job, PortMapping, RtlOptions, Subject,
    VendorOptions,
};
use allo_sim_ir::Failure;
use clap::{Args, ValueEnum};
use serde::Deserialize;

use super::common::{CallArgs, WatchArgs};
use crate::keywords::{choice, many, one, with_commas};
use crate::usage::{never_with, only_with};
use crate::values::{Count, expand};
use crate::{Action, Command, Task, environment};

#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub struct CosimArgs {
    #[command(flatten)]
    #[serde(flatten)]
    calls: CallArgs,
    /// Run only this unit. Its streams are given and expected under their own names
    #[arg(long, value_name = "NAME", help_heading = "Calls")]
    unit: Option<String>,

    /// Hold back stream operations at random
    #[arg(long, value_name = "SEED", help_heading = "RTL")]
    #[serde(deserialize_with = "one")]
    stalls: Option<u64>,
    /// Start uninitialised memories and registers at random values, not at zero
    #[arg(long, value_name = "SEED", help_heading = "RTL")]
    #[serde(deserialize_with = "one")]
    scramble: Option<u64>,
    #[arg(long, value_name = "N", help = max_cycles_help(), help_heading = "RTL")]
    #[serde(deserialize_with = "one")]
    max_cycles: Option<Count>,
    /// Say where the cycles went, and name the bottleneck
    #[arg(long, help_heading = "RTL")]
    profile: bool,
    #[command(flatten)]
    #[serde(flatten)]
    watch: WatchArgs,

    /// Run the Verilog that Vitis HLS made: a solution's folder, or its syn/verilog
    #[arg(long, value_name = "DIR", help_heading = "Vendor's RTL")]
    rtl: Option<PathBuf>,
    /// Its top module [default: the one named as the design's top]
    #[arg(long, value_name = "NAME", help_heading = "Vendor's RTL")]
    rtl_top: Option<String>,
    /// Match an argument or result to the ports that begin with PORT, as in arg0=in_r
    #[arg(long, value_name = "ARG=PORT", value_delimiter = ',', help_heading = "Vendor's RTL")]
    #[serde(deserialize_with = "with_commas")]
    rtl_port: Vec<PortMapping>,
    /// Make the memory behind each m_axi port wait N cycles before it answers a burst [default: 0]
    #[arg(long, value_name = "N", help_heading = "Vendor's RTL")]
    #[serde(deserialize_with = "one")]
    memory_latency: Option<u32>,

    /// Run the HLS C++ of a target, and not RTL
    #[arg(
        long,
        value_name = "TARGET",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "vitis",
        help_heading = "C simulation"
    )]
    #[serde(deserialize_with = "choice")]
    csim: Option<Tool>,
    /// Run the C++ that Allo emitted for Vitis, and not RTL
    #[arg(long, value_name = "FILE", help_heading = "C simulation")]
    hls: Option<PathBuf>,
    /// A folder with ap_int.h or ac_int.h [default: those in ALLO_SIM_HLS_INCLUDE]
    #[arg(long, value_name = "DIR", help_heading = "C simulation")]
    #[serde(deserialize_with = "many")]
    hls_include: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tool {
    Vitis,
    Catapult,
    Tapa,
}

impl Command for CosimArgs {
    const NAME: &str = "cosim";

    fn task(&self, job: Job) -> Result<Task, Failure> {
        let (rtl, csim) = (("--rtl", self.rtl.is_some()), ("--csim", self.csim.is_some()));
        let stalls = ("--stalls", self.stalls.is_some());
        only_with(rtl, &[("--rtl-top", self.rtl_top.is_some())])?;
        only_with(rtl, &[("--rtl-port", !self.rtl_port.is_empty())])?;
        only_with(rtl, &[("--memory-latency", self.memory_latency.is_some())])?;
        let hls = ("--hls", self.hls.is_some());
        never_with(hls, &[csim])?;
        never_with(("--unit", self.unit.is_some()), &[rtl, hls])?;
        let csim = if self.hls.is_some() { hls } else { csim };
        only_with(csim, &[("--hls-include", !self.hls_include.is_empty())])?;
        never_with(csim, &self.watch.recorders())?;
        never_with(csim, &[("--profile", self.profile)])?;
        never_with(csim, &[stalls, ("--scramble", self.scramble.is_some()), rtl])?;

        let design = job.design.path();
        let max_cycles = self.max_cycles.map_or(RtlOptions::default().max_cycles, |count| count.0);
        let options = CosimOptions {
            rtl: RtlOptions {
                stalls: self.stalls,
                scramble: self.scramble,
                max_cycles,
                memory_latency: self.memory_latency.map_or(0, u64::from),
                ..RtlOptions::default()
            },
            verilator: environment::verilator(),
            cache: environment::cache(),
            watch: self.watch.options(design)?,
            profile: self.profile,
            subject: self.subject(design),
        };
        let job = self.calls.add_to(Job { unit: self.unit.clone(), ..job })?;
        Ok(Task { job: self.watch.add_to(job)?, action: Action::Cosim(options) })
    }

    fn page(&self) -> Option<&Path> {
        self.calls.page()
    }
}

impl CosimArgs {
    fn subject(&self, design: &Path) -> Subject {
        if let Some(folder) = &self.rtl {
            let (folder, top, ports) =
                (expand(folder, design), self.rtl_top.clone(), self.rtl_port.clone());
            return Subject::VendorRtl(VendorOptions { folder, top, ports });
        }
        let given = Some(self.hls_include.clone()).filter(|folders| !folders.is_empty());
        let headers = given.unwrap_or_else(environment::hls_include);
        if let Some(file) = &self.hls {
            return Subject::AlloCpp(AlloCppOptions { file: expand(file, design), headers });
        }
        let tool = match self.csim {
            None => return Subject::default(),
            Some(Tool::Vitis) => HlsTool::Vitis,
            Some(Tool::Catapult) => HlsTool::Catapult,
            Some(Tool::Tapa) => HlsTool::Tapa,
        };
        Subject::Cpp(CsimOptions { tool, headers })
    }
}

fn max_cycles_help() -> String {
    let default = RtlOptions::default().max_cycles;
    format!("End a call as inconclusive after N cycles [default: {default}]")
}
