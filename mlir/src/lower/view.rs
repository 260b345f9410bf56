//! Views. They exist only here: an access through one becomes an access to its memory.

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Access, IntOp, MemoryId, OpKind, Storage, Value, limits};
use smallvec::{SmallVec, smallvec};

use super::affine::Indices;
use super::{Item, Lowerer};
use crate::syntax::{Operation, Result, Ssa, Term, ViewOp};

pub(super) type Shape = SmallVec<[usize; 4]>;

#[derive(Clone)]
pub(super) struct View {
    pub memory: MemoryId,
    pub shape: Shape,
    /// Absent if the view is the memory itself.
    pub window: Option<Box<Window>>,
    /// No other value shows this memory, so the last user of a tensor may change it in place.
    pub owned: bool,
}

/// Subscript `k` of the memory is `offsets[k]`, plus index times stride for each axis along `k`.
/// A single offset for a memory of another rank is a row-major address.
#[derive(Clone)]
pub(super) struct Window {
    offsets: Indices,
    axes: SmallVec<[Axis; 4]>,
}

#[derive(Clone, Copy)]
struct Axis {
    along: usize,
    stride: Value,
}

impl View {
    pub(super) fn whole(memory: MemoryId, shape: &[usize]) -> Self {
        Self { memory, shape: shape.into(), window: None, owned: false }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.window.is_none()
    }

    fn through(&self, window: Window, shape: Shape) -> Self {
        Self { memory: self.memory, shape, window: Some(window.into()), owned: false }
    }
}

impl Window {
    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.offsets.iter_mut().chain(self.axes.iter_mut().map(|axis| &mut axis.stride))
    }
}

