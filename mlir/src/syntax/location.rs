//! `loc(...)`, and the comments `// source "FILE":LINE TEXT` that give the text of the lines it names.
//!
//! Of a compound location only the first file, line and column is kept. A name alone is no location.

use std::collections::BTreeMap;
use std::sync::Arc;

use allo_sim_ir::{Position, SourceLocation, SourceMap, limits};
use rustc_hash::FxHashMap;

use super::{Module, Parser, Result};

/// Aliases are defined at the end of the file, so they are looked up last.
#[derive(Default)]
pub(super) struct Locations<'a> {
    pub aliases: FxHashMap<&'a str, Option<Location<'a>>>,
    pub uses: Vec<(Position, Location<'a>)>,
}

pub(super) enum Location<'a> {
    File(SourceLocation),
    Alias(&'a str),
    /// The parts of a fused location, or a callee and its caller.
    FirstOf(Vec<Location<'a>>),
}

type FileAndLine = (Arc<str>, u32);

/// A path is shown very often, so only this many characters of it are kept, from its end.
const PATH_LENGTH: usize = 300;
/// Only this many characters of a line of source are kept.
const TEXT_LENGTH: usize = 400;

impl Module<'_> {
    pub fn locations(&self) -> &SourceMap {
        &self.locations
    }

    /// The name of each function, and where it is defined.
    pub fn function_locations(&self) -> impl Iterator<Item = (&str, Option<&SourceLocation>)> {
        self.functions.values().map(|it| (&*it.name, self.locations.get(it.position)))
    }
}

/// For a `text` that does not parse: a module with only the location at the end of `position`'s line.
pub fn parse_location_of(text: &str, position: Position) -> Module<'_> {
    let mut locations = Locations::default();
    for line in text.lines().filter(|line| line.starts_with("#loc")) {
        let mut parser = Parser::new(line);
        if parser.alias().is_ok() {
            locations.aliases.extend(parser.locations.aliases);
        }
    }
    let line = text.lines().nth((position.line as usize).wrapping_sub(1)).unwrap_or_default();
    let last = line.rfind(" loc(").filter(|_| line.ends_with(')'));
    let location = last.and_then(|start| Parser::new(&line[start + 1..]).location().ok()?);
    locations.uses.extend(location.map(|location| (position, location)));
    let mut module = Module { locations: locations.resolve(), ..Module::default() };
    complete(&mut module, text);
    module
}

/// Gives each location the text that the comments in `text` have for it. A call that Allo made up, as
/// of a kernel, gets the location of its callee.
pub(super) fn complete(module: &mut Module, text: &str) {
    if module.locations.is_empty() {
        return;
    }
    let calls = module.functions.values().flat_map(|function| &function.calls);
    let calls = calls.filter(|(_, call)| module.locations.get(*call).is_none());
    let calls = calls.filter_map(|&(callee, call)| {
        Some((call, module.locations.get(module.functions[callee].position)?))
    });
    let lines: BTreeMap<_, _> = text.lines().filter_map(source_comment).collect();
    let with_text = |(position, location): (Position, &SourceLocation)| {
        let text = lines.get(&(Arc::clone(&location.file), location.line)).cloned();
        (position, SourceLocation { text, ..location.clone() })
    };
    module.locations = module.locations.iter().chain(calls).map(with_text).collect();
}

/// The file and line that a comment names, and their text.
fn source_comment(comment: &str) -> Option<(FileAndLine, Arc<str>)> {
    let (file, rest) = comment.strip_prefix("// source ")?.split_once("\":")?;
    let (line, text) = rest.split_once(' ')?;
    let quoted = format!("{file}\"");
    let file = Parser::new(&quoted).cursor.string().ok()?;
    let text: String = text.chars().take(TEXT_LENGTH).collect();
    Some(((shortened(&file), line.parse().ok()?), text.into()))
}

fn shortened(path: &str) -> Arc<str> {
    path[path.char_indices().rev().nth(PATH_LENGTH).map_or(0, |(offset, _)| offset)..].into()
}

impl<'a> Locations<'a> {
    pub(super) fn resolve(&self) -> SourceMap {
        let resolved = |(position, location): &(Position, Location<'a>)| {
            let mut fuel = limits::NESTING;
            Some((*position, self.first_file(location, &mut fuel)?.clone()))
        };
        self.uses.iter().filter_map(resolved).collect()
    }

    /// Each step takes `fuel`, since aliases may form a circle.
    fn first_file<'l>(
        &'l self,
        location: &'l Location<'a>,
        fuel: &mut usize,
    ) -> Option<&'l SourceLocation> {
        *fuel = fuel.checked_sub(1)?;
        match location {
            Location::File(file) => Some(file),
            Location::Alias(name) => self.first_file(self.aliases.get(name)?.as_ref()?, fuel),
            Location::FirstOf(parts) => {
                parts.iter().take(*fuel).find_map(|part| self.first_file(part, fuel))
            }
        }
    }
}

impl<'a> Parser<'a> {
    /// A `loc(...)`, if one comes next.
    pub(super) fn location(&mut self) -> Result<Option<Location<'a>>> {
        if !self.cursor.eat("loc") {
            return Ok(None);
        }
        self.parenthesised_location()
    }

    /// Records a `loc(...)`, if one comes next, as that of the operation at `position`.
    pub(super) fn locate(&mut self, position: Position) -> Result<()> {
        let location = self.location()?;
        self.locations.uses.extend(location.map(|location| (position, location)));
        Ok(())
    }

    fn parenthesised_location(&mut self) -> Result<Option<Location<'a>>> {
        self.cursor.expect("(")?;
        let location = self.nested(Self::inner_location)?;
        self.cursor.expect(")")?;
        Ok(location)
    }

    fn inner_location(&mut self) -> Result<Option<Location<'a>>> {
        if self.cursor.at("#") {
            Ok(Some(Location::Alias(self.cursor.name(b'#', "a location")?)))
        } else if self.cursor.eat("unknown") {
            Ok(None)
        } else if self.cursor.eat("callsite") {
            self.cursor.expect("(")?;
            let callee = self.nested(Self::inner_location)?;
            self.cursor.expect("at")?;
            let caller = self.nested(Self::inner_location)?;
            self.cursor.expect(")")?;
            Ok(Some(Location::FirstOf(callee.into_iter().chain(caller).collect())))
        } else if self.cursor.eat("fused") {
            if self.cursor.at("<") {
                self.cursor.angled()?;
            }
            let parts = self.nested(|this| this.list("[", "]", Self::inner_location))?;
            Ok(Some(Location::FirstOf(parts.into_iter().flatten().collect())))
        } else {
            self.named_location()
        }
    }

    fn named_location(&mut self) -> Result<Option<Location<'a>>> {
        let name = self.cursor.string()?;
        if self.cursor.at("(") {
            return self.parenthesised_location();
        }
        if !self.cursor.eat(":") {
            return Ok(None);
        }
        let line = self.cursor.integer()?;
        let column = if self.cursor.eat(":") { self.cursor.integer()? } else { 0 };
        if self.cursor.eat("to") {
            if !self.cursor.at(":") {
                self.cursor.integer()?;
            }
            self.cursor.expect(":")?;
            self.cursor.integer()?;
        }
        let numbers = line.try_into().ok().zip(column.try_into().ok());
        Ok(numbers.map(|(line, column)| {
            Location::File(SourceLocation { file: shortened(&name), line, column, text: None })
        }))
    }
}
