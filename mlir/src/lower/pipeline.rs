//! A `loopschedule.pipeline` becomes a loop whose operations are pinned to their stages.
//!
//! A stage whose `when` is false does nothing, and registers zeros. With no iteration, a result is
//! the initial value of the `iter_args` entry that it also feeds, or else zero.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Bits, Block, Cast, IntOp, IntPredicate, LoopInfo, OpKind, Type, Value, While};

use super::{Item, Lowerer};
use crate::syntax::{Opcode, Operation, Region, Result, ScalarOp, Ssa};

/// What a pipeline hands on: each of its `iter_args`, then each result that is none of those.
struct Columns {
    /// The place of each column among the terminator's operands.
    places: Vec<usize>,
    /// What each column holds if there is no iteration.
    initial: Vec<Value>,
    /// The column of each result.
    results: Vec<usize>,
}

/// One of the `iter_args` that counts up to a bound.
struct Counter {
    column: usize,
    bounds: [Value; 3],
}

impl<'m> Lowerer<'m> {
    /// A count tells which accesses can meet, so a pipeline that has one becomes a `for`.
    pub(super) fn pipeline(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let columns = self.columns(op)?;
        let ends = match self.counter(op)? {
            Some(counter) => self.counted_pipeline(op, &columns, counter)?,
            None => {
                let entered =
                    self.scalar_region(op.region(0)?, &columns.initial[..op.operands.len()])?;
                self.only_if(entered, columns.initial.clone(), |this| {
                    this.tested_pipeline(op, &columns)
                })?
            }
        };
        Ok(columns.results.iter().map(|&column| Item::Scalar(ends[column])).collect())
    }

    /// A stage whose `when` does not hold registers zeros.
    pub(super) fn stage(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let outer = self.b.stage.replace(number(op, "start"));
        let registered = match op.operands.first() {
            None => self.region(op.region(0)?, Vec::new())?,
            Some(&when) => {
                let zeros = op.results.iter().map(|&it| self.zero(it)).collect::<Result<_>>()?;
                let values = self
                    .only_if(self.scalar(when)?, zeros, |this| this.yielded(op.region(0)?, &[]))?;
                values.into_iter().map(Item::Scalar).collect()
            }
        };
        self.b.stage = outer;
        Ok(registered)
    }

    fn columns(&mut self, op: &Operation) -> Result<Columns> {
        let handed = &end(op.region(1)?).operands;
        let initial = self.scalars(&op.operands)?;
        let mut columns =
            Columns { places: (0..op.operands.len()).collect(), initial, results: Vec::new() };
        for (place, &result) in handed.iter().enumerate().skip(op.operands.len()) {
            self.b.spend(op.operands.len() / 64);
            self.b.check()?;
            let carried = handed[..op.operands.len()].iter().position(|&it| it == result);
            columns.results.push(carried.unwrap_or(columns.places.len()));
            if carried.is_none() {
                columns.places.push(place);
                columns.initial.push(self.zero(result)?);
            }
        }
        Ok(columns)
    }

    fn counted_pipeline(
        &mut self,
        op: &'m Operation<'m>,
        columns: &Columns,
        counter: Counter,
    ) -> Result<Vec<Value>> {
        let open = self.b.open_loop(counter.bounds, columns.initial.clone());
        let mut params = open.params[1..=op.operands.len()].to_vec();
        params[counter.column] =
            self.b.resize(open.params[0], self.b.width(params[counter.column]), Cast::ExtS);
        let handed = self.yielded(op.region(1)?, &params)?;
        let (yields, info) =
            (columns.places.iter().map(|&it| handed[it]).collect(), self.given(op)?);
        Ok(self.b.close_named_loop(open, yields, false, info))
    }

    /// A loop that tests at its end, as the hardware does.
    fn tested_pipeline(&mut self, op: &'m Operation<'m>, columns: &Columns) -> Result<Vec<Value>> {
        let (carried, types) = (op.operands.len(), self.b.types(&columns.initial));
        let params = self.b.fresh(&types[..carried]);
        let outer = self.b.enter();
        let handed = self.yielded(op.region(1)?, &params)?;
        let mut yields = vec![self.scalar_region(op.region(0)?, &handed[..carried])?];
        yields.extend(columns.places.iter().map(|&it| handed[it]));
        let before = self.b.leave(outer, params, yields);
        let params = self.b.fresh(&types);
        let after = Block { yields: params[..carried].into(), params, ops: Vec::new() };
        let (initial, info) = (columns.initial[..carried].into(), self.given(op)?);
        let it = While { initial, before, after, info };
        let ends = self.b.emit(OpKind::While(it.into()), &types).into_vec();
        self.b.mark_written();
        Ok(ends)
    }

    /// A pipeline has no room for attributes, so its first stage holds those of the loop.
    fn given(&mut self, op: &Operation) -> Result<LoopInfo> {
        let info = self.loop_info(&op.region(1)?.operations[0])?;
        Ok(LoopInfo { pipeline_ii: Some(number(op, "II")), scheduled: true, unroll: None, ..info })
    }

