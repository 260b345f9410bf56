//! What the loop transforms share: replacing a loop, copying its body, and arithmetic on its count.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use crate::analysis::Ranges;
use crate::build::{Build, Definitions, Simpler, simplify};
use crate::{
    Bits, Block, Design, Expr, For, IntOp, LoopInfo, Memory, MemoryId, Op, OpKind, Type, UnitId,
    Value,
};

/// Rebuilds one unit.
pub(super) struct Rewriter<'a> {
    pub(super) out: Emitter<'a>,
    pub(super) memories: &'a mut PrimaryMap<MemoryId, Memory>,
    /// The ranges of the unit as it was.
    pub(super) ranges: Ranges,
    /// What stands for each result of an operation that is gone.
    results: FxHashMap<Value, Value>,
}

/// An index that costs no operation for as long as it is a constant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Index {
    Known(i64),
    Value(Value),
}

/// Like [`replace_ops`], for counted loops.
pub(super) fn replace_loops(
    design: &mut Design,
    unit: UnitId,
    mut replace: impl FnMut(&mut Rewriter, &For) -> Option<Vec<Value>>,
) {
    replace_ops(design, unit, |this, op| replace(this, op.as_for()?));
}

/// Offers each operation to `replace`, the outermost first. It either emits what stands for the
/// operation and gives its results, or gives nothing, and is then offered the operations inside.
pub(super) fn replace_ops(
    design: &mut Design,
    unit: UnitId,
    mut replace: impl FnMut(&mut Rewriter, &Op) -> Option<Vec<Value>>,
) {
    let unit = &mut design.units[unit];
    let (ranges, mut body) = (Ranges::of(unit), std::mem::take(&mut unit.body));
    let (out, memories) = (Emitter::new(unit), &mut design.memories);
    Rewriter { out, memories, ranges, results: Default::default() }.block(&mut body, &mut replace);
    unit.body = body;
}

/// Whether `block` can be copied. A unit or a stream has one place in a design.
pub(super) fn is_copyable(block: &Block) -> bool {
    !block.all_ops().any(|op| matches!(op.kind, OpKind::Run(_) | OpKind::Open(_)))
}

