//! Integer expressions of up to 64 bits.

use allo_sim_ir::analysis::Range;
use allo_sim_ir::{self as core, Cast, Expr, IntOp, IntPredicate, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_frontend::FunctionBuilder;

use super::arithmetic::Arithmetic;
use super::registers::{Registers, register};

impl Arithmetic<'_, '_, '_> {
    /// Translates an integer expression, or returns `None` for any other.
    pub(super) fn int(&mut self, expr: &Expr, ty: Type) -> Option<ir::Value> {
        let (width, held_in) = (ty.width(), register(ty));
        let unmasked = match *expr {
            Expr::Int(
                op @ (IntOp::And | IntOp::Or | IntOp::Xor | IntOp::MinU | IntOp::MaxU),
                a,
                b,
            ) => {
                let (a, b) = (self.scalar(a), self.scalar(b));
                return Some(plain(self.b, op, a, b));
            }
            Expr::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::Mul), a, b) => {
                let (a, b) = (self.scalar(a), self.scalar(b));
                plain(self.b, op, a, b)
            }
            Expr::Int(op @ (IntOp::MinS | IntOp::MaxS), a, b) => {
                let (a, b) = (self.signed(a, held_in), self.signed(b, held_in));
                plain(self.b, op, a, b)
            }
            Expr::Int(op @ (IntOp::Shl | IntOp::ShrS | IntOp::ShrU), a, amount) => {
                self.shift(op, a, amount, ty)
            }
            Expr::Int(op, a, b) => self.divide(op, a, b, ty),
            Expr::Compare(predicate, a, b) => {
                let held_in = register(self.ty(a));
                let [a, b] = [a, b].map(|it| {
                    if predicate.is_signed() { self.signed(it, held_in) } else { self.scalar(it) }
                });
                let holds = self.b.ins().icmp(condition(predicate), a, b);
                return Some(self.b.convert(holds, I32));
            }
            Expr::Cast(Cast::ExtS, a) => self.signed(a, held_in),
            Expr::Cast(kind @ (Cast::Trunc | Cast::ExtU), a) => {
                let a = self.scalar(a);
                let converted = self.b.convert(a, held_in);
                if kind == Cast::ExtU {
                    return Some(converted);
                }
                converted
            }
            _ => return None,
        };
        Some(self.mask(unmasked, width))
    }

    /// Clears the bits above `width`.
    pub(super) fn mask(&mut self, limb: ir::Value, width: u32) -> ir::Value {
        if width >= self.b.type_of(limb).bits() {
            limb
        } else {
            self.b.ins().band_imm_u(limb, ((1u64 << width) - 1) as i64)
        }
    }

    /// Copies bit `width - 1` into those above it.
    pub(super) fn sign_extend(&mut self, limb: ir::Value, width: u32) -> ir::Value {
        let held_in = self.b.type_of(limb);
        if width == held_in.bits() {
            return limb;
        }
        if let Some(narrow) = ir::Type::int(width as u16) {
            let low = self.b.ins().ireduce(narrow, limb);
            return self.b.ins().sextend(held_in, low);
        }
        let spare = i64::from(held_in.bits() - width);
        let high = self.b.ins().ishl_imm_u(limb, spare);
        self.b.ins().sshr_imm_u(high, spare)
    }

    /// Returns `value` sign-extended to the whole of a register that is at least as wide as its own.
    pub(super) fn signed(&mut self, value: core::Value, held_in: ir::Type) -> ir::Value {
        if let Some(Range { min: constant, max }) = self.operand(value).range
            && constant == max
        {
            return self
                .b
                .ins()
                .iconst(held_in, constant as i64 & (u64::MAX >> (64 - held_in.bits())) as i64);
        }
        let limb = self.scalar(value);
        let limb = self.b.convert(limb, held_in);
        if self.is_natural(value) { limb } else { self.sign_extend(limb, self.ty(value).width()) }
    }

    fn is_natural(&self, value: core::Value) -> bool {
        self.operand(value).range.is_some_and(|range| range.min >= 0)
    }

    fn shift(&mut self, op: IntOp, a: core::Value, amount: core::Value, ty: Type) -> ir::Value {
        let (width, held_in) = (ty.width(), register(ty));
        let a = if op == IntOp::ShrS { self.signed(a, held_in) } else { self.scalar(a) };
        let by = self.scalar(amount);
        let shifted = plain(self.b, op, a, by);
        if self.operand(amount).range.is_some_and(|it| it.min >= 0 && it.max < width.into()) {
            return shifted;
        }
        let emptied = match op {
            IntOp::ShrS => self.b.ins().sshr_imm_u(a, i64::from(held_in.bits() - 1)),
            _ => self.b.ins().iconst(held_in, 0),
        };
        let within = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, by, i64::from(width));
        self.b.ins().select(within, shifted, emptied)
    }

    /// Translates a division or remainder whose divisor is not zero.
    fn divide(&mut self, op: IntOp, a: core::Value, b: core::Value, ty: Type) -> ir::Value {
        let wants_quotient = matches!(op, IntOp::DivS | IntOp::DivU | IntOp::FloorDiv);
        if matches!(op, IntOp::DivU | IntOp::RemU) || (self.is_natural(a) && self.is_natural(b)) {
            let (a, b) = (self.scalar(a), self.scalar(b));
            return if wants_quotient { self.b.ins().udiv(a, b) } else { self.b.ins().urem(a, b) };
        }
        let held_in = register(ty);
        let may_be_minus_one = !self.is_natural(b);
        let (mut a, mut b) = (self.signed(a, held_in), self.signed(b, held_in));
        if may_be_minus_one {
            // The processor traps on the least number over -1, so divide its wrapped negation by 1.
            let is_minus_one = self.b.ins().icmp_imm_s(IntCC::Equal, b, -1);
            let (negated, one) = (self.b.ins().ineg(a), self.b.ins().iconst(held_in, 1));
            (a, b) = (
                self.b.ins().select(is_minus_one, negated, a),
                self.b.ins().select(is_minus_one, one, b),
            );
        }
        let quotient = self.b.ins().sdiv(a, b);
        let product = self.b.ins().imul(quotient, b);
        let remainder = self.b.ins().isub(a, product);
        let (cut, correction) = if wants_quotient {
            (quotient, self.b.ins().iconst(held_in, -1))
        } else {
            (remainder, b)
        };
        if matches!(op, IntOp::DivS | IntOp::RemS) {
            return cut;
        }
        let signs = self.b.ins().bxor(remainder, b);
        let differ = self.b.ins().icmp_imm_s(IntCC::SignedLessThan, signs, 0);
        let inexact = self.b.ins().icmp_imm_u(IntCC::NotEqual, remainder, 0);
        let (overshot, floored) =
            (self.b.ins().band(differ, inexact), self.b.ins().iadd(cut, correction));
        self.b.ins().select(overshot, floored, cut)
    }
}

