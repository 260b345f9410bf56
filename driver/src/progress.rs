//! How another thread follows a command, and stops it.

use std::sync::Arc;

use allo_sim_sim::Control;
use parking_lot::Mutex;

use crate::Report;
use crate::threads::joined;

#[derive(Default)]
pub struct Progress {
    pub(crate) control: Arc<Control>,
    stage: Mutex<String>,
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

    pub fn is_interrupted(&self) -> bool {
        self.control.is_interrupted()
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
