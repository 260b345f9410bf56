//! `arith` and `math`.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{
    Bits, Cast, Expr, Float, FloatOp, FloatPredicate, IntOp, IntPredicate, MathOp, Type, Value,
};
use smallvec::{SmallVec, smallvec};

use super::{Builder, Item, Items, Lowerer};
use crate::syntax::{Attribute, FLOAT_PREDICATES, Opcode, Operation, Result, ScalarOp};

type Values = SmallVec<[Value; 2]>;

impl<'m> Lowerer<'m> {
    pub(super) fn constant(&mut self, op: &Operation) -> Result<Item> {
        match op.attributes.get("value") {
            Some(Attribute::Number { bits, ty, .. }) => {
                Ok(Item::Scalar(self.b.literal(bits.clone(), self.element(*ty)?.ty())))
            }
            Some(Attribute::Dense(dense)) => {
                Ok(Item::Array(self.constant_array(dense, op.result()?)?))
            }
            _ => op.needs("value", None),
        }
    }

    /// Applies `op` to its scalars, or to each element of its tensors.
    pub(super) fn elementwise(&mut self, op: &Operation) -> Result<Items> {
        if !self.module.types.is_tensor(self.ty(op.result()?)) {
            let operands: Result<SmallVec<[Value; 4]>> =
                op.operands.iter().map(|&it| self.scalar(it)).collect();
            return Ok(self.apply(op, &operands?)?.into_iter().map(Item::Scalar).collect());
        }
        let shape = self.view(op.operand(op.operands.len().wrapping_sub(1))?)?.shape;
        let outputs = op.results.iter().map(|&result| self.allocate(result, &shape));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        self.each(&shape, |this, at| {
            let operands = op.operands.iter().map(|&operand| match this.item(operand) {
                Item::Array(view) if view.shape == shape => this.load(&view, at, true),
                _ => this.scalar(operand),
            });
            let operands = operands.collect::<Result<Vec<_>>>()?;
            let results = this.apply(op, &operands)?;
            if results.len() != outputs.len() {
                return Err(op.malformed("the wrong number of results"));
            }
            let mut stores = outputs.iter().zip(results);
            stores.try_for_each(|(output, value)| this.store(output, at, value, true))
        })?;
        Ok(outputs.into_iter().map(Item::Array).collect())
    }

    fn apply(&mut self, op: &Operation, operands: &[Value]) -> Result<Values> {
        if let Some(result) = self.as_meant(op, operands)? {
            return Ok(smallvec![result]);
        }
        if let (Opcode::Scalar(ScalarOp::Select), &[condition, ..]) = (op.code, operands) {
            self.mark_choice(op, condition);
        }
        let to = self.element_of(op.result()?)?.ty();
        let b = &mut self.b;
        let result = match (op.code, operands) {
            (Opcode::Allo(allo), _) => self.allo(op, allo, operands)?,
            (Opcode::Scalar(ScalarOp::Compare), &[x, y]) => {
                b.written_compare(op.int_predicate()?, x, y)
            }
            (Opcode::Scalar(ScalarOp::CompareFloat), &[x, y]) => {
                b.compare_floats(op.float_predicate()?, x, y)
            }
            (Opcode::Scalar(ScalarOp::AddExtended), &[x, y]) => {
                let sum = b.int(IntOp::Add, x, y);
                return Ok(smallvec![sum, b.compare(IntPredicate::Ult, sum, x)]);
            }
            (Opcode::Scalar(ScalarOp::MulExtended { signed }), &[x, y]) => {
                let [x, y] =
                    [x, y].map(|value| b.resize(value, 2 * to.width(), Cast::extension(signed)));
                let product = b.int(IntOp::Mul, x, y);
                return Ok(smallvec![
                    b.field(product, 0, to.width()),
                    b.field(product, to.width(), to.width())
                ]);
            }
            (Opcode::Scalar(ScalarOp::SinCos), &[x]) => {
                return Ok(smallvec![b.math(MathOp::Sin, x), b.math(MathOp::Cos, x)]);
            }
            (Opcode::Scalar(_), _)
                if op.attributes.integer("roundingmode").is_some_and(|mode| mode != 0) =>
            {
                return Err(self.unsupported(
                    "a rounding mode other than `to_nearest_even`",
                    "leave the mode out",
                ));
            }
            (Opcode::Scalar(scalar), _) => b.scalar(scalar, operands, to)?,
            _ => unreachable!("only these are elementwise"),
        };
        Ok(smallvec![result])
    }
}

