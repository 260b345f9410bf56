//! What is known of each value of a function that Allo printed.
//!
//! Allo's HLS emitter ignores the sign that an operation names. Each value becomes a C++ variable,
//! and the declared types decide. These facts tell how that C++ reads each operand, and what the
//! operand can be. They are found before types are checked, so nothing here trusts an operation to be
//! well formed.

pub(super) use demand::Demands;
pub(super) use interval::Interval;

mod demand;
mod interval;
mod ranges;

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Bits, Cast, Element, IntOp, IntPredicate, StreamOp, Type, Value};
use cranelift_entity::SecondaryMap;

use super::Builder;
use crate::syntax::{
    AlloOp, ArrayOp, Attribute, ControlOp, Function, LinalgOp, Module, Opcode, Operation, ScalarOp,
    Ssa, TypeKind,
};

pub(super) struct Facts<'f> {
    module: &'f Module<'f>,
    function: &'f Function<'f>,
    /// The operations in program order, each before those inside it.
    pub(super) operations: Vec<&'f Operation<'f>>,
    known: SecondaryMap<Ssa, Fact<'f>>,
    ranges: SecondaryMap<Ssa, Interval>,
}

/// The sign of an integer in the Python and in Allo's C++.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Sign {
    #[default]
    Signed,
    /// Unsigned in both: its operation has the `unsigned` attribute, or `itypes` says so.
    Marked,
    /// Unsigned in the Python, but left unmarked, and so signed in the C++.
    Hidden,
    /// A field of a struct, whose sign the IR does not keep.
    Unknown,
}

#[derive(Clone, Default)]
struct Fact<'f> {
    /// The operation that defined it. A parameter has none.
    source: Option<&'f Operation<'f>>,
    /// The variable that the value was read or computed from.
    variable: Option<&'f str>,
    sign: Sign,
    /// The value is read from a variable, a stream or an argument that the author declared signed.
    declared_signed: bool,
    /// The value, if it is made only of constants, which Allo folds by MLIR's rules before it emits.
    constant: Option<Bits>,
    /// The width of the widest number that it is computed from, if it is the result of arithmetic.
    widest_input: Option<u32>,
}

impl<'f> Facts<'f> {
    /// `None` unless Allo printed `function`.
    pub(super) fn of(module: &'f Module<'f>, function: &'f Function<'f>) -> Option<Self> {
        let body = function.body.as_ref().filter(|_| function.is_from_allo())?;
        let (known, ranges) = (SecondaryMap::new(), SecondaryMap::with_default(Interval::ALL));
        let mut facts = Self { module, function, operations: Vec::new(), known, ranges };
        let letters = function.attributes.text("itypes").unwrap_or_default();
        for (&param, letter) in body.params.iter().zip(letters.bytes()) {
            let fact = &mut facts.known[param];
            fact.sign = if letter == b'u' { Sign::Marked } else { Sign::Signed };
            fact.declared_signed = letter == b's';
        }
        let mut folder = Builder::new(function.position, 0);
        body.walk(&mut |op| facts.learn(op, &mut folder));
        facts.find_ranges();
        Some(facts)
    }

    /// True if the cast or conversion `op` reads its integer operand as signed.
    pub(super) fn reads_signed(&self, op: &Operation) -> bool {
        let (Some(&operand), Some(&result)) = (op.operands.first(), op.results.first()) else {
            return true;
        };
        let is_folded = self.constant(operand).is_some();
        match op.code {
            Opcode::Scalar(ScalarOp::Cast(Cast::ExtU)) => {
                self.is_signed_shift(operand) && !is_folded
            }
            Opcode::Scalar(
                ScalarOp::Cast(Cast::UnsignedToFloat) | ScalarOp::IndexCast { signed: false },
            ) => false,
            Opcode::Scalar(ScalarOp::IndexCast { .. }) if self.is_index(result) => {
                self.is_signed_as_index(operand)
            }
            Opcode::Scalar(ScalarOp::IndexCast { .. }) => true,
            Opcode::Scalar(_) => is_folded || !(self.is_bool(operand) || self.is_marked(operand)),
            _ if self.is_bool(operand) => false,
            _ => match self.sign(operand) {
                Sign::Signed => true,
                Sign::Marked => false,
                Sign::Hidden | Sign::Unknown => {
                    !matches!(self.element(result), Some(Element::Fixed { signed: false, .. }))
                }
            },
        }
    }

