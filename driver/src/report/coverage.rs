//! What the calls executed, and what they never did.

use std::collections::BTreeMap;

use allo_sim_ir::{Position, SourceLocation};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize)]
pub struct CoverageReport {
    pub files: Coverage,
    pub streams: Vec<StreamCoverage>,
    pub probes: Vec<ProbeCoverage>,
}

/// The lines that do work, by file and number. Those of several designs can be added up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage(pub BTreeMap<String, BTreeMap<u32, LineCoverage>>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LineCoverage {
    pub count: u64,
    pub text: Option<String>,
    /// In the order of their columns.
    pub branches: Vec<BranchCoverage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BranchCoverage {
    pub column: u32,
    /// `if`, whose arms are true and false; `loop`, whose arms are the body and the exit; or `switch`.
    pub kind: String,
    /// The count of each arm.
    pub taken: Vec<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StreamCoverage {
    pub name: String,
    pub depth: usize,
    pub peak: usize,
    /// True if its last token was taken at some time.
    pub emptied: bool,
    #[serde(flatten, with = "super::place")]
    pub position: Position,
}

#[derive(Clone, Debug, Serialize)]
pub struct ProbeCoverage {
    pub operation: &'static str,
    pub streams: Vec<String>,
    /// How often the stream had the room or the token that was asked for, and how often not.
    pub ready: u64,
    pub failed: u64,
    #[serde(flatten, with = "super::place")]
    pub position: Position,
}

/// How many lines or arms there are, and how many were executed.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub hit: u64,
    pub found: u64,
}

impl Coverage {
    pub fn add(&mut self, other: Self) {
        for (file, lines) in other.0 {
            let known = self.0.entry(file).or_default();
            for (number, LineCoverage { count, text, branches }) in lines {
                let line = known.entry(number).or_default();
                line.count = line.count.saturating_add(count);
                line.text = line.text.take().or(text);
                branches.into_iter().for_each(|branch| line.add_branch(branch));
            }
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &LineCoverage> + Clone {
        self.0.values().flat_map(BTreeMap::values)
    }

    pub(crate) fn line_mut(&mut self, place: &SourceLocation) -> &mut LineCoverage {
        let text = || place.text.as_deref().map(String::from);
        let new = || LineCoverage { text: text(), ..LineCoverage::default() };
        self.0.entry(place.file.to_string()).or_default().entry(place.line).or_insert_with(new)
    }
}

impl LineCoverage {
    /// The branches at one place are one branch of the author's, in several instances.
    pub(crate) fn add_branch(&mut self, branch: BranchCoverage) {
        match self.branches.binary_search_by(|known| known.key().cmp(&branch.key())) {
            Ok(index) => {
                for (known, taken) in self.branches[index].taken.iter_mut().zip(branch.taken) {
                    *known = known.saturating_add(taken);
                }
            }
            Err(index) => self.branches.insert(index, branch),
        }
    }
}

impl BranchCoverage {
    fn key(&self) -> (u32, &str, usize) {
        (self.column, &self.kind, self.taken.len())
    }
}

impl Tally {
    pub fn of_lines<'a>(lines: impl Iterator<Item = &'a LineCoverage>) -> Self {
        Self::of(lines.map(|line| line.count))
    }

    pub fn of_branches<'a>(lines: impl Iterator<Item = &'a LineCoverage>) -> Self {
        Self::of(lines.flat_map(|line| &line.branches).flat_map(|branch| &branch.taken).copied())
    }

    fn of(counts: impl Iterator<Item = u64>) -> Self {
        counts.fold(Self::default(), |Self { hit, found }, count| Self {
            hit: hit + u64::from(count > 0),
            found: found + 1,
        })
    }
}
