//! Proofs that two versions of a design do the same on every input.
//!
//! This is translation validation by value graphs (Tristan, Govereau and Morrisett). Each unit that differs is
//! executed on symbols in both versions, with one table of terms. The two are equivalent if they leave the same
//! term in every stream and in every array that others can see. The checks for undefined values are added first,
//! so equal terms also mean equal faults. A proof may fail, and may never be wrong.

mod control;
mod machine;
mod terms;

use cranelift_entity::EntitySet;

use self::machine::{Machine, Mode, Slot, Stop};
use self::terms::Terms;
use crate::analysis::Netlist;
use crate::transform::{Checks, Optimiser, Tolerated, Tracking, add_checks, passes};
use crate::{Design, MemoryId, UnitId};

/// The operations that one proof may execute.
const FUEL: u64 = 1 << 23;

/// How alike two versions are, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Equivalence {
    Exact,
    /// A unit moves the same tokens on each stream, but goes from stream to stream in another order.
    Reordered,
}

/// The memories of two versions, by how a unit's execution treats them.
struct Roles {
    /// Each access counts as written, since other units use the memory or a claim speaks of it.
    shared: EntitySet<MemoryId>,
    written: EntitySet<MemoryId>,
}

/// Compares two designs that have the same units, memories and streams. Positions must have been removed.
/// A unit that probes is never proved.
pub fn equivalence(designs: [&Design; 2], tolerated: Tolerated) -> Option<Equivalence> {
    let checks = Checks { tracking: Tracking::Streams, has_guards: true, tolerated };
    let mut designs = designs.map(Design::clone);
    for design in &mut designs {
        add_checks(design, &Netlist::of(design), checks, &[]);
    }
    if frame(&designs[0]) != frame(&designs[1]) {
        return None;
    }
    let roles = Roles::of(&designs);
    let differs = |&unit: &UnitId| designs[0].units[unit] != designs[1].units[unit];
    let units: Vec<UnitId> = designs[0].units.keys().filter(differs).collect();
    for design in &mut designs {
        Optimiser::new(design, passes::HARDWARE, &roles.shared).run(design, &units);
    }
    let (mut fuel, mut loosest) = (FUEL, Equivalence::Exact);
    for unit in units {
        let mut attempt = |unrolls| compare(&designs, unit, &roles, unrolls, &mut fuel);
        loosest = loosest.max(attempt(false).or_else(|| attempt(true))?);
    }
    Some(loosest)
}

/// Executes both versions of a unit. If it `unrolls`, a loop with constant bounds is followed through every
/// iteration, and otherwise one iteration stands for all.
fn compare(
    designs: &[Design; 2],
    unit: UnitId,
    roles: &Roles,
    unrolls: bool,
    fuel: &mut u64,
) -> Option<Equivalence> {
    let mut mode = Mode { unrolls, whole: EntitySet::new() };
    let (first, second) = loop {
        let mut terms = Terms::default();
        let mut run = |design| Machine::run(design, unit, roles, &mode, &mut terms, fuel);
        match run(&designs[0]).and_then(|first| Ok((first, run(&designs[1])?))) {
            Ok(both) => break both,
            Err(Stop::NeedsWhole(memory)) => mode.whole.insert(memory),
            Err(Stop::GivesUp) => return None,
        };
    };
    let mut slots = first.changes.keys().chain(second.changes.keys());
    let is_same = |slot: &Slot| first.changes.get(slot) == second.changes.get(slot);
    if !slots.all(|slot| *slot == Slot::Order || is_same(slot)) {
        None
    } else if is_same(&Slot::Order) {
        Some(Equivalence::Exact)
    } else {
        (!first.meets_others).then_some(Equivalence::Reordered)
    }
}

/// The design without the operations of its units.
fn frame(design: &Design) -> Design {
    let mut frame = design.clone();
    for unit in frame.units.values_mut() {
        (unit.body, unit.values) = Default::default();
    }
    frame
}

impl Roles {
    fn of(designs: &[Design; 2]) -> Self {
        let (mut shared, mut written) = (EntitySet::new(), EntitySet::new());
        for design in designs {
            let netlist = Netlist::of(design);
            written.extend(design.all_ops().filter_map(|op| op.writes()));
            shared.extend(design.memories.keys().filter(|&it| netlist.memories[it].is_shared()));
            for (id, unit) in &design.units {
                let declared = unit.body.all_ops().filter_map(|op| op.declares());
                let is_lent =
                    |&it: &MemoryId| netlist.memories[it].users.iter().any(|&user| user != id);
                shared.extend(declared.filter(is_lent));
            }
            let claims = design.all_ops().filter_map(|op| op.loop_info()).flat_map(|it| &it.claims);
            shared.extend(claims.filter_map(|claim| claim.memory));
        }
        Self { shared, written }
    }
}
