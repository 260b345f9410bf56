//! The coverage that modules add up, for Python.

use std::path::PathBuf;
use std::sync::Arc;

use allo_sim_driver::{self as driver, Content, Report};
use allo_sim_host::files::write_whole;
use allo_sim_render::coverage::{lcov, totals};
use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::report::RawReport;

#[pyclass(frozen, module = "allo_sim._native")]
#[derive(Default)]
pub(crate) struct Coverage(pub(crate) Arc<Mutex<driver::Coverage>>);

#[pymethods]
impl Coverage {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn to_json(&self) -> String {
        serde_json::json!(*self.0.lock()).to_string()
    }

    fn add_json(&self, json: &str) -> PyResult<()> {
        let other =
            serde_json::from_str(json).map_err(|it| PyValueError::new_err(it.to_string()))?;
        self.0.lock().add(other);
        Ok(())
    }

    fn files(&self) -> Vec<String> {
        self.0.lock().0.keys().cloned().collect()
    }

    fn remove(&self, file: &str) {
        self.0.lock().0.remove(file);
    }

    fn totals(&self) -> String {
        totals(&self.0.lock())
    }

    #[staticmethod]
    fn check_path(py: Python<'_>, path: PathBuf) -> Option<RawReport> {
        let failure = Content::check_outputs(&[], &[(path, Content::LCOV)]).err()?;
        Some(RawReport::of(py, &Report::failed(failure)))
    }

    fn write(&self, py: Python<'_>, path: PathBuf) -> Option<RawReport> {
        let failure = write_whole(&path, lcov(&self.0.lock()).as_bytes()).err()?;
        Some(RawReport::of(py, &Report::failed(failure)))
    }
}
