//! The outcome of a survivor that is proved to be harmless, and its reason in words.

use allo_sim_driver::{Harmless, Progress, prove_harmless};
use allo_sim_ir::Equivalence;

use super::DesignUnderTest;
use crate::Outcome;
use crate::mutant::Change;

pub(super) fn of(
    change: &Change,
    control: &DesignUnderTest,
    mutated: &DesignUnderTest,
    progress: &Progress,
) -> Option<(Outcome, &'static str)> {
    if matches!(change, Change::Program(_)) {
        return None;
    }
    Some(match prove_harmless(&control.job, &mutated.job, progress)? {
        // Directives that leave the design as it is are about its hardware.
        Harmless::Equivalent(_) if matches!(change, Change::Directives(_)) => return None,
        Harmless::Equivalent(Equivalence::Exact) => (
            Outcome::ProvedEquivalent,
            "on every input it sends the same tokens, writes the same values and has the same faults",
        ),
        Harmless::Equivalent(Equivalence::Reordered) => (
            Outcome::ProvedEquivalent,
            "on every input each stream carries the same tokens, and `check` proves that the new order finishes",
        ),
        Harmless::SmallerDepths => (
            Outcome::SafeDepth,
            "`check` proves that every input finishes at this depth, and a depth changes no value",
        ),
        Harmless::TrueClaims { is_flattened: false } => {
            (Outcome::TrueClaim, "the subscripts rule out every dependence that the claim denies")
        }
        Harmless::TrueClaims { is_flattened: true } => (
            Outcome::TrueClaim,
            "the subscripts prove the claim for its loop, and for the iterations of its flattened nest that overlap",
        ),
    })
}
