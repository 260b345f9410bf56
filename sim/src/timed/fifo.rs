//! A ring of slots whose time stamps make it behave as registered flags do.
//!
//! An empty slot's stamp is the time at which it was emptied, and a full one's is the complement of
//! the time at which it was filled. One comparison then says whether a slot was ready *before* this
//! cycle, so the two ends may take their turns in either order.

use allo_sim_ir::{Bits, Failure};

use crate::words::Words;

pub(super) struct StampedFifo {
    slots: Words,
    /// The words of a slot.
    stride: usize,
    /// The words of the frames that hold the addresses of the consumer's and the producer's slot.
    cursors: [usize; 2],
}

impl StampedFifo {
    pub(super) const STAMP: usize = 0;
    /// The bytes from the end of this slot to the next one. It is 0 for all but the last, so a deep
    /// FIFO costs only the pages that it reaches.
    pub(super) const LINK: usize = 1;
    pub(super) const TOKEN: usize = 2;
    /// A bit of the link: whoever changes the slot must wake the other end.
    pub(super) const AWAITED: u64 = 1;

    pub(super) fn new(
        depth: usize,
        token_words: usize,
        cursors: [usize; 2],
        frames: &Words,
    ) -> Result<Self, Failure> {
        let stride = Self::TOKEN + token_words;
        let slots = Words::zeroed(depth.max(1).saturating_mul(stride))?;
        slots.set(slots.len() - stride + Self::LINK, (8 * slots.len() as u64).wrapping_neg());
        if depth == 0 {
            // The one slot is empty, but will not have been emptied before any cycle.
            slots.set(Self::STAMP, i64::MAX as u64);
        }
        cursors.iter().for_each(|&cursor| frames.set(cursor, slots.address() as u64));
        Ok(Self { slots, stride, cursors })
    }

    pub(super) fn token_words(&self) -> usize {
        self.stride - Self::TOKEN
    }

    pub(super) fn occupancy(&self, frames: &Words) -> usize {
        let (head, tail, len) =
            (self.slot(frames, false), self.slot(frames, true), self.slots.len());
        let words =
            if head == tail && self.is_full(head) { len } else { (tail + len - head) % len };
        words / self.stride
    }

    /// The words of the tokens, counted from the first of the oldest.
    pub(super) fn word(&self, frames: &Words, index: usize) -> u64 {
        let (token, word) = (index / self.token_words(), index % self.token_words());
        let slot = (self.slot(frames, false) + token * self.stride) % self.slots.len();
        self.slots.get(slot + Self::TOKEN + word)
    }

    /// Whether the producer has room, or the consumer a token. Call this between cycles.
    pub(super) fn is_ready(&self, frames: &Words, is_producer: bool) -> bool {
        self.is_full(self.slot(frames, is_producer)) != is_producer
    }

    /// Whether an end was ready as the cycle `now` began.
    pub(super) fn was_ready(&self, frames: &Words, is_producer: bool, now: u64) -> bool {
        let stamp = self.slots.get(self.slot(frames, is_producer) + Self::STAMP);
        if is_producer { stamp < now } else { stamp > !now }
    }

    /// The oldest token, or anything if there is none.
    pub(super) fn oldest(&self, frames: &Words) -> Bits {
        let slot = self.slot(frames, false);
        Bits::from_words(self.slots.read(slot + Self::TOKEN..slot + self.stride))
    }

    /// Puts `token` in the cycle `now`, or gets one if there is none. Returns true if the other end must be
    /// woken.
    pub(super) fn move_at(&self, frames: &Words, token: Option<&[u64]>, now: u64) -> bool {
        let slot = self.slot(frames, token.is_some());
        self.slots.write(slot + Self::TOKEN, token.into_iter().flatten().copied());
        self.advance(frames, token.is_some(), now);
        let link = self.slots.get(slot + Self::LINK);
        self.slots.set(slot + Self::LINK, link & !Self::AWAITED);
        link & Self::AWAITED != 0
    }

    /// Asks for one end to be woken when it becomes ready. This does nothing if it is ready now.
    pub(super) fn await_change(&self, frames: &Words, is_producer: bool) {
        let slot = self.slot(frames, is_producer);
        if !self.is_ready(frames, is_producer) {
            self.slots.set(slot + Self::LINK, self.slots.get(slot + Self::LINK) | Self::AWAITED);
        }
    }

