//! What each unit did and how full each FIFO was, in a bounded number of buckets of cycles.
//!
//! There are as few as 32 buckets when there are thousands of rows or calls. Shares within a bucket
//! are rounded to 32nds, and never to zero.

use allo_sim_ir::Design;

use super::{Event, UnitState, Watcher};

/// A summary of a run, in buckets of cycles. Memory use does not depend on the number of cycles: when a
/// call outgrows the buckets, each two become one.
pub struct Timeline {
    buckets: usize,
    /// A bucket has `1 << shift` cycles.
    shift: u32,
    /// The latest cycle that had an event.
    now: u64,
    units: Vec<Row<UnitState>>,
    streams: Vec<Row<Occupancy>>,
    /// One for each call that has ended.
    pub calls: Vec<CallTimeline>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallTimeline {
    /// The number of cycles covered, from cycle 0.
    pub cycles: u64,
    /// The cycles of each bucket but the last, which may have fewer.
    pub bucket_cycles: u64,
    pub units: Vec<UnitTimeline>,
    pub streams: Vec<StreamTimeline>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnitTimeline {
    /// The cycles in which the unit was busy, starved and blocked.
    pub totals: [u64; 3],
    /// The same times for each bucket, in [`CallTimeline::PARTS`] of the bucket.
    pub buckets: Vec<[u8; 3]>,
    pub last: UnitState,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StreamTimeline {
    pub tokens: u64,
    pub peak: u64,
    /// The mean and the most that it held in each bucket, in [`CallTimeline::PARTS`] of `peak`.
    pub buckets: Vec<[u8; 2]>,
    /// The tokens that the stream held at the end.
    pub held: u64,
}

struct Row<T: Signal> {
    value: T,
    /// The cycles before this one are in `sums`.
    since: u64,
    sums: Vec<T::Sum>,
}

trait Signal: Default {
    type Sum: Copy + Default;

    fn over(&self, cycles: u64) -> Self::Sum;
    fn join(first: Self::Sum, second: Self::Sum) -> Self::Sum;
}

#[derive(Default)]
struct Occupancy {
    held: u64,
    tokens: u64,
}

impl CallTimeline {
    /// The parts of a whole. Nothing but zero is rounded to none.
    pub const PARTS: u8 = 32;
}

impl Timeline {
    pub fn new(design: &Design, buckets: usize) -> Self {
        Self::of(design.units.len(), design.streams.len(), buckets)
    }

    fn of(units: usize, streams: usize, buckets: usize) -> Self {
        let (units, streams) = (rows(units), rows(streams));
        Self { buckets: buckets.max(1), shift: 0, now: 0, units, streams, calls: Vec::new() }
    }

    fn reach(&mut self, cycle: u64) {
        self.now = self.now.max(cycle);
        while cycle >> self.shift >= self.buckets as u64 {
            self.shift += 1;
            self.units.iter_mut().for_each(Row::halve);
            self.streams.iter_mut().for_each(Row::halve);
        }
    }
}

impl Watcher for Timeline {
    fn event(&mut self, cycle: u64, event: Event<'_>) {
        self.reach(cycle);
        match event {
            Event::State(unit, state) => {
                *self.units[unit.as_u32() as usize].at(cycle, self.shift) = state;
            }
            Event::Put(stream, _) => {
                let fifo = self.streams[stream.as_u32() as usize].at(cycle + 1, self.shift);
                (fifo.held, fifo.tokens) = (fifo.held + 1, fifo.tokens + 1);
            }
            Event::Get(stream) => {
                let fifo = self.streams[stream.as_u32() as usize].at(cycle + 1, self.shift);
                fifo.held = fifo.held.saturating_sub(1);
            }
        }
    }

    fn end_call(&mut self, cycles: u64) {
        self.reach(cycles);
        let (cycles, shift) = (self.now + 1, self.shift);
        let length = |bucket: usize| (cycles - ((bucket as u64) << shift)).min(1 << shift) as f64;
        let units = self.units.iter_mut().map(|row| {
            let last = *row.at(cycles, shift);
            let buckets = row.sums.iter().enumerate();
            let buckets = buckets.map(|(at, sum)| sum.map(|it| parts(it as f64, length(at))));
            UnitTimeline { totals: row.total(), buckets: buckets.collect(), last }
        });
        let streams = self.streams.iter_mut().map(|row| {
            let Occupancy { held, tokens } = *row.at(cycles, shift);
            let peak = row.total().1;
            let buckets = row.sums.iter().enumerate().map(|(at, &(area, most))| {
                [area / length(at), most as f64].map(|it| parts(it, peak as f64))
            });
            StreamTimeline { tokens, peak, buckets: buckets.collect(), held }
        });
        let (units, streams): (_, Vec<StreamTimeline>) = (units.collect(), streams.collect());
        (self.units, self.streams) = (rows(self.units.len()), rows(self.streams.len()));
        for (row, left) in self.streams.iter_mut().zip(&streams) {
            row.value.held = left.held;
        }
        self.calls.push(CallTimeline { cycles, bucket_cycles: 1 << shift, units, streams });
        (self.shift, self.now) = (0, 0);
    }
}

impl<T: Signal> Row<T> {
    /// Accounts for the cycles before `cycle`, and gives the value to change from there on.
    fn at(&mut self, cycle: u64, shift: u32) -> &mut T {
        while self.since < cycle {
            let bucket = self.since >> shift;
            let end = cycle.min((bucket + 1) << shift);
            let more = self.value.over(end - self.since);
            match self.sums.get_mut(bucket as usize) {
                Some(sum) => *sum = T::join(*sum, more),
                None => self.sums.push(more),
            }
            self.since = end;
        }
        &mut self.value
    }

    fn halve(&mut self) {
        self.sums = self.sums.chunks(2).map(Self::sum).collect();
    }

    fn total(&self) -> T::Sum {
        Self::sum(&self.sums)
    }

    fn sum(sums: &[T::Sum]) -> T::Sum {
        sums.iter().copied().fold(T::Sum::default(), T::join)
    }
}

impl Signal for UnitState {
    type Sum = [u64; 3];

    fn over(&self, cycles: u64) -> Self::Sum {
        [Self::Busy, Self::Starved, Self::Blocked].map(|it| if it == *self { cycles } else { 0 })
    }

    fn join(first: Self::Sum, second: Self::Sum) -> Self::Sum {
        std::array::from_fn(|state| first[state] + second[state])
    }
}

impl Signal for Occupancy {
    /// Tokens times cycles, and the most tokens.
    type Sum = (f64, u64);

    fn over(&self, cycles: u64) -> Self::Sum {
        (self.held as f64 * cycles as f64, self.held)
    }

    fn join(first: Self::Sum, second: Self::Sum) -> Self::Sum {
        (first.0 + second.0, first.1.max(second.1))
    }
}

fn rows<T: Signal>(count: usize) -> Vec<Row<T>> {
    (0..count).map(|_| Row { value: T::default(), since: 0, sums: Vec::new() }).collect()
}

fn parts(part: f64, whole: f64) -> u8 {
    match part > 0.0 {
        true => (part / whole * f64::from(CallTimeline::PARTS)).round().max(1.0) as u8,
        false => 0,
    }
}

#[cfg(test)]
mod tests {
    use allo_sim_ir::StreamId;

    use super::*;

    #[test]
    fn a_long_call_is_kept_in_few_buckets_and_a_brief_wait_still_shows() {
        let (mut timeline, half) = (Timeline::of(1, 0, 4), 1 << 40);
        timeline.event(0, Event::State(Design::TOP, UnitState::Busy));
        timeline.event(2, Event::State(Design::TOP, UnitState::Starved));
        timeline.event(3, Event::State(Design::TOP, UnitState::Busy));
        timeline.event(half, Event::State(Design::TOP, UnitState::Blocked));
        timeline.end_call(2 * half - 1);
        let call = &timeline.calls[0];
        assert_eq!((call.cycles, call.bucket_cycles), (2 * half, half / 2));
        assert_eq!(call.units[0].totals, [half - 1, 1, half]);
        assert_eq!(call.units[0].buckets, [[32, 1, 0], [32, 0, 0], [0, 0, 32], [0, 0, 32]]);
    }

    #[test]
    fn a_token_shows_a_cycle_after_its_put_whatever_the_order_of_events() {
        let (mut timeline, stream) = (Timeline::of(0, 1, 8), StreamId::from_u32(0));
        let (put, get) = (Event::Put(stream, &[0]), Event::Get(stream));
        for both in [[put, get], [get, put]] {
            for (cycle, event) in [(0, put), (2, both[0]), (2, both[1]), (3, get)] {
                timeline.event(cycle, event);
            }
            timeline.end_call(4);
        }
        let buckets = vec![[0, 0], [32, 32], [32, 32], [32, 32], [0, 0]];
        let wanted = [StreamTimeline { tokens: 2, peak: 1, buckets, held: 0 }];
        let calls = timeline.calls;
        assert_eq!([&calls[0].streams, &calls[1].streams], [&wanted; 2]);
    }
}
