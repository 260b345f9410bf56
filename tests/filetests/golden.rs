//! The tests whose whole output is held to a golden file, so that a change of structure can show that
//! it changes nothing. Paths start at the root of the repository.
//!
//! With no `DESIGN`, the design is the test's own file. `FILE` is beside the test's file.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use allo_sim_ir::Design;
use allo_sim_ir::transform::{optimise, passes};
use allo_sim_schedule::{Library, Machine, Step, schedule};
use libtest_mimic::Failed;

use crate::support::{files_under, repository};
use crate::{Checked, Test, compare_or_bless};

const FOLDER_TARGETS: [&str; 4] = ["verilog", "vitis", "catapult", "tapa"];
/// These emitted files are the same for every design, or are a list of digests.
const LEFT_OUT: [&str; 3] = ["testbench.h", "allo_support.h", ".emitted.json"];

/// `// test optimise [DESIGN [TOP]] > FILE`: the IR after the passes for hardware.
pub(crate) fn optimised(test: &Test) -> Checked {
    let mut design = design(test)?;
    optimise(&mut design, passes::HARDWARE);
    compare(test, &allo_sim_mlir::print(&design))
}

/// `// test schedule [DESIGN [TOP]] > FILE`: the control steps of each unit, and what became of its loops.
pub(crate) fn scheduled(test: &Test) -> Checked {
    let scheduled = schedule(&design(test)?, &Library::default()).unwrap();
    let mut text = String::new();
    for (unit, machine) in &scheduled.machines {
        writeln!(text, "unit {}", scheduled.design.units[unit].name)?;
        write_steps(&mut text, machine, &machine.steps, 1)?;
        for report in scheduled.loops.iter().filter(|report| report.unit == unit) {
            write!(text, "  {} `{}` at line {}", report.id, report.name, report.position.line)?;
            if report.unrolled > 1 {
                write!(text, ", unrolled by {}", report.unrolled)?;
            }
            match &report.pipelining {
                Some(pipelining) => write!(text, ": II {}", pipelining.ii)?,
                None => write!(text, ": not pipelined")?,
            }
            match &report.limit {
                Some(limit) => writeln!(text, " ({limit})")?,
                None => writeln!(text)?,
            }
        }
    }
    compare(test, &text)
}

/// `// test emit TARGET DESIGN [FLAGS] > FILE`: the text of a target, or each file of its folder.
pub(crate) fn emitted(test: &Test) -> Checked {
    let target = test.arguments.first().ok_or("the header names no target")?;
    let mut command = allo_sim();
    command.args(["emit", "--target"]).args(&test.arguments);
    if !FOLDER_TARGETS.contains(&&**target) {
        return compare(test, &printed(command)?);
    }
    let folder = tempfile::tempdir()?;
    let output = command.arg("-o").arg(folder.path()).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut text = String::new();
    for file in files_under(folder.path()) {
        let name = file.strip_prefix(folder.path())?.display().to_string();
        if !LEFT_OUT.contains(&&*name) {
            write!(text, "==> {name} <==\n{}", fs::read_to_string(file)?)?;
        }
    }
    compare(test, &text)
}

/// `// test command ARGUMENTS > FILE`: what `allo-sim` prints. JSON is indented.
pub(crate) fn command(test: &Test) -> Checked {
    let mut command = allo_sim();
    command.args(&test.arguments);
    let mut text = printed(command)?;
    if test.arguments.iter().any(|argument| argument == "--json") {
        text = format!("{:#}\n", serde_json::from_str::<serde_json::Value>(&text)?);
    }
    compare(test, &text)
}

fn compare(test: &Test, found: &str) -> Checked {
    compare_or_bless(test.golden.as_ref().ok_or("the header has no `> FILE`")?, found)
}

/// The design that the header names, or else the one in the test's own file.
fn design(test: &Test) -> Result<Design, Failed> {
    let path = test.arguments.first().map_or(test.file.clone(), |path| repository().join(path));
    let (text, top) = (fs::read_to_string(path)?, test.arguments.get(1).map(String::as_str));
    Ok(allo_sim_mlir::parse(&text).and_then(|module| module.lower(top, &[])).unwrap().design)
}

fn allo_sim() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_allo-sim"));
    command.current_dir(repository()).env_remove("CLICOLOR_FORCE");
    command
}

fn printed(mut command: Command) -> Result<String, Failed> {
    let output = command.output()?;
    if output.stdout.is_empty() {
        return Err(
            format!("nothing is printed: {}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn write_steps(out: &mut String, machine: &Machine, steps: &[Step], depth: usize) -> Checked {
    let indent = "  ".repeat(depth);
    for step in steps {
        match step {
            Step::Segment(id) => {
                let segment = &machine.segments[*id];
                let ii = segment.ii.map(|ii| format!(", II {ii}")).unwrap_or_default();
                writeln!(out, "{indent}{}: depth {}{ii}", segment.name, segment.depth)?;
            }
            Step::If { then, otherwise, .. } => {
                writeln!(out, "{indent}if")?;
                write_steps(out, machine, then, depth + 1)?;
                if !otherwise.is_empty() {
                    writeln!(out, "{indent}else")?;
                    write_steps(out, machine, otherwise, depth + 1)?;
                }
            }
            Step::Loop { body, .. } => {
                writeln!(out, "{indent}repeat")?;
                write_steps(out, machine, body, depth + 1)?;
            }
            Step::Fork(branches) => {
                for branch in branches {
                    writeln!(out, "{indent}at once")?;
                    write_steps(out, machine, branch, depth + 1)?;
                }
            }
            Step::Run(units) => writeln!(out, "{indent}run {} units", units.len())?,
        }
    }
    Ok(())
}
