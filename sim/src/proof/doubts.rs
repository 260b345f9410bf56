//! The obligations of a design that is neither proved nor refuted, in the author's names.

use allo_sim_ir::rules::Obligation;
use allo_sim_ir::{Design, Op, OpKind, counted, quote};

use super::cause::{Hop, Source, Trails};
use super::machine::Decision;
use super::{Freedom, Proof, Subject};

/// The most probes that are listed, and the most decisions.
const SHOWN: usize = 4;
/// The most hops that are named at each end of a long path.
const SHOWN_HOPS: usize = 5;

/// The proof whose call after the first `calls` came to `decisions`, or to a probe.
pub(super) fn undecided(
    subject: &Subject,
    calls: usize,
    decisions: &[Decision],
    trails: &Trails,
) -> Proof {
    let mut obligations = probes(subject);
    let has = |sources: &[Source]| decisions.iter().any(|it| sources.contains(&it.cause.source));
    let freedom = if !obligations.is_empty() {
        Freedom::DependsOnTiming
    } else if has(&[Source::Input, Source::Undefined]) {
        Freedom::DependsOnData
    } else if has(&[Source::Race, Source::Claim]) {
        Freedom::DependsOnTiming
    } else {
        Freedom::Unknown
    };
    let mut decisions = decisions.to_vec();
    decisions.sort_by_key(|it| (it.cause.source, it.op.origin.position));
    decisions.dedup_by_key(|it| it.op.origin.position);
    obligations.extend(decisions.iter().take(SHOWN).map(|it| decided(subject, it, trails)));
    Proof { freedom, calls, obligations }
}

/// The proof that ran out of its budget after `calls` had finished.
pub(super) fn out_of_budget(subject: &Subject, calls: usize) -> Proof {
    let obligations = probes(subject);
    if !obligations.is_empty() {
        return Proof { freedom: Freedom::DependsOnTiming, calls, obligations };
    }
    let progress = match calls {
        0 => "the proof ran out of its budget in the first call".to_owned(),
        _ => format!(
            "the state that calls leave had not recurred when the budget ran out, after {}",
            counted(calls as u64, "call")
        ),
    };
    Proof::unknown(calls, format!("{progress}; raise `--budget`"))
}

/// An obligation for the first probe of each of the first few units that have one.
fn probes(subject: &Subject) -> Vec<Obligation> {
    let design = &subject.skeleton;
    let probes = design.units.values().filter_map(|unit| {
        let probe = unit.body.all_ops().find(|op| op.is_probe())?;
        let statement = format!(
            "no order of events makes the design hang: {} probes with {}, whose answer depends on \
             timing; `allo-sim run --explore N` tries other orders, and `allo-sim fuzz` other inputs",
            unit.name.quoted(),
            stream_operation(design, probe)?
        );
        Some(Obligation::deadlock_freedom(statement, probe.origin.position))
    });
    probes.take(SHOWN).collect()
}

fn decided(subject: &Subject, decision: &Decision, trails: &Trails) -> Obligation {
    let (design, &Decision { unit, op, cause }) = (&*subject.skeleton, decision);
    let mut path: Vec<String> = trails.path(cause).iter().map(|&it| hop(design, it)).collect();
    path.dedup();
    let start = if path.is_empty() { "an array".to_owned() } else { path.remove(0) };
    if path.len() > 2 * SHOWN_HOPS + 1 {
        let skipped = SHOWN_HOPS..path.len() - SHOWN_HOPS;
        path.splice(skipped.clone(), [format!("{} more", skipped.len())]);
    }
    let way = if path.is_empty() {
        String::new()
    } else {
        format!(", by way of {},", path.join(", then "))
    };
    let place = format!("{} in {}", construct(op), design.units[unit].name.quoted());
    let steers = format!("{way} decides {place}{}", stake(subject, op));
    let statement = match cause.source {
        Source::Input => format!(
            "no input makes the design hang: the argument {start}{steers}; `allo-sim fuzz` looks for one that does"
        ),
        Source::Undefined => format!(
            "no undefined value makes the design hang: one from {start}{steers}; `allo-sim run` and `allo-sim fuzz` report it as a fault"
        ),
        Source::Race => format!(
            "no race makes the design hang: {start}, which units that run together share{}{steers}; `allo-sim run` finds races",
            if path.is_empty() { "," } else { "" }
        ),
        Source::Claim => format!(
            "no stale read makes the hardware hang: {start}, which has a dependence claim{}{steers}; `allo-sim fuzz` looks for an input that breaks the claim",
            if path.is_empty() { "," } else { "" }
        ),
        Source::State | Source::Width => {
            format!(
                "no call hangs: the proof cannot follow a number of over 128 bits that decides {place}"
            )
        }
        Source::None => format!("no call hangs: {place} include a step below 1, which is a fault"),
    };
    Obligation::deadlock_freedom(statement, op.origin.position)
}

fn hop(design: &Design, hop: Hop) -> String {
    match hop {
        Hop::Memory(unit, memory) => quote(design.memory_name(unit, memory)),
        Hop::Stream(stream) => format!("stream {}", design.streams[stream].name.quoted()),
        Hop::Branch(at) => format!("the branch at {}", design.locations.cite(at)),
        Hop::Loop(at) => format!("the loop at {}", design.locations.cite(at)),
        Hop::Division(at) => format!("the division by zero at {}", design.locations.cite(at)),
    }
}

/// What is decided about a branch or a loop.
fn construct(op: &Op) -> String {
    let name = op.loop_info().and_then(|info| info.name.as_deref());
    match (&op.kind, name) {
        (OpKind::For(_), Some(name)) => format!("the bounds of loop {}", quote(name)),
        (OpKind::For(_), None) => "the bounds of a loop".into(),
        (OpKind::While(_), _) => "the exit of a `while` loop".into(),
        _ => "a branch".into(),
    }
}

/// Why a branch or a loop matters, as a clause that follows it.
fn stake(subject: &Subject, op: &Op) -> String {
    let design = &subject.skeleton;
    let has = |wanted: fn(&OpKind) -> bool| op.inner_ops().any(|inner| wanted(&inner.kind));
    if let Some(operation) = op.inner_ops().find_map(|inner| stream_operation(design, inner)) {
        format!(", and with that {operation}")
    } else if has(|kind| matches!(kind, OpKind::Run(_))) {
        ", and with that the start of other units".into()
    } else if has(|kind| matches!(kind, OpKind::While(_))) {
        ", and with that a `while` loop".into()
    } else if subject.is_timed {
        ", and with that the timing of the hardware".into()
    } else {
        String::new()
    }
}

fn stream_operation(design: &Design, op: &Op) -> Option<String> {
    let (action, stream) = (op.stream_op()?, &design.streams[op.stream()?]);
    Some(format!("the `{}` on {}", action.name(), stream.name.quoted()))
}
