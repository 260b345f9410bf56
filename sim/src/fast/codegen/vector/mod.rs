//! Runs neighbouring iterations of a loop in the lanes of 128-bit registers.
//!
//! The loop need not be the innermost. Each lane goes through the inner loops as its own iteration
//! would, so a float sum keeps its order and every bit. Only integer sums are taken in another order.
//! Both arms of a branch are run, and each lane keeps its own.

mod lanes;
mod legality;

pub(super) use legality::Lanes;

use allo_sim_ir::{self as core, Access, Block, Expr, For, IntOp, Op, OpKind, Type};
use cranelift_codegen::ir;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use self::lanes::{Simd, Vectors};
use self::legality::Shape;
use super::UnitEmitter;
use super::strips::Span;
use crate::jit::{Operand, Registers, translate};

/// The translator of one strip. A value that is the same in each lane, or evenly spaced, is computed once,
/// for the first lane.
struct Strip<'s, 'a> {
    emitter: &'s mut UnitEmitter<'a>,
    lanes: &'s Lanes,
    vectors: FxHashMap<core::Value, Vectors>,
    /// The lanes that take the enclosing branch, if there is one.
    active: Option<Vectors>,
}

impl UnitEmitter<'_> {
    /// Runs `span` from the carried values `initial`, and returns them as it leaves them.
    pub(super) fn vectorised(
        &mut self,
        op: &Op,
        it: &For,
        span: Span,
        lanes: Lanes,
        initial: Vec<ir::Value>,
    ) -> Vec<ir::Value> {
        let carried = &it.body.params[1..];
        let mut state = Vec::new();
        for ((&value, &fold), &initial) in carried.iter().zip(&lanes.folds).zip(&initial) {
            let ty = self.unit.ty(value);
            let neutral = match fold {
                IntOp::Add | IntOp::Xor => self.b.constant(&core::Bits::ZERO, ty)[0],
                _ => initial,
            };
            state.extend(Simd { b: &mut self.b, width: lanes.width }.spread(neutral, 0, ty));
        }
        let state = self.each_strip((op, it), span, state, |emitter, start, state| {
            let vectors = FxHashMap::default();
            Strip { emitter, lanes: &lanes, vectors, active: None }.iterate(it, span, start, state)
        });
        let mut rest = &state[..];
        let mut results = Vec::new();
        for ((&value, &fold), &initial) in carried.iter().zip(&lanes.folds).zip(&initial) {
            let (ty, mut simd) = (self.unit.ty(value), Simd { b: &mut self.b, width: lanes.width });
            let own = rest.split_off(..simd.registers(ty)).unwrap_or_default();
            let partials = simd.fold_to_lanes(fold, own, ty);
            results.push(partials.into_iter().fold(initial, |a, b| self.combine(fold, [a, b], ty)));
        }
        results
    }

    fn combine(&mut self, fold: IntOp, limbs: [ir::Value; 2], ty: Type) -> ir::Value {
        let operands =
            limbs.map(|limb| Operand { ty, limbs: [limb][..].into(), range: None, constant: None });
        let expr = Expr::Int(fold, core::Value::new(0), core::Value::new(1));
        translate(&mut self.b, &mut self.helpers, &expr, ty, &operands)[0]
    }
}

