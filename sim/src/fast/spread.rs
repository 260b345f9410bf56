//! Spreads the units of one region over several workers for a stretch, and gathers them again.

use allo_sim_ir::{Failure, StreamId};
use cranelift_entity::EntityRef;

use super::channel::{self, Inbound, Outbound};
use super::placement::Placement;
use super::ring::Ring;
use super::worker::Worker;
use crate::network::{End, Network};
use crate::parallel::ParallelPhase;
use crate::queue::Task;
use crate::scheduler::{Scheduler, Stop, Turn};

struct WorkerShare<'a, 'p> {
    worker: Worker<'a>,
    scheduler: Scheduler<'p>,
    outbound: Vec<(StreamId, Outbound<'a>)>,
    inbound: Vec<(StreamId, Inbound<'a>)>,
}

/// How often an idle worker looks for work before it sleeps. Waking takes far longer than a token does.
const SPINS: usize = 1024;

pub(super) fn run(
    scheduler: &mut Scheduler<'_>,
    main: &mut Worker<'_>,
    placement: &Placement,
    until: u64,
) -> Result<Option<Stop>, Failure> {
    let plan = scheduler.plan;
    let outbox = |&(id, _): &(StreamId, [usize; 2])| {
        Ring::new(main.ring(id).depth(), Ring::token_words(&plan.design.streams[id]))
    };
    let outboxes: Vec<Ring> = placement.crossings.iter().map(outbox).collect::<Result<_, _>>()?;
    let mut shares = Vec::new();
    for me in 0..placement.workers {
        let mut rings = main.rings.clone();
        for (&(stream, [from, _]), outbox) in placement.crossings.iter().zip(&outboxes) {
            if from == me {
                rings[stream.index()] = outbox;
            }
        }
        let worker = Worker::new(plan, main.units, rings, placement.units_of(me))?;
        shares.push(WorkerShare {
            worker,
            scheduler: scheduler.delegate(placement.parent),
            outbound: Vec::new(),
            inbound: Vec::new(),
        });
    }
    for (&(stream, [from, to]), outbox) in placement.crossings.iter().zip(&outboxes) {
        for end in [End::Producer, End::Consumer] {
            main.queue().push_back(main.ring(stream).replace_waiter(end, Task::NOBODY));
        }
        let (outbound, inbound) =
            channel::split(main.ring(stream), outbox, main.ring(stream).depth(), [from, to]);
        shares[from].outbound.push((stream, outbound));
        shares[to].inbound.push((stream, inbound));
    }
    for task in main.queue().drain() {
        // A task without an owner is a stale alarm of a unit that has finished.
        placement.owner[task.unit()]
            .into_iter()
            .for_each(|owner| shares[owner].worker.queue().push_back(task));
    }

    scheduler.log.threads = scheduler.log.threads.max(shares.len());
    let phase =
        ParallelPhase::new(shares.len(), until.saturating_sub(scheduler.steps), scheduler.control);
    let stop = phase.run(shares.iter_mut(), |me, share| share.work(me, &phase));

    let (mut outbound, mut inbound) = (Vec::new(), Vec::new());
    for (me, share) in shares.into_iter().enumerate() {
        share.worker.queue().drain().for_each(|task| main.queue().push_back(task));
        scheduler.absorb(share.scheduler, placement.units_of(me));
        outbound.extend(share.outbound);
        inbound.extend(share.inbound);
    }
    outbound.sort_by_key(|&(stream, _)| stream);
    inbound.sort_by_key(|&(stream, _)| stream);
    outbound
        .iter()
        .zip(&mut inbound)
        .for_each(|(from, to)| channel::join(&from.1, &mut to.1, main.queue()));
    main.connect(plan.design.units.keys());
    let children = plan.netlist.units[placement.parent].children.iter();
    let live = children.filter(|&&child| scheduler.unit_states.get(child).is_live()).count();
    scheduler
        .unit_states
        .await_children(placement.parent, live, |parent| main.queue().push_back(Task::run(parent)));
    stop
}

impl WorkerShare<'_, '_> {
    fn work(&mut self, me: usize, phase: &ParallelPhase<'_>) {
        let mut reported = 0;
        loop {
            match self.scheduler.turn(&mut self.worker) {
                Turn::Ticked | Turn::WhileBackEdge(_) => {
                    if !phase.progress(
                        self.scheduler.steps
                            - std::mem::replace(&mut reported, self.scheduler.steps),
                    ) {
                        return;
                    }
                }
                Turn::Other => continue,
                Turn::Quiet => {
                    let has_work = || {
                        self.outbound.iter().any(|(_, end)| end.has_work())
                            || self.inbound.iter().any(|(_, end)| end.has_work())
                    };
                    if !(0..SPINS).inspect(|_| std::hint::spin_loop()).any(|_| has_work())
                        && !phase.group.wait(me, has_work)
                    {
                        return;
                    }
                }
                Turn::Fault(unit, fault) => return phase.fault(unit, fault),
            }
            let queue = self.worker.queue();
            let sent =
                self.outbound.iter_mut().filter_map(|(_, end)| end.work(queue).then_some(end.peer));
            let received =
                self.inbound.iter_mut().filter_map(|(_, end)| end.work(queue).then_some(end.peer));
            sent.chain(received).for_each(|peer| phase.group.wake(peer));
        }
    }
}
