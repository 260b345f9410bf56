//! The native part of the Python package. It moves bytes and reports, and knows nothing of numpy.
//! `allo_sim/_native.pyi` describes it for Python.
#![doc(hidden)]

mod numbers;
mod report;
mod session;
mod signals;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use allo_sim_driver::{Held, Report};
use allo_sim_ir::{Code, Diagnostic, Failure};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::report::Told;
use crate::signals::Signals;

type Files = BTreeMap<PathBuf, PyBackedBytes>;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<numbers::Narrow>()?;
    module.add_class::<session::Session>()?;
    module.add_function(wrap_pyfunction!(session::open, module)?)?;
    module.add_function(wrap_pyfunction!(perform, module)?)?;
    module.add_function(wrap_pyfunction!(mutate, module)?)?;
    module.add_function(wrap_pyfunction!(bad_argument, module)?)?;
    module.add_function(wrap_pyfunction!(unfit_value, module)?)?;
    module.add_function(wrap_pyfunction!(lost_task, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}

#[pyfunction]
fn perform(py: Python<'_>, words: Vec<String>, files: Files) -> PyResult<Told> {
    let (signals, progress) = Signals::new();
    let report =
        py.detach(|| signals.heed(|| allo_sim::embed::perform(&words, held(&files), &progress)))?;
    Ok(Told::of(py, &report))
}

#[pyfunction]
fn mutate(
    py: Python<'_>,
    words: Vec<String>,
    parts: Vec<String>,
) -> PyResult<(Told, Option<String>)> {
    let signals = Signals::default();
    let campaign = || allo_sim::embed::mutate(&words, parts, &|| signals.ask());
    let (described, results) = py.detach(|| signals.heed(campaign))?;
    Ok((Told::new(described, Vec::new()), results))
}

#[pyfunction]
fn bad_argument(py: Python<'_>, message: String, repair: String) -> Told {
    Told::of(py, &Report::failed(Diagnostic::error(Code::BadArgument, message, repair).invalid()))
}

#[pyfunction]
fn unfit_value(py: Python<'_>, message: String, repair: String) -> Told {
    Told::of(
        py,
        &Report::failed(Diagnostic::error(Code::ValueDoesNotFit, message, repair).invalid()),
    )
}

#[pyfunction]
fn lost_task(py: Python<'_>, reason: String) -> Told {
    Told::of(py, &Report::failed(Failure::Internal(reason)))
}

#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| allo_sim::main(words))
}

fn held(files: &Files) -> Held {
    files.iter().map(|(name, bytes)| (name.clone(), bytes[..].into())).collect()
}
