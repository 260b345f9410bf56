//! Hands the pin of an operation on to the nodes that carry it out.
//!
//! A pinned load or store is always made, even if it is redundant. Of the copies that unrolling
//! makes, the first is in the pin's stage, and the others are there or later.

use allo_sim_ir::{Op, OpKind, Value};

use super::Segmenter;
use crate::library::operator;
use crate::{Action, Pin};

impl Segmenter<'_> {
    /// `op` has made the nodes from `first` on. An access is pinned in each of its banks, and an
    /// expression at its first operator. What works out an address stays free.
    pub(super) fn pin(&mut self, op: &Op, first: usize) {
        if !op.blocks().is_empty() || op.origin.stage.is_none() && !self.context.drafting {
            return;
        }
        let segment = &mut self.cut.segments[self.current];
        let graph = &segment.operations;
        let mut made = (first..graph.nodes.len()).map(|index| Value::from_u32(index as u32));
        let is_work = |it: Action| it.bank().is_some() || matches!(it, Action::Stream { .. });
        let acts = |&node: &Value| graph.as_leaf(node).is_some_and(|it| is_work(it.action));
        let nodes: Vec<Value> = match op.kind {
            OpKind::Expr(_) => made.find(|&it| operator(graph, it).is_some()).into_iter().collect(),
            _ => made.filter(acts).collect(),
        };
        if let Some(stage) = op.origin.stage {
            let exact = match segment.is_given() {
                true => !self.context.drafting,
                false => self.pinned.insert(op.origin.position),
            };
            nodes.iter().for_each(|&node| segment.pins[node] = Some(Pin { stage, exact }));
        }
        if self.context.drafting {
            self.cut.op_map.nodes.insert(op, (self.current, nodes));
        }
    }
}
