//! The scoreboard: holds each stream to its expected tokens, and names the unit that first went wrong.

mod flow;

use std::collections::BTreeMap;

use allo_sim_ir::{
    Code, Data, Design, Diagnostic, Element, Note, Position, StreamId, UnitId, counted, grouped,
    listed,
};
use allo_sim_sim::{Ending, Outcome};
use allo_sim_testbench::{Expected, Miss, Score, Tolerance};
use serde::Serialize;

use self::flow::{Cone, Flow};
use crate::plan::{Plan, state_of};
use crate::report::{Report, SHOWN, Verdict};

/// The token with which a call first left its expected values.
#[derive(Clone, Debug, Serialize)]
pub struct WrongToken {
    /// The unit that puts on the stream.
    pub unit: Option<String>,
    pub stream: String,
    pub token: usize,
    /// `None` if the token was never put.
    pub got: Option<String>,
    /// `None` if the token is one too many.
    pub expected: Option<String>,
    /// The other units that reach it through no stream that has expected values.
    pub suspects: Vec<String>,
}

/// The streams of one call that have expected values.
pub(crate) struct Scoreboard<'a> {
    plan: &'a Plan<'a>,
    design: &'a Design,
    expected: &'a Expected,
    outcome: &'a Outcome,
    scores: BTreeMap<StreamId, Score>,
    /// The streams of which not every token was seen, and no token is wrong.
    unseen: Vec<StreamId>,
}

impl<'a> Scoreboard<'a> {
    pub(crate) fn new(
        plan: &'a Plan<'a>,
        index: usize,
        expected: &'a Expected,
        outcome: &'a Outcome,
    ) -> Self {
        let design = &*plan.variant(index).design;
        let (mut scores, mut unseen) = (BTreeMap::new(), Vec::new());
        for (&id, tokens) in &expected.streams {
            let (stream, is_seen) = (&design.streams[id], !outcome.trace.unseen.contains(&id));
            let none = Data::zeros(stream.ty, 0);
            let got = outcome.trace.streams.get(&id).map_or(&none, |tokens| &tokens.elements);
            let mut score = tokens.score(stream, got, plan.job.tolerance);
            let is_whole = is_seen && has_ended(outcome, id);
            score.miss = score.miss.filter(|miss| miss.got.is_some() || is_whole);
            if is_seen || score.miss.is_some() {
                scores.insert(id, score);
            } else {
                unseen.push(id);
            }
        }
        Self { plan, design, expected, outcome, scores, unseen }
    }

    /// The names of the streams that were compared.
    pub(crate) fn checked(&self) -> impl Iterator<Item = String> {
        self.scores.keys().map(|&id| self.design.streams[id].name.short.clone())
    }

    /// The finding for the expected tokens that could not be compared.
    pub(crate) fn unchecked(&self) -> Option<Diagnostic> {
        let streams = Some(self.names(&self.unseen)).filter(|_| !self.unseen.is_empty())?;
        let message = format!(
            "the tokens of {streams} were not all seen, so their expected values are not checked"
        );
        let repair = "check them with plain `run`, or go on with --allow streams-unseen";
        Some(Diagnostic::error(Code::StreamsUnseen, message, repair))
    }

