//! Pairs the operations of a pipeline with those in the vendor's report, to give each its stage.
//!
//! Allo's C++ drops the names of streams and arguments. Where names do not decide, both sides are taken in
//! program order, which for the vendor is that of the lines of C++, and within a line that of the stages.
//!
//! Up to 2022.1 the reports give no line for a stream operation, so several unnamed gets are taken
//! to have kept their order, and so are several puts.

use std::collections::BTreeMap;

use allo_sim_ir::transform::Verb;
use allo_sim_ir::{Design, MemoryId, Op, Target, UnitId};

use super::stages::Staged;

/// The stage of some operations, by their places among all that are inside a nest.
pub(super) type Pins = BTreeMap<usize, u32>;

/// The operations on one stream or array, in program order.
type Ours = (Target, Vec<(Verb, usize)>);
type Theirs<'a> = (&'a str, Vec<&'a Staged>);

/// True if the nest has a stream operation or a claim, whose stages matter.
pub(super) fn are_wanted(nest: &Op) -> bool {
    nest.inner_ops().any(|op| op.stream().is_some()) || !claimed(nest).is_empty()
}

/// The pins of the nest's stream operations and of its accesses to claimed arrays, and whether all of
/// those were found in `staged`.
pub(super) fn find(design: &Design, unit: UnitId, nest: &Op, staged: &[Staged]) -> (Pins, bool) {
    let (mut pins, mut is_whole) = (Pins::new(), true);
    let name = |target| match target {
        Target::Stream(id) => design.streams[id].name.own(),
        Target::Memory(id) => design.memory_name(unit, id),
    };
    for verb in Verb::all().filter(|verb| matches!(verb, Verb::Stream(_))) {
        let (ours, theirs) = (ours(nest, &[verb]), theirs(staged, &[verb]));
        let paired = pair(&ours, &theirs, name);
        is_whole &= paired.len() == ours.len();
        for ((_, places), (_, operations)) in paired {
            // Unrolling makes more operations than the design has. The first is still the first.
            let stages = stages_of(places.len(), operations).unwrap_or(vec![operations[0].stage]);
            pins.extend(places.iter().map(|&(_, place)| place).zip(stages));
        }
    }

    // Only an array that is both read and written can be stale.
    let (accesses, claimed) = ([Verb::Load, Verb::Store], claimed(nest));
    let (mut ours, mut theirs) = (ours(nest, &accesses), theirs(staged, &accesses));
    ours.retain(|(target, places)| {
        let is_array =
            matches!(*target, Target::Memory(id) if !design.memories[id].shape.is_empty());
        is_array && places.iter().any(|place| place.0 != places[0].0)
    });
    theirs.retain(|(_, operations)| operations.iter().any(|it| it.verb != operations[0].verb));
    let paired = pair(&ours, &theirs, name);
    for (target, places) in &ours {
        if matches!(target, Target::Memory(id) if claimed.contains(id)) {
            let partner = paired.iter().find(|(array, _)| array.0 == *target);
            let found = partner.and_then(|(_, array)| pin_accesses(places, &array.1));
            is_whole &= found.is_some();
            pins.extend(found.unwrap_or_default());
        }
    }
    (pins, is_whole)
}

/// The arrays that the claims of the nest name.
pub(super) fn claimed(nest: &Op) -> Vec<MemoryId> {
    let loops = [nest].into_iter().chain(nest.inner_ops()).filter_map(Op::loop_info);
    loops.flat_map(|info| &info.claims).filter_map(|claim| claim.memory).collect()
}

fn ours(nest: &Op, verbs: &[Verb]) -> Vec<Ours> {
    let actions = nest.inner_ops().enumerate().filter_map(|(place, op)| {
        let (target, verb) = Verb::of(op).filter(|(_, verb)| verbs.contains(verb))?;
        Some((target, (verb, place)))
    });
    grouped(actions)
}

fn theirs<'a>(staged: &'a [Staged], verbs: &[Verb]) -> Vec<Theirs<'a>> {
    let mut chosen: Vec<&Staged> = staged.iter().filter(|it| verbs.contains(&it.verb)).collect();
    chosen.sort_by_key(|it| (it.line, it.stage));
    let subject = |it: &'a Staged| match it.verb {
        Verb::Stream(_) => &it.subject,
        // The banks of an array are `name_0`, `name_1` and so on.
        _ => std::iter::once(&*it.subject)
            .chain(allo_sim_ir::arrays_of(&it.subject))
            .last()
            .unwrap_or(&it.subject),
    };
    grouped(chosen.into_iter().map(|it| (subject(it), it)))
}

/// The values of each key, with the keys in the order in which they first come.
fn grouped<K: PartialEq, V>(entries: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in entries {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// Pairs by name if every name is there once, perhaps with a number that Vitis has added, and else by order.
fn pair<'a, 'd, 's>(
    ours: &'a [Ours],
    theirs: &'a [Theirs<'s>],
    name: impl Fn(Target) -> &'d str,
) -> Vec<(&'a Ours, &'a Theirs<'s>)> {
    let by_name = |own: &'a Ours| {
        let exact = theirs.iter().find(|other| other.0 == name(own.0));
        let mut numbered = theirs.iter().filter(|other| {
            other.0.strip_prefix(name(own.0)).is_some_and(|suffix| suffix.parse::<u32>().is_ok())
        });
        Some((own, exact.or(numbered.next().filter(|_| numbered.next().is_none()))?))
    };
    match ours.iter().map(by_name).collect() {
        Some(paired) => paired,
        None if ours.len() == theirs.len() => ours.iter().zip(theirs).collect(),
        None => ours.iter().filter_map(by_name).collect(),
    }
}

fn pin_accesses(places: &[(Verb, usize)], operations: &[&Staged]) -> Option<Pins> {
    let mut pins = Pins::new();
    for verb in [Verb::Load, Verb::Store] {
        let places: Vec<usize> = places.iter().filter(|it| it.0 == verb).map(|it| it.1).collect();
        let operations: Vec<&Staged> =
            operations.iter().copied().filter(|it| it.verb == verb).collect();
        pins.extend(places.iter().copied().zip(stages_of(places.len(), &operations)?));
    }
    Some(pins)
}

/// The stage of each of `count` operations, if the vendor has that many, or has them on that many lines.
fn stages_of(count: usize, operations: &[&Staged]) -> Option<Vec<u32>> {
    let mut stages: Vec<&Staged> = operations.to_vec();
    if stages.len() != count {
        stages.dedup_by_key(|it| it.line);
    }
    (stages.len() == count).then(|| stages.iter().map(|it| it.stage).collect())
}
