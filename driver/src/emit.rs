//! The `emit` command.

mod scheduled;

use std::collections::BTreeMap;
use std::path::PathBuf;

use allo_sim_emit::HlsTool;
use allo_sim_ir::{Diagnostic, Failure};

use crate::plan::Plan;
use crate::{Job, Progress, Report, files, hardware, hls};

/// A language that a design can be printed in.
#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub about: &'static str,
    render: Render,
}

#[derive(Clone, Copy)]
enum Render {
    Text(fn(&Plan, &Progress, &mut Report) -> Result<String, Failure>),
    Folder(fn(&Plan, &Progress, &mut Report) -> Result<Files, Failure>),
}

/// Each file's text, by its name.
type Files = BTreeMap<String, String>;

pub const TARGETS: &[Target] = &[
    Target {
        name: "vitis",
        about: "C++, a testbench and a script for Vitis HLS, as a folder",
        render: Render::Folder(|plan, progress, report| {
            hls::files(HlsTool::Vitis, plan, progress, report)
        }),
    },
    Target {
        name: "catapult",
        about: "the same for Catapult",
        render: Render::Folder(|plan, progress, report| {
            hls::files(HlsTool::Catapult, plan, progress, report)
        }),
    },
    Target {
        name: "tapa",
        about: "the same for TAPA",
        render: Render::Folder(|plan, progress, report| {
            hls::files(HlsTool::Tapa, plan, progress, report)
        }),
    },
    Target {
        name: "verilog",
        about: "the RTL that `cosim` runs, as a folder",
        render: Render::Folder(verilog),
    },
    Target {
        name: "loopschedule",
        about: "the schedule, as MLIR for CIRCT",
        render: Render::Text(scheduled::loopschedule),
    },
    Target {
        name: "calyx",
        about: "the schedule of an integer kernel with no streams, for Calyx",
        render: Render::Text(scheduled::calyx),
    },
    Target {
        name: "mlir",
        about: "the design with its directives applied",
        render: Render::Text(|plan, _, _| Ok(allo_sim_ir::print(plan.design()))),
    },
    Target {
        name: "dot",
        about: "the netlist, for Graphviz",
        render: Render::Text(|plan, _, _| Ok(allo_sim_emit::dot(plan.design()))),
    },
];

#[derive(Clone)]
pub struct EmitOptions {
    pub target: Target,
    /// A file or a folder. Without one, a single text goes in the report.
    pub output: Option<PathBuf>,
}

impl Target {
    pub fn writes_folder(&self) -> bool {
        matches!(self.render, Render::Folder(_))
    }
}

/// Prints a design that the rules accept. The job's first call, if it has one, fixes dynamic shapes.
pub fn emit(job: &Job, options: &EmitOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let plan = Plan::without_running(job, progress, report)?;
        let name = options.target.name;
        progress.enter(format!("printing {name}"));
        match (options.target.render, &options.output) {
            (Render::Text(render), None) => report.emitted = Some(render(&plan, progress, report)?),
            (Render::Text(render), Some(path)) => {
                files::write_whole(path, render(&plan, progress, report)?.as_bytes())?;
                report.written.push(files::display_name(path));
            }
            (Render::Folder(_), None) => {
                let message = format!("--target {name} makes several files");
                let repair = "name a folder for them with -o";
                return Err(Diagnostic::error("usage", message, repair).invalid());
            }
            (Render::Folder(render), Some(folder)) => {
                let inputs = [job.sources(), job.directives.iter().cloned().collect()].concat();
                let paths =
                    files::write_folder(folder, &render(&plan, progress, report)?, &inputs)?;
                report.written.extend(paths.iter().map(|path| files::display_name(path)));
            }
        }
        Ok(())
    })
}

fn verilog(plan: &Plan, progress: &Progress, report: &mut Report) -> Result<Files, Failure> {
    let scheduled = hardware::schedule(plan, 0, progress)?;
    report.loops = Some(hardware::loops(&scheduled));
    Ok(allo_sim_emit::verilog(&scheduled).files)
}