impl<'a> Strip<'_, 'a> {
    fn iterate(
        &mut self,
        it: &For,
        span: Span,
        start: Option<ir::Value>,
        state: &[ir::Value],
    ) -> Vec<ir::Value> {
        self.emitter.count_at(it, span, start, 0);
        self.define_all(&it.body.params[1..], state);
        self.block(&it.body)
    }

    /// Translates a block, and returns what it yields.
    fn block(&mut self, block: &Block) -> Vec<ir::Value> {
        for op in &block.ops {
            match &op.kind {
                OpKind::For(it) => self.inner_loop(op, it),
                OpKind::If { condition, then, otherwise } => {
                    self.branch(op, *condition, [then, otherwise])
                }
                OpKind::Store(access, value) => self.store(access, *value),
                _ if self.lanes.shape(op.results[0]) != Shape::Varying => {
                    self.emitter.ops(std::slice::from_ref(op))
                }
                OpKind::Load(access) => {
                    let (ty, address) = (self.ty(op.results[0]), self.address(access));
                    let loaded = self.simd().load(ty, address);
                    self.vectors.insert(op.results[0], loaded);
                }
                OpKind::Expr(expr) => self.expr(expr, op.results[0]),
                _ => unreachable!("no other operation is admitted"),
            }
        }
        self.get_all(&block.yields)
    }

    fn expr(&mut self, expr: &Expr, result: core::Value) {
        let ty = self.ty(result);
        let vectors = match *expr {
            Expr::Int(op @ (IntOp::Shl | IntOp::ShrS | IntOp::ShrU), a, amount) => {
                let (a, amount) = (self.get(a), self.emitter.scalar(amount));
                self.simd().shift(op, &a, amount, ty)
            }
            _ => {
                let operand = |value: core::Value| (self.get(value), self.ty(value));
                let operands: Vec<(Vectors, Type)> =
                    expr.operands().into_iter().map(operand).collect();
                self.simd().expr(expr, &operands, ty)
            }
        };
        self.vectors.insert(result, vectors);
    }

    fn store(&mut self, access: &Access, value: core::Value) {
        let (ty, address, mut new) = (self.ty(value), self.address(access), self.get(value));
        if let Some(active) = self.active.clone() {
            let old = self.simd().load(ty, address);
            new = self.simd().select(&active, &new, &old, ty);
        }
        self.simd().store(&new, ty, address);
    }

    fn branch(&mut self, op: &Op, condition: core::Value, arms: [&Block; 2]) {
        let (taken, outer) = (self.get(condition), self.active.take());
        let others = self.simd().not(&taken);
        let [then, otherwise] = [(&taken, arms[0]), (&others, arms[1])].map(|(lanes, arm)| {
            self.active = Some(match &outer {
                Some(outer) => self.simd().int(IntOp::And, outer, lanes, Type::BOOL),
                None => lanes.clone(),
            });
            self.block(arm)
        });
        self.active = outer;
        let mut at = 0;
        for &result in &op.results {
            let ty = self.ty(result);
            let own = at..at + self.simd().registers(ty);
            at = own.end;
            let chosen = self.simd().select(&taken, &then[own.clone()], &otherwise[own], ty);
            self.vectors.insert(result, chosen);
        }
    }

    fn inner_loop(&mut self, op: &Op, it: &For) {
        let span = self.emitter.span(it).expect("only a loop with constant bounds is admitted");
        let (state, lanes, vectors) = (self.get_all(&it.initial), self.lanes, self.vectors.clone());
        let state = self.emitter.each_strip((op, it), span, state, |emitter, start, state| {
            Strip { emitter, lanes, vectors, active: None }.iterate(it, span, start, state)
        });
        self.define_all(&op.results, &state);
    }

    fn address(&mut self, access: &Access) -> (ir::Value, i32) {
        self.emitter.linear_address(access).expect("only a linear access is admitted")
    }

    fn get(&mut self, value: core::Value) -> Vectors {
        let stride = match self.lanes.shape(value) {
            Shape::Varying => return self.vectors[&value].clone(),
            Shape::Spaced(stride) => stride,
        };
        let (first, ty) = (self.emitter.scalar(value), self.ty(value));
        self.simd().spread(first, stride, ty)
    }

    fn get_all(&mut self, values: &[core::Value]) -> Vec<ir::Value> {
        values.iter().flat_map(|&value| self.get(value)).collect()
    }

    fn define_all(&mut self, values: &[core::Value], mut registers: &[ir::Value]) {
        for &value in values {
            let ty = self.ty(value);
            let own = registers.split_off(..self.simd().registers(ty)).unwrap_or_default();
            self.vectors.insert(value, own.into());
        }
    }

    fn ty(&self, value: core::Value) -> Type {
        self.emitter.unit.ty(value)
    }

    fn simd(&mut self) -> Simd<'_, 'a> {
        Simd { b: &mut self.emitter.b, width: self.lanes.width }
    }
}
