//! The command line.

pub(crate) use tasks::{Action, Task, usage};

mod csim;
mod tasks;
mod timed;
mod vendor;
mod watch;

use std::path::PathBuf;

use allo_sim_driver::{Depth, RtlOptions, TARGETS, Target};
use allo_sim_ir::Code;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

const EXIT_CODES: &str = "\
Exit codes:
  0  finished or accepted
  1  mismatch, deadlock, livelock, fault, refused or survivors: the design or its testbench is at fault
  2  invalid: the command or a file cannot be understood
  3  inconclusive: the budget ran out, or the run was interrupted
  4  error: a tool is missing, the machine failed, or the bug is allo-sim's";

const RUN_EXAMPLES: &str = "\
Examples:
  allo-sim run design.mlir --input in.npz --expect out.npz
  allo-sim run design.mlir --input in.npz --timed --profile --wave run.fst
  allo-sim run design.mlir --input in.npz --timed --report run.html
  allo-sim run designs/*.mlir --input '{dir}/{stem}.npz' --junit report.xml

In a path, {dir} and {stem} stand for each design's folder and name.";

const COSIM_EXAMPLES: &str = "\
Examples:
  allo-sim cosim design.mlir --input in.npz --expect out.npz
  allo-sim cosim design.mlir --random 1 --stalls 1 --scramble 1
  allo-sim cosim design.mlir --input in.npz --wave run.fst
  allo-sim cosim design.mlir --input in.npz --rtl out.prj/solution1

Environment:
  ALLO_SIM_CACHE      the folder for builds [default: allo-sim in your cache folder]
  ALLO_SIM_VERILATOR  the command [default: verilator]
  CXX                 the C++ compiler

Without --rtl, the RTL is allo-sim's own. Agreement with it does not certify a vendor's.";

const SIZE_EXAMPLES: &str = "\
Examples:
  allo-sim size design.mlir --input in.npz -o depths.toml
  allo-sim size design.mlir --input in.npz --throughput -o depths.toml
  allo-sim run design.mlir --input in.npz --directives depths.toml";

const CHECK_EXAMPLES: &str = "\
Examples:
  allo-sim check design.mlir --directives schedule.toml
  allo-sim check designs/*.mlir --deny warnings";

const EMIT_EXAMPLES: &str = "\
Examples:
  allo-sim emit design.mlir --directives schedule.toml --target mlir -o scheduled.mlir
  allo-sim emit design.mlir --target vitis --input in.npz -o project
  allo-sim emit design.mlir --target verilog -o rtl
  allo-sim emit design.mlir --target dot | dot -Tsvg > netlist.svg";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(allo-sim completions bash)
  allo-sim completions zsh > ~/.zfunc/_allo-sim
  allo-sim completions fish > ~/.config/fish/completions/allo-sim.fish";

/// Simulate hardware accelerators written in Allo, from the IR that Allo prints
#[derive(Parser)]
#[command(name = "allo-sim", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) request: Request,
    /// Print one JSON object on standard output, also on failure
    #[arg(long, global = true, help_heading = "Reports")]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Request {
    #[command(flatten)]
    Designs(Box<Command>),
    /// Put faults in a design, and report which tests catch each
    #[command(after_help = crate::mutate::EXAMPLES)]
    Mutate(Box<crate::mutate::Mutate>),
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

/// The commands that take designs.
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

    /// Make a fault of an index past its dimension, even where the array is not partitioned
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

    #[command(flatten)]
    timed: timed::TimedFlags,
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
    #[command(flatten)]
    watch: watch::WatchFlags,
    #[command(flatten)]
    vendor: vendor::VendorFlags,
    #[command(flatten)]
    csim: csim::CsimFlags,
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
    /// Find the least depths at which the hardware is as fast as with unbounded FIFOs
    #[arg(long, help_heading = "Design")]
    throughput: bool,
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
    /// The file to write, or the folder for a target of several files [default: standard output]
    #[arg(short, long = "output", value_name = "PATH", help_heading = "Output")]
    out: Option<PathBuf>,
    /// A call's arguments, which fix dynamic shapes; repeat it for the calls of an HLS testbench
    #[arg(long, short, value_name = "FILE", help_heading = "Design")]
    input: Vec<PathBuf>,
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
    /// Report the findings with this code as warnings, and go on
    #[arg(long, value_name = "CODE", value_parser = allo_sim_driver::allowable, help_heading = "Design")]
    allow: Vec<Code>,
    /// Fail on any warning that is not allowed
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

    #[command(flatten)]
    page: crate::page::ReportFlag,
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
