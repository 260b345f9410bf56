//! Executors: the things that stand for hardware, and are compared with the simulator.
//!
//! An executor only makes calls, and says how each ended. `compare` holds those to the reference run, and
//! looks for the cause of a difference.

pub(crate) mod allo_cpp;
pub(crate) mod csim;
pub(crate) mod retimed;
pub(crate) mod rtl;
pub(crate) mod timed;
pub(crate) mod vendor;

mod hang;

use allo_sim_ir::{Code, Data, Design, Diagnostic, Failure};
use allo_sim_sim::{Options, Profile};
use allo_sim_testbench::{Ending, Trace, WaitGraph};

use crate::plan::{Batch, Plan};
use crate::reference::{LazyReference, REFERENCE_STEPS, ReferenceRun};
use crate::report::{Divergence, Report};

pub(crate) trait Executor {
    fn traits(&self) -> Traits;

    /// The options of the reference run and of replays.
    fn reference_options(&self) -> Options {
        Options { max_steps: Some(REFERENCE_STEPS), ..Options::default() }
    }

    /// Makes the plan's calls in order, up to the first that does not finish or that `reference` rules out.
    fn execute(
        &mut self,
        reference: &LazyReference<'_>,
        report: &mut Report,
    ) -> Result<Vec<Execution>, Failure>;

    /// Adds to `error` the causes that only this executor knows. Call `index` has differed at
    /// `divergence`, or with none has not finished although the simulator does.
    fn add_causes(&self, _error: &mut Diagnostic, _index: usize, _: Option<&Divergence>) {}

    /// Does any further work that comparing `calls` needs, now that the reference run is known.
    fn complete(&mut self, _: &mut Vec<Execution>, _: &mut ReferenceRun) -> Result<(), Failure> {
        Ok(())
    }

    /// The budget of each call, for the timed runs that explain a deadlock under [`Timing::Ours`].
    fn max_cycles(&self) -> Option<u64> {
        None
    }

    /// The calls as they would be if the hardware kept subnormal numbers, if it has flushed any to zero.
    fn with_subnormals(&self, _: &ReferenceRun) -> Result<Option<Vec<Execution>>, Failure> {
        Ok(None)
    }
}

/// What the comparison needs to know of an executor.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    /// What messages call it, such as "the RTL".
    pub(crate) noun: &'static str,
    pub(crate) mismatch: Code,
    /// The repair for a mismatch that has no known cause.
    pub(crate) repair: &'static str,
    pub(crate) timing: Timing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    /// allo-sim's schedule, which tells whether a false claim or a pipeline's style does harm.
    Ours,
    /// Another tool's schedule. Any false claim may do harm, and floats may round otherwise.
    Foreign,
    /// There is no clock, so no claim does harm.
    Untimed,
}

/// One call, as an executor made it.
#[derive(Default)]
pub(crate) struct Execution {
    pub(crate) ending: Ending,
    pub(crate) arguments: Vec<Data>,
    pub(crate) results: Vec<Data>,
    /// Why the call did not finish, or what the executor itself found wrong with one that did.
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// What each unit does in a deadlock or livelock.
    pub(crate) waits: WaitGraph,
    pub(crate) cycles: Option<u64>,
    /// The counts of steps and tokens. Where one is absent, the simulator's is reported.
    pub(crate) steps: Option<u64>,
    pub(crate) tokens: Option<u64>,
    /// The tokens and the answers to probes. A call that has them is replayed.
    pub(crate) trace: Option<Trace>,
    /// True if those answers are only likely, so that a replay that differs proves nothing.
    pub(crate) guesses_probes: bool,
    /// The cycle at which a call stopped, if its replay need not go much further.
    pub(crate) stopped_at: Option<u64>,
    pub(crate) profile: Option<Profile>,
}

const REPORT_BUG: &str = "this is a bug in allo-sim: please report it with the design";

impl Execution {
    pub(crate) fn has_finished(&self) -> bool {
        self.ending == Ending::Finished
    }

    /// The arguments, then the results.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Data> {
        self.arguments.iter().chain(&self.results)
    }

    /// A call of a model that ran as a process of its own.
    fn of_model(design: &Design, call: allo_sim_cosim::Call) -> Self {
        let allo_sim_cosim::Call { ending, arguments, results, cycles, trace, waits } = call;
        Self {
            ending,
            arguments,
            results,
            errors: Vec::from_iter(hang::reason(design, ending, cycles, &waits)),
            waits,
            cycles: Some(cycles),
            tokens: Some(trace.streams.values().map(|tokens| tokens.cycles.len() as u64).sum()),
            trace: Some(trace),
            stopped_at: (ending != Ending::Finished).then_some(cycles),
            ..Self::default()
        }
    }
}

/// Has `execute` make the first `count` calls, one piece of hardware after another. Returns them in the
/// plan's order, up to the first that did not finish.
fn by_batch(
    plan: &Plan,
    count: usize,
    mut execute: impl FnMut(&Batch) -> Result<Vec<Execution>, Failure>,
) -> Result<Vec<Execution>, Failure> {
    let mut calls = Vec::new();
    for batch in plan.batches(count)? {
        calls.extend(batch.calls.iter().copied().zip(execute(&batch)?));
    }
    calls.sort_by_key(|(index, _)| *index);
    let unfinished = calls.iter().position(|(_, call)| !call.has_finished());
    calls.truncate(unfinished.map_or(count, |index| index + 1));
    Ok(calls.into_iter().map(|(_, call)| call).collect())
}

/// Words the failure of Verilator or of the compiler that builds its model.
fn verilator_failed(failure: Failure) -> Failure {
    let Failure::Internal(message) = failure else { return failure };
    let repair = "`cosim` needs Verilator 5 and a C++ compiler, and a cache folder that it may write \
                  to; `allo-sim run --claims` tests dependence claims without them";
    Failure::Tool(Diagnostic::error(Code::RtlBuild, message, repair).into())
}
