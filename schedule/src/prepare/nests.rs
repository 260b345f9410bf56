//! Loop flattening: a pipelined loop and the loops around it become one, which fills and drains once.
//!
//! The new loop counts the iterations of the whole nest, and the old counts are a quotient and a
//! remainder of that. What stood before the inner loop is done again in every iteration, and what
//! stood after it is done in the last of each run.

use std::cell::LazyCell;

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{
    Block, Expr, For, IntOp, IntPredicate, Op, OpKind, Origin, StreamOp, Type, Unit, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sharing;
use crate::segments::is_pipelined;

/// The most iterations of a loop that is flattened, which keeps every count far from wrapping.
const MOST_TRIPS: u128 = 1 << 40;

pub(super) fn flatten(unit: &mut Unit, sharing: &Sharing) {
    let is_nest = |op: &Op| op.as_for().is_some() && op.inner_ops().any(is_pipelined);
    if !unit.body.all_ops().any(is_nest) {
        return;
    }
    let (mut ranges, mut last_merged) = (Ranges::of(unit), None);
    Emitter::rewrite(unit, |op, out| match Nest::of(&op, last_merged, &ranges, sharing) {
        Some(nest) => {
            let first = out.ops.len();
            nest.merge(op, &ranges, out);
            // The loop around this one may be merged with it next, which takes its new bounds.
            out.ops[first..].iter().for_each(|op| ranges.learn(op, out.unit));
            last_merged = out.ops.last().and_then(Op::as_for).map(|it| it.body.params[0]);
        }
        None => out.ops.push(op),
    });
}

/// A counted loop that can be merged with the one pipelined loop in its body.
struct Nest {
    /// The inner loop's place in the outer loop's body.
    place: usize,
    /// What stands before the inner loop cannot be repeated, so only the first iteration of a run does it.
    guards_prologue: bool,
}

impl Nest {
    /// `last_merged` is the count of a loop that is known to be a pipeline with no fence.
    fn of(op: &Op, last_merged: Option<Value>, ranges: &Ranges, sharing: &Sharing) -> Option<Self> {
        let outer = op.as_for().filter(|outer| outer.info.pipeline_ii != Some(0))?;
        let place = outer.body.ops.iter().position(|op| op.loop_info().is_some())?;
        let (before, [pipeline, after @ ..]) = outer.body.ops.split_at(place) else { return None };
        let is_plain = || is_pipelined(pipeline) && !sharing.is_fence(pipeline);
        let inner =
            pipeline.as_for().filter(|it| Some(it.body.params[0]) == last_merged || is_plain())?;
        let between = || before.iter().chain(after).flat_map(Op::with_inner_ops);
        let is_counted = |it: &For| {
            ranges.constant(it.step).is_some_and(|step| step > 0)
                && ranges.max_trips(it).is_some_and(|trips| (1..MOST_TRIPS).contains(&trips))
        };
        let results = before.iter().flat_map(|op| &op.results);
        let moving: FxHashSet<&Value> = outer.body.params.iter().chain(results).collect();
        let is_fixed = |bound: &Value| !moving.contains(bound) || ranges.constant(*bound).is_some();
        let is_possible = inner.info.flatten != Some(false)
            && !inner.info.scheduled
            && is_counted(outer)
            && is_counted(inner)
            && ranges.max_trips(outer)? * ranges.max_trips(inner)? < 1 << 62
            && [inner.lower, inner.upper].iter().all(is_fixed)
            && !between().any(|op| op.loop_info().is_some() || matches!(op.kind, OpKind::Open(_)))
            && !before.iter().chain(after).any(|op| sharing.is_fence(op));
        if !is_possible {
            return None;
        }

        let written = LazyCell::new(|| FxHashSet::from_iter(op.inner_ops().filter_map(Op::writes)));
        let is_pure = |op: &Op| match &op.kind {
            OpKind::Load(access) => {
                !written.contains(&access.memory) && sharing.is_private(access.memory)
            }
            OpKind::Expr(_) | OpKind::If { .. } | OpKind::Declare(_) => true,
            OpKind::Print(_) | OpKind::Assert { .. } => true,
            _ => false,
        };
        let is_output =
            |op: &Op| matches!(op.kind, OpKind::Store(..)) || op.stream_op() == Some(StreamOp::Put);
        let all = |ops: &[Op], test: &dyn Fn(&Op) -> bool| {
            ops.iter().flat_map(Op::with_inner_ops).all(test)
        };
        let guards_prologue = !all(before, &is_pure);
        let is_simple = !guards_prologue && all(after, &|op| is_pure(op) || is_output(op));
        let is_perfect = !guards_prologue && after.is_empty();
        let is_forced = inner.info.flatten == Some(true);
        let is_chosen = match (ranges.trips(outer), ranges.trips(inner)) {
            (Some(_), Some(_)) => is_simple || is_forced,
            (None, Some(_)) => is_perfect || is_forced,
            // A run of the inner loop may be empty, and then nothing else may happen.
            (_, None) => {
                is_perfect && outer.body.yields.is_empty() && (is_forced || !has_recurrence(inner))
            }
        };
        is_chosen.then_some(Self { place, guards_prologue })
    }

    fn merge(self, op: Op, ranges: &Ranges, out: &mut Emitter<'_>) {
        let OpKind::For(mut outer) = op.kind else { unreachable!("a nest is a counted loop") };
        let after = outer.body.ops.split_off(self.place + 1);
        let pipeline = outer.body.ops.pop().expect("a nest has an inner loop");
        let OpKind::For(inner) = pipeline.kind else { unreachable!("it is a counted loop") };
        let mut before = std::mem::take(&mut outer.body.ops);
        out.origin = Origin::generated(pipeline.origin.position);
        // A memory that is declared between the loops must outlive an iteration of the new one.
        out.ops.extend(before.extract_if(.., |op| op.declares().is_some()));
        let [outer_bounds, inner_bounds] = [&outer, &inner].map(|it| Bounds::of(it, ranges, out));
        let [zero, one] = [0, 1].map(|it| out.constant(it, Type::INDEX));
        let all = out.int(IntOp::Mul, outer_bounds.trips, inner_bounds.trips);
        let run = out.int(IntOp::MaxS, inner_bounds.trips, one);
        let last = out.int(IntOp::Sub, run, one);

        let (enclosing, count) = (std::mem::take(&mut out.ops), out.unit.new_value(Type::INDEX));
        let [quotient, remainder] = [IntOp::DivU, IntOp::RemU].map(|op| out.int(op, count, run));
        let is_first = out.compare(IntPredicate::Eq, remainder, zero);
        let is_last = out.compare(IntPredicate::Eq, remainder, last);
        outer_bounds.define(outer.body.params[0], quotient, out);
        inner_bounds.define(inner.body.params[0], remainder, out);
        let mut carried = Carried::default();
        // Each iteration of such a loop is the first and the last of its run, so nothing is carried or guarded.
        let runs_once = ranges.trips(&inner) == Some(1);
        if self.guards_prologue && !runs_once {
            guard_prologue(before, is_first, &mut carried, out);
        } else {
            out.ops.append(&mut before);
        }
        let straight = match runs_once {
            true => FxHashMap::default(),
            false => carried_straight_through(&outer, &inner, &pipeline.results, &out.ops, &after),
        };
        let mut ends = Vec::new();
        for (k, (&param, &initial)) in inner.body.params[1..].iter().zip(&inner.initial).enumerate()
        {
            let held = match runs_once || straight.contains_key(&k) {
                true => initial,
                false => carried.add(param, inner.body.yields[k], out),
            };
            define(param, Expr::Select(is_first, initial, held), out);
            ends.push((pipeline.results[k], inner.body.yields[k]));
        }
        // The inner body may hold many levels by now, so it keeps its storage.
        let prologue = std::mem::replace(&mut out.ops, inner.body.ops);
        out.ops.splice(..0, prologue);
        for (result, value) in ends {
            define(result, Expr::Select(is_last, value, value), out);
        }
        let mut nexts = outer.body.yields.clone();
        if runs_once {
            out.ops.extend(after);
        } else {
            let mut kept = outer.body.params[1..].to_vec();
            for (&k, &column) in &straight {
                kept[column] = pipeline.results[k];
            }
            let then = Block { ops: after, yields: nexts, params: Vec::new() }.into();
            nexts = out.fresh(&kept);
            let otherwise = Block { yields: kept, ..Block::default() }.into();
            let epilogue = OpKind::If { condition: is_last, then, otherwise };
            out.ops.push(Op::new(epilogue, nexts.iter().copied(), out.origin));
        }

        let ops = std::mem::replace(&mut out.ops, enclosing);
        let zeros = carried.params.iter().map(|&it| out.constant(0, out.ty(it)));
        let initial = outer.initial.iter().copied().chain(zeros).collect();
        let results = op.results.into_iter().chain(out.fresh(&carried.params));
        let params = [&[count], &outer.body.params[1..], &carried.params].concat();
        let body = Block { params, ops, yields: [nexts, carried.nexts].concat() };
        let mut info = inner.info;
        info.nest.insert(0, outer.info.id);
        (info.flatten, info.rewind) = (outer.info.flatten, false);
        let merged = For { lower: zero, upper: all, step: one, initial, body, affine: false, info };
        out.ops.push(Op::new(OpKind::For(merged.into()), results, pipeline.origin));
    }
}

/// A loop's bounds, as values that are known before the nest.
struct Bounds {
    lower: Value,
    step: Value,
    trips: Value,
}

impl Bounds {
    fn of(it: &For, ranges: &Ranges, out: &mut Emitter<'_>) -> Self {
        let [lower, upper, step] = [it.lower, it.upper, it.step].map(|bound| {
            ranges.constant(bound).map_or(bound, |number| out.constant(number, Type::INDEX))
        });
        let (span, zero) = (out.int(IntOp::Sub, upper, lower), out.constant(0, Type::INDEX));
        let (span, slack) = (out.int(IntOp::MaxS, span, zero), out.with(IntOp::Sub, step, 1));
        let raised = out.int(IntOp::Add, span, slack);
        Self { lower, step, trips: out.int(IntOp::DivU, raised, step) }
    }

    /// Gives `count` its value in the iteration of that `number`.
    fn define(&self, count: Value, number: Value, out: &mut Emitter<'_>) {
        let offset = out.int(IntOp::Mul, number, self.step);
        define(count, Expr::Int(IntOp::Add, offset, self.lower), out);
    }
}

/// The values that the merged loop carries beyond those of the outer loop. They start as anything.
#[derive(Default)]
struct Carried {
    params: Vec<Value>,
    nexts: Vec<Value>,
}

impl Carried {
    /// A value like `like`, which is what `next` was in the iteration before.
    fn add(&mut self, like: Value, next: Value, out: &mut Emitter<'_>) -> Value {
        let param = out.fresh(&[like])[0];
        self.params.push(param);
        self.nexts.push(next);
        param
    }
}

/// Emits each of `ops` under `is_first`, and carries its results through the rest of the run.
fn guard_prologue(ops: Vec<Op>, is_first: Value, carried: &mut Carried, out: &mut Emitter<'_>) {
    for mut op in ops {
        if matches!(op.kind, OpKind::Expr(_)) {
            out.ops.push(op);
            continue;
        }
        let made = out.fresh(&op.results);
        let results = std::mem::replace(&mut op.results, made[..].into());
        let held = results.iter().map(|&result| carried.add(result, result, out)).collect();
        let then = Block { ops: vec![op], yields: made, params: Vec::new() }.into();
        let otherwise = Block { yields: held, ..Block::default() }.into();
        out.ops.push(Op::new(
            OpKind::If { condition: is_first, then, otherwise },
            results,
            out.origin,
        ));
    }
}

/// For each value that the inner loop takes over from the outer and hands back, such as a sum over
/// the whole nest, its place among the inner loop's values and among the outer's. It needs one register.
fn carried_straight_through(
    outer: &For,
    inner: &For,
    results: &[Value],
    before: &[Op],
    after: &[Op],
) -> FxHashMap<usize, usize> {
    let mut uses: FxHashMap<Value, usize> = inner.initial.iter().map(|&it| (it, 0)).collect();
    let mut count = |value: Value| {
        if let Some(uses) = uses.get_mut(&value) {
            *uses += 1;
        }
    };
    let mut visit = |op: &Op| {
        op.operands().into_iter().for_each(&mut count);
        op.blocks().into_iter().flat_map(|block| &block.yields).for_each(|&it| count(it));
    };
    before.iter().chain(after).flat_map(Op::with_inner_ops).for_each(&mut visit);
    inner.body.walk(&mut visit);
    inner
        .initial
        .iter()
        .chain(&inner.body.yields)
        .chain(&outer.body.yields)
        .for_each(|&it| count(it));
    let column = |k: usize| {
        let column = outer.body.params[1..].iter().position(|&it| it == inner.initial[k])?;
        let is_straight = outer.body.yields[column] == results[k] && uses[&inner.initial[k]] == 1;
        is_straight.then_some((k, column))
    };
    (0..results.len()).filter_map(column).collect()
}

/// True if the loop writes an array that it also touches elsewhere, with no claim. With a run-time
/// bound, the distance of such a dependence across the nest is not known.
fn has_recurrence(inner: &For) -> bool {
    let is_claimed = |memory| inner.info.claims.iter().any(|claim| claim.memory == Some(memory));
    let accesses = |memory| inner.body.all_ops().filter(|op| op.memory() == Some(memory)).count();
    inner.body.all_ops().filter_map(Op::writes).any(|it| !is_claimed(it) && accesses(it) > 1)
}

/// Defines a value that the old loops defined. The optimiser removes a choice between equals.
fn define(value: Value, expr: Expr, out: &mut Emitter<'_>) {
    out.ops.push(Op::new(OpKind::Expr(expr), [value], out.origin));
}
