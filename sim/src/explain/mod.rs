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

use crate::network::Counts;
use crate::plan::Plan;
use crate::scheduler::RunLog;
use crate::{Ending, Outcome, Traffic};

/// The outcome of a stopped call, without its arguments and results.
pub(crate) fn outcome(plan: &Plan, stopped: StopState) -> Outcome {
    let traffic = |(id, &counts): (_, &Counts)| Traffic {
        tokens: stopped.log.puts(id, counts),
        held: counts.held(),
    };
    let traffic: Vec<Traffic> = stopped.streams.iter().map(traffic).collect();
    let tokens = traffic.iter().map(|it| it.tokens).sum();
    let (mut ending, mut causes) = (stopped.ending, Vec::new());
    if matches!(ending, Ending::Deadlock | Ending::OutOfSteps) {
        // Units that are stuck for good prove the verdict, whatever others were still doing.
        causes = stopped.waits.cycles(&plan.design, &plan.netlist);
        let is_running = |unit: &UnitId| matches!(stopped.waits.units[*unit], Activity::Running(_));
        causes.retain(|it| ending == Ending::Deadlock || !it.units.iter().any(is_running));
    }
    let shortages =
        causes.iter().map(|cause| shortage::candidates(plan, &stopped, cause)).collect();
    let cut_short = |code: Code, what: String, repair: &str| {
        let diagnostic = Diagnostic::error(code, format!("{what}, and nothing was proved"), repair);
        vec![stuck::with_unit_positions(plan, &stopped, diagnostic)]
    };
    let mut diagnostics = match (ending, &stopped.fault) {
        (_, Some(fault)) => vec![faults::explain(plan, fault)],
        (Ending::Finished, _) => Vec::new(),
        (Ending::OutOfSteps, _) if causes.is_empty() => {
            let what = format!("the budget of {} steps ran out", plan.max_steps());
            let repair = "raise `--max-steps` if the design needs more; otherwise look at the loops \
                          that were still running";
            cut_short(Code::OutOfSteps, what, repair)
        }
        (Ending::Interrupted, _) => {
            let what = format!("interrupted after {} steps", stopped.steps);
            cut_short(Code::Interrupted, what, "let it run on, or bound it with `--max-steps`")
        }
        _ => {
            let loops = causes.iter().any(|cause| cause.is_endless);
            ending = if loops { Ending::Livelock } else { Ending::Deadlock };
            causes.iter().map(|cause| stuck::explain(plan, &stopped, cause)).collect()
        }
    };
    let stale = leftovers::causes(plan, &stopped);
    if let Some(reason) = diagnostics.first_mut().filter(|_| ending != Ending::Interrupted) {
        reason.notes.extend(stale.iter().cloned());
    }
    diagnostics.extend(leftovers::warnings(plan, &stopped));
    let mut seen = FxHashSet::default();
    for (unit, position, access) in stopped.past_dimension.iter().filter(|it| seen.insert(it.1)) {
        diagnostics.push(faults::past_dimension(plan, *unit, *position, access));
    }
    let StopState { fault, steps, log, leftovers, mut record, .. } = stopped;
    if log.overflowed {
        let limit = RunLog::PRINTED_BYTES >> 20;
        let message = format!("the design printed more than {limit} MB; the rest is left out");
        let repair = "print less, or write the values to an array";
        diagnostics.push(Diagnostic::warning(Code::PrintLimit, message, repair));
    }
    Outcome {
        ending,
        diagnostics,
        steps,
        tokens,
        traffic,
        trace: std::mem::take(&mut record.tracer).finish(),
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
