//! Reports and values, as plain Python data.

use allo_sim_driver::Report;
use allo_sim_ir::Data;
use allo_sim_render::text::unstyled;
use allo_sim_render::{diagnostics, summary};
use allo_sim_testbench::{Role, Slot};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::Value;

use crate::inputs::Port;

/// A report as the command prints it, and each call's outputs.
#[derive(IntoPyObject)]
pub(crate) struct RawReport {
    json: String,
    diagnostics: String,
    summary: String,
    outputs: Vec<Vec<Output>>,
    /// The arguments of each call that `fuzz` found.
    witness: Vec<Vec<Output>>,
    /// The arrays that each call recorded, each with its own description.
    recorded: Vec<Vec<Described>>,
}

/// The index of a slot that a call wrote, its contents and its shape.
pub(crate) type Output = (usize, Py<PyBytes>, Vec<usize>);

type Described = (Port, Py<PyBytes>, Vec<usize>);

impl RawReport {
    pub(crate) fn of(py: Python<'_>, report: &Report) -> Self {
        let mut raw = Self::new(report, &report.to_json(), &summary::of_one(report, None));
        for call in &report.calls {
            let mut outputs = outputs(py, call.values.iter().map(|(slot, data)| (slot, data)));
            outputs.retain(|(index, ..)| !report.unknown_outputs().contains(index));
            raw.outputs.push(outputs);
            let described = |(slot, data): &(Slot, Data)| {
                let (_, bytes, shape) = contents(py, 0, slot, data);
                (Port::of_slot(slot), bytes, shape)
            };
            raw.recorded.push(call.recorded.iter().map(described).collect());
        }
        for call in report.fuzzed.iter().flat_map(|fuzzed| &fuzzed.calls) {
            let arguments = call
                .iter()
                .enumerate()
                .map(|(index, (slot, data))| contents(py, index, slot, data));
            raw.witness.push(arguments.collect());
        }
        raw
    }

    pub(crate) fn new(report: &Report, json: &Value, summary: &str) -> Self {
        Self {
            json: json.to_string(),
            diagnostics: diagnostics::plain(report),
            summary: unstyled(summary),
            outputs: Vec::new(),
            witness: Vec::new(),
            recorded: Vec::new(),
        }
    }
}

pub(crate) fn outputs<'a>(
    py: Python<'_>,
    values: impl Iterator<Item = (&'a Slot, &'a Data)>,
) -> Vec<Output> {
    let output = |(index, (slot, data)): (usize, (&Slot, &Data))| {
        matches!(slot.role, Role::WrittenArray | Role::Result)
            .then(|| contents(py, index, slot, data))
    };
    values.enumerate().filter_map(output).collect()
}

fn contents(py: Python<'_>, index: usize, slot: &Slot, data: &Data) -> Output {
    let shape = slot.shape.iter().flatten().copied().collect();
    (index, PyBytes::new(py, data.bytes()).unbind(), shape)
}
