//! The path that each unit takes through its steps, for an engine that times a run without its values.
//!
//! In a design that only blocks, no path depends on timing. Many depend on nothing at all, and are written
//! down here. The others are logged by the *logger*: an untimed design that is made of the same steps, and
//! computes only what steers them.

pub use timetable::{Move, Timetable};

mod logger;
mod timetable;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Op, StreamId, UnitId};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::{Machine, Repetition, Scheduled, SegmentId, Step};

pub struct Paths {
    pub units: PrimaryMap<UnitId, Path>,
    pub timetables: PrimaryMap<UnitId, PrimaryMap<SegmentId, Timetable>>,
    /// Absent if every path is fixed.
    pub logger: Option<Logger>,
}

/// One run of a unit, from [`Cue::Start`] to [`Cue::Finish`].
pub enum Path {
    Fixed(Vec<Cue>),
    /// The logger puts a token on `log` for each mark that the unit passes.
    Logged {
        log: StreamId,
        marks: Vec<Mark>,
    },
}

pub struct Logger {
    /// Its first streams are those of the scheduled design, and the logs follow. No unit gets from a log.
    pub design: Design,
    /// The place among the scheduled design's arguments of each of its own, which it takes bank after bank.
    pub arguments: Vec<usize>,
    /// True if units share memory, so that its streams must keep their depths.
    pub needs_depths: bool,
}

/// A piece of a path. A loop is known by its place in [`Scheduled::loops`].
#[derive(Clone, Debug)]
pub enum Cue {
    Start,
    Finish,
    /// One pass through a segment, or one iteration of a pipeline. It takes the guards that were given.
    Visit(SegmentId),
    /// The last iteration of a pipeline goes through its remaining stages.
    Drain(SegmentId),
    Run(Vec<UnitId>),
    Enter(usize),
    /// A loop whose trips are not known tests whether another follows.
    Test(usize),
    Leave(usize),
    /// The first branch of a [`Step::Fork`] begins.
    Fork,
    /// The next branch begins.
    Branch,
    Join,
    Repeat(Vec<Cue>, u64),
}

/// What a token of a log stands for. The token has the mark's number, and above that a payload.
pub struct Mark {
    pub cues: Vec<Cue>,
    pub payload: Payload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// How often the cues are passed.
    Count,
    /// A bit for each of so many guards, which are given before the cues.
    Guards(u32),
}

impl Mark {
    pub const NUMBER_BITS: u32 = 20;
    pub const PAYLOAD_BITS: u32 = u64::BITS - Self::NUMBER_BITS;
}

impl Paths {
    /// Whether a design may have paths, as far as can be told before it is scheduled. A probe makes a path
    /// depend on timing, and a claim or a pin may make the hardware's values other than the design's.
    pub fn may_exist(design: &Design) -> bool {
        let has_claim = |op: &Op| op.loop_info().is_some_and(|info| !info.claims.is_empty());
        let netlist = Netlist::of(design);
        netlist.streams.values().all(|it| it.producers.len() <= 1 && it.consumers.len() <= 1)
            && !netlist.probes()
            && !design.has_pins()
            && !design.all_ops().any(has_claim)
    }

    /// Returns nothing unless each unit uses its streams in an order that no timing can change.
    pub fn of(scheduled: &Scheduled) -> Option<Self> {
        if !Self::may_exist(&scheduled.design) {
            return None;
        }
        let mut timetables = PrimaryMap::new();
        for machine in scheduled.machines.values() {
            let tables = machine.segments.values().map(|it| Timetable::of(it, scheduled.unfenced));
            timetables.push(tables.collect::<Option<PrimaryMap<_, _>>>()?);
        }
        let mut loops = SecondaryMap::<UnitId, Loops>::new();
        for (place, report) in scheduled.loops.iter().enumerate() {
            let trips = report.trips.map(u64::try_from).transpose().ok()?;
            if trips.is_some_and(|trips| trips >> Mark::PAYLOAD_BITS != 0) {
                return None;
            }
            loops[report.unit].extend(report.repetition.map(|it| (it, Loop { place, trips })));
        }
        let outline = |(unit, machine)| Outline {
            machine,
            timetables: &timetables[unit],
            loops: &loops[unit],
        };
        let outlines: PrimaryMap<UnitId, Outline> =
            scheduled.machines.iter().map(outline).collect();
        if !outlines.values().all(|it| it.forks_safely(&it.machine.steps)) {
            return None;
        }
        let fixed = outlines.values().map(|it| it.fixed_run().map(Path::Fixed));
        let (units, logger) = match fixed.collect() {
            Some(units) => (units, None),
            None => logger::make(scheduled, &outlines).map(|it| (it.0, Some(it.1)))?,
        };
        Some(Self { units, timetables, logger })
    }
}

