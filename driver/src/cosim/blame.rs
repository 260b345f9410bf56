//! Which false claims can explain what the RTL did.

use std::collections::BTreeSet;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Diagnostic, UnitId};

use super::{Divergence, DivergencePlace};
use crate::claims::Contradiction;
use crate::elaborate::Variant;
use crate::report::SHOWN;

/// The claims broken by call `index` or before, in units that can reach the `divergence` if there is
/// one. Those that seemed harmless count only if no other is left.
pub(crate) fn suspects<'a>(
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

/// Only a lone suspect that does harm in call `index` itself is named for certain.
pub(super) fn blame(
    diagnostic: Diagnostic,
    suspects: &[&Contradiction],
    index: usize,
) -> Diagnostic {
    suspects.iter().take(SHOWN).fold(diagnostic, |diagnostic, it| {
        let note = match it.call == index && it.harmful && suspects.len() == 1 {
            true => format!("{} is responsible: this call breaks it", it.subject),
            false => format!("{} may be responsible: call {} breaks it", it.subject, it.call),
        };
        diagnostic.with_note(note, it.diagnostic.position)
    })
}

/// The units whose data can flow to `place`, through streams and memories.
fn upstream(Variant { design, slots, .. }: &Variant, place: &DivergencePlace) -> BTreeSet<UnitId> {
    let netlist = Netlist::of(design);
    let producers = |stream| netlist.streams[stream].producers.iter().map(|it| it.0);
    let writers = |memory| netlist.memories[memory].writers.iter().copied();
    let mut pending: Vec<UnitId> = match place {
        DivergencePlace::Stream { name, .. } => design
            .streams
            .iter()
            .filter(|it| it.1.name.short == *name)
            .flat_map(|it| producers(it.0))
            .collect(),
        DivergencePlace::Array(key) => {
            let ports = design.ports().zip(slots);
            ports.filter(|it| it.1.key == *key).flat_map(|it| writers(it.0.memory)).collect()
        }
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
