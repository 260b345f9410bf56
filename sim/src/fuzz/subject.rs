//! One design, ready to make runs and to say how near each came to its goals.
//!
//! The goals of a FIFO are its peak, the tokens left in it and its longest burst. Those of a claim
//! are its nearest dependence and its stale reads.

use std::sync::Arc;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::transform::{self, Sensor, Sensors};
use allo_sim_ir::{Code, Data, Design, Failure, Severity, Storage};

use super::corpus::{Hint, Reading};
use super::{Call, FuzzTarget};
use crate::claims::{ClaimScreen, MarkedClaims};
use crate::{Control, Ending, Options, Outcome, Simulator};

/// The goals of a branch: its greatest count, then one for each number of bits that a count has, as in AFL.
const BRANCH_GOALS: usize = 9;
/// The goals of a stream: its peak, and the tokens that a call leaves in it.
const STREAM_GOALS: usize = 2;
/// The goals of a claim: its nearest dependence, and its stale reads.
const CLAIM_GOALS: usize = 2;
/// A greater count is no better, or the search would spend its budget on the longest runs.
const MOST_COUNTED: u64 = 1 << 12;

/// The work of a call, of each unit and stream in it, and of each pause of an observed run.
const CALL_WORK: u64 = 2500;
const PART_WORK: u64 = 300;
const PAUSE_WORK: u64 = 40;

/// What the subjects of all workers share.
pub(super) struct Blueprint {
    design: Arc<Design>,
    pub(super) sensors: Sensors,
    claims: Option<MarkedClaims>,
    /// The number of its first goal. Those of the sensors come first, then the streams', then the claims'.
    first_goal: usize,
    /// The work of a call that makes no step, and of each step.
    call_work: u64,
    step_work: u64,
}

pub(super) struct Subject<'a> {
    blueprint: &'a Blueprint,
    simulator: Simulator,
    screen: Option<ClaimScreen<'a>>,
    deny_warnings: bool,
    words: Vec<u64>,
}

/// What one subject made of a run.
#[derive(Default)]
pub(super) struct Made {
    /// The calls up to the first that failed.
    pub(super) outcomes: Vec<Outcome>,
    pub(super) failure: Option<Code>,
    pub(super) work: u64,
    pub(super) leaves_tokens: bool,
}

impl Blueprint {
    pub(super) fn new(target: FuzzTarget<'_>, has_sensors: bool, first_goal: usize) -> Self {
        let mut design = Design::clone(target.design);
        let sensors =
            if has_sensors { transform::add_sensors(&mut design) } else { Sensors::default() };
        let claims = target.timings.map(|timings| MarkedClaims::new(target.design, timings));
        let bytes: usize = design.memories.values().map(|it| it.elements() * it.ty.bytes()).sum();
        let parts = design.units.len() + design.streams.len() + sensors.memories.len();
        let loops = design.all_ops().filter(|op| op.loop_info().is_some()).count();
        Self {
            call_work: CALL_WORK
                + PART_WORK * parts as u64
                + (bytes / 4 + 8 * sensors.all.len()) as u64,
            step_work: 1 + (design.all_ops().count() / (16 * loops.max(1))) as u64,
            design: Arc::new(design),
            sensors,
            claims: claims.filter(|it| !it.is_empty()),
            first_goal,
        }
    }

    /// Each sensor, with the number of its first goal.
    pub(super) fn sensor_goals(&self) -> impl Iterator<Item = (&Sensor, usize)> {
        self.sensors.all.iter().scan(self.first_goal, |next, sensor| {
            *next += goals_of(sensor);
            Some((sensor, *next - goals_of(sensor)))
        })
    }

    /// The goal of each stream's peak, if that depends on data.
    pub(super) fn stream_goals(&self) -> impl Iterator<Item = usize> + use<> {
        let first = self.first_goal + self.sensors.all.iter().map(goals_of).sum::<usize>();
        (first..).step_by(STREAM_GOALS).take(self.watched_streams())
    }

    /// The goal of each claim's nearest dependence.
    pub(super) fn claim_goals(&self) -> impl Iterator<Item = usize> + use<> {
        let claims = self.claims.as_ref().map_or(0, MarkedClaims::len);
        (self.end_of_goals() - CLAIM_GOALS * claims..).step_by(CLAIM_GOALS).take(claims)
    }

    pub(super) fn end_of_goals(&self) -> usize {
        let sensors: usize = self.sensors.all.iter().map(goals_of).sum();
        let claims = self.claims.as_ref().map_or(0, MarkedClaims::len);
        self.first_goal + sensors + STREAM_GOALS * self.watched_streams() + CLAIM_GOALS * claims
    }

