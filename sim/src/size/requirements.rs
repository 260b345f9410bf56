//! What the deadlocks seen so far require of the depths, and the cheapest way to meet it all.

/// Met if at least one of these streams has at least its depth.
pub(super) type Requirement = Vec<(usize, usize)>;

#[derive(Default)]
pub(super) struct Requirements(Vec<Requirement>);

/// Branch and bound gives up after this many choices.
const CHOICES: u32 = 20_000;

impl Requirements {
    /// Keeps only those that no other implies.
    pub(super) fn add(&mut self, new: Requirement) {
        let implies = |strong: &Requirement, weak: &Requirement| {
            strong.iter().all(|&(stream, depth)| {
                weak.iter().any(|&(other, least)| other == stream && least <= depth)
            })
        };
        if !self.0.iter().any(|old| implies(old, &new)) {
            self.0.retain(|old| !implies(&new, old));
            self.0.push(new);
        }
    }

    /// The depths from `floor` up that meet every requirement with the fewest bits, given the `bits`
    /// of each stream's token, and whether they are certainly the fewest.
    pub(super) fn cheapest(&self, floor: &[usize], bits: &[u64]) -> (Vec<usize>, bool) {
        // Requirements that share no stream are met apart, which keeps each search small.
        let mut linked = petgraph::unionfind::UnionFind::new(floor.len());
        for pair in self.0.iter().flat_map(|it| it.windows(2)) {
            linked.union(pair[0].0, pair[1].0);
        }
        let mut sorted: Vec<&Requirement> = self.0.iter().collect();
        sorted.sort_by_key(|it| (linked.find(it[0].0), it.len()));
        let (mut depths, mut certain) = (floor.to_vec(), true);
        for requirements in sorted.chunk_by(|a, b| linked.equiv(a[0].0, b[0].0)) {
            let mut solver =
                Solver { bits, depths: &mut depths, raised: Vec::new(), best: None, choices: 0 };
            solver.meet(requirements, 0);
            certain &= solver.choices <= CHOICES;
            for (stream, depth) in solver.best.into_iter().flat_map(|best| best.1) {
                depths[stream] = depth;
            }
        }
        (depths, certain)
    }
}

struct Solver<'a> {
    bits: &'a [u64],
    depths: &'a mut [usize],
    /// The choices that led to `depths`.
    raised: Vec<(usize, usize)>,
    best: Option<(u128, Vec<(usize, usize)>)>,
    choices: u32,
}

impl Solver<'_> {
    fn meet(&mut self, requirements: &[&Requirement], cost: u128) {
        let is_met =
            |it: &&Requirement| it.iter().any(|&(stream, depth)| self.depths[stream] >= depth);
        let Some(unmet) = requirements.iter().position(|it| !is_met(it)) else {
            self.best = Some((cost, self.raised.clone()));
            return;
        };
        let price = |&(stream, depth): &(usize, usize)| {
            (depth - self.depths[stream]) as u128 * u128::from(self.bits[stream])
        };
        let mut options: Vec<(u128, (usize, usize))> =
            requirements[unmet].iter().map(|it| (cost + price(it), *it)).collect();
        options.sort_unstable();
        for (cost, (stream, depth)) in options {
            if self.best.as_ref().is_some_and(|best| cost >= best.0 || self.choices > CHOICES) {
                return;
            }
            self.choices += 1;
            let former = std::mem::replace(&mut self.depths[stream], depth);
            self.raised.push((stream, depth));
            self.meet(&requirements[unmet + 1..], cost);
            self.raised.pop();
            self.depths[stream] = former;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_dear_stream_that_meets_everything_beats_several_cheap_ones() {
        let mut requirements = Requirements::default();
        (1..4).for_each(|other| requirements.add(vec![(0, 6), (other, 3)]));
        assert_eq!(requirements.cheapest(&[1; 4], &[8; 4]), (vec![6, 1, 1, 1], true));
        assert_eq!(requirements.cheapest(&[1; 4], &[32, 8, 8, 8]), (vec![1, 3, 3, 3], true));
    }
}
