//! Carries out the `unroll` marks on loops.

use cranelift_entity::PrimaryMap;

use super::rewrite::{Index, Rewriter, is_copyable, replace_loops};
use super::{Emitter, Substitution};
use crate::analysis::Ranges;
use crate::build::Build;
use crate::{
    Block, Claim, Design, Failure, For, IntOp, IntPredicate, LoopInfo, Memory, MemoryId, Op,
    OpKind, Position, Type, Unit, Value, limits,
};

/// The most copies that fully unroll a loop whose trip count is known only at run time.
const GUARDED_COPIES: u128 = 256;

/// Really unrolls each loop that is marked. One that cannot be unrolled stays, with its mark: a
/// `while`, a loop that starts units or opens streams, one whose step may be below 1, and a full
/// unrolling with no small bound on its trips.
///
/// Unrolling by a factor leaves a loop over whole groups, and then one named `NAME.rest`.
pub fn unroll_marked(design: &mut Design) -> Result<(), Failure> {
    let (mut size, mut failure) = (Size::of_design(design), None);
    for unit in design.units.keys() {
        let is_marked = |op: &Op| op.loop_info().is_some_and(|info| info.unroll.is_some());
        let mut again = design.units[unit].body.all_ops().any(is_marked);
        if again {
            splice_single_trips(&mut design.units[unit]);
        }
        // One level at a time, so that an inner bound is a constant once the outer count is.
        while std::mem::take(&mut again) {
            replace_loops(design, unit, |this, it| {
                let plan = Unrolling::of(it, it.info.unroll?, &this.ranges).ok()?;
                let position = this.out.origin.position;
                if let Err(error) = size.grow(&it.body, plan.copies(), this.memories, position) {
                    failure.get_or_insert(error);
                    return None;
                }
                again = true;
                Some(this.unroll(it, plan))
            });
            failure.take().map_or(Ok(()), Err)?;
        }
    }
    Ok(())
}

/// Replaces each marked loop that makes one iteration by its body. That takes no copy, so a nest of any depth
/// goes in one pass.
fn splice_single_trips(unit: &mut Unit) {
    let (ranges, mut same) = (Ranges::of(unit), Substitution::new());
    let is_single = |it: &For| {
        let plan = it.info.unroll.map(|factor| Unrolling::of(it, factor, &ranges));
        matches!(plan, Some(Ok(Unrolling::Full(1))))
    };
    Emitter::rewrite(unit, |op, out| match op.kind {
        OpKind::For(mut it) if is_single(&it) => {
            let lower = ranges.constant(it.lower).expect("the bounds are constants");
            let arguments = [out.constant(lower, Type::INDEX)].into_iter().chain(it.initial);
            let olds = it.body.params.into_iter().chain(op.results);
            olds.zip(arguments.chain(it.body.yields)).for_each(|(old, new)| same[old] = Some(new));
            out.ops.append(&mut it.body.ops);
        }
        _ => out.ops.push(op),
    });
    let resolve = |value: &mut Value| {
        while let Some(new) = same[*value] {
            *value = new;
        }
    };
    unit.body.walk_mut(&mut |op| {
        op.operands_mut().into_iter().for_each(resolve);
        op.blocks_mut().into_iter().flat_map(|block| &mut block.yields).for_each(resolve);
    });
}

#[derive(Clone, Copy)]
pub(super) enum Unrolling {
    Full(u128),
    /// Each copy runs only if the loop would have got that far.
    Guarded(u128),
    Groups(u32),
}

