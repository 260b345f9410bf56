//! Runs tasks on another thread, while this one shows progress and listens for Ctrl-C.

use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use allo_sim_driver::{Progress, Report, Verdict};
use allo_sim_ir::{Failure, counted};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::arguments::{Action, Task};

pub(crate) const TICK: Duration = Duration::from_millis(50);
/// A shorter run shows no progress line.
const QUIET: Duration = Duration::from_millis(700);
/// How long an interrupted task has to say where it was. One that waits for its input never will.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// Gives `done` the report of each task in order, with the time that it took.
pub(crate) fn perform(tasks: Vec<Task>, mut done: impl FnMut(Report, Duration)) {
    let signalled = signals();
    for task in tasks {
        let (start, design) = (Instant::now(), Some(task.job.design_name()));
        let mut report = match signalled.load(Ordering::Relaxed) {
            true => Report::interrupted("waiting for an earlier design"),
            false => watch(task, &signalled),
        };
        report.design = design;
        done(report, start.elapsed());
    }
}

impl Task {
    pub(crate) fn perform(self, progress: &Progress) -> Report {
        let Task { job, action } = self;
        match action {
            Action::Run(options) => allo_sim_driver::run(&job, &options, progress),
            Action::Cosim(options) => allo_sim_driver::cosim(&job, &options, progress),
            Action::Check => allo_sim_driver::check(&job, progress),
            Action::Emit(options) => allo_sim_driver::emit(&job, &options, progress),
            Action::Size(options) => allo_sim_driver::size(&job, &options, progress),
        }
    }
}

/// A flag that Ctrl-C and SIGTERM set, from now on.
pub(crate) fn signals() -> Arc<AtomicBool> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal still ends the process, only with no report.
        let _ = signal_hook::flag::register(signal, Arc::clone(&signalled));
    }
    signalled
}

fn watch(task: Task, signalled: &AtomicBool) -> Report {
    let progress = Arc::new(Progress::default());
    let (sender, receiver) = mpsc::channel();
    let shared = Arc::clone(&progress);
    // If this thread cannot start, the sender is dropped, which is reported below.
    let _ = std::thread::Builder::new().spawn(move || {
        let _ = sender.send(task.perform(&shared));
    });
    let (mut line, mut interrupted) = (ProgressLine::new(), None);
    loop {
        match receiver.recv_timeout(TICK) {
            // Ctrl-C also reaches Verilator and the compiler, which then fail.
            Ok(report) if report.verdict == Verdict::Error && signalled.load(Ordering::Relaxed) => {
                return Report::interrupted(&progress.stage());
            }
            Ok(report) => return report,
            Err(RecvTimeoutError::Timeout) => line.draw(&progress),
            Err(RecvTimeoutError::Disconnected) => {
                return Report::failed(Failure::Internal("cannot start a thread".into()));
            }
        }
        if signalled.load(Ordering::Relaxed) {
            progress.interrupt();
            if interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
                return Report::interrupted(&progress.stage());
            }
        }
    }
}

/// One line on standard error, if that is a terminal. It is erased when dropped.
struct ProgressLine {
    start: Instant,
    drawn: bool,
}

impl ProgressLine {
    /// Goes back to the start of the line, and clears it.
    const ERASE: &str = "\r\x1b[K";

    fn new() -> Self {
        Self { start: Instant::now(), drawn: false }
    }

    fn draw(&mut self, progress: &Progress) {
        let elapsed = self.start.elapsed();
        let dumb = || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if elapsed < QUIET || !std::io::stderr().is_terminal() || dumb() {
            return;
        }
        let steps = Some(progress.steps()).filter(|&steps| steps > 0);
        let steps = steps.map(|steps| format!(", {}", counted(steps, "step"))).unwrap_or_default();
        // Wrapping is off while it is written, so that a narrow terminal does not scroll.
        let (stage, seconds) = (progress.stage(), elapsed.as_secs());
        let line = format!("{}\x1b[?7l{stage}: {seconds} s{steps}\x1b[?7h", Self::ERASE);
        self.drawn |= std::io::stderr().write_all(line.as_bytes()).is_ok();
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.drawn {
            let _ = std::io::stderr().write_all(Self::ERASE.as_bytes());
        }
    }
}
