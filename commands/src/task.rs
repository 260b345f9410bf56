//! From the options of a command, and one design, to the work that it does.

use std::path::Path;

use allo_sim_driver::{
    CheckOptions, CosimOptions, EmitOptions, FuzzOptions, Job, Progress, Report, RunOptions,
    SizeOptions,
};
use allo_sim_ir::Failure;

/// The options of a command that takes designs.
pub trait Command: clap::Args {
    const NAME: &str;

    /// Checks that the options go together, and adds them to `job`. That has the design, and whatever
    /// else the caller holds in memory.
    fn task(&self, job: Job) -> Result<Task, Failure>;

    /// The value of `--report`.
    fn page(&self) -> Option<&Path> {
        None
    }

    /// The value of `--coverage`.
    fn coverage(&self) -> Option<&Path> {
        None
    }
}

pub struct Task {
    pub job: Job,
    pub action: Action,
}

pub enum Action {
    Run(RunOptions),
    Cosim(CosimOptions),
    Size(SizeOptions),
    Check(CheckOptions),
    Fuzz(FuzzOptions),
    Emit(EmitOptions),
}

impl Task {
    pub fn perform(&self, progress: &Progress) -> Report {
        let job = &self.job;
        match &self.action {
            Action::Run(options) => allo_sim_driver::run(job, options, progress),
            Action::Cosim(options) => allo_sim_driver::cosim(job, options, progress),
            Action::Size(options) => allo_sim_driver::size(job, options, progress),
            Action::Check(options) => allo_sim_driver::check(job, options, progress),
            Action::Fuzz(options) => allo_sim_driver::fuzz(job, options, progress),
            Action::Emit(options) => allo_sim_driver::emit(job, options, progress),
        }
    }
}
