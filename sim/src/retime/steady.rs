//! Skips the steady states of a run.
//!
//! Suppose that in some span of cycles each unit has stood still, or has made whole rounds of one item and
//! is that span later, and that each FIFO that moved holds the times that it held, that span later. Then the
//! next span goes the same way, for as long as every such item has rounds left. The spans that are tried are
//! multiples of the longest round, and shorter ones are skipped inside those. **A skip changes no time.**

use super::solver::{Cursor, Solver};
use crate::Control;

/// The most rounds that a span may have.
const MOST_ROUNDS: u64 = 64;
/// An item with fewer rounds left than this is not worth a try.
const LEAST_LEFT: u32 = 4;
/// Between tries, a run does this many times the work of a try.
const PATIENCE: u64 = 2;
/// A try is never worth less work than this.
const LEAST_WORK: u64 = 32;
const WORK_BETWEEN_POLLS: u64 = 1 << 20;

/// The state of a run at a horizon.
struct Snapshot {
    horizon: u64,
    units: Vec<Cursor>,
    fifos: Vec<FifoState>,
    /// The live times of all FIFOs.
    times: Vec<u64>,
    counters: Vec<u64>,
}

struct FifoState {
    puts: u64,
    held: usize,
    times: std::ops::Range<usize>,
}

/// What a unit has done in a span.
#[derive(Clone, Copy)]
enum Progress {
    None,
    Rounds { frame: usize, count: u32 },
}

