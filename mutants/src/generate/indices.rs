//! Faults in counting: the bounds of loops, and subscripts.

use std::ops::Range;

use super::source::{SourceText, Statement};
use super::{Candidate, Context};
use crate::edit::Edit;

/// The changes to a counted loop: the slug, the words, the bound from the lower one, and the step.
const BOUNDS: [(&str, &str, usize, i64); 3] = [
    ("starts-late", "the loop skips its first count", 0, 1),
    ("ends-early", "the loop's upper bound is one less", 1, -1),
    ("ends-late", "the loop's upper bound is one more", 1, 1),
];

/// A change to the subscripts of one access.
#[derive(Clone, Copy)]
enum Slip {
    Next(usize),
    Zero(usize),
    /// This subscript and the next trade places.
    Transposed(usize),
}

pub(super) fn bounds(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let draft = |(slug, what, bound, step)| {
        let edits = moved_bound(&context.source, statement, bound, step)?;
        Some(Candidate::new(slug, what, edits))
    };
    BOUNDS.into_iter().filter_map(draft).collect()
}

pub(super) fn subscripts(context: &Context, statement: &Statement) -> Vec<Candidate> {
    let source = &context.source;
    let Some(array) = statement.loaded().or(statement.stored()) else { return Vec::new() };
    // A FIFO ignores its subscripts, so no test could catch a slip in one.
    if context.lowered(statement).any(|op| op.stream().is_some()) {
        return Vec::new();
    }
    if source.is_generic(statement) && statement.name().starts_with("affine.") {
        let Some(map) = source.map(statement, "map") else { return Vec::new() };
        return slips(&map.results, |slip| vec![map.with(source, &slipped(&map.results, slip))]);
    }
    let all = match source.token(array.token + 1) {
        "[" => source.items(array.token + 1),
        _ => {
            let later = statement.operands.iter().filter(|operand| operand.token > array.token);
            later.map(|operand| operand.token..operand.token + 1).collect()
        }
    };
    let old: Vec<&str> = all.iter().map(|subscript| source.spell(subscript.clone())).collect();
    let (is_affine, fresh) = (statement.name().starts_with("affine."), &source.fresh);
    slips(&old, |slip| match slip {
        Slip::Next(k) if is_affine && old[k].parse::<i64>().is_err() => {
            vec![source.append(all[k].end - 1, " + 1")]
        }
        Slip::Next(k) => moved(source, statement, all[k].clone(), 1, "index"),
        Slip::Zero(k) if is_affine => vec![source.replace(all[k].clone(), "0")],
        Slip::Zero(k) => vec![
            source.before(statement, &[format!("{fresh} = arith.constant 0 : index")]),
            source.replace(all[k].clone(), fresh),
        ],
        Slip::Transposed(k) => vec![
            source.replace(all[k].clone(), old[k + 1]),
            source.replace(all[k + 1].clone(), old[k]),
        ],
    })
}

/// Each slip that changes the subscripts `old`, as `edit` makes it.
fn slips(old: &[&str], edit: impl Fn(Slip) -> Vec<Edit>) -> Vec<Candidate> {
    let draft = |slug: String, what: String, slip| Candidate::new(slug, what, edit(slip));
    let mut drafts = Vec::new();
    for (number, &subscript) in old.iter().enumerate() {
        let (slug, which) = match old.len() {
            1 => ("index".into(), "the subscript".into()),
            _ => (format!("index{number}"), format!("subscript {number}")),
        };
        let what = format!("{which} is one more");
        drafts.push(draft(format!("{slug}-plus-1"), what, Slip::Next(number)));
        if !matches!(subscript, "0" | "%c0") {
            let what = format!("{which} is always 0");
            drafts.push(draft(format!("{slug}-to-0"), what, Slip::Zero(number)));
        }
    }
    if matches!(old, [.., first, second] if first != second) {
        let what = "the last two subscripts trade places".into();
        drafts.push(draft("transposed".into(), what, Slip::Transposed(old.len() - 2)));
    }
    drafts
}

/// The results of an affine map after `slip`.
fn slipped(old: &[&str], slip: Slip) -> Vec<String> {
    let mut new: Vec<String> = old.iter().map(|&result| result.into()).collect();
    match slip {
        Slip::Next(k) => new[k] += " + 1",
        Slip::Zero(k) => new[k] = "0".into(),
        Slip::Transposed(k) => new.swap(k, k + 1),
    }
    new
}

/// Adds `step` to the lower bound of a counted loop, or to the upper if `bound` is 1.
fn moved_bound(
    source: &SourceText,
    statement: &Statement,
    bound: usize,
    step: i64,
) -> Option<Vec<Edit>> {
    match (statement.name(), source.is_generic(statement)) {
        ("affine.for", true) => {
            let keys = [["lowerBoundMap", "lower_bound"], ["upperBoundMap", "upper_bound"]][bound];
            let map = keys.into_iter().find_map(|key| source.map(statement, key))?;
            let sign = if step < 0 { '-' } else { '+' };
            let results = map.results.iter().map(|old| format!("{old} {sign} {}", step.abs()));
            Some(vec![map.with(source, &results.collect::<Vec<_>>())])
        }
        ("scf.for", true) => {
            let at = statement.operands.get(bound)?.token;
            let ty = *source.operand_types(statement)?.first()?;
            Some(moved(source, statement, at..at + 1, step, ty))
        }
        _ => {
            let (bounds, ty) = range(source, statement)?;
            Some(moved(source, statement, bounds[bound].clone(), step, ty))
        }
    }
}

/// The tokens of a counted loop's two bounds, and their type.
fn range<'a>(
    source: &SourceText<'a>,
    statement: &Statement,
) -> Option<([Range<usize>; 2], &'a str)> {
    let head = source.head(statement);
    if !matches!(source.token(statement.name_at), "affine.for" | "scf.for") {
        return None;
    }
    let equals = source.find(head.clone(), &["="])?;
    let to = source.find(equals..head.end, &["to"])?;
    let end = source.find(to..head.end, &["step", "iter_args", "{"])?;
    let colon = source.find(end..head.end, &[":", "{"]).filter(|&it| source.token(it) == ":");
    Some(([equals + 1..to, to + 1..end], colon.map_or("index", |it| source.token(it + 1))))
}

/// Adds `step` to `tokens`, which are a number, a value or an applied affine map.
fn moved(
    source: &SourceText,
    statement: &Statement,
    tokens: Range<usize>,
    step: i64,
    ty: &str,
) -> Vec<Edit> {
    let (old, fresh) = (source.spell(tokens.clone()), &source.fresh);
    if let Ok(number) = old.parse::<i64>() {
        return vec![source.replace(tokens, number.wrapping_add(step).to_string())];
    }
    let mut lines = vec![format!("{fresh}_0 = arith.constant {step} : {ty}")];
    let value = match source.token(tokens.start) {
        first if first.starts_with('%') => old.to_owned(),
        first => {
            let apply = if matches!(first, "min" | "max") { "" } else { "apply " };
            lines.push(format!("{fresh}_1 = affine.{apply}{old}"));
            format!("{fresh}_1")
        }
    };
    lines.push(format!("{fresh} = arith.addi {value}, {fresh}_0 : {ty}"));
    vec![source.before(statement, &lines), source.replace(tokens, fresh)]
}
