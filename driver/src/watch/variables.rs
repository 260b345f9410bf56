//! Adds the writes of watched variables to a recording.
//!
//! The events of each call are held back. The call is then replayed on a copy of the design that reports the
//! writes, and both go to the recorder in the order of their cycles.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use allo_sim_ir::transform::{LoopTicks, TICKS, Taps, Variable, add_taps};
use allo_sim_ir::{Code, Diagnostic, Failure, LoopId, StreamId, UnitId, grouped};
use allo_sim_schedule::LoopReport;
use allo_sim_sim::{Options, Replayer};
use allo_sim_testbench::{Assignment, Event, History, Recorder, Trace, Watcher};

use crate::plan::Plan;

/// The most events that are held back, and the most that the units of a replay may report.
const MOST_EVENTS: usize = 1 << 23;

/// What is known of a call, for its replay.
pub(crate) struct MadeCall<'a> {
    pub(crate) trace: &'a Trace,
    /// The cycles after which the call stopped, if it did not finish. With no clock, the steps to replay.
    pub(crate) stopped_at: Option<u64>,
    /// False for a plain run, whose events are only in order.
    pub(crate) has_clock: bool,
}

#[derive(Default)]
pub(super) struct VariableWatch {
    variables: Vec<Variable>,
    /// The numbers of the calls that are still to end.
    pub(super) numbers: VecDeque<usize>,
    current: HeldCall,
    ended: VecDeque<HeldCall>,
    events: usize,
    /// The replay of each variant, with the number of reports that each unit has made.
    replays: BTreeMap<usize, (Replayer, Taps, BTreeMap<UnitId, usize>)>,
}

#[derive(Default)]
struct HeldCall {
    number: usize,
    events: Vec<(u64, HeldEvent)>,
    /// The words of the tokens.
    words: Vec<u64>,
    cycles: u64,
}

enum HeldEvent {
    Put(StreamId, Range<usize>),
    Other(Event<'static>),
}

impl VariableWatch {
    pub(super) fn new(variables: Vec<Variable>) -> Self {
        Self { variables, ..Self::default() }
    }

    pub(super) fn is_full(&self) -> bool {
        self.events > MOST_EVENTS
    }

    /// Records the oldest call that is held, with its writes.
    pub(super) fn release(
        &mut self,
        plan: &Plan,
        made: MadeCall,
        recorder: &mut Recorder,
    ) -> Result<(), Failure> {
        let Some(call) = self.ended.pop_front().filter(|_| !self.is_full()) else { return Ok(()) };
        let planned = &plan.calls[call.number];
        let (replayer, taps, reported) = match self.replays.entry(planned.variant) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let (replayer, taps) =
                    tapped(plan, planned.variant, &self.variables, made.has_clock)?;
                entry.insert((replayer, taps, BTreeMap::new()))
            }
        };
        plan.progress.enter("replaying the call for its variables");
        let replayed = match made.has_clock {
            true => replayer.call(&planned.arguments, made.trace, made.stopped_at)?,
            false => replayer.call_within(&planned.arguments, made.trace, made.stopped_at)?,
        };
        let mut history = History::default();
        call.events().for_each(|(cycle, event)| history.add(cycle, event));
        let end = call.events.last().map_or(0, |(cycle, _)| *cycle).max(call.cycles);

        let mut writes = Vec::new();
        for (&unit, stream) in &taps.streams {
            let Some(tokens) = replayed.trace.streams.get(stream).map(|it| &it.elements) else {
                continue;
            };
            let count = reported.entry(unit).or_default();
            *count += tokens.len();
            if *count >= taps.limit {
                return Err(too_many());
            }
            let reports = tokens.iter().map(|token| taps.read(&token, tokens.ty()));
            match made.has_clock {
                true => writes.extend(history.place(unit, reports, end)),
                false => {
                    writes.extend(reports.filter_map(|tap| Some((end, Assignment::of(&tap)?))))
                }
            }
        }
        writes.sort_by_key(|(cycle, _)| *cycle);
        self.events -= call.events.len();
        call.record(writes, recorder);
        Ok(())
    }

    /// Records the calls that an interrupt has left without their writes.
    pub(super) fn finish(self, recorder: &mut Recorder) -> Result<(), Failure> {
        if self.is_full() {
            return Err(too_many());
        }
        self.ended.iter().for_each(|call| call.record(Vec::new(), recorder));
        Ok(())
    }
}

