//! Operations that compute one value from others. [`crate::eval`] defines what each one means.

use smallvec::{SmallVec, smallvec};

use super::Value;
use crate::{Bits, named};

/// Operands have the result's type, except where noted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(Bits),
    Int(IntOp, Value, Value),
    Float(FloatOp, Value, Value),
    Math(MathOp, Value),
    /// `a * b + c`, rounded once.
    Fma(Value, Value, Value),
    /// Two integers of one type; the result is one bit.
    Compare(IntPredicate, Value, Value),
    /// Two floats of one type; the result is one bit.
    CompareFloat(FloatPredicate, Value, Value),
    /// A one-bit condition, then the values for true and for false.
    Select(Value, Value, Value),
    Cast(Cast, Value),
}

/// Results wrap. A shift by the width or more shifts everything out. A zero divisor is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    RemS,
    RemU,
    /// Signed, rounding down.
    FloorDiv,
    /// What `FloorDiv` leaves: it has the divisor's sign.
    FloorMod,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    MinS,
    MinU,
    MaxS,
    MaxU,
}

named! {
    pub enum FloatOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Div = "div",
        /// C's `fmod`.
        Rem = "rem",
        /// NaN if either operand is; -0 is below +0.
        Minimum = "minimum",
        Maximum = "maximum",
        Pow = "pow",
        Atan2 = "atan2",
    }
}

named! {
    pub enum MathOp {
        Neg = "neg",
        Abs = "abs",
        Sqrt = "sqrt",
        Cbrt = "cbrt",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        /// Ties go away from zero.
        Round = "round",
        RoundEven = "roundeven",
        Exp = "exp",
        Exp2 = "exp2",
        Expm1 = "expm1",
        Log = "log",
        Log2 = "log2",
        Log10 = "log10",
        Log1p = "log1p",
        Sin = "sin",
        Cos = "cos",
        Tan = "tan",
        Asin = "asin",
        Acos = "acos",
        Atan = "atan",
        Sinh = "sinh",
        Cosh = "cosh",
        Tanh = "tanh",
        Asinh = "asinh",
        Acosh = "acosh",
        Atanh = "atanh",
        Erf = "erf",
        Erfc = "erfc",
    }
}

named! {
    /// The predicates, in the order of `arith.cmpi`'s generic form, which `allo.cmp_fixed` shares.
    pub enum IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Slt = "slt",
        Sle = "sle",
        Sgt = "sgt",
        Sge = "sge",
        Ult = "ult",
        Ule = "ule",
        Ugt = "ugt",
        Uge = "uge",
    }
}

/// The outcomes of a float comparison for which the predicate is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatPredicate {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// To a strictly narrower integer.
    Trunc,
    /// To a strictly wider integer.
    ExtS,
    ExtU,
    /// To another type of the same width.
    Bitcast,
    /// To another float type. This and the next two round to nearest even, once.
    FloatToFloat,
    SignedToFloat,
    UnsignedToFloat,
    /// Cuts toward zero, then wraps, so it serves both signs. NaN and the infinities give 0.
    FloatToInt,
}

impl Expr {
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        match *self {
            Expr::Const(_) => smallvec![],
            Expr::Math(_, a) | Expr::Cast(_, a) => smallvec![a],
            Expr::Int(_, a, b)
            | Expr::Float(_, a, b)
            | Expr::Compare(_, a, b)
            | Expr::CompareFloat(_, a, b) => {
                smallvec![a, b]
            }
            Expr::Fma(a, b, c) | Expr::Select(a, b, c) => smallvec![a, b, c],
        }
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 4]> {
        match self {
            Expr::Const(_) => smallvec![],
            Expr::Math(_, a) | Expr::Cast(_, a) => smallvec![a],
            Expr::Int(_, a, b)
            | Expr::Float(_, a, b)
            | Expr::Compare(_, a, b)
            | Expr::CompareFloat(_, a, b) => {
                smallvec![a, b]
            }
            Expr::Fma(a, b, c) | Expr::Select(a, b, c) => smallvec![a, b, c],
        }
    }

    /// The operand that must not be zero, if there is one.
    pub fn divisor(&self) -> Option<Value> {
        match *self {
            Expr::Int(op, _, divisor) if op.divides() => Some(divisor),
            _ => None,
        }
    }
}

impl IntOp {
    /// For a minimum or a maximum, the comparison under which it gives its first operand.
    pub fn picks_first_if(self) -> Option<IntPredicate> {
        match self {
            Self::MinS => Some(IntPredicate::Slt),
            Self::MinU => Some(IntPredicate::Ult),
            Self::MaxS => Some(IntPredicate::Sgt),
            Self::MaxU => Some(IntPredicate::Ugt),
            _ => None,
        }
    }

    #[inline]
    pub fn divides(self) -> bool {
        matches!(
            self,
            Self::DivS | Self::DivU | Self::RemS | Self::RemU | Self::FloorDiv | Self::FloorMod
        )
    }
}

impl Cast {
    /// The cast that widens a signed or an unsigned integer.
    pub fn extension(signed: bool) -> Self {
        if signed { Self::ExtS } else { Self::ExtU }
    }
}

impl IntPredicate {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    /// The operator in C++ and in Verilog, where the operands have the signs.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Slt | Self::Ult => "<",
            Self::Sle | Self::Ule => "<=",
            Self::Sgt | Self::Ugt => ">",
            Self::Sge | Self::Uge => ">=",
        }
    }

    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }
}
