//! What each unit and stream was doing when a call stopped.

use allo_sim_ir::{Design, Position, StreamId, UnitId};
use allo_sim_testbench::{Activity, Ending, Wait, WaitGraph};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use crate::network::{BadAccess, Counts, Network, StreamAccess, UnitFault};
use crate::observe::Record;
use crate::scheduler::{Leftovers, Period, RunLog, Scheduler, Status, Stop};

/// A stopped call, in terms that no longer depend on the engine.
pub(crate) struct StopState {
    /// `Deadlock` stands for any proof that the run cannot finish.
    pub(crate) ending: Ending,
    pub(super) fault: Option<UnitFault>,
    pub(super) waits: WaitGraph,
    pub(super) streams: PrimaryMap<StreamId, Counts>,
    pub(super) past_dimension: Vec<(UnitId, Position, BadAccess)>,
    pub(super) log: RunLog,
    /// The tokens left in streams. Empty unless the call finished.
    pub(super) leftovers: Leftovers,
    pub(super) steps: u64,
    pub(crate) record: Record,
}

impl StopState {
    pub(crate) fn new(scheduler: Scheduler<'_>, net: &impl Network, stop: Stop) -> Self {
        let (plan, design) = (scheduler.plan, &scheduler.plan.design);
        let (mut period, mut fault) = (Period::default(), None);
        let ending = match stop {
            Stop::Quiet if !scheduler.unit_states.get(Design::TOP).is_live() => Ending::Finished,
            Stop::Quiet => Ending::Deadlock,
            Stop::Recurred(found) => {
                period = found;
                Ending::Deadlock
            }
            Stop::Fault(unit, found) => {
                fault = Some(UnitFault { unit, position: net.place(unit).position, fault: *found });
                Ending::Fault
            }
            Stop::OutOfSteps => Ending::OutOfSteps,
            Stop::Interrupted => Ending::Interrupted,
        };
        let queued = (0..net.queue().len()).map(|index| net.queue().get(index).unit());
        let woken: FxHashSet<UnitId> = queued.filter(|_| ending != Ending::Deadlock).collect();
        let wait = |access: &StreamAccess| Wait::new(access.stream, access.action, access.position);
        let activity = |unit: UnitId| {
            let place = net.place(unit);
            let mut streams = plan.netlist.units[unit].streams.iter();
            let moves_tokens = streams
                .any(|&stream| period.tokens[stream] > 0 && plan.end_of(unit, stream).is_some());
            let is_unready = |op: &StreamAccess| {
                let (counts, depth) = (net.counts(op.stream), plan.depths[op.stream]);
                // Only an interrupt can find a stream deepened. Its producer would not have come so far.
                counts.held() <= depth && !counts.is_ready(op.end(), depth)
            };
            match scheduler.unit_states.get(unit) {
                _ if moves_tokens => Activity::Looping(Some(place.position)),
                Status::Parked(_) if woken.contains(&unit) => Activity::Running(place.position),
                Status::NotStarted => Activity::NotStarted,
                Status::Finished => Activity::Finished,
                Status::Parked(probes) if probes.is_empty() => {
                    Activity::Looping(Some(place.position))
                }
                Status::Parked(probes) => Activity::Polling(probes.iter().map(wait).collect()),
                _ if !period.probes[unit].is_empty() => {
                    Activity::Polling(period.probes[unit].iter().map(wait).collect())
                }
                _ if period.steps[unit] > 0 => Activity::Looping(Some(place.position)),
                Status::Joining(_) => Activity::Joining,
                Status::Running => match place.waiting.filter(is_unready) {
                    Some(access) => Activity::Blocked(wait(&access)),
                    None => Activity::Running(place.position),
                },
            }
        };
        let units = design.units.keys().map(|unit| (unit, activity(unit))).collect();
        let past_dimension = |unit: UnitId| {
            let accesses = net.past_dimension(unit).into_iter();
            accesses.map(move |(position, access)| (unit, position, access))
        };
        let is_finished = ending == Ending::Finished;
        let left = design.streams.iter().filter(|it| is_finished && net.counts(it.0).held() > 0);
        Self {
            leftovers: left.map(|(id, it)| (id, net.held(id, it.ty, it.elements()))).collect(),
            ending,
            fault,
            waits: WaitGraph { units, circulating: period.tokens },
            streams: design.streams.keys().map(|stream| net.counts(stream)).collect(),
            past_dimension: design.units.keys().flat_map(past_dimension).collect(),
            log: scheduler.log,
            steps: scheduler.steps,
            record: scheduler.observer.map(|observer| observer.finish()).unwrap_or_default(),
        }
    }

    /// Whether it finished, and left no token in any stream.
    pub(crate) fn is_clean(&self) -> bool {
        self.ending == Ending::Finished && self.log.stale.is_empty() && self.leftovers.is_empty()
    }
}
