//! A compiled design, called with the bytes of its arguments.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_commands::{Action, RunArgs, Task};
use allo_sim_driver as driver;
use allo_sim_mlir::{Parameter, Signature};
use allo_sim_render::text::printable;
use allo_sim_testbench::Tensor;
use parking_lot::ReentrantMutex;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::commands::prepare;
use crate::coverage::Coverage;
use crate::inputs::{Design, Port, data};
use crate::report::{Output, RawReport, outputs};
use crate::signals::Signals;

/// The fields of a [`driver::State`].
type State = (BTreeMap<String, Vec<u8>>, BTreeMap<u32, Vec<Vec<u8>>>);

/// Calls from several threads take turns.
#[pyclass(frozen, module = "allo_sim._native")]
pub(crate) struct Session {
    /// Only a signal handler can enter twice, and it must get an error, not wait for itself.
    session: ReentrantMutex<RefCell<driver::Session>>,
    signature: Signature,
    signals: Arc<Signals>,
}

#[pyfunction]
pub(crate) fn open(
    py: Python<'_>,
    design: Design,
    options: &str,
    coverage: Option<&Coverage>,
) -> (Option<Session>, RawReport) {
    let (signals, progress) = Signals::new();
    let (session, report) = match design.job().and_then(|job| prepare::<RunArgs>(job, options)) {
        Ok((Task { job, action: Action::Run(options) }, _)) => {
            let coverage = coverage.map(|total| Arc::clone(&total.0));
            let measures = driver::Measures { overflow: options.overflow, coverage };
            py.detach(|| driver::Session::open(job, options.engine, measures, progress))
        }
        Ok(_) => unreachable!("the options of `run` make a run"),
        Err(failure) => (None, driver::Report::failed(failure)),
    };
    let session = session.map(|session| Session {
        signature: session.signature().clone(),
        session: ReentrantMutex::new(RefCell::new(session)),
        signals,
    });
    (session, RawReport::of(py, &report))
}

#[pymethods]
impl Session {
    fn signature(&self) -> (&str, Vec<Port>, Vec<Port>) {
        let ports = |prefix: &str, parameters: &[Parameter]| {
            let parameters = parameters.iter().enumerate();
            parameters.map(|(k, parameter)| Port::new(format!("{prefix}{k}"), parameter)).collect()
        };
        let Signature { top, arguments, results } = &self.signature;
        (top, ports("arg", arguments), ports("ret", results))
    }

    fn call(
        &self,
        py: Python<'_>,
        arguments: Vec<PyBackedBytes>,
        shapes: Option<Vec<Vec<usize>>>,
    ) -> PyResult<(Option<Vec<Output>>, String, Option<RawReport>)> {
        let mut shapes = shapes.into_iter().flatten();
        let tensors = self.signature.arguments.iter().zip(&arguments);
        let tensors = tensors.map(|(parameter, bytes)| tensor(parameter, bytes, shapes.next()));
        let tensors = tensors.collect::<PyResult<_>>()?;
        let called = self.with(py, |session| session.call(tensors));
        // A signal's handler may raise just as the call finishes, and then its outputs are lost.
        if called.is_err() {
            self.abandon(py)?;
        }
        Ok(match called? {
            Ok(driver::Called { slots, values, printed, report }) => (
                Some(outputs(py, slots.iter().zip(&values))),
                printable(&printed),
                report.map(|report| RawReport::of(py, &report)),
            ),
            Err(report) => {
                let printed = report.calls.first().map_or("", |call| &call.printed);
                (None, printable(printed), Some(RawReport::of(py, &report)))
            }
        })
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, driver::Session::reset)
    }

    fn needs_reset(&self, py: Python<'_>) -> PyResult<bool> {
        self.with(py, |session| session.needs_reset())
    }

    fn abandon(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, driver::Session::abandon)
    }

    fn save(&self, py: Python<'_>) -> PyResult<(Option<State>, bool)> {
        self.with(py, |session| {
            (session.save().map(|state| (state.globals, state.tokens)), session.needs_reset())
        })
    }

    fn restore(&self, py: Python<'_>, state: State) -> PyResult<()> {
        let (globals, tokens) = state;
        self.with(py, |session| session.restore(driver::State { globals, tokens }))
    }
}

impl Session {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut driver::Session) -> T + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            let session = self.session.lock();
            let busy = |_| PyRuntimeError::new_err("the module is in the middle of a call");
            let mut session = session.try_borrow_mut().map_err(busy)?;
            self.signals.heed(|| work(&mut session))
        })
    }
}

fn tensor(parameter: &Parameter, bytes: &[u8], shape: Option<Vec<usize>>) -> PyResult<Tensor> {
    let shape = shape.unwrap_or_else(|| parameter.shape.iter().flatten().copied().collect());
    let unfilled = || PyValueError::new_err("an argument's bytes do not fill its shape");
    Ok(Tensor { data: data(parameter.element, &shape, bytes).ok_or_else(unfilled)?, shape })
}
