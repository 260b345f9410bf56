//! The optimiser's passes, and the lists of them that each back end runs.
//!
//! Units, memories, streams and loops keep their numbers. A debug build verifies the design after each pass.

use cranelift_entity::EntitySet;

use super::{narrow, promote, prune, simplify};
use crate::{Design, MemoryId, UnitId, verify};
use Pass::{Narrow, NarrowToRegisters, Promote, Prune, PruneExpressions, Simplify};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Turns scalar variables into values.
    Promote,
    /// Folds constants, applies identities, and reuses expressions that were already computed.
    Simplify,
    /// Removes the expressions and loads that nothing needs.
    Prune,
    /// Removes the expressions that nothing needs, and keeps every load.
    PruneExpressions,
    /// Narrows arithmetic to the bits that are used.
    Narrow,
    /// Narrows arithmetic as far as a whole number of a processor's registers.
    NarrowToRegisters,
}

/// The passes before scheduling, where every bit costs logic.
pub const HARDWARE: &[Pass] = &[Promote, Simplify, Prune, Narrow, Simplify, Prune];
/// The passes before compiling to machine code.
pub const MACHINE_CODE: &[Pass] = &[Promote, Simplify, Prune, NarrowToRegisters, Simplify, Prune];
/// The passes before an analysis that follows values through variables. Widths stay as written.
pub const ANALYSIS: &[Pass] = &[Promote, Simplify, Prune];
/// The passes before printing source for people to read. Variables and widths stay as written.
pub const SOURCE: &[Pass] = &[Simplify, PruneExpressions];

/// Runs `passes` on every unit.
pub fn optimise(design: &mut Design, passes: &[Pass]) {
    let units: Vec<UnitId> = design.units.keys().collect();
    Optimiser::new(design, passes, &EntitySet::new()).run(design, &units);
}

/// A list of passes, ready to run on any units of one design.
pub struct Optimiser<'a> {
    passes: &'a [Pass],
    watched: &'a EntitySet<MemoryId>,
    promotable: EntitySet<MemoryId>,
}

/// What an [`Optimiser`] does with one memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Treatment {
    promoted: bool,
    watched: bool,
}

impl<'a> Optimiser<'a> {
    /// Every access to the `watched` memories stays, for a monitor to see.
    pub fn new(design: &Design, passes: &'a [Pass], watched: &'a EntitySet<MemoryId>) -> Self {
        let mut promotable = promote::candidates(design);
        for memory in watched.iter() {
            promotable.remove(memory);
        }
        Self { passes, watched, promotable }
    }

    pub fn run(&self, design: &mut Design, units: &[UnitId]) {
        for &pass in self.passes {
            for &unit in units {
                self.run_pass(pass, design, unit);
            }
            debug_assert_eq!(verify(design), Ok(()), "after {pass:?}");
        }
    }

    /// What becomes of a unit depends only on the passes, on the unit, and on the treatment, type and
    /// shape of each memory that it names.
    pub fn treatment(&self, memory: MemoryId) -> Treatment {
        Treatment {
            promoted: self.promotable.contains(memory),
            watched: self.watched.contains(memory),
        }
    }

    fn run_pass(&self, pass: Pass, design: &mut Design, id: UnitId) {
        let unit = &mut design.units[id];
        match pass {
            Promote => promote::run(unit, &design.memories, &self.promotable),
            Simplify => simplify::run(unit),
            Prune => prune::run(design, id, |memory| self.watched.contains(memory)),
            PruneExpressions => prune::run(design, id, |_| true),
            Narrow => narrow::run(unit, |width| width),
            NarrowToRegisters => {
                narrow::run(unit, |width| if width <= 32 { 32 } else { width.next_multiple_of(64) })
            }
        }
    }
}
