//! The flags for waveforms and token logs.

use std::path::{Path, PathBuf};

use allo_sim_driver::WatchOptions;
use clap::{ArgGroup, Args};

use super::tasks::expand;

#[derive(Args)]
#[command(group = ArgGroup::new("recorded").args(["wave", "trace"]).multiple(true))]
pub(super) struct WatchFlags {
    /// Write each stream's signals and each unit's state: .vcd or .fst
    #[arg(long, value_name = "FILE", help_heading = "Waveforms")]
    wave: Option<PathBuf>,
    /// Write each stream's tokens as text that is fit for diff
    #[arg(long, value_name = "FILE", help_heading = "Waveforms")]
    trace: Option<PathBuf>,
    /// Add the cycles of each token's put and get to the trace
    #[arg(long, requires = "trace", help_heading = "Waveforms")]
    trace_cycles: bool,
    /// Record only these streams and units, where * is any text [default: all]
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        requires = "recorded",
        help_heading = "Waveforms"
    )]
    watch: Vec<String>,
}

impl WatchFlags {
    pub(super) fn options(&self, design: &Path) -> WatchOptions {
        WatchOptions {
            wave: self.wave.as_ref().map(|path| expand(path, design)),
            trace: self.trace.as_ref().map(|path| expand(path, design)),
            trace_cycles: self.trace_cycles,
            names: self.watch.clone(),
        }
    }
}
