//! The core IR: a static tree of units over flat memories and streams.
//!
//! Like the hardware it describes, a design has no calls and no pointers. Each call made by a
//! dataflow function is a [`Unit`] of its own, every other call is inlined, and each access names
//! its memory or stream directly. Shapes are static.

pub use directives::*;
pub use expr::*;
pub use op::*;
pub use ram::*;
pub use transfer::*;
pub use types::*;

mod directives;
mod expr;
mod op;
mod ram;
mod transfer;
mod types;

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::{Data, Position, SourceMap};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Design {
    /// The top function is [`Design::TOP`]. A parent comes before its children, and those in call order.
    pub units: PrimaryMap<UnitId, Unit>,
    pub memories: PrimaryMap<MemoryId, Memory>,
    pub streams: PrimaryMap<StreamId, Stream>,
    pub arguments: Vec<Port>,
    pub results: Vec<Port>,
    /// The wrappers that hardware adds, in the order of their ports. They change no result.
    pub transfers: Vec<Transfer>,
    /// Each `loc(...)`, as the IR has it.
    pub locations: SourceMap,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId(u32);
entity_impl!(UnitId, "unit");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(u32);
entity_impl!(MemoryId, "memory");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId(u32);
entity_impl!(StreamId, "stream");

/// A scalar, defined once, and known only inside its unit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// One sequential process. It has no parameters: scalars reach it through rank-0 memories.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: Name,
    /// The function that the unit is an instance of.
    pub function: String,
    /// The unit whose [`OpKind::Run`] starts it. Only the top has none.
    pub parent: Option<UnitId>,
    /// Where the unit is called, or for the top where it is defined.
    pub position: Position,
    /// The arrays and streams that the call hands it, used or not, in argument order.
    pub bindings: Vec<Binding>,
    /// True for a process of a `dataflow` region. Handshakes order it after each earlier process of its
    /// `Run` whose elements it touches, so processes never race with each other.
    pub is_process: bool,
    pub values: PrimaryMap<Value, ValueInfo>,
    pub body: Block,
}

/// The hierarchical name of a unit or stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The units around it, without the top, then its own name, joined by `/`. Unique.
    pub path: String,
    /// The last part of the path where that is unique in the design, and otherwise the whole path.
    pub short: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub target: Target,
    /// What this unit's source calls it, where the IR tells.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Memory(MemoryId),
    Stream(StreamId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueInfo {
    pub ty: Type,
    /// The source meant the value as unsigned. This changes no result.
    pub unsigned: bool,
    /// The promoted scalar whose contents it holds, which gives it a name.
    pub variable: Option<MemoryId>,
}

/// A row-major array, or with an empty shape a scalar variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub name: String,
    pub ty: Type,
    pub shape: Vec<usize>,
    pub unsigned: bool,
    /// The source's type, if that is fixed-point. See [`Memory::element`].
    pub fixed: Option<Element>,
    pub storage: Storage,
    /// One entry for each dimension, or none if the array is not partitioned.
    pub partition: Vec<Partition>,
    pub ram: Option<Ram>,
    pub buffering: Buffering,
    /// Instrumentation keeps its measurements here. An undefined value is not stored, and no access races.
    pub is_gauge: bool,
    pub origin: Origin,
}

/// What a `dataflow` loop has made of an array that its processes pass on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Buffering {
    #[default]
    None,
    /// The iterations run in turn, and each has a fresh array.
    Fresh,
    /// The iterations overlap, and alternate between two copies, which a last dimension chooses. Each
    /// iteration is proved to write all that it reads.
    Double,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// Filled by the caller before each call.
    Argument,
    /// Made afresh by its one [`OpKind::Declare`].
    Local,
    /// Initialised once, and kept from call to call. `symbol` is its unique name in the module.
    Global { symbol: String, initial: Data, constant: bool, stateful: bool },
}

/// How one dimension is spread over banks. This changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Partition {
    None,
    Complete,
    Cyclic { banks: usize },
    Block { size: usize },
}

/// A bounded FIFO, opened by its one [`OpKind::Open`].
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub name: Name,
    pub ty: Type,
    /// The shape of a token, for a stream of blocks.
    pub block: Option<Vec<usize>>,
    pub depth: usize,
    pub unsigned: bool,
    /// The source's type, if that is fixed-point. See [`Stream::element`].
    pub fixed: Option<Element>,
    /// The array that a token hands from one process to another, if the stream is only a handshake.
    pub hands_over: Option<String>,
    pub position: Position,
}

/// An argument or result of the top. The caller reads a result from its memory after the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub memory: MemoryId,
    pub element: Element,
    /// The port is passed by value, and its memory has rank 0.
    pub scalar: bool,
    /// The source has a stream here, and the rows of its memory are the tokens.
    pub stream: bool,
}

impl Design {
    pub const TOP: UnitId = UnitId(0);

    /// The arguments, then the results.
    pub fn ports(&self) -> impl Iterator<Item = &Port> {
        self.arguments.iter().chain(&self.results)
    }

    /// Whether `memory` is an argument or a result.
    pub fn is_port(&self, memory: MemoryId) -> bool {
        self.ports().any(|port| port.memory == memory)
    }

