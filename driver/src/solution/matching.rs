//! Finds the nest of the design that each of a module's loops was made from.
//!
//! A loop whose labels and trip count fit just one nest is that nest. The others are aligned with the
//! remaining nests in program order, by a beam search for the alignment that explains the most.
//!
//! The last number of a label such as `VITIS_LOOP_12_3` decides between loops that are otherwise
//! alike.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::labels;
use super::outline::Loop;
use super::summary::VendorLoop;

/// The alignments that are kept at each loop, and the matches that each may go on with.
const BEAM: usize = 64;
const BRANCHES: usize = 16;

/// Points for a match, for each piece of evidence that it has, and for a loop that is left over. Labels
/// outweigh all other evidence together.
const MATCHED: i32 = 4;
const BY_LABEL: i32 = 8;
const BY_ORDINAL: i32 = 3;
const BY_TRIPS: i32 = 2;
const BY_LEVELS: i32 = 1;
const LEFT_OVER: i32 = -1;

/// The vendor's loop number `vendor` is the nest from `outer` down to `inner`.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) vendor: usize,
    pub(super) outer: usize,
    pub(super) inner: usize,
    score: i32,
}

#[derive(Default)]
pub(super) struct Matching {
    pub(super) matches: Vec<Match>,
    /// The vendor's loops that have the design's labels, but another trip count or nesting.
    pub(super) contradictions: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Alignment {
    score: i32,
    /// The first of the vendor's loops that may still be matched. Reports keep pipelines in order, and
    /// other loops too, but not one kind against the other.
    next_pipeline: usize,
    next_sequential: usize,
    /// Its last match, in the search's trail.
    last: Option<usize>,
}

pub(super) fn match_loops(loops: &[Loop], vendors: &[&VendorLoop]) -> Matching {
    let (mut matching, mut is_taken) = (Matching::default(), vec![false; loops.len()]);
    let mut by_outer = vec![Vec::new(); loops.len()];
    for (index, vendor) in vendors.iter().enumerate() {
        match candidates(loops, index, vendor).as_deref() {
            None => matching.contradictions.push(index),
            Some(&[only]) if only.has_labels() => {
                is_taken[only.outer..only.end(loops, vendor)].fill(true);
                matching.matches.push(only);
            }
            Some(several) => several.iter().for_each(|&it| by_outer[it.outer].push(it)),
        }
    }
    for matches in &mut by_outer {
        matches.retain(|it| !is_taken[it.outer..it.end(loops, vendors[it.vendor])].contains(&true));
    }
    matching.matches.extend(align(loops, vendors, &by_outer));
    matching
}

impl Match {
    /// True if a label or an ordinal bears the match out, and not just its place and trip count.
    pub(super) fn is_named(&self, loops: &[Loop], vendor: &VendorLoop) -> bool {
        self.has_labels() || has_ordinal(vendor, &loops[self.inner])
    }

    fn has_labels(&self) -> bool {
        self.score >= MATCHED + BY_LABEL
    }

    /// The index after the last loop that the match accounts for. A pipeline unrolls all that it holds.
    pub(super) fn end(&self, loops: &[Loop], vendor: &VendorLoop) -> usize {
        if vendor.ii.is_some() { loops[self.outer].end } else { self.inner + 1 }
    }
}

/// `inner`, and the loops around it from the inside out.
pub(super) fn outwards(loops: &[Loop], inner: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(inner), |&index| loops[index].parent)
}

/// The nests that `vendor` may be, or nothing if it contradicts the design.
fn candidates(loops: &[Loop], index: usize, vendor: &VendorLoop) -> Option<Vec<Match>> {
    let (mut by_label, mut by_order, mut has_other_trips) = (Vec::new(), Vec::new(), false);
    for inner in 0..loops.len() {
        let (mut nest, mut holds_labels) = (Vec::new(), false);
        for outer in outwards(loops, inner) {
            nest.insert(0, &loops[outer]);
            let (is_spelt, trips) = (labels::spell(&vendor.name, &nest), same_trips(vendor, &nest));
            // A name may leave out outer levels, if the trip count shows that they were flattened too.
            let is_labelled = is_spelt || holds_labels && trips == Some(true);
            holds_labels |= is_spelt && trips == Some(false);
            let found = Match { vendor: index, outer, inner, score: score(vendor, &nest) };
            if trips == Some(false) {
                has_other_trips |= is_spelt;
            } else if is_labelled {
                by_label.push(Match { score: found.score + BY_LABEL, ..found });
            } else if is_plausible(loops, found, vendor, &nest) {
                by_order.push(found);
            }
        }
    }
    if !by_label.is_empty() {
        return Some(by_label);
    }
    (!has_other_trips && !labels::is_made_of(&vendor.name, loops)).then_some(by_order)
}