    /// Puts a token in a shared FIFO, between cycles.
    pub(super) fn put(&self, frames: &Words, token: &[u64]) {
        self.slots.write(self.slot(frames, true) + Self::TOKEN, token.iter().copied());
        self.advance(frames, true, 0);
    }

    /// Takes a token from a shared FIFO, between cycles.
    pub(super) fn get(&self, frames: &Words) {
        self.advance(frames, false, 0);
    }

    /// Moves one end past its slot, which is stamped as changed at `time`.
    fn advance(&self, frames: &Words, is_producer: bool, time: u64) {
        let slot = self.slot(frames, is_producer);
        self.slots.set(slot + Self::STAMP, if is_producer { !time } else { time });
        let next = self.slots.address() + 8 * ((slot + self.stride) % self.slots.len());
        frames.set(self.cursors[usize::from(is_producer)], next as u64);
    }

    /// The first word of an end's current slot.
    fn slot(&self, frames: &Words, is_producer: bool) -> usize {
        (frames.get(self.cursors[usize::from(is_producer)]) as usize - self.slots.address()) / 8
    }

    fn is_full(&self, slot: usize) -> bool {
        (self.slots.get(slot + Self::STAMP) as i64) < 0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::*;

    fn fifo(depth: usize, token_words: usize) -> (StampedFifo, Words) {
        let frames = Words::zeroed(2).unwrap();
        (StampedFifo::new(depth, token_words, [0, 1], &frames).unwrap(), frames)
    }

    /// The same word of each slot, as a signed number.
    fn column(fifo: &StampedFifo, word: usize) -> Vec<i64> {
        fifo.slots.all().skip(word).step_by(fifo.stride).map(|it| it as i64).collect()
    }

    proptest! {
        #[test]
        fn the_fifo_answers_as_a_list_of_bounded_length_does(
            depth in 0usize..5,
            words in 1usize..4,
            script: Vec<Option<[u64; 3]>>,
        ) {
            let ((fifo, frames), mut model) = (fifo(depth, words), VecDeque::new());
            for step in script {
                match step {
                    Some(token) if model.len() < depth => {
                        fifo.put(&frames, &token[..words]);
                        model.push_back(token[..words].to_vec());
                    }
                    None if model.pop_front().is_some() => fifo.get(&frames),
                    _ => {}
                }
                let held = 0..fifo.occupancy(&frames) * fifo.token_words();
                let held: Vec<u64> = held.map(|index| fifo.word(&frames, index)).collect();
                prop_assert_eq!(held, model.make_contiguous().concat());
            }
        }
    }

    #[test]
    fn only_the_last_slot_has_a_link_and_it_leads_back_to_the_first() {
        // Three slots of five words are 120 bytes.
        assert_eq!(column(&fifo(3, 3).0, StampedFifo::LINK), [0, 0, -120]);
    }

    #[test]
    fn what_moves_between_cycles_is_stamped_with_time_zero_and_depth_zero_with_never() {
        assert_eq!(column(&fifo(0, 1).0, StampedFifo::STAMP), [i64::MAX]);
        let (fifo, frames) = fifo(3, 1);
        (0..2).for_each(|token| fifo.put(&frames, &[token]));
        fifo.get(&frames);
        assert_eq!(column(&fifo, StampedFifo::STAMP), [0, !0, 0]);
    }

    #[test]
    fn only_an_end_that_is_not_ready_marks_its_slot_however_often_it_asks() {
        for (held, is_producer) in (0..=2).flat_map(|held| [(held, false), (held, true)]) {
            let (fifo, frames) = fifo(2, 1);
            fifo.put(&frames, &[0]);
            fifo.get(&frames);
            (0..held).for_each(|token| fifo.put(&frames, &[token]));
            let waits = held == if is_producer { 2 } else { 0 };
            for _ in 0..2 {
                fifo.await_change(&frames, is_producer);
                assert_eq!(column(&fifo, StampedFifo::LINK), [0, -48 + i64::from(waits)]);
            }
        }
    }
}
