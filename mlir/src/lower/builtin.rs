//! The functions that Allo declares without a body, and supplies when it runs a module.
//!
//! - `gelu_*` is 0.5x (1 + tanh(0.797885 (x + 0.044715x³))).
//! - `layernorm_*` runs along the last axis, with the variance `E[x²] - E[x]²` and an epsilon of
//!   1e-5.
//! - `tril_*` is zero above the diagonal of the last two axes.

use allo_sim_ir::FloatOp::{Add, Div, Mul, Sub};
use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Bits, Code, Diagnostic, IntPredicate, MathOp, Value, quote};

use super::{Item, Lowerer, View};
use crate::syntax::{Function, Result};

/// The elements of an array that differ only in one subscript.
pub(super) struct Line<'v> {
    at: &'v [Value],
    dim: usize,
    length: usize,
}

impl<'m> Lowerer<'m> {
    pub(super) fn builtin(&mut self, function: &Function, arguments: &[Item]) -> Result<Vec<Item>> {
        let kind = function.name.split('_').next().unwrap_or_default();
        if !["gelu", "layernorm", "tril"].contains(&kind) {
            let message =
                format!("{} has no body, so it cannot be simulated", quote(&function.name));
            let repair = "write it in Allo, or compose its schedule into the top's; only gelu, layernorm and tril are built in";
            let error = Diagnostic::error(Code::NoBody, message, repair).at(self.b.position);
            return Err(error.with_note("it is declared here", function.position).invalid());
        }
        let misused = |this: &Self| {
            this.ill_typed(format!("the built-in `{kind}` cannot take these arguments"))
        };
        let Some(Item::Array(from)) = arguments.first() else { return Err(misused(self)) };
        let memory = &self.design.memories[from.memory];
        let to = self.scratch(kind, memory.ty, &from.shape, memory.unsigned)?;
        match (kind, &arguments[1..], &from.shape[..]) {
            ("gelu", [], _) => self.copy_with(from, &to, |this, x| Ok(this.gelu(x)))?,
            ("tril", [], [.., _, _]) => self.tril(from, &to)?,
            ("layernorm", [Item::Array(gamma), Item::Array(beta)], [.., length])
                if gamma.shape[..] == [*length] && beta.shape == gamma.shape =>
            {
                self.layernorm(from, gamma, beta, &to)?;
            }
            _ => return Err(misused(self)),
        }
        Ok(vec![Item::Array(to)])
    }

    /// Visits each line along `dim` of two arrays of one shape.
    pub(super) fn each_line(
        &mut self,
        from: &View,
        to: &View,
        dim: usize,
        body: impl FnOnce(&mut Self, Line) -> Result<()>,
    ) -> Result<()> {
        if from.shape != to.shape {
            return Err(self.ill_typed("the input and the output differ in shape"));
        }
        let mut others = from.shape.clone();
        let length = std::mem::replace(&mut others[dim], 1);
        self.each(&others, |this, at| body(this, Line { at, dim, length }))
    }

    /// 0.5x (1 + tanh(0.797885 (x + 0.044715x³)))
    fn gelu(&mut self, x: Value) -> Value {
        let b = &mut self.b;
        let square = b.real(Mul, x, x);
        let cube = b.real(Mul, square, x);
        let correction = b.real_with(Mul, cube, 0.044715);
        let corrected = b.real(Add, x, correction);
        let scaled = b.real_with(Mul, corrected, 0.797885);
        let tanh = b.math(MathOp::Tanh, scaled);
        let (half, gate) = (b.real_with(Mul, x, 0.5), b.real_with(Add, tanh, 1.0));
        b.real(Mul, half, gate)
    }

    fn tril(&mut self, from: &View, to: &View) -> Result<()> {
        self.each(&from.shape, |this, at| {
            let value = this.load(from, at, true)?;
            let above = this.b.compare(IntPredicate::Slt, at[at.len() - 2], at[at.len() - 1]);
            let zero = this.b.literal(Bits::ZERO, this.b.ty(value));
            let kept = this.b.select(above, zero, value);
            this.store(to, at, kept, true)
        })
    }

    fn layernorm(&mut self, from: &View, gamma: &View, beta: &View, to: &View) -> Result<()> {
        let zero = self.b.literal(Bits::ZERO, self.design.memories[from.memory].ty);
        self.each_line(from, to, from.shape.len() - 1, |this, line| {
            let sums = line.fold(this, [zero, zero], |this, at, [sum, squares]| {
                let x = this.load(from, at, true)?;
                let square = this.b.real(Mul, x, x);
                Ok([this.b.real(Add, sum, x), this.b.real(Add, squares, square)])
            })?;
            let b = &mut this.b;
            let [mean, mean_square] = sums.map(|sum| b.real_with(Div, sum, line.length as f64));
            let squared_mean = b.real(Mul, mean, mean);
            let variance = b.real(Sub, mean_square, squared_mean);
            let padded = b.real_with(Add, variance, 1e-5);
            let deviation = b.math(MathOp::Sqrt, padded);
            let normalise = |this: &mut Self, at: &[Value], []: [Value; 0]| {
                let last = &at[line.dim..];
                let (x, gain, bias) = (
                    this.load(from, at, true)?,
                    this.load(gamma, last, true)?,
                    this.load(beta, last, true)?,
                );
                let centred = this.b.real(Sub, x, mean);
                let scaled = this.b.real(Mul, gain, centred);
                let normal = this.b.real(Div, scaled, deviation);
                let shifted = this.b.real(Add, normal, bias);
                this.store(to, at, shifted, true).map(|()| [])
            };
            line.fold(this, [], normalise).map(drop)
        })
    }
}

impl Line<'_> {
    /// A loop along the line that carries `N` values.
    pub(super) fn fold<'m, const N: usize>(
        &self,
        lowerer: &mut Lowerer<'m>,
        initial: [Value; N],
        body: impl FnOnce(&mut Lowerer<'m>, &[Value], [Value; N]) -> Result<[Value; N]>,
    ) -> Result<[Value; N]> {
        let open = lowerer.b.open_count(self.length, initial.to_vec());
        let mut at = self.at.to_vec();
        at[self.dim] = open.params[0];
        let next = body(lowerer, &at, std::array::from_fn(|index| open.params[index + 1]))?;
        let results = lowerer.b.close_loop(open, next.to_vec());
        Ok(std::array::from_fn(|index| results[index]))
    }
}
