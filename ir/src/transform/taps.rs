//! Makes units report each write to chosen variables, on a stream of their own that they also drain.
//!
//! Hardware keeps few of the author's variables, and to keep more would change its schedule. So the taps go into a
//! copy that is replayed. Its units also report their stream operations, and the time that the schedule gives each
//! report, from which the cycle of a write is worked out.

use std::collections::BTreeMap;

use super::emitter::Emitter;
use super::tracing::{element, global};
use crate::analysis::Netlist;
use crate::build::{Build, Definitions};
use crate::{
    Bits, Block, Cast, Data, Design, Element, For, IntOp, IntPredicate, LoopId, LoopInfo, Memory,
    MemoryId, Name, Op, OpKind, Origin, Stream, StreamId, Token, Type, UnitId, Value,
};

/// The ticks of a unit's clock in one cycle. An iteration of an unrolled loop takes part of a cycle.
pub const TICKS: u64 = 1 << 10;
/// A report has the clock, its subject, the element and the value, from its lowest bit up.
const SUBJECT_BIT: u32 = 64;
const ELEMENT_BIT: u32 = 96;
const VALUE_BIT: u32 = 128;

/// A variable, an array or a loop's count. Declarations in one unit with one name and type are one variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub unit: UnitId,
    pub name: String,
    pub element: Element,
    pub shape: Vec<usize>,
}

/// Something that hardware also reports, with its cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Milestone {
    Put(StreamId),
    Get(StreamId),
    Start(UnitId),
    Finish(UnitId),
}

/// The ticks that the schedule gives a loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopTicks {
    pub iteration: u64,
    /// The time that its pipeline takes to empty.
    pub exit: u64,
}

/// One report of a unit. `clock` counts the ticks that it has worked, as if it had never waited.
#[derive(Clone, Debug)]
pub struct Tap {
    pub clock: u64,
    pub subject: Tapped,
    /// The row-major index of what a write changes, and its new value.
    pub element: usize,
    pub value: Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tapped {
    /// A write to the variable that has this place in the list.
    Write(usize),
    Milestone(Milestone),
}

/// Where the reports go, and how to read them.
pub struct Taps {
    pub streams: BTreeMap<UnitId, StreamId>,
    /// The most reports of one unit, over all calls. The next is a fault.
    pub limit: usize,
    subjects: Vec<Tapped>,
}

/// Adds the reports to one unit.
struct Tapper<'a> {
    taps: &'a mut Taps,
    stream: StreamId,
    width: u32,
    clock: MemoryId,
    count: MemoryId,
}

impl Variable {
    /// What the units write, by unit and then in program order.
    pub fn all(design: &Design) -> Vec<Self> {
        let mut all = Vec::new();
        for (id, unit) in &design.units {
            let first = all.len();
            for variable in unit.body.all_ops().filter_map(|op| Self::written_by(design, id, op)) {
                if !all[first..].contains(&variable) {
                    all.push(variable);
                }
            }
        }
        all
    }

    fn written_by(design: &Design, unit: UnitId, op: &Op) -> Option<Self> {
        if let Some(name) = op.as_for().and_then(|it| it.info.name.clone()) {
            let element = Element::Int { width: Type::INDEX.width(), signed: true };
            return Some(Self { unit, name, element, shape: Vec::new() });
        }
        let id = op.writes().filter(|&id| !design.memories[id].origin.generated)?;
        let (memory, name) = (&design.memories[id], design.memory_name(unit, id).to_owned());
        let port = design.ports().find(|port| port.memory == id);
        let element = port.map_or(memory.element(), |port| port.element);
        Some(Self { unit, name, element, shape: memory.shape.clone() })
    }
}

