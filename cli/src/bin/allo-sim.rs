//! The `allo-sim` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    allo_sim::main(std::env::args_os().collect()).into()
}
