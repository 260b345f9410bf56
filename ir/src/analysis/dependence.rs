//! Proofs that two accesses inside a loop touch the same element.
//!
//! A proof is a pair of iterations that both really happen, in which the subscripts are equal. It is
//! sought only where the subscripts are linear in the counts, and move alike with each loop that is
//! around both accesses.

use std::cell::Cell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::equations::{Bounds, Equation, Undecided, solve};
use super::{Forms, Linear, Ranges};
use crate::{Block, Claim, Direction, For, LoopId, MemoryId, Op, OpKind, Position, Value};

/// Longer loops are taken to be this long.
const MOST_TRIPS: i128 = 1 << 40;
/// What one loop may spend on its proofs: a start, and more for each access.
const BUDGET: (usize, usize) = (20_000, 200);

/// The accesses inside one counted loop.
pub(crate) struct Nest<'a> {
    /// The loop itself comes first.
    levels: Vec<Level<'a>>,
    /// The accesses to each memory, in program order.
    pub(crate) sites: BTreeMap<MemoryId, Vec<Site>>,
    /// How many loops of the nest are around the declaration of each memory that is declared in it.
    declared: FxHashMap<MemoryId, usize>,
    /// The values that may differ between iterations, each with its level if it is a count.
    varying: FxHashMap<Value, Option<usize>>,
    budget: Cell<usize>,
}

pub(crate) struct Site {
    pub(crate) position: Position,
    pub(crate) writes: bool,
    /// The subscripts, or `None` for the copy of a whole block.
    pub(crate) subscripts: Option<Vec<Linear>>,
    /// The access is inside a branch or a `while`.
    pub(crate) guarded: bool,
    /// The levels around it, the outermost first.
    path: SmallVec<[usize; 4]>,
}

/// `source` touches an element, and then `sink` does.
pub(crate) struct Dependence<'n> {
    pub(crate) source: &'n Site,
    pub(crate) sink: &'n Site,
    /// By how many iterations `sink` is later, in each loop around both.
    pub(crate) distances: Vec<i128>,
}

struct Level<'a> {
    it: &'a For,
    lower: Option<i64>,
    step: Option<i64>,
    /// The iterations that the loop surely makes.
    least: i128,
    /// The iterations that the loop may make, if they start from a constant.
    most: Option<i128>,
}

impl<'a> Nest<'a> {
    pub(crate) fn of(it: &'a For, ranges: &Ranges, forms: &Forms) -> Self {
        let (levels, sites, declared, varying, budget) = Default::default();
        let mut nest = Self { levels, sites, declared, varying, budget };
        nest.enter(it, &[], false, (ranges, forms));
        nest.budget.set(BUDGET.0 + BUDGET.1 * nest.sites.values().map(Vec::len).sum::<usize>());
        nest
    }

    /// Takes the outermost loop to make this many iterations.
    pub(crate) fn assume_trips(&mut self, trips: u128) {
        self.levels[0].least = trips.min(MOST_TRIPS as u128) as i128;
    }

    pub(crate) fn is_private(&self, memory: MemoryId) -> bool {
        self.declared.contains_key(&memory)
    }

    pub(crate) fn varies(&self, value: Value) -> bool {
        self.varying.contains_key(&value)
    }

