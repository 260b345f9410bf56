//! How another thread follows a campaign, and stops it.

use std::sync::Arc;

use allo_sim_driver::{Cache, Progress};
use parking_lot::Mutex;

use crate::{Outcome, Record};

#[derive(Default)]
pub struct CampaignProgress {
    /// What every command of the campaign runs under.
    pub(crate) commands: Progress,
    pub(crate) cache: Arc<Cache>,
    pub(crate) counts: Mutex<Counts>,
    activity: Mutex<String>,
}

/// Numbers of mutants.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub done: usize,
    /// This is 0 until the control has passed.
    pub total: usize,
    pub survivors: usize,
}

impl CampaignProgress {
    /// Stops the campaign. The mutants that are running are left out of the results.
    pub fn interrupt(&self) {
        self.commands.interrupt();
    }

    /// The mutant and the stage that started last, or nothing while files are read.
    pub fn activity(&self) -> String {
        self.activity.lock().clone()
    }

    pub fn counts(&self) -> Counts {
        *self.counts.lock()
    }

    /// How many units the suites and the claims have compiled. An unchanged unit is compiled once.
    pub fn compiled_units(&self) -> u64 {
        self.cache.compiled_units()
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.commands.is_interrupted()
    }

    pub(crate) fn count(&self, record: &Record) {
        let mut counts = self.counts.lock();
        counts.done += 1;
        counts.survivors += usize::from(record.outcome == Outcome::Survived);
    }

    pub(crate) fn announce(&self, activity: impl Into<String>) {
        *self.activity.lock() = activity.into();
    }
}