impl Watcher for VariableWatch {
    fn event(&mut self, cycle: u64, event: Event<'_>) {
        self.events += 1;
        if self.is_full() {
            return;
        }
        let HeldCall { events, words, .. } = &mut self.current;
        let held = match event {
            Event::Put(stream, token) => {
                words.extend(token);
                HeldEvent::Put(stream, words.len() - token.len()..words.len())
            }
            Event::Get(stream) => HeldEvent::Other(Event::Get(stream)),
            Event::State(unit, state) => HeldEvent::Other(Event::State(unit, state)),
        };
        events.push((cycle, held));
    }

    fn end_call(&mut self, cycles: u64) {
        let number = self.numbers.pop_front().expect("each call is announced");
        self.ended.push_back(HeldCall { number, cycles, ..std::mem::take(&mut self.current) });
    }
}

impl HeldCall {
    fn events(&self) -> impl Iterator<Item = (u64, Event<'_>)> {
        self.events.iter().map(|(cycle, event)| match event {
            HeldEvent::Put(stream, token) => {
                (*cycle, Event::Put(*stream, &self.words[token.clone()]))
            }
            HeldEvent::Other(event) => (*cycle, *event),
        })
    }

    /// `writes` are in the order of their cycles.
    fn record(&self, writes: Vec<(u64, Assignment)>, recorder: &mut Recorder) {
        recorder.number_calls(&[self.number]);
        let mut writes = writes.into_iter().peekable();
        for (cycle, event) in self.events() {
            while let Some((earlier, write)) = writes.next_if(|(at, _)| *at < cycle) {
                recorder.assign(earlier, write);
            }
            recorder.event(cycle, event);
        }
        writes.for_each(|(cycle, write)| recorder.assign(cycle, write));
        recorder.end_call(self.cycles);
    }
}

/// A replayer of the variant with its taps.
fn tapped(
    plan: &Plan,
    variant: usize,
    variables: &[Variable],
    has_clock: bool,
) -> Result<(Replayer, Taps), Failure> {
    let design = &plan.variants[variant].design;
    let present = Variable::all(design);
    if let Some(Variable { name, .. }) = variables.iter().find(|it| !present.contains(it)) {
        let message =
            format!("--watch: `{}` has another shape in a later call", name.escape_debug());
        return Err(
            Diagnostic::error(Code::Usage, message, "make one command for each shape").invalid()
        );
    }
    let loops = if has_clock { plan.schedule(variant)?.loops } else { Vec::new() };
    let (design, taps) =
        add_taps(design, variables, MOST_EVENTS, &|unit, id| ticks(&loops, unit, id));
    let options = Options { allow: plan.job.allow.clone(), ..Options::default() };
    let replayer = Replayer::new(Arc::new(design), &options, Arc::clone(&plan.progress.control))?;
    Ok((if has_clock { replayer } else { replayer.at_own_depths() }, taps))
}

/// The time that the schedule gives a loop as written. One that is unrolled away takes none of its own.
fn ticks(loops: &[LoopReport], unit: UnitId, id: LoopId) -> LoopTicks {
    let own = || loops.iter().filter(|it| it.unit == unit);
    let iteration = own().find(|it| it.id == id).map_or(0, |it| {
        u64::from(it.pipelining.as_ref().map_or(1, |it| it.ii)) * TICKS / u64::from(it.unrolled)
    });
    let outermost = own().find(|it| *it.nest.first().unwrap_or(&it.id) == id);
    let exit = outermost
        .and_then(|it| it.pipelining.as_ref())
        .map_or(0, |it| it.depth.saturating_sub(it.ii));
    LoopTicks { iteration, exit: u64::from(exit) * TICKS }
}

fn too_many() -> Failure {
    let message = format!(
        "--watch: a run whose variables are watched is kept in memory, and this one passes the limit of {} \
         writes and tokens",
        grouped(MOST_EVENTS as u64)
    );
    let repair =
        "watch fewer variables, or shorten the run with --max-cycles, --max-steps or fewer calls";
    Diagnostic::error(Code::Limit, message, repair).invalid()
}
