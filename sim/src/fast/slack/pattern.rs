//! The order of a unit's stream operations, where no data can change it, and whether such orders fit
//! together. This is the liveness test of cyclo-static dataflow.

use std::collections::BTreeSet;

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Block, OpKind, StreamId, UnitId};
use rustc_hash::FxHashMap;

use super::{Edge, ProofBudget, SlackProver};

/// The order of a unit's accesses: `prefix`, then `period` a whole number of times.
#[derive(Default, PartialEq)]
struct AccessPattern {
    prefix: Vec<Access>,
    period: Vec<Access>,
    /// How often the period is repeated, or `None` if data decides.
    times: Option<u128>,
}

#[derive(Clone, Copy, PartialEq)]
struct Access {
    /// The index of the stream among the edges of its block.
    edge: usize,
    put: bool,
}

/// Finds a unit's pattern of accesses to `edges`, and ignores its other streams.
struct PatternFinder<'a> {
    edges: &'a FxHashMap<StreamId, usize>,
    ranges: &'a Ranges,
    budget: &'a mut ProofBudget,
}

impl SlackProver<'_> {
    /// Whether each unit of `block` can make all its accesses at the declared depths, however many periods
    /// it has. The patterns are simulated until their state recurs, which Brent's method finds.
    pub(super) fn keeps_going(&mut self, block: &[Edge]) -> Option<bool> {
        let edges = block.iter().enumerate().map(|(index, edge)| (edge.stream, index)).collect();
        let units: BTreeSet<UnitId> = block.iter().flat_map(|edge| edge.ends).collect();

        let find_pattern = |unit: UnitId| {
            let code = &self.plan.design.units[unit];
            let ranges = self.ranges.entry(unit).or_insert_with(|| Ranges::of(code));
            PatternFinder { edges: &edges, ranges, budget: &mut self.budget }.block(&code.body)
        };
        let patterns: Vec<AccessPattern> =
            units.into_iter().map(find_pattern).collect::<Option<_>>()?;

        let (mut made, mut held) = (vec![0; patterns.len()], vec![0; block.len()]);
        let mut anchor = (made.clone(), held.clone());
        for round in 1u64.. {
            for (pattern, made) in patterns.iter().zip(&mut made) {
                self.budget.spend(1)?;
                while let Some(Access { edge, put }) = pattern.access(*made)
                    && if put {
                        held[edge] < self.plan.depths[block[edge].stream]
                    } else {
                        held[edge] > 0
                    }
                {
                    self.budget.spend(1)?;
                    held[edge] = if put { held[edge] + 1 } else { held[edge] - 1 };
                    *made += 1;
                }
            }
            let mut progress = patterns.iter().zip(made.iter().zip(&anchor.0));
            if held == anchor.1
                && progress.clone().all(|(it, (&now, &then))| it.place(now) == it.place(then))
            {
                return Some(progress.all(|(it, (&now, &then))| now > then || it.is_over(now)));
            }
            if round.is_power_of_two() {
                anchor = (made.clone(), held.clone());
            }
        }
        None
    }
}

impl AccessPattern {
    /// The index of the access that follows `made` others, if the period is repeated for ever.
    fn place(&self, made: usize) -> usize {
        let beyond = made.saturating_sub(self.prefix.len());
        made - beyond + beyond.checked_rem(self.period.len()).unwrap_or(0)
    }

    fn access(&self, made: usize) -> Option<Access> {
        self.prefix.iter().chain(&self.period).nth(self.place(made)).copied()
    }

    fn is_over(&self, made: usize) -> bool {
        self.accesses().is_some_and(|accesses| made as u128 >= accesses)
    }

    fn accesses(&self) -> Option<u128> {
        let times = if self.period.is_empty() { 0 } else { self.times? };
        times.checked_mul(self.period.len() as u128)?.checked_add(self.prefix.len() as u128)
    }

    fn is_empty(&self) -> bool {
        self.prefix.is_empty() && self.period.is_empty()
    }
}

impl PatternFinder<'_> {
    fn block(&mut self, block: &Block) -> Option<AccessPattern> {
        let mut pattern = AccessPattern::default();
        for op in &block.ops {
            self.budget.spend(1)?;
            let next = match &op.kind {
                OpKind::For(it) => {
                    let body = self.block(&it.body)?;
                    self.repeat(body, self.ranges.trips(it))?
                }
                OpKind::While(it) => {
                    self.block(&it.before).filter(AccessPattern::is_empty)?;
                    let body = self.block(&it.after)?;
                    self.repeat(body, None)?
                }
                OpKind::If { condition, then, .. } if self.ranges.is_nonzero(*condition) => {
                    self.block(then)?
                }
                OpKind::If { then, otherwise, .. } => {
                    match [self.block(then)?, self.block(otherwise)?] {
                        [a, b] if a == b => a,
                        [empty, only] | [only, empty] if empty.is_empty() => {
                            self.repeat(only, None)?
                        }
                        _ => return None,
                    }
                }
                kind => {
                    let edge = op.stream().and_then(|stream| self.edges.get(&stream));
                    let access =
                        edge.map(|&edge| Access { edge, put: matches!(kind, OpKind::Put { .. }) });
                    AccessPattern { prefix: Vec::from_iter(access), ..AccessPattern::default() }
                }
            };
            pattern = self.join(pattern, next)?;
        }
        Some(pattern)
    }

    fn join(&mut self, first: AccessPattern, second: AccessPattern) -> Option<AccessPattern> {
        if second.is_empty() {
            return Some(first);
        }
        if second.prefix.is_empty() && first.period == second.period {
            let times = first.times.zip(second.times).and_then(|(a, b)| a.checked_add(b));
            return Some(AccessPattern { times, ..first });
        }
        let mut prefix = self.unroll(first)?;
        prefix.extend(second.prefix);
        Some(AccessPattern { prefix, ..second })
    }

    fn repeat(&mut self, body: AccessPattern, times: Option<u128>) -> Option<AccessPattern> {
        if body.is_empty() {
            Some(AccessPattern::default())
        } else if body.prefix.is_empty() {
            let times = body.times.zip(times).and_then(|(a, b)| a.checked_mul(b));
            Some(AccessPattern { times, ..body })
        } else {
            Some(AccessPattern { prefix: Vec::new(), period: self.unroll(body)?, times })
        }
    }

    fn unroll(&mut self, pattern: AccessPattern) -> Option<Vec<Access>> {
        let accesses = usize::try_from(pattern.accesses()?).ok()?;
        let AccessPattern { mut prefix, period, .. } = pattern;
        self.budget.spend(accesses - prefix.len())?;
        prefix.extend(period.into_iter().cycle().take(accesses - prefix.len()));
        Some(prefix)
    }
}
