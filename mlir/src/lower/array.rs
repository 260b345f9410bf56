//! Operations on memrefs and tensors. A tensor is a memory that is not written once it is a value.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Buffering, IntOp, IntPredicate, Value, subscripts_of};
use cranelift_entity::EntityRef;

use super::affine::Indices;
use super::view::Shape;
use super::{Item, Lowerer, View};
use crate::syntax::{ArrayOp, Operation, Result, Ssa, combiner};

impl<'m> Lowerer<'m> {
    pub(super) fn array(&mut self, op: &'m Operation<'m>, array: ArrayOp) -> Result<Option<Item>> {
        use ArrayOp::*;
        let affine = matches!(array, AffineLoad | AffineStore) || op.attributes.flag("affine");
        let value = match array {
            Load | AffineLoad => {
                let (view, at) = (self.view(op.operand(0)?)?, self.subscripts(op, 1)?);
                self.load(&view, &at, affine)?
            }
            Store | AffineStore => {
                let (view, at) = (self.view(op.operand(1)?)?, self.subscripts(op, 2)?);
                return self.store(&view, &at, self.scalar(op.operands[0])?, affine).map(|()| None);
            }
            Copy => {
                let [from, to] = op.exactly()?;
                return self.copy(&self.view(from)?, &self.view(to)?).map(|()| None);
            }
            AtomicUpdate => self.update(op)?,
            Rank => self.b.index(self.view(op.operand(0)?)?.shape.len() as i64),
            Dim => self.dimension(op)?,
            _ => return self.new_array(op, array).map(|view| Some(Item::Array(view))),
        };
        Ok(Some(Item::Scalar(value)))
    }

    /// A memory for `result` that starts as the tensor `value`: its own, if nothing else uses it.
    pub(super) fn writable(&mut self, value: Ssa, result: Ssa, keep: bool) -> Result<View> {
        if let Item::Array(view) = &self.frame.items[value.index()]
            && view.owned
            && self.definition(value).uses == 1
        {
            if let Some(name) = &self.definition(result).name {
                self.design.memories[view.memory].name = self.b.text(name);
            }
            return Ok(view.clone());
        }
        let old = self.view(value)?;
        let new = self.allocate(result, &old.shape)?;
        if keep {
            self.copy(&old, &new)?;
        }
        Ok(new)
    }

    fn new_array(&mut self, op: &'m Operation<'m>, array: ArrayOp) -> Result<View> {
        let result = op.result()?;
        match array {
            ArrayOp::Alloc => {
                let view = self.sized(result, &op.operands)?;
                let memory = &mut self.design.memories[view.memory];
                memory.origin.generated = op.attributes.flag("generated");
                memory.buffering = match op.attributes.text("buffering") {
                    Some("fresh") => Buffering::Fresh,
                    Some("double") => Buffering::Double,
                    _ => Buffering::None,
                };
                Ok(view)
            }
            ArrayOp::GetGlobal => self.global(op),
            ArrayOp::Clone => {
                let from = self.view(op.operand(0)?)?;
                let to = self.allocate(result, &from.shape)?;
                self.copy(&from, &to).map(|()| to)
            }
            ArrayOp::Insert => {
                let (to, at) =
                    (self.writable(op.operand(1)?, result, true)?, self.subscripts(op, 2)?);
                self.offer(op.operands[0], result)?;
                self.store(&to, &at, self.scalar(op.operands[0])?, false).map(|()| to)
            }
            ArrayOp::InsertSlice => {
                let to = self.writable(op.operand(1)?, result, true)?;
                let part = self.slice(op, &to, &mut &op.operands[2..], op.operands[0])?;
                self.copy(&self.view(op.operands[0])?, &part).map(|()| to)
            }
            ArrayOp::Splat => {
                let (value, to) =
                    (self.scalar(op.operand(0)?)?, self.sized(result, &op.operands[1..])?);
                self.each(&to.shape, |this, at| this.store(&to, at, value, true)).map(|()| to)
            }
            ArrayOp::Generate => {
                let to = self.sized(result, &op.operands)?;
                self.each(&to.shape, |this, at| this.generate(op, &to, at)).map(|()| to)
            }
            ArrayOp::FromElements => self.of_elements(op, result),
            ArrayOp::Concat => self.concat(op, result),
            _ => self.pad(op, result),
        }
    }

    pub(super) fn sized(&mut self, result: Ssa, sizes: &[Ssa]) -> Result<View> {
        let sizes = self.indices(sizes)?;
        self.allocate(result, &self.shape_of(result, &sizes)?)
    }

