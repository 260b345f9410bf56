//! The diagnostics of faults, and the warning for an access past a dimension.

use allo_sim_ir::{
    Buffering, CheckKind, Code, Design, Diagnostic, MemoryId, Position, UnitId, subscripts_of,
};

use super::undefined;
use crate::network::{BadAccess, Fault, UnitFault};
use crate::plan::Plan;

const REPAIR_STEP: &str =
    "count upwards with a step of at least 1, and reverse the index inside the loop";

pub(super) fn explain(plan: &Plan, found: &UnitFault) -> Diagnostic {
    let UnitFault { unit, position, ref fault } = *found;
    let (design, name) = (&plan.design, &plan.design.units[unit].name);
    match *fault {
        Fault::Bounds(ref access) => match flat_address(design, access) {
            Some(_) => Diagnostic { severity: allo_sim_ir::Severity::Error, ..past_dimension(plan, unit, position, access) },
            None => {
                let message = format!("{}, outside its shape {:?}", accesses(design, unit, access), design.memories[access.memory].shape);
                Diagnostic::error(Code::OutOfBounds, message, "keep each index from 0 to one below its dimension, or enlarge the array")
            }
        },
        Fault::DivisionByZero => {
            Diagnostic::error(Code::DivisionByZero, format!("`{name}` divides by zero"), "test the divisor before dividing")
        }
        Fault::Step(step) => {
            let message = format!("`{name}` enters a `for` loop whose step is {step}, so it would never reach its bound");
            Diagnostic::error(Code::LoopStep, message, REPAIR_STEP)
        }
        Fault::Assertion(ref text) => {
            let message = format!("an assertion of `{name}` fails: {}", allo_sim_ir::quote(text));
            Diagnostic::error(Code::Assertion, message, "correct the design, or keep the inputs to what it asserts")
        }
        Fault::Check(CheckKind::BackwardStep, ref step) => {
            let message = format!(
                "`{name}` enters a `for` loop whose step is {}, and makes no iteration: its hardware only counts upwards",
                step.word(0) as i64
            );
            Diagnostic::error(Code::LoopStep, message, REPAIR_STEP)
        }
        Fault::Check(..) => return undefined::explain(plan, found),
        Fault::Unwritten { memory, address } => {
            let (cell, memory) = (element(design, unit, memory, address), &design.memories[memory]);
            let (when, repair) = match memory.buffering {
                Buffering::None => ("was never written", format!("initialise `{}`: hardware does not clear it", memory.name)),
                _ => (
                    "this iteration of its `dataflow` loop has not written",
                    format!("write it in every iteration, or remove `dataflow`: `{}` is a ping-pong buffer, and keeps nothing from one to the next", memory.name),
                ),
            };
            Diagnostic::error(Code::Uninitialised, format!("`{name}` reads {cell}, which {when}"), repair)
                .with_note(format!("`{}` is declared here", memory.name), memory.origin.position)
        }
        Fault::UndefinedToken(stream) => {
            let stream = &design.streams[stream].name;
            let message = format!("`{name}` gets undefined data that an earlier call left in `{stream}`");
            Diagnostic::error(Code::Uninitialised, message, "make both ends move the same number of tokens")
        }
        Fault::Race { memory, address, write, earlier } => {
            let (other, cell) = (&design.units[earlier.unit].name, element(design, unit, memory, address));
            let message = format!(
                "`{name}` {} {cell} and `{other}` {} it, with no token to put them in order",
                verb(write),
                verb(earlier.write)
            );
            let repair = "give each unit elements of its own, or pass a token from the earlier access to the later one";
            let note = format!("`{other}` {} {} here", verb(earlier.write), element(design, earlier.unit, memory, address));
            Diagnostic::error(Code::Race, message, repair).with_note(note, earlier.position)
        }
    }
    .at(position)
}

/// The warning for an access past a dimension that stays inside its array.
pub(super) fn past_dimension(
    plan: &Plan,
    unit: UnitId,
    position: Position,
    access: &BadAccess,
) -> Diagnostic {
    let design = &plan.design;
    let lands = element(design, unit, access.memory, flat_address(design, access).unwrap_or(0));
    let (consequence, repair) = if design.memories[access.memory].partition.is_empty() {
        (
            format!("the flat address is that of {lands}"),
            "keep each index below its own dimension: once the array is partitioned, hardware reaches another element",
        )
    } else {
        (
            format!(
                "the array is partitioned, so hardware does not reach {lands}, at its flat address"
            ),
            "keep each index below its own dimension",
        )
    };
    let (access, shape) = (accesses(design, unit, access), &design.memories[access.memory].shape);
    let message = format!("{access}, past a dimension of its shape {shape:?}; {consequence}");
    Diagnostic::warning(Code::PastDimension, message, repair).at(position)
}

fn verb(write: bool) -> &'static str {
    if write { "writes" } else { "reads" }
}

fn accesses(design: &Design, unit: UnitId, access: &BadAccess) -> String {
    let (name, array) = (&design.units[unit].name, design.memory_name(unit, access.memory));
    if access.subscripts.len() == design.memories[access.memory].shape.len() {
        format!("`{name}` {} `{array}{:?}`", verb(access.write), access.subscripts)
    } else {
        format!("`{name}` {} element {} of `{array}`", verb(access.write), access.subscripts[0])
    }
}

/// The flat address of an access, if that is inside its array.
pub(crate) fn flat_address(design: &Design, access: &BadAccess) -> Option<usize> {
    let memory = &design.memories[access.memory];
    let extents = memory.extents(access.subscripts.len());
    let address = BadAccess::address(access.subscripts.iter().copied(), &extents);
    usize::try_from(address).ok().filter(|&address| address < memory.elements())
}

pub(crate) fn element(design: &Design, unit: UnitId, memory: MemoryId, address: usize) -> String {
    let subscripts = subscripts_of(&design.memories[memory].shape, address);
    let name = design.memory_name(unit, memory);
    if subscripts.is_empty() { format!("`{name}`") } else { format!("`{name}{subscripts:?}`") }
}
