//! The pipeline of one segment: its valid bits, its stage registers, and how a loop goes on and ends.
//!
//! A stage fires when it is valid and neither it nor any later stage waits. Bubbles are never
//! squeezed out, so iterations stay at least an II apart. One register therefore serves a value for
//! II stages. In the `stall` style, a stage also does nothing while an earlier one waits.

use std::collections::BTreeMap;

use allo_sim_ir::build::Build;
use allo_sim_ir::{Type, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::stage::Turn;
use super::{Ends, Parts};
use crate::prepare::Context;
use crate::{Action, Bank, Kind, Segment, Source, VariableId};

pub(super) fn build(context: &Context<'_>, segment: &Segment, parts: &mut Parts) -> Ends {
    let valid = |stage| parts.register(format!("{}_valid{stage}", segment.name), Type::BOOL);
    let valid: Vec<Value> = (0..segment.depth).map(valid).collect();
    let mut pipeline = Pipeline {
        context,
        segment,
        parts,
        ii: segment.ii.unwrap_or(segment.depth),
        fire: valid.clone(),
        valid,
        signals: SecondaryMap::new(),
        steady: EntitySet::new(),
        carriers: FxHashMap::default(),
        undriven: Vec::new(),
        writes: BTreeMap::new(),
        ports: BTreeMap::new(),
        fresh: FxHashMap::default(),
        turns: Vec::new(),
        acts_together: segment.acts_together(context.unfenced),
    };
    pipeline.survey();
    let mut stages = vec![Vec::new(); segment.depth as usize];
    for value in segment.operations.nodes.keys().filter(|&it| !pipeline.steady.contains(it)) {
        stages[segment.slots[value].stage as usize].push(value);
    }
    // A stage depends on later ones in the same cycle, and on earlier ones only through registers.
    let mut stall = pipeline.parts.signals.bit(false);
    let (never, mut stalls) = (stall, Vec::new());
    for (stage, operations) in stages.iter().enumerate().rev() {
        stall = pipeline.stage(stage as u32, operations, stall);
        stalls.push(if pipeline.acts_together { stall } else { never });
    }
    for (turn, own_stall) in std::mem::take(&mut pipeline.turns).into_iter().zip(stalls) {
        let frozen = if segment.stalls() { stall } else { own_stall };
        let operations = &stages[turn.stage as usize];
        pipeline.act(turn, operations, frozen);
    }
    let ends = pipeline.advance();
    while let Some((register, value, stage)) = pipeline.undriven.pop() {
        let next = pipeline.at(value, stage);
        pipeline.parts.drive(register, pipeline.fire[stage as usize], next);
    }
    ends
}

pub(super) struct Pipeline<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) segment: &'a Segment,
    pub(super) parts: &'a mut Parts,
    pub(super) ii: u32,
    pub(super) valid: Vec<Value>,
    pub(super) fire: Vec<Value>,
    /// Each operation's result, in the stage where it appears.
    pub(super) signals: SecondaryMap<Value, Option<Value>>,
    /// The results that do not change while the segment runs, and so need no stage register.
    steady: EntitySet<Value>,
    /// The register that takes a value out of a stage.
    carriers: FxHashMap<(Value, u32), Value>,
    undriven: Vec<(Value, Value, u32)>,
    /// The stage that writes each variable, and the value.
    pub(super) writes: BTreeMap<VariableId, (u32, Value)>,
    /// The stages that use each port of a RAM.
    pub(super) ports: BTreeMap<(Bank, u8), Vec<u32>>,
    /// For a load whose word must be caught, the flag that says that it was made in the last cycle.
    pub(super) fresh: FxHashMap<Value, Value>,
    /// What each stage would do if nothing froze it, the last stage first.
    pub(super) turns: Vec<Turn>,
    /// True if the stream operations of a stage act only when all of them can.
    pub(super) acts_together: bool,
}

