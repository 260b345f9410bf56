//! The verdict of a call or of a command, and its exit code.

use std::fmt;

use allo_sim_testbench::Ending;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Finished,
    Accepted,
    Mismatch,
    Deadlock,
    Livelock,
    Fault,
    Refused,
    /// A campaign has mutants that no stage caught.
    Survivors,
    Invalid,
    Inconclusive,
    Error,
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Finished | Verdict::Accepted => 0,
            Verdict::Mismatch
            | Verdict::Deadlock
            | Verdict::Livelock
            | Verdict::Fault
            | Verdict::Refused
            | Verdict::Survivors => 1,
            Verdict::Invalid => 2,
            Verdict::Inconclusive => 3,
            Verdict::Error => 4,
        }
    }

    /// The verdict that stands for both, which is `self` if neither is worse. A proved fault is worse
    /// than no proof.
    #[must_use]
    pub fn worse(self, other: Self) -> Self {
        if other.gravity() > self.gravity() { other } else { self }
    }

    /// The order of the exit codes, but with `Inconclusive` just above a pass.
    fn gravity(self) -> (u8, bool) {
        if self == Verdict::Inconclusive { (0, true) } else { (self.exit_code(), false) }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl From<Ending> for Verdict {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Finished => Verdict::Finished,
            Ending::Deadlock => Verdict::Deadlock,
            Ending::Livelock => Verdict::Livelock,
            Ending::Fault => Verdict::Fault,
            Ending::OutOfSteps | Ending::Interrupted => Verdict::Inconclusive,
        }
    }
}
