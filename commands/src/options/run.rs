//! The options of `run`.

use std::path::{Path, PathBuf};

use allo_sim_driver::{Job, Options, RunOptions, TimedOptions};
use allo_sim_ir::Failure;
use clap::Args;
use serde::Deserialize;

use super::common::{CallArgs, EngineArgs, WatchArgs};
use crate::keywords::one;
use crate::usage::{never_with, only_with};
use crate::values::{Count, expand};
use crate::{Action, Command, Task};

#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub struct RunArgs {
    #[command(flatten)]
    #[serde(flatten)]
    calls: CallArgs,
    /// Run only this unit. Its streams are given and expected under their own names
    #[arg(long, value_name = "NAME", help_heading = "Calls")]
    unit: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    engine: EngineArgs,

    /// Make a fault of an index past its dimension, even where the array is not partitioned
    #[arg(long, help_heading = "Engine")]
    sanitize: bool,
    /// Try N orders of execution, and report whether the result depends on timing
    #[arg(long, value_name = "N", help_heading = "Engine")]
    #[serde(deserialize_with = "one")]
    explore: Option<Count>,
    /// Run one other legal order of a design that probes its streams
    #[arg(long, value_name = "N", help_heading = "Engine")]
    #[serde(deserialize_with = "one")]
    seed: Option<u64>,

    /// Make a fault of a value that does not fit where it is stored or sent, and give each variable's range
    #[arg(long, help_heading = "Debugging")]
    overflow: bool,
    /// Write the lines and branches that the calls execute, as LCOV
    #[arg(long, value_name = "FILE", help_heading = "Debugging")]
    coverage: Option<PathBuf>,

    /// Test each dependence claim against the calls and the schedule, with no RTL
    #[arg(long, help_heading = "Claims")]
    claims: bool,
    /// Take a read up to N iterations after a write to be stale [default: as scheduled]
    #[arg(long, value_name = "N", help_heading = "Claims")]
    #[serde(deserialize_with = "one")]
    window: Option<u64>,

    /// Count the hardware's cycles and find its hangs, with no RTL
    #[arg(long, help_heading = "Timing")]
    timed: bool,
    /// Take the loops, stages, clock and interface from the reports of a Vitis HLS solution
    #[arg(long, value_name = "SOLUTION", help_heading = "Timing")]
    schedule: Option<PathBuf>,
    /// Say where the cycles went, and name the bottleneck
    #[arg(long, help_heading = "Timing")]
    profile: bool,
    /// End a call as inconclusive after N cycles
    #[arg(long, value_name = "N", help_heading = "Timing")]
    #[serde(deserialize_with = "one")]
    max_cycles: Option<Count>,
    #[command(flatten)]
    #[serde(flatten)]
    watch: WatchArgs,
}

impl Command for RunArgs {
    const NAME: &str = "run";

    fn task(&self, mut job: Job) -> Result<Task, Failure> {
        let timed = ("--timed", self.timed);
        let max_cycles = ("--max-cycles", self.max_cycles.is_some());
        only_with(("--claims", self.claims), &[("--window", self.window.is_some())])?;
        only_with(timed, &[("--profile", self.profile), max_cycles])?;
        let scheduled = ("--timed or --claims", self.timed || self.claims);
        only_with(scheduled, &[("--schedule", self.schedule.is_some())])?;
        only_with(timed, &self.watch.clocked())?;
        never_with(
            timed,
            &[("--seed", self.seed.is_some()), ("--explore", self.explore.is_some())],
        )?;
        never_with(max_cycles, &[("--max-steps", self.engine.max_steps.is_some())])?;
        self.engine.require_fast(timed)?;

        let watch = self.watch.options(job.design.path())?;
        if !self.timed {
            job.record.watch = watch.clone();
        }
        let engine = self.engine.options();
        let max_steps = self.max_cycles.map(|count| count.0).or(engine.max_steps);
        let options = RunOptions {
            engine: Options { seed: self.seed, sanitize: self.sanitize, max_steps, ..engine },
            explore: self.explore.map(|count| count.0),
            claims: self.claims,
            window: self.window,
            overflow: self.overflow,
            coverage: self.coverage.is_some(),
            timed: self.timed.then_some(TimedOptions { profile: self.profile, watch }),
        };
        let schedule = self.schedule.as_ref().map(|path| expand(path, job.design.path()));
        let job = self.calls.add_to(Job { schedule, unit: self.unit.clone(), ..job })?;
        Ok(Task { job: self.watch.add_to(job)?, action: Action::Run(options) })
    }

    fn page(&self) -> Option<&Path> {
        self.calls.page()
    }

    fn coverage(&self) -> Option<&Path> {
        self.coverage.as_deref()
    }
}
