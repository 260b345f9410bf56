//! Replays a call that has a trace, and compares each stream's tokens in order, then the arrays.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use allo_sim_ir::{Failure, subscripts_of};
use allo_sim_sim::{Ending, Options, Outcome, Replayed, Replayer};
use allo_sim_testbench::{Finished, Tolerance, Trace, first_divergence};

use super::mismatch::{Difference, first_wrong_element};
use crate::elaborate::Variant;
use crate::executor::Execution;
use crate::plan::Plan;
use crate::report::{Divergence, DivergencePlace};

pub(super) struct Replays<'a> {
    plan: &'a Plan<'a>,
    options: Options,
    pub(super) leeway: Leeway<'a>,
    /// A replayer for each variant, with the state that the calls so far have left.
    replayers: BTreeMap<usize, Replayer>,
    /// True once a replay has run out of steps, so that state is lost.
    is_cut_short: bool,
}

/// What may differ without being a difference.
#[derive(Clone, Copy, Default)]
pub(super) struct Leeway<'a> {
    pub(super) tolerance: Tolerance,
    /// The outputs that the executor does not show, by their places among the slots.
    pub(super) unknown: &'a [usize],
}

impl<'a> Replays<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, options: Options) -> Self {
        let options = Options { allow: plan.job.allow.clone(), ..options };
        Self {
            plan,
            options,
            leeway: Leeway::default(),
            replayers: BTreeMap::new(),
            is_cut_short: false,
        }
    }

    /// The simulator's outcome for call `index` and the first difference, if the call can be replayed.
    /// Each call must be given once, in order.
    pub(super) fn compare(
        &mut self,
        index: usize,
        call: &Execution,
    ) -> Result<Option<(Outcome, Option<Difference>)>, Failure> {
        let is_wanted = !self.is_cut_short && call.ending != Ending::Interrupted;
        let Some(trace) = call.trace.as_ref().filter(|_| is_wanted) else { return Ok(None) };
        let (planned, variant) = (&self.plan.calls[index], self.plan.variant(index));
        let replayer = match self.replayers.entry(planned.variant) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let control = Arc::clone(&self.plan.progress.control);
                entry.insert(Replayer::new(Arc::clone(&variant.design), &self.options, control)?)
            }
        };
        let mut replayed = replayer.call(&planned.arguments, trace, call.stopped_at)?;
        self.is_cut_short = replayed.outcome.ending == Ending::OutOfSteps;
        let difference = difference(variant, call, trace, &replayed, self.leeway);
        if !self.plan.traced.all.is_empty() {
            replayed.outcome.trace = replayed.trace;
        }
        Ok(Some((replayed.outcome, difference)))
    }

    /// True if the simulator does what `calls` did, when its probes get their answers.
    pub(super) fn follow(mut self, calls: &[Execution]) -> Result<bool, Failure> {
        for (index, call) in calls.iter().enumerate() {
            let replayed = self.compare(index, call)?;
            if replayed
                .is_some_and(|(outcome, found)| found.is_some() || outcome.ending == Ending::Fault)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn difference(
    variant: &Variant,
    call: &Execution,
    trace: &Trace,
    replayed: &Replayed,
    Leeway { tolerance, unknown }: Leeway<'_>,
) -> Option<Difference> {
    let (design, simulated) = (&variant.design, &replayed.outcome);
    if matches!(simulated.ending, Ending::Fault | Ending::Interrupted) {
        return None;
    }
    // What hardware that stopped never put is no difference of its own.
    let both_finished = call.has_finished() && simulated.ending == Ending::Finished;
    let finished = Finished { hardware: call.has_finished(), simulated: both_finished };
    if let Some(found) =
        first_divergence(design, trace, &replayed.trace, &replayed.undefined, finished, tolerance)
    {
        let stream = &design.streams[found.stream];
        let place =
            DivergencePlace::Stream { stream: stream.name.short.clone(), token: found.token };
        let element = stream.block.as_ref().zip(found.element);
        return Some(Difference::Value(Divergence {
            place,
            element: element.map(|(shape, at)| subscripts_of(shape, at)),
            // Without a clock, a trace only orders its tokens.
            cycle: call.cycles.and(found.cycle),
            hardware: found.hardware,
            simulated: found.simulated,
            position: found.position,
        }));
    }
    if both_finished {
        let wrong = |place| first_wrong_element(variant, place, call, simulated, tolerance);
        return (0..variant.slots.len())
            .filter(|place| !unknown.contains(place))
            .find_map(wrong)
            .map(Difference::Value);
    }
    (call.has_finished() && simulated.ending.is_hang()).then_some(Difference::ReplayIsStuck)
}

#[cfg(test)]
mod tests;
