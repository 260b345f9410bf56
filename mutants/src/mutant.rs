//! One mutant: what it changes, and that change as a diff.

use std::ops::Range;

use diffy::DiffOptions;

use crate::campaign::Text;
use crate::patch::Patched;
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
    /// A test reaches the mutant if it executes one of these lines of the original.
    pub(crate) lines: Vec<u32>,
}

#[derive(Clone)]
pub(crate) enum Change {
    /// Of the design, in order and apart.
    Edits(Vec<Edit>),
    /// The whole of their new text.
    Directives(String),
    /// Of the design.
    Patch(Patched),
    Program(Program),
}

#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) bytes: Range<usize>,
    pub(crate) text: String,
}

impl Mutant {
    pub(crate) fn runs_a_command(&self) -> bool {
        matches!(&self.change, Change::Program(program) if program.has_command())
    }
}

pub(crate) fn apply(text: &str, edits: impl IntoIterator<Item = Edit>) -> String {
    let (mut edited, mut from) = (String::with_capacity(text.len()), 0);
    for Edit { bytes, text: new } in edits {
        edited.extend([&text[from..bytes.start], &new]);
        from = bytes.end;
    }
    edited + &text[from..]
}

/// Every line keeps its number. So evidence points into the user's file, a directive that names a
/// loop by its line still finds it, and no other unit differs, even in its positions.
pub(crate) fn apply_in_line(text: &str, edits: &[Edit]) -> String {
    let in_line = |Edit { bytes, text: new }: &Edit| {
        let feeds = "\n".repeat(text[bytes.clone()].matches('\n').count());
        Edit { bytes: bytes.clone(), text: new.replace('\n', " ") + &feeds }
    };
    apply(text, edits.iter().map(in_line))
}

/// As a person would make the edits: a line that is emptied goes.
pub(crate) fn apply_tidily(text: &str, edits: &[Edit]) -> String {
    let tidy = |edit: &Edit| {
        let (before, after) = (&text[..edit.bytes.start], &text[edit.bytes.end..]);
        match before.trim_end_matches([' ', '\t']).strip_suffix('\n') {
            Some(above) if edit.text.is_empty() && after.starts_with('\n') => {
                Edit { bytes: above.len()..edit.bytes.end, text: String::new() }
            }
            _ => edit.clone(),
        }
    };
    apply(text, edits.iter().map(tidy))
}

pub(crate) fn diff(old: &Text, new: &str) -> String {
    let mut options = DiffOptions::new();
    options.set_original_filename(old.name.clone()).set_modified_filename(old.name.clone());
    options.create_patch(&old.text, new).to_string()
}