/// Returns a copy of `design` whose units report the writes to `variables`, at most `limit` times in all.
pub fn add_taps(
    design: &Design,
    variables: &[Variable],
    limit: usize,
    ticks: &dyn Fn(UnitId, LoopId) -> LoopTicks,
) -> (Design, Taps) {
    let (mut tapped, netlist) = (design.clone(), Netlist::of(design));
    let mut widths = BTreeMap::<UnitId, u32>::new();
    for Variable { unit, element, .. } in variables {
        let width = widths.entry(*unit).or_default();
        *width = (VALUE_BIT + element.ty().width()).max(*width);
    }
    let limit = limit / widths.len().max(1);
    let mut taps = Taps { streams: BTreeMap::new(), limit, subjects: Vec::new() };
    for (id, width) in widths {
        let position = design.units[id].position;
        let stream = tapped.streams.push(tap_stream(design, id, width));
        taps.streams.insert(id, stream);
        let [clock, count] =
            [(); 2].map(|()| global(&mut tapped.memories, Data::zeros(Type::INDEX, 1)));
        let mut tapper = Tapper { taps: &mut taps, stream, width, clock, count };
        let unit = &mut tapped.units[id];
        Emitter::rewrite(unit, |mut op, out| {
            let written = Variable::written_by(design, id, &op);
            let variable =
                written.and_then(|written| variables.iter().position(|it| *it == written));
            if let Some(time) = op.loop_info().map(|info| ticks(id, info.id)) {
                tapper.mark_iterations(&mut op, variable, time.iteration, out);
                out.ops.push(op);
                return tapper.advance(time.exit, out);
            }
            if let OpKind::Run(children) = &op.kind {
                children
                    .iter()
                    .take(1)
                    .for_each(|&child| tapper.reach(Milestone::Start(child), out));
            }
            out.ops.push(op.clone());
            tapper.mark_milestones(&op, &netlist, out);
            if let Some((variable, memory)) = variable.zip(op.writes()) {
                tapper.report_write(&op, variable, &design.memories[memory], out);
            }
        });
        let body = std::mem::take(&mut unit.body.ops);
        let mut out = Emitter::new(unit);
        out.origin = Origin::generated(position);
        out.effect(OpKind::Open(stream));
        tapper.reach(Milestone::Start(id), &mut out);
        out.ops.extend(body);
        tapper.reach(Milestone::Finish(id), &mut out);
        out.unit.body.ops = out.ops;
    }
    tapped.number_loops();
    (tapped, taps)
}

impl Taps {
    pub fn read(&self, token: &Bits, ty: Type) -> Tap {
        let subject = self.subjects[token.word(1) as u32 as usize];
        let value = Bits::from_words((2..ty.words()).map(|index| token.word(index)));
        Tap { clock: token.word(0), subject, element: (token.word(1) >> 32) as usize, value }
    }
}

