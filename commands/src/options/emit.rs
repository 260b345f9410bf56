//! The options of `emit`.

use std::path::PathBuf;

use allo_sim_driver::{CallFiles, EmitOptions, Input, Job, TARGETS, Target};
use allo_sim_ir::Failure;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Deserialize;

use super::common::SourceArgs;
use crate::keywords::{many, one};
use crate::values::expand;
use crate::{Action, Command, Task, usage};

#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub struct EmitArgs {
    #[command(flatten)]
    #[serde(flatten)]
    source: SourceArgs,
    /// The language to print
    #[arg(long, required = true, value_parser = target(), help_heading = "Output")]
    #[serde(deserialize_with = "one")]
    target: Option<Target>,
    /// The file to write, or the folder for a target of several files [default: standard output]
    #[arg(short, long, value_name = "PATH", help_heading = "Output")]
    output: Option<PathBuf>,
    /// A call's arguments, which fix dynamic shapes; repeat it for the calls of an HLS testbench
    #[arg(long, short, value_name = "FILE", help_heading = "Design")]
    #[serde(deserialize_with = "many")]
    input: Vec<PathBuf>,
}

impl Command for EmitArgs {
    const NAME: &str = "emit";

    fn task(&self, job: Job) -> Result<Task, Failure> {
        let path = |template: &PathBuf| expand(template, job.design.path());
        let call =
            |file| CallFiles { input: Some(Input::File(path(file))), ..CallFiles::default() };
        let calls = job.calls.iter().cloned().chain(self.input.iter().map(call)).collect();
        let target =
            self.target.ok_or_else(|| usage("no target was given", "name one, such as `vitis`"))?;
        let output = self.output.as_ref().filter(|path| path.as_os_str() != "-").map(path);
        let action = Action::Emit(EmitOptions { target, output });
        Ok(Task { job: Job { calls, ..self.source.add_to(job) }, action })
    }
}

fn target() -> impl TypedValueParser<Value = Target> {
    let names = TARGETS.iter().map(|target| PossibleValue::new(target.name).help(target.about));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Target>())
}
