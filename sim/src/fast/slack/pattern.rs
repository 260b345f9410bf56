//! The order of a unit's stream operations, where no data can change it.
//!
//! A branch or a bound may depend on the counts of loops, as at the border of an image. Such a loop is halved
//! until the ranges of its parts decide those.

use std::collections::BTreeSet;

use allo_sim_ir::analysis::{Range, Ranges};
use allo_sim_ir::{Bits, Block, Expr, For, IntOp, Op, OpKind, StreamId, Unit, UnitId, Value, eval};
use rustc_hash::FxHashMap;

use super::{Edge, ProofBudget, SlackProver};
use crate::retime::{Channel, Pattern, Patterns};

/// What an operation costs here, in the solver's work.
const COST: u64 = 4;

/// Finds a unit's pattern of moves on `edges`, and ignores its other streams.
struct PatternFinder<'a> {
    unit: &'a Unit,
    edges: &'a FxHashMap<StreamId, usize>,
    /// They hold for the iterations that are being looked at.
    ranges: &'a mut Ranges,
    patterns: &'a mut Patterns,
    budget: &'a mut ProofBudget,
}

impl SlackProver<'_> {
    /// Whether each unit of `block` can make all its moves at the declared depths.
    pub(super) fn keeps_going(&mut self, block: &[Edge]) -> Option<bool> {
        let edges = block.iter().enumerate().map(|(index, edge)| (edge.stream, index)).collect();
        let units = Vec::from_iter(BTreeSet::from_iter(block.iter().flat_map(|edge| edge.ends)));
        let mut patterns = Patterns::default();
        let find_pattern = |&id: &UnitId| {
            let (unit, budget) = (&self.plan.design.units[id], &mut self.budget);
            let ranges = self.ranges.entry(id).or_insert_with(|| Ranges::of(unit));
            PatternFinder { unit, edges: &edges, ranges, patterns: &mut patterns, budget }
                .block(&unit.body)
        };
        let found = units.iter().map(find_pattern).collect::<Option<_>>()?;
        let channel = |edge: &Edge| {
            let [producer, consumer] = edge.ends.map(|end| units.partition_point(|&it| it < end));
            Channel { producer, consumer, depth: self.plan.depths[edge.stream] }
        };
        let channels = Vec::from_iter(block.iter().map(channel));
        Some(patterns.are_live(found, &channels, &mut self.budget.0))
    }
}

impl PatternFinder<'_> {
    fn block(&mut self, block: &Block) -> Option<Pattern> {
        block.ops.iter().try_fold(Pattern::default(), |pattern, op| pattern.then(self.op(op)?))
    }

    fn op(&mut self, op: &Op) -> Option<Pattern> {
        self.budget.spend(COST)?;
        self.ranges.learn(op, self.unit);
        match &op.kind {
            OpKind::Expr(expr) => {
                if let Some(range) = self.sharper(expr, op.results[0]) {
                    self.ranges.assume(op.results[0], range);
                }
                Some(Pattern::default())
            }
            OpKind::For(it) => {
                let trips = self.ranges.trips(it);
                let whole = self.block(&it.body).and_then(|body| self.patterns.repeat(body, trips));
                match trips.and_then(|it| i128::try_from(it).ok()) {
                    Some(trips @ 2..) if !whole.as_ref().is_some_and(Pattern::is_exact) => {
                        self.in_parts(it, trips).or(whole)
                    }
                    _ => whole,
                }
            }
            OpKind::While(it) => {
                self.block(&it.before).filter(Pattern::is_empty)?;
                let body = self.block(&it.after)?;
                self.patterns.repeat(body, None)
            }
            OpKind::If { condition, then, otherwise } => match self.ranges.constant(*condition) {
                Some(bit) => self.block(if bit == 0 { otherwise } else { then }),
                None => match [self.block(then)?, self.block(otherwise)?] {
                    [a, b] if a == b => Some(a),
                    [empty, only] | [only, empty] if empty.is_empty() => {
                        self.patterns.repeat(only, None)
                    }
                    _ => None,
                },
            },
            kind => Some(match op.stream().and_then(|stream| self.edges.get(&stream)) {
                Some(&edge) => self.patterns.single(edge, matches!(kind, OpKind::Put { .. })),
                None => Pattern::default(),
            }),
        }
    }

    /// The exact pattern of a loop with constant bounds. A part is twice as long as the one before it, or is
    /// halved until its iterations are alike.
    fn in_parts(&mut self, it: &For, trips: i128) -> Option<Pattern> {
        let (lower, step) = (self.ranges.constant(it.lower)?, self.ranges.constant(it.step)?);
        let (mut pattern, mut done, mut length) = (Pattern::default(), 0, 1);
        while done < trips {
            length = length.min(trips - done);
            let (min, max) = (lower + done * step, lower + (done + length - 1) * step);
            self.ranges.assume(it.body.params[0], Range { min, max });
            match self.block(&it.body).filter(Pattern::is_exact) {
                Some(body) => {
                    pattern = pattern.then(self.patterns.repeat(body, Some(length as u128))?)?;
                    (done, length) = (done + length, 2 * length);
                }
                None if length > 1 => length /= 2,
                None => return None,
            }
        }
        Some(pattern)
    }

    /// What [`Ranges`] leaves open, and a condition needs.
    fn sharper(&self, expr: &Expr, result: Value) -> Option<Range> {
        let (ranges, ty) = (&*self.ranges, self.unit.ty(result));
        let number = match *expr {
            Expr::Const(_) => return None,
            Expr::Compare(predicate, a, b) if let Some(holds) = ranges.decide(predicate, a, b) => {
                -i128::from(holds)
            }
            Expr::Select(condition, a, b) => {
                return ranges.get(if ranges.constant(condition)? == 0 { b } else { a });
            }
            Expr::Int(IntOp::Or, a, b)
                if [a, b].iter().any(|&it| ranges.constant(it) == Some(-1)) =>
            {
                -1
            }
            _ => {
                let bits = |value: Value| {
                    let ty = self.unit.ty(value);
                    Some((value, Bits::from_signed(ranges.constant(value)?, ty.width()), ty))
                };
                ranges.get(result)?;
                let known: Vec<_> = expr.operands().into_iter().map(bits).collect::<Option<_>>()?;
                let operand = |value: Value| {
                    let (_, bits, ty) = known.iter().find(|it| it.0 == value).expect("an operand");
                    (bits, *ty)
                };
                eval::evaluate(expr, ty, operand).ok()?.to_i128(ty.width())?
            }
        };
        Some(Range { min: number, max: number })
    }
}
