//! Recording the tokens of streams as arrays, and the token log of a run that has no clock.

use std::collections::BTreeSet;
use std::path::PathBuf;

use allo_sim_ir::{Bits, Code, Data, Diagnostic, Failure, StreamId, listed};
use allo_sim_sim::{Ending, Outcome};
use allo_sim_testbench::{Event, Slot, Trace};

use crate::plan::Plan;
use crate::watch::{MadeCall, Recording, WatchOptions};
use crate::{Report, output};

#[derive(Clone, Default)]
pub struct RecordOptions {
    /// The k-th file gets the tokens of call k.
    pub files: Vec<PathBuf>,
    /// Keep the tokens in [`CallReport`](crate::CallReport).
    pub keep: bool,
    /// The streams to record, and the token log of a plain run.
    pub watch: WatchOptions,
}

/// The streams whose tokens a plan needs. Each list is in ascending order.
#[derive(Default)]
pub(crate) struct Traced {
    pub(crate) all: Vec<StreamId>,
    /// Those that are recorded as arrays.
    recorded: Vec<StreamId>,
}

impl Traced {
    pub(crate) fn new(plan: &Plan) -> Result<Self, Failure> {
        let (design, RecordOptions { files, keep, watch }) = (plan.design(), &plan.job.record);
        let has_arrays = *keep || !files.is_empty();
        let mut all = BTreeSet::new();
        let (mut recorded, mut replays) = (Vec::new(), false);
        if has_arrays || watch.trace.is_some() {
            let selection = watch.select(design)?;
            all.extend(selection.streams);
            replays = !selection.variables.is_empty();
        }
        if has_arrays {
            // The tokens of a stream that is an argument are that argument's array.
            let ports = design.arguments.iter().filter(|port| port.stream);
            let ports = Vec::from_iter(ports.map(|port| &design.memories[port.memory].name));
            recorded.extend(all.iter().filter(|&&id| {
                let stream = &design.streams[id];
                stream.hands_over.is_none()
                    && (plan.job.unit.is_some() || !ports.contains(&&stream.name.path))
            }));
        }
        // The replay that gives the variables needs the answers to the probes.
        if replays {
            all.extend(design.all_ops().filter(|op| op.is_probe()).filter_map(|op| op.stream()));
        }
        for call in &plan.calls {
            all.extend(call.expected.iter().flat_map(|expected| expected.streams.keys()));
            all.extend(plan.cut.outputs.iter().filter(|_| *keep || call.output.is_some()));
        }
        Ok(Self { all: all.into_iter().collect(), recorded })
    }
}

/// Refuses a file that cannot hold what is recorded, before any call is made.
pub(crate) fn check_files(plan: &Plan) -> Result<(), Failure> {
    for (index, path) in plan.job.record.files.iter().enumerate() {
        let (slots, _) = arrays(plan, index, &plan.traced.recorded, &Trace::default());
        let usage = |message, repair| Diagnostic::error(Code::Usage, message, repair).invalid();
        if slots.is_empty() {
            let message = format!("--record {}: there is no stream to record", path.display());
            return Err(usage(message, "--output writes the arguments and the results"));
        }
        output::destinations(path, &slots).map_err(|failure| {
            if output::output_paths(path) != [path.clone()] {
                return failure;
            }
            let streams = listed(slots.iter().map(|slot| &slot.key));
            let message =
                format!("{} has room for one stream, and not for {streams}", path.display());
            usage(message, "choose one with --watch, or use an .npz or .json file")
        })?;
    }
    Ok(())
}

/// An array for each of `streams`, with a row for each token. A stream that was not seen has no value.
pub(crate) fn arrays(
    plan: &Plan,
    index: usize,
    streams: &[StreamId],
    trace: &Trace,
) -> (Vec<Slot>, Vec<Option<Data>>) {
    let variant = plan.variant(index);
    let array = |id: &StreamId| {
        let stream = &variant.design.streams[*id];
        let tokens = trace.streams.get(id).map(|tokens| tokens.elements.clone());
        let data = tokens.unwrap_or(Data::zeros(stream.ty, 0));
        let slot = Slot::of_stream(stream, data.len() / stream.elements().max(1), &variant.slots);
        (slot, (!trace.unseen.contains(id)).then_some(data))
    };
    streams.iter().map(array).unzip()
}

