//! Reads a TOML file into types that derive `Deserialize`, with errors that give the line and a repair.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use allo_sim_ir::{Code, Diagnostic, Failure, suggest};
use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

/// How serde's message for a key that is left out begins.
const MISSING: &str = "missing field ";

pub struct TomlFile<'a> {
    name: &'a str,
    text: &'a str,
    /// The code of every error in this file.
    code: Code,
    line_ends: Vec<usize>,
}

/// A struct that must be written as a table. By itself, serde would also fill its fields from a list.
#[derive(Default)]
pub struct Table<T>(pub T);

/// A whole number in a range.
#[derive(Clone, Copy)]
pub struct Whole<const MIN: u32, const MAX: u32 = { u32::MAX }>(pub u32);

/// A finite number, written with a point or without, that is at least `MIN`.
#[derive(Clone, Copy)]
pub struct AtLeast<const MIN: u8>(pub f64);

impl<'a> TomlFile<'a> {
    pub fn new(name: &'a str, text: &'a str, code: Code) -> Self {
        Self { name, text, code, line_ends: text.match_indices('\n').map(|(end, _)| end).collect() }
    }

    /// Parses the text, which may state this `version` and no other. `kind` says what the file is, and
    /// `syntax_help` is the repair for text that is not TOML.
    pub fn parse(
        &self,
        kind: &str,
        version: u32,
        syntax_help: &str,
    ) -> Result<Spanned<DeValue<'a>>, Failure> {
        let root = DeTable::parse(self.text).map_err(|error| match error.span() {
            Some(span) => self.error(span, error.message(), syntax_help),
            None => self.error_of_file(error.message(), syntax_help),
        })?;
        if let Some(stated) = root.get_ref().get("version")
            && self.read::<u32>(stated).ok() != Some(version)
        {
            let message = format!("this allo-sim reads only version {version} of the {kind} file");
            let repair = format!(
                "write `version = {version}`, with no quotes, or use the allo-sim that wrote the file"
            );
            return Err(self.error(stated.span(), &message, &repair));
        }
        Ok(Spanned::new(root.span(), DeValue::Table(root.into_inner())))
    }

    /// Converts `value`, which is the root of this file or a table in it.
    pub fn read<T: Deserialize<'a>>(&self, value: &Spanned<DeValue<'a>>) -> Result<T, Failure> {
        T::deserialize(ValueDeserializer::from(value.clone()))
            .map_err(|error| self.explain(&error, value, value.span()))
    }

    /// Converts `table` to the variant of `T` that `name` spells in any case. `name` is the value of the
    /// table's key `tag`. With `#[serde(tag)]`, the other keys would lose their places.
    pub fn read_variant<T: Deserialize<'a>>(
        &self,
        table: &Spanned<DeValue<'a>>,
        tag: &str,
        name: &Spanned<String>,
    ) -> Result<T, Failure> {
        let mut fields = table.clone();
        if let DeValue::Table(keys) = fields.get_mut() {
            keys.remove(tag);
        }
        let variant = [(name.get_ref().to_ascii_lowercase(), ValueDeserializer::from(fields))];
        T::deserialize(MapAccessDeserializer::new(MapDeserializer::new(variant.into_iter())))
            .map_err(|error| self.explain(&error, table, name.span()))
    }

    /// Looks up `word`, the value of `key`, in `choices`. An exact match beats one in another case.
    pub fn choose<T: Clone>(
        &self,
        key: &str,
        word: &Spanned<String>,
        choices: &[(&str, T)],
    ) -> Result<T, Failure> {
        let (span, word) = (word.span(), word.get_ref());
        let exact = choices.iter().find(|(name, _)| name == word);
        match exact.or_else(|| choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))) {
            Some((_, chosen)) => Ok(chosen.clone()),
            None => {
                let known: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
                let message = format!("unknown `{key}` `{word}`");
                Err(self.error(span, &message, &suggest(word, &known, "choices")))
            }
        }
    }

    /// As [`TomlFile::choose`], for a key that may be left out.
    pub fn choose_optional<T: Clone>(
        &self,
        key: &str,
        word: Option<&Spanned<String>>,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Failure> {
        word.map(|word| self.choose(key, word, choices)).transpose()
    }

    /// The place of `span`, as `name:line`.
    pub fn place(&self, span: Range<usize>) -> String {
        format!("{}:{}", self.name, self.line_index(&span) + 1)
    }

    pub fn error(&self, span: Range<usize>, message: &str, repair: &str) -> Failure {
        let line = self.text.lines().nth(self.line_index(&span));
        let mut error =
            Diagnostic::error(self.code, format!("{}: {message}", self.place(span)), repair);
        if let Some(line) = line {
            // The line is escaped, so that a character which looks like a space shows.
            let line: String = line.chars().take(100).collect();
            error = error.with_note(format!("the line is {line:?}"), None);
        }
        error.invalid()
    }

    /// `error`, which was found in the value at `span`, as an error of this file.
    pub fn locate(&self, span: Range<usize>, error: &Diagnostic) -> Failure {
        self.error(span, &error.message, &error.repair)
    }

    /// The error for a key that the table at `span` needs because of its other keys.
    pub fn missing(&self, span: Range<usize>, key: &str) -> Failure {
        let (message, repair) = missing(key);
        self.error(span, &message, &repair)
    }

    /// An error that concerns no one line.
    pub fn error_of_file(&self, message: &str, repair: &str) -> Failure {
        Diagnostic::error(self.code, format!("{}: {message}", self.name), repair).invalid()
    }

    /// `error` arose in `value`: at `span`, unless it has a place of its own.
    fn explain(
        &self,
        error: &toml::de::Error,
        value: &Spanned<DeValue>,
        span: Range<usize>,
    ) -> Failure {
        let span = error.span().unwrap_or(span);
        let (key, is_in_list) = key_at(value.get_ref(), &span, "").unwrap_or_default();
        let (message, repair) = reword(error.message(), key, is_in_list);
        self.error(span, &message, &repair)
    }

    fn line_index(&self, span: &Range<usize>) -> usize {
        self.line_ends.partition_point(|&end| end < span.start)
    }
}

