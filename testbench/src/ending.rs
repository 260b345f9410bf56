//! How a call ended, whatever made it.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Finished,
    /// No token can ever move again.
    Deadlock,
    /// Some unit runs for ever: its state has recurred.
    Livelock,
    Fault,
    /// The budget ran out. Hardware counts it in cycles.
    OutOfSteps,
    Interrupted,
}

impl Ending {
    /// True if the call was proved never to finish.
    pub fn is_hang(self) -> bool {
        matches!(self, Ending::Deadlock | Ending::Livelock)
    }

    /// Completes the sentence "the run ...".
    pub fn phrase(self) -> &'static str {
        match self {
            Ending::Finished => "finishes",
            Ending::Deadlock => "deadlocks",
            Ending::Livelock => "never ends",
            Ending::Fault => "faults",
            Ending::OutOfSteps => "runs out of steps",
            Ending::Interrupted => "is interrupted",
        }
    }
}
