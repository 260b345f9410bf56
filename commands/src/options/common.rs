//! The groups of options that several commands have.

use std::path::{Path, PathBuf};

use allo_sim_driver::{
    CallFiles, Depth, Engine, Input, Job, Options, Tolerance, ValueRange, WatchOptions,
};
use allo_sim_ir::Failure;
use clap::{Args, ValueEnum};
use serde::Deserialize;

use crate::keywords::{choice, many, one, ranges, with_commas};
use crate::usage::{Flag, only_with, usage};
use crate::values::{Allowed, Bound, Count, PagePath, Threads, expand};

/// The options of every command that takes designs.
#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub(super) struct SourceArgs {
    /// The function to call [default: the one that nothing calls]
    #[arg(long, value_name = "NAME", help_heading = "Design")]
    top: Option<String>,
    /// Give a stream, or every stream of an array, this depth
    #[arg(long, value_name = "STREAM=N", help_heading = "Design")]
    #[serde(deserialize_with = "many")]
    depth: Vec<Depth>,
    /// Apply the depths, encoding, latencies and steps of a directives file
    #[arg(long, value_name = "FILE.toml", help_heading = "Design")]
    directives: Option<PathBuf>,
    /// Report the findings with this code as warnings, and go on
    #[arg(long, value_name = "CODE", help_heading = "Design")]
    #[serde(deserialize_with = "many")]
    allow: Vec<Allowed>,
    /// Fail on any warning that is not allowed
    #[arg(long, value_name = "WHAT", help_heading = "Design")]
    #[serde(deserialize_with = "choice")]
    deny: Option<Denied>,
}

/// The options of every command that makes calls.
#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub(super) struct CallArgs {
    #[command(flatten)]
    #[serde(flatten)]
    source: SourceArgs,

    /// One call's arguments: .npz, .npy, .json, .txt, .dat, .csv, .hex or .mem. Repeat for more calls
    #[arg(long, short, value_name = "FILE", help_heading = "Calls")]
    #[serde(deserialize_with = "many")]
    input: Vec<PathBuf>,
    /// What the k-th call's outputs and streams should be
    #[arg(long, short, value_name = "FILE", help_heading = "Calls")]
    #[serde(deserialize_with = "many")]
    expect: Vec<PathBuf>,
    /// Write the k-th call's arrays and results, in the format that the name tells
    #[arg(long, value_name = "FILE", help_heading = "Calls")]
    #[serde(deserialize_with = "many")]
    pub(super) output: Vec<PathBuf>,
    /// Fill the arguments that no file gives with random values
    #[arg(long, value_name = "SEED", help_heading = "Calls")]
    #[serde(deserialize_with = "one")]
    random: Option<u64>,
    /// Keep the random elements of an argument between two values, both included; repeatable
    #[arg(long, value_name = "ARG=LO..HI", help_heading = "Calls")]
    #[serde(deserialize_with = "ranges")]
    range: Vec<ValueRange>,
    /// Relative tolerance for floats and fixed point
    #[arg(
        long,
        value_name = "X",
        default_value = "0",
        allow_negative_numbers = true,
        help_heading = "Calls"
    )]
    #[serde(deserialize_with = "one")]
    rtol: Option<Bound>,
    /// Absolute tolerance for floats and fixed point
    #[arg(
        long,
        value_name = "X",
        default_value = "0",
        allow_negative_numbers = true,
        help_heading = "Calls"
    )]
    #[serde(deserialize_with = "one")]
    atol: Option<Bound>,

    /// Also write the report as a page that needs no other file
    #[arg(long, value_name = "FILE.html", value_parser = PagePath::parser(), help_heading = "Reports")]
    report: Option<PagePath>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub(super) struct EngineArgs {
    /// Compiled code, or the reference interpreter with a thread for each unit
    #[arg(long, default_value = "fast", help_heading = "Engine")]
    #[serde(deserialize_with = "choice")]
    engine: Option<EngineName>,
    /// The most threads that the fast engine uses [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    #[serde(deserialize_with = "one")]
    workers: Option<Threads>,
    /// End a call as inconclusive after about N loop iterations
    #[arg(long, value_name = "N", help_heading = "Engine")]
    #[serde(deserialize_with = "one")]
    pub(super) max_steps: Option<Count>,
}

/// The options for waveforms, token logs and arrays of tokens.
#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub(super) struct WatchArgs {
    /// Write each stream's signals and each unit's state: .vcd or .fst
    #[arg(long, value_name = "FILE", help_heading = "Waveforms")]
    wave: Option<PathBuf>,
    /// Write each stream's tokens as text that is fit for diff
    #[arg(long, value_name = "FILE", help_heading = "Waveforms")]
    trace: Option<PathBuf>,
    /// Add the cycles of each token's put and get to the trace
    #[arg(long, help_heading = "Waveforms")]
    trace_cycles: bool,
    /// Write the k-th call's tokens as an array for each stream
    #[arg(long, value_name = "FILE", help_heading = "Waveforms")]
    #[serde(deserialize_with = "many")]
    record: Vec<PathBuf>,
    /// Record only these streams, units and variables, where * is any text [default: all but variables]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Waveforms")]
    #[serde(deserialize_with = "with_commas")]
    watch: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Denied {
    Warnings,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Fast,
    Threads,
}

