//! Which values of a function are bits rather than numbers. Dropping or reinterpreting those is what the
//! author wrote them for, and no overflow.

use allo_sim_ir::{Cast, IntOp, StreamOp};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::syntax::{AlloOp, ArrayOp, Function, Opcode, Operation, ScalarOp, Ssa};

/// The last operation that made a value, apart from changes of width.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Root {
    #[default]
    Arithmetic,
    /// A mask, a slice, packing or a bitcast.
    Bitwise,
    /// An integer `<<`, which may be packing. It has this result.
    Shift(Ssa),
    /// The value is read from this variable or stream, or is this parameter.
    Read(Ssa),
}

#[derive(Default)]
pub(super) struct Words {
    roots: SecondaryMap<Ssa, Root>,
    /// The variables, streams and parameters that a bit operation reads or writes.
    holders: EntitySet<Ssa>,
}

impl Words {
    pub(super) fn of(function: &Function) -> Self {
        let mut words = Self::default();
        for &param in function.params() {
            words.roots[param] = Root::Read(param);
        }
        if let Some(body) = &function.body {
            body.walk(&mut |op| words.learn(op));
        }
        words
    }

    pub(super) fn root(&self, value: Ssa) -> Root {
        self.roots[value]
    }

    pub(super) fn holds_bits(&self, holder: Ssa) -> bool {
        self.holders.contains(holder)
    }

    fn learn(&mut self, op: &Operation) {
        use IntOp::{And, Or, Shl, ShrS, ShrU, Xor};
        let is_bitwise = |value: Ssa| self.roots[value] == Root::Bitwise;
        let root = match (op.code, &op.operands[..]) {
            (Opcode::Array(ArrayOp::Store | ArrayOp::AffineStore), &[value, holder, ..])
            | (Opcode::Stream(StreamOp::Put | StreamOp::TryPut), &[holder, value]) => {
                if is_bitwise(value) {
                    self.holders.insert(holder);
                }
                return;
            }
            (
                Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad) | Opcode::Stream(_),
                &[holder, ..],
            ) => Root::Read(holder),
            (Opcode::Scalar(ScalarOp::Int(Shl)), _) if let &[result] = &op.results[..] => {
                Root::Shift(result)
            }
            (
                Opcode::Scalar(
                    ScalarOp::Cast(Cast::Trunc | Cast::ExtS | Cast::ExtU)
                    | ScalarOp::IndexCast { .. },
                ),
                &[operand],
            ) => self.roots[operand],
            (Opcode::Scalar(ScalarOp::Int(ShrS | ShrU)), &[operand, _]) => {
                match self.roots[operand] {
                    Root::Bitwise | Root::Shift(_) => Root::Bitwise,
                    _ => return,
                }
            }
            (Opcode::Scalar(ScalarOp::Select), &[_, a, b]) if is_bitwise(a) || is_bitwise(b) => {
                Root::Bitwise
            }
            (Opcode::Allo(AlloOp::Fixed(_) | AlloOp::ShiftFixed(_) | AlloOp::Convert), _) => return,
            (
                Opcode::Allo(_)
                | Opcode::Scalar(ScalarOp::Int(And | Or | Xor) | ScalarOp::Cast(Cast::Bitcast)),
                operands,
            ) => {
                for &operand in operands {
                    if let Root::Read(holder) = self.roots[operand] {
                        self.holders.insert(holder);
                    }
                }
                Root::Bitwise
            }
            _ => return,
        };
        if let Some(&result) = op.results.first() {
            self.roots[result] = root;
        }
    }
}
