//! One stage of a pipeline. Its stream operations take effect in program order, each as soon as it
//! can and only once. Everything else takes effect when the stage fires. In the `stall` style the
//! stream operations do too.
//!
//! No stream operation waits for a later one. A `get` comes at least a cycle after a `put` before
//! it, and never in the first stage of a counted loop.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{StreamId, Type, Value};

use super::Parts;
use super::pipeline::Pipeline;
use crate::prepare::Context;
use crate::{Action, Effect, Site, Source, StreamOp};

/// The progress of a stage through its stream operations.
pub(super) struct Turn {
    pub(super) stage: u32,
    /// The stage is at work, and no operation so far waits.
    reached: Value,
    /// The operations that may be done before the stage fires: for each, the flag that says so, and when it
    /// acts.
    early: Vec<(Value, Value)>,
    kept: Vec<Kept>,
    /// Each stream operation, with the token that it sends.
    sites: Vec<(Site, Option<Value>)>,
}

/// A result of a stream operation that is done before its stage fires.
struct Kept {
    register: Value,
    acts: Value,
    result: Value,
}

impl Pipeline<'_> {
    /// Builds what a stage computes, given whether a later one waits. Says whether this or a later one does.
    pub(super) fn stage(&mut self, stage: u32, operations: &[Value], later: Value) -> Value {
        let (segment, valid) = (self.segment, self.valid[stage as usize]);
        let effect = |&value: &Value| Some((value, segment.operations.as_leaf(value)?));
        let on_stream = |it: &(Value, &Effect)| matches!(it.1.action, Action::Stream { .. });
        let last = operations.iter().filter_map(effect).rfind(on_stream).map(|it| it.0);
        let crowded = self.crowded(stage);
        let held = self.parts.signals.or(later, crowded);
        let reached = self.parts.signals.and_not(valid, held);
        let (early, kept, sites) = Default::default();
        let mut turn = Turn { stage, reached, early, kept, sites };
        for value in operations {
            match effect(value) {
                Some((value, effect)) => {
                    self.result(
                        value,
                        effect,
                        self.acts_together || Some(value) == last,
                        &mut turn,
                    );
                }
                None => self.compute(*value),
            }
        }
        let (signals, through) = (&mut self.parts.signals, turn.reached);
        self.turns.push(turn);
        if last.is_none() && signals.is(crowded, 0) {
            return later;
        }
        let waits = signals.and_not(valid, through);
        let stall = signals.or(later, waits);
        signals.named(stall, || format!("{}_stall{stage}", segment.name))
    }

    /// Builds what a stage does, which is nothing while it is `frozen`.
    pub(super) fn act(&mut self, turn: Turn, operations: &[Value], frozen: Value) {
        let (segment, stage, parts) = (self.segment, turn.stage, &mut *self.parts);
        for (site, token) in turn.sites {
            let Site { stream, op, ready, .. } = site;
            let acts = parts.signals.and_not(site.acts, frozen);
            parts.signals.named(acts, || site_name(self.context, stream, op));
            parts.sites.push(Site { acts, ..site });
            let strobe = if op.waits() { acts } else { parts.signals.and(acts, ready) };
            if let Some(token) = token {
                parts.fifos.entry(stream).or_default().writes.push((strobe, token));
            } else if op.moves() {
                parts.fifos.entry(stream).or_default().reads.push(strobe);
            }
        }
        let fire = parts.signals.and_not(turn.reached, frozen);
        self.fire[stage as usize] =
            parts.signals.named(fire, || format!("{}_fire{stage}", segment.name));
        for (flag, acts) in turn.early {
            let done = parts.signals.or(flag, acts);
            let next = parts.signals.and_not(done, fire);
            parts.drive_flag(flag, next);
        }
        for Kept { register, acts, result } in turn.kept {
            let is_needed = parts.signals.and_not(acts, fire);
            parts.drive(register, is_needed, result);
        }
        for &value in operations {
            if let Some(effect) = segment.operations.as_leaf(value) {
                self.commit(value, effect, stage);
            }
        }
    }

    /// Whether an older iteration is in a stage that uses one of this stage's ports. The schedule
    /// keeps the two apart, but a stall can shift iterations by other than a multiple of the II.
    fn crowded(&mut self, stage: u32) -> Value {
        let shared = self.ports.values().filter(|users| users.contains(&stage)).flatten();
        let mut rivals: Vec<u32> = shared.copied().filter(|&it| it > stage + self.ii).collect();
        if !rivals.is_empty() && !self.may_spread() {
            rivals.clear();
        }
        rivals.sort_unstable();
        rivals.dedup();
        self.parts.signals.any(rivals.into_iter().map(|rival| self.valid[rival as usize]))
    }

    /// Makes the signal of an effect that has one in its own stage.
    fn result(&mut self, value: Value, effect: &Effect, acts_on_firing: bool, turn: &mut Turn) {
        let ty = self.segment.operations.ty(value);
        match effect.action {
            Action::Read(variable) => {
                let mut signal = self.parts.variables[variable];
                // The iteration before writes it in this very cycle, unless a stall has parted them.
                if let Some(&(stage, written)) = self.writes.get(&variable)
                    && stage == turn.stage + self.ii
                {
                    let written = self.at(written, stage);
                    signal = self.parts.signals.select(self.valid[stage as usize], written, signal);
                }
                self.define(value, signal);
            }
            Action::Load { bank, .. } if self.segment.slots[value].latency == 0 => {
                self.signals[value] = Some(self.parts.source(Source::Word(bank), ty));
            }
            Action::Stream { stream, op, token } => {
                let guard = self.at(effect.guard, turn.stage);
                let token = token.map(|token| self.at(token, turn.stage));
                let (site, done) = self.take_turn(value, stream, op, guard, acts_on_firing, turn);
                turn.sites.push((site, token));
                self.answer(value, site, done, turn);
            }
            _ => {}
        }
    }

    /// Decides when a stream operation acts. Also gives the flag that says that it already has, if
    /// a later one can keep the stage waiting.
    fn take_turn(
        &mut self,
        value: Value,
        stream: StreamId,
        op: StreamOp,
        guard: Value,
        acts_on_firing: bool,
        turn: &mut Turn,
    ) -> (Site, Option<Value>) {
        let parts = &mut *self.parts;
        let name = site_name(self.context, stream, op);
        let flag = if op.needs_room() { Source::HasRoom(stream) } else { Source::HasToken(stream) };
        let [ready, pause] = [flag, Source::Pause(stream)].map(|it| parts.source(it, Type::BOOL));
        let done = (!acts_on_firing).then(|| parts.register(format!("{name}_done"), Type::BOOL));
        let signals = &mut parts.signals;
        let due = signals.and(turn.reached, guard);
        let due = done.map_or(due, |done| signals.and_not(due, done));
        let able = if op.waits() { signals.and_not(ready, pause) } else { signals.not(pause) };
        let (acts, waits) = (signals.and(due, able), signals.and_not(due, able));
        signals.named(waits, || format!("{name}_waits"));
        turn.reached = signals.and_not(turn.reached, waits);
        turn.early.extend(done.map(|done| (done, acts)));
        let position = self.segment.operations.nodes[value].position;
        (Site { stream, op, position, acts, waits, ready }, done)
    }

    /// Gives a stream operation its results.
    fn answer(&mut self, value: Value, site: Site, done: Option<Value>, turn: &mut Turn) {
        let Site { stream, op, acts, ready, .. } = site;
        let (name, parts) = (&self.context.design.streams[stream].name.short, &mut *self.parts);
        let mut lasting = |parts: &mut Parts, signal: Value, what: &str| {
            let Some(done) = done else { return signal };
            let held = parts.register(format!("{name}_{what}"), parts.signals.ty(signal));
            turn.kept.push(Kept { register: held, acts, result: signal });
            parts.signals.select(done, held, signal)
        };
        let answer = lasting(parts, ready, "answer");
        let mut result = answer;
        if op.moves() && !op.needs_room() {
            let ty = self.segment.operations.ty(value);
            result = parts.source(Source::Token(stream), ty);
            if op == StreamOp::TryGet {
                let zero = parts.signals.constant(0, ty);
                result = parts.signals.select(ready, result, zero);
            }
            result = lasting(parts, result, "token");
        }
        self.define(value, result);
        let segment = self.segment;
        if op == StreamOp::TryGet
            && let Some((flag, _)) =
                segment.effects().find(|it| it.1.action == Action::Succeeded(value))
        {
            self.define(flag, answer);
        }
    }

    /// Carries out an effect that happens as its stage fires.
    fn commit(&mut self, value: Value, effect: &Effect, stage: u32) {
        let (guard, slot) = (self.at(effect.guard, stage), self.segment.slots[value]);
        let enable = self.parts.signals.and(self.fire[stage as usize], guard);
        match effect.action {
            Action::Write(variable, written) => {
                let written = self.at(written, stage);
                self.parts.writes.entry(variable).or_default().push((enable, written));
            }
            Action::Load { bank, address } if slot.latency > 0 => {
                let address = self.at(address, stage);
                let users = self.parts.ports.entry((bank, slot.port)).or_default();
                users.addresses.push((enable, address));
                if let Some(&fresh) = self.fresh.get(&value) {
                    self.parts.drive_flag(fresh, enable);
                }
            }
            Action::Store { bank, address, data } => {
                let (address, data) = (self.at(address, stage), self.at(data, stage));
                let users = self.parts.ports.entry((bank, slot.port)).or_default();
                users.addresses.push((enable, address));
                users.writes.push((enable, data));
            }
            _ => {}
        }
    }
}

fn site_name(context: &Context<'_>, stream: StreamId, op: StreamOp) -> String {
    format!("{}_{}", context.design.streams[stream].name.short, op.name())
}
