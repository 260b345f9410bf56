//! Float expressions. The 16-bit formats compute in `f32`, and round after each operation.

use allo_sim_ir::{Cast, Expr, Float, FloatOp, FloatPredicate, MathOp, Type};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::arithmetic::Arithmetic;
use super::registers::{Registers, register};
use super::runtime;

impl Arithmetic<'_, '_, '_> {
    /// Translates a float expression, or returns `None` to leave it to the slow path.
    pub(super) fn float(&mut self, expr: &Expr, ty: Type) -> Option<ir::Value> {
        let first = expr.operands()[0];
        let (bits, from) = (self.scalar(first), self.ty(first));
        let to = match (expr, half(ty)) {
            (Expr::Cast(Cast::Bitcast, _), _) => {
                return Some(self.b.reinterpret(bits, register(ty)));
            }
            (_, None) => register(ty),
            (Expr::Math(MathOp::Neg, _), _) => return Some(self.b.ins().bxor_imm_u(bits, 0x8000)),
            (Expr::Math(MathOp::Abs, _), _) => return Some(self.mask(bits, 15)),
            // These are exact until they are packed.
            (Expr::Cast(Cast::FloatToFloat, _), _) if from.width() <= 32 => F32,
            (Expr::Cast(Cast::FloatToFloat, _), _) => F64,
            (Expr::Cast(..), _) if from.width() <= f32::MANTISSA_DIGITS => F32,
            (Expr::Cast(..), _) if from.width() <= f64::MANTISSA_DIGITS => F64,
            (Expr::Cast(..) | Expr::Fma(..), _) => return None,
            _ => F32,
        };
        let unpack = |operand| match (self.scalar(operand), half(self.ty(operand))) {
            (bits, Some(format)) => self.unpack(bits, format),
            (native, None) => native,
        };
        let operands: Vec<ir::Value> = expr.operands().into_iter().map(unpack).collect();
        let result = self.native(expr, &operands, to, ty.width())?;
        Some(half(ty).map_or(result, |format| self.pack(result, format)))
    }

    /// Translates `expr` on the operands `x`, none of which is a 16-bit float, into a register of type
    /// `to`.
    fn native(
        &mut self,
        expr: &Expr,
        x: &[ir::Value],
        to: ir::Type,
        width: u32,
    ) -> Option<ir::Value> {
        let from = self.b.type_of(x[0]);
        let ins = self.b.ins();
        Some(match *expr {
            Expr::Float(FloatOp::Add, ..) => ins.fadd(x[0], x[1]),
            Expr::Float(FloatOp::Sub, ..) => ins.fsub(x[0], x[1]),
            Expr::Float(FloatOp::Mul, ..) => ins.fmul(x[0], x[1]),
            Expr::Float(FloatOp::Div, ..) => ins.fdiv(x[0], x[1]),
            Expr::Float(FloatOp::Minimum, ..) => ins.fmin(x[0], x[1]),
            Expr::Float(FloatOp::Maximum, ..) => ins.fmax(x[0], x[1]),
            Expr::Math(MathOp::Neg, _) => ins.fneg(x[0]),
            Expr::Math(MathOp::Abs, _) => ins.fabs(x[0]),
            Expr::Math(MathOp::Sqrt, _) => ins.sqrt(x[0]),
            Expr::Math(MathOp::Floor, _) => ins.floor(x[0]),
            Expr::Math(MathOp::Ceil, _) => ins.ceil(x[0]),
            Expr::Math(MathOp::Trunc, _) => ins.trunc(x[0]),
            Expr::Math(MathOp::RoundEven, _) => ins.nearest(x[0]),
            Expr::Fma(..) => ins.fma(x[0], x[1], x[2]),
            Expr::CompareFloat(predicate, ..) => {
                let mut holds = ins.iconst(I8, 0);
                for test in float_tests(predicate) {
                    let also = self.b.ins().fcmp(test, x[0], x[1]);
                    holds = self.b.ins().bor(holds, also);
                }
                self.b.convert(holds, I32)
            }
            Expr::Float(..) | Expr::Math(..) => {
                self.helpers.call_on_floats(self.b, runtime::library(expr, to == F64)?, x)
            }
            Expr::Cast(Cast::FloatToFloat, _) if to == from => x[0],
            Expr::Cast(Cast::FloatToFloat, _) if to == F64 => ins.fpromote(to, x[0]),
            Expr::Cast(Cast::FloatToFloat, _) => ins.fdemote(to, x[0]),
            Expr::Cast(Cast::UnsignedToFloat, _) => ins.fcvt_from_uint(to, x[0]),
            Expr::Cast(Cast::SignedToFloat, a) => {
                let a = self.signed(a, register(self.ty(a)));
                self.b.ins().fcvt_from_sint(to, a)
            }
            Expr::Cast(Cast::FloatToInt, _) => {
                let word = self.whole_part(x[0]);
                let converted = self.b.convert(word, to);
                self.mask(converted, width)
            }
            _ => return None,
        })
    }

    /// The low 64 bits of the integer part, or 0 for NaN and the infinities.
    fn whole_part(&mut self, float: ir::Value) -> ir::Value {
        let (large, join) = (self.b.create_block(), self.b.create_block());
        let (word, clamped) =
            (self.b.append_block_param(join, I64), self.b.ins().fcvt_to_sint_sat(I64, float));
        // The greatest number and the least are neighbours when they wrap.
        let beyond = self.b.ins().iadd_imm_s(clamped, -i64::MAX);
        let is_at_an_end = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, beyond, 2);
        self.b.ins().brif(is_at_an_end, large, &[], join, &[clamped.into()]);
        self.b.set_cold_block(large);
        self.b.switch_to_block(large);
        let wrapped = self.shifted_significand(float);
        self.b.ins().jump(join, &[wrapped.into()]);
        self.b.switch_to_block(join);
        word
    }

    /// [`Self::whole_part`] of a float that has no fraction. A shift of 64 or more leaves 0.
    fn shifted_significand(&mut self, float: ir::Value) -> ir::Value {
        let double =
            if self.b.type_of(float) == F64 { float } else { self.b.ins().fpromote(F64, float) };
        let bits = self.b.reinterpret(double, I64);
        let (fraction, high) = (self.mask(bits, 52), self.b.ins().ushr_imm_u(bits, 52));
        let (significand, biased) =
            (self.b.ins().bor_imm_u(fraction, 1 << 52), self.mask(high, 11));
        let exponent = self.b.ins().iadd_imm_s(biased, -1075);
        let (shifted, zero) = (self.b.ins().ishl(significand, exponent), self.b.word(0));
        let within = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, exponent, 64);
        let magnitude = self.b.ins().select(within, shifted, zero);
        let (negated, is_negative) =
            (self.b.ins().ineg(magnitude), self.b.ins().icmp_imm_s(IntCC::SignedLessThan, bits, 0));
        self.b.ins().select(is_negative, negated, magnitude)
    }
}

/// The comparisons whose disjunction is `predicate`.
pub(crate) fn float_tests(predicate: FloatPredicate) -> impl Iterator<Item = FloatCC> {
    let FloatPredicate { less, equal, greater, unordered } = predicate;
    let tests: &[FloatCC] = match (less, equal, greater) {
        (false, false, false) => &[],
        (false, false, true) => &[FloatCC::GreaterThan],
        (false, true, false) => &[FloatCC::Equal],
        (false, true, true) => &[FloatCC::GreaterThanOrEqual],
        (true, false, false) => &[FloatCC::LessThan],
        (true, false, true) => &[FloatCC::LessThan, FloatCC::GreaterThan],
        (true, true, false) => &[FloatCC::LessThanOrEqual],
        (true, true, true) => &[FloatCC::Ordered],
    };
    tests.iter().copied().chain(unordered.then_some(FloatCC::Unordered))
}

fn half(ty: Type) -> Option<Float> {
    if let Type::Float(format @ (Float::F16 | Float::BF16)) = ty { Some(format) } else { None }
}
