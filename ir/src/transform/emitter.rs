//! Appends new operations to a block that a transform is rebuilding.

use crate::{Bits, Block, Cast, Expr, IntOp, Op, OpKind, Origin, Type, Unit, Value};

pub struct Emitter<'a> {
    pub unit: &'a mut Unit,
    pub ops: Vec<Op>,
    /// Given to each new operation.
    pub origin: Origin,
}

impl<'a> Emitter<'a> {
    pub fn new(unit: &'a mut Unit) -> Self {
        Self { unit, ops: Vec::new(), origin: Origin::default() }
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

    pub fn expr(&mut self, expr: Expr, ty: Type) -> Value {
        self.value(OpKind::Expr(expr), ty)
    }

    pub fn constant(&mut self, value: i128, ty: Type) -> Value {
        self.expr(Expr::Const(Bits::from_signed(value, ty.width())), ty)
    }

    pub fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.expr(Expr::Int(op, a, b), self.unit.ty(a))
    }

    /// Truncates an integer, or widens it with `extension`.
    pub fn resize(&mut self, value: Value, width: u32, extension: Cast) -> Value {
        match self.unit.ty(value).width().cmp(&width) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.expr(Expr::Cast(extension, value), Type::Int(width)),
            std::cmp::Ordering::Greater => {
                self.expr(Expr::Cast(Cast::Trunc, value), Type::Int(width))
            }
        }
    }
}
