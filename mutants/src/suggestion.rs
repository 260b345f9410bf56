//! The test that a search found for a survivor, and its files.
//!
//! A record holds the text of the files, so that a merge can write the suggestions of shards that ran elsewhere.
//!
//! A test of several calls has `.0`, `.1` and so on in its names. A file that holds something else
//! is kept, and the test gets another name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use allo_sim_driver::{Distinction, Report, ValueRange};
use allo_sim_host::files::{display_name, write_folder};
use allo_sim_ir::{Code, Failure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Results, StageResult};

/// How to search.
#[derive(Clone, Default)]
pub struct SuggestOptions {
    pub ranges: Vec<ValueRange>,
    /// The runs for each survivor, in place of the default budget.
    pub runs: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Suggestion {
    pub runs: u64,
    /// The runs that the design itself failed, or that ran out of steps.
    pub wasted: u64,
    /// How the test catches the mutant, if one was found.
    pub how: Option<StageResult>,
    /// Why no search could be made.
    pub failure: Option<String>,
    calls: Vec<TestCall>,
    /// The input and the expected values of each call, once they are written.
    #[serde(skip)]
    pub files: Vec<[String; 2]>,
    /// The table that adds those to the campaign.
    #[serde(skip)]
    pub suite: Option<String>,
}

/// The texts of two JSON files.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct TestCall {
    input: String,
    expect: String,
}

impl Suggestion {
    pub(crate) fn of(searched: Result<Distinction, Box<Report>>) -> Self {
        let Distinction { runs, wasted, code, calls } = match searched {
            Ok(distinction) => distinction,
            Err(report) => {
                let failure = report.findings.last().map(|it| it.diagnostic.message.clone());
                return Self { failure, ..Self::default() };
            }
        };
        let how = code.map(|code| match code {
            Code::Mismatch => StageResult::Mismatch,
            Code::Deadlock => StageResult::Deadlock,
            Code::Livelock => StageResult::Livelock,
            _ => StageResult::Fault,
        });
        let calls = calls.into_iter().map(|(input, expect)| TestCall { input, expect }).collect();
        Self { runs, wasted, how, calls, ..Self::default() }
    }

    /// The form that a report has, which names the files and leaves out their text.
    pub(crate) fn to_json(&self) -> Value {
        let Self { runs, wasted, how, failure, files, suite, .. } = self;
        let calls = Value::from_iter(
            files.iter().map(|[input, expect]| json!({"input": input, "expect": expect})),
        );
        json!({"runs": runs, "wasted": wasted, "how": how, "failure": failure, "calls": calls, "suite": suite})
    }
}

impl Results {
    /// Writes each suggested test in `folder`, under the name of its mutant. A file that holds something else
    /// may be a test that the campaign has taken up, so it is kept, and the new one gets another name.
    pub fn write_suggestions(&mut self, folder: &Path) -> Result<(), Failure> {
        let Some(header) = &self.header else { return Ok(()) };
        let base = Path::new(&header.campaign).parent().unwrap_or(Path::new(""));
        let (mut all, mut taken) = (Vec::new(), BTreeSet::from_iter(header.stages.iter().cloned()));
        for mutant in &mut self.mutants {
            let Some(suggestion) = mutant.suggestion.as_mut().filter(|it| it.how.is_some()) else {
                continue;
            };
            let word =
                mutant.name.replace(|c: char| !c.is_alphanumeric() && !"_-.".contains(c), "_");
            let word = word.trim_start_matches(['.', '-']);
            let names = (1..).map(|k| if k == 1 { word.into() } else { format!("{word}-{k}") });
            let is_free = |(path, text): &(PathBuf, Vec<u8>)| {
                std::fs::read(path).ok().is_none_or(|old| old == *text)
            };
            let (name, files) = names
                .filter(|name| !name.is_empty() && !taken.contains(name))
                .map(|name| (files_of(folder, &name, &suggestion.calls), name))
                .find_map(|(files, name)| files.iter().all(is_free).then_some((name, files)))
                .expect("there are names without end");
            let pairs = files.as_chunks::<2>().0;
            suggestion.files =
                pairs.iter().map(|pair| pair.each_ref().map(|it| display_name(&it.0))).collect();
            suggestion.suite = Some(suite(&name, pairs, base));
            taken.insert(name);
            all.extend(files);
        }
        write_folder(folder, &all, &[])
    }
}

/// The input and then the expected values of each call, with their paths.
fn files_of(folder: &Path, name: &str, calls: &[TestCall]) -> Vec<(PathBuf, Vec<u8>)> {
    let files = calls.iter().enumerate().flat_map(|(index, TestCall { input, expect })| {
        let number = if calls.len() > 1 { format!(".{index}") } else { String::new() };
        [("in", input), ("out", expect)].map(|(part, text)| {
            (folder.join(format!("{name}{number}.{part}.json")), text.clone().into_bytes())
        })
    });
    files.collect()
}

/// A suite of its own starts from fresh state, as the search did. `base` is the campaign's folder.
fn suite(name: &str, pairs: &[[(PathBuf, Vec<u8>); 2]], base: &Path) -> String {
    let absolute =
        |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
    let calls = pairs.iter().map(|[(input, _), _]| {
        let relative =
            pathdiff::diff_paths(absolute(input), absolute(base)).unwrap_or(absolute(input));
        relative.to_string_lossy().into_owned()
    });
    let (name, calls) = (toml::Value::from(name), toml::Value::from(calls.collect::<Vec<_>>()));
    format!("[[suite]]\nname = {name}\ncalls = {calls}\n")
}