    /// The error that leads the call's mismatches, if any stream differs. `report` has the earlier calls.
    pub(crate) fn first_wrong(&self, report: &Report) -> Option<(Diagnostic, WrongToken)> {
        // A token that was never put has no time, and may be missing because of any that is wrong.
        let mut wrong = Vec::from_iter(self.misses());
        wrong.sort_by_key(|&(id, miss)| (miss.got.is_none(), self.time(id, miss.token)));
        let flow = wrong.first().map(|_| Flow::new(self.design))?;
        let first = flow.first_cause(&Vec::from_iter(wrong.iter().map(|&(id, _)| id)));
        let (id, miss) = wrong.remove(first);

        let (unit, position) = self.put(&flow, id, miss.token);
        let cone = self.cone(&flow, unit);
        let message = self.describe(id, miss, unit);
        let mut error =
            Diagnostic::error(Code::Mismatch, message, self.repair(id, miss, unit)).at(position);
        let Score { wrong: count, due, .. } = self.scores[&id];
        if count > 0 {
            let file = self.expected.streams[&id].file();
            let (name, put) = (self.names(&[id]), self.tokens_put(id));
            let mut note = format!(
                "{name} differs from {file} in {} of {}",
                grouped(count as u64),
                counted(due as u64, "token")
            );
            if put > due || put < due && has_ended(self.outcome, id) {
                note += &format!(", and has {}", grouped(put as u64));
            }
            error.add_note(note, None);
        }
        error.notes.extend(self.evidence(&cone));
        let later = Vec::from_iter(wrong.iter().map(|&(id, _)| id));
        if !later.is_empty() {
            error.add_note(
                format!("wrong as well, later or further on: {}", self.names(&later)),
                None,
            );
        }
        let earlier = report.calls.iter().position(|call| call.verdict == Verdict::Mismatch);
        if let Some((call, state)) = earlier.zip(state_of(self.design)) {
            let note = format!(
                "call {call} was wrong too, and `{}` keeps its value between calls",
                state.name
            );
            error.add_note(note, state.origin.position);
        }
        let name = |unit: &UnitId| self.design.units[*unit].name.short.clone();
        let token = WrongToken {
            unit: unit.as_ref().map(name),
            stream: self.design.streams[id].name.short.clone(),
            token: miss.token,
            got: miss.got.clone(),
            expected: miss.expected.clone(),
            suspects: cone.units.iter().map(name).collect(),
        };
        Some((error, token))
    }

    /// Notes for the output at `place` among the slots, which is wrong although no stream is.
    pub(crate) fn explain_output(&self, place: usize) -> Vec<Note> {
        let (flow, port) = (Flow::new(self.design), self.design.ports().nth(place));
        let writers = port.map_or(&[][..], |port| flow.writers(port.memory));
        let cone = self.cone(&flow, writers.iter().copied());
        let note = |message, position| Note { message, position };
        if self.plan.cut.written_by_rest.contains(&place) {
            let message =
                "other units write this array too, and their elements stay as the input has them";
            return vec![note(message.into(), None)];
        }
        if cone.checked.is_empty() && cone.unchecked.is_empty() {
            return Vec::new();
        }
        if self.expected.streams.is_empty() {
            let streams = self.names(&cone.unchecked);
            let hint = format!(
                "to find the first unit that is wrong, also expect the tokens of {streams}, each under its name"
            );
            return vec![note(hint, None)];
        }
        let writes = |&unit: &UnitId| {
            let mut ops = self.design.units[unit].body.all_ops();
            let store = ops.find(|op| op.writes() == port.map(|port| port.memory));
            let message = format!(
                "no stream differs, and {} writes it here",
                self.design.units[unit].name.quoted()
            );
            note(message, store.map(|op| op.origin.position))
        };
        writers.iter().take(SHOWN).map(writes).chain(self.evidence(&cone)).collect()
    }

    /// What can have made `units` go wrong. The inputs of a unit that runs alone are taken to be right.
    fn cone(&self, flow: &Flow, units: impl IntoIterator<Item = UnitId>) -> Cone {
        let is_scored = |stream: &StreamId| self.scores.contains_key(stream);
        let mut cone = flow.cone(units, |id| is_scored(&id) || self.plan.cut.inputs.contains(&id));
        cone.checked.retain(is_scored);
        cone
    }

    fn misses(&self) -> impl Iterator<Item = (StreamId, &Miss)> {
        self.scores.iter().filter_map(|(&id, score)| Some((id, score.miss.as_ref()?)))
    }

    /// When `token` was put, or else the stream's last.
    fn time(&self, stream: StreamId, token: usize) -> Option<u64> {
        let cycles = &self.outcome.trace.streams.get(&stream)?.cycles;
        cycles.get(token).or(cycles.last()).copied()
    }

    fn tokens_put(&self, stream: StreamId) -> usize {
        let elements =
            self.outcome.trace.streams.get(&stream).map_or(0, |tokens| tokens.elements.len());
        elements / self.design.streams[stream].elements().max(1)
    }

    /// The unit and the `put` that sent `token`, or else the stream's last.
    fn put(&self, flow: &Flow, stream: StreamId, token: usize) -> (Option<UnitId>, Position) {
        let known =
            self.outcome.trace.streams.get(&stream).map_or(&[][..], |tokens| &tokens.positions);
        let position = known.get(token).or(known.last()).copied();
        let has_put = |unit: UnitId| {
            let mut ops = self.design.units[unit].body.all_ops();
            ops.any(|op| op.stream() == Some(stream) && Some(op.origin.position) == position)
        };
        let producers = flow.producers(stream);
        let producer = producers.iter().find(|end| has_put(end.0)).or(producers.first());
        let position = position.or(producer.map(|end| end.1));
        (producer.map(|end| end.0), position.unwrap_or(self.design.streams[stream].position))
    }

