//! Reports and values, as plain Python data.

use allo_sim::embed::Described;
use allo_sim_driver::Report;
use allo_sim_ir::Data;
use allo_sim_testbench::{Role, Slot};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The JSON, the diagnostics and the summary as the command prints them, and each call's outputs.
#[derive(IntoPyObject)]
pub(crate) struct Told(String, String, String, Vec<Vec<Output>>);

/// The index of a slot that a call wrote, its contents and its shape.
pub(crate) type Output = (usize, Py<PyBytes>, Vec<usize>);

impl Told {
    pub(crate) fn of(py: Python<'_>, report: &Report) -> Self {
        let calls = report.calls.iter().map(|call| call.values.iter().map(|it| (&it.0, &it.1)));
        let mut calls: Vec<Vec<Output>> = calls.map(|values| outputs(py, values)).collect();
        for outputs in &mut calls {
            outputs.retain(|(index, ..)| !report.unknown_outputs().contains(index));
        }
        Self::new(Described::of(report), calls)
    }

    pub(crate) fn new(described: Described, calls: Vec<Vec<Output>>) -> Self {
        Self(described.json.to_string(), described.diagnostics, described.summary, calls)
    }
}

pub(crate) fn outputs<'a>(
    py: Python<'_>,
    values: impl Iterator<Item = (&'a Slot, &'a Data)>,
) -> Vec<Output> {
    let output = |(index, (slot, data)): (usize, (&Slot, &Data))| {
        matches!(slot.role, Role::WrittenArray | Role::Result).then(|| {
            let shape = slot.shape.iter().flatten().copied().collect();
            (index, PyBytes::new(py, data.bytes()).unbind(), shape)
        })
    };
    values.enumerate().filter_map(output).collect()
}
