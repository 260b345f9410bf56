//! How much of each value its uses can tell.

use allo_sim_ir::{Cast, Element, IntOp, StreamOp};
use cranelift_entity::SecondaryMap;

use super::{Facts, Interval, is_equality};
use crate::syntax::{AlloOp, Arithmetic, ArrayOp, Opcode, Operation, ScalarOp, Ssa};

/// Each round starts from what the last proved of the variables, so any number of them is sound.
const ROUNDS: usize = 2;

/// An array's demand is that of its elements.
pub(crate) struct Demands(SecondaryMap<Ssa, Demand>);

/// The default is that of a value which nothing uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    /// Only this many low bits are read.
    pub bits: u32,
    /// If the value is an unsigned number of this many bits or more that was widened, no use can tell
    /// whether it was widened as signed.
    extension: u32,
    /// The same, if the value is such a number plus or times another that only makes it larger.
    grown_extension: u32,
}

impl Demand {
    const ALL: Self = Self::low_bits(u32::MAX);

    /// True if it matters by which sign the value was widened from `width` bits.
    pub(crate) fn reads_sign_of(self, width: u32) -> bool {
        self.extension > width
    }

    const fn low_bits(bits: u32) -> Self {
        Self { bits, extension: bits, grown_extension: bits }
    }

    /// A number that has its top bit set is past `size`, and so is a fault anyway.
    fn subscript(size: Option<usize>) -> Self {
        // No array has 2^31 elements.
        let whole = Self::low_bits(32);
        let Some(size) = size else { return whole };
        let width = Interval::new(0, size as i128 - 1).significant_bits() + 1;
        Self { extension: width, grown_extension: width, ..whole }
    }

    /// A number that has its top bit set equals none of `others`, whichever way it is read.
    fn equality(others: Interval) -> Self {
        Self { extension: others.significant_bits().saturating_add(1), ..Self::ALL }
    }

    fn before_growing(self) -> Self {
        Self { extension: self.grown_extension, ..self }
    }

    /// Adds a use of a value of `width` bits.
    fn include(&mut self, used: Self, width: u32) {
        self.bits = self.bits.max(used.bits.min(width));
        self.extension = self.extension.max(used.extension.min(width));
        self.grown_extension = self.grown_extension.max(used.grown_extension.min(width));
    }
}

impl Demands {
    pub(in crate::lower) fn of(facts: &Facts) -> Self {
        (0..ROUNDS).fold(Self::everything(), |last, _| last.refined(facts))
    }

    pub(crate) fn everything() -> Self {
        Self(SecondaryMap::with_default(Demand::ALL))
    }

    pub(crate) fn on(&self, value: Ssa) -> Demand {
        self.0[value]
    }

    /// True if `op` only makes a number that nothing reads.
    pub(crate) fn is_dead(&self, op: &Operation) -> bool {
        matches!(op.code, Opcode::Scalar(_) | Opcode::Allo(_) | Opcode::Affine(_))
            && op.results.iter().all(|&result| self.0[result].bits == 0)
    }

    /// Goes backwards, so that it meets every use of a value before its definition.
    fn refined(&self, facts: &Facts) -> Self {
        let mut next = Self(SecondaryMap::new());
        for op in facts.operations.iter().rev() {
            if next.is_dead(op) {
                continue;
            }
            let result = op.results.first().map_or(Demand::ALL, |&result| next.0[result]);
            let local = facts.store(op).map(|(_, array)| array);
            let local = local.filter(|&it| facts.is_result_of(it, Opcode::Array(ArrayOp::Alloc)));
            for (place, &operand) in op.operands.iter().enumerate() {
                let demand = match (local, place) {
                    (Some(array), 0) => self.0[array],
                    (Some(_), 1) => Demand::default(),
                    _ => facts.demand(op, place, result).unwrap_or(Demand::ALL),
                };
                next.0[operand].include(demand, facts.width(operand));
            }
        }
        next
    }
}

impl Facts<'_> {
    /// What `op` needs of its operand at `place`, to give what is needed of its result. `None` is all.
    fn demand(&self, op: &Operation, place: usize, result: Demand) -> Option<Demand> {
        let other = op.operands.get(place ^ 1).copied();
        let subscript = |array: usize| {
            let shape = self.shape(*op.operands.get(array)?)?;
            Some(Demand::subscript(*shape.get(place.checked_sub(array + 1)?)?))
        };
        match (op.code, place) {
            (Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad), 0)
            | (Opcode::Scalar(ScalarOp::Select), 1..) => Some(result),
            (Opcode::Array(ArrayOp::Load), _) => subscript(0),
            (Opcode::Array(ArrayOp::Store), _) => subscript(1),
            (
                Opcode::Scalar(
                    ScalarOp::Cast(Cast::ExtS | Cast::ExtU | Cast::Trunc)
                    | ScalarOp::IndexCast { .. },
                ),
                _,
            ) => match self.width(*op.results.first()?) {
                1 => None,
                ..32 => Some(Demand::low_bits(result.bits)),
                _ => Some(result),
            },
            (Opcode::Scalar(ScalarOp::Int(IntOp::Add)), _) if self.range(other?, true).low >= 0 => {
                Some(result.before_growing())
            }
            (Opcode::Scalar(ScalarOp::Int(IntOp::Mul)), _) if self.range(other?, true).low >= 1 => {
                Some(result.before_growing())
            }
            (Opcode::Scalar(ScalarOp::Compare), _) => is_equality(op.int_predicate().ok()?)
                .then_some(Demand::equality(self.range(other?, true))),
            _ => self.demanded_bits(op, place, result.bits).map(Demand::low_bits),
        }
    }

    fn demanded_bits(&self, op: &Operation, place: usize, bits: u32) -> Option<u32> {
        let (operand, other) = (op.operands[place], op.operands.get(place ^ 1).copied());
        let largest = |value| u32::try_from(self.range(value, false).high).ok();
        Some(match (op.code, place) {
            (Opcode::Scalar(ScalarOp::Int(int)), _) => match int {
                IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Or | IntOp::Xor => bits,
                IntOp::And => bits.min(self.mask_bits(other?)),
                IntOp::Shl if place == 0 => bits,
                IntOp::ShrS | IntOp::ShrU if place == 0 => bits.saturating_add(largest(other?)?),
                _ => return None,
            },
            (Opcode::Allo(AlloOp::Fixed(Arithmetic::Add | Arithmetic::Sub)), _) => bits,
            (Opcode::Allo(AlloOp::GetBit | AlloOp::GetSlice), 0) => {
                largest(other?)?.saturating_add(1)
            }
            (Opcode::Allo(AlloOp::Convert), _) => {
                match (self.element(operand)?, self.element(*op.results.first()?)?) {
                    (Element::Fixed { frac: from, .. }, Element::Fixed { frac: to, .. }) => {
                        bits.saturating_add(from).saturating_sub(to)
                    }
                    (Element::Int { .. }, Element::Fixed { frac, .. }) => bits.saturating_sub(frac),
                    _ => return None,
                }
            }
            (Opcode::Stream(StreamOp::Put | StreamOp::TryPut), 1) => {
                match (self.element(operand)?, self.token(other?)?) {
                    (Element::Int { .. }, Element::Int { width: width @ 2.., .. }) => width,
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// Only a constant is a mask: the range of anything else may itself rest on a sign that is lost.
    fn mask_bits(&self, mask: Ssa) -> u32 {
        match self.constant(mask) {
            Some(_) => self.range(mask, false).significant_bits(),
            None => u32::MAX,
        }
    }
}
