//! A design that is compiled once, and then called as often as its owner likes.

pub use meters::Measures;

mod meters;
mod retry;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use allo_sim_ir::{Code, Data, Diagnostic, Failure, Position};
use allo_sim_mlir::{ArgumentSize, Signature};
use allo_sim_sim::{Ending, Options, Outcome, Setting, Simulator, State};
use allo_sim_testbench::{Slot, Tensor};

use self::meters::Meters;
use self::retry::{Retry, TimedRetry};
use crate::check::BUDGET;
use crate::counts::lead_with_counts;
use crate::directives::Directives;
use crate::elaborate::{Elaborator, Variant};
use crate::generalise::generalise;
use crate::measure::Subject;
use crate::plan::{given_size, state_of};
use crate::runner::depths_note;
use crate::{CallReport, Job, Progress, Report, Verdict, panic_message};

/// How many sets of shapes stay compiled. The one that has gone unused longest is dropped.
const VARIANTS_KEPT: usize = 16;

/// A call that finishes, at shapes seen before and with nothing new to say, runs on the caller's
/// thread and makes no report.
pub struct Session {
    inputs: SessionInputs,
    signature: Signature,
    /// The variants, in the order of their last use. The last one holds the state.
    compiled: Vec<Compiled>,
    /// True if no call has been made since the start or the last reset.
    fresh: bool,
    /// True if a call has begun since then and has not finished, and so left the state halfway.
    needs_reset: bool,
    /// What [`Session::restore`] was given before any variant was compiled.
    restored: Option<State>,
    /// The warnings that calls have given. Each is given once.
    warned: BTreeSet<(Code, Option<Position>)>,
    meters: Meters,
}

/// What a call that finished left behind.
pub struct Called {
    /// The arguments, then the results.
    pub slots: Arc<[Slot]>,
    /// The contents of each slot.
    pub values: Vec<Data>,
    pub printed: String,
    /// A report is made only if there are new findings.
    pub report: Option<Box<Report>>,
}

/// All that is needed to compile the design for another set of shapes.
struct SessionInputs {
    job: Job,
    text: Arc<String>,
    directives: Directives,
    options: Options,
    progress: Progress,
}

struct Compiled {
    variant: Variant,
    slots: Arc<[Slot]>,
    simulator: Simulator,
    /// What every report about this variant starts from. It has no findings.
    blank: Report,
}

