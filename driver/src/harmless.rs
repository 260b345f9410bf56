//! Proofs that no input tells a changed design from the original.
//!
//! The change is of depths, of claims or of operations, and each has a proof for the untimed design. The
//! hardware must then keep its timing, or be proved to finish with its new timing.

use std::cell::OnceCell;

use allo_sim_ir::analysis::{Netlist, Ranges, proves_claim, proves_claim_nearby};
use allo_sim_ir::transform::{Tolerated, optimise, passes};
use allo_sim_ir::{
    Code, Design, Equivalence, Failure, LoopInfo, Op, Position, SourceMap, UnitId, equivalence,
};
use allo_sim_schedule::{LoopReport, Scheduled};
use allo_sim_sim::Freedom;

use crate::plan::{Plan, Runs};
use crate::{CheckOptions, Job, Progress, check};

/// Why a change is harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harmless {
    Equivalent(Equivalence),
    SmallerDepths,
    /// The new claims are true. Those on a flattened nest are proved as far as its iterations overlap.
    TrueClaims {
        is_flattened: bool,
    },
}

/// One version of the design.
struct Version<'a> {
    plan: Plan<'a>,
    /// The design with no positions, which an edit moves.
    design: Design,
    scheduled: OnceCell<Option<Scheduled>>,
}

impl Version<'_> {
    /// The schedule, if the design has hardware. Most proofs fail before they need it.
    fn scheduled(&self) -> Option<&Scheduled> {
        self.scheduled.get_or_init(|| self.plan.schedule(0).ok()).as_ref()
    }
}

/// Tries to prove that `changed` ends as `original` does, with the same values, on every input. The jobs have
/// no calls.
pub fn prove_harmless(original: &Job, changed: &Job, progress: &Progress) -> Option<Harmless> {
    let prove = |report: &mut _| {
        let mut version = |job| -> Result<_, Failure> {
            let plan = Plan::new(job, progress, Runs::OnlyListed, report)?;
            // A proof is of fixed shapes, and of a design whose values do not depend on timing.
            let is_open = plan.variants[0].is_dynamic
                || Netlist::of(plan.design()).probes()
                || job.allow.contains(&Code::Race);
            let design = without_positions(plan.design());
            Ok((!is_open).then(|| Version { plan, design, scheduled: OnceCell::new() }))
        };
        let Some(new) = version(changed)? else { return Ok(None) };
        Ok(version(original)?.and_then(|old| harmless(&old, &new, progress)))
    };
    changed.produce(prove).0.flatten()
}

fn harmless(old: &Version, new: &Version, progress: &Progress) -> Option<Harmless> {
    let found = smaller_depths(old, new)
        .or_else(|| true_claims(old, new))
        .or_else(|| equivalent(old, new))?;
    let is_reordered =
        matches!(found, Harmless::SmallerDepths | Harmless::Equivalent(Equivalence::Reordered));
    let mut is_retimed = is_reordered;
    match (old.scheduled(), new.scheduled()) {
        (None, None) => {}
        (Some(before), Some(after)) => {
            for unit in new.design.units.keys() {
                let keeps_time = before.machines[unit].keeps_time_with(&after.machines[unit]);
                is_retimed |= !keeps_time && !new.design.streams.is_empty();
                // A false claim that did no harm may do some in other stages.
                if !keeps_time || claimed_stages(before, unit) != claimed_stages(after, unit) {
                    prove_claims(new, loops(&new.design).filter(|(owner, _)| *owner == unit))?;
                }
            }
        }
        _ => return None,
    }
    let finishes = |timed| {
        let report =
            check(new.plan.job, &CheckOptions { timed, ..CheckOptions::default() }, progress);
        report.proof.is_some_and(|proof| proof.deadlock_freedom == Freedom::Proved.name())
            && report.findings.iter().all(|finding| finding.diagnostic.code != Code::GetBeforePut)
    };
    let is_safe = (!is_reordered || finishes(false))
        && (!is_retimed || new.scheduled().is_none() || finishes(true));
    is_safe.then_some(found)
}

/// Less room only takes away orders of execution, so it changes no value and adds no race.
fn smaller_depths(old: &Version, new: &Version) -> Option<Harmless> {
    let mut restored = new.design.clone();
    for (stream, before) in restored.streams.values_mut().zip(old.design.streams.values()) {
        stream.depth = stream.depth.max(before.depth);
    }
    (restored == old.design && restored != new.design).then_some(Harmless::SmallerDepths)
}

