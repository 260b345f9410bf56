//! An interval for each integer value, read as a signed number.
//!
//! The memory safety of the JIT in `sim` rests on this analysis: compiled code has no bounds check where
//! these intervals prove an access to be inside its array. An interval that is too narrow is therefore a
//! wild read or write, so each rule here must hold for every input, wrapping included.

use std::cmp::Ordering;

use cranelift_entity::SecondaryMap;

use crate::{
    Access, Cast, Design, Expr, For, IntOp, IntPredicate, Memory, Op, OpKind, Type, Unit, Value,
};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i128,
    pub max: i128,
}

/// One pass over a unit. Loaded, received and carried values may be anything that their type holds.
pub struct Ranges(SecondaryMap<Value, Option<Range>>);

impl Ranges {
    pub fn of(unit: &Unit) -> Self {
        let mut ranges = Self(SecondaryMap::with_capacity(unit.values.len()));
        for (value, info) in &unit.values {
            ranges.0[value] = Range::of_type(info.ty);
        }
        unit.body.walk(&mut |op| ranges.learn(op, unit));
        ranges
    }

    /// Takes in the result of an expression or the count of a loop, which may be new to `unit`.
    pub fn learn(&mut self, op: &Op, unit: &Unit) {
        let (value, range) = match &op.kind {
            OpKind::Expr(expr) => (op.results[0], self.of_expr(expr, op.results[0], unit)),
            OpKind::For(it) => (it.body.params[0], self.of_count(it)),
            _ => return,
        };
        let ty = unit.ty(value);
        let range = range.filter(|range| range.bits() <= ty.width());
        self.0[value] = range.or_else(|| Range::of_type(ty));
    }

    /// Narrows `value`, for a caller that looks at only some executions. What follows must be learnt again.
    pub fn assume(&mut self, value: Value, range: Range) {
        self.0[value] = Some(range);
    }

    /// `None` for a float, and for an integer that may not fit 128 bits.
    pub fn get(&self, value: Value) -> Option<Range> {
        self.0[value]
    }

    pub fn constant(&self, value: Value) -> Option<i128> {
        self.get(value).filter(|range| range.min == range.max).map(|range| range.min)
    }

    /// Whether `0 <= value < size` always holds.
    pub fn is_below(&self, value: Value, size: usize) -> bool {
        self.get(value).is_some_and(|range| range.min >= 0 && range.max < size as i128)
    }

    pub fn is_positive(&self, value: Value) -> bool {
        self.get(value).is_some_and(|range| range.min > 0)
    }

    pub fn is_natural(&self, value: Value) -> bool {
        self.get(value).is_some_and(|range| range.min >= 0)
    }

    pub fn is_nonzero(&self, value: Value) -> bool {
        self.get(value).is_some_and(|range| range.min > 0 || range.max < 0)
    }

    /// The iterations that a loop makes, if its bounds and its step are constants.
    pub fn trips(&self, it: &For) -> Option<u128> {
        let step = self.constant(it.lower).and(self.constant(it.upper)).and(self.constant(it.step));
        step.filter(|&step| step > 0).and(self.max_trips(it))
    }

    /// The fewest iterations that a loop can make, if its step is positive.
    pub(crate) fn min_trips(&self, it: &For) -> Option<u128> {
        let span = self.get(it.upper)?.min - self.get(it.lower)?.max;
        let step = self.get(it.step).filter(|step| step.min > 0)?;
        Some((span.max(0) as u128).div_ceil(step.max as u128))
    }

    /// The answer that a comparison always gives.
    pub fn decide(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let (a, b) = (self.get(a)?, self.get(b)?);
        let sign_free = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        (sign_free || predicate.is_signed() || a.min.min(b.min) >= 0).then_some(())?;
        let (least, most) = (a.min.cmp(&b.max), a.max.cmp(&b.min));
        let answers =
            [least, most, Ordering::Equal.clamp(least, most)].map(|it| predicate.holds(it));
        (answers == [answers[0]; 3]).then_some(answers[0])
    }

    /// The most iterations that a loop can make.
    pub fn max_trips(&self, it: &For) -> Option<u128> {
        let span = self.get(it.upper)?.max - self.get(it.lower)?.min;
        Some((span.max(0) as u128).div_ceil(self.get(it.step)?.min.max(1) as u128))
    }

    /// Whether `op` itself could fault, or go past a dimension.
    pub fn may_fault(&self, op: &Op, design: &Design) -> bool {
        match &op.kind {
            OpKind::Expr(expr) => expr.divisor().is_some_and(|divisor| !self.is_nonzero(divisor)),
            OpKind::Load(access) | OpKind::Store(access, _) => {
                !self.is_inside(access, &design.memories[access.memory])
            }
            OpKind::For(it) => !self.is_positive(it.step),
            OpKind::Assert { condition, .. } => !self.is_nonzero(*condition),
            OpKind::Check { failed, .. } => self.constant(*failed) != Some(0),
            _ => false,
        }
    }

    /// Whether any operation of `design` could.
    pub fn any_may_fault(design: &Design) -> bool {
        design.units.values().any(|unit| {
            let ranges = Self::of(unit);
            unit.body.all_ops().any(|op| ranges.may_fault(op, design))
        })
    }

