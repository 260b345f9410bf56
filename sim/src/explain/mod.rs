//! Turns the state in which a call stopped into its ending and its diagnostics, in the author's names.

pub(crate) use faults::{element, landing};
pub use knot::{Knot, Waiting};
pub(crate) use leftovers::leftover_tokens;
pub(crate) use scene::Scene;
pub(crate) use undefined::origin;

mod faults;
mod knot;
mod leftovers;
mod scene;
mod stuck;
mod undefined;
mod waits;

use allo_sim_ir::{Code, Diagnostic, UnitId};
use rustc_hash::FxHashSet;

use self::scene::{Activity, Cause};
use crate::plan::Plan;
use crate::turns::Ledger;
use crate::{Ending, Outcome, Traffic};

/// All but the arguments and results.
pub(crate) fn outcome(plan: &Plan, scene: Scene) -> Outcome {
    let traffic = scene.streams.iter().map(|(id, &counts)| Traffic {
        tokens: scene.ledger.puts(id, counts),
        held: counts.held(),
    });
    let traffic: Vec<Traffic> = traffic.collect();
    let tokens = traffic.iter().map(|it| it.tokens).sum();
    let mut causes = Vec::new();
    if matches!(scene.cause, Cause::Stuck | Cause::OutOfSteps) {
        // Units that are stuck for good prove the verdict, whatever others were still doing.
        causes = waits::root_causes(plan, &scene);
        let is_running = |unit: &UnitId| matches!(scene.units[*unit], Activity::Running(_));
        causes.retain(|it| matches!(scene.cause, Cause::Stuck) || !it.units.iter().any(is_running));
    }
    let shortages = causes.iter().map(|cause| cause.candidates(plan, &scene)).collect();
    let knots = causes.iter().map(|cause| Knot::of(plan, &scene, cause)).collect();
    let cut_short = |code: Code, what: String, repair: &str| {
        let diagnostic = Diagnostic::error(code, format!("{what}, and nothing was proved"), repair);
        vec![stuck::whereabouts(plan, &scene, diagnostic)]
    };
    let (ending, mut diagnostics) = match &scene.cause {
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
            let loops = causes.iter().any(|cause| cause.loops);
            let diagnostics = causes.iter().map(|cause| stuck::explain(plan, &scene, cause));
            (if loops { Ending::Livelock } else { Ending::Deadlock }, diagnostics.collect())
        }
        Cause::Interrupted => {
            let what = format!("interrupted after {} steps", scene.steps);
            let repair = "let it run on, or bound it with `--max-steps`";
            (Ending::Interrupted, cut_short(Code::Interrupted, what, repair))
        }
    };
    let stale = leftovers::causes(plan, &scene);
    if let Some(reason) = diagnostics.first_mut().filter(|_| ending != Ending::Interrupted) {
        reason.notes.extend(stale.iter().cloned());
    }
    diagnostics.extend(leftovers::warnings(plan, &scene));
    let mut seen = FxHashSet::default();
    let strays = scene.strays.iter().filter(|stray| seen.insert(stray.1));
    diagnostics.extend(
        strays.map(|(unit, position, access)| faults::stray(plan, *unit, *position, access)),
    );
    if scene.ledger.overflowed {
        let message = format!(
            "the design printed more than {} MB; the rest is left out",
            Ledger::PRINTED_BYTES >> 20
        );
        diagnostics.push(Diagnostic::warning(
            Code::PrintLimit,
            message,
            "print less, or write the values to an array",
        ));
    }
    let Scene { cause, steps, ledger, leftovers, record, .. } = scene;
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
        knots,
        threads: ledger.threads.max(1),
        printed: ledger.printed,
        shortages,
        stale,
        leftovers,
        fault,
        record,
        ..Outcome::default()
    }
}
