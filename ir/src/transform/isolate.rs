//! Makes a design of one unit, so that it can be tested alone.
//!
//! The unit keeps the units inside it, and those around it that call it in a loop or compute what it reads.
//! A new top runs that beside a source for each stream that enters, and a sink for each that leaves. The
//! arguments and the memories keep their numbers.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, PrimaryMap};

use super::Emitter;
use super::tracing::element;
use crate::analysis::Netlist;
use crate::build::Build;
use crate::{
    Access, Binding, Block, Code, Design, Diagnostic, Element, Failure, For, IntOp, LoopInfo,
    Memory, MemoryId, Name, Op, OpKind, Origin, Port, Position, Storage, StreamId, Target, Token,
    Type, Unit, UnitId, Value, quote,
};

/// The elements that a probed output has room for, so that the unit does not find it full.
const PROBED_ROOM: usize = 1 << 12;

/// The part of a design that runs when one unit is alone. Every list is in ascending order.
pub struct Part {
    units: Vec<UnitId>,
    streams: Vec<StreamId>,
    /// The streams that only the rest of the design puts on.
    pub inputs: Vec<StreamId>,
    /// The streams that only the rest of the design gets from.
    pub outputs: Vec<StreamId>,
    pub read: BTreeSet<MemoryId>,
    written: BTreeSet<MemoryId>,
    /// The memories that the part uses, and that the rest writes.
    pub written_by_rest: BTreeSet<MemoryId>,
}

impl Part {
    /// Refuses a unit that gets anything from the rest but tokens and the top's arguments.
    pub fn around(design: &Design, unit: UnitId) -> Result<Self, Failure> {
        let netlist = Netlist::of(design);
        let units = units_needed(design, &netlist, unit);
        let is_inside = |unit: &UnitId| units.contains(unit);
        let has_inside = |ends: &[(UnitId, Position)]| ends.iter().any(|end| is_inside(&end.0));
        let streams = design.streams.keys();
        let streams =
            Vec::from_iter(streams.filter(|&id| netlist.streams[id].users.iter().any(is_inside)));
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for &id in &streams {
            let ends = &netlist.streams[id];
            match (has_inside(&ends.producers), has_inside(&ends.consumers)) {
                (false, true) => inputs.push(id),
                (true, false) => outputs.push(id),
                _ => {}
            }
        }
        let memories = || units.iter().flat_map(|&unit| &netlist.units[unit].memories).copied();
        let read: BTreeSet<_> =
            memories().filter(|&id| netlist.memories[id].readers.iter().any(is_inside)).collect();
        let written =
            memories().filter(|&id| netlist.memories[id].writers.iter().any(is_inside)).collect();
        let written_by_rest: BTreeSet<_> =
            memories().filter(|&id| !netlist.memories[id].writers.iter().all(is_inside)).collect();

        let handed =
            inputs.iter().chain(&outputs).find_map(|&id| design.streams[id].hands_over.as_ref());
        let shared = read
            .intersection(&written_by_rest)
            .find(|&&id| design.memories[id].storage != Storage::Argument);
        if let Some(array) = shared.map(|&id| &design.memories[id].name).or(handed) {
            let Unit { name, function, position, .. } = &design.units[unit];
            let message = format!(
                "{} cannot run alone: it shares {} with another unit",
                name.quoted(),
                quote(array)
            );
            let repair = format!(
                "give --unit a unit around both, or call its function with --top {function}"
            );
            return Err(Diagnostic::error(Code::UnitNotAlone, message, repair)
                .at(*position)
                .invalid());
        }
        Ok(Self {
            units: units.into_iter().collect(),
            streams,
            inputs,
            outputs,
            read,
            written,
            written_by_rest,
        })
    }

    /// The number that `stream` has in the isolated design.
    pub fn stream(&self, stream: StreamId) -> Option<StreamId> {
        self.streams.binary_search(&stream).ok().map(StreamId::new)
    }

