//! `loc(...)`. Of a compound location only the first file, line and column is kept.

use std::collections::BTreeMap;

use allo_sim_ir::{Position, limits};
use rustc_hash::FxHashMap;

use super::{Parser, Result};

/// Aliases are defined at the end of the file, so they are looked up last.
#[derive(Default)]
pub(super) struct Locations<'a> {
    pub aliases: FxHashMap<&'a str, Option<Location<'a>>>,
    pub uses: Vec<(Position, Location<'a>)>,
}

pub(super) enum Location<'a> {
    File(String),
    Alias(&'a str),
}

/// An alias may be used very often, so only this many characters of a path are kept, from its end.
const PATH_LENGTH: usize = 300;

impl Locations<'_> {
    pub(super) fn resolve(&self) -> BTreeMap<Position, String> {
        let file = |location: &Location| {
            let chain = std::iter::successors(Some(location), |location| match *location {
                Location::Alias(name) => self.aliases.get(name)?.as_ref(),
                Location::File(_) => None,
            });
            match chain.take(limits::NESTING).last()? {
                Location::File(text) => Some(text.clone()),
                Location::Alias(_) => None,
            }
        };
        self.uses
            .iter()
            .filter_map(|(position, location)| Some((*position, file(location)?)))
            .collect()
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
            Ok(callee.or(caller))
        } else if self.cursor.eat("fused") {
            if self.cursor.at("<") {
                self.cursor.angled()?;
            }
            let parts = self.nested(|this| this.list("[", "]", Self::inner_location))?;
            Ok(parts.into_iter().flatten().next())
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
        let kept = name.char_indices().rev().nth(PATH_LENGTH).map_or(0, |(offset, _)| offset);
        Ok(Some(Location::File(format!("{}:{line}:{column}", &name[kept..]))))
    }
}
