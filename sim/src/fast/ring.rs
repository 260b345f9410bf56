//! A stream within one worker. Generated code reads and writes it directly, so its layout is fixed.

use allo_sim_ir::{Bits, Failure, Stream, Type};

use crate::network::{Counts, End};
use crate::queue::Task;
use crate::words::Words;

pub(super) struct Ring {
    words: Words,
    token_words: usize,
}

impl Ring {
    pub(super) const PUTS: usize = 0;
    pub(super) const GETS: usize = 1;
    /// The depth is a word and not a constant in the code, so that other depths need no new code.
    pub(super) const DEPTH: usize = 2;
    /// One less than the number of slots, which is a power of two above the depth.
    pub(super) const MASK: usize = 3;
    const WAITERS: usize = 4;
    pub(super) const SLOTS: usize = 6;

    /// Makes an empty ring. Its spare slot is for a token from another worker, which the consumer has been
    /// handed but has yet to take.
    pub(super) fn new(depth: usize, token_words: usize) -> Result<Self, Failure> {
        let slots = Self::slots(depth);
        let words = Words::zeroed(slots.saturating_mul(token_words).saturating_add(Self::SLOTS))?;
        words.write(Self::DEPTH, [depth as u64, slots as u64 - 1, Task::NOBODY.0, Task::NOBODY.0]);
        Ok(Self { words, token_words })
    }

    pub(super) fn slots(depth: usize) -> usize {
        (depth + 1).next_power_of_two()
    }

    pub(super) fn token_words(stream: &Stream) -> usize {
        (stream.elements() * stream.ty.bytes()).div_ceil(8)
    }

    /// The word that holds the [`Task`] waiting at `end`.
    pub(super) fn waiter_word(end: End) -> usize {
        Self::WAITERS + end as usize
    }

    pub(super) fn has_tokens_like(&self, other: &Self) -> bool {
        self.token_words == other.token_words
    }

    pub(super) fn address(&self) -> usize {
        self.words.address()
    }

    pub(super) fn counts(&self) -> Counts {
        Counts { puts: self.words.get(Self::PUTS), gets: self.words.get(Self::GETS) }
    }

    pub(super) fn set_counts(&self, counts: Counts) {
        self.words.write(Self::PUTS, [counts.puts, counts.gets]);
    }

    /// A copy with more room, and with the same waiting units.
    pub(super) fn deepened(&self, depth: usize) -> Result<Self, Failure> {
        let (ring, Counts { puts, gets }) = (Self::new(depth, self.token_words)?, self.counts());
        ring.set_counts(Counts { puts: gets, gets });
        (gets..puts).for_each(|count| ring.push(self.token(count)));
        ring.words.write(Self::WAITERS, self.words.read(Self::WAITERS..Self::SLOTS));
        Ok(ring)
    }

    pub(super) fn depth(&self) -> usize {
        self.words.get(Self::DEPTH) as usize
    }

    /// Sets the depth, to no more than the ring was made with.
    pub(super) fn set_depth(&self, depth: usize) {
        self.words.set(Self::DEPTH, depth as u64);
    }

    pub(super) fn is_awaited(&self, end: End) -> bool {
        self.words.get(Self::waiter_word(end)) != Task::NOBODY.0
    }

    pub(super) fn replace_waiter(&self, end: End, task: Task) -> Task {
        let waiter = Task(self.words.get(Self::waiter_word(end)));
        self.words.set(Self::waiter_word(end), task.0);
        waiter
    }

    /// The words of the token that was put as number `count`.
    pub(super) fn token(&self, count: u64) -> impl Iterator<Item = u64> {
        self.words.read(self.slot(count)..self.slot(count) + self.token_words)
    }

    /// The same token, as `elements` of type `ty`.
    pub(super) fn elements(&self, count: u64, ty: Type, elements: usize) -> Vec<Bits> {
        let bytes: Vec<u8> = self.token(count).flat_map(u64::to_le_bytes).collect();
        bytes.chunks(ty.bytes()).take(elements).map(Bits::from_le_bytes).collect()
    }

