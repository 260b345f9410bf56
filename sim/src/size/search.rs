//! The runs of a sizing: first any cure, then the cheapest, then proof that each depth is needed.

use std::collections::BTreeMap;

use allo_sim_ir::{Design, Failure, limits};
use cranelift_entity::EntityRef;

use super::requirements::Requirements;
use crate::{Bench, Ending, Outcome};

/// Bounds on work, so that no answer depends on a clock.
pub(super) struct Effort {
    /// For the search for the cheapest cure.
    pub(super) runs: u64,
    pub(super) steps: u64,
    /// No stream of scalars is made deeper. One of blocks stops at as many elements, or at 1024 blocks.
    pub(super) most_tokens: usize,
}

pub(super) struct Found {
    pub(super) depths: Vec<usize>,
    /// They finish, unless no cure was found.
    pub(super) calls: Vec<Outcome>,
    pub(super) least: bool,
    pub(super) runs: u64,
}

pub(super) struct Search<'a> {
    design: &'a Design,
    bench: &'a mut dyn Bench,
    seed: Option<u64>,
    floor: Vec<usize>,
    effort: Effort,
    bits: Vec<u64>,
    requirements: Requirements,
    /// The cheapest depths that have finished, with their calls.
    best: Option<(Vec<usize>, Vec<Outcome>)>,
    runs: u64,
    steps: u64,
}

/// Why the search cannot go on.
enum Halt {
    /// These depths gave an ending that deeper streams will not change.
    Hopeless(Vec<usize>, Vec<Outcome>),
    Failed(Failure),
}

/// The root causes of a run, each as the streams of which one must grow. Empty if it finished.
type Shortages = Vec<Vec<usize>>;

impl<'a> Search<'a> {
    pub(super) fn new(
        design: &'a Design,
        bench: &'a mut dyn Bench,
        seed: Option<u64>,
        floor: Vec<usize>,
        effort: Effort,
    ) -> Self {
        let bits = design.streams.values().map(|stream| stream.bits().max(1)).collect();
        Self {
            design,
            bench,
            seed,
            floor,
            effort,
            bits,
            requirements: Requirements::default(),
            best: None,
            runs: 0,
            steps: 0,
        }
    }

    pub(super) fn run(mut self) -> Result<Found, Failure> {
        let least = self
            .any_cure()
            .and_then(|()| self.cheapest())
            .and_then(|least| Ok(!self.trim()? && least));
        let (least, (depths, calls)) = match least {
            Ok(least) => (least, self.best.expect("a cure was found")),
            Err(Halt::Hopeless(depths, calls)) => (false, (depths, calls)),
            Err(Halt::Failed(failure)) => return Err(failure),
        };
        Ok(Found { depths, calls, least, runs: self.runs })
    }

    /// Doubles every stream that holds a root cause up, until the calls finish.
    fn any_cure(&mut self) -> Result<(), Halt> {
        let declared: Vec<usize> =
            self.design.streams.values().map(|stream| stream.depth).collect();
        let arrays: Vec<Option<&str>> =
            self.design.streams.values().map(|stream| stream.array()).collect();
        let mut depths = declared;
        for round in 0.. {
            let calls = self.attempt(&depths)?;
            if Ending::of(&calls) == Ending::Finished {
                break;
            }
            let (shortages, before) = (shortages(&calls), depths.clone());
            let mut wanted = BTreeMap::new();
            for &stream in shortages.iter().flatten() {
                depths[stream] = (2 * before[stream]).clamp(1, self.ceiling(stream));
                wanted.extend(arrays[stream].map(|array| (array, depths[stream])));
            }
            // Where one stream of an array after another proves too shallow, let them all grow at once.
            for (stream, array) in arrays.iter().enumerate().filter(|_| round >= 8) {
                depths[stream] = depths[stream]
                    .max(array.and_then(|array| wanted.get(array).copied()).unwrap_or(0));
            }
            if shortages.is_empty()
                || shortages
                    .iter()
                    .any(|it| it.iter().all(|&stream| depths[stream] == before[stream]))
            {
                return Err(Halt::Hopeless(before, calls));
            }
        }
        Ok(())
    }