    /// What the signed `int` of `op` comes to if its operands are marked, as they are after `int()` of a
    /// `uint32`, which prints nothing. Divisions read each operand by its own sign, and are not here.
    pub(super) fn unsigned_form(&self, op: &Operation, int: IntOp) -> Option<IntOp> {
        let &[a, b] = &op.operands[..] else { return None };
        let is_marked = |value| self.is_marked(value) && self.constant(value).is_none();
        // Allo marks no signed operation, so one with a mark was written to mean what it says.
        if op.attributes.flag("unsigned") || !is_marked(a) {
            return None;
        }
        match int {
            IntOp::ShrS => Some(IntOp::ShrU),
            IntOp::MinS if is_marked(b) => Some(IntOp::MinU),
            IntOp::MaxS if is_marked(b) => Some(IntOp::MaxU),
            _ => None,
        }
    }

    /// True if `value` is sign-extended where it is a subscript or a bound.
    pub(super) fn is_signed_as_index(&self, value: Ssa) -> bool {
        let is_narrow_unsigned = self.is_marked(value) && self.width(value) < 32;
        self.constant(value).is_some() || !(is_narrow_unsigned || self.is_bool(value))
    }

    /// True if Allo's C++ and the Python both order these integers as unsigned numbers.
    pub(super) fn compares_unsigned(&self, a: Ssa, b: Ssa) -> bool {
        let width = self.width(a);
        if width == 1 {
            let is_folded = self.constant(a).is_some() && self.constant(b).is_some();
            return self.is_bool(a) && self.is_bool(b) && !is_folded;
        }
        // C++ converts the other operand to unsigned, or both to a type that holds either.
        let follows = |other| matches!(width, 32 | 64) || !self.may_be_negative(other);
        match (self.is_marked(a), self.is_marked(b)) {
            (true, true) => true,
            (true, false) => follows(b),
            (false, true) => follows(a),
            (false, false) => false,
        }
    }

    pub(super) fn sign(&self, value: Ssa) -> Sign {
        self.known[value].sign
    }

    pub(super) fn is_marked(&self, value: Ssa) -> bool {
        self.sign(value) == Sign::Marked
    }

    /// True if `value` is unsigned in the Python.
    pub(super) fn is_unsigned(&self, value: Ssa) -> bool {
        matches!(self.sign(value), Sign::Marked | Sign::Hidden)
    }

    pub(super) fn is_declared_signed(&self, value: Ssa) -> bool {
        self.known[value].declared_signed
    }

    /// The width of the widest number that `value` is computed from, constants aside.
    pub(super) fn widest_input(&self, value: Ssa) -> u32 {
        match self.constant(value) {
            Some(_) => 0,
            None => self.known[value].widest_input.unwrap_or_else(|| self.width(value)),
        }
    }

    /// True for a single bit that is not an `Int(1)`.
    pub(super) fn is_bool(&self, value: Ssa) -> bool {
        self.width(value) == 1 && !self.known[value].declared_signed
    }

    /// True for the result of a signed `<<`, which the front end widens with zeros.
    pub(super) fn is_signed_shift(&self, value: Ssa) -> bool {
        self.is_result_of(value, Opcode::Scalar(ScalarOp::Int(IntOp::Shl)))
            && self.sign(value) == Sign::Signed
            && self.width(value) > 1
    }

    pub(super) fn source(&self, value: Ssa) -> Option<&'f Operation<'f>> {
        self.known[value].source
    }

    pub(super) fn is_result_of(&self, value: Ssa, code: Opcode) -> bool {
        self.source(value).is_some_and(|op| op.code == code)
    }

    pub(super) fn constant(&self, value: Ssa) -> Option<&Bits> {
        self.known[value].constant.as_ref()
    }

