//! Lets a pipeline with `rewind` go straight on into its next run, by merging it with the loop around it.

use std::collections::BTreeSet;

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::build::Build;
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{Expr, For, IntOp, Op, OpKind, Origin, Type, Unit};

/// Returns true if any were merged. Only the loops that were not merged keep `rewind`.
pub(super) fn flatten_rewound_loops(unit: &mut Unit) -> bool {
    let mut merged = Vec::new();
    while let Some(ranges) = has_nest(unit) {
        let mut is_done = false;
        // Each merge makes new values, of which the ranges know nothing.
        Emitter::rewrite(unit, |op, emitter| {
            if !is_done && let Some(inner) = inner_loop(&op, &ranges) {
                merged.push(inner.info.id);
                is_done = true;
                merge(op, &ranges, emitter);
            } else {
                emitter.ops.push(op);
            }
        });
    }
    unit.body.walk_mut(&mut |op| {
        if let Some(info) = op.loop_info_mut().filter(|info| merged.contains(&info.id)) {
            info.rewind = false;
        }
    });
    !merged.is_empty()
}

fn has_nest(unit: &Unit) -> Option<Ranges> {
    let rewinds = unit.body.all_ops().filter_map(Op::loop_info).any(|info| info.rewind);
    let ranges = rewinds.then(|| Ranges::of(unit))?;
    let found = unit.body.all_ops().any(|op| inner_loop(op, &ranges).is_some());
    found.then_some(ranges)
}

/// The loop with `rewind` that `op` repeats, if the two can be merged. The merged counts tell the scheduler
/// less about subscripts, so the loop must not both read and write an array, and must have no claim.
fn inner_loop<'o>(op: &'o Op, ranges: &Ranges) -> Option<&'o For> {
    let outer = op.as_for()?;
    let (last, before) = outer.body.ops.split_last()?;
    let inner = last.as_for().filter(|inner| inner.info.rewind && !inner.info.scheduled)?;
    let is_plain = |it: &For| {
        let is_constant = [it.lower, it.step].iter().all(|&bound| ranges.constant(bound).is_some());
        is_constant
            && it.initial.is_empty()
            && it.info.claims.is_empty()
            && ranges.trips(it).is_some_and(|trips| (1..1 << 31).contains(&trips))
    };
    let (mut read, mut written, mut has_loop) = (BTreeSet::new(), BTreeSet::new(), false);
    inner.body.walk(&mut |op| {
        read.extend(op.reads());
        written.extend(op.writes());
        has_loop |= op.loop_info().is_some() || matches!(op.kind, OpKind::Run(_));
    });
    let is_perfect = before.iter().all(|op| matches!(op.kind, OpKind::Expr(_)));
    (is_perfect && is_plain(outer) && is_plain(inner) && !has_loop && read.is_disjoint(&written))
        .then_some(inner)
}

/// One loop over all iterations of the nest. Both counts are computed from its own, so it may be merged again.
fn merge(op: Op, ranges: &Ranges, emitter: &mut Emitter<'_>) {
    let OpKind::For(mut outer) = op.kind else { unreachable!("it has an inner loop") };
    let last = outer.body.ops.pop().expect("it has an inner loop");
    let OpKind::For(mut inner) = last.kind else { unreachable!("it is a loop") };
    let trips = |it: &For| ranges.trips(it).expect("the bounds are constants") as i128;
    emitter.origin = Origin::generated(last.origin.position);
    let [zero, one, run, all] = [0, 1, trips(&inner), trips(&outer) * trips(&inner)]
        .map(|it| emitter.constant(it, Type::INDEX));

    let (enclosing, count) =
        (std::mem::take(&mut emitter.ops), emitter.unit.new_value(Type::INDEX));
    for (merged, part) in [(&outer, IntOp::DivU), (&inner, IntOp::RemU)] {
        let bounds = [merged.lower, merged.step]
            .map(|it| ranges.constant(it).expect("the bounds are constants"));
        let [lower, step] = bounds.map(|bound| emitter.constant(bound, Type::INDEX));
        let iteration = emitter.int(part, count, run);
        let offset = emitter.int(IntOp::Mul, iteration, step);
        let sum = OpKind::Expr(Expr::Int(IntOp::Add, lower, offset));
        emitter.ops.push(Op::new(sum, [merged.body.params[0]], emitter.origin));
    }
    emitter.ops.append(&mut outer.body.ops);
    emitter.ops.append(&mut inner.body.ops);
    inner.body.ops = std::mem::replace(&mut emitter.ops, enclosing);
    inner.body.params = vec![count];
    (inner.lower, inner.upper, inner.step) = (zero, all, one);
    emitter.ops.push(Op::new(OpKind::For(inner), [], last.origin));
}
