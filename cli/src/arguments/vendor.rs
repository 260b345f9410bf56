//! The flags for Verilog that another tool made.

use std::path::{Path, PathBuf};

use allo_sim_driver::{PortMapping, VendorOptions};
use clap::Args;

use super::tasks::expand;

#[derive(Args)]
pub(super) struct VendorFlags {
    /// Run the Verilog that Vitis HLS made: a solution's folder, or its syn/verilog
    #[arg(long, value_name = "DIR", conflicts_with_all = ["wave", "trace"], help_heading = "Vendor's RTL")]
    rtl: Option<PathBuf>,
    /// Its top module [default: the one named as the design's top]
    #[arg(long, value_name = "NAME", requires = "rtl", help_heading = "Vendor's RTL")]
    rtl_top: Option<String>,
    /// Match an argument or result to the ports that begin with PORT, as in arg0=in_r
    #[arg(
        long,
        value_name = "ARG=PORT",
        value_delimiter = ',',
        requires = "rtl",
        help_heading = "Vendor's RTL"
    )]
    rtl_port: Vec<PortMapping>,
}

impl VendorFlags {
    pub(super) fn options(&self, design: &Path) -> Option<VendorOptions> {
        let folder = expand(self.rtl.as_ref()?, design);
        Some(VendorOptions { folder, top: self.rtl_top.clone(), ports: self.rtl_port.clone() })
    }
}
