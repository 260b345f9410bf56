//! The directives file that `size -o` writes: the depths that it found, and all that the file held.

use std::path::Path;

use allo_sim_host::files::{self, Stamp};
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use toml_edit::DocumentMut;

use super::depths::{check_storage, resolve};
use super::file::{Directives, VERSION};
use crate::StreamSize;

const COMMENT: &str = "#";

/// The file before it gets the depths.
pub(crate) struct SizedFile {
    document: DocumentMut,
    /// The depth that the file gives each stream, if any.
    stated: Vec<Option<StatedDepth>>,
    /// True if the file is only a copy of the command's directives, which the next run may make anew.
    is_copy: bool,
    /// True if `stated` comes from the file itself, and not from the command's directives.
    is_own: bool,
}

#[derive(Clone)]
struct StatedDepth {
    depth: usize,
    /// The key that states it, unless that names other streams too.
    key: Option<String>,
}

impl SizedFile {
    pub(crate) fn has_more_than_depths(path: &Path) -> Result<bool, Failure> {
        let Some(old) = files::existing(path)? else { return Ok(false) };
        Ok(!sections(&parse(path, &old)?)?.is_empty())
    }

    /// `given` are the directives with which `design` is sized.
    pub(crate) fn open(path: &Path, given: &Directives, design: &Design) -> Result<Self, Failure> {
        let given_sections = sections(given)?;
        let given_document: DocumentMut = reparse(given)?;
        let is_copy = !given_sections.is_empty();
        let old = files::existing(path)?;
        let Some(old) = old.filter(|old| !is_copy || Stamp::of(old, COMMENT) != Stamp::Intact)
        else {
            let stated = stated_depths(given, design)?;
            return Ok(Self { document: given_document, stated, is_copy, is_own: false });
        };
        let own = parse(path, &old)?;
        for (key, section) in sections(&own)? {
            if given_sections.get(&key) != Some(&section) {
                let name = files::display_name(path);
                let message = format!(
                    "{name} has a `{key}` that this command was not given, so the depths may not hold with it"
                );
                let repair = format!(
                    "give it to this command too, remove it from {name}, or give -o another name"
                );
                return Err(Diagnostic::error(Code::OutputExists, message, repair).invalid());
            }
        }
        let mut document: DocumentMut = reparse(&own)?;
        for (key, item) in
            given_document.iter().filter(|(key, _)| given_sections.contains_key(*key))
        {
            document.entry(key).or_insert(item.clone());
        }
        Ok(Self { document, stated: stated_depths(&own, design)?, is_copy: false, is_own: true })
    }

    /// Makes each stream of `design` as deep as the file already has it.
    pub(crate) fn deepen(&self, design: &mut Design) -> Result<(), Failure> {
        for (stream, stated) in design.streams.values_mut().zip(&self.stated) {
            if let Some(stated) = stated.as_ref().filter(|_| self.is_own) {
                stream.depth = stream.depth.max(stated.depth);
            }
        }
        check_storage(design)
    }

    /// Returns the file's text with these depths. No line of it is removed.
    pub(crate) fn with_depths(mut self, sizes: &[StreamSize]) -> String {
        self.document.entry("version").or_insert(toml_edit::value(i64::from(VERSION)));
        let table = self.document.entry("depths").or_insert(toml_edit::table());
        let table = table.as_table_like_mut().expect("checked when the file was read");
        for (size, stated) in sizes.iter().zip(self.stated) {
            let stated = stated.unwrap_or(StatedDepth { depth: size.declared, key: None });
            if stated.depth == size.depth {
                continue;
            }
            let key = stated.key.as_ref().unwrap_or(&size.name);
            let item = table.entry(key).or_insert(toml_edit::value(0));
            let value = item.as_value_mut().expect("checked when the file was read");
            let comments = value.decor().clone();
            *value = (size.depth as i64).into();
            *value.decor_mut() = comments;
        }
        let text = self.document.to_string();
        if self.is_copy { Stamp::add(&text, COMMENT) } else { text }
    }
}

fn parse(path: &Path, contents: &[u8]) -> Result<Directives, Failure> {
    Directives::parse(&files::display_name(path), &files::decode(contents))
}

fn reparse<T: std::str::FromStr<Err: ToString>>(directives: &Directives) -> Result<T, Failure> {
    directives.text.parse().map_err(|error: T::Err| Failure::Internal(error.to_string()))
}

/// Returns all that a file has besides its version and its depths, without layout or comments.
fn sections(directives: &Directives) -> Result<toml::Table, Failure> {
    let mut table: toml::Table = reparse(directives)?;
    table.retain(|key, _| key != "version" && key != "depths");
    Ok(table)
}

fn stated_depths(
    directives: &Directives,
    design: &Design,
) -> Result<Vec<Option<StatedDepth>>, Failure> {
    let mut stated = vec![None; design.streams.len()];
    for (streams, depth) in resolve(&directives.depths, design)? {
        let key = (streams.len() == 1).then(|| depth.stream.clone());
        for stream in streams {
            stated[stream.as_u32() as usize] =
                Some(StatedDepth { depth: depth.depth, key: key.clone() });
        }
    }
    Ok(stated)
}