fn true_claims(old: &Version, new: &Version) -> Option<Harmless> {
    if without_claims(&old.design) != without_claims(&new.design) {
        return None;
    }
    let pairs = loops(&old.design).zip(loops(&new.design));
    let changed: Vec<_> =
        pairs.filter(|(before, after)| before != after).map(|(_, after)| after).collect();
    changed.iter().find(|(_, info)| !info.claims.is_empty())?;
    Some(Harmless::TrueClaims { is_flattened: prove_claims(new, changed.into_iter())? })
}

/// Proves each claim of `loops`. Returns whether one of them is on a flattened nest.
fn prove_claims<'a>(
    version: &Version,
    loops: impl Iterator<Item = (UnitId, &'a LoopInfo)>,
) -> Option<bool> {
    let (mut design, mut is_flattened) = (version.design.clone(), false);
    optimise(&mut design, passes::ANALYSIS);
    for (unit, info) in loops {
        let pieces = version.scheduled().into_iter().flat_map(|scheduled| &scheduled.loops);
        let nests: Vec<&LoopReport> = pieces
            .filter(|it| (it.unit, it.id) == (unit, info.id) && !it.nest.is_empty())
            .collect();
        for claim in &info.claims {
            let holds_across = |nest: &&LoopReport| {
                nest.pipelining.as_ref().is_none_or(|pipeline| {
                    // Vitis's pipeline may be deeper than ours.
                    let reach = 2 * u64::from(pipeline.depth.div_ceil(pipeline.ii));
                    let loops = [&nest.nest[..], &[info.id]].concat();
                    nest.unrolled == 1 && proves_claim_nearby(&design, unit, &loops, claim, reach)
                })
            };
            if !proves_claim(&design, unit, info.id, claim) || !nests.iter().all(holds_across) {
                return None;
            }
            is_flattened |= !nests.is_empty();
        }
    }
    Some(is_flattened)
}

fn equivalent(old: &Version, new: &Version) -> Option<Harmless> {
    if !loops(&old.design).eq(loops(&new.design)) {
        return None;
    }
    // A read past a dimension is a fault under `--sanitize`, and otherwise gives an element of the next row.
    let prove = |past_dimension| {
        let allows = |code| new.plan.job.allow.contains(&code);
        let tolerated = Tolerated {
            uninitialised: allows(Code::Uninitialised),
            out_of_bounds: allows(Code::OutOfBounds),
            division_by_zero: allows(Code::DivisionByZero),
            backward_step: allows(Code::LoopStep),
            past_dimension,
            past_partition: past_dimension && allows(Code::PastDimension),
        };
        equivalence([&old.design, &new.design], tolerated)
    };
    let has_faults = [old, new].iter().any(|version| Ranges::any_may_fault(&version.design));
    let mut found = prove(true)?;
    if has_faults {
        found = found.max(prove(false)?);
    }
    (found == Equivalence::Exact || !Netlist::of(&new.design).shares_memory(&new.design))
        .then_some(Harmless::Equivalent(found))
}

/// The cycle of each access that a claim of `unit` speaks of, and whether it writes.
fn claimed_stages(scheduled: &Scheduled, unit: UnitId) -> Vec<(u32, bool)> {
    let pipelines =
        scheduled.loops.iter().filter(|it| it.unit == unit).flat_map(|it| &it.pipelining);
    pipelines.flat_map(|it| &it.claimed).map(|access| (access.offset, access.write)).collect()
}

fn loops(design: &Design) -> impl Iterator<Item = (UnitId, &LoopInfo)> {
    let units = design.units.iter();
    units.flat_map(|(id, unit)| {
        unit.body.all_ops().filter_map(Op::loop_info).map(move |info| (id, info))
    })
}

fn without_claims(design: &Design) -> Design {
    let mut design = design.clone();
    for unit in design.units.values_mut() {
        unit.body.walk_mut(&mut |op| {
            if let Some(info) = op.loop_info_mut() {
                info.claims.clear();
            }
        });
    }
    design
}

fn without_positions(design: &Design) -> Design {
    let mut design = Design { locations: SourceMap::default(), ..design.clone() };
    for unit in design.units.values_mut() {
        unit.position = Position::default();
        unit.body.walk_mut(&mut |op| op.origin.position = Position::default());
    }
    design.memories.values_mut().for_each(|memory| memory.origin.position = Position::default());
    design.streams.values_mut().for_each(|stream| stream.position = Position::default());
    design
}
