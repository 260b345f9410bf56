//! The runs of a sizing: first any cure, then the cheapest, then proof that each depth is needed.
//!
//! Those runs are untimed. If the hardware does not finish at the depths that they find, the search is made
//! again from there, and a run then counts as finished only if the hardware finishes too.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Design, Failure, Stream, StreamId, limits};
use cranelift_entity::EntityRef;

use super::hardware::{self, CycleCost, InHardware, TimedWorkload};
use super::requirements::Requirements;
use crate::{Ending, Outcome, Setting, TimedCall, Workload};

/// What it takes to make one unit ready for a call.
const SETUP_WORK: usize = 256;
/// What a word that is left in a stream takes besides, as it is in fresh memory.
const HELD_WORK: u64 = 4;
/// What one unit of hardware takes for one cycle.
pub(super) const CYCLE_WORK: u64 = 4;

/// Bounds on [`work`] and on memory, so that no answer depends on a clock. The untimed search and the
/// search in hardware each have this much.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// With `cheapest_work`, for the search for the cheapest cure.
    pub(super) cheapest_runs: u64,
    pub(super) cheapest_work: u64,
    /// For the whole search. A run that would take more is cut short.
    pub(super) all_work: Option<u64>,
    /// No stream is made to hold more, unless that is under 1,024 blocks.
    pub(super) stream_elements: usize,
    /// For all streams together, beyond their declared depths.
    pub(super) added_bytes: usize,
}

pub(super) struct Found {
    pub(super) depths: Vec<usize>,
    /// They finish, unless no cure was found.
    pub(super) calls: Vec<Outcome>,
    /// No other depths need less storage.
    pub(super) least: bool,
    /// No one stream can be shallower.
    pub(super) trimmed: bool,
    pub(super) runs: u64,
    pub(super) hardware: InHardware,
}

struct Search<'a> {
    design: &'a Design,
    workload: &'a mut dyn Workload,
    /// The hardware, once the untimed search is over.
    hardware: Option<&'a mut dyn TimedWorkload>,
    seed: Option<u64>,
    floor: Vec<usize>,
    effort: Effort,
    bits: Vec<u64>,
    probes: bool,
    requirements: Requirements,
    /// The cheapest depths that have finished.
    best: Option<Cure>,
    runs: u64,
    work: u64,
}

struct Cure {
    depths: Vec<usize>,
    calls: Vec<Outcome>,
    /// The same calls in hardware, once that is run.
    timed: Vec<TimedCall>,
}

/// Why the search cannot go on.
enum Halt {
    /// These depths gave an ending that deeper streams will not change.
    Hopeless(Vec<usize>, Vec<Outcome>),
    Failed(Failure),
}

/// The search for the greatest depth at which one stream is still short.
struct Stretch {
    stream: usize,
    short: usize,
    enough: Option<usize>,
    /// Until `enough` is known, how much deeper it is next tried.
    stride: usize,
    /// Any deeper would cost more than the best cure.
    limit: usize,
}

/// The root causes of a run, each as the streams of which one must grow. Empty if it finished.
type Shortages = Vec<Vec<usize>>;

/// What a call cost, in units of about one step: its steps, and the words that it moved.
pub(super) fn work(design: &Design, call: &Outcome) -> u64 {
    let streams = design.streams.values().zip(&call.traffic);
    let tokens = streams.map(|(stream, it)| {
        (it.tokens + HELD_WORK * it.held as u64) * token_bytes(stream).div_ceil(8) as u64
    });
    let arrays: usize = call.values().map(|it| it.bytes().len() / 8).sum();
    call.steps + tokens.sum::<u64>() + (arrays + SETUP_WORK * design.units.len()) as u64
}

/// `stuck` is how the calls have been seen to end at the declared depths.
pub(super) fn search(
    design: &Design,
    workload: &mut dyn Workload,
    hardware: &mut dyn TimedWorkload,
    seed: Option<u64>,
    floor: Vec<usize>,
    effort: Effort,
    stuck: Option<&Outcome>,
) -> Result<Found, Failure> {
    let mut search = Search::new(design, workload, seed, floor, effort);
    // A design that only blocks would just end so again.
    let known = stuck.filter(|_| !search.probes).map(|it| vec![it.clone()]);
    let untimed = search.least(Setting::of(design, None).depths, known)?;
    if Outcome::last_ending(&untimed.calls) != Ending::Finished || design.streams.is_empty() {
        return Ok(untimed);
    }
    search.in_hardware(untimed, hardware)
}