/// True if Vitis could have made `vendor` of `nest`, for all that its labels do not say so.
fn is_plausible(loops: &[Loop], found: Match, vendor: &VendorLoop, nest: &[&Loop]) -> bool {
    let Match { outer, inner, .. } = found;
    let (before, inside) = (&loops[outer..=inner], &loops[inner + 1..loops[inner].end]);
    let after = &loops[loops[inner].end..loops[outer].end];
    let is_in_nest = |it: &Loop| nest.iter().any(|&level| std::ptr::eq(level, it));
    let levels = labels::unlabelled_levels(&vendor.name).max(1);
    !loops[outer].vanishes
        && !loops[inner].vanishes
        && (same_trips(vendor, nest).is_some() || nest.len() == levels)
        && (vendor.ii.is_none() || inside.iter().all(|it| it.trips.is_some()))
        && before.iter().chain(after).all(|it| it.vanishes || is_in_nest(it))
}

/// The points of a match, apart from its labels.
fn score(vendor: &VendorLoop, nest: &[&Loop]) -> i32 {
    let evidence = [
        (BY_ORDINAL, has_ordinal(vendor, nest[nest.len() - 1])),
        (BY_TRIPS, same_trips(vendor, nest).is_some()),
        (BY_LEVELS, labels::unlabelled_levels(&vendor.name).max(1) == nest.len()),
    ];
    MATCHED
        + evidence.into_iter().filter_map(|(points, holds)| holds.then_some(points)).sum::<i32>()
}

fn has_ordinal(vendor: &VendorLoop, innermost: &Loop) -> bool {
    labels::ordinal(&vendor.name).is_some_and(|ordinal| innermost.ordinals.contains(&ordinal))
}

/// Whether the nest makes as many iterations as the vendor's loop, if both numbers are known.
fn same_trips(vendor: &VendorLoop, nest: &[&Loop]) -> Option<bool> {
    let (mut least, mut most) = (1u128, 1u128);
    for level in nest {
        let trips = level.trips.as_ref()?;
        (least, most) = (least.saturating_mul(*trips.start()), most.saturating_mul(*trips.end()));
    }
    Some((least..=most).contains(&vendor.trips?.into()))
}

/// `by_outer` has the matches that begin at each loop, in the order of the vendor's loops.
fn align(loops: &[Loop], vendors: &[&VendorLoop], by_outer: &[Vec<Match>]) -> Vec<Match> {
    let mut trail: Vec<(Match, Option<usize>)> = Vec::new();
    let mut reached = vec![Vec::new(); loops.len() + 1];
    reached[0].push(Alignment::default());
    for (index, matches) in by_outer.iter().enumerate() {
        for from in best(std::mem::take(&mut reached[index])) {
            reached[index + 1].push(Alignment { score: from.score + LEFT_OVER, ..from });
            let is_pipeline = |it: &Match| vendors[it.vendor].ii.is_some();
            let is_in_order = |it: &&Match| {
                it.vendor >= if is_pipeline(it) { from.next_pipeline } else { from.next_sequential }
            };
            for step in matches.iter().filter(is_in_order).take(BRANCHES) {
                let mut to =
                    Alignment { score: from.score + step.score, last: Some(trail.len()), ..from };
                if is_pipeline(step) {
                    to.next_pipeline = step.vendor + 1;
                } else {
                    to.next_sequential = step.vendor + 1;
                }
                trail.push((*step, from.last));
                reached[step.end(loops, vendors[step.vendor])].push(to);
            }
        }
    }
    let winner = best(std::mem::take(&mut reached[loops.len()]))[0];
    std::iter::successors(winner.last, |&step| trail[step].1).map(|step| trail[step].0).collect()
}

/// The best few, of which no two leave the same loops to be matched.
fn best(mut alignments: Vec<Alignment>) -> Vec<Alignment> {
    alignments.sort_by_key(|it| (Reverse(it.score), it.next_pipeline, it.next_sequential));
    let mut seen = BTreeSet::new();
    alignments.retain(|it| seen.insert((it.next_pipeline, it.next_sequential)));
    alignments.truncate(BEAM);
    alignments
}
