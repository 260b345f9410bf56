//! Finds the depths with the least added storage at which every call finishes, untimed and in hardware.
//!
//! In a design that only blocks, a deeper stream never does harm, and a deadlock stays until one of
//! the full streams in its root cause grows (Parks, "Bounded Scheduling of Process Networks"). So each
//! run that deadlocks proves a requirement. The search runs the cheapest depths that meet all those
//! known, until a run finishes: nothing cheaper can. Nothing is reported that was not run.

pub use hardware::{CycleCost, InHardware, TimedWorkload, far_deeper};
pub use throughput::{Point, Throughput, peak, size_for_throughput};

mod hardware;
mod parts;
mod requirements;
mod search;
mod throughput;

use std::collections::BTreeMap;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Design, Diagnostic, Failure, Stream, StreamId, counted, listed};

use self::parts::search_by_parts;
use self::search::{Effort, Found, search, work};
use crate::blocks::cyclic_blocks;
use crate::{Ending, Engine, Options, Outcome, Setting, Workload};

const NOT_FOUND: &str = "no cure by depth was found";
/// A run may show the deadlock of only one block. From so many on, a recording costs less than those runs.
const MANY_BLOCKS: usize = 8;

pub struct Sizing {
    /// `Finished` if the calls finish untimed at these depths. Otherwise, how the run ends that depth cannot help.
    pub ending: Ending,
    /// By stream. Each that is above its floor was run at one less, and failed.
    pub depths: Vec<usize>,
    /// By stream: the most tokens that it held at these depths. Zero unless the workload records.
    pub peaks: Vec<usize>,
    pub hardware: InHardware,
    /// No other depths need less storage. If false, only no single stream can be shallower.
    pub least: bool,
    /// How often the workload was run.
    pub runs: u64,
    /// The calls at these depths.
    pub calls: Vec<Outcome>,
    /// What the user should know besides the depths. Those of `calls` are not repeated.
    pub diagnostics: Vec<Diagnostic>,
}

/// No stream goes below its declared depth, unless `shrink` lets it go down to 1. If `hardware` has a
/// recording of the calls, the trials re-time them, and `workload` is run only at the depths that are found.
pub fn size(
    design: &Design,
    workload: &mut dyn Workload,
    hardware: &mut dyn TimedWorkload,
    shrink: bool,
) -> Result<Sizing, Failure> {
    let floor = |stream: &Stream| if shrink { stream.depth.min(1) } else { stream.depth };
    let floor: Vec<usize> = design.streams.values().map(floor).collect();
    let effort = Effort {
        cheapest_runs: 4000,
        cheapest_work: 2_000_000_000,
        all_work: None,
        stream_elements: 1 << 22,
        added_bytes: 1 << 30,
    };
    let by_parts = search_by_parts(design, workload, hardware, &floor, effort)?;
    let Found { depths, calls, least, runs, hardware, .. } = match by_parts {
        Some(found) => found,
        None => search(design, workload, hardware, None, floor, effort, None)?,
    };
    let ending = Outcome::last_ending(&calls);
    let peak =
        |stream: StreamId| calls.iter().map(|call| call.record.peaks[stream]).max().unwrap_or(0);
    let (mut diagnostics, probes) = (Vec::new(), probes(design));
    if matches!(hardware, InHardware::Stops(_)) {
        diagnostics.extend(untimed_cure(design, &depths));
    } else if ending == Ending::Finished {
        diagnostics.extend(arrays(design, &depths));
        if probes {
            let message = "the design probes its streams, so these depths are shown to be enough only for the default order";
            let repair = "run them with `--explore N` to try other orders";
            diagnostics.push(Diagnostic::note(Code::SizedForOneOrder, message, repair));
        } else if !least {
            let message = "no one stream can be shallower, but the search for a cheaper combination ran out of its budget";
            let repair = "declare the depths that you are sure of, and size again";
            diagnostics.push(Diagnostic::note(Code::SizingNotLeast, message, repair));
        }
    } else if ending != Ending::Interrupted {
        diagnostics.push(no_cure(design, &depths, &calls));
    }
    let peaks = design.streams.keys().map(peak).collect();
    Ok(Sizing {
        ending,
        depths,
        peaks,
        hardware,
        least: least && !probes,
        runs,
        calls,
        diagnostics,
    })
}

