//! Loops and branches, and the values that they carry.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Block, Cast, IntOp, IntPredicate, OpKind, Type, Value, While};

use super::{Item, Lowerer, Order, View};
use crate::syntax::{ControlOp, Operation, Region, Result, Ssa};

/// How one value gets out of a region: a scalar is yielded, and a tensor is copied to a buffer.
pub(super) enum Slot {
    Scalar(Type),
    Buffer(View),
}

impl<'m> Lowerer<'m> {
    pub(super) fn control(
        &mut self,
        op: &'m Operation<'m>,
        control: ControlOp,
    ) -> Result<Vec<Item>> {
        match control {
            ControlOp::AffineFor => self.affine_for(op),
            ControlOp::For => self.scf_for(op),
            ControlOp::AffineIf | ControlOp::If => {
                let condition = match control {
                    ControlOp::If => self.scalar(op.exactly::<1>()?[0])?,
                    _ => self.in_set(op)?,
                };
                self.choose(op, vec![(condition, op.region(0)?)], op.region(1)?)
            }
            ControlOp::Switch => self.switch(op),
            ControlOp::While => self.scf_while(op),
            ControlOp::AffineParallel => self.affine_parallel(op),
            ControlOp::Parallel => self.scf_parallel(op),
            ControlOp::Forall => self.scf_forall(op),
            ControlOp::Pipeline => self.pipeline(op),
            ControlOp::Stage => self.stage(op),
            ControlOp::Scope => self.region(op.region(0)?, Vec::new()),
        }
    }