    fn watched_streams(&self) -> usize {
        if self.sensors.traffic_varies { self.design.streams.len() } else { 0 }
    }
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        blueprint: &'a Blueprint,
        options: &Options,
        deny_warnings: bool,
        control: &Arc<Control>,
    ) -> Result<Self, Failure> {
        let screen = blueprint.claims.as_ref().map(|it| ClaimScreen::new(it, options, control));
        let options = Options { record: blueprint.watched_streams() > 0, ..options.clone() };
        let simulator =
            Simulator::new(Arc::clone(&blueprint.design), &options, Arc::clone(control))?;
        Ok(Self {
            blueprint,
            simulator,
            screen: screen.transpose()?,
            deny_warnings,
            words: Vec::new(),
        })
    }

    /// Makes `calls` from fresh state, and gives `sink` what each shows, however it ends.
    pub(super) fn run(
        &mut self,
        calls: &[Call],
        sink: &mut impl FnMut(Reading),
    ) -> Result<Made, Failure> {
        let (blueprint, mut made) = (self.blueprint, Made::default());
        self.simulator.reset();
        for call in calls {
            let outcome = self.simulator.call(&call.arguments)?;
            let pauses = if self.simulator.plan.observed { 2 * outcome.tokens } else { 0 };
            made.work +=
                blueprint.call_work + blueprint.step_work * outcome.steps + PAUSE_WORK * pauses;
            made.leaves_tokens |= self.simulator.holds_tokens();
            made.failure = self.failure(&outcome);
            self.read(&outcome, made.outcomes.len() + 1, sink);
            made.outcomes.push(outcome);
            if made.failure.is_some() {
                return Ok(made);
            }
        }
        let Some(screen) = &mut self.screen else { return Ok(made) };
        let arguments: Vec<&[Data]> = calls.iter().map(|call| &call.arguments[..]).collect();
        let screened = screen.screen(&arguments)?;
        for (claim, goal) in screened.iter().zip(blueprint.claim_goals()) {
            let nearness = claim.nearest.map_or(claim.is_exercised.into(), |distance| !distance);
            for (goal, score) in [(goal, nearness), (goal + 1, claim.stale_reads.min(MOST_COUNTED))]
            {
                sink(Reading { goal, score, calls: calls.len(), hint: None });
            }
        }
        let steps: u64 = made.outcomes.iter().map(|outcome| outcome.steps).sum();
        let followed = screened.iter().filter(|claim| claim.stale_reads > 0).count() as u64;
        made.work += made.work * (1 + followed) + PAUSE_WORK * steps;
        if screened.iter().any(|claim| claim.is_harmful) {
            made.failure = Some(Code::HarmfulClaim);
        } else if screened.iter().any(|claim| claim.is_contradicted) {
            made.failure = Some(Code::ContradictedClaim).filter(|&code| self.denies(code));
        }
        Ok(made)
    }

    fn failure(&self, outcome: &Outcome) -> Option<Code> {
        let mut diagnostics = outcome.diagnostics.iter();
        let reason = match outcome.ending {
            Ending::Finished => {
                diagnostics.find(|it| it.severity == Severity::Warning && self.denies(it.code))
            }
            _ => diagnostics.next(),
        };
        reason.map(|it| it.code)
    }

    fn denies(&self, code: Code) -> bool {
        self.deny_warnings && !self.simulator.plan.options.allow.contains(&code)
    }

    /// Reads and clears the sensors, after the last of so many `calls`.
    fn read(&mut self, outcome: &Outcome, calls: usize, sink: &mut impl FnMut(Reading)) {
        let (blueprint, words) = (self.blueprint, &mut self.words);
        words.clear();
        for &memory in &blueprint.sensors.memories {
            let data = self.simulator.load(memory);
            words.extend(data.bytes().as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)));
            self.simulator.store(memory, &Data::zeros(data.ty(), data.len()));
        }
        for (sensor, goal) in blueprint.sensor_goals() {
            let mut score = words[sensor.word];
            let hint = sensor.operands.map(|it| Hint {
                operands: [words[it.word], words[it.word + 1]],
                are_floats: it.are_floats,
            });
            if sensor.branch.is_some() {
                let bits = (u64::BITS - score.leading_zeros()) as usize;
                sink(Reading {
                    goal: goal + 1 + bits.min(BRANCH_GOALS - 2),
                    score: 1,
                    calls,
                    hint,
                });
            }
            if sensor.is_count {
                score = score.min(MOST_COUNTED);
            }
            sink(Reading { goal, score, calls, hint });
        }
        for (stream, goal) in blueprint.design.streams.keys().zip(blueprint.stream_goals()) {
            let left = outcome.traffic[stream.as_u32() as usize].held;
            for (goal, tokens) in [(goal, outcome.record.peaks[stream]), (goal + 1, left)] {
                sink(Reading { goal, score: tokens as u64, calls, hint: None });
            }
        }
    }
}

/// Whether a call may leave something in a global for the next.
pub(super) fn has_state(design: &Design) -> bool {
    let netlist = Netlist::of(design);
    design.memories.iter().any(|(id, memory)| {
        matches!(memory.storage, Storage::Global { .. }) && !netlist.memories[id].writers.is_empty()
    })
}

fn goals_of(sensor: &Sensor) -> usize {
    if sensor.branch.is_some() { BRANCH_GOALS } else { 1 }
}
