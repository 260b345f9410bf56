//! Everything that a job's files say, read and checked before anything runs.

use std::path::PathBuf;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Data, Design, Diagnostic, Element, Failure, Memory, Storage};
use allo_sim_mlir::{ArgumentSize, Parameter};
use allo_sim_schedule::Scheduled;
use allo_sim_testbench::{Domain, Expected, Fill, Slot, Stimulus, Tensor, names_streams};

use crate::alone::{Cut, Isolator};
use crate::conclude::check_outputs;
use crate::directives::Directives;
use crate::elaborate::{Elaborator, Variant};
use crate::record::{self, Traced};
use crate::{CallFiles, Job, Progress, Report};

/// The extent of a dimension that the design leaves open, when no input chooses it.
const OPEN_EXTENT: usize = 64;

pub(crate) struct Plan<'a> {
    pub(crate) job: &'a Job,
    pub(crate) progress: &'a Progress,
    pub(crate) directives: Directives,
    pub(crate) variants: Vec<Variant>,
    /// There is at least one call, unless the command runs nothing.
    pub(crate) calls: Vec<Call>,
    /// It is empty unless the job runs one unit alone.
    pub(crate) cut: Cut,
    pub(crate) traced: Traced,
}

/// What a command does with a job that lists no calls.
#[derive(PartialEq, Eq)]
pub(crate) enum Runs {
    AtLeastOnce,
    OnlyListed,
}

pub(crate) struct Call {
    /// An index into [`Plan::variants`].
    pub(crate) variant: usize,
    pub(crate) arguments: Vec<Data>,
    pub(crate) expected: Option<Expected>,
    pub(crate) output: Option<PathBuf>,
}

