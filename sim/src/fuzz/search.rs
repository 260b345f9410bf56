//! The loop of the search: the seeds, then rounds of runs on all workers, then the witness.
//!
//! Work is counted from steps, tokens and bytes. The first few runs that are cut short are shrunk
//! and given far more steps. If one still has not ended, and the design has a `while` loop, it is
//! the witness.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use allo_sim_ir::{Code, Data, Failure};

use super::corpus::{Corpus, Reading};
use super::harness::{Blueprints, Harness, Judgement, Trial};
use super::shrink::Shrinker;
use super::subject::has_state;
use super::vary::{Space, Variation};
use super::{Budget, Call, FuzzSetup, Fuzzed, Witness};
use crate::Control;

/// The runs of a round. It is short while goals improve, so that each run builds on the latest.
const ROUND: Range<u64> = 32..2048;
/// The most work in a round that is longer than the shortest. This bounds the memory that its calls take.
const ROUND_WORK: u64 = 1 << 26;
/// A call may take this many times the steps of the longest seed, and at least so many steps.
const STEP_FACTOR: u64 = 16;
const LEAST_STEPS: u64 = 1 << 17;
/// How many of the runs that were cut short are followed further, and how far.
const FOLLOWED: usize = 4;
const FOLLOWED_STEPS: u64 = 1 << 28;
/// A worker compiles the design again if its checks change, and the passes recurse over its nesting.
const STACK_BYTES: usize = 256 << 20;

struct Search<'a> {
    setup: &'a FuzzSetup<'a>,
    control: &'a Arc<Control>,
    /// The design as `run` has it, which decides whether a failure is real.
    plain: &'a Blueprints,
    /// The user's calls, by their origin.
    originals: Vec<Call>,
    space: Space<'a>,
    corpus: Corpus,
    work: u64,
    /// The first few runs that were cut short.
    unfinished: Vec<Vec<Call>>,
    found: Fuzzed,
}

/// One run of a round, with the readings that are at least as good as the corpus's.
struct Run {
    number: u64,
    calls: Vec<Call>,
    trial: Trial,
    readings: Vec<Reading>,
}

pub(super) fn run(
    setup: &FuzzSetup<'_>,
    control: &Arc<Control>,
    progress: &dyn Fn(u64, u64),
) -> Result<Fuzzed, Failure> {
    let (plain, sensing) = (Blueprints::new(setup, false), Blueprints::new(setup, setup.is_guided));
    let mut search = Search::new(setup, control, &plain, sensing.goals());
    let mut witness = search.try_seeds()?;
    if witness.is_none() {
        witness = search.explore(&sensing, progress)?;
    }
    if witness.is_none() && setup.mutant.is_none() {
        witness = search.follow_unfinished()?;
    }
    Ok(search.finish(witness, &sensing))
}

impl<'a> Search<'a> {
    fn new(
        setup: &'a FuzzSetup<'a>,
        control: &'a Arc<Control>,
        plain: &'a Blueprints,
        goals: usize,
    ) -> Self {
        let mut origins = 0..;
        let call = |(arguments, origin): (&Vec<Data>, _)| Call {
            origin,
            arguments: Arc::new(arguments.clone()),
        };
        let seeds: Vec<Vec<Call>> = setup
            .seeds
            .iter()
            .map(|seed| seed.iter().zip(&mut origins).map(call).collect())
            .collect();
        let originals = seeds.concat();
        let domains =
            setup.domains.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let arguments = domains
            .filter(|(at, it)| it.ends().0 < it.ends().1 && !originals[0].arguments[*at].is_empty())
            .collect();
        let space = Space { arguments, seeds, max_calls: 1, usual_work: u64::MAX };
        let (work, unfinished, found) = Default::default();
        Self {
            setup,
            control,
            plain,
            originals,
            space,
            corpus: Corpus::new(goals),
            work,
            unfinished,
            found,
        }
    }

    /// Makes the user's own calls, with the budget that `run` gives them, and sets the search's limits by them.
    fn try_seeds(&mut self) -> Result<Option<Witness>, Failure> {
        let setup = self.setup;
        let mut harness = self.plain_harness(setup.engine.max_steps)?;
        let mut steps = 0;
        let mut is_stateful =
            [Some(setup.design), setup.mutant].iter().flatten().any(|it| has_state(it.design));
        for seed in &self.space.seeds {
            let trial = harness.judge(seed)?;
            self.found.runs += 1;
            self.found.longest = self.found.longest.max(trial.calls);
            match trial.judgement {
                Judgement::Found(code) => return Ok(Some(witness(code, &seed[..trial.calls]))),
                Judgement::CutShort if setup.mutant.is_none() && !self.control.is_interrupted() => {
                    return Ok(Some(witness(Code::OutOfSteps, &seed[..trial.calls])));
                }
                _ => {}
            }
            self.space.usual_work = self.space.usual_work.min(trial.work / trial.calls as u64);
            (steps, is_stateful) = (steps.max(trial.steps), is_stateful || trial.leaves_tokens);
        }
        self.found.max_steps =
            setup.engine.max_steps.unwrap_or(steps.saturating_mul(STEP_FACTOR).max(LEAST_STEPS));
        if is_stateful {
            self.allow_sequences();
        } else {
            self.space.seeds = self.originals.iter().map(|call| vec![call.clone()]).collect();
        }
        Ok(None)
    }

