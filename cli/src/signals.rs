//! The signals that the command answers. A program that embeds it keeps its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use allo_sim_driver::Verdict;
use signal_hook::consts::{SIGABRT, SIGINT, SIGTERM};
use signal_hook::flag;

#[derive(Clone)]
pub(crate) struct Signals {
    stop: Arc<AtomicBool>,
}

impl Signals {
    /// Sets the handlers. If a handler cannot be set, its signal ends the process with no report.
    pub(crate) fn listen() -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            _ = flag::register(signal, Arc::clone(&stop));
        }
        // With a handler, a write past the limit on a file's size fails as it would on a full disk.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        // Rust aborts when memory runs out, having said so. Only the exit code can still be right.
        let (code, always) = (Verdict::Error.exit_code().into(), Arc::new(AtomicBool::new(true)));
        _ = flag::register_conditional_shutdown(SIGABRT, code, always);
        Self { stop }
    }

    pub(crate) fn ask_to_stop(&self) -> bool {
        self.stop.load(Relaxed)
    }
}

/// `SIGHUP`, unless it is ignored, as under `nohup`. Only Linux tells that without `unsafe`.
#[cfg(target_os = "linux")]
fn hangup() -> Option<i32> {
    use signal_hook::consts::SIGHUP;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let ignored = u128::from_str_radix(mask.trim(), 16).ok()?;
    (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP)
}

#[cfg(not(target_os = "linux"))]
fn hangup() -> Option<i32> {
    None
}