/// The same with no hardware.
pub(super) fn search_untimed(
    design: &Design,
    workload: &mut dyn Workload,
    floor: Vec<usize>,
    effort: Effort,
) -> Result<Found, Failure> {
    Search::new(design, workload, None, floor, effort).least(Setting::of(design, None).depths, None)
}

impl<'a> Search<'a> {
    fn new(
        design: &'a Design,
        workload: &'a mut dyn Workload,
        seed: Option<u64>,
        floor: Vec<usize>,
        effort: Effort,
    ) -> Self {
        Self {
            design,
            workload,
            hardware: None,
            seed,
            floor,
            effort,
            bits: design.streams.values().map(|stream| stream.bits().max(1)).collect(),
            probes: super::probes(design),
            requirements: Requirements::default(),
            best: None,
            runs: 0,
            work: 0,
        }
    }

    /// Searches from `start`, at which the calls may be `known` to end as they do.
    fn least(&mut self, start: Vec<usize>, known: Option<Vec<Outcome>>) -> Result<Found, Failure> {
        let prove = || {
            self.any_cure(start, known)?;
            let (is_cheapest, cost) = (self.cheapest()?, self.best_cost());
            // Trimming the cheapest only confirms it, which is not worth limited work.
            let trimmed = is_cheapest && self.effort.all_work.is_some() || self.trim()?;
            Ok((is_cheapest && self.best_cost() == cost, trimmed))
        };
        let ((least, trimmed), Cure { depths, calls, timed }) = match prove() {
            Ok(proved) => (proved, self.best.take().expect("a cure was found")),
            Err(Halt::Hopeless(depths, calls)) => {
                ((false, false), Cure { depths, calls, timed: Vec::new() })
            }
            Err(Halt::Failed(failure)) => return Err(failure),
        };
        let hardware = self.cost_in_cycles(&depths, &timed)?;
        Ok(Found { depths, calls, least, trimmed, runs: self.runs, hardware })
    }

    /// Holds the depths that finish `untimed` to the hardware, and deepens them if that needs it.
    fn in_hardware(
        &mut self,
        untimed: Found,
        hardware: &'a mut dyn TimedWorkload,
    ) -> Result<Found, Failure> {
        (self.hardware, self.runs, self.work) = (Some(hardware), 0, 0);
        let timed = match self.time(&untimed.depths) {
            Ok(timed) => timed,
            Err(failure @ Failure::Internal(_)) => return Err(failure),
            Err(failure) => return Ok(Found { hardware: InHardware::Missing(failure), ..untimed }),
        };
        if hardware::ending(&timed) == Ending::Finished {
            return Ok(Found {
                hardware: self.cost_in_cycles(&untimed.depths, &timed)?,
                ..untimed
            });
        }
        let found = self.least(untimed.depths.clone(), Some(self.outcomes(timed)))?;
        Ok(match Outcome::last_ending(&found.calls) {
            Ending::Finished => Found { runs: untimed.runs + found.runs, ..found },
            ending => Found { hardware: InHardware::Stops(ending), ..untimed },
        })
    }