    /// Whether each subscript of an access to `memory` is always within its dimension.
    pub fn is_inside(&self, access: &Access, memory: &Memory) -> bool {
        let extents = memory.extents(access.subscripts.len());
        std::iter::zip(&access.subscripts, extents).all(|(&at, extent)| self.is_below(at, extent))
    }

    fn of_count(&self, it: &For) -> Option<Range> {
        let (min, below) = (self.get(it.lower)?.min, self.get(it.upper)?.max);
        let span = (below - 1 - min).max(0);
        let step = self.constant(it.lower).and(self.constant(it.step)).filter(|&step| step > 0);
        Some(Range { min, max: min + span - span % step.unwrap_or(1) })
    }

    /// The range before wrapping.
    fn of_expr(&self, expr: &Expr, result: Value, unit: &Unit) -> Option<Range> {
        let Type::Int(width) = unit.ty(result) else { return None };
        match *expr {
            Expr::Const(ref bits) => {
                bits.to_i128(width).map(|value| Range { min: value, max: value })
            }
            Expr::Int(op, a, b) => of_binary(op, self.get(a), self.get(b), width),
            Expr::Select(_, a, b) => {
                let (a, b) = (self.get(a)?, self.get(b)?);
                Some(Range { min: a.min.min(b.min), max: a.max.max(b.max) })
            }
            Expr::Cast(Cast::ExtS | Cast::Trunc, a) => self.get(a),
            Expr::Cast(Cast::ExtU, a) => unsigned(self.get(a), unit.ty(a).width()),
            _ => None,
        }
    }
}

impl Range {
    /// The least width that holds every number in it, with its sign.
    pub fn bits(self) -> u32 {
        let bits = |value: i128| 129 - (value ^ value >> 127).leading_zeros();
        bits(self.min).max(bits(self.max))
    }

    /// `self + factor * other`, unless a number overflows.
    pub fn plus(self, other: Range, factor: i128) -> Option<Self> {
        let (a, b) = (other.min.checked_mul(factor)?, other.max.checked_mul(factor)?);
        Some(Self { min: self.min.checked_add(a.min(b))?, max: self.max.checked_add(a.max(b))? })
    }

    /// Every number of an integer type, if that fits 128 bits.
    pub fn of_type(ty: Type) -> Option<Self> {
        match ty {
            Type::Int(width @ ..=128) => {
                Some(Self { min: i128::MIN >> (128 - width), max: i128::MAX >> (128 - width) })
            }
            _ => None,
        }
    }
}

/// The range of the same bits read as an unsigned number.
fn unsigned(range: Option<Range>, width: u32) -> Option<Range> {
    range
        .filter(|range| range.min >= 0)
        .or_else(|| (width < 127).then(|| Range { min: 0, max: (1 << width) - 1 }))
}

fn of_binary(op: IntOp, a: Option<Range>, b: Option<Range>, width: u32) -> Option<Range> {
    let natural = |range: Option<Range>| range.filter(|range| range.min >= 0);
    let positive = b.filter(|b| b.min > 0);
    let amount = natural(b).filter(|b| b.max < 127);
    // Each of these operations is monotonic in either operand, so its extremes lie at the corners.
    let corners = |a: Option<Range>, b: Option<Range>, apply: fn(i128, i128) -> Option<i128>| {
        let (a, b) = (a?, b?);
        let all = [
            apply(a.min, b.min)?,
            apply(a.min, b.max)?,
            apply(a.max, b.min)?,
            apply(a.max, b.max)?,
        ];
        Some(Range { min: all.into_iter().min()?, max: all.into_iter().max()? })
    };
    let up_to = |max: i128| Some(Range { min: 0, max });
    match op {
        IntOp::Add => corners(a, b, i128::checked_add),
        IntOp::Sub => corners(a, b, i128::checked_sub),
        IntOp::Mul => corners(a, b, i128::checked_mul),
        IntOp::DivS => corners(a, positive, i128::checked_div),
        IntOp::DivU => corners(unsigned(a, width), positive, i128::checked_div),
        IntOp::FloorDiv => corners(a, positive, i128::checked_div_euclid),
        IntOp::RemS if natural(a).is_none() => {
            positive.map(|b| Range { min: 1 - b.max, max: b.max - 1 })
        }
        IntOp::RemS | IntOp::RemU | IntOp::FloorMod => up_to(positive?.max - 1),
        IntOp::And => up_to([a, b].into_iter().filter_map(natural).map(|range| range.max).min()?),
        IntOp::Or | IntOp::Xor => {
            up_to(i128::MAX >> (128 - natural(a)?.bits().max(natural(b)?.bits())))
        }
        IntOp::Shl => corners(a, amount, |a, b| a.checked_mul(1 << b)),
        IntOp::ShrS => corners(a, amount, |a, b| Some(a >> b)),
        IntOp::ShrU => corners(unsigned(a, width), amount, |a, b| Some(a >> b)),
        IntOp::MinS => corners(a, b, |a, b| Some(a.min(b))),
        IntOp::MaxS => corners(a, b, |a, b| Some(a.max(b))),
        IntOp::MinU => corners(unsigned(a, width), unsigned(b, width), |a, b| Some(a.min(b))),
        IntOp::MaxU => corners(unsigned(a, width), unsigned(b, width), |a, b| Some(a.max(b))),
    }
}