impl Lowerer<'_> {
    pub(super) fn load(&mut self, view: &View, at: &[Value], affine: bool) -> Result<Value> {
        let access = self.access(view, at, affine)?;
        let memory = &self.design.memories[view.memory];
        let value = self.b.emit(OpKind::Load(access), &[memory.ty])[0];
        self.b.values[value].unsigned = memory.unsigned;
        Ok(value)
    }

    pub(super) fn store(
        &mut self,
        view: &View,
        at: &[Value],
        value: Value,
        affine: bool,
    ) -> Result<()> {
        let (found, held) = (self.b.ty(value), self.design.memories[view.memory].ty);
        if found != held {
            return Err(self.ill_typed(format!(
                "a value of type `{found}` is stored in an array of `{held}`"
            )));
        }
        let access = self.access(view, at, affine)?;
        self.mark_store(view.memory, value);
        self.b.emit(OpKind::Store(access, value), &[]);
        Ok(())
    }

    pub(super) fn copy(&mut self, from: &View, to: &View) -> Result<()> {
        self.copy_with(from, to, |_, value| Ok(value))
    }

    pub(super) fn copy_with(
        &mut self,
        from: &View,
        to: &View,
        change: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<()> {
        if from.shape != to.shape {
            return Err(self.ill_typed(format!(
                "an array of shape {:?} is copied to one of shape {:?}",
                from.shape, to.shape
            )));
        }
        self.each(&from.shape, |this, at| {
            let value = this.load(from, at, true)?;
            let value = change(this, value)?;
            this.store(to, at, value, true)
        })
    }

    pub(super) fn view_of(&mut self, op: &Operation, kind: ViewOp) -> Result<Item> {
        let source = op.operand(0)?;
        if kind == ViewOp::Cast {
            return Ok(self.item(source));
        }
        let (view, result, mut rest) = (self.view(source)?, op.result()?, &op.operands[1..]);
        Ok(Item::Array(match kind {
            ViewOp::Slice => self.slice(op, &view, &mut rest, result)?,
            ViewOp::Reinterpret => self.reinterpret(op, &view, rest)?,
            ViewOp::Transpose => {
                let map = op.needs("permutation", op.attributes.map("permutation"))?;
                let order = map
                    .results
                    .iter()
                    .map(|it| if let [Term::Input(dim)] = it[..] { dim as i64 } else { -1 });
                let order = op.needs("permutation", dimensions(order, view.shape.len()))?;
                let Window { offsets, axes } = self.window(&view);
                let axes = order.iter().map(|&dim| axes[dim]).collect();
                let shape = order.iter().map(|&dim| view.shape[dim]).collect();
                view.through(Window { offsets, axes }, shape)
            }
            _ => {
                let shape = self.new_shape(op, kind, &view)?;
                self.reshape(&view, shape, self.module.types.is_tensor(self.ty(source)))?
            }
        }))
    }

    /// The part of `view` that the offsets, sizes and strides of `op` pick, with the rank of `like`.
    pub(super) fn slice(
        &mut self,
        op: &Operation,
        view: &View,
        rest: &mut &[Ssa],
        like: Ssa,
    ) -> Result<View> {
        let [offsets, sizes, strides] = self.slice_lists(op, rest)?;
        if [&offsets, &sizes, &strides].iter().any(|list| list.len() != view.shape.len()) {
            let rank = view.shape.len();
            return Err(op.malformed(format!("lists that do not fit an array of rank {rank}")));
        }
        let sizes =
            sizes.iter().map(|&size| self.size(Some(size), like)).collect::<Result<Shape>>()?;
        let mut part = self.part(view, &offsets, sizes, Some(&strides));
        let kept = self.shaped(like)?;
        let (mut dim, axes) = (0, &mut part.window.as_mut().expect("a part has a window").axes);
        while part.shape.len() > kept.shape.len() && dim < part.shape.len() {
            if part.shape[dim] == 1 && kept.shape.get(dim) != Some(&Some(1)) {
                part.shape.remove(dim);
                axes.remove(dim);
            } else {
                dim += 1;
            }
        }
        Ok(part)
    }

    /// Each list has an entry for each dimension of `view`.
    pub(super) fn part(
        &mut self,
        view: &View,
        offsets: &[Value],
        sizes: Shape,
        strides: Option<&[Value]>,
    ) -> View {
        let mut window = self.window(view);
        window.offsets = self.locate(&window, offsets);
        for (axis, &stride) in window.axes.iter_mut().zip(strides.unwrap_or_default()) {
            axis.stride = self.b.int(IntOp::Mul, axis.stride, stride);
        }
        view.through(window, sizes)
    }

    fn slice_lists(&mut self, op: &Operation, rest: &mut &[Ssa]) -> Result<[Indices; 3]> {
        let mut list = |key| self.mixed(op, key, rest);
        let lists = [list("static_offsets")?, list("static_sizes")?, list("static_strides")?];
        op.no_more(rest).map(|()| lists)
    }

    fn reinterpret(&mut self, op: &Operation, view: &View, mut rest: &[Ssa]) -> Result<View> {
        let [offsets, sizes, strides] = self.slice_lists(op, &mut rest)?;
        if offsets.len() != 1 || sizes.len() != strides.len() {
            return Err(op.malformed("lists of the wrong lengths"));
        }
        let shape =
            sizes.iter().map(|&size| self.size(Some(size), op.result()?)).collect::<Result<_>>()?;
        let axes = strides.iter().map(|&stride| Axis { along: 0, stride }).collect();
        Ok(view.through(Window { offsets, axes }, shape))
    }

    fn access(&mut self, view: &View, at: &[Value], affine: bool) -> Result<Access> {
        if at.len() != view.shape.len() {
            let (found, rank) = (at.len(), view.shape.len());
            let message = format!("{found} subscripts cannot index an array of rank {rank}");
            return Err(self.ill_typed(message));
        }
        let subscripts = match &view.window {
            _ if self.design.memories[view.memory].shape.is_empty() => Indices::new(),
            Some(window) => self.locate(window, at),
            None => at.into(),
        };
        let subscripts = match subscripts[..] {
            [address] if self.is_fifo(view.memory) => self.unflatten(view.memory, address),
            _ => subscripts,
        };
        Ok(Access { memory: view.memory, subscripts, affine })
    }

    fn locate(&mut self, window: &Window, at: &[Value]) -> Indices {
        let mut subscripts = window.offsets.clone();
        for (axis, &index) in window.axes.iter().zip(at) {
            subscripts[axis.along] =
                self.b.multiply_add(index, axis.stride, subscripts[axis.along]);
        }
        subscripts
    }

    fn window(&mut self, view: &View) -> Window {
        view.window.as_deref().cloned().unwrap_or_else(|| {
            let (zero, stride) = (self.b.index(0), self.b.index(1));
            let axes = (0..view.shape.len()).map(|along| Axis { along, stride }).collect();
            Window { offsets: smallvec![zero; view.shape.len().max(1)], axes }
        })
    }

    /// The same window in terms of one row-major address.
    fn flatten(&mut self, memory: MemoryId, mut window: Window) -> Window {
        let shape = self.design.memories[memory].shape.clone();
        if window.offsets.len() == 1 {
            return window;
        }
        let pitch = |dim: usize| shape[dim + 1..].iter().product::<usize>() as i64;
        let mut offset = self.b.index(0);
        for (dim, &part) in window.offsets.iter().enumerate() {
            let pitch = self.b.index(pitch(dim));
            offset = self.b.multiply_add(part, pitch, offset);
        }
        for axis in &mut window.axes {
            axis.stride = self.b.with(IntOp::Mul, axis.stride, pitch(axis.along).into());
            axis.along = 0;
        }
        Window { offsets: smallvec![offset], ..window }
    }

    fn new_shape(&mut self, op: &Operation, kind: ViewOp, view: &View) -> Result<Shape> {
        let result = op.result()?;
        let said = &self.shaped(result)?.shape;
        let count = elements(&view.shape).max(1);
        let fixed = elements(&said.iter().flatten().copied().collect::<Shape>()).max(1);
        if said.iter().filter(|size| size.is_none()).count() <= 1 {
            return Ok(said.iter().map(|size| size.unwrap_or(count / fixed)).collect());
        }
        let sizes: Vec<Option<Value>> = match kind {
            ViewOp::Expand => self
                .mixed(op, "static_output_shape", &mut &op.operands[1..])?
                .into_iter()
                .map(Some)
                .collect(),
            ViewOp::Collapse => {
                let mut rest = &view.shape[..];
                let groups = op.needs("reassociation", op.attributes.list("reassociation"))?.iter();
                let sizes =
                    groups.map(|group| Some(elements(rest.split_off(..group.integers()?.len())?)));
                return op.needs("reassociation", sizes.collect());
            }
            _ => {
                let list = self.view(op.operand(1)?)?;
                match &self.design.memories[list.memory].storage {
                    Storage::Global { initial, constant: true, .. } if list.is_whole() => initial
                        .iter()
                        .take(limits::RANK + 1)
                        .map(|size| Some(self.b.index(size.word(0) as i64)))
                        .collect(),
                    _ => vec![None],
                }
            }
        };
        sizes.into_iter().map(|size| self.size(size, result)).collect()
    }

    /// Keeps a subscript for each dimension of the memory where it can.
    fn reshape(&mut self, view: &View, shape: Shape, may_copy: bool) -> Result<View> {
        if elements(&shape) != elements(&view.shape) {
            return Err(self.ill_typed(format!(
                "an array of shape {:?} cannot take the shape {shape:?}",
                view.shape
            )));
        }
        let window = self.window(view);
        if let Some(axes) = self.regroup(&window, &view.shape, &shape) {
            return Ok(view.through(Window { axes, ..window }, shape));
        }
        let flat = self.flatten(view.memory, window);
        match self.regroup(&flat, &view.shape, &shape) {
            Some(axes) => Ok(view.through(Window { axes, ..flat }, shape)),
            None if may_copy => {
                self.duplicate(view).and_then(|copy| self.reshape(&copy, shape, false))
            }
            None => Err(self.unsupported(
                "reshaping a view whose elements are not evenly spaced",
                "copy it to a new array first",
            )),
        }
    }

    /// Axes of the sizes `to` over the elements that `window` has with the sizes `from`, if each
    /// new axis falls within a run of evenly spaced elements.
    fn regroup(
        &mut self,
        window: &Window,
        from: &[usize],
        to: &[usize],
    ) -> Option<SmallVec<[Axis; 4]>> {
        let old = window.axes.iter().copied().zip(from.iter().copied());
        let mut old = old.rev().filter(|&(_, size)| size != 1);
        let (mut axis, mut left) =
            old.next().unwrap_or((Axis { along: 0, stride: self.b.index(1) }, 1));
        let mut axes = SmallVec::new();
        if to.contains(&0) {
            return Some(smallvec![axis; to.len()]);
        }
        for &size in to.iter().rev() {
            while !left.is_multiple_of(size) {
                let (next, more) = old.next()?;
                if left == 1 {
                    axis = next;
                } else if next.along != axis.along
                    || self.b.known(next.stride)?
                        != self.b.known(axis.stride)?.checked_mul(left as i64)?
                {
                    return None;
                }
                left = left.checked_mul(more)?;
            }
            axes.insert(0, axis);
            left /= size;
            if left > 1 || size > 1 && self.b.bits(axis.stride).is_some() {
                axis.stride = self.b.with(IntOp::Mul, axis.stride, size as i128);
            }
        }
        Some(axes)
    }
}

pub(super) fn elements(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}

/// `list`, if its entries are distinct dimensions of an array of rank `rank`.
pub(super) fn dimensions(list: impl IntoIterator<Item = i64>, rank: usize) -> Option<Shape> {
    let mut dims = Shape::new();
    for dim in list {
        dims.push(usize::try_from(dim).ok().filter(|dim| *dim < rank && !dims.contains(dim))?);
    }
    Some(dims)
}
