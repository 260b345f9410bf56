//! Finds the depths with the least added storage at which every call finishes.
//!
//! In a design that only blocks, a deeper stream never does harm, and a deadlock stays until one of
//! the full streams in its root cause grows (Parks, "Bounded Scheduling of Process Networks"). So each
//! run that deadlocks proves a requirement. The search runs the cheapest depths that meet all those
//! known, until a run finishes: nothing cheaper can. Nothing is reported that was not run.

pub use throughput::{Point, Throughput, TimedWorkload, peak, size_for_throughput};

mod requirements;
mod search;
mod throughput;

use std::collections::BTreeMap;

use allo_sim_ir::{Code, Design, Diagnostic, Failure, StreamId, counted, listed};
use cranelift_entity::EntityRef;

use self::search::{Effort, Found, Search, work};
use crate::{Ending, Engine, Options, Outcome, Workload};

pub struct Sizing {
    /// `Finished` if the depths are a cure. Otherwise, how the run ends that depth cannot help.
    pub ending: Ending,
    /// By stream. Each that is above its floor was run at one less, and failed.
    pub depths: Vec<usize>,
    /// By stream: the most tokens that it held at these depths. Zero unless the workload records.
    pub peaks: Vec<usize>,
    /// Storage beyond the declared depths. Negative if shrinking saved some.
    pub added_bits: i128,
    /// No other depths need less storage. If false, only no single stream can be shallower.
    pub least: bool,
    /// How often the workload was run.
    pub runs: u64,
    /// The calls at these depths.
    pub calls: Vec<Outcome>,
    /// What the user should know besides the depths. Those of `calls` are not repeated.
    pub diagnostics: Vec<Diagnostic>,
}

/// No stream goes below its declared depth, unless `shrink` lets it go down to 1.
pub fn size(design: &Design, workload: &mut dyn Workload, shrink: bool) -> Result<Sizing, Failure> {
    let floor = design
        .streams
        .values()
        .map(|stream| if shrink { stream.depth.min(1) } else { stream.depth })
        .collect();
    let effort = Effort {
        cheapest_runs: 4000,
        cheapest_work: 2_000_000_000,
        all_work: None,
        stream_elements: 1 << 22,
        added_bytes: 1 << 30,
    };
    let Found { depths, calls, least, runs, .. } =
        Search::new(design, workload, None, floor, effort).run(None)?;
    let ending = Outcome::last_ending(&calls);
    let peak =
        |stream: StreamId| calls.iter().map(|call| call.record.peaks[stream]).max().unwrap_or(0);
    let mut diagnostics = Vec::new();
    if ending != Ending::Finished {
        diagnostics
            .extend((ending != Ending::Interrupted).then(|| no_cure(design, &depths, &calls)));
    } else {
        diagnostics.extend(arrays(design, &depths));
        if probes(design) {
            let message = "the design probes its streams, so these depths are shown to be enough only for the default order";
            diagnostics.push(Diagnostic::note(
                Code::SizedForOneOrder,
                message,
                "run them with `--explore N` to try other orders",
            ));
        } else if !least {
            let message = "no one stream can be shallower, but the search for a cheaper combination ran out of its budget";
            diagnostics.push(Diagnostic::note(
                Code::SizingNotLeast,
                message,
                "declare the depths that you are sure of, and size again",
            ));
        }
    }
    let (peaks, added_bits) =
        (design.streams.keys().map(peak).collect(), added_bits(design, &depths));
    Ok(Sizing {
        ending,
        depths,
        peaks,
        added_bits,
        least: least && !probes(design),
        runs,
        calls,
        diagnostics,
    })
}

