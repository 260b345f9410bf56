//! A unit as registers and the logic between them.
//!
//! In each cycle, every signal is computed from the [`Source`]s, in order. Then, all at once, the
//! registers load and the strobes act. No source depends on what any unit does in the same cycle.
//!
//! Around the units are these parts:
//!
//! - A FIFO holds `depth` tokens. It shows a token, or a freed slot, in the next cycle.
//! - A RAM port that is enabled shows the word in the next cycle, as it was before any write, and
//!   keeps showing it until it is enabled again.

use allo_sim_ir::{Position, StreamId, UnitId, Value};
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};

use crate::{Bank, Graph, Kind, SegmentId, StreamOp};

#[derive(Clone, Debug)]
pub struct Circuit {
    /// A division by zero may give anything. Nothing needs those outside [`Circuit::live`].
    pub signals: Graph<Source>,
    pub registers: PrimaryMap<RegisterId, Register>,
    /// Low from the cycle after [`Source::Start`] until the unit has finished.
    pub idle: Value,
    /// Each child, with its [`Source::Start`].
    pub starts: Vec<(UnitId, Value)>,
    pub streams: Vec<StreamPort>,
    /// The ports, in the order of their banks and numbers.
    pub memories: Vec<MemoryPort>,
    /// The stream operations. Where several act in one cycle, they are in program order.
    pub sites: Vec<Site>,
    /// The valid bit of each stage of each segment. While all of a segment's are low, it changes
    /// nothing and raises no strobe.
    pub valid: Vec<(SegmentId, Vec<Value>)>,
    /// The same bits, in groups of which at most one has any bit high.
    pub exclusive: Vec<Vec<Value>>,
    /// The unit's loops in the order of their reports, for those who count them.
    pub loops: Vec<LoopPulses>,
}

/// The signals that tell what a loop does. Each is high for one cycle at a time.
#[derive(Clone, Debug, Default)]
pub struct LoopPulses {
    /// One of these is high in the cycle before the loop's first.
    pub enters: Vec<Value>,
    /// High when the loop tests whether another iteration follows. It is absent if the trips are known.
    pub tests: Option<Value>,
    /// High in the loop's last cycle.
    pub leaves: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegisterId(u32);
entity_impl!(RegisterId, "register");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Register(RegisterId),
    /// High for one cycle, and only while the unit is idle.
    Start,
    ChildIdle(UnitId),
    HasRoom(StreamId),
    HasToken(StreamId),
    /// The oldest token, or anything if there is none.
    Token(StreamId),
    /// A testbench holds back this unit's operations on the stream. Low in real hardware.
    Pause(StreamId),
    /// What a port of a RAM shows.
    ReadData(Bank, u8),
    /// What a bank that is a register holds.
    Word(Bank),
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// The signal that reads the register, which is a [`Source::Register`].
    pub output: Value,
    pub enable: Value,
    pub next: Value,
    /// The register is zero after a reset. No result depends on how the others start.
    pub reset: bool,
}

/// What a unit does to a FIFO. A strobe is high only if the FIFO is ready for it.
#[derive(Clone, Copy, Debug)]
pub struct StreamPort {
    pub stream: StreamId,
    /// The strobe and the token.
    pub write: Option<(Value, Value)>,
    pub read: Option<Value>,
}

/// A bank that is a register has port 0 alone, for writing.
#[derive(Clone, Copy, Debug)]
pub struct MemoryPort {
    pub bank: Bank,
    pub port: u8,
    pub enable: Value,
    pub address: Value,
    /// The strobe, which implies `enable`, and the word.
    pub write: Option<(Value, Value)>,
}

/// One stream operation, for those who watch.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub stream: StreamId,
    pub op: StreamOp,
    pub position: Position,
    /// High in the cycle in which the operation is carried out.
    pub acts: Value,
    /// High while the operation's turn has come and its stream holds it up. Being frozen by another
    /// operation is not waiting.
    pub waits: Value,
    /// The stream's flag that the operation goes by.
    pub ready: Value,
}

impl Circuit {
    /// The signals that have a bearing on anything outside.
    pub fn live(&self) -> EntitySet<Value> {
        self.live_with(Vec::new())
    }

    /// Those, and the signals that the pulses of the loops need.
    pub fn live_or_counted(&self) -> EntitySet<Value> {
        let pulses =
            self.loops.iter().flat_map(|it| it.enters.iter().chain(&it.tests).chain(&it.leaves));
        self.live_with(pulses.copied().collect())
    }

    fn live_with(&self, mut roots: Vec<Value>) -> EntitySet<Value> {
        roots.extend(self.control_inputs());
        roots.extend(self.streams.iter().filter_map(|port| Some(port.write?.1)));
        for port in &self.memories {
            roots.extend([port.enable, port.address]);
            roots.extend(port.write.map(|write| write.1));
        }
        self.cone(roots)
    }

    /// The registers and RAM outputs that decide what the unit does next. If they recur while no
    /// token moves and no memory is written, the unit repeats itself for ever.
    pub fn control_state(&self) -> Vec<Value> {
        let is_state = |&value: &Value| {
            let kind = &self.signals.nodes[value].kind;
            matches!(kind, Kind::Leaf(Source::Register(_) | Source::ReadData(..)))
        };
        self.cone(self.control_inputs()).iter().filter(is_state).collect()
    }

    /// The strobes, and all else that says when the unit acts.
    pub fn control_inputs(&self) -> Vec<Value> {
        let mut strobes = vec![self.idle];
        strobes.extend(self.starts.iter().map(|start| start.1));
        for port in &self.streams {
            strobes.extend([port.write.map(|it| it.0), port.read].iter().flatten());
        }
        strobes.extend(self.memories.iter().filter_map(|port| Some(port.write?.0)));
        strobes.extend(self.sites.iter().flat_map(|site| [site.acts, site.waits, site.ready]));
        strobes
    }

    /// What `value` depends on directly: in this cycle, or for a register or a RAM in the one before.
    pub fn inputs_of(&self, value: Value) -> SmallVec<[Value; 3]> {
        match self.signals.nodes[value].kind {
            Kind::Expr(ref expr) => expr.operands().into_iter().collect(),
            Kind::Leaf(Source::Register(id)) => {
                smallvec![self.registers[id].enable, self.registers[id].next]
            }
            Kind::Leaf(Source::ReadData(bank, port)) => {
                let own =
                    self.memories.binary_search_by_key(&(bank, port), |it| (it.bank, it.port));
                let own = own.ok().map(|index| &self.memories[index]);
                own.into_iter().flat_map(|it| [it.enable, it.address]).collect()
            }
            Kind::Leaf(_) => smallvec![],
        }
    }

    /// Everything that `pending` depends on, in this cycle or an earlier one.
    fn cone(&self, mut pending: Vec<Value>) -> EntitySet<Value> {
        let mut cone = EntitySet::new();
        while let Some(value) = pending.pop() {
            if cone.insert(value) {
                pending.extend(self.inputs_of(value));
            }
        }
        cone
    }
}
