//! The diagnostics of tokens that outlast their region, and for the harm that they may do later.

use allo_sim_ir::{Code, Diagnostic, Note, Stream, StreamId, UnitId, counted};

use super::StopState;
use crate::Ending;
use crate::network::Counts;
use crate::plan::Plan;

/// Returns a warning for each stream that still held tokens when its region ended.
pub(super) fn warnings(plan: &Plan, stopped: &StopState) -> Vec<Diagnostic> {
    let warn = |(id, &at_end): (StreamId, &Counts)| {
        let on_entry = stopped.log.stale.get(&id).copied();
        let is_left = stopped.ending == Ending::Finished && at_end.held() > 0;
        let on_entry = on_entry.filter(|&counts| !is_inherited(stopped, id, counts));
        let counts = on_entry.or(is_left.then_some(at_end))?;
        let did = |unit: Option<UnitId>, verb: &str, count: u64| match unit {
            Some(unit) => format!("`{}` {verb} {count}", plan.design.units[unit].name),
            None => "no unit reads it".to_owned(),
        };
        let put =
            did(stopped.waits.producer(&plan.netlist, id), "put", stopped.log.puts(id, counts));
        let got = did(stopped.waits.consumer(&plan.netlist, id), "got", counts.gets);
        let details = format!(": {put}, and {got}");
        Some(leftover_tokens(&plan.design.streams[id], counts.held(), &details))
    };
    stopped.streams.iter().filter_map(warn).collect()
}

/// Returns a note for each stream whose region began with old tokens, if those were got or took the last
/// room.
pub(super) fn causes(plan: &Plan, stopped: &StopState) -> Vec<Note> {
    let cause = |(&id, &on_entry): (&StreamId, &Counts)| {
        let (stream, at_end) = (&plan.design.streams[id], stopped.streams[id]);
        let effect = if at_end.gets > on_entry.gets {
            "its reader got that first"
        } else if at_end.held() >= plan.depths[id] {
            "that takes up its room"
        } else {
            return None;
        };
        let earlier =
            if is_inherited(stopped, id, on_entry) { "call" } else { "entry to its region" };
        let tokens = counted(on_entry.held() as u64, "token");
        let message = format!(
            "a likely cause: `{}` still held {tokens} from an earlier {earlier}, and {effect}",
            stream.name
        );
        Some(Note { message, position: Some(stream.position) })
    };
    stopped.log.stale.iter().filter_map(cause).collect()
}

pub(crate) fn leftover_tokens(stream: &Stream, tokens: usize, details: &str) -> Diagnostic {
    let (tokens, name) = (counted(tokens as u64, "token"), &stream.name);
    let message = format!("{tokens} left in `{name}` when its region ended{details}");
    let repair = "make both ends move the same number of tokens: as in hardware, the next call or \
                  entry to the region reads what is left";
    Diagnostic::warning(Code::LeftoverTokens, message, repair).at(stream.position)
}

/// Whether this call had not yet touched the stream.
fn is_inherited(stopped: &StopState, stream: StreamId, counts: Counts) -> bool {
    stopped.log.puts(stream, counts) == 0 && counts.gets == 0
}
