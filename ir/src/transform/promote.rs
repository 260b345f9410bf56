//! Scalar promotion: a rank-0 memory that one unit keeps to itself becomes a chain of values.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::substitute;
use crate::analysis::set_of;
use crate::{Bits, Block, Design, Expr, Memory, MemoryId, Op, OpKind, Unit, Value, ValueInfo};

/// The scalars that are only loaded and stored, and only within the block that declares them.
pub(super) fn candidates(design: &Design) -> EntitySet<MemoryId> {
    fn scan(block: &Block, in_scope: &mut EntitySet<MemoryId>, escapes: &mut EntitySet<MemoryId>) {
        for op in &block.ops {
            if let OpKind::Declare(memory) = op.kind {
                in_scope.insert(memory);
            } else if let Some(memory) = op.memory()
                && (op.stream().is_some() || !in_scope.contains(memory))
            {
                escapes.insert(memory);
            }
            op.blocks().into_iter().for_each(|block| scan(block, in_scope, escapes));
        }
        for memory in block.ops.iter().filter_map(Op::declares) {
            in_scope.remove(memory);
        }
    }
    let mut escapes = set_of(design.results.iter().map(|port| port.memory));
    let mut in_scope = EntitySet::new();
    design.units.values().for_each(|unit| scan(&unit.body, &mut in_scope, &mut escapes));
    let is_scalar = |&id: &MemoryId| design.memories[id].shape.is_empty();
    set_of(design.memories.keys().filter(is_scalar).filter(|&id| !escapes.contains(id)))
}

pub(super) fn run(
    unit: &mut Unit,
    memories: &PrimaryMap<MemoryId, Memory>,
    promotable: &EntitySet<MemoryId>,
) {
    let values = &mut unit.values;
    let (contents, loaded) = Default::default();
    Promoter { values, memories, promotable, contents, loaded }.block(&mut unit.body);
}

struct Promoter<'a> {
    values: &'a mut PrimaryMap<Value, ValueInfo>,
    memories: &'a PrimaryMap<MemoryId, Memory>,
    promotable: &'a EntitySet<MemoryId>,
    /// What each promoted variable that has been declared holds now.
    contents: FxHashMap<MemoryId, Value>,
    /// What each removed load read.
    loaded: SecondaryMap<Value, Option<Value>>,
}

impl Promoter<'_> {
    fn block(&mut self, block: &mut Block) {
        block.ops.retain_mut(|op| self.keep(op));
        substitute(&mut block.yields, &self.loaded);
    }

    fn keep(&mut self, op: &mut Op) -> bool {
        substitute(op.operands_mut(), &self.loaded);
        match &op.kind {
            &OpKind::Declare(memory) if self.promotable.contains(memory) => {
                let zero = OpKind::Expr(Expr::Const(Bits::ZERO));
                *op = Op::new(zero, self.renew(&[memory]), op.origin);
            }
            OpKind::Load(access) if self.promotable.contains(access.memory) => {
                self.loaded[op.results[0]] = Some(self.contents[&access.memory]);
                return false;
            }
            OpKind::Store(access, value) if self.promotable.contains(access.memory) => {
                self.values[*value].variable.get_or_insert(access.memory);
                self.contents.insert(access.memory, *value);
                return false;
            }
            OpKind::If { .. } | OpKind::For(_) | OpKind::While(_) => self.carry_through(op),
            _ => {}
        }
        true
    }

    /// Makes a branch or loop carry each outer variable that it changes.
    fn carry_through(&mut self, op: &mut Op) {
        let mut changed = Vec::new();
        if !self.contents.is_empty() {
            let written = op.inner_ops().filter_map(Op::writes);
            changed.extend(written.filter(|it| self.contents.contains_key(it)));
        }
        changed.sort_unstable();
        changed.dedup();
        let on_entry = self.current(&changed);
        let mut is_loop = true;
        match &mut op.kind {
            OpKind::For(it) => it.initial.extend(&on_entry),
            OpKind::While(it) => it.initial.extend(&on_entry),
            _ => is_loop = false,
        }
        for block in op.blocks_mut() {
            if is_loop {
                block.params.extend(self.renew(&changed));
            } else {
                self.contents.extend(changed.iter().copied().zip(on_entry.iter().copied()));
            }
            self.block(block);
            block.yields.extend(self.current(&changed));
        }
        op.results.extend(self.renew(&changed));
    }

    fn current(&self, variables: &[MemoryId]) -> Vec<Value> {
        variables.iter().map(|memory| self.contents[memory]).collect()
    }

    /// Gives each variable a new value.
    fn renew(&mut self, variables: &[MemoryId]) -> Vec<Value> {
        for &id in variables {
            let Memory { ty, unsigned, .. } = self.memories[id];
            self.contents
                .insert(id, self.values.push(ValueInfo { ty, unsigned, variable: Some(id) }));
        }
        self.current(variables)
    }
}
