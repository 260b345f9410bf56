//! Reads the keys of one TOML table, with errors that give the line and the repair.

use std::ops::Range;

use allo_sim_ir::{Code, Diagnostic, Failure, suggest};
use toml_edit::{Item, Key, TableLike};

/// A TOML file, for the places of errors in it.
pub struct File<'a> {
    name: &'a str,
    pub(super) text: &'a str,
    /// That of its errors.
    code: Code,
    line_ends: Vec<usize>,
}

pub struct Table<'a> {
    file: &'a File<'a>,
    entries: &'a dyn TableLike,
    span: Option<Range<usize>>,
}

/// What a key may hold: the words for that, and how to read it.
pub struct Kind<T>(pub &'static str, pub fn(&Item) -> Option<T>);

pub const TEXT: Kind<String> = Kind("a string", |it| it.as_str().map(String::from));
pub const FLAG: Kind<bool> = Kind("true or false", Item::as_bool);
pub const COUNT: Kind<u32> =
    Kind("a whole number from 0 to 4294967295", |it| it.as_integer()?.try_into().ok());
pub const POSITIVE: Kind<u32> =
    Kind("a whole number from 1 to 4294967295", |it| COUNT.1(it).filter(|&count| count > 0));
pub const TEXTS: Kind<Vec<String>> = Kind("a list of strings", |it| {
    it.as_array()?.iter().map(|it| it.as_str().map(String::from)).collect()
});
pub const TOLERANCE: Kind<f64> =
    Kind("a number that is not negative", |item| number(item).filter(|&number| number >= 0.0));

/// A finite number, written with a point or without.
pub fn number(item: &Item) -> Option<f64> {
    let whole = item.as_integer().map(|whole| whole as f64);
    item.as_float().or(whole).filter(|number| number.is_finite())
}

impl<'a> File<'a> {
    pub fn new(name: &'a str, text: &'a str, code: Code) -> Self {
        Self { name, text, code, line_ends: text.match_indices('\n').map(|(end, _)| end).collect() }
    }

    fn line(&self, span: Option<Range<usize>>) -> Option<usize> {
        let start = span?.start;
        Some(self.line_ends.partition_point(|&end| end < start) + 1)
    }

    pub fn place(&self, span: Option<Range<usize>>) -> String {
        let line = self.line(span).map(|line| format!(":{line}"));
        format!("{}{}", self.name, line.unwrap_or_default())
    }

    pub fn error(&self, span: Option<Range<usize>>, message: &str, repair: &str) -> Failure {
        let message = format!("{}: {message}", self.place(span.clone()));
        let mut error = Diagnostic::error(self.code, message, repair);
        if let Some(line) = self.line(span).and_then(|line| self.text.lines().nth(line - 1)) {
            // Escaped, so that a character which looks like a space shows.
            let line: String = line.chars().take(100).collect();
            error = error.with_note(format!("the line is {line:?}"), None);
        }
        error.invalid()
    }
}

impl<'a> Table<'a> {
    /// `item` is what the file has under `name`.
    pub fn new(file: &'a File, name: &str, item: &'a Item) -> Result<Self, Failure> {
        let entries = item.as_table_like().ok_or_else(|| {
            let repair = format!("write [{name}] on a line of its own, and its keys below it");
            file.error(item.span(), &format!("`{name}` is not a table"), &repair)
        })?;
        Ok(Self { file, entries, span: item.span() })
    }

    /// The tables written as `[[name]]`, or as a list.
    pub fn list(file: &'a File, name: &str, item: &'a Item) -> Result<Vec<Self>, Failure> {
        let table = |entries, span| Self { file, entries, span };
        let tables = match item {
            Item::ArrayOfTables(tables) => {
                Some(tables.iter().map(|it| table(it, it.span())).collect())
            }
            _ => item.as_array().and_then(|list| {
                list.iter().map(|it| Some(table(it.as_inline_table()?, it.span()))).collect()
            }),
        };
        tables.ok_or_else(|| {
            let repair = format!("start each with [[{name}]], in double brackets");
            file.error(item.span(), &format!("`{name}` is not a list of tables"), &repair)
        })
    }

    /// Refuses any other key.
    pub fn only(self, known: &[&str]) -> Result<Self, Failure> {
        match self.entries.iter().find(|(key, _)| !known.contains(key)) {
            Some((key, _)) => {
                Err(self.error(key, &format!("unknown key `{key}`"), &suggest(key, known, "keys")))
            }
            None => Ok(self),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, &'a Item)> {
        self.entries.iter()
    }

    pub fn item(&self, key: &str) -> Option<&'a Item> {
        self.entries.get(key)
    }

    pub fn get<T>(&self, key: &str, Kind(what, read): Kind<T>) -> Result<Option<T>, Failure> {
        let wrong =
            || self.error(key, &format!("`{key}` is not {what}"), &format!("give it {what}"));
        self.entries.get(key).map(|item| read(item).ok_or_else(wrong)).transpose()
    }

    pub fn need<T>(&self, key: &str, kind: Kind<T>) -> Result<T, Failure> {
        let repair = format!("add `{key}`, which is {}", kind.0);
        self.get(key, kind)?.ok_or_else(|| self.error(key, &format!("`{key}` is missing"), &repair))
    }

    /// What `choices` has for the word under `key`, in upper or lower case.
    pub fn choice<T: Clone>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Failure> {
        let Some(word) = self.get(key, TEXT)? else { return Ok(None) };
        let exact = choices.iter().find(|choice| choice.0 == word);
        let chosen =
            exact.or_else(|| choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(&word)));
        chosen.map(|choice| Some(choice.1.clone())).ok_or_else(|| {
            let known: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            self.error(
                key,
                &format!("unknown `{key}` `{word}`"),
                &suggest(&word, &known, "choices"),
            )
        })
    }

    /// At the line of `key`, or of the table if it has no such key.
    pub fn error(&self, key: &str, message: &str, repair: &str) -> Failure {
        let span = self.entries.key(key).and_then(Key::span);
        self.file.error(span.or(self.span.clone()), message, repair)
    }

    pub fn place(&self) -> String {
        self.file.place(self.span.clone())
    }
}
