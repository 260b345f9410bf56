//! What backward slices share: how values pass through control flow, and a closure over implications.

use crate::{Op, OpKind, Value};

/// Calls `flow(to, from)` for each value that a branch or loop hands on unchanged.
pub(crate) fn carried(op: &Op, mut flow: impl FnMut(Value, Value)) {
    let mut columns =
        |to: &[Value], from: &[Value]| to.iter().zip(from).for_each(|(&to, &from)| flow(to, from));
    match &op.kind {
        OpKind::If { then, otherwise, .. } => {
            columns(&op.results, &then.yields);
            columns(&op.results, &otherwise.yields);
        }
        OpKind::For(it) => {
            columns(&it.body.params[1..], &it.initial);
            columns(&it.body.params[1..], &it.body.yields);
            columns(&op.results, &it.body.params[1..]);
        }
        OpKind::While(it) => {
            columns(&it.before.params, &it.initial);
            columns(&it.before.params, &it.after.yields);
            columns(&it.after.params, &it.before.yields[1..]);
            columns(&op.results, &it.before.yields[1..]);
        }
        _ => {}
    }
}

/// Numbered facts, and rules of the form "if this one holds, so does that".
pub(crate) struct Implications {
    facts: usize,
    rules: Vec<(u32, u32)>,
}

impl Implications {
    /// The fact that always holds.
    pub(crate) const TRUE: usize = 0;

    pub(crate) fn new() -> Self {
        Self { facts: 1, rules: Vec::new() }
    }

    /// Adds `count` facts and returns the number of the first.
    pub(crate) fn facts(&mut self, count: usize) -> usize {
        self.facts += count;
        self.facts - count
    }

    pub(crate) fn implies(&mut self, premise: usize, conclusion: usize) {
        self.rules.push((premise as u32, conclusion as u32));
    }

    /// Which facts follow from [`Self::TRUE`].
    pub(crate) fn solve(mut self) -> Vec<bool> {
        self.rules.sort_unstable();
        let mut holds = vec![false; self.facts];
        let mut pending = vec![Self::TRUE as u32];
        while let Some(fact) = pending.pop() {
            if !std::mem::replace(&mut holds[fact as usize], true) {
                let rules = &self.rules[self.rules.partition_point(|rule| rule.0 < fact)..];
                pending.extend(rules.iter().take_while(|rule| rule.0 == fact).map(|rule| rule.1));
            }
        }
        holds
    }
}
