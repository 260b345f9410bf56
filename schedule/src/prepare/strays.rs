//! Gives one row-major address to an access that is sure to leave a dimension of a partitioned array.
//! Its subscripts would otherwise choose the wrong bank.
//!
//! This must come before narrowing, after which a small subscript seems to wrap.

use allo_sim_ir::analysis::{Forms, Ranges};
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{Block, IntOp, Memory, MemoryId, OpKind, Origin, Type, Unit, Value};
use cranelift_entity::PrimaryMap;

pub(super) fn flatten(unit: &mut Unit, memories: &PrimaryMap<MemoryId, Memory>) {
    let ranges = Ranges::of(unit);
    let (forms, mut body) = (Forms::of(unit, &ranges), std::mem::take(&mut unit.body));
    Finder { out: Emitter::new(unit), memories, ranges, forms, counts: Vec::new() }
        .block(&mut body);
    unit.body = body;
}

struct Finder<'a> {
    out: Emitter<'a>,
    memories: &'a PrimaryMap<MemoryId, Memory>,
    ranges: Ranges,
    forms: Forms,
    /// Those of the loops around here.
    counts: Vec<Value>,
}

impl Finder<'_> {
    /// Enters only loops with constant bounds. Any other loop, or a branch, may leave out the
    /// iterations that would stray, as at the edge of a stencil.
    fn block(&mut self, block: &mut Block) {
        let outer = std::mem::take(&mut self.out.ops);
        for mut op in std::mem::take(&mut block.ops) {
            match &mut op.kind {
                OpKind::For(it) if self.ranges.trips(it).is_some() => {
                    self.counts.push(it.body.params[0]);
                    self.block(&mut it.body);
                    self.counts.pop();
                }
                OpKind::Load(access) | OpKind::Store(access, _) => {
                    let memory = &self.memories[access.memory];
                    let mut inner = access.subscripts.iter().zip(&memory.shape).skip(1);
                    if !memory.partition.is_empty()
                        && inner.any(|(&it, &extent)| self.leaves(it, extent))
                    {
                        self.out.origin = Origin::generated(op.origin.position);
                        access.subscripts =
                            [self.address(&access.subscripts, &memory.shape)][..].into();
                    }
                }
                _ => {}
            }
            self.out.ops.push(op);
        }
        block.ops = std::mem::replace(&mut self.out.ops, outer);
    }

    fn leaves(&self, subscript: Value, extent: usize) -> bool {
        !self.ranges.is_below(subscript, extent)
            && self.forms.get(subscript).terms.iter().all(|term| self.counts.contains(&term.0))
    }

    fn address(&mut self, subscripts: &[Value], shape: &[usize]) -> Value {
        subscripts.iter().zip(shape).skip(1).fold(subscripts[0], |row, (&subscript, &extent)| {
            let extent = self.out.constant(extent as i128, Type::INDEX);
            let first = self.out.int(IntOp::Mul, row, extent);
            self.out.int(IntOp::Add, first, subscript)
        })
    }
}
