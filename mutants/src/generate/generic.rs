//! The parts of a statement that is written in MLIR's generic form:
//! `"name"(operands) <{properties}> (regions) {attributes} : (types) -> types`.

use std::ops::Range;

use super::source::{SourceText, Statement};
use crate::edit::Edit;

/// An affine map that an attribute holds, written there or named by an alias.
pub(super) struct Map<'a> {
    /// The attribute's value.
    tokens: Range<usize>,
    /// The map's text up to its results.
    opening: &'a str,
    pub(super) results: Vec<&'a str>,
}

impl<'a> SourceText<'a> {
    pub(super) fn is_generic(&self, statement: &Statement) -> bool {
        self.token(statement.name_at).starts_with('"')
    }

    /// The colon before a statement's types.
    pub(super) fn colon(&self, statement: &Statement) -> Option<usize> {
        self.find(statement.name_at..statement.tokens.end, &[":"])
    }

    /// The braces that open a statement's properties and its attributes.
    pub(super) fn dictionaries(&self, statement: &Statement) -> impl Iterator<Item = usize> {
        let (start, end) = (statement.name_at, statement.tokens.end);
        let next = move |&open: &usize| self.find(self.partner(open)? + 1..end, &["{"]);
        std::iter::successors(self.find(start..end, &["{"]), next)
    }

    /// The first token of a value, which older versions of MLIR print among the attributes.
    pub(super) fn property(&self, statement: &Statement, key: &str) -> Option<usize> {
        let entry = self.dictionaries(statement).find_map(|open| self.entry(open, key))?;
        Some(entry.start + 2)
    }

    pub(super) fn operand_types(&self, statement: &Statement) -> Option<Vec<&'a str>> {
        self.types(self.colon(statement)? + 1)
    }

    /// What follows the arrow of a statement's type.
    pub(super) fn result_tokens(&self, statement: &Statement) -> Option<Range<usize>> {
        Some(self.partner(self.colon(statement)? + 1)? + 2..statement.tokens.end)
    }

    pub(super) fn result_types(&self, statement: &Statement) -> Option<Vec<&'a str>> {
        let tokens = self.result_tokens(statement)?;
        match self.token(tokens.start) {
            "(" => self.types(tokens.start),
            _ => Some(vec![self.spell(tokens)]),
        }
    }

    pub(super) fn map(&self, statement: &Statement, key: &str) -> Option<Map<'a>> {
        let value = self.property(statement, key)?;
        let is_alias = self.token(value).starts_with('#');
        let defines =
            |&at: &usize| self.token(at) == self.token(value) && self.token(at + 1) == "=";
        let start = if is_alias { (0..value).find(defines)? + 2 } else { value };
        let open = self.find(start..statement.tokens.end, &["->"])? + 1;
        let end = if is_alias { value + 1 } else { self.partner(open)? + 2 };
        let results = self.items(open).into_iter().map(|result| self.spell(result)).collect();
        Some(Map { tokens: value..end, opening: self.spell(start..open), results })
    }

    /// The list in the brackets that open at `open`. A type may have commas of its own.
    fn types(&self, open: usize) -> Option<Vec<&'a str>> {
        let (mut types, mut start, mut depth) = (Vec::new(), None, 0);
        for item in self.items(open) {
            let count =
                |bracket| item.clone().filter(|&at| self.token(at) == bracket).count() as isize;
            depth += count("<") - count(">");
            start.get_or_insert(item.start);
            if depth == 0 {
                types.push(self.spell(start.take()?..item.end));
            }
        }
        Some(types)
    }
}

impl Map<'_> {
    /// Gives this use of the map other results.
    pub(super) fn with(&self, source: &SourceText, results: &[String]) -> Edit {
        source.replace(self.tokens.clone(), format!("{} ({})>", self.opening, results.join(", ")))
    }
}
