//! Rewrites of a design. Each keeps every result and every fault, unless it says otherwise.

pub use poison::{Undefined, split_token, track_uninitialised};
pub use steps::{Action, Banking, Intrinsic, Operand, Step, apply_steps};
pub use tracing::{ClaimedLoop, Mark, mark_claimed_loops, spoil_reads};
pub use unroll::unroll_marked;

mod emitter;
mod narrow;
mod poison;
mod promote;
mod prune;
mod rewrite;
mod simplify;
mod steps;
mod tracing;
mod unroll;

use cranelift_entity::EntitySet;

use crate::{Design, MemoryId};

/// Turns scalar variables into values, narrows arithmetic to the bits that are used, and removes
/// what that leaves unused. Units, memories and streams keep their numbers.
///
/// `round_up` gives the width to use where the given one would do: a processor likes whole registers.
pub fn optimise(design: &mut Design, round_up: fn(u32) -> u32) {
    optimise_watched(design, round_up, &EntitySet::new());
}

/// As [`optimise`], but every access to the `watched` memories stays, for a monitor to see.
pub fn optimise_watched(
    design: &mut Design,
    round_up: fn(u32) -> u32,
    watched: &EntitySet<MemoryId>,
) {
    let mut promotable = promote::candidates(design);
    watched.iter().for_each(|memory| _ = promotable.remove(memory));
    for id in design.units.keys() {
        promote::run(&mut design.units[id], &design.memories, &promotable);
        simplify::run(&mut design.units[id]);
        prune::run(design, id, watched);
        narrow::run(&mut design.units[id], round_up);
        simplify::run(&mut design.units[id]);
        prune::run(design, id, watched);
    }
}
