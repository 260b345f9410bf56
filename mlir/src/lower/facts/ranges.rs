//! The range of each integer.
//!
//! A value's interval holds a number that has the value's bits, so it serves both signs. A local
//! variable holds whatever is stored in it anywhere. Branch conditions are not used.

use allo_sim_ir::{Cast, Element, IntOp};
use rustc_hash::FxHashMap;

use super::{Facts, Interval};
use crate::syntax::{
    AffineOp, AlloOp, ArrayOp, ControlOp, LinalgOp, Opcode, Operation, ScalarOp, Ssa, Term,
};

/// Each round starts from what the last proved of the variables, so any number of them is sound.
const ROUNDS: usize = 3;

/// A local variable or array that is only loaded from and stored to.
struct Variable {
    stores: usize,
    range: Interval,
    /// The stores that this round has met, and what they stored.
    met: usize,
    stored: Interval,
}

impl Facts<'_> {
    /// What the bits of `value`, or of the elements of an array, can stand for.
    pub(crate) fn range(&self, value: Ssa, signed: bool) -> Interval {
        self.ranges[value].wrapped(self.width(value), signed)
    }

    /// True if the top bit of `value` may be set.
    pub(crate) fn may_be_negative(&self, value: Ssa) -> bool {
        self.range(value, true).low < 0
    }

    /// The range of an affine expression. `dividend` is told of each `floordiv` and `mod`, with its
    /// place among `terms` and the range of what it divides.
    pub(crate) fn affine_range(
        &self,
        terms: &[Term],
        inputs: &[Ssa],
        mut dividend: impl FnMut(usize, Interval),
    ) -> Option<Interval> {
        let mut stack: Vec<Interval> = Vec::new();
        for (place, &term) in terms.iter().enumerate() {
            let range = match term {
                Term::Input(index) => self.range(*inputs.get(index)?, true),
                Term::Constant(constant) => Interval::point(constant.into()),
                _ => {
                    let (b, a) = (stack.pop()?, stack.pop()?);
                    if matches!(term, Term::FloorDiv | Term::Mod) {
                        dividend(place, a);
                    }
                    match term {
                        Term::Add => a.plus(b),
                        Term::Sub => a.minus(b),
                        Term::Mul => a.times(b),
                        Term::FloorDiv => a.divided_by(b),
                        Term::CeilDiv => a.divided_by(b).plus(Interval::new(0, 1)),
                        _ if b.low > 0 => Interval::new(0, b.high - 1),
                        _ => Interval::ALL,
                    }
                }
            };
            stack.push(range.wrapped(64, true));
        }
        stack.pop()
    }

    pub(super) fn find_ranges(&mut self) {
        let mut variables = self.variables();
        for _ in 0..ROUNDS {
            let mut narrowed = false;
            for index in 0..self.operations.len() {
                let op = self.operations[index];
                if let Some((count, range)) = self.count_of(op) {
                    self.ranges[count] = range;
                }
                if let Some((value, array)) = self.store(op)
                    && let Some(variable) = variables.get_mut(&array)
                {
                    narrowed |= variable.store(self.ranges[value]);
                }
                let &[result] = &op.results[..] else { continue };
                let range = match op.code {
                    Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad) => {
                        op.operands.first().and_then(|array| Some(variables.get(array)?.range))
                    }
                    _ => self.range_of_result(op, result),
                };
                self.ranges[result] = range.unwrap_or(Interval::ALL);
            }
            if !narrowed {
                break;
            }
        }
        for (array, variable) in variables {
            self.ranges[array] = variable.range;
        }
    }

    fn variables(&self) -> FxHashMap<Ssa, Variable> {
        let mut variables = FxHashMap::default();
        for op in &self.operations {
            let stored = self.store(op).map(|(_, array)| array);
            match (op.code, &op.results[..]) {
                (Opcode::Array(ArrayOp::Alloc), &[array]) => {
                    let (range, stored) = (Interval::ALL, Interval::point(0));
                    variables.insert(array, Variable { stores: 0, range, met: 0, stored });
                }
                (Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad), _) => {}
                // These write only their last operand.
                (
                    Opcode::Linalg(
                        LinalgOp::Binary(_) | LinalgOp::Contract(_) | LinalgOp::Pool(..),
                    ),
                    _,
                ) => {
                    if let Some(output) = op.operands.last() {
                        variables.remove(output);
                    }
                }
                _ => {
                    for operand in &op.operands {
                        match variables.get_mut(operand) {
                            Some(variable) if stored == Some(*operand) => variable.stores += 1,
                            _ => drop(variables.remove(operand)),
                        }
                    }
                }
            }
        }
        variables
    }

    /// The value that a store or a fill writes, and its array.
    pub(super) fn store(&self, op: &Operation) -> Option<(Ssa, Ssa)> {
        let writes = matches!(
            op.code,
            Opcode::Array(ArrayOp::Store | ArrayOp::AffineStore) | Opcode::Linalg(LinalgOp::Copy)
        );
        let &[value, array, ..] = &op.operands[..] else { return None };
        (writes && self.shape(value).is_none() && self.element(value) == self.element(array))
            .then_some((value, array))
    }

    /// The count of a loop, and its range.
    fn count_of(&self, op: &Operation) -> Option<(Ssa, Interval)> {
        let count = *op.regions.first()?.params.first()?;
        let (lower, upper, step) = match (op.code, &op.operands[..]) {
            (Opcode::Control(ControlOp::For), &[lower, upper, step, ..]) => {
                (self.range(lower, true), self.range(upper, true), self.range(step, true))
            }
            (Opcode::Control(ControlOp::AffineFor), operands) => {
                let bound = |key, inputs: &[Ssa], choose: fn(Interval, Interval) -> Interval| {
                    let results = op.attributes.map(key)?.results.iter();
                    results.filter_map(|it| self.affine_range(it, inputs, |_, _| {})).reduce(choose)
                };
                let rest = operands.get(op.attributes.map("lowerBoundMap")?.inputs..)?;
                (
                    bound("lowerBoundMap", operands, Interval::maximum)?,
                    bound("upperBoundMap", rest, Interval::minimum)?,
                    Interval::point(op.attributes.integer("step")?.into()),
                )
            }
            _ => return None,
        };
        if !lower.is_bounded() || !upper.is_bounded() {
            return None;
        }
        let mut last = upper.high - 1;
        if lower.low == lower.high && step.low == step.high && step.low > 0 {
            last -= (last - lower.low).rem_euclid(step.low);
        }
        Some((count, Interval::new(lower.low, last)))
    }

    fn range_of_result(&self, op: &Operation, result: Ssa) -> Option<Interval> {
        if let Some(bits) = self.constant(result) {
            return bits.to_i128(self.width(result)).map(Interval::point);
        }
        Some(match (op.code, &op.operands[..]) {
            (Opcode::Scalar(ScalarOp::Int(int)), &[a, b]) => {
                self.range_of_arithmetic(self.unsigned_form(op, int).unwrap_or(int), a, b)
            }
            (Opcode::Scalar(ScalarOp::Select), &[_, a, b]) => self.ranges[a].hull(self.ranges[b]),
            (Opcode::Scalar(ScalarOp::Cast(Cast::Trunc)), &[a]) => self.ranges[a],
            (
                Opcode::Scalar(
                    ScalarOp::Cast(Cast::ExtS | Cast::ExtU) | ScalarOp::IndexCast { .. },
                ),
                &[a],
            ) => self.range(a, self.reads_signed(op)),
            (Opcode::Allo(AlloOp::GetBit), _) => Interval::new(0, 1),
            (Opcode::Allo(AlloOp::GetSlice), &[word, high, low]) => {
                let length = self.range(high, true).minus(self.range(low, true)).high;
                let length = length.saturating_add(1).clamp(1, self.width(result).max(1).into());
                let shifted = self.range(word, false).shifted_right(self.range(low, false));
                Interval::new(0, shifted.high.min(Interval::of_type(length as u32, false).high))
            }
            (Opcode::Allo(AlloOp::Convert), &[a]) => {
                match (self.element(a)?, self.element(result)?) {
                    (Element::Fixed { width, frac, signed }, Element::Int { .. }) => {
                        Interval::of_type(width, signed).shifted_right(Interval::point(frac.into()))
                    }
                    _ => return None,
                }
            }
            (Opcode::Affine(AffineOp::Apply), inputs) => {
                self.affine_range(op.attributes.map("map")?.results.first()?, inputs, |_, _| {})?
            }
            (Opcode::Array(ArrayOp::Dim), _) => Interval::of_type(31, false),
            _ => return None,
        })
    }

    fn range_of_arithmetic(&self, op: IntOp, a: Ssa, b: Ssa) -> Interval {
        let signed = |value| self.range(value, true);
        let unsigned = |value| self.range(value, false);
        let as_divided = |value| self.range(value, !self.is_marked(value));
        match op {
            IntOp::Add => self.ranges[a].plus(self.ranges[b]),
            IntOp::Sub => self.ranges[a].minus(self.ranges[b]),
            IntOp::Mul => self.ranges[a].times(self.ranges[b]),
            IntOp::Shl => self.ranges[a].shifted_left(unsigned(b)),
            IntOp::ShrS => signed(a).shifted_right(unsigned(b)),
            IntOp::ShrU => unsigned(a).shifted_right(unsigned(b)),
            IntOp::DivS | IntOp::FloorDiv => as_divided(a).divided_by(as_divided(b)),
            IntOp::DivU => unsigned(a).divided_by(unsigned(b)),
            IntOp::RemS => as_divided(a).remainder(as_divided(b)),
            IntOp::RemU => unsigned(a).remainder(unsigned(b)),
            IntOp::And => Interval::new(0, unsigned(a).high.min(unsigned(b).high)),
            IntOp::Or | IntOp::Xor => {
                Interval::of_type(unsigned(a).hull(unsigned(b)).significant_bits().max(1), false)
            }
            IntOp::MinS => signed(a).minimum(signed(b)),
            IntOp::MinU => unsigned(a).minimum(unsigned(b)),
            IntOp::MaxS => signed(a).maximum(signed(b)),
            IntOp::MaxU => unsigned(a).maximum(unsigned(b)),
            IntOp::FloorMod => Interval::ALL,
        }
    }
}

impl Variable {
    /// Notes one store. After the last, the variable has a new range; this says whether that differs.
    fn store(&mut self, value: Interval) -> bool {
        (self.met, self.stored) = (self.met + 1, self.stored.hull(value));
        if self.met < self.stores {
            return false;
        }
        let range = std::mem::replace(&mut self.stored, Interval::point(0));
        self.met = 0;
        range.is_bounded() && std::mem::replace(&mut self.range, range) != range
    }
}
