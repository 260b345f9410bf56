//! Makes a design fault where uninitialised data reaches a branch, an address, a divisor or an output.
//!
//! As in MemorySanitizer (Stepanov and Serebryany), each value and each element has a shadow, with a
//! bit set for each of its own bits that is undefined, and the number of the memory to blame. Loading,
//! storing and sending such data is no fault. The result is an ordinary design, so every engine
//! runs it alike.

pub use tokens::split_token;

mod propagate;
mod tokens;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::emitter::Emitter;
use crate::analysis::Netlist;
use crate::{
    Access, Block, Cast, Data, Design, For, IntOp, LoopInfo, Memory, MemoryId, Op, OpKind, Origin,
    Port, Storage, Stream, StreamId, Type, Usage, Value,
};

/// What starts undefined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undefined {
    AllLocals,
    /// This local stands for a wrong value, so sending it is a fault too.
    Only(MemoryId),
}

/// Existing units, memories and streams keep their numbers.
/// Tokens grow to carry their shadows, which [`split_token`] takes off again.
pub fn track_uninitialised(design: &mut Design, undefined: Undefined) {
    let netlist = Netlist::of(design);
    let mut shadow_memories = SecondaryMap::new();
    for id in design.memories.keys() {
        let memory = &design.memories[id];
        if memory.storage == Storage::Local || !netlist.memories[id].writers.is_empty() {
            let ty = packed(memory.ty);
            let storage = match &memory.storage {
                Storage::Global { symbol, .. } => Storage::Global {
                    symbol: format!("{symbol} shadow"),
                    initial: Data::zeros(ty, memory.elements()),
                    constant: false,
                    stateful: false,
                },
                _ => Storage::Local,
            };
            let shadow = companion(memory, ty, storage);
            shadow_memories[id] = Some(design.memories.push(shadow));
        }
    }
    for (id, unit) in &mut design.units {
        let mut body = std::mem::take(&mut unit.body);
        let mut tracker = Tracker {
            out: Emitter::new(unit),
            memories: &mut design.memories,
            streams: &design.streams,
            shadow_memories: &shadow_memories,
            shadows: SecondaryMap::new(),
            undefined,
        };
        tracker.block(&mut body, 0);
        if id == Design::TOP {
            tracker.boundary(&mut body, &design.arguments, &design.results);
        }
        unit.body = body;
    }
    for stream in design.streams.values_mut() {
        stream.ty = tokens::widened(stream.ty);
    }
}

const SOURCE: Type = Type::Int(32);

#[derive(Clone, Copy)]
struct Shadow {
    /// An integer as wide as the value.
    poison: Value,
    source: Value,
}

/// The type that holds a whole shadow: the poison above the source.
fn packed(ty: Type) -> Type {
    Type::Int(ty.width() + SOURCE.width())
}

fn companion(of: &Memory, ty: Type, storage: Storage) -> Memory {
    let (name, shape, origin) =
        (of.name.clone(), of.shape.clone(), Origin { generated: true, ..of.origin });
    Memory { name, ty, shape, unsigned: true, storage, partition: Vec::new(), origin }
}

struct Tracker<'a> {
    out: Emitter<'a>,
    memories: &'a mut PrimaryMap<MemoryId, Memory>,
    streams: &'a PrimaryMap<StreamId, Stream>,
    /// A memory without one is always defined.
    shadow_memories: &'a SecondaryMap<MemoryId, Option<MemoryId>>,
    /// A value without one is always defined.
    shadows: SecondaryMap<Value, Option<Shadow>>,
    undefined: Undefined,
}

