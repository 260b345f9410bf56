//! Integer values as a constant plus multiples of other values.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::{Range, Ranges};
use crate::{Access, Cast, Expr, IntOp, Memory, OpKind, Unit, Value};

/// A longer sum is left as one unknown, which keeps the analysis linear.
const MOST_TERMS: usize = 16;

/// Equal, modulo 2^64, to the value read as a signed number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i64,
    /// The terms, in the order of their values. No coefficient is zero.
    pub terms: SmallVec<[(Value, i64); 2]>,
}

/// Sees through sums, constant multiples and casts, where none of them can wrap below 64 bits.
pub struct Forms(SecondaryMap<Value, Option<Linear>>);

impl Forms {
    pub fn of(unit: &Unit, ranges: &Ranges) -> Self {
        let mut forms = Self(SecondaryMap::new());
        unit.body.walk(&mut |op| {
            if let OpKind::Expr(expr) = &op.kind {
                let form = forms.of_expr(expr, op.results[0], unit, ranges);
                forms.0[op.results[0]] = form.filter(|form| form.terms.len() <= MOST_TERMS);
            }
        });
        forms
    }

    /// A value that is no such sum is its own single term.
    pub fn get(&self, value: Value) -> Linear {
        self.0[value].clone().unwrap_or(Linear { constant: 0, terms: smallvec![(value, 1)] })
    }

    /// The row-major address of an access to `memory`.
    pub(crate) fn address(&self, access: &Access, memory: &Memory) -> Option<Linear> {
        let mut subscripts = access.subscripts.iter().zip(memory.extents(access.subscripts.len()));
        subscripts.try_fold(Linear::default(), |rows, (&subscript, extent)| {
            self.get(subscript).plus(&rows, extent as i64)
        })
    }

    fn of_expr(&self, expr: &Expr, result: Value, unit: &Unit, ranges: &Ranges) -> Option<Linear> {
        if let Some(constant) = ranges.constant(result) {
            return Some(Linear { constant: constant.try_into().ok()?, ..Linear::default() });
        }
        let is_wide = |value| unit.ty(value).width() >= 64;
        let width = unit.ty(result).width();
        // A result that may have wrapped has the whole range of its type.
        let exact = is_wide(result)
            || ranges.get(result).is_some_and(|it| it.max - it.min + 1 < 1 << width);
        match *expr {
            Expr::Cast(Cast::ExtS, a) => Some(self.get(a)),
            Expr::Cast(Cast::ExtU, a) if is_wide(a) || ranges.get(a)?.min >= 0 => Some(self.get(a)),
            _ if !exact => None,
            Expr::Cast(Cast::Trunc, a) => Some(self.get(a)),
            Expr::Int(op, a, b) => Linear::of(op, a, b, ranges, |value| Some(self.get(value))),
            _ => None,
        }
    }
}

impl Linear {
    /// The form of `a op b` were it not to wrap, given the `form` of each operand.
    pub fn of(
        op: IntOp,
        a: Value,
        b: Value,
        ranges: &Ranges,
        form: impl Fn(Value) -> Option<Linear>,
    ) -> Option<Linear> {
        let times =
            |value, factor: i128| Linear::default().plus(&form(value)?, factor.try_into().ok()?);
        match op {
            IntOp::Add => form(a)?.plus(&form(b)?, 1),
            IntOp::Sub => form(a)?.plus(&form(b)?, -1),
            IntOp::Mul if let Some(factor) = ranges.constant(a) => times(b, factor),
            IntOp::Mul => times(a, ranges.constant(b)?),
            IntOp::Shl => times(a, 1 << ranges.constant(b).filter(|by| (0..63).contains(by))?),
            _ => None,
        }
    }

    pub fn coefficient(&self, value: Value) -> i64 {
        self.terms.iter().find(|term| term.0 == value).map_or(0, |term| term.1)
    }

    /// `self + factor * other`, unless a number overflows.
    pub fn plus(mut self, other: &Linear, factor: i64) -> Option<Linear> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for &(value, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.checked_add(added)?,
                Err(at) => self.terms.insert(at, (value, added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Some(self)
    }

    /// The range of the sum, were it not to wrap.
    pub(crate) fn range(&self, ranges: &Ranges) -> Option<Range> {
        let constant = Range { min: self.constant.into(), max: self.constant.into() };
        let mut terms = self.terms.iter();
        terms
            .try_fold(constant, |sum, &(value, factor)| sum.plus(ranges.get(value)?, factor.into()))
    }

    /// Such as `2*i - j + 1`.
    pub(crate) fn show<'n>(&self, name: impl Fn(Value) -> &'n str) -> String {
        let terms = self.terms.iter().map(|&(value, factor)| match factor.unsigned_abs() {
            1 => (factor, name(value).to_owned()),
            size => (factor, format!("{size}*{}", name(value))),
        });
        let constant = (self.constant != 0 || self.terms.is_empty())
            .then(|| (self.constant, self.constant.unsigned_abs().to_string()));
        terms.chain(constant).fold(String::new(), |text, (sign, term)| match (&*text, sign < 0) {
            ("", false) => term,
            ("", true) => format!("-{term}"),
            (_, false) => format!("{text} + {term}"),
            (_, true) => format!("{text} - {term}"),
        })
    }
}
