//! Which values can change which others, by data or by control, in one unit or across several.

use cranelift_entity::EntityRef;

use super::slice::{FirstFacts, Slice};
use super::{Implications, carried};
use crate::{Block, Design, OpKind, Target, UnitId, Value};

impl Slice {
    /// All that the contents of `targets` may depend on.
    pub fn of_causes(design: &Design, targets: &[Target]) -> Self {
        Self::solve(design, |id, unit, first, rules| {
            for &target in targets.iter().filter(|_| id == Design::TOP) {
                rules.implies(Implications::TRUE, first.target(target));
            }
            Influence { first, rules, is_forward: false }.block(&unit.body, None);
        })
    }

    /// All that may depend on `values`.
    pub fn of_effects(design: &Design, values: &[(UnitId, Value)]) -> Self {
        Self::solve(design, |id, unit, first, rules| {
            for &(_, value) in values.iter().filter(|(unit, _)| *unit == id) {
                rules.implies(Implications::TRUE, first.value(value));
            }
            Influence { first, rules, is_forward: true }.block(&unit.body, None);
        })
    }
}

impl FirstFacts {
    fn value(&self, value: Value) -> usize {
        self.values + value.index()
    }

    fn target(&self, target: Target) -> usize {
        match target {
            Target::Memory(memory) => self.memories + memory.index(),
            Target::Stream(stream) => self.streams + stream.index(),
        }
    }
}

struct Influence<'a> {
    first: FirstFacts,
    rules: &'a mut Implications,
    /// True if the slice goes from causes to effects.
    is_forward: bool,
}

impl Influence<'_> {
    /// `control` is the fact that stands for whatever decides how often this block runs.
    fn block(&mut self, block: &Block, control: Option<usize>) {
        for op in &block.ops {
            carried(op, |to, from| self.flow(self.first.value(from), self.first.value(to)));
            let (mut operands, mut results) = (op.operands(), op.results.clone());
            let (mut read, mut written) = (op.reads().map(Target::Memory), None);
            match &op.kind {
                OpKind::Put { stream, .. } => written = Some(Target::Stream(*stream)),
                OpKind::Get { stream, .. } => read = Some(Target::Stream(*stream)),
                OpKind::For(it) => {
                    operands.truncate(3);
                    results.push(it.body.params[0]);
                }
                OpKind::While(it) => operands = it.before.yields[..1].into(),
                _ => {}
            }
            let written = written.or(op.writes().map(Target::Memory));
            let here = self.rules.facts(1);
            for operand in operands {
                self.flow(self.first.value(operand), here);
            }
            let is_pure = matches!(op.kind, OpKind::Expr(_) | OpKind::Load(_));
            let read = read.map(|target| self.first.target(target));
            for cause in read.into_iter().chain(control.filter(|_| !is_pure)) {
                self.flow(cause, here);
            }
            for result in results {
                self.flow(here, self.first.value(result));
            }
            if let Some(target) = written {
                self.flow(here, self.first.target(target));
            }
            op.blocks().into_iter().for_each(|inner| self.block(inner, Some(here)));
        }
    }

    fn flow(&mut self, cause: usize, effect: usize) {
        if self.is_forward {
            self.rules.implies(cause, effect);
        } else {
            self.rules.implies(effect, cause);
        }
    }
}
