//! The user's IR as tokens and statements, so that a mutant is a small edit of that very text.

use std::collections::HashMap;
use std::ops::Range;

use allo_sim_mlir::Heading;

use crate::edit::Edit;

pub(super) struct SourceText<'a> {
    text: &'a str,
    /// The bytes of each token.
    tokens: Vec<Range<usize>>,
    /// The statements, in the order of the text.
    pub(super) statements: Vec<Statement<'a>>,
    /// A value's name that the text has nowhere, not even as the start of another.
    pub(super) fresh: String,
}

/// A function or an operation. Its numbers are indices of tokens, or of statements.
pub(super) struct Statement<'a> {
    pub(super) heading: Heading<'a>,
    pub(super) index: usize,
    /// The statement's tokens, with those of the statements inside it, and without its location.
    pub(super) tokens: Range<usize>,
    /// The token that is the statement's name.
    pub(super) name_at: usize,
    /// Where the first statement inside it starts, or else its own end.
    head_end: usize,
    pub(super) parent: Option<usize>,
    /// The statements inside it, at any depth.
    pub(super) inside: Range<usize>,
    /// The values that the statement names, up to its first region.
    pub(super) operands: Vec<Operand>,
    pub(super) users: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) token: usize,
    /// The statement that has this value as a result. A parameter has none.
    pub(super) definition: Option<usize>,
}