impl Tapper<'_> {
    /// Reports a loop's count at the start of each iteration, and advances the clock at the end.
    fn mark_iterations(
        &mut self,
        op: &mut Op,
        variable: Option<usize>,
        ticks: u64,
        out: &mut Emitter<'_>,
    ) {
        let (body, first) = (op.blocks_mut().pop().expect("a loop has a body"), out.ops.len());
        if let Some(variable) = variable {
            self.report(Tapped::Write(variable), &[(body.params[0], VALUE_BIT)], out);
        }
        body.ops.splice(..0, out.ops.drain(first..));
        self.advance(ticks, out);
        body.ops.extend(out.ops.drain(first..));
    }

    /// Reports the tokens that `op` has moved and the units that it has waited for. Hardware does not say
    /// which of several units has used a stream.
    fn mark_milestones(&mut self, op: &Op, netlist: &Netlist, out: &mut Emitter<'_>) {
        let moved = match op.kind {
            OpKind::Run(ref children) => {
                return children
                    .iter()
                    .for_each(|&child| self.reach(Milestone::Finish(child), out));
            }
            OpKind::Put { stream, .. } if netlist.streams[stream].producers.len() == 1 => {
                Milestone::Put(stream)
            }
            OpKind::Get { stream, .. } if netlist.streams[stream].consumers.len() == 1 => {
                Milestone::Get(stream)
            }
            _ => return,
        };
        match op.results.last().filter(|_| op.is_probe()) {
            Some(&succeeded) => out.only_if(succeeded, |out| self.reach(moved, out)),
            None => self.reach(moved, out),
        }
    }

    /// Reports a store, or each element of a block that was received.
    fn report_write(&mut self, op: &Op, variable: usize, memory: &Memory, out: &mut Emitter<'_>) {
        let (subject, zero) = (Tapped::Write(variable), out.constant(0, Type::INDEX));
        if let OpKind::Store(access, value) = &op.kind {
            let mut index = zero;
            for (&subscript, extent) in
                access.subscripts.iter().zip(memory.extents(access.subscripts.len()))
            {
                let extent = out.constant(extent as i128, Type::INDEX);
                index = out.multiply_add(index, extent, subscript);
            }
            return self.report(subject, &[(index, ELEMENT_BIT), (*value, VALUE_BIT)], out);
        }
        let [upper, step] = [memory.elements(), 1].map(|it| out.constant(it as i128, Type::INDEX));
        let (index, first) = (out.unit.new_value(Type::INDEX), out.ops.len());
        let block = op.writes().expect("the operation writes");
        let value = out.value(OpKind::Load(element(block, index)), memory.ty);
        self.report(subject, &[(index, ELEMENT_BIT), (value, VALUE_BIT)], out);
        let body = Block { params: vec![index], ops: out.ops.split_off(first), yields: Vec::new() };
        let (initial, info) = (Vec::new(), LoopInfo::default());
        out.effect(OpKind::For(Box::new(For {
            lower: zero,
            upper,
            step,
            initial,
            body,
            affine: false,
            info,
        })));
    }

    fn reach(&mut self, milestone: Milestone, out: &mut Emitter<'_>) {
        self.report(Tapped::Milestone(milestone), &[], out);
    }

    /// Sends one report. Each of `fields` is a value, and its lowest bit in the token.
    fn report(&mut self, subject: Tapped, fields: &[(Value, u32)], out: &mut Emitter<'_>) {
        let count = add_to(self.count, 1, out);
        let condition = out.compare_with(IntPredicate::Ule, count, self.taps.limit as i128);
        out.effect(OpKind::Assert { condition, message: "too many writes are watched".into() });

        let (ty, number) = (Type::Int(self.width), self.taps.subjects.len());
        self.taps.subjects.push(subject);
        let (clock, number) =
            (add_to(self.clock, 0, out), out.constant(number as i128, Type::INDEX));
        let mut token = out.constant(0, ty);
        for &(field, bit) in [(clock, 0), (number, SUBJECT_BIT)].iter().chain(fields) {
            let integer = out.cast(Cast::Bitcast, field, Type::Int(out.width(field)));
            let wide = out.resize(integer, self.width, Cast::ExtU);
            let placed = out.with(IntOp::Shl, wide, bit.into());
            token = out.or(token, placed);
        }
        out.effect(OpKind::Put { stream: self.stream, token: Token::Value(token), blocking: true });
        out.value(OpKind::Get { stream: self.stream, into: None, blocking: true }, ty);
    }

    fn advance(&self, ticks: u64, out: &mut Emitter<'_>) {
        if ticks > 0 {
            add_to(self.clock, ticks, out);
        }
    }
}

/// Adds to a global counter, and returns the sum.
fn add_to(counter: MemoryId, amount: u64, out: &mut Emitter<'_>) -> Value {
    let zero = out.constant(0, Type::INDEX);
    let before = out.value(OpKind::Load(element(counter, zero)), Type::INDEX);
    let sum = out.with(IntOp::Add, before, amount.into());
    out.effect(OpKind::Store(element(counter, zero), sum));
    sum
}

fn tap_stream(design: &Design, unit: UnitId, width: u32) -> Stream {
    let (name, position) = (format!("taps of {unit}"), design.units[unit].position);
    let (name, ty) = (Name { path: name.clone(), short: name }, Type::Int(width));
    Stream {
        name,
        ty,
        block: None,
        depth: 1,
        unsigned: true,
        fixed: None,
        hands_over: None,
        position,
    }
}
