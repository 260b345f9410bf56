//! The one expression builder. Lowering, the transforms and the scheduler each say how a value is
//! stored, and share the folding and the shorthands.

pub use simplify::{Simpler, fold, simplify};

mod simplify;

use std::cmp::Ordering;

use crate::{Bits, Cast, Expr, IntOp, IntPredicate, Type, Value};

/// What is known of values. `None` means only that nothing is known.
pub trait Definitions {
    fn ty(&self, value: Value) -> Type;

    fn definition(&self, value: Value) -> Option<&Expr>;

    fn width(&self, value: Value) -> u32 {
        self.ty(value).width()
    }

    /// The bits of a constant.
    fn bits(&self, value: Value) -> Option<&Bits> {
        match self.definition(value)? {
            Expr::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// True if `value` is the constant `number`, wrapped to its width.
    fn is(&self, value: Value, number: i128) -> bool {
        self.bits(value).is_some_and(|bits| *bits == Bits::from_signed(number, self.width(value)))
    }

    /// The value of which `value` is the bitwise complement.
    fn complement_of(&self, value: Value) -> Option<Value> {
        match *self.definition(value)? {
            Expr::Int(IntOp::Xor, a, ones) if self.is(ones, -1) => Some(a),
            _ => None,
        }
    }
}

/// Makes values. Any method but [`Build::add`] may return a value that exists already.
pub trait Build: Definitions {
    /// Stores `expr` as it is.
    fn add(&mut self, expr: Expr, ty: Type) -> Value;

    /// The value of `expr`, simplified.
    fn expr(&mut self, expr: Expr, ty: Type) -> Value {
        match simplify(&expr, ty, self) {
            Some(Simpler::Value(value)) => value,
            Some(Simpler::Expr(simpler)) => self.expr(simpler, ty),
            None => self.add(expr, ty),
        }
    }

    fn literal(&mut self, bits: Bits, ty: Type) -> Value {
        self.add(Expr::Const(bits), ty)
    }

    /// The bits of `number`, wrapped to the width of `ty`.
    fn constant(&mut self, number: i128, ty: Type) -> Value {
        self.literal(Bits::from_signed(number, ty.width()), ty)
    }

    fn bit(&mut self, set: bool) -> Value {
        self.constant(set.into(), Type::BOOL)
    }

    fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.expr(Expr::Int(op, a, b), self.ty(a))
    }

    /// `a op number`.
    fn with(&mut self, op: IntOp, a: Value, number: i128) -> Value {
        let b = self.constant(number, self.ty(a));
        self.int(op, a, b)
    }

    /// `a * b + c` on integers.
    fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.int(IntOp::Mul, a, b);
        self.int(IntOp::Add, product, c)
    }

    fn and(&mut self, a: Value, b: Value) -> Value {
        self.int(IntOp::And, a, b)
    }

    fn or(&mut self, a: Value, b: Value) -> Value {
        self.int(IntOp::Or, a, b)
    }

    fn not(&mut self, a: Value) -> Value {
        self.with(IntOp::Xor, a, -1)
    }

    fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.expr(Expr::Compare(predicate, a, b), Type::BOOL)
    }

    fn compare_with(&mut self, predicate: IntPredicate, a: Value, number: i128) -> Value {
        let b = self.constant(number, self.ty(a));
        self.compare(predicate, a, b)
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.expr(Expr::Select(condition, a, b), self.ty(a))
    }

    /// A bit cast or a float conversion to the type that `value` has already is left out.
    fn cast(&mut self, kind: Cast, value: Value, to: Type) -> Value {
        if matches!(kind, Cast::Bitcast | Cast::FloatToFloat) && self.ty(value) == to {
            return value;
        }
        self.expr(Expr::Cast(kind, value), to)
    }

    /// Truncates an integer, or widens it with `extension`.
    fn resize(&mut self, value: Value, width: u32, extension: Cast) -> Value {
        let to = Type::Int(width);
        match self.width(value).cmp(&width) {
            Ordering::Equal if self.ty(value) == to => value,
            Ordering::Greater => self.cast(Cast::Trunc, value, to),
            _ => self.cast(extension, value, to),
        }
    }
}
