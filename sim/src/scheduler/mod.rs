//! The scheduler: units take turns, first come first served, and it answers their pauses.
//!
//! The order of turns among connected units depends only on what those units do. Fuel, checkpoints
//! and unrelated units never change it, which makes a result the same at every worker count.

pub(crate) use drive::Stop;
pub(crate) use hang::Period;
pub(crate) use run_log::{Leftovers, RunLog};
pub(crate) use unit_states::{Status, UnitStates};

mod drive;
mod hang;
mod run_log;
mod unit_states;

use allo_sim_ir::{Bits, Data, Design, UnitId};
use cranelift_entity::SecondaryMap;

use crate::network::{Fault, Fuel, Network, Pause};
use crate::observe::RunObserver;
use crate::plan::Plan;
use crate::queue::Task;
use crate::{Control, Engine, Options};

/// A unit yields after this many iterations of `while` loops. `for` loops end, so they never yield.
const WHILE_ITERS_PER_TURN: u64 = 256;

pub(crate) struct Scheduler<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) control: &'a Control,
    pub(crate) inherited: &'a Leftovers,
    pub(crate) unit_states: UnitStates,
    pub(crate) log: RunLog,
    /// The loop iterations that have been collected from the units.
    pub(crate) steps: u64,
    pub(crate) observer: Option<RunObserver<'a>>,
    step_counts: SecondaryMap<UnitId, StepCounts>,
    /// The most that a unit may do between pauses.
    pub(crate) quantum: Fuel,
    /// True while a recurrence is sought. Units then pause at every `while` back edge, and no seed shuffles
    /// them.
    searching: bool,
}

#[derive(Clone, Default)]
struct StepCounts {
    /// The fuel that the unit was last given.
    granted: Fuel,
    steps: u64,
    while_iters: u64,
    idle: hang::IdleSamples,
}

pub(crate) enum Turn {
    /// A unit's steps were collected.
    Ticked,
    WhileBackEdge(UnitId),
    Other,
    /// No unit is ready.
    Quiet,
    Fault(UnitId, Box<Fault>),
}