    /// Looks for `count < bound` in the condition, and `count + step` in the stages.
    fn counter(&mut self, op: &'m Operation<'m>) -> Result<Option<Counter>> {
        let (condition, stages) = (op.region(0)?, op.region(1)?);
        let Some((column, signed, bound, step)) = count_of(condition, stages) else {
            return Ok(None);
        };
        let (Some(bound), Some(step)) = (self.invariant(op, bound)?, self.invariant(op, step)?)
        else {
            return Ok(None);
        };
        let (first, width) = (self.scalar(op.operands[column])?, self.b.width(bound));
        let Some(by @ 1..) =
            self.b.known(step).filter(|_| width <= 64 && self.b.ty(first) == Type::Int(width))
        else {
            return Ok(None);
        };
        let bounds =
            [first, bound, step].map(|it| match self.b.resize(it, 64, Cast::extension(signed)) {
                wide if signed || width < 64 => wide,
                wide => self.b.with(IntOp::MinU, wide, i64::MAX.into()),
            });
        // A `for` never wraps its count.
        let room = (1i128 << (width - u32::from(signed))) - i128::from(by);
        let fits = by == 1
            || width == 64
            || self.b.known(bounds[1]).is_some_and(|it| i128::from(it) <= room);
        Ok(fits.then_some(Counter { column, bounds }))
    }

    /// `value`, if it is a constant or comes from outside the pipeline.
    fn invariant(&mut self, op: &'m Operation<'m>, value: Ssa) -> Result<Option<Value>> {
        let (mut is_inside, mut constant) = (false, None);
        for region in &op.regions {
            is_inside |= region.params.contains(&value);
            region.walk(&mut |inner| {
                if inner.results.contains(&value) {
                    (is_inside, constant) =
                        (true, Some(inner).filter(|it| it.code == Opcode::Constant));
                }
            });
        }
        match constant {
            Some(constant) => self.operation(constant)?,
            None if is_inside => return Ok(None),
            None => {}
        }
        self.scalar(value).map(Some)
    }

    /// What `then` gives if `condition` holds, and else `otherwise`.
    fn only_if(
        &mut self,
        condition: Value,
        otherwise: Vec<Value>,
        then: impl FnOnce(&mut Self) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        if self.b.bits(condition).is_some_and(|bits| !bits.is_zero()) {
            return then(self);
        }
        let (types, outer) = (self.b.types(&otherwise), self.b.enter());
        let yields = then(self)?;
        let then = self.b.leave(outer, Vec::new(), yields).into();
        let otherwise = Block { yields: otherwise, ..Block::default() }.into();
        Ok(self.b.emit(OpKind::If { condition, then, otherwise }, &types).into_vec())
    }

    fn yielded(&mut self, region: &'m Region<'m>, params: &[Value]) -> Result<Vec<Value>> {
        self.region(region, params.iter().copied().map(Item::Scalar).collect())?;
        self.scalars(&end(region).operands)
    }

    fn zero(&mut self, like: Ssa) -> Result<Value> {
        Ok(self.b.literal(Bits::ZERO, self.element_of(like)?.ty()))
    }
}

/// The column of the count, whether it is signed, its bound and its step.
fn count_of(condition: &Region, stages: &Region) -> Option<(usize, bool, Ssa, Ssa)> {
    let test = maker(condition, end(condition).operands[0])?;
    let predicate = test.int_predicate().ok()?;
    let (Opcode::Scalar(ScalarOp::Compare), IntPredicate::Slt | IntPredicate::Ult, &[count, bound]) =
        (test.code, predicate, &test.operands[..])
    else {
        return None;
    };
    let column = condition.params.iter().position(|&it| it == count)?;
    let (count, mut next) = (stages.params[column], end(stages).operands[column]);
    // A later stage may only hand it on.
    for stage in stages.operations.iter().rev().filter(|it| it.operands.is_empty()) {
        let Some(place) = stage.results.iter().position(|&it| it == next) else { continue };
        next = end(&stage.regions[0]).operands[place];
        if let Some(sum) = maker(&stage.regions[0], next) {
            let is_sum = sum.code == Opcode::Scalar(ScalarOp::Int(IntOp::Add));
            return match sum.operands[..] {
                [a, step] | [step, a] if is_sum && a == count => {
                    Some((column, predicate.is_signed(), bound, step))
                }
                _ => None,
            };
        }
    }
    None
}

fn maker<'r, 'm>(region: &'r Region<'m>, value: Ssa) -> Option<&'r Operation<'m>> {
    region.operations.iter().find(|op| op.results.contains(&value))
}

fn end<'r, 'm>(region: &'r Region<'m>) -> &'r Operation<'m> {
    region.terminator().expect("the parser has verified the pipeline")
}

fn number(op: &Operation, key: &str) -> u32 {
    op.attributes.integer(key).map_or(0, |it| it.try_into().unwrap_or(u32::MAX))
}
