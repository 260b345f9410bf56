//! Turns the state in which a call stopped into its ending and its diagnostics, in the author's names.

pub(crate) use faults::{element, flat_address};
pub(crate) use leftovers::leftover_tokens;
pub(crate) use stop_state::StopState;
pub(crate) use undefined::origin;

mod faults;
mod leftovers;
mod shortage;
mod stop_state;
mod stuck;
mod undefined;

use allo_sim_ir::{Code, Diagnostic, UnitId};
use allo_sim_testbench::Activity;
use rustc_hash::FxHashSet;

use self::stop_state::Cause;
use crate::plan::Plan;
use crate::scheduler::RunLog;
use crate::{Ending, Outcome, Traffic};

/// The outcome of a stopped call, without its arguments and results.
pub(crate) fn outcome(plan: &Plan, stopped: StopState) -> Outcome {
    let traffic = stopped
        .streams
        .iter()
        .map(|(id, &counts)| Traffic { tokens: stopped.log.puts(id, counts), held: counts.held() });
    let traffic: Vec<Traffic> = traffic.collect();
    let tokens = traffic.iter().map(|it| it.tokens).sum();
    let mut causes = Vec::new();
    if matches!(stopped.cause, Cause::Stuck | Cause::OutOfSteps) {
        // Units that are stuck for good prove the verdict, whatever others were still doing.
        causes = stopped.waits.cycles(&plan.design, &plan.netlist);
        let is_running = |unit: &UnitId| matches!(stopped.waits.units[*unit], Activity::Running(_));
        causes
            .retain(|it| matches!(stopped.cause, Cause::Stuck) || !it.units.iter().any(is_running));
    }
    let shortages =
        causes.iter().map(|cause| shortage::candidates(plan, &stopped, cause)).collect();
    let cut_short = |code: Code, what: String, repair: &str| {
        let diagnostic = Diagnostic::error(code, format!("{what}, and nothing was proved"), repair);
        vec![stuck::with_unit_positions(plan, &stopped, diagnostic)]
    };
    let (ending, mut diagnostics) = match &stopped.cause {
        Cause::Finished => (Ending::Finished, Vec::new()),
        Cause::Fault(unit, position, fault) => {
            (Ending::Fault, vec![faults::explain(plan, *unit, *position, fault)])
        }
        Cause::OutOfSteps if causes.is_empty() => {
            let what = format!("the budget of {} steps ran out", plan.max_steps());
            let repair = "raise `--max-steps` if the design needs more; otherwise look at the loops \
                          that were still running";
            (Ending::OutOfSteps, cut_short(Code::OutOfSteps, what, repair))
        }
        Cause::Stuck | Cause::OutOfSteps => {
            let loops = causes.iter().any(|cause| cause.is_endless);
            let diagnostics = causes.iter().map(|cause| stuck::explain(plan, &stopped, cause));
            (if loops { Ending::Livelock } else { Ending::Deadlock }, diagnostics.collect())
        }
        Cause::Interrupted => {
            let what = format!("interrupted after {} steps", stopped.steps);
            let repair = "let it run on, or bound it with `--max-steps`";
            (Ending::Interrupted, cut_short(Code::Interrupted, what, repair))
        }
    };
    let stale = leftovers::causes(plan, &stopped);
    if let Some(reason) = diagnostics.first_mut().filter(|_| ending != Ending::Interrupted) {
        reason.notes.extend(stale.iter().cloned());
    }
    diagnostics.extend(leftovers::warnings(plan, &stopped));
    let mut seen = FxHashSet::default();
    let past_dimension =
        stopped.past_dimension.iter().filter(|past_dimension| seen.insert(past_dimension.1));
    diagnostics
        .extend(past_dimension.map(|(unit, position, access)| {
            faults::past_dimension(plan, *unit, *position, access)
        }));
    if stopped.log.overflowed {
        let message = format!(
            "the design printed more than {} MB; the rest is left out",
            RunLog::PRINTED_BYTES >> 20
        );
        diagnostics.push(Diagnostic::warning(
            Code::PrintLimit,
            message,
            "print less, or write the values to an array",
        ));
    }
    let StopState { cause, steps, log, leftovers, record, .. } = stopped;
    let fault = match cause {
        Cause::Fault(_, position, fault) => Some((position, fault)),
        _ => None,
    };
    Outcome {
        ending,
        diagnostics,
        steps,
        tokens,
        traffic,
        wait_cycles: causes,
        threads: log.threads.max(1),
        printed: log.printed,
        shortages,
        stale,
        leftovers,
        fault,
        record,
        ..Outcome::default()
    }
}