/// A note that says whether depth cures a design whose last call has just ended as `stuck`, under
/// `options`. A report waits for it, so it may take only a little more work than that call did.
pub fn suggest_depths(
    design: &Design,
    workload: &mut dyn Workload,
    options: &Options,
    stuck: &Outcome,
) -> Result<Diagnostic, Failure> {
    let floor = design.streams.values().map(|stream| stream.depth).collect();
    let slowness = match options {
        Options { engine: Engine::Threads, .. } => 64,
        Options { seed: None, record: false, .. } => 1,
        _ => 8,
    };
    let all_work = 500_000_000 / slowness + 4 * work(design, stuck);
    let effort = Effort {
        cheapest_runs: 200,
        cheapest_work: all_work / 4 * 3,
        all_work: Some(all_work),
        stream_elements: 1 << 18,
        added_bytes: 1 << 28,
    };
    let Found { depths, calls, trimmed, .. } =
        Search::new(design, workload, options.seed, floor, effort).run(Some(stuck))?;
    if Outcome::last_ending(&calls) != Ending::Finished {
        return Ok(no_cure(design, &depths, &calls));
    }
    let changed: Vec<StreamId> = changed(design, &depths).collect();
    if changed.is_empty() {
        let message =
            "the same depths finished when they were run again, so the deadlock depends on timing";
        return Ok(Diagnostic::note(
            Code::DepthNoCure,
            message,
            "find an order that shows it with `--explore N`",
        ));
    }
    let cost = counted(added_bits(design, &depths) as u64, "bit");
    let message =
        format!("depth cures it: every call was run to its end with {cost} of added storage");
    let flags: Vec<String> = changed
        .iter()
        .map(|&id| format!("--depth {}={}", design.streams[id].name, depths[id.index()]))
        .collect();
    let mut note = Diagnostic::note(Code::DepthCure, message, flags.join(" "));
    if !trimmed {
        note = note.with_note("less may do: `allo-sim size` finds the least depths", None);
    }
    let leftovers = calls
        .iter()
        .flat_map(|call| &call.diagnostics)
        .filter(|it| it.code == Code::LeftoverTokens);
    for warning in leftovers
        .filter(|it| changed.iter().any(|&id| Some(design.streams[id].position) == it.position))
        .take(1)
    {
        note = note.with_note(format!("that only hides it: {}", warning.message), warning.position);
    }
    Ok(note)
}

fn no_cure(design: &Design, depths: &[usize], calls: &[Outcome]) -> Diagnostic {
    let (ending, last) = (Outcome::last_ending(calls), calls.last());
    let changed: Vec<StreamId> = changed(design, depths)
        .filter(|id| depths[id.index()] > design.streams[*id].depth)
        .collect();
    let tried = listed(
        changed.iter().map(|&id| format!("{}={}", design.streams[id].name, depths[id.index()])),
    );
    let is_short = last.is_some_and(|call| {
        !call.shortages.is_empty() && call.shortages.iter().all(|it| !it.is_empty())
    });
    let message = match ending {
        Ending::Interrupted => "the search for depths that cure it was interrupted".into(),
        Ending::OutOfSteps if !changed.is_empty() => {
            format!(
                "no cure by depth was found: with {tried} the run gets further, and then runs out of steps"
            )
        }
        Ending::OutOfSteps => "no cure by depth was found: the run is out of steps".into(),
        _ if is_short => format!(
            "no cure by depth was found: with {tried} the run still {} on a full stream",
            ending.phrase()
        ),
        _ if probes(design) => format!(
            "no cure by depth was found: the run still {}, and no stream is short of room",
            ending.phrase()
        ),
        _ if changed.is_empty() => format!(
            "depth cannot cure it: the run {} for a reason other than a full stream",
            ending.phrase()
        ),
        _ => format!(
            "depth alone cannot cure it: with {tried} the run gets further, and then {}",
            ending.phrase()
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
    let note = Diagnostic::note(Code::DepthNoCure, message, repair);
    let later = last.filter(|_| !changed.is_empty() && ending != Ending::OutOfSteps);
    let later = later.and_then(|call| call.diagnostics.first());
    later
        .into_iter()
        .fold(note, |note, later| note.with_note(later.message.clone(), later.position))
}

/// Allo declares one depth for a whole array of streams, so say which that must be.
fn arrays(design: &Design, depths: &[usize]) -> impl Iterator<Item = Diagnostic> {
    let mut arrays = BTreeMap::<&str, Vec<StreamId>>::new();
    for (id, stream) in &design.streams {
        stream.array().into_iter().for_each(|array| arrays.entry(array).or_default().push(id));
    }
    arrays.into_iter().filter_map(move |(array, members)| {
        let (depth, first) =
            (members.iter().map(|id| depths[id.index()]).max()?, &design.streams[members[0]]);
        let message = format!(
            "the deepest of the {} streams of the array `{array}` needs depth {depth}",
            members.len()
        );
        let note = Diagnostic::note(
            Code::ArrayDepth,
            message,
            format!("declare `{array}` with depth {depth}"),
        );
        (members.len() > 1 && depth != first.depth).then(|| note.at(first.position))
    })
}

fn changed(design: &Design, depths: &[usize]) -> impl Iterator<Item = StreamId> {
    design
        .streams
        .iter()
        .filter(|(id, stream)| depths[id.index()] != stream.depth)
        .map(|(id, _)| id)
}

fn added_bits(design: &Design, depths: &[usize]) -> i128 {
    let added = |(stream, &depth): (&allo_sim_ir::Stream, &usize)| {
        (depth as i128 - stream.depth as i128) * stream.bits() as i128
    };
    design.streams.values().zip(depths).map(added).sum()
}

fn probes(design: &Design) -> bool {
    allo_sim_ir::analysis::Netlist::of(design).probes()
}
