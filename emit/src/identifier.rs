//! What the identifiers of every target share.

use allo_sim_ir::{Design, Port};

const LONGEST: usize = 80;

/// Each argument and result, with its key.
pub(crate) fn keyed(design: &Design) -> impl Iterator<Item = (String, Port)> {
    let keys = |prefix: &'static str| (0..).map(move |place| format!("{prefix}{place}"));
    let arguments = keys("arg").zip(design.arguments.iter().copied());
    arguments.chain(keys("ret").zip(design.results.iter().copied()))
}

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
