//! The `emit` command.

mod destination;
mod manifest;
mod openings;

use std::path::PathBuf;

use allo_sim_emit::HlsTool;
use allo_sim_host::Digest;
use allo_sim_host::files::Stamp;
use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_schedule::Scheduled;

use self::destination::{COMMENT, Files, Project};
use self::manifest::Family;
use crate::plan::{Plan, Runs};
use crate::{Content, Job, Progress, Report, Verdict, hls};

/// A language that a design can be printed in.
#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub about: &'static str,
    render: Render,
}

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Vec::from_iter(TARGETS.iter().map(|target| target.name));
        let found = TARGETS.iter().find(|target| target.name == name);
        found.copied().ok_or_else(|| allo_sim_ir::suggest(name, &names(), "targets"))
    }
}

#[derive(Clone, Copy)]
enum Render {
    Text(Content, fn(&Plan, &mut Report) -> Result<String, Failure>),
    Folder(Family, fn(&Plan, &mut Report) -> Result<Files, Failure>),
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "vitis",
        about: "C++, a testbench and a script for Vitis HLS, as a folder",
        render: Render::Folder(Family::Hls, |plan, report| {
            hls::files(HlsTool::Vitis, plan, report)
        }),
    },
    Target {
        name: "catapult",
        about: "the same for Catapult",
        render: Render::Folder(Family::Hls, |plan, report| {
            hls::files(HlsTool::Catapult, plan, report)
        }),
    },
    Target {
        name: "tapa",
        about: "the same for TAPA",
        render: Render::Folder(Family::Hls, |plan, report| hls::files(HlsTool::Tapa, plan, report)),
    },
    Target {
        name: "verilog",
        about: "the RTL that `cosim` runs, as a folder",
        render: Render::Folder(Family::Verilog, verilog),
    },
    Target {
        name: "loopschedule",
        about: "the schedule, as MLIR for CIRCT",
        render: Render::Text(Content::MLIR, loopschedule),
    },
    Target {
        name: "calyx",
        about: "the schedule of an integer kernel with no streams, for Calyx",
        render: Render::Text(Content::CALYX, calyx),
    },
    Target {
        name: "mlir",
        about: "the design with its directives applied",
        render: Render::Text(Content::MLIR, |plan, _| Ok(allo_sim_mlir::print(plan.design()))),
    },
    Target {
        name: "dot",
        about: "the netlist, for Graphviz",
        render: Render::Text(Content::DOT, |plan, _| Ok(allo_sim_emit::dot(plan.design()))),
    },
];

#[derive(Clone)]
pub struct EmitOptions {
    pub target: Target,
    /// A file or a folder. Without one, the text of a single-file target goes in the report.
    pub output: Option<PathBuf>,
}

impl Target {
    /// What its one file holds. A target that writes a folder has none.
    pub fn content(&self) -> Option<Content> {
        if let Render::Text(content, _) = self.render { Some(content) } else { None }
    }
}

/// Prints a design that the rules accept. The job's first call, if it has one, fixes dynamic shapes.
/// Nothing is written if a call that a testbench needs does not finish.
pub fn emit(job: &Job, options: &EmitOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let plan = Plan::new(job, progress, Runs::OnlyListed, report)?;
        let name = options.target.name;
        progress.enter(format!("printing {name}"));
        match (options.target.render, &options.output) {
            (Render::Text(_, render), output) => {
                let text = Stamp::add(&render(&plan, report)?, COMMENT);
                match output {
                    Some(path) => destination::write_text(path, &text, report)?,
                    None => report.emitted = Some(text),
                }
            }
            (Render::Folder(..), None) => {
                let message = format!("--target {name} makes several files");
                let repair = "name a folder for them with -o";
                return Err(Diagnostic::error(Code::Usage, message, repair).invalid());
            }
            (Render::Folder(family, render), Some(folder)) => {
                let files = render(&plan, report)?;
                job.deny_all(report);
                if report.verdict != Verdict::Finished {
                    return Ok(());
                }
                let inputs = job.sources();
                let top = report.top.clone().unwrap_or_default();
                let design = Digest::of([&*report.text, &top].map(String::as_str));
                let project = Project { family, top, design, files };
                destination::write_project(folder, &project, &inputs, report)?;
            }
        }
        Ok(())
    })
}

fn verilog(plan: &Plan, report: &mut Report) -> Result<Files, Failure> {
    Ok(allo_sim_emit::verilog(&schedule(plan, report)?).files)
}

fn calyx(plan: &Plan, report: &mut Report) -> Result<String, Failure> {
    allo_sim_emit::check_calyx(plan.design())?;
    Ok(allo_sim_emit::calyx(&schedule(plan, report)?))
}

/// The report has the loops of the text, which is scheduled as any input would be.
fn loopschedule(plan: &Plan, report: &mut Report) -> Result<String, Failure> {
    plan.progress.enter("scheduling");
    let library = &plan.directives.library;
    let staged = allo_sim_schedule::staged(plan.design(), library)?;
    let scheduled = allo_sim_schedule::schedule(&staged, library);
    if let Err(Failure::Refused(errors)) = &scheduled {
        let reason = &errors[0].message;
        return Err(Failure::Internal(format!("the stages to be printed are illegal: {reason}")));
    }
    report.set_schedule(&scheduled?);
    Ok(allo_sim_mlir::print_for_circt(&staged))
}

fn schedule(plan: &Plan, report: &mut Report) -> Result<Scheduled, Failure> {
    let scheduled = plan.schedule(0)?;
    report.set_schedule(&scheduled);
    Ok(scheduled)
}
