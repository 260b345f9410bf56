//! The steps on one loop.
//!
//! After a `split`, the outer loop gets what the claims imply for it: `inter false` stays, and a
//! distance is divided by the factor, rounded down and at least 1. If the factor does not divide
//! the trip count, the inner loop's bound depends on the outer loop's variable. New loops count
//! from 0 in steps of 1.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Named, annotate, survey};
use crate::analysis::Ranges;
use crate::transform::rewrite::{Index, Rewriter, replace_loops, replace_ops};
use crate::transform::unroll::{
    Size, Unrolling, check_copyable, check_step, claims_on_groups, renamed,
};
use crate::{Code, Design, Expr, Failure, For, IntOp, LoopInfo, OpKind, UnitId, Value};

/// Legal if and only if the loop starts no units and opens no streams.
pub(super) fn pipeline(design: &mut Design, target: &str, ii: u32) -> Result<(), Failure> {
    annotate(design, target, |_, named, _| {
        for block in named.op.blocks() {
            named.check(Code::IllegalPipeline, check_copyable(block))?;
        }
        Ok(LoopInfo { pipeline_ii: Some(ii), ..named.info.clone() })
    })
}

/// Legal if and only if [`unroll_marked`](crate::transform::unroll_marked) can carry it out.
pub(super) fn unroll(design: &mut Design, target: &str, factor: u32) -> Result<(), Failure> {
    let mut size = Size::of_design(design);
    annotate(design, target, |design, named, ranges| {
        let it = named.counted(Code::IllegalUnroll)?;
        let plan = named.check(Code::IllegalUnroll, Unrolling::of(it, factor, ranges))?;
        size.grow(&it.body, plan.copies(), &design.memories, named.op.origin.position)?;
        Ok(LoopInfo { unroll: Some(factor), ..named.info.clone() })
    })
}

/// Legal if and only if the step is positive and the loop can make `factor` iterations.
pub(super) fn split(design: &mut Design, target: &str, factor: u32) -> Result<(), Failure> {
    let check = |named: &Named, ranges: &Ranges| {
        let it = named.counted(Code::IllegalSplit)?;
        named.check(Code::IllegalSplit, check_step(it, ranges))?;
        if let Some(trips) = ranges.max_trips(it).filter(|&trips| trips < factor.into()) {
            let fault =
                format!("has a trip count of at most {trips}, which is below the factor {factor}");
            let repair = "lower the factor, or leave the loop whole";
            return Err(named.refusal(Code::IllegalSplit, &fault, repair));
        }
        Ok(it.body.params[0])
    };
    for (unit, counts) in survey(design, target, check)? {
        let counts = FxHashSet::from_iter(counts);
        replace_loops(design, unit, |this, it| {
            counts.contains(&it.body.params[0]).then(|| this.split(it, factor))
        });
    }
    Ok(())
}

/// Legal if and only if the bounds are constants, the trip count is above `count`, and the body can
/// be copied.
pub(super) fn peel(design: &mut Design, target: &str, count: u32) -> Result<(), Failure> {
    let mut size = Size::of_design(design);
    let check = |named: &Named, ranges: &Ranges| {
        let it = named.counted(Code::IllegalPeel)?;
        let refuse = |fault: &str, repair| Err(named.refusal(Code::IllegalPeel, fault, repair));
        match ranges.trips(it) {
            None => refuse(
                "has bounds that are not constants",
                "give it constant bounds, or peel before a `split`",
            ),
            Some(trips) if trips <= count.into() => {
                let fault =
                    format!("has a trip count of {trips}, so peeling {count} would leave nothing");
                refuse(&fault, "peel fewer iterations than the loop makes")
            }
            _ => {
                named.check(Code::IllegalPeel, check_copyable(&it.body))?;
                size.grow(&it.body, 2, &design.memories, named.op.origin.position)?;
                Ok(it.body.params[0])
            }
        }
    };
    for (unit, counts) in survey(design, target, check)? {
        let (counts, first_new) =
            (FxHashSet::from_iter(counts), design.units[unit].values.next_key());
        replace_loops(design, unit, |this, it| {
            counts.contains(&it.body.params[0]).then(|| this.peel(it, count))
        });
        drop_decided_branches(design, unit, first_new);
    }
    Ok(())
}

impl Rewriter<'_> {
    /// The inner loop takes over the directives. The outer one gets what the claims say of it.
    fn split(&mut self, it: &For, factor: u32) -> Vec<Value> {
        let (trips, size) = (self.trips(it), Index::Known(factor.into()));
        let groups = self.divide_up(trips, size);
        let claims = claims_on_groups(&it.info.claims, factor.into());
        let outer =
            LoopInfo { pipeline_ii: None, unroll: None, claims, ..renamed(&it.info, "outer") };
        let inner = LoopInfo { band: None, ..renamed(&it.info, "inner") };
        self.repeat(groups, &it.initial, (it.affine, outer), |this, group, carried| {
            let first = this.compute(IntOp::Mul, group, size);
            let own = match trips {
                Index::Known(trips) if trips % i64::from(factor) == 0 => size,
                _ => {
                    let left = this.compute(IntOp::Sub, trips, first);
                    this.compute(IntOp::MinS, size, left)
                }
            };
            this.part(it, first, own, carried, inner, true)
        })
    }

    fn peel(&mut self, it: &For, count: u32) -> Vec<Value> {
        let (trips, count) = (self.trips(it), Index::Known(count.into()));
        let left = self.compute(IntOp::Sub, trips, count);
        let carried =
            self.part(it, Index::Known(0), count, &it.initial, renamed(&it.info, "peeled"), false);
        self.part(it, count, left, &carried, renamed(&it.info, "rest"), true)
    }
}

/// A test such as `k == 0` has one answer in each piece of a peeled loop, so only one arm stays.
fn drop_decided_branches(design: &mut Design, unit: UnitId, first_new: Value) {
    let (ranges, mut decided) = (Ranges::of(&design.units[unit]), FxHashMap::default());
    design.units[unit].body.walk(&mut |op| {
        if let OpKind::Expr(Expr::Compare(predicate, a, b)) = op.kind
            && op.results[0] >= first_new
        {
            decided.extend(ranges.decide(predicate, a, b).map(|answer| (op.results[0], answer)));
        }
    });
    let mut again = !decided.is_empty();
    while std::mem::take(&mut again) {
        replace_ops(design, unit, |this, op| {
            let OpKind::If { condition, then, otherwise } = &op.kind else { return None };
            let arm = if *decided.get(condition)? { then } else { otherwise };
            again = true;
            this.out.ops.extend_from_slice(&arm.ops);
            Some(arm.yields.clone())
        });
    }
}
