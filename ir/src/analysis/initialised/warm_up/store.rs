//! What is known of the memories of one unit, with a journal that lets a branch be undone.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Bits, MemoryId};

/// What is known of a value or an element, whatever the inputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Fact {
    Known(Bits),
    #[default]
    Defined,
    /// The value may come from an unwritten element.
    Undefined,
}

/// A memory and an address in it.
type Cell = (MemoryId, usize);

#[derive(Default)]
pub(super) struct Store {
    /// Empty for a memory that is not followed. All of that is defined.
    cells: SecondaryMap<MemoryId, Vec<Fact>>,
    undefined: SecondaryMap<MemoryId, usize>,
    /// Each change since the outermost open mark, with what it replaced.
    journal: Vec<(Cell, Fact)>,
    open_marks: usize,
}

/// A place in the journal.
pub(super) struct Mark(usize);

impl Fact {
    /// What holds of either.
    pub(super) fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Undefined, _) | (_, Self::Undefined) => Self::Undefined,
            _ if self == other => self.clone(),
            _ => Self::Defined,
        }
    }
}

impl Store {
    pub(super) fn follow(&mut self, memory: MemoryId, elements: usize) {
        self.cells[memory] = vec![Fact::Defined; elements];
    }

    /// The number of elements of `memory`, or zero if it is not followed.
    pub(super) fn len(&self, memory: MemoryId) -> usize {
        self.cells[memory].len()
    }

    /// The number of elements of `memory` that may be undefined.
    pub(super) fn undefined(&self, memory: MemoryId) -> usize {
        self.undefined[memory]
    }

    pub(super) fn get(&self, (memory, address): Cell) -> Fact {
        self.cells[memory][address].clone()
    }

    pub(super) fn set(&mut self, cell: Cell, fact: Fact) {
        let old = self.replace(cell, fact);
        if self.open_marks > 0 {
            self.journal.push((cell, old));
        }
    }

    /// Begins something that may not happen. One of the next two methods ends it.
    pub(super) fn mark(&mut self) -> Mark {
        self.open_marks += 1;
        Mark(self.journal.len())
    }

    /// Keeps only what has held at every point since `mark`.
    pub(super) fn weaken(&mut self, mark: Mark) {
        for index in mark.0..self.journal.len() {
            let (cell, old) = self.journal[index].clone();
            self.replace(cell, old.join(&self.get(cell)));
        }
        self.close();
    }

    /// Undoes the first arm of a branch, and gives what it left in the cells that it changed.
    pub(super) fn undo(&mut self, mark: &Mark) -> FxHashMap<Cell, Fact> {
        let mut left = FxHashMap::default();
        for (cell, old) in self.journal.split_off(mark.0).into_iter().rev() {
            let new = self.replace(cell, old);
            left.entry(cell).or_insert(new);
        }
        left
    }

    /// After the second arm, keeps what holds after both. `first` is what [`Self::undo`] gave.
    pub(super) fn merge(&mut self, mark: Mark, mut first: FxHashMap<Cell, Fact>) {
        for (cell, old) in &self.journal[mark.0..] {
            first.entry(*cell).or_insert_with(|| old.clone());
        }
        for (cell, fact) in first {
            self.set(cell, fact.join(&self.get(cell)));
        }
        self.close();
    }

    fn close(&mut self) {
        self.open_marks -= 1;
        if self.open_marks == 0 {
            self.journal.clear();
        }
    }

    fn replace(&mut self, (memory, address): Cell, fact: Fact) -> Fact {
        self.undefined[memory] += usize::from(fact == Fact::Undefined);
        let old = std::mem::replace(&mut self.cells[memory][address], fact);
        self.undefined[memory] -= usize::from(old == Fact::Undefined);
        old
    }
}
