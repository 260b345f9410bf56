//! What became of one mutant.

use std::fmt;

use allo_sim_driver::Verdict;
use allo_sim_ir::Code;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{COSIM, COSTLY, Suggestion};

/// The kinds of mutant that a campaign's author writes.
pub(crate) const PATCH: &str = "patch";
pub(crate) const PROGRAM: &str = "program";

/// A record is written through [`RecordJson`], which puts the name and the outcome first.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Record {
    #[serde(skip_serializing)]
    pub name: String,
    #[serde(skip_serializing)]
    pub outcome: Outcome,
    /// The mutant's place in the whole campaign.
    pub index: usize,
    /// `patch`, `program`, or the kind of generated mutant.
    pub kind: String,
    pub what: String,
    pub function: Option<String>,
    pub line: Option<u32>,
    /// The author's `file:line:column` for that line of IR, and the statement there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Whether any call executed the change, for a mutant that no stage caught.
    pub reach: Option<Reach>,
    /// Why the campaign lists the mutant as equivalent, or the proof that it is harmless.
    pub because: Option<String>,
    /// One entry for each stage of the campaign.
    #[serde(with = "by_stage")]
    pub stages: Vec<Evidence>,
    pub diff: String,
    /// What the search for a test found, if the mutant survived and one was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
}

/// A record, after the keys that sum it up.
#[derive(Serialize)]
pub(crate) struct RecordJson<'a> {
    name: &'a str,
    outcome: Outcome,
    caught_by: Vec<&'a str>,
    how: Option<StageResult>,
    #[serde(flatten)]
    record: &'a Record,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
}

/// What one stage found.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Evidence {
    /// In JSON, this is the key of the rest.
    #[serde(skip)]
    pub stage: String,
    pub result: StageResult,
    /// The input of the call that failed.
    pub call: Option<String>,
    /// The code, message and line of the diagnostic that explains any result but a pass. Where there is
    /// no such diagnostic, the code is the name of the verdict or of the result.
    pub code: Option<String>,
    pub message: Option<String>,
    pub line: Option<u32>,
    /// The author's `file:line:column` for that line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The cycles of all calls, from a stage that counts them and passed them all.
    pub cycles: Option<u64>,
    /// A mutant has only the warnings that the control does not.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Warning {
    pub(crate) code: NamedCode,
    pub message: String,
}

/// A code, which JSON has by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NamedCode(pub(crate) Code);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Caught,
    Survived,
    /// The mutant survived, as the campaign says that it must.
    Equivalent,
    /// The mutant is proved to do what the design does, on every input.
    ProvedEquivalent,
    /// The mutant only has smaller depths, and is proved to finish.
    SafeDepth,
    /// The mutant only changes claims, and those are proved.
    TrueClaim,
    /// Nothing caught the mutant, and some stage gave no answer.
    Inconclusive,
    Unbuildable,
    /// The mutant was only listed.
    NotRun,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StageResult {
    Passed,
    Mismatch,
    Deadlock,
    Livelock,
    Fault,
    Refusal,
    /// A new warning, under `deny_warnings`.
    Warning,
    /// Too many cycles, under `max_slowdown`.
    Slower,
    Inconclusive,
    Unbuildable,
    #[default]
    NotRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Reach {
    /// No call executed what the mutant changes.
    #[serde(rename = "never-reached")]
    Never,
    #[serde(rename = "reached-without-effect")]
    NoEffect,
}

impl Record {
    pub fn stage(&self, name: &str) -> Option<&Evidence> {
        self.stages.iter().find(|evidence| evidence.stage == name)
    }

    pub fn caught_by(&self) -> impl Iterator<Item = &Evidence> {
        self.stages.iter().filter(|evidence| evidence.result.catches())
    }

    /// True if the mutant passes the static rules and every suite, and goes wrong in RTL.
    pub fn fails_only_in_rtl(&self) -> bool {
        use StageResult::*;
        let is_cheap = |evidence: &&Evidence| !COSTLY.contains(&&*evidence.stage);
        let mut cheap = self.stages.iter().filter(is_cheap).peekable();
        let in_rtl = self.stage(COSIM).map(|evidence| evidence.result);
        cheap.peek().is_some()
            && cheap.all(|evidence| evidence.result == Passed)
            && matches!(in_rtl, Some(Mismatch | Deadlock | Livelock | Fault))
    }

    /// True if the campaign's author wrote the mutant, and it cannot be built.
    pub fn needs_correcting(&self) -> bool {
        self.outcome == Outcome::Unbuildable && matches!(&*self.kind, PATCH | PROGRAM)
    }

    /// True if a tool or a command failed, and may work another time.
    pub(crate) fn needs_retry(&self) -> bool {
        self.stages.iter().any(Evidence::failed_to_run)
            || self.outcome == Outcome::Unbuildable && self.kind == PROGRAM
    }

    /// `rerun` is the command that runs only this mutant, which a results file leaves out.
    pub(crate) fn json(&self, rerun: Option<String>) -> RecordJson<'_> {
        RecordJson {
            name: &self.name,
            outcome: self.outcome,
            caught_by: self.caught_by().map(|evidence| &*evidence.stage).collect(),
            how: self.caught_by().next().map(|evidence| evidence.result),
            record: self,
            rerun,
        }
    }
}

