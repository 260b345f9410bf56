//! Turns the state in which a call stopped into its ending and its diagnostics, in the author's names.

pub(crate) use faults::element;

mod faults;
mod stuck;
mod waits;

use allo_sim_ir::{Data, Design, Diagnostic, Position, StreamId, UnitId};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::network::{BadAccess, Counts, End, Fault, Network, StreamOp};
use crate::observe::Record;
use crate::plan::Plan;
use crate::turns::{Ledger, Period, Status, Stop, Turns};
use crate::{Ending, Outcome};

/// A stopped call, in terms that no longer depend on the engine.
pub(crate) struct Scene {
    cause: Cause,
    units: PrimaryMap<UnitId, Activity>,
    streams: PrimaryMap<StreamId, Counts>,
    /// Tokens that pass in each period of a livelock.
    circulating: SecondaryMap<StreamId, u64>,
    strays: Vec<(UnitId, Position, BadAccess)>,
    ledger: Ledger,
    steps: u64,
    pub(crate) record: Record,
}

enum Cause {
    Finished,
    /// It was proved that the run cannot finish.
    Stuck,
    Fault(UnitId, Position, Box<Fault>),
    OutOfSteps,
    Interrupted,
}

enum Activity {
    NotStarted,
    Finished,
    /// Waiting for its children.
    Joining,
    Blocked(StreamOp),
    /// Repeating these probes, and nothing else that matters.
    Polling(Vec<StreamOp>),
    /// Repeating itself for ever.
    Looping(Position),
    Running(Position),
}

impl Scene {
    pub(crate) fn new(turns: Turns<'_>, net: &impl Network, stop: Stop) -> Self {
        let (plan, design) = (turns.plan, &turns.plan.design);
        let mut period = Period::default();
        let cause = match stop {
            Stop::Quiet if !turns.roster.get(Design::TOP).is_live() => Cause::Finished,
            Stop::Quiet => Cause::Stuck,
            Stop::Recurred(found) => {
                period = found;
                Cause::Stuck
            }
            Stop::Fault(unit, fault) => Cause::Fault(unit, net.place(unit).position, fault),
            Stop::OutOfSteps => Cause::OutOfSteps,
            Stop::Interrupted => Cause::Interrupted,
        };
        let activity = |unit: UnitId| {
            let place = net.place(unit);
            let mut streams = plan.netlist.units[unit].streams.iter();
            let moves_tokens = streams
                .any(|&stream| period.tokens[stream] > 0 && plan.end_of(unit, stream).is_some());
            let is_unready = |op: &StreamOp| {
                !net.counts(op.stream).is_ready(op.action.end(), plan.depths[op.stream])
            };
            match turns.roster.get(unit) {
                _ if moves_tokens => Activity::Looping(place.position),
                Status::NotStarted => Activity::NotStarted,
                Status::Finished => Activity::Finished,
                Status::Parked(probes) if probes.is_empty() => Activity::Looping(place.position),
                Status::Parked(probes) => Activity::Polling(probes.clone()),
                _ if !period.probes[unit].is_empty() => {
                    Activity::Polling(period.probes[unit].clone())
                }
                _ if period.steps[unit] > 0 => Activity::Looping(place.position),
                Status::Joining(_) => Activity::Joining,
                Status::Running => place
                    .waiting
                    .filter(is_unready)
                    .map_or(Activity::Running(place.position), Activity::Blocked),
            }
        };
        let strays = |unit: UnitId| {
            net.strays(unit).into_iter().map(move |(position, access)| (unit, position, access))
        };
        Self {
            cause,
            units: design.units.keys().map(activity).collect(),
            streams: design.streams.keys().map(|stream| net.counts(stream)).collect(),
            circulating: period.tokens,
            strays: design.units.keys().flat_map(strays).collect(),
            ledger: turns.ledger,
            steps: turns.steps,
            record: turns.observer.map(|observer| observer.finish()).unwrap_or_default(),
        }
    }
}

pub(crate) fn outcome(
    plan: &Plan,
    mut scene: Scene,
    arguments: Vec<Data>,
    results: Vec<Data>,
) -> Outcome {
    let tokens = scene
        .streams
        .iter()
        .map(|(stream, &counts)| scene.ledger.lifetime(stream, counts).puts)
        .sum();
    let mut shortages = Vec::new();
    let (ending, mut diagnostics) = match &scene.cause {
        Cause::Finished => {
            scene.streams.iter().for_each(|(stream, &counts)| scene.ledger.close(stream, counts));
            (
                Ending::Finished,
                scene
                    .ledger
                    .leftovers
                    .iter()
                    .map(|(&id, &counts)| leftovers(plan, id, counts))
                    .collect(),
            )
        }
        Cause::Stuck => {
            let causes = waits::root_causes(plan, &scene);
            shortages = causes.iter().map(|cause| cause.shortage(plan, &scene)).collect();
            let ending = if causes.iter().any(|cause| cause.loops) {
                Ending::Livelock
            } else {
                Ending::Deadlock
            };
            (ending, causes.iter().map(|cause| stuck::explain(plan, &scene, cause)).collect())
        }
        Cause::Fault(unit, position, fault) => {
            (Ending::Fault, vec![faults::explain(plan, *unit, *position, fault)])
        }
        Cause::OutOfSteps => {
            let message =
                format!("the budget of {} steps ran out, and nothing was proved", plan.max_steps());
            let repair = "raise `--max-steps` if the design needs more; otherwise look at the loops that were still running";
            (
                Ending::OutOfSteps,
                vec![stuck::whereabouts(
                    plan,
                    &scene,
                    Diagnostic::error("out-of-steps", message, repair),
                )],
            )
        }
        Cause::Interrupted => {
            let message =
                format!("interrupted after {} steps, and nothing was proved", scene.steps);
            let repair = "let it run on, or bound it with `--max-steps`";
            (
                Ending::Interrupted,
                vec![stuck::whereabouts(
                    plan,
                    &scene,
                    Diagnostic::error("interrupted", message, repair),
                )],
            )
        }
    };
    let mut seen = rustc_hash::FxHashSet::default();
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
        arguments,
        results,
        diagnostics,
        steps,
        tokens,
        threads: ledger.threads.max(1),
        printed: ledger.printed,
        shortages,
        undefined,
        record,
    }
}

fn leftovers(plan: &Plan, id: StreamId, counts: Counts) -> Diagnostic {
    let stream = &plan.design.streams[id];
    let did = |end: End, verb: &str, count: u64| match plan.unit_at(id, end) {
        Some(unit) => format!("`{}` {verb} {count}", plan.design.units[unit].name),
        None => "no unit reads it".to_owned(),
    };
    let (put, got) =
        (did(End::Producer, "put", counts.puts), did(End::Consumer, "got", counts.gets));
    let message = format!(
        "{} left in `{}` when its region ended: {put}, and {got}",
        counted(counts.held(), "token"),
        stream.name
    );
    let repair = "make both ends move the same number of tokens; in hardware the next call would read what is left";
    Diagnostic::warning("leftover-tokens", message, repair).at(stream.position)
}

/// "1 token", "2 tokens".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "`a`, `b` and `c`", with only the first few of a long list.
pub(crate) fn listed(names: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    const SHOWN: usize = 6;
    let more = names.len().saturating_sub(SHOWN);
    let mut names: Vec<String> = names.take(SHOWN).map(|name| format!("`{name}`")).collect();
    names.extend((more > 0).then(|| format!("{more} more")));
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
