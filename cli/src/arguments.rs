//! The command line, and the jobs that it asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use allo_sim_driver::{
    CallFiles, CosimOptions, Depth, EmitOptions, Engine, Job, Options, RtlOptions, RunOptions,
    SizeOptions, TARGETS, Target, Tolerance,
};
use allo_sim_ir::{Diagnostic, Failure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::environment;

const EXIT_CODES: &str = "\
Exit codes:
  0  finished or accepted
  1  mismatch, deadlock, livelock, fault or refused: the design or its testbench is at fault
  2  invalid: the command or a file cannot be understood
  3  inconclusive: the budget ran out, or the run was interrupted
  4  error: a tool is missing, the machine failed, or the bug is allo-sim's";

const RUN_EXAMPLES: &str = "\
Examples:
  allo-sim run design.mlir --input in.npz --expect out.npz
  allo-sim run designs/*.mlir --input '{dir}/{stem}.npz' --junit report.xml

In a path, {dir} and {stem} stand for each design's folder and name.";

const COSIM_EXAMPLES: &str = "\
Examples:
  allo-sim cosim design.mlir --input in.npz --expect out.npz
  allo-sim cosim design.mlir --random 1 --stalls 1 --scramble 1

Environment:
  ALLO_SIM_CACHE      the folder for builds [default: allo-sim in your cache folder]
  ALLO_SIM_VERILATOR  the command [default: verilator]
  CXX                 the C++ compiler

The RTL is allo-sim's own. Agreement with it does not certify a vendor's.";

const SIZE_EXAMPLES: &str = "\
Examples:
  allo-sim size design.mlir --input in.npz -o depths.toml
  allo-sim run design.mlir --input in.npz --directives depths.toml";

const CHECK_EXAMPLES: &str = "\
Examples:
  allo-sim check design.mlir --directives schedule.toml
  allo-sim check designs/*.mlir --deny warnings";

const EMIT_EXAMPLES: &str = "\
Examples:
  allo-sim emit design.mlir --directives schedule.toml --target mlir -o scheduled.mlir
  allo-sim emit design.mlir --target verilog -o rtl
  allo-sim emit design.mlir --target dot | dot -Tsvg > netlist.svg";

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
    /// Make RTL, run it under Verilator, and compare it with the simulator
    #[command(after_help = COSIM_EXAMPLES)]
    Cosim(Cosim),
    /// Find the least FIFO depths at which every call finishes
    #[command(after_help = SIZE_EXAMPLES)]
    Size(Size),
    /// Apply the static rules, and list what they leave unproved
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Source),
    /// Print a design, with its directives applied, for another tool
    #[command(after_help = EMIT_EXAMPLES)]
    Emit(Emit),
}

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    engine: EngineFlags,

    /// Look for races, uninitialised data and indices past a dimension
    #[arg(long, help_heading = "Engine")]
    sanitize: bool,
    /// Try N orders of execution, and report whether the result depends on timing
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "Engine")]
    explore: Option<u64>,
    /// Run one other legal order of a design that probes its streams
    #[arg(long, value_name = "N", help_heading = "Engine")]
    seed: Option<u64>,

    /// Test each dependence claim against the calls and the schedule, with no RTL
    #[arg(long, help_heading = "Claims")]
    claims: bool,
    /// Take a read up to N iterations after a write to be stale [default: as scheduled]
    #[arg(long, value_name = "N", requires = "claims", help_heading = "Claims")]
    window: Option<u64>,
}

#[derive(Args)]
pub(crate) struct Cosim {
    #[command(flatten)]
    common: Common,

    /// Hold back stream operations at random
    #[arg(long, value_name = "SEED", help_heading = "RTL")]
    stalls: Option<u64>,
    /// Start uninitialised memories and registers at random values, not at zero
    #[arg(long, value_name = "SEED", help_heading = "RTL")]
    scramble: Option<u64>,
    /// End a call as inconclusive after N cycles
    #[arg(long, value_name = "N", value_parser = count, default_value_t = RtlOptions::default().max_cycles, help_heading = "RTL")]
    max_cycles: u64,
}

#[derive(Args)]
pub(crate) struct Size {
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    engine: EngineFlags,
    /// Also go below the declared depths
    #[arg(long, help_heading = "Design")]
    shrink: bool,
    /// Write the depths as a directives file
    #[arg(short, value_name = "FILE.toml", help_heading = "Reports")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Emit {
    #[command(flatten)]
    source: Source,
    /// The language to print
    #[arg(long, value_parser = target(), help_heading = "Output")]
    target: Target,
    /// The file to write, or for verilog the folder [default: standard output]
    #[arg(short, long = "output", value_name = "PATH", help_heading = "Output")]
    out: Option<PathBuf>,
    /// A call's arguments, which fix the design's dynamic shapes
    #[arg(long, short, value_name = "FILE", help_heading = "Design")]
    input: Option<PathBuf>,
}

/// The options of every command that takes designs.
#[derive(Args)]
pub(crate) struct Source {
    /// The MLIR text that Allo prints, or - for standard input
    #[arg(value_name = "DESIGN", required = true)]
    designs: Vec<PathBuf>,

    /// The function to call [default: the one that nothing calls]
    #[arg(long, value_name = "NAME", help_heading = "Design")]
    top: Option<String>,
    /// Give a stream, or every stream of an array, this depth
    #[arg(long, value_name = "STREAM=N", help_heading = "Design")]
    depth: Vec<Depth>,
    /// Apply the depths, encoding, latencies and steps of a directives file
    #[arg(long, value_name = "FILE.toml", help_heading = "Design")]
    directives: Option<PathBuf>,
    /// Refuse a design that the static rules warn of
    #[arg(long, value_name = "WHAT", value_parser = ["warnings"], help_heading = "Design")]
    deny: Option<String>,

    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub(crate) junit: Option<PathBuf>,
}

/// The options of every command that makes calls.
#[derive(Args)]
pub(crate) struct Common {
    #[command(flatten)]
    source: Source,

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
}

#[derive(Args)]
struct EngineFlags {
    /// Compiled code, or the reference interpreter with a thread for each unit
    #[arg(long, default_value = "fast", help_heading = "Engine")]
    engine: EngineName,
    /// The most threads that the fast engine uses [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = "Engine")]
    workers: Option<u16>,
    /// End a call as inconclusive after about N loop iterations
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Engine")]
    max_steps: Option<u64>,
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
    Cosim(CosimOptions),
    Size(SizeOptions),
    Check,
    Emit(EmitOptions),
}

impl Command {
    pub(crate) fn source(&self) -> &Source {
        match self {
            Command::Run(Run { common, .. })
            | Command::Cosim(Cosim { common, .. })
            | Command::Size(Size { common, .. }) => &common.source,
            Command::Check(source) | Command::Emit(Emit { source, .. }) => source,
        }
    }

    /// One for each design. No file that they write is one that they read.
    pub(crate) fn tasks(&self) -> Result<Vec<Task>, Failure> {
        let source = self.source();
        let tasks = source.designs.iter().map(|design| self.task(design));
        let tasks: Vec<Task> = tasks.collect::<Result<_, _>>()?;
        let (mut read, mut written) = (Vec::new(), Vec::from_iter(source.junit.clone()));
        for Task { job, action } in &tasks {
            read.extend(job.sources());
            written.extend(job.calls.iter().filter_map(|call| call.output.clone()));
            // `size` keeps all else in a directives file, so it may update the one that it read.
            let sized = if let Action::Size(options) = action { &options.output } else { &None };
            read.extend(job.directives.clone().filter(|_| job.directives != *sized));
            written.extend(sized.clone());
            // The files in a folder are checked once their names are known.
            if let Action::Emit(options) = action
                && !options.target.writes_folder()
            {
                written.extend(options.output.clone());
            }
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
        Ok(match self {
            Command::Run(run @ Run { common, .. }) => {
                let engine =
                    Options { seed: run.seed, sanitize: run.sanitize, ..run.engine.options() };
                let action = Action::Run(RunOptions {
                    engine,
                    tolerance: common.tolerance(),
                    explore: run.explore,
                    claims: run.claims,
                    window: run.window,
                });
                Task { job: common.job(design)?, action }
            }
            &Command::Cosim(Cosim { ref common, stalls, scramble, max_cycles }) => {
                let action = Action::Cosim(CosimOptions {
                    rtl: RtlOptions { stalls, scramble, max_cycles },
                    tolerance: common.tolerance(),
                    verilator: environment::verilator(),
                    cache: environment::cache(),
                });
                Task { job: common.job(design)?, action }
            }
            Command::Size(size @ Size { common, .. }) => {
                if common.output.iter().any(|path| path.extension().is_some_and(|it| it == "toml"))
                {
                    return Err(usage(
                        "--output takes a file for a call's arrays",
                        "write the depths with -o FILE.toml",
                    ));
                }
                let output = size.out.as_ref().map(|path| expand(path, design));
                let options = SizeOptions {
                    engine: size.engine.options(),
                    tolerance: common.tolerance(),
                    shrink: size.shrink,
                    output,
                };
                Task { job: common.job(design)?, action: Action::Size(options) }
            }
            Command::Check(source) => Task { job: source.job(design), action: Action::Check },
            Command::Emit(Emit { source, target, out, input }) => {
                let call = |path: &PathBuf| CallFiles {
                    input: Some(expand(path, design)),
                    ..CallFiles::default()
                };
                let job = Job { calls: input.iter().map(call).collect(), ..source.job(design) };
                let output =
                    out.as_ref().filter(|it| it.as_os_str() != "-").map(|it| expand(it, design));
                Task { job, action: Action::Emit(EmitOptions { target: *target, output }) }
            }
        })
    }
}

impl Source {
    pub(crate) fn has_several_designs(&self) -> bool {
        self.designs.len() > 1
    }

    fn job(&self, design: &Path) -> Job {
        Job {
            design: design.into(),
            top: self.top.clone(),
            directives: self.directives.as_ref().map(|path| expand(path, design)),
            depths: self.depth.clone(),
            deny_warnings: self.deny.is_some(),
            ..Job::default()
        }
    }
}

impl Common {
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
            calls: (0..count).map(call).collect(),
            random: self.random,
            ..self.source.job(design)
        })
    }

    fn tolerance(&self) -> Tolerance {
        Tolerance { relative: self.rtol, absolute: self.atol }
    }
}

impl EngineFlags {
    fn options(&self) -> Options {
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

fn target() -> impl TypedValueParser<Value = Target> {
    let names = TARGETS.iter().map(|it| PossibleValue::new(it.name).help(it.about));
    let named =
        |name: String| *TARGETS.iter().find(|it| it.name == name).expect("one of the names");
    PossibleValuesParser::new(names).map(named)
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
