//! Which element an access touches, as far as that is known before the run, and when two can meet.

use std::collections::BTreeMap;

use allo_sim_ir::analysis::{Range, Ranges};
use allo_sim_ir::{Cast, Expr, IntOp, OpKind, Unit, Value};
use cranelift_entity::SecondaryMap;
use num_integer::Integer;

/// No coefficient is larger, so that sums and products of two cannot overflow.
const LARGEST: i128 = 1 << 62;
const MOST_TERMS: usize = 16;

/// A constant plus multiples of unknown integers, each named by a value. For a loop's count, the
/// unknown is the number of the iteration. For a result that may have wrapped, it is how often.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Form {
    constant: i128,
    terms: BTreeMap<Value, i128>,
}

/// The form of each integer value, read as a signed number, where it is more than an unknown.
pub(super) struct Forms(SecondaryMap<Value, Option<Form>>);

/// A row-major address.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    constant: i128,
    /// What each iteration adds.
    stride: i128,
    /// Each unknown with its coefficient, and whether it may differ between iterations.
    terms: Vec<(Value, i128, bool)>,
    range: Option<Range>,
}

impl Forms {
    pub(super) fn of(unit: &Unit, ranges: &Ranges) -> Self {
        let mut forms = Self(SecondaryMap::new());
        unit.body.walk(&mut |op| match &op.kind {
            OpKind::Expr(expr) => {
                forms.0[op.results[0]] = forms.of_expr(expr, op.results[0], unit, ranges);
            }
            OpKind::For(it) => {
                let count = it.body.params[0];
                let step = ranges.constant(it.step);
                forms.0[count] =
                    step.and_then(|step| forms.get(it.lower).plus(&Form::unknown(count), step));
            }
            _ => {}
        });
        forms
    }

    pub(super) fn get(&self, value: Value) -> Form {
        self.0[value].clone().unwrap_or_else(|| Form::unknown(value))
    }

    /// Whether the unknown that `count` names is the number of the iteration.
    pub(super) fn counts(&self, count: Value) -> bool {
        self.0[count].is_some()
    }

    fn of_expr(&self, expr: &Expr, result: Value, unit: &Unit, ranges: &Ranges) -> Option<Form> {
        let range = ranges.get(result)?;
        if let Some(constant) = ranges.constant(result) {
            return (constant.abs() < LARGEST).then(|| Form { constant, ..Form::default() });
        }
        let scaled = |value: Value, factor: i128| Form::default().plus(&self.get(value), factor);
        let wrapped =
            |form: Form, width: u32| form.plus(&Form::unknown(result), 1 << width.min(61));
        let exact = match *expr {
            Expr::Cast(Cast::ExtS, a) => return Some(self.get(a)),
            Expr::Cast(Cast::ExtU, a) if ranges.get(a)?.min >= 0 => return Some(self.get(a)),
            Expr::Cast(Cast::ExtU, a) => return wrapped(self.get(a), unit.ty(a).width()),
            Expr::Cast(Cast::Trunc, a) => self.get(a),
            Expr::Int(IntOp::Add, a, b) => self.get(a).plus(&self.get(b), 1)?,
            Expr::Int(IntOp::Sub, a, b) => self.get(a).plus(&self.get(b), -1)?,
            Expr::Int(IntOp::Mul, a, b) => match ranges.constant(a) {
                Some(factor) => scaled(b, factor)?,
                None => scaled(a, ranges.constant(b)?)?,
            },
            Expr::Int(IntOp::Shl, a, by) => {
                scaled(a, 1 << ranges.constant(by).filter(|by| (0..62).contains(by))?)?
            }
            _ => return None,
        };
        // A result that may wrap has the whole range of its type.
        let width = unit.ty(result).width();
        let half = 1i128.checked_shl(width - 1).filter(|_| width < 128)?;
        if range.min == -half && range.max == half - 1 {
            wrapped(exact, width)
        } else {
            Some(exact)
        }
    }
}

impl Form {
    fn unknown(value: Value) -> Self {
        Self { constant: 0, terms: [(value, 1)].into() }
    }

