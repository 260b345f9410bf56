//! The words for a fault, and for the warning that stops short of one.

use allo_sim_ir::{Design, Diagnostic, MemoryId, Position, UnitId, Usage, subscripts_of};

use crate::network::{BadAccess, Fault};
use crate::plan::Plan;

pub(super) fn explain(plan: &Plan, unit: UnitId, position: Position, fault: &Fault) -> Diagnostic {
    let (design, name) = (&plan.design, &plan.design.units[unit].name);
    match *fault {
        Fault::Bounds(ref access) => match landing(design, access) {
            Some(_) => Diagnostic { severity: allo_sim_ir::Severity::Error, ..stray(plan, unit, position, access) },
            None => {
                let message = format!("{}, outside its shape {:?}", accesses(design, unit, access), shape(design, access));
                Diagnostic::error("out-of-bounds", message, "keep each index from 0 to one below its dimension, or enlarge the array")
            }
        },
        Fault::DivisionByZero => {
            Diagnostic::error("division-by-zero", format!("`{name}` divides by zero"), "test the divisor before dividing")
        }
        Fault::Step(step) => {
            let message = format!("`{name}` enters a `for` loop whose step is {step}, so it would never reach its bound");
            Diagnostic::error("loop-step", message, "count upwards with a step of at least 1, and reverse the index inside the loop")
        }
        Fault::Assertion(ref text) => {
            let message = format!("an assertion of `{name}` fails: {}", allo_sim_ir::quote(text));
            Diagnostic::error("assertion", message, "correct the design, or keep the inputs to what it asserts")
        }
        Fault::Uninitialised { source, usage } => return uninitialised(design, unit, position, source, usage),
        Fault::Race { memory, address, write, earlier } => {
            let (other, cell) = (&design.units[earlier.unit].name, element(design, unit, memory, address));
            let message = format!(
                "`{name}` {} {cell} and `{other}` {} it, with no token to put them in order",
                verb(write),
                verb(earlier.write)
            );
            let repair = "give each unit elements of its own, or pass a token from the earlier access to the later one";
            let note = format!("`{other}` {} {} here", verb(earlier.write), element(design, earlier.unit, memory, address));
            Diagnostic::error("race", message, repair).with_note(note, earlier.position)
        }
    }
    .at(position)
}

/// An access past a dimension that stays inside its array.
pub(super) fn stray(
    plan: &Plan,
    unit: UnitId,
    position: Position,
    access: &BadAccess,
) -> Diagnostic {
    let design = &plan.design;
    let lands = element(design, unit, access.memory, landing(design, access).unwrap_or(0));
    let message = format!(
        "{}, past a dimension of its shape {:?}; the flat address is that of {lands}",
        accesses(design, unit, access),
        shape(design, access)
    );
    let repair = "keep each index below its own dimension: once the array is partitioned, hardware reaches another element";
    Diagnostic::warning("past-dimension", message, repair).at(position)
}

fn uninitialised(
    design: &Design,
    unit: UnitId,
    position: Position,
    source: MemoryId,
    usage: Usage,
) -> Diagnostic {
    let (name, source) = (&design.units[unit].name, &design.memories[source]);
    let (use_of_it, position) = match usage {
        Usage::Branch => (format!("`{name}` branches on"), position),
        Usage::Address(memory) => {
            (format!("`{name}` indexes `{}` with", design.memory_name(unit, memory)), position)
        }
        Usage::Token => (format!("`{name}` sends"), position),
        Usage::Divisor => (format!("`{name}` divides by"), position),
        Usage::Output(memory) => {
            (format!("the output `{}` holds", design.memories[memory].name), source.origin.position)
        }
    };
    let message =
        format!("{use_of_it} data from a part of `{}` that was never written", source.name);
    let repair = format!(
        "initialise `{}`: it reads as zero here, but hardware does not clear it",
        source.name
    );
    let declared = format!("`{}` is declared here", source.name);
    Diagnostic::error("uninitialised", message, repair)
        .at(position)
        .with_note(declared, source.origin.position)
}

fn verb(write: bool) -> &'static str {
    if write { "writes" } else { "reads" }
}

fn shape<'a>(design: &'a Design, access: &BadAccess) -> &'a [usize] {
    &design.memories[access.memory].shape
}

fn accesses(design: &Design, unit: UnitId, access: &BadAccess) -> String {
    let (name, array) = (&design.units[unit].name, design.memory_name(unit, access.memory));
    if access.subscripts.len() == shape(design, access).len() {
        format!("`{name}` {} `{array}{:?}`", verb(access.write), access.subscripts)
    } else {
        format!("`{name}` {} element {} of `{array}`", verb(access.write), access.subscripts[0])
    }
}

/// The flat address of an access, if that is inside its array.
fn landing(design: &Design, access: &BadAccess) -> Option<usize> {
    let memory = &design.memories[access.memory];
    let address = BadAccess::address(
        access.subscripts.iter().copied(),
        &memory.extents(access.subscripts.len()),
    );
    usize::try_from(address).ok().filter(|&address| address < memory.elements())
}

pub(crate) fn element(design: &Design, unit: UnitId, memory: MemoryId, address: usize) -> String {
    let subscripts = subscripts_of(&design.memories[memory].shape, address);
    let name = design.memory_name(unit, memory);
    if subscripts.is_empty() { format!("`{name}`") } else { format!("`{name}{subscripts:?}`") }
}
