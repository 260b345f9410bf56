//! Makes calls again on an instrumented design, which keeps a state of its own from call to call.

use std::path::PathBuf;
use std::sync::Arc;

use allo_sim_ir::transform::blank_gauges;
use allo_sim_ir::{Code, Data, Design, Failure, SourceMap};
use allo_sim_mlir::Module;
use allo_sim_sim::{Control, Engine, Options, Outcome, Simulator, State};

use crate::elaborate::Variant;
use crate::{Job, Progress, Report};

/// How many sets of shapes stay compiled.
const BUILDS_KEPT: usize = 16;

/// A design that has been accepted, and how to run it.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(super) path: PathBuf,
    pub(super) text: Arc<String>,
    pub(super) locations: SourceMap,
    pub(super) allows_overflow: bool,
    top: String,
    options: Options,
    control: Arc<Control>,
}

/// Lowers a module for its top and one variant, and instruments it.
type Instrument<S> = fn(&Module, &str, &Variant) -> Result<(Design, S), Failure>;

pub(super) struct Rerun<S> {
    pub(super) subject: Subject,
    instrument: Instrument<S>,
    /// In the order of their last use. The last one holds the state.
    builds: Vec<Build<S>>,
    /// What replaces that state before the next call.
    restored: Option<State>,
}

pub(super) struct Build<S> {
    pub(super) design: Arc<Design>,
    pub(super) sensors: S,
    /// The design of the variant that it stands for.
    plain: Arc<Design>,
    simulator: Simulator,
}

impl Subject {
    /// `report` is one that has the design's text.
    pub(crate) fn new(job: &Job, engine: &Options, progress: &Progress, report: &Report) -> Self {
        let options = Options {
            // One order on one thread makes counts repeatable, and gives "first" a meaning.
            engine: Engine::Fast,
            workers: 1,
            seed: engine.seed,
            sanitize: engine.sanitize,
            allow: job.allow.clone(),
            max_steps: engine.max_steps,
            ..Options::default()
        };
        Self {
            path: job.design.path().into(),
            text: Arc::clone(&report.text),
            locations: report.locations.clone(),
            allows_overflow: job.allow.contains(&Code::Overflow),
            top: report.top.clone().expect("a design that is accepted has a top"),
            options,
            control: Arc::clone(&progress.control),
        }
    }

    /// Has the calls keep the occupancy of each stream, which slows them.
    pub(crate) fn with_occupancy(mut self) -> Self {
        self.options.record = true;
        self
    }
}

impl<S: Send> Rerun<S> {
    pub(super) fn new(subject: Subject, instrument: Instrument<S>) -> Self {
        Self { subject, instrument, builds: Vec::new(), restored: None }
    }

    /// The build that made the last call.
    pub(super) fn current(&self) -> &Build<S> {
        self.builds.last().expect("a call has been made")
    }

    /// The next call starts from `state`, or else afresh.
    pub(super) fn restore(&mut self, state: Option<State>) {
        self.builds.iter_mut().for_each(|build| build.simulator.reset());
        self.restored = state;
    }

    /// The outcome, and the gauges that the call has left.
    pub(super) fn call(
        &mut self,
        variant: &Variant,
        arguments: &[Data],
    ) -> Result<(Outcome, Vec<Data>), Failure> {
        let found =
            self.builds.iter().rposition(|build| Arc::ptr_eq(&build.plain, &variant.design));
        if found.is_none_or(|index| index + 1 < self.builds.len()) {
            let left = self.builds.last().map(|build| build.simulator.state());
            let next = match found {
                Some(index) => self.builds.remove(index),
                None => self.build(variant)?,
            };
            if self.builds.len() == BUILDS_KEPT {
                self.builds.remove(0);
            }
            self.builds.push(next);
            self.restored = self.restored.take().or(left);
        }
        let Build { design, simulator, .. } = self.builds.last_mut().expect("one was chosen");
        if let Some(state) = self.restored.take() {
            simulator.set_state(&state);
        }
        let all = Vec::from_iter(arguments.iter().cloned().chain(blank_gauges(design)));
        let mut outcome = simulator.call(&all)?;
        let gauges = outcome.arguments.split_off(arguments.len());
        Ok((outcome, gauges))
    }

    fn build(&self, variant: &Variant) -> Result<Build<S>, Failure> {
        let (Subject { text, top, options, control, .. }, instrument) =
            (&self.subject, self.instrument);
        let compile = move || {
            let (design, sensors) = instrument(&allo_sim_mlir::parse(text)?, top, variant)?;
            let design = Arc::new(design);
            let simulator = Simulator::new(Arc::clone(&design), options, Arc::clone(control))?;
            Ok(Build { design, sensors, plain: Arc::clone(&variant.design), simulator })
        };
        crate::with_large_stack(compile)
    }
}
