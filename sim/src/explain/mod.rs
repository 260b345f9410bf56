//! Turns the state in which a call stopped into its ending and its diagnostics, in the author's names.

pub(crate) use faults::element;
pub use knot::{Knot, Waiting};

mod faults;
mod knot;
mod stuck;
mod waits;

use allo_sim_ir::{Data, Design, Diagnostic, Position, Stream, StreamId, UnitId, counted};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::network::{BadAccess, Counts, End, Fault, Network, StreamOp};
use crate::observe::Record;
use crate::plan::Plan;
use crate::turns::{Ledger, Period, Status, Stop, Turns};
use crate::{Ending, Outcome, Traffic};

/// A stopped call, in terms that no longer depend on the engine.
pub(crate) struct Scene {
    cause: Cause,
    units: PrimaryMap<UnitId, Activity>,
    streams: PrimaryMap<StreamId, Counts>,
    /// By [`End`]. Where units take turns at one, it is the one that runs now, or next, or ran last.
    holders: PrimaryMap<StreamId, [Option<UnitId>; 2]>,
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
        let queued = (0..net.queue().len()).map(|index| net.queue().get(index).unit());
        let woken: FxHashSet<UnitId> = queued.filter(|_| !matches!(cause, Cause::Stuck)).collect();
        let activity = |unit: UnitId| {
            let place = net.place(unit);
            let mut streams = plan.netlist.units[unit].streams.iter();
            let moves_tokens = streams
                .any(|&stream| period.tokens[stream] > 0 && plan.end_of(unit, stream).is_some());
            let is_unready = |op: &StreamOp| {
                let (counts, depth) = (net.counts(op.stream), plan.depths[op.stream]);
                // Only an interrupt can find a stream deepened. Its producer would not have come so far.
                counts.held() <= depth && !counts.is_ready(op.action.end(), depth)
            };
            match turns.roster.get(unit) {
                _ if moves_tokens => Activity::Looping(place.position),
                Status::Parked(_) if woken.contains(&unit) => Activity::Running(place.position),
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
        let holder = |stream: StreamId, end: End| {
            plan.units_at(stream, end).min_by_key(|&unit| match turns.roster.get(unit) {
                Status::Running | Status::Parked(_) => (0, 0),
                Status::Joining(_) => (1, 0),
                Status::NotStarted => (2, 0),
                Status::Finished => (3, !unit.as_u32()),
            })
        };
        let strays = |unit: UnitId| {
            net.strays(unit).into_iter().map(move |(position, access)| (unit, position, access))
        };
        Self {
            cause,
            units: design.units.keys().map(activity).collect(),
            streams: design.streams.keys().map(|stream| net.counts(stream)).collect(),
            holders: design
                .streams
                .keys()
                .map(|stream| [End::Producer, End::Consumer].map(|end| holder(stream, end)))
                .collect(),
            circulating: period.tokens,
            strays: design.units.keys().flat_map(strays).collect(),
            ledger: turns.ledger,
            steps: turns.steps,
            record: turns.observer.map(|observer| observer.finish()).unwrap_or_default(),
        }
    }

    /// Whether it finished, and left no token in any stream.
    pub(crate) fn is_clean(&self) -> bool {
        matches!(self.cause, Cause::Finished)
            && self.ledger.leftovers.is_empty()
            && self.streams.values().all(|counts| counts.held() == 0)
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        matches!(self.cause, Cause::Interrupted)
    }

    fn holder(&self, stream: StreamId, end: End) -> Option<UnitId> {
        self.holders[stream][end as usize]
    }
}

pub(crate) fn outcome(
    plan: &Plan,
    mut scene: Scene,
    arguments: Vec<Data>,
    results: Vec<Data>,
) -> Outcome {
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
        arguments,
        results,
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
