//! The `allo` dialect's values: fixed point, bits and structs.
//!
//! `div_fixed` shifts its dividend left by F in 2W bits. A slice that is read is filled with zeros.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Cast, Element, FloatOp, IntOp, Type, Value};

use super::scalar::powers_below;
use super::{Builder, Lowerer};
use crate::syntax::{AlloOp, Arithmetic, Operation, Result, TypeId, TypeKind};

impl Lowerer<'_> {
    pub(super) fn allo(
        &mut self,
        op: &Operation,
        allo: AlloOp,
        operands: &[Value],
    ) -> Result<Value> {
        let (source, result) = (self.ty(op.operand(0)?), self.ty(op.result()?));
        let (from, to) = (self.element(source)?, self.element(result)?);
        let width = to.ty().width();
        let b = &mut self.b;
        Ok(match (allo, operands) {
            (AlloOp::Fixed(arithmetic), &[x, y]) => b.arithmetic(arithmetic, x, y, to),
            (AlloOp::ShiftFixed(shift), &[x, amount]) => b.shift_by(shift, x, amount),
            (AlloOp::CompareFixed, &[x, y]) => b.written_compare(op.int_predicate()?, x, y),
            // Allo's lowering to LLVM extends an integer by the sign of the type that it becomes.
            (AlloOp::Convert, &[x]) if let Element::Fixed { signed, .. } = to => {
                b.convert(x, from.int_with_sign(signed), to)
            }
            (AlloOp::Convert, &[x]) => b.convert(x, from, to),
            (AlloOp::GetBit, &[x, index]) => {
                let shifted = b.shift_by(IntOp::ShrU, x, index);
                let bit = b.resize(shifted, 1, Cast::ExtU);
                b.resize(bit, width, Cast::ExtU)
            }
            (AlloOp::SetBit, &[x, index, bit]) => {
                let one = b.like(1.0, x);
                b.deposit(x, index, one, bit)
            }
            (AlloOp::GetSlice, &[x, high, low]) => {
                let shifted = b.shift_by(IntOp::ShrU, x, low);
                let (value, mask) =
                    (b.resize(shifted, width, Cast::ExtU), b.slice_mask(high, low, width));
                b.int(IntOp::And, value, mask)
            }
            (AlloOp::SetSlice, &[x, high, low, value]) => {
                let mask = b.slice_mask(high, low, b.width(x));
                b.deposit(x, low, mask, value)
            }
            (AlloOp::BitReverse, &[x]) => b.reverse(x),
            (AlloOp::Logical(logic), &[first, ref rest @ ..]) => {
                rest.iter().fold(first, |all, &next| b.int(logic, all, next))
            }
            (AlloOp::IntToStruct, &[x]) => b.resize(x, width, Cast::ExtU),
            (AlloOp::StructConstruct, _) => self.pack(op, result, operands)?,
            (AlloOp::StructGet, &[x]) => {
                let fields = self.fields(source)?;
                let (low, ty) = fields[op.choice("index", fields.len())?];
                let bits = self.b.field(x, low, ty.width());
                self.b.cast(Cast::Bitcast, bits, ty)
            }
            _ => return Err(op.malformed("the wrong number of operands")),
        })
    }

    /// The lowest bit and the type of each field.
    fn fields(&self, ty: TypeId) -> Result<Vec<(u32, Type)>> {
        let TypeKind::Struct { fields, .. } = self.module.types.kind(ty) else {
            return Err(self.ill_typed(format!("{} is not a struct", self.module.types.show(ty))));
        };
        let mut next = 0;
        let place = |&field| {
            let ty = self.element(field)?.ty();
            next += ty.width();
            Ok((next - ty.width(), ty))
        };
        fields.iter().map(place).collect()
    }

    fn pack(&mut self, op: &Operation, ty: TypeId, values: &[Value]) -> Result<Value> {
        let (fields, width) = (self.fields(ty)?, self.element(ty)?.ty().width());
        let b = &mut self.b;
        if !fields.iter().map(|&(_, ty)| ty).eq(values.iter().map(|&value| b.ty(value))) {
            return Err(op.malformed("operands that differ from the fields of its struct"));
        }
        let zero = b.constant(0, Type::Int(width));
        Ok(fields.iter().zip(values).fold(zero, |packed, (&(low, ty), &value)| {
            let bits = b.cast(Cast::Bitcast, value, Type::Int(ty.width()));
            let wide = b.resize(bits, width, Cast::ExtU);
            let placed = b.shift(IntOp::Shl, wide, low);
            b.int(IntOp::Or, packed, placed)
        }))
    }
}

