//! One mutant, and what it changes.

use allo_sim_ir::SourceLocation;

use crate::edit::Edit;
use crate::program::Program;

#[derive(Clone)]
pub(crate) struct Mutant {
    pub(crate) name: String,
    /// `patch`, `program`, or the kind of generated mutant.
    pub(crate) kind: &'static str,
    pub(crate) what: String,
    pub(crate) change: Change,
    pub(crate) function: Option<String>,
    pub(crate) line: Option<u32>,
    /// Where in the author's source that line came from.
    pub(crate) location: Option<SourceLocation>,
    /// A test reaches the mutant if it executes one of these lines of the original.
    pub(crate) lines: Vec<u32>,
}

#[derive(Clone)]
pub(crate) enum Change {
    /// Edits of the design, which are in order and do not overlap.
    Edits(Vec<Edit>),
    /// The whole new text of the directives.
    Directives(String),
    /// A patch of the design.
    Patch(Patched),
    Program(Program),
}

#[derive(Clone)]
pub(crate) struct Patched {
    pub(crate) edits: Vec<Edit>,
    /// The lines of the result that are new.
    pub(crate) added: Vec<u32>,
}

impl Mutant {
    /// A mutant that has no place in the design's text.
    pub(crate) fn new(name: String, kind: &'static str, what: String, change: Change) -> Self {
        Self {
            name,
            kind,
            what,
            change,
            function: None,
            line: None,
            location: None,
            lines: Vec::new(),
        }
    }

    pub(crate) fn runs_a_command(&self) -> bool {
        matches!(&self.change, Change::Program(program) if program.has_command())
    }
}
