//! The text of a design or of its directives, edits of it, and the diff that they make.

use std::ops::Range;
use std::path::{Path, PathBuf};

use allo_sim_driver::Input;
use allo_sim_host::files::{decode, read_file};
use allo_sim_ir::Failure;
use diffy::DiffOptions;

/// A text file, with Unix line ends.
pub(crate) struct TextFile {
    pub(crate) path: PathBuf,
    /// The path from the campaign's folder.
    pub(crate) name: String,
    pub(crate) text: String,
}

#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) bytes: Range<usize>,
    pub(crate) text: String,
}

impl TextFile {
    pub(crate) fn new(name: &str, text: &str) -> Self {
        Self { path: name.into(), name: name.into(), text: text.replace("\r\n", "\n") }
    }

    pub(crate) fn read(folder: &Path, path: PathBuf) -> Result<Self, Failure> {
        let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
        let file = Self::new(&name, &decode(&read_file(&path)?));
        Ok(Self { path, ..file })
    }

    /// Returns an input that has `text` under this file's name.
    pub(crate) fn with_text(&self, text: String) -> Input {
        Input::from_text(&self.path, text)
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

/// Makes the edits so that every line keeps its number.
///
/// Then evidence points into the user's file, a directive that names a
/// loop by its line still finds it, and no other unit differs, even in its positions.
pub(crate) fn apply_in_line(text: &str, edits: &[Edit]) -> String {
    let in_line = |Edit { bytes, text: new }: &Edit| {
        let feeds = "\n".repeat(text[bytes.clone()].matches('\n').count());
        Edit { bytes: bytes.clone(), text: new.replace('\n', " ") + &feeds }
    };
    apply(text, edits.iter().map(in_line))
}

/// Makes the edits as a person would: a line that is emptied is removed.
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

pub(crate) fn diff(old: &TextFile, new: &str) -> String {
    let mut options = DiffOptions::new();
    options.set_original_filename(old.name.clone()).set_modified_filename(old.name.clone());
    options.create_patch(&old.text, new).to_string()
}