impl Builder {
    /// An operation that has one result and needs no attribute.
    pub(super) fn scalar(&mut self, op: ScalarOp, operands: &[Value], to: Type) -> Result<Value> {
        use ScalarOp as S;
        let integers = operands.iter().all(|&value| matches!(self.ty(value), Type::Int(_)));
        Ok(match (op, operands) {
            (S::Int(op), &[a, b]) => self.written(Expr::Int(op, a, b), to),
            (S::Float(op), &[a, b]) => self.written(Expr::Float(op, a, b), to),
            (S::Math(op), &[a]) => self.written(Expr::Math(op, a), to),
            (S::Fma, &[a, b, c]) => self.written(Expr::Fma(a, b, c), to),
            (S::Select, &[condition, a, b]) => self.written(Expr::Select(condition, a, b), to),
            // Allo prints these where only the sign changes.
            (S::Cast(Cast::Trunc | Cast::ExtS | Cast::ExtU), &[a]) if self.ty(a) == to => a,
            (S::Cast(kind), &[a]) => self.cast(kind, a, to),
            (S::IndexCast { signed }, &[a]) => self.resize(a, to.width(), Cast::extension(signed)),
            (S::CeilDiv { signed }, &[a, b]) => self.ceil_div(a, b, signed),
            (S::NumberOf(op), &[a, b]) => {
                let [a, b] = [(a, b), (b, a)].map(|(own, other)| {
                    let is_nan = self.compare_floats("uno", own, own);
                    self.select(is_nan, other, own)
                });
                self.real(op, a, b)
            }
            (S::AbsInt, &[a]) => {
                let negated = self.negate(a);
                self.int(IntOp::MaxS, a, negated)
            }
            (S::CopySign, &[a, b]) => {
                let bits = self.cast(Cast::Bitcast, b, Type::Int(self.width(b)));
                let negative = self.compare_with(IntPredicate::Slt, bits, 0);
                let magnitude = self.math(MathOp::Abs, a);
                let negated = self.math(MathOp::Neg, magnitude);
                self.select(negative, negated, magnitude)
            }
            (S::Rsqrt, &[a]) => {
                let root = self.math(MathOp::Sqrt, a);
                self.reciprocal(root)
            }
            (S::Clamp, &[a, least, most]) => {
                let below = self.real(FloatOp::Minimum, a, most);
                self.real(FloatOp::Maximum, below, least)
            }
            (S::PowInt, &[base, exponent]) if integers => self.integer_power(base, exponent),
            (S::PowFloatInt, &[base, exponent]) => {
                let double = Type::Float(Float::F64);
                let base = self.cast(Cast::FloatToFloat, base, double);
                let exponent = self.cast(Cast::SignedToFloat, exponent, double);
                let power = self.real(FloatOp::Pow, base, exponent);
                self.cast(Cast::FloatToFloat, power, to)
            }
            (S::CountOnes, &[a]) if integers => self.count_ones(a),
            (S::LeadingZeros, &[a]) if integers => {
                let steps = powers_below(self.width(a));
                let smeared = steps.fold(a, |value, step| {
                    let shifted = self.shift(IntOp::ShrU, value, step);
                    self.int(IntOp::Or, value, shifted)
                });
                let zeros = self.not(smeared);
                self.count_ones(zeros)
            }
            (S::TrailingZeros, &[a]) if integers => {
                let (below, inverted) = (self.with(IntOp::Sub, a, 1), self.not(a));
                let zeros = self.int(IntOp::And, below, inverted);
                self.count_ones(zeros)
            }
            (S::IsNan, &[a]) => self.compare_floats("uno", a, a),
            (S::IsInf, &[a]) => self.compare_magnitude("oeq", a, f64::INFINITY),
            (S::IsFinite, &[a]) => self.compare_magnitude("olt", a, f64::INFINITY),
            (S::IsNormal, &[a]) => self.is_normal(a),
            _ => {
                return Err(
                    self.ill_typed("this operation has the wrong number or kind of operands")
                );
            }
        })
    }

    pub(super) fn ceil_div(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let (divide, remainder) =
            if signed { (IntOp::FloorDiv, IntOp::RemS) } else { (IntOp::DivU, IntOp::RemU) };
        let (quotient, remainder) = (self.int(divide, a, b), self.int(remainder, a, b));
        let inexact = self.compare_with(IntPredicate::Ne, remainder, 0);
        let carry = self.resize(inexact, self.width(a), Cast::ExtU);
        self.int(IntOp::Add, quotient, carry)
    }

    pub(super) fn reciprocal(&mut self, value: Value) -> Value {
        let one = self.like(1.0, value);
        self.real(FloatOp::Div, one, value)
    }

    /// The low half of every `2 * step` bits.
    pub(super) fn stripes(&mut self, step: u32, width: u32) -> Value {
        self.spend(width as usize / 64);
        let word = |word: u32| {
            (0..64)
                .filter(|bit| ((64 * word + bit) / step).is_multiple_of(2))
                .map(|bit| 1 << bit)
                .sum()
        };
        let pattern = Bits::from_words((0..width.div_ceil(64)).map(word));
        self.literal(Bits::wrap(&pattern.unsigned(), width), Type::Int(width))
    }

