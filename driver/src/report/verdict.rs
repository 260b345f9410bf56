//! The verdict of a call or of a command, and its exit code.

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
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Finished => "finished",
            Verdict::Accepted => "accepted",
            Verdict::Mismatch => "mismatch",
            Verdict::Deadlock => "deadlock",
            Verdict::Livelock => "livelock",
            Verdict::Fault => "fault",
            Verdict::Refused => "refused",
            Verdict::Survivors => "survivors",
            Verdict::Invalid => "invalid",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Error => "error",
        }
    }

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

    fn gravity(self) -> u8 {
        match self {
            Verdict::Finished | Verdict::Accepted => 0,
            Verdict::Inconclusive => 1,
            Verdict::Mismatch
            | Verdict::Deadlock
            | Verdict::Livelock
            | Verdict::Fault
            | Verdict::Refused
            | Verdict::Survivors => 2,
            Verdict::Invalid => 3,
            Verdict::Error => 4,
        }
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
