//! One command on one design, ready to run.

use allo_sim_driver::{CosimOptions, EmitOptions, Job, Progress, Report, RunOptions, SizeOptions};

pub struct Task {
    pub job: Job,
    pub action: Action,
}

pub enum Action {
    Run(RunOptions),
    Cosim(CosimOptions),
    Size(SizeOptions),
    Check,
    Emit(EmitOptions),
}

impl Task {
    pub fn perform(&self, progress: &Progress) -> Report {
        let job = &self.job;
        match &self.action {
            Action::Run(options) => allo_sim_driver::run(job, options, progress),
            Action::Cosim(options) => allo_sim_driver::cosim(job, options, progress),
            Action::Size(options) => allo_sim_driver::size(job, options, progress),
            Action::Check => allo_sim_driver::check(job, progress),
            Action::Emit(options) => allo_sim_driver::emit(job, options, progress),
        }
    }
}
