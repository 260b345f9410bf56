//! Spreads the units of one region over several workers for a stretch, and gathers them again.

use allo_sim_ir::{Failure, StreamId};
use cranelift_entity::EntityRef;

use super::courier::{self, Inbound, Outbound};
use super::placement::Placement;
use super::ring::Ring;
use super::worker::Worker;
use crate::network::{End, Network};
use crate::queue::Task;
use crate::shift::Shift;
use crate::turns::{Stop, Turn, Turns};

struct Share<'a, 'p> {
    worker: Worker<'a>,
    turns: Turns<'p>,
    outbound: Vec<(StreamId, Outbound<'a>)>,
    inbound: Vec<(StreamId, Inbound<'a>)>,
}

/// How often an idle worker looks for work before it sleeps. Waking takes far longer than a token does.
const SPINS: usize = 1024;

pub(super) fn run(
    turns: &mut Turns<'_>,
    home: &mut Worker<'_>,
    placement: &Placement,
    until: u64,
) -> Result<Option<Stop>, Failure> {
    let plan = turns.plan;
    let outbox = |&(id, _): &(StreamId, [usize; 2])| {
        Ring::new(home.ring(id).depth(), Ring::token_words(&plan.design.streams[id]))
    };
    let outboxes: Vec<Ring> = placement.crossings.iter().map(outbox).collect::<Result<_, _>>()?;
    let mut shares = Vec::new();
    for me in 0..placement.workers {
        let mut rings = home.rings.clone();
        for (&(stream, [from, _]), outbox) in placement.crossings.iter().zip(&outboxes) {
            if from == me {
                rings[stream.index()] = outbox;
            }
        }
        let worker = Worker::new(plan, home.units, rings, placement.units_of(me))?;
        shares.push(Share {
            worker,
            turns: turns.delegate(placement.parent),
            outbound: Vec::new(),
            inbound: Vec::new(),
        });
    }
    for (&(stream, [from, to]), outbox) in placement.crossings.iter().zip(&outboxes) {
        for end in [End::Producer, End::Consumer] {
            home.queue().push_back(home.ring(stream).replace_waiter(end, Task::NOBODY));
        }
        let (outbound, inbound) =
            courier::cut(home.ring(stream), outbox, home.ring(stream).depth(), [from, to]);
        shares[from].outbound.push((stream, outbound));
        shares[to].inbound.push((stream, inbound));
    }
    for task in home.queue().drain() {
        // A task without an owner is a stale alarm of a unit that has finished.
        placement.owner[task.unit()]
            .into_iter()
            .for_each(|owner| shares[owner].worker.queue().push_back(task));
    }

    turns.ledger.threads = turns.ledger.threads.max(shares.len());
    let shift = Shift::new(shares.len(), until.saturating_sub(turns.steps), turns.control);
    let stop = shift.run(shares.iter_mut(), |me, share| share.work(me, &shift));

    let (mut outbound, mut inbound) = (Vec::new(), Vec::new());
    for (me, share) in shares.into_iter().enumerate() {
        share.worker.queue().drain().for_each(|task| home.queue().push_back(task));
        turns.absorb(share.turns, placement.units_of(me));
        outbound.extend(share.outbound);
        inbound.extend(share.inbound);
    }
    outbound.sort_by_key(|&(stream, _)| stream);
    inbound.sort_by_key(|&(stream, _)| stream);
    outbound
        .iter()
        .zip(&mut inbound)
        .for_each(|(from, to)| courier::mend(&from.1, &mut to.1, home.queue()));
    home.connect(plan.design.units.keys());
    let children = plan.netlist.units[placement.parent].children.iter();
    let live = children.filter(|&&child| turns.roster.get(child).is_live()).count();
    turns
        .roster
        .await_children(placement.parent, live, |parent| home.queue().push_back(Task::run(parent)));
    stop
}

impl Share<'_, '_> {
    fn work(&mut self, me: usize, shift: &Shift<'_>) {
        let mut reported = 0;
        loop {
            match self.turns.turn(&mut self.worker) {
                Turn::Ticked | Turn::Lapped(_) => {
                    if !shift.progress(
                        self.turns.steps - std::mem::replace(&mut reported, self.turns.steps),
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
                        && !shift.crew.wait(me, has_work)
                    {
                        return;
                    }
                }
                Turn::Fault(unit, fault) => return shift.fault(unit, fault),
            }
            let queue = self.worker.queue();
            let sent =
                self.outbound.iter_mut().filter_map(|(_, end)| end.work(queue).then_some(end.peer));
            let received =
                self.inbound.iter_mut().filter_map(|(_, end)| end.work(queue).then_some(end.peer));
            sent.chain(received).for_each(|peer| shift.crew.wake(peer));
        }
    }
}
