//! Where in the author's Python each operation came from.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::Position;

/// A place in the author's source, as a `loc(...)` gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub file: Arc<str>,
    pub line: u32,
    /// The number of bytes before it in its line, as in Python's `ast`.
    pub column: u32,
    /// The whole line with its indentation, if that is known.
    pub text: Option<Arc<str>>,
}

/// The source location of each operation that has one. Clones share their entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap(Arc<BTreeMap<Position, SourceLocation>>);

impl SourceLocation {
    /// The line without its indentation.
    pub fn statement(&self) -> Option<&str> {
        self.text.as_deref().map(str::trim)
    }

    /// The file without its folders, on whichever system the design was built.
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// `file:line`.
    pub fn file_and_line(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// Prints `file:line:column`.
impl fmt::Display for SourceLocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl SourceMap {
    /// The location of the operation that starts at `position`, or before it on its line.
    pub fn get(&self, position: Position) -> Option<&SourceLocation> {
        let line_start = Position { column: 0, ..position };
        self.0.range(line_start..=position).next_back().map(|(_, location)| location)
    }

    /// `position` in a few words for a sentence: `fir.py:12, IR line 40`, or else `line 40`.
    pub fn cite(&self, position: Position) -> String {
        match self.get(position) {
            Some(at) => format!("{}:{}, IR line {}", at.file_name(), at.line, position.line),
            None => format!("line {}", position.line),
        }
    }

    /// The location of the last operation that starts on a line of the IR.
    pub fn of_line(&self, line: u32) -> Option<&SourceLocation> {
        self.get(Position { line, column: u32::MAX })
    }

    /// Every entry, in the order of the IR.
    pub fn iter(&self) -> impl Iterator<Item = (Position, &SourceLocation)> {
        self.0.iter().map(|(position, location)| (*position, location))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(Position, SourceLocation)> for SourceMap {
    fn from_iter<I: IntoIterator<Item = (Position, SourceLocation)>>(entries: I) -> Self {
        Self(Arc::new(entries.into_iter().collect()))
    }
}
