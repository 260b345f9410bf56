//! The diagnostics of a deadlock and a livelock, and the notes on where each unit was when a run was cut
//! short.

use allo_sim_ir::{Code, Diagnostic, Position, UnitId, counted, listed};
use allo_sim_testbench::{Activity, Wait, WaitCycle};

use super::StopState;
use super::shortage::full_streams;
use crate::network::End;
use crate::plan::Plan;

pub(super) fn explain(plan: &Plan, stopped: &StopState, cause: &WaitCycle) -> Diagnostic {
    let mut diagnostic =
        if cause.is_endless { livelock(plan, cause) } else { deadlock(plan, stopped, cause) };
    for &unit in
        cause.units.iter().filter(|&&it| matches!(stopped.waits.units[it], Activity::Joining))
    {
        let unit = &plan.design.units[unit];
        let note = format!("`{}` waits for the units that it started to finish", unit.name);
        diagnostic = diagnostic.with_note(note, unit.position);
    }
    for (units, prefix) in [(&cause.units, ""), (&cause.behind, "stuck behind it: ")] {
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
    let mut units: Vec<UnitId> = plan.design.units.keys().collect();
    units.sort_by_key(|&unit| !stopped.waits.units[unit].waits().is_empty());
    let notes = units.into_iter().flat_map(|unit| describe(plan, stopped, unit));
    notes.fold(diagnostic, |diagnostic, (sentence, position)| {
        diagnostic.with_note(sentence, position)
    })
}

fn deadlock(plan: &Plan, stopped: &StopState, cause: &WaitCycle) -> Diagnostic {
    let name = |unit: UnitId| &plan.design.units[unit].name;
    let (first, shortage) = (cause.units[0], full_streams(plan, stopped, cause));
    let full = listed(shortage.iter().map(|&stream| &plan.design.streams[stream].name));
    let waits = stopped.waits.units[first].waits();
    let is_cycle = cause.units.len() > 1
        || waits.iter().any(|wait| stopped.waits.peer(&plan.netlist, first, wait) == Some(first));
    let parent =
        cause.units.iter().find(|&&unit| matches!(stopped.waits.units[unit], Activity::Joining));
    let (message, repair) = match waits.first() {
        Some(wait) if !is_cycle && plan.end_of(first, wait.stream).is_none() => {
            let stream = &plan.design.streams[wait.stream].name;
            let message =
                format!("`{}` watches `{stream}`, which no unit will change again", name(first));
            (message, "other units put and get its tokens, so a change can pass unseen: send this unit a token of its own".into())
        }
        Some(wait) if !is_cycle => {
            let stream = &plan.design.streams[wait.stream].name;
            let (need, role) = if wait.op.needs_room() {
                ("room in", "reads")
            } else {
                ("a token from", "writes")
            };
            let (absent, repair) = match stopped.waits.peer(&plan.netlist, first, wait) {
                None => {
                    (format!("no unit {role} it"), format!("connect the other end of `{stream}`"))
                }
                Some(other) if matches!(stopped.waits.units[other], Activity::NotStarted) => (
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

fn livelock(plan: &Plan, cause: &WaitCycle) -> Diagnostic {
    let names = listed(cause.units.iter().map(|&unit| &plan.design.units[unit].name));
    let streams = &cause.circulating;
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
        "make each iteration change something that the loop's exit depends on, for this input too";
    Diagnostic::error(Code::Livelock, message, repair)
}

/// A sentence for each thing that `unit` is doing.
fn describe(plan: &Plan, stopped: &StopState, unit: UnitId) -> Vec<(String, Position)> {
    let name = &plan.design.units[unit].name;
    let waiting = |verb: &str, wait: &Wait| {
        let (stream, counts) =
            (&plan.design.streams[wait.stream].name, stopped.streams[wait.stream]);
        let state = format!(
            "holding {} of {}; {} put, {} got",
            counts.held(),
            plan.depths[wait.stream],
            stopped.log.puts(wait.stream, counts),
            counts.gets
        );
        let whom =
            stopped.waits.peer(&plan.netlist, unit, wait).map_or_else(String::new, |other| {
                let finished = if matches!(stopped.waits.units[other], Activity::Finished) {
                    ", which has finished"
                } else {
                    ""
                };
                format!(" for `{}`{finished}", plan.design.units[other].name)
            });
        (
            format!("`{name}` {verb} `{}` on `{stream}` ({state}){whom}", wait.op.name()),
            wait.position,
        )
    };
    match &stopped.waits.units[unit] {
        Activity::NotStarted | Activity::Finished | Activity::Joining => Vec::new(),
        Activity::Blocked(wait)
            if let Some(array) = &plan.design.streams[wait.stream].hands_over
                && let Some(peer) = stopped.waits.peer(&plan.netlist, unit, wait) =>
        {
            let peer = &plan.design.units[peer].name;
            vec![(
                format!("`{name}` waits until `{peer}` has finished with the array `{array}`"),
                wait.position,
            )]
        }
        Activity::Blocked(wait) => vec![waiting("waits in", wait)],
        Activity::Polling(waits) => waits.iter().map(|wait| waiting("polls with", wait)).collect(),
        Activity::Running(position) => vec![(format!("`{name}` was running here"), *position)],
        Activity::Looping(position) => {
            let own = plan.netlist.units[unit]
                .streams
                .iter()
                .filter(|&&it| plan.holds(unit, it, End::Producer));
            let sends = match own.map(|&stream| stopped.waits.circulating[stream]).sum::<u64>() {
                0 => String::new(),
                tokens => format!(", and puts {} each time round", counted(tokens, "token")),
            };
            vec![(
                format!("`{name}` repeats itself here{sends}"),
                position.unwrap_or(plan.design.units[unit].position),
            )]
        }
    }
}
