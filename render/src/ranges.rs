//! The range of each variable, from a run that looks for overflow.

use allo_sim_driver::VariableRange;
use allo_sim_ir::grouped;

use crate::table::Align::{Left, Right};
use crate::table::render;

const SHOWN: usize = 40;

pub(crate) fn table(ranges: &[VariableRange]) -> String {
    if ranges.is_empty() {
        return String::new();
    }
    let columns = [
        ("variable", Left),
        ("in", Left),
        ("type", Left),
        ("from", Right),
        ("to", Right),
        ("least type", Left),
        ("overflows", Right),
    ];
    let shown = &ranges[..ranges.len().min(SHOWN)];
    let mut text = render(columns, shown.iter().map(row), ranges.len() - shown.len());
    if shown.iter().any(|it| it.follows_overflow) {
        text.pop();
        text +=
            "  * values that had wrapped went into this range, so it may change once they fit\n\n";
    }
    text
}

fn row(range: &VariableRange) -> [String; 7] {
    let units = match &range.units[..] {
        [first, others @ ..] if !others.is_empty() => format!("{first} and {} more", others.len()),
        units => units.concat(),
    };
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let least = text(&range.least) + if range.follows_overflow { " *" } else { "" };
    let overflows = if range.overflows > 0 { grouped(range.overflows) } else { String::new() };
    let (name, declared) = (range.name.clone(), range.declared.clone());
    [name, units, declared, text(&range.low), text(&range.high), least, overflows]
}
