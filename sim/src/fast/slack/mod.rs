//! Finds the streams that a long run may deepen, so that units switch less often.
//!
//! Units that only block, and do not race, compute the same values at any depth (Kahn). Depth decides only
//! whether they get to the end. They do if their operations can be put in an order: each unit's as it makes
//! them, a token's `put` before its `get`, and that `get` before the `put` which needs its room. A cycle
//! among those constraints stays within one biconnected block of the netlist, since a path that leaves a
//! block comes back through the same unit, and later in its program.
//!
//! A block of one stream has no cycle. A larger one has none if each unit's operations on it follow a known
//! pattern, and those patterns can go on at the declared depths. Any other block keeps its depths. So a run
//! that finishes with the deeper streams, and leaves none with a token, would have finished alike without
//! them. **Any other ending proves nothing, and the call is made again.**

mod pattern;

use std::collections::BTreeSet;

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Block, Op, OpKind, StreamId, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ring::Ring;
use crate::blocks::{Edge, blocks};
use crate::plan::Plan;

/// The most words in all deepened rings together, so that they stay in the processor's cache.
const TOTAL_WORDS: usize = 1 << 15;

/// The least and the most words that one deepened ring may have.
const RING_WORDS: (usize, usize) = (32, 256);

/// The streams to deepen, each with its new depth.
pub(super) type Deeper = Vec<(StreamId, usize)>;

struct SlackProver<'a> {
    plan: &'a Plan,
    ranges: FxHashMap<UnitId, Ranges>,
    budget: ProofBudget,
    proved: BTreeSet<StreamId>,
}

/// The work that the proofs may still take.
struct ProofBudget(u64);

/// Whether any stream might be deepened. This test is cheap enough for every call.
pub(super) fn is_conceivable(plan: &Plan) -> bool {
    !plan.observed && !plan.design.streams.is_empty() && !plan.netlist.probes()
}

/// The steps that a call makes before it deepens streams. A shorter run would not pay for the proof.
pub(super) fn steps_before(plan: &Plan) -> u64 {
    (1 << 17).max(512 * plan.design.units.len() as u64)
}

pub(super) fn depths(plan: &Plan) -> Deeper {
    let units = plan.design.units.len();
    let mut prover = SlackProver {
        plan,
        ranges: FxHashMap::default(),
        budget: ProofBudget((1 << 20) + 8192 * units as u64),
        proved: BTreeSet::new(),
    };
    if !is_conceivable(plan) || order_can_be_seen(plan) {
        return Vec::new();
    }
    plan.design.units.values().for_each(|unit| prover.regions(&unit.body));

    let share = (TOTAL_WORDS / prover.proved.len().max(1)).clamp(RING_WORDS.0, RING_WORDS.1);
    let deepen = |stream: StreamId| {
        let slots = share / Ring::token_words(&plan.design.streams[stream]).max(1);
        // A ring that is larger already keeps its size, and the stream gains its spare slots.
        let depth = Ring::slots(plan.depths[stream]).max(1 << slots.checked_ilog2()?) - 1;
        (depth > plan.depths[stream]).then_some((stream, depth))
    };
    prover.proved.into_iter().filter_map(deepen).collect()
}

/// Whether one order of turns can be told from another by what is printed or left in memory.
fn order_can_be_seen(plan: &Plan) -> bool {
    let printers = plan.design.units.keys().filter(|&unit| plan.netlist.units[unit].prints);
    let printers: Vec<UnitId> = printers.collect();
    plan.may_race || !plan.netlist.concurrent(&plan.design, printers.into_iter()).is_empty()
}

impl SlackProver<'_> {
    fn regions(&mut self, block: &Block) {
        let mut opened = FxHashSet::default();
        for op in &block.ops {
            match &op.kind {
                OpKind::Open(stream) => _ = opened.insert(*stream),
                OpKind::Run(children) => _ = self.region(children, std::mem::take(&mut opened)),
                _ => op.blocks().into_iter().for_each(|block| self.regions(block)),
            }
        }
    }

    /// Proves what it can of units that start together, if they keep to streams that are `fresh` for them.
    fn region(&mut self, children: &[UnitId], mut fresh: FxHashSet<StreamId>) -> Option<()> {
        let netlist = &self.plan.netlist;
        let (mut members, mut pending) = (FxHashSet::default(), children.to_vec());
        while let Some(unit) = pending.pop() {
            match netlist.before_wrapped_region(&self.plan.design, unit) {
                Some(before) => {
                    fresh.extend(before.iter().filter_map(opens));
                    pending.extend(&netlist.units[unit].children);
                }
                None => _ = members.insert(unit),
            }
        }
        let streams: BTreeSet<StreamId> =
            members.iter().flat_map(|&unit| netlist.units[unit].streams.iter().copied()).collect();

        let mut edges = Vec::new();
        for stream in streams {
            let uses = &netlist.streams[stream];
            let ([(from, _)], [(to, _)]) = (&uses.producers[..], &uses.consumers[..]) else {
                return None;
            };
            (fresh.contains(&stream) && members.contains(from) && members.contains(to))
                .then_some(())?;
            edges.extend((from != to).then_some(Edge { stream, ends: [*from, *to] }));
        }
        self.is_sequential(&members).then_some(())?;
        for block in blocks(&edges, &mut || self.budget.spend(1))? {
            if block.len() == 1 || self.keeps_going(&block) == Some(true) {
                self.proved.extend(block.iter().map(|edge| edge.stream));
            }
        }
        Some(())
    }

    /// Whether what each member starts is just a step of its program, with no stream to the outside.
    fn is_sequential(&self, members: &FxHashSet<UnitId>) -> bool {
        let Plan { design, netlist, .. } = self.plan;
        members.iter().all(|&member| {
            let is_inside = |&unit: &UnitId| unit != member && design.encloses(member, unit);
            let descendants = netlist.family(member).into_iter().skip(1);
            let mut streams = descendants.flat_map(|unit| &netlist.units[unit].streams);
            streams.all(|&stream| netlist.streams[stream].users.iter().all(is_inside))
        })
    }
}

impl ProofBudget {
    fn spend(&mut self, work: u64) -> Option<()> {
        self.0 = self.0.checked_sub(work)?;
        Some(())
    }
}

fn opens(op: &Op) -> Option<StreamId> {
    if let OpKind::Open(stream) = op.kind { Some(stream) } else { None }
}