impl Session {
    /// Reads the job's design and applies the rules, whose findings are in the report. The job's
    /// calls are not made. A design with dynamic shapes is compiled when it is first called.
    pub fn open(
        job: Job,
        options: Options,
        measures: Measures,
        progress: Progress,
    ) -> (Option<Self>, Report) {
        job.clone().produce(|report| {
            let text = job.design.text()?;
            let directives = Directives::read(&job)?;
            let options = Options { allow: job.allow.clone(), ..options };
            let inputs = SessionInputs { job, text, directives, options, progress };
            let elaborator = inputs.elaborator(report)?;
            let signature = elaborator.signature.clone();
            let sizes = signature.arguments.iter().map(|it| {
                let shape = it.shape.iter().copied().collect::<Option<_>>()?;
                Some(ArgumentSize { shape, value: None })
            });
            let sizes: Option<Vec<_>> = sizes.collect();
            let compiled = sizes.map(|sizes| inputs.compile(elaborator, sizes, report));
            let compiled = Vec::from_iter(compiled.transpose()?);
            let warned = report.findings.iter().map(|it| key(&it.diagnostic)).collect();
            let (fresh, needs_reset) = (true, false);
            let subject = Subject::new(&inputs.job, &inputs.options, &inputs.progress, report);
            let meters = Meters::new(measures, subject)?;
            Ok(Self {
                inputs,
                signature,
                compiled,
                fresh,
                needs_reset,
                restored: None,
                warned,
                meters,
            })
        })
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Gives the globals their first values again.
    pub fn reset(&mut self) {
        for compiled in &mut self.compiled {
            compiled.simulator.reset();
            compiled.variant.reset();
        }
        (self.fresh, self.needs_reset) = (true, false);
        self.restored = None;
        self.meters.restore(None);
    }

    /// True if calls are refused until [`Session::reset`].
    pub fn needs_reset(&self) -> bool {
        self.needs_reset
    }

    /// Counts the last call as failed, for an owner who could not take its outputs.
    pub fn abandon(&mut self) {
        self.needs_reset = true;
    }

    /// What calls have left for the next. A session that is fresh has nothing.
    pub fn save(&self) -> Option<State> {
        let current = self.compiled.last().filter(|_| !self.fresh);
        current.map(|current| current.simulator.state()).or_else(|| self.restored.clone())
    }

    /// Takes over what another session of the same design has [saved](Session::save).
    pub fn restore(&mut self, state: State) {
        self.fresh = false;
        self.meters.restore(Some(&state));
        match self.compiled.last_mut() {
            Some(current) => current.simulator.set_state(&state),
            None => self.restored = Some(state),
        }
    }

    /// Makes one call. `arguments` must have the types and the static extents of the signature.
    pub fn call(&mut self, arguments: Vec<Tensor>) -> Result<Called, Box<Report>> {
        if self.needs_reset {
            let message =
                "an earlier call failed, and left the design's state as it was at that moment";
            let refusal = Diagnostic::error(Code::NeedsReset, message, "call reset() first");
            return Err(Report::failed(refusal.invalid()).into());
        }
        self.inputs.progress.control.resume();
        let parameters = self.signature.arguments.iter();
        let sizes = parameters.zip(&arguments).map(|(it, given)| given_size(it, given)).collect();
        let mut found = self.select(sizes)?;
        let arguments: Vec<Data> = arguments.into_iter().map(|it| it.data).collect();
        found.extend(self.measure(&arguments).inspect_err(|_| self.needs_reset = true)?);
        let current = self.compiled.last_mut().expect("one was selected");
        let (fresh, holds_tokens) =
            (std::mem::take(&mut self.fresh), current.simulator.holds_tokens());
        let outcome = catch_unwind(AssertUnwindSafe(|| current.simulator.call(&arguments)))
            .unwrap_or_else(|panic| Err(Failure::Internal(panic_message(&*panic))));
        let outcome = match outcome {
            Ok(outcome) if outcome.ending == Ending::Finished => outcome,
            failed => {
                self.needs_reset = true;
                // The state from before the call is gone, so only a call that had none can be repeated.
                let is_repeatable =
                    fresh || !holds_tokens && state_of(&current.variant.design).is_none();
                return Err(current.explain(failed, &arguments, is_repeatable, &self.inputs));
            }
        };
        let Outcome { arguments: mut values, results, diagnostics, printed, .. } = outcome;
        values.extend(results);
        found.extend(diagnostics);
        let SessionInputs { job, progress, .. } = &self.inputs;
        let misread = current.variant.misread_fifos(&arguments, Ending::Finished, job, progress);
        found.extend(misread.map_err(Report::failed)?);
        found.retain(|it| !self.warned.contains(&key(it)));
        self.warned.extend(found.iter().map(key));
        let report = (!found.is_empty()).then(|| {
            let mut report = Box::new(current.blank.clone());
            report.add(None, found);
            report
        });
        Ok(Called { slots: Arc::clone(&current.slots), values, printed, report })
    }

    /// Has the meters make the call. An overflow fails it, unless that is allowed and so is a warning.
    fn measure(&mut self, arguments: &[Data]) -> Result<Option<Diagnostic>, Box<Report>> {
        let current = self.compiled.last().expect("one was selected");
        match self.meters.call(&current.variant, arguments).map_err(Report::failed)? {
            Some(overflow) if overflow.is_error() => {
                let (mut report, verdict) = (Box::new(current.blank.clone()), Verdict::Fault);
                (report.verdict, report.planned_calls) = (verdict, 1);
                report.calls.push(CallReport { verdict, ..Default::default() });
                report.ranges = self.meters.ranges();
                report.add(Some(0), [overflow]);
                Err(report)
            }
            warning => Ok(warning),
        }
    }

    /// Makes the variant for `sizes` the current one, and moves the state to it. Returns what
    /// compiling it found.
    fn select(&mut self, sizes: Vec<ArgumentSize>) -> Result<Vec<Diagnostic>, Box<Report>> {
        let found = self.compiled.iter().rposition(|it| it.variant.serves(&sizes));
        if found.is_some_and(|index| index + 1 == self.compiled.len()) {
            return Ok(Vec::new());
        }
        let state = self.compiled.last().map(|it| it.simulator.state());
        let (mut next, news) = if let Some(index) = found {
            (self.compiled.remove(index), Vec::new())
        } else {
            let inputs = &self.inputs;
            let compile =
                |report: &mut Report| inputs.compile(inputs.elaborator(report)?, sizes, report);
            let (next, report) = inputs.job.produce(compile);
            let Some(next) = next else { return Err(report.into()) };
            (next, report.findings.into_iter().map(|it| it.diagnostic).collect())
        };
        if let Some(state) = state.or(self.restored.take()) {
            next.simulator.set_state(&state);
        }
        if self.compiled.len() == VARIANTS_KEPT {
            self.compiled.remove(0);
        }
        self.compiled.push(next);
        Ok(news)
    }
}

impl SessionInputs {
    fn elaborator(&self, report: &mut Report) -> Result<Elaborator<'_>, Failure> {
        Elaborator::new(&self.text, &self.job, &self.directives, report)
    }

