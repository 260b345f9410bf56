//! What watches hardware: the files of `--wave` and `--trace`, and the timelines of a page.

pub(crate) use variables::MadeCall;

mod select;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use allo_sim_host::files::{self, Draft};
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use allo_sim_sim::{EventProfiler, Profile};
use allo_sim_testbench::{
    Event, RecordError, Recorder, Selection, Timeline, TokenLog, Watcher, WaveFormat, Waveform,
};

use self::variables::VariableWatch;
use crate::plan::Plan;
use crate::report::Report;

/// The most cells of a timeline that are recorded for one call and for all calls, unless the fewest
/// buckets need more. A cell is one bucket of one unit or stream.
const CALL_CELLS: usize = 400_000;
const RECORDED_CELLS: usize = 16_000_000;
const FEWEST_BUCKETS: usize = 32;
const MOST_BUCKETS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct WatchOptions {
    /// The waveform, whose name ends in `.vcd` or `.fst`.
    pub wave: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    /// The token log gives the cycles of each token's `put` and `get`.
    pub trace_cycles: bool,
    /// The streams, units and variables to record, where `*` stands for any text. With none, all streams and
    /// units are recorded.
    pub names: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Recording {
    /// What writes the files, which take their names in [`Recording::finish`], and not otherwise.
    recorder: Option<Recorder>,
    /// What stands between the calls and the recorder, if variables are watched.
    variables: Option<VariableWatch>,
    wave: Option<Draft>,
    trace: Option<Draft>,
    timeline: Option<Timeline>,
    profiler: Option<EventProfiler>,
    /// The numbers of the calls that have been announced, in order.
    calls: Vec<usize>,
    /// Set once a file cannot be written, for whoever can stop the calls.
    pub(crate) failed: Arc<AtomicBool>,
}

impl WatchOptions {
    pub fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.wave.iter().chain(&self.trace)
    }

    /// Gives nothing if no file is asked for, and the plan wants no figures.
    pub(crate) fn open(&self, plan: &Plan) -> Result<Option<Recording>, Failure> {
        self.open_for(plan, plan.design(), &Selection::all(plan.design()), false)
    }

    /// The same for hardware that has the depths of `design`, and shows only what is `visible`. With `profile`,
    /// the calls are profiled too.
    pub(crate) fn open_for(
        &self,
        plan: &Plan,
        design: &Design,
        visible: &Selection,
        profile: bool,
    ) -> Result<Option<Recording>, Failure> {
        let (timeline, profiler) =
            (timeline_for(plan, design), profile.then(|| EventProfiler::new(design)));
        let recording = Recording { timeline, profiler, ..Recording::default() };
        if self.outputs().next().is_none() {
            return Ok((plan.job.figures || profile).then_some(recording));
        }
        let mut selection = self.select(design)?;
        selection.units.retain(|unit| visible.units.binary_search(unit).is_ok());
        selection.streams.retain(|stream| visible.streams.binary_search(stream).is_ok());
        let wave = self.wave.as_deref().map(|path| {
            let format = format_of(path)?;
            let (draft, file) = Draft::create(path)?;
            let wave = Waveform::new(design, &selection, format, file);
            Ok((wave.map_err(|error| draft.failed(&error))?, draft))
        });
        let (waveform, wave) = wave.transpose()?.unzip();
        let trace = self.trace.as_deref().map(|path| {
            let (draft, file) = Draft::create(path)?;
            // Beside the log, since the system's temporary folder may be in memory.
            let scratch = tempfile::tempfile_in(path.parent().unwrap_or(path));
            let log = scratch.or_else(|_| tempfile::tempfile()).and_then(|scratch| {
                TokenLog::new(design, &selection, self.trace_cycles, [file, scratch])
            });
            Ok((log.map_err(|error| draft.failed(&error))?, draft))
        });
        let (log, trace) = trace.transpose()?.unzip();
        let recorder = Some(Recorder::new(design, &selection, waveform, log));
        let variables =
            Some(selection.variables).filter(|it| !it.is_empty()).map(VariableWatch::new);
        Ok(Some(Recording { recorder, variables, wave, trace, ..recording }))
    }
}

