//! Makes a failing case smaller, by leaving out one part after another.

use std::collections::BTreeSet;

use super::case::Case;
use super::generate::generate;

/// The smallest case found that still `fails`, with at most `tries` questions.
pub(super) fn shrink(
    seeds: &[u64],
    mut tries: usize,
    mut fails: impl FnMut(&Case) -> bool,
) -> Case {
    let (mut left_out, mut needed) = (BTreeSet::new(), BTreeSet::new());
    let (mut best, mut parts) = generate(seeds, &left_out);
    let mut has_shrunk = false;
    while tries > 0 {
        let Some(&part) = parts.iter().find(|&it| !needed.contains(it)) else {
            // What was needed may not be now.
            if !std::mem::take(&mut has_shrunk) {
                break;
            }
            needed.clear();
            continue;
        };
        left_out.insert(part);
        let (case, remaining) = generate(seeds, &left_out);
        let is_smaller = size(&case) < size(&best);
        tries -= usize::from(is_smaller);
        if is_smaller && fails(&case) {
            (best, parts, has_shrunk) = (case, remaining, true);
        } else {
            left_out.remove(&part);
            needed.insert(part);
        }
    }
    let swept = Case { text: without_dead_values(&best.text), ..best.clone() };
    if tries > 0 && fails(&swept) { swept } else { best }
}

fn without_dead_values(text: &str) -> String {
    let (mut used, mut kept) = (BTreeSet::new(), Vec::new());
    for line in text.lines().rev() {
        let (name, operation) = line.trim().split_once(" = ").unwrap_or(("", line));
        let is_pure =
            ["arith.", "math.", "affine.load", "memref.load"].map(|it| operation.starts_with(it));
        if used.remove(name) || !is_pure.contains(&true) {
            let words = line.split(|it: char| !it.is_alphanumeric() && !"%_".contains(it));
            used.extend(words.filter(|&it| it != name));
            kept.push(line);
        }
    }
    kept.iter().rev().flat_map(|line| [line, "\n"]).collect()
}

fn size(case: &Case) -> (usize, usize) {
    (case.text.lines().count() + case.latencies.len(), case.text.len())
}
