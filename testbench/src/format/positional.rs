//! What `arr_0`, `arr_1` and so on stand for in a file of expected values.

use allo_sim_ir::{Code, Failure};

use super::{Entry, check_shape, invalid};
use crate::slot::list;
use crate::{Role, Slot};

/// The groups that an author may have saved in order: what the design computes, its results, its
/// outputs, its arguments, or all of these.
const GROUPS: [fn(Role) -> bool; 5] = [
    Role::is_computed,
    |role| role == Role::Result,
    |role| role != Role::Scalar,
    |role| role != Role::Result,
    |_| true,
];

/// The slot of each position. A group is taken if it has the number and the shapes of the arrays, and
/// holds something that the design computes. If two such groups differ, the file is refused.
pub(crate) fn positional_outputs(
    file: &str,
    entries: &[Entry],
    slots: &[Slot],
) -> Result<Vec<usize>, Failure> {
    let shapes: Vec<_> =
        entries.iter().filter_map(|entry| Some((entry.position()?, entry.shape()))).collect();
    let groups = GROUPS.into_iter().map(|wanted| Slot::having(slots, wanted));
    let groups: Vec<Vec<usize>> = groups.filter(|group| group.len() == shapes.len()).collect();
    let fits = |group: &&Vec<usize>| {
        let has_shape = |(position, shape): &(usize, Option<Vec<usize>>)| {
            let slot = group.get(*position).map(|&index| &slots[index]);
            slot.zip(shape.as_deref()).is_some_and(|(slot, shape)| takes(slot, shape))
        };
        group.iter().any(|&index| slots[index].role.is_computed()) && shapes.iter().all(has_shape)
    };
    let mut fitting = groups.iter().filter(fits);
    // Where none fits, the likeliest group gives the error that names the wrong shape.
    let Some(first) = fitting.next() else {
        return Ok(groups.first().cloned().unwrap_or_default());
    };
    let Some(second) = fitting.find(|group| *group != first) else { return Ok(first.clone()) };
    let [one, other] = [first, second].map(|group| list(group.iter().map(|&index| &slots[index])));
    let example = list(first.iter().map(|&index| format!("{}=…", slots[index].key)));
    Err(invalid(
        Code::AmbiguousArray,
        format!("the arrays of {file} have no names, and could be either {one} or {other}"),
        format!("name them, as in np.savez(file, {example})"),
    ))
}

/// True if an array of `shape` can stand for `slot`, with its words along a last axis or without.
fn takes(slot: &Slot, shape: &[usize]) -> bool {
    let in_words = shape.split_last().filter(|(words, _)| slot.words() == Some(**words));
    let agrees = |shape| check_shape("", slot, shape).is_ok();
    agrees(shape) || in_words.is_some_and(|(_, shape)| agrees(shape))
}
