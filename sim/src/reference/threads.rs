//! Runs every unit on a thread of its own.

use allo_sim_ir::{Failure, StreamId, UnitId};
use cranelift_entity::EntityRef;
use parking_lot::Mutex;

use super::machine::{Halt, Machine};
use super::{Interpreters, SharedState};
use crate::network::{End, Fuel, Pause};
use crate::parallel::ParallelPhase;
use crate::queue::Task;
use crate::scheduler::{RunLog, Scheduler, Status, Stop, UnitStates};

struct Threads<'a> {
    shared: &'a SharedState<'a>,
    phase: ParallelPhase<'a>,

    quantum: Fuel,
    unit_states: Mutex<&'a mut UnitStates>,
    log: Mutex<&'a mut RunLog>,
}

pub(super) fn run(
    scheduler: &mut Scheduler<'_>,
    net: &mut Interpreters<'_>,
    until: u64,
) -> Result<Option<Stop>, Failure> {
    // Waiting is only ever trying again, so the scheduler's notes on who waits can be thrown away.
    let units = &scheduler.plan.design.units;
    for unit in units.keys() {
        scheduler.unpark(unit, net);
        scheduler.forget_samples(unit);
    }
    net.queue.drain().for_each(drop);
    net.waiters.clear();
    scheduler.log.threads = units.len();
    let allowance = until.saturating_sub(scheduler.steps);
    let threads = Threads {
        shared: &net.shared,
        phase: ParallelPhase::new(units.len(), allowance, scheduler.control),

        quantum: scheduler.quantum,
        unit_states: Mutex::new(&mut scheduler.unit_states),
        log: Mutex::new(&mut scheduler.log),
    };
    let stop = threads
        .phase
        .run(net.machines.values_mut(), |me, machine| threads.unit(UnitId::new(me), machine))?;
    scheduler.steps += threads.phase.steps();
    for unit in units.keys().filter(|&it| *scheduler.unit_states.get(it) == Status::Running) {
        net.queue.push_back(Task::run(unit));
    }
    Ok(stop)
}

impl Threads<'_> {
    fn unit(&self, unit: UnitId, machine: &mut Machine<'_>) {
        let schedulers = std::mem::replace(&mut machine.fuel, self.quantum);
        let is_running = || *self.unit_states.lock().get(unit) == Status::Running;
        while self.phase.group.wait(unit.index(), is_running) && self.activation(unit, machine) {}
        self.collect_steps(machine);
        machine.fuel = schedulers;
    }

    /// Runs until the unit finishes or starts children. Returns false if the phase is over first.
    fn activation(&self, unit: UnitId, machine: &mut Machine<'_>) -> bool {
        let (plan, group) = (self.shared.plan, &self.phase.group);
        let wake = |stream: StreamId, end: End| {
            plan.units_at(stream, end).for_each(|it| group.wake(it.index()))
        };
        let (mut ready, mut failed_probes) = (Vec::new(), 0u64);
        loop {
            let mut goes_on = true;
            match machine.run(self.shared, wake) {
                Halt::Blocked(op) => {
                    let is_ready = || self.shared.fifos[op.stream].is_ready(op.end());
                    // The peer usually answers within one round of the system's scheduler.
                    std::thread::yield_now();
                    goes_on = group.wait(unit.index(), is_ready);
                }
                // A system call at every miss would take longer than the polling does.
                Halt::ProbeFailed if failed_probes % 32 != 0 => failed_probes += 1,
                Halt::ProbeFailed => {
                    failed_probes += 1;
                    std::thread::yield_now();
                }
                Halt::Paused(Pause::Tick | Pause::WhileBackEdge(_)) => {
                    goes_on = self.collect_steps(machine)
                }
                Halt::Paused(Pause::Open(stream)) => {
                    self.log.lock().enter(stream, self.shared.fifos[stream].counts());
                }
                Halt::Paused(Pause::Print(text)) => self.log.lock().print(&text),
                Halt::Paused(Pause::Run(children)) => {
                    break self.unit_states.lock().fork(unit, &children, |it| ready.push(it));
                }
                Halt::Paused(Pause::Finished) => {
                    break self.unit_states.lock().finish(&plan.design, unit, |it| ready.push(it));
                }
                Halt::Paused(Pause::Fault(fault)) => {
                    self.phase.fault(unit, fault);
                    goes_on = false;
                }
                Halt::OffScript
                | Halt::Paused(
                    Pause::Did { .. } | Pause::Idle | Pause::Access { .. } | Pause::Alarm,
                ) => {
                    unreachable!("an observed run takes turns")
                }
            }
            if !goes_on {
                return false;
            }
        }
        ready.into_iter().for_each(|it| group.wake(it.index()));
        true
    }

    /// Counts the fuel that the unit has used. Returns false if the phase is over.
    fn collect_steps(&self, machine: &mut Machine<'_>) -> bool {
        let left = std::mem::replace(&mut machine.fuel, self.quantum);
        let steps = (self.quantum.for_iters - left.for_iters + self.quantum.while_iters
            - left.while_iters) as u64;
        self.phase.control.count(steps);
        self.phase.progress(steps)
    }
}
