//! The exact value of an expression: what it gives if no type on its way is too narrow.
//!
//! Rounding stays as the design has it. An exact integer or fixed-point number is a signed integer that grows
//! with each operation, and has the scale of the source's type. An exact float is a `float64`, and so is a float
//! that has just been converted to another kind of number. An operation with no rule here starts afresh from the
//! value that it gives.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Cast, Element, Float, IntOp, MathOp, Type, Value};

use crate::lower::{Builder, Item, Lowerer};
use crate::syntax::{AlloOp, Arithmetic, Opcode, Operation, Result, ScalarOp, Ssa};

/// A wider value starts afresh, which bounds the cost of a long product.
const WIDEST: u32 = 4096;
const DOUBLE: Element = Element::Float(Float::F64);

impl Lowerer<'_> {
    /// The exact value of `source`, if that is not just its own.
    pub(super) fn followed(&self, source: Ssa) -> Option<Value> {
        let &(unit, exact) = self.frame.exact.get(&source)?;
        (unit == self.unit).then_some(exact)
    }

    /// The type of `source`, with the sign that the author gave it.
    pub(super) fn as_declared(&self, source: Ssa) -> Result<Element> {
        let is_hidden = self.frame.facts.as_ref().is_some_and(|facts| facts.is_unsigned(source));
        let element = self.element_of(source)?;
        let is_unsigned =
            is_hidden || self.definition(source).unsigned || element.ty() == Type::BOOL;
        Ok(element.int_with_sign(element.is_signed() && !is_unsigned))
    }

    pub(super) fn exact(&mut self, source: Ssa) -> Result<Value> {
        let (value, element) = (self.scalar(source)?, self.as_declared(source)?);
        Ok(self.followed(source).unwrap_or_else(|| self.b.exactly(value, element)))
    }

    pub(super) fn follow_exactly(&mut self, op: &Operation) -> Result<()> {
        let (Opcode::Scalar(_) | Opcode::Allo(_), &[result]) = (op.code, &op.results[..]) else {
            return Ok(());
        };
        let Item::Scalar(value) = self.item(result) else { return Ok(()) };
        if op.code == Opcode::Scalar(ScalarOp::Int(IntOp::Shl))
            && self.as_declared(result)?.is_signed()
        {
            let shifted = self.exact_shift(op, IntOp::Shl)?;
            self.frame.shifted.insert(result, (self.unit, shifted));
        }
        let exact = match self.element_of(result)? {
            DOUBLE => None,
            Element::Float(_) => self.exact_float(op)?.map(|it| self.b.unless_finite(value, it)),
            to => self.exact_number(op, to)?,
        };
        if let Some(exact) = exact.filter(|&it| self.b.width(it) <= WIDEST) {
            self.frame.exact.insert(result, (self.unit, exact));
        }
        Ok(())
    }

    fn exact_float(&mut self, op: &Operation) -> Result<Option<Value>> {
        Ok(Some(match (op.code, &op.operands[..]) {
            (Opcode::Scalar(ScalarOp::Cast(Cast::Bitcast)), _) => return Ok(None),
            (Opcode::Scalar(ScalarOp::Cast(_)) | Opcode::Allo(AlloOp::Convert), _) => {
                self.exact_conversion(op, DOUBLE)?
            }
            (
                Opcode::Scalar(scalar @ (ScalarOp::Float(_) | ScalarOp::Math(_) | ScalarOp::Fma)),
                operands,
            ) => {
                let operands = operands.iter().map(|&operand| self.exact(operand));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                self.b.scalar(scalar, &operands, DOUBLE.ty())?
            }
            (Opcode::Scalar(ScalarOp::Select), &[condition, a, b]) => {
                let (condition, a, b) = (self.scalar(condition)?, self.exact(a)?, self.exact(b)?);
                self.b.select(condition, a, b)
            }
            _ => return Ok(None),
        }))
    }

    fn exact_number(&mut self, op: &Operation, to: Element) -> Result<Option<Value>> {
        use IntOp::*;
        // An operation that cannot overflow is followed only for the sake of an operand that can. Only Allo
        // picks an unsigned one for its operands' types, and not for its effect on their bits.
        let follows = op.operands.iter().any(|&it| self.followed(it).is_some());
        let follows_unsigned = follows && self.frame.facts.is_some();
        let arithmetic = match op.code {
            Opcode::Scalar(ScalarOp::Cast(Cast::Bitcast)) => return Ok(None),
            Opcode::Scalar(ScalarOp::Cast(_) | ScalarOp::IndexCast { .. })
            | Opcode::Allo(AlloOp::Convert) => return self.exact_conversion(op, to).map(Some),
            Opcode::Scalar(ScalarOp::Int(Add)) => Arithmetic::Add,
            Opcode::Scalar(ScalarOp::Int(Sub)) => Arithmetic::Sub,
            Opcode::Scalar(ScalarOp::Int(Mul)) => Arithmetic::Mul,
            Opcode::Scalar(ScalarOp::Int(MinS)) if follows => Arithmetic::Min,
            Opcode::Scalar(ScalarOp::Int(MaxS)) if follows => Arithmetic::Max,
            Opcode::Scalar(ScalarOp::Int(MinU)) if follows_unsigned => Arithmetic::Min,
            Opcode::Scalar(ScalarOp::Int(MaxU)) if follows_unsigned => Arithmetic::Max,
            Opcode::Allo(AlloOp::Fixed(arithmetic)) => arithmetic,
            Opcode::Allo(AlloOp::ShiftFixed(Shl)) => return self.exact_shift(op, Shl).map(Some),
            Opcode::Allo(AlloOp::ShiftFixed(ShrS)) | Opcode::Scalar(ScalarOp::Int(ShrS | ShrU))
                if follows_unsigned =>
            {
                return self.exact_shift(op, ShrS).map(Some);
            }
            Opcode::Scalar(ScalarOp::AbsInt) if follows => {
                let operand = self.exact_integer(op.operand(0)?)?;
                let wider = self.b.resize(operand, self.b.width(operand) + 1, Cast::ExtS);
                return self.b.scalar(ScalarOp::AbsInt, &[wider], self.b.ty(wider)).map(Some);
            }
            Opcode::Scalar(ScalarOp::Select) if follows => {
                let [condition, a, b] = op.exactly()?;
                let (a, b) = (self.exact_integer(a)?, self.exact_integer(b)?);
                let ([a, b], condition) = (self.b.alike(a, b, 0), self.scalar(condition)?);
                return Ok(Some(self.b.select(condition, a, b)));
            }
            _ => return Ok(None),
        };
        let [a, b] = op.exactly()?;
        let (a, b) = (self.exact_integer(a)?, self.exact_integer(b)?);
        Ok(self.b.exact_arithmetic(arithmetic, a, b, to.frac()))
    }

    /// As [`Lowerer::exact`], but a converted float starts afresh.
    fn exact_integer(&mut self, source: Ssa) -> Result<Value> {
        let (exact, own) = (self.exact(source)?, self.scalar(source)?);
        let element = self.as_declared(source)?;
        Ok(if self.b.ty(exact) == DOUBLE.ty() { self.b.exactly(own, element) } else { exact })
    }

    fn exact_shift(&mut self, op: &Operation, shift: IntOp) -> Result<Value> {
        let [operand, amount] = op.exactly()?;
        let (mut exact, mut amount) = (self.exact_integer(operand)?, self.scalar(amount)?);
        if shift == IntOp::Shl {
            // A longer shift overflows as surely as this one does.
            let longest = self.element_of(operand)?.ty().width();
            let wide = self.b.resize(amount, self.b.width(amount).max(32), Cast::ExtU);
            amount = self.b.with(IntOp::MinU, wide, longest.into());
            exact = self.b.resize(exact, self.b.width(exact) + longest, Cast::ExtS);
        }
        Ok(self.b.shift_by(shift, exact, amount))
    }

    fn exact_conversion(&mut self, op: &Operation, to: Element) -> Result<Value> {
        let operand = op.operand(0)?;
        let from = self.element_of(operand)?;
        let facts = self.frame.facts.clone();
        let signed = match op.code {
            // A value that is only cut short is not read with a sign, and may be a converted float.
            Opcode::Scalar(ScalarOp::Cast(Cast::Trunc)) => return self.exact(operand),
            _ if let Some(facts) = &facts => facts.reads_signed(op),
            Opcode::Scalar(ScalarOp::Cast(cast)) => {
                matches!(cast, Cast::ExtS | Cast::SignedToFloat)
            }
            Opcode::Scalar(ScalarOp::IndexCast { signed }) => signed,
            _ => to.is_signed() || to == DOUBLE,
        };
        let is_float = |element| matches!(element, Element::Float(_));
        let own = self.scalar(operand)?;
        let followed = self.followed(operand);
        let followed = followed.filter(|&it| (self.b.ty(it) == DOUBLE.ty()) == is_float(from));
        let exact = followed.unwrap_or_else(|| self.b.exactly(own, from.int_with_sign(signed)));
        Ok(self.b.convert_exactly(exact, from, to, facts.is_some()))
    }
}

