//! RTL, with what a testbench must know to drive and to watch it.

use std::collections::BTreeMap;
use std::ops::Range;

use allo_sim_ir::{Expr, Position, StreamId, Type, UnitId};
pub use allo_sim_schedule::StreamOp;

/// The Verilog of a design. The top has the ports of `ap_ctrl_hs`: `ap_clk`, `ap_rst`, `ap_start`,
/// `ap_ready`, `ap_done` and `ap_idle`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rtl {
    /// The files by name: modules (`.v`, `.sv`), the DPI models of operators (`.cpp`), and the contents of
    /// memories (`.dat`), which a simulation reads from the directory that it runs in.
    pub files: BTreeMap<String, String>,
    pub top: String,
    pub arguments: Vec<Interface>,
    pub results: Vec<Interface>,
    /// The RAMs that the caller provides.
    pub rams: Vec<Ram>,
    /// The operators that the C library may round otherwise than the simulator does. If
    /// `ALLO_SIM_HOST` is defined, their models call `allo_sim_evaluate` with an index into this.
    /// Operand `k` is value `k`, and has the result's type.
    pub hosted: Vec<(Expr, Type)>,
    pub monitor: Monitor,
}

/// An argument or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interface {
    pub ty: Type,
    pub elements: usize,
    pub protocol: Protocol,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// A port: an input that is held for the whole call, or an output that is valid with `ap_done`.
    Wire(String),
    /// `ap_memory`. `banks` indexes [`Rtl::rams`]. `places` has each element's bank, counted from
    /// the first, and word. It is empty if one bank holds the elements in order.
    Memory { banks: Range<usize>, places: Vec<(usize, usize)> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ram {
    pub words: usize,
    pub width: u32,
    pub address_width: u32,
    pub ports: Vec<RamPort>,
}

/// The names of ports of the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RamPort {
    pub address: String,
    pub enable: String,
    /// The strobe and the word.
    pub write: Option<(String, String)>,
    pub read: Option<String>,
}

/// Signals inside the top, by their paths from it. It is empty if nothing is known of the inside.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Monitor {
    pub fifos: BTreeMap<StreamId, FifoSignals>,
    /// The stream operations. Where several of one unit act in one cycle, they are in program order.
    pub sites: Vec<SiteSignals>,
    /// For each unit in order, the bit that is high while it is idle.
    pub idle: Vec<String>,
    /// For each unit, bits of which one is high while it is at work itself.
    pub working: Vec<(UnitId, Vec<String>)>,
    /// Bits that are high when a token moves, or a memory that matters to control is written.
    pub progress: Vec<String>,
    /// Signals with their widths. If they recur with no progress between, the design is stuck.
    pub state: Vec<(String, u32)>,
    /// The width of the input `stalls`, which the top has if that is not 0 and `ALLO_SIM_STALLS` is
    /// defined. Each bit holds back one unit's operations on one stream.
    pub stalls: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FifoSignals {
    pub ty: Type,
    /// The number of elements in a token, of which the first is in the lowest bits.
    pub elements: usize,
    pub depth: usize,
    /// The token that is being written.
    pub token: String,
    pub occupancy: String,
    /// The strobe that takes a token.
    pub read: String,
}

/// One stream operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteSignals {
    pub unit: UnitId,
    pub stream: StreamId,
    pub op: StreamOp,
    pub position: Position,
    /// High in the cycle in which it is carried out.
    pub acts: String,
    /// High while the operation's turn has come and it is not carried out.
    pub waits: String,
    /// High while the operation finds its stream ready.
    pub ready: String,
}
