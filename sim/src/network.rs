//! What an engine offers the scheduler: units that pause, and state that can be read.

use allo_sim_ir::{
    Bits, CheckKind, Data, LoopId, MemoryId, Op, OpKind, Position, Print, StreamId, StreamOp,
    Token, Type, UnitId, Value, eval,
};

use crate::queue::{Queue, Task};

/// The units, streams and memories of one call.
///
/// A unit that must wait leaves itself at its end of the stream, and the next token to move at the
/// other end queues it again. A unit that only polls goes to the back of the queue.
/// Neither needs the scheduler.
pub(crate) trait Network {
    fn queue(&self) -> &Queue;

    /// Runs queued units until one needs the scheduler, or none is left. That unit is out of the
    /// queue; if it is put back, it goes on after its pause, or from its start if it had finished.
    fn advance(&mut self) -> Option<(UnitId, Pause)>;

    fn fuel(&self, unit: UnitId) -> Fuel;

    fn set_fuel(&mut self, unit: UnitId, fuel: Fuel);

    /// The place where a unit last stopped.
    fn place(&self, unit: UnitId) -> Place;

    /// The probes that a unit has made since this was last asked, and that moved no token.
    fn take_probes(&mut self, unit: UnitId) -> Vec<StreamAccess>;

    /// The first access at each of a unit's operations that was past a dimension but inside the array.
    fn past_dimension(&self, unit: UnitId) -> Vec<(Position, BadAccess)>;

    fn counts(&self, stream: StreamId) -> Counts;

    /// Puts a token that an earlier call left, before any unit runs.
    fn preload(&mut self, stream: StreamId, token: &Data);

    /// The elements of the tokens in a stream, in order. Each token has `elements` of type `ty`.
    fn held(&self, stream: StreamId, ty: Type, elements: usize) -> Vec<Bits>;

    /// The elements of the token that `unit` has just put on `stream`, in an observed run.
    fn last_put(&self, unit: UnitId, stream: StreamId, ty: Type, elements: usize) -> Vec<Bits>;

    fn set_waiter(&mut self, stream: StreamId, end: End, task: Task);

    /// A value of a unit that is at the back edge of a `while` loop. An engine need keep only what the loop
    /// carries, and the values from outside that it uses, other than constants.
    fn value(&self, unit: UnitId, value: Value, ty: Type) -> Option<Bits>;

    fn element(&self, memory: MemoryId, ty: Type, address: usize) -> Bits;

    /// Appends what can influence the ending: a unit's place and relevant values, or the contents of
    /// a memory or a stream. Equal words mean equal state.
    fn record(&self, part: Part, out: &mut Vec<u64>);
}

#[derive(Clone, Debug)]
pub(crate) enum Pause {
    /// The unit has spent its `for` iterations, or has moved a lot of memory.
    Tick,
    /// The unit has spent its `while` iterations, and is at the back edge of this loop.
    WhileBackEdge(LoopId),
    /// The unit has made a stream operation, and found the stream `ready` or not. Only observed runs pause
    /// for this.
    Did {
        op: StreamAccess,
        ready: bool,
    },
    /// The unit only polls, and gives way. Only observed runs of the fast engine pause for this.
    Idle,
    /// The unit has accessed a watched memory.
    Access {
        memory: MemoryId,
        address: usize,
        write: bool,
    },
    Open(StreamId),
    Run(Vec<UnitId>),
    Print(String),
    Finished,
    Fault(Box<Fault>),
    /// Not a pause: the unit's [`Task::alarm`] came to the front of the queue.
    Alarm,
}

/// How many more iterations of `for` loops, and of `while` loops, a unit may make before it pauses.
/// Fuel may be overdrawn.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fuel {
    pub(crate) for_iters: i64,
    pub(crate) while_iters: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub(crate) position: Position,
    /// The blocking operation that it will try again.
    pub(crate) waiting: Option<StreamAccess>,
}

/// One stream operation in the text of a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StreamAccess {
    pub(crate) stream: StreamId,
    pub(crate) action: StreamOp,
    /// The memory that a block comes from or goes to.
    pub(crate) block: Option<MemoryId>,
    pub(crate) position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Producer,
    Consumer,
}

/// The tokens that a stream has moved since the call began. Those that it began with count as put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) puts: u64,
    pub(crate) gets: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    Unit(UnitId),
    Memory(MemoryId),
    Stream(StreamId),
}

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// An access outside the array, or past a dimension where that is not tolerated.
    Bounds(BadAccess),
    DivisionByZero,
    Step(i64),
    Assertion(Box<str>),
    /// A failed inline check, with its details.
    Check(CheckKind, Bits),
    /// A read of an element that was never written. This occurs only as the origin of an undefined value.
    Unwritten {
        memory: MemoryId,
        address: usize,
    },
    /// A token that an earlier call left. This occurs only as the origin of an undefined value.
    UndefinedToken(StreamId),
    Race {
        memory: MemoryId,
        address: usize,
        write: bool,
        earlier: ElementAccess,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct UnitFault {
    pub(crate) unit: UnitId,
    pub(crate) position: Position,
    pub(crate) fault: Fault,
}

#[derive(Clone, Debug)]
pub(crate) struct BadAccess {
    pub(crate) memory: MemoryId,
    pub(crate) subscripts: Vec<i64>,
    pub(crate) write: bool,
}

/// One unit's access to one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ElementAccess {
    pub(crate) unit: UnitId,
    pub(crate) position: Position,
    pub(crate) write: bool,
}

impl Pause {
    /// A unit pauses after it clears or copies more words than this, so that an interrupt is seen soon.
    pub(crate) const BULK_WORDS: usize = 1 << 12;

    pub(crate) fn print(print: &Print, value: &Bits, ty: Type) -> Self {
        let number = match ty {
            Type::Int(width) if print.signed => value.signed(width).to_string(),
            Type::Int(_) => value.unsigned().to_string(),
            Type::Float(format) => format!("{:.6}", eval::decode_float(value, format)),
        };
        Pause::Print(format!("{}{number}{}", print.before, print.after))
    }
}

impl StreamAccess {
    pub(crate) fn of(op: &Op) -> Option<Self> {
        let block = match op.kind {
            OpKind::Put { token: Token::Block(memory), .. } => Some(memory),
            OpKind::Get { into, .. } => into,
            _ => None,
        };
        Some(Self {
            stream: op.stream()?,
            action: op.stream_op()?,
            block,
            position: op.origin.position,
        })
    }

    /// The end whose condition it tests: room for the producer, a token for the consumer.
    pub(crate) fn end(self) -> End {
        if self.action.needs_room() { End::Producer } else { End::Consumer }
    }
}

impl End {
    pub(crate) fn other(self) -> Self {
        if self == End::Producer { End::Consumer } else { End::Producer }
    }
}

impl Counts {
    pub(crate) fn held(self) -> usize {
        (self.puts - self.gets) as usize
    }

    pub(crate) fn is_ready(self, end: End, depth: usize) -> bool {
        if end == End::Producer { self.held() < depth } else { self.held() > 0 }
    }
}

impl BadAccess {
    /// The row-major address, in wrapping arithmetic as a processor would compute it.
    pub(crate) fn address(subscripts: impl Iterator<Item = i64>, extents: &[usize]) -> i64 {
        let terms = subscripts.zip(extents);
        terms.fold(0, |sum: i64, (subscript, &extent)| {
            sum.wrapping_mul(extent as i64).wrapping_add(subscript)
        })
    }
}
