//! The words for hardware that does not finish.

use allo_sim_ir::{Code, Design, Diagnostic};
use allo_sim_testbench::{Ending, WaitGraph};

use crate::report::SHOWN;

pub(super) const SIZE_IT: &str = "`allo-sim size` finds depths that cure it, if there are any";
pub(super) const MORE_CYCLES: &str = "raise `--max-cycles` if the design needs more";

/// The error for a call that had `ending` after so many `cycles`. A call that finished has none.
pub(super) fn reason(
    design: &Design,
    ending: Ending,
    cycles: u64,
    waits: &WaitGraph,
) -> Option<Diagnostic> {
    Some(match ending {
        Ending::Finished | Ending::Fault => return None,
        Ending::Deadlock => {
            let message = format!("the hardware stops after cycle {cycles}, and will never finish");
            describe(design, waits, Diagnostic::error(Code::RtlDeadlock, message, SIZE_IT))
        }
        Ending::Livelock => {
            let mut message = format!(
                "by cycle {cycles} the hardware repeats what it does, and will never finish"
            );
            if let [first, rest @ ..] = &Vec::from_iter(waits.circulating_streams())[..] {
                message +=
                    &format!(", though tokens keep moving on `{}`", design.streams[*first].name);
                message.extend((!rest.is_empty()).then(|| format!(" and {} more", rest.len())));
            }
            let repair = "make each loop that goes round for ever reach its exit";
            describe(design, waits, Diagnostic::error(Code::RtlLivelock, message, repair))
        }
        Ending::OutOfSteps => {
            let message =
                format!("the hardware did not finish in {cycles} cycles, and nothing was proved");
            Diagnostic::error(Code::OutOfCycles, message, MORE_CYCLES)
        }
        Ending::Interrupted => {
            let message = format!("interrupted after {cycles} cycles, and nothing was proved");
            let repair = "let it run on, or bound it with `--max-cycles`";
            Diagnostic::error(Code::Interrupted, message, repair)
        }
    })
}

/// Adds to `error` what each unit that has not finished is doing.
pub(super) fn describe(design: &Design, waits: &WaitGraph, error: Diagnostic) -> Diagnostic {
    let mut facts = Vec::new();
    for unit in waits.looping_units().map(|unit| &design.units[unit]) {
        facts.push((format!("`{}` goes round a loop for ever", unit.name), unit.position));
    }
    let mut all: Vec<_> = waits.waits().collect();
    all.sort_by_key(|(_, wait)| wait.is_ready);
    for (unit, wait) in all {
        let (unit, stream) = (&design.units[unit].name, &design.streams[wait.stream]);
        let (verb, not) = if wait.is_ready { ("polls", "not ") } else { ("waits at", "") };
        let state = if wait.op.needs_room() { "full" } else { "empty" };
        let (op, name, depth) = (wait.op.name(), &stream.name, stream.depth);
        let fact =
            format!("`{unit}` {verb} `{op}` on `{name}`, which is {not}{state} (depth {depth})");
        facts.push((fact, wait.position));
    }
    let mut error = error.at(facts.first().map(|(_, position)| *position));
    for (fact, position) in facts.iter().take(SHOWN) {
        error = error.with_note(fact, *position);
    }
    match facts.len().saturating_sub(SHOWN) {
        0 => error,
        more => error.with_note(format!("and {more} more"), None),
    }
}
