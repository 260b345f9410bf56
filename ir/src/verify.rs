//! Checks that a design is well formed, in time linear in its size. A broken rule is our bug.
//!
//! 1. A value is defined once, and used only after that, in the same block or one inside it.
//! 2. Each operation has the number and types of operands and results that its kind describes.
//! 3. A block has the parameters and yields that the operation around it describes.
//! 4. A local memory has at most one `Declare`, and only local memories have one. It comes before
//!    each use, in the same block or one around it, perhaps in a unit further out.
//! 5. The same holds for a stream and its `Open`.
//! 6. Each unit but the top is started by one `Run`, in its parent, which has a smaller number.
//! 7. No two units have the same path, and no two streams.
//! 8. A global's data has its type and size, and a partition has an entry for each dimension.
//! 9. A port's memory has its type, and rank 0 if it is a scalar. An argument's has that storage,
//!    and a local result is declared in the top's outermost block.
//! 10. Every handle names something that exists.

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashSet;

use crate::{
    Access, Block, Cast, Design, Expr, Failure, Memory, MemoryId, Op, OpKind, Storage, Stream,
    StreamId, Target, Token, Type, UnitId, Value,
};

/// Verifies what `stage`, a part of this tool, has made.
pub fn verify_after(stage: &str, design: &Design) -> Result<(), Failure> {
    verify(design).map_err(|fault| Failure::Internal(format!("{stage} broke a rule: {fault}")))
}

pub fn verify(design: &Design) -> Result<(), String> {
    let mut verifier = Verifier {
        design,
        unit: Design::TOP,
        values: Visibility::default(),
        memories: Visibility::default(),
        streams: Visibility::default(),
        started: EntitySet::new(),
    };
    let top = design.units.get(Design::TOP).ok_or("there is no top")?;
    require(top.parent.is_none(), "the top has a parent")?;
    verifier.unit_body()?;
    require(verifier.started.iter().count() + 1 == design.units.len(), "a unit is never started")?;
    let units = design.units.values().map(|unit| &unit.name.path);
    require(distinct(units), "two units have one path")?;
    let streams = design.streams.values().map(|stream| &stream.name.path);
    require(distinct(streams), "two streams have one path")?;
    design.memories.values().try_for_each(check_memory)?;
    let outermost: FxHashSet<MemoryId> = top.body.ops.iter().filter_map(Op::declares).collect();
    for (index, port) in design.ports().enumerate() {
        let memory = design.memories.get(port.memory).ok_or("a port has no memory")?;
        let fits = memory.ty == port.element.ty() && (!port.scalar || memory.shape.is_empty());
        require(fits, "a port differs from its memory")?;
        let is_result = index >= design.arguments.len();
        require(is_result || memory.storage == Storage::Argument, "an argument has other storage")?;
        let exists = memory.storage != Storage::Local || outermost.contains(&port.memory);
        require(exists, "a result is not declared by the top")?;
    }
    Ok(())
}

/// Whether `expr` can give a result of type `ty`.
pub fn is_well_typed(expr: &Expr, ty: Type, of: impl Fn(Value) -> Type) -> bool {
    let is_int = |ty| matches!(ty, Type::Int(1..));
    let is_float = |ty| matches!(ty, Type::Float(_));
    match *expr {
        Expr::Const(ref bits) => match bits.to_u128() {
            Some(narrow) => 128 - narrow.leading_zeros() <= ty.width(),
            None => bits.unsigned().bits() <= ty.width().into(),
        },
        Expr::Int(_, a, b) => is_int(ty) && of(a) == ty && of(b) == ty,
        Expr::Float(_, a, b) => is_float(ty) && of(a) == ty && of(b) == ty,
        Expr::Math(_, a) => is_float(ty) && of(a) == ty,
        Expr::Fma(a, b, c) => is_float(ty) && [a, b, c].map(of) == [ty; 3],
        Expr::Compare(_, a, b) => ty == Type::BOOL && is_int(of(a)) && of(a) == of(b),
        Expr::CompareFloat(_, a, b) => ty == Type::BOOL && is_float(of(a)) && of(a) == of(b),
        Expr::Select(condition, a, b) => [condition, a, b].map(of) == [Type::BOOL, ty, ty],
        Expr::Cast(kind, a) => {
            let from = of(a);
            match kind {
                Cast::Trunc => is_int(from) && is_int(ty) && from.width() > ty.width(),
                Cast::ExtS | Cast::ExtU => is_int(from) && is_int(ty) && from.width() < ty.width(),
                Cast::Bitcast => from != ty && from.width() == ty.width(),
                Cast::FloatToFloat => is_float(from) && is_float(ty) && from != ty,
                Cast::SignedToFloat | Cast::UnsignedToFloat => is_int(from) && is_float(ty),
                Cast::FloatToInt => is_float(from) && is_int(ty),
            }
        }
    }
}

