//! What the identifiers of every target share.

const LONGEST: usize = 80;

/// The ASCII words of `hint` joined by `_`, starting with a letter. A long one keeps its end.
pub(crate) fn stem(hint: &str) -> String {
    let words = hint.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let mut name = words.collect::<Vec<_>>().join("_");
    if name.len() > LONGEST {
        name = name[name.len() - LONGEST..].trim_start_matches('_').into();
    }
    if !name.starts_with(|it: char| it.is_ascii_alphabetic()) {
        name.insert(0, 'n');
    }
    name
}