    fn allow_sequences(&mut self) {
        self.space.max_calls =
            self.space.seeds.iter().map(Vec::len).fold(self.setup.max_calls, usize::max);
    }

    fn explore(
        &mut self,
        sensing: &Blueprints,
        progress: &dyn Fn(u64, u64),
    ) -> Result<Option<Witness>, Failure> {
        let (setup, max_steps) = (self.setup, Some(self.found.max_steps));
        let mut judge = self.plain_harness(max_steps)?;
        // A control of its own keeps each worker from contending for the count of steps.
        let worker = |_| {
            let shared = Arc::clone(self.control);
            let control = Arc::new(Control::watched(move || shared.is_interrupted()));
            Harness::new(sensing, setup, max_steps, &control)
        };
        let workers = setup.engine.workers.clamp(1, (ROUND.end / ROUND.start) as usize);
        let mut workers: Vec<Harness<'_>> = (0..workers).map(worker).collect::<Result<_, _>>()?;
        let mut budget = setup.budget;
        if self.space.arguments.is_empty() {
            // All that is left to try is to call it again and again.
            let repeated =
                self.originals.iter().cycle().take(self.space.max_calls).cloned().collect();
            self.space.seeds.push(repeated);
            budget = Budget::Runs(self.space.seeds.len() as u64);
        }
        // The seeds are the first runs again, now with sensors.
        self.found.runs = 0;
        let mut round = (self.space.seeds.len() as u64).min(ROUND.end);
        while !self.control.is_interrupted() {
            let done = self.found.runs;
            let each = self.work.checked_div(done).unwrap_or(self.space.usual_work).max(1);
            let (left, percent) = match budget {
                Budget::Runs(runs) => (runs - done, done.saturating_mul(100) / runs),
                Budget::Work(work) => {
                    (work.saturating_sub(self.work).div_ceil(each), self.work * 100 / work)
                }
            };
            if left == 0 {
                break;
            }
            progress(done, percent);
            round = round.min((ROUND_WORK / each).max(ROUND.start));
            for run in self.round(done..done + round.min(left), &mut workers)? {
                if let Some(witness) = self.take(run, &mut judge)? {
                    return Ok(Some(witness));
                }
            }
            round = if self.corpus.settle() { round / 2 } else { round * 2 }
                .clamp(ROUND.start, ROUND.end);
        }
        Ok(None)
    }