    /// The design of this part, where each input has so many `tokens`. After the arguments of `whole` come an
    /// array of tokens for each input, and then for each output the number of tokens that its sink takes.
    /// Only the results that the part writes are left.
    pub fn isolate(&self, whole: &Design, tokens: &[usize]) -> Design {
        let top = &whole.units[Design::TOP];
        let mut design = Design {
            units: PrimaryMap::new(),
            memories: whole.memories.clone(),
            streams: self.streams.iter().map(|&id| whole.streams[id].clone()).collect(),
            arguments: whole.arguments.clone(),
            results: whole
                .results
                .iter()
                .filter(|port| self.written.contains(&port.memory))
                .copied()
                .collect(),
            ..Design::default()
        };
        design.locations.clone_from(&whole.locations);
        let name = format!("{}_alone", top.function);
        design.units.push(Unit { parent: None, ..generated_unit(name, top.position, Vec::new()) });
        self.units.iter().for_each(|&id| self.copy_unit(whole, id, &mut design));
        let root = UnitId::new(1);
        (design.units[root].parent, design.units[root].is_process) = (Some(Design::TOP), false);

        // What a probe finds must not depend on the timing of a source or a sink.
        let probed: BTreeSet<StreamId> =
            design.all_ops().filter(|op| op.is_probe()).filter_map(Op::stream).collect();
        let (mut before, mut beside) = (Vec::new(), vec![root]);
        let renumbered = |&id: &StreamId| self.stream(id).expect("it is a stream of the part");
        for (id, &count) in self.inputs.iter().map(renumbered).zip(tokens) {
            let source = add_source(&mut design, id, count);
            if probed.contains(&id) {
                design.streams[id].depth += count;
                before.push(source);
            } else {
                beside.push(source);
            }
        }
        for id in self.outputs.iter().map(renumbered) {
            if probed.contains(&id) {
                design.streams[id].depth +=
                    PROBED_ROOM.div_ceil(design.streams[id].elements().max(1));
            }
            beside.push(add_sink(&mut design, id));
        }

        let made: Vec<Target> = design.all_ops().filter_map(Op::makes).collect();
        let locals = self.read.union(&self.written).copied();
        let locals = locals.filter(|&id| design.memories[id].storage == Storage::Local);
        let declared =
            locals.filter(|&id| !made.contains(&Target::Memory(id))).map(OpKind::Declare);
        let runs = [before, beside].into_iter().filter(|units| !units.is_empty()).map(OpKind::Run);
        let body = declared.chain(design.streams.keys().map(OpKind::Open)).chain(runs);
        let body = body.map(|kind| Op::new(kind, [], Origin::generated(top.position))).collect();
        let binding = |port: &Port| Binding { target: Target::Memory(port.memory), name: None };
        design.units[Design::TOP].bindings = design.arguments.iter().map(binding).collect();
        design.units[Design::TOP].body.ops = body;
        design.number_loops();
        design
    }

    /// Appends unit `id`, without what names the rest of `whole`. The new top opens every stream, and declares
    /// the results.
    fn copy_unit(&self, whole: &Design, id: UnitId, design: &mut Design) {
        let renumber =
            |unit: &UnitId| self.units.binary_search(unit).ok().map(|k| UnitId::new(k + 1));
        let mut unit = whole.units[id].clone();
        unit.parent = unit.parent.as_ref().and_then(renumber);
        unit.bindings.retain_mut(|binding| match &mut binding.target {
            Target::Stream(stream) => self.stream(*stream).map(|new| *stream = new).is_some(),
            Target::Memory(memory) => self.read.contains(memory) || self.written.contains(memory),
        });
        Emitter::rewrite(&mut unit, |mut op, out| {
            match &mut op.kind {
                OpKind::Open(_) => return,
                OpKind::Declare(memory) if whole.is_port(*memory) => return,
                OpKind::Run(children) => {
                    *children = children.iter().filter_map(renumber).collect();
                    if children.is_empty() {
                        return;
                    }
                }
                OpKind::Put { stream, .. }
                | OpKind::Get { stream, .. }
                | OpKind::Empty(stream)
                | OpKind::Full(stream) => *stream = self.stream(*stream).expect("the part uses it"),
                _ => {}
            }
            out.ops.push(op);
        });
        design.units.push(unit);
    }
}

/// The family of `unit`, and its ancestors up to the last that decides how often it runs or what it reads.
fn units_needed(design: &Design, netlist: &Netlist, unit: UnitId) -> BTreeSet<UnitId> {
    let mut units = BTreeSet::from_iter(netlist.family(unit));
    let lineage = Vec::from_iter(design.lineage(unit));
    for (level, &ancestor) in lineage.iter().enumerate().skip(1) {
        let starts =
            |op: &Op| matches!(&op.kind, OpKind::Run(units) if units.contains(&lineage[level - 1]));
        let provides = netlist.units[ancestor].memories.iter().any(|&memory| {
            let uses = &netlist.memories[memory];
            uses.writers.contains(&ancestor)
                && uses.readers.iter().any(|reader| units.contains(reader))
        });
        if provides || !design.units[ancestor].body.ops.iter().any(starts) {
            units.extend(&lineage[..=level]);
        }
    }
    units
}

