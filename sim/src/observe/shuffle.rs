//! The order of turns that a seed stands for.
//!
//! A uniform choice would keep all units at about one pace, and timing bugs hide there. So each seed
//! also gives every unit a speed, and says how long a unit tends to keep its turn.

use cranelift_entity::EntityRef;
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::queue::Queue;

/// A seeded choice of turns. It takes only raw words from the generator, so a seed means the same under
/// every version of `rand`.
pub(super) struct Shuffler {
    random: ChaCha8Rng,
    /// Each unit accepts one offer of a turn in this many.
    reluctance: Vec<u32>,
    /// One choice in this many looks beyond the front of the queue.
    patience: u32,
}

const OFFERS: usize = 32;

impl Shuffler {
    pub(super) fn new(seed: u64, call: u64, units: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(call);
        let mut draw = |choices: [u32; 4]| choices[random.next_u32() as usize % 4];
        let reluctance = (0..units).map(|_| draw([1, 1, 4, 16])).collect();
        Self { patience: draw([1, 1, 1, 8]), reluctance, random }
    }

    pub(super) fn choose(&mut self, queue: &Queue) {
        if queue.len() < 2 || self.below(self.patience) != 0 {
            return;
        }
        for _ in 0..OFFERS {
            let index = self.below(queue.len() as u32) as usize;
            if self.below(self.reluctance[queue.get(index).unit().index()]) == 0 {
                return queue.swap_to_front(index);
            }
        }
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.random.next_u32() % bound
    }
}
