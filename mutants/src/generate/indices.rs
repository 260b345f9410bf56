//! Faults in counting: the bounds of loops, and subscripts.

use std::ops::Range;

use super::source::{Source, Statement};
use super::{Context, Draft};
use crate::mutant::{Change, Edit};

pub(super) fn bounds(context: &Context, statement: &Statement) -> Vec<Draft> {
    let source = &context.source;
    let Some(([lower, upper], ty)) = range(source, statement) else { return Vec::new() };
    let changes = [
        ("starts-late", "the loop skips its first count", lower, 1),
        ("ends-early", "the loop's upper bound is one less", upper.clone(), -1),
        ("ends-late", "the loop's upper bound is one more", upper, 1),
    ];
    let draft = |(slug, what, bound, step)| {
        Draft::new(slug, what, Change::Edits(moved(source, statement, bound, step, ty)))
    };
    changes.map(draft).into()
}

pub(super) fn subscripts(context: &Context, statement: &Statement) -> Vec<Draft> {
    let source = &context.source;
    let array = statement.loaded().or(statement.stored());
    let Some(open) = array.map(|it| it.token + 1).filter(|&it| source.token(it) == "[") else {
        return Vec::new();
    };
    let (all, mut drafts) = (source.items(open), Vec::new());
    let is_affine = statement.name().starts_with("affine.");
    for (number, subscript) in (0..).zip(&all) {
        let (old, fresh) = (source.spell(subscript.clone()), &source.fresh);
        let (slug, which) = match all.len() {
            1 => ("index".into(), "the subscript".into()),
            _ => (format!("index{number}"), format!("subscript {number}")),
        };
        let next = match is_affine && old.parse::<i64>().is_err() {
            true => vec![source.append(subscript.end - 1, " + 1")],
            false => moved(source, statement, subscript.clone(), 1, "index"),
        };
        let what = format!("{which} is one more");
        drafts.push(Draft::new(format!("{slug}-plus-1"), what, Change::Edits(next)));
        let zero = match is_affine {
            true => vec![source.replace(subscript.clone(), "0")],
            false => vec![
                source.before(statement, &[format!("{fresh} = arith.constant 0 : index")]),
                source.replace(subscript.clone(), fresh),
            ],
        };
        if !matches!(old, "0" | "%c0") {
            let what = format!("{which} is always 0");
            drafts.push(Draft::new(format!("{slug}-to-0"), what, Change::Edits(zero)));
        }
    }
    if let [.., first, second] = &all[..] {
        let [a, b] = [first, second].map(|it| source.spell(it.clone()));
        let edits = [source.replace(first.clone(), b), source.replace(second.clone(), a)];
        let what = "the last two subscripts trade places";
        drafts.extend((a != b).then(|| Draft::new("transposed", what, edits)));
    }
    drafts
}

/// The tokens of a counted loop's two bounds, and their type.
fn range<'a>(source: &Source<'a>, statement: &Statement) -> Option<([Range<usize>; 2], &'a str)> {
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
    source: &Source,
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