    fn describe(&self, id: StreamId, miss: &Miss, unit: Option<UnitId>) -> String {
        let (stream, put, due) =
            (&self.design.streams[id].name, self.tokens_put(id), self.scores[&id].due);
        let unit = unit.map_or("the design".into(), |unit| self.design.units[unit].name.quoted());
        let counts = format!(
            "{unit} puts {} on {}, but {} expects {}",
            counted(put as u64, "token"),
            stream.quoted(),
            self.expected.streams[&id].file(),
            grouped(due as u64)
        );
        let element = miss.element.as_ref().map(|at| format!("{at:?}")).unwrap_or_default();
        let token = format!("{stream}[{}]{element}", miss.token);
        match (&miss.got, &miss.expected) {
            (Some(got), Some(expected)) => {
                let place = miss.place.as_ref().map(|at| format!(", at {at:?} of its array"));
                let place = place.unwrap_or_default();
                format!(
                    "{unit} puts the first wrong token: {token} is {got}, expected {expected}{place}"
                )
            }
            (Some(got), None) => format!("{counts}: {token} is {got}, and one too many"),
            (None, expected) => {
                format!(
                    "{counts}: {token} is missing, expected {}",
                    expected.as_deref().unwrap_or_default()
                )
            }
        }
    }

    /// What the streams before the wrong value say of its cause.
    fn evidence(&self, cone: &Cone) -> Vec<Note> {
        let (mut exact, mut near, mut later) = (Vec::new(), Vec::new(), Vec::new());
        for &id in &cone.checked {
            match &self.scores[&id] {
                Score { miss: Some(_), .. } => later.push(id),
                Score { is_inexact: true, .. } => near.push(id),
                _ => exact.push(id),
            }
        }
        let mut notes = Vec::new();
        for (streams, verdict) in [
            (exact, "as expected before it"),
            (later, "as expected until then"),
            (near, "only within the tolerance before it, and such a difference can grow"),
        ] {
            notes.extend(
                (!streams.is_empty()).then(|| format!("{verdict}: {}", self.names(&streams))),
            );
        }
        if !cone.units.is_empty() {
            let units = listed(cone.units.iter().map(|&unit| &self.design.units[unit].name));
            notes.push(match &cone.unchecked[..] {
                [] => format!("the cause may also be in {units}, through an array that they share"),
                streams => format!(
                    "the cause may also be in {units}: nothing is expected of {}",
                    self.names(streams)
                ),
            });
        }
        notes.into_iter().map(|message| Note { message, position: None }).collect()
    }

    fn repair(&self, id: StreamId, miss: &Miss, unit: Option<UnitId>) -> String {
        let mut repair = String::from("correct the design or the expected values");
        let is_integer = matches!(self.design.streams[id].element(), Element::Int { .. });
        if miss.got.is_some() && miss.expected.is_some() {
            if !is_integer {
                repair += ", or allow for rounding with --rtol and --atol";
            } else if self.plan.job.tolerance != Tolerance::default() {
                repair += "; --rtol and --atol do not apply to integers";
            }
        }
        if let Some(unit) = unit.filter(|&unit| unit != Design::TOP && self.plan.job.unit.is_none())
        {
            repair += &format!("; --unit {} tests that unit alone", self.design.units[unit].name);
        }
        repair
    }

    fn names(&self, streams: &[StreamId]) -> String {
        listed(streams.iter().map(|&id| &self.design.streams[id].name))
    }
}

/// True if `stream` could get no further token, however the call went on: that has finished, or hangs because
/// a unit waits for a token whose producer has finished.
fn has_ended(outcome: &Outcome, stream: StreamId) -> bool {
    let causes = || outcome.wait_cycles.iter();
    let is_stuck =
        |unit| causes().any(|cause| cause.units.contains(&unit) || cause.behind.contains(&unit));
    outcome.ending == Ending::Finished
        || causes().flat_map(|cause| &cause.edges).any(|edge| {
            edge.wait.stream == stream
                && !edge.wait.op.needs_room()
                && !edge.peer.is_some_and(is_stuck)
        })
}
