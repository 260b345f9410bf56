//! Which state can influence whether and how a run ends.
//!
//! This is a backward slice from every loop, stream operation and possible
//! fault, across units. If the state inside it recurs, the run repeats for ever, whatever the rest
//! does: a counter that is only ever reported cannot hide a livelock.

use cranelift_entity::EntityRef;

use super::slice::{FirstFacts, Slice};
use super::{Implications, Ranges, carried};
use crate::{Block, Design, MemoryId, OpKind, StreamId, Token, Value};

impl Slice {
    pub fn of_endings(design: &Design) -> Self {
        Self::solve(design, |_, unit, FirstFacts { memories, streams, values }, rules| {
            let ranges = Ranges::of(unit);
            let mut slicer = Slicer { design, ranges, rules, memories, streams, values };
            slicer.block(&unit.body, Implications::TRUE);
        })
    }
}

struct Slicer<'a> {
    design: &'a Design,
    ranges: Ranges,
    rules: &'a mut Implications,
    memories: usize,
    streams: usize,
    values: usize,
}

impl Slicer<'_> {
    /// `reached` is the fact that it matters whether this block runs.
    fn block(&mut self, block: &Block, reached: usize) {
        let (memories, streams, values) = (self.memories, self.streams, self.values);
        let memory = |id: MemoryId| memories + id.index();
        let stream = |id: StreamId| streams + id.index();
        let value = |id: Value| values + id.index();
        for op in &block.ops {
            let may_fault = self.ranges.may_fault(op, self.design);
            let mut implies =
                |premise: usize, conclusion: usize| self.rules.implies(premise, conclusion);
            carried(op, |to, from| implies(value(to), value(from)));
            let mut steers = |by: &[Value]| {
                implies(Implications::TRUE, reached);
                by.iter().for_each(|&by| implies(Implications::TRUE, value(by)));
            };
            match &op.kind {
                OpKind::Expr(expr) if may_fault => steers(expr.divisor().as_slice()),
                OpKind::Load(access) | OpKind::Store(access, _) if may_fault => {
                    steers(&access.subscripts)
                }
                OpKind::Assert { condition, .. } if may_fault => steers(&[*condition]),
                OpKind::Check { failed, .. } if may_fault => steers(&[*failed]),
                OpKind::For(it) => steers(&[it.lower, it.upper, it.step, it.body.params[0]]),
                OpKind::While(it) => steers(&it.before.yields[..1]),
                OpKind::Run(_) | OpKind::Open(_) => steers(&[]),
                _ if op.stream().is_some() => steers(&[]),
                _ => {}
            }
            let mut inside = reached;
            match op.kind {
                OpKind::Expr(_) | OpKind::Load(_) => {
                    let sources =
                        op.operands().into_iter().map(value).chain(op.reads().map(memory));
                    sources.for_each(|source| implies(value(op.results[0]), source));
                }
                OpKind::Store(crate::Access { memory: target, .. }, _)
                | OpKind::Declare(target) => {
                    let causes = op.operands().into_iter().map(value).chain([reached]);
                    causes.for_each(|by| implies(memory(target), by));
                }
                OpKind::Put { stream: id, token: Token::Value(sent), .. } => {
                    implies(stream(id), value(sent))
                }
                OpKind::Put { stream: id, token: Token::Block(sent), .. } => {
                    implies(stream(id), memory(sent))
                }
                OpKind::Get { stream: id, into: Some(target), .. } => {
                    implies(memory(target), stream(id))
                }
                OpKind::Get { stream: id, into: None, .. } => {
                    implies(value(op.results[0]), stream(id))
                }
                OpKind::If { condition, .. } => {
                    inside = self.rules.facts(1);
                    self.rules.implies(inside, reached);
                    self.rules.implies(inside, value(condition));
                    op.results.iter().for_each(|&result| self.rules.implies(value(result), inside));
                }
                _ => {}
            }
            op.blocks().into_iter().for_each(|block| self.block(block, inside));
        }
    }
}
