//! Appends new operations to a block that a transform is rebuilding.

use cranelift_entity::SecondaryMap;

use crate::build::{Build, Definitions};
use crate::{Block, Expr, IntPredicate, Op, OpKind, Origin, Type, Unit, Value};

pub struct Emitter<'a> {
    pub unit: &'a mut Unit,
    pub ops: Vec<Op>,
    /// Given to each new operation.
    pub origin: Origin,
    /// The expressions that this emitter has made. It knows nothing of older values.
    definitions: SecondaryMap<Value, Option<Expr>>,
}

impl<'a> Emitter<'a> {
    pub fn new(unit: &'a mut Unit) -> Self {
        Self { unit, ops: Vec::new(), origin: Origin::default(), definitions: SecondaryMap::new() }
    }

    /// Has `emit` replace each operation of `unit`, as [`Emitter::rebuild`] does.
    pub fn rewrite(unit: &'a mut Unit, mut emit: impl FnMut(Op, &mut Self)) {
        let (mut body, mut out) = (std::mem::take(&mut unit.body), Self::new(unit));
        out.rebuild(&mut body, &mut emit);
        out.unit.body = body;
    }

    /// Has `emit` replace each operation of `block`, those inside it first.
    pub fn rebuild(&mut self, block: &mut Block, emit: &mut impl FnMut(Op, &mut Self)) {
        let outer = std::mem::take(&mut self.ops);
        for mut op in std::mem::take(&mut block.ops) {
            op.blocks_mut().into_iter().for_each(|block| self.rebuild(block, emit));
            self.origin = op.origin;
            emit(op, self);
        }
        block.ops = std::mem::replace(&mut self.ops, outer);
    }

    pub fn effect(&mut self, kind: OpKind) {
        self.ops.push(Op::new(kind, [], self.origin));
    }

    pub fn value(&mut self, kind: OpKind, ty: Type) -> Value {
        let result = self.unit.new_value(ty);
        self.ops.push(Op::new(kind, [result], self.origin));
        result
    }

    /// A new value like each of `like`.
    pub fn fresh(&mut self, like: &[Value]) -> Vec<Value> {
        like.iter().map(|&value| self.unit.values.push(self.unit.values[value])).collect()
    }

    /// Emits `then` under a comparison of two integers.
    pub fn when(
        &mut self,
        predicate: IntPredicate,
        [a, b]: [Value; 2],
        then: impl FnOnce(&mut Self),
    ) {
        let condition = self.compare(predicate, a, b);
        self.only_if(condition, then);
    }

    pub fn only_if(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.ops);
        then(self);
        let then =
            Box::new(Block { ops: std::mem::replace(&mut self.ops, outer), ..Block::default() });
        self.effect(OpKind::If { condition, then, otherwise: Box::default() });
    }
}

impl Definitions for Emitter<'_> {
    fn ty(&self, value: Value) -> Type {
        self.unit.ty(value)
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        self.definitions[value].as_ref()
    }
}

impl Build for Emitter<'_> {
    fn add(&mut self, expr: Expr, ty: Type) -> Value {
        let value = self.value(OpKind::Expr(expr.clone()), ty);
        self.definitions[value] = Some(expr);
        value
    }
}