    fn compile(
        &self,
        mut elaborator: Elaborator,
        sizes: Vec<ArgumentSize>,
        report: &mut Report,
    ) -> Result<Compiled, Failure> {
        elaborator.variant(sizes, report)?;
        let variant = elaborator.into_variants().pop().expect("one was just made");
        let (design, control) = (Arc::clone(&variant.design), Arc::clone(&self.progress.control));
        let simulator = Simulator::new(design, &self.options, control)?;
        let mut blank = Report::of(self.job.design.name());
        (blank.text, blank.top) = (Arc::clone(&self.text), report.top.clone());
        blank.locations = report.locations.clone();
        Ok(Compiled { slots: variant.slots.clone().into(), variant, simulator, blank })
    }
}

impl Compiled {
    /// The report of a call that did not finish.
    fn explain(
        &mut self,
        outcome: Result<Outcome, Failure>,
        arguments: &[Data],
        is_repeatable: bool,
        inputs: &SessionInputs,
    ) -> Box<Report> {
        let command = |report: &mut Report| {
            *report = self.blank.clone();
            let outcome = outcome?;
            report.add_hang(&self.variant.design, 0, &outcome);
            let Outcome { ending, diagnostics, steps, tokens, printed, .. } = outcome.clone();
            let verdict = ending.into();
            (report.verdict, report.planned_calls) = (verdict, 1);
            report.calls.push(CallReport { verdict, steps, tokens, printed, ..Default::default() });
            report.add(Some(0), diagnostics);
            let design = &self.variant.design;
            if ending == Ending::Deadlock && is_repeatable {
                let mut retry = Retry { simulator: &mut self.simulator, arguments };
                let mut hardware = TimedRetry { design, arguments, inputs, timed: None };
                let note =
                    depths_note(design, &mut retry, &mut hardware, &inputs.options, &outcome);
                report.add(Some(0), [note]);
                lead_with_counts(design, Some(arguments), BUDGET, &inputs.progress, report);
                self.simulator.restart(&Setting::of(design, inputs.options.seed));
            }
            if is_repeatable {
                let depths = Setting::of(design, None).depths;
                generalise(&self.variant, &inputs.progress, &depths, false, report)?;
            }
            Ok(())
        };
        Box::new(inputs.progress.attend(|| inputs.job.perform(command)))
    }
}

fn key(diagnostic: &Diagnostic) -> (Code, Option<Position>) {
    (diagnostic.code, diagnostic.position)
}
