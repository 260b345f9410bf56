//! Takes a call from its start to its ending.

use allo_sim_ir::{Failure, UnitId};

use super::{Period, Scheduler, Turn};
use crate::explain::StopState;
use crate::network::{Fault, Network};

pub(crate) enum Stop {
    /// No unit is ready: all have finished, or the rest wait.
    Quiet,
    Recurred(Period),
    Fault(UnitId, Box<Fault>),
    OutOfSteps,
    Interrupted,
}

const FIRST_CHECKPOINT: u64 = 1 << 14;

impl Scheduler<'_> {
    /// Runs a call to its ending. `concurrently` may carry the run forward on threads, up to about the
    /// given number of steps, and returns a fault if it meets one. Every other ending is found here, with
    /// one unit running at a time.
    pub(crate) fn drive<N: Network>(
        mut self,
        net: &mut N,
        mut concurrently: impl FnMut(&mut Self, &mut N, u64) -> Result<Option<Stop>, Failure>,
    ) -> Result<StopState, Failure> {
        self.begin(net);
        let budget = self.plan.max_steps();
        let mut checkpoint = FIRST_CHECKPOINT;
        let mut stop = loop {
            let until = checkpoint.min(budget.saturating_add(1));
            if self.control.is_interrupted() {
                break Stop::Interrupted;
            }
            if !self.plan.observed
                && let Some(stop) = concurrently(&mut self, net, until)?
            {
                break stop;
            }
            // Threads get another chance before long, as the work may have changed its shape.
            if let Some(stop) =
                self.run(net, until.min(self.steps + (self.steps / 16).max(1 << 19)))
            {
                break stop;
            }
            if self.steps > budget {
                break Stop::OutOfSteps;
            }
            if self.steps >= checkpoint {
                checkpoint = self.steps.saturating_mul(2);
                if self.plan.relevance.is_some()
                    && let Some(stop) = self.search(net)
                {
                    break stop;
                }
            }
        };
        // Steps are collected late, so only now is it certain whether a short run kept to its budget.
        self.collect_all_steps(net);
        if matches!(stop, Stop::Quiet)
            && self.steps > budget
            && !self.unit_states.get(allo_sim_ir::Design::TOP).is_live()
        {
            stop = Stop::OutOfSteps;
        }
        Ok(StopState::new(self, net, stop))
    }

    /// Lets units take turns until the call stops, or has made so many steps.
    pub(crate) fn run(&mut self, net: &mut impl Network, until: u64) -> Option<Stop> {
        loop {
            match self.turn(net) {
                Turn::Ticked | Turn::WhileBackEdge(_) if self.control.is_interrupted() => {
                    return Some(Stop::Interrupted);
                }
                Turn::Ticked | Turn::WhileBackEdge(_) if self.steps >= until => return None,
                Turn::Quiet => return Some(Stop::Quiet),
                Turn::Fault(unit, fault) => return Some(Stop::Fault(unit, fault)),
                _ => {}
            }
        }
    }
}
