//! What the tool has to say about a design, and the ways in which a step can fail.

use crate::Code;

/// A place in the IR text. Both numbers start at 1, and the column counts characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// One finding, in the author's own names, with its repair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub repair: String,
    pub position: Option<Position>,
    /// Supporting facts, most important first.
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub position: Option<Position>,
}

/// Why a step gave no result, by who is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The input cannot be understood.
    Invalid(Box<Diagnostic>),
    /// The design is understood, and illegal.
    Refused(Vec<Diagnostic>),
    /// Verilator or a compiler is missing or fails.
    Tool(Box<Diagnostic>),
    /// The bug is ours, or the machine let us down.
    Internal(String),
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>, repair: impl Into<String>) -> Self {
        let (message, repair) = (message.into(), repair.into());
        Self { code, severity: Severity::Error, message, repair, position: None, notes: Vec::new() }
    }

    pub fn warning(code: Code, message: impl Into<String>, repair: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message, repair) }
    }

    pub fn note(code: Code, message: impl Into<String>, repair: impl Into<String>) -> Self {
        Self { severity: Severity::Note, ..Self::error(code, message, repair) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    #[must_use]
    pub fn at(mut self, position: impl Into<Option<Position>>) -> Self {
        self.position = position.into();
        self
    }

    #[must_use]
    pub fn with_note(
        mut self,
        message: impl Into<String>,
        position: impl Into<Option<Position>>,
    ) -> Self {
        self.add_note(message, position);
        self
    }

    pub fn add_note(&mut self, message: impl Into<String>, position: impl Into<Option<Position>>) {
        self.notes.push(Note { message: message.into(), position: position.into() });
    }

    /// This finding as the reason why an input cannot be understood.
    pub fn invalid(self) -> Failure {
        Failure::Invalid(Box::new(self))
    }

    /// This finding as the one reason why a design is illegal.
    pub fn refused(self) -> Failure {
        Failure::Refused(vec![self])
    }
}
