//! What a call gives back.

use allo_sim_ir::{Data, Design, Diagnostic, Failure, Note, Severity, StreamId};
use allo_sim_testbench::{Ending, Trace, WaitCycle};

use crate::network::UnitFault;
use crate::observe::Record;
use crate::scheduler::Leftovers;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub ending: Ending,
    /// As the call left them, however it ended.
    pub arguments: Vec<Data>,
    pub results: Vec<Data>,
    /// The reason for the ending comes first.
    pub diagnostics: Vec<Diagnostic>,
    /// Loop iterations, over all units.
    pub steps: u64,
    /// Tokens put, over all streams.
    pub tokens: u64,
    /// By stream. Hardware gives none.
    pub traffic: Vec<Traffic>,
    /// The tokens of the streams that the options ask for. Their cycles only order the puts.
    pub trace: Trace,
    /// The causes of a deadlock or livelock.
    pub wait_cycles: Vec<WaitCycle>,
    /// The most threads that ran units at once. Hardware gives none.
    pub threads: usize,
    pub printed: String,
    /// The old tokens that the call met, each as a note for whatever goes wrong in it.
    pub stale: Vec<Note>,
    /// For each cause of a deadlock or livelock, the full streams of which at least one must be
    /// deeper. An empty list is a cause that has nothing to do with depth.
    pub(crate) shortages: Vec<Vec<StreamId>>,
    pub(crate) leftovers: Leftovers,
    pub(crate) fault: Option<UnitFault>,
    pub(crate) record: Record,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// How many were put.
    pub tokens: u64,
    /// How many were in the stream when the call ended.
    pub held: usize,
}

/// A design with its calls, which can be run again and again.
pub trait Workload {
    /// Makes the calls in order from fresh state, and stops after the first that does not finish.
    fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure>;
}

/// What may differ from one run of a [`Workload`] to the next.
#[derive(Clone, Debug)]
pub struct Setting {
    /// By stream.
    pub depths: Vec<usize>,
    pub seed: Option<u64>,
    /// The most steps of all the calls together. Each also keeps to its own budget.
    pub steps: Option<u64>,
}

impl Outcome {
    /// How the last of these calls ended.
    pub(crate) fn last_ending(calls: &[Self]) -> Ending {
        calls.last().map_or(Ending::Finished, |call| call.ending)
    }

    /// The arguments, then the results.
    pub fn values(&self) -> impl Iterator<Item = &Data> {
        self.arguments.iter().chain(&self.results)
    }

    /// The most tokens that `stream` held, in a run that keeps a [record](crate::Options::record).
    pub fn peak(&self, stream: StreamId) -> usize {
        self.record.peaks[stream]
    }

    /// Whether the last token of `stream` was ever taken, in such a run.
    pub fn has_emptied(&self, stream: StreamId) -> bool {
        self.record.emptied[stream]
    }

    /// The reasons for the ending.
    pub fn errors(&self) -> impl Iterator<Item = Diagnostic> {
        self.diagnostics.iter().filter(|it| it.severity == Severity::Error).cloned()
    }
}

impl Setting {
    /// With the depths that the design has.
    pub fn of(design: &Design, seed: Option<u64>) -> Self {
        Self { depths: design.streams.values().map(|it| it.depth).collect(), seed, steps: None }
    }
}
