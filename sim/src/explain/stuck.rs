//! The diagnostics of a deadlock and a livelock, and the notes on where each unit was when a run was cut
//! short.

use allo_sim_ir::{Code, Diagnostic, Position, UnitId, counted, listed};
use allo_sim_testbench::{Activity, Wait, WaitCycle};

use super::StopState;
use super::shortage::full_streams;

use crate::plan::Plan;

pub(super) fn explain(plan: &Plan, stopped: &StopState, cause: &WaitCycle) -> Diagnostic {
    let mut diagnostic =
        if cause.is_endless { livelock(plan, cause) } else { deadlock(plan, stopped, cause) };
    for unit in parents(stopped, cause) {
        let unit = &plan.design.units[unit];
        let note = format!("`{}` waits for the units that it started to finish", unit.name);
        diagnostic.add_note(note, unit.position);
    }
    for (units, prefix) in [(&cause.units, ""), (&cause.behind, "stuck behind it: ")] {
        for (sentence, position) in units.iter().flat_map(|&unit| describe(plan, stopped, unit)) {
            diagnostic.position.get_or_insert(position);
            diagnostic.add_note(format!("{prefix}{sentence}"), position);
        }
    }
    diagnostic
}

/// Adds a note for each unit that had not finished, those that were running first.
pub(super) fn with_unit_positions(
    plan: &Plan,
    stopped: &StopState,
    mut diagnostic: Diagnostic,
) -> Diagnostic {
    let mut units: Vec<UnitId> = plan.design.units.keys().collect();
    units.sort_by_key(|&unit| !stopped.waits.units[unit].waits().is_empty());
    for (sentence, position) in units.into_iter().flat_map(|unit| describe(plan, stopped, unit)) {
        diagnostic.add_note(sentence, position);
    }
    diagnostic
}

/// The units of `cause` that wait for their children.
fn parents(stopped: &StopState, cause: &WaitCycle) -> impl Iterator<Item = UnitId> {
    cause.units.iter().copied().filter(|&unit| stopped.waits.units[unit] == Activity::Joining)
}

fn deadlock(plan: &Plan, stopped: &StopState, cause: &WaitCycle) -> Diagnostic {
    let name = |unit: UnitId| &plan.design.units[unit].name;
    let (first, shortage) = (cause.units[0], full_streams(plan, stopped, cause));
    let full = listed(shortage.iter().map(|&stream| &plan.design.streams[stream].name));
    let waits = stopped.waits.units[first].waits();
    let is_cycle = cause.units.len() > 1
        || waits.iter().any(|wait| stopped.waits.peer(&plan.netlist, first, wait) == Some(first));
    let waiter = name(first);
    let (message, repair) = match waits.first() {
        Some(wait) if !is_cycle && plan.end_of(first, wait.stream).is_none() => {
            let stream = &plan.design.streams[wait.stream].name;
            let message = format!("`{waiter}` watches `{stream}`, which no unit will change again");
            (message, "other units put and get its tokens, so a change can pass unseen: send this unit a token of its own".into())
        }
        Some(wait) if !is_cycle => {
            let stream = &plan.design.streams[wait.stream].name;
            let (need, role) = if wait.op.needs_room() {
                ("room in", "reads")
            } else {
                ("a token from", "writes")
            };
            let peer = stopped.waits.peer(&plan.netlist, first, wait);
            let (absent, repair) = match peer.map(|peer| (name(peer), &stopped.waits.units[peer])) {
                None => {
                    (format!("no unit {role} it"), format!("connect the other end of `{stream}`"))
                }
                Some((peer, Activity::NotStarted)) => (
                    format!(
                        "`{peer}`, which {role} it, does not start until this region has ended"
                    ),
                    format!("call `{waiter}` and `{peer}` together, in one region"),
                ),
                Some((peer, _)) => (
                    format!("`{peer}`, which {role} it, has finished"),
                    format!(
                        "make `{waiter}` and `{peer}` move the same number of tokens on `{stream}`"
                    ),
                ),
            };
            (format!("`{waiter}` waits for {need} `{stream}`, but {absent}"), repair)
        }
        _ => {
            let all = listed(cause.units.iter().map(|&unit| name(unit)));
            let message = match cause.units.len() {
                1 => format!("`{waiter}` waits for itself"),
                _ => format!("{all} wait for each other"),
            };
            let repair = match shortage.len() {
                0 if let Some(parent) = parents(stopped, cause).next() => format!("`{}` goes on only when the units that it started have finished: move its stream operations into a kernel beside them", name(parent)),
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
    let peer = |wait: &Wait| stopped.waits.peer(&plan.netlist, unit, wait);
    let waiting = |verb: &str, wait: &Wait| {
        let (id, counts) = (wait.stream, stopped.streams[wait.stream]);
        let (held, depth, puts) = (counts.held(), plan.depths[id], stopped.log.puts(id, counts));
        let state = format!("holding {held} of {depth}; {puts} put, {} got", counts.gets);
        let (op, stream) = (wait.op.name(), &plan.design.streams[id].name);
        let mut sentence = format!("`{name}` {verb} `{op}` on `{stream}` ({state})");
        if let Some(peer) = peer(wait) {
            sentence += &format!(" for `{}`", plan.design.units[peer].name);
            if stopped.waits.units[peer] == Activity::Finished {
                sentence += ", which has finished";
            }
        }
        (sentence, wait.position)
    };
    match &stopped.waits.units[unit] {
        Activity::NotStarted | Activity::Finished | Activity::Joining => Vec::new(),
        Activity::Blocked(wait)
            if let Some(array) = &plan.design.streams[wait.stream].hands_over
                && let Some(peer) = peer(wait) =>
        {
            let peer = &plan.design.units[peer].name;
            let sentence =
                format!("`{name}` waits until `{peer}` has finished with the array `{array}`");
            vec![(sentence, wait.position)]
        }
        Activity::Blocked(wait) => vec![waiting("waits in", wait)],
        Activity::Polling(waits) => waits.iter().map(|wait| waiting("polls with", wait)).collect(),
        Activity::Running(position) => vec![(format!("`{name}` was running here"), *position)],
        Activity::Looping(position) => {
            let streams = stopped.waits.keeps_putting(&plan.netlist, unit);
            let sends = match streams.map(|stream| stopped.waits.circulating[stream]).sum() {
                0 => String::new(),
                tokens => format!(", and puts {} each time round", counted(tokens, "token")),
            };
            let position = position.unwrap_or(plan.design.units[unit].position);
            vec![(format!("`{name}` repeats itself here{sends}"), position)]
        }
    }
}
