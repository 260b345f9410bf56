//! The diagnostic for the use of an undefined value, which is reported where the value arose.

use allo_sim_ir::transform::SourceKind;
use allo_sim_ir::{CheckKind, Code, Diagnostic, Note, Usage};

use super::faults;
use crate::network::{BadAccess, Fault, UnitFault};
use crate::plan::Plan;

/// The place where an undefined value arose, with the fault that it would have been there. Returns
/// `None` unless `fault` is the use of an undefined value, in a run that tracks origins.
pub(crate) fn origin(plan: &Plan, fault: &Fault) -> Option<UnitFault> {
    let Fault::Check(CheckKind::Use(_), words) = fault else { return None };
    let source = plan.checked.sources.get((words.word(0) as usize).checked_sub(1)?)?;
    let read = |memory, count: usize| BadAccess {
        memory,
        subscripts: (1..=count).map(|index| words.word(index) as i64).collect(),
        write: false,
    };
    let fault = match source.kind {
        SourceKind::Outside(memory, count) => Fault::Bounds(read(memory, count)),
        SourceKind::Unwritten(memory, count) => Fault::Unwritten {
            memory,
            address: faults::flat_address(&plan.design, &read(memory, count))?,
        },
        SourceKind::Division => Fault::DivisionByZero,
        SourceKind::Token(stream) => Fault::UndefinedToken(stream),
    };
    Some(UnitFault { unit: source.unit, position: source.position, fault })
}

/// Explains a failed check of undefined values.
pub(super) fn explain(
    plan: &Plan,
    &UnitFault { unit, position, ref fault }: &UnitFault,
) -> Diagnostic {
    let (design, name) = (&plan.design, &plan.design.units[unit].name);
    let (&Fault::Check(CheckKind::Use(usage), _), Some(origin)) = (fault, origin(plan, fault))
    else {
        let message = format!("`{name}` uses an undefined value");
        return Diagnostic::error(Code::Uninitialised, message, "give it a value first")
            .at(position);
    };
    let mut diagnostic = faults::explain(plan, &origin);
    let consequence = match (usage, origin.fault) {
        // The check of an output is itself what read the element.
        (Usage::Output(output), Fault::Unwritten { memory, address })
            if output == memory && origin.position == position =>
        {
            let cell = faults::element(design, unit, memory, address);
            diagnostic.message = format!("the output {cell} was never written");
            diagnostic.notes.clear();
            return diagnostic;
        }
        (Usage::Output(memory), _) => {
            let output = &design.memories[memory].name;
            diagnostic.message += &format!(", and the value reaches the output `{output}`");
            return diagnostic;
        }
        (Usage::Branch, _) => format!("`{name}` branches on the value"),
        (Usage::Address(memory), _) => {
            format!("`{name}` indexes `{}` with the value", design.memory_name(unit, memory))
        }
        (Usage::Divisor, _) => format!("`{name}` divides by the value"),
        (Usage::Token, _) => format!("`{name}` sends the value"),
    };
    let message = format!("{consequence} here");
    diagnostic.notes.insert(0, Note { message, position: Some(position) });
    diagnostic
}