/// The calls that one variant serves.
pub(crate) struct Batch {
    pub(crate) variant: usize,
    /// Indices into [`Plan::calls`], in order.
    pub(crate) calls: Vec<usize>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        job: &'a Job,
        progress: &'a Progress,
        runs: Runs,
        report: &mut Report,
    ) -> Result<Self, Failure> {
        let bare = [CallFiles::default()];
        let calls =
            if job.calls.is_empty() && runs == Runs::AtLeastOnce { &bare } else { &job.calls[..] };
        progress.enter("reading the design");
        let text = job.design.text()?;
        let directives = Directives::read(job)?;
        let mut elaborator = Elaborator::new(&text, job, &directives, report)?;
        let mut isolator = None;
        if calls.is_empty() || job.unit.is_some() {
            let parameters = elaborator.signature.arguments.iter();
            let sizes: Vec<_> =
                parameters.map(|it| ArgumentSize { shape: open_shape(it), value: None }).collect();
            let slots = argument_slots(&elaborator.signature.arguments);
            report.add(None, slots.iter().filter(|_| calls.is_empty()).filter_map(open_shape_note));
            elaborator.variant(sizes, report)?;
            let isolate = |name| Isolator::new(name, &elaborator.variants[0], slots);
            isolator = job.unit.as_deref().map(isolate).transpose()?;
        }
        let calls = calls.iter().enumerate().map(|(index, files)| {
            Call::new(index, files, job, &mut elaborator, isolator.as_mut(), report)
        });
        let calls: Vec<Call> = calls.collect::<Result<_, _>>()?;
        report.planned_calls = calls.len();
        let (cut, variants) = match isolator {
            Some(isolator) => {
                isolator.narrow(job.figures, report);
                (isolator.cut(), isolator.variants)
            }
            None => (Cut::default(), elaborator.into_variants()),
        };
        let mut plan =
            Self { job, progress, directives, variants, calls, cut, traced: Traced::default() };
        plan.traced = Traced::new(&plan)?;
        check_outputs(&plan)?;
        record::check_files(&plan)?;
        Ok(plan)
    }

    /// The design of the first call. Variants differ in the shapes of arrays, not in their streams.
    pub(crate) fn design(&self) -> &Design {
        &self.variants[0].design
    }

    /// The first `count` calls, by the hardware that serves them. State cannot pass from one piece of
    /// hardware to another.
    pub(crate) fn batches(&self, count: usize) -> Result<Vec<Batch>, Failure> {
        let batch = |variant| {
            let calls = (0..count).filter(|&call| self.calls[call].variant == variant);
            Batch { variant, calls: calls.collect() }
        };
        let batches = (0..self.variants.len()).map(batch).filter(|it| !it.calls.is_empty());
        let batches: Vec<Batch> = batches.collect();
        let Some(second) = batches.get(1) else { return Ok(batches) };
        let Some(state) = state_of(self.design()) else { return Ok(batches) };
        let message = format!(
            "calls 0 and {} have different shapes, so each has hardware of its own, and those \
             cannot share `{}`",
            second.calls[0], state.name
        );
        let repair = "give every call the same shapes, or make one command for each";
        Err(Diagnostic::error(Code::StateAcrossShapes, message, repair)
            .at(state.origin.position)
            .invalid())
    }

    pub(crate) fn arguments(&self, batch: &Batch) -> Vec<Vec<Data>> {
        batch.calls.iter().map(|&call| self.calls[call].arguments.clone()).collect()
    }

    /// Arguments for the first variant, which are all zeros.
    pub(crate) fn zeros(&self) -> Vec<Data> {
        let design = self.design();
        let memories = design.arguments.iter().map(|port| &design.memories[port.memory]);
        memories.map(|memory| Data::zeros(memory.ty, memory.elements())).collect()
    }

    /// Replaces the calls with one of `variant` for each list of arguments. None has a file.
    pub(crate) fn set_calls(&mut self, variant: usize, calls: Vec<Vec<Data>>) {
        let call = |arguments| Call { variant, arguments, expected: None, output: None };
        self.calls = calls.into_iter().map(call).collect();
    }

    pub(crate) fn call_with_zeros(&mut self, count: usize) {
        self.set_calls(0, vec![self.zeros(); count]);
    }

    /// The variant of the design that serves call `index`.
    pub(crate) fn variant(&self, index: usize) -> &Variant {
        &self.variants[self.calls[index].variant]
    }

    pub(crate) fn schedule(&self, variant: usize) -> Result<Scheduled, Failure> {
        self.progress.enter("scheduling");
        allo_sim_schedule::schedule(&self.variants[variant].design, &self.directives.library)
    }

    /// Shows that call `index` is being made, in the numbered `trial` of a search for `purpose`, or in none.
    pub(crate) fn announce_call(&self, index: usize, (purpose, trial): (&str, u64)) {
        self.progress.enter(match (trial, self.calls.len()) {
            (0, 1) => "running".into(),
            (0, calls) => format!("running, {index} of {calls} calls done"),
            _ => format!("{purpose}, trial {trial}"),
        });
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.progress.is_interrupted()
    }
}

impl Call {
    fn new(
        index: usize,
        files: &CallFiles,
        job: &Job,
        elaborator: &mut Elaborator,
        isolator: Option<&mut Isolator>,
        report: &mut Report,
    ) -> Result<Self, Failure> {
        let parameters = elaborator.signature.arguments.clone();
        let (Stimulus { arguments: given, warnings }, tokens) = match &isolator {
            Some(isolator) => isolator.stimulus(files.input.as_ref(), job.random.is_some())?,
            None => (stimulus(files, &parameters, job)?, Vec::new()),
        };
        report.add(Some(index), warnings);

        let fill = job.random.map_or(Fill::Zeros, |seed| Fill::Random { seed, call: index as u32 });
        let domains = Domain::all(&argument_slots(&parameters), &job.ranges)?;
        let filled = |k: usize, length| fill.make_within(k, &domains[k], length);
        // Only a scalar's value can matter to a size, so one element stands for all.
        let sizes = parameters.iter().zip(&given).enumerate();
        let sizes =
            sizes.map(|(k, (parameter, given))| size(parameter, given.as_ref(), || filled(k, 1)));
        // Lowering refuses an array that is too large, so nothing is filled before it.
        let variant = elaborator.variant(sizes.collect(), report)?;
        let whole @ Variant { design, slots, .. } = &elaborator.variants[variant];
        let arguments =
            given.into_iter().zip(&design.arguments).enumerate().map(|(k, (given, port))| {
                let length = design.memories[port.memory].elements();
                given.map_or_else(|| filled(k, length), |tensor| tensor.data)
            });

        let arguments = arguments.collect();
        let mut call = Self { variant, arguments, expected: None, output: files.output.clone() };
        if let Some(isolator) = isolator {
            isolator.isolate(&mut call, whole, tokens, files.expect.as_ref())?;
        } else if let Some(input) = &files.expect {
            // A lone file such as `out.npy` may be the design's output, even if a stream is called `out`.
            let is_slot = |key: &str| Slot::find(slots, key).is_some();
            let is_key = |key: &str| is_slot(key) || names_streams(design, key);
            let arrays = input.arrays_named(slots, &is_slot, &is_key)?;
            call.expected = Some(Expected::bind_with_streams(arrays, slots, design)?);
        }
        report.add(Some(index), call.expected.iter_mut().flat_map(|it| it.warnings.drain(..)));
        Ok(call)
    }
}

