//! Warnings where Allo's front end prints something other than what the Python meant.
//!
//! Most concern a sign, so each integer gets a bound on its significant bits: where the top bit is
//! sure to be clear, both readings agree and there is no warning.

mod facts;

use crate::syntax::{
    AlloOp, Arithmetic, Attribute, Code, Function, INT_PREDICATES, LinalgOp, Module, Operation,
    ScalarOp, Ssa,
};
use crate::{Cast, Diagnostic, Element, Float, IntOp, IntPredicate, MathOp, eval};
use facts::Facts;

/// `place` says where `function` runs, as in "`keep_0`".
pub(super) fn surprises(
    module: &Module,
    function: &Function,
    place: impl Fn() -> String,
) -> Vec<Diagnostic> {
    let mut facts = Facts::new(module, function);
    let mut warnings = Vec::new();
    let Some(body) = &function.body else { return warnings };
    body.walk(&mut |op| facts.note_subscripts(op));
    body.walk(&mut |op| {
        if let Some((code, what, repair)) = facts.surprise(op) {
            warnings.push(
                Diagnostic::warning(code, format!("in {}, {what}", place()), repair)
                    .at(op.position),
            );
        }
        facts.learn(op);
    });
    warnings
}

/// The code, what happens and the repair.
type Surprise = (&'static str, String, String);

impl Facts<'_> {
    fn surprise(&self, op: &Operation) -> Option<Surprise> {
        if let Code::Linalg(LinalgOp::Pool(Arithmetic::Max, _)) = op.code {
            return self.max_pool(op);
        }
        let result = *op.results.first()?;
        let Some(&first) = op.operands.first() else { return self.folded_literal(op, result) };
        let predicate =
            || Some(INT_PREDICATES.get(op.attributes.integer("predicate")? as usize)?.1);
        let width = self.width(first);
        let (code, what, repair) = match (op.code, self.element(first)?, self.element(result)?) {
            (Code::Scalar(ScalarOp::Compare), ..) if predicate()?.is_signed() => {
                let value = *op.operands.iter().find(|&&it| self.is_large_unsigned(it))?;
                let what = format!(
                    "unsigned {} is compared as signed, so {} counts as negative",
                    self.name(value),
                    from_half(width)
                );
                (
                    "signed-compare",
                    what,
                    format!("copy it to an `Int({})` variable, and compare that", width + 1),
                )
            }
            // Nothing changes if such an index is outside the array whichever way it is read.
            (Code::Scalar(ScalarOp::IndexCast { signed: true }), ..)
                if width < 32
                    && self.extents[result].is_none_or(|size| size > 1 << (width - 1))
                    && self.is_index(result)
                    && self.is_large_unsigned(first) =>
            {
                let what = format!(
                    "unsigned {} is sign-extended to an index, so {} becomes negative",
                    self.name(first),
                    from_half(width)
                );
                ("signed-index", what, "copy it to an `int32` variable, and index with that".into())
            }
            (
                Code::Scalar(
                    ScalarOp::Cast(Cast::ExtS | Cast::SignedToFloat)
                    | ScalarOp::IndexCast { signed: true },
                ),
                ..,
            ) if self.is_comparison(first) => {
                let what = format!(
                    "a comparison of {} is sign-extended, so true becomes -1",
                    self.name(first)
                );
                ("true-is-minus-one", what, "write `1 if condition else 0`".into())
            }
            (Code::Scalar(ScalarOp::Cast(Cast::ExtU)), ..) => {
                let shift = self.known[first]
                    .source
                    .filter(|it| it.code == Code::Scalar(ScalarOp::Int(IntOp::Shl)))?;
                let shifted = *shift.operands.first()?;
                if self.is_unsigned(first)
                    || self.is_unsigned(shifted)
                    || self.bits(shifted) < width
                {
                    return None;
                }
                let what = format!(
                    "signed {} is shifted left and then zero-extended, so a negative result becomes positive",
                    self.name(shifted)
                );
                (
                    "unsigned-shift",
                    what,
                    format!("assign the shift to an `Int({width})` variable before using it"),
                )
            }
            (Code::Scalar(ScalarOp::CompareFloat), ..)
                if op.attributes.integer("predicate") == Some(ORDERED_NOT_EQUAL) =>
            {
                let value = *op.operands.iter().find(|&&it| self.may_be_nan(it))?;
                let what =
                    format!("`!=` is false if {} is NaN, where Python's is true", self.name(value));
                (
                    "nan-not-equal",
                    what,
                    "if it can be NaN, test with `==` and swap the two outcomes".into(),
                )
            }
            (
                Code::Scalar(ScalarOp::Cast(Cast::FloatToFloat)),
                Element::Float(Float::F32),
                Element::Float(Float::F64),
            ) => {
                let negated = self.known[first]
                    .source
                    .filter(|it| it.code == Code::Scalar(ScalarOp::Math(MathOp::Neg)));
                let literal =
                    self.constant(negated.map_or(Some(first), |it| it.operands.first().copied())?)?;
                rounded_literal(eval::decode_float(literal, Float::F32), 9)?
            }
            (Code::Allo(AlloOp::CompareFixed), Element::Fixed { signed: true, .. }, _) => {
                let is_unsigned = !predicate()?.is_signed()
                    && !matches!(predicate()?, IntPredicate::Eq | IntPredicate::Ne);
                let value =
                    *op.operands.iter().find(|&&it| is_unsigned && self.bits(it) >= width)?;
                let what = format!(
                    "signed fixed-point {} is compared as unsigned, so a negative value counts as large",
                    self.name(value)
                );
                (
                    "unsigned-fixed-compare",
                    what,
                    "copy both sides to `float64` variables, and compare those".into(),
                )
            }
            (
                Code::Allo(AlloOp::ShiftFixed(IntOp::ShrS)),
                Element::Fixed { frac, signed: false, .. },
                _,
            ) if self.bits(first) >= width => {
                let what = format!(
                    "`>>` on unsigned fixed-point {} copies its top bit down",
                    self.name(first)
                );
                (
                    "signed-fixed-shift",
                    what,
                    format!("copy it to a `Fixed({}, {frac})` variable, and shift that", width + 1),
                )
            }
            (
                Code::Allo(AlloOp::Convert),
                Element::Int { .. },
                Element::Fixed { width: total, frac, signed: true },
            ) if total > frac + width && self.is_large_unsigned(first) => {
                let what = format!(
                    "unsigned {} is sign-extended to fixed point, so {} becomes negative",
                    self.name(first),
                    from_half(width)
                );
                (
                    "signed-to-fixed",
                    what,
                    format!("copy it to an `Int({})` variable, and convert that", width + 1),
                )
            }
            _ => return None,
        };
        Some((code, what, repair))
    }

    /// Scheduling folds the widening of a literal into the constant.
    fn folded_literal(&self, op: &Operation, result: Ssa) -> Option<Surprise> {
        let Some(Attribute::Number { bits, .. }) = op.attributes.get("value") else { return None };
        let is_double =
            op.code == Code::Constant && self.element(result)? == Element::Float(Float::F64);
        is_double.then(|| rounded_literal(eval::decode_float(bits, Float::F64), 5))?
    }

    fn max_pool(&self, op: &Operation) -> Option<Surprise> {
        let &[input, _, output] = &op.operands[..] else { return None };
        let fill = self.known[output].source.filter(|it| it.name == "linalg.fill")?;
        let is_rectified = self.known[input].source.is_some_and(|it| {
            it.attributes.text("op_name").is_some_and(|name| name.starts_with("relu"))
        });
        if is_rectified
            || self.is_unsigned(input)
            || !self.constant(*fill.operands.first()?)?.is_zero()
        {
            return None;
        }
        let what =
            format!("the max pool of {} starts from 0, so it is never negative", self.name(input));
        Some(("max-pool-from-zero", what, "if a whole window can be negative, write the pool as loops that start from its first element".into()))
    }
}

/// The number of `arith.cmpf`'s predicate `one`.
const ORDERED_NOT_EQUAL: i64 = 6;

fn from_half(width: u32) -> String {
    match width {
        1 => "1".into(),
        ..=17 => format!("{} or more", 1 << (width - 1)),
        _ => format!("2^{} or more", width - 1),
    }
}

/// `value` is a float32, and the author probably wrote its shortest spelling if that has at most `digits`.
fn rounded_literal(value: f64, digits: usize) -> Option<Surprise> {
    let single = value as f32;
    let written: f64 = single.to_string().parse().ok()?;
    let is_short = format!("{single:e}")
        .bytes()
        .take_while(|&it| it != b'e')
        .filter(u8::is_ascii_digit)
        .count()
        <= digits;
    (is_short && f64::from(single) == value && written != value).then(|| {
        let what = format!("the literal {written:?} is rounded to float32 before it is used as a float64, and becomes {value:?}");
        ("float32-literal", what, "pass it as a `float64` argument, or read it from a global numpy array of float64".into())
    })
}
