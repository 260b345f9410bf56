//! Which checks to add to a design, and what adding them tells.
//!
//! Undefined values are followed first through variables, then through a unit's own arrays, then
//! through streams. An array that is not proved to be written wherever it is read has a flag for
//! each element.

use cranelift_entity::EntitySet;

use crate::{Memory, MemoryId, Position, StreamId, UnitId};

/// How far undefined values are followed. Each level costs more than the one before, and where it
/// cannot go on it stops the run, with an engine's fault or a [`Escape`](crate::CheckKind::Escape).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tracking {
    /// Through expressions, and the scalar variables that one unit keeps to itself. One bit stands for a
    /// whole value, so even a [`Use`](crate::CheckKind::Use) may be mistaken.
    #[default]
    Values,
    /// Bit by bit, and also through the local arrays that it keeps to itself.
    Arrays,
    /// Undefined values are also followed from unit to unit and into outputs, but not into globals.
    Streams,
    /// Everywhere, each with the place where it arose.
    Origins,
}

/// What a run goes on after, with a defined value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tolerated {
    /// An element that was never written is 0.
    pub uninitialised: bool,
    /// A read outside its array gives 0.
    pub out_of_bounds: bool,
    /// The quotient and the remainder are 0.
    pub division_by_zero: bool,
    /// The loop makes no iteration.
    pub backward_step: bool,
    /// An access past a dimension goes to its row-major address, if the array is not partitioned.
    pub past_dimension: bool,
    /// The same is tolerated in a partitioned array.
    pub past_partition: bool,
}

/// An operation at which an undefined value can arise. The words of an origin are the number of its
/// source, from 1, and then the subscripts.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub unit: UnitId,
    pub position: Position,
    pub kind: SourceKind,
}

#[derive(Clone, Copy, Debug)]
pub enum SourceKind {
    /// A read, with that many subscripts, of an element that was never written.
    Unwritten(MemoryId, usize),
    /// A read, with that many subscripts, outside the array or past a dimension.
    Outside(MemoryId, usize),
    Division,
    /// A token that was put before origins were tracked.
    Token(StreamId),
}

/// What [`add_checks`](super::add_checks) adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    pub tracking: Tracking,
    /// Reads out of range and divisions by zero are tracked too. Otherwise they stop the engine.
    pub has_guards: bool,
    pub tolerated: Tolerated,
}

#[derive(Default)]
pub struct Checked {
    /// The places where undefined values arise, if origins are tracked.
    pub sources: Vec<Source>,
    /// The units that an undefined value can reach. The others are the same at every level of tracking.
    pub tracked: EntitySet<UnitId>,
}

impl Checks {
    /// Nothing is checked, and nothing but a write out of range or an assertion stops the run.
    pub const NONE: Self =
        Self { tracking: Tracking::Values, has_guards: false, tolerated: Tolerated::ALL };
}

impl Tolerated {
    pub(super) const ALL: Self = Self {
        uninitialised: true,
        out_of_bounds: true,
        division_by_zero: true,
        backward_step: true,
        past_dimension: true,
        past_partition: true,
    };

    /// Whether an access to `memory` may go past a dimension.
    pub fn allows_past_dimension(self, memory: &Memory) -> bool {
        if memory.partition.is_empty() { self.past_dimension } else { self.past_partition }
    }
}