/// What is wrong with a loop, and the repair.
pub(super) type Obstacle = (String, &'static str);

pub(super) fn check_copyable(block: &Block) -> Result<(), Obstacle> {
    let repair = "take the step on a loop inside one of the units";
    if is_copyable(block) { Ok(()) } else { Err(("starts units or opens streams".into(), repair)) }
}

pub(super) fn check_step(it: &For, ranges: &Ranges) -> Result<(), Obstacle> {
    let obstacle = || ("has a step that may be below 1".into(), "give it a constant step");
    ranges.is_positive(it.step).then_some(()).ok_or_else(obstacle)
}

impl Unrolling {
    pub(super) fn of(it: &For, factor: u32, ranges: &Ranges) -> Result<Self, Obstacle> {
        check_copyable(&it.body)?;
        check_step(it, ranges)?;
        match (ranges.trips(it), ranges.max_trips(it), factor) {
            (Some(trips), ..) if factor == 0 || trips <= factor.into() => {
                Ok(Unrolling::Full(trips))
            }
            (_, Some(most @ ..=GUARDED_COPIES), 0) => Ok(Unrolling::Guarded(most)),
            (_, _, 0) => {
                let fault = format!(
                    "has run-time bounds, and may make more than {GUARDED_COPIES} iterations"
                );
                Err((fault, "unroll it by a `factor`"))
            }
            _ => Ok(Unrolling::Groups(factor)),
        }
    }

    pub(super) fn copies(self) -> u128 {
        match self {
            Unrolling::Full(copies) | Unrolling::Guarded(copies) => copies,
            Unrolling::Groups(factor) => u128::from(factor) + 1,
        }
    }
}

/// What a design takes of the limits.
pub(super) struct Size {
    operations: u128,
    bytes: u128,
}

impl Size {
    pub(super) fn of_design(design: &Design) -> Self {
        let mut size = Self { operations: 0, bytes: 0 };
        design.units.values().for_each(|unit| size.add(&unit.body, 1, &design.memories));
        size
    }

    /// Counts `body` as being there `copies` times, where it was once.
    pub(super) fn grow(
        &mut self,
        body: &Block,
        copies: u128,
        memories: &PrimaryMap<MemoryId, Memory>,
        position: Position,
    ) -> Result<(), Failure> {
        const BOOKKEEPING: u128 = 4;
        self.add(body, copies.saturating_sub(1), memories);
        self.operations += copies * BOOKKEEPING;
        let limit = if self.operations > limits::OPERATIONS as u128 {
            format!("{} operations", limits::OPERATIONS)
        } else if self.bytes > limits::DESIGN_BYTES.into() {
            format!("{} GiB of arrays", limits::DESIGN_BYTES >> 30)
        } else {
            return Ok(());
        };
        let what = format!("the design, with {copies} copies of this loop's body,");
        let repair = "unroll or peel fewer loops, or by a smaller factor";
        Err(limits::exceeded(what, limit, repair, position))
    }

    fn add(&mut self, block: &Block, times: u128, memories: &PrimaryMap<MemoryId, Memory>) {
        block.walk(&mut |op| {
            self.operations += times;
            if let OpKind::Declare(memory) = op.kind {
                let memory = &memories[memory];
                self.bytes += times * (memory.elements() * memory.ty.bytes()) as u128;
            }
        });
    }
}

/// What `claims` say of a loop that makes `factor` of the old iterations in each of its own.
pub(super) fn claims_on_groups(claims: &[Claim], factor: u64) -> Vec<Claim> {
    let covers_a_group = |intra: &Claim, inter: &Claim| {
        inter.memory == intra.memory
            && inter.direction.is_none_or(|direction| intra.direction == Some(direction))
            && inter.denies(1)
            && inter.denies(factor - 1)
    };
    let carried = |claim: &Claim| match claim.intra {
        true => (factor == 1 || claims.iter().any(|inter| covers_a_group(claim, inter)))
            .then(|| claim.clone()),
        false => {
            let distance = claim.distance.map(|distance| (distance / factor).max(1));
            Some(Claim { distance, ..claim.clone() })
        }
    };
    claims.iter().filter_map(carried).collect()
}

impl Rewriter<'_> {
    fn unroll(&mut self, it: &For, plan: Unrolling) -> Vec<Value> {
        match plan {
            Unrolling::Full(trips) => self.copies(it, Index::Known(0), trips as i64, &it.initial),
            Unrolling::Guarded(most) => self.guarded(it, most as i64),
            Unrolling::Groups(factor) => self.groups(it, factor.into()),
        }
    }

    fn copies(&mut self, it: &For, first: Index, copies: i64, carried: &[Value]) -> Vec<Value> {
        (0..copies).fold(carried.to_vec(), |carried, copy| {
            let iteration = self.compute(IntOp::Add, first, Index::Known(copy));
            let count = self.count(it, iteration);
            self.iteration(it, count, &carried, copy == 0)
        })
    }

    fn guarded(&mut self, it: &For, most: i64) -> Vec<Value> {
        let trips = self.trips(it);
        let trips = self.value(trips);
        (0..most).fold(it.initial.clone(), |carried, copy| {
            let number = self.value(Index::Known(copy));
            let condition = self.out.compare(IntPredicate::Slt, number, trips);
            let then = self.nested(|this| {
                let count = this.count(it, Index::Known(copy));
                this.iteration(it, count, &carried, copy == 0)
            });
            let (then, otherwise) = (then.into(), self.nested(|_| carried.clone()).into());
            self.emit(OpKind::If { condition, then, otherwise }, &carried)
        })
    }

    fn groups(&mut self, it: &For, factor: i64) -> Vec<Value> {
        let (trips, size) = (self.trips(it), Index::Known(factor));
        let groups = self.compute(IntOp::DivU, trips, size);
        let info = LoopInfo { unroll: None, ..it.info.clone() };
        let claims = claims_on_groups(&info.claims, factor as u64);
        let main = (it.affine, LoopInfo { claims, ..info.clone() });
        let carried = self.repeat(groups, &it.initial, main, |this, group, carried| {
            let first = this.compute(IntOp::Mul, group, size);
            this.copies(it, first, factor, carried)
        });
        let done = self.compute(IntOp::Mul, groups, size);
        let left = match trips {
            Index::Value(_) if factor > 1 => self.compute(IntOp::RemU, trips, size),
            Index::Known(trips) if trips % factor != 0 => Index::Known(trips % factor),
            _ => return carried,
        };
        self.part(it, done, left, &carried, renamed(&info, "rest"), false)
    }

    /// A loop over `trips` iterations of `it`, from number `first` on.
    pub(super) fn part(
        &mut self,
        it: &For,
        first: Index,
        trips: Index,
        carried: &[Value],
        info: LoopInfo,
        original: bool,
    ) -> Vec<Value> {
        let first_copy = self.memories.next_key();
        let results = self.repeat(trips, carried, (it.affine, info), |this, number, carried| {
            let iteration = this.compute(IntOp::Add, first, number);
            let count = this.count(it, iteration);
            this.iteration(it, count, carried, original)
        });
        // The loop's own claims follow the memories that its body declares.
        let declared = it.body.all_ops().filter_map(Op::declares);
        let copies =
            (first_copy.as_u32()..self.memories.next_key().as_u32()).map(MemoryId::from_u32);
        let info = self.out.ops.last_mut().and_then(|op| op.loop_info_mut()).expect("the new loop");
        for (old, new) in declared.zip(copies) {
            let claims = info.claims.iter_mut().filter(|claim| claim.memory == Some(old));
            claims.for_each(|claim| claim.memory = Some(new));
        }
        results
    }
}

/// `info` for the piece `NAME.piece` of a loop.
pub(super) fn renamed(info: &LoopInfo, piece: &str) -> LoopInfo {
    LoopInfo { name: info.name.as_ref().map(|name| format!("{name}.{piece}")), ..info.clone() }
}
