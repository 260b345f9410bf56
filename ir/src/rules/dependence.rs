//! A claim is legal if and only if the IR proves no dependence at a distance that it denies. The
//! rule can refute a claim and never confirm one, so each that it accepts is an obligation.
//!
//! A proof sees through `affine.apply`, loop steps, arithmetic and casts that cannot wrap, inner
//! loops, and offsets that are fixed during the loop. None is found where:
//!
//! - a subscript is loaded from memory, carried by the loop, or made with `mod` or a division;
//! - the two subscripts move at different rates, as in `A[2*i] = A[i]`;
//! - an access is in a branch, or in an inner loop that may make too few iterations;
//! - the array is declared inside the loop, for an `inter` claim;
//! - the claimed loop is a `while`, or an access copies a whole block or is made by another unit;
//! - the search passes its budget, which grows with the number of accesses.

use rustc_hash::FxHashSet;

use super::{Findings, JudgedClaim, Obligation, Subject};
use crate::analysis::{Dependence, Forms, Nest, Ranges};
use crate::wording::loop_name;
use crate::{Claim, Code, Diagnostic, LoopInfo, OpKind, Position, UnitId, nearest, quote};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    // The instances of a function share one warning about how a claim is written.
    let mut reviewed = FxHashSet::default();
    for (id, unit) in &subject.design.units {
        let mut facts = None;
        unit.body.walk(&mut |op| {
            let Some(info) = op.loop_info().filter(|info| !info.claims.is_empty()) else { return };
            let mut nest = None;
            let (mut surely, mut at_most) = (0, 0);
            if let OpKind::For(it) = &op.kind {
                let (ranges, forms, reach) = facts.get_or_insert_with(|| {
                    let ranges = Ranges::of(unit);
                    let (forms, reach) = (Forms::of(unit, &ranges), subject.reach(id, &ranges));
                    (ranges, forms, reach)
                });
                surely = reach.trips.get(&it.body.params[0]).copied().unwrap_or(0);
                at_most = ranges.max_trips(it).unwrap_or(0);
                nest = Some(Nest::of(it, ranges, forms));
            }
            nest.iter_mut().for_each(|nest| nest.assume_trips(at_most));
            for claim in &info.claims {
                let claimed =
                    Claimed { subject, unit: id, info, position: op.origin.position, claim };
                claimed.judge(nest.as_ref(), surely, findings);
                if reviewed.insert((op.origin.position, claim.to_string())) {
                    findings.diagnostics.extend(claimed.review());
                }
            }
        });
    }
}

struct Claimed<'a> {
    subject: &'a Subject<'a>,
    unit: UnitId,
    info: &'a LoopInfo,
    position: Position,
    claim: &'a Claim,
}

impl Claimed<'_> {
    /// The loop `surely` makes that many iterations. A dependence that needs more is only warned of.
    fn judge(&self, nest: Option<&Nest>, surely: u128, findings: &mut Findings) {
        let &Self { claim, position, .. } = self;
        let found = nest
            .and_then(|it| Some((it, it.nearest(claim.memory?, claim.direction, claim.intra)?)));
        let distance = found.as_ref().map(|(_, dependence)| dependence.distances[0] as u64);
        let proved = distance.filter(|&distance| u128::from(distance) < surely);
        let provably_false = proved.is_some_and(|distance| claim.denies(distance));
        if let Some((nest, dependence)) =
            found.filter(|_| distance.is_some_and(|it| claim.denies(it)))
        {
            findings.diagnostics.push(self.refutation(nest, &dependence, provably_false));
        }
        if !provably_false {
            let statement = format!("{} is true", self.describe());
            let (because, position) = (claim.because.clone(), Some(position));
            findings.obligations.push(Obligation {
                kind: "dependence",
                statement,
                because,
                position,
            });
        }
        findings.claims.push(JudgedClaim {
            unit: self.subject.design.units[self.unit].name.short.clone(),
            loop_name: self.info.name.clone(),
            position,
            claim: claim.clone(),
            provably_false,
            min_distance: proved,
        });
    }

    fn refutation(&self, nest: &Nest, dependence: &Dependence, proved: bool) -> Diagnostic {
        let (claim, distance) = (self.claim, dependence.distances[0] as u64);
        let found = format!("a {} dependence at distance {distance}", dependence.direction());
        let legal = Claim {
            dependent: true,
            distance: (!claim.intra).then_some(distance),
            ..claim.clone()
        };
        let repair = format!(
            "claim {} instead, or remove the claim, or restructure the loop so that the dependence is gone",
            quote(&legal.to_string())
        );
        let diagnostic = if proved {
            let message = format!("{} is false: the subscripts prove {found}", self.describe());
            Diagnostic::error(Code::FalseClaim, message, repair)
        } else {
            let when = if distance == 0 {
                "runs".into()
            } else {
                format!("makes {} iterations or more", distance + 1)
            };
            let message = format!(
                "{} is false if the loop ever {when}: it then has {found}",
                self.describe()
            );
            Diagnostic::warning(Code::DoubtfulClaim, message, repair)
        };
        let later = match distance {
            0 => "later in the same iteration".into(),
            1 => "one iteration later".into(),
            _ => format!("{distance} iterations later"),
        };
        let Dependence { source, sink, .. } = dependence;
        let [first, second] = [source, sink].map(|site| nest.show(&claim.variable, site));
        let again = format!("{later}, that element is {} as {second}", sink.verb());
        diagnostic
            .at(self.position)
            .with_note(format!("{first} is {}", source.verb()), source.position)
            .with_note(again, sink.position)
    }

    /// Warnings about how the claim is written.
    fn review(&self) -> Vec<Diagnostic> {
        let (claim, mut found) = (self.claim, Vec::new());
        let mut warn = |code, fault: &str, repair: &str| {
            let message = format!("{} {fault}", self.describe());
            found.push(Diagnostic::warning(code, message, repair).at(self.position));
        };
        if claim.memory.is_none() {
            let arrays = self.subject.netlist.units[self.unit].memories.iter();
            let names = arrays.map(|&it| self.subject.design.memory_name(self.unit, it));
            let repair = match nearest(&claim.variable, names) {
                Some(name) => &format!("did you mean {}?", quote(name)),
                None => "name a local array, or give an argument's `arg_index`",
            };
            warn(Code::ClaimWithoutArray, "names no array, and has no effect", repair);
        }
        if !claim.dependent && !claim.intra && claim.distance.is_some() {
            let repair = "add `dependent = true`, or remove `distance`";
            warn(Code::IgnoredDistance, "denies every distance: its `distance` is ignored", repair);
        }
        if claim.because.as_deref().is_none_or(|because| because.trim().is_empty()) {
            let repair = "add `because`, saying what the claim rests on: no tool proves it";
            warn(Code::MissingBecause, "gives no reason", repair);
        }
        found
    }

    fn describe(&self) -> String {
        let (claim, unit) = (quote(&self.claim.to_string()), self.subject.unit(self.unit));
        format!("the claim {claim} on {} of {unit}", loop_name(self.info))
    }
}