    /// `unit`, its parent, and so on up to the top.
    pub fn lineage(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(unit), |&it| self.units[it].parent)
    }

    /// Whether `outer` is `inner`, or starts it, directly or not. The two then never work at once.
    pub fn encloses(&self, outer: UnitId, inner: UnitId) -> bool {
        self.lineage(inner).any(|unit| unit == outer)
    }

    /// Whether one of `writers` may be at work beside one of `users`, since neither encloses the other.
    pub fn may_meet(&self, writers: &[UnitId], users: &[UnitId]) -> bool {
        let are_apart = |a: UnitId, b: UnitId| !self.encloses(a, b) && !self.encloses(b, a);
        writers.iter().any(|&writer| users.iter().any(|&user| are_apart(writer, user)))
    }

    /// Every operation of every unit.
    pub fn all_ops(&self) -> impl Iterator<Item = &Op> {
        self.units.values().flat_map(|unit| unit.body.all_ops())
    }

    /// Whether some operation is pinned to a stage.
    pub fn has_pins(&self) -> bool {
        self.all_ops().any(|op| op.origin.stage.is_some())
    }

    /// Runs [`Unit::number_loops`] on every unit.
    pub fn number_loops(&mut self) {
        for unit in self.units.values_mut() {
            unit.number_loops();
        }
    }

    /// What `unit` calls `memory`: units may know one argument by different names.
    pub fn memory_name(&self, unit: UnitId, memory: MemoryId) -> &str {
        let mut bindings = self.units[unit].bindings.iter();
        let local = bindings.find(|binding| binding.target == Target::Memory(memory));
        local.and_then(|binding| binding.name.as_deref()).unwrap_or(&self.memories[memory].name)
    }
}

impl Unit {
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, unsigned: false, variable: None })
    }

    /// True if all that the unit does is to start one group of children.
    pub fn only_starts(&self) -> bool {
        let mut work = self.body.ops.iter().filter(|op| op.makes().is_none());
        matches!((work.next(), work.next()), (Some(Op { kind: OpKind::Run(_), .. }), None))
    }

    /// Gives each loop an id of its own, counting from 0 in program order, and returns their number.
    pub fn number_loops(&mut self) -> usize {
        let mut count = 0;
        self.body.walk_mut(&mut |op| {
            if let Some(info) = op.loop_info_mut() {
                info.id = LoopId::new(count);
                count += 1;
            }
        });
        count
    }

    /// The first loop that has this id.
    pub fn find_loop(&self, id: LoopId) -> Option<&Op> {
        self.body.all_ops().find(|op| op.loop_info().is_some_and(|info| info.id == id))
    }

    /// What [`Self::find_loop`] gives for each id.
    pub fn loops_by_id(&self) -> BTreeMap<LoopId, &Op> {
        let mut loops = BTreeMap::new();
        self.body.walk(&mut |op| {
            if let Some(info) = op.loop_info() {
                loops.entry(info.id).or_insert(op);
            }
        });
        loops
    }
}

impl Memory {
    /// An unsigned array with no directives, as the tool makes for its own ends.
    pub fn new(
        name: String,
        ty: Type,
        shape: Vec<usize>,
        storage: Storage,
        origin: Origin,
    ) -> Self {
        let (partition, ram, buffering) = (Vec::new(), None, Buffering::None);
        let (unsigned, fixed, is_gauge) = (true, None, false);
        Self {
            name,
            ty,
            shape,
            unsigned,
            fixed,
            storage,
            partition,
            ram,
            buffering,
            is_gauge,
            origin,
        }
    }

    /// The type of its elements, as the author wrote it.
    pub fn element(&self) -> Element {
        Element::declared(self.ty, self.unsigned, self.fixed)
    }

    pub fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    /// What each subscript of an access must stay below, given how many it has.
    pub fn extents(&self, subscripts: usize) -> smallvec::SmallVec<[usize; 4]> {
        if subscripts == self.shape.len() {
            self.shape[..].into()
        } else {
            smallvec::smallvec![self.elements()]
        }
    }
}

impl Stream {
    /// The type of its elements, as the author wrote it.
    pub fn element(&self) -> Element {
        Element::declared(self.ty, self.unsigned, self.fixed)
    }

    /// The number of elements in one token.
    pub fn elements(&self) -> usize {
        self.block.iter().flatten().product()
    }

    /// The storage that one token takes in hardware.
    pub fn bits(&self) -> u64 {
        self.elements() as u64 * u64::from(self.ty.width())
    }

    /// The array of streams that it belongs to.
    pub fn array(&self) -> Option<&str> {
        arrays_of(&self.name.short).last()
    }
}

/// Allo calls `fifo[0, 1]` `fifo_0_1`, which is part of `fifo_0` and of `fifo`.
pub fn arrays_of(name: &str) -> impl Iterator<Item = &str> {
    let outer = std::iter::successors(Some(name), |name| {
        name.rsplit_once('_').filter(|(_, index)| index.parse::<u32>().is_ok()).map(|it| it.0)
    });
    outer.skip(1)
}

/// The subscripts of the element at a row-major `index`.
pub fn subscripts_of(shape: &[usize], mut index: usize) -> Vec<usize> {
    let mut subscripts = shape.to_vec();
    for subscript in subscripts.iter_mut().rev() {
        (index, *subscript) = (index / *subscript, index % *subscript);
    }
    subscripts
}

impl Name {
    /// The last part of the path.
    pub fn own(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, own)| own)
    }

    /// The short name as a message shows it.
    pub fn quoted(&self) -> String {
        crate::quote(&self.short)
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.short)
    }
}
