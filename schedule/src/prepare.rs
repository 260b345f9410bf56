//! What is done to the whole design, and learnt about it, before any unit is scheduled.

use allo_sim_ir::analysis::{Netlist, Ranges};
use allo_sim_ir::{
    Access, Bits, Block, Cast, Design, Expr, Failure, For, IntOp, LoopInfo, MemoryId, Op, OpKind,
    Origin, Stream, StreamId, Token, Type, Unit, UnitId, Value, transform,
};
use cranelift_entity::{EntitySet, PrimaryMap};

use crate::limits::{self, TOKEN_BITS};
use crate::{Layout, Library};

/// The most operations that pipelining an outer loop may unroll its body to.
const UNROLLED_BODY: u128 = 50_000;
/// A block of more elements than this is packed and unpacked by a loop.
const UNROLLED_BLOCK: usize = 16;

pub(crate) struct Context<'a> {
    pub(crate) design: &'a Design,
    pub(crate) layouts: &'a PrimaryMap<MemoryId, Layout>,
    pub(crate) library: &'a Library,
    /// The memories that one unit writes while another may touch them.
    pub(crate) shared: EntitySet<MemoryId>,
    /// The streams that some unit asks about without waiting.
    pub(crate) probed: EntitySet<StreamId>,
    /// The stages of scheduled loops are still being found, so their pins and IIs are only floors.
    pub(crate) drafting: bool,
}

pub(crate) fn prepare(design: &Design) -> Result<Design, Failure> {
    if let Some(stream) = design.streams.values().find(|stream| stream.bits() > TOKEN_BITS) {
        let what =
            format!("the number of bits in a token of `{}`", stream.name.short.escape_debug());
        return Err(limits::exceeded(&what, TOKEN_BITS, "send smaller blocks", stream.position));
    }
    let mut design = design.clone();
    for unit in design.units.values_mut() {
        let mut body = std::mem::take(&mut unit.body);
        pack_blocks(&mut body, unit, &design.streams);
        unit.body = body;
    }
    // Bounds that pass through variables are constants only after this.
    transform::optimise(&mut design, |width| width);
    for unit in design.units.values_mut() {
        let ranges = Ranges::of(unit);
        unit.body.walk_mut(&mut |op| unroll_inside_pipeline(op, &ranges));
    }
    transform::unroll_marked(&mut design)?;
    transform::optimise(&mut design, |width| width);
    Ok(design)
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        design: &'a Design,
        layouts: &'a PrimaryMap<MemoryId, Layout>,
        library: &'a Library,
    ) -> Self {
        let (mut shared, mut probed) = (EntitySet::new(), EntitySet::new());
        // A unit does nothing while its children run.
        let contains = |outer: UnitId, inner: UnitId| {
            std::iter::successors(Some(inner), |&it| design.units[it].parent).any(|it| it == outer)
        };
        for (memory, uses) in Netlist::of(design).memories.iter() {
            let meets =
                |&a: &UnitId| uses.users.iter().any(|&b| !contains(a, b) && !contains(b, a));
            if uses.writers.iter().any(meets) {
                shared.insert(memory);
            }
        }
        for unit in design.units.values() {
            unit.body.walk(&mut |op| probed.extend(op.stream().filter(|_| op.is_probe())));
        }
        Self { design, layouts, library, shared, probed, drafting: false }
    }
}

/// A loop that is to be pipelined needs every loop inside it unrolled. Marks them, if all can be.
fn unroll_inside_pipeline(op: &mut Op, ranges: &Ranges) {
    fn size(block: &Block, ranges: &Ranges) -> Option<u128> {
        block.ops.iter().try_fold(0u128, |sum, op| {
            let copies = match &op.kind {
                OpKind::For(it) if it.info.scheduled => return None,
                OpKind::For(it) => {
                    ranges.trips(it).or(ranges.max_trips(it).filter(|&n| n <= 64))?
                }
                OpKind::While(_) | OpKind::Run(_) | OpKind::Open(_) => return None,
                _ => 1,
            };
            let inner: Option<u128> = op.blocks().iter().map(|it| size(it, ranges)).sum();
            Some(sum + 1 + inner?.checked_mul(copies)?).filter(|&size| size <= UNROLLED_BODY)
        })
    }
    if op.loop_info().is_some_and(|info| info.pipeline_ii.is_some_and(|ii| ii > 0))
        && op.blocks().iter().all(|block| size(block, ranges).is_some())
    {
        for block in op.blocks_mut() {
            block.walk_mut(&mut |op| {
                op.loop_info_mut().into_iter().for_each(|info| info.unroll = Some(0));
            });
        }
    }
}

