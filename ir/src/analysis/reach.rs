//! What a unit surely does, whatever its inputs, if it runs to its end.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Ranges;
use crate::{Bits, Block, For, OpKind, StreamId, Unit, UnitId, Value, eval};

/// Found by following the first iteration of each loop, and no branch.
#[derive(Default)]
pub(crate) struct Reach {
    /// A lower bound on the iterations of each loop's first visit, by the loop's count.
    pub(crate) trips: FxHashMap<Value, u128>,
    pub(crate) started: Vec<UnitId>,
    /// The streams of blocking `get`s.
    pub(crate) awaited: Vec<StreamId>,
    first: SecondaryMap<Value, Option<Bits>>,
}

impl Reach {
    pub(crate) fn of(unit: &Unit, ranges: &Ranges) -> Self {
        let mut reach = Self::default();
        reach.block(&unit.body, unit, ranges);
        reach
    }

    fn block(&mut self, block: &Block, unit: &Unit, ranges: &Ranges) {
        for op in &block.ops {
            match &op.kind {
                OpKind::Expr(expr) if op.operands().iter().all(|&it| self.first[it].is_some()) => {
                    let operand =
                        |it| (self.first[it].as_ref().expect("just checked"), unit.ty(it));
                    let result = op.results[0];
                    self.first[result] = eval::evaluate(expr, unit.ty(result), operand).ok();
                }
                OpKind::For(it) => {
                    let trips = self.first_trips(it).or(ranges.min_trips(it)).unwrap_or(0);
                    if trips > 0 {
                        self.trips.insert(it.body.params[0], trips);
                        self.first[it.body.params[0]] = self.first[it.lower].clone();
                        self.block(&it.body, unit, ranges);
                    }
                }
                OpKind::While(it) => self.block(&it.before, unit, ranges),
                OpKind::Run(units) => self.started.extend(units),
                OpKind::Get { stream, blocking: true, .. } => self.awaited.push(*stream),
                _ => {}
            }
        }
    }

    fn first_trips(&self, it: &For) -> Option<u128> {
        let [lower, upper, step] =
            [it.lower, it.upper, it.step].map(|it| self.first[it].as_ref()?.to_i128(64));
        Some(((upper? - lower?).max(0) as u128).div_ceil(step.filter(|&step| step > 0)? as u128))
    }
}
