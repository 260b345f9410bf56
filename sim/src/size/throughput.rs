//! Finds the least depths at which hardware is as fast as with unbounded FIFOs, and what less would cost.
//!
//! A FIFO that is never full behaves as an unbounded one, so depths grow until none fills. They then
//! come down, those of the widest tokens first, for as long as cycles and outputs stay the same.
//! Nothing is reported that was not run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Failure, StreamId};
use cranelift_entity::EntityRef;

use super::hardware::{TimedWorkload, agree, cycles, ending};
use crate::{Ending, Setting, TimedCall};

/// The most bits that the FIFOs which fill are given together, in the search for depths that never fill.
const MOST_BITS: u64 = 1 << 30;
/// The most runs that are spent on the trade.
const TRADE_RUNS: u64 = 200;
/// Depths that take this many times the cycles are left out of the trade.
const SLOWEST: u64 = 16;

pub enum Throughput {
    Reached {
        /// From the least storage that was found to finish, up to the least depths. Each is faster than the last.
        trade: Vec<Point>,
        /// At the design's own depths, if it finishes with the same outputs.
        given_cycles: Option<u64>,
    },
    /// A call does not finish even at these depths, or the search was interrupted.
    Unfinished(Vec<usize>),
    /// It fills at every depth up to this one.
    Unbounded(StreamId, usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    /// By stream.
    pub depths: Vec<usize>,
    pub bits: u64,
    /// Over all calls.
    pub cycles: u64,
}

pub fn size_for_throughput(
    design: &Design,
    workload: &mut dyn TimedWorkload,
) -> Result<Throughput, Failure> {
    let given = Setting::of(design, None).depths;
    let mut depths: Vec<usize> = given.iter().map(|&depth| depth.max(64)).collect();
    let unbounded = loop {
        let calls = workload.run(&depths, None, true)?;
        let full = design.streams.keys().filter(|&id| peak(&calls, id) == depths[id.index()]);
        let full: Vec<StreamId> = full.collect();
        if full.is_empty() || matches!(ending(&calls), Ending::Interrupted | Ending::OutOfSteps) {
            break calls;
        }
        let bits = |id: &StreamId| depths[id.index()] as u64 * design.streams[*id].bits().max(64);
        let growth = (MOST_BITS / full.iter().map(bits).sum::<u64>()).min(8) as usize;
        if growth < 2 {
            return Ok(Throughput::Unbounded(full[0], depths[full[0].index()]));
        }
        for id in full {
            depths[id.index()] *= growth;
        }
    };
    if ending(&unbounded) != Ending::Finished {
        return Ok(Throughput::Unfinished(depths));
    }

    // A stream that no unit touches has no FIFO, and keeps its depth.
    let netlist = Netlist::of(design);
    let used = netlist.units.values().flat_map(|unit| &unit.streams).map(|id| id.index());
    let mut search = Search {
        design,
        workload,
        unbounded,
        used: used.collect(),
        runs: 0,
        is_interrupted: false,
    };

    depths.clone_from(&given);
    search.used.iter().for_each(|&it| depths[it] = peak(&search.unbounded, StreamId::new(it)) + 1);
    // Where units probe, one FIFO may make room for another by being shallower.
    let probes = netlist.probes();
    while search.lower(&mut depths)? && probes {}

    let target = cycles(&search.unbounded);
    let fastest = search.cycles(&depths, target)?.unwrap_or(target);
    let given_cycles = search.cycles(&given, SLOWEST * fastest)?;
    let trade = search.trade(search.point(depths.clone(), fastest))?;
    Ok(match search.is_interrupted {
        true => Throughput::Unfinished(depths),
        false => Throughput::Reached { trade, given_cycles },
    })
}

/// The most tokens that a stream held in calls that were profiled.
pub fn peak(calls: &[TimedCall], stream: StreamId) -> usize {
    calls.iter().filter_map(|call| call.peaks.get(stream.index()).copied()).max().unwrap_or(0)
}

struct Search<'a> {
    design: &'a Design,
    workload: &'a mut dyn TimedWorkload,
    unbounded: Vec<TimedCall>,
    used: BTreeSet<usize>,
    runs: u64,
    /// No run is made after one that was interrupted.
    is_interrupted: bool,
}

