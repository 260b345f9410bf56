//! The words for a deadlock, a livelock, and for where each unit was when a run was cut short.

use allo_sim_ir::{Code, Diagnostic, Position, UnitId, counted, listed};

use super::waits::{RootCause, peer};
use super::{Activity, StopState};
use crate::network::{End, StreamAccess};
use crate::plan::Plan;

pub(super) fn explain(plan: &Plan, stopped: &StopState, cause: &RootCause) -> Diagnostic {
    let mut diagnostic =
        if cause.loops { livelock(plan, stopped, cause) } else { deadlock(plan, stopped, cause) };
    for &unit in cause.units.iter().filter(|&&it| matches!(stopped.units[it], Activity::Joining)) {
        let unit = &plan.design.units[unit];
        let note = format!("`{}` waits for the units that it started to finish", unit.name);
        diagnostic = diagnostic.with_note(note, unit.position);
    }
    for (units, prefix) in [(&cause.units, ""), (&cause.starved, "stuck behind it: ")] {
        for (sentence, position) in units.iter().flat_map(|&unit| describe(plan, stopped, unit)) {
            diagnostic.position.get_or_insert(position);
            diagnostic = diagnostic.with_note(format!("{prefix}{sentence}"), position);
        }
    }
    diagnostic
}

/// Adds a note for each unit that had not finished, those that were running first.
pub(super) fn with_unit_positions(
    plan: &Plan,
    stopped: &StopState,
    diagnostic: Diagnostic,
) -> Diagnostic {
    let mut units: Vec<UnitId> = stopped.units.keys().collect();
    units.sort_by_key(|&unit| !stopped.units[unit].waits_on().is_empty());
    let notes = units.into_iter().flat_map(|unit| describe(plan, stopped, unit));
    notes.fold(diagnostic, |diagnostic, (sentence, position)| {
        diagnostic.with_note(sentence, position)
    })
}

fn deadlock(plan: &Plan, stopped: &StopState, cause: &RootCause) -> Diagnostic {
    let name = |unit: UnitId| &plan.design.units[unit].name;
    let (first, shortage) = (cause.units[0], cause.shortage(plan, stopped));
    let full = listed(shortage.iter().map(|&stream| &plan.design.streams[stream].name));
    let waits = stopped.units[first].waits_on();
    let is_cycle = cause.units.len() > 1
        || waits.iter().any(|op| peer(plan, stopped, first, op) == Some(first));
    let parent = cause.units.iter().find(|&&unit| matches!(stopped.units[unit], Activity::Joining));
    let (message, repair) = match waits.first() {
        Some(op) if !is_cycle && plan.end_of(first, op.stream).is_none() => {
            let stream = &plan.design.streams[op.stream].name;
            let message =
                format!("`{}` watches `{stream}`, which no unit will change again", name(first));
            (message, "other units put and get its tokens, so a change can pass unseen: send this unit a token of its own".into())
        }
        Some(op) if !is_cycle => {
            let (stream, end) = (&plan.design.streams[op.stream].name, op.end());
            let (need, role) = if end == End::Producer {
                ("room in", "reads")
            } else {
                ("a token from", "writes")
            };
            let (absent, repair) = match peer(plan, stopped, first, op) {
                None => {
                    (format!("no unit {role} it"), format!("connect the other end of `{stream}`"))
                }
                Some(other) if matches!(stopped.units[other], Activity::NotStarted) => (
                    format!(
                        "`{}`, which {role} it, does not start until this region has ended",
                        name(other)
                    ),
                    format!("call `{}` and `{}` together, in one region", name(first), name(other)),
                ),
                Some(other) => (
                    format!("`{}`, which {role} it, has finished", name(other)),
                    format!(
                        "make `{}` and `{}` move the same number of tokens on `{stream}`",
                        name(first),
                        name(other)
                    ),
                ),
            };
            (format!("`{}` waits for {need} `{stream}`, but {absent}", name(first)), repair)
        }
        _ => {
            let message = match cause.units.len() {
                1 => format!("`{}` waits for itself", name(first)),
                _ => format!(
                    "{} wait for each other",
                    listed(cause.units.iter().map(|&unit| name(unit)))
                ),
            };
            let repair = match shortage.len() {
                0 if let Some(&parent) = parent => format!("`{}` goes on only when the units that it started have finished: move its stream operations into a kernel beside them", name(parent)),
                0 => "let one of them put a token before it gets one: each waits for a token that none will send".into(),
                1 => format!("deepen {full}, or reorder the operations so that it is read while it is filled"),
                _ => format!("deepen one of {full}, or reorder the operations so that one is read while it is filled"),
            };
            (message, repair)
        }
    };
    Diagnostic::error(Code::Deadlock, message, repair)
}

fn livelock(plan: &Plan, stopped: &StopState, cause: &RootCause) -> Diagnostic {
    let names = listed(cause.units.iter().map(|&unit| &plan.design.units[unit].name));
    let streams = cause.circulating(plan, stopped);
    let message = if streams.is_empty() {
        format!(
            "a `while` loop of {names} has come back to the same state, in all that decides its exit, so it never ends"
        )
    } else {
        let streams = listed(streams.iter().map(|&stream| &plan.design.streams[stream].name));
        format!(
            "tokens keep moving on {streams}, but {names} came back to the same state, so it never ends"
        )
    };
    let repair =
        "make each lap change something that the loop's exit depends on, for this input too";
    Diagnostic::error(Code::Livelock, message, repair)
}

/// A sentence for each thing that `unit` is doing.
fn describe(plan: &Plan, stopped: &StopState, unit: UnitId) -> Vec<(String, Position)> {
    let name = &plan.design.units[unit].name;
    let waiting = |verb: &str, op: &StreamAccess| {
        let (stream, counts) = (&plan.design.streams[op.stream].name, stopped.streams[op.stream]);
        let state = format!(
            "holding {} of {}; {} put, {} got",
            counts.held(),
            plan.depths[op.stream],
            stopped.log.puts(op.stream, counts),
            counts.gets
        );
        let whom = peer(plan, stopped, unit, op).map_or_else(String::new, |other| {
            let finished = if matches!(stopped.units[other], Activity::Finished) {
                ", which has finished"
            } else {
                ""
            };
            format!(" for `{}`{finished}", plan.design.units[other].name)
        });
        (
            format!("`{name}` {verb} `{}` on `{stream}` ({state}){whom}", op.action.name()),
            op.position,
        )
    };
    match &stopped.units[unit] {
        Activity::NotStarted | Activity::Finished | Activity::Joining => Vec::new(),
        Activity::Blocked(op) => vec![waiting("waits in", op)],
        Activity::Polling(ops) => ops.iter().map(|op| waiting("polls with", op)).collect(),
        Activity::Running(position) => vec![(format!("`{name}` was running here"), *position)],
        Activity::Looping(position) => {
            let own = plan.netlist.units[unit]
                .streams
                .iter()
                .filter(|&&it| plan.holds(unit, it, End::Producer));
            let sends = match own.map(|&stream| stopped.circulating[stream]).sum::<u64>() {
                0 => String::new(),
                tokens => format!(", and puts {} each time round", counted(tokens, "token")),
            };
            vec![(format!("`{name}` repeats itself here{sends}"), *position)]
        }
    }
}
