//! The command line, and the jobs that it asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use allo_sim_driver::{CallFiles, Depth, Engine, Job, Options, RunOptions, SizeOptions, Tolerance};
use allo_sim_ir::{Diagnostic, Failure};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

const EXIT_CODES: &str = "\
Exit codes:
  0  finished
  1  mismatch, deadlock, livelock, fault or refused: the design or its testbench is at fault
  2  invalid: the command or a file cannot be understood
  3  inconclusive: the budget ran out, or the run was interrupted
  4  error: the machine failed, or the bug is allo-sim's";

const RUN_EXAMPLES: &str = "\
Examples:
  allo-sim run design.mlir --input in.npz --expect out.npz
  allo-sim run designs/*.mlir --input '{dir}/{stem}.npz' --junit report.xml

In a path, {dir} and {stem} stand for each design's folder and name.";

const SIZE_EXAMPLES: &str = "\
Examples:
  allo-sim size design.mlir --input in.npz -o depths.toml
  allo-sim run design.mlir --input in.npz --directives depths.toml";

/// Simulate hardware accelerators written in Allo, from the IR that Allo prints
#[derive(Parser)]
#[command(name = "allo-sim", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print one JSON object on standard output, also on failure
    #[arg(long, global = true, help_heading = "Reports")]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a design, check its outputs, and explain it if it gets stuck
    #[command(after_help = RUN_EXAMPLES)]
    Run(Run),
    /// Find the least FIFO depths at which every call finishes
    #[command(after_help = SIZE_EXAMPLES)]
    Size(Size),
}

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    common: Common,

    /// Look for races, uninitialised data and indices past a dimension
    #[arg(long, help_heading = "Engine")]
    sanitize: bool,
    /// Try N orders of execution, and report whether the result depends on timing
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "Engine")]
    explore: Option<u64>,
    /// Run one other legal order of a design that probes its streams
    #[arg(long, value_name = "N", help_heading = "Engine")]
    seed: Option<u64>,
}

#[derive(Args)]
pub(crate) struct Size {
    #[command(flatten)]
    common: Common,
    /// Also go below the declared depths
    #[arg(long, help_heading = "Design")]
    shrink: bool,
    /// Write the depths as a directives file
    #[arg(short, value_name = "FILE.toml", help_heading = "Reports")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Common {
    /// The MLIR text that Allo prints, or - for standard input
    #[arg(value_name = "DESIGN", required = true)]
    designs: Vec<PathBuf>,

    /// The function to call [default: the one that nothing calls]
    #[arg(long, value_name = "NAME", help_heading = "Design")]
    top: Option<String>,
    /// Give a stream, or every stream of an array, this depth
    #[arg(long, value_name = "STREAM=N", help_heading = "Design")]
    depth: Vec<Depth>,
    /// Read depths from a directives file
    #[arg(long, value_name = "FILE.toml", help_heading = "Design")]
    directives: Option<PathBuf>,

    /// One call's arguments: .npz, .npy or JSON. Repeat for more calls
    #[arg(long, short, value_name = "FILE", help_heading = "Calls")]
    input: Vec<PathBuf>,
    /// What the k-th call's outputs should be
    #[arg(long, short, value_name = "FILE", help_heading = "Calls")]
    expect: Vec<PathBuf>,
    /// Write the k-th call's arrays and results: .npz, .npy or .json
    #[arg(long, value_name = "FILE", help_heading = "Calls")]
    output: Vec<PathBuf>,
    /// Fill the arguments that no file gives with random values
    #[arg(long, value_name = "SEED", help_heading = "Calls")]
    random: Option<u64>,
    /// Relative tolerance for floats and fixed point
    #[arg(long, value_name = "X", default_value = "0", value_parser = tolerance, allow_negative_numbers = true, help_heading = "Calls")]
    rtol: f64,
    /// Absolute tolerance for floats and fixed point
    #[arg(long, value_name = "X", default_value = "0", value_parser = tolerance, allow_negative_numbers = true, help_heading = "Calls")]
    atol: f64,

    /// Compiled code, or the reference interpreter with a thread for each unit
    #[arg(long, default_value = "fast", help_heading = "Engine")]
    engine: EngineName,
    /// The most threads that the fast engine uses [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = "Engine")]
    workers: Option<u16>,
    /// End a call as inconclusive after about N loop iterations
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Engine")]
    max_steps: Option<u64>,

    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub(crate) junit: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Fast,
    Threads,
}

/// One command on one design.
pub(crate) struct Task {
    pub(crate) job: Job,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Run(RunOptions),
    Size(SizeOptions),
}

impl Command {
    pub(crate) fn common(&self) -> &Common {
        match self {
            Command::Run(Run { common, .. }) | Command::Size(Size { common, .. }) => common,
        }
    }

    /// One for each design. No file that they write is one that they read.
    pub(crate) fn tasks(&self) -> Result<Vec<Task>, Failure> {
        let common = self.common();
        let tasks = common.designs.iter().map(|design| self.task(design));
        let tasks: Vec<Task> = tasks.collect::<Result<_, _>>()?;
        let (mut read, mut written) = (Vec::new(), Vec::from_iter(common.junit.clone()));
        for Task { job, action } in &tasks {
            read.extend(job.sources());
            written.extend(job.calls.iter().filter_map(|call| call.output.clone()));
            // `size` keeps all else in a directives file, so it may update the one that it read.
            let sized = if let Action::Size(options) = action { &options.output } else { &None };
            read.extend(job.directives.clone().filter(|_| job.directives != *sized));
            written.extend(sized.clone());
        }
        if read.iter().filter(|path| path.as_os_str() == "-").count() > 1 {
            return Err(usage(
                "standard input can be read only once",
                "give - for one file at most",
            ));
        }
        allo_sim_driver::check_outputs(&read, &written)?;
        Ok(tasks)
    }

    fn task(&self, design: &Path) -> Result<Task, Failure> {
        let common = self.common();
        let tolerance = Tolerance { relative: common.rtol, absolute: common.atol };
        Ok(match self {
            Command::Run(run) => {
                let engine = Options { seed: run.seed, sanitize: run.sanitize, ..common.engine() };
                let action = Action::Run(RunOptions { engine, tolerance, explore: run.explore });
                Task { job: common.job(design)?, action }
            }
            Command::Size(size) => {
                if common.output.iter().any(|path| path.extension().is_some_and(|it| it == "toml"))
                {
                    return Err(usage(
                        "--output takes a file for a call's arrays",
                        "write the depths with -o FILE.toml",
                    ));
                }
                let output = size.out.as_ref().map(|path| expand(path, design));
                let options =
                    SizeOptions { engine: common.engine(), tolerance, shrink: size.shrink, output };
                Task { job: common.job(design)?, action: Action::Size(options) }
            }
        })
    }
}

impl Common {
    pub(crate) fn has_several_designs(&self) -> bool {
        self.designs.len() > 1
    }

    fn job(&self, design: &Path) -> Result<Job, Failure> {
        let count = self.input.len().max(self.expect.len()).max(self.output.len());
        if (1..count).contains(&self.input.len()) {
            let flag = if self.expect.len() == count { "--expect" } else { "--output" };
            return Err(usage(
                format!("there are {count} of {flag}, but only {} of --input", self.input.len()),
                "the k-th --input, --expect and --output belong to call k: give each call its --input",
            ));
        }
        let file = |paths: &[PathBuf], k: usize| paths.get(k).map(|path| expand(path, design));
        let call = |k| CallFiles {
            input: file(&self.input, k),
            expect: file(&self.expect, k),
            output: file(&self.output, k),
        };
        Ok(Job {
            design: design.into(),
            top: self.top.clone(),
            directives: self.directives.as_ref().map(|path| expand(path, design)),
            depths: self.depth.clone(),
            calls: (0..count).map(call).collect(),
            random: self.random,
        })
    }

    fn engine(&self) -> Options {
        let default = Options::default();
        Options {
            engine: match self.engine {
                EngineName::Fast => Engine::Fast,
                EngineName::Threads => Engine::Threads,
            },
            workers: self.workers.map_or(default.workers, usize::from),
            max_steps: self.max_steps.or(default.max_steps),
            ..default
        }
    }
}

pub(crate) fn usage(message: impl Into<String>, repair: impl Into<String>) -> Failure {
    Diagnostic::error("usage", message, repair).invalid()
}

/// `path` with the folder and the name of `design` in place of `{dir}` and `{stem}`.
fn expand(path: &Path, design: &Path) -> PathBuf {
    let Some(template) = path.to_str() else { return path.into() };
    let folder = design.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let fields =
        [("{dir}", folder.as_os_str()), ("{stem}", design.file_stem().unwrap_or_default())];
    let mut expanded = OsString::new();
    for piece in template.split_inclusive('}') {
        match fields.iter().find_map(|(field, value)| Some((piece.strip_suffix(field)?, *value))) {
            Some((before, value)) => expanded.extend([before.as_ref(), value]),
            None => expanded.push(piece),
        }
    }
    expanded.into()
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let value = text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
    value.ok_or("a tolerance is a number that is not negative, such as 1e-5")
}

/// Also takes `1e9` and `1_000_000`.
fn count(text: &str) -> Result<u64, &'static str> {
    let text = text.replace('_', "");
    let float = || text.parse().ok().filter(|it: &f64| it.fract() == 0.0).map(|it| it as u64);
    let value = text.parse().ok().or_else(float).filter(|&value| value > 0);
    value.ok_or("a count is a whole number above zero, such as 5000 or 1e9")
}
