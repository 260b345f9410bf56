//! The scheduled form.

pub use circuit::{
    Circuit, LoopPulses, MemoryPort, Register, RegisterId, Site, Source, StreamPort,
};
pub(crate) use layout::Ports;
pub use layout::{Bank, Layout};
pub(crate) use layout::{Split, width_below};

mod circuit;
mod copies;
mod layout;
mod timing;

use allo_sim_ir::{Claim, Design, MemoryId, Reported, StreamId, StreamOp, Type, UnitId, Value};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};

use crate::graph::Kind;
use crate::segments::{Forwarding, Place};
use crate::{Graph, LoopReport};

#[derive(Clone, Debug)]
pub struct Scheduled {
    /// The prepared design, for its names, types and ports. A token of a stream of blocks travels as one
    /// integer, with element 0 in the lowest bits.
    pub design: Design,
    pub layouts: PrimaryMap<MemoryId, Layout>,
    pub machines: PrimaryMap<UnitId, Machine>,
    /// Every loop that is left after unrolling, by unit and then in program order.
    pub loops: Vec<LoopReport>,
    /// No fence keeps a get behind an earlier put.
    pub(crate) unfenced: bool,
}

/// The hardware of one unit. One segment of it is at work at a time, or in a [`Step::Fork`] one of each branch.
#[derive(Clone, Debug)]
pub struct Machine {
    pub steps: Vec<Step>,
    pub segments: PrimaryMap<SegmentId, Segment>,
    pub(crate) variables: PrimaryMap<VariableId, Variable>,
    pub circuit: Circuit,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SegmentId(u32);
entity_impl!(SegmentId, "segment");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

/// A segment starts in the cycle after the one before it ends. Choosing it takes no time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Segment(SegmentId),
    If {
        condition: VariableId,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// A loop that is not pipelined. It runs once, and then for as long as `again` is set.
    Loop {
        body: Vec<Step>,
        again: VariableId,
    },
    /// Starts the branches together, and ends with the last. They share no RAM and no stream, and each has a segment.
    Fork(Vec<Vec<Step>>),
    /// Starts the units, and ends in the first cycle in which all are idle again.
    Run(Vec<UnitId>),
}

/// How a machine goes round one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Repetition {
    Pipeline(SegmentId),
    /// The [`Step::Loop`] that has this variable.
    Steps(VariableId),
}

/// A register that takes a value to another segment, or to the next iteration.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) ty: Type,
    /// Nothing reads the variable after its loop, so an iteration that is then cancelled may write it.
    pub(crate) transient: bool,
}