    /// Makes the runs with these `numbers`, up to the first that finds something.
    fn round(&self, numbers: Range<u64>, workers: &mut [Harness<'_>]) -> Result<Vec<Run>, Failure> {
        let (next, end) = (AtomicU64::new(numbers.start), AtomicU64::new(numbers.end));
        let (space, corpus, control) = (&self.space, &self.corpus, &**self.control);
        let FuzzSetup { seed, is_guided, .. } = *self.setup;
        let work = &|harness: &mut Harness<'_>| {
            let mut runs = Vec::new();
            loop {
                let number = next.fetch_add(1, Relaxed);
                if number >= end.load(Relaxed) || control.is_interrupted() {
                    return Ok(runs);
                }
                let variation = Variation::new(space, corpus, seed, number);
                let (calls, goal) = match space.seeds.get(number as usize) {
                    Some(calls) => (calls.clone(), None),
                    None if is_guided => variation.guided(),
                    None => (variation.uniform(), None),
                };
                let mut readings = Vec::new();
                let trial = harness.measure(&calls, &mut |reading| {
                    let best = corpus.score(reading.goal);
                    if reading.score > best || reading.score == best && Some(reading.goal) == goal {
                        readings.push(reading);
                    }
                })?;
                if matches!(trial.judgement, Judgement::Found(_)) {
                    end.fetch_min(number + 1, Relaxed);
                }
                let is_wanted = !readings.is_empty() || trial.judgement != Judgement::Passed;
                runs.push(Run {
                    number,
                    calls: if is_wanted { calls } else { Vec::new() },
                    trial,
                    readings,
                });
            }
        };
        let (own, others) = workers.split_first_mut().expect("there is a worker");
        let helpers = ((numbers.end - numbers.start) as usize - 1).min(others.len());
        let mut runs = std::thread::scope(|scope| {
            // If a thread cannot be had, the others do its share.
            let spawn = |harness| {
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                thread.spawn_scoped(scope, move || work(harness)).ok()
            };
            let threads: Vec<_> = others[..helpers].iter_mut().filter_map(spawn).collect();
            let mut runs = work(own)?;
            for thread in threads {
                runs.extend(
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok::<Vec<Run>, Failure>(runs)
        })?;
        runs.retain(|run| run.number < end.load(Relaxed));
        runs.sort_unstable_by_key(|run| run.number);
        Ok(runs)
    }

    /// Learns from one run. A failure is a witness if `judge`, which has no sensors, fails too.
    fn take(&mut self, run: Run, judge: &mut Harness<'_>) -> Result<Option<Witness>, Failure> {
        let Run { mut calls, trial, readings, .. } = run;
        self.work += trial.work;
        self.found.runs += 1;
        self.found.longest = self.found.longest.max(trial.calls);
        if trial.leaves_tokens {
            self.allow_sequences();
        }
        match trial.judgement {
            Judgement::Passed if !readings.is_empty() => {
                self.corpus.offer(&Arc::new(calls), trial.work, &readings)
            }
            Judgement::Found(_) => {
                let judged = judge.judge(&calls)?;
                self.work += judged.work;
                debug_assert_eq!(judged.judgement, trial.judgement, "sensors change no ending");
                if let Judgement::Found(code) = judged.judgement {
                    self.corpus.offer(&Arc::new(calls.clone()), trial.work, &readings);
                    calls.truncate(judged.calls);
                    return Ok(Some(witness(code, &self.shrink(calls, judged.judgement, judge)?)));
                }
            }
            Judgement::Unfit => self.found.unfit += 1,
            Judgement::CutShort if !self.control.is_interrupted() => {
                self.found.cut_short += 1;
                calls.truncate(trial.calls);
                self.unfinished.extend((self.unfinished.len() < FOLLOWED).then_some(calls));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Tells long runs from endless ones. A run that is only long is barely too long once it is shrunk, and so
    /// ends when it is given many more steps.
    fn follow_unfinished(&mut self) -> Result<Option<Witness>, Failure> {
        if self.unfinished.is_empty() {
            return Ok(None);
        }
        let further = self.found.max_steps.saturating_mul(STEP_FACTOR).max(FOLLOWED_STEPS);
        let mut hasty = self.plain_harness(Some(self.found.max_steps))?;
        let mut patient = self.plain_harness(self.setup.engine.max_steps.or(Some(further)))?;
        let may_be_endless = self
            .setup
            .design
            .design
            .all_ops()
            .any(|op| op.loop_info().is_some() && op.as_for().is_none());
        for calls in std::mem::take(&mut self.unfinished) {
            let calls = self.shrink(calls, Judgement::CutShort, &mut hasty)?;
            let trial = patient.judge(&calls)?;
            match trial.judgement {
                _ if self.control.is_interrupted() => break,
                Judgement::Found(code) => return Ok(Some(witness(code, &calls[..trial.calls]))),
                Judgement::CutShort if may_be_endless || self.setup.engine.max_steps.is_some() => {
                    self.found.followed_steps = self.setup.engine.max_steps.or(Some(further));
                    return Ok(Some(witness(Code::OutOfSteps, &calls[..trial.calls])));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn shrink(
        &self,
        calls: Vec<Call>,
        wanted: Judgement,
        harness: &mut Harness<'_>,
    ) -> Result<Vec<Call>, Failure> {
        let (control, originals, arguments) =
            (&**self.control, &self.originals[..], &self.space.arguments[..]);
        Shrinker { harness, control, originals, arguments, wanted, calls, work: 0 }.shrink()
    }

    fn plain_harness(&self, max_steps: Option<u64>) -> Result<Harness<'a>, Failure> {
        Harness::new(self.plain, self.setup, max_steps, self.control)
    }

    fn finish(self, witness: Option<Witness>, sensing: &Blueprints) -> Fuzzed {
        let (design, corpus) = (&sensing.design, &self.corpus);
        if self.work == 0 {
            return Fuzzed { witness, ..self.found };
        }
        let written = design.sensor_goals().filter(|(sensor, _)| !sensor.origin.generated);
        let branches = written.filter_map(|(sensor, goal)| {
            Some((sensor.unit, sensor.origin.position, sensor.branch?, corpus.score(goal) > 0))
        });
        let streams = self.setup.design.design.streams.keys().zip(design.stream_goals());
        let nearest = design.claim_goals().map(|goal| {
            let calls = corpus.champion(goal).map_or(&self.space.seeds[0][..], |it| it.calls());
            calls.iter().map(|call| Vec::clone(&call.arguments)).collect()
        });
        Fuzzed {
            witness,
            branches: branches.collect(),
            peaks: streams.map(|(stream, goal)| (stream, corpus.score(goal) as usize)).collect(),
            nearest: nearest.collect(),
            ..self.found
        }
    }
}

fn witness(code: Code, calls: &[Call]) -> Witness {
    let arguments = calls.iter().map(|call| Vec::clone(&call.arguments));
    Witness {
        code,
        calls: arguments.collect(),
        origins: calls.iter().map(|call| call.origin).collect(),
    }
}
