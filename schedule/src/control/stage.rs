//! One stage of a pipeline. Its stream operations take effect in program order, each as soon as it
//! can and only once. Everything else takes effect when the stage fires.

use allo_sim_ir::{StreamId, Type, Value};

use super::Parts;
use super::pipeline::Pipeline;
use crate::{Action, Effect, Kind, Site, Source, StreamOp};

/// The progress of a stage through its stream operations.
struct Turn {
    stage: u32,
    /// The stage is at work, and no operation so far waits.
    reached: Value,
    /// Those that may be done before the stage fires: the flag that says so, and when they act.
    early: Vec<(Value, Value)>,
}

impl Pipeline<'_> {
    /// Builds a stage, given whether a later one waits. Says whether this or a later one does.
    pub(super) fn stage(&mut self, stage: u32, operations: &[Value], later: Value) -> Value {
        let (segment, valid) = (self.segment, self.valid[stage as usize]);
        let effect = |&value: &Value| match &segment.operations.nodes[value].kind {
            Kind::Leaf(effect) => Some((value, effect)),
            Kind::Expr(_) => None,
        };
        let on_stream = |it: &(Value, &Effect)| matches!(it.1.action, Action::Stream { .. });
        let last = operations.iter().filter_map(effect).rfind(on_stream).map(|it| it.0);
        let crowded = self.crowded(stage);
        let held = self.parts.signals.or(later, crowded);
        let reached = self.parts.signals.and_not(valid, held);
        let mut turn = Turn { stage, reached, early: Vec::new() };
        for value in operations {
            match effect(value) {
                Some((value, effect)) => self.result(value, effect, Some(value) == last, &mut turn),
                None => self.compute(*value),
            }
        }
        let signals = &mut self.parts.signals;
        let fire = signals.named(turn.reached, || format!("{}_fire{stage}", segment.name));
        self.fire[stage as usize] = fire;
        for (flag, acts) in turn.early {
            let done = self.parts.signals.or(flag, acts);
            let next = self.parts.signals.and_not(done, fire);
            self.parts.drive_flag(flag, next);
        }
        operations.iter().filter_map(effect).for_each(|(value, it)| self.commit(value, it, stage));
        let signals = &mut self.parts.signals;
        if last.is_none() && signals.is(crowded, 0) {
            return later;
        }
        let waits = signals.and_not(valid, fire);
        let stall = signals.or(later, waits);
        signals.named(stall, || format!("{}_stall{stage}", segment.name))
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
    fn result(&mut self, value: Value, effect: &Effect, is_last: bool, turn: &mut Turn) {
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
                let (site, done) = self.take_turn(value, stream, op, guard, is_last, turn);
                self.transfer(value, site, token, done);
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
        is_last: bool,
        turn: &mut Turn,
    ) -> (Site, Option<Value>) {
        let parts = &mut *self.parts;
        let name = format!("{}_{}", self.context.design.streams[stream].name.short, op.name());
        let flag = if op.needs_room() { Source::HasRoom(stream) } else { Source::HasToken(stream) };
        let [ready, pause] = [flag, Source::Pause(stream)].map(|it| parts.source(it, Type::BOOL));
        let done = (!is_last).then(|| parts.register(format!("{name}_done"), Type::BOOL));
        let signals = &mut parts.signals;
        let due = signals.and(turn.reached, guard);
        let due = done.map_or(due, |done| signals.and_not(due, done));
        let able = if op.waits() { signals.and_not(ready, pause) } else { signals.not(pause) };
        let (acts, waits) = (signals.and(due, able), signals.and_not(due, able));
        signals.named(waits, || format!("{name}_waits"));
        signals.named(acts, || name);
        turn.reached = signals.and_not(turn.reached, waits);
        turn.early.extend(done.map(|done| (done, acts)));
        let position = self.segment.operations.nodes[value].position;
        let site = Site { stream, op, position, acts, waits, ready };
        parts.sites.push(site);
        (site, done)
    }

    /// Moves the token of a stream operation, and gives the operation its results.
    fn transfer(&mut self, value: Value, site: Site, token: Option<Value>, done: Option<Value>) {
        let Site { stream, op, acts, ready, .. } = site;
        let (name, parts) = (&self.context.design.streams[stream].name.short, &mut *self.parts);
        let strobe = if op.waits() { acts } else { parts.signals.and(acts, ready) };
        let lasting = |parts: &mut Parts, signal: Value, what: &str| {
            let Some(done) = done else { return signal };
            let held = parts.register(format!("{name}_{what}"), parts.signals.ty(signal));
            parts.drive(held, acts, signal);
            parts.signals.select(done, held, signal)
        };
        let answer = lasting(parts, ready, "answer");
        let mut result = answer;
        if let Some(token) = token {
            parts.fifos.entry(stream).or_default().writes.push((strobe, token));
        } else if op.moves() {
            parts.fifos.entry(stream).or_default().reads.push(strobe);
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
                self.parts.writes[variable].push((enable, written));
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
            Action::Open(stream) => self.parts.fifos.entry(stream).or_default().clears.push(enable),
            _ => {}
        }
    }
}
