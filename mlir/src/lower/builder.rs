//! Emits the operations of one unit, folding constants as it goes.
//!
//! No method fails. The first ill-typed expression is remembered, and [`Builder::check`] reports it.

use allo_sim_ir::{
    Bits, Block, Cast, Code, Diagnostic, Expr, Failure, Float, FloatOp, For, IntOp, IntPredicate,
    LoopInfo, MathOp, Op, OpKind, Origin, Position, Type, Value, ValueInfo, eval, is_well_typed,
    limits,
};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::REPRINT;
use crate::syntax::Result;

pub(super) struct Builder {
    pub values: PrimaryMap<Value, ValueInfo>,
    /// The current block.
    pub ops: Vec<Op>,
    pub position: Position,
    /// The `start` of the `loopschedule.pipeline.stage` that is being lowered.
    pub stage: Option<u32>,
    /// The work done on the whole design, in operations.
    pub spent: usize,
    constants: Vec<Option<Bits>>,
    pool: FxHashMap<(Bits, Type, bool), Value>,
    failure: Option<Failure>,
}

/// A loop whose body is being emitted.
pub(super) struct OpenLoop {
    outer: Vec<Op>,
    bounds: [Value; 3],
    initial: Vec<Value>,
    /// The count, then the carried values.
    pub params: Vec<Value>,
}

impl Builder {
    pub(super) fn new(position: Position, spent: usize) -> Self {
        let (values, ops, constants, pool) = Default::default();
        Self { values, ops, position, stage: None, spent, constants, pool, failure: None }
    }

    /// The unit's values and body. The constants that it uses come first, in the order of their use.
    pub(super) fn finish(self, position: Position) -> (PrimaryMap<Value, ValueInfo>, Block) {
        let mut body = Block { ops: self.ops, ..Block::default() };
        let (mut seen, mut constants) = (EntitySet::new(), Vec::new());
        body.walk(&mut |op| {
            let yields = op.blocks().into_iter().flat_map(|block| &block.yields).copied();
            for value in op.operands().into_iter().chain(yields) {
                if let Some(bits) =
                    self.constants[value.index()].as_ref().filter(|_| seen.insert(value))
                {
                    let origin = Origin::generated(position);
                    constants.push(Op::new(
                        OpKind::Expr(Expr::Const(bits.clone())),
                        [value],
                        origin,
                    ));
                }
            }
        });
        body.ops.splice(..0, constants);
        body.ops.shrink_to_fit();
        (self.values, body)
    }

