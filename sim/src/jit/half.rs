//! The 16-bit float formats, to and from `f32`.

use allo_sim_ir::Float;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32};
use cranelift_codegen::ir::{self, InstBuilder};

use super::arithmetic::Arithmetic;
use super::registers::Registers;

const INFINITY: i64 = 0x7f80_0000;

/// The exponent bias of `f32`, less that of `f16`.
const EXTRA_BIAS: i64 = 127 - 15;

impl Arithmetic<'_, '_, '_> {
    /// The `f32` that a 16-bit encoding stands for.
    pub(super) fn unpack(&mut self, half: ir::Value, format: Float) -> ir::Value {
        if format == Float::BF16 {
            let bits = self.b.ins().ishl_imm_u(half, 16);
            return self.b.reinterpret(bits, F32);
        }
        // Scaling sets the exponent right, and makes a subnormal number normal.
        let magnitude = self.mask(half, 15);
        let moved = self.b.ins().ishl_imm_u(magnitude, 13);
        let (small, scale) = (self.b.reinterpret(moved, F32), 2f32.powi(EXTRA_BIAS as i32));
        let scale = self.b.ins().f32const(scale);
        let scaled = self.b.ins().fmul(small, scale);
        let mut bits = self.b.reinterpret(scaled, I32);
        for (least, special) in [(0x7c00, INFINITY), (0x7c01, INFINITY | 1 << 22)] {
            bits = self.replace_from(magnitude, least, special, bits);
        }
        let sign = self.b.ins().band_imm_u(half, 0x8000);
        let sign = self.b.ins().ishl_imm_u(sign, 16);
        let bits = self.b.ins().bor(bits, sign);
        self.b.reinterpret(bits, F32)
    }

    /// The encoding of the nearest number to an `f32` or `f64`, ties to even.
    pub(super) fn pack(&mut self, float: ir::Value, format: Float) -> ir::Value {
        let bits = match self.b.type_of(float) {
            F64 => self.round_to_odd(float),
            _ => self.b.reinterpret(float, I32),
        };
        let magnitude = self.mask(bits, 31);
        let (rounded, nan) = if format == Float::BF16 {
            (self.drop_bits(magnitude, 16), 0x7fc0)
        } else {
            let rebiased = self.b.ins().iadd_imm_s(magnitude, -(EXTRA_BIAS << 23));
            let (normal, infinity) =
                (self.drop_bits(rebiased, 13), self.b.ins().iconst(I32, 0x7c00));
            let normal = self.b.ins().umin(normal, infinity);
            // Beside one half, the last place of an `f32` is that of a subnormal `f16`.
            let (size, half) = (self.b.reinterpret(magnitude, F32), self.b.ins().f32const(0.5));
            let sum = self.b.ins().fadd(size, half);
            let sum = self.b.reinterpret(sum, I32);
            let subnormal = self.mask(sum, 11);
            let is_tiny =
                self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, magnitude, (EXTRA_BIAS + 1) << 23);
            (self.b.ins().select(is_tiny, subnormal, normal), 0x7e00)
        };
        let unsigned = self.replace_from(magnitude, INFINITY + 1, nan, rounded);
        let high = self.b.ins().ushr_imm_u(bits, 16);
        let sign = self.b.ins().band_imm_u(high, 0x8000);
        self.b.ins().bor(unsigned, sign)
    }

    /// Shifts right, and rounds to nearest even.
    fn drop_bits(&mut self, bits: ir::Value, count: i64) -> ir::Value {
        let kept = self.b.ins().ushr_imm_u(bits, count);
        let (is_odd, raised) =
            (self.mask(kept, 1), self.b.ins().iadd_imm_u(bits, (1 << (count - 1)) - 1));
        let sum = self.b.ins().iadd(raised, is_odd);
        self.b.ins().ushr_imm_u(sum, count)
    }

    /// The encoding of an `f32` that is exact or odd, so that rounding it again is as good as rounding once.
    fn round_to_odd(&mut self, double: ir::Value) -> ir::Value {
        let nearest = self.b.ins().fdemote(F32, double);
        let back = self.b.ins().fpromote(F64, nearest);
        let [got, wanted] = [back, double].map(|it| self.b.ins().fabs(it));
        let [over, under] = [FloatCC::GreaterThan, FloatCC::LessThan].map(|test| {
            let holds = self.b.ins().fcmp(test, got, wanted);
            self.b.convert(holds, I32)
        });
        let bits = self.b.reinterpret(nearest, I32);
        let (cut, inexact) = (self.b.ins().isub(bits, over), self.b.ins().bor(over, under));
        self.b.ins().bor(cut, inexact)
    }

    /// Returns `special` if `magnitude` is at least `least`, and otherwise `usual`.
    fn replace_from(
        &mut self,
        magnitude: ir::Value,
        least: i64,
        special: i64,
        usual: ir::Value,
    ) -> ir::Value {
        let is_special =
            self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, magnitude, least);
        let special = self.b.ins().iconst(I32, special);
        self.b.ins().select(is_special, special, usual)
    }
}