    /// The value that `op` leaves others unchanged by.
    pub(super) fn identity(&mut self, op: ScalarOp, ty: Type) -> Value {
        let zero = self.literal(Bits::ZERO, ty);
        let value = match op {
            ScalarOp::Int(IntOp::Mul) | ScalarOp::Float(FloatOp::Mul) => 1.0,
            ScalarOp::Int(IntOp::And | IntOp::MinU) => -1.0,
            ScalarOp::Float(FloatOp::Minimum) => f64::INFINITY,
            ScalarOp::Float(FloatOp::Maximum) => f64::NEG_INFINITY,
            ScalarOp::NumberOf(_) => f64::NAN,
            ScalarOp::Int(extreme @ (IntOp::MinS | IntOp::MaxS)) => {
                let ones = self.constant(-1, Type::Int(ty.width()));
                let largest = self.shift(IntOp::ShrU, ones, 1);
                return self.with(IntOp::Xor, largest, -i128::from(extreme == IntOp::MaxS));
            }
            _ => 0.0,
        };
        self.like(value, zero)
    }

    fn negate(&mut self, value: Value) -> Value {
        let zero = self.like(0.0, value);
        self.int(IntOp::Sub, zero, value)
    }

    /// `predicate` is a name that `arith.cmpf` has.
    pub(super) fn compare_floats(&mut self, predicate: &str, a: Value, b: Value) -> Value {
        let named = FLOAT_PREDICATES.iter().find(|(name, _)| *name == predicate);
        let predicate: FloatPredicate = named.expect("a predicate of arith.cmpf").1;
        self.expr(Expr::CompareFloat(predicate, a, b), Type::BOOL)
    }

    pub(super) fn compare_magnitude(&mut self, predicate: &str, value: Value, bound: f64) -> Value {
        let (magnitude, bound) = (self.math(MathOp::Abs, value), self.like(bound, value));
        self.compare_floats(predicate, magnitude, bound)
    }

    fn is_normal(&mut self, value: Value) -> Value {
        let least = match self.ty(value) {
            Type::Float(Float::F16) => 2f64.powi(-14),
            Type::Float(Float::F64) => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let large = self.compare_magnitude("oge", value, least);
        let finite = self.compare_magnitude("olt", value, f64::INFINITY);
        self.int(IntOp::And, large, finite)
    }

    /// Adds neighbouring fields of 1, 2, 4... bits.
    fn count_ones(&mut self, value: Value) -> Value {
        let width = self.width(value);
        powers_below(width).fold(value, |sums, step| {
            let (mask, shifted) = (self.stripes(step, width), self.shift(IntOp::ShrU, sums, step));
            let [low, high] = [sums, shifted].map(|half| self.int(IntOp::And, half, mask));
            self.int(IntOp::Add, low, high)
        })
    }

    /// Squares and multiplies. A negative exponent divides, so it is a fault if the base is zero.
    fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let (one, negative) =
            (self.like(1.0, base), self.compare_with(IntPredicate::Slt, exponent, 0));
        let divisor = self.select(negative, base, one);
        let inverse = self.int(IntOp::DivS, one, divisor);
        // The inverse is 0, 1 or -1, and the exponent keeps its parity when it is read as unsigned.
        let base = self.select(negative, inverse, base);
        let open = self.open_count(self.width(exponent) as usize, vec![one, base, exponent]);
        let [product, square, rest] = [1, 2, 3].map(|index| open.params[index]);
        let odd = self.resize(rest, 1, Cast::ExtU);
        let factor = self.select(odd, square, one);
        let next = vec![
            self.int(IntOp::Mul, product, factor),
            self.int(IntOp::Mul, square, square),
            self.shift(IntOp::ShrU, rest, 1),
        ];
        self.close_loop(open, next)[0]
    }

    /// Between two number types, as C converts.
    pub(super) fn convert_plain(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let kind = match (self.ty(value), to) {
            (Type::Int(_), Type::Int(width)) => {
                return self.resize(value, width, Cast::extension(signed));
            }
            (Type::Int(_), Type::Float(_)) if signed => Cast::SignedToFloat,
            (Type::Int(_), Type::Float(_)) => Cast::UnsignedToFloat,
            (Type::Float(_), Type::Int(_)) => Cast::FloatToInt,
            (Type::Float(_), Type::Float(_)) => Cast::FloatToFloat,
        };
        self.cast(kind, value, to)
    }
}

pub(super) fn powers_below(width: u32) -> impl Iterator<Item = u32> {
    (0..).map(|exponent| 1 << exponent).take_while(move |&step| step < width)
}