impl Pipeline<'_> {
    /// `value` as the iteration in `stage` knows it.
    pub(super) fn at(&mut self, value: Value, stage: u32) -> Value {
        let born = self.born(value);
        if self.steady.contains(value) || stage == born {
            return self.signals[value].expect("an operand comes before its user");
        }
        let taken = stage - 1 - (stage - 1 - born) % self.ii;
        *self.carriers.entry((value, taken)).or_insert_with(|| {
            let node = &self.segment.operations.nodes[value];
            let name = node.name.clone().unwrap_or_else(|| value.to_string());
            let register = self.parts.register(format!("{name}_s{}", taken + 1), node.ty);
            self.undriven.push((register, value, taken));
            register
        })
    }

    /// Gives `value` its signal, and the signal its name.
    pub(super) fn define(&mut self, value: Value, signal: Value) {
        if let Some(name) = &self.segment.operations.nodes[value].name {
            self.parts.signals.named(signal, || name.clone());
        }
        self.signals[value] = Some(signal);
    }

    pub(super) fn compute(&mut self, value: Value) {
        let (node, stage) =
            (&self.segment.operations.nodes[value], self.segment.slots[value].stage);
        if let Kind::Expr(expr) = &node.kind {
            let mut expr = expr.clone();
            expr.operands_mut().into_iter().for_each(|it| *it = self.at(*it, stage));
            self.parts.signals.position = node.position;
            let signal = self.parts.signals.expr(expr, node.ty);
            self.define(value, signal);
        }
    }

    /// True if gaps can open between iterations. Only a stream makes a stage wait, and only in a loop that
    /// drains do the later stages go on.
    pub(super) fn may_spread(&self) -> bool {
        let mut effects = self.segment.effects();
        self.segment.ii.is_some()
            && !self.segment.stalls()
            && effects.any(|it| matches!(it.1.action, Action::Stream { .. }))
    }

    /// The stage whose signals include `value` itself. An operator with a latency is logic in its
    /// first stage, followed by stage registers.
    fn born(&self, value: Value) -> u32 {
        let slot = self.segment.slots[value];
        match self.segment.operations.as_leaf(value).map(|effect| effect.action) {
            Some(Action::Succeeded(get)) => self.segment.slots[get].stage,
            Some(_) => slot.stage + slot.latency,
            None => slot.stage,
        }
    }

    /// Finds who writes variables and uses ports, and makes the signals that belong to no stage.
    fn survey(&mut self) {
        let segment = self.segment;
        for (value, effect) in segment.effects() {
            let slot = segment.slots[value];
            if let Action::Write(variable, written) = effect.action {
                self.writes.insert(variable, (slot.stage, written));
            } else if let Some(bank) = effect.action.bank()
                && !self.context.layouts[bank.memory].is_registers()
            {
                self.ports.entry((bank, slot.port)).or_default().push(slot.stage);
            }
        }
        let may_spread = self.may_spread();
        for (value, node) in &segment.operations.nodes {
            let slot = segment.slots[value];
            match &node.kind {
                Kind::Expr(expr) => {
                    if slot.latency == 0
                        && expr.operands().iter().all(|&it| self.steady.contains(it))
                    {
                        self.compute(value);
                        self.steady.insert(value);
                    }
                }
                Kind::Leaf(effect) => match effect.action {
                    Action::Read(variable) if !self.writes.contains_key(&variable) => {
                        self.signals[value] = Some(self.parts.variables[variable]);
                        self.steady.insert(value);
                    }
                    Action::Load { bank, .. } if slot.latency > 0 => {
                        let mut word =
                            self.parts.source(Source::ReadData(bank, slot.port), node.ty);
                        let users = &self.ports[&(bank, slot.port)];
                        if may_spread && users.iter().any(|&user| user > slot.stage + 1) {
                            word = self.catch(value, word);
                        }
                        self.define(value, word);
                    }
                    _ => {}
                },
            }
        }
    }

    /// Keeps a loaded word while its stage waits and an older iteration uses the port.
    fn catch(&mut self, load: Value, word: Value) -> Value {
        let node = &self.segment.operations.nodes[load];
        let name = node.name.as_deref().unwrap_or("word");
        let fresh = self.parts.register(format!("{name}_fresh"), Type::BOOL);
        let caught = self.parts.register(format!("{name}_caught"), node.ty);
        self.parts.drive(caught, fresh, word);
        self.fresh.insert(load, fresh);
        self.parts.signals.select(fresh, word, caught)
    }

    /// Moves the valid bits along. When an iteration finds that it is the last, no other starts, and
    /// those behind it are cancelled.
    fn advance(&mut self) -> Ends {
        let (segment, last) = (self.segment, self.segment.depth - 1);
        let never = self.parts.signals.bit(false);
        let test = segment.effects().find_map(|(value, effect)| match effect.action {
            Action::Continue(more) => Some((segment.slots[value].stage.max(self.ii - 1), more)),
            _ => None,
        });
        let (mut arrives, mut quit, mut done) = (never, never, self.fire[last as usize]);
        if let Some((stage, more)) = test {
            let (tested, at_end) = (self.at(more, stage), self.at(more, last));
            let signals = &mut self.parts.signals;
            quit = signals.and_not(self.fire[stage as usize], tested);
            signals.named(quit, || format!("{}_quit", segment.name));
            done = signals.and_not(done, at_end);
            arrives = self.fire[self.ii as usize - 1];
        }
        self.parts.signals.named(done, || format!("{}_done", segment.name));
        let mut refill = never;
        for (stage, (&valid, &fire)) in self.valid.iter().zip(&self.fire).enumerate() {
            let signals = &mut self.parts.signals;
            let stays = if valid == fire { never } else { signals.and_not(valid, fire) };
            let mut next = signals.or(arrives, stays);
            if test.is_some_and(|(tested, _)| stage as u32 <= tested) {
                next = signals.and_not(next, quit);
            }
            match stage {
                0 => refill = next,
                _ => self.parts.drive_flag(valid, next),
            }
            arrives = fire;
        }
        let tests = self.fire[test.map_or(last, |(stage, _)| stage) as usize];
        Ends { valid: self.valid.clone(), go: never, refill, tests, done }
    }
}
