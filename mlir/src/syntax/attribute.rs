//! Attributes. Cloning one is cheap, so an alias costs the same however large its value.

use std::borrow::Cow;
use std::sync::Arc;

use allo_sim_ir::{Bits, Code, Element, Float, limits, quote};

use super::{AffineMap, Dense, Parser, Result, TypeId, TypeKind};

#[derive(Clone, Debug)]
pub(crate) enum Attribute<'a> {
    Unit,
    /// `small` is its value, if it is an integer that fits.
    Number {
        bits: Bits,
        ty: TypeId,
        small: Option<i64>,
    },
    /// A string, a symbol, or what a dialect's attribute has between its angle brackets.
    Text(Cow<'a, str>),
    Integers(Arc<[i64]>),
    List(Arc<[Attribute<'a>]>),
    Dictionary(Arc<Attributes<'a>>),
    /// A map, or an integer set.
    Map(Arc<AffineMap>),
    /// A strided layout.
    Strides,
    Dense(Arc<Dense>),
    Type(TypeId),
    Signature(Arc<(Vec<TypeId>, Vec<TypeId>)>),
}

/// Properties and discardable attributes alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes<'a>(Vec<(Cow<'a, str>, Attribute<'a>)>);

impl<'a> Attribute<'a> {
    pub(crate) fn integer(&self) -> Option<i64> {
        if let Attribute::Number { small, .. } = self { *small } else { None }
    }

    pub(crate) fn text(&self) -> Option<&Cow<'a, str>> {
        if let Attribute::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn map(&self) -> Option<&AffineMap> {
        if let Attribute::Map(map) = self { Some(map) } else { None }
    }

    /// A list of integers in any of its spellings. A dense splat gives one entry.
    pub(crate) fn integers(&self) -> Option<Vec<i64>> {
        match self {
            Attribute::Integers(list) => Some(list.to_vec()),
            Attribute::List(list) => list.iter().map(Attribute::integer).collect(),
            Attribute::Dense(dense) => {
                let width = dense.data.ty().width();
                dense.data.iter().map(|bits| bits.to_i128(width)?.try_into().ok()).collect()
            }
            _ => None,
        }
    }
}

impl<'a> Attributes<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<&Attribute<'a>> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &**name)
    }

    /// Present, and not `false` or 0.
    pub(crate) fn flag(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.integer() != Some(0))
    }

    pub(crate) fn integer(&self, key: &str) -> Option<i64> {
        self.get(key)?.integer()
    }

    pub(crate) fn integers(&self, key: &str) -> Option<Vec<i64>> {
        self.get(key)?.integers()
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.text().map(|text| &**text)
    }

    pub(crate) fn map(&self, key: &str) -> Option<&AffineMap> {
        self.get(key)?.map()
    }

    pub(crate) fn list(&self, key: &str) -> Option<&[Attribute<'a>]> {
        if let Attribute::List(list) = self.get(key)? { Some(list) } else { None }
    }

    pub(super) fn add(&mut self, key: impl Into<Cow<'a, str>>, value: Attribute<'a>) {
        // Most operations have one or two, and there are very many operations.
        if self.0.len() < 4 {
            self.0.reserve_exact(1);
        }
        self.0.push((key.into(), value));
    }
}

