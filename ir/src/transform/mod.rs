//! Rewrites of a design. Each keeps every result and every fault, unless it says otherwise.

pub use assertions::remove_assertions;
pub use checks::{
    Checked, Checks, Source, SourceKind, Tolerated, Tracking, add_checks, follow_wrong_value,
    guard_masked, split_token,
};
pub use emitter::Emitter;
pub use owners::check_owners;
pub use steps::{
    Action, Banking, Intrinsic, Operand, Scope, Step, Verb, apply_steps, default_style,
};
pub use tracing::{ClaimedLoop, Mark, mark_claimed_loops, spoil_reads};
pub use unroll::unroll_marked;
pub use unselected::skip_unselected_loads;

pub use order::order_readers;

mod assertions;
mod checks;
mod emitter;
mod narrow;
mod order;
mod owners;
mod promote;
mod prune;
mod rewrite;
mod simplify;
mod steps;
mod tracing;
mod unroll;
mod unselected;

use cranelift_entity::EntitySet;

use crate::{Design, MemoryId, UnitId};

/// Turns scalar variables into values, narrows arithmetic to the bits that are used, and removes
/// what that leaves unused. Units, memories and streams keep their numbers.
///
/// `round_up` gives the width to use where the given one would do: a processor likes whole registers.
pub fn optimise(design: &mut Design, round_up: fn(u32) -> u32) {
    let watched = EntitySet::new();
    let optimiser = Optimiser::new(design, round_up, &watched);
    design.units.keys().for_each(|unit| optimiser.run(design, unit));
}

/// Does what [`optimise`] does, a unit at a time.
pub struct Optimiser<'a> {
    round_up: fn(u32) -> u32,
    watched: &'a EntitySet<MemoryId>,
    promotable: EntitySet<MemoryId>,
}

impl<'a> Optimiser<'a> {
    /// Every access to the `watched` memories stays, for a monitor to see.
    pub fn new(
        design: &Design,
        round_up: fn(u32) -> u32,
        watched: &'a EntitySet<MemoryId>,
    ) -> Self {
        let mut promotable = promote::candidates(design);
        watched.iter().for_each(|memory| _ = promotable.remove(memory));
        Self { round_up, watched, promotable }
    }

    pub fn run(&self, design: &mut Design, id: UnitId) {
        promote::run(&mut design.units[id], &design.memories, &self.promotable);
        simplify::run(&mut design.units[id]);
        prune::run(design, id, self.watched);
        narrow::run(&mut design.units[id], self.round_up);
        simplify::run(&mut design.units[id]);
        prune::run(design, id, self.watched);
    }

    /// Whether `memory` is promoted, and whether it is watched. What becomes of a unit depends only on
    /// the unit, and on this, the type and the shape of each memory that it names.
    pub fn treatment(&self, memory: MemoryId) -> [bool; 2] {
        [self.promotable.contains(memory), self.watched.contains(memory)]
    }
}
