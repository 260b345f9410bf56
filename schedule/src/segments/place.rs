//! Which element an access touches, as far as that is known before the run, and when two can meet.

use allo_sim_ir::analysis::{self, Linear, Range, Ranges};
use allo_sim_ir::{Cast, Expr, OpKind, Unit, Value};
use cranelift_entity::SecondaryMap;
use num_integer::Integer;

use super::digits::{Digit, least_distance};

const MOST_TERMS: usize = 16;

/// The linear forms of integers, carried on through loop counts and through results that may wrap.
/// The unknown that a count names is then the number of its iteration, and the one that such a
/// result names is how often it wrapped.
pub(super) struct Forms {
    exact: analysis::Forms,
    further: SecondaryMap<Value, Option<Linear>>,
}

/// A row-major address.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    constant: i128,
    /// What each iteration adds.
    stride: i128,
    /// Each unknown with its coefficient, and whether it may differ between iterations.
    terms: Vec<(Value, i128, bool)>,
    /// The unknowns that are digits of the iteration's number, in a flattened nest.
    digits: Vec<(Value, Digit)>,
    range: Option<Range>,
}

impl Forms {
    pub(super) fn of(unit: &Unit, ranges: &Ranges) -> Self {
        let exact = analysis::Forms::of(unit, ranges);
        let mut forms = Self { exact, further: SecondaryMap::new() };
        unit.body.walk(&mut |op| {
            let (value, known) = match &op.kind {
                OpKind::Expr(expr) => {
                    (op.results[0], forms.wrapping(expr, op.results[0], unit, ranges))
                }
                OpKind::For(it) => {
                    (it.body.params[0], forms.get(it.lower).zip(ranges.constant(it.step)))
                }
                _ => return,
            };
            let form = known.and_then(|(form, factor)| {
                form.plus(&forms.exact.get(value), factor.try_into().ok()?)
            });
            forms.further[value] = form.filter(|form| form.terms.len() <= MOST_TERMS);
        });
        forms
    }

    pub(super) fn get(&self, value: Value) -> Option<Linear> {
        let Linear { constant, terms } = self.exact.get(value);
        terms.iter().try_fold(Linear { constant, ..Linear::default() }, |sum, &(it, factor)| {
            sum.plus(&self.further[it].clone().unwrap_or_else(|| self.exact.get(it)), factor)
        })
    }

    /// The value that `value` always equals, behind casts that lose nothing.
    pub(super) fn sole_term(&self, value: Value) -> Option<Value> {
        let form = self.exact.get(value);
        if let (0, &[(term, 1)]) = (form.constant, &form.terms[..]) { Some(term) } else { None }
    }

    /// Whether the unknown that `count` names is the number of the iteration.
    pub(super) fn counts(&self, count: Value) -> bool {
        self.further[count].is_some()
    }

    /// For a result that has no exact form, the form that it has modulo a power of two, and that.
    fn wrapping(
        &self,
        expr: &Expr,
        result: Value,
        unit: &Unit,
        ranges: &Ranges,
    ) -> Option<(Linear, i128)> {
        if self.exact.get(result).coefficient(result) == 0 {
            return None;
        }
        let (form, modular) = match *expr {
            Expr::Cast(Cast::ExtU, a) => (self.get(a), a),
            Expr::Cast(Cast::Trunc, a) => (self.get(a), result),
            Expr::Int(op, a, b) => (Linear::of(op, a, b, ranges, |value| self.get(value)), result),
            _ => return None,
        };
        // A smaller power of two claims less, and leaves room to scale it.
        Some((form?, 1 << unit.ty(modular).width().min(32)))
    }
}

/// Whether `form` can leave `residue` when divided by `modulus`.
pub(super) fn may_leave(form: &Linear, residue: usize, modulus: usize) -> bool {
    let step = form.terms.iter().fold(modulus as i128, |step, term| step.gcd(&term.1.into()));
    (i128::from(form.constant) - residue as i128) % step == 0
}

