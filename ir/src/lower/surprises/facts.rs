//! What is known of each value of a function: where it comes from, and its significant bits.

use cranelift_entity::SecondaryMap;

use crate::syntax::{
    AlloOp, ArrayOp, Attribute, Code, ControlOp, Function, Module, Operation, ScalarOp, Ssa, Term,
    TypeKind,
};
use crate::{Bits, Cast, Element, IntOp, Type, eval, quote};

pub(super) struct Facts<'f> {
    module: &'f Module<'f>,
    function: &'f Function<'f>,
    pub(super) known: SecondaryMap<Ssa, Fact<'f>>,
    /// For a value whose only use is as a subscript, the size of that dimension.
    pub(super) extents: SecondaryMap<Ssa, Option<usize>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Fact<'f> {
    /// The operation that defined it, or for a memref the last `linalg` operation that wrote it.
    pub(super) source: Option<&'f Operation<'f>>,
    /// The variable that it was read or computed from.
    variable: Option<&'f str>,
    /// Its bits from this one up are zero.
    bits: Option<u32>,
}

impl<'f> Facts<'f> {
    pub(super) fn new(module: &'f Module<'f>, function: &'f Function<'f>) -> Self {
        Self { module, function, known: SecondaryMap::new(), extents: SecondaryMap::new() }
    }

    pub(super) fn note_subscripts(&mut self, op: &Operation) {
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

    pub(super) fn learn(&mut self, op: &'f Operation<'f>) {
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

    pub(super) fn element(&self, value: Ssa) -> Option<Element> {
        self.module.types.element(self.function.values[value].ty)
    }

    pub(super) fn width(&self, value: Ssa) -> u32 {
        self.element(value).map(Element::ty).map_or(0, Type::width)
    }

    pub(super) fn bits(&self, value: Ssa) -> u32 {
        self.known[value].bits.unwrap_or(u32::MAX).min(self.width(value))
    }

    pub(super) fn is_index(&self, value: Ssa) -> bool {
        *self.module.types.kind(self.function.values[value].ty) == TypeKind::Index
    }

    pub(super) fn is_unsigned(&self, value: Ssa) -> bool {
        self.function.values[value].unsigned
    }

    /// It is marked unsigned, and its top bit may be set.
    pub(super) fn is_large_unsigned(&self, value: Ssa) -> bool {
        self.is_unsigned(value) && self.bits(value) == self.width(value)
    }

    pub(super) fn is_comparison(&self, value: Ssa) -> bool {
        let code = self.known[value].source.map(|op| op.code);
        matches!(
            code,
            Some(
                Code::Scalar(ScalarOp::Compare | ScalarOp::CompareFloat)
                    | Code::Allo(AlloOp::CompareFixed)
            )
        )
    }

    pub(super) fn may_be_nan(&self, value: Ssa) -> bool {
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

    pub(super) fn constant(&self, value: Ssa) -> Option<&'f Bits> {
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

    pub(super) fn name(&self, value: Ssa) -> String {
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