type Loops = FxHashMap<Repetition, Loop>;

#[derive(Clone, Copy)]
struct Loop {
    place: usize,
    trips: Option<u64>,
}

/// What is known of a unit's path before it runs.
struct Outline<'a> {
    machine: &'a Machine,
    timetables: &'a PrimaryMap<SegmentId, Timetable>,
    loops: &'a Loops,
}

impl Outline<'_> {
    fn fixed_run(&self) -> Option<Vec<Cue>> {
        let mut cues = vec![Cue::Start];
        cues.extend(self.fixed(&self.machine.steps)?);
        cues.push(Cue::Finish);
        Some(cues)
    }

    /// The path through `steps`, if it is the same each time.
    fn fixed(&self, steps: &[Step]) -> Option<Vec<Cue>> {
        let mut cues = Vec::new();
        for step in steps {
            match (step, self.loop_of(step)) {
                (_, Some(Loop { place, trips })) => {
                    let trips = trips?;
                    cues.extend([Cue::Enter(place), Cue::Repeat(self.fixed_round(step)?, trips)]);
                    cues.extend(Self::ending(step, place));
                }
                (Step::Run(units), _) => cues.push(Cue::Run(units.clone())),
                (Step::Fork(branches), _) => {
                    for (index, branch) in branches.iter().enumerate() {
                        cues.push(if index == 0 { Cue::Fork } else { Cue::Branch });
                        cues.extend(self.fixed(branch)?);
                    }
                    cues.push(Cue::Join);
                }
                _ => cues.extend(self.fixed_round(step)?),
            }
        }
        Some(cues)
    }

    /// The path once through a segment or once round a loop, if it is the same each time.
    fn fixed_round(&self, step: &Step) -> Option<Vec<Cue>> {
        match step {
            Step::Segment(id) if self.timetables[*id].guards.is_empty() => {
                Some(vec![Cue::Visit(*id)])
            }
            Step::Loop { body, .. } => self.fixed(body),
            _ => None,
        }
    }

    fn loop_of(&self, step: &Step) -> Option<Loop> {
        let repetition = match *step {
            Step::Segment(id) => self.timetables[id].ii.map(|_| Repetition::Pipeline(id))?,
            Step::Loop { again, .. } => Repetition::Steps(again),
            _ => return None,
        };
        Some(self.loops[&repetition])
    }

    /// What follows the last round of a loop.
    fn ending(step: &Step, place: usize) -> Vec<Cue> {
        match *step {
            Step::Segment(id) => vec![Cue::Drain(id), Cue::Leave(place)],
            _ => vec![Cue::Leave(place)],
        }
    }

    /// True if at most one branch of each fork can wait, so that the branches can be timed in turn.
    fn forks_safely(&self, steps: &[Step]) -> bool {
        steps.iter().all(|step| {
            let waiting = inner_steps(step).filter(|inner| self.may_wait(inner));
            !(matches!(step, Step::Fork(_)) && waiting.count() > 1)
                && inner_steps(step).all(|inner| self.forks_safely(inner))
        })
    }

    fn may_wait(&self, steps: &[Step]) -> bool {
        steps.iter().any(|step| match step {
            Step::Segment(id) => !self.timetables[*id].moves.is_empty(),
            Step::Run(_) => true,
            _ => inner_steps(step).any(|inner| self.may_wait(inner)),
        })
    }
}

fn inner_steps(step: &Step) -> std::vec::IntoIter<&[Step]> {
    let lists: Vec<&[Step]> = match step {
        Step::If { then, otherwise, .. } => vec![then, otherwise],
        Step::Loop { body, .. } => vec![body],
        Step::Fork(branches) => branches.iter().map(Vec::as_slice).collect(),
        Step::Segment(_) | Step::Run(_) => Vec::new(),
    };
    lists.into_iter()
}
