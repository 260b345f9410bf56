//! Runs the skeleton on the fast engine: to decide a design that no input steers, and to show a hang.
//!
//! With a budget of N operations, the compiled skeleton gets up to 2N steps. An operation that
//! decides nothing costs nothing.

use std::sync::Arc;

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Allowance, Block, Code, Data, Design, Failure, Op, OpKind, UnitId};

use super::{Proof, Subject, doubts};
use crate::{Control, Ending, Options, Outcome, Setting, Simulator, Workload};

/// How many operations of compiled code take the time of one that is interpreted.
const SPEEDUP: u64 = 16;
/// How much slower a run is if it watches for races.
const RACE_SLOWDOWN: u64 = 16;
/// The least that a step counts for, in operations: it may switch units.
const STEP_COST: usize = 8;
/// What the start of a unit counts for, in operations.
const START_COST: usize = 64;
/// The steps that a call counts for, besides its own and one for each unit, stream and leftover token.
const CALL_STEPS: u64 = 2_000;

/// The control of a design, making a number of calls with zeros for arguments.
pub struct ControlRun {
    simulator: Simulator,
    arguments: Vec<Data>,
    calls: usize,
}

impl ControlRun {
    /// The run goes on after every fault that can be allowed, since the zeros may be the cause of one.
    pub fn new(subject: &Subject, calls: usize, control: Arc<Control>) -> Result<Self, Failure> {
        let faults = Code::ALL.iter().filter(|code| code.allowance() == Some(Allowance::Fault));
        let options = Options { allow: faults.copied().collect(), ..Options::default() };
        let design = &subject.skeleton;
        let memories = design.arguments.iter().map(|port| &design.memories[port.memory]);
        let arguments = memories.map(|it| Data::zeros(it.ty, it.elements())).collect();
        Ok(Self {
            simulator: Simulator::new(Arc::clone(design), &options, control)?,
            arguments,
            calls,
        })
    }
}

impl Workload for ControlRun {
    fn run(&mut self, setting: &Setting) -> Result<Vec<Outcome>, Failure> {
        self.simulator.restart(setting);
        let mut outcomes = Vec::new();
        while outcomes.len() < self.calls && Outcome::last_ending(&outcomes) == Ending::Finished {
            outcomes.push(self.simulator.call(&self.arguments)?);
        }
        Ok(outcomes)
    }
}

/// Decides a design whose slice is closed. Returns nothing if a call faults: an undefined value or a race
/// may then decide something, and the abstract execution can say what.
pub(super) fn prove(
    subject: &Subject,
    budget: u64,
    control: &Arc<Control>,
) -> Result<Option<Proof>, Failure> {
    let design = &subject.skeleton;
    let widest = widest_step(design, Design::TOP, 1, budget.into());
    let mut steps = budget.saturating_mul(SPEEDUP) / widest.max(STEP_COST) as u64;
    if subject.unreliable.values().any(Option::is_some) {
        steps /= RACE_SLOWDOWN;
    }
    let mut simulator =
        Simulator::new(Arc::clone(design), &Options::default(), Arc::clone(control))?;
    let mut calls = 0;
    while steps > 0 {
        simulator.plan.steps_left = steps;
        let earlier = simulator.leftovers.clone();
        let outcome = simulator.call(&[])?;
        match outcome.ending {
            Ending::Finished => calls += 1,
            Ending::Deadlock | Ending::Livelock => return Ok(Some(Proof::refuted(calls + 1))),
            Ending::Fault => return Ok(None),
            Ending::OutOfSteps | Ending::Interrupted => break,
        }
        let tokens = &simulator.leftovers;
        if tokens.is_empty() || *tokens == earlier {
            return Ok(Some(Proof::proved(calls)));
        }
        let held: usize = tokens.values().map(Vec::len).sum();
        let parts = (design.units.len() + design.streams.len() + held) as u64;
        steps = steps.saturating_sub(outcome.steps + CALL_STEPS + STEP_COST as u64 * parts);
    }
    Ok(Some(doubts::out_of_budget(subject, calls)))
}

/// The most operations that one step of `unit`, or of a unit that it starts, may stand for. The unit starts
/// at most `starts` times. A loop whose work is at most `trivial` in all does not count.
fn widest_step(design: &Design, unit: UnitId, starts: u128, trivial: u128) -> usize {
    let ranges = Ranges::of(&design.units[unit]);
    let mut pending = vec![(&design.units[unit].body, starts)];
    let mut widest = 0;
    while let Some((block, entries)) = pending.pop() {
        for op in &block.ops {
            let mut entries = entries;
            if op.loop_info().is_some() {
                let trips = op.as_for().and_then(|it| ranges.max_trips(it));
                entries = entries.saturating_mul(trips.unwrap_or(u128::MAX));
                let work = op.blocks().into_iter().map(|body| own_work(design, body)).sum();
                if entries.saturating_mul(work as u128) > trivial {
                    widest = widest.max(work);
                }
            }
            if let OpKind::Run(children) = &op.kind {
                for &child in children {
                    widest = widest.max(widest_step(design, child, entries, trivial));
                }
            }
            pending.extend(op.blocks().into_iter().map(|inner| (inner, entries)));
        }
    }
    widest
}

/// The operations of `block`, without those of its loops. One that moves or clears a whole array, or that
/// starts units, counts for more.
fn own_work(design: &Design, block: &Block) -> usize {
    let start = |&child: &UnitId| START_COST + own_work(design, &design.units[child].body);
    let work = |op: &Op| match (&op.kind, op.declares().or(op.stream().and(op.memory()))) {
        (_, Some(memory)) => 1 + design.memories[memory].elements() / 8,
        (OpKind::Run(children), _) => children.iter().map(start).sum(),
        (OpKind::If { then, otherwise, .. }, _) => {
            1 + own_work(design, then).max(own_work(design, otherwise))
        }
        _ => 1,
    };
    block.ops.iter().map(work).sum()
}
