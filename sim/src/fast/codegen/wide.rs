//! Integer expressions of more than 64 bits, word by word.

use allo_sim_ir::{self as core, Cast, Expr, IntOp, IntPredicate, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::Emitter;
use super::int::condition;
use super::values::{Limbs, register};

impl Emitter<'_> {
    /// `None` for what is left to the interpreter's definition, such as division.
    pub(super) fn wide(&mut self, expr: &Expr, ty: Type) -> Option<Limbs> {
        let words = ty.words();
        let mut limbs = match *expr {
            Expr::Int(op @ (IntOp::And | IntOp::Or | IntOp::Xor), a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                a.into_iter().zip(b).map(|(a, b)| self.plain(op, a, b)).collect()
            }
            Expr::Int(op @ (IntOp::Add | IntOp::Sub), a, b) => self.ripple(op, a, b),
            Expr::Int(IntOp::Mul, a, b) if words == 2 => {
                let [a, b] = [a, b].map(|value| self.get(value)).map(|limbs| (limbs[0], limbs[1]));
                let (a, b) = (self.b.ins().iconcat(a.0, a.1), self.b.ins().iconcat(b.0, b.1));
                let product = self.b.ins().imul(a, b);
                <[ir::Value; 2]>::from(self.b.ins().isplit(product)).into()
            }
            Expr::Int(op @ (IntOp::Shl | IntOp::ShrS | IntOp::ShrU), a, amount) => {
                self.wide_shift(op, a, amount, ty)?
            }
            Expr::Compare(predicate, a, b) => {
                let holds = self.wide_compare(predicate, a, b);
                Limbs::from_elem(self.convert(holds, I32), 1)
            }
            Expr::Cast(kind @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), a) => {
                let (mut limbs, fill) = self.extended(a, kind == Cast::ExtS);
                limbs.resize(words, fill);
                limbs.into_iter().map(|limb| self.convert(limb, register(ty))).collect()
            }
            _ => return None,
        };
        limbs[words - 1] = self.mask(limbs[words - 1], ty.width() - 64 * (words as u32 - 1));
        Some(limbs)
    }

    /// The whole words of `value`, and the word that continues them upwards.
    fn extended(&mut self, value: core::Value, signed: bool) -> (Limbs, ir::Value) {
        let mut limbs: Limbs =
            self.get(value).into_iter().map(|limb| self.convert(limb, I64)).collect();
        if !signed {
            return (limbs, self.word(0));
        }
        let top = limbs.len() - 1;
        limbs[top] = self.sign_extend(limbs[top], self.unit.ty(value).width() - 64 * top as u32);
        let fill = self.b.ins().sshr_imm_u(limbs[top], 63);
        (limbs, fill)
    }

    fn ripple(&mut self, op: IntOp, a: core::Value, b: core::Value) -> Limbs {
        let (a, b, mut carry) = (self.get(a), self.get(b), self.word(0));
        let mut step = |(a, b): (ir::Value, ir::Value)| {
            let partial = self.plain(op, a, b);
            let whole = self.plain(op, partial, carry);
            let wraps = if op == IntOp::Add {
                [(partial, a), (whole, partial)]
            } else {
                [(a, b), (partial, carry)]
            };
            let [first, second] =
                wraps.map(|(low, high)| self.b.ins().icmp(IntCC::UnsignedLessThan, low, high));
            let either = self.b.ins().bor(first, second);
            carry = self.convert(either, I64);
            whole
        };
        a.into_iter().zip(b).map(&mut step).collect()
    }

    fn wide_compare(
        &mut self,
        predicate: IntPredicate,
        a: core::Value,
        b: core::Value,
    ) -> ir::Value {
        let [a, b] = [a, b].map(|value| self.extended(value, predicate.is_signed()).0);
        let mut holds = self.b.ins().icmp(condition(predicate).unsigned(), a[0], b[0]);
        for index in 1..a.len() {
            let test = if index == a.len() - 1 {
                condition(predicate)
            } else {
                condition(predicate).unsigned()
            };
            let (tied, here) = (
                self.b.ins().icmp(IntCC::Equal, a[index], b[index]),
                self.b.ins().icmp(test, a[index], b[index]),
            );
            holds = self.b.ins().select(tied, holds, here);
        }
        holds
    }

    fn wide_shift(
        &mut self,
        op: IntOp,
        a: core::Value,
        amount: core::Value,
        ty: Type,
    ) -> Option<Limbs> {
        let (width, words) = (i64::from(ty.width()), ty.words());
        let constant = self
            .values
            .constant(amount)
            .map(|bits| bits.to_u128().map_or(width, |by| by.min(width as u128) as i64));
        if constant.is_none() && words > 2 {
            return None;
        }
        let ((limbs, fill), zero) = (self.extended(a, op == IntOp::ShrS), self.word(0));
        let Some(by) = constant else {
            let (whole, by) = (self.b.ins().iconcat(limbs[0], limbs[1]), self.get(amount));
            let shifted = self.plain(op, whole, by[0]);
            let shifted = <[ir::Value; 2]>::from(self.b.ins().isplit(shifted));
            let small = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, by[0], width);
            let one_word = self.b.ins().icmp_imm_u(IntCC::Equal, by[1], 0);
            let within = self.b.ins().band(small, one_word);
            return Some(self.select(within, &shifted, &[fill; 2]));
        };
        // Each word of the result is 64 bits of the operand, continued by zeros below and by the fill above.
        let word = |index: i64| {
            usize::try_from(index).map_or(zero, |index| limbs.get(index).copied().unwrap_or(fill))
        };
        let window = |index: usize| {
            let first_bit = 64 * index as i64 + if op == IntOp::Shl { -by } else { by };
            let (low, bit) = (first_bit.div_euclid(64), first_bit.rem_euclid(64));
            if bit == 0 {
                return word(low);
            }
            let (low, high) = (
                self.b.ins().ushr_imm_u(word(low), bit),
                self.b.ins().ishl_imm_u(word(low + 1), 64 - bit),
            );
            self.b.ins().bor(low, high)
        };
        Some((0..words).map(window).collect())
    }
}
