//! Tokens, read on demand: MLIR cannot be split into tokens without context (`4x4xi8`).

use std::borrow::Cow;
use std::cell::Cell;

use allo_sim_ir::{Code, Diagnostic, Failure, Position, limits};

use super::Result;

/// Always rests at the start of a token, or at the end of the text.
#[derive(Default)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    /// The last position worked out, from which the next is counted on.
    counted: Cell<(usize, Position)>,
}

const START: (usize, Position) = (0, Position { line: 1, column: 1 });

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, offset: 0, counted: Cell::new(START) };
        cursor.advance(0);
        cursor
    }

    pub(super) fn offset(&self) -> usize {
        self.offset
    }

    /// Goes to an offset at which the cursor has been.
    pub(super) fn seek(&mut self, offset: usize) {
        self.offset = offset;
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The next byte, or 0 at the end.
    pub(super) fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.offset).copied().unwrap_or(0)
    }

    /// Takes `length` bytes, and skips the blanks and comments after them.
    pub(super) fn advance(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.offset += length;
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\n' | b'\r' | 0x0c => self.offset += 1,
                b'/' if self.at("//") => {
                    self.offset += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
                }
                // Text copied from a web page or a notebook has no-break spaces.
                0xc2 if self.at("\u{a0}") => self.offset += 2,
                _ => return taken,
            }
        }
    }

    pub(super) fn at(&self, token: &str) -> bool {
        let rest = &self.text.as_bytes()[self.offset..];
        let is_keyword = token.as_bytes().last().is_some_and(u8::is_ascii_alphabetic);
        rest.starts_with(token.as_bytes())
            && !(is_keyword && rest.get(token.len()).copied().is_some_and(continues_word))
    }

    /// Takes punctuation, or a whole keyword.
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// A word, or a string as written.
    pub(super) fn word_or_string(&mut self, what: &str) -> Result<&'a str> {
        if self.peek() == b'"' { self.raw_string() } else { self.word(what) }
    }

    /// The length of the run of bytes that starts `skip` bytes on, with those bytes.
    pub(super) fn span(&self, skip: usize, belongs: impl Fn(u8) -> bool) -> usize {
        skip + self.rest().as_bytes()[skip..].iter().take_while(|&&byte| belongs(byte)).count()
    }

    pub(super) fn word(&mut self, what: &str) -> Result<&'a str> {
        if !continues_word(self.peek()) || self.peek().is_ascii_digit() {
            return Err(self.expected(what));
        }
        Ok(self.advance(self.span(0, continues_word)))
    }

    /// A name such as `%x`, `#map` or `^bb0`, with its sigil.
    pub(super) fn name(&mut self, sigil: u8, what: &str) -> Result<&'a str> {
        if self.peek() == sigil {
            let numbered = self.span(1, |byte| byte.is_ascii_digit());
            let named = || self.span(1, |byte| continues_word(byte) || byte == b'-');
            let length = if numbered > 1 { numbered } else { named() };
            if length > 1 {
                return Ok(self.advance(length));
            }
        }
        Err(self.expected(what))
    }

    pub(super) fn symbol(&mut self) -> Result<Cow<'a, str>> {
        if self.at("@\"") {
            self.offset += 1;
            return self.string();
        }
        Ok(self.name(b'@', "a symbol such as `@top`")?[1..].into())
    }

    /// A string as written, without its quotes.
    pub(super) fn raw_string(&mut self) -> Result<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let bytes = self.rest().as_bytes();
        let mut end = 1;
        loop {
            match bytes.get(end) {
                Some(b'"') => return Ok(&self.advance(end + 1)[1..end]),
                Some(b'\\') => end += 2,
                Some(b'\n') | None => {
                    return Err(self.error(self.offset, "this string has no closing quote"));
                }
                Some(_) => end += 1,
            }
        }
    }

    pub(super) fn string(&mut self) -> Result<Cow<'a, str>> {
        let start = self.offset;
        let raw = self.raw_string()?;
        if !raw.contains('\\') {
            return Ok(raw.into());
        }
        let text = unescape(raw).ok_or_else(|| self.error(start, "this string has a bad escape"));
        text.map(Cow::Owned)
    }

    /// A decimal or hexadecimal number, perhaps negative, perhaps with a fraction and an exponent.
    pub(super) fn number(&mut self) -> Result<&'a str> {
        let bytes = self.rest().as_bytes();
        let digits = |skip| self.span(skip, |byte| byte.is_ascii_digit());
        let sign = usize::from(self.peek() == b'-');
        let mut end = digits(sign);
        if end == sign {
            return Err(self.expected("a number"));
        }
        if bytes[sign..].starts_with(b"0x") {
            end = self.span(sign + 2, |byte| byte.is_ascii_hexdigit());
        } else if bytes.get(end) == Some(&b'.') {
            end = digits(end + 1);
            if let Some(b'e' | b'E') = bytes.get(end) {
                end =
                    digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))));
            }
        }
        Ok(self.advance(end))
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let start = self.offset;
        let text = self.number()?;
        let parsed = match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        parsed.map_err(|_| self.error(start, "expected an integer that fits 64 bits"))
    }

    /// Skips from an opening `<` to its partner, and gives what lies between.
    pub(super) fn angled(&mut self) -> Result<&'a str> {
        let start = self.offset;
        self.expect("<")?;
        let mut open = 1usize;
        loop {
            let end = self.offset;
            match self.peek() {
                b'"' => drop(self.raw_string()?),
                b'-' if self.eat("->") => {}
                byte => {
                    let Some(next) = self.rest().chars().next() else {
                        return Err(self.error(start, "this `<` is never closed"));
                    };
                    let plain = self.span(0, |byte| byte.is_ascii_alphanumeric());
                    self.advance(plain.max(next.len_utf8()));
                    open = open + usize::from(byte == b'<') - usize::from(byte == b'>');
                    if open == 0 {
                        return Ok(self.text[start + 1..end].trim());
                    }
                }
            }
        }
    }

    pub(super) fn position(&self) -> Position {
        self.position_of(self.offset)
    }

    /// Takes time in proportion to the distance from the last call, unless it goes backwards.
    pub(super) fn position_of(&self, offset: usize) -> Position {
        let (from, mut position) =
            Some(self.counted.get()).filter(|it| it.0 <= offset).unwrap_or(START);
        for &byte in &self.text.as_bytes()[from..offset] {
            if byte == b'\n' {
                position = Position { line: position.line + 1, column: 1 };
            } else if byte & 0xc0 != 0x80 {
                position.column += 1;
            }
        }
        self.counted.set((offset, position));
        position
    }

    pub(super) fn expected(&self, what: &str) -> Failure {
        let Some(first) = self.rest().chars().next() else {
            let message = format!("expected {what}, but the file ends");
            let repair = "the file seems cut short: save the whole of `str(s.module)` again";
            let end = self.position_of(self.text.trim_end().len());
            return Diagnostic::error(Code::Syntax, message, repair).at(end).invalid();
        };
        let found = &self.rest()[..self.span(first.len_utf8(), continues_word)];
        self.error(self.offset, format!("expected {what}, but found {}", allo_sim_ir::quote(found)))
    }

    pub(super) fn error(&self, offset: usize, message: impl Into<String>) -> Failure {
        self.refusal(offset, Code::Syntax, message, crate::REPRINT)
    }

    pub(super) fn exceeded(
        &self,
        at: usize,
        what: &str,
        limit: impl ToString,
        fix: &str,
    ) -> Failure {
        limits::exceeded(what, limit.to_string(), fix, self.position_of(at))
    }

    pub(super) fn refusal(
        &self,
        offset: usize,
        code: Code,
        message: impl Into<String>,
        repair: impl Into<String>,
    ) -> Failure {
        Diagnostic::error(code, message, repair).at(self.position_of(offset)).invalid()
    }
}

pub(super) fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

fn unescape(raw: &str) -> Option<String> {
    let (mut bytes, mut text) = (raw.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        text.push(match byte {
            b'\\' => match bytes.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                plain @ (b'"' | b'\\') => plain,
                high => hex_byte(high, bytes.next()?)?,
            },
            _ => byte,
        });
    }
    Some(String::from_utf8_lossy(&text).into_owned())
}

pub(super) fn hex_byte(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