/// Operations with no control flow but guards, each in a stage of one cycle. With an
/// [`Action::Continue`] it is a pipelined loop, and otherwise it runs once.
#[derive(Clone, Debug, Default)]
pub struct Segment {
    pub name: String,
    /// The operations in program order. Integer expressions have no signed division, no minimum and no
    /// maximum.
    pub(crate) operations: Graph<Effect>,
    pub(crate) slots: SecondaryMap<Value, Slot>,
    /// The least number of cycles between the starts of two iterations, if it is a loop.
    pub ii: Option<u32>,
    /// The number of stages, which is at least the II.
    pub depth: u32,
    /// The operations whose stage is not the scheduler's to choose.
    pub(crate) pins: SecondaryMap<Value, Option<Pin>>,
    /// The operations that count a loop's iterations. They take no time, so that they never limit its II.
    pub(crate) control: EntitySet<Value>,
    /// The segment ends with a cycle in which it starts a pipeline that is a module of its own.
    pub(crate) calls: bool,
    /// What a vendor's report gives the loop whose whole body this is.
    pub(crate) reported: Option<Reported>,
    /// The loop as written, if it is one.
    pub(crate) pipelined: Option<Pipelined>,
    /// Each put with a later get that only a fence keeps behind it.
    pub(crate) fences: Vec<(Value, Value)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pipelined {
    pub(crate) info: allo_sim_ir::LoopInfo,
    pub(crate) max_trips: Option<u128>,
    pub(crate) forwarding: Forwarding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    pub(crate) stage: u32,
    /// The operation must be in that stage, and not later. Of the copies that unrolling makes, only the
    /// first is exact.
    pub(crate) exact: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slot {
    pub(crate) stage: u32,
    /// The result may be used from stage `stage + latency`.
    pub(crate) latency: u32,
    /// For an access to a RAM, which of the unit's ports on that bank it uses.
    pub(crate) port: u8,
}

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub(crate) action: Action,
    /// One bit. It is constant for what concerns a variable, and for `Succeeded` and `Continue`.
    pub(crate) guard: Value,
    /// For an access, what is known of the element.
    pub(crate) place: Option<Box<Place>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Gives what the variable held when this iteration began.
    Read(VariableId),
    Write(VariableId, Value),
    Load {
        bank: Bank,
        address: Value,
    },
    Store {
        bank: Bank,
        address: Value,
        data: Value,
    },
    /// `Get` and `TryGet` give the token. The others that do not wait give whether the stream was ready.
    Stream {
        stream: StreamId,
        op: StreamOp,
        token: Option<Value>,
    },
    /// Whether that `TryGet` found a token.
    Succeeded(Value),
    /// Another iteration follows if the bit is set. Those that began before it was known are cancelled.
    Continue(Value),
}

impl Segment {
    /// True for a loop in the `stall` style: while one operation waits, nothing happens in any stage.
    pub(crate) fn stalls(&self) -> bool {
        self.pipelined.as_ref().is_some_and(|it| it.info.stalls())
    }

    /// True if operators take no time here, and local ports are plentiful.
    pub(crate) fn is_ideal(&self) -> bool {
        self.reported.is_some_and(|reported| reported.is_ideal)
    }

    /// True for a loop whose II and stages are given.
    pub(crate) fn is_given(&self) -> bool {
        self.pipelined.as_ref().is_some_and(|it| it.info.scheduled)
    }

    /// The dependence claims of a pipelined loop.
    pub(crate) fn claims_on(&self, memory: MemoryId) -> impl Iterator<Item = &Claim> {
        let claims = self.pipelined.iter().flat_map(|it| &it.info.claims);
        claims.filter(move |claim| claim.memory == Some(memory))
    }

    pub(crate) fn effects(&self) -> impl Iterator<Item = (Value, &Effect)> {
        self.operations.nodes.keys().filter_map(|it| Some((it, self.operations.as_leaf(it)?)))
    }
}

impl Kind<Effect> {
    pub(crate) fn operands(&self) -> SmallVec<[Value; 4]> {
        match self {
            Kind::Expr(expr) => expr.operands(),
            Kind::Leaf(effect) => {
                let mut copy = Effect { place: None, ..*effect };
                copy.operands_mut().into_iter().map(|value| *value).collect()
            }
        }
    }
}

impl Effect {
    pub(crate) fn operands_mut(&mut self) -> SmallVec<[&mut Value; 4]> {
        let mut operands = match &mut self.action {
            Action::Read(_) => smallvec![],
            Action::Write(_, value)
            | Action::Load { address: value, .. }
            | Action::Succeeded(value)
            | Action::Continue(value) => smallvec![value],
            Action::Store { address, data, .. } => smallvec![address, data],
            Action::Stream { token, .. } => token.iter_mut().collect::<SmallVec<_>>(),
        };
        operands.push(&mut self.guard);
        operands
    }
}

impl Action {
    pub(crate) fn bank(self) -> Option<Bank> {
        match self {
            Action::Load { bank, .. } | Action::Store { bank, .. } => Some(bank),
            _ => None,
        }
    }

    pub(crate) fn is_store(self) -> bool {
        matches!(self, Action::Store { .. })
    }
}