impl Evidence {
    pub(crate) fn new(stage: &str, result: StageResult) -> Self {
        Self { stage: stage.into(), result, ..Self::default() }
    }

    pub(crate) fn skipped(stage: &str, why: &str) -> Self {
        Self { message: Some(why.into()), ..Self::new(stage, StageResult::NotRun) }
    }

    /// True if the stage was tried, and could not run.
    pub(crate) fn failed_to_run(&self) -> bool {
        self.result == StageResult::NotRun && self.code.is_some()
    }
}

impl Outcome {
    pub const ALL: [Self; 9] = {
        use Outcome::*;
        [
            Caught,
            Survived,
            Equivalent,
            ProvedEquivalent,
            SafeDepth,
            TrueClaim,
            Inconclusive,
            Unbuildable,
            NotRun,
        ]
    };

    /// True if it is proved that no test can catch the mutant.
    pub fn is_proved(self) -> bool {
        matches!(self, Self::ProvedEquivalent | Self::SafeDepth | Self::TrueClaim)
    }
}

impl StageResult {
    pub fn catches(self) -> bool {
        !matches!(self, Self::Passed | Self::Inconclusive | Self::Unbuildable | Self::NotRun)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl fmt::Display for StageResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl From<Verdict> for StageResult {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Finished | Verdict::Accepted => Self::Passed,
            Verdict::Mismatch => Self::Mismatch,
            Verdict::Deadlock => Self::Deadlock,
            Verdict::Livelock => Self::Livelock,
            Verdict::Fault => Self::Fault,
            Verdict::Refused => Self::Refusal,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Invalid | Verdict::Error | Verdict::Survivors => Self::NotRun,
        }
    }
}

impl Serialize for NamedCode {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.0.name())
    }
}

impl<'de> Deserialize<'de> for NamedCode {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let code = Code::named(&String::deserialize(input)?);
        code.map(Self).ok_or_else(|| D::Error::custom("unknown code"))
    }
}

/// A list of evidence as one object, with a key for each stage in order.
pub(crate) mod by_stage {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Evidence;

    pub(crate) fn serialize<S: Serializer>(stages: &[Evidence], out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(stages.iter().map(|evidence| (&evidence.stage, evidence)))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Vec<Evidence>, D::Error> {
        let read = |(stage, value)| Ok(Evidence { stage, ..serde_json::from_value(value)? });
        let stages = serde_json::Map::deserialize(input)?.into_iter().map(read);
        stages.collect::<serde_json::Result<_>>().map_err(D::Error::custom)
    }
}