    /// Runs the cheapest depths that could work, and learns from each failure. Says whether the best
    /// cure is then certainly the cheapest.
    fn cheapest(&mut self) -> Result<bool, Halt> {
        while self.has_effort() {
            let (depths, certain) = self.requirements.cheapest(&self.floor, &self.bits);
            if self.cost(&depths) >= self.best_cost() {
                return Ok(certain);
            }
            let calls = self.attempt(&depths)?;
            if Ending::of(&calls) == Ending::Finished {
                return Ok(certain);
            }
            let mut streams = shortages(&calls).concat();
            if streams.is_empty() {
                // Only a design that probes can fail in another way at lesser depths.
                break;
            }
            streams.dedup();
            streams.into_iter().try_for_each(|stream| self.stretch(depths.clone(), stream))?;
        }
        Ok(false)
    }

    /// Finds how deep `stream` can be and still be short, so that its requirement is as strong as can be.
    fn stretch(&mut self, mut depths: Vec<usize>, stream: usize) -> Result<(), Halt> {
        let (mut short, mut stride, mut enough) = (depths[stream], 1, None);
        while self.has_effort() && enough != Some(short + 1) {
            let affordable = (self.best_cost().saturating_sub(self.cost(&depths))
                / u128::from(self.bits[stream])) as usize;
            let limit = (depths[stream].saturating_add(affordable)).min(self.ceiling(stream));
            depths[stream] =
                enough.map_or((short + stride).min(limit), |enough: usize| short.midpoint(enough));
            if depths[stream] <= short {
                break;
            }
            if shortages(&self.attempt(&depths)?).iter().any(|it| it.contains(&stream)) {
                (short, stride) = (depths[stream], 2 * stride);
            } else {
                enough = Some(depths[stream]);
            }
        }
        Ok(())
    }

    /// Lowers each stream of the best cure until one less is seen to fail. Says whether any could be lowered.
    fn trim(&mut self) -> Result<bool, Halt> {
        let mut dearest_first: Vec<usize> = (0..self.floor.len()).collect();
        dearest_first.sort_by_key(|&stream| std::cmp::Reverse(self.bits[stream]));
        let original = self.best_cost();
        loop {
            let before = self.best_cost();
            for &stream in &dearest_first {
                let mut depths = self.best.as_ref().map_or_else(Vec::new, |best| best.0.clone());
                let (mut lowest, mut enough) = (self.floor[stream], depths[stream]);
                depths[stream] = enough.saturating_sub(1);
                while lowest < enough {
                    match Ending::of(&self.attempt(&depths)?) {
                        Ending::Finished => enough = depths[stream],
                        _ => lowest = depths[stream] + 1,
                    }
                    depths[stream] = lowest.midpoint(enough);
                }
            }
            if self.best_cost() == before {
                return Ok(before < original);
            }
        }
    }

    /// Runs the calls, and keeps what that shows.
    fn attempt(&mut self, depths: &[usize]) -> Result<Vec<Outcome>, Halt> {
        let calls = self.bench.run(depths, self.seed).map_err(Halt::Failed)?;
        self.runs += 1;
        self.steps += calls.iter().map(|call| call.steps + call.tokens).sum::<u64>();
        match Ending::of(&calls) {
            Ending::Interrupted => return Err(Halt::Hopeless(depths.to_vec(), calls)),
            Ending::Finished if self.cost(depths) < self.best_cost() => {
                self.best = Some((depths.to_vec(), calls.clone()))
            }
            _ => {}
        }
        for shortage in shortages(&calls).into_iter().filter(|it| !it.is_empty()) {
            self.requirements
                .add(shortage.into_iter().map(|stream| (stream, depths[stream] + 1)).collect());
        }
        Ok(calls)
    }

    fn has_effort(&self) -> bool {
        self.runs < self.effort.runs && self.steps < self.effort.steps
    }

    fn ceiling(&self, stream: usize) -> usize {
        let stream = &self.design.streams[allo_sim_ir::StreamId::new(stream)];
        let bytes = (stream.elements() * stream.ty.bytes()).max(1);
        let tokens = (self.effort.most_tokens / stream.elements().max(1))
            .max(1024)
            .min(limits::ARRAY_BYTES / bytes);
        tokens.min(limits::STREAM_DEPTH).max(stream.depth).max(1)
    }

    fn cost(&self, depths: &[usize]) -> u128 {
        depths.iter().zip(&self.bits).map(|(&depth, &bits)| depth as u128 * u128::from(bits)).sum()
    }

    fn best_cost(&self) -> u128 {
        self.best.as_ref().map_or(u128::MAX, |best| self.cost(&best.0))
    }
}

fn shortages(calls: &[Outcome]) -> Shortages {
    let shortages = calls.last().into_iter().flat_map(|call| &call.shortages);
    shortages.map(|streams| streams.iter().map(|stream| stream.index()).collect()).collect()
}
