//! Holds the calls that hardware made to the simulator: each stream's tokens in order, then the arrays.

use std::sync::Arc;

use allo_sim_cosim::{Call, Ending as RtlEnding};
use allo_sim_ir::{Data, Design, Failure, MemoryId, Position, subscripts_of};
use allo_sim_sim::{Ending, Options, Outcome, Replayed, Replayer};
use allo_sim_testbench::{Tolerance, first_difference, first_divergence, show};

use super::{Divergence, DivergencePlace};
use crate::Progress;
use crate::elaborate::Variant;

pub(crate) struct Judge<'a> {
    variant: &'a Variant,
    replayer: Replayer,
}

pub(crate) struct Comparison {
    /// The simulator's.
    pub(crate) outcome: Outcome,
    pub(crate) difference: Option<Difference>,
}

pub(crate) struct Difference {
    /// Absent if every value agrees, and yet only the hardware finished.
    pub(crate) divergence: Option<Divergence>,
}

impl<'a> Judge<'a> {
    /// `options` say which faults the simulator goes on after.
    pub(crate) fn new(
        variant: &'a Variant,
        options: &Options,
        progress: &Progress,
    ) -> Result<Self, Failure> {
        let (design, control) = (Arc::clone(&variant.design), Arc::clone(&progress.control));
        Ok(Self { variant, replayer: Replayer::new(design, options, control)? })
    }

    /// Each call must be compared once, in order.
    pub(crate) fn compare(
        &mut self,
        arguments: &[Data],
        call: &Call,
    ) -> Result<Comparison, Failure> {
        let stopped_at = (call.ending != RtlEnding::Finished).then_some(call.cycles);
        let replayed = self.replayer.call(arguments, &call.trace, stopped_at)?;
        let difference = match replayed.outcome.ending {
            Ending::Fault | Ending::Interrupted => None,
            _ => self.difference(call, &replayed),
        };
        Ok(Comparison { outcome: replayed.outcome, difference })
    }

    fn difference(&self, call: &Call, replayed: &Replayed) -> Option<Difference> {
        let (rtl_finished, ending) = (call.ending == RtlEnding::Finished, replayed.outcome.ending);
        // What hardware that stopped never put is no difference of its own.
        let both_finished = rtl_finished && ending == Ending::Finished;
        let divergence = (self.token(call, replayed, [rtl_finished, both_finished]))
            .or_else(|| self.array(call, &replayed.outcome).filter(|_| both_finished));
        let is_lost = rtl_finished && matches!(ending, Ending::Deadlock | Ending::Livelock);
        (divergence.is_some() || is_lost).then_some(Difference { divergence })
    }

    fn token(&self, call: &Call, replayed: &Replayed, finished: [bool; 2]) -> Option<Divergence> {
        let (design, Replayed { trace, undefined, .. }) = (&self.variant.design, replayed);
        let found = first_divergence(design, &call.trace, trace, undefined, finished)?;
        let stream = &design.streams[found.stream];
        Some(Divergence {
            place: DivergencePlace::Stream { name: stream.name.short.clone(), token: found.token },
            element: stream.block.as_ref().zip(found.element).map(|(it, at)| subscripts_of(it, at)),
            cycle: found.cycle,
            rtl: found.hardware,
            simulated: found.simulated,
            position: found.position,
        })
    }

    fn array(&self, call: &Call, simulated: &Outcome) -> Option<Divergence> {
        let wrong =
            |slot| first_wrong_element(self.variant, slot, call, simulated, Tolerance::default());
        (0..self.variant.slots.len()).find_map(wrong)
    }
}

/// Where the RTL first differs from the simulator in the argument or result `index`.
pub(super) fn first_wrong_element(
    Variant { design, slots, .. }: &Variant,
    index: usize,
    call: &Call,
    simulated: &Outcome,
    tolerance: Tolerance,
) -> Option<Divergence> {
    let (port, slot) = (design.ports().nth(index)?, &slots[index]);
    let rtl = call.arguments.iter().chain(&call.results).nth(index)?;
    let simulated = simulated.arguments.iter().chain(&simulated.results).nth(index)?;
    let at = first_difference(rtl, simulated, slot.element, tolerance)?;
    Some(Divergence {
        place: DivergencePlace::Array(slot.key.clone()),
        element: Some(subscripts_of(&design.memories[port.memory].shape, at)),
        cycle: Some(call.cycles),
        rtl: Some(show(&rtl.get(at), slot.element)),
        simulated: Some(show(&simulated.get(at), slot.element)),
        position: stores(design, port.memory).pop(),
    })
}

/// Where `memory` is written, in the order of the text.
pub(super) fn stores(design: &Design, memory: MemoryId) -> Vec<Position> {
    let mut found = std::collections::BTreeSet::new();
    for unit in design.units.values() {
        unit.body.walk(&mut |op| {
            found.extend((op.writes() == Some(memory)).then_some(op.origin.position))
        });
    }
    found.into_iter().collect()
}

#[cfg(test)]
mod tests;
