//! The scheduler: units take turns, first come first served, and it answers their pauses.
//!
//! The order of turns among connected units depends only on what those units do. Fuel, checkpoints
//! and unrelated units never change it, which makes a result the same at every worker count.

pub(crate) use drive::Stop;
pub(crate) use ledger::{Ledger, Leftovers};
pub(crate) use recurrence::Period;
pub(crate) use roster::{Roster, Status};

mod drive;
mod idle;
mod ledger;
mod recurrence;
mod roster;
mod standstill;

use allo_sim_ir::{Bits, Data, Design, UnitId};
use cranelift_entity::SecondaryMap;

use crate::Control;
use crate::network::{Fault, Meter, Network, Pause};
use crate::observe::Observer;
use crate::plan::Plan;
use crate::queue::Task;

/// A unit gives way after this many laps of `while` loops. `for` loops end, so they never give way.
const LAPS_PER_TURN: u64 = 256;

pub(crate) struct Turns<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) control: &'a Control,
    pub(crate) inherited: &'a Leftovers,
    pub(crate) roster: Roster,
    pub(crate) ledger: Ledger,
    /// Loop iterations that have been settled.
    pub(crate) steps: u64,
    pub(crate) observer: Option<Observer<'a>>,
    accounts: SecondaryMap<UnitId, Account>,
    /// The most that a unit may do between pauses.
    pub(crate) quantum: Meter,
    /// A recurrence is being sought, so units pause at every lap and no seed shuffles them.
    searching: bool,
}

#[derive(Clone, Default)]
struct Account {
    /// What its meter was last set to.
    granted: Meter,
    steps: u64,
    laps: u64,
    watch: idle::Watch,
}

pub(crate) enum Turn {
    /// `steps` has grown.
    Ticked,
    Lapped(UnitId),
    Other,
    /// No unit is ready.
    Quiet,
    Fault(UnitId, Box<Fault>),
}

impl<'a> Turns<'a> {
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
            roster: Roster::new(&plan.design),
            ledger: Ledger::default(),
            steps: 0,
            observer: plan.observed.then(|| Observer::new(plan, call)),
            accounts: SecondaryMap::with_capacity(plan.design.units.len()),
            quantum: Meter {
                fuel: share.clamp(1, most_fuel) as i64,
                laps: share.clamp(1, LAPS_PER_TURN) as i64,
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
        let mut may_shuffle = true;
        match pause {
            Pause::Lap(address) => {
                self.settle(unit, net);
                turn = Turn::Lapped(unit);
                may_shuffle = self.accounts[unit].laps.is_multiple_of(LAPS_PER_TURN);
                if may_shuffle {
                    self.end_turn(unit, address, net);
                } else {
                    net.queue().push_front(task);
                }
            }
            Pause::Did { ready: true, .. } => net.queue().push_front(task),
            Pause::Did { ready: false, .. } => net.queue().push_back(task),
            Pause::Run(children) => {
                self.roster.fork(unit, &children, |next| net.queue().push_back(Task::run(next)))
            }
            Pause::Finished => {
                self.accounts[unit].watch = idle::Watch::default();
                self.roster
                    .finish(&self.plan.design, unit, |next| net.queue().push_back(Task::run(next)));
            }
            Pause::Alarm => self.unpark(unit, net),
            Pause::Fault(fault) => return Turn::Fault(unit, fault),
            Pause::Tick | Pause::Open(_) | Pause::Print(_) | Pause::Access { .. } => {
                match pause {
                    Pause::Tick => {
                        self.settle(unit, net);
                        turn = Turn::Ticked;
                    }
                    Pause::Open(stream) => self.ledger.enter(stream, net.counts(stream)),
                    Pause::Print(text) => self.ledger.print(&text),
                    _ => {}
                }
                net.queue().push_front(task);
                may_shuffle = false;
            }
        }
        if let Some(observer) = self.observer.as_mut().filter(|_| may_shuffle && !self.searching) {
            observer.shuffle(net.queue());
        }
        turn
    }

    /// The loop iterations of one unit, as last settled.
    pub(crate) fn steps_of(&self, unit: UnitId) -> u64 {
        self.accounts[unit].steps
    }

    pub(crate) fn settle_all(&mut self, net: &mut impl Network) {
        self.plan.design.units.keys().for_each(|unit| self.settle(unit, net));
    }

    /// A scheduler for one worker's share of the children of `parent`.
    pub(crate) fn delegate(&self, parent: UnitId) -> Self {
        let mut roster = self.roster.clone();
        roster.detach(parent);
        let accounts = self.accounts.clone();
        Self { roster, accounts, ledger: Ledger::default(), steps: 0, observer: None, ..*self }
    }

    /// Takes back what a delegate did with `units`.
    pub(crate) fn absorb(&mut self, mut delegate: Self, units: impl Iterator<Item = UnitId>) {
        for unit in units {
            self.roster.set(unit, delegate.roster.get(unit).clone());
            self.accounts[unit] = std::mem::take(&mut delegate.accounts[unit]);
        }
        self.steps += delegate.steps;
        self.ledger.absorb(delegate.ledger);
    }

    fn begin(&mut self, net: &mut impl Network) {
        for (&id, elements) in self.inherited {
            let stream = &self.plan.design.streams[id];
            // The call that left them may have tracked more in each token than this one does.
            let fit = |bits: &Bits| Bits::wrap(&bits.unsigned(), stream.ty.width());
            for token in elements.chunks(stream.elements().max(1)) {
                net.preload(id, &Data::from_elements(stream.ty, token.iter().map(fit)));
                *self.ledger.inherited.entry(id).or_default() += 1;
                self.observer.iter_mut().for_each(|observer| observer.inherit(id));
            }
        }
        self.settle_all(net);
        net.queue().push_back(Task::run(Design::TOP));
    }

    /// Counts what a unit has used, and fills its meter again.
    fn settle(&mut self, unit: UnitId, net: &mut impl Network) {
        let (account, left) = (&mut self.accounts[unit], net.meter(unit));
        let laps = (account.granted.laps - left.laps) as u64;
        let steps = (account.granted.fuel - left.fuel) as u64 + laps;
        account.laps += laps;
        account.steps += steps;
        self.steps += steps;
        self.control.count(steps);
        let rest_of_turn = (LAPS_PER_TURN - account.laps % LAPS_PER_TURN) as i64;
        let laps = if self.searching { 1 } else { rest_of_turn.min(self.quantum.laps) };
        account.granted = Meter { laps, ..self.quantum };
        net.set_meter(unit, account.granted);
    }
}