/// An operation that the processor has as it is.
pub(crate) fn plain(
    builder: &mut FunctionBuilder<'_>,
    op: IntOp,
    a: ir::Value,
    b: ir::Value,
) -> ir::Value {
    let ins = builder.ins();
    match op {
        IntOp::Add => ins.iadd(a, b),
        IntOp::Sub => ins.isub(a, b),
        IntOp::Mul => ins.imul(a, b),
        IntOp::And => ins.band(a, b),
        IntOp::Or => ins.bor(a, b),
        IntOp::Xor => ins.bxor(a, b),
        IntOp::Shl => ins.ishl(a, b),
        IntOp::ShrS => ins.sshr(a, b),
        IntOp::ShrU => ins.ushr(a, b),
        IntOp::MinS => ins.smin(a, b),
        IntOp::MinU => ins.umin(a, b),
        IntOp::MaxS => ins.smax(a, b),
        IntOp::MaxU => ins.umax(a, b),
        _ => unreachable!("a division needs guards"),
    }
}

pub(crate) fn condition(predicate: IntPredicate) -> IntCC {
    match predicate {
        IntPredicate::Eq => IntCC::Equal,
        IntPredicate::Ne => IntCC::NotEqual,
        IntPredicate::Slt => IntCC::SignedLessThan,
        IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
        IntPredicate::Sgt => IntCC::SignedGreaterThan,
        IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
        IntPredicate::Ult => IntCC::UnsignedLessThan,
        IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
        IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
        IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
    }
}
