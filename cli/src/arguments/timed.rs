//! The flags of `run --timed`.

use std::path::Path;

use allo_sim_driver::{Engine, Options, TimedOptions};
use allo_sim_ir::Failure;
use clap::Args;

use super::watch::WatchFlags;
use super::{count, usage};

#[derive(Args)]
pub(super) struct TimedFlags {
    /// Run the hardware cycle for cycle, with no RTL
    #[arg(long, conflicts_with_all = ["seed", "explore"], help_heading = "Timing")]
    timed: bool,
    /// Say where the cycles went, and name the bottleneck
    #[arg(long, requires = "timed", help_heading = "Timing")]
    profile: bool,
    /// End a call as inconclusive after N cycles
    #[arg(long, value_name = "N", value_parser = count, requires = "timed", conflicts_with = "max_steps", help_heading = "Timing")]
    max_cycles: Option<u64>,
    #[command(flatten)]
    watch: WatchFlags,
}

impl TimedFlags {
    /// Also gives `engine` the budget of cycles.
    pub(super) fn options(
        &self,
        engine: &mut Options,
        design: &Path,
    ) -> Result<Option<TimedOptions>, Failure> {
        let watch = self.watch.options(design);
        if !self.timed {
            return match watch.outputs().next() {
                Some(_) => Err(usage("--wave and --trace record hardware", "add --timed")),
                None => Ok(None),
            };
        }
        require_fast(engine, "--timed")?;
        engine.max_steps = self.max_cycles.or(engine.max_steps);
        Ok(Some(TimedOptions { profile: self.profile, watch }))
    }
}

pub(super) fn require_fast(engine: &Options, flag: &str) -> Result<(), Failure> {
    let refusal = || usage(format!("{flag} runs on the fast engine"), "leave out --engine threads");
    (engine.engine == Engine::Fast).then_some(()).ok_or_else(refusal)
}