impl<'a> Scheduler<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        control: &'a Control,
        inherited: &'a Leftovers,
        call: u64,
    ) -> Self {
        // Some unit must pause soon however many there are, and a small budget must not be far overrun.
        let units = plan.design.units.len() as u64;
        let share = (plan.max_steps() / 4).min(1 << 24) / units;
        // Steps count only at a pause, and a large design must be seen to run long before it is over.
        let most_fuel = ((1 << 20) / units).clamp(1 << 10, 1 << 14);
        Self {
            plan,
            control,
            inherited,
            unit_states: UnitStates::new(&plan.design),
            log: RunLog::default(),
            steps: 0,
            observer: plan.observed.then(|| RunObserver::new(plan, call)),
            step_counts: SecondaryMap::with_capacity(plan.design.units.len()),
            quantum: Fuel {
                for_iters: share.clamp(1, most_fuel) as i64,
                while_iters: share.clamp(1, WHILE_ITERS_PER_TURN) as i64,
            },
            searching: false,
        }
    }

    /// Runs units until one pauses, and answers it.
    pub(crate) fn turn(&mut self, net: &mut impl Network) -> Turn {
        let Some((unit, pause)) = net.advance() else { return Turn::Quiet };
        if let Some(observer) = &mut self.observer
            && let Err(fault) = observer.see(unit, &pause, net)
        {
            return Turn::Fault(unit, fault);
        }
        let task = Task::run(unit);
        let mut turn = Turn::Other;
        // A seed may pick another unit, but only at a stream operation or at the end of a turn.
        let mut may_shuffle = !matches!(
            pause,
            Pause::Tick | Pause::Idle | Pause::Open(_) | Pause::Print(_) | Pause::Access { .. }
        );
        // Only the fast engine's default order lets a turn go on after a probe that failed.
        let Options { engine, seed, .. } = self.plan.options;
        let ends_at_a_miss = seed.is_some() || engine == Engine::Threads;
        match pause {
            Pause::Tick => {
                self.collect_steps(unit, net);
                turn = Turn::Ticked;
                net.queue().push_front(task);
            }
            Pause::WhileBackEdge(loop_id) => {
                self.collect_steps(unit, net);
                turn = Turn::WhileBackEdge(unit);
                may_shuffle =
                    self.step_counts[unit].while_iters.is_multiple_of(WHILE_ITERS_PER_TURN);
                if may_shuffle {
                    self.end_turn(unit, loop_id, net);
                } else {
                    net.queue().push_front(task);
                }
            }
            Pause::Open(stream) => {
                self.log.enter(stream, net.counts(stream));
                net.queue().push_front(task);
            }
            Pause::Print(text) => {
                self.log.print(&text);
                net.queue().push_front(task);
            }
            Pause::Did { ready: false, .. } if ends_at_a_miss => net.queue().push_back(task),
            Pause::Idle if !ends_at_a_miss => net.queue().push_back(task),
            Pause::Access { .. } | Pause::Did { .. } | Pause::Idle => net.queue().push_front(task),
            Pause::Run(children) => self
                .unit_states
                .fork(unit, &children, |next| net.queue().push_back(Task::run(next))),
            Pause::Finished => {
                self.step_counts[unit].idle = hang::IdleSamples::default();
                let ready = |parent| net.queue().push_back(Task::run(parent));
                self.unit_states.finish(&self.plan.design, unit, ready);
            }
            Pause::Alarm => self.unpark(unit, net),
            Pause::Fault(fault) => return Turn::Fault(unit, fault),
        }
        if let Some(observer) = self.observer.as_mut().filter(|_| may_shuffle && !self.searching) {
            observer.shuffle(net.queue());
        }
        turn
    }

    /// The loop iterations of one unit, as last collected.
    pub(crate) fn steps_of(&self, unit: UnitId) -> u64 {
        self.step_counts[unit].steps
    }

    pub(crate) fn collect_all_steps(&mut self, net: &mut impl Network) {
        self.plan.design.units.keys().for_each(|unit| self.collect_steps(unit, net));
    }

    /// A scheduler for one worker's share of the children of `parent`.
    pub(crate) fn delegate(&self, parent: UnitId) -> Self {
        let mut unit_states = self.unit_states.clone();
        unit_states.detach(parent);
        let step_counts = self.step_counts.clone();
        Self { unit_states, step_counts, log: RunLog::default(), steps: 0, observer: None, ..*self }
    }

    /// Takes back what a delegate did with `units`.
    pub(crate) fn absorb(&mut self, mut delegate: Self, units: impl Iterator<Item = UnitId>) {
        for unit in units {
            self.unit_states.set(unit, delegate.unit_states.get(unit).clone());
            self.step_counts[unit] = std::mem::take(&mut delegate.step_counts[unit]);
        }
        self.steps += delegate.steps;
        self.log.absorb(delegate.log);
    }

    fn begin(&mut self, net: &mut impl Network) {
        for (&id, elements) in self.inherited {
            let stream = &self.plan.design.streams[id];
            // The call that left them may have tracked more in each token than this one does.
            let fit = |bits: &Bits| Bits::wrap(&bits.unsigned(), stream.ty.width());
            for token in elements.chunks(stream.elements().max(1)) {
                net.preload(id, &Data::from_elements(stream.ty, token.iter().map(fit)));
                *self.log.inherited.entry(id).or_default() += 1;
                if let Some(observer) = &mut self.observer {
                    observer.inherit(id);
                }
            }
        }
        self.collect_all_steps(net);
        net.queue().push_back(Task::run(Design::TOP));
    }

    /// Counts the fuel that a unit has used, and gives it more.
    fn collect_steps(&mut self, unit: UnitId, net: &mut impl Network) {
        let (counts, left) = (&mut self.step_counts[unit], net.fuel(unit));
        let while_iters = (counts.granted.while_iters - left.while_iters) as u64;
        let steps = (counts.granted.for_iters - left.for_iters) as u64 + while_iters;
        counts.while_iters += while_iters;
        counts.steps += steps;
        self.steps += steps;
        self.control.count(steps);
        let rest_of_turn =
            (WHILE_ITERS_PER_TURN - counts.while_iters % WHILE_ITERS_PER_TURN) as i64;
        let while_iters =
            if self.searching { 1 } else { rest_of_turn.min(self.quantum.while_iters) };
        counts.granted = Fuel { while_iters, ..self.quantum };
        net.set_fuel(unit, counts.granted);
    }
}
