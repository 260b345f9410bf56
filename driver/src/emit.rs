//! The `emit` command.

use std::path::PathBuf;

use allo_sim_ir::Failure;

use crate::plan::Plan;
use crate::{Job, Progress, Report, files};

/// A language that a design can be printed in.
#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub about: &'static str,
    render: fn(&Plan, &mut Report) -> Result<String, Failure>,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "mlir",
        about: "the design with its directives applied",
        render: |plan, _| Ok(allo_sim_ir::print(plan.design())),
    },
    Target {
        name: "dot",
        about: "the netlist, for Graphviz",
        render: |plan, _| Ok(allo_sim_emit::dot(plan.design())),
    },
];

#[derive(Clone)]
pub struct EmitOptions {
    pub target: Target,
    /// Without one, the text goes in the report.
    pub output: Option<PathBuf>,
}

/// Prints a design that the rules accept. The job's first call, if it has one, fixes dynamic shapes.
pub fn emit(job: &Job, options: &EmitOptions, progress: &Progress) -> Report {
    job.perform(|report| {
        let plan = Plan::without_running(job, progress, report)?;
        progress.enter(format!("printing {}", options.target.name));
        let text = (options.target.render)(&plan, report)?;
        match &options.output {
            Some(path) => {
                files::write_whole(path, text.as_bytes())?;
                report.written.push(files::display_name(path));
            }
            None => report.emitted = Some(text),
        }
        Ok(())
    })
}