type Checked<T = ()> = Result<T, String>;

struct Verifier<'d> {
    design: &'d Design,
    unit: UnitId,
    values: Visibility,
    memories: Visibility,
    streams: Visibility,
    started: EntitySet<UnitId>,
}

/// Which entities are visible, and which have ever been.
#[derive(Default)]
struct Visibility {
    /// Each entity's state: `None` until it is defined, and then whether it is visible.
    states: Vec<Option<bool>>,
    visible: Vec<usize>,
}

impl Visibility {
    /// Defines `entity`, and returns false if it was defined before.
    fn define(&mut self, entity: impl EntityRef) -> bool {
        let index = entity.index();
        self.states.resize(self.states.len().max(index + 1), None);
        self.visible.push(index);
        self.states[index].replace(true).is_none()
    }

    fn sees(&self, entity: impl EntityRef) -> bool {
        self.states.get(entity.index()) == Some(&Some(true))
    }

    fn keep(&mut self, count: usize) {
        self.visible.drain(count..).for_each(|index| self.states[index] = Some(false));
    }
}

impl<'d> Verifier<'d> {
    fn unit_body(&mut self) -> Checked {
        let unit = &self.design.units[self.unit];
        let exists = |target| match target {
            Target::Memory(memory) => self.design.memories.is_valid(memory),
            Target::Stream(stream) => self.design.streams.is_valid(stream),
        };
        require(unit.bindings.iter().all(|it| exists(it.target)), "a binding names nothing")?;
        let outer = std::mem::take(&mut self.values);
        self.block(&unit.body, &[], &[])?;
        self.values = outer;
        Ok(())
    }

    fn block(&mut self, block: &Block, params: &[Type], yields: &[Type]) -> Checked {
        let marks = [&self.values, &self.memories, &self.streams].map(|scope| scope.visible.len());
        require(self.types(&block.params)?[..] == *params, "a block has the wrong parameters")?;
        self.define(&block.params)?;
        for op in &block.ops {
            self.op(op).map_err(|fault| match fault.contains(", at line ") {
                true => fault,
                false => format!(
                    "{fault}, at line {} in {}",
                    op.origin.position.line, self.design.units[self.unit].name.path
                ),
            })?;
        }
        require(self.used(&block.yields)?[..] == *yields, "a block has the wrong yields")?;
        for (scope, mark) in
            [&mut self.values, &mut self.memories, &mut self.streams].into_iter().zip(marks)
        {
            scope.keep(mark);
        }
        Ok(())
    }

    fn op(&mut self, op: &Op) -> Checked {
        let (operands, results) = (self.used(&op.operands())?, self.types(&op.results)?);
        let fits = match &op.kind {
            OpKind::If { then, otherwise, .. } => {
                self.block(then, &[], &results)?;
                self.block(otherwise, &[], &results)?;
                operands[..] == [Type::BOOL]
            }
            OpKind::For(it) => {
                self.block(&it.body, &[&[Type::INDEX], &results[..]].concat(), &results)?;
                self.claims(&it.info)?;
                operands[..3] == [Type::INDEX; 3] && operands[3..] == results[..]
            }
            OpKind::While(it) => {
                self.block(&it.before, &operands, &[&[Type::BOOL], &results[..]].concat())?;
                self.block(&it.after, &results, &operands)?;
                self.claims(&it.info).map(|()| true)?
            }
            OpKind::Run(units) => {
                units.iter().try_for_each(|&unit| self.start(unit))?;
                results.is_empty()
            }
            _ => self.plain(op, &operands, &results)?,
        };
        require(fits, "an operation has the wrong operands or results")?;
        self.define(&op.results)
    }

