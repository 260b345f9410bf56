//! Keeps Allo's widened arithmetic in whole registers.
//!
//! A register holds zeros above its value's width. So an `i33` sum of two `i32` is masked three times,
//! and the next extension undoes that. Beside such a value, hot code also computes one that is never
//! masked, for a later cast to start from. Cranelift drops whichever of the two goes unused.

use allo_sim_ir::analysis::Range;
use allo_sim_ir::{self as core, Cast, Expr, IntOp, Type};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use crate::jit::{Registers, plain, register};

/// A word whose low bits are those of a value.
#[derive(Clone, Copy)]
pub(super) struct Unmasked {
    word: ir::Value,
    /// True if the other bits are copies of the sign.
    is_signed: bool,
}

impl UnitEmitter<'_> {
    /// The register for `result`, if `expr` can be had from unmasked words.
    pub(super) fn unmasked_expr(&mut self, expr: &Expr, result: core::Value) -> Option<ir::Value> {
        let ty = self.unit.ty(result);
        let Type::Int(width @ 2..=64) = ty else { return None };
        let is_odd = width != register(ty).bits();
        // A range is the whole of its type wherever a number may have wrapped.
        let fits = self.ranges.get(result) != Range::of_type(ty);
        let unmasked = match *expr {
            _ if expr.operands().iter().any(|&it| self.unit.ty(it).words() > 1) => return None,
            Expr::Cast(Cast::ExtS, a) if is_odd || self.known(a).is_some() => {
                self.unmasked(a, true)
            }
            Expr::Cast(Cast::Trunc, a) if is_odd || self.known(a).is_some() => {
                Unmasked { is_signed: fits, ..self.unmasked(a, fits) }
            }
            Expr::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::Mul), a, b) if is_odd => {
                let [a, b] = [a, b].map(|it| self.unmasked(it, fits).word);
                Unmasked { word: plain(&mut self.b, op, a, b), is_signed: fits }
            }
            _ => return None,
        };
        let limb = self.b.convert(unmasked.word, register(ty));
        if !is_odd {
            return Some(limb);
        }
        let limb = self.b.ins().band_imm_u(limb, (u64::MAX >> (64 - width)) as i64);
        self.unmasked.insert((limb, width), unmasked);
        Some(limb)
    }

    fn unmasked(&mut self, value: core::Value, is_signed: bool) -> Unmasked {
        let word = match self.known(value) {
            Some(known) if known.is_signed || !is_signed => return known,
            _ if is_signed => self.as_index(value),
            _ => {
                let limb = self.scalar(value);
                self.b.convert(limb, I64)
            }
        };
        Unmasked { word, is_signed }
    }

    /// The unmasked word of `value`, if there is one. It was computed beside the value's register, so it is
    /// available wherever that is.
    fn known(&self, value: core::Value) -> Option<Unmasked> {
        self.unmasked.get(&(self.values.register(value)?, self.unit.ty(value).width())).copied()
    }
}
