//! The command line.

use std::path::PathBuf;

use allo_sim_commands::{CheckArgs, CosimArgs, EmitArgs, FuzzArgs, RunArgs, SizeArgs};
use clap::{Args, Parser, Subcommand};

use crate::mutate::{self, Mutate};

const EXIT_CODES: &str = "\
Exit codes:
  0  finished or accepted
  1  mismatch, deadlock, livelock, fault, refused or survivors: the design or its testbench is at fault
  2  invalid: the command or a file cannot be understood
  3  inconclusive: a budget ran out, the command was interrupted, or something could not be checked
  4  error: a tool is missing or failed, the machine failed, or the bug is allo-sim's";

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
  allo-sim check design.mlir --timed
  allo-sim check designs/*.mlir --deny warnings";

const FUZZ_EXAMPLES: &str = "\
Examples:
  allo-sim fuzz design.mlir -o found
  allo-sim fuzz design.mlir --input in.npz --range arg0=0..255 -o found
  allo-sim fuzz design.mlir --input in.npz --runs 1e7 --seed 2 --report fuzz.html

A search that finds nothing is no proof.";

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
    /// Run a design, check its outputs, and explain it if it gets stuck
    #[command(after_help = RUN_EXAMPLES)]
    Run(OnDesigns<RunArgs>),
    /// Run the design's RTL or HLS C++, and compare it with the simulator
    #[command(after_help = COSIM_EXAMPLES)]
    Cosim(OnDesigns<CosimArgs>),
    /// Find the least FIFO depths at which every call finishes
    #[command(after_help = SIZE_EXAMPLES)]
    Size(OnDesigns<SizeArgs>),
    /// Apply the static rules, and decide for every input whether the design can hang
    #[command(after_help = CHECK_EXAMPLES)]
    Check(OnDesigns<CheckArgs>),
    /// Search for inputs that deadlock, livelock, fault or make a claim harmful
    #[command(after_help = FUZZ_EXAMPLES)]
    Fuzz(OnDesigns<FuzzArgs>),
    /// Print a design, with its directives applied, for another tool
    #[command(after_help = EMIT_EXAMPLES)]
    Emit(OnDesigns<EmitArgs>),
    /// Put faults in a design, and report which tests catch each
    #[command(after_help = mutate::EXAMPLES)]
    Mutate(Mutate),
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

/// A command's options, and the designs that it is to work on.
#[derive(Args)]
pub(crate) struct OnDesigns<C: Args> {
    /// The MLIR text that Allo prints, or - for standard input
    #[arg(value_name = "DESIGN", required = true)]
    pub(crate) designs: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) command: C,
    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub(crate) junit: Option<PathBuf>,
}
