//! Which state can decide whether a call hangs.
//!
//! This is a backward slice from every stream operation, every start of a unit and every loop that may
//! not end. Unlike [`Slice::of_endings`], it leaves out faults and counted loops, so arithmetic
//! that only makes outputs is not in it.

use cranelift_entity::EntityRef;

use super::slice::{FirstFacts, Slice};
use super::{Implications, Ranges, carried};
use crate::{Access, Block, Design, MemoryId, Op, OpKind, StreamId, Token, Value};

impl Slice {
    /// A `for` loop is in this slice if and only if its count is. With `has_all_loops`, the slice also has
    /// what decides how long a call takes.
    pub fn of_control(design: &Design, has_all_loops: bool) -> Self {
        Self::of_control_with(design, has_all_loops, &[])
    }

    /// The same without all loops, and with what decides the tokens of `outputs`.
    pub fn of_control_and_tokens(design: &Design, outputs: &[StreamId]) -> Self {
        Self::of_control_with(design, false, outputs)
    }

    fn of_control_with(design: &Design, has_all_loops: bool, outputs: &[StreamId]) -> Self {
        Self::solve(design, |_, unit, FirstFacts { memories, streams, values }, rules| {
            if unit.parent.is_none() {
                outputs
                    .iter()
                    .for_each(|it| rules.implies(Implications::TRUE, streams + it.index()));
            }
            let ranges = Ranges::of(unit);
            let mut slicer = Slicer { ranges, rules, has_all_loops, memories, streams, values };
            slicer.block(&unit.body, Implications::TRUE);
        })
    }
}

struct Slicer<'a> {
    ranges: Ranges,
    rules: &'a mut Implications,
    has_all_loops: bool,
    memories: usize,
    streams: usize,
    values: usize,
}

impl Slicer<'_> {
    /// `outer` is the fact that the operation around the block is in the slice.
    fn block(&mut self, block: &Block, outer: usize) {
        for op in &block.ops {
            let kept = self.rules.facts(1);
            self.rules.implies(kept, outer);
            if self.is_root(op) {
                self.rules.implies(Implications::TRUE, kept);
            }
            self.follow(op, kept);
            for inner in op.blocks() {
                self.block(inner, kept);
            }
        }
    }

    fn is_root(&self, op: &Op) -> bool {
        match &op.kind {
            OpKind::For(it) => self.has_all_loops || !self.ranges.is_positive(it.step),
            OpKind::While(_) | OpKind::Run(_) | OpKind::Open(_) => true,
            _ => op.stream().is_some(),
        }
    }

    /// Adds what brings `op` into the slice, which is the fact `kept`, and what it brings with it.
    fn follow(&mut self, op: &Op, kept: usize) {
        let Self { memories, streams, values, .. } = *self;
        let memory = |id: MemoryId| memories + id.index();
        let stream = |id: StreamId| streams + id.index();
        let value = |id: Value| values + id.index();
        let rules = &mut *self.rules;
        carried(op, |to, from| rules.implies(value(to), value(from)));
        for &result in &op.results {
            rules.implies(value(result), kept);
        }
        let mut inputs = op.operands();
        match op.kind {
            OpKind::Load(ref access) => rules.implies(kept, memory(access.memory)),
            OpKind::Store(Access { memory: target, .. }, _) | OpKind::Declare(target) => {
                rules.implies(memory(target), kept);
            }
            OpKind::Put { stream: id, token: Token::Value(sent), .. } => {
                rules.implies(stream(id), value(sent));
                inputs.clear();
            }
            OpKind::Put { stream: id, token: Token::Block(sent), .. } => {
                rules.implies(stream(id), memory(sent));
            }
            OpKind::Get { stream: id, into: Some(target), .. } => {
                rules.implies(memory(target), stream(id));
                rules.implies(stream(id), memory(target));
            }
            OpKind::Get { stream: id, into: None, .. } => {
                rules.implies(value(op.results[0]), stream(id));
            }
            OpKind::For(ref it) => inputs = [it.lower, it.upper, it.step, it.body.params[0]].into(),
            OpKind::While(ref it) => inputs = it.before.yields[..1].into(),
            _ => {}
        }
        for input in inputs {
            rules.implies(kept, value(input));
        }
    }
}
