//! Unsigned integers that are read as signed, because the front end did not mark them.

use allo_sim_ir::{Cast, Code, Element, IntOp, StreamOp, quote};

use super::{Lint, Subject};
use crate::lower::facts::{Sign, is_equality};
use crate::syntax::{AlloOp, ArrayOp, Opcode, Operation, ScalarOp, Ssa};

impl Subject<'_, '_> {
    pub(super) fn wrong_sign(&self, op: &Operation) -> Option<Lint> {
        let facts = self.facts;
        if let (Opcode::Stream(StreamOp::Put | StreamOp::TryPut), &[stream, value]) =
            (op.code, &op.operands[..])
        {
            let keeps_only_its_bits = match facts.token(stream)? {
                Element::Int { width, .. } => width <= facts.width(value),
                Element::Fixed { width, frac, .. } => width <= frac + facts.width(value),
                Element::Float(_) => false,
            };
            return (self.is_large_hidden(value) && !keeps_only_its_bits)
                .then(|| self.lost_sign(value, "puts it on a wider stream"));
        }
        let (&first, &result) = (op.operands.first()?, op.results.first()?);
        let (width, demand) = (facts.width(first), self.demands.on(result));
        let reads_extension = demand.reads_sign_of(width);
        match (op.code, &op.operands[..]) {
            (Opcode::Scalar(ScalarOp::Compare), &[a, b]) => self.comparison(op, a, b),
            (Opcode::Scalar(ScalarOp::Int(int)), &[a, b]) => {
                self.arithmetic(int, a, b, demand.bits)
            }
            (Opcode::Scalar(ScalarOp::Cast(Cast::ExtU)), _) => {
                (reads_extension && self.is_negative_in_cpp(first) && !facts.is_signed_shift(first))
                    .then(|| self.lost_sign(first, "widens it"))
            }
            (Opcode::Scalar(ScalarOp::Cast(Cast::UnsignedToFloat)), _) => {
                self.is_negative_in_cpp(first).then(|| self.lost_sign(first, "makes it a float"))
            }
            (Opcode::Scalar(ScalarOp::Cast(Cast::ExtS)), _) => (reads_extension
                && self.is_large_hidden(first))
            .then(|| self.read_as_signed(Code::SignedCast, first, "is widened as signed")),
            (Opcode::Scalar(ScalarOp::Cast(Cast::SignedToFloat)), _) => self
                .is_large_hidden(first)
                .then(|| self.read_as_signed(Code::SignedCast, first, "becomes a float as signed")),
            (Opcode::Scalar(ScalarOp::AbsInt), _) => self.is_large_hidden(first).then(|| {
                self.read_as_signed(Code::SignedCompare, first, "is given to `abs` as signed")
            }),
            (Opcode::Scalar(ScalarOp::IndexCast { signed: true }), _) => (reads_extension
                && width < 32
                && self.is_large_hidden(first))
            .then(|| self.read_as_signed(Code::SignedIndex, first, "is sign-extended to an index")),
            (Opcode::Allo(AlloOp::Convert), _) => match facts.element(result)? {
                Element::Fixed { frac, .. }
                    if demand.bits <= frac + width || !self.is_large_hidden(first) =>
                {
                    None
                }
                Element::Fixed { signed: true, .. } => Some(self.read_as_signed(
                    Code::SignedToFixed,
                    first,
                    "is sign-extended to fixed point",
                )),
                Element::Fixed { .. } => Some(self.lost_sign(first, "makes it fixed point")),
                _ => None,
            },
            _ => None,
        }
    }

    fn comparison(&self, op: &Operation, a: Ssa, b: Ssa) -> Option<Lint> {
        let (facts, predicate) = (self.facts, op.int_predicate().ok()?);
        if facts.width(a) == 1 {
            return None;
        }
        if facts.compares_unsigned(a, b) {
            let signed = [a, b].into_iter().find(|&it| facts.is_declared_signed(it))?;
            return (facts.may_be_negative(signed) && predicate.is_signed())
                .then(|| self.read_as_unsigned(Code::SignedCompare, signed, "comparison"));
        }
        // The operand to repair, and the other.
        let (unmarked, other) = match (self.is_large_hidden(a), facts.is_marked(a)) {
            (false, true) => (b, a),
            (false, false) if self.is_large_hidden(b) => (b, a),
            _ => (a, b),
        };
        if is_equality(predicate) {
            let differs = self.is_large_hidden(unmarked) && self.is_large_marked(other);
            return differs.then(|| self.lost_sign(unmarked, "tests it for equality"));
        }
        let large = [unmarked, other]
            .into_iter()
            .find(|&it| self.is_large_hidden(it) || self.is_large_marked(it))?;
        predicate.is_signed().then(|| Lint {
            repair: self.keep_sign(unmarked),
            ..self.read_as_signed(Code::SignedCompare, large, "is compared as signed")
        })
    }

