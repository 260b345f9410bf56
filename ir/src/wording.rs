//! Pieces of messages.

use std::fmt::Display;

/// How many names a message lists before it counts the rest.
const SHOWN: usize = 8;

/// The author's text in backquotes, cut short if it is long, with control characters escaped.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 100;
    let mut quoted = String::from("`");
    for (index, character) in text.chars().take(LONGEST + 1).enumerate() {
        match character {
            _ if index == LONGEST => quoted.push_str("..."),
            '"' | '\'' | '\\' => quoted.push(character),
            _ => quoted.extend(character.escape_debug()),
        }
    }
    quoted + "`"
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (name.len() / 3).clamp(1, 3);
    let close = candidates
        .into_iter()
        .filter(|it| it.len().abs_diff(name.len()) <= allowed && it.len() < 256);
    let scored = close.map(|candidate| (strsim::osa_distance(name, candidate), candidate));
    scored.filter(|&(distance, _)| distance <= allowed).min().map(|(_, candidate)| candidate)
}

/// Offers the one of `known` that `given` is most likely a slip for, or else lists the first few.
/// `plural` says what they are.
pub fn suggest(given: &str, known: &[&str], plural: &str) -> String {
    let other_case = known.iter().copied().find(|name| name.eq_ignore_ascii_case(given));
    match other_case.or_else(|| nearest(given, known.iter().copied())) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => format!("remove it: there are no {plural}"),
        None if known.len() <= SHOWN => format!("the {plural} are: {}", known.join(", ")),
        None => {
            let (first, more) = (known[..SHOWN].join(", "), known.len() - SHOWN);
            format!("the {plural} are: {first} and {more} more")
        }
    }
}

/// The first few names in backquotes, as in "`a`, `b` and 7 more".
pub fn listed(names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<_> = names.by_ref().take(SHOWN).map(|it| quote(&it.to_string())).collect();
    let more = names.count();
    shown.extend((more > 0).then(|| format!("{more} more")));
    match &shown[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => shown.concat(),
    }
}

/// Such as "1 call" and "12,000 tokens".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A number with commas between the thousands.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub(crate) fn loop_name(info: &crate::LoopInfo) -> String {
    info.name.as_deref().map_or("a loop".into(), |name| format!("loop {}", quote(name)))
}