/// A note that says whether depth cures a design whose call `last` has just been made under `options`. That
/// call deadlocked, or else only its hardware did. A report waits for the note, so the search may take only
/// a little more work than the call.
pub fn suggest_depths(
    design: &Design,
    workload: &mut dyn Workload,
    hardware: &mut dyn TimedWorkload,
    options: &Options,
    last: &Outcome,
) -> Result<Diagnostic, Failure> {
    let floor = Setting::of(design, None).depths;
    let slowness = match options {
        Options { engine: Engine::Threads, .. } => 64,
        Options { seed: None, record: false, .. } => 1,
        _ => 8,
    };
    let all_work = 500_000_000 / slowness + 4 * work(design, last);
    let effort = Effort {
        cheapest_runs: 200,
        cheapest_work: all_work / 4 * 3,
        all_work: Some(all_work),
        stream_elements: 1 << 18,
        added_bytes: 1 << 28,
    };
    let stuck = Some(last).filter(|it| it.ending != Ending::Finished);
    let by_parts = match cyclic_blocks(design, &Netlist::of(design)).len() {
        MANY_BLOCKS.. => search_by_parts(design, workload, hardware, &floor, effort)?,
        _ => None,
    };
    let Found { depths, calls, trimmed, hardware, .. } = match by_parts {
        Some(found) => found,
        None => search(design, workload, hardware, options.seed, floor, effort, stuck)?,
    };
    if Outcome::last_ending(&calls) != Ending::Finished {
        return Ok(no_cure(design, &depths, &calls));
    }
    let deepened = deepened(design, &depths);
    if deepened.is_empty() && stuck.is_none() {
        let repair = "`allo-sim size` makes a longer search";
        return Ok(Diagnostic::note(Code::DepthNoCure, NOT_FOUND, repair));
    }
    if deepened.is_empty() {
        let message =
            "the same depths finished when they were run again, so the deadlock depends on timing";
        let repair = "find an order that shows it with `--explore N`";
        return Ok(Diagnostic::note(Code::DepthNoCure, message, repair));
    }
    let added = deepened.iter().map(|&(it, depth)| (depth - it.depth) as u64 * it.bits());
    let cost = counted(added.sum(), "bit");
    let message =
        format!("depth cures it: every call was run to its end with {cost} of added storage");
    let mut note = Diagnostic::note(Code::DepthCure, message, flags(&deepened));
    match hardware {
        InHardware::Finishes(cost) => note.add_note(cost.to_string(), None),
        InHardware::Stops(ending) if ending.is_hang() => {
            let fact = "the hardware hangs even so, and no depths were found that cure that: \
                        `run --timed` at these depths says why";
            note.add_note(fact, None);
        }
        InHardware::Stops(_) => note
            .add_note("the hardware may need more: `allo-sim size` runs that to its end too", None),
        InHardware::Missing(_) | InHardware::Untried => {
            note.add_note("the design has no schedule, so these depths were only run untimed", None)
        }
    }
    if !trimmed {
        note.add_note("less may do: `allo-sim size` finds the least depths", None);
    }
    let is_hidden = |warning: &&Diagnostic| {
        warning.code == Code::LeftoverTokens
            && deepened.iter().any(|(stream, _)| Some(stream.position) == warning.position)
    };
    if let Some(warning) = calls.iter().flat_map(|call| &call.diagnostics).find(is_hidden) {
        note.add_note(format!("that only hides it: {}", warning.message), warning.position);
    }
    Ok(note)
}

