//! The progress line of a long command.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use allo_sim_driver::Progress;
use allo_sim_ir::counted;

/// A shorter run shows none.
const QUIET: Duration = Duration::from_millis(700);

/// One line on standard error, if that is a terminal. It is erased when dropped.
pub(crate) struct ProgressLine {
    start: Instant,
    drawn: bool,
}

impl ProgressLine {
    /// Goes back to the start of the line, and clears it.
    const ERASE: &str = "\r\x1b[K";

    pub(crate) fn new() -> Self {
        Self { start: Instant::now(), drawn: false }
    }

    pub(crate) fn draw(&mut self, progress: &Progress) {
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
