//! What to run, and how another thread watches it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use allo_sim_driver::{Cache, Content, CosimOptions, Progress};
use allo_sim_ir::Code;
use parking_lot::Mutex;

#[derive(Clone, Default)]
pub struct Request {
    pub campaign: PathBuf,
    /// Names or patterns, in place of the campaign's own choice of mutants.
    pub only: Vec<String>,
    /// In place of the campaign's, unless empty.
    pub stages: Vec<String>,
    /// In place of the campaign's. With either, it has generated mutants.
    pub sample: Option<usize>,
    pub seed: Option<u64>,
    /// Run the costly stages also on what a suite has caught.
    pub full: bool,
    /// Codes to allow, besides the campaign's.
    pub allow: Vec<Code>,
    /// Name the mutants, and run nothing.
    pub list: bool,
    pub shard: Shard,
    pub store: Store,
    /// Discard the results that the store has, once the control has passed.
    pub fresh: bool,
    /// What the caller will write afterwards. None may be a file that the campaign reads.
    pub outputs: Vec<(PathBuf, Content)>,
    /// How many mutants run at once. By default, one for each core.
    pub jobs: Option<usize>,
    /// Where Verilator and its builds are.
    pub cosim: CosimOptions,
}

/// Part `number` of `count`, from 1. The mutants are dealt out in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

/// Where results are written as they arrive, so that a campaign can resume.
#[derive(Clone, Debug, Default)]
pub enum Store {
    #[default]
    Nowhere,
    /// It stays, and can be merged.
    File(PathBuf),
    /// A folder for them, if it can be written. They go once the campaign is complete.
    Cache(PathBuf),
}

#[derive(Default)]
pub struct Watch {
    pub(crate) progress: Progress,
    pub(crate) cache: Arc<Cache>,
    pub(crate) doing: Mutex<String>,
    pub(crate) done: AtomicUsize,
    pub(crate) total: AtomicUsize,
    pub(crate) survivors: AtomicUsize,
    interrupted: AtomicBool,
}

impl Shard {
    fn new(number: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&number).then_some(Self { number, count })
    }

    pub fn number(self) -> usize {
        self.number
    }

    pub fn count(self) -> usize {
        self.count
    }

    pub(crate) fn has(self, index: usize) -> bool {
        index % self.count + 1 == self.number
    }
}

/// The whole campaign.
impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/');
        let shard = parts.and_then(|(k, n)| Self::new(k.parse().ok()?, n.parse().ok()?));
        shard.ok_or("write K/N with K from 1 to N, as in 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl Watch {
    /// The mutants that are running are left out of the results.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Relaxed);
        self.progress.interrupt();
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    /// The mutant and the stage that started last. It is empty while files are read.
    pub fn doing(&self) -> String {
        self.doing.lock().clone()
    }

    /// For the suites and the claims. A unit that is as it was before does not count again.
    pub fn compiled_units(&self) -> u64 {
        self.cache.compiled_units()
    }

    /// How many mutants have a result, how many will, and how many have survived.
    pub fn counts(&self) -> [usize; 3] {
        [&self.done, &self.total, &self.survivors].map(|count| count.load(Relaxed))
    }
}