impl Builder {
    /// `value`, which is an `element`, in the form of an exact value.
    pub(super) fn exactly(&mut self, value: Value, element: Element) -> Value {
        match element {
            Element::Float(_) => self.cast(Cast::FloatToFloat, value, DOUBLE.ty()),
            _ if element.is_signed() => value,
            _ => self.resize(value, self.width(value) + 1, Cast::ExtU),
        }
    }

    /// The exact form of a `from`, as the exact form of a `to`. `as_hls` chooses the rounding.
    pub(super) fn convert_exactly(
        &mut self,
        exact: Value,
        from: Element,
        to: Element,
        as_hls: bool,
    ) -> Value {
        if self.ty(exact) == DOUBLE.ty() {
            let is_integer = matches!(to, Element::Int { .. });
            return if is_integer { self.math(MathOp::Trunc, exact) } else { exact };
        }
        let (frac, signed) = (from.frac(), true);
        let width = self.width(exact).max(frac + 1);
        let (exact, wide) =
            (self.resize(exact, width, Cast::ExtS), Element::Fixed { width, frac, signed });
        match to {
            Element::Float(_) => self.convert(exact, wide, DOUBLE),
            Element::Int { .. } if as_hls && from.is_signed() && frac < from.ty().width() => {
                self.convert_as_hls(exact, wide, Element::Int { width, signed })
            }
            _ => {
                let width = width + to.frac().saturating_sub(frac);
                self.convert(exact, wide, Element::Fixed { width, frac: to.frac(), signed })
            }
        }
    }

