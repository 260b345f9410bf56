//! The shadows of elements, which are kept in memories of the same shape.

use cranelift_entity::SecondaryMap;

use super::{Policy, Shadow, SourceKind, Taint, Tracker};
use crate::build::Build;
use crate::{
    Access, Block, Cast, CheckKind, Data, Design, For, LoopInfo, Memory, MemoryId, OpKind, Origin,
    Port, Storage, Type, Usage, Value,
};

/// What is kept beside a memory.
#[derive(Clone, Copy, Default)]
pub(super) enum Companion {
    /// The memory's elements are always defined.
    #[default]
    None,
    /// One bit for each element says that it has been written, with a defined value.
    Flags(MemoryId),
    /// The poison is kept inverted for a memory that starts undefined, as a declaration zeroes it.
    Shadows { poison: MemoryId, origins: Option<MemoryId> },
}

/// Adds them to the design.
pub(super) fn companions(
    design: &mut Design,
    policy: &Policy,
    taint: &Taint,
) -> SecondaryMap<MemoryId, Companion> {
    let mut all = SecondaryMap::new();
    for id in design.memories.keys() {
        let poison_type = policy.poison_type(design.memories[id].ty);
        let mut add = |ty: Type, role: &str| {
            let memory = &design.memories[id];
            let storage = match &memory.storage {
                Storage::Global { symbol, .. } => Storage::Global {
                    symbol: format!("{symbol} {role}"),
                    initial: Data::zeros(ty, memory.elements()),
                    constant: false,
                    stateful: false,
                },
                _ => Storage::Local,
            };
            let companion = Memory { storage, ..like(memory, ty) };
            design.memories.push(companion)
        };
        if taint.memories.contains(id) {
            let poison = add(poison_type, "poison");
            let origins = taint.origin.map(|ty| add(ty, "origins"));
            all[id] = Companion::Shadows { poison, origins };
        } else if policy.unwritten.contains(id) {
            all[id] = Companion::Flags(add(Type::BOOL, "flags"));
        }
    }
    all
}

/// A local of the same shape. It has the same partition, which decides whether an access may pass a dimension.
pub(super) fn like(memory: &Memory, ty: Type) -> Memory {
    let origin = Origin { generated: true, ..memory.origin };
    let plain = Memory::new(memory.name.clone(), ty, memory.shape.clone(), Storage::Local, origin);
    Memory { partition: memory.partition.clone(), ..plain }
}

impl Companion {
    pub(super) fn exists(self) -> bool {
        !matches!(self, Self::None)
    }
}

impl Tracker<'_> {
    /// Arguments start defined, and they and the results must end so.
    pub(super) fn boundary(&mut self, body: &mut Block, arguments: &[Port], results: &[Port]) {
        self.out.origin = Origin::generated(self.out.unit.position);
        arguments.iter().for_each(|port| self.declare_companions(port.memory));
        self.out.ops.append(&mut body.ops);
        for memory in arguments.iter().chain(results).map(|port| port.memory) {
            if self.companions[memory].exists() {
                self.out.origin = Origin::generated(self.memories[memory].origin.position);
                self.for_each_element(memory, |this, element| {
                    let shadow = this.load_shadow(element);
                    this.fail_if_undefined(shadow, CheckKind::Use(Usage::Output(memory)));
                });
            }
        }
        body.ops = std::mem::take(&mut self.out.ops);
    }

    pub(super) fn declare_companions(&mut self, memory: MemoryId) {
        let all = match self.companions[memory] {
            Companion::None => [None, None],
            Companion::Flags(flags) => [Some(flags), None],
            Companion::Shadows { poison, origins } => [Some(poison), origins],
        };
        all.into_iter().flatten().for_each(|it| self.out.effect(OpKind::Declare(it)));
    }

    pub(super) fn load_shadow(&mut self, access: Access) -> Option<Shadow> {
        match self.companions[access.memory] {
            Companion::None => None,
            Companion::Flags(flags) => {
                let is_written = self.load(flags, &access);
                let poison = self.out.not(is_written);
                let width = self.policy.poison_type(self.memories[access.memory].ty).width();
                Some(Shadow { poison: self.out.resize(poison, width, Cast::ExtS), origin: None })
            }
            Companion::Shadows { poison, origins } => {
                let poison = self.load(poison, &access);
                let origin = origins.map(|origins| self.load(origins, &access));
                if !self.policy.unwritten.contains(access.memory) {
                    return Some(Shadow { poison, origin });
                }
                let kind = SourceKind::Unwritten(access.memory, access.subscripts.len());
                let origin = self.or_arises(origin, kind, &access.subscripts);
                Some(Shadow { poison: self.out.not(poison), origin })
            }
        }
    }

    pub(super) fn store_shadow(&mut self, access: Access, shadow: Option<Shadow>) {
        let companion = self.companions[access.memory];
        let Companion::Shadows { poison, origins } = companion else {
            self.fail_if_undefined(shadow, CheckKind::Escape);
            if let Companion::Flags(flags) = companion {
                let set = self.out.bit(true);
                self.store(flags, &access, set);
            }
            return;
        };
        let mut shadow = self.or_defined(shadow, self.memories[access.memory].ty);
        if self.policy.unwritten.contains(access.memory) {
            shadow.poison = self.out.not(shadow.poison);
        }
        self.store(poison, &access, shadow.poison);
        if let Some((origins, origin)) = origins.zip(shadow.origin) {
            self.store(origins, &access, origin);
        }
    }

    /// Leaves the element as it is if any bit of `value` is undefined.
    pub(super) fn store_if_defined(&mut self, access: &Access, mut value: Value) {
        if let Some(Shadow { poison, .. }) = self.shadows[value] {
            let (is_undefined, old) = (self.nonzero(poison), self.load(access.memory, access));
            value = self.out.select(is_undefined, old, value);
        }
        self.store(access.memory, access, value);
    }

    /// Loads the element of `memory` that is in the place of another's.
    pub(super) fn load(&mut self, memory: MemoryId, place: &Access) -> Value {
        self.out.value(OpKind::Load(Access { memory, ..place.clone() }), self.memories[memory].ty)
    }

    pub(super) fn store(&mut self, memory: MemoryId, place: &Access, value: Value) {
        self.out.effect(OpKind::Store(Access { memory, ..place.clone() }, value));
    }

    pub(super) fn for_each_element(
        &mut self,
        memory: MemoryId,
        body: impl FnOnce(&mut Self, Access),
    ) {
        if self.memories[memory].shape.is_empty() {
            return body(self, Access { memory, subscripts: Default::default(), affine: true });
        }
        let bounds = [0, self.memories[memory].elements() as i128, 1];
        let [lower, upper, step] = bounds.map(|bound| self.out.constant(bound, Type::INDEX));
        let count = self.out.unit.new_value(Type::INDEX);
        let outer = std::mem::take(&mut self.out.ops);
        body(self, Access { memory, subscripts: [count][..].into(), affine: true });
        let ops = std::mem::replace(&mut self.out.ops, outer);
        let body = Block { params: vec![count], ops, yields: Vec::new() };
        let (initial, info) = (Vec::new(), LoopInfo::default());
        let it = For { lower, upper, step, initial, body, affine: true, info };
        self.out.effect(OpKind::For(Box::new(it)));
    }
}