impl<'a> Parser<'a> {
    pub(super) fn attribute(&mut self) -> Result<Attribute<'a>> {
        Ok(match self.cursor.peek() {
            b'"' => {
                let text = self.cursor.string()?;
                if self.cursor.eat(":") {
                    self.ty()?;
                }
                Attribute::Text(text)
            }
            b'@' => Attribute::Text(self.cursor.symbol()?),
            b'-' | b'0'..=b'9' => self.number_attribute()?,
            b'[' => {
                Attribute::List(self.nested(|this| this.list("[", "]", Self::attribute))?.into())
            }
            b'{' => {
                let mut entries = Attributes::default();
                self.nested(|this| this.dictionary(&mut entries))?;
                Attribute::Dictionary(entries.into())
            }
            b'(' => Attribute::Signature(self.function_type()?.into()),
            b'#' => self.alias_or_dialect_attribute()?,
            _ => self.keyword_attribute()?,
        })
    }

    /// Adds the entries of a dictionary, if one comes next.
    pub(super) fn dictionary(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        if self.cursor.peek() != b'{' || self.cursor.at("{-#") {
            return Ok(());
        }
        let entries = self.list("{", "}", |this| {
            let key = match this.cursor.peek() {
                b'"' => this.cursor.string()?,
                _ => this.cursor.word("the name of an attribute")?.into(),
            };
            let value = if this.cursor.eat("=") { this.attribute()? } else { Attribute::Unit };
            if into.0.len() == limits::ATTRIBUTES {
                let (at, what) = (this.cursor.offset(), "the number of attributes here");
                return Err(this.cursor.exceeded(at, what, limits::ATTRIBUTES, "remove some"));
            }
            into.add(key, value);
            Ok(())
        });
        entries.map(drop)
    }

    /// Adds the entries of `attributes {...}`, if that comes next.
    pub(super) fn keyword_dictionary(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        if self.cursor.eat("attributes") { self.dictionary(into) } else { Ok(()) }
    }

    pub(super) fn integer_attribute(&mut self, value: i64) -> Attribute<'a> {
        let ty = self.module.types.int(64);
        Attribute::Number { bits: Bits::from(value as u64), ty, small: Some(value) }
    }

    fn number_attribute(&mut self) -> Result<Attribute<'a>> {
        let start = self.cursor.offset();
        let text = self.cursor.number()?;
        let ty = match self.cursor.eat(":") {
            true => self.ty()?,
            false if text.contains('.') => {
                self.module.types.intern(TypeKind::Number(Element::Float(Float::F64)))
            }
            false => self.module.types.int(64),
        };
        let types = &self.module.types;
        let Some(element) = types.number(ty) else {
            return Err(self.cursor.error(start, format!("a number cannot be {}", types.show(ty))));
        };
        let bits = self.literal(text, element, start)?;
        Ok(Attribute::Number { bits, ty, small: text.parse().ok() })
    }

    fn alias_or_dialect_attribute(&mut self) -> Result<Attribute<'a>> {
        let start = self.cursor.offset();
        let name = self.cursor.name(b'#', "an attribute")?;
        if let Some((value, depth)) = self.attribute_aliases.get(name).cloned() {
            return self.reach(depth).map(|()| value);
        }
        match self.cursor.peek() {
            b'<' => Ok(Attribute::Text(self.cursor.angled()?.into())),
            _ if name.contains('.') => Ok(Attribute::Unit),
            _ => {
                let message = format!("{} is not defined", quote(name));
                let repair = "save the whole module, with the `#map` and `#set` lines above it";
                Err(self.cursor.refusal(start, Code::UndefinedName, message, repair))
            }
        }
    }

    fn keyword_attribute(&mut self) -> Result<Attribute<'a>> {
        let start = self.cursor.offset();
        let keyword =
            if self.cursor.peek() == b'!' { "" } else { self.cursor.word("an attribute")? };
        Ok(match keyword {
            "unit" => Attribute::Unit,
            "true" | "false" => {
                let (value, ty) = (keyword == "true", self.module.types.int(1));
                Attribute::Number { bits: value.into(), ty, small: Some(value.into()) }
            }
            "affine_map" => Attribute::Map(self.affine_map()?.into()),
            "affine_set" => Attribute::Map(self.affine_set()?.into()),
            "dense" => self.nested(|this| this.dense(None))?,
            "sparse" | "dense_resource" => return Err(self.unsupported_literal(keyword, start)),
            "strided" => self.cursor.angled().map(|_| Attribute::Strides)?,
            "array" => {
                let inside = self.cursor.angled()?;
                let entries =
                    inside.split_once(':').into_iter().flat_map(|(_, list)| list.split(','));
                let integers: Option<_> = entries.map(|entry| entry.trim().parse().ok()).collect();
                integers.map_or(Attribute::Unit, Attribute::Integers)
            }
            "loc" => {
                self.cursor.seek(start);
                self.location()?;
                Attribute::Unit
            }
            _ => {
                self.cursor.seek(start);
                Attribute::Type(self.ty()?)
            }
        })
    }
}