    /// Doubles every stream that holds a root cause up, until the calls finish.
    fn any_cure(
        &mut self,
        mut depths: Vec<usize>,
        mut known: Option<Vec<Outcome>>,
    ) -> Result<(), Halt> {
        let arrays: Vec<Option<&str>> = self.design.streams.values().map(Stream::array).collect();
        for round in 0.. {
            let calls = match known.take() {
                Some(calls) => self.learn(&depths, calls)?,
                None => self.attempt(&depths)?,
            };
            if Outcome::last_ending(&calls) == Ending::Finished {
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
            let has_grown = |it: &Vec<usize>| it.iter().any(|&it| depths[it] > before[it]);
            let is_promising = !shortages.is_empty() && shortages.iter().all(has_grown);
            if !is_promising
                || !self.has_work()
                || self.added_bytes(&depths) > self.effort.added_bytes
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
            if Outcome::last_ending(&calls) == Ending::Finished {
                return Ok(certain);
            }
            let shortages = shortages(&calls);
            let Some(most) = shortages.iter().map(Vec::len).max().filter(|&most| most > 0) else {
                // Only a design that probes can fail in another way at lesser depths.
                break;
            };
            // Root causes hardly affect each other, so one run can try a stream of each.
            for place in 0..most {
                let streams = shortages.iter().filter_map(|it| it.get(place).copied());
                self.stretch(depths.clone(), streams.collect())?;
            }
        }
        Ok(false)
    }

    /// Finds how deep each of `streams` can be and still be short, so that its requirement is as strong
    /// as can be.
    fn stretch(&mut self, mut depths: Vec<usize>, streams: BTreeSet<usize>) -> Result<(), Halt> {
        let spare_bits = self.best_cost().saturating_sub(self.cost(&depths));
        let start = |stream: usize| {
            let affordable = (spare_bits / u128::from(self.bits[stream])) as usize;
            let limit = depths[stream].saturating_add(affordable).min(self.ceiling(stream));
            Stretch { stream, short: depths[stream], enough: None, stride: 1, limit }
        };
        let mut stretches: Vec<Stretch> = streams.into_iter().map(start).collect();
        while self.has_effort() {
            stretches.retain(|it| it.next() > it.short);
            stretches.iter().for_each(|it| depths[it.stream] = it.next());
            if stretches.is_empty() || self.added_bytes(&depths) > self.effort.added_bytes {
                break;
            }
            let short: BTreeSet<usize> =
                shortages(&self.attempt(&depths)?).into_iter().flatten().collect();
            for it in &mut stretches {
                match short.contains(&it.stream) {
                    true => (it.short, it.stride) = (depths[it.stream], 2 * it.stride),
                    false => it.enough = Some(depths[it.stream]),
                }
            }
        }
        Ok(())
    }

    /// Lowers each stream of the best cure until one less is seen to fail. Says whether there was
    /// enough work left for that.
    fn trim(&mut self) -> Result<bool, Halt> {
        let mut dearest_first: Vec<usize> = (0..self.floor.len()).collect();
        dearest_first.sort_by_key(|&stream| std::cmp::Reverse(self.bits[stream]));
        loop {
            let before = self.best_cost();
            for &stream in &dearest_first {
                let mut depths =
                    self.best.as_ref().map_or_else(Vec::new, |best| best.depths.clone());
                let (mut lowest, mut enough) = (self.floor[stream], depths[stream]);
                depths[stream] = enough.saturating_sub(1);
                while lowest < enough {
                    if !self.has_work() {
                        return Ok(false);
                    }
                    match Outcome::last_ending(&self.attempt(&depths)?) {
                        Ending::Finished => enough = depths[stream],
                        _ => lowest = depths[stream] + 1,
                    }
                    depths[stream] = lowest.midpoint(enough);
                }
            }
            if self.best_cost() == before {
                return Ok(self.has_work());
            }
        }
    }

    fn attempt(&mut self, depths: &[usize]) -> Result<Vec<Outcome>, Halt> {
        let steps = self.effort.all_work.map(|all| all.saturating_sub(self.work));
        let setting = Setting { depths: depths.to_vec(), seed: self.seed, steps };
        let calls = self.workload.run(&setting).map_err(Halt::Failed)?;
        self.runs += 1;
        self.work += calls.iter().map(|call| work(self.design, call)).sum::<u64>();
        if Outcome::last_ending(&calls) != Ending::Finished {
            return self.learn(depths, calls);
        }
        let timed = self.time(depths).map_err(Halt::Failed)?;
        if hardware::ending(&timed) != Ending::Finished {
            return self.learn(depths, self.outcomes(timed));
        }
        if self.cost(depths) < self.best_cost() {
            self.best = Some(Cure { depths: depths.to_vec(), calls: calls.clone(), timed });
        }
        self.learn(depths, calls)
    }

    /// Makes the calls in hardware. The untimed search makes none.
    fn time(&mut self, depths: &[usize]) -> Result<Vec<TimedCall>, Failure> {
        let Some(hardware) = &mut self.hardware else { return Ok(Vec::new()) };
        let cycle_work = CYCLE_WORK * self.design.units.len() as u64;
        let budget = self.effort.all_work.map(|all| all.saturating_sub(self.work) / cycle_work);
        let calls = hardware.run(depths, budget, false)?;
        self.work += hardware::cycles(&calls) * cycle_work;
        Ok(calls)
    }

    /// The calls of the hardware, each with the streams that it is short of.
    fn outcomes(&self, calls: Vec<TimedCall>) -> Vec<Outcome> {
        let outcome = |TimedCall { mut outcome, waits, .. }| {
            if outcome.ending.is_hang() {
                outcome.shortages = hardware::shortages(self.design, waits);
            }
            outcome
        };
        calls.into_iter().map(outcome).collect()
    }

    /// `timed` has the calls that the hardware finished at `depths`, if it did.
    fn cost_in_cycles(
        &mut self,
        depths: &[usize],
        timed: &[TimedCall],
    ) -> Result<InHardware, Failure> {
        let Some(hardware) = self.hardware.as_deref_mut().filter(|_| !timed.is_empty()) else {
            return Ok(InHardware::Untried);
        };
        CycleCost::measure(self.design, hardware, depths, timed).map(InHardware::Finishes)
    }

    /// Keeps what `calls` at these depths show, and gives them back.
    fn learn(&mut self, depths: &[usize], calls: Vec<Outcome>) -> Result<Vec<Outcome>, Halt> {
        if Outcome::last_ending(&calls) == Ending::Interrupted {
            return Err(Halt::Hopeless(depths.to_vec(), calls));
        }
        // What a design that only blocks leaves in a stream, it leaves there at any depth.
        for call in calls.iter().filter(|it| it.ending == Ending::Finished && !self.probes) {
            let left = call.traffic.iter().map(|it| it.held).enumerate();
            left.filter(|&(stream, held)| held > self.floor[stream])
                .for_each(|least| self.requirements.add(vec![least]));
        }
        for shortage in shortages(&calls).into_iter().filter(|it| !it.is_empty()) {
            self.requirements
                .add(shortage.into_iter().map(|stream| (stream, depths[stream] + 1)).collect());
        }
        Ok(calls)
    }

    fn has_effort(&self) -> bool {
        self.runs < self.effort.cheapest_runs && self.work < self.effort.cheapest_work
    }

    fn has_work(&self) -> bool {
        self.effort.all_work.is_none_or(|all| self.work < all)
    }

    fn added_bytes(&self, depths: &[usize]) -> usize {
        let streams = self.design.streams.values().zip(depths);
        streams.map(|(it, depth)| depth.saturating_sub(it.depth) * token_bytes(it)).sum()
    }

    fn ceiling(&self, stream: usize) -> usize {
        let stream = &self.design.streams[StreamId::new(stream)];
        let tokens = (self.effort.stream_elements / stream.elements().max(1))
            .max(1024)
            .min(limits::ARRAY_BYTES / token_bytes(stream).max(1));
        tokens.min(limits::STREAM_DEPTH).max(stream.depth).max(1)
    }

    fn cost(&self, depths: &[usize]) -> u128 {
        depths.iter().zip(&self.bits).map(|(&depth, &bits)| depth as u128 * u128::from(bits)).sum()
    }

    fn best_cost(&self) -> u128 {
        self.best.as_ref().map_or(u128::MAX, |best| self.cost(&best.depths))
    }
}

impl Stretch {
    /// The depth to try, which is no more than `short` once the search is over.
    fn next(&self) -> usize {
        let further = (self.short + self.stride).min(self.limit);
        self.enough.map_or(further, |enough| self.short.midpoint(enough))
    }
}

pub(super) fn token_bytes(stream: &Stream) -> usize {
    stream.elements() * stream.ty.bytes()
}

fn shortages(calls: &[Outcome]) -> Shortages {
    let shortages = calls.last().into_iter().flat_map(|call| &call.shortages);
    shortages.map(|streams| streams.iter().map(|stream| stream.index()).collect()).collect()
}
