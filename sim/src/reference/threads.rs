//! Runs every unit on a thread of its own.

use allo_sim_ir::{Failure, StreamId, UnitId};
use cranelift_entity::EntityRef;
use parking_lot::Mutex;

use super::machine::{Halt, Machine};
use super::{Interpreters, World};
use crate::Control;
use crate::network::{End, Meter, Pause};
use crate::queue::Task;
use crate::shift::Shift;
use crate::turns::{Ledger, Roster, Status, Stop, Turns};

struct Threads<'a> {
    world: &'a World<'a>,
    shift: Shift<'a>,
    control: &'a Control,
    quantum: Meter,
    roster: Mutex<&'a mut Roster>,
    ledger: Mutex<&'a mut Ledger>,
}

pub(super) fn run(
    turns: &mut Turns<'_>,
    net: &mut Interpreters<'_>,
    until: u64,
) -> Result<Option<Stop>, Failure> {
    // Waiting is only ever trying again, so the scheduler's notes on who waits can be thrown away.
    let units = &turns.plan.design.units;
    for unit in units.keys() {
        turns.unpark(unit, net);
        turns.forget_samples(unit);
    }
    net.queue.drain().for_each(drop);
    net.waiters.clear();
    turns.ledger.threads = units.len();
    let threads = Threads {
        world: &net.world,
        shift: Shift::new(net.machines.len(), until.saturating_sub(turns.steps), turns.control),
        control: turns.control,
        quantum: turns.quantum,
        roster: Mutex::new(&mut turns.roster),
        ledger: Mutex::new(&mut turns.ledger),
    };
    let stop = threads
        .shift
        .run(net.machines.values_mut(), |me, machine| threads.unit(UnitId::new(me), machine))?;
    turns.steps += threads.shift.steps();
    units
        .keys()
        .filter(|&unit| *turns.roster.get(unit) == Status::Running)
        .for_each(|unit| net.queue.push_back(Task::run(unit)));
    Ok(stop)
}

impl Threads<'_> {
    fn unit(&self, unit: UnitId, machine: &mut Machine<'_>) {
        let schedulers = std::mem::replace(&mut machine.meter, self.quantum);
        let is_running = || *self.roster.lock().get(unit) == Status::Running;
        while self.shift.crew.wait(unit.index(), is_running) && self.activation(unit, machine) {}
        self.settle(machine);
        machine.meter = schedulers;
    }

    /// Runs until the unit finishes or starts children. Returns false if the shift is over first.
    fn activation(&self, unit: UnitId, machine: &mut Machine<'_>) -> bool {
        let (plan, crew) = (self.world.plan, &self.shift.crew);
        let wake = |stream: StreamId, end: End| {
            plan.units_at(stream, end).for_each(|it| crew.wake(it.index()))
        };
        let (mut ready, mut misses) = (Vec::new(), 0u64);
        loop {
            let mut goes_on = true;
            match machine.run(self.world, wake) {
                Halt::Blocked(op) => {
                    let is_ready = || self.world.fifos[op.stream].is_ready(op.end());
                    // The peer usually answers within one round of the system's scheduler.
                    std::thread::yield_now();
                    goes_on = crew.wait(unit.index(), is_ready);
                }
                // A system call at every miss would take longer than the polling does.
                Halt::Missed if misses % 32 != 0 => misses += 1,
                Halt::Missed => {
                    misses += 1;
                    std::thread::yield_now();
                }
                Halt::Paused(Pause::Tick | Pause::Lap(_)) => goes_on = self.settle(machine),
                Halt::Paused(Pause::Open(stream)) => {
                    self.ledger.lock().enter(stream, self.world.fifos[stream].counts());
                }
                Halt::Paused(Pause::Print(text)) => self.ledger.lock().print(&text),
                Halt::Paused(Pause::Run(children)) => {
                    break self.roster.lock().fork(unit, &children, |it| ready.push(it));
                }
                Halt::Paused(Pause::Finished) => {
                    break self.roster.lock().finish(&plan.design, unit, |it| ready.push(it));
                }
                Halt::Paused(Pause::Fault(fault)) => {
                    self.shift.fault(unit, fault);
                    goes_on = false;
                }
                Halt::OffScript
                | Halt::Paused(Pause::Did { .. } | Pause::Access { .. } | Pause::Alarm) => {
                    unreachable!("an observed run takes turns")
                }
            }
            if !goes_on {
                return false;
            }
        }
        ready.into_iter().for_each(|it| crew.wake(it.index()));
        true
    }

    /// Counts what the unit has used, and says whether to go on.
    fn settle(&self, machine: &mut Machine<'_>) -> bool {
        let left = std::mem::replace(&mut machine.meter, self.quantum);
        let steps = (self.quantum.fuel - left.fuel + self.quantum.laps - left.laps) as u64;
        self.control.count(steps);
        self.shift.progress(steps)
    }
}
