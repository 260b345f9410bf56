//! A list of calls, as a campaign writes it: patterns of inputs, and pairs of files.

use std::path::{Path, PathBuf};

use allo_sim_driver::CallFiles;
use allo_sim_driver::table::{File, TEXT, Table};
use allo_sim_ir::{Diagnostic, Failure};
use glob::{MatchOptions, Pattern};
use toml_edit::{Item, Value};

use super::CODE;

pub(super) const FORM: &str =
    r#"write `calls = ["calls/*.in.npz"]`, or `calls = [{ input = "a.npz", expect = "b.npz" }]`"#;
pub(crate) const RELATIVE: &str = "give a path from the campaign file's folder";

#[derive(Clone)]
pub(crate) struct Calls(Vec<Entry>);

#[derive(Clone)]
enum Entry {
    /// Of inputs, each of which has its expected values beside it.
    Pattern(String),
    Pair {
        input: Option<String>,
        expect: Option<String>,
    },
}

impl Calls {
    /// What `table` has under `calls`.
    pub(crate) fn read(file: &File, table: &Table) -> Result<Option<Self>, Failure> {
        let Some(item) = table.item("calls") else { return Ok(None) };
        let wrong = || table.error("calls", "`calls` is not a list of calls", FORM);
        let pair = |table: Table| {
            let table = table.only(&["input", "expect"])?;
            Ok(Entry::Pair { input: table.get("input", TEXT)?, expect: table.get("expect", TEXT)? })
        };
        let entry = |value: &Value| match value {
            Value::String(pattern) => Ok(Entry::Pattern(pattern.value().clone())),
            Value::InlineTable(_) => pair(Table::new(file, "calls", &Item::Value(value.clone()))?),
            _ => Err(wrong()),
        };
        let entries: Result<Vec<Entry>, Failure> = match item {
            Item::Value(Value::Array(values)) => values.iter().map(entry).collect(),
            Item::Value(value) => entry(value).map(|it| vec![it]),
            _ => Table::list(file, "calls", item)?.into_iter().map(pair).collect(),
        };
        Some(entries?).filter(|it| !it.is_empty()).map(|it| Some(Self(it))).ok_or_else(wrong)
    }

    /// The files in `folder`. Those of one pattern are in the order of their names.
    pub(crate) fn find(&self, folder: &Path) -> Result<Vec<CallFiles>, Box<Diagnostic>> {
        let mut calls = Vec::new();
        let mut add = |input, expect| calls.push(CallFiles { input, expect, output: None });
        for entry in &self.0 {
            match entry {
                Entry::Pair { input, expect } => {
                    let [input, expect] = [input, expect].map(|it| Some(folder.join(it.as_ref()?)));
                    add(input, expect);
                }
                Entry::Pattern(pattern) => {
                    let inputs = expand(folder, pattern);
                    for input in inputs.map_err(|it| Diagnostic::error(CODE, it, RELATIVE))? {
                        let expect = expected_of(&input).ok_or_else(|| alone(&input))?;
                        add(Some(input), Some(expect));
                    }
                }
            }
        }
        Ok(calls)
    }
}

/// The files that match, of which there must be some. Numbers in their names are in order.
pub(super) fn expand(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, String> {
    let literal = folder.join(pattern);
    if literal.is_file() {
        return Ok(vec![literal]);
    }
    let whole = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let paths = glob::glob_with(&whole.to_string_lossy(), options);
    let paths = paths.map_err(|error| format!("`{pattern}` is no pattern: {}", error.msg))?;
    let mut paths: Vec<PathBuf> = paths.flatten().filter(|path| path.is_file()).collect();
    paths.sort_by_cached_key(|path| natural(&path.to_string_lossy()));
    if paths.is_empty() { Err(format!("no file matches `{pattern}`")) } else { Ok(paths) }
}

/// The file beside `input` that has `out` for the last word `in` of its name, if there is one.
pub(super) fn expected_of(input: &Path) -> Option<PathBuf> {
    let name = input.file_name()?.to_str()?;
    let is_word = |&(at, _): &(usize, &str)| {
        !name[..at].ends_with(char::is_alphabetic)
            && !name[at + 2..].starts_with(char::is_alphabetic)
    };
    let (at, _) = name.rmatch_indices("in").find(is_word)?;
    Some(input.with_file_name(format!("{}out{}", &name[..at], &name[at + 2..])))
        .filter(|it| it.is_file())
}

fn alone(input: &Path) -> Diagnostic {
    Diagnostic::error(
        CODE,
        format!("{} has no expected values beside it", input.display()),
        r#"name the two as in `x.in.npz` and `x.out.npz`, or write `{ input = "…", expect = "…" }`"#,
    )
}

/// A key by which `in10` comes after `in9`. Calls may share state, so their order matters.
fn natural(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| {
        let zeros = if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
        [&vec![b'0'; zeros], run].concat()
    };
    runs.flat_map(padded).collect()
}
