//! What became of one mutant, and that as JSON.

use allo_sim_driver::Verdict;
use serde_json::{Map, Value, json};

use crate::{COSIM, COSTLY};

/// An enum whose variants have names in JSON.
macro_rules! named {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            fn from_json(value: &Value) -> Option<Self> {
                Self::ALL.iter().copied().find(|it| value == it.name())
            }
        }
    };
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Its place in the whole campaign.
    pub index: usize,
    pub name: String,
    /// `patch`, `program`, or the kind of generated mutant.
    pub kind: String,
    pub what: String,
    pub function: Option<String>,
    pub line: Option<u32>,
    pub outcome: Outcome,
    /// One for each stage of the campaign.
    pub stages: Vec<Evidence>,
    /// For one that no stage caught, where it can be told.
    pub reach: Option<Reach>,
    /// Why the campaign lists it as equivalent.
    pub because: Option<String>,
    pub diff: String,
}

/// What one stage found.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub stage: String,
    pub result: StageResult,
    /// The input of the call that failed.
    pub call: Option<String>,
    /// With `message` and `line`, those of the diagnostic that explains any result but a pass.
    pub code: Option<String>,
    pub message: Option<String>,
    pub line: Option<u32>,
    /// Over all calls, from a stage that counts them and passed them all.
    pub cycles: Option<u64>,
    /// Each code and message. A mutant has only those that the control does not.
    pub warnings: Vec<(String, String)>,
}

named! {
    Outcome {
        Caught = "caught",
        Survived = "survived",
        /// It survived, as the campaign says that it must.
        Equivalent = "equivalent",
        /// Nothing caught it, and some stage gave no answer.
        Inconclusive = "inconclusive",
        Unbuildable = "unbuildable",
        /// It was only listed.
        NotRun = "not-run",
    }
}

named! {
    StageResult {
        Passed = "passed",
        Mismatch = "mismatch",
        Deadlock = "deadlock",
        Livelock = "livelock",
        Fault = "fault",
        Refusal = "refusal",
        /// Under `deny_warnings`.
        Warning = "warning",
        /// Under `max_slowdown`.
        Slower = "slower",
        Inconclusive = "inconclusive",
        Unbuildable = "unbuildable",
        NotRun = "not-run",
    }
}

named! {
    Reach {
        /// No call executed what it changes.
        Never = "never-reached",
        NoEffect = "reached-without-effect",
    }
}

impl Record {
    pub fn stage(&self, name: &str) -> Option<&Evidence> {
        self.stages.iter().find(|it| it.stage == name)
    }

    pub fn caught_by(&self) -> impl Iterator<Item = &Evidence> {
        self.stages.iter().filter(|it| it.result.catches())
    }

    /// It passes the static rules and every suite, and goes wrong in RTL.
    pub fn fails_only_in_rtl(&self) -> bool {
        use StageResult::*;
        let mut cheap = self.stages.iter().filter(|it| !COSTLY.contains(&&*it.stage)).peekable();
        cheap.peek().is_some()
            && cheap.all(|it| it.result == Passed)
            && self
                .stage(COSIM)
                .is_some_and(|it| matches!(it.result, Mismatch | Deadlock | Livelock | Fault))
    }

    /// The campaign's author wrote it, and it cannot be built.
    pub fn is_wasted(&self) -> bool {
        self.outcome == Outcome::Unbuildable && matches!(&*self.kind, "patch" | "program")
    }

    /// A tool or a command failed, and may work another time.
    pub(crate) fn is_unsettled(&self) -> bool {
        self.stages.iter().any(Evidence::broke_down)
            || self.outcome == Outcome::Unbuildable && self.kind == "program"
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "name": self.name,
            "outcome": self.outcome.name(),
            "caught_by": self.caught_by().map(|it| &*it.stage).collect::<Value>(),
            "how": self.caught_by().next().map(|it| it.result.name()),
            "index": self.index,
            "kind": self.kind,
            "what": self.what,
            "function": self.function,
            "line": self.line,
            "reach": self.reach.map(Reach::name),
            "because": self.because,
            "stages": Evidence::all_to_json(&self.stages),
            "diff": self.diff,
        })
    }

    pub(crate) fn from_json(value: &Value) -> Option<Self> {
        Some(Self {
            index: number(&value["index"])?,
            name: text(&value["name"])?,
            kind: text(&value["kind"])?,
            what: text(&value["what"])?,
            function: text(&value["function"]),
            line: number(&value["line"]),
            outcome: Outcome::from_json(&value["outcome"])?,
            stages: Evidence::all_from_json(&value["stages"])?,
            reach: Reach::from_json(&value["reach"]),
            because: text(&value["because"]),
            diff: text(&value["diff"])?,
        })
    }
}

impl Evidence {
    pub(crate) fn new(stage: &str, result: StageResult) -> Self {
        let (call, code, message, line, cycles, warnings) = Default::default();
        Self { stage: stage.into(), result, call, code, message, line, cycles, warnings }
    }

    pub(crate) fn skipped(stage: &str, why: &str) -> Self {
        Self { message: Some(why.into()), ..Self::new(stage, StageResult::NotRun) }
    }

    /// It was tried, and could not run.
    pub(crate) fn broke_down(&self) -> bool {
        self.result == StageResult::NotRun && self.code.is_some()
    }

    pub(crate) fn all_to_json(stages: &[Self]) -> Value {
        let entry = |it: &Self| {
            let warning =
                |(code, message): &(String, String)| json!({"code": code, "message": message});
            let object = json!({
                "result": it.result.name(),
                "call": it.call,
                "code": it.code,
                "message": it.message,
                "line": it.line,
                "cycles": it.cycles,
                "warnings": it.warnings.iter().map(warning).collect::<Value>(),
            });
            (it.stage.clone(), object)
        };
        stages.iter().map(entry).collect::<Map<_, _>>().into()
    }

    pub(crate) fn all_from_json(value: &Value) -> Option<Vec<Self>> {
        let warning = |it: &Value| text(&it["code"]).zip(text(&it["message"]));
        let entry = |(stage, it): (&String, &Value)| {
            Some(Self {
                stage: stage.clone(),
                result: StageResult::from_json(&it["result"])?,
                call: text(&it["call"]),
                code: text(&it["code"]),
                message: text(&it["message"]),
                line: number(&it["line"]),
                cycles: number(&it["cycles"]),
                warnings: it["warnings"].as_array()?.iter().map(warning).collect::<Option<_>>()?,
            })
        };
        value.as_object()?.iter().map(entry).collect()
    }
}

impl StageResult {
    pub fn catches(self) -> bool {
        !matches!(self, Self::Passed | Self::Inconclusive | Self::Unbuildable | Self::NotRun)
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

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

pub(crate) fn number<T: TryFrom<u64>>(value: &Value) -> Option<T> {
    value.as_u64()?.try_into().ok()
}
