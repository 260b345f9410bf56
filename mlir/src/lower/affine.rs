//! Affine maps and sets as integer arithmetic.

use allo_sim_ir::build::Build;
use allo_sim_ir::{IntOp, IntPredicate, Value};
use smallvec::{SmallVec, smallvec};

use super::{Item, Items, Lowerer};
use crate::syntax::{AffineMap, AffineOp, DYNAMIC, Operation, Result, Ssa, Term};

pub(super) type Indices = SmallVec<[Value; 4]>;

impl Lowerer<'_> {
    pub(super) fn affine(&mut self, op: &Operation, affine: AffineOp) -> Result<Items> {
        let mut rest = &op.operands[..];
        let results = match affine {
            AffineOp::Apply => self.applied(op, "map", &mut rest)?,
            AffineOp::Min | AffineOp::Max => {
                let choices = self.applied(op, "map", &mut rest)?;
                let best = if affine == AffineOp::Min { IntOp::MinS } else { IntOp::MaxS };
                smallvec![self.extreme(best, &choices)?]
            }
            AffineOp::Linearize => {
                let dynamic =
                    op.integers("static_basis")?.iter().filter(|&&it| it == DYNAMIC).count();
                let digits =
                    self.indices(op.take(&mut rest, op.operands.len().saturating_sub(dynamic))?)?;
                let basis = self.inner_basis(op, &mut rest, digits.len())?;
                let mut sum = digits[0];
                for (&digit, size) in digits[1..].iter().zip(basis) {
                    sum = self.b.multiply_add(sum, size, digit);
                }
                smallvec![sum]
            }
            AffineOp::Delinearize => {
                let mut digits = self.indices(op.take(&mut rest, 1)?)?;
                for (index, size) in
                    self.inner_basis(op, &mut rest, op.results.len())?.into_iter().enumerate().rev()
                {
                    let whole = digits.pop().expect("the quotient so far");
                    let is_needed = index > 0 || self.definition(op.results[0]).uses > 0;
                    let quotient =
                        if is_needed { self.b.int(IntOp::FloorDiv, whole, size) } else { whole };
                    digits.extend([self.b.int(IntOp::FloorMod, whole, size), quotient]);
                }
                digits.into_iter().rev().collect()
            }
        };
        op.no_more(rest)?;
        Ok(results.into_iter().map(Item::Scalar).collect())
    }

    /// The results of the map under `key`, whose inputs it takes from the front of `rest`.
    pub(super) fn applied(
        &mut self,
        op: &Operation,
        key: &str,
        rest: &mut &[Ssa],
    ) -> Result<Indices> {
        let map = op.needs(key, op.attributes.map(key))?;
        let inputs = self.indices(op.take(rest, map.inputs)?)?;
        self.evaluate(map, &inputs)
    }

    /// `inputs` has one index for each input of `map`.
    pub(super) fn evaluate(&mut self, map: &AffineMap, inputs: &[Value]) -> Result<Indices> {
        let mut stack = Indices::new();
        self.b.spend(map.results.len() / 8);
        for &term in map.results.iter().flatten() {
            let value = match term {
                Term::Input(index) => inputs[index],
                Term::Constant(constant) => self.b.index(constant),
                _ => {
                    let (b, a) = stack.pop().zip(stack.pop()).expect("postfix order");
                    self.b.spend(1);
                    self.b.check()?;
                    match term {
                        Term::Add => self.b.int(IntOp::Add, a, b),
                        Term::Sub => self.b.int(IntOp::Sub, a, b),
                        Term::Mul => self.b.int(IntOp::Mul, a, b),
                        Term::FloorDiv => self.b.int(IntOp::FloorDiv, a, b),
                        Term::Mod => self.b.int(IntOp::FloorMod, a, b),
                        _ => self.ceil_quotient(a, b),
                    }
                }
            };
            stack.push(value);
        }
        Ok(stack)
    }

    /// Whether the operands of `op` are in its set.
    pub(super) fn in_set(&mut self, op: &Operation) -> Result<Value> {
        let mut rest = &op.operands[..];
        let results = self.applied(op, "condition", &mut rest)?;
        op.no_more(rest)?;
        let equalities = op.attributes.map("condition").map(|set| &set.equalities);
        let equalities =
            op.needs("condition", equalities.filter(|it| it.len() == results.len()))?;
        let always = self.b.bit(true);
        Ok(results.iter().zip(equalities).fold(always, |all, (&result, &equality)| {
            let test = if equality { IntPredicate::Eq } else { IntPredicate::Sge };
            let holds = self.b.compare_with(test, result, 0);
            self.b.and(all, holds)
        }))
    }

    pub(super) fn extreme(&mut self, op: IntOp, choices: &[Value]) -> Result<Value> {
        let best = choices.iter().copied().reduce(|best, next| self.b.int(op, best, next));
        best.ok_or_else(|| self.ill_typed("a bound here has no expression"))
    }

    /// The list under `key`, whose run-time entries it takes from the front of `rest`.
    pub(super) fn mixed(
        &mut self,
        op: &Operation,
        key: &str,
        rest: &mut &[Ssa],
    ) -> Result<Indices> {
        let entry = |entry| match entry {
            DYNAMIC => Ok(self.indices(op.take(rest, 1)?)?[0]),
            _ => Ok(self.b.index(entry)),
        };
        op.integers(key)?.into_iter().map(entry).collect()
    }

    fn ceil_quotient(&mut self, a: Value, b: Value) -> Value {
        match self.b.known(b) {
            // This stays a quotient of an affine expression, which analyses can read.
            Some(divisor @ 1..) => {
                let raised = self.b.with(IntOp::Add, a, (divisor - 1).into());
                self.b.int(IntOp::FloorDiv, raised, b)
            }
            _ => self.b.ceil_div(a, b, true),
        }
    }

    /// The sizes of all but the outermost of `digits` digits, whose size may be left out.
    fn inner_basis(&mut self, op: &Operation, rest: &mut &[Ssa], digits: usize) -> Result<Indices> {
        let basis = self.mixed(op, "static_basis", rest)?;
        let skipped =
            (basis.len() + 1).checked_sub(digits).filter(|&skipped| skipped <= 1 && digits > 0);
        Ok(basis[op.needs("static_basis", skipped)?..].into())
    }
}