impl Recording {
    /// Where the events of `calls` go. They must be made in that order, but may stop short.
    pub(crate) fn watcher(&mut self, calls: &[usize]) -> &mut (dyn Watcher + Send) {
        self.recorder.iter_mut().for_each(|it| it.number_calls(calls));
        if let Some(variables) = &mut self.variables {
            variables.numbers = calls.iter().copied().collect();
        }
        // An earlier batch may have stopped short, and its other calls are dropped.
        self.calls.truncate(self.timeline.as_ref().map_or(0, |it| it.calls.len()));
        self.calls.extend(calls);
        self
    }

    /// The same, for events whose cycles are not those of a clock.
    pub(crate) fn without_timeline(self) -> Self {
        Self { timeline: None, ..self }
    }

    /// True if each call must be given to [`Recording::add_variables`].
    pub(crate) fn has_variables(&self) -> bool {
        self.variables.is_some()
    }

    /// Records the oldest call that still lacks the writes to its variables, if any are watched.
    pub(crate) fn add_variables(&mut self, plan: &Plan, made: MadeCall) -> Result<(), Failure> {
        let both = self.variables.as_mut().zip(self.recorder.as_mut());
        both.map_or(Ok(()), |(variables, recorder)| variables.release(plan, made, recorder))
    }

    /// The profiles of the calls that one piece of hardware has made, if they are wanted.
    pub(crate) fn take_profiles(&mut self) -> Vec<Profile> {
        self.profiler.as_mut().map(EventProfiler::take).unwrap_or_default()
    }

    /// Publishes the files. It is called however the calls ended, and soon: an interrupted command has little time left.
    pub(crate) fn finish(self, report: &mut Report) -> Result<(), Failure> {
        let Self { recorder, variables, wave, trace, timeline, calls, .. } = self;
        let timelines = timeline.map(|it| it.calls).unwrap_or_default();
        report.figures.timelines.extend(calls.into_iter().zip(timelines));
        let Some(mut recorder) = recorder else { return Ok(()) };
        variables.map_or(Ok(()), |variables| variables.finish(&mut recorder))?;
        if !recorder.has_calls() {
            let message = "no call reached the hardware, so no waveform or token log was written";
            let repair = "remove what stopped the first call";
            report.note(Code::NothingRecorded, message, repair);
            return Ok(());
        }
        match (recorder.finish(), &wave, &trace) {
            (Err(RecordError::Wave(error)), Some(draft), _)
            | (Err(RecordError::Log(error)), _, Some(draft)) => return Err(draft.failed(&error)),
            _ => {}
        }
        for draft in wave.into_iter().chain(trace) {
            report.written.push(files::display_name(&draft.publish()?));
        }
        Ok(())
    }

    fn each(&mut self, mut tell: impl FnMut(&mut dyn Watcher)) {
        match (&mut self.variables, &mut self.recorder) {
            (Some(variables), _) => tell(variables),
            (None, Some(recorder)) => tell(recorder),
            (None, None) => {}
        }
        self.timeline.iter_mut().for_each(|it| tell(it));
        self.profiler.iter_mut().for_each(|it| tell(it));
    }
}

impl Watcher for Recording {
    fn event(&mut self, cycle: u64, event: Event<'_>) {
        self.each(|it| it.event(cycle, event));
        if self.recorder.as_ref().is_some_and(Recorder::has_failed)
            || self.variables.as_ref().is_some_and(VariableWatch::is_full)
        {
            self.failed.store(true, Relaxed);
        }
    }

    fn end_call(&mut self, cycles: u64) {
        self.each(|it| it.end_call(cycles));
    }
}

/// The watcher for the plan's calls, if it wants figures.
fn timeline_for(plan: &Plan, design: &Design) -> Option<Timeline> {
    let cells = CALL_CELLS.min(RECORDED_CELLS / plan.calls.len().max(1));
    let buckets = cells / (design.units.len() + design.streams.len());
    plan.job.figures.then(|| Timeline::new(design, buckets.clamp(FEWEST_BUCKETS, MOST_BUCKETS)))
}

fn format_of(path: &Path) -> Result<WaveFormat, Failure> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("vcd") => Ok(WaveFormat::Vcd),
        Some("fst") => Ok(WaveFormat::Fst),
        _ => {
            let message = format!("--wave {}: the name does not tell the format", path.display());
            Err(Diagnostic::error(Code::Usage, message, "end it in .vcd or .fst").invalid())
        }
    }
}
