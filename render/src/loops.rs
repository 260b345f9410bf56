//! The table of loops, with each one's II and depth, and what limits it.

use allo_sim_driver::LoopSchedule;
use allo_sim_ir::arrays_of;

use crate::table::Align::{Left, Right};
use crate::table::render;

const ROWS: usize = 40;

/// Loops that fare alike in the units of one array share a row. An empty line follows the table.
pub(crate) fn table(loops: &[LoopSchedule]) -> String {
    let mut groups: Vec<(&LoopSchedule, usize)> = Vec::new();
    let mut left_out = 0;
    for it in loops {
        match groups.iter().position(|(first, _)| are_alike(first, it)) {
            Some(group) => groups[group].1 += 1,
            None if groups.len() < ROWS => groups.push((it, 0)),
            None => left_out += 1,
        }
    }
    if groups.is_empty() {
        return String::new();
    }
    let columns = [
        ("unit", Left),
        ("loop", Left),
        ("line", Right),
        ("II", Right),
        ("depth", Right),
        ("limited by", Left),
    ];
    render(columns, groups.into_iter().map(row), left_out)
}

fn row((it, others): (&LoopSchedule, usize)) -> [String; 6] {
    let number = |value: Option<u32>| value.map_or("-".into(), |value| value.to_string());
    let unit = if others == 0 { it.unit.clone() } else { format!("{} and {others} more", it.unit) };
    let name = match it.unrolled {
        1 => it.name.clone(),
        copies => format!("{} (unrolled by {copies})", it.name),
    };
    let limit = match (&it.limit, it.ii, it.requested_ii) {
        (Some(limit), None, _) => format!("not pipelined: {limit}"),
        (Some(limit), ..) => limit.clone(),
        (None, _, Some(2..)) => "the II that was asked for".into(),
        (None, ..) => String::new(),
    };
    [unit, name, it.position.line.to_string(), number(it.ii), number(it.depth), limit]
}

fn are_alike(a: &LoopSchedule, b: &LoopSchedule) -> bool {
    a.unit != b.unit
        && (kernel(&a.unit), &a.name, a.unrolled, a.ii, a.depth)
            == (kernel(&b.unit), &b.name, b.unrolled, b.ii, b.depth)
}

fn kernel(unit: &str) -> &str {
    arrays_of(unit).last().unwrap_or(unit)
}
