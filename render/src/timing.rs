//! The profile of a timed run, and the trade between storage and cycles.

use std::cmp::Reverse;

use allo_sim_driver::{ChainLink, ProfileReport, Report, ThroughputReport, UnitUse};
use allo_sim_ir::{counted, grouped};

use crate::table::Align::{Left, Right};
use crate::table::render;

const ROWS: usize = 12;

/// The profile of the longest call. An empty line follows it.
pub(crate) fn profile(report: &Report) -> String {
    let calls = report.calls.iter().enumerate();
    let profiled = calls.filter_map(|(index, it)| Some((index, it.cycles?, it.profile.as_ref()?)));
    let Some((index, cycles, profile)) = profiled.min_by_key(|it| Reverse(it.1)) else {
        return String::new();
    };
    let which = match report.calls.len() {
        1 => String::new(),
        _ => format!(" in call {index}, the longest"),
    };
    let mut text = match profile.bottleneck() {
        Some((unit, own)) => {
            let (own, all) = (grouped(own), counted(cycles, "cycle"));
            format!(
                "bottleneck: `{unit}` sets {own} of the {all}{which}\n{}\n",
                shallow(profile, cycles)
            )
        }
        None => format!("profile of {}{which}\n\n", counted(cycles, "cycle")),
    };
    if !profile.chain.is_empty() {
        let columns =
            [("chain of waits", Left), ("cycles", Right), ("times", Right), ("before", Left)];
        let rows = profile.chain.iter().take(ROWS);
        let rows =
            rows.map(|it| [it.unit.clone(), grouped(it.cycles), grouped(it.count), handoff(it)]);
        text += &render(columns, rows, profile.chain.len().saturating_sub(ROWS));
    }
    text + &units(profile) + &streams(profile, cycles)
}

pub(crate) fn trade(report: &ThroughputReport) -> String {
    let Some(fastest) = report.trade.last() else { return String::new() };
    let given = match report.given_cycles {
        Some(cycles) => format!("take {}", grouped(cycles)),
        None => "do not give the same outputs in good time".into(),
    };
    let text = format!(
        "  unbounded FIFOs take {}, and the given depths {given}\n\n",
        counted(fastest.cycles, "cycle")
    );
    let stride = report.trade.len().div_ceil(ROWS);
    let points = report.trade.iter().enumerate();
    let points = points.filter(|(index, _)| index % stride == 0 || index + 1 == report.trade.len());
    let rows = points.map(|(_, it)| {
        let slower = format!("{:.2}x", it.cycles as f64 / fastest.cycles.max(1) as f64);
        [grouped(it.bits), grouped(it.cycles), slower]
    });
    let rows: Vec<_> = rows.collect();
    let left_out = report.trade.len() - rows.len();
    let table =
        render([("storage bits", Right), ("cycles", Right), ("time", Right)], rows, left_out);
    text + table.trim_end() + "\n"
}

fn handoff(link: &ChainLink) -> String {
    let (waiter, stream) =
        (link.waiter.as_deref().unwrap_or_default(), link.stream.as_deref().unwrap_or_default());
    match link.gives {
        "token" => format!("`{waiter}` gets a token from `{stream}`"),
        "room" => format!("`{waiter}` finds room in `{stream}`"),
        "start" => format!("`{waiter}` starts"),
        _ if link.waiter.is_some() => format!("`{waiter}` goes on"),
        _ => "the call ends".into(),
    }
}

/// A line on the FIFO whose want of room costs the most, if that is much.
fn shallow(profile: &ProfileReport, cycles: u64) -> String {
    let rooms = profile.chain.iter().filter(|it| it.gives == "room");
    let repeated = rooms.filter(|it| it.count > 1 && 10 * it.cycles >= cycles);
    let Some(link) = repeated.max_by_key(|it| it.cycles) else { return String::new() };
    let (stream, times) = (link.stream.as_deref().unwrap_or_default(), counted(link.count, "time"));
    format!(
        "the chain waits {times} for room in `{stream}`: `allo-sim size --throughput` finds better depths\n"
    )
}

fn units(profile: &ProfileReport) -> String {
    let mut units: Vec<_> = profile.units.iter().collect();
    // The top is busy for as long as the units that it started are.
    units.drain(..usize::from(profile.units.len() > 1));
    let bottleneck = profile.bottleneck().map(|it| it.0);
    units.sort_by_key(|it| (Some(&*it.name) != bottleneck, Reverse(it.busy)));
    let rows =
        units.iter().take(ROWS).map(|&&UnitUse { ref name, busy, starved, blocked, idle }| {
            [name.clone(), grouped(busy), grouped(starved), grouped(blocked), grouped(idle)]
        });
    let columns =
        [("unit", Left), ("busy", Right), ("starved", Right), ("blocked", Right), ("idle", Right)];
    render(columns, rows, units.len().saturating_sub(ROWS))
}

fn streams(profile: &ProfileReport, cycles: u64) -> String {
    let mut streams: Vec<_> = profile.streams.iter().filter(|it| it.tokens > 0).collect();
    if streams.is_empty() {
        return String::new();
    }
    streams.sort_by_key(|it| Reverse(it.full));
    let share = |part: u64| format!("{:.0}%", 100.0 * part as f64 / cycles.max(1) as f64);
    let rows = streams.iter().take(ROWS).map(|it| {
        let (depth, peak, mean) =
            (it.depth.to_string(), it.peak.to_string(), format!("{:.1}", it.mean));
        [it.name.clone(), grouped(it.tokens), depth, peak, mean, share(it.full), share(it.empty)]
    });
    let numbers = ["tokens", "depth", "peak", "mean", "full", "empty"].map(|it| (it, Right));
    let columns =
        std::array::from_fn(|at| at.checked_sub(1).map_or(("stream", Left), |it| numbers[it]));
    render(columns, rows, streams.len().saturating_sub(ROWS))
}
