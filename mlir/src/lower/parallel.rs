//! Parallel loops, which become nests of ordinary ones.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{IntOp, Value};

use super::control::Slot;
use super::{Item, Lowerer};
use crate::syntax::{ControlOp, Opcode, Operation, Result, Ssa, combiner};

impl<'m> Lowerer<'m> {
    pub(super) fn affine_parallel(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let mut rest = &op.operands[..];
        let lower = self.grouped_bounds(op, "lower", IntOp::MaxS, &mut rest)?;
        let upper = self.grouped_bounds(op, "upper", IntOp::MinS, &mut rest)?;
        let steps = self.mixed(op, "steps", &mut rest)?;
        let (mut initial, mut combiners) = (Vec::new(), Vec::new());
        for (kind, &result) in
            op.attributes.list("reductions").unwrap_or_default().iter().zip(&op.results)
        {
            let (combine, ty) =
                (op.needs("reductions", combiner(kind))?, self.element_of(result)?.ty());
            initial.push(self.b.identity(combine, ty));
            combiners.push((combine, ty));
        }
        self.parallel(op, [&lower, &upper, &steps], initial, |this, index, pair| {
            this.b.scalar(combiners[index].0, &pair, combiners[index].1)
        })
    }

    fn grouped_bounds(
        &mut self,
        op: &Operation,
        side: &str,
        best: IntOp,
        rest: &mut &[Ssa],
    ) -> Result<Vec<Value>> {
        let (map, groups) = (&format!("{side}BoundsMap"), &format!("{side}BoundsGroups"));
        let results = self.applied(op, map, rest)?;
        let mut sizes = op.integers(groups)?;
        if let [size @ (1..)] = sizes[..] {
            sizes = vec![size; results.len() / size as usize];
        }
        let mut results = &results[..];
        let bound =
            |size| self.extreme(best, op.needs(groups, results.split_off(..size as usize))?);
        sizes.into_iter().map(bound).collect()
    }

    pub(super) fn scf_parallel(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let (body, mut rest) = (op.region(0)?, &op.operands[..]);
        let mut bound = || self.indices(op.take(&mut rest, body.params.len())?);
        let (lower, upper, steps) = (bound()?, bound()?, bound()?);
        let initial = self.scalars(rest)?;
        self.parallel(op, [&lower, &upper, &steps], initial, |this, index, pair| {
            let reducer = op.needs("scf.reduce", body.terminator())?.region(index)?;
            this.scalar_region(reducer, &pair)
        })
    }

    pub(super) fn scf_forall(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let mut rest = &op.operands[..];
        let mut bound = |key| self.mixed(op, key, &mut rest);
        let (lower, upper, steps) =
            (bound("staticLowerBound")?, bound("staticUpperBound")?, bound("staticStep")?);
        if !rest.is_empty() {
            return Err(
                self.unsupported("`scf.forall` with `shared_outs`", "write its results to memrefs")
            );
        }
        self.parallel(op, [&lower, &upper, &steps], Vec::new(), |_, _, [old, _]| Ok(old))
    }

    /// Runs the iterations in row-major order, combining what each yields into `carried`.
    fn parallel(
        &mut self,
        op: &'m Operation<'m>,
        [lower, upper, steps]: [&[Value]; 3],
        mut carried: Vec<Value>,
        mut combine: impl FnMut(&mut Self, usize, [Value; 2]) -> Result<Value>,
    ) -> Result<Vec<Item>> {
        if lower.len() != upper.len() || lower.len() != steps.len() {
            return Err(op.malformed("different numbers of bounds and steps"));
        }
        let (depth, mut loops) = (self.depth, Vec::new());
        for index in 0..lower.len() {
            let open = self.b.open_loop([lower[index], upper[index], steps[index]], carried);
            carried = open.params[1..].to_vec();
            loops.push(open);
            self.b.spend(carried.len());
            self.b.check()?;
        }
        self.depth += loops.len().saturating_sub(1);
        let yielded = self
            .region(op.region(0)?, loops.iter().map(|it| Item::Scalar(it.params[0])).collect())?;
        let slots: Vec<_> = carried.iter().map(|&value| Slot::Scalar(self.b.ty(value))).collect();
        for (index, new) in self.fill_slots(&slots, yielded)?.into_iter().enumerate() {
            carried[index] = combine(self, index, [carried[index], new])?;
        }
        self.depth = depth;
        while let Some(open) = loops.pop() {
            let info = if loops.is_empty() { self.loop_info(op)? } else { Default::default() };
            let affine = op.code == Opcode::Control(ControlOp::AffineParallel);
            carried = self.b.close_named_loop(open, carried, affine, info);
        }
        Ok(carried.into_iter().map(Item::Scalar).collect())
    }
}
