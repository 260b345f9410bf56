//! The directives file that `size -o` writes: the depths that it found, and all that the file held.

use std::path::Path;

use allo_sim_host::files::{self, Stamp};
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::table::File;
use super::{Directives, VERSION, check_storage, resolve};
use crate::StreamSize;

const COMMENT: &str = "#";

/// The file before it gets the depths.
pub(crate) struct SizedFile {
    document: DocumentMut,
    /// One for each stream.
    entries: Vec<Option<Entry>>,
    /// True if the file is only a copy of the command's directives, which the next run may make anew.
    is_copy: bool,
    /// True if `entries` were in the file, and are not those of the command's directives.
    is_own: bool,
}

/// The depth that the file gives a stream.
#[derive(Clone)]
struct Entry {
    depth: usize,
    /// Its key, unless that names other streams too.
    key: Option<String>,
}

impl SizedFile {
    pub(crate) fn has_more_than_depths(path: &Path) -> Result<bool, Failure> {
        let Some(old) = files::existing(path)? else { return Ok(false) };
        Ok(sections(&parse(path, &old)?.document).next().is_some())
    }

    /// `given` are the directives with which `design` is sized.
    pub(crate) fn open(path: &Path, given: &Directives, design: &Design) -> Result<Self, Failure> {
        let has_sections = sections(&given.document).next().is_some();
        let old = files::existing(path)?;
        let old = old.filter(|old| !has_sections || Stamp::of(old, COMMENT) != Stamp::Intact);
        let Some(old) = old else {
            let document = given.document.clone();
            let entries = entries(given, design)?;
            return Ok(Self { document, entries, is_copy: has_sections, is_own: false });
        };
        let (name, held) = (files::display_name(path), parse(path, &old)?);
        let is_given =
            |key: &str, item: &Item| given.document.get(key).map(plain) == Some(plain(item));
        if let Some((key, _)) = sections(&held.document).find(|(key, item)| !is_given(key, item)) {
            let message = format!(
                "{name} has a `{key}` that this command was not given, so the depths may not hold with it"
            );
            let repair = format!(
                "give it to this command too, remove it from {name}, or give -o another name"
            );
            return Err(Diagnostic::error(Code::OutputExists, message, repair).invalid());
        }
        let mut document = held.document.clone();
        for (key, item) in sections(&given.document) {
            document.entry(key).or_insert(item.clone());
        }
        Ok(Self { document, entries: entries(&held, design)?, is_copy: false, is_own: true })
    }

    /// Makes each stream of `design` as deep as the file already has it.
    pub(crate) fn deepen(&self, design: &mut Design) -> Result<(), Failure> {
        for (stream, entry) in design.streams.values_mut().zip(&self.entries) {
            if let (Some(entry), true) = (entry, self.is_own) {
                stream.depth = stream.depth.max(entry.depth);
            }
        }
        check_storage(design)
    }

    /// No line of the file goes.
    pub(crate) fn with_depths(mut self, sizes: &[StreamSize]) -> String {
        self.document.entry("version").or_insert(toml_edit::value(VERSION));
        let table = self.document.entry("depths").or_insert(toml_edit::table());
        let table = table.as_table_like_mut().expect("checked when the file was read");
        for (size, entry) in sizes.iter().zip(self.entries) {
            let Entry { depth: held, key } =
                entry.unwrap_or(Entry { depth: size.declared, key: None });
            if held == size.depth {
                continue;
            }
            let key = key.as_ref().unwrap_or(&size.name);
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
    let name = &files::display_name(path);
    let text = files::decode(contents);
    Directives::parse(&File::new(name, &text, Code::BadDirectives))
}

/// All that a file has besides its version and its depths.
fn sections(document: &DocumentMut) -> impl Iterator<Item = (&str, &Item)> {
    document.iter().filter(|(key, _)| !["version", "depths"].contains(key))
}

fn entries(directives: &Directives, design: &Design) -> Result<Vec<Option<Entry>>, Failure> {
    let mut entries = vec![None; design.streams.len()];
    for (streams, depth) in resolve(&directives.depths, design)? {
        let key = (streams.len() == 1).then(|| depth.stream.clone());
        for stream in streams {
            entries[stream.as_u32() as usize] =
                Some(Entry { depth: depth.depth, key: key.clone() });
        }
    }
    Ok(entries)
}

/// What `item` says, without its layout and its comments.
fn plain(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| (key, plain(item))).collect();
    }
    match item.clone().into_value() {
        Ok(toml_edit::Value::Array(items)) => {
            items.into_iter().map(|value| plain(&Item::Value(value))).collect()
        }
        Ok(toml_edit::Value::String(text)) => text.into_value().into(),
        Ok(toml_edit::Value::Integer(number)) => number.into_value().into(),
        Ok(toml_edit::Value::Float(number)) => number.into_value().into(),
        Ok(toml_edit::Value::Boolean(flag)) => flag.into_value().into(),
        // No key of a directives file takes a date.
        _ => Value::Null,
    }
}