impl Place {
    pub(super) fn new(
        form: &Linear,
        range: Option<Range>,
        count: Option<Value>,
        moves: impl Fn(Value) -> bool,
        digit: impl Fn(Value) -> Option<Digit>,
    ) -> Self {
        let stride = count.map_or(0, |count| form.coefficient(count)).into();
        let others = form.terms.iter().filter(|term| Some(term.0) != count);
        let digits = others.clone().filter_map(|&(it, _)| Some((it, digit(it)?))).collect();
        let terms = others.map(|&(it, factor)| (it, factor.into(), moves(it))).collect();
        Self { constant: form.constant.into(), stride, terms, digits, range }
    }

    /// Whether two accesses, of which nothing may be known, can touch one element within an iteration.
    pub(crate) fn may_meet(a: &Option<Box<Place>>, b: &Option<Box<Place>>) -> bool {
        a.as_ref().zip(b.as_ref()).is_none_or(|(a, b)| a.meets(b))
    }

    /// True only if any two of `places` can touch one element within an iteration, and in a loop also in the next.
    pub(crate) fn are_scattered<'p>(
        places: impl Iterator<Item = Option<&'p Place>> + Clone,
        is_loop: bool,
    ) -> bool {
        let mut known = places.flatten();
        let ranges = known.clone().filter_map(|place| place.range);
        let constant = known.clone().next().map(|place| place.constant);
        let jumps = |place: &Place| {
            place.digits.is_empty()
                && place.terms.iter().any(|&(_, factor, moves)| moves && factor.abs() == 1)
        };
        ranges.clone().map(|it| it.min).max() <= ranges.map(|it| it.max).min()
            && known.all(|place| Some(place.constant) == constant && (!is_loop || jumps(place)))
    }

    /// A number for each of `places`, such that two with different numbers never touch one element, in any
    /// iterations.
    pub(crate) fn residues<'p>(
        places: impl Iterator<Item = Option<&'p Place>> + Clone,
    ) -> Vec<i128> {
        let first = places.clone().flatten().next();
        let modulus = places.clone().fold(0, |modulus: i128, place| match first.zip(place) {
            Some((first, place)) => modulus.gcd(&place.stride).gcd(&first.slack(place, true)),
            None => 1,
        });
        let constants = places.map(|place| place.map_or(0, |place| place.constant));
        constants.map(|it| it.checked_rem_euclid(modulus).unwrap_or(it)).collect()
    }

    /// Whether the two can be one element within an iteration.
    fn meets(&self, other: &Place) -> bool {
        let gap = self.constant - other.constant;
        let slack = self.slack(other, false);
        self.overlaps(other) && if slack == 0 { gap == 0 } else { gap % slack == 0 }
    }

    /// The least number of iterations, from 1 up, after which `later` can touch this element.
    pub(crate) fn distance_to(&self, later: &Place) -> Option<u128> {
        let least = self.distance_by_stride(later)?;
        Some(self.distance_by_digits(later).map_or(least, |other| least.max(other)))
    }

    /// A bound from the digits that move both addresses alike, if there are any.
    fn distance_by_digits(&self, later: &Place) -> Option<u128> {
        let mut rests = [self.clone(), later.clone()];
        let mut strides = Vec::new();
        for &(value, digit) in self.digits.iter().filter(|_| self.stride == 0 && later.stride == 0)
        {
            let term = *self.terms.iter().find(|term| term.0 == value)?;
            if later.terms.contains(&term) {
                strides.push((digit, term.1));
                rests.iter_mut().for_each(|rest| rest.terms.retain(|other| *other != term));
            }
        }
        let (gap, slack) = (self.constant - later.constant, rests[0].slack(&rests[1], true));
        (!strides.is_empty()).then(|| least_distance(strides, gap, slack))
    }

    fn distance_by_stride(&self, later: &Place) -> Option<u128> {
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
        let first = (gap / bezout.gcd % period).checked_mul(bezout.x);
        let first = first.map_or(1, |first| (first - 1).mod_floor(&period) + 1);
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
                    places.push(Place { constant, stride, terms, digits: Vec::new(), range: None });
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
            let residues = Place::residues([Some(a), Some(b)].into_iter());
            assert!(residues[0] == residues[1] || found.is_none() && !a.meets(b), "{a:?}, {b:?}");
        }
    }
}
