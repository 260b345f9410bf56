//! Holds the calls that RTL made to the simulator: each stream's tokens in order, then the arrays.

use std::sync::Arc;

use allo_sim_cosim::{Call, Ending as RtlEnding};
use allo_sim_ir::{Data, Design, Diagnostic, Failure, MemoryId, Position, subscripts_of};
use allo_sim_sim::{Ending, Outcome, Replayed, Replayer};
use allo_sim_testbench::{Tolerance, first_difference, first_divergence, show};

use super::{Divergence, DivergencePlace};
use crate::Progress;
use crate::elaborate::Variant;

pub(super) struct Judge<'a> {
    variant: &'a Variant,
    arguments: &'a [Vec<Data>],
    made: &'a [Call],
    progress: &'a Progress,
    plain: Replayer,
    /// Follows uninitialised data, and has made that many calls. It is slower, so it waits for a
    /// difference.
    tracking: Option<(Replayer, usize)>,
}

pub(super) struct Comparison {
    /// The simulator's.
    pub(super) outcome: Outcome,
    pub(super) difference: Option<Difference>,
}

pub(super) struct Difference {
    /// Absent if every value agrees, and yet only the RTL finished.
    pub(super) divergence: Option<Divergence>,
    /// The use of uninitialised data that explains it.
    pub(super) uninitialised: Option<Diagnostic>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        variant: &'a Variant,
        arguments: &'a [Vec<Data>],
        made: &'a [Call],
        progress: &'a Progress,
    ) -> Result<Self, Failure> {
        let plain = replayer(variant, false, progress)?;
        Ok(Self { variant, arguments, made, progress, plain, tracking: None })
    }

    /// Each call must be compared once, in order.
    pub(super) fn compare(&mut self, index: usize) -> Result<Comparison, Failure> {
        let plain = replay(&mut self.plain, &self.arguments[index], &self.made[index])?;
        let difference = match plain.outcome.ending {
            Ending::Fault | Ending::Interrupted => None,
            _ => self.difference(index, &plain)?,
        };
        Ok(Comparison { outcome: plain.outcome, difference })
    }

    fn difference(
        &mut self,
        index: usize,
        plain: &Replayed,
    ) -> Result<Option<Difference>, Failure> {
        let (call, ending) = (&self.made[index], plain.outcome.ending);
        let rtl_finished = call.ending == RtlEnding::Finished;
        // What RTL that stopped never put is no difference of its own.
        let ended =
            |it: &Replayed| [rtl_finished, rtl_finished && it.outcome.ending == Ending::Finished];
        let token = self.token(call, plain, ended(plain));
        let array = ended(plain)[1].then(|| self.array(call, &plain.outcome)).flatten();
        let is_lost = rtl_finished && matches!(ending, Ending::Deadlock | Ending::Livelock);
        if token.is_none() && array.is_none() && !is_lost {
            return Ok(None);
        }
        let tracked = self.track(index)?;
        if let divergence @ Some(_) = self.token(call, &tracked, ended(&tracked)) {
            return Ok(Some(Difference { divergence, uninitialised: None }));
        }
        // A use of uninitialised data ends the tracked call, and may leave tokens unjudged.
        let unjudged = self.token(call, &tracked, [false, true]).is_some();
        let uninitialised =
            tracked.outcome.diagnostics.into_iter().find(|it| it.code == "uninitialised");
        let cut_short = unjudged && tracked.outcome.ending != ending;
        let divergence = token.filter(|_| cut_short).or(array);
        Ok((divergence.is_some() || is_lost).then_some(Difference { divergence, uninitialised }))
    }

    /// Call `index` again, after those before it.
    fn track(&mut self, index: usize) -> Result<Replayed, Failure> {
        let (replayer, done) = match &mut self.tracking {
            Some(tracking) => tracking,
            empty => empty.insert((replayer(self.variant, true, self.progress)?, 0)),
        };
        for earlier in std::mem::replace(done, index + 1)..index {
            replay(replayer, &self.arguments[earlier], &self.made[earlier])?;
        }
        replay(replayer, &self.arguments[index], &self.made[index])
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

fn replay(replayer: &mut Replayer, arguments: &[Data], call: &Call) -> Result<Replayed, Failure> {
    let stopped_at = (call.ending != RtlEnding::Finished).then_some(call.cycles);
    replayer.call(arguments, &call.trace, stopped_at)
}

fn replayer(variant: &Variant, tracks: bool, progress: &Progress) -> Result<Replayer, Failure> {
    Replayer::new(Arc::clone(&variant.design), tracks, Arc::clone(&progress.control))
}

#[cfg(test)]
mod tests;