    pub(super) fn check(&mut self) -> Result<()> {
        if self.spent > limits::OPERATIONS {
            return Err(limits::too_many_operations(self.position));
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    pub(super) fn spend(&mut self, operations: usize) {
        self.spent += operations;
    }

    /// A copy of the author's text. A long one counts as several operations.
    pub(super) fn text(&mut self, text: &str) -> String {
        self.spend(text.len() / 64);
        text.into()
    }

    pub(super) fn ill_typed(&self, message: impl Into<String>) -> Failure {
        Diagnostic::error(Code::IllTyped, message, REPRINT).at(self.position).invalid()
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub(super) fn width(&self, value: Value) -> u32 {
        self.ty(value).width()
    }

    pub(super) fn bits(&self, value: Value) -> Option<&Bits> {
        self.constants[value.index()].as_ref()
    }

    /// A constant, read as a signed number.
    pub(super) fn known(&self, value: Value) -> Option<i64> {
        self.bits(value)?.to_i128(self.width(value))?.try_into().ok()
    }

    pub(super) fn value(&mut self, ty: Type) -> Value {
        self.constants.push(None);
        self.values.push(ValueInfo { ty, unsigned: false, variable: None })
    }

    /// Marks `value` with its sign, unless it is among the first `older` values and so has one.
    pub(super) fn with_sign(&mut self, value: Value, unsigned: bool, older: usize) -> Value {
        match self.bits(value) {
            _ if self.values[value].unsigned == unsigned => {}
            Some(bits) => return self.pooled(bits.clone(), self.ty(value), unsigned),
            None if value.index() >= older => self.values[value].unsigned |= unsigned,
            None => {}
        }
        value
    }

    pub(super) fn emit(&mut self, kind: OpKind, types: &[Type]) -> SmallVec<[Value; 2]> {
        let results: SmallVec<_> = types.iter().map(|&ty| self.value(ty)).collect();
        let origin = Origin::generated(self.position);
        self.ops.push(Op { kind, results: results.clone(), origin });
        self.spend(1 + types.len() / 2);
        results
    }

    /// Says that the last operation is the one that the author wrote.
    pub(super) fn mark_written(&mut self) {
        if let Some(op) = self.ops.last_mut() {
            op.origin.generated = false;
        }
    }

    /// Starts a new block, and gives the one to go back to.
    pub(super) fn enter(&mut self) -> Vec<Op> {
        std::mem::take(&mut self.ops)
    }

    pub(super) fn leave(
        &mut self,
        outer: Vec<Op>,
        params: Vec<Value>,
        yields: Vec<Value>,
    ) -> Block {
        let mut ops = std::mem::replace(&mut self.ops, outer);
        ops.shrink_to_fit();
        Block { params, ops, yields }
    }

    /// `bounds` are the lower bound, the upper bound and the step.
    pub(super) fn open_loop(&mut self, bounds: [Value; 3], initial: Vec<Value>) -> OpenLoop {
        let mut params = vec![self.value(Type::INDEX)];
        params.extend(initial.iter().map(|&value| self.value(self.ty(value))));
        OpenLoop { outer: self.enter(), bounds, initial, params }
    }

    pub(super) fn open_count(&mut self, count: usize, initial: Vec<Value>) -> OpenLoop {
        let bounds = [0, count as i64, 1].map(|bound| self.index(bound));
        self.open_loop(bounds, initial)
    }

    pub(super) fn close_loop(&mut self, open: OpenLoop, yields: Vec<Value>) -> Vec<Value> {
        self.close_named_loop(open, yields, true, LoopInfo::default())
    }

    pub(super) fn close_named_loop(
        &mut self,
        open: OpenLoop,
        yields: Vec<Value>,
        affine: bool,
        info: LoopInfo,
    ) -> Vec<Value> {
        let OpenLoop { outer, bounds: [lower, upper, step], initial, params } = open;
        let types: Vec<Type> = initial.iter().map(|&value| self.ty(value)).collect();
        if !yields.iter().map(|&value| self.ty(value)).eq(types.iter().copied()) {
            self.failure = Some(self.ill_typed("this loop yields other types than it starts with"));
        }
        let body = self.leave(outer, params, yields);
        let it = For { lower, upper, step, initial, body, affine, info };
        self.emit(OpKind::For(it.into()), &types).into_vec()
    }

    pub(super) fn constant(&mut self, bits: Bits, ty: Type) -> Value {
        self.pooled(bits, ty, false)
    }

    pub(super) fn int(&mut self, value: i64, width: u32) -> Value {
        self.constant(Bits::from_signed(value.into(), width), Type::Int(width))
    }

    pub(super) fn index(&mut self, value: i64) -> Value {
        self.int(value, 64)
    }

    pub(super) fn float(&mut self, value: f64, format: Float) -> Value {
        self.constant(eval::encode_float(value, format), Type::Float(format))
    }

    /// `value` in the type of `other`, which is an integer or a float.
    pub(super) fn like(&mut self, value: f64, other: Value) -> Value {
        match self.ty(other) {
            Type::Int(width) => self.int(value as i64, width),
            Type::Float(format) => self.float(value, format),
        }
    }

    pub(super) fn expr(&mut self, expr: Expr, ty: Type) -> Value {
        let operands = expr.operands();
        if !is_well_typed(&expr, ty, |value| self.ty(value)) {
            let types: Vec<_> =
                operands.iter().map(|&value| format!("`{}`", self.ty(value))).collect();
            let message = format!("this operation cannot make `{ty}` from {}", types.join(" and "));
            self.failure = self.failure.take().or(Some(self.ill_typed(message)));
            return self.value(ty);
        }
        if operands.iter().all(|&value| self.bits(value).is_some()) {
            let operand = |value| (self.bits(value).expect("just checked"), self.ty(value));
            if let Ok(bits) = eval::evaluate(&expr, ty, operand) {
                self.spend(ty.words() / 8);
                return self.constant(bits, ty);
            }
        }
        self.emit(OpKind::Expr(expr), &[ty])[0]
    }

    /// Leaves out an operation that cannot change its operand, so it is for generated code only.
    pub(super) fn binary(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        use IntOp::*;
        let known =
            if self.ty(a) == self.ty(b) { (self.known(a), self.known(b)) } else { (None, None) };
        match (op, known) {
            (Add | Sub | Or | Xor | Shl | ShrS | ShrU, (_, Some(0)))
            | (Mul | FloorDiv, (_, Some(1)))
            | (And, (_, Some(-1)))
            | (Mul | And, (Some(0), _)) => a,
            (Add | Or | Xor, (Some(0), _))
            | (Mul, (Some(1), _))
            | (And, (Some(-1), _))
            | (Mul | And, (_, Some(0))) => b,
            _ => self.expr(Expr::Int(op, a, b), self.ty(a)),
        }
    }

    /// `a op constant`.
    pub(super) fn with(&mut self, op: IntOp, a: Value, constant: i64) -> Value {
        let b = self.int(constant, self.width(a));
        self.binary(op, a, b)
    }

    /// `a * b + c` on integers.
    pub(super) fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.binary(IntOp::Mul, a, b);
        self.binary(IntOp::Add, product, c)
    }

    /// Shifts by a constant that may be more than the width, or than the type can hold.
    pub(super) fn shift(&mut self, op: IntOp, value: Value, amount: u32) -> Value {
        self.with(op, value, amount.min(self.width(value)).into())
    }

    /// Shifts by an unsigned amount of any width.
    pub(super) fn shift_by(&mut self, op: IntOp, value: Value, mut amount: Value) -> Value {
        let width = self.width(value);
        if self.width(amount) > width {
            amount = self.with(IntOp::MinU, amount, width.into());
        }
        let amount = self.resize(amount, width, false);
        self.binary(op, value, amount)
    }

    pub(super) fn resize(&mut self, value: Value, width: u32, signed: bool) -> Value {
        let kind = match self.ty(value) {
            Type::Int(from) if from == width => return value,
            Type::Int(from) if from > width => Cast::Trunc,
            _ if signed => Cast::ExtS,
            _ => Cast::ExtU,
        };
        self.cast(kind, value, Type::Int(width))
    }

    pub(super) fn cast(&mut self, kind: Cast, value: Value, to: Type) -> Value {
        if matches!(kind, Cast::Bitcast | Cast::FloatToFloat) && self.ty(value) == to {
            return value;
        }
        self.expr(Expr::Cast(kind, value), to)
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.expr(Expr::Compare(predicate, a, b), Type::BOOL)
    }

    pub(super) fn compare_with(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        constant: i64,
    ) -> Value {
        let b = self.int(constant, self.width(a));
        self.compare(predicate, a, b)
    }

    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.expr(Expr::Select(condition, a, b), self.ty(a))
    }

    pub(super) fn real(&mut self, op: FloatOp, a: Value, b: Value) -> Value {
        self.expr(Expr::Float(op, a, b), self.ty(a))
    }

    pub(super) fn real_with(&mut self, op: FloatOp, a: Value, constant: f64) -> Value {
        let b = self.like(constant, a);
        self.real(op, a, b)
    }

    pub(super) fn math(&mut self, op: MathOp, a: Value) -> Value {
        self.expr(Expr::Math(op, a), self.ty(a))
    }

    fn pooled(&mut self, bits: Bits, ty: Type, unsigned: bool) -> Value {
        *self.pool.entry((bits, ty, unsigned)).or_insert_with_key(|(bits, ..)| {
            self.constants.push(Some(bits.clone()));
            self.values.push(ValueInfo { ty, unsigned, variable: None })
        })
    }
}
