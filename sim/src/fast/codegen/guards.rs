//! Finds the streams that a branch or a `while` on `empty` or `full` shows to be ready.
//!
//! Only this unit can make such an end unready. So its next `get` or `put` there cannot wait, and is no place to
//! resume.

use allo_sim_ir::{Expr, IntOp, Op, OpKind, StreamId, Value};
use smallvec::SmallVec;

use super::UnitEmitter;
use crate::network::End;

/// How far before a branch its condition is looked for.
pub(super) const LOOK_BACK: usize = 12;

pub(super) type ReadyEnds = SmallVec<[(StreamId, End); 2]>;

impl UnitEmitter<'_> {
    /// The ends that are ready if `condition` is true, and those that are if it is false. `before` are the
    /// operations before the branch, in its block.
    pub(super) fn shown_ready(&self, condition: Value, before: &[Op]) -> [ReadyEnds; 2] {
        if self.activity.is_none() || self.plan.observed {
            return Default::default();
        }
        [true, false].map(|holds| {
            let (mut known, mut ready) = (vec![(condition, holds)], ReadyEnds::new());
            for op in before.iter().rev().take(LOOK_BACK) {
                let bit = known.iter().find(|it| op.results.contains(&it.0)).map(|it| it.1);
                match (&op.kind, bit) {
                    (&OpKind::Empty(stream), Some(false)) => ready.push((stream, End::Consumer)),
                    (&OpKind::Full(stream), Some(false)) => ready.push((stream, End::Producer)),
                    (&OpKind::Expr(Expr::Int(IntOp::And, a, b)), Some(bit @ true))
                    | (&OpKind::Expr(Expr::Int(IntOp::Or, a, b)), Some(bit @ false)) => {
                        known.extend([(a, bit), (b, bit)]);
                    }
                    (&OpKind::Expr(Expr::Int(IntOp::Xor, a, b)), Some(bit))
                        if self.ranges.is_nonzero(b) =>
                    {
                        known.push((a, !bit));
                    }
                    (OpKind::Expr(_) | OpKind::Load(_) | OpKind::Store(..), _) => {}
                    (OpKind::Empty(_) | OpKind::Full(_), _) => {}
                    _ => break,
                }
            }
            ready
        })
    }
}