fn no_cure(design: &Design, depths: &[usize], calls: &[Outcome]) -> Diagnostic {
    let (ending, last) = (Outcome::last_ending(calls), calls.last());
    let (changed, ends) = (deepened(design, depths), ending.phrase());
    let tried = listed(changed.iter().map(|(stream, depth)| format!("{}={depth}", stream.name)));
    let is_short = last.is_some_and(|call| {
        !call.shortages.is_empty() && call.shortages.iter().all(|it| !it.is_empty())
    });
    let message = match ending {
        Ending::Interrupted => "the search for depths that cure it was interrupted".into(),
        Ending::OutOfSteps if !changed.is_empty() => {
            format!("{NOT_FOUND}: with {tried} the run gets further, and then {ends}")
        }
        Ending::OutOfSteps => format!("{NOT_FOUND}: the run is out of steps"),
        _ if is_short => format!("{NOT_FOUND}: with {tried} the run still {ends} on a full stream"),
        _ if probes(design) => {
            format!("{NOT_FOUND}: the run still {ends}, and no stream is short of room")
        }
        _ if changed.is_empty() => {
            format!("depth cannot cure it: the run {ends} for a reason other than a full stream")
        }
        _ => format!(
            "depth alone cannot cure it: with {tried} the run gets further, and then {ends}"
        ),
    };
    let repair = match ending {
        Ending::Interrupted => "`allo-sim size` makes the same search",
        Ending::OutOfSteps => {
            "let `allo-sim size` go on with the search, and raise its `--max-steps` if it needs more"
        }
        _ if is_short => {
            "the search stopped at its limit, which is higher in `allo-sim size`; check that the producer ever stops"
        }
        _ => "change the order or the number of the stream operations",
    };
    let mut note = Diagnostic::note(Code::DepthNoCure, message, repair);
    let later = last.filter(|_| !changed.is_empty() && ending != Ending::OutOfSteps);
    if let Some(later) = later.and_then(|call| call.diagnostics.first()) {
        note.add_note(later.message.clone(), later.position);
    }
    note
}

/// The note for `depths` at which the calls finish, but only untimed.
fn untimed_cure(design: &Design, depths: &[usize]) -> Option<Diagnostic> {
    let deepened = deepened(design, depths);
    let message =
        format!("{NOT_FOUND} for the hardware, though deeper FIFOs let the calls finish untimed");
    let repair = format!(
        "the hardware was run with {}; repair what stops it, and size again",
        flags(&deepened)
    );
    (!deepened.is_empty()).then(|| Diagnostic::note(Code::DepthNoCure, message, repair))
}

fn flags(deepened: &[(&Stream, usize)]) -> String {
    let flags = deepened.iter().map(|(stream, depth)| format!("--depth {}={depth}", stream.name));
    flags.collect::<Vec<_>>().join(" ")
}

/// Allo declares one depth for a whole array of streams, so say which that must be.
fn arrays(design: &Design, depths: &[usize]) -> impl Iterator<Item = Diagnostic> {
    let mut arrays = BTreeMap::<&str, Vec<(&Stream, usize)>>::new();
    for (stream, &depth) in design.streams.values().zip(depths) {
        if let Some(array) = stream.array() {
            arrays.entry(array).or_default().push((stream, depth));
        }
    }
    arrays.into_iter().filter_map(|(array, members)| {
        let (first, count) = (members[0].0, members.len());
        let depth = members.iter().map(|&(_, depth)| depth).max()?;
        let message = format!(
            "the deepest of the {count} streams of the array `{array}` needs depth {depth}"
        );
        let repair = format!("declare `{array}` with depth {depth}");
        let note = Diagnostic::note(Code::ArrayDepth, message, repair).at(first.position);
        (count > 1 && depth != first.depth).then_some(note)
    })
}

/// The streams that `depths` make deeper than they are declared, each with its depth.
fn deepened<'a>(design: &'a Design, depths: &[usize]) -> Vec<(&'a Stream, usize)> {
    let streams = design.streams.values().zip(depths.iter().copied());
    streams.filter(|&(stream, depth)| depth > stream.depth).collect()
}

fn probes(design: &Design) -> bool {
    Netlist::of(design).probes()
}
