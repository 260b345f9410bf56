//! The native part of the Python package. It moves bytes and reports, and knows nothing of numpy.
//! `allo_sim/_native.pyi` describes it for Python.
#![doc(hidden)]

mod commands;
mod coverage;
mod inputs;
mod numbers;
mod report;
mod session;
mod signals;

use std::ffi::OsString;

use allo_sim_driver::Report;
use allo_sim_ir::{Code, Diagnostic, Failure};
use pyo3::prelude::*;

use crate::report::RawReport;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<coverage::Coverage>()?;
    module.add_class::<numbers::Narrow>()?;
    module.add_class::<session::Session>()?;
    module.add_function(wrap_pyfunction!(session::open, module)?)?;
    module.add_function(wrap_pyfunction!(commands::perform, module)?)?;
    module.add_function(wrap_pyfunction!(commands::mutate, module)?)?;
    module.add_function(wrap_pyfunction!(commands::to_toml, module)?)?;
    module.add_function(wrap_pyfunction!(invalid, module)?)?;
    module.add_function(wrap_pyfunction!(lost_task, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}

#[pyfunction]
fn invalid(py: Python<'_>, code: &str, message: String, repair: String) -> RawReport {
    let code = Code::named(code).expect("the package gives only codes that exist");
    RawReport::of(py, &Report::failed(Diagnostic::error(code, message, repair).invalid()))
}

#[pyfunction]
fn lost_task(py: Python<'_>, reason: String) -> RawReport {
    RawReport::of(py, &Report::failed(Failure::Internal(reason)))
}

#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| allo_sim::main(words))
}
