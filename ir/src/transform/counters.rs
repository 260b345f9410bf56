//! Instrumentation that counts how often each mark is passed.
//!
//! Marks share a gauge only if nothing between them can wait or fault, so the counts are also right in a
//! call that stops halfway.

use cranelift_entity::EntitySet;

use super::emitter::Emitter;
use super::gauges::{Gauge, Gauges};
use crate::{Block, Design, Expr, Op, OpKind, Value};

#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub mark: usize,
    pub gauge: Gauge,
}

/// Replaces each mark with a count of the times that its first operand is true.
pub fn add_counters(design: &mut Design) -> Vec<Counter> {
    let mut counters = Vec::new();
    for unit in design.units.values_mut() {
        let gauges = Gauges::new(&mut design.memories, &mut design.arguments);
        let mut counting = Counting { gauges, counters: &mut counters, truths: EntitySet::new() };
        let mut body = std::mem::take(&mut unit.body);
        counting.block(&mut body, &mut Emitter::new(unit));
        unit.body = body;
    }
    counters
}

struct Counting<'a> {
    gauges: Gauges<'a>,
    counters: &'a mut Vec<Counter>,
    /// The constants that are not zero.
    truths: EntitySet<Value>,
}

impl Counting<'_> {
    fn block(&mut self, block: &mut Block, out: &mut Emitter<'_>) {
        let outer = std::mem::take(&mut out.ops);
        let mut shared = None;
        for mut op in std::mem::take(&mut block.ops) {
            out.origin = op.origin;
            if let Some((mark, condition, _)) = op.mark() {
                let gauge = if self.truths.contains(condition) {
                    *shared.get_or_insert_with(|| self.count(condition, out))
                } else {
                    self.count(condition, out)
                };
                self.counters.push(Counter { mark, gauge });
                continue;
            }
            if matches!(&op.kind, OpKind::Expr(Expr::Const(bits)) if !bits.is_zero()) {
                self.truths.insert(op.results[0]);
            }
            if may_stop(&op) {
                shared = None;
            }
            op.blocks_mut().into_iter().for_each(|inner| self.block(inner, out));
            out.ops.push(op);
        }
        block.ops = std::mem::replace(&mut out.ops, outer);
    }

    fn count(&mut self, condition: Value, out: &mut Emitter<'_>) -> Gauge {
        let gauge = self.gauges.take(64);
        gauge.count(condition, out);
        gauge
    }
}

fn may_stop(op: &Op) -> bool {
    match &op.kind {
        OpKind::Expr(expr) => expr.divisor().is_some(),
        OpKind::Load(access) | OpKind::Store(access, _) => !access.subscripts.is_empty(),
        OpKind::Declare(_) | OpKind::Open(_) => false,
        _ => true,
    }
}