    /// The operands from `first` on, through the operation's map if it has one.
    fn subscripts(&mut self, op: &Operation, first: usize) -> Result<Indices> {
        let mut rest = &op.operands[first..];
        if op.attributes.map("map").is_none() {
            return self.indices(rest);
        }
        let subscripts = self.applied(op, "map", &mut rest)?;
        op.no_more(rest).map(|()| subscripts)
    }

    fn update(&mut self, op: &Operation) -> Result<Value> {
        let (view, at) = (self.view(op.operand(1)?)?, self.subscripts(op, 2)?);
        let (old, mut new) = (self.load(&view, &at, false)?, self.scalar(op.operands[0])?);
        if op.attributes.text("kind") != Some("assign") {
            let combine = op.needs("kind", op.attributes.get("kind").and_then(combiner))?;
            new = self.b.scalar(combine, &[old, new], self.b.ty(old))?;
        }
        self.store(&view, &at, new, false).map(|()| old)
    }

    fn dimension(&mut self, op: &Operation) -> Result<Value> {
        let [array, index] = op.exactly()?;
        let (shape, index) = (self.view(array)?.shape, self.indices(&[index])?[0]);
        if let Some(index) = self.b.known(index) {
            let size = shape
                .get(index as usize)
                .ok_or_else(|| op.malformed(format!("no dimension {index}")))?;
            return Ok(self.b.index(*size as i64));
        }
        let none = self.b.index(0);
        Ok(shape.iter().zip(0..).fold(none, |other, (&size, dim)| {
            let (chosen, size) =
                (self.b.compare_with(IntPredicate::Eq, index, dim), self.b.index(size as i64));
            self.b.select(chosen, size, other)
        }))
    }

    fn generate(&mut self, op: &'m Operation<'m>, to: &View, at: &[Value]) -> Result<()> {
        self.depth += at.len();
        let value = self.scalar_region(op.region(0)?, at)?;
        self.depth -= at.len();
        self.store(to, at, value, true)
    }

    fn of_elements(&mut self, op: &Operation, result: Ssa) -> Result<View> {
        let to = self.sized(result, &[])?;
        if op.operands.len() != super::view::elements(&to.shape) {
            return Err(op.malformed("the wrong number of operands"));
        }
        for (flat, &element) in op.operands.iter().enumerate() {
            let at = subscripts_of(&to.shape, flat);
            let at: Indices = at.into_iter().map(|it| self.b.index(it as i64)).collect();
            self.store(&to, &at, self.scalar(element)?, true)?;
        }
        Ok(to)
    }

    fn concat(&mut self, op: &Operation, result: Ssa) -> Result<View> {
        let mut shape = self.view(op.operand(0)?)?.shape;
        let dim = op.choice("dim", shape.len())?;
        let parts = op.operands.iter().map(|&part| self.view(part)).collect::<Result<Vec<_>>>()?;
        shape[dim] = parts
            .iter()
            .filter_map(|part| part.shape.get(dim))
            .fold(0, |sum, &it| sum.saturating_add(it));
        let to = self.allocate(result, &shape)?;
        let mut offsets = vec![self.b.index(0); shape.len()];
        for from in parts {
            shape[dim] = from.shape.get(dim).copied().unwrap_or(0);
            let part = self.part(&to, &offsets, shape.clone(), None);
            self.copy(&from, &part)?;
            offsets[dim] = self.b.with(IntOp::Add, offsets[dim], shape[dim] as i128);
        }
        Ok(to)
    }

    fn pad(&mut self, op: &'m Operation<'m>, result: Ssa) -> Result<View> {
        let (from, mut rest) = (self.view(op.operand(0)?)?, &op.operands[1..]);
        let (low, high) =
            (self.mixed(op, "static_low", &mut rest)?, self.mixed(op, "static_high", &mut rest)?);
        if low.len() != from.shape.len() || high.len() != low.len() {
            return Err(op.malformed("lists of the wrong lengths"));
        }
        let size = |dim: usize| {
            let margins =
                self.size(Some(low[dim]), result)? + self.size(Some(high[dim]), result)?;
            Ok(margins.saturating_add(from.shape[dim]))
        };
        let shape = (0..low.len()).map(size).collect::<Result<Shape>>()?;
        let to = self.allocate(result, &shape)?;
        self.each(&shape, |this, at| this.generate(op, &to, at))?;
        let inside = self.part(&to, &low, from.shape.clone(), None);
        self.copy(&from, &inside).map(|()| to)
    }
}
