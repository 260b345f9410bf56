//! What every command is given.

use std::path::PathBuf;

use allo_sim_ir::{Code, Failure};
use allo_sim_testbench::{Tolerance, ValueRange};

use crate::{Depth, Input, RecordOptions, Report, with_large_stack};

/// One design and its calls.
#[derive(Clone, Default)]
pub struct Job {
    pub design: Input,
    pub top: Option<String>,
    /// The one unit that the calls run, in place of the whole design.
    pub unit: Option<String>,
    pub directives: Option<Input>,
    /// The folder of a Vitis solution, whose schedule the hardware takes.
    pub schedule: Option<PathBuf>,
    /// These depths apply after the directives' depths.
    pub depths: Vec<Depth>,
    /// True if any warning fails the command.
    pub deny_warnings: bool,
    /// The codes of the findings that are only warnings, and that `deny_warnings` passes over.
    pub allow: Vec<Code>,
    /// A job that lists no calls makes one, which has no files.
    pub calls: Vec<CallFiles>,
    /// The seed for arguments that no file gives.
    pub random: Option<u64>,
    /// The values that random arguments, and those of a search, keep to.
    pub ranges: Vec<ValueRange>,
    /// How far an output may be from its expected value, and a vendor's RTL from the simulator.
    pub tolerance: Tolerance,
    /// Keep the values that each finished call left, in [`CallReport`](crate::CallReport).
    pub keep_values: bool,
    pub record: RecordOptions,
    /// Gather what [`Report::to_json_with_figures`] adds. Hardware is then watched and profiled.
    pub figures: bool,
}

#[derive(Clone, Default)]
pub struct CallFiles {
    pub input: Option<Input>,
    pub expect: Option<Input>,
    pub output: Option<PathBuf>,
}

impl CallFiles {
    /// The arguments, then the expected values.
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.input.iter().chain(&self.expect)
    }
}

impl Job {
    /// The files that the job reads. No output may replace one of them.
    pub fn sources(&self) -> Vec<PathBuf> {
        let texts = self.directives.iter().chain([&self.design]).map(|input| input.path().into());
        let arrays = self.calls.iter().flat_map(CallFiles::inputs).flat_map(Input::array_paths);
        arrays.chain(texts).collect()
    }

    /// Has `command` fill in the report. If it fails or panics, that becomes the verdict.
    pub(crate) fn perform(
        &self,
        command: impl FnOnce(&mut Report) -> Result<(), Failure> + Send,
    ) -> Report {
        self.produce(command).1
    }

    /// As [`Job::perform`], for a command that also returns a value unless it fails.
    pub(crate) fn produce<T: Send>(
        &self,
        command: impl FnOnce(&mut Report) -> Result<T, Failure> + Send,
    ) -> (Option<T>, Report) {
        let mut report = Report::of(self.design.name());
        let result = with_large_stack(|| command(&mut report));
        let value = result.map_err(|failure| report.fail(failure)).ok();
        self.deny_all(&mut report);
        (value, report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;

    #[test]
    fn a_panic_is_the_verdict_error() {
        let report = Job::default().perform(|_| panic!("out of {}", "order"));
        assert_eq!((report.verdict, report.verdict.exit_code()), (Verdict::Error, 4));
        assert_eq!(report.findings[0].diagnostic.message, "allo-sim panicked: out of order");
    }
}
