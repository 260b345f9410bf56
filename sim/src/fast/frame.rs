//! All the state of one compiled unit, and the map that lets the scheduler read it.

use allo_sim_ir::{Bits, CheckKind, Failure, MemoryId, Position, Print, StreamId, Type, Value};
use cranelift_codegen::ir::MemFlagsData;
use rustc_hash::FxHashMap;

use super::Routine;
use crate::network::{BadAccess, Fault, Pause, StreamAccess};
use crate::words::Words;

/// The compiled unit. It takes the addresses of its frame and of its worker's queue, and returns
/// 1 to pause at its site, or 0 when it has seen to its own next turn.
pub(super) type UnitEntry = unsafe extern "C" fn(frame: usize, queue: usize) -> u32;

pub(super) struct Frame {
    pub(super) words: Words,
    pub(super) routine: Routine,
}

/// The map of a unit's frame. Places in it are counted in words.
#[derive(Default)]
pub(super) struct Layout {
    /// The words that a call starts with zeroed. Constants follow them.
    pub(super) words: usize,
    /// The places where the unit can stop. It starts at the first.
    pub(super) sites: Vec<StopSite>,
    /// The word that holds the address of each stream's ring.
    pub(super) rings: FxHashMap<StreamId, usize>,
    /// The word that holds the address of each memory.
    pub(super) memories: FxHashMap<MemoryId, usize>,
    /// True if some stream operation may be made often enough to pay for tuning the code.
    pub(super) streams_often: bool,
    pub(super) bursting_loops: usize,
    pub(super) demultiplexers: usize,
    pub(super) guarded_moves: usize,
    pub(super) unrolled_loops: usize,
    pub(super) vectorised_loops: usize,
    /// The first word of each value that is kept. For one that a loop carries, where a pause saves it.
    pub(super) value_locations: FxHashMap<Value, usize>,
    /// The words that hold relevant values.
    pub(super) relevant: Vec<usize>,
    /// A flag that each probe sets, unless it moves a token.
    pub(super) probes: Vec<(StreamAccess, usize)>,
    /// The accesses that may go past a dimension. The word before their subscripts is set when one first
    /// does.
    pub(super) past_dimension: Vec<(Position, Subscripts)>,
}

pub(super) struct StopSite {
    pub(super) position: Position,
    pub(super) kind: SiteKind,
}

/// The reason for a stop. Each `at` is the word where the unit leaves the details.
pub(super) enum SiteKind {
    /// The unit's start, or a point where it gave way.
    Ready,
    Waiting(StreamAccess),
    Pause(Pause),
    Access {
        memory: MemoryId,
        write: bool,
        at: usize,
    },
    Print {
        print: Box<Print>,
        ty: Type,
        at: usize,
    },
    Bounds(Subscripts),
    Step {
        at: usize,
    },
    Check {
        kind: CheckKind,
        at: usize,
        words: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Subscripts {
    pub(super) memory: MemoryId,
    pub(super) write: bool,
    pub(super) count: usize,
    pub(super) at: usize,
}

impl Frame {
    pub(super) const SITE: usize = 0;
    pub(super) const FOR_ITERS: usize = 1;
    pub(super) const WHILE_ITERS: usize = 2;
    pub(super) const HEADER: usize = 3;
    /// The flags for loading a word that does not change while the unit runs.
    pub(super) const FIXED: MemFlagsData = MemFlagsData::trusted().with_readonly().with_can_move();

    pub(super) fn new(routine: Routine) -> Result<Self, Failure> {
        let words = Words::zeroed(routine.layout.words + routine.constants.len())?;
        words.write(routine.layout.words, routine.constants.iter().copied());
        Ok(Self { words, routine })
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.routine.layout
    }

    /// The reason why the unit has just paused.
    pub(super) fn pause(&self) -> Pause {
        let fault = |fault: Fault| Pause::Fault(Box::new(fault));
        match self.site().kind {
            SiteKind::Ready | SiteKind::Waiting(_) => {
                unreachable!("a unit does not pause where it sees to itself")
            }
            SiteKind::Pause(ref pause) => pause.clone(),
            SiteKind::Access { memory, write, at } => {
                Pause::Access { memory, address: self.words.get(at) as usize, write }
            }
            SiteKind::Print { ref print, ty, at } => {
                Pause::print(print, &Bits::from_words(self.words.read(at..at + ty.words())), ty)
            }
            SiteKind::Bounds(subscripts) => fault(Fault::Bounds(self.access(subscripts))),
            SiteKind::Step { at } => fault(Fault::Step(self.words.get(at) as i64)),
            SiteKind::Check { kind, at, words } => {
                fault(Fault::Check(kind, Bits::from_words(self.words.read(at..at + words))))
            }
        }
    }

    pub(super) fn site(&self) -> &StopSite {
        &self.layout().sites[self.words.get(Self::SITE) as usize]
    }

    pub(super) fn access(&self, Subscripts { memory, write, count, at }: Subscripts) -> BadAccess {
        let subscripts = self.words.read(at..at + count).map(|word| word as i64).collect();
        BadAccess { memory, subscripts, write }
    }
}
