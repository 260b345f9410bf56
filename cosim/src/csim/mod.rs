//! Builds the C++ that is printed for an HLS tool, and makes calls on it with its units running together.

mod build;
mod session;

use std::path::{Path, PathBuf};

use allo_sim_emit::HlsProject;
use allo_sim_host::Interrupted;
use allo_sim_ir::{Data, Design};

use crate::Call;

/// C++ that is ready to run.
#[derive(Debug)]
pub struct CppModel {
    /// True if the program was in the cache, so nothing was built.
    pub cached: bool,
    program: PathBuf,
}

impl CppModel {
    /// The first header that `project` needs and that none of `folders` has.
    pub fn missing_header(project: &HlsProject, folders: &[PathBuf]) -> Option<&'static str> {
        let is_there = |header: &&str| folders.iter().any(|folder| folder.join(header).is_file());
        project.headers.iter().copied().find(|header| !is_there(header))
    }

    /// `headers` are the folders with the vendor's classes of numbers.
    pub fn build(
        project: &HlsProject,
        headers: &[PathBuf],
        cache: &Path,
        interrupted: Interrupted,
    ) -> Result<Self, String> {
        let (program, cached) = build::build(project, headers, cache, interrupted)?;
        Ok(Self { cached, program })
    }

    /// Makes the calls in order, and stops after the first that does not finish, which has no arrays.
    /// A call may go round `while` loops `max_steps` times. There is no clock: the cycle of a token
    /// is its place among all tokens of the call.
    pub fn run(
        &self,
        design: &Design,
        arguments: &[Vec<Data>],
        max_steps: u64,
        interrupted: Interrupted,
    ) -> Result<Vec<Call>, String> {
        session::run(&self.program, design, arguments, max_steps, interrupted)
    }
}
