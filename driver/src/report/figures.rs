//! What a page draws, beyond a report's JSON: the netlist, and what happened on it in each call.

use std::cmp::Reverse;

use allo_sim_emit::shaped;
use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Port, Position, Storage, UnitId};
use allo_sim_testbench::{CallTimeline, UnitState};
use serde_json::{Value, json};

use super::place::{fill_locations, placed};
use super::{Figures, Report, Verdict};

/// The most cells that are put on a page. A cell is one bucket of one unit or stream.
const SHOWN_CELLS: usize = 1_200_000;
const SHOWN_CALLS: usize = 16;

impl Report {
    /// The JSON with the figures. Only some calls have those, and keep their profiles: the first that
    /// failed, then the longest. This form is private to the page.
    pub fn to_json_with_figures(&self) -> Value {
        let Figures { netlist, traffic, timelines } = &self.figures;
        let mut object = self.to_json();
        object["netlist"] = json!(netlist);
        fill_locations(&mut object["netlist"], &self.locations);
        object["proof"] = json!(self.proof.as_ref().map(|proof| &proof.summary));
        object["planned_calls"] = json!(self.planned_calls);

        let mut order: Vec<usize> = (0..self.calls.len()).collect();
        order.sort_by_key(|&index| match &self.calls[index] {
            _ if self.stuck.first().is_some_and(|cause| cause.call == index) => (0, Reverse(0)),
            call if call.verdict != Verdict::Finished => (1, Reverse(0)),
            call => (2, Reverse(call.cycles.unwrap_or(call.steps))),
        });
        object["first_call"] = json!(order.first());
        let mut cells = 0;
        for (rank, index) in order.into_iter().enumerate() {
            let call = &mut object["calls"][index];
            let is_shown = rank < SHOWN_CALLS && cells < SHOWN_CELLS;
            call["shown"] = json!(is_shown);
            if !is_shown {
                call["profile"] = Value::Null;
            } else if self.calls[index].cycles.is_none() {
                let traffic = traffic.get(&index).into_iter().flatten();
                call["traffic"] = traffic.map(|it| json!([it.tokens, it.held])).collect();
            } else if let Some(it) = timelines.get(&index) {
                let buckets = it.cycles.div_ceil(it.bucket_cycles) as usize;
                cells += buckets * (it.units.len() + it.streams.len());
                call["timeline"] = timeline(it);
            }
        }
        object
    }

    /// Keeps the netlist for the page. Variants differ only in the shapes of arrays, so the first stands for all.
    pub(crate) fn draw(&mut self, design: &Design) {
        self.figures.netlist.get_or_insert_with(|| netlist(design));
    }

    pub(crate) fn redraw(&mut self, design: &Design) {
        self.figures.netlist = Some(netlist(design));
    }
}

fn netlist(design: &Design) -> Value {
    let netlist = Netlist::of(design);
    let numbers = |units: &[UnitId]| units.iter().map(|it| it.as_u32()).collect::<Value>();
    let ends = |ends: &[(UnitId, Position)]| ends.iter().map(|it| it.0.as_u32()).collect::<Value>();
    let units = design.units.values().map(|it| {
        let parent = it.parent.map(UnitId::as_u32);
        let unit = json!({"name": it.name.short, "path": it.name.path, "parent": parent});
        placed(unit, it.position)
    });
    let streams = design.streams.iter().map(|(id, it)| {
        let stream = json!({
            "name": it.name.short,
            "token": shaped(it.element(), it.block.as_deref().unwrap_or_default()),
            "bits": it.bits(),
            "depth": it.depth,
            "from": ends(&netlist.streams[id].producers),
            "to": ends(&netlist.streams[id].consumers),
        });
        placed(stream, it.position)
    });
    let port = |ports: &[Port], prefix: &str, memory| {
        ports.iter().position(|it| it.memory == memory).map(|index| format!("{prefix}{index}"))
    };
    let arrays = design.memories.iter().filter_map(|(id, it)| {
        let uses = &netlist.memories[id];
        let key = port(&design.arguments, "arg", id).or(port(&design.results, "ret", id));
        let is_state = matches!(it.storage, Storage::Global { .. }) && !uses.writers.is_empty();
        (key.is_some() || is_state || uses.is_shared()).then(|| {
            json!({
                "name": it.name,
                "key": key,
                "type": shaped(it.element(), &it.shape),
                "writers": numbers(&uses.writers),
                "users": numbers(&uses.users),
            })
        })
    });
    json!({
        "units": units.collect::<Value>(),
        "streams": streams.collect::<Value>(),
        "arrays": arrays.collect::<Value>(),
    })
}

fn timeline(it: &CallTimeline) -> Value {
    let units = it.units.iter().map(|it| {
        let last = match it.last {
            UnitState::Idle => "idle",
            UnitState::Busy => "busy",
            UnitState::Starved => "starved",
            UnitState::Blocked => "blocked",
        };
        json!({"totals": it.totals, "buckets": digits(it.buckets.as_flattened()), "last": last})
    });
    let streams = it.streams.iter().map(|it| {
        let buckets = digits(it.buckets.as_flattened());
        json!({"tokens": it.tokens, "peak": it.peak, "buckets": buckets, "held": it.held})
    });
    json!({
        "cycles": it.cycles,
        "bucket_cycles": it.bucket_cycles,
        "parts": CallTimeline::PARTS,
        "units": units.collect::<Value>(),
        "streams": streams.collect::<Value>(),
    })
}

/// One digit for each share.
fn digits(shares: &[u8]) -> String {
    let radix = u32::from(CallTimeline::PARTS) + 1;
    shares.iter().filter_map(|&it| char::from_digit(it.into(), radix)).collect()
}
