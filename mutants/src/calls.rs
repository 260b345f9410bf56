//! Suites, and their calls as a campaign writes them: patterns of inputs, and pairs of files.

use std::fmt;
use std::path::{Path, PathBuf};

use allo_sim_driver::{CallFiles, Input};
use allo_sim_ir::{Code, Diagnostic};
use glob::{MatchOptions, Pattern};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub(crate) const FORM: &str =
    r#"write `calls = ["calls/*.in.npz"]`, or `calls = [{ input = "a.npz", expect = "b.npz" }]`"#;
pub(crate) const RELATIVE: &str = "give a path from the campaign file's folder";

#[derive(Clone)]
pub(crate) struct Suite {
    pub(crate) name: String,
    pub(crate) calls: Vec<CallFiles>,
}

/// The value of `calls`: a pattern, a pair of files, or a list of those.
#[derive(Clone)]
pub(crate) struct Calls(Vec<CallSpec>);

#[derive(Clone)]
enum CallSpec {
    /// A pattern of inputs, each of which has its expected values beside it.
    Pattern(String),
    Pair(FilePair),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct FilePair {
    input: Option<String>,
    expect: Option<String>,
}

struct CallsVisitor;

impl Suite {
    /// The arguments and the expected values of each call.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.calls.iter().flat_map(CallFiles::inputs)
    }

    pub(crate) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Input> {
        self.calls.iter_mut().flat_map(|call| call.input.iter_mut().chain(&mut call.expect))
    }
}

impl Calls {
    /// Finds the files in `folder`. The calls of one pattern are in the order of their names.
    pub(crate) fn find(&self, folder: &Path) -> Result<Vec<CallFiles>, Box<Diagnostic>> {
        let mut calls = Vec::new();
        let mut add = |input: Option<PathBuf>, expect: Option<PathBuf>| {
            let (input, expect) = (input.map(Input::File), expect.map(Input::File));
            calls.push(CallFiles { input, expect, output: None });
        };
        for spec in &self.0 {
            match spec {
                CallSpec::Pair(FilePair { input, expect }) => {
                    let path = |name: &String| folder.join(name);
                    add(input.as_ref().map(path), expect.as_ref().map(path));
                }
                CallSpec::Pattern(pattern) => {
                    let unmatched = |why| Diagnostic::error(Code::BadCampaign, why, RELATIVE);
                    for input in expand(folder, pattern).map_err(unmatched)? {
                        let expect = expected_of(&input).ok_or_else(|| unpaired(&input))?;
                        add(Some(input), Some(expect));
                    }
                }
            }
        }
        Ok(calls)
    }
}

impl<'de> Deserialize<'de> for Calls {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(CallsVisitor)
    }
}

impl<'de> Visitor<'de> for CallsVisitor {
    type Value = Calls;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(r#"a call such as "calls/*.in.npz" or { input = "a.npz", expect = "b.npz" }"#)
    }

    fn visit_str<E: Error>(self, pattern: &str) -> Result<Calls, E> {
        Ok(Calls(vec![CallSpec::Pattern(pattern.into())]))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Calls, A::Error> {
        Ok(Calls(vec![CallSpec::Pair(FilePair::deserialize(MapAccessDeserializer::new(map))?)]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Calls, A::Error> {
        let mut specs = Vec::new();
        while let Some(Calls(more)) = list.next_element()? {
            specs.extend(more);
        }
        if specs.is_empty() { Err(A::Error::invalid_length(0, &self)) } else { Ok(Calls(specs)) }
    }
}

/// The files that match, of which there must be some. Numbers in their names are in order.
pub(crate) fn expand(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, String> {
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
pub(crate) fn expected_of(input: &Path) -> Option<PathBuf> {
    let name = input.file_name()?.to_str()?;
    let is_word = |&(at, _): &(usize, &str)| {
        !name[..at].ends_with(char::is_alphabetic)
            && !name[at + 2..].starts_with(char::is_alphabetic)
    };
    let (at, _) = name.rmatch_indices("in").find(is_word)?;
    Some(input.with_file_name(format!("{}out{}", &name[..at], &name[at + 2..])))
        .filter(|it| it.is_file())
}

fn unpaired(input: &Path) -> Diagnostic {
    Diagnostic::error(
        Code::BadCampaign,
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
