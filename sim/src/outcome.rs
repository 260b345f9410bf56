//! What a call gives back.

use allo_sim_ir::{Data, Diagnostic, Failure, MemoryId, StreamId};

use crate::Knot;
use crate::observe::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    /// No token can ever move again.
    Deadlock,
    /// Some unit runs for ever: its state has recurred.
    Livelock,
    Fault,
    OutOfSteps,
    Interrupted,
}

#[derive(Clone, Debug)]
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
    /// The causes of a deadlock or livelock.
    pub knots: Vec<Knot>,
    /// The most threads that ran units at once.
    pub threads: usize,
    pub printed: String,
    /// For each cause of a deadlock or livelock, the full streams of which at least one must be
    /// deeper. An empty list is a cause that has nothing to do with depth.
    pub(crate) shortages: Vec<Vec<StreamId>>,
    /// The memory whose uninitialised data was used, if that is the fault.
    pub(crate) undefined: Option<MemoryId>,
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
pub trait Bench {
    /// Makes the calls in order from fresh state, and stops after the first that does not finish.
    /// `depths` has an entry for each stream.
    fn run(&mut self, depths: &[usize], seed: Option<u64>) -> Result<Vec<Outcome>, Failure>;
}

impl Outcome {
    /// With nothing counted, printed or recorded.
    pub(crate) fn bare(ending: Ending, arguments: Vec<Data>, results: Vec<Data>) -> Self {
        let (diagnostics, printed, shortages, record, traffic, knots) = Default::default();
        let (steps, tokens, threads, undefined) = (0, 0, 1, None);
        Self {
            ending,
            arguments,
            results,
            diagnostics,
            steps,
            tokens,
            traffic,
            knots,
            threads,
            printed,
            shortages,
            undefined,
            record,
        }
    }
}

impl Ending {
    /// How the last of these calls ended.
    pub(crate) fn of(calls: &[Outcome]) -> Self {
        calls.last().map_or(Ending::Finished, |call| call.ending)
    }

    /// Completes the sentence "the run ...".
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Ending::Finished => "finishes",
            Ending::Deadlock => "deadlocks",
            Ending::Livelock => "never ends",
            Ending::Fault => "faults",
            Ending::OutOfSteps => "runs out of steps",
            Ending::Interrupted => "is interrupted",
        }
    }
}
