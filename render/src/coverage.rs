//! Coverage as an LCOV tracefile, and as a few lines of a summary.

use std::fmt::Write;

use allo_sim_driver::{Coverage, CoverageReport, Tally};
use allo_sim_ir::{counted, grouped, listed};

use crate::text::one_line;

/// In the format that `geninfo(1)` describes.
pub fn lcov(coverage: &Coverage) -> String {
    let mut text = String::new();
    for (file, lines) in &coverage.0 {
        _ = writeln!(text, "TN:\nSF:{}", one_line(file));
        for (number, line) in lines {
            for (block, branch) in line.branches.iter().enumerate() {
                let is_reached = branch.taken.iter().any(|&count| count > 0);
                for (arm, count) in branch.taken.iter().enumerate() {
                    let taken = if is_reached { count.to_string() } else { "-".into() };
                    _ = writeln!(text, "BRDA:{number},{block},{arm},{taken}");
                }
            }
        }
        let Tally { hit, found } = Tally::of_branches(lines.values());
        _ = writeln!(text, "BRF:{found}\nBRH:{hit}");
        for (number, line) in lines {
            _ = writeln!(text, "DA:{number},{}", line.count);
        }
        let Tally { hit, found } = Tally::of_lines(lines.values());
        _ = writeln!(text, "LF:{found}\nLH:{hit}\nend_of_record");
    }
    text
}

/// Such as "12 of 14 lines and 3 of 4 branches".
pub fn totals(coverage: &Coverage) -> String {
    let (lines, arms) = (Tally::of_lines(coverage.lines()), Tally::of_branches(coverage.lines()));
    let text = format!("{} of {}", grouped(lines.hit), counted(lines.found, "line"));
    match arms.found {
        0 => text,
        found => format!("{text} and {} of {} branches", grouped(arms.hit), grouped(found)),
    }
}

pub(crate) fn lines(CoverageReport { files, streams, probes }: &CoverageReport) -> Vec<String> {
    let unfilled = streams.iter().filter(|it| it.peak < it.depth).map(|it| it.name.clone());
    let unemptied = streams.iter().filter(|it| !it.emptied).map(|it| it.name.clone());
    let unfailed = probes.iter().filter(|it| it.failed == 0 && !it.streams.is_empty());
    let unfailed = unfailed.map(|it| format!("{}.{}", it.streams[0], it.operation));
    let lists = [
        ("streams that never filled", listed(unfilled)),
        ("streams that never emptied", listed(unemptied)),
        ("probes that never failed", listed(unfailed)),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let mut lines = vec![format!("covered {}", totals(files))];
    lines.extend(lists.map(|(what, names)| format!("{what}: {names}")));
    lines
}
