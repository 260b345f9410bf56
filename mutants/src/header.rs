//! What a run records about its campaign, before any mutant.

use allo_sim_host::files::shell_word;
use allo_sim_ir::Code;
use serde::{Deserialize, Serialize};

use crate::record::{NamedCode, by_stage};
use crate::{Evidence, Record, Shard, StageResult};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Header {
    /// The version of allo-sim, where the file tells it.
    pub tool: Option<String>,
    /// A digest of every file and flag that the results depend on.
    pub fingerprint: String,
    pub shard: Shard,
    /// The number of mutants in all shards.
    pub total: usize,
    pub campaign: String,
    /// True for the campaign of a Python module, whose name stands for no file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_in_memory: bool,
    /// The command's flags that change what becomes of a mutant.
    pub flags: Vec<String>,
    pub design: String,
    pub top: Option<String>,
    pub stages: Vec<String>,
    /// True if the user named the stages, or asked for all of them on every mutant.
    #[serde(default)]
    pub stages_asked_for: bool,
    /// The codes that the campaign and the command allow.
    #[serde(default)]
    pub(crate) allow: Vec<NamedCode>,
    /// What each stage made of the unmutated design, as far as it came.
    #[serde(with = "by_stage")]
    pub control: Vec<Evidence>,
}

impl Header {
    /// The command that runs only `mutant` again.
    pub fn rerun(&self, mutant: &Record) -> String {
        if self.is_in_memory {
            return format!("mutate(..., only={:?})", mutant.name);
        }
        let joined = format!("--only={}", mutant.name);
        let mut words = vec!["allo-sim", "mutate", &self.campaign];
        if mutant.name.starts_with('-') {
            words.push(&joined);
        } else {
            words.extend(["--only", &mutant.name]);
        }
        words.extend(self.flags.iter().map(String::as_str));
        words.into_iter().map(shell_word).collect::<Vec<_>>().join(" ")
    }

    /// The stages that the machine could run, and that passed the control.
    pub fn stages_run(&self) -> Vec<&str> {
        let passed = self.control.iter().filter(|evidence| evidence.result == StageResult::Passed);
        passed.map(|evidence| evidence.stage.as_str()).collect()
    }

    pub(crate) fn allowed(&self) -> Vec<Code> {
        self.allow.iter().map(|code| code.0).collect()
    }

    /// True if the control came through every stage that could run.
    pub(crate) fn control_passed(&self) -> bool {
        let passed = |evidence: &Evidence| {
            matches!(evidence.result, StageResult::Passed | StageResult::NotRun)
        };
        self.control.len() == self.stages.len() && self.control.iter().all(passed)
    }
}
