//! A set of tasks that gives them back in program order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allo_sim_ir::Value;
use cranelift_entity::EntityRef;

/// Tasks that are added together are mostly neighbours, so they share a word and one entry of the heap.
pub(super) struct Worklist {
    /// A bit for each task.
    words: Vec<u64>,
    /// The places of the words that are not zero.
    used: BinaryHeap<Reverse<usize>>,
}

impl Worklist {
    pub(super) fn new(tasks: usize) -> Self {
        Self { words: vec![0; tasks.div_ceil(64)], used: BinaryHeap::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.used.is_empty()
    }

    pub(super) fn insert(&mut self, task: Value) {
        let place = task.index() / 64;
        if self.words[place] == 0 {
            self.used.push(Reverse(place));
        }
        self.words[place] |= 1 << (task.index() % 64);
    }

    pub(super) fn pop_first(&mut self) -> Option<Value> {
        let Reverse(place) = *self.used.peek()?;
        let word = &mut self.words[place];
        let task = Value::new(64 * place + word.trailing_zeros() as usize);
        *word &= *word - 1;
        if *word == 0 {
            self.used.pop();
        }
        Some(task)
    }
}
