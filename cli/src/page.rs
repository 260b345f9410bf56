//! `--report`: reports as one HTML page that needs nothing else.
//!
//! The page is the files in `page/` and one JSON value. Nothing of the user's is anywhere but in
//! that value, and the scripts make only text of it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use allo_sim_driver::{Report, Verdict};
use allo_sim_host::files::write_whole;
use allo_sim_ir::Failure;
use allo_sim_mutants::Results;
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde_json::{Map, Value, json};

use crate::output::{escape_controls, write_report};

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
    include_str!("page/campaign.js"),
    include_str!("page/main.js"),
);

/// The lines of IR that are shown on each side of a diagnostic's own.
const CONTEXT: u64 = 2;
/// A line may hold megabytes of constants.
const LINE_CHARACTERS: usize = 400;

#[derive(Args)]
pub(crate) struct ReportFlag {
    /// Also write the report as a page that needs no other file
    #[arg(long, value_name = "FILE.html", value_parser = PathBufValueParser::new().try_map(html), help_heading = "Reports")]
    pub(crate) report: Option<PathBuf>,
}

/// The pages of a command that takes designs. Each is written when its last design is done.
#[derive(Default)]
pub(crate) struct Pages {
    command: &'static str,
    /// The page of each design that is still to come, the next one last.
    pending: Vec<PathBuf>,
    designs: BTreeMap<PathBuf, (Verdict, Vec<Value>)>,
}

impl Pages {
    /// `paths` has one for each design, or none.
    pub(crate) fn new(command: &'static str, mut paths: Vec<PathBuf>) -> Self {
        paths.reverse();
        Self { command, pending: paths, designs: BTreeMap::new() }
    }

    /// Those that are still to be written, each once.
    pub(crate) fn outputs(&self) -> BTreeSet<PathBuf> {
        self.pending.iter().cloned().collect()
    }

    /// Takes the next design's report, and adds to it what became of its page.
    pub(crate) fn add(&mut self, report: &mut Report) {
        let Some(path) = self.pending.pop() else { return };
        let (verdict, designs) = self.designs.entry(path.clone()).or_default();
        *verdict = verdict.worse(report.verdict);
        designs.push(with_source(report.to_json_with_figures(), &report.text));
        if !self.pending.contains(&path) {
            let page = render(self.command, *verdict, std::mem::take(designs));
            write_report(report, &path, Ok(page));
        }
    }

    /// For a command that could not start.
    pub(crate) fn refuse(&self, failure: Failure) -> Report {
        let mut report = Report::failed(failure);
        let page = render(self.command, report.verdict, vec![report.to_json()]);
        self.outputs().iter().for_each(|path| write_unchecked(&mut report, path, &page));
        report
    }
}

pub(crate) fn write_campaign(path: &Path, results: &mut Results) {
    let campaign = with_source(results.to_json(), &results.report.text);
    let page = render("mutate", results.report.verdict, vec![campaign]);
    match results.header {
        Some(_) => write_report(&mut results.report, path, Ok(page)),
        None => write_unchecked(&mut results.report, path, &page),
    }
}

fn render(command: &str, verdict: Verdict, designs: Vec<Value>) -> String {
    let mut data = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "command": command,
        "verdict": verdict.name(),
    });
    data["designs"] = designs.into();
    // With no `<`, nothing can end the script element or open a comment in it.
    let data = escape_controls(&data.to_string()).replace('<', r"\u003c");
    let data = data.replace('\u{2028}', r"\u2028").replace('\u{2029}', r"\u2029");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    PAGE.replacen("{style}", STYLE, 1).replacen("{script}", SCRIPT, 1).replacen("{data}", &data, 1)
}

/// Adds the lines of `text` that `design` refers to, by number.
fn with_source(mut design: Value, text: &str) -> Value {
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

/// `path` is not known to be none of the command's inputs, so only an earlier page is replaced.
fn write_unchecked(report: &mut Report, path: &Path, page: &str) {
    let opening = PAGE.split_inclusive('\n').take(2).collect::<String>();
    let mut found = vec![0; opening.len()];
    let read = |found| std::fs::File::open(path).and_then(|mut file| file.read_exact(found));
    let is_page = path.is_file() && read(&mut found).is_ok() && found == opening.as_bytes();
    // The command has failed already, perhaps because this path cannot be written.
    if (is_page || !path.exists()) && write_whole(path, page.as_bytes()).is_ok() {
        report.written.push(path.display().to_string());
    }
}

/// A forgotten value would otherwise make a page of the design that follows the flag.
fn html(path: PathBuf) -> Result<PathBuf, &'static str> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("html" | "htm") => Ok(path),
        _ => Err("the name of a page ends in .html"),
    }
}
