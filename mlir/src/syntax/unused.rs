//! Operations outside any function that a simulation has no use for, such as the globals and the
//! transform scripts of other tools. Their syntax is unknown, so they are skipped by their brackets.

use std::borrow::Cow;

use allo_sim_ir::Position;
use rustc_hash::FxHashMap;

use super::cursor::continues_word;
use super::{ArrayOp, Opcode, Parser, Result, catalog, table};

pub(super) struct Skipped<'a> {
    name: &'a str,
    position: Position,
    /// The symbol that the skipped operation defines.
    symbol: Option<Cow<'a, str>>,
}

impl<'a> Parser<'a> {
    /// Skips the next operation if no function can need it, and says whether it did.
    pub(super) fn skip_unused(&mut self) -> Result<bool> {
        let (start, position) = (self.cursor.offset(), self.cursor.position());
        let has_results = !self.result_names()?.is_empty();
        let name = self.cursor.word_or_string("an operation").unwrap_or_default();
        // Outside a module, a line of other output may begin with anything.
        let is_operation = self.depth > 0 || has_results || self.cursor.at("(") || self.at_symbol();
        if !is_operation || !may_be_unused(name, has_results) {
            self.cursor.seek(start);
            return Ok(false);
        }
        let symbol = self.skip_rest(position.line)?;
        self.skipped.push(Skipped { name, position, symbol });
        Ok(true)
    }

    /// Refuses a skipped operation that a function refers to, or that may have been meant as the design.
    pub(super) fn check_skipped(&self) -> Result<()> {
        let mut unknown = self.skipped.iter().filter(|it| catalog::lookup(it.name).is_none());
        let mut needed = None;
        if self.module.functions.is_empty() {
            needed = unknown.next();
        }
        let by_symbol: FxHashMap<&str, &Skipped> =
            unknown.filter_map(|it| Some((it.symbol.as_deref()?, it))).collect();
        let bodies = self.module.functions.values().filter_map(|function| function.body.as_ref());
        for body in bodies.filter(|_| !by_symbol.is_empty()) {
            body.walk(&mut |op| {
                let symbol = match op.code {
                    Opcode::Call => op.attributes.text("callee"),
                    Opcode::Array(ArrayOp::GetGlobal) => op.attributes.text("name"),
                    _ => None,
                };
                needed = needed.or(symbol.and_then(|symbol| by_symbol.get(symbol).copied()));
            });
        }
        needed.map_or(Ok(()), |it| Err(catalog::unknown(it.name, it.position)))
    }

    /// True if a symbol follows on this line, after any keywords.
    fn at_symbol(&self) -> bool {
        let is_keyword = |it: char| it.is_ascii_lowercase() || matches!(it, ' ' | '_' | '"');
        self.cursor.rest().trim_start_matches(is_keyword).starts_with('@')
    }

    /// Goes on to the next item of the module, and gives the symbol that the skipped text defines.
    fn skip_rest(&mut self, mut line: u32) -> Result<Option<Cow<'a, str>>> {
        let (mut open, mut symbol) = (0usize, None);
        loop {
            let before = std::mem::replace(&mut line, self.cursor.position().line);
            if open == 0 && self.at_item(line > before) {
                return Ok(symbol);
            }
            let Some(next) = self.cursor.rest().chars().next() else {
                return Err(self.cursor.expected("a closing bracket"));
            };
            match next {
                '"' => drop(self.cursor.raw_string()?),
                '@' if open == 0 && symbol.is_none() => symbol = Some(self.cursor.symbol()?),
                _ if open == 1 && symbol.is_none() && self.cursor.eat("sym_name") => {
                    self.cursor.expect("=")?;
                    symbol = Some(self.cursor.string()?);
                }
                ')' | ']' if open == 0 => return Err(self.cursor.expected("an operation")),
                _ => {
                    open = open + usize::from("([{".contains(next))
                        - usize::from(")]}".contains(next));
                    self.cursor.advance(self.cursor.span(0, continues_word).max(next.len_utf8()));
                }
            }
        }
    }

    /// True at the end of the module, and at what must begin its next item.
    fn at_item(&self, starts_line: bool) -> bool {
        let (cursor, rest) = (&self.cursor, self.cursor.rest());
        let word = &rest[..cursor.span(0, continues_word)];
        let may_begin = word.contains('.') || matches!(cursor.peek(), b'%' | b'#' | b'!' | b'"');
        rest.is_empty()
            || ["}", "{-#", "func.func", "memref.global", "module"].iter().any(|it| cursor.at(it))
            || starts_line && may_begin
    }
}

/// A function cannot see a value that is made outside it. A slip in the name of a function or a global
/// must not pass for another tool's operation.
fn may_be_unused(name: &str, has_results: bool) -> bool {
    match (catalog::lookup(name), name.split_once('.')) {
        (Some((code, _)), _) => match code {
            Opcode::Constant
            | Opcode::Scalar(_)
            | Opcode::NewStream
            | Opcode::Nothing
            | Opcode::Array(ArrayOp::Alloc | ArrayOp::GetGlobal) => has_results,
            _ => false,
        },
        (None, None | Some(("hcl", _))) => false,
        (None, Some(("allo", rest))) => rest == "stream_global",
        (None, Some((dialect, _))) => {
            let is_ours = |entry: &table::Entry| entry.0.split('.').next() == Some(dialect);
            let is_slip = |meant| strsim::osa_distance(name, meant) <= 2;
            !table::entries().any(is_ours) && !is_slip("func.func") && !is_slip("memref.global")
        }
    }
}
