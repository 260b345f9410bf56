//! The words for hardware that does not finish.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Design, Diagnostic, Position, UnitId, counted, listed};
use allo_sim_testbench::{Activity, Ending, Wait, WaitCycle, WaitGraph};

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
            let cause = causes(design, waits).first().and_then(|cause| summary(design, cause));
            let cause = cause.map(|cause| cause + ", so ").unwrap_or_default();
            let message =
                format!("{cause}the hardware stops after cycle {cycles}, and will never finish");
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

/// Adds to `error` what each unit that has not finished is doing. The units of the root causes come first.
pub(super) fn describe(design: &Design, waits: &WaitGraph, mut error: Diagnostic) -> Diagnostic {
    let causes = causes(design, waits);
    let roots = causes.iter().flat_map(|cause| &cause.units).map(|&unit| (unit, ""));
    let behind = causes.iter().flat_map(|cause| &cause.behind);
    let units = roots.chain(behind.map(|&unit| (unit, "stuck behind it: ")));
    let units = units.map(|(unit, prefix)| (prefix, facts(design, waits, unit)));
    let mut units = units.filter(|(_, facts)| !facts.is_empty());
    for (prefix, facts) in units.by_ref().take(SHOWN) {
        for (fact, position) in facts.into_iter().take(SHOWN) {
            error.position.get_or_insert(position);
            error.add_note(format!("{prefix}{fact}"), position);
        }
    }
    match units.count() {
        0 => error,
        more => error.with_note(format!("and {}", counted(more as u64, "more unit")), None),
    }
}

fn causes(design: &Design, waits: &WaitGraph) -> Vec<WaitCycle> {
    waits.clone().with_parents(design).cycles(design, &Netlist::of(design))
}

/// The root cause of a deadlock, in one clause.
fn summary(design: &Design, cause: &WaitCycle) -> Option<String> {
    let name = |unit: UnitId| &design.units[unit].name;
    if cause.units.len() > 1 {
        return Some(format!(
            "{} wait for each other",
            listed(cause.units.iter().map(|&it| name(it)))
        ));
    }
    let edge = cause.edges.iter().find(|edge| cause.units.contains(&edge.unit))?;
    let (unit, stream) = (name(edge.unit), &design.streams[edge.wait.stream].name);
    Some(match edge.peer {
        Some(peer) if peer == edge.unit => format!("`{unit}` waits for itself on `{stream}`"),
        Some(peer) => {
            format!("`{unit}` waits on `{stream}` for `{}`, which is not running", name(peer))
        }
        None => format!("`{unit}` waits on `{stream}`, which has no other end"),
    })
}

/// A sentence for each thing that `unit` is doing.
fn facts(design: &Design, waits: &WaitGraph, unit: UnitId) -> Vec<(String, Position)> {
    let (activity, unit) = (&waits.units[unit], &design.units[unit]);
    if let Activity::Looping(_) = activity {
        return vec![(format!("`{}` goes round a loop for ever", unit.name), unit.position)];
    }
    let fact = |wait: &Wait| {
        let (unit, stream) = (&unit.name, &design.streams[wait.stream]);
        let (verb, not) = if wait.is_ready { ("polls", "not ") } else { ("waits at", "") };
        let state = if wait.op.needs_room() { "full" } else { "empty" };
        let (op, name, depth) = (wait.op.name(), &stream.name, stream.depth);
        let fact =
            format!("`{unit}` {verb} `{op}` on `{name}`, which is {not}{state} (depth {depth})");
        (fact, wait.position)
    };
    activity.waits().iter().map(fact).collect()
}