impl Builder {
    /// Converts between any two kinds of number. Integers and fixed point round down; floats are
    /// scaled in their own format, and cut toward zero.
    pub(super) fn convert(&mut self, value: Value, from: Element, to: Element) -> Value {
        let scaled = |element| match element {
            Element::Int { signed, .. } => (0, signed),
            Element::Fixed { frac, signed, .. } => (frac, signed),
            Element::Float(_) => (0, true),
        };
        let ((from_frac, signed), (to_frac, _)) = (scaled(from), scaled(to));
        let scale = |this: &mut Self, op, value, frac: u32| match frac {
            0 => value,
            _ => this.real_with(op, value, 2f64.powi(frac as i32)),
        };
        match (from.ty(), to.ty()) {
            (Type::Float(_), to) => {
                let raw = scale(self, FloatOp::Mul, value, to_frac);
                self.convert_plain(raw, to, signed)
            }
            (_, to @ Type::Float(_)) => {
                let raw = self.convert_plain(value, to, signed);
                scale(self, FloatOp::Div, raw, from_frac)
            }
            (_, Type::Int(width)) => {
                let right = if signed { IntOp::ShrS } else { IntOp::ShrU };
                let value = self.shift(right, value, from_frac.saturating_sub(to_frac));
                let value = self.resize(value, width, Cast::extension(signed));
                self.shift(IntOp::Shl, value, to_frac.saturating_sub(from_frac))
            }
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        op: Arithmetic,
        a: Value,
        b: Value,
        element: Element,
    ) -> Value {
        use Arithmetic::*;
        let (width, frac, signed) = match element {
            Element::Int { width, signed } => (width, 0, signed),
            Element::Fixed { width, frac, signed } => (width, frac, signed),
            Element::Float(_) => {
                let ops = [
                    FloatOp::Add,
                    FloatOp::Sub,
                    FloatOp::Mul,
                    FloatOp::Div,
                    FloatOp::Minimum,
                    FloatOp::Maximum,
                ];
                return self.real(ops[op as usize], a, b);
            }
        };
        let by_sign = |s, u| if signed { s } else { u };
        let int_op = match op {
            Add => IntOp::Add,
            Sub => IntOp::Sub,
            Mul => IntOp::Mul,
            Div => by_sign(IntOp::DivS, IntOp::DivU),
            Min => by_sign(IntOp::MinS, IntOp::MinU),
            Max => by_sign(IntOp::MaxS, IntOp::MaxU),
        };
        if frac == 0 || !matches!(op, Mul | Div) {
            return self.int(int_op, a, b);
        }
        let [a, b] = [a, b].map(|value| self.resize(value, 2 * width, Cast::extension(signed)));
        let a = self.shift(IntOp::Shl, a, if op == Div { frac } else { 0 });
        let exact = self.int(int_op, a, b);
        let rescaled =
            self.shift(by_sign(IntOp::ShrS, IntOp::ShrU), exact, if op == Mul { frac } else { 0 });
        self.resize(rescaled, width, Cast::extension(signed))
    }

    /// `width` bits of `value`, from bit `low` up.
    pub(super) fn field(&mut self, value: Value, low: u32, width: u32) -> Value {
        let shifted = self.shift(IntOp::ShrU, value, low);
        self.resize(shifted, width, Cast::ExtU)
    }

    /// As many low ones as there are bits from `low` to `high`, which may be none.
    fn slice_mask(&mut self, high: Value, low: Value, width: u32) -> Value {
        let [high, low] = [high, low].map(|bound| self.resize(bound, 64, Cast::ExtS));
        let span = self.int(IntOp::Sub, high, low);
        let length = self.with(IntOp::Add, span, 1);
        let (length, ones) =
            (self.with(IntOp::MaxS, length, 0), self.constant(-1, Type::Int(width)));
        let above = self.shift_by(IntOp::Shl, ones, length);
        self.not(above)
    }

    /// `word` with the bits of `value` that `mask` picks, written from bit `low` up.
    fn deposit(&mut self, word: Value, low: Value, mask: Value, value: Value) -> Value {
        let fits =
            self.bits(mask).is_some_and(|mask| mask.unsigned().bits() >= self.width(value).into());
        let value = self.resize(value, self.width(word), Cast::ExtU);
        let value = if fits { value } else { self.int(IntOp::And, value, mask) };
        let [value, mask] = [value, mask].map(|bits| self.shift_by(IntOp::Shl, bits, low));
        let others = self.not(mask);
        let kept = self.int(IntOp::And, word, others);
        self.int(IntOp::Or, kept, value)
    }

    /// Swaps neighbouring fields of 1, 2, 4... bits.
    fn reverse(&mut self, value: Value) -> Value {
        let width = self.width(value);
        let padded = width.next_power_of_two();
        let wide = self.resize(value, padded, Cast::ExtU);
        let reversed = powers_below(padded).fold(wide, |bits, step| {
            let (mask, down) = (self.stripes(step, padded), self.shift(IntOp::ShrU, bits, step));
            let [low, high] = [bits, down].map(|half| self.int(IntOp::And, half, mask));
            let up = self.shift(IntOp::Shl, low, step);
            self.int(IntOp::Or, up, high)
        });
        self.field(reversed, padded - width, width)
    }
}