impl Tracker<'_> {
    /// The first `conditions` yields decide a branch; the others are handed on with their shadows.
    fn block(&mut self, block: &mut Block, conditions: usize) {
        let outer = std::mem::take(&mut self.out.ops);
        std::mem::take(&mut block.ops).into_iter().for_each(|op| self.op(op));
        self.check(&block.yields[..conditions], Usage::Branch);
        let shadows = self.send(&block.yields[conditions..]);
        block.yields.extend(shadows);
        block.ops = std::mem::replace(&mut self.out.ops, outer);
    }

    fn op(&mut self, mut op: Op) {
        self.out.origin = Origin { generated: true, ..op.origin };
        match &mut op.kind {
            OpKind::Expr(expr) => {
                self.check(expr.divisor().as_slice(), Usage::Divisor);
                self.shadows[op.results[0]] = self.propagate(expr, self.out.unit.ty(op.results[0]));
            }
            &mut OpKind::Declare(memory) => self.poison_all(memory),
            OpKind::Load(access) | OpKind::Store(access, _) => {
                let access = access.clone();
                self.check(&access.subscripts, Usage::Address(access.memory));
                // The author's access goes first, so that it is the one to fault.
                self.out.ops.push(op.clone());
                return match op.kind {
                    OpKind::Store(_, value) => self.store_shadow(access, self.shadows[value]),
                    _ => self.shadows[op.results[0]] = self.load_shadow(access),
                };
            }
            OpKind::Assert { condition, .. } => self.check(&[*condition], Usage::Branch),
            OpKind::Put { .. } => self.pack_token(&mut op),
            OpKind::Get { .. } => return self.unpack_token(op),
            OpKind::If { condition, then, otherwise } => {
                self.check(&[*condition], Usage::Branch);
                self.block(then, 0);
                self.block(otherwise, 0);
            }
            OpKind::For(it) => {
                self.check(&[it.lower, it.upper, it.step], Usage::Branch);
                it.initial.extend(self.send(&it.initial));
                it.body.params.extend(self.receive(&it.body.params[1..]));
                self.block(&mut it.body, 0);
            }
            OpKind::While(it) => {
                it.initial.extend(self.send(&it.initial));
                for (block, conditions) in [(&mut it.before, 1), (&mut it.after, 0)] {
                    block.params.extend(self.receive(&block.params));
                    self.block(block, conditions);
                }
            }
            _ => {}
        }
        if !op.blocks().is_empty() {
            op.results.extend(self.receive(&op.results));
        }
        self.out.ops.push(op);
    }

    /// Arguments start defined, and they and the results must end so.
    fn boundary(&mut self, body: &mut Block, arguments: &[Port], results: &[Port]) {
        self.out.origin = Origin::generated(self.out.unit.position);
        for shadow in arguments.iter().filter_map(|port| self.shadow_memories[port.memory]) {
            self.out.effect(OpKind::Declare(shadow));
        }
        self.out.ops.append(&mut body.ops);
        for memory in arguments.iter().chain(results).map(|port| port.memory) {
            if self.shadow_memories[memory].is_some() {
                self.for_each_element(memory, |this, element| {
                    let shadow = this.load_shadow(element);
                    this.check_shadow(shadow, Usage::Output(memory));
                });
            }
        }
        body.ops = std::mem::take(&mut self.out.ops);
    }

    fn check(&mut self, values: &[Value], usage: Usage) {
        values.iter().for_each(|&value| self.check_shadow(self.shadows[value], usage));
    }

    fn check_shadow(&mut self, shadow: Option<Shadow>, usage: Usage) {
        if let Some(Shadow { poison, source }) = shadow {
            self.out.effect(OpKind::CheckInitialised { poison, source, usage });
        }
    }

    fn or_defined(&mut self, shadow: Option<Shadow>, ty: Type) -> Shadow {
        let mut zero = |ty: Type| self.out.constant(0, ty);
        shadow
            .unwrap_or_else(|| Shadow { poison: zero(Type::Int(ty.width())), source: zero(SOURCE) })
    }

    fn shadow(&mut self, value: Value) -> Shadow {
        self.or_defined(self.shadows[value], self.out.unit.ty(value))
    }

    /// The shadows of `values`, as further operands or yields.
    fn send(&mut self, values: &[Value]) -> Vec<Value> {
        values
            .iter()
            .map(|&value| self.shadow(value))
            .flat_map(|shadow| [shadow.poison, shadow.source])
            .collect()
    }

    /// New shadows for `values`, as further parameters or results.
    fn receive(&mut self, values: &[Value]) -> Vec<Value> {
        let unit = &mut *self.out.unit;
        for &value in values {
            let poison = unit.new_value(Type::Int(unit.ty(value).width()));
            self.shadows[value] = Some(Shadow { poison, source: unit.new_value(SOURCE) });
        }
        self.send(values)
    }

    fn poison_all(&mut self, memory: MemoryId) {
        let Some(shadow) = self.shadow_memories[memory] else { return };
        self.out.effect(OpKind::Declare(shadow));
        if ![Undefined::AllLocals, Undefined::Only(memory)].contains(&self.undefined) {
            return;
        }
        let poison = self.out.constant(-1, Type::Int(self.memories[memory].ty.width()));
        let source = self.out.constant(memory.index() as i128, SOURCE);
        self.for_each_element(memory, |this, element| {
            this.store_shadow(element, Some(Shadow { poison, source }))
        });
    }

    fn load_shadow(&mut self, access: Access) -> Option<Shadow> {
        let memory = self.shadow_memories[access.memory]?;
        let whole =
            self.out.value(OpKind::Load(Access { memory, ..access }), self.memories[memory].ty);
        let (poison, source) = self.split(whole, SOURCE.width());
        Some(Shadow { poison, source })
    }

    fn store_shadow(&mut self, access: Access, shadow: Option<Shadow>) {
        let Some(memory) = self.shadow_memories[access.memory] else { return };
        let shadow = self.or_defined(shadow, self.memories[access.memory].ty);
        let whole = self.join(shadow.poison, shadow.source);
        self.out.effect(OpKind::Store(Access { memory, ..access }, whole));
    }

    fn for_each_element(&mut self, memory: MemoryId, body: impl FnOnce(&mut Self, Access)) {
        if self.memories[memory].shape.is_empty() {
            return body(self, Access { memory, subscripts: Default::default(), affine: true });
        }
        let bounds = [0, self.memories[memory].elements() as i128, 1];
        let [lower, upper, step] = bounds.map(|bound| self.out.constant(bound, Type::INDEX));
        let count = self.out.unit.new_value(Type::INDEX);
        let outer = std::mem::take(&mut self.out.ops);
        body(self, Access { memory, subscripts: [count][..].into(), affine: true });
        let body = Block {
            params: vec![count],
            ops: std::mem::replace(&mut self.out.ops, outer),
            yields: Vec::new(),
        };
        let it = For {
            lower,
            upper,
            step,
            initial: Vec::new(),
            body,
            affine: true,
            info: LoopInfo::default(),
        };
        self.out.effect(OpKind::For(Box::new(it)));
    }

    fn join(&mut self, high: Value, low: Value) -> Value {
        let low_width = self.out.unit.ty(low).width();
        let width = self.out.unit.ty(high).width() + low_width;
        let [high, low] = [high, low].map(|half| self.out.resize(half, width, Cast::ExtU));
        let amount = self.out.constant(low_width.into(), Type::Int(width));
        let high = self.out.int(IntOp::Shl, high, amount);
        self.out.int(IntOp::Or, high, low)
    }

    fn split(&mut self, whole: Value, low_width: u32) -> (Value, Value) {
        let ty = self.out.unit.ty(whole);
        let amount = self.out.constant(low_width.into(), ty);
        let high = self.out.int(IntOp::ShrU, whole, amount);
        (
            self.out.resize(high, ty.width() - low_width, Cast::ExtU),
            self.out.resize(whole, low_width, Cast::ExtU),
        )
    }
}