    pub(super) fn variable(&self, value: Ssa) -> Option<&'f str> {
        self.function.values[value].name.as_deref().or(self.known[value].variable)
    }

    pub(super) fn element(&self, value: Ssa) -> Option<Element> {
        self.module.types.element(self.function.values[value].ty)
    }

    pub(super) fn width(&self, value: Ssa) -> u32 {
        self.element(value).map(Element::ty).map_or(0, Type::width)
    }

    pub(super) fn is_index(&self, value: Ssa) -> bool {
        *self.module.types.kind(self.function.values[value].ty) == TypeKind::Index
    }

    /// The shape of an array. A scalar has none.
    pub(super) fn shape(&self, value: Ssa) -> Option<&'f [Option<usize>]> {
        Some(&self.module.types.shaped(self.function.values[value].ty)?.shape)
    }

    /// What the tokens of the stream `value` are made of.
    pub(super) fn token(&self, value: Ssa) -> Option<Element> {
        self.module.types.element(self.module.stream_token(self.function.values[value].ty)?.0)
    }

    fn learn(&mut self, op: &'f Operation<'f>, folder: &mut Builder) {
        self.operations.push(op);
        let params = op.regions.first().map_or(&[][..], |region| &region.params);
        match (op.code, params) {
            (Opcode::Control(ControlOp::AffineFor | ControlOp::For), &[count, ..]) => {
                self.known[count].variable = op.attributes.text("loop_name");
            }
            (Opcode::Linalg(LinalgOp::Generic), _) => {
                let casts_unsigned =
                    op.attributes.text("cast_from").is_some_and(|ty| ty.starts_with("ui"));
                for (&element, &array) in params.iter().zip(&op.operands) {
                    self.known[element].variable = self.variable(array);
                    if casts_unsigned || self.is_unsigned(array) {
                        self.known[element].sign = Sign::Hidden;
                    }
                }
            }
            _ => {}
        }
        for (index, &result) in op.results.iter().enumerate() {
            let sign = self.sign_of_result(op, index);
            let is_read = matches!(
                op.code,
                Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad)
                    | Opcode::Stream(StreamOp::Get | StreamOp::TryGet)
            );
            self.known[result] = Fact {
                source: Some(op),
                variable: self.variable_read_by(op),
                sign,
                declared_signed: is_read && index == 0 && sign == Sign::Signed,
                constant: self.fold(op, folder),
                widest_input: self.widest_input_of(op),
            };
        }
    }

    fn sign_of_result(&self, op: &Operation, index: usize) -> Sign {
        let is_hidden = match op.code {
            _ if index == 0 && op.attributes.flag("unsigned") => return Sign::Marked,
            Opcode::Allo(AlloOp::StructGet) => return Sign::Unknown,
            Opcode::Scalar(ScalarOp::Int(IntOp::MinU | IntOp::MaxU)) => true,
            Opcode::Scalar(ScalarOp::Int(int @ (IntOp::MinS | IntOp::MaxS))) => {
                self.unsigned_form(op, int).is_some()
            }
            Opcode::Scalar(ScalarOp::AbsInt) => op.operands.iter().any(|&it| self.is_unsigned(it)),
            Opcode::Scalar(ScalarOp::Select) => {
                op.operands.iter().skip(1).any(|&choice| self.is_unsigned(choice))
            }
            Opcode::Allo(AlloOp::BitReverse) => op.operands.iter().any(|&it| self.is_unsigned(it)),
            _ => self.function.values[op.results[index]].unsigned,
        };
        if is_hidden { Sign::Hidden } else { Sign::Signed }
    }

    fn widest_input_of(&self, op: &Operation) -> Option<u32> {
        match op.code {
            Opcode::Scalar(
                ScalarOp::Int(_)
                | ScalarOp::AbsInt
                | ScalarOp::Select
                | ScalarOp::Cast(Cast::ExtS | Cast::ExtU),
            ) => op.operands.iter().map(|&operand| self.widest_input(operand)).max(),
            // An index is an `int` in the C++.
            Opcode::Scalar(ScalarOp::IndexCast { .. }) => Some(32),
            _ => None,
        }
    }

    fn variable_read_by(&self, op: &'f Operation<'f>) -> Option<&'f str> {
        let first_among = |values: &[Ssa]| values.iter().find_map(|&it| self.variable(it));
        match op.code {
            Opcode::Scalar(ScalarOp::Select) => first_among(op.operands.get(1..)?),
            Opcode::Stream(_) | Opcode::Scalar(_) | Opcode::Allo(_) | Opcode::View(_) => {
                first_among(&op.operands)
            }
            Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad) => {
                op.attributes.text("from").or_else(|| self.variable(*op.operands.first()?))
            }
            _ => None,
        }
    }

    /// The result of `op` as MLIR defines it, if its operands are constants.
    fn fold(&self, op: &Operation, folder: &mut Builder) -> Option<Bits> {
        use ScalarOp::*;
        let scalar = match (op.code, op.attributes.get("value")) {
            (Opcode::Constant, Some(Attribute::Number { bits, ty, .. })) => {
                return (*ty == self.function.values[op.results[0]].ty).then(|| bits.clone());
            }
            (Opcode::Scalar(scalar), _) => scalar,
            _ => return None,
        };
        if op.operands.iter().any(|&operand| self.constant(operand).is_none()) {
            return None;
        }
        let to = self.element(op.results[0])?.ty();
        let literal =
            |&it| Some(folder.literal(self.constant(it)?.clone(), self.element(it)?.ty()));
        let operands: Vec<Value> = op.operands.iter().map(literal).collect::<Option<_>>()?;
        let result = match (scalar, &operands[..]) {
            (Compare, &[a, b]) => folder.compare(op.int_predicate().ok()?, a, b),
            (CompareFloat, &[a, b]) => folder.compare_floats(op.float_predicate().ok()?, a, b),
            (Int(_) | Float(_) | Math(_) | Cast(_) | IndexCast { .. } | Select, _) => {
                folder.scalar(scalar, &operands, to).ok()?
            }
            _ => return None,
        };
        folder.bits(result).cloned()
    }
}

/// True for `==` and `!=`.
pub(super) fn is_equality(predicate: IntPredicate) -> bool {
    matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
}
