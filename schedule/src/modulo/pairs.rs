//! The pairs of stream operations whose order needs a constraint of its own.
//!
//! Every two operations keep their order, but in a long run of them most pairs follow from the pairs between.

use std::collections::BTreeMap;

use allo_sim_ir::{Position, StreamId, StreamOp};

/// Up to this many operations have all their pairs, so that an explanation takes the shortest way.
pub(super) const FEW: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub(super) stream: StreamId,
    pub(super) op: StreamOp,
    pub(super) position: Position,
    /// True if it waits on a stream that nobody probes, and is in no earlier stage than any such operation
    /// before it.
    pub(super) is_plain: bool,
    /// Its arm of a `switch`, if that frees it from the operations of other arms on other streams.
    pub(super) arm: Option<u128>,
}

/// Pairs of places in `operations`, which are in program order. The pairs are sorted.
pub(super) fn to_order(operations: &[Operation]) -> Vec<(usize, usize)> {
    let is_plain = |place: usize| operations[place].is_plain && operations.len() > FEW;
    let mut pairs = Vec::new();
    let mut by_arm = BTreeMap::<Option<u128>, Vec<usize>>::new();
    let mut by_stream = BTreeMap::<StreamId, Vec<usize>>::new();
    for (place, operation) in operations.iter().enumerate() {
        by_arm.entry(operation.arm).or_default().push(place);
        by_stream.entry(operation.stream).or_default().push(place);
    }
    // The first and the last of the plain operations of each kind on a stream, and the last copy of each put.
    let mut spans = BTreeMap::<StreamId, Vec<(StreamOp, usize, usize)>>::new();
    let (mut puts, mut previous) = (BTreeMap::new(), None);
    for (place, &Operation { stream, op, position, arm, .. }) in operations.iter().enumerate() {
        if arm.is_some() {
            let lists = [by_arm.get(&None), by_arm.get(&arm), by_stream.get(&stream)];
            pairs.extend(lists.into_iter().flatten().flatten().map(|&other| (place, other)));
            continue;
        }
        if !is_plain(place) {
            pairs.extend((0..operations.len()).map(|other| (place, other)));
            continue;
        }
        let others = previous.replace(place).into_iter();
        let spans = spans.entry(stream).or_default();
        pairs.extend(others.chain(spans.iter().map(|&(.., last)| last)).map(|it| (it, place)));
        match spans.iter_mut().find(|(kind, ..)| *kind == op) {
            Some((.., last)) => *last = place,
            None => spans.push((op, place, place)),
        }
        if op == StreamOp::Put {
            puts.insert((stream, position), place);
        } else {
            pairs.extend(puts.values().map(|&put| (put, place)));
        }
    }
    // The next iteration comes after this one.
    for spans in spans.values() {
        for &(.., last) in spans {
            pairs.extend(spans.iter().map(|&(_, first, _)| (last, first)));
        }
    }
    let (plain, others): (Vec<_>, Vec<_>) = (0..operations.len()).partition(|&it| is_plain(it));
    pairs.extend(others.iter().flat_map(|&to| plain.iter().map(move |&from| (from, to))));
    pairs.retain(|(from, to)| from != to);
    pairs.sort();
    pairs.dedup();
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stage of each operation and the least II, by the rules for operations that wait.
    fn solve(operations: &[Operation], pairs: &[(usize, usize)]) -> (Vec<i32>, i32) {
        let gap = |a: Operation, b: Operation| {
            let is_reply = (a.op, b.op) == (StreamOp::Put, StreamOp::Get);
            i32::from(is_reply || (a.stream, a.op) == (b.stream, b.op))
        };
        let (mut stages, mut ii) = (vec![0; operations.len()], 0);
        for &(from, to) in pairs.iter().filter(|(from, to)| from < to) {
            stages[to] = stages[to].max(stages[from] + gap(operations[from], operations[to]));
        }
        for &(from, to) in pairs.iter().filter(|(from, to)| from > to) {
            let (a, b) = (operations[from], operations[to]);
            if a.stream == b.stream {
                ii = ii.max(stages[from] + i32::from(a.op == b.op) - stages[to]);
            }
        }
        (stages, ii)
    }

    #[test]
    fn a_long_run_of_operations_has_few_pairs_which_give_the_stages_and_the_ii_that_all_would() {
        for (streams, puts, step) in [(1, 5, 1), (1, 2, 3), (7, 1, 11), (40, 4, 13), (200, 5, 1)] {
            let operation = |place: u32| Operation {
                stream: StreamId::from_u32(place * step % streams),
                op: if place * place / 3 % 5 < puts { StreamOp::Put } else { StreamOp::Get },
                position: Position { line: place * step % streams, column: 1 },
                is_plain: place != 77,
                arm: None,
            };
            let operations: Vec<_> = (0..200).map(operation).collect();
            let all: Vec<_> =
                (0..200).flat_map(|from| (0..200).map(move |to| (from, to))).collect();
            let pairs = to_order(&operations);
            assert_eq!(solve(&operations, &pairs), solve(&operations, &all));
            assert!(pairs.len() < all.len() / 10, "{} pairs", pairs.len());
        }
    }
}
