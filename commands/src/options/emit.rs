//! The options of `emit`, which only the command line has.

use std::path::PathBuf;

use allo_sim_driver::{CallFiles, EmitOptions, Input, Job, TARGETS, Target};
use allo_sim_ir::Failure;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::common::SourceArgs;
use crate::values::expand;
use crate::{Action, Command, Task};

#[derive(Args)]
pub struct EmitArgs {
    #[command(flatten)]
    source: SourceArgs,
    /// The language to print
    #[arg(long, value_parser = target(), help_heading = "Output")]
    target: Target,
    /// The file to write, or the folder for a target of several files [default: standard output]
    #[arg(short, long, value_name = "PATH", help_heading = "Output")]
    output: Option<PathBuf>,
    /// A call's arguments, which fix dynamic shapes; repeat it for the calls of an HLS testbench
    #[arg(long, short, value_name = "FILE", help_heading = "Design")]
    input: Vec<PathBuf>,
}

impl Command for EmitArgs {
    const NAME: &str = "emit";

    fn task(&self, job: Job) -> Result<Task, Failure> {
        let path = |template: &PathBuf| expand(template, job.design.path());
        let call =
            |file| CallFiles { input: Some(Input::File(path(file))), ..CallFiles::default() };
        let calls = self.input.iter().map(call).collect();
        let output = self.output.as_ref().filter(|path| path.as_os_str() != "-").map(path);
        let action = Action::Emit(EmitOptions { target: self.target, output });
        Ok(Task { job: Job { calls, ..self.source.add_to(job) }, action })
    }
}

fn target() -> impl TypedValueParser<Value = Target> {
    let names = TARGETS.iter().map(|target| PossibleValue::new(target.name).help(target.about));
    PossibleValuesParser::new(names)
        .map(|name| *TARGETS.iter().find(|target| target.name == name).expect("one of the names"))
}