    pub(super) fn push(&self, token: impl IntoIterator<Item = u64>) {
        let puts = self.counts().puts;
        self.words.write(self.slot(puts), token);
        self.words.set(Self::PUTS, puts + 1);
    }

    /// The words must be read before the next push.
    pub(super) fn pop(&self) -> impl Iterator<Item = u64> {
        let gets = self.counts().gets;
        self.words.set(Self::GETS, gets + 1);
        self.token(gets)
    }

    /// Takes every token, and adds its words to `words`.
    pub(super) fn drain_into(&self, words: &mut Vec<u64>) {
        let Counts { puts, gets } = self.counts();
        (gets..puts).for_each(|count| words.extend(self.token(count)));
        self.words.set(Self::GETS, puts);
    }

    fn slot(&self, count: u64) -> usize {
        Self::SLOTS + (count & self.words.get(Self::MASK)) as usize * self.token_words
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::*;

    const ENDS: [End; 2] = [End::Producer, End::Consumer];

    proptest! {
        #[test]
        fn the_ring_holds_one_token_more_than_its_depth_and_keeps_them_when_deepened(
            mut depth in 0usize..6,
            words in 1usize..4,
            script in prop::collection::vec((0..9, any::<[u64; 3]>()), 0..60),
        ) {
            let (mut ring, mut model) = (Ring::new(depth, words).unwrap(), VecDeque::new());
            let mut counts = Counts::default();
            for (step, token) in script {
                if step == 0 {
                    depth += 1;
                    ring = ring.deepened(depth).unwrap();
                } else if step < 6 && model.len() <= depth {
                    ring.push(token[..words].to_vec());
                    model.push_back(token[..words].to_vec());
                    counts.puts += 1;
                } else if let Some(oldest) = model.pop_front() {
                    prop_assert_eq!(ring.pop().collect::<Vec<_>>(), oldest);
                    counts.gets += 1;
                }
                let held = (counts.gets..counts.puts).map(|count| ring.token(count).collect());
                prop_assert_eq!(&held.collect::<VecDeque<Vec<_>>>(), &model);
                prop_assert_eq!((ring.counts(), ring.depth()), (counts, depth));
            }
        }
    }

    #[test]
    fn each_end_has_a_waiter_of_its_own_who_stays_when_the_ring_is_deepened() {
        for end in ENDS {
            let ring = Ring::new(2, 1).unwrap();
            assert_eq!(ring.replace_waiter(end, Task(7)).0, Task::NOBODY.0);
            let ring = ring.deepened(9).unwrap();
            assert_eq!(ENDS.map(|it| ring.is_awaited(it)), ENDS.map(|it| it == end));
            assert_eq!(ring.replace_waiter(end, Task::NOBODY).0, 7);
            assert!(!ring.is_awaited(end));
        }
    }

    #[test]
    fn generated_code_finds_the_counts_the_depth_the_mask_the_waiters_and_the_slots() {
        let ring = Ring::new(3, 2).unwrap();
        ring.set_counts(Counts { puts: 5, gets: 5 });
        ring.push([11, 12]);
        ring.set_depth(2);
        ring.replace_waiter(End::Consumer, Task(7));
        let expected = [6, 5, 2, 3, Task::NOBODY.0, 7, 0, 0, 11, 12, 0, 0, 0, 0];
        assert_eq!(ring.words.all().collect::<Vec<_>>(), expected);
        assert_eq!(ring.address(), ring.words.cells().as_ptr().addr());
    }

    #[test]
    fn a_token_is_packed_as_a_memory_is_and_fills_whole_words() {
        let words = |ty| {
            let open = format!("%s = allo.stream_construct() : !allo.stream<{ty}, 2>");
            let text = format!("func.func @top() {{\n{open}\nreturn\n}}");
            let design = allo_sim_mlir::parse(&text).unwrap().lower(None, &[]).unwrap().design;
            design.streams.values().map(Ring::token_words).sum::<usize>()
        };
        assert_eq!(["i1", "i65", "memref<8xi8>", "memref<5xi17>"].map(words), [1, 2, 1, 3]);
    }
}