/// Adds an argument with `count` tokens, and a unit that puts them on `id`.
fn add_source(design: &mut Design, id: StreamId, count: usize) -> UnitId {
    let stream = design.streams[id].clone();
    let shape = [&[count], stream.block.as_deref().unwrap_or_default()].concat();
    let array = add_argument(design, id, stream.element(), shape);
    let block = add_block(design, id);
    add_end(design, "feed", id, array, |out| {
        let [count, size] =
            [count, stream.elements()].map(|n| out.constant(n as i128, Type::INDEX));
        let put = |token| OpKind::Put { stream: id, token, blocking: true };
        repeat(out, count, |out, row| {
            let Some(block) = block else {
                let value = out.value(OpKind::Load(element(array, row)), stream.ty);
                return out.effect(put(Token::Value(value)));
            };
            out.effect(OpKind::Declare(block));
            let first = out.int(IntOp::Mul, row, size);
            repeat(out, size, |out, at| {
                let address = out.int(IntOp::Add, first, at);
                let value = out.value(OpKind::Load(element(array, address)), stream.ty);
                out.effect(OpKind::Store(element(block, at), value));
            });
            out.effect(put(Token::Block(block)));
        });
    })
}

/// Adds an argument for a count, and a unit that gets and drops so many tokens from `id`.
fn add_sink(design: &mut Design, id: StreamId) -> UnitId {
    let memory = add_argument(design, id, Element::Int { width: 64, signed: true }, Vec::new());
    let (into, ty) = (add_block(design, id), design.streams[id].ty);
    add_end(design, "drain", id, memory, |out| {
        let access = Access { memory, subscripts: Default::default(), affine: true };
        let count = out.value(OpKind::Load(access), Type::INDEX);
        repeat(out, count, |out, _| {
            let get = OpKind::Get { stream: id, into, blocking: true };
            if let Some(block) = into {
                out.effect(OpKind::Declare(block));
                out.effect(get);
            } else {
                out.value(get, ty);
            }
        });
    })
}

fn add_argument(
    design: &mut Design,
    stream: StreamId,
    element: Element,
    shape: Vec<usize>,
) -> MemoryId {
    let (stream, scalar) = (&design.streams[stream], shape.is_empty());
    let name = format!("{}_{}", own_name(&stream.name), if scalar { "count" } else { "tokens" });
    let origin = Origin::generated(stream.position);
    let memory = Memory::new(name, element.ty(), shape, Storage::Argument, origin);
    let (unsigned, fixed) = (!element.is_signed(), element.if_fixed());
    let memory = design.memories.push(Memory { unsigned, fixed, ..memory });
    design.arguments.push(Port { memory, element, scalar, stream: false });
    memory
}

/// Adds a local for one token, if `stream` carries blocks.
fn add_block(design: &mut Design, stream: StreamId) -> Option<MemoryId> {
    let stream = &design.streams[stream];
    let (shape, origin) = (stream.block.clone()?, Origin::generated(stream.position));
    Some(design.memories.push(Memory::new(
        "token".into(),
        stream.ty,
        shape,
        Storage::Local,
        origin,
    )))
}

/// Adds a child of the top, which serves one end of `stream` and is named after that.
fn add_end(
    design: &mut Design,
    verb: &str,
    stream: StreamId,
    argument: MemoryId,
    body: impl FnOnce(&mut Emitter<'_>),
) -> UnitId {
    let position = design.streams[stream].position;
    let mut name = format!("{verb}_{}", own_name(&design.streams[stream].name));
    while design.units.values().any(|unit| unit.name.short == name || unit.name.path == name) {
        name.push('_');
    }
    let targets = [Target::Memory(argument), Target::Stream(stream)];
    let mut unit =
        generated_unit(name, position, targets.map(|target| Binding { target, name: None }).into());
    let mut out = Emitter::new(&mut unit);
    out.origin = Origin::generated(position);
    body(&mut out);
    unit.body.ops = out.ops;
    design.units.push(unit)
}

fn generated_unit(function: String, position: Position, bindings: Vec<Binding>) -> Unit {
    let name = Name { path: function.clone(), short: function.clone() };
    let (parent, values, body) = (Some(Design::TOP), PrimaryMap::new(), Block::default());
    Unit { name, function, parent, position, bindings, is_process: false, values, body }
}

fn own_name(name: &Name) -> String {
    name.short.replace('/', "_")
}

/// Emits a loop from 0 to `upper`. One with no loop inside it is pipelined.
fn repeat(out: &mut Emitter<'_>, upper: Value, emit: impl FnOnce(&mut Emitter<'_>, Value)) {
    let [lower, step] = [0, 1].map(|number| out.constant(number, Type::INDEX));
    let (count, outer) = (out.unit.new_value(Type::INDEX), std::mem::take(&mut out.ops));
    emit(out, count);
    let ops = std::mem::replace(&mut out.ops, outer);
    let pipeline_ii = ops.iter().all(|op| op.loop_info().is_none()).then_some(1);
    let info = LoopInfo { pipeline_ii, ..LoopInfo::default() };
    let body = Block { params: vec![count], ops, yields: Vec::new() };
    let it = For { lower, upper, step, initial: Vec::new(), body, affine: false, info };
    out.effect(OpKind::For(Box::new(it)));
}
