//! Does work on another thread, so that this one can show progress and answer an interrupt.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use allo_sim_driver::{Progress, Report, Verdict, panic_message};
use allo_sim_ir::Failure;
use allo_sim_mutants::{CampaignProgress, Results};

const TICK: Duration = Duration::from_millis(50);
/// The stack that a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How long interrupted work has to say where it was. Work that waits for its input never will.
/// Tests give it more seconds, so that they hold on a busy machine.
pub fn grace() -> Duration {
    let given = std::env::var("ALLO_SIM_TEST_GRACE").ok().and_then(|it| it.parse::<u16>().ok());
    Duration::from_secs(given.unwrap_or(2).into())
}

/// Runs one of the driver's commands. Meanwhile `stop` is called often, and says whether to stop it.
pub fn command(
    work: impl FnOnce(&Progress) -> Report + Send + 'static,
    stop: impl Fn(&Progress) -> bool,
) -> Report {
    let progress = Arc::new(Progress::default());
    let shared = Arc::clone(&progress);
    let tick = || stop(&progress).then(|| progress.interrupt()).is_some();
    match wait(move || work(&shared), grace(), tick) {
        // A signal to every process of a job also reaches the tools, which then fail.
        Ok(Some(report)) if report.verdict != Verdict::Error || !stop(&progress) => report,
        Ok(_) => Report::interrupted(&progress.stage()),
        Err(failure) => Report::failed(failure),
    }
}

/// As [`command`], for a campaign.
pub fn campaign(
    work: impl FnOnce(&CampaignProgress) -> Results + Send + 'static,
    stop: impl Fn(&CampaignProgress) -> bool,
) -> Results {
    let progress = Arc::new(CampaignProgress::default());
    let shared = Arc::clone(&progress);
    let tick = || stop(&progress).then(|| progress.interrupt()).is_some();
    match wait(move || work(&shared), grace(), tick) {
        Ok(Some(results)) => results,
        // The work had to be left, but the results that it had found are already on disk.
        Ok(None) => Results::interrupted(&progress.activity()),
        Err(failure) => Results::failed(failure),
    }
}

/// Returns the result of `work`. Meanwhile `tick` is called often, and says whether there has been an
/// interrupt. Work that goes on for `grace` after one is left running, and has no result.
pub fn wait<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
    grace: Duration,
    mut tick: impl FnMut() -> bool,
) -> Result<Option<T>, Failure> {
    // The channel carries nothing: it closes when the work returns or panics.
    let (alive, running) = mpsc::channel::<()>();
    // With a box, the code that starts a thread is compiled once for each type of result.
    let work: Box<dyn FnOnce() -> T + Send> = Box::new(move || {
        let _alive = alive;
        work()
    });
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    let thread = thread.map_err(|it| Failure::Internal(format!("cannot start a thread: {it}")))?;
    // Ticks are counted, and not time, so that a process that is suspended loses none of its grace.
    let mut waited = Duration::ZERO;
    while waited < grace {
        if running.recv_timeout(TICK) == Err(RecvTimeoutError::Disconnected) {
            return thread
                .join()
                .map(Some)
                .map_err(|panic| Failure::Internal(panic_message(&*panic)));
        }
        if tick() || !waited.is_zero() {
            waited += TICK;
        }
    }
    Ok(None)
}