/// Makes each block travel as one integer, which a loop shifts the elements into or out of.
fn pack_blocks(block: &mut Block, unit: &mut Unit, streams: &PrimaryMap<StreamId, Stream>) {
    for mut op in std::mem::take(&mut block.ops) {
        op.blocks_mut().into_iter().for_each(|inner| pack_blocks(inner, unit, streams));
        let mut packer = Packer { unit, origin: Origin::generated(op.origin.position) };
        match &mut op.kind {
            OpKind::Put { stream, token, .. } => {
                if let Token::Block(memory) = *token {
                    *token = Token::Value(packer.copy(&streams[*stream], memory, None, block));
                }
                block.ops.push(op);
            }
            OpKind::Get { stream, into, .. } if into.is_some() => {
                let (stream, memory) = (&streams[*stream], into.take());
                let token = packer.unit.new_value(token_type(stream));
                op.results.insert(0, token);
                block.ops.push(op);
                if let Some(memory) = memory {
                    packer.copy(stream, memory, Some(token), block);
                }
            }
            _ => block.ops.push(op),
        }
    }
}

/// The type that a token has in hardware.
pub fn token_type(stream: &Stream) -> Type {
    if stream.block.is_some() { Type::Int(stream.bits().max(1) as u32) } else { stream.ty }
}

struct Packer<'a> {
    unit: &'a mut Unit,
    origin: Origin,
}

impl Packer<'_> {
    /// Unpacks `token` into `memory`, or with none gives `memory` packed.
    fn copy(
        &mut self,
        stream: &Stream,
        memory: MemoryId,
        token: Option<Value>,
        out: &mut Block,
    ) -> Value {
        let (wide, raw, width) =
            (token_type(stream), Type::Int(stream.ty.width()), stream.ty.width());
        let [lower, upper, step] =
            [0, stream.elements() as u64, 1].map(|it| self.constant(it, Type::INDEX, out));
        let initial = token.unwrap_or_else(|| self.constant(0, wide, out));
        let (count, held) = (self.unit.new_value(Type::INDEX), self.unit.new_value(wide));
        let mut body = Block { params: vec![count, held], ..Block::default() };
        let access = Access { memory, subscripts: [count].into_iter().collect(), affine: true };
        let mut next = self.shift(IntOp::ShrU, held, width, &mut body);
        if token.is_some() {
            let element = self.cast(Cast::Trunc, held, raw, &mut body);
            let element = self.cast(Cast::Bitcast, element, stream.ty, &mut body);
            body.ops.push(Op::new(OpKind::Store(access, element), [], self.origin));
        } else {
            let element = self.value(OpKind::Load(access), stream.ty, &mut body);
            let element = self.cast(Cast::Bitcast, element, raw, &mut body);
            let element = self.cast(Cast::ExtU, element, wide, &mut body);
            let top =
                self.shift(IntOp::Shl, element, wide.width().saturating_sub(width), &mut body);
            next = self.value(OpKind::Expr(Expr::Int(IntOp::Or, next, top)), wide, &mut body);
        }
        body.yields.push(next);
        let unroll = (stream.elements() <= UNROLLED_BLOCK).then_some(0);
        let info = LoopInfo { name: Some("token".into()), unroll, ..LoopInfo::default() };
        let it = For { lower, upper, step, initial: vec![initial], body, affine: true, info };
        self.value(OpKind::For(Box::new(it)), wide, out)
    }

    fn value(&mut self, kind: OpKind, ty: Type, out: &mut Block) -> Value {
        let result = self.unit.new_value(ty);
        out.ops.push(Op::new(kind, [result], self.origin));
        result
    }

    fn constant(&mut self, number: u64, ty: Type, out: &mut Block) -> Value {
        self.value(OpKind::Expr(Expr::Const(Bits::from(number))), ty, out)
    }

    fn shift(&mut self, op: IntOp, value: Value, by: u32, out: &mut Block) -> Value {
        let ty = self.unit.ty(value);
        let by = self.constant(by.into(), ty, out);
        self.value(OpKind::Expr(Expr::Int(op, value, by)), ty, out)
    }

    fn cast(&mut self, cast: Cast, value: Value, ty: Type, out: &mut Block) -> Value {
        if self.unit.ty(value) == ty {
            return value;
        }
        self.value(OpKind::Expr(Expr::Cast(cast, value)), ty, out)
    }
}