/// A global that the design writes, and so carries from call to call.
pub(crate) fn state_of(design: &Design) -> Option<&Memory> {
    let netlist = Netlist::of(design);
    let state = design.memories.iter().find(|(id, memory)| {
        matches!(memory.storage, Storage::Global { .. })
            && !netlist.memories[*id].writers.is_empty()
    });
    state.map(|(_, memory)| memory)
}

pub(crate) fn given_size(parameter: &Parameter, given: &Tensor) -> ArgumentSize {
    let value = match parameter.element {
        Element::Int { width, .. } if parameter.scalar => {
            given.data.get(0).to_i128(width).and_then(|value| value.try_into().ok())
        }
        _ => None,
    };
    ArgumentSize { shape: given.shape.clone(), value }
}

/// What the call's input gives, and notes on what it leaves to be filled.
fn stimulus(files: &CallFiles, parameters: &[Parameter], job: &Job) -> Result<Stimulus, Failure> {
    let (slots, random) = (argument_slots(parameters), job.random.is_some());
    let mut stimulus = match &files.input {
        Some(input) => Stimulus::bind(input.arrays(&slots)?, &slots, random)?,
        None => Stimulus { arguments: vec![None; slots.len()], warnings: Vec::new() },
    };
    if files.input.is_none() && !random && !slots.is_empty() {
        stimulus.warnings.push(Diagnostic::note(
            Code::NoInput,
            "no --input was given, so every argument is zero",
            "give --input FILE.npz, or --random SEED",
        ));
    }
    let filled = slots.iter().zip(&stimulus.arguments).filter(|(_, given)| given.is_none());
    stimulus.warnings.extend(filled.filter_map(|(slot, _)| open_shape_note(slot)));
    Ok(stimulus)
}

fn argument_slots(parameters: &[Parameter]) -> Vec<Slot> {
    let slot = |(k, it): (usize, &Parameter)| {
        let slot = Slot::argument(k, it.name.clone(), it.element, it.shape.clone());
        Slot { either_sign: it.either_sign, ..slot }
    };
    parameters.iter().enumerate().map(slot).collect()
}

fn open_shape(parameter: &Parameter) -> Vec<usize> {
    parameter.shape.iter().map(|extent| extent.unwrap_or(OPEN_EXTENT)).collect()
}

fn open_shape_note(slot: &Slot) -> Option<Diagnostic> {
    let message =
        || format!("{slot} has a dynamic shape and no input, so each `?` is {OPEN_EXTENT}");
    let repair = "give it in --input, with the shape that you want";
    slot.shape.contains(&None).then(|| Diagnostic::note(Code::OpenShape, message(), repair))
}

fn size(parameter: &Parameter, given: Option<&Tensor>, fill: impl Fn() -> Data) -> ArgumentSize {
    let filled = || Tensor { shape: open_shape(parameter), data: fill() };
    given.map_or_else(|| given_size(parameter, &filled()), |it| given_size(parameter, it))
}
