//! Warnings where Allo's front end prints something other than what the Python meant.
//!
//! Most concern a sign, so each integer gets a bound on its significant bits: where the top bit is
//! sure to be clear, both readings agree and there is no warning.

use cranelift_entity::SecondaryMap;

use crate::syntax::{
    AlloOp, Arithmetic, ArrayOp, Attribute, Code, ControlOp, Function, INT_PREDICATES, LinalgOp,
    Module, Operation, ScalarOp, Ssa, Term, TypeKind,
};
use crate::{
    Bits, Cast, Diagnostic, Element, Float, IntOp, IntPredicate, MathOp, Type, eval, quote,
};

/// `place` says where `function` runs, as in "`keep_0`".
pub(super) fn surprises(
    module: &Module,
    function: &Function,
    place: impl Fn() -> String,
) -> Vec<Diagnostic> {
    let mut facts =
        Facts { module, function, known: SecondaryMap::new(), extents: SecondaryMap::new() };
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

struct Facts<'f> {
    module: &'f Module<'f>,
    function: &'f Function<'f>,
    known: SecondaryMap<Ssa, Fact<'f>>,
    /// For a value whose only use is as a subscript, the size of that dimension.
    extents: SecondaryMap<Ssa, Option<usize>>,
}

#[derive(Clone, Copy, Default)]
struct Fact<'f> {
    /// The operation that defined it, or for a memref the last `linalg` operation that wrote it.
    source: Option<&'f Operation<'f>>,
    /// The variable that it was read or computed from.
    variable: Option<&'f str>,
    /// Its bits from this one up are zero.
    bits: Option<u32>,
}

