//! From the options of a command, and its designs, to the work that it does.

use std::path::Path;

use allo_sim_driver::Job;
use allo_sim_ir::Failure;

use crate::values::expand;
use crate::{Pages, Task, destinations};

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
}

/// Returns a task for each job. No file that they write, `junit` included, is one that they read.
pub fn tasks(
    command: &impl Command,
    jobs: Vec<Job>,
    pages: &Pages,
    junit: Option<&Path>,
) -> Result<Vec<Task>, Failure> {
    let tasks: Vec<Task> =
        jobs.into_iter().map(|job| command.task(job)).collect::<Result<_, _>>()?;
    destinations::check(&tasks, pages, junit)?;
    Ok(tasks)
}

/// Returns the pages that `command` writes for `jobs`, even if it cannot start.
pub fn pages<C: Command>(command: &C, jobs: &[Job]) -> Pages {
    let paths = jobs.iter().filter_map(|job| Some(expand(command.page()?, job.design.path())));
    Pages::new(C::NAME, paths.collect())
}
