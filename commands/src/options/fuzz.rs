//! The options of `fuzz`.

use std::path::{Path, PathBuf};

use allo_sim_driver::{CallFiles, Content, FuzzOptions, Input, Job, Options, ValueRange};
use allo_sim_ir::Failure;
use clap::Args;
use serde::Deserialize;

use super::common::SourceArgs;
use crate::keywords::{many, one, ranges};
use crate::values::{Count, PagePath, Threads, expand};
use crate::{Action, Command, Task};

/// A run keeps the outputs of all its calls.
const MOST_CALLS: u64 = 1 << 20;

#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub struct FuzzArgs {
    #[command(flatten)]
    #[serde(flatten)]
    source: SourceArgs,

    /// A call to start from, in any format that `run` reads. Repeat for more calls [default: zeros]
    #[arg(long, short, value_name = "FILE", help_heading = "Calls")]
    #[serde(deserialize_with = "many")]
    input: Vec<PathBuf>,
    /// Start from random values for the arguments that no file gives
    #[arg(long, value_name = "SEED", help_heading = "Calls")]
    #[serde(deserialize_with = "one")]
    random: Option<u64>,
    /// Keep the elements of an argument between two values, both included; repeatable
    #[arg(long, value_name = "ARG=LO..HI", help_heading = "Calls")]
    #[serde(deserialize_with = "ranges")]
    range: Vec<ValueRange>,
    /// The most calls in one run, for a design that keeps state [default: 512]
    #[arg(long, value_name = "N", help_heading = "Calls")]
    #[serde(deserialize_with = "one")]
    max_calls: Option<Count>,

    /// Stop after N runs [default: as many as one core makes in a few seconds]
    #[arg(long, value_name = "N", help_heading = "Search")]
    #[serde(deserialize_with = "one")]
    runs: Option<Count>,
    /// Make another search [default: 0]
    #[arg(long, value_name = "N", help_heading = "Search")]
    #[serde(deserialize_with = "one")]
    seed: Option<u64>,
    /// Draw every call uniformly at random, with no feedback
    #[arg(long, help_heading = "Search")]
    unguided: bool,
    /// How many runs are made at once. It changes no result [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Search")]
    #[serde(deserialize_with = "one")]
    workers: Option<Threads>,
    /// End as inconclusive if a call takes more than about N loop iterations
    #[arg(long, value_name = "N", help_heading = "Search")]
    #[serde(deserialize_with = "one")]
    max_steps: Option<Count>,
    /// Make a fault of an index past its dimension, even where the array is not partitioned
    #[arg(long, help_heading = "Search")]
    sanitize: bool,

    /// Take a read up to N iterations after a write to be stale [default: as scheduled]
    #[arg(long, value_name = "N", help_heading = "Claims")]
    #[serde(deserialize_with = "one")]
    window: Option<u64>,
    /// Take the loops, stages, clock and interface from the reports of a Vitis HLS solution
    #[arg(long, value_name = "SOLUTION", help_heading = "Claims")]
    schedule: Option<PathBuf>,

    /// Write the calls that fail in this folder, as input files
    #[arg(long, short, value_name = "DIR", help_heading = "Reports")]
    output: Option<PathBuf>,
    /// Also write the report as a page that needs no other file
    #[arg(long, value_name = "FILE.html", value_parser = PagePath::parser(), help_heading = "Reports")]
    report: Option<PagePath>,
}

impl Command for FuzzArgs {
    const NAME: &str = "fuzz";

    fn task(&self, job: Job) -> Result<Task, Failure> {
        let mut job = self.source.add_to(job);
        let design = job.design.path().to_owned();
        let path = |template: &PathBuf| expand(template, &design);
        let call = |file| CallFiles { input: Some(Input::File(file)), ..CallFiles::default() };
        job.calls.splice(..0, self.input.iter().map(path).map(call));
        let output = self.output.as_ref().map(path);
        if let Some(folder) = output.as_ref().filter(|folder| !folder.exists()) {
            Content::FOLDER.check_name(folder)?;
        }
        let default = FuzzOptions::default();
        let options = FuzzOptions {
            engine: Options {
                workers: self.workers.map_or(default.engine.workers, |count| count.0),
                max_steps: self.max_steps.map(|count| count.0),
                sanitize: self.sanitize,
                ..default.engine
            },
            seed: self.seed.unwrap_or(default.seed),
            runs: self.runs.map(|count| count.0),
            max_calls: self
                .max_calls
                .map_or(default.max_calls, |count| count.0.min(MOST_CALLS) as usize),
            is_guided: !self.unguided,
            window: self.window,
            output,
        };
        let job = Job {
            schedule: self.schedule.as_ref().map(path),
            random: self.random,
            ranges: self.range.clone(),
            figures: self.report.is_some(),
            ..job
        };
        Ok(Task { job, action: Action::Fuzz(options) })
    }

    fn page(&self) -> Option<&Path> {
        self.report.as_ref().map(|path| path.0.as_path())
    }
}
