//! Reports as one HTML page that needs nothing else.
//!
//! The page is the files in `page/` and one JSON value. Nothing of the user's is anywhere but in
//! that value, and the scripts make only text of it.

use std::collections::BTreeSet;

use allo_sim_driver::Verdict;
use serde_json::{Map, Value, json};

use crate::text::escape_controls;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = concat!(include_str!("page/page.css"), include_str!("page/figures.css"));
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/findings.js"),
    include_str!("page/tables.js"),
    include_str!("page/model.js"),
    include_str!("page/place.js"),
    include_str!("page/route.js"),
    include_str!("page/netlist.js"),
    include_str!("page/waits.js"),
    include_str!("page/timeline.js"),
    include_str!("page/sizing.js"),
    include_str!("page/search.js"),
    include_str!("page/coverage.js"),
    include_str!("page/campaign.js"),
    include_str!("page/main.js"),
);

/// The lines of IR that are shown on each side of a diagnostic's own.
const CONTEXT: u64 = 2;
/// A line may hold megabytes of constants.
const LINE_CHARACTERS: usize = 400;

/// The lines with which every page begins.
pub fn opening() -> String {
    PAGE.split_inclusive('\n').take(2).collect()
}

/// Each of `designs` is the JSON of a report, [with its source](with_source).
pub fn render(command: &str, verdict: Verdict, designs: Vec<Value>) -> String {
    let mut data = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "command": command,
        "verdict": verdict,
    });
    data["designs"] = designs.into();
    // With no `<`, nothing can end the script element or open a comment in it.
    let data = escape_controls(&data.to_string()).replace('<', r"\u003c");
    let data = data.replace('\u{2028}', r"\u2028").replace('\u{2029}', r"\u2029");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    PAGE.replacen("{style}", STYLE, 1).replacen("{script}", SCRIPT, 1).replacen("{data}", &data, 1)
}

/// Adds the lines of `text` that `design` refers to, by number.
pub fn with_source(mut design: Value, text: &str) -> Value {
    let (mut near, mut exact) = (BTreeSet::new(), BTreeSet::new());
    gather_lines(&design["diagnostics"], &mut near);
    gather_lines(&design["calls"], &mut near);
    gather_lines(&design, &mut exact);
    let is_wanted = |number: &u64| {
        let around = number.saturating_sub(CONTEXT)..=number + CONTEXT;
        exact.contains(number) || near.range(around).next().is_some()
    };
    let lines = (1..).zip(text.lines()).filter(|(number, _)| is_wanted(number));
    let lines = lines.map(|(number, line)| {
        let line = match line.char_indices().nth(LINE_CHARACTERS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.into(),
        };
        (number.to_string(), line.into())
    });
    design["source"] = lines.collect::<Map<_, _>>().into();
    design
}

fn gather_lines(value: &Value, lines: &mut BTreeSet<u64>) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| gather_lines(it, lines)),
        Value::Object(fields) => {
            lines.extend(fields.get("line").and_then(Value::as_u64));
            fields.values().for_each(|it| gather_lines(it, lines));
        }
        _ => {}
    }
}
