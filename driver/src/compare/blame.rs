//! Which false claims can explain what hardware did.

use std::collections::BTreeSet;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Diagnostic, Failure, Target, UnitId};
use allo_sim_sim::Options;

use crate::claims::{Contradiction, Tester};
use crate::elaborate::Variant;
use crate::executor::Timing;
use crate::plan::Plan;
use crate::report::{Divergence, DivergencePlace, Report, SHOWN, unexplained};

pub(super) const REPAIR: &str = "correct the claim or remove it, or keep the inputs to its premise";

/// The claims that the first `count` calls break.
pub(super) fn false_claims(
    plan: &Plan,
    timing: Timing,
    count: usize,
    report: &mut Report,
) -> Result<Vec<Contradiction>, Failure> {
    let mut found = Vec::new();
    if timing == Timing::Untimed || report.claims.is_empty() {
        return Ok(found);
    }
    for batch in plan.batches(count)? {
        // Another tool may build a design that has no schedule here.
        let Ok(scheduled) = &plan.schedule(batch.variant) else { continue };
        let tester = Tester {
            plan,
            scheduled,
            window: None,
            allows_margin: false,
            options: Options::default(),
            may_deepen: true,
        };
        match tester.test(&batch, report) {
            Ok(broken) => found.extend(broken),
            Err(failure) => {
                report.add(None, [unexplained("whether a false claim is the cause", failure)])
            }
        }
    }
    for claim in &mut found {
        claim.harmful &= timing == Timing::Ours;
    }
    Ok(found)
}

/// The claims broken by call `index` or before, in units that can reach the `divergence` if there is
/// one. A claim that seemed harmless counts only if no other is left.
pub(super) fn suspects<'a>(
    variant: &Variant,
    contradictions: &'a [Contradiction],
    index: usize,
    divergence: Option<&Divergence>,
) -> Vec<&'a Contradiction> {
    let upstream = divergence.map(|it| upstream(variant, &it.place));
    let reaches =
        |it: &Contradiction| upstream.as_ref().is_none_or(|units| units.contains(&it.unit));
    let mut suspects: Vec<_> =
        contradictions.iter().filter(|it| it.call <= index && reaches(it)).collect();
    if suspects.iter().any(|it| it.harmful) {
        suspects.retain(|it| it.harmful);
    }
    suspects
}

/// Names the suspects in `error`. Only a lone one that does harm in call `index` is named for certain.
pub(super) fn add_notes(error: &mut Diagnostic, suspects: &[&Contradiction], index: usize) {
    for claim in suspects.iter().take(SHOWN) {
        let note = if claim.call == index && claim.harmful && suspects.len() == 1 {
            format!("{} is responsible: this call breaks it", claim.subject)
        } else {
            format!("{} may be responsible: call {} breaks it", claim.subject, claim.call)
        };
        error.add_note(note, claim.diagnostic.position);
    }
}

/// The units whose data can flow to `place`, through streams and memories.
fn upstream(variant: &Variant, place: &DivergencePlace) -> BTreeSet<UnitId> {
    let netlist = Netlist::of(&variant.design);
    let producers = |stream| netlist.streams[stream].producers.iter().map(|it| it.0);
    let writers = |memory| netlist.memories[memory].writers.iter().copied();
    let mut pending: Vec<UnitId> = match place.target(variant) {
        Some(Target::Stream(stream)) => producers(stream).collect(),
        Some(Target::Memory(memory)) => writers(memory).collect(),
        None => Vec::new(),
    };
    let mut found = BTreeSet::new();
    while let Some(unit) = pending.pop() {
        if found.insert(unit) {
            let uses = &netlist.units[unit];
            pending.extend(uses.streams.iter().flat_map(|&it| producers(it)));
            pending.extend(uses.memories.iter().flat_map(|&it| writers(it)));
        }
    }
    found
}