    fn plain(&mut self, op: &Op, operands: &[Type], results: &[Type]) -> Checked<bool> {
        let flag = |blocking| if blocking { &[][..] } else { &[Type::BOOL] };
        Ok(match op.kind {
            OpKind::Expr(ref expr) => {
                matches!(results, &[ty] if is_well_typed(expr, ty, |value| self.design.units[self.unit].ty(value)))
            }
            OpKind::Declare(memory) => {
                let is_local =
                    self.design.memories.get(memory).is_some_and(|it| it.storage == Storage::Local);
                require(
                    is_local && self.memories.define(memory),
                    "a memory is declared twice, or is not local",
                )?;
                results.is_empty()
            }
            OpKind::Open(stream) => {
                require(
                    self.design.streams.is_valid(stream) && self.streams.define(stream),
                    "a stream is opened twice, or does not exist",
                )?;
                results.is_empty()
            }
            OpKind::Load(ref access) => results == [self.access(access, operands)?],
            OpKind::Store(ref access, _) => {
                operands.ends_with(&[self.access(access, operands)?]) && results.is_empty()
            }
            OpKind::Put { stream, token, blocking } => {
                let block = if let Token::Block(memory) = token { Some(memory) } else { None };
                self.token(stream, block)?.as_slice() == operands && results == flag(blocking)
            }
            OpKind::Get { stream, into, blocking } => {
                results == [self.token(stream, into)?.as_slice(), flag(blocking)].concat()
            }
            OpKind::Empty(stream) | OpKind::Full(stream) => {
                self.stream(stream).map(|_| results == [Type::BOOL])?
            }
            OpKind::Assert { .. } => operands == [Type::BOOL] && results.is_empty(),
            OpKind::Check { .. } if op.mark().is_none() => {
                matches!(operands, [Type::Int(_), Type::Int(_)]) && results.is_empty()
            }
            _ => results.is_empty(),
        })
    }

    fn start(&mut self, child: UnitId) -> Checked {
        let parent = self.unit;
        let is_child = child > parent
            && self.design.units.get(child).is_some_and(|it| it.parent == Some(parent));
        require(
            is_child && self.started.insert(child),
            "a unit is started twice, or not by its parent",
        )?;
        self.unit = child;
        self.unit_body()?;
        self.unit = parent;
        Ok(())
    }

    fn claims(&self, info: &crate::LoopInfo) -> Checked {
        let mut claimed = info.claims.iter().filter_map(|claim| claim.memory);
        require(
            claimed.all(|memory| self.design.memories.is_valid(memory)),
            "a claim names nothing",
        )
    }

    /// Gives the type of the elements.
    fn access(&self, access: &Access, operands: &[Type]) -> Checked<Type> {
        let (memory, count) = (self.memory(access.memory)?, access.subscripts.len());
        let are_indices = operands[..count].iter().all(|&ty| ty == Type::INDEX);
        require(
            are_indices && (count == memory.shape.len() || count == 1),
            "an access has the wrong subscripts",
        )?;
        Ok(memory.ty)
    }

    /// Gives the type of a token, unless it is a block.
    fn token(&self, stream: StreamId, block: Option<MemoryId>) -> Checked<Option<Type>> {
        let stream = self.stream(stream)?;
        let held =
            block.map(|memory| self.memory(memory).map(|it| (it.ty, it.elements()))).transpose()?;
        require(
            held == stream.block.as_ref().map(|_| (stream.ty, stream.elements())),
            "a block differs from its stream's",
        )?;
        Ok(block.is_none().then_some(stream.ty))
    }

    fn memory(&self, id: MemoryId) -> Checked<&'d Memory> {
        let is_visible = |it: &&Memory| it.storage != Storage::Local || self.memories.sees(id);
        let memory = self.design.memories.get(id).filter(is_visible);
        Ok(memory.ok_or("a memory is used where it is not declared")?)
    }

    fn stream(&self, id: StreamId) -> Checked<&'d Stream> {
        require(self.streams.sees(id), "a stream is used where it is not open")?;
        Ok(&self.design.streams[id])
    }

    fn types(&self, values: &[Value]) -> Checked<Types> {
        let known = &self.design.units[self.unit].values;
        let ty = |&value| Ok(known.get(value).ok_or("a value does not exist")?.ty);
        values.iter().map(ty).collect()
    }

    fn used(&self, values: &[Value]) -> Checked<Types> {
        require(
            values.iter().all(|&value| self.values.sees(value)),
            "a value is used where it is not defined",
        )?;
        self.types(values)
    }

    fn define(&mut self, values: &[Value]) -> Checked {
        require(values.iter().all(|&value| self.values.define(value)), "a value is defined twice")
    }
}

type Types = smallvec::SmallVec<[Type; 4]>;

fn check_memory(memory: &Memory) -> Checked {
    if let Storage::Global { initial, .. } = &memory.storage {
        require(
            initial.ty() == memory.ty && initial.len() == memory.elements(),
            "a global's data does not fit it",
        )?;
    }
    require(
        memory.partition.is_empty() || memory.partition.len() == memory.shape.len(),
        "a partition has the wrong rank",
    )
}

fn distinct<'p>(mut paths: impl Iterator<Item = &'p String>) -> bool {
    let mut seen = FxHashSet::default();
    paths.all(|path| seen.insert(path))
}

fn require(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault.into()) }
}