    /// On two exact values that have `frac` bits after the point. An integer division has no rule.
    pub(super) fn exact_arithmetic(
        &mut self,
        op: Arithmetic,
        a: Value,
        b: Value,
        frac: u32,
    ) -> Option<Value> {
        if self.ty(a) == DOUBLE.ty() {
            return Some(self.arithmetic(op, a, b, DOUBLE));
        }
        let (int, growth) = match op {
            Arithmetic::Add => (IntOp::Add, 1),
            Arithmetic::Sub => (IntOp::Sub, 1),
            Arithmetic::Mul => (IntOp::Mul, self.width(a).min(self.width(b))),
            Arithmetic::Min => (IntOp::MinS, 0),
            Arithmetic::Max => (IntOp::MaxS, 0),
            Arithmetic::Div => return None,
        };
        let [a, b] = self.alike(a, b, growth);
        let result = self.int(int, a, b);
        Some(self.shift(IntOp::ShrS, result, if int == IntOp::Mul { frac } else { 0 }))
    }

    /// Two exact integers in one type, which has `growth` more bits than the wider.
    pub(super) fn alike(&mut self, a: Value, b: Value, growth: u32) -> [Value; 2] {
        let width = self.width(a).max(self.width(b)) + growth;
        [a, b].map(|it| self.resize(it, width, Cast::ExtS))
    }

    /// The float `rounded` as an exact value if it is finite, and otherwise `exact`.
    pub(super) fn unless_finite(&mut self, rounded: Value, exact: Value) -> Value {
        let rounded = self.cast(Cast::FloatToFloat, rounded, DOUBLE.ty());
        let is_finite = self.compare_magnitude("olt", rounded, f64::INFINITY);
        self.select(is_finite, rounded, exact)
    }
}