impl SourceArgs {
    pub(super) fn add_to(&self, mut job: Job) -> Job {
        if let Some(path) = &self.directives {
            job.directives = Some(Input::File(expand(path, job.design.path())));
        }
        job.top = self.top.clone().or(job.top);
        job.depths.extend(self.depth.iter().cloned());
        job.allow.extend(self.allow.iter().map(|code| code.0));
        job.deny_warnings |= self.deny.is_some();
        job
    }
}

impl CallArgs {
    /// Each option's files come before the arrays that `job` has in memory.
    pub(super) fn add_to(&self, job: Job) -> Result<Job, Failure> {
        only_with(("--random", self.random.is_some()), &[("--range", !self.range.is_empty())])?;
        let mut job = Job { ranges: self.range.clone(), ..self.source.add_to(job) };
        let path = |template: &PathBuf| expand(template, job.design.path());
        let mut inputs = Vec::from_iter(self.input.iter().map(path).map(Input::File));
        let mut expects = Vec::from_iter(self.expect.iter().map(path).map(Input::File));
        for call in job.calls.drain(..) {
            inputs.extend(call.input);
            expects.extend(call.expect);
        }
        let count = inputs.len().max(expects.len()).max(self.output.len());
        if (1..count).contains(&inputs.len()) {
            let flag = if expects.len() == count { "--expect" } else { "--output" };
            return Err(usage(
                format!("there are {count} of {flag}, but only {} of --input", inputs.len()),
                "the k-th --input, --expect and --output belong to call k: give each call its --input",
            ));
        }
        let call = |index: usize| CallFiles {
            input: inputs.get(index).cloned(),
            expect: expects.get(index).cloned(),
            output: self.output.get(index).map(path),
        };
        let calls = (0..count).map(call).collect();
        let value = |bound: Option<Bound>| bound.map_or(0.0, |bound| bound.0);
        let tolerance = Tolerance { relative: value(self.rtol), absolute: value(self.atol) };
        Ok(Job { calls, random: self.random, tolerance, figures: self.report.is_some(), ..job })
    }

    pub(super) fn page(&self) -> Option<&Path> {
        self.report.as_ref().map(|path| path.0.as_path())
    }
}

impl EngineArgs {
    pub(super) fn options(&self) -> Options {
        let default = Options::default();
        Options {
            engine: match self.engine {
                None | Some(EngineName::Fast) => Engine::Fast,
                Some(EngineName::Threads) => Engine::Threads,
            },
            workers: self.workers.map_or(default.workers, |count| count.0),
            max_steps: self.max_steps.map(|count| count.0).or(default.max_steps),
            ..default
        }
    }

    /// Refuses the reference engine for a flag that only the fast one serves.
    pub(super) fn require_fast(&self, (flag, is_given): Flag) -> Result<(), Failure> {
        if is_given && matches!(self.engine, Some(EngineName::Threads)) {
            let message = format!("{flag} runs on the fast engine");
            return Err(usage(message, "leave out --engine threads"));
        }
        Ok(())
    }
}

impl WatchArgs {
    /// The flags that write a recording.
    pub(super) fn recorders(&self) -> [Flag; 2] {
        [("--wave", self.wave.is_some()), ("--trace", self.trace.is_some())]
    }

    /// Adds what is recorded as arrays to `job`, which has its calls.
    pub(super) fn add_to(&self, mut job: Job) -> Result<Job, Failure> {
        let records = self.recorders().iter().any(|flag| flag.1) || !self.record.is_empty();
        only_with(
            ("--wave, --trace or --record", records || job.record.keep),
            &[("--watch", !self.watch.is_empty())],
        )?;
        if self.record.len() > job.calls.len().max(1) {
            let message = format!("there are {} of --record, and fewer calls", self.record.len());
            return Err(usage(
                message,
                "the k-th --record belongs to call k: give each call its --input",
            ));
        }
        job.record.files = self.record.iter().map(|path| expand(path, job.design.path())).collect();
        job.record.watch.names.clone_from(&self.watch);
        Ok(job)
    }

    /// The flags that need a clock.
    pub(super) fn clocked(&self) -> [Flag; 2] {
        [("--wave", self.wave.is_some()), ("--trace-cycles", self.trace_cycles)]
    }

    pub(super) fn options(&self, design: &Path) -> Result<WatchOptions, Failure> {
        let [_, trace] = self.recorders();
        only_with(trace, &[("--trace-cycles", self.trace_cycles)])?;
        Ok(WatchOptions {
            wave: self.wave.as_ref().map(|path| expand(path, design)),
            trace: self.trace.as_ref().map(|path| expand(path, design)),
            trace_cycles: self.trace_cycles,
            names: self.watch.clone(),
        })
    }
}
