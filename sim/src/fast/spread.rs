//! Spreads the units of one region over several workers for a while, and gathers them again.

use allo_sim_ir::{Failure, StreamId};

use super::channel::{Channels, LocalUnits, Progress};
use super::placement::{Crossing, Placement};
use super::ring::Ring;
use super::worker::Worker;
use crate::network::Network;
use crate::parallel::ParallelPhase;
use crate::queue::{Queue, Task};
use crate::scheduler::{Scheduler, Stop, Turn};

/// One worker's units, with a scheduler of their own.
struct WorkerShare<'a, 'w, 'p> {
    worker: &'a mut Worker<'w>,
    scheduler: Scheduler<'p>,
    phase: &'a ParallelPhase<'p>,
    /// The scheduler's steps that `phase` has counted.
    reported: u64,
}

/// Runs up to about `until` steps, or until every worker is blocked.
pub(super) fn run(
    scheduler: &mut Scheduler<'_>,
    main: &mut Worker<'_>,
    placement: &Placement,
    until: u64,
) -> Result<Option<Stop>, Failure> {
    let (plan, parent) = (scheduler.plan, placement.parent());
    let outbox = |&Crossing { stream, .. }: &Crossing| {
        let token_words = Ring::token_words(&plan.design.streams[stream]);
        Ok((stream, Ring::new(main.ring(stream).depth(), token_words)?))
    };
    let outboxes: Vec<(StreamId, Ring)> =
        placement.crossings().iter().map(outbox).collect::<Result<_, Failure>>()?;
    let allowance = until.saturating_sub(scheduler.steps);
    let phase = ParallelPhase::new(placement.workers(), allowance, scheduler.control);
    scheduler.log.threads = scheduler.log.threads.max(placement.workers());

    let stop = main.lend(placement, &outboxes, |main, workers| {
        let mut channels = Channels::new(workers.len());
        for (crossing, (stream, outbox)) in placement.crossings().iter().zip(&outboxes) {
            channels.split(main.ring(*stream), outbox, crossing.from, crossing.to, main.queue());
        }
        for task in main.queue().drain() {
            // A task without an owner is a stale alarm of a unit that has finished.
            if let Some(owner) = placement.owner(task.unit()) {
                workers[owner].queue().push_back(task);
            }
        }
        let share = |worker| WorkerShare {
            worker,
            scheduler: scheduler.delegate(parent),
            phase: &phase,
            reported: 0,
        };
        let mut shares: Vec<_> = workers.iter_mut().map(share).collect();

        let members = channels.ends.iter_mut().zip(&mut shares);
        let stop = phase.run(members, |_, (ends, share)| ends.serve(share, &phase.group));

        for (me, share) in shares.into_iter().enumerate() {
            share.queue().drain().for_each(|task| main.queue().push_back(task));
            scheduler.absorb(share.scheduler, placement.units_of(me));
        }
        channels.join(main.queue());
        stop
    })?;

    let children = plan.netlist.units[parent].children.iter();
    let live = children.filter(|&&child| scheduler.unit_states.get(child).is_live()).count();
    let resume = |parent| main.queue().push_back(Task::run(parent));
    scheduler.unit_states.await_children(parent, live, resume);
    stop
}

impl LocalUnits for WorkerShare<'_, '_, '_> {
    fn queue(&self) -> &Queue {
        self.worker.queue()
    }

    fn run(&mut self) -> Progress {
        loop {
            match self.scheduler.turn(self.worker) {
                Turn::Other => {}
                Turn::Ticked | Turn::WhileBackEdge(_) => {
                    let steps = self.scheduler.steps - self.reported;
                    self.reported = self.scheduler.steps;
                    let goes_on = self.phase.progress(steps);
                    return if goes_on { Progress::Paused } else { Progress::Stop };
                }
                Turn::Quiet => return Progress::Blocked,
                Turn::Fault(unit, fault) => {
                    self.phase.fault(unit, fault);
                    return Progress::Stop;
                }
            }
        }
    }
}
