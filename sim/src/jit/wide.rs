//! Integer expressions of more than 64 bits, word by word.

use allo_sim_ir::{self as core, Cast, Expr, IntOp, IntPredicate, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::arithmetic::Arithmetic;
use super::int::{condition, plain};
use super::registers::{Limbs, Registers, register};
use super::runtime;

/// The code for a product grows with the square of its words.
const INLINE_PRODUCT_WORDS: usize = 9;

impl Arithmetic<'_, '_, '_> {
    /// Translates an expression on wide integers, or returns `None` to leave it to the slow path.
    pub(super) fn wide(&mut self, expr: &Expr, ty: Type) -> Option<Limbs> {
        let words = ty.words();
        let mut limbs = match *expr {
            Expr::Int(op @ (IntOp::And | IntOp::Or | IntOp::Xor), a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                a.into_iter().zip(b).map(|(a, b)| plain(self.b, op, a, b)).collect()
            }
            Expr::Int(op @ (IntOp::Add | IntOp::Sub), a, b) => self.ripple(op, a, b),
            Expr::Int(IntOp::Mul, a, b) if words <= INLINE_PRODUCT_WORDS => self.product(a, b),
            Expr::Int(op @ (IntOp::Shl | IntOp::ShrS | IntOp::ShrU), a, amount) => {
                self.wide_shift(op, a, amount, ty)
            }
            Expr::Int(op, a, b) if let Some(predicate) = op.picks_first_if() => {
                let (first, pairs) =
                    (self.wide_compare(predicate, a, b), self.get(a).into_iter().zip(self.get(b)));
                pairs.map(|(a, b)| self.b.ins().select(first, a, b)).collect()
            }
            Expr::Int(op, a, b) if op.divides() && words == 2 => {
                let signed = !matches!(op, IntOp::DivU | IntOp::RemU);
                let limbs = [a, b].map(|it| self.extended(it, signed).0.into_vec()).concat();
                let buffer = self.helpers.buffer(self.b, limbs.len());
                self.b.store_limbs(&limbs, buffer, 0);
                self.helpers.call(self.b, runtime::divider(op), [buffer; 2], limbs.len());
                self.b.load_value(ty, buffer, 0)
            }
            Expr::Cast(Cast::SignedToFloat, a)
                if ty.width() >= 32 && self.operand(a).range.is_some_and(|it| it.bits() <= 64) =>
            {
                let low = self.scalar(a);
                return Some(Limbs::from_elem(self.b.ins().fcvt_from_sint(register(ty), low), 1));
            }
            Expr::Compare(predicate, a, b) => {
                let holds = self.wide_compare(predicate, a, b);
                Limbs::from_elem(self.b.convert(holds, I32), 1)
            }
            Expr::Cast(kind @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), a) => {
                let (mut limbs, fill) = self.extended(a, kind == Cast::ExtS);
                limbs.resize(words, fill);
                limbs.into_iter().map(|limb| self.b.convert(limb, register(ty))).collect()
            }
            _ => return None,
        };
        limbs[words - 1] = self.mask(limbs[words - 1], ty.width() - 64 * (words as u32 - 1));
        Some(limbs)
    }

    /// The whole words of `value`, and the word that continues them upwards.
    fn extended(&mut self, value: core::Value, signed: bool) -> (Limbs, ir::Value) {
        let mut limbs: Limbs =
            self.get(value).into_iter().map(|limb| self.b.convert(limb, I64)).collect();
        if !signed {
            return (limbs, self.b.word(0));
        }
        let top = limbs.len() - 1;
        limbs[top] = self.sign_extend(limbs[top], self.ty(value).width() - 64 * top as u32);
        let fill = self.b.ins().sshr_imm_u(limbs[top], 63);
        (limbs, fill)
    }

    fn ripple(&mut self, op: IntOp, a: core::Value, b: core::Value) -> Limbs {
        let (a, b, mut carry) = (self.get(a), self.get(b), self.b.word(0));
        let mut step = |(a, b): (ir::Value, ir::Value)| {
            let partial = plain(self.b, op, a, b);
            let whole = plain(self.b, op, partial, carry);
            let wraps = if op == IntOp::Add {
                [(partial, a), (whole, partial)]
            } else {
                [(a, b), (partial, carry)]
            };
            let [first, second] =
                wraps.map(|(low, high)| self.b.ins().icmp(IntCC::UnsignedLessThan, low, high));
            let either = self.b.ins().bor(first, second);
            carry = self.b.convert(either, I64);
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
            let tied = self.b.ins().icmp(IntCC::Equal, a[index], b[index]);
            let here = self.b.ins().icmp(test, a[index], b[index]);
            holds = self.b.ins().select(tied, holds, here);
        }
        holds
    }

    /// Long multiplication, without the words that would be cut off.
    fn product(&mut self, a: core::Value, b: core::Value) -> Limbs {
        let (a, b, zero) = (self.get(a), self.get(b), self.b.word(0));
        let mut sum = Limbs::from_elem(zero, a.len());
        for (row, &a) in a.iter().enumerate() {
            let mut carry = zero;
            for (total, &b) in sum[row..].iter_mut().zip(&b) {
                let (mut low, mut high) = (self.b.ins().imul(a, b), self.b.ins().umulhi(a, b));
                for addend in [*total, carry] {
                    low = self.b.ins().iadd(low, addend);
                    let wrapped = self.b.ins().icmp(IntCC::UnsignedLessThan, low, addend);
                    let wrapped = self.b.convert(wrapped, I64);
                    high = self.b.ins().iadd(high, wrapped);
                }
                (*total, carry) = (low, high);
            }
        }
        sum
    }

    /// Shifts a wide integer. Each word of the result is 64 bits of the operand, continued by zeros below
    /// and by its fill above.
    fn wide_shift(&mut self, op: IntOp, a: core::Value, amount: core::Value, ty: Type) -> Limbs {
        let (width, words) = (i64::from(ty.width()), ty.words());
        let ((limbs, fill), zero) = (self.extended(a, op == IntOp::ShrS), self.b.word(0));
        let strip: Vec<ir::Value> =
            [vec![zero; words], limbs.to_vec(), vec![fill; words + 1]].concat();
        let origin = 64 * words as i64;
        let (window, bit) = if let Some(bits) = &self.operand(amount).constant {
            let by = bits.to_u128().map_or(width, |by| by.min(width as u128) as i64);
            let first = (if op == IntOp::Shl { origin - by } else { origin + by }) as usize;
            (strip[first / 64..][..=words].to_vec(), self.b.word(first % 64))
        } else {
            let (by, most) = (self.get(amount), self.b.word(width as usize));
            let high = by[1..].iter().fold(zero, |any, &limb| self.b.ins().bor(any, limb));
            let low = self.b.ins().umin(by[0], most);
            let (by, origin) = (self.b.ins().select(high, most, low), self.b.word(origin as usize));
            let first =
                plain(self.b, if op == IntOp::Shl { IntOp::Sub } else { IntOp::Add }, origin, by);
            let (buffer, word) =
                (self.helpers.buffer(self.b, strip.len()), self.b.ins().ushr_imm_u(first, 6));
            self.b.store_limbs(&strip, buffer, 0);
            let bytes = self.b.ins().ishl_imm_u(word, 3);
            let start = self.b.ins().iadd(buffer, bytes);
            ((0..=words).map(|index| self.b.load_word(start, index)).collect(), self.mask(first, 6))
        };
        // The upper word goes left in two steps, since a shift by 64 would be one by 0.
        let rest = self.b.ins().bxor_imm_u(bit, 63);
        let funnel = |pair: &[ir::Value]| {
            let (low, high) =
                (self.b.ins().ushr(pair[0], bit), self.b.ins().ishl_imm_u(pair[1], 1));
            let high = self.b.ins().ishl(high, rest);
            self.b.ins().bor(low, high)
        };
        window.windows(2).map(funnel).collect()
    }
}
