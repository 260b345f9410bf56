//! Pieces of messages.

/// The repair for any text that Allo cannot have printed.
pub(crate) const REPRINT: &str =
    "save the IR as Allo prints it: `open(\"design.ir\", \"w\").write(str(s.module))`";

/// The author's text in backquotes, cut short if it is long, with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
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
