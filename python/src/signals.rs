//! Runs Python's signal handlers during a simulation, and stops it if one raises.
//!
//! Python runs handlers only on its main thread, and only when asked. So the thread that made the
//! call asks now and then, and a short call needs no other thread.

use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use allo_sim_driver::Progress;
use parking_lot::Mutex;
use pyo3::prelude::*;

/// Asking takes the GIL, which a busy Python thread keeps for 5 ms.
const PERIOD: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Signals {
    /// Which thread is to ask, and when next.
    due: Mutex<Option<(ThreadId, Instant)>>,
    raised: Mutex<Option<PyErr>>,
}

impl Signals {
    /// Also returns the progress through which a handler that raises stops the work.
    pub(crate) fn new() -> (Arc<Self>, Progress) {
        let signals = Arc::new(Self::default());
        (Arc::clone(&signals), Progress::watched(move || signals.ask()))
    }

    /// Returns the result of `work`, unless a handler raised meanwhile. The caller must not hold the GIL.
    pub(crate) fn heed<T>(&self, work: impl FnOnce() -> T) -> PyResult<T> {
        self.ask_later();
        let result = work();
        self.raised.lock().take().map_or(Ok(result), Err)
    }

    fn ask_later(&self) {
        *self.due.lock() = Some((thread::current().id(), Instant::now() + PERIOD));
    }

    /// Runs the handlers if that is due, and says whether one raised.
    pub(crate) fn ask(&self) -> bool {
        let due = *self.due.lock();
        if !due.is_some_and(|(who, when)| who == thread::current().id() && Instant::now() >= when) {
            return false;
        }
        let raised = Python::try_attach(|py| py.check_signals()).and_then(Result::err);
        self.ask_later();
        raised.map(|error| self.raised.lock().replace(error)).is_some()
    }
}