/// The code, what happens and the repair.
type Surprise = (&'static str, String, String);

impl<'f> Facts<'f> {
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

    fn note_subscripts(&mut self, op: &Operation) {
        let (array, subscripts) = match (op.code, &op.operands[..]) {
            (Code::Array(ArrayOp::Load), [array, rest @ ..])
            | (Code::Array(ArrayOp::Store), [_, array, rest @ ..]) => (*array, rest),
            _ => return,
        };
        let Some(shaped) = self.module.types.shaped(self.function.values[array].ty) else { return };
        for (&subscript, &size) in subscripts.iter().zip(&shaped.shape) {
            self.extents[subscript] = size.filter(|_| self.function.values[subscript].uses == 1);
        }
    }

    fn learn(&mut self, op: &'f Operation<'f>) {
        if let (Code::Control(ControlOp::AffineFor), Some(&count)) =
            (op.code, op.regions.first().and_then(|it| it.params.first()))
        {
            let bound = |key| match op.attributes.map(key)?.results.first()?[..] {
                [Term::Constant(bound @ (0..))] => Some(bound),
                _ => None,
            };
            let last =
                bound("lowerBoundMap").and(bound("upperBoundMap")).map(|upper| (upper - 1).max(0));
            let (variable, bits) =
                (op.attributes.text("loop_name"), last.map(|last| 64 - last.leading_zeros()));
            self.known[count] = Fact { source: None, variable, bits };
        }
        let written = if let Code::Linalg(_) = op.code {
            op.results.first().or(op.operands.last())
        } else {
            op.results.first()
        };
        let Some(&value) = written else { return };
        let variable = match op.code {
            Code::Stream(_) | Code::Scalar(_) | Code::Allo(_) | Code::View(_) => {
                op.operands.iter().find_map(|&it| self.variable(it))
            }
            Code::Array(ArrayOp::Load | ArrayOp::AffineLoad) => {
                op.attributes.text("from").or_else(|| self.variable(*op.operands.first()?))
            }
            _ => None,
        };
        self.known[value] = Fact { source: Some(op), variable, bits: self.bound(op, value) };
    }

    /// The significant bits of the result of `op`, where something is known of them.
    fn bound(&self, op: &Operation, result: Ssa) -> Option<u32> {
        if let (Code::Constant, Some(Attribute::Number { bits, .. })) =
            (op.code, op.attributes.get("value"))
        {
            return Some(bits.to_u128().map_or(u32::MAX, |narrow| 128 - narrow.leading_zeros()));
        }
        let (&first, &last) = (op.operands.first()?, op.operands.last()?);
        let (a, b) = (self.bits(first), self.bits(last));
        let is_positive = a < self.width(first);
        let amount = || self.amount(last);
        match op.code {
            Code::Scalar(ScalarOp::Int(int)) => match int {
                IntOp::Add => Some(a.max(b) + 1),
                IntOp::Mul => Some(a + b),
                IntOp::And | IntOp::MinU | IntOp::RemU => Some(a.min(b)),
                IntOp::Or | IntOp::Xor | IntOp::MaxU => Some(a.max(b)),
                IntOp::DivU => Some(a),
                IntOp::Shl => Some(a + amount()?),
                IntOp::ShrU => Some(a.saturating_sub(amount().unwrap_or(0))),
                _ => None,
            },
            Code::Scalar(ScalarOp::Select) => Some(b.max(self.bits(*op.operands.get(1)?))),
            Code::Scalar(
                ScalarOp::Cast(Cast::ExtU | Cast::Trunc) | ScalarOp::IndexCast { signed: false },
            ) => Some(a),
            // Allo's own indices have 32 bits.
            Code::Scalar(ScalarOp::IndexCast { .. }) if self.is_index(first) => Some(a.min(31)),
            Code::Scalar(ScalarOp::Cast(Cast::ExtS) | ScalarOp::IndexCast { .. }) => {
                is_positive.then_some(a)
            }
            Code::Allo(AlloOp::Convert) => match (self.element(first)?, self.element(result)?) {
                (Element::Int { .. }, Element::Fixed { frac, signed, .. }) => {
                    (is_positive || !signed).then_some(a + frac)
                }
                (Element::Fixed { frac: old, signed, .. }, Element::Fixed { frac, .. }) => {
                    (is_positive || !signed).then(|| (a + frac).saturating_sub(old))
                }
                (Element::Float(format), Element::Fixed { frac, .. }) => {
                    let value = eval::decode_float(self.constant(first)?, format);
                    (value >= 0.0).then(|| 64 - (value as u64).leading_zeros() + frac)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn element(&self, value: Ssa) -> Option<Element> {
        self.module.types.element(self.function.values[value].ty)
    }

    fn width(&self, value: Ssa) -> u32 {
        self.element(value).map(Element::ty).map_or(0, Type::width)
    }

    fn bits(&self, value: Ssa) -> u32 {
        self.known[value].bits.unwrap_or(u32::MAX).min(self.width(value))
    }

    fn is_index(&self, value: Ssa) -> bool {
        *self.module.types.kind(self.function.values[value].ty) == TypeKind::Index
    }

    fn is_unsigned(&self, value: Ssa) -> bool {
        self.function.values[value].unsigned
    }

    /// It is marked unsigned, and its top bit may be set.
    fn is_large_unsigned(&self, value: Ssa) -> bool {
        self.is_unsigned(value) && self.bits(value) == self.width(value)
    }

    fn is_comparison(&self, value: Ssa) -> bool {
        let code = self.known[value].source.map(|op| op.code);
        matches!(
            code,
            Some(
                Code::Scalar(ScalarOp::Compare | ScalarOp::CompareFloat)
                    | Code::Allo(AlloOp::CompareFixed)
            )
        )
    }

    fn may_be_nan(&self, value: Ssa) -> bool {
        let code = self.known[value].source.map(|op| op.code);
        !matches!(
            code,
            Some(
                Code::Constant
                    | Code::Allo(AlloOp::Convert)
                    | Code::Scalar(ScalarOp::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat))
            )
        )
    }

    fn constant(&self, value: Ssa) -> Option<&'f Bits> {
        match self.known[value]
            .source
            .filter(|op| op.code == Code::Constant)?
            .attributes
            .get("value")?
        {
            Attribute::Number { bits, .. } => Some(bits),
            _ => None,
        }
    }

    /// A constant shift amount, which Allo casts to the type of what is shifted.
    fn amount(&self, value: Ssa) -> Option<u32> {
        let cast = self.known[value]
            .source
            .filter(|op| matches!(op.code, Code::Scalar(ScalarOp::Cast(_))));
        let amount =
            self.constant(cast.map_or(Some(value), |op| op.operands.first().copied())?)?.word(0);
        (amount < self.width(value).into()).then_some(amount as u32)
    }

    fn variable(&self, value: Ssa) -> Option<&'f str> {
        self.function.values[value].name.as_deref().or(self.known[value].variable)
    }

    fn name(&self, value: Ssa) -> String {
        let is_computed = self.known[value].source.is_some_and(|op| {
            op.operands.len() > 1 && matches!(op.code, Code::Scalar(_) | Code::Allo(_))
        });
        match self.variable(value) {
            Some(variable) if is_computed && !self.is_comparison(value) => {
                format!("data computed from {}", quote(variable))
            }
            Some(variable) => quote(variable),
            None => "data".into(),
        }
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