impl<'a> SourceText<'a> {
    pub(super) fn new(text: &'a str, outline: &[Heading<'a>]) -> Self {
        let mut fresh = String::from("%mutant");
        while text.contains(&fresh) {
            fresh.push('_');
        }
        let mut source = Self { text, tokens: tokenize(text), statements: Vec::new(), fresh };
        source.delimit(outline);
        source.connect();
        source
    }

    /// The text of a token, which is empty past the end.
    pub(super) fn token(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |bytes| &self.text[bytes.clone()])
    }

    pub(super) fn spell(&self, tokens: Range<usize>) -> &'a str {
        &self.text[self.bytes(tokens)]
    }

    /// The first of `words` in `tokens` that is outside all brackets.
    pub(super) fn find(&self, tokens: Range<usize>, words: &[&str]) -> Option<usize> {
        let mut depth = 0;
        tokens.into_iter().find(|&at| {
            let found = depth == 0 && words.contains(&self.token(at));
            depth += nesting(self.token(at));
            found
        })
    }

    /// The bracket that closes or opens the one at `bracket`.
    pub(super) fn partner(&self, bracket: usize) -> Option<usize> {
        let mut depth = 0;
        let balances = |&at: &usize| {
            depth += nesting(self.token(at));
            depth == 0
        };
        match nesting(self.token(bracket)) {
            1 => (bracket..self.tokens.len()).find(balances),
            _ => (0..=bracket).rev().find(balances),
        }
    }

    /// What stands between the commas in the brackets that open at `open`.
    pub(super) fn items(&self, open: usize) -> Vec<Range<usize>> {
        let (mut items, mut start, close) = (Vec::new(), open + 1, self.partner(open));
        while let Some(close) = close.filter(|&close| start < close) {
            let end = self.find(start..close, &[","]).unwrap_or(close);
            items.push(start..end);
            start = end + 1;
        }
        items
    }

    /// The tokens after a statement's name, up to its first region.
    pub(super) fn head(&self, statement: &Statement) -> Range<usize> {
        statement.name_at + 1..statement.head_end
    }

    /// The brace that opens a statement's attributes.
    pub(super) fn dictionary(&self, statement: &Statement) -> Option<usize> {
        if self.is_generic(statement) {
            return self.dictionaries(statement).find(|&open| self.token(open - 1) != "<");
        }
        if !statement.has_region() {
            return self.find(self.head(statement), &["{"]);
        }
        let last = statement.tokens.end - 1;
        let open = self.partner(last).filter(|_| self.token(last) == "}")?;
        matches!(self.token(open - 1), "}" | "attributes").then_some(open)
    }

    /// The tokens of `key = value`, in the dictionary that opens at `open`.
    pub(super) fn entry(&self, open: usize, key: &str) -> Option<Range<usize>> {
        self.items(open).into_iter().find(|it| it.len() > 2 && self.token(it.start) == key)
    }

    /// A string among a statement's attributes, as it is written between the quotes.
    pub(super) fn attribute(&self, statement: &Statement, key: &str) -> Option<&'a str> {
        let entry = self.entry(self.dictionary(statement)?, key)?;
        self.token(entry.start + 2).strip_prefix('"')?.strip_suffix('"')
    }

    /// The names that a statement gives its results.
    pub(super) fn results(&self, statement: &Statement) -> impl Iterator<Item = &'a str> {
        let before = statement.tokens.start..statement.name_at;
        before.map(|at| self.token(at)).filter(|it| it.starts_with('%'))
    }

    pub(super) fn definition(&self, operand: Operand) -> Option<&Statement<'a>> {
        Some(&self.statements[operand.definition?])
    }

    /// The statements that follow `statement` in its region.
    pub(super) fn following(&self, statement: &Statement) -> impl Iterator<Item = &Statement<'a>> {
        let next = |it: &Statement| {
            let next = self.statements.get(it.inside.end);
            next.filter(|next| next.parent == it.parent && !next.heading.first)
        };
        std::iter::successors(next(statement), move |it| next(it))
    }

    pub(super) fn replace(&self, tokens: Range<usize>, text: impl Into<String>) -> Edit {
        Edit { bytes: self.bytes(tokens), text: text.into() }
    }

    pub(super) fn replace_token(&self, token: usize, text: impl Into<String>) -> Edit {
        self.replace(token..token + 1, text)
    }

    pub(super) fn append(&self, token: usize, text: impl Into<String>) -> Edit {
        let end = self.tokens[token].end;
        Edit { bytes: end..end, text: text.into() }
    }

    /// Gives a statement another name, in quotes if it is in the generic form.
    pub(super) fn rename(&self, statement: &Statement, name: &str) -> Edit {
        let old = self.token(statement.name_at);
        self.replace_token(statement.name_at, old.replace(statement.heading.name, name))
    }

    /// Puts `lines` above a statement.
    pub(super) fn before(&self, statement: &Statement, lines: &[String]) -> Edit {
        let (start, feed) = (self.tokens[statement.tokens.start].start, self.feed(statement));
        Edit { bytes: start..start, text: lines.join(&feed) + &feed }
    }

    /// Puts `line` below a statement, and below its location.
    pub(super) fn after(&self, statement: &Statement, line: &str) -> Edit {
        self.append(self.whole(statement).end - 1, self.feed(statement) + line)
    }

    /// A statement's tokens and those of its location.
    pub(super) fn whole(&self, statement: &Statement) -> Range<usize> {
        let Range { start, end } = statement.tokens;
        let close = (self.token(end) == "loc").then(|| self.partner(end + 1)).flatten();
        start..close.map_or(end, |close| close + 1)
    }

    /// Ends a line, and indents the next as `statement` is.
    fn feed(&self, statement: &Statement) -> String {
        let before = &self.text[..self.tokens[statement.tokens.start].start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        format!("\n{}", &line[..line.len() - line.trim_start().len()])
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.tokens[tokens.start].start;
        start..self.tokens[tokens.end - 1].end.max(start)
    }

    fn delimit(&mut self, outline: &[Heading<'a>]) {
        let lines: Vec<usize> =
            [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let start = |heading: &Heading| {
            let line = lines[heading.position.line as usize - 1];
            let column = self.text[line..].char_indices().nth(heading.position.column as usize - 1);
            let byte = line + column.map_or(0, |(at, _)| at);
            self.tokens.partition_point(|token| token.end <= byte)
        };
        let starts: Vec<usize> = outline.iter().map(start).chain([self.tokens.len()]).collect();
        let mut holders: Vec<usize> = Vec::new();
        for (index, &heading) in outline.iter().enumerate() {
            let later = outline[index + 1..].iter();
            let next = index + 1 + later.take_while(|it| it.depth > heading.depth).count();
            let start = starts[index];
            let mut end = self.find(start..starts[next], &["}"]).unwrap_or(starts[next]);
            if self.token(end - 1) == ")"
                && let Some(open) = self.partner(end - 1).filter(|&it| self.token(it - 1) == "loc")
            {
                end = open - 1;
            }
            let is_name = |&at: &usize| self.token(at).trim_matches('"') == heading.name;
            holders.truncate(heading.depth);
            self.statements.push(Statement {
                heading,
                index,
                tokens: start..end,
                name_at: (start..end).find(is_name).unwrap_or(start),
                head_end: starts[index + 1].min(end),
                parent: holders.last().copied(),
                inside: index + 1..next,
                operands: Vec::new(),
                users: Vec::new(),
            });
            holders.push(index);
        }
    }

    fn connect(&mut self) {
        let mut latest = HashMap::<&str, usize>::new();
        for index in 0..self.statements.len() {
            let statement = &self.statements[index];
            let is_visible = |&definition: &usize| {
                let holder = self.statements[definition].parent;
                holder.is_some_and(|it| self.statements[it].inside.contains(&index))
            };
            let operand = |token: usize| {
                let name = self.token(token).split('#').next().filter(|it| it.starts_with('%'))?;
                Some(Operand { token, definition: latest.get(name).copied().filter(is_visible) })
            };
            let operands: Vec<Operand> = self.head(statement).filter_map(operand).collect();
            latest.extend(self.results(statement).map(|name| (name, index)));
            for definition in operands.iter().filter_map(|it| it.definition) {
                self.statements[definition].users.push(index);
            }
            self.statements[index].operands = operands;
        }
    }
}

impl Statement<'_> {
    pub(super) fn name(&self) -> &str {
        self.heading.name
    }

    pub(super) fn line(&self) -> u32 {
        self.heading.position.line
    }

    pub(super) fn has_region(&self) -> bool {
        !self.inside.is_empty() || self.is_loop()
    }

    pub(super) fn is_loop(&self) -> bool {
        matches!(self.name(), "affine.for" | "scf.for" | "scf.while")
    }

    /// The array that the statement loads from.
    pub(super) fn loaded(&self) -> Option<Operand> {
        let loads = matches!(self.name(), "affine.load" | "memref.load" | "tensor.extract");
        self.operands.first().copied().filter(|_| loads)
    }

    /// The array that the statement stores to.
    pub(super) fn stored(&self) -> Option<Operand> {
        let stores = matches!(self.name(), "affine.store" | "memref.store" | "tensor.insert");
        self.operands.get(1).copied().filter(|_| stores)
    }
}

fn nesting(token: &str) -> isize {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The text has been parsed, so nothing here needs to fail.
fn tokenize(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut tokens, mut start) = (text.as_bytes(), Vec::new(), 0);
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte) || byte > 127;
    let run = |from: usize, goes_on: &dyn Fn(usize) -> bool| {
        (from..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
    };
    while start < bytes.len() {
        let end = match bytes[start..] {
            [b'/', b'/', ..] => {
                start = run(start, &|at| bytes[at] != b'\n');
                continue;
            }
            [byte, ..] if byte.is_ascii_whitespace() => {
                start += 1;
                continue;
            }
            [b'"', ..] => {
                let mut at = start + 1;
                while at < bytes.len() && bytes[at] != b'"' {
                    at += 1 + usize::from(bytes[at] == b'\\');
                }
                bytes.len().min(at + 1)
            }
            [b'-', b'>', ..] => start + 2,
            [b'%', ..] => run(start + 1, &|at| is_word(bytes[at]) || b"-#".contains(&bytes[at])),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => run(start + 1, &|at| {
                is_word(bytes[at]) || b"+-".contains(&bytes[at]) && b"eE".contains(&bytes[at - 1])
            }),
            [byte, ..] if is_word(byte) || b"#!@^".contains(&byte) => {
                run(start + 1, &|at| is_word(bytes[at]))
            }
            _ => start + 1,
        };
        tokens.push(start..end);
        start = end;
    }
    tokens
}