impl Rewriter<'_> {
    /// The number of iterations. The step must be positive.
    pub(super) fn trips(&mut self, it: &For) -> Index {
        let [lower, upper, step] = [it.lower, it.upper, it.step].map(|bound| self.index(bound));
        let end = self.compute(IntOp::MaxS, upper, lower);
        let span = self.compute(IntOp::Sub, end, lower);
        self.divide_up(span, step)
    }

    /// The count in iteration number `iteration`.
    pub(super) fn count(&mut self, it: &For, iteration: Index) -> Value {
        let count = self.multiply_add(iteration, self.index(it.step), self.index(it.lower));
        self.value(count)
    }

    pub(super) fn multiply_add(&mut self, a: Index, b: Index, c: Index) -> Index {
        let product = self.compute(IntOp::Mul, a, b);
        self.compute(IntOp::Add, product, c)
    }

    pub(super) fn divide_up(&mut self, a: Index, b: Index) -> Index {
        let slack = self.compute(IntOp::Sub, b, Index::Known(1));
        let raised = self.compute(IntOp::Add, a, slack);
        self.compute(IntOp::DivU, raised, b)
    }

    pub(super) fn compute(&mut self, op: IntOp, a: Index, b: Index) -> Index {
        let constant = |index| match index {
            Index::Known(number) => Some(Expr::Const(Bits::from_signed(number.into(), 64))),
            Index::Value(_) => None,
        };
        let expr = Expr::Int(op, Value::new(0), Value::new(1));
        match simplify(&expr, Type::INDEX, &Operands([a, b].map(constant))) {
            Some(Simpler::Value(operand)) => [a, b][operand.index()],
            Some(Simpler::Expr(Expr::Const(bits))) => Index::Known(bits.word(0) as i64),
            _ => {
                let (a, b) = (self.value(a), self.value(b));
                Index::Value(self.out.int(op, a, b))
            }
        }
    }

    pub(super) fn index(&self, value: Value) -> Index {
        self.ranges.constant(value).map_or(Index::Value(value), |it| Index::Known(it as i64))
    }

    pub(super) fn value(&mut self, index: Index) -> Value {
        match index {
            Index::Known(number) => self.out.constant(number.into(), Type::INDEX),
            Index::Value(value) => value,
        }
    }

    /// Emits a loop from 0 to `trips` that carries `initial`, and gives its results.
    pub(super) fn repeat(
        &mut self,
        trips: Index,
        initial: &[Value],
        (affine, info): (bool, LoopInfo),
        body: impl FnOnce(&mut Self, Index, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let bounds = [Index::Known(0), trips, Index::Known(1)].map(|bound| self.value(bound));
        let ([lower, upper, step], count) = (bounds, self.out.unit.new_value(Type::INDEX));
        let carried = self.out.fresh(initial);
        let mut body = self.nested(|this| body(this, Index::Value(count), &carried));
        body.params = [&[count], &carried[..]].concat();
        let it = For { lower, upper, step, initial: initial.into(), body, affine, info };
        self.emit(OpKind::For(it.into()), initial)
    }

    /// A block of what `fill` emits and yields.
    pub(super) fn nested(&mut self, fill: impl FnOnce(&mut Self) -> Vec<Value>) -> Block {
        let outer = std::mem::take(&mut self.out.ops);
        let yields = fill(self);
        Block { params: Vec::new(), ops: std::mem::replace(&mut self.out.ops, outer), yields }
    }

    /// Emits an operation with a result like each of `like`.
    pub(super) fn emit(&mut self, kind: OpKind, like: &[Value]) -> Vec<Value> {
        let results = self.out.fresh(like);
        self.out.ops.push(Op::new(kind, results.iter().copied(), self.out.origin));
        results
    }

    /// Emits one iteration of `it`, and gives what that yields. A memory is declared once, so only
    /// the `original` copy keeps those of the body, and each other one gets its own.
    pub(super) fn iteration(
        &mut self,
        it: &For,
        count: Value,
        carried: &[Value],
        original: bool,
    ) -> Vec<Value> {
        let mut body = it.body.clone();
        let arguments = std::iter::once(count).chain(carried.iter().copied());
        let values = body.params.drain(..).zip(arguments).collect();
        self.rename(&mut body, &mut Renaming { values, memories: Default::default(), original });
        self.out.ops.append(&mut body.ops);
        body.yields
    }

    fn rename(&mut self, block: &mut Block, names: &mut Renaming) {
        self.redefine(&mut block.params, names);
        for op in &mut block.ops {
            substitute(op.operands_mut(), &names.values);
            op.blocks_mut().into_iter().for_each(|block| self.rename(block, names));
            if let (&OpKind::Declare(memory), false) = (&op.kind, names.original) {
                names.memories.insert(memory, self.memories.push(self.memories[memory].clone()));
            }
            let own =
                |memory: &mut MemoryId| *memory = *names.memories.get(memory).unwrap_or(memory);
            if let OpKind::Declare(memory) = &mut op.kind {
                own(memory);
            } else if let Some(memory) = op.memory_mut() {
                own(memory);
            }
            let claims = op.loop_info_mut().into_iter().flat_map(|info| &mut info.claims);
            claims.filter_map(|claim| claim.memory.as_mut()).for_each(own);
            self.redefine(&mut op.results, names);
        }
        substitute(&mut block.yields, &names.values);
    }

    fn redefine(&mut self, values: &mut [Value], names: &mut Renaming) {
        let fresh = self.out.fresh(values);
        names.values.extend(values.iter().copied().zip(fresh.iter().copied()));
        values.copy_from_slice(&fresh);
    }

    fn block(
        &mut self,
        block: &mut Block,
        replace: &mut impl FnMut(&mut Rewriter, &Op) -> Option<Vec<Value>>,
    ) {
        let outer = std::mem::take(&mut self.out.ops);
        for mut op in std::mem::take(&mut block.ops) {
            substitute(op.operands_mut(), &self.results);
            self.out.origin = op.origin;
            let start = self.out.ops.len();
            if let Some(mut results) = replace(self, &op) {
                let mut made = Block { ops: self.out.ops.split_off(start), ..Block::default() };
                made.walk_mut(&mut |op| {
                    substitute(op.operands_mut(), &self.results);
                    for block in op.blocks_mut() {
                        substitute(&mut block.yields, &self.results);
                    }
                });
                self.out.ops.append(&mut made.ops);
                substitute(&mut results, &self.results);
                self.results.extend(op.results.iter().copied().zip(results));
                continue;
            }
            op.blocks_mut().into_iter().for_each(|block| self.block(block, replace));
            self.out.ops.push(op);
        }
        substitute(&mut block.yields, &self.results);
        block.ops = std::mem::replace(&mut self.out.ops, outer);
    }
}

/// The definitions of two indices, which stand as the values 0 and 1.
struct Operands([Option<Expr>; 2]);

impl Definitions for Operands {
    fn ty(&self, _: Value) -> Type {
        Type::INDEX
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        self.0[value.index()].as_ref()
    }
}

struct Renaming {
    values: FxHashMap<Value, Value>,
    memories: FxHashMap<MemoryId, MemoryId>,
    original: bool,
}

fn substitute<'v>(values: impl IntoIterator<Item = &'v mut Value>, by: &FxHashMap<Value, Value>) {
    values.into_iter().for_each(|value| *value = *by.get(value).unwrap_or(value));
}