/// Reads a `T` that `is_valid`. For anything else, the error says that the key takes `what`.
pub fn checked<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
    what: impl fmt::Display,
    is_valid: impl FnOnce(&T) -> bool,
) -> Result<T, D::Error> {
    match T::deserialize(input) {
        Ok(value) if is_valid(&value) => Ok(value),
        Err(error) if error.to_string().starts_with(MISSING) => Err(error),
        _ => Err(D::Error::custom(format_args!("invalid value, expected {what}"))),
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let what = format_args!("a whole number from {MIN} to {MAX}");
        checked(input, what, |number| (MIN..=MAX).contains(number)).map(Self)
    }
}

impl<'de, const MIN: u8> Deserialize<'de> for AtLeast<MIN> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let is_valid = |number: &f64| number.is_finite() && *number >= MIN.into();
        checked(input, format_args!("a number from {MIN} up"), is_valid).map(Self)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct OnlyMap<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for OnlyMap<T> {
            type Value = T;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        input.deserialize_map(OnlyMap(PhantomData)).map(Self)
    }
}

/// Finds the key that is at `span`, or whose value is. Also says whether `span` is only an entry of that
/// key's list. `value` belongs to the key `parent`.
fn key_at<'v>(value: &'v DeValue, span: &Range<usize>, parent: &'v str) -> Option<(&'v str, bool)> {
    let search = |child: &'v Spanned<DeValue>, key, is_in_list| {
        if child.span() == *span {
            Some((key, is_in_list))
        } else {
            key_at(child.get_ref(), span, key)
        }
    };
    match value {
        DeValue::Array(entries) => entries.iter().find_map(|entry| search(entry, parent, true)),
        DeValue::Table(table) => table.iter().find_map(|(key, child)| {
            let name: &str = key.get_ref();
            if key.span() == *span { Some((name, false)) } else { search(child, name, false) }
        }),
        _ => None,
    }
}

/// Turns serde's message about `key` into a message and a repair in the words of TOML.
fn reword(message: &str, key: &str, is_in_list: bool) -> (String, String) {
    if let Some(name) = message.strip_prefix(MISSING) {
        return missing(name.trim_matches('`'));
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return (format!("`{key}`: {message}"), "correct that value".into());
    };
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    if let Some(word) = found.strip_prefix("unknown variant ") {
        let repair = suggest(word.trim_matches('`'), &known, "choices");
        return (format!("unknown `{key}` {word}"), repair);
    }
    if found.starts_with("unknown field ") {
        return (format!("unknown key `{key}`"), suggest(key, &known, "keys"));
    }
    let (what, repair) = match expected {
        "a map" if is_in_list => ("a table", format!("start each with [[{key}]]")),
        "a map" => {
            ("a table", format!("write [{key}] on a line of its own, and its keys below it"))
        }
        "a sequence" if found == "invalid type: map" => {
            ("a list of tables", format!("start each with [[{key}]], in double brackets"))
        }
        "a sequence" => ("a list", format!("write it in brackets, as in `{key} = [...]`")),
        "a boolean" => ("true or false", "write true or false, with no quotes".into()),
        "a string" => ("a string", "write it in quotes".into()),
        what => (what, format!("give it {what}")),
    };
    (format!("{}`{key}` is not {what}", if is_in_list { "an entry of " } else { "" }), repair)
}

fn missing(key: &str) -> (String, String) {
    (format!("`{key}` is missing"), format!("add `{key}` to this table"))
}
