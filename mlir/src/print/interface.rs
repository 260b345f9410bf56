//! The name and the parameters of each unit's function.

use allo_sim_ir::{Binding, Design, Op, OpKind, Storage, Target, UnitId};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

pub(super) struct Interfaces {
    pub symbols: SecondaryMap<UnitId, String>,
    /// A unit's bindings, then whatever else a transform made it need from outside.
    pub params: SecondaryMap<UnitId, Vec<Binding>>,
}

impl Interfaces {
    pub(super) fn of(design: &Design) -> Self {
        let mut interfaces = Self { symbols: symbols(design), params: SecondaryMap::new() };
        let made: FxHashSet<Target> = design.all_ops().filter_map(Op::makes).collect();
        let storage = |target| match target {
            Target::Memory(memory) => &design.memories[memory].storage,
            Target::Stream(_) => &Storage::Local,
        };
        for (id, unit) in design.units.iter().rev() {
            let exists =
                |it: &&Binding| made.contains(&it.target) || *storage(it.target) != Storage::Local;
            let mut params: Vec<Binding> = unit.bindings.iter().filter(exists).cloned().collect();
            let mut known: FxHashSet<Target> = params.iter().map(|param| param.target).collect();
            unit.body.walk(&mut |op| {
                known.extend(op.makes());
                for target in interfaces.uses(op) {
                    if !matches!(storage(target), Storage::Global { .. }) && known.insert(target) {
                        params.push(Binding { target, name: None });
                    }
                }
            });
            interfaces.params[id] = params;
        }
        interfaces
    }

    /// The memories and streams that `op` touches, or hands to the units that it starts.
    pub(super) fn uses<'i>(&'i self, op: &'i Op) -> impl Iterator<Item = Target> + 'i {
        let children = if let OpKind::Run(children) = &op.kind { &children[..] } else { &[] };
        let passed =
            children.iter().flat_map(|&child| &self.params[child]).map(|param| param.target);
        passed.chain(op.memory().map(Target::Memory)).chain(op.stream().map(Target::Stream))
    }
}

fn symbols(design: &Design) -> SecondaryMap<UnitId, String> {
    let globals = design.memories.values().filter_map(|memory| match &memory.storage {
        Storage::Global { symbol, .. } => Some(symbol.clone()),
        _ => None,
    });
    let (mut taken, mut symbols): (FxHashSet<String>, _) = (globals.collect(), SecondaryMap::new());
    for (id, unit) in &design.units {
        let mut symbol = unit.function.clone();
        while !taken.insert(symbol.clone()) {
            symbol += &format!("_{}", id.as_u32());
        }
        symbols[id] = symbol;
    }
    symbols
}
