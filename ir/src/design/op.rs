//! Operations and the structured control flow that holds them.

use smallvec::{SmallVec, smallvec};

use super::{Expr, LoopInfo, MemoryId, StreamId, Target, UnitId, Value};
use crate::{Position, named};

/// Straight-line operations. A value is visible after its definition, in its block and those inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub params: Vec<Value>,
    pub ops: Vec<Op>,
    pub yields: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    pub kind: OpKind,
    pub results: SmallVec<[Value; 2]>,
    pub origin: Origin,
}

/// Where something came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub position: Position,
    /// The tool made it, to carry out what the author wrote at `position`.
    pub generated: bool,
    /// The stage of its pipelined loop that an operation is pinned to. This changes no result.
    pub stage: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OpKind {
    /// One result.
    Expr(Expr),
    /// Makes a local memory fresh. Its elements are undefined until written, and read as zero.
    Declare(MemoryId),
    /// One result.
    Load(Access),
    Store(Access, Value),
    /// Enters the region that declares a stream. Tokens that are left in the stream stay there.
    Open(StreamId),
    /// A `blocking` put waits and has no result. The result of any other says whether it succeeded.
    Put {
        stream: StreamId,
        token: Token,
        blocking: bool,
    },
    /// Results: the token, unless it goes `into` a memory; then, unless `blocking`, whether it
    /// succeeded. A failed attempt gives zeros.
    Get {
        stream: StreamId,
        into: Option<MemoryId>,
        blocking: bool,
    },
    /// One one-bit result.
    Empty(StreamId),
    /// One one-bit result.
    Full(StreamId),
    /// The results are what the chosen block yields.
    If {
        condition: Value,
        then: Box<Block>,
        otherwise: Box<Block>,
    },
    For(Box<For>),
    While(Box<While>),
    /// Starts child units together, in this order, and waits until all have finished.
    Run(Vec<UnitId>),
    Print(Box<Print>),
    /// A fault if the one-bit `condition` is false. It has no hardware.
    Assert {
        condition: Value,
        message: Box<str>,
    },
    /// A fault if `failed` is not zero. Both operands are integers. Only instrumentation makes these.
    Check {
        failed: Value,
        details: Value,
        kind: CheckKind,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub memory: MemoryId,
    /// Values of type [`Type::INDEX`](super::Type::INDEX): one for each dimension, or a single row-major
    /// address where a view hides the dimensions.
    pub subscripts: SmallVec<[Value; 4]>,
    /// The source has an affine access here.
    pub affine: bool,
}

named! {
    /// The six things that a unit can do to a stream, with their names in Allo.
    pub enum StreamOp {
        Put = "put",
        TryPut = "try_put",
        Full = "full",
        Get = "get",
        TryGet = "try_get",
        Empty = "empty",
    }
}

/// What a `put` sends: a value of the stream's type, or a copy of a whole memory of its block's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Value(Value),
    Block(MemoryId),
}

/// Counts from `lower` by `step` while below `upper`. All three are signed indices. The count never
/// wraps, and a `step` below 1 is a fault unless the loop is empty.
///
/// The body's parameters are the count, then the carried values, which start as `initial`, are
/// renewed by its yields, and end as the results.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
    pub initial: Vec<Value>,
    pub body: Block,
    /// The bounds were written as affine maps.
    pub affine: bool,
    pub info: LoopInfo,
}

/// `before` takes the carried values, and yields a condition followed by further values. Those go
/// to `after` if the condition holds, and otherwise are the results. `after` yields the next
/// carried values.
#[derive(Clone, Debug, PartialEq)]
pub struct While {
    pub initial: Vec<Value>,
    pub before: Block,
    pub after: Block,
    pub info: LoopInfo,
}

/// Appends `before`, a number and `after` to the run's printed text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Print {
    pub before: String,
    pub value: Value,
    /// How to read an integer.
    pub signed: bool,
    pub after: String,
}

/// What a failed [`OpKind::Check`] has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// An undefined value is used. The details say where it arose, if origins are tracked.
    Use(Usage),
    /// An undefined value goes where it is not tracked. That is no fault of the design.
    Escape,
    /// Two units that may run together have touched one element, and one has written it.
    Overlap,
    /// A loop is given a negative step, which is the details, and a bound below its start.
    BackwardStep,
    /// No check, but a numbered place that lowering has marked. A transform puts instrumentation there, so no
    /// engine meets one. The operands may have any type.
    Mark(u32),
}

