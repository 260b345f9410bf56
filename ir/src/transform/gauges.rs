//! The words in which instrumentation keeps what it measures.

use cranelift_entity::PrimaryMap;

use super::emitter::Emitter;
use super::tracing::element;
use crate::build::Build;
use crate::{
    Bits, Cast, Data, Design, Element, IntOp, Memory, MemoryId, OpKind, Origin, Port, Storage,
    Type, Value,
};

/// One element of a memory that only instrumentation uses.
#[derive(Clone, Copy, Debug)]
pub struct Gauge {
    pub(super) memory: MemoryId,
    pub(super) word: usize,
    pub(super) ty: Type,
}

/// Hands out gauges from new arguments, which follow the author's. As arguments they start afresh in each
/// call, also in one that is made again, and come back however it ends.
pub(super) struct Gauges<'a> {
    memories: &'a mut PrimaryMap<MemoryId, Memory>,
    arguments: &'a mut Vec<Port>,
    /// The memories that this one has made, one for each width.
    own: Vec<MemoryId>,
}

/// The arguments that a call of `design` takes after the author's.
pub fn blank_gauges(design: &Design) -> impl Iterator<Item = Data> {
    let memories = design.arguments.iter().map(|port| &design.memories[port.memory]);
    memories.filter(|it| it.is_gauge).map(|it| Data::zeros(it.ty, it.elements()))
}

impl Gauge {
    /// The gauge's contents in the `arguments` that a call of `design` has left.
    pub fn read(self, design: &Design, arguments: &[Data]) -> Bits {
        // Gauges are the last memories and the last arguments, in one order.
        let from_end = design.memories.len() - self.memory.as_u32() as usize;
        arguments[arguments.len() - from_end].get(self.word)
    }

    pub(super) fn load(self, out: &mut Emitter<'_>) -> Value {
        let at = out.constant(self.word as i128, Type::INDEX);
        out.value(OpKind::Load(element(self.memory, at)), self.ty)
    }

    pub(super) fn store(self, value: Value, out: &mut Emitter<'_>) {
        let at = out.constant(self.word as i128, Type::INDEX);
        out.effect(OpKind::Store(element(self.memory, at), value));
    }

    /// Stores what `change` makes of the contents, and returns that.
    pub(super) fn update(
        self,
        out: &mut Emitter<'_>,
        change: impl FnOnce(Value, &mut Emitter<'_>) -> Value,
    ) -> Value {
        let new = change(self.load(out), out);
        self.store(new, out);
        new
    }

    /// Adds one if the one-bit `condition` holds.
    pub(super) fn count(self, condition: Value, out: &mut Emitter<'_>) {
        let one = out.resize(condition, self.ty.width(), Cast::ExtU);
        self.update(out, |old, out| out.int(IntOp::Add, old, one));
    }
}

impl<'a> Gauges<'a> {
    /// Each unit takes its gauges from one of its own, so that they tie it to no other.
    pub(super) fn new(
        memories: &'a mut PrimaryMap<MemoryId, Memory>,
        arguments: &'a mut Vec<Port>,
    ) -> Self {
        Self { memories, arguments, own: Vec::new() }
    }

    pub(super) fn take(&mut self, width: u32) -> Gauge {
        let ty = Type::Int(width);
        let found = self.own.iter().copied().find(|&it| self.memories[it].ty == ty);
        let memory = found.unwrap_or_else(|| self.add_memory(width));
        let words = &mut self.memories[memory].shape[0];
        *words += 1;
        Gauge { memory, word: *words - 1, ty }
    }

    fn add_memory(&mut self, width: u32) -> MemoryId {
        let name = format!("gauges {}", self.memories.len());
        let origin = Origin { generated: true, ..Origin::default() };
        let plain = Memory::new(name, Type::Int(width), vec![0], Storage::Argument, origin);
        let memory = self.memories.push(Memory { is_gauge: true, ..plain });
        let element = Element::Int { width, signed: false };
        self.arguments.push(Port { memory, element, scalar: false, stream: false });
        self.own.push(memory);
        memory
    }
}