    /// Visits every index of `shape` in row-major order.
    pub(super) fn each(
        &mut self,
        shape: &[usize],
        body: impl FnOnce(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<()> {
        let (mut loops, mut counts) = (Vec::new(), Vec::new());
        for &size in shape {
            let open = (size != 1).then(|| self.b.open_count(size, Vec::new()));
            counts.push(open.as_ref().map_or_else(|| self.b.index(0), |open| open.params[0]));
            loops.extend(open);
        }
        body(self, &counts)?;
        for open in loops.into_iter().rev() {
            self.b.close_loop(open, Vec::new());
        }
        Ok(())
    }

    fn affine_for(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let mut rest = &op.operands[..];
        let lower = self.applied(op, "lowerBoundMap", &mut rest)?;
        let upper = self.applied(op, "upperBoundMap", &mut rest)?;
        let step = self.b.index(op.needs("step", op.attributes.integer("step"))?);
        let bounds = [self.extreme(IntOp::MaxS, &lower)?, self.extreme(IntOp::MinS, &upper)?, step];
        self.count(op, bounds, rest, 64, true)
    }

    fn scf_for(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let mut rest = &op.operands[..];
        let written = op.take(&mut rest, 3)?;
        let bounds = [self.scalar(written[0])?, self.scalar(written[1])?, self.scalar(written[2])?];
        let (width, signed) = (self.b.width(bounds[0]), !op.attributes.flag("unsignedCmp"));
        if width > 64 {
            return Err(
                self.unsupported("a loop count of more than 64 bits", "count in an `index`")
            );
        }
        let bounds = bounds.map(|bound| self.b.resize(bound, 64, Cast::extension(signed)));
        self.count(op, bounds, rest, width, op.attributes.flag("affine"))
    }

    fn count(
        &mut self,
        op: &'m Operation<'m>,
        bounds: [Value; 3],
        initial: &[Ssa],
        width: u32,
        affine: bool,
    ) -> Result<Vec<Item>> {
        let slots = self.slots(initial)?;
        let initial = self.fill_slots(&slots, self.items(initial))?;
        let open = self.b.open_loop(bounds, initial);
        let mut params = vec![Item::Scalar(self.b.resize(open.params[0], width, Cast::ExtS))];
        params.extend(read_slots(&slots, &open.params[1..]));
        let order = if self.is_dataflow_loop(op) { Order::DataflowLoop } else { Order::Written };
        let yielded = self.region_in(order, op.region(0)?, params)?;
        let yields = self.fill_slots(&slots, yielded)?;
        let info = self.loop_info(op)?;
        Ok(read_slots(&slots, &self.b.close_named_loop(open, yields, affine, info)))
    }

    fn switch(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let subject = self.indices(&op.exactly::<1>()?)?[0];
        let mut cases = Vec::new();
        for (case, index) in op.integers("cases")?.into_iter().zip(1..) {
            let condition = self.b.compare_with(IntPredicate::Eq, subject, case.into());
            cases.push((condition, op.region(index)?));
        }
        if cases.is_empty() {
            return self.region(op.region(0)?, Vec::new());
        }
        self.choose(op, cases, op.region(0)?)
    }

    /// Runs the region of the first case that holds, or else `otherwise`.
    fn choose(
        &mut self,
        op: &Operation,
        cases: Vec<(Value, &'m Region<'m>)>,
        otherwise: &'m Region<'m>,
    ) -> Result<Vec<Item>> {
        let slots = self.slots(&op.results)?;
        let types = scalar_types(&slots);
        let (depth, mut open) = (self.depth, Vec::new());
        for (condition, region) in cases {
            self.check_condition(condition)?;
            self.depth = depth + open.len();
            let outer = self.b.enter();
            let yields = self.arm(region, &slots)?;
            let then = self.b.leave(outer, Vec::new(), yields);
            open.push((condition, then, self.b.enter()));
        }
        let mut values = self.arm(otherwise, &slots)?;
        for (condition, then, outer) in open.into_iter().rev() {
            let (then, otherwise) = (then.into(), self.b.leave(outer, Vec::new(), values).into());
            values = self.b.emit(OpKind::If { condition, then, otherwise }, &types).into_vec();
        }
        self.depth = depth;
        Ok(read_slots(&slots, &values))
    }

    fn arm(&mut self, region: &'m Region<'m>, slots: &[Slot]) -> Result<Vec<Value>> {
        let yielded = self.region(region, Vec::new())?;
        self.fill_slots(slots, yielded)
    }

    fn scf_while(&mut self, op: &'m Operation<'m>) -> Result<Vec<Item>> {
        let (carried, passed) = (self.slots(&op.operands)?, self.slots(&op.results)?);
        let initial = self.fill_slots(&carried, self.items(&op.operands))?;
        let before = self.while_block(op.region(0)?, &carried, |this, mut yielded| {
            let Some(&Item::Scalar(condition)) = yielded.first() else {
                return Err(op.malformed("no `scf.condition`"));
            };
            this.check_condition(condition)?;
            Ok([vec![condition], this.fill_slots(&passed, yielded.split_off(1))?].concat())
        })?;
        let after = self.while_block(op.region(1)?, &passed, |this, yielded| {
            this.fill_slots(&carried, yielded)
        })?;
        let it = While { initial, before, after, info: self.loop_info(op)? };
        Ok(read_slots(&passed, &self.b.emit(OpKind::While(it.into()), &scalar_types(&passed))))
    }

    fn while_block(
        &mut self,
        region: &'m Region<'m>,
        slots: &[Slot],
        end: impl FnOnce(&mut Self, Vec<Item>) -> Result<Vec<Value>>,
    ) -> Result<Block> {
        let params = self.b.fresh(&scalar_types(slots));
        let outer = self.b.enter();
        let yielded = self.region(region, read_slots(slots, &params))?;
        let yields = end(self, yielded)?;
        Ok(self.b.leave(outer, params, yields))
    }

    fn check_condition(&self, condition: Value) -> Result<()> {
        match self.b.ty(condition) {
            Type::BOOL => Ok(()),
            ty => Err(self.ill_typed(format!("a condition must be `i1`, not `{ty}`"))),
        }
    }

    fn slots(&mut self, values: &[Ssa]) -> Result<Vec<Slot>> {
        let types = &self.module.types;
        let slot = |&value: &Ssa| match (types.shaped(self.ty(value)), self.item(value)) {
            _ if let Some(number) = types.number(self.ty(value)) => Ok(Slot::Scalar(number.ty())),
            (Some(shaped), Item::Array(view)) if shaped.tensor => {
                self.allocate(value, &view.shape).map(Slot::Buffer)
            }
            (Some(shaped), _) if shaped.tensor => self.sized(value, &[]).map(Slot::Buffer),
            _ => Err(self.unsupported(
                "a memref or stream that a loop carries or a branch yields",
                "name the array or stream directly in each place that uses it",
            )),
        };
        values.iter().map(slot).collect()
    }

    /// Copies the tensors among `items` to their buffers, and gives the scalars.
    pub(super) fn fill_slots(&mut self, slots: &[Slot], items: Vec<Item>) -> Result<Vec<Value>> {
        if slots.len() != items.len() {
            let (found, needed) = (items.len(), slots.len());
            return Err(
                self.ill_typed(format!("a region here yields {found} values, not {needed}"))
            );
        }
        let buffers: rustc_hash::FxHashSet<_> = slots
            .iter()
            .filter_map(|slot| if let Slot::Buffer(it) = slot { Some(it.memory) } else { None })
            .collect();
        let (mut scalars, mut copies) = (Vec::new(), Vec::new());
        for pair in slots.iter().zip(items) {
            match pair {
                (Slot::Scalar(ty), Item::Scalar(value)) if *ty == self.b.ty(value) => {
                    scalars.push(value)
                }
                (Slot::Buffer(buffer), Item::Array(view))
                    if view.memory == buffer.memory && view.is_whole() => {}
                // Another copy may overwrite this one's source.
                (Slot::Buffer(buffer), Item::Array(view)) if buffers.contains(&view.memory) => {
                    copies.push((self.duplicate(&view)?, buffer));
                }
                (Slot::Buffer(buffer), Item::Array(view)) => copies.push((view, buffer)),
                _ => return Err(self.ill_typed("a region here yields a value of the wrong type")),
            }
        }
        copies.iter().try_for_each(|(from, to)| self.copy(from, to))?;
        Ok(scalars)
    }

    /// A region that maps scalars to one scalar.
    pub(super) fn scalar_region(
        &mut self,
        region: &'m Region<'m>,
        params: &[Value],
    ) -> Result<Value> {
        match self.region(region, params.iter().copied().map(Item::Scalar).collect())?[..] {
            [Item::Scalar(value)] => Ok(value),
            _ => Err(self.ill_typed("a region here must yield one number")),
        }
    }
}

fn scalar_types(slots: &[Slot]) -> Vec<Type> {
    slots
        .iter()
        .filter_map(|slot| if let Slot::Scalar(ty) = slot { Some(*ty) } else { None })
        .collect()
}

/// The slots' contents, given one value for each scalar among them.
fn read_slots(slots: &[Slot], scalars: &[Value]) -> Vec<Item> {
    let mut scalars = scalars.iter();
    let item = |slot: &Slot| match slot {
        Slot::Scalar(_) => Item::Scalar(*scalars.next().expect("one for each scalar slot")),
        Slot::Buffer(view) => Item::Array(view.clone()),
    };
    slots.iter().map(item).collect()
}
