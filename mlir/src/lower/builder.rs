//! Emits the operations of one unit.
//!
//! What the author wrote goes through [`Builder::written`], which only folds constants, so that it keeps its
//! pin, its warnings and its undefined operands. What stands for a larger operation is simplified.
//!
//! No method fails. The first ill-typed expression is remembered, and [`Builder::check`] reports it.

use allo_sim_ir::build::{Build, Definitions, Simpler, fold, simplify};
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

#[derive(Default)]
pub(super) struct Builder {
    pub values: PrimaryMap<Value, ValueInfo>,
    /// The current block.
    pub ops: Vec<Op>,
    pub position: Position,
    /// The `start` of the `loopschedule.pipeline.stage` that is being lowered.
    pub stage: Option<u32>,
    /// The work done on the whole design, in operations.
    pub spent: usize,
    /// For each value, its definition if it is a constant.
    constants: Vec<Option<Expr>>,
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
        Self { position, spent, ..Self::default() }
    }

    /// The unit's values and body. The constants that it uses come first, in the order of their use.
    pub(super) fn finish(self, position: Position) -> (PrimaryMap<Value, ValueInfo>, Block) {
        let mut body = Block { ops: self.ops, ..Block::default() };
        let (mut seen, mut constants) = (EntitySet::new(), Vec::new());
        body.walk(&mut |op| {
            let yields = op.blocks().into_iter().flat_map(|block| &block.yields).copied();
            for value in op.operands().into_iter().chain(yields) {
                if let Some(constant) = &self.constants[value.index()]
                    && seen.insert(value)
                {
                    let kind = OpKind::Expr(constant.clone());
                    constants.push(Op::new(kind, [value], Origin::generated(position)));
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
        self.refusal(Code::IllTyped, message.into(), REPRINT)
    }

    pub(super) fn refusal(&self, code: Code, message: String, repair: &str) -> Failure {
        Diagnostic::error(code, message, repair).at(self.position).invalid()
    }

    /// A constant, read as a signed number.
    pub(super) fn known(&self, value: Value) -> Option<i64> {
        self.bits(value)?.to_i128(self.width(value))?.try_into().ok()
    }

    pub(super) fn value(&mut self, ty: Type) -> Value {
        self.constants.push(None);
        self.values.push(ValueInfo { ty, unsigned: false, variable: None })
    }

    pub(super) fn fresh(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    pub(super) fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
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
        params.extend(self.fresh(&self.types(&initial)));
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
        let types = self.types(&initial);
        if self.types(&yields) != types {
            self.failure = Some(self.ill_typed("this loop yields other types than it starts with"));
        }
        let body = self.leave(outer, params, yields);
        let it = For { lower, upper, step, initial, body, affine, info };
        self.emit(OpKind::For(it.into()), &types).into_vec()
    }

    pub(super) fn index(&mut self, value: i64) -> Value {
        self.constant(value.into(), Type::INDEX)
    }

    pub(super) fn float(&mut self, value: f64, format: Float) -> Value {
        self.literal(eval::encode_float(value, format), Type::Float(format))
    }

    /// `value` in the type of `other`, which is an integer or a float.
    pub(super) fn like(&mut self, value: f64, other: Value) -> Value {
        match self.ty(other) {
            Type::Int(width) => self.constant(value as i128, Type::Int(width)),
            Type::Float(format) => self.float(value, format),
        }
    }

    /// An operation as the author wrote it.
    pub(super) fn written(&mut self, expr: Expr, ty: Type) -> Value {
        if !self.accepts(&expr, ty) {
            return self.value(ty);
        }
        let folded = fold(&expr, ty, self).inspect(|_| self.spend(ty.words() / 8));
        self.add(folded.map_or(expr, Expr::Const), ty)
    }

    pub(super) fn written_compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.written(Expr::Compare(predicate, a, b), Type::BOOL)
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
        let amount = self.resize(amount, width, Cast::ExtU);
        self.int(op, value, amount)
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

    /// True if `expr` is well typed. The first one that is not is remembered.
    fn accepts(&mut self, expr: &Expr, ty: Type) -> bool {
        let is_sound = is_well_typed(expr, ty, |value| self.ty(value));
        if !is_sound && self.failure.is_none() {
            let types: Vec<_> =
                expr.operands().iter().map(|&value| format!("`{}`", self.ty(value))).collect();
            let message = format!("this operation cannot make `{ty}` from {}", types.join(" and "));
            self.failure = Some(self.ill_typed(message));
        }
        is_sound
    }

    fn pooled(&mut self, bits: Bits, ty: Type, unsigned: bool) -> Value {
        *self.pool.entry((bits, ty, unsigned)).or_insert_with_key(|(bits, ..)| {
            self.constants.push(Some(Expr::Const(bits.clone())));
            self.values.push(ValueInfo { ty, unsigned, variable: None })
        })
    }
}

impl Definitions for Builder {
    fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        self.constants[value.index()].as_ref()
    }
}

impl Build for Builder {
    fn add(&mut self, expr: Expr, ty: Type) -> Value {
        match expr {
            Expr::Const(bits) => self.pooled(bits, ty, false),
            _ => self.emit(OpKind::Expr(expr), &[ty])[0],
        }
    }

    fn expr(&mut self, expr: Expr, ty: Type) -> Value {
        if !self.accepts(&expr, ty) {
            return self.value(ty);
        }
        match simplify(&expr, ty, self) {
            Some(Simpler::Value(value)) => value,
            Some(Simpler::Expr(simpler)) => self.written(simpler, ty),
            None => self.add(expr, ty),
        }
    }
}