/// Writes the tokens of call `index`, which has been added to the report, and keeps them there if the job
/// asks for that.
pub(crate) fn record(
    plan: &Plan,
    index: usize,
    trace: &Trace,
    report: &mut Report,
) -> Result<(), Failure> {
    let RecordOptions { files, keep, .. } = &plan.job.record;
    if !keep && index >= files.len() {
        return Ok(());
    }
    let (slots, values) = arrays(plan, index, &plan.traced.recorded, trace);
    let unseen = slots.iter().zip(&values).filter(|(_, value)| value.is_none());
    report.add(Some(index), not_recorded(unseen.map(|(slot, _)| &*slot.key)));
    if let Some(path) = files.get(index) {
        output::write(
            path,
            &slots,
            &Vec::from_iter(values.iter().map(Option::as_ref)),
            index,
            report,
        )?;
    }
    if let Some(entry) = report.calls.last_mut().filter(|_| *keep && plan.job.unit.is_none()) {
        entry.recorded =
            slots.into_iter().zip(values).filter_map(|(slot, data)| Some((slot, data?))).collect();
    }
    Ok(())
}

/// The token log of a plain run.
pub(crate) struct PlainLog<'a> {
    plan: &'a Plan<'a>,
    recording: Option<Recording>,
    warnings: Vec<Diagnostic>,
    failure: Option<Failure>,
}

impl<'a> PlainLog<'a> {
    pub(crate) fn open(plan: &'a Plan<'a>) -> Result<Self, Failure> {
        let watch = &plan.job.record.watch;
        let recording = if watch.trace.is_some() { watch.open(plan)? } else { None };
        Ok(Self {
            plan,
            recording: recording.map(Recording::without_timeline),
            warnings: Vec::new(),
            failure: None,
        })
    }

    /// Adds the tokens of call `index`. The log is in the order of the streams, so each gets a cycle of its own.
    pub(crate) fn add(&mut self, index: usize, Outcome { trace, ending, steps, .. }: &Outcome) {
        let Some(recording) = &mut self.recording else { return };
        let (design, watcher, mut cycle) = (self.plan.design(), recording.watcher(&[index]), 0);
        for (&id, tokens) in &trace.streams {
            let size = design.streams[id].elements().max(1);
            for first in (0..tokens.elements.len()).step_by(size) {
                let token = (first..first + size).map(|index| tokens.elements.get(index));
                let words = Bits::pack(token, tokens.elements.ty().width() as usize);
                watcher.event(cycle, Event::Put(id, &words));
                cycle += 1;
            }
        }
        watcher.end_call(cycle);
        if *ending != Ending::Interrupted && self.failure.is_none() {
            let stopped_at = match ending {
                Ending::Finished => None,
                Ending::Livelock | Ending::OutOfSteps => Some(*steps),
                // The replay has another order, and other units may run on beside those that have stopped.
                _ => Some(steps.saturating_mul(4).max(1 << 16)),
            };
            self.failure = recording
                .add_variables(self.plan, MadeCall { trace, stopped_at, has_clock: false })
                .err();
        }
        self.warnings
            .extend(not_recorded(trace.unseen.iter().map(|&id| &*design.streams[id].name.short)));
    }

    pub(crate) fn finish(self, report: &mut Report) -> Result<(), Failure> {
        report.add(None, self.warnings);
        self.failure.map_or(Ok(()), Err)?;
        self.recording.map_or(Ok(()), |recording| recording.finish(report))
    }
}

fn not_recorded<'a>(streams: impl Iterator<Item = &'a str>) -> Option<Diagnostic> {
    let streams = Some(listed(streams)).filter(|streams| !streams.is_empty())?;
    let message = format!("the tokens of {streams} were not all seen, and are not recorded whole");
    let repair = "record a plain run, with few enough streams in --watch that they fit in 1 GiB";
    Some(Diagnostic::warning(Code::StreamsUnseen, message, repair))
}
