//! A unit's circuit in the terms of its frame. It names no stream, memory or unit, so units that are
//! alike have equal logic and share their code.

use allo_sim_ir::{Expr, Type, Value};
use cranelift_entity::PrimaryMap;
use smallvec::{SmallVec, smallvec};

/// The words with which every frame begins. The flags follow, 64 to a word.
pub(super) mod header {
    /// The address of the next frame in the class's active list, or 0.
    pub(crate) const NEXT: usize = 0;
    /// The address of the log.
    pub(crate) const LOG: usize = 1;
    /// The unit's number, in the upper half.
    pub(crate) const UNIT: usize = 2;
    pub(crate) const START: usize = 3;
    /// How many tokens the unit has put.
    pub(crate) const PUTS: usize = 4;
    /// The time at which the unit last moved a token.
    pub(crate) const MOVED: usize = 5;
    /// The time at which the unit last had any other effect.
    pub(crate) const WROTE: usize = 6;
    /// One more than the number of the site that waits, or 0. Only watched code keeps this.
    pub(crate) const WAITING: usize = 7;
    pub(crate) const FLAGS: usize = 8;
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Logic {
    /// An operand comes before its user.
    pub(super) nodes: PrimaryMap<Value, Node>,
    /// Each flag's signal and its next value, by word and then by bit.
    pub(super) flags: Vec<Vec<(Value, Value)>>,
    /// The valid bits of each segment. Segments that may be at work together count as one.
    pub(super) segments: Vec<Vec<Value>>,
    /// The bits that are known whenever a segment is at work.
    pub(super) at_work: Vec<(Value, bool)>,
    /// The actions, each with its guard.
    pub(super) actions: Vec<(Value, Action)>,
    /// The further actions that only watched code takes.
    pub(super) reports: Vec<(Value, Action)>,
    /// The signal that each site waits, and whether it waits for room.
    pub(super) waits: Vec<(Value, bool)>,
    /// The note that says that another site waits, or none.
    pub(super) waiting_note: usize,
    /// The size of the frame.
    pub(super) words: usize,
    /// The size of the counters that follow it.
    pub(super) counters: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) ty: Type,
    pub(super) kind: Kind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Expr(Expr),
    Flag {
        word: usize,
        bit: usize,
        /// The segment, if this flag is one of its valid bits.
        segment: Option<usize>,
    },
    /// A value in the frame, from this word on.
    Kept(usize),
    /// A value at the address in this word.
    Pointed(usize),
    HasRoom(FifoEnd),
    HasToken(FifoEnd),
    Token(FifoEnd),
}

/// One end of a FIFO.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FifoEnd {
    /// The word that holds the address of the current slot or, if the FIFO is shared, the address of that.
    pub(super) word: usize,
    pub(super) shared: bool,
    pub(super) token_words: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// Puts `token`, or gets one if there is none. The note `wake` is left if the peer asked for it.
    Move {
        end: FifoEnd,
        token: Option<Value>,
        wake: usize,
    },
    /// Leaves a note for the end of the cycle.
    Log {
        note: usize,
        payload: Vec<Value>,
    },
    /// Reads into the frame, from the bank whose address is in the word `bank`.
    Read {
        word: usize,
        ty: Type,
        bank: usize,
        address: Value,
    },
    Write {
        bank: usize,
        address: Value,
        data: Value,
    },
    Keep {
        word: usize,
        next: Value,
    },
    /// Adds one to a counter.
    Count(usize),
    /// Adds the time to a counter at the `end` of a span, and otherwise subtracts it.
    Time {
        counter: usize,
        end: bool,
    },
}

impl Action {
    pub(super) fn operands(&self) -> SmallVec<[Value; 2]> {
        match *self {
            Action::Move { token, .. } => token.into_iter().collect(),
            Action::Log { ref payload, .. } => payload[..].into(),
            Action::Read { address, .. } => smallvec![address],
            Action::Write { address, data, .. } => smallvec![address, data],
            Action::Keep { next, .. } => smallvec![next],
            Action::Count(_) | Action::Time { .. } => smallvec![],
        }
    }

    /// The turn of the action at `index` in a cycle. RAMs are read before they are written, and written in
    /// the order of their ports.
    pub(super) fn rank(&self, index: usize) -> (u8, usize) {
        match self {
            Action::Move { .. } | Action::Read { .. } => (0, 0),
            Action::Write { .. } | Action::Log { .. } => (1, index),
            Action::Keep { .. } | Action::Count(_) | Action::Time { .. } => (2, 0),
        }
    }
}

impl Logic {
    /// The valid bits in one word of flags, as a mask.
    pub(super) fn valid_bits(&self, word: usize) -> u64 {
        let bits = 0..self.flags[word].len();
        bits.filter(|&bit| self.segment_at(word, bit).is_some()).map(|bit| 1 << bit).sum()
    }

    pub(super) fn segment_at(&self, word: usize, bit: usize) -> Option<usize> {
        match self.nodes[self.flags[word].get(bit)?.0].kind {
            Kind::Flag { segment, .. } => segment,
            _ => None,
        }
    }
}
