//! Brings depths down for as long as no cycle is lost.
//!
//! A recording gives each stream a *floor*, below which it need not be tried. Most floors are exact, so that one
//! trial settles many streams. Floors only spare trials: **the depths are those of a search without them.**

use std::cmp::Reverse;
use std::collections::BTreeMap;

use allo_sim_ir::Failure;

use super::Point;
use super::trials::Trials;
use crate::size::hardware::cycles;

/// What the floors from slack cost for each token, in the units of [`Trials::work`].
const SLACK_WORK: u64 = 8;
/// A call with more tokens than this has too long a timeline for those.
const MOST_TOKENS: u64 = 1 << 25;
/// The floors from deadlocks cost about this many runs.
const DEADLOCK_RUNS: u64 = 32;

struct Descent<'a, 't> {
    trials: &'a mut Trials<'t>,
    /// These lose no cycle.
    depths: Vec<usize>,
    cycles: u64,
    /// Nothing until some have been found.
    floors: Option<Vec<usize>>,
    /// The depths from which the floors from slack were last found, and the work of all trials until then.
    last_slack: (Vec<usize>, u64),
    knows_deadlocks: bool,
}

/// Comes down from `depths`, at which no FIFO fills, until no one can be a slot shallower.
pub(super) fn lower(
    trials: &mut Trials<'_>,
    depths: Vec<usize>,
    probes: bool,
) -> Result<Point, Failure> {
    let (cycles, (floors, last_slack, knows_deadlocks)) =
        (cycles(&trials.unbounded), Default::default());
    let mut descent = Descent { trials, depths, cycles, floors, last_slack, knows_deadlocks };
    // Where units probe, one FIFO may make room for another by being shallower.
    while descent.lower_all()? && probes {}
    Ok(descent.trials.point(descent.depths, descent.cycles))
}

impl Descent<'_, '_> {
    /// One pass over the streams. Says whether any became shallower.
    fn lower_all(&mut self) -> Result<bool, Failure> {
        let before = self.depths.clone();
        for group in self.trials.groups(|stream| Reverse(self.trials.bits(stream))) {
            self.lower_together(&group, false)?;
            // Streams that need equal depths so far often do the same job.
            let mut alike = BTreeMap::<usize, Vec<usize>>::new();
            group.iter().for_each(|&it| alike.entry(self.depths[it]).or_default().push(it));
            let alike = alike.values().filter(|it| (2..group.len()).contains(&it.len()));
            self.lower_in_turn(alike.map(Vec::as_slice).collect(), false)?;
            if group.len() > 1 {
                self.lower_in_turn(group.chunks(1).collect(), true)?;
            }
        }
        Ok(self.depths != before)
    }

    /// Lowers each of `sets` together. While their floors prove exact, ever more are tried at once.
    fn lower_in_turn(&mut self, sets: Vec<&[usize]>, may_be_least: bool) -> Result<(), Failure> {
        let (mut rest, mut batch) = (&sets[..], 1);
        while let [first, later @ ..] = rest {
            batch = batch.min(rest.len());
            if batch == 1 {
                self.lower_together(first, may_be_least)?;
                let is_exact = self.floors.is_some() && self.deepest(first) <= self.floor(first);
                (rest, batch) = (later, if is_exact { 2 } else { 1 });
                continue;
            }
            let limits = Vec::from_iter(rest[..batch].iter().map(|&set| (set, self.floor(set))));
            (rest, batch) = match self.try_limits(&limits)? {
                true => (&rest[batch..], 2 * batch),
                false => (rest, 1),
            };
        }
        Ok(())
    }

    /// Finds the least limit on the depths of `streams` that costs no cycle. If they `may_be_least` already,
    /// one less is tried early.
    fn lower_together(&mut self, streams: &[usize], mut may_be_least: bool) -> Result<(), Failure> {
        let (mut fails, mut works, mut stride) = (0, self.deepest(streams), 2);
        loop {
            let floor = self.floor(streams);
            let is_new = self.floors.is_some() && floor > fails;
            if is_new {
                (fails, stride) = (floor - 1, 1);
            }
            if fails + 1 >= works {
                return Ok(());
            }
            // Most FIFOs need few slots, so the stride doubles before the search bisects.
            let limit = match !is_new && std::mem::take(&mut may_be_least) {
                true => works - 1,
                false => (fails + stride).min(fails.midpoint(works)),
            };
            match self.try_limits(&[(streams, limit)])? {
                true => works = limit,
                false => (fails, stride) = (limit, (2 * stride).min(works)),
            }
        }
    }

    /// Keeps each set of streams to its limit, if that loses no cycle.
    fn try_limits(&mut self, limits: &[(&[usize], usize)]) -> Result<bool, Failure> {
        if limits.iter().all(|&(streams, limit)| self.deepest(streams) <= limit) {
            return Ok(true);
        }
        let mut trial = self.depths.clone();
        for &(streams, limit) in limits {
            streams.iter().for_each(|&it| trial[it] = trial[it].min(limit));
        }
        let Some(cycles) = self.trials.cycles(&trial, cycles(&self.trials.unbounded))? else {
            self.raise_floors()?;
            return Ok(false);
        };
        (self.depths, self.cycles) = (trial, cycles);
        Ok(true)
    }

    /// Looks for each kind of floor once the trials have cost as much as that does.
    fn raise_floors(&mut self) -> Result<(), Failure> {
        let Trials { runs, work, is_interrupted, ref unbounded, .. } = *self.trials;
        let tokens = || unbounded.iter().map(|call| call.outcome.tokens);
        let wants_slack = tokens().all(|it| it <= MOST_TOKENS)
            && work - self.last_slack.1 >= SLACK_WORK * tokens().sum::<u64>()
            && self.depths != self.last_slack.0;
        let Some(recording) = self.trials.recording()?.filter(|_| !is_interrupted) else {
            return Ok(());
        };
        let count = self.depths.len();
        if wants_slack {
            self.last_slack = (self.depths.clone(), work);
            if let Some(found) = recording.slack_floors(&self.depths) {
                let floors = self.floors.get_or_insert_with(|| vec![1; count]);
                floors.iter_mut().zip(found).for_each(|(floor, new)| *floor = new.max(*floor));
            }
        }
        if runs >= DEADLOCK_RUNS && !std::mem::replace(&mut self.knows_deadlocks, true) {
            let floors = self.floors.get_or_insert_with(|| vec![1; count]);
            recording.raise_by_deadlocks(floors, &self.depths);
        }
        Ok(())
    }

    /// No limit on `streams` that is lower than this can work.
    fn floor(&self, streams: &[usize]) -> usize {
        let Some(floors) = &self.floors else { return 1 };
        streams.iter().map(|&it| floors[it]).fold(1, usize::max)
    }

    fn deepest(&self, streams: &[usize]) -> usize {
        streams.iter().map(|&it| self.depths[it]).fold(0, usize::max)
    }
}