impl Search<'_> {
    /// One pass over the streams. Says whether any became shallower.
    fn lower(&mut self, depths: &mut Vec<usize>) -> Result<bool, Failure> {
        let before = depths.clone();
        for group in self.groups(|stream| Reverse(self.bits(stream))) {
            self.lower_together(depths, &group, false)?;
            // Streams that need equal depths so far often do the same job.
            let mut alike = BTreeMap::<usize, Vec<usize>>::new();
            group.iter().for_each(|&it| alike.entry(depths[it]).or_default().push(it));
            for streams in alike.values().filter(|it| (2..group.len()).contains(&it.len())) {
                self.lower_together(depths, streams, false)?;
            }
            for &stream in group.iter().filter(|_| group.len() > 1) {
                self.lower_together(depths, &[stream], true)?;
            }
        }
        Ok(*depths != before)
    }

    /// Finds the least limit on the depths of `streams` that costs no cycle. If they `may_be_least` already,
    /// one less is tried first.
    fn lower_together(
        &mut self,
        depths: &mut Vec<usize>,
        streams: &[usize],
        mut may_be_least: bool,
    ) -> Result<(), Failure> {
        let target = cycles(&self.unbounded);
        let (mut fails, mut works) = (0, streams.iter().map(|&it| depths[it]).fold(0, usize::max));
        while fails + 1 < works {
            // Most FIFOs need few slots, so the limit doubles before it bisects.
            let limit = match std::mem::take(&mut may_be_least) {
                true => works - 1,
                false => (2 * fails + 2).min(fails.midpoint(works)),
            };
            let mut trial = depths.clone();
            streams.iter().for_each(|&it| trial[it] = trial[it].min(limit));
            match self.cycles(&trial, target)? {
                Some(_) => (*depths, works) = (trial, limit),
                None => fails = limit,
            }
        }
        Ok(())
    }

    /// Comes down from `fastest`, each time by the step that loses the fewest cycles for the bits it saves.
    fn trade(&mut self, fastest: Point) -> Result<Vec<Point>, Failure> {
        let (budget, last_run) = (SLOWEST * fastest.cycles, self.runs + TRADE_RUNS);
        // Each with how much shallower it is next tried.
        let groups = self.groups(|stream| (self.bits(stream), fastest.depths[stream])).into_iter();
        let mut groups: Vec<_> = groups.map(|it| (fastest.depths[it[0]] / 2, it)).collect();
        let (mut points, mut current) = (vec![fastest.clone()], fastest);
        while self.runs < last_run {
            let mut tried = Vec::new();
            for (step, group) in &mut groups {
                *step = (*step).min(current.depths[group[0]] / 2);
                while *step > 0 && self.runs < last_run {
                    let mut depths = current.depths.clone();
                    group.iter().for_each(|&it| depths[it] -= *step);
                    if let Some(cycles) = self.cycles(&depths, budget)? {
                        tried.push(self.point(depths, cycles));
                        break;
                    }
                    *step /= 2;
                }
            }
            let price = |it: &Point| {
                it.cycles.saturating_sub(current.cycles) as f64 / (current.bits - it.bits) as f64
            };
            let Some(best) = tried.iter().min_by(|a, b| price(a).total_cmp(&price(b))) else {
                break;
            };
            current = best.clone();
            points.extend(tried);
        }
        // Where units probe, a point with less storage may be faster still. The trade ends at the target.
        let target = points[0].clone();
        points.retain(|it| it.cycles > target.cycles);
        points.sort_by_key(|it| (it.bits, it.cycles));
        points.dedup_by(|larger, smaller| larger.cycles >= smaller.cycles);
        points.push(target);
        Ok(points)
    }

    /// Nothing unless every call finishes within `budget`, with the outputs of unbounded FIFOs.
    fn cycles(&mut self, depths: &[usize], budget: u64) -> Result<Option<u64>, Failure> {
        if self.is_interrupted {
            return Ok(None);
        }
        self.runs += 1;
        let calls = self.workload.run(depths, Some(budget), false)?;
        match ending(&calls) {
            Ending::Finished if agree(&calls, &self.unbounded) => return Ok(Some(cycles(&calls))),
            Ending::Interrupted => self.is_interrupted = true,
            _ => {}
        }
        Ok(None)
    }

    fn groups<K: Ord>(&self, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        self.used.iter().for_each(|&stream| groups.entry(key(stream)).or_default().push(stream));
        groups.into_values().collect()
    }

    fn bits(&self, stream: usize) -> u64 {
        self.design.streams[StreamId::new(stream)].bits()
    }

    fn point(&self, depths: Vec<usize>, cycles: u64) -> Point {
        let bits =
            depths.iter().enumerate().map(|(stream, &depth)| depth as u64 * self.bits(stream));
        Point { bits: bits.sum(), depths, cycles }
    }
}