impl Solver<'_> {
    /// Runs until the run is over, the horizon is `until`, or `control` interrupts.
    pub(super) fn advance(&mut self, until: u64, control: &Control) {
        let (mut rounds, mut longest, mut may_drop) = (1, 0, true);
        let mut cost = LEAST_WORK + (self.units.len() + self.fifos.len()) as u64;
        loop {
            self.step(until, PATIENCE * cost * rounds);
            if self.has_stopped() || self.horizon >= until || control.is_interrupted() {
                return;
            }
            let most = (until - self.horizon) / 4;
            let (mut has_skipped, mut is_dropped) = (false, false);
            if let Some(period) = self.longest_period(most) {
                // That shorter spans have failed says nothing of this one.
                if period / 2 > longest {
                    (rounds, longest) = (1, period);
                }
                let before = self.snapshot();
                cost = LEAST_WORK + before.size();
                for _ in 0..rounds {
                    if self.has_stopped() || until - self.horizon < 2 * period {
                        break;
                    }
                    self.advance(self.horizon + period, control);
                    if let Some(progress) = self.progress_since(&before) {
                        has_skipped = self.skip(&before, &progress, until);
                        break;
                    }
                    // A first round is often longer than the rest. But rounds may also differ for ever, so
                    // every other try goes to its end.
                    is_dropped = may_drop && self.longest_period(most) != Some(period);
                    if is_dropped {
                        break;
                    }
                }
            }
            may_drop = !is_dropped;
            rounds = match (has_skipped, is_dropped) {
                (true, _) => rounds.div_ceil(2),
                (_, true) => rounds,
                _ => MOST_ROUNDS.min(2 * rounds),
            };
        }
    }

    fn has_stopped(&self) -> bool {
        self.is_over() || self.work > self.most_work
    }

    /// Times every move, until the run is over or `control` interrupts.
    pub(super) fn run_without_skips(&mut self, control: &Control) {
        while !self.is_over() && !control.is_interrupted() {
            self.step(u64::MAX, WORK_BETWEEN_POLLS);
        }
    }

    /// Does about so much work with no skip, but takes the horizon no further than `until`.
    fn step(&mut self, until: u64, work: u64) {
        let (goal, mut stride) = (self.work + work, 1u64);
        while self.work < goal
            && self.horizon < until
            && let Some(next) = self.next_cycle()
        {
            let before = self.work;
            self.run_to(until.min(next.max(self.horizon).saturating_add(stride)));
            if self.work - before < work / 4 {
                stride = stride.saturating_mul(2);
            }
        }
    }

    /// The longest round, of no more than `most` cycles, that some unit has made lately and will make again.
    fn longest_period(&self, most: u64) -> Option<u64> {
        let frames = self.units.iter().flat_map(|unit| &unit.frames);
        let recent = frames.filter(|it| it.began + 2 * it.period >= self.horizon);
        let periods = recent.filter(|it| it.left >= LEAST_LEFT).map(|it| it.period);
        periods.filter(|period| (1..=most).contains(period)).max()
    }

    fn snapshot(&self) -> Snapshot {
        let (mut times, mut fifos) = (Vec::new(), Vec::with_capacity(self.fifos.len()));
        for fifo in &self.fifos {
            let first = times.len();
            times.extend(fifo.live_times());
            fifos.push(FifoState {
                puts: fifo.puts(),
                held: fifo.held(),
                times: first..times.len(),
            });
        }
        let (units, counters) = (self.units.clone(), self.counters.clone());
        Snapshot { horizon: self.horizon, units, fifos, times, counters }
    }

    /// What each unit has done since `before`, if the run has been steady since.
    fn progress_since(&self, before: &Snapshot) -> Option<Vec<Progress>> {
        let span = self.horizon - before.horizon;
        let units = self.units.iter().zip(&before.units);
        let progress =
            units.map(|(now, then)| now.progress_since(then, span)).collect::<Option<_>>()?;
        let is_steady = self.fifos.iter().zip(&before.fifos).all(|(now, then)| {
            let times = before.times[then.times.clone()].iter().map(|time| time + span);
            now.held() == then.held && (now.puts() == then.puts || now.live_times().eq(times))
        });
        is_steady.then_some(progress)
    }

    /// Skips as many spans like the one since `before` as there are below `until`. Says whether there was one.
    fn skip(&mut self, before: &Snapshot, progress: &[Progress], until: u64) -> bool {
        let span = self.horizon - before.horizon;
        let limits = self.units.iter().zip(progress).filter_map(|(unit, it)| match *it {
            Progress::Rounds { frame, count } => Some((unit.frames[frame].left - 1) / count),
            Progress::None => None,
        });
        let Some(limit) = limits.min() else { return false };
        self.recurs |= self.is_final(progress);
        let spans = u64::from(limit).min((until - self.horizon) / span.max(1));
        let cycles = spans * span;
        for ((unit, then), progress) in self.units.iter_mut().zip(&before.units).zip(progress) {
            let Progress::Rounds { frame, count } = *progress else { continue };
            unit.clock.now += cycles;
            unit.frames[frame].left -= spans as u32 * count;
            unit.frames[frame..].iter_mut().for_each(|it| it.began += cycles);
            for (fork, then) in unit.clock.forks.iter_mut().zip(&then.clock.forks) {
                fork.end += spans * (fork.end - then.end);
                fork.start += spans * (fork.start - then.start);
            }
        }
        for (fifo, then) in self.fifos.iter_mut().zip(&before.fifos) {
            if fifo.puts() != then.puts {
                fifo.skip(cycles, spans * (fifo.puts() - then.puts));
            }
        }
        for (counter, &then) in self.counters.iter_mut().zip(&before.counters) {
            *counter = counter.wrapping_add(counter.wrapping_sub(then).wrapping_mul(spans));
        }
        self.horizon += cycles;
        spans > 0
    }

    /// Whether each unit has made rounds of the last item of its path, or else cannot go on.
    fn is_final(&self, progress: &[Progress]) -> bool {
        let is_last = |(unit, progress): (&Cursor, &Progress)| match *progress {
            Progress::Rounds { frame, .. } => {
                frame == 0 && unit.frames[0].item + 1 == unit.frames[0].end
            }
            Progress::None => true,
        };
        self.units.iter().zip(progress).all(is_last)
            && self.resting.iter().all(|&unit| !matches!(progress[unit as usize], Progress::None))
    }
}

impl Cursor {
    fn progress_since(&self, then: &Self, span: u64) -> Option<Progress> {
        if self.action != then.action || self.frames.len() != then.frames.len() {
            return None;
        }
        let mut progress = Progress::None;
        for (frame, (now, then)) in self.frames.iter().zip(&then.frames).enumerate() {
            match (then.left.checked_sub(now.left).filter(|_| now.item == then.item)?, progress) {
                (0, _) => {}
                (count, Progress::None) => progress = Progress::Rounds { frame, count },
                _ => return None,
            }
        }
        if matches!(progress, Progress::None) {
            return Some(progress);
        }
        // A fork either began in the span, or is around all of it.
        let are_forks_steady = self.clock.forks.len() == then.clock.forks.len()
            && self.clock.forks.iter().zip(&then.clock.forks).all(|(now, then)| {
                [0, span].iter().any(|by| (now.start, now.end) == (then.start + by, then.end + by))
            });
        (self.clock.now == then.clock.now + span && are_forks_steady).then_some(progress)
    }
}

impl Snapshot {
    fn size(&self) -> u64 {
        (self.units.len() + self.fifos.len() + (self.times.len() + self.counters.len()) / 4) as u64
    }
}