/// What an undefined value must not reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Branch,
    Address(MemoryId),
    Divisor,
    Token,
    Output(MemoryId),
}

impl Origin {
    /// The origin of what the tool makes to carry out what the author wrote at `position`.
    pub fn generated(position: Position) -> Self {
        Self { position, generated: true, stage: None }
    }
}

impl StreamOp {
    pub fn waits(self) -> bool {
        matches!(self, Self::Put | Self::Get)
    }

    /// True if the operation moves a token when the stream is ready.
    pub fn moves(self) -> bool {
        !matches!(self, Self::Full | Self::Empty)
    }

    /// True if the operation needs room in the stream, and false if it needs a token.
    pub fn needs_room(self) -> bool {
        matches!(self, Self::Put | Self::TryPut | Self::Full)
    }
}

impl Block {
    /// Every operation in program order, each before those inside it.
    pub fn all_ops(&self) -> impl Iterator<Item = &Op> {
        ops_in(smallvec![self])
    }

    /// Visits the operations in the order of [`Block::all_ops`].
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        for op in &self.ops {
            visit(op);
            op.blocks().into_iter().for_each(|block| block.walk(visit));
        }
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        for op in &mut self.ops {
            visit(op);
            op.blocks_mut().into_iter().for_each(|block| block.walk_mut(visit));
        }
    }
}

fn ops_in(blocks: SmallVec<[&Block; 2]>) -> impl Iterator<Item = &Op> {
    let mut open: SmallVec<[_; 8]> = blocks.iter().rev().map(|block| block.ops.iter()).collect();
    std::iter::from_fn(move || {
        loop {
            if let Some(op) = open.last_mut()?.next() {
                if matches!(op.kind, OpKind::If { .. } | OpKind::For(_) | OpKind::While(_)) {
                    open.extend(op.blocks().iter().rev().map(|block| block.ops.iter()));
                }
                return Some(op);
            }
            open.pop();
        }
    })
}

impl Op {
    pub fn new(kind: OpKind, results: impl IntoIterator<Item = Value>, origin: Origin) -> Self {
        Self { kind, results: results.into_iter().collect(), origin }
    }

