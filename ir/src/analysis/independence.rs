//! Proofs that a dependence claim is true.

use super::equations::Bounds;
use super::{Forms, Nest, Ranges};
use crate::{Claim, Design, LoopId, Op, OpKind, UnitId};

/// True if the subscripts rule out every dependence that `claim` denies, on the loop `id` of `unit`.
pub fn proves_claim(design: &Design, unit: UnitId, id: LoopId, claim: &Claim) -> bool {
    with_nest(design, unit, id, claim, |nest| {
        let distances = if claim.intra { (0, 0) } else { (1, farthest(claim)) };
        Some(!claim.denies(distances.0 as u64) || nest.excludes(claim, &[distances]))
    })
}

/// The same for `loops` that are flattened into one, of which the last has the claim. Only the dependences that
/// span at most `reach` iterations are ruled out.
pub fn proves_claim_nearby(
    design: &Design,
    unit: UnitId,
    loops: &[LoopId],
    claim: &Claim,
    reach: u64,
) -> bool {
    with_nest(design, unit, loops[0], claim, |nest| {
        let trips = nest.trips_around(claim.memory?, loops)?;
        let vectors = vectors(&trips, (1, farthest(claim).min(reach.into())));
        Some(!claim.denies(1) || vectors.iter().all(|distances| nest.excludes(claim, distances)))
    })
}

/// What `prove` says of the accesses in a loop, if their subscripts tell which elements of the claimed array
/// are touched.
fn with_nest(
    design: &Design,
    unit: UnitId,
    id: LoopId,
    claim: &Claim,
    prove: impl FnOnce(&Nest) -> Option<bool>,
) -> bool {
    let unit = &design.units[unit];
    let (Some(op), Some(memory)) = (unit.find_loop(id), claim.memory) else { return false };
    let Some(it) = op.as_for() else { return false };
    let ranges = Ranges::of(unit);
    // A subscript that goes past its dimension reaches into the next row.
    let keeps_to_rows = |op: &Op| {
        op.access().filter(|access| access.memory == memory).is_none_or(|access| {
            let extents = design.memories[memory].extents(access.subscripts.len());
            access
                .subscripts
                .iter()
                .zip(extents)
                .skip(1)
                .all(|(&it, extent)| ranges.is_below(it, extent))
        })
    };
    op.inner_ops().all(|op| keeps_to_rows(op) && !matches!(op.kind, OpKind::Run(_)))
        && prove(&Nest::of(it, &ranges, &Forms::of(unit, &ranges))) == Some(true)
}

/// The greatest distance between iterations that an `inter` claim denies.
fn farthest(claim: &Claim) -> i128 {
    if claim.dependent { i128::from(claim.distance.unwrap_or(1)) - 1 } else { u64::MAX.into() }
}

/// The distances in each loop of a nest with these `trips` that add up to one within `flat`.
fn vectors(trips: &[i128], flat: Bounds) -> Vec<Vec<Bounds>> {
    let [outer @ .., inner] = trips else { return Vec::new() };
    if outer.is_empty() {
        return vec![vec![flat]];
    }
    let mut all = Vec::new();
    for rows in flat.0.div_euclid(*inner)..=flat.1.div_euclid(*inner) + 1 {
        for mut vector in vectors(outer, (rows, rows)) {
            vector.push((flat.0 - rows * inner, flat.1 - rows * inner));
            all.push(vector);
        }
    }
    all
}
