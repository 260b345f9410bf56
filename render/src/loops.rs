//! The table of loops, the costly ones first, and the table of what each unit takes of a device.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use allo_sim_driver::{LoopSchedule, UnitResources};
use allo_sim_ir::{SourceLocation, SourceMap, arrays_of, grouped};

use crate::table::Align::{Left, Right};
use crate::table::render;
use crate::text::one_line;

const ROWS: usize = 40;
/// The most characters of a line of source that a row has.
const STATEMENT: usize = 40;

/// Items that fare alike in the units of one array, each group as its first and the number of the others.
struct Groups<'a, T> {
    shown: Vec<(&'a T, usize)>,
    left_out: usize,
}

/// An empty line follows the table.
pub(crate) fn table(loops: &[LoopSchedule], locations: &SourceMap) -> String {
    let Some(first) = loops.first() else { return String::new() };
    let mut sorted: Vec<&LoopSchedule> = loops.iter().collect();
    sorted.sort_by_key(|it| Reverse(it.cycles));
    let Groups { shown, left_out } = Groups::of(
        sorted,
        |it| &it.unit,
        |a, b| {
            (&a.name, &a.trips, a.unrolled, a.ii, a.depth)
                == (&b.name, &b.trips, b.unrolled, b.ii, b.depth)
        },
    );
    let columns = [
        ("unit", Left),
        ("loop", Left),
        (if locations.is_empty() { "" } else { "source" }, Left),
        (if locations.is_empty() { "line" } else { "IR line" }, Right),
        ("runs", Right),
        ("trips", Right),
        ("II", Right),
        ("depth", Right),
        (if first.measured { "cycles" } else { "least cycles" }, Right),
        ("share", Right),
        ("limited by", Left),
    ];
    render(columns, shown.into_iter().map(|group| loop_row(group, locations)), left_out)
}

/// A unit that takes nothing has no row.
pub(crate) fn resources(units: &[UnitResources]) -> String {
    let counts = |it: &UnitResources| UnitResources { unit: String::new(), ..it.clone() };
    let mut costly: Vec<_> =
        units.iter().filter(|it| counts(it) != UnitResources::default()).collect();
    if costly.is_empty() {
        return String::new();
    }
    let total = (costly.len() > 1).then(|| total(units));
    costly.sort_by_key(|it| {
        let operators = it.multipliers + it.dividers + it.float_cores.values().sum::<u64>();
        Reverse((operators, it.ram_bits + it.fifo_bits))
    });
    let Groups { shown, left_out } =
        Groups::of(costly, |it| &it.unit, |a, b| counts(a) == counts(b));
    let columns = [
        ("unit", Left),
        ("multipliers", Right),
        ("dividers", Right),
        ("RAM bits", Right),
        ("FIFO bits", Right),
        ("float cores", Left),
    ];
    let rows = shown.into_iter().chain(total.iter().map(|it| (it, 0)));
    render(columns, rows.map(resource_row), left_out)
}

impl<'a, T> Groups<'a, T> {
    /// A group has at most one item of each `unit`.
    fn of(items: Vec<&'a T>, unit: fn(&T) -> &str, are_alike: impl Fn(&T, &T) -> bool) -> Self {
        let mut groups = Self { shown: Vec::new(), left_out: 0 };
        let mut members = BTreeSet::new();
        for item in items {
            let fits = |group: &usize| {
                let first = groups.shown[*group].0;
                are_siblings(unit(first), unit(item))
                    && are_alike(first, item)
                    && !members.contains(&(*group, unit(item)))
            };
            match (0..groups.shown.len()).find(fits) {
                Some(group) => {
                    groups.shown[group].1 += 1;
                    members.insert((group, unit(item)));
                }
                None if groups.shown.len() < ROWS => groups.shown.push((item, 0)),
                None => groups.left_out += 1,
            }
        }
        groups
    }
}

fn loop_row((it, others): (&LoopSchedule, usize), locations: &SourceMap) -> [String; 11] {
    let stages = |value: Option<u32>| value.map_or("-".into(), |value| value.to_string());
    let count = |value: Option<u64>| value.map_or("?".into(), grouped);
    let mut name = it.nest.iter().flat_map(|outer| [outer, ", "]).collect::<String>() + &it.name;
    if it.unrolled > 1 {
        name += &format!(" (unrolled by {})", it.unrolled);
    }
    let trips = match &it.trips {
        Some(mean) if mean.is_f64() => mean.to_string(),
        trips => count(trips.as_ref().and_then(serde_json::Number::as_u64)),
    };
    let limit = match (&it.limit, it.ii, it.requested_ii) {
        (Some(limit), None, _) => format!("not pipelined: {limit}"),
        (Some(limit), ..) => limit.clone(),
        (None, _, Some(2..)) => "the II that was asked for".into(),
        (None, ..) => String::new(),
    };
    [
        units(&it.unit, others),
        name,
        locations.get(it.position).map(source_cell).unwrap_or_default(),
        it.position.line.to_string(),
        count(it.runs),
        trips,
        stages(it.ii),
        stages(it.depth),
        count(it.cycles),
        it.share.map_or("?".into(), |share| format!("{:.0}%", 100.0 * share)),
        limit,
    ]
}

fn source_cell(location: &SourceLocation) -> String {
    let statement = location.statement().unwrap_or_default();
    let shown = match statement.char_indices().nth(STATEMENT) {
        Some((end, _)) => format!("{}…", &statement[..end]),
        None => statement.into(),
    };
    one_line(format!("{}:{} {shown}", location.file_name(), location.line).trim_end())
}

fn resource_row((it, others): (&UnitResources, usize)) -> [String; 6] {
    let cores: Vec<String> =
        it.float_cores.iter().map(|(name, count)| format!("{count} {name}")).collect();
    let [multipliers, dividers, ram, fifos] =
        [it.multipliers, it.dividers, it.ram_bits, it.fifo_bits].map(grouped);
    let each = if others > 0 { ", each" } else { "" };
    [units(&it.unit, others) + each, multipliers, dividers, ram, fifos, cores.join(", ")]
}

fn total(units: &[UnitResources]) -> UnitResources {
    let mut total = UnitResources { unit: "in all".into(), ..UnitResources::default() };
    for it in units {
        total.multipliers += it.multipliers;
        total.dividers += it.dividers;
        total.ram_bits += it.ram_bits;
        total.fifo_bits += it.fifo_bits;
        for (name, count) in &it.float_cores {
            *total.float_cores.entry(name.clone()).or_default() += count;
        }
    }
    total
}

fn units(first: &str, others: usize) -> String {
    if others == 0 { first.into() } else { format!("{first} and {others} more") }
}

/// True for two units of one array.
fn are_siblings(a: &str, b: &str) -> bool {
    a != b && arrays_of(a).last().unwrap_or(a) == arrays_of(b).last().unwrap_or(b)
}
