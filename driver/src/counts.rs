//! Leads the report of a deadlock with the counts of a stream whose ends disagree.
//!
//! A wrong count often shows as a cycle of waits on other streams, which deeper FIFOs only move elsewhere.
//!
//! The counts are what each end would move in the first call if nothing held it up. They are left
//! out if the call probes, or if working them out takes too long.

use allo_sim_ir::{Code, Data, Design, Diagnostic, Note, UnitId, counted, grouped};
use allo_sim_sim::{Imbalance, imbalances};

use crate::report::SHOWN;
use crate::{Progress, Report, Verdict};

/// Rewords the deadlock in `report`, and returns true if counts disagree by enough to be a cause of it.
/// `arguments` are those of the first call, if that is known.
pub(crate) fn lead_with_counts(
    design: &Design,
    arguments: Option<&[Data]>,
    budget: u64,
    progress: &Progress,
    report: &mut Report,
) -> bool {
    let is_deadlock =
        |code| matches!(code, Code::Deadlock | Code::RtlDeadlock | Code::CsimDeadlock);
    let Some(call) = report.hung_call().filter(|_| report.verdict == Verdict::Deadlock) else {
        return false;
    };
    let Some(finding) = report.findings.iter_mut().find(|it| is_deadlock(it.diagnostic.code))
    else {
        return false;
    };
    // Only counts that no input decides say anything of a later call.
    let mut found = imbalances(design, arguments.filter(|_| call == 0), budget, &progress.control);
    found.retain(|it| {
        let room = design.streams[it.stream].depth as u64;
        it.puts < it.gets || (it.puts - it.gets).saturating_mul(call as u64 + 1) > room
    });
    let error = &mut finding.diagnostic;
    found.sort_by_key(|it| (!names(error, design, it), it.puts > it.gets));
    let Some((first, others)) = found.split_first() else { return false };

    let scope = if call == 0 { "" } else { "in the first call, " };
    let lead = format!("{scope}{}", disagreement(design, first));
    let shown = std::mem::replace(&mut error.message, lead);
    error
        .notes
        .insert(0, Note { message: format!("the call stops where {shown}"), position: None });
    for other in others.iter().take(SHOWN) {
        let position = design.streams[other.stream].position;
        error.add_note(format!("also, {}", disagreement(design, other)), position);
    }
    let stream = design.streams[first.stream].name.quoted();
    error.repair = format!("make both ends move the same number of tokens on {stream}");
    true
}

/// Whether the notes of `error` name the stream.
fn names(error: &Diagnostic, design: &Design, imbalance: &Imbalance) -> bool {
    let name = design.streams[imbalance.stream].name.quoted();
    error.notes.iter().any(|note| note.message.contains(&name))
}

fn disagreement(design: &Design, imbalance: &Imbalance) -> String {
    let end = |unit: Option<UnitId>, verb: &str, several: &str| match unit {
        Some(unit) => format!("{} {verb}s", design.units[unit].name.quoted()),
        None => format!("the {several} {verb}"),
    };
    format!(
        "{} {} on {}, but {} {}",
        end(imbalance.producer, "put", "writers"),
        counted(imbalance.puts, "token"),
        design.streams[imbalance.stream].name.quoted(),
        end(imbalance.consumer, "get", "readers"),
        grouped(imbalance.gets)
    )
}
