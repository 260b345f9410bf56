//! Types as the source spells them, interned.

use std::fmt::Write;

use allo_sim_ir::{Code, Element, Float, Partition, limits, quote};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Attribute, Parser, Result};

#[derive(Debug, Default)]
pub(crate) struct Types {
    kinds: PrimaryMap<TypeId, TypeKind>,
    ids: FxHashMap<TypeKind, TypeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeKind {
    /// A signless integer counts as signed.
    Number(Element),
    Index,
    Struct {
        fields: Vec<TypeId>,
        width: u32,
    },
    Shaped(Shaped),
    Stream {
        token: TypeId,
        depth: usize,
    },
    /// What a schedule primitive names a loop by.
    Handle,
}

/// A memref or a tensor. Strides are left out, because they follow from the operations that make a view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shaped {
    pub tensor: bool,
    pub shape: SmallVec<[Option<usize>; 4]>,
    pub element: TypeId,
    pub partition: Vec<Partition>,
    pub space: Space,
}

/// The memory space of a memref.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Plain,
    Number(i64),
    Text(Box<str>),
}

impl Shaped {
    /// The shape, if no size is left to run time.
    pub(crate) fn sizes(&self) -> Option<Vec<usize>> {
        self.shape.iter().copied().collect()
    }

    /// True if an array of this type can have `shape`.
    pub(crate) fn admits(&self, shape: &[usize]) -> bool {
        let agrees = |(said, size): (&Option<usize>, &usize)| said.is_none_or(|it| it == *size);
        self.shape.len() == shape.len() && self.shape.iter().zip(shape).all(agrees)
    }
}

impl Types {
    pub(crate) fn kind(&self, ty: TypeId) -> &TypeKind {
        &self.kinds[ty]
    }

    pub(crate) fn shaped(&self, ty: TypeId) -> Option<&Shaped> {
        if let TypeKind::Shaped(shaped) = self.kind(ty) { Some(shaped) } else { None }
    }

    pub(crate) fn is_tensor(&self, ty: TypeId) -> bool {
        self.shaped(ty).is_some_and(|shaped| shaped.tensor)
    }