    /// `read` is the number of low bits of the result that are used.
    fn arithmetic(&self, op: IntOp, a: Ssa, b: Ssa, read: u32) -> Option<Lint> {
        let (facts, width) = (self.facts, self.facts.width(a));
        // At these widths C++ converts a signed operand to the type of an unsigned one.
        let converts = matches!(width, 32 | 64)
            && [a, b].into_iter().any(|it| facts.is_marked(it) && facts.constant(it).is_none());
        let negative = [a, b].into_iter().find(|&it| self.is_negative_in_cpp(it));
        let hidden = [a, b].into_iter().find(|&it| self.is_large_hidden(it));
        let reads_fill = || facts.range(b, false).high.saturating_add(read.into()) > width.into();
        match op {
            IntOp::ShrU => (reads_fill() && self.is_negative_in_cpp(a))
                .then(|| self.lost_sign(a, "shifts it right")),
            IntOp::ShrS => (reads_fill() && self.is_large_hidden(a))
                .then(|| self.read_as_signed(Code::SignedCast, a, "is shifted right as signed")),
            IntOp::MinS | IntOp::MaxS => {
                Some(self.read_as_signed(Code::SignedCompare, hidden?, "is compared as signed"))
            }
            IntOp::DivU | IntOp::RemU if !converts => Some(self.lost_sign(negative?, "divides")),
            IntOp::MinU | IntOp::MaxU => Some(self.lost_sign(negative?, "takes a `min` or `max`")),
            IntOp::DivS | IntOp::FloorDiv | IntOp::RemS => {
                if let Some(hidden) = hidden {
                    return Some(self.read_as_signed(
                        Code::SignedDivision,
                        hidden,
                        "is divided as signed",
                    ));
                }
                let signed = [a, b].into_iter().find(|&it| !facts.is_marked(it))?;
                (converts && facts.may_be_negative(signed))
                    .then(|| self.read_as_unsigned(Code::SignedDivision, signed, "division"))
            }
            _ => None,
        }
    }

    /// The lint for what only Allo's C++ gets wrong.
    fn lost_sign(&self, value: Ssa, action: &str) -> Lint {
        let what = format!(
            "Allo's C++ reads unsigned {} as signed when it {action}, so {} becomes negative there",
            self.name(value),
            from_half(self.facts.width(value))
        );
        Lint::new(Code::LostSign, what, self.keep_sign(value))
    }

    /// The lint for what the simulation gets wrong too.
    fn read_as_signed(&self, code: Code, value: Ssa, happens: &str) -> Lint {
        let what = format!(
            "unsigned {} {happens}, so {} counts as negative",
            self.name(value),
            from_half(self.facts.width(value))
        );
        Lint::new(code, what, self.keep_sign(value))
    }

    /// The lint for a signed operand that C++ converts to the type of the other.
    fn read_as_unsigned(&self, code: Code, value: Ssa, operation: &str) -> Lint {
        let what = format!(
            "Allo's C++ reads signed {} as unsigned in a {operation} with an unsigned number, so a negative value becomes large there",
            self.name(value)
        );
        let repair = format!(
            "if it can be negative, copy both operands to `Int({})` variables, and use those",
            self.facts.width(value) + 1
        );
        Lint::new(code, what, repair)
    }

    /// The repair for an unmarked value. Copying it to a wider variable is none, since the copy widens it.
    fn keep_sign(&self, value: Ssa) -> String {
        let (facts, width) = (self.facts, self.facts.width(value));
        let ty = match width {
            8 | 16 | 32 | 64 => format!("uint{width}"),
            _ => format!("UInt({width})"),
        };
        let Some(source) = facts.source(value) else {
            return "convert the array in a loop, since an element that is read alone keeps its sign".into();
        };
        let is_scalar_variable = source.code == Opcode::Array(ArrayOp::AffineLoad)
            && source.operands.first().and_then(|&it| facts.shape(it)) == Some(&[]);
        let variable = facts.variable(value).filter(|_| is_scalar_variable);
        let array = match variable {
            Some(name) => format!(
                "declare {} as `{ty}[1]` and use {}",
                quote(name),
                quote(&format!("{name}[0]"))
            ),
            None => format!("store it in `t: {ty}[1]` and use `t[0]`"),
        };
        let array = array + ", since an element of an array keeps its sign";
        // A literal is an `int32`, which holds no wider mask.
        if width >= 32 {
            return array;
        }
        let masked = format!("({} & {})", variable.unwrap_or("x"), (1u32 << width) - 1);
        format!("mask it here, as in {}; or {array}", quote(&masked))
    }

    /// True if the C++ declares it as a signed integer, and its top bit may be set.
    fn is_negative_in_cpp(&self, value: Ssa) -> bool {
        let facts = self.facts;
        // Allo emits no C++ for tensors.
        let is_emitted = facts.source(value).is_none_or(|op| op.name != "tensor.extract");
        matches!(facts.sign(value), Sign::Signed | Sign::Hidden)
            && is_emitted
            && facts.constant(value).is_none()
            && self.is_large(value)
    }

    fn is_large_hidden(&self, value: Ssa) -> bool {
        self.facts.sign(value) == Sign::Hidden && self.is_large(value)
    }

    fn is_large_marked(&self, value: Ssa) -> bool {
        self.facts.is_marked(value) && self.is_large(value)
    }

    /// True for one integer of several bits whose top bit may be set.
    fn is_large(&self, value: Ssa) -> bool {
        let facts = self.facts;
        matches!(facts.element(value), Some(Element::Int { width: 2.., .. }))
            && facts.shape(value).is_none()
            && facts.may_be_negative(value)
    }
}

pub(super) fn from_half(width: u32) -> String {
    match width {
        ..=17 => format!("{} or more", 1 << (width - 1)),
        _ => format!("2^{} or more", width - 1),
    }
}
