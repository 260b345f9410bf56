//! A stream of the reference engine.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_queue::ArrayQueue;
use smallvec::SmallVec;

use crate::network::{Counts, End};

/// The words of a value, or of a whole memory.
pub(super) type Token = SmallVec<[u64; 2]>;

#[derive(Default)]
pub(super) struct QueueFifo {
    /// `None` for a stream of depth 0, which is always both empty and full.
    queue: Option<ArrayQueue<Token>>,
    /// The counts are for reports, which are made while no unit runs.
    puts: AtomicU64,
    gets: AtomicU64,
}

impl QueueFifo {
    pub(super) fn new(depth: usize) -> Self {
        Self { queue: (depth > 0).then(|| ArrayQueue::new(depth)), ..Self::default() }
    }

    pub(super) fn try_put(&self, token: Token) -> bool {
        let succeeded = self.queue.as_ref().is_some_and(|queue| queue.push(token).is_ok());
        self.puts.fetch_add(succeeded.into(), Relaxed);
        succeeded
    }

    pub(super) fn try_get(&self) -> Option<Token> {
        let token = self.queue.as_ref()?.pop()?;
        self.gets.fetch_add(1, Relaxed);
        Some(token)
    }

    pub(super) fn is_ready(&self, end: End) -> bool {
        self.queue.as_ref().is_some_and(|queue| {
            if end == End::Producer { !queue.is_full() } else { !queue.is_empty() }
        })
    }

    pub(super) fn counts(&self) -> Counts {
        Counts { puts: self.puts.load(Relaxed), gets: self.gets.load(Relaxed) }
    }

    /// Appends the words of the tokens. The queue cannot be looked into, so each token goes round once. No
    /// unit may be running.
    pub(super) fn record(&self, out: &mut Vec<u64>) {
        let Some(queue) = &self.queue else { return };
        for token in (0..queue.len()).filter_map(|_| queue.pop()) {
            out.extend(&token);
            queue.force_push(token);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_fifo_answers_as_a_list_of_bounded_length_does(depth in 0usize..5, script: Vec<Option<[u64; 2]>>) {
            let (fifo, mut model, mut counts) = (QueueFifo::new(depth), VecDeque::new(), Counts::default());
            for step in script {
                if let Some(token) = step {
                    let fits = model.len() < depth;
                    prop_assert_eq!(fifo.try_put(token.into()), fits);
                    model.extend(fits.then_some(token));
                    counts.puts += u64::from(fits);
                } else {
                    counts.gets += u64::from(!model.is_empty());
                    prop_assert_eq!(fifo.try_get(), model.pop_front().map(Token::from));
                }
                let mut held = Vec::new();
                fifo.record(&mut held);
                prop_assert_eq!((held, fifo.counts()), (model.make_contiguous().concat(), counts));
                let ready = [End::Producer, End::Consumer].map(|end| fifo.is_ready(end));
                prop_assert_eq!(ready, [model.len() < depth, !model.is_empty()]);
            }
        }
    }
}
