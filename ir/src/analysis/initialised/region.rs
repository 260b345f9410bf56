//! A set of a memory's elements, as a start and some strides. This is the linear memory access
//! descriptor of Paek, Hoeflinger and Padua.

use smallvec::SmallVec;

use crate::Value;
use crate::analysis::{Linear, Ranges};

/// The row-major addresses `start + sum(k * stride)`, with each `k` from 0 to below its run's count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Region {
    start: Linear,
    /// The runs, by rising stride. Each stride is positive, and each count at least 2.
    runs: SmallVec<[Run; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    stride: i64,
    count: i64,
}

impl Region {
    pub(super) fn element(address: Linear) -> Self {
        Self { start: address, runs: SmallVec::new() }
    }

    pub(super) fn whole(elements: usize) -> Self {
        let run = (elements > 1).then_some(Run { stride: 1, count: elements as i64 });
        Self { start: Linear::default(), runs: run.into_iter().collect() }
    }

    /// The values that the region's place depends on.
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.start.terms.iter().map(|term| term.0)
    }

    /// The union over `trips` iterations of a loop whose `count` goes up by `step` from `lower`.
    pub(super) fn over_loop(
        mut self,
        count: Value,
        lower: &Linear,
        step: i64,
        trips: i64,
    ) -> Option<Self> {
        let factor = self.start.coefficient(count);
        self.start.terms.retain(|term| term.0 != count);
        self.start = self.start.plus(lower, factor)?;
        let stride = factor.checked_mul(step)?;
        let lowest = stride.checked_mul(trips - 1)?.min(0);
        self.start.constant = self.start.constant.checked_add(lowest)?;
        self.with(Run { stride: stride.checked_abs()?, count: trips })
    }

    /// The union, if it is a region.
    pub(super) fn union(&self, other: &Self) -> Option<Self> {
        if self.start.terms != other.start.terms {
            return None;
        }
        let gap = other.start.constant.checked_sub(self.start.constant)?;
        let (first, second) = if gap < 0 { (other, self) } else { (self, other) };
        let gap = gap.checked_abs()?;
        let strides = first.runs.iter().chain(&second.runs).map(|run| run.stride);
        strides.chain([gap.max(1)]).find_map(|stride| {
            let ((rest, count), (other_rest, other_count)) =
                (first.without(stride), second.without(stride));
            let adjoins = gap % stride == 0 && gap / stride <= count;
            (adjoins && rest.runs == other_rest.runs).then_some(())?;
            rest.with(Run { stride, count: count.max(other_count.checked_add(gap / stride)?) })
        })
    }

    /// True if the region holds `address` for all values that `ranges` allows.
    pub(super) fn covers(&self, address: &Linear, ranges: &Ranges) -> bool {
        self.locate(address, ranges).is_some()
    }

    /// Divides the offset of `address` among the runs, from the widest stride down.
    fn locate(&self, address: &Linear, ranges: &Ranges) -> Option<()> {
        let mut rest = address.clone().plus(&self.start, -1)?;
        for &Run { stride, count } in self.runs.iter().rev() {
            let (whole, fractions): (Vec<_>, Vec<_>) =
                rest.terms.iter().copied().partition(|term| term.1 % stride == 0);
            rest.terms = fractions.into();
            let constant = i64::try_from(rest.range(ranges)?.min.div_euclid(stride.into())).ok()?;
            rest.constant = rest.constant.checked_sub(constant.checked_mul(stride)?)?;
            let terms = whole.into_iter().map(|(value, factor)| (value, factor / stride)).collect();
            let index = Linear { constant, terms }.range(ranges)?;
            (index.min >= 0 && index.max < count.into()).then_some(())?;
        }
        rest.range(ranges).filter(|rest| rest.min == 0 && rest.max == 0).map(|_| ())
    }

    /// Takes out the run with this stride, and gives its count.
    fn without(&self, stride: i64) -> (Self, i64) {
        let mut rest = self.clone();
        let found = rest.runs.iter().position(|run| run.stride == stride);
        let count = found.map_or(1, |at| rest.runs.remove(at).count);
        (rest, count)
    }

    /// Adds a run, and joins those that leave no gap.
    fn with(mut self, new: Run) -> Option<Self> {
        let mut runs = std::mem::take(&mut self.runs);
        runs.extend((new.stride > 0 && new.count > 1).then_some(new));
        runs.sort_by_key(|run| run.stride);
        for run in runs {
            match self.runs.last_mut() {
                Some(last)
                    if run.stride % last.stride == 0 && run.stride / last.stride <= last.count =>
                {
                    let more = (run.count - 1).checked_mul(run.stride / last.stride)?;
                    last.count = last.count.checked_add(more)?;
                }
                _ => self.runs.push(run),
            }
        }
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn addresses(region: &Region) -> BTreeSet<i64> {
        region.runs.iter().fold(BTreeSet::from([region.start.constant]), |all, run| {
            all.iter().flat_map(|at| (0..run.count).map(move |k| at + k * run.stride)).collect()
        })
    }

    /// The region of a random loop nest, and the addresses that the nest visits.
    fn nest() -> impl Strategy<Value = (Region, BTreeSet<i64>)> {
        let loops = prop::collection::vec((-6i64..7, 1i64..4), 0..3);
        (0i64..8, loops).prop_map(|(constant, loops)| {
            let counts = (0..).map(Value::from_u32);
            let terms = counts.clone().zip(&loops).map(|(count, it)| (count, it.0));
            let terms = terms.filter(|term| term.1 != 0).collect();
            let mut region = Region::element(Linear { constant, terms });
            let mut visited = BTreeSet::from([constant]);
            for (count, (factor, trips)) in counts.zip(loops) {
                region = region.over_loop(count, &Linear::default(), 1, trips).unwrap();
                let copies = |at: i64| (0..trips).map(move |k| at + k * factor);
                visited = visited.into_iter().flat_map(copies).collect();
            }
            (region, visited)
        })
    }

    proptest! {
        #[test]
        fn a_region_holds_just_what_its_loops_and_its_parts_do((a, in_a) in nest(), (b, in_b) in nest()) {
            prop_assert_eq!(&addresses(&a), &in_a);
            if let Some(union) = a.union(&b) {
                prop_assert_eq!(addresses(&union), &in_a | &in_b);
            }
        }
    }
}