    /// Adds `factor` times `other`.
    pub(super) fn plus(mut self, other: &Form, factor: i128) -> Option<Self> {
        let add = |sum: i128, term: i128| {
            sum.checked_add(term.checked_mul(factor)?).filter(|sum| sum.abs() < LARGEST)
        };
        self.constant = add(self.constant, other.constant)?;
        for (&value, &coefficient) in &other.terms {
            let sum = self.terms.entry(value).or_default();
            *sum = add(*sum, coefficient)?;
        }
        self.terms.retain(|_, coefficient| *coefficient != 0);
        (self.terms.len() <= MOST_TERMS).then_some(self)
    }

    /// Whether it can leave `residue` when divided by `modulus`.
    pub(super) fn may_leave(&self, residue: usize, modulus: usize) -> bool {
        let step = self.terms.values().fold(modulus as i128, |step, term| step.gcd(term));
        (self.constant - residue as i128) % step == 0
    }
}

impl Place {
    pub(super) fn new(
        mut form: Form,
        range: Option<Range>,
        count: Option<Value>,
        moves: impl Fn(Value) -> bool,
    ) -> Self {
        let stride = count.and_then(|count| form.terms.remove(&count)).unwrap_or(0);
        let terms = form.terms.into_iter().map(|(it, factor)| (it, factor, moves(it))).collect();
        Self { constant: form.constant, stride, terms, range }
    }

    /// Whether the two can be one element within an iteration.
    pub(crate) fn meets(&self, other: &Place) -> bool {
        let gap = self.constant - other.constant;
        let slack = self.slack(other, false);
        self.overlaps(other) && if slack == 0 { gap == 0 } else { gap % slack == 0 }
    }

    /// The least number of iterations, from 1 up, after which `later` can touch this element.
    pub(crate) fn distance_to(&self, later: &Place) -> Option<u128> {
        if !self.overlaps(later) {
            return None;
        }
        // Solve `stride * distance = gap`, give or take any multiple of `slack`.
        let (gap, stride) = (self.constant - later.constant, later.stride);
        let slack = self.slack(later, true);
        if slack == 0 && stride == 0 {
            return (gap == 0).then_some(1);
        }
        if slack == 0 {
            return (gap % stride == 0 && gap / stride > 0).then(|| (gap / stride) as u128);
        }
        let bezout = stride.mod_floor(&slack).extended_gcd(&slack);
        let period = slack / bezout.gcd;
        let first = (gap / bezout.gcd % period * bezout.x - 1).mod_floor(&period) + 1;
        (gap % bezout.gcd == 0).then_some(first as u128)
    }

    fn overlaps(&self, other: &Place) -> bool {
        self.range.zip(other.range).is_none_or(|(a, b)| a.min <= b.max && b.min <= a.max)
    }

    /// What the unknowns add to the difference of the two is a multiple of this.
    fn slack(&self, other: &Place, across_iterations: bool) -> i128 {
        let mut slack = (self.stride - other.stride).abs();
        for (own, others) in [(&self.terms, &other.terms), (&other.terms, &self.terms)] {
            for &(value, factor, moves) in own {
                let same = others.iter().find(|it| it.0 == value && !(moves && across_iterations));
                slack = slack.gcd(&(factor - same.map_or(0, |it| it.1)));
            }
        }
        slack
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_distance_is_the_first_that_trying_every_iteration_and_unknown_finds() {
        let unknown = Value::from_u32(0);
        let mut places = Vec::new();
        for constant in [-3, 0, 1, 4] {
            for stride in [-2, 0, 1, 3] {
                for factor in [0, 4, 6] {
                    let terms = vec![(unknown, factor, true)];
                    places.push(Place { constant, stride, terms, range: None });
                }
            }
        }
        let at =
            |it: &Place, trip: i128, x: i128| it.constant + it.stride * trip + it.terms[0].1 * x;
        for (a, b) in places.iter().flat_map(|a| places.iter().map(move |b| (a, b))) {
            let meet = |&distance: &i128| {
                let mut tries = (-40..40).flat_map(|trip| (-8..8).map(move |x| (trip, x)));
                tries.any(|(trip, x)| (-8..8).any(|y| at(a, trip, x) == at(b, trip + distance, y)))
            };
            let found = (1..=8).find(meet).map(|distance| distance as u128);
            assert_eq!(a.distance_to(b), found, "{a:?} then {b:?}");
        }
    }
}