    /// The values that the operation reads itself, without those that its blocks read.
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        match &self.kind {
            OpKind::Expr(expr) => expr.operands(),
            OpKind::Load(access) => access.subscripts.clone(),
            OpKind::Store(access, value) => {
                access.subscripts.iter().chain([value]).copied().collect()
            }
            OpKind::Put { token: Token::Value(value), .. }
            | OpKind::Assert { condition: value, .. }
            | OpKind::If { condition: value, .. } => smallvec![*value],
            OpKind::For(it) => [it.lower, it.upper, it.step]
                .into_iter()
                .chain(it.initial.iter().copied())
                .collect(),
            OpKind::While(it) => it.initial.iter().copied().collect(),
            OpKind::Print(print) => smallvec![print.value],
            OpKind::Check { failed, details, .. } => smallvec![*failed, *details],
            _ => smallvec![],
        }
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 4]> {
        match &mut self.kind {
            OpKind::Expr(expr) => expr.operands_mut(),
            OpKind::Load(access) => access.subscripts.iter_mut().collect(),
            OpKind::Store(access, value) => access.subscripts.iter_mut().chain([value]).collect(),
            OpKind::Put { token: Token::Value(value), .. }
            | OpKind::Assert { condition: value, .. }
            | OpKind::If { condition: value, .. } => smallvec![value],
            OpKind::For(it) => [&mut it.lower, &mut it.upper, &mut it.step]
                .into_iter()
                .chain(&mut it.initial)
                .collect(),
            OpKind::While(it) => it.initial.iter_mut().collect(),
            OpKind::Print(print) => smallvec![&mut print.value],
            OpKind::Check { failed, details, .. } => smallvec![failed, details],
            _ => smallvec![],
        }
    }

    pub fn blocks(&self) -> SmallVec<[&Block; 2]> {
        match &self.kind {
            OpKind::If { then, otherwise, .. } => smallvec![&**then, &**otherwise],
            OpKind::For(it) => smallvec![&it.body],
            OpKind::While(it) => smallvec![&it.before, &it.after],
            _ => smallvec![],
        }
    }

    pub fn blocks_mut(&mut self) -> SmallVec<[&mut Block; 2]> {
        match &mut self.kind {
            OpKind::If { then, otherwise, .. } => smallvec![&mut **then, &mut **otherwise],
            OpKind::For(it) => smallvec![&mut it.body],
            OpKind::While(it) => smallvec![&mut it.before, &mut it.after],
            _ => smallvec![],
        }
    }

    /// Every operation inside this one, in the order of [`Block::all_ops`].
    pub fn inner_ops(&self) -> impl Iterator<Item = &Op> {
        ops_in(self.blocks())
    }

    /// This operation, and then every one inside it.
    pub fn with_inner_ops(&self) -> impl Iterator<Item = &Op> {
        std::iter::once(self).chain(self.inner_ops())
    }

    /// The element that a load or a store touches.
    pub fn access(&self) -> Option<&Access> {
        if let OpKind::Load(access) | OpKind::Store(access, _) = &self.kind {
            Some(access)
        } else {
            None
        }
    }

    /// The loop, if it is one with a count.
    pub fn as_for(&self) -> Option<&For> {
        if let OpKind::For(it) = &self.kind { Some(it) } else { None }
    }

    pub fn loop_info(&self) -> Option<&LoopInfo> {
        match &self.kind {
            OpKind::For(it) => Some(&it.info),
            OpKind::While(it) => Some(&it.info),
            _ => None,
        }
    }

    pub fn loop_info_mut(&mut self) -> Option<&mut LoopInfo> {
        match &mut self.kind {
            OpKind::For(it) => Some(&mut it.info),
            OpKind::While(it) => Some(&mut it.info),
            _ => None,
        }
    }

    /// The memory that the operation reads.
    pub fn reads(&self) -> Option<MemoryId> {
        match self.kind {
            OpKind::Load(Access { memory, .. })
            | OpKind::Put { token: Token::Block(memory), .. } => Some(memory),
            _ => None,
        }
    }

    /// The memory that the operation writes. Declaring one does not count.
    pub fn writes(&self) -> Option<MemoryId> {
        match self.kind {
            OpKind::Store(Access { memory, .. }, _) | OpKind::Get { into: Some(memory), .. } => {
                Some(memory)
            }
            _ => None,
        }
    }

    /// The memory that the operation reads or writes.
    pub fn memory(&self) -> Option<MemoryId> {
        self.reads().or(self.writes())
    }

    /// The memory that the operation reads or writes, to be replaced.
    pub fn memory_mut(&mut self) -> Option<&mut MemoryId> {
        match &mut self.kind {
            OpKind::Load(Access { memory, .. })
            | OpKind::Store(Access { memory, .. }, _)
            | OpKind::Put { token: Token::Block(memory), .. }
            | OpKind::Get { into: Some(memory), .. } => Some(memory),
            _ => None,
        }
    }

    /// The memory that the operation makes fresh.
    pub fn declares(&self) -> Option<MemoryId> {
        if let OpKind::Declare(memory) = self.kind { Some(memory) } else { None }
    }

    /// The memory that the operation makes fresh, or the stream that it opens.
    pub fn makes(&self) -> Option<Target> {
        match self.kind {
            OpKind::Open(stream) => Some(Target::Stream(stream)),
            _ => self.declares().map(Target::Memory),
        }
    }

    /// The stream that the operation moves a token on or probes.
    pub fn stream(&self) -> Option<StreamId> {
        match self.kind {
            OpKind::Put { stream, .. }
            | OpKind::Get { stream, .. }
            | OpKind::Empty(stream)
            | OpKind::Full(stream) => Some(stream),
            _ => None,
        }
    }

    /// What the operation does to its stream.
    pub fn stream_op(&self) -> Option<StreamOp> {
        Some(match self.kind {
            OpKind::Put { blocking: true, .. } => StreamOp::Put,
            OpKind::Put { .. } => StreamOp::TryPut,
            OpKind::Full(_) => StreamOp::Full,
            OpKind::Get { blocking: true, .. } => StreamOp::Get,
            OpKind::Get { .. } => StreamOp::TryGet,
            OpKind::Empty(_) => StreamOp::Empty,
            _ => return None,
        })
    }

    /// The number and the two operands of a [`CheckKind::Mark`].
    pub fn mark(&self) -> Option<(usize, Value, Value)> {
        match self.kind {
            OpKind::Check { failed, details, kind: CheckKind::Mark(number) } => {
                Some((number as usize, failed, details))
            }
            _ => None,
        }
    }

    /// True if the operation asks about a stream without waiting, so that its answer can depend on timing.
    pub fn is_probe(&self) -> bool {
        self.stream_op().is_some_and(|op| !op.waits())
    }
}
