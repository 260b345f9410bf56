//! Rewrites of a design. Each keeps every result and every fault, unless it says otherwise.

pub use poison::track_uninitialised;
pub use steps::{Action, Banking, Intrinsic, Operand, Step, apply_steps};
pub use unroll::unroll_marked;

mod emitter;
mod narrow;
mod poison;
mod promote;
mod prune;
mod rewrite;
mod simplify;
mod steps;
mod unroll;

use crate::Design;

/// Turns scalar variables into values, narrows arithmetic to the bits that are used, and removes
/// what that leaves unused. Units, memories and streams keep their numbers.
///
/// `round_up` gives the width to use where the given one would do: a processor likes whole registers.
pub fn optimise(design: &mut Design, round_up: fn(u32) -> u32) {
    let promotable = promote::candidates(design);
    for id in design.units.keys() {
        promote::run(&mut design.units[id], &design.memories, &promotable);
        simplify::run(&mut design.units[id]);
        prune::run(design, id);
        narrow::run(&mut design.units[id], round_up);
        simplify::run(&mut design.units[id]);
        prune::run(design, id);
    }
}