    /// The nearest dependence that can be proved between iterations of the outermost loop, or if
    /// `within` one inside a single iteration.
    pub(crate) fn nearest(
        &self,
        memory: MemoryId,
        direction: Option<Direction>,
        within: bool,
    ) -> Option<Dependence<'_>> {
        let mut best: Option<Dependence> = None;
        for (source, sink, in_order) in self.pairs(memory) {
            if direction.is_some_and(|it| it != direction_of(source, sink)) {
                continue;
            }
            let meet = |bounds: &[Bounds]| {
                self.meet(memory, source, sink, bounds, |it| Some(it.least)).ok().flatten()
            };
            let found = if within {
                let shared = shared_levels(source, sink);
                let later = (1..shared).find_map(|level| meet(&carried_by(level)));
                later.or_else(|| in_order.then(|| meet(&vec![(0, 0); shared]))?)
            } else {
                meet(&[(1, best.as_ref().map_or(MOST_TRIPS, |best| best.distances[0] - 1))])
            };
            best = found.or(best);
            if best.as_ref().is_some_and(|best| best.distances[0] <= 1) {
                break;
            }
        }
        best
    }

    /// A dependence that would run backwards if the outermost loops, which hold nothing but one
    /// another, were nested as `order` lists their levels. `None` proves that there is none.
    pub(crate) fn reversed(
        &self,
        memory: MemoryId,
        order: &[usize],
    ) -> Result<Option<Dependence<'_>>, Undecided> {
        let mut answer = Ok(None);
        for (source, sink, _) in self.pairs(memory).filter(|_| !self.is_private(memory)) {
            // `old` carries it forwards today, and `new` would carry it backwards.
            for (place, &new) in order.iter().enumerate() {
                for &old in order[place..].iter().filter(|&&old| old < new) {
                    let mut bounds = carried_by(old);
                    bounds.resize(order.len(), (-MOST_TRIPS, MOST_TRIPS));
                    order[..place].iter().for_each(|&outer| bounds[outer] = (0, 0));
                    bounds[new].1 = -1;
                    // To exclude one takes every iteration that may happen, and to prove it those that must.
                    if let Ok(None) = self.meet(memory, source, sink, &bounds, |it| it.most) {
                        continue;
                    }
                    match self.meet(memory, source, sink, &bounds, |it| Some(it.least)) {
                        found @ Ok(Some(_)) => return found,
                        _ => answer = Err(Undecided),
                    }
                }
            }
        }
        if self.budget.get() == 0 { Err(Undecided) } else { answer }
    }

    /// True if it is proved that the array of `claim` has no dependence in its direction at `distances`, the
    /// outermost loop's first.
    pub(crate) fn excludes(&self, claim: &Claim, distances: &[Bounds]) -> bool {
        let Some(memory) = claim.memory.filter(|&memory| !self.is_private(memory)) else {
            return false;
        };
        let is_denied = |&(source, sink, in_order): &(&Site, &Site, bool)| {
            claim.direction.is_none_or(|it| it == direction_of(source, sink))
                && (!claim.intra || in_order || source.guarded || shared_levels(source, sink) > 1)
        };
        self.pairs(memory).filter(is_denied).all(|(source, sink, _)| {
            matches!(self.meet(memory, source, sink, distances, |it| it.most), Ok(None))
        }) && self.budget.get() > 0
    }

    /// The iterations of each of `loops`, if those are constant and the loops are around every access to `memory`.
    pub(crate) fn trips_around(&self, memory: MemoryId, loops: &[LoopId]) -> Option<Vec<i128>> {
        let level = |&id: &LoopId| self.levels.iter().position(|level| level.it.info.id == id);
        let path: Vec<usize> = loops.iter().map(level).collect::<Option<_>>()?;
        if !self.sites.get(&memory).into_iter().flatten().all(|site| site.path.starts_with(&path)) {
            return None;
        }
        let levels = path.iter().map(|&level| &self.levels[level]);
        levels.map(|level| level.most.filter(|&most| most == level.least && most > 0)).collect()
    }

    /// Each ordered pair with a write in it, and whether that is their order in the text.
    fn pairs(&self, memory: MemoryId) -> impl Iterator<Item = (&Site, &Site, bool)> {
        let sites = self.sites.get(&memory).filter(|sites| sites.iter().any(|site| site.writes));
        let sites = sites.into_iter().flatten().enumerate();
        let all = sites.clone().flat_map(move |(first, source)| {
            sites.clone().map(move |(second, sink)| (source, sink, first < second))
        });
        let affordable =
            all.take_while(|_| self.budget.replace(self.budget.get().saturating_sub(1)) > 0);
        affordable.filter(|(source, sink, _)| source.writes || sink.writes)
    }

    /// Whether the two touch one element at distances within `wanted`, the outermost loop's first,
    /// if each loop makes as many iterations as `trips` says.
    fn meet<'n>(
        &self,
        memory: MemoryId,
        source: &'n Site,
        sink: &'n Site,
        wanted: &[Bounds],
        trips: fn(&Level) -> Option<i128>,
    ) -> Result<Option<Dependence<'n>>, Undecided> {
        // The unknowns are the distance in each shared loop, then the iteration of each other one.
        let shared = shared_levels(source, sink);
        let levels: Vec<usize> = source.path.iter().chain(&sink.path[shared..]).copied().collect();
        let fresh = self.declared.get(&memory).copied().unwrap_or(0);
        let bound = |(unknown, &level): (usize, &usize)| {
            let last = trips(&self.levels[level])? - 1;
            let own = if (fresh..shared).contains(&unknown) { (-last, last) } else { (0, last) };
            let own = if unknown < fresh { (0, last.min(0)) } else { own };
            let wanted = wanted.get(unknown).unwrap_or(&own);
            Some((own.0.max(wanted.0), own.1.min(wanted.1)))
        };
        let (from, to) =
            source.subscripts.as_ref().zip(sink.subscripts.as_ref()).ok_or(Undecided)?;
        if from.len() != to.len() {
            return Err(Undecided);
        }
        let equations =
            from.iter().zip(to).filter_map(|(a, b)| self.equation(a, b, &levels, shared));
        let equations: Vec<Equation> = equations.collect();
        // Fewer equations can still show that the two never meet.
        let sure = equations.len() == from.len() && !source.guarded && !sink.guarded;
        let bounds =
            levels.iter().enumerate().map(bound).collect::<Option<_>>().ok_or(Undecided)?;
        match solve(&equations, bounds, &self.budget)? {
            Some(mut distances) if sure => {
                distances.truncate(shared);
                Ok(Some(Dependence { source, sink, distances }))
            }
            None => Ok(None),
            Some(_) => Err(Undecided),
        }
    }

    /// Says that the sink's subscript `to` equals the source's `from`.
    fn equation(
        &self,
        from: &Linear,
        to: &Linear,
        levels: &[usize],
        shared: usize,
    ) -> Option<Equation> {
        let is_count = |value| self.varying.get(&value).is_none_or(Option::is_some);
        if !from.terms.iter().chain(&to.terms).all(|term| is_count(term.0)) {
            return None;
        }
        let mut rest = from.clone().plus(to, -1)?;
        let mut terms = SmallVec::new();
        for (unknown, &level) in levels.iter().enumerate() {
            let Level { it, lower, step, most, .. } = self.levels[level];
            let count = it.body.params[0];
            // In a loop of one iteration the distance is the iteration, and a subscript may have
            // had the count folded into its constant.
            let is_iteration = unknown >= shared || most == Some(1);
            let factor = match is_iteration {
                true => rest.coefficient(count).checked_neg()?,
                false => to.coefficient(count),
            };
            if factor != 0 {
                terms.push((unknown, factor.checked_mul(step?)?));
            }
            if factor != 0 && is_iteration {
                rest.constant = rest.constant.checked_sub(factor.checked_mul(lower?)?)?;
                rest.terms.retain(|term| term.0 != count);
            }
        }
        rest.terms.is_empty().then_some(Equation { terms, total: rest.constant })
    }

    fn enter(&mut self, it: &'a For, path: &[usize], guarded: bool, facts: (&Ranges, &Forms)) {
        let (ranges, level) = (facts.0, self.levels.len());
        let [lower, step] =
            [it.lower, it.step].map(|bound| ranges.constant(bound).map(|it| it as i64));
        let [least, most] = [ranges.min_trips(it), ranges.max_trips(it)]
            .map(|trips| lower.and(trips).map(|trips| trips.min(MOST_TRIPS as u128) as i128));
        self.levels.push(Level { it, lower, step, least: least.unwrap_or(0), most });
        self.varying.extend(it.body.params.iter().map(|&value| (value, None)));
        self.varying.insert(it.body.params[0], Some(level));
        self.block(&it.body, &[path, &[level]].concat(), guarded, facts);
    }

    fn block(&mut self, block: &'a Block, path: &[usize], guarded: bool, facts: (&Ranges, &Forms)) {
        for op in &block.ops {
            match &op.kind {
                OpKind::Expr(_) if !op.operands().iter().any(|&it| self.varies(it)) => continue,
                OpKind::Declare(memory) => _ = self.declared.insert(*memory, path.len()),
                OpKind::For(it) => self.enter(it, path, guarded, facts),
                _ => {
                    for block in op.blocks() {
                        self.varying.extend(block.params.iter().map(|&value| (value, None)));
                        self.block(block, path, true, facts);
                    }
                }
            }
            if let Some(memory) = op.memory() {
                let site = Site::of(op, path, guarded, facts.1);
                self.sites.entry(memory).or_default().push(site);
            }
            self.varying.extend(op.results.iter().map(|&value| (value, None)));
        }
    }

    /// An access as `array[i + 1, j]`. What is no count of this nest shows as `_`.
    pub(crate) fn show(&self, array: &str, site: &Site) -> String {
        let name = |value| {
            let level = self.varying.get(&value).copied().flatten();
            level.and_then(|level| self.levels[level].it.info.name.as_deref()).unwrap_or("_")
        };
        let subscripts: Vec<_> = site.subscripts.iter().flatten().map(|it| it.show(name)).collect();
        crate::quote(&match subscripts.is_empty() {
            true => array.into(),
            false => format!("{array}[{}]", subscripts.join(", ")),
        })
    }
}

impl Site {
    fn of(op: &Op, path: &[usize], guarded: bool, forms: &Forms) -> Self {
        let subscripts =
            op.access().map(|it| it.subscripts.iter().map(|&it| forms.get(it)).collect());
        let (position, writes) = (op.origin.position, op.writes().is_some());
        Self { position, writes, subscripts, guarded, path: path.into() }
    }

    pub(crate) fn verb(&self) -> &'static str {
        if self.writes { "written" } else { "read" }
    }
}

impl Dependence<'_> {
    pub(crate) fn direction(&self) -> Direction {
        direction_of(self.source, self.sink)
    }
}

fn direction_of(source: &Site, sink: &Site) -> Direction {
    match (source.writes, sink.writes) {
        (true, true) => Direction::Waw,
        (true, false) => Direction::Raw,
        (false, _) => Direction::War,
    }
}

fn shared_levels(a: &Site, b: &Site) -> usize {
    a.path.iter().zip(&b.path).take_while(|(a, b)| a == b).count()
}

/// The same iteration of each loop outside `level`, and a later one of that.
fn carried_by(level: usize) -> Vec<Bounds> {
    let mut bounds = vec![(0, 0); level];
    bounds.push((1, MOST_TRIPS));
    bounds
}
