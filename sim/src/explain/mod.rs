//! Turns the state in which a call stopped into its ending and its diagnostics, in the author's names.

pub(crate) use faults::element;
pub use knot::{Knot, Waiting};
pub(crate) use scene::Scene;

mod faults;
mod knot;
mod scene;
mod stuck;
mod waits;

use allo_sim_ir::{Diagnostic, Stream, StreamId, UnitId, counted};
use rustc_hash::FxHashSet;

use self::scene::{Activity, Cause};
use crate::network::{Counts, End, Fault};
use crate::plan::Plan;
use crate::turns::Ledger;
use crate::{Ending, Outcome, Traffic};

/// All but the arguments and results.
pub(crate) fn outcome(plan: &Plan, mut scene: Scene) -> Outcome {
    let traffic = scene.streams.iter().map(|(id, &counts)| Traffic {
        tokens: scene.ledger.lifetime(id, counts).puts,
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
    let cut_short = |code: &'static str, what: String, repair: &str| {
        let diagnostic = Diagnostic::error(code, format!("{what}, and nothing was proved"), repair);
        vec![stuck::whereabouts(plan, &scene, diagnostic)]
    };
    let (ending, mut diagnostics) = match &scene.cause {
        Cause::Finished => {
            scene.streams.iter().for_each(|(stream, &counts)| scene.ledger.close(stream, counts));
            let left = scene.ledger.leftovers.iter();
            (
                Ending::Finished,
                left.map(|(&id, &counts)| leftovers(plan, &scene, id, counts)).collect(),
            )
        }
        Cause::Fault(unit, position, fault) => {
            (Ending::Fault, vec![faults::explain(plan, *unit, *position, fault)])
        }
        Cause::OutOfSteps if causes.is_empty() => {
            let what = format!("the budget of {} steps ran out", plan.max_steps());
            let repair = "raise `--max-steps` if the design needs more; otherwise look at the loops \
                          that were still running";
            (Ending::OutOfSteps, cut_short("out-of-steps", what, repair))
        }
        Cause::Stuck | Cause::OutOfSteps => {
            let loops = causes.iter().any(|cause| cause.loops);
            let diagnostics = causes.iter().map(|cause| stuck::explain(plan, &scene, cause));
            (if loops { Ending::Livelock } else { Ending::Deadlock }, diagnostics.collect())
        }
        Cause::Interrupted => {
            let what = format!("interrupted after {} steps", scene.steps);
            let repair = "let it run on, or bound it with `--max-steps`";
            (Ending::Interrupted, cut_short("interrupted", what, repair))
        }
    };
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
            "print-limit",
            message,
            "print less, or write the values to an array",
        ));
    }
    let undefined = match &scene.cause {
        Cause::Fault(_, _, fault) => match **fault {
            Fault::Uninitialised { source, .. } => Some(source),
            _ => None,
        },
        _ => None,
    };
    let Scene { steps, ledger, record, .. } = scene;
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
        undefined,
        record,
        ..Outcome::default()
    }
}

fn leftovers(plan: &Plan, scene: &Scene, id: StreamId, counts: Counts) -> Diagnostic {
    let stream = &plan.design.streams[id];
    let did = |end: End, verb: &str, count: u64| match scene.holder(id, end) {
        Some(unit) => format!("`{}` {verb} {count}", plan.design.units[unit].name),
        None => "no unit reads it".to_owned(),
    };
    let (put, got) =
        (did(End::Producer, "put", counts.puts), did(End::Consumer, "got", counts.gets));
    leftover_tokens(stream, counts.held(), &format!(": {put}, and {got}"))
}

pub(crate) fn leftover_tokens(stream: &Stream, tokens: usize, details: &str) -> Diagnostic {
    let (tokens, name) = (counted(tokens as u64, "token"), &stream.name);
    let message = format!("{tokens} left in `{name}` when its region ended{details}");
    let repair = "make both ends move the same number of tokens; in hardware the next call would read what is left";
    Diagnostic::warning("leftover-tokens", message, repair).at(stream.position)
}
