//! What every command is given, and the thread on which it works.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{Scope, ScopedJoinHandle};

use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_sim::Control;
use parking_lot::Mutex;

use crate::{Depth, Input, Report, allow};

/// The passes recurse over a design's nesting. Only the pages that they touch cost memory.
const STACK_BYTES: usize = 256 << 20;

/// One design and its calls.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub design: Input,
    pub top: Option<String>,
    pub directives: Option<Input>,
    /// These depths apply after the directives' depths.
    pub depths: Vec<Depth>,
    /// Any warning fails the command.
    pub deny_warnings: bool,
    /// The codes of the findings that are only warnings, and that `deny_warnings` passes over.
    pub allow: Vec<Code>,
    /// With none, there is one call that has no files.
    pub calls: Vec<CallFiles>,
    /// The seed for arguments that no file gives.
    pub random: Option<u64>,
    /// Keep the values that each finished call left, in [`CallReport`](crate::CallReport).
    pub keep_values: bool,
    /// Gather what [`Report::to_json_with_figures`] adds. Hardware is then watched and profiled.
    pub figures: bool,
}

#[derive(Clone, Debug, Default)]
pub struct CallFiles {
    pub input: Option<Input>,
    pub expect: Option<Input>,
    pub output: Option<PathBuf>,
}

/// How another thread watches a command, and stops it.
#[derive(Default)]
pub struct Progress {
    pub(crate) control: Arc<Control>,
    stage: Mutex<String>,
}

impl CallFiles {
    /// The arguments, then the expected values.
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.input.iter().chain(&self.expect)
    }
}

impl Job {
    /// What messages call the design's file.
    pub fn design_name(&self) -> String {
        self.design.name()
    }

    /// The files that the job reads. No output may replace one of them.
    pub fn sources(&self) -> Vec<PathBuf> {
        let texts = self.directives.iter().chain([&self.design]).map(|input| input.path().into());
        self.calls
            .iter()
            .flat_map(CallFiles::inputs)
            .flat_map(Input::array_paths)
            .chain(texts)
            .collect()
    }

    /// Makes `diagnostic` an error if it is a warning that the job denies.
    pub(crate) fn deny(&self, diagnostic: &mut Diagnostic) {
        if self.deny_warnings {
            allow::deny(diagnostic, &self.allow);
        }
    }

    /// Fails `report` for each warning that the job denies.
    pub(crate) fn deny_all(&self, report: &mut Report) {
        if self.deny_warnings {
            allow::deny_all(report, &self.allow);
        }
    }

    /// Has `command` fill in the report. If it fails or panics, that becomes the verdict.
    pub(crate) fn perform(
        &self,
        command: impl FnOnce(&mut Report) -> Result<(), Failure> + Send,
    ) -> Report {
        let mut report = Report::of(self.design_name());
        let result = std::thread::scope(|scope| on_large_stack(scope, || command(&mut report))());
        if let Err(failure) = result {
            report.fail(failure);
        }
        self.deny_all(&mut report);
        report
    }
}

impl Progress {
    /// See [`Control::watched`].
    pub fn watched(watcher: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { control: Arc::new(Control::watched(watcher)), stage: Mutex::default() }
    }

    /// Does `work` on another thread, while this one asks the watcher whether to stop it.
    pub fn attend(&self, work: impl FnOnce() -> Report + Send) -> Report {
        let (alive, running) = std::sync::mpsc::channel();
        let done = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _alive = alive;
                work()
            });
            self.control.attend(&running);
            joined(thread)
        });
        done.unwrap_or_else(Report::failed)
    }

    pub fn interrupt(&self) {
        self.control.interrupt();
    }

    /// A few words on what is being done now.
    pub fn stage(&self) -> String {
        self.stage.lock().clone()
    }

    pub fn steps(&self) -> u64 {
        self.control.steps()
    }

    pub(crate) fn enter(&self, stage: impl Into<String>) {
        *self.stage.lock() = stage.into();
    }
}

pub fn panic_message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    format!("allo-sim panicked: {}", text.unwrap_or("no reason was given"))
}

/// Starts `work` on another thread, and gives the function that waits for its result.
pub fn on_large_stack<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> Result<T, Failure> + Send + 's,
) -> impl FnOnce() -> Result<T, Failure> + 's {
    let thread = std::thread::Builder::new().name("driver".into()).stack_size(STACK_BYTES);
    let thread = thread.spawn_scoped(scope, work);
    move || joined(thread)?
}

fn joined<T>(thread: std::io::Result<ScopedJoinHandle<'_, T>>) -> Result<T, Failure> {
    let thread = thread.map_err(|error| format!("cannot start a thread: {error}"));
    thread.and_then(|it| it.join().map_err(|it| panic_message(&*it))).map_err(Failure::Internal)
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