    pub(crate) fn is_stream(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Stream { .. })
    }

    /// The type of an array's elements. Any other type is its own.
    pub(crate) fn scalar(&self, ty: TypeId) -> TypeId {
        self.shaped(ty).map_or(ty, |shaped| shaped.element)
    }

    /// What the bits of a scalar, or of an array's elements, stand for.
    pub(crate) fn element(&self, ty: TypeId) -> Option<Element> {
        match *self.kind(self.scalar(ty)) {
            TypeKind::Number(element) => Some(element),
            TypeKind::Index => Some(Element::Int { width: 64, signed: true }),
            TypeKind::Struct { width, .. } => Some(Element::Int { width, signed: false }),
            _ => None,
        }
    }

    /// What the bits of a scalar stand for.
    pub(crate) fn number(&self, ty: TypeId) -> Option<Element> {
        self.element(ty).filter(|_| self.shaped(ty).is_none())
    }

    /// Equal apart from partitions, which Allo does not carry to every mention of an array.
    pub(crate) fn agree(&self, a: TypeId, b: TypeId) -> bool {
        match (self.kind(a), self.kind(b)) {
            _ if a == b => true,
            (TypeKind::Shaped(a), TypeKind::Shaped(b)) => {
                (a.tensor, &a.shape, a.element) == (b.tensor, &b.shape, b.element)
            }
            _ => false,
        }
    }

    /// The type in backquotes, for a message.
    pub(crate) fn show(&self, ty: TypeId) -> String {
        let mut text = String::new();
        self.spell(ty, &mut text);
        quote(&text)
    }

    fn spell(&self, ty: TypeId, out: &mut String) {
        // Writing to a string cannot fail.
        let _ = match self.kind(ty) {
            _ if out.len() > 200 => Ok(()),
            TypeKind::Number(element) => write!(out, "{}", element.mlir()),
            TypeKind::Index => write!(out, "index"),
            TypeKind::Handle => write!(out, "!allo.OpHandle"),
            TypeKind::Struct { fields, .. } => {
                for (index, &field) in fields.iter().enumerate() {
                    out.push_str(if index == 0 { "!allo.struct<" } else { ", " });
                    self.spell(field, out);
                }
                write!(out, ">")
            }
            TypeKind::Shaped(shaped) => {
                out.push_str(if shaped.tensor { "tensor<" } else { "memref<" });
                out.extend(
                    shaped.shape.iter().map(|it| it.map_or("?x".into(), |n| format!("{n}x"))),
                );
                self.spell(shaped.element, out);
                write!(out, ">")
            }
            TypeKind::Stream { token, depth } => {
                out.push_str("!allo.stream<");
                self.spell(*token, out);
                write!(out, ", {depth}>")
            }
        };
    }

    pub(super) fn intern(&mut self, kind: TypeKind) -> TypeId {
        *self.ids.entry(kind).or_insert_with_key(|kind| self.kinds.push(kind.clone()))
    }

    pub(super) fn int(&mut self, width: u32) -> TypeId {
        self.intern(TypeKind::Number(Element::Int { width, signed: true }))
    }

    pub(super) fn index(&mut self) -> TypeId {
        self.intern(TypeKind::Index)
    }

    /// The result of comparing two values of type `ty`.
    pub(super) fn bool_like(&mut self, ty: TypeId) -> TypeId {
        let element = self.int(1);
        match self.shaped(ty).cloned() {
            Some(shaped) => self.intern(TypeKind::Shaped(Shaped { element, ..shaped })),
            None => element,
        }
    }
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let start = self.cursor.offset();
        let name = match self.cursor.peek() {
            b'!' => self.cursor.name(b'!', "a type")?,
            // Allo's operations on structs leave the type's name out.
            b'<' => "!allo.struct",
            _ => self.cursor.word("a type")?,
        };
        let float = |format| TypeKind::Number(Element::Float(format));
        let kind = match name {
            "index" => TypeKind::Index,
            "f16" => float(Float::F16),
            "bf16" => float(Float::BF16),
            "f32" => float(Float::F32),
            "f64" => float(Float::F64),
            "memref" | "tensor" => self.nested(|this| this.shaped(name == "tensor"))?,
            "!allo.Fixed" | "!allo.UFixed" => self.fixed(name == "!allo.Fixed")?,
            "!allo.struct" => self.nested(Self::structure)?,
            "!allo.stream" => self.nested(Self::stream)?,
            "!allo.OpHandle" | "!allo.LoopHandle" => TypeKind::Handle,
            _ => {
                if let Some(&(ty, depth)) = self.type_aliases.get(name) {
                    return self.reach(depth).map(|()| ty);
                }
                self.integer_type(name, start)?
            }
        };
        Ok(self.module.types.intern(kind))
    }

    /// One or more types with commas between them.
    pub(super) fn types(&mut self) -> Result<Vec<TypeId>> {
        let mut types = vec![self.ty()?];
        while self.cursor.eat(",") {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub(super) fn result_types(&mut self) -> Result<Vec<TypeId>> {
        if self.cursor.at("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    pub(super) fn optional_result_types(&mut self) -> Result<Vec<TypeId>> {
        if self.cursor.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    pub(super) fn function_type(&mut self) -> Result<(Vec<TypeId>, Vec<TypeId>)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.cursor.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// What follows `vector`, read as a tensor.
    pub(super) fn vector_type(&mut self) -> Result<TypeId> {
        let kind = self.shaped(true)?;
        Ok(self.module.types.intern(kind))
    }

    fn integer_type(&mut self, name: &str, start: usize) -> Result<TypeKind> {
        let digits = ["i", "si", "ui"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let Some(digits) =
            digits.filter(|it| !it.is_empty() && it.bytes().all(|b| b.is_ascii_digit()))
        else {
            let repair = match name.starts_with("!hcl.") {
                true => super::catalog::HCL,
                false => {
                    "use integers, f16, bf16, f32, f64, fixed point, structs, arrays and streams"
                }
            };
            let message = format!("unknown type {}", quote(name));
            return Err(self.cursor.refusal(start, Code::UnknownType, message, repair));
        };
        let width = self.width(digits.parse().unwrap_or(i64::MAX), 1, start)?;
        Ok(TypeKind::Number(Element::Int { width, signed: !name.starts_with('u') }))
    }

    fn width(&self, bits: i64, least: i64, start: usize) -> Result<u32> {
        if bits < least {
            return Err(self.cursor.error(start, format!("a type cannot have {bits} bits")));
        }
        if bits > limits::INT_WIDTH.into() {
            let (what, limit) = ("the width of this type", format!("{} bits", limits::INT_WIDTH));
            return Err(self.cursor.exceeded(start, what, limit, "use an array of narrower words"));
        }
        Ok(bits as u32)
    }

    fn fixed(&mut self, signed: bool) -> Result<TypeKind> {
        let start = self.cursor.offset();
        let [width, frac] = self.list("<", ">", |this| this.cursor.integer())?[..] else {
            return Err(self.cursor.error(start, "expected a width and a number of fraction bits"));
        };
        let (width, frac) = (self.width(width, 1, start)?, self.width(frac, 0, start)?);
        Ok(TypeKind::Number(Element::Fixed { width, frac, signed }))
    }

    fn structure(&mut self) -> Result<TypeKind> {
        let start = self.cursor.offset();
        let fields = self.list("<", ">", Self::ty)?;
        let (types, mut width) = (&self.module.types, 0);
        for &field in &fields {
            let Some(element) = types.number(field) else {
                let message = format!("a struct cannot hold {}", types.show(field));
                let repair = "pass that field on its own";
                return Err(self.cursor.refusal(start, Code::Unsupported, message, repair));
            };
            width += i64::from(element.ty().width());
        }
        Ok(TypeKind::Struct { fields, width: self.width(width, 1, start)? })
    }

    fn stream(&mut self) -> Result<TypeKind> {
        self.cursor.expect("<")?;
        let start = self.cursor.offset();
        let token = self.ty()?;
        if self.module.types.element(token).is_none() {
            return Err(self.cursor.error(start, "a stream carries numbers or arrays of numbers"));
        }
        self.cursor.expect(",")?;
        let start = self.cursor.offset();
        let depth = usize::try_from(self.cursor.integer()?);
        let depth = depth.map_err(|_| self.cursor.error(start, "a depth cannot be negative"))?;
        if depth > limits::STREAM_DEPTH {
            let (what, limit) = (format!("a stream depth of {depth}"), limits::STREAM_DEPTH);
            return Err(self.cursor.exceeded(start, &what, limit, "declare a shallower stream"));
        }
        self.cursor.expect(">")?;
        Ok(TypeKind::Stream { token, depth })
    }

    fn shaped(&mut self, tensor: bool) -> Result<TypeKind> {
        self.cursor.expect("<")?;
        let shape = self.dimensions()?;
        let start = self.cursor.offset();
        let element = self.ty()?;
        let types = &self.module.types;
        if types.is_stream(element) {
            return Err(super::catalog::stream_array(self.cursor.position_of(start)));
        }
        if types.number(element).is_none() {
            let message = format!("an array cannot hold {}", types.show(element));
            return Err(self.cursor.error(start, message));
        }
        let (mut partition, mut space) = (Vec::new(), Space::Plain);
        while self.cursor.eat(",") {
            match self.attribute()? {
                Attribute::Map(layout) => partition = layout.partition(shape.len()),
                _ if tensor => {}
                Attribute::Strides => {}
                Attribute::Number { small: Some(number), .. } => space = Space::Number(number),
                Attribute::Text(text) => space = Space::Text(text.into()),
                _ => space = Space::Text("...".into()),
            }
        }
        self.cursor.expect(">")?;
        Ok(TypeKind::Shaped(Shaped { tensor, shape, element, partition, space }))
    }

    fn dimensions(&mut self) -> Result<SmallVec<[Option<usize>; 4]>> {
        let mut shape = SmallVec::new();
        loop {
            let digits = self.cursor.span(0, |byte| byte.is_ascii_digit());
            if digits > 0 {
                // A size too large to read is refused with the array that has it.
                shape.push(Some(self.cursor.advance(digits).parse().unwrap_or(usize::MAX)));
            } else if self.cursor.eat("?") {
                shape.push(None);
            } else if self.cursor.at("*") {
                let (message, repair) = ("an array of unknown rank", "give the array a shape");
                let at = self.cursor.offset();
                return Err(self.cursor.refusal(at, Code::Unsupported, message, repair));
            } else {
                return Ok(shape);
            }
            if shape.len() > limits::RANK {
                let (at, what) = (self.cursor.offset(), "the rank of this array");
                return Err(self.cursor.exceeded(at, what, limits::RANK, "merge some dimensions"));
            }
            if self.cursor.peek() != b'x' {
                return Err(self.cursor.expected("`x`"));
            }
            self.cursor.advance(1);
        }
    }
}
