//! Gives one row-major address to an access that is sure to leave a dimension of a partitioned array.
//! Its subscripts would otherwise choose the wrong bank.
//!
//! This must come before narrowing, after which a small subscript seems to wrap.

use allo_sim_ir::analysis::{Forms, Ranges};
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{
    Bits, Block, Design, Expr, For, IntOp, Memory, MemoryId, Op, OpKind, Origin, Type, Unit, Value,
    eval,
};
use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most expressions that are evaluated in trying one subscript at every iteration.
const MOST_EVALUATIONS: u128 = 1 << 18;

/// Whether any access might need it.
pub(super) fn are_possible(design: &Design) -> bool {
    let is_banked = |it: &Memory| it.shape.len() > 1 && !it.partition.is_empty();
    design.memories.values().any(is_banked)
        && design.units.values().any(|unit| {
            let (ranges, mut found) = (Ranges::of(unit), false);
            let is_on_banks =
                |op: &Op| op.memory().is_some_and(|it| is_banked(&design.memories[it]));
            unit.body.walk(&mut |op| found |= is_on_banks(op) && ranges.may_fault(op, design));
            found
        })
}

pub(super) fn flatten(unit: &mut Unit, memories: &PrimaryMap<MemoryId, Memory>) {
    let ranges = Ranges::of(unit);
    let (forms, mut body) = (Forms::of(unit, &ranges), std::mem::take(&mut unit.body));
    Finder {
        out: Emitter::new(unit),
        memories,
        ranges,
        forms,
        counts: Vec::new(),
        exprs: Vec::new(),
    }
    .block(&mut body);
    unit.body = body;
}

struct Finder<'a> {
    out: Emitter<'a>,
    memories: &'a PrimaryMap<MemoryId, Memory>,
    ranges: Ranges,
    forms: Forms,
    /// Those of the loops around here.
    counts: Vec<Count>,
    /// Those in scope, in order.
    exprs: Vec<(Value, Expr)>,
}

struct Count {
    value: Value,
    first: i128,
    step: i128,
    trips: u128,
}

impl Finder<'_> {
    /// Enters only loops with constant bounds. Any other loop, or a branch, may leave out the
    /// iterations that would stray, as at the edge of a stencil.
    fn block(&mut self, block: &mut Block) {
        let (outer, in_scope) = (std::mem::take(&mut self.out.ops), self.exprs.len());
        for mut op in std::mem::take(&mut block.ops) {
            match &mut op.kind {
                OpKind::Expr(expr) => self.exprs.push((op.results[0], expr.clone())),
                OpKind::For(it) => {
                    if let Some(count) = self.count(it) {
                        self.counts.push(count);
                        self.block(&mut it.body);
                        self.counts.pop();
                    }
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
        self.exprs.truncate(in_scope);
        block.ops = std::mem::replace(&mut self.out.ops, outer);
    }

    fn count(&self, it: &For) -> Option<Count> {
        let (first, step) = (self.ranges.constant(it.lower)?, self.ranges.constant(it.step)?);
        Some(Count { value: it.body.params[0], first, step, trips: self.ranges.trips(it)? })
    }

    /// The range of a linear subscript is exact. That of any other is too wide to go by.
    fn leaves(&self, subscript: Value, extent: usize) -> bool {
        let is_count = |value: Value| self.counts.iter().any(|it| it.value == value);
        !self.ranges.is_below(subscript, extent)
            && (self.forms.get(subscript).terms.iter().all(|term| is_count(term.0))
                || self.leaves_in_some_iteration(subscript, extent) == Some(true))
    }

    /// `None` unless the subscript follows from the counts alone.
    fn leaves_in_some_iteration(&self, subscript: Value, extent: usize) -> Option<bool> {
        let (mut needed, mut exprs) = (FxHashSet::from_iter([subscript]), Vec::new());
        for (value, expr) in self.exprs.iter().rev() {
            if needed.remove(value) {
                needed.extend(expr.operands());
                exprs.push((*value, expr));
            }
        }
        let counts: Vec<&Count> =
            self.counts.iter().filter(|it| needed.remove(&it.value)).collect();
        let iterations = counts.iter().try_fold(1u128, |all, it| all.checked_mul(it.trips))?;
        let is_few = iterations.checked_mul(exprs.len() as u128)? <= MOST_EVALUATIONS;
        (needed.is_empty() && is_few).then_some(())?;
        let (unit, mut values) = (&*self.out.unit, FxHashMap::<Value, Bits>::default());
        for mut iteration in 0..iterations {
            for count in &counts {
                let number = count.first + count.step * (iteration % count.trips) as i128;
                values.insert(count.value, Bits::from(number as u64));
                iteration /= count.trips;
            }
            for &(value, expr) in exprs.iter().rev() {
                let bits =
                    eval::evaluate(expr, unit.ty(value), |it| (&values[&it], unit.ty(it))).ok()?;
                values.insert(value, bits);
            }
            if values[&subscript].word(0) >= extent as u64 {
                return Some(true);
            }
        }
        Some(false)
    }

    fn address(&mut self, subscripts: &[Value], shape: &[usize]) -> Value {
        subscripts.iter().zip(shape).skip(1).fold(subscripts[0], |row, (&subscript, &extent)| {
            let extent = self.out.constant(extent as i128, Type::INDEX);
            let first = self.out.int(IntOp::Mul, row, extent);
            self.out.int(IntOp::Add, first, subscript)
        })
    }
}
