//! The repair for a name that is not known.

/// Offers the one of `known` that `given` is most likely a slip for, or else lists the first few.
/// `plural` says what they are.
pub(crate) fn suggest(given: &str, known: &[&str], plural: &str) -> String {
    const SHOWN: usize = 8;
    let other_case = known.iter().copied().find(|name| name.eq_ignore_ascii_case(given));
    match other_case.or_else(|| allo_sim_ir::nearest(given, known.iter().copied())) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => format!("remove it: there are no {plural}"),
        None if known.len() <= SHOWN => format!("the {plural} are: {}", known.join(", ")),
        None => {
            let (first, more) = (known[..SHOWN].join(", "), known.len() - SHOWN);
            format!("the {plural} are: {first} and {more} more")
        }
    }
}
