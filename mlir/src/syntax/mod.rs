//! MLIR text to a tree of operations. Custom forms are read into the operands and attributes of
//! the generic form, so that nothing later can tell the two apart.

pub(crate) use affine::{AffineMap, Term};
pub(crate) use attribute::{Attribute, Attributes};
pub(crate) use catalog::*;
pub(crate) use dense::Dense;
pub use location::parse_location_of;
pub use outline::Heading;
pub(crate) use types::{Shaped, Space, TypeId, TypeKind, Types};

mod affine;
mod annotate;
mod attribute;
mod catalog;
mod control;
mod cursor;
mod dense;
mod format;
mod location;
mod module;
mod operation;
mod outline;
mod pipeline;
mod stateful;
mod structured;
mod table;
mod text;
mod types;
mod unused;

use std::borrow::Cow;

use allo_sim_ir::{Failure, Position, SourceMap};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Reads a module, checking its syntax, its names and that every operation is known.
pub fn parse(text: &str) -> Result<Module<'_>> {
    text::check_size(text.len())?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut module = Parser::new(text).module().map_err(|failure| text::explain(text, failure))?;
    annotate::annotate(&mut module);
    location::complete(&mut module, text);
    Ok(module)
}

/// The functions and globals of one file.
#[derive(Debug, Default)]
pub struct Module<'a> {
    pub(crate) types: Types,
    pub(crate) functions: PrimaryMap<FunctionId, Function<'a>>,
    pub(crate) globals: Vec<Global<'a>>,
    pub(crate) symbols: FxHashMap<Cow<'a, str>, Symbol>,
    pub(crate) locations: SourceMap,
    /// Every function, each after those that it calls unless they call it back.
    pub(crate) callees_first: Vec<FunctionId>,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Stands for a run-time operand in a list of offsets, sizes or strides.
pub(crate) const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A value of the source, known only inside its function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ssa(u32);
entity_impl!(Ssa, "%");

#[derive(Clone, Copy, Debug)]
pub(crate) enum Symbol {
    Function(FunctionId),
    Global(usize),
}

#[derive(Debug)]
pub(crate) struct Function<'a> {
    pub name: Cow<'a, str>,
    pub position: Position,
    pub inputs: Vec<TypeId>,
    pub outputs: Vec<TypeId>,
    pub attributes: Attributes<'a>,
    pub body: Option<Region<'a>>,
    pub values: PrimaryMap<Ssa, Definition<'a>>,
    /// Each call of a function that exists, in program order.
    pub calls: Vec<(FunctionId, Position)>,
    pub operations: usize,
    /// The function's calls become units.
    pub dataflow: bool,
}

#[derive(Debug)]
pub(crate) struct Global<'a> {
    pub position: Position,
    pub ty: TypeId,
    pub attributes: Attributes<'a>,
}

#[derive(Debug)]
pub(crate) struct Definition<'a> {
    pub ty: TypeId,
    /// A use from an inner region counts twice, since it may run many times.
    pub uses: u32,
    pub unsigned: bool,
    /// What the author called it.
    pub name: Option<Cow<'a, str>>,
}

/// A region's one block. A terminator, if it has one, is the last operation.
#[derive(Debug, Default)]
pub(crate) struct Region<'a> {
    pub params: Vec<Ssa>,
    pub operations: Vec<Operation<'a>>,
}

#[derive(Debug)]
pub(crate) struct Operation<'a> {
    pub code: Opcode,
    pub name: &'a str,
    pub position: Position,
    pub operands: SmallVec<[Ssa; 4]>,
    pub results: SmallVec<[Ssa; 4]>,
    pub attributes: Attributes<'a>,
    pub regions: Vec<Region<'a>>,
}

/// The state of parsing. The methods are spread over this module's files, by what they read.
#[derive(Default)]
struct Parser<'a> {
    cursor: cursor::Cursor<'a>,
    module: Module<'a>,
    /// Each alias has the depth of its own nesting beside it.
    attribute_aliases: FxHashMap<&'a str, (Attribute<'a>, usize)>,
    type_aliases: FxHashMap<&'a str, (TypeId, usize)>,
    locations: location::Locations<'a>,
    scope: operation::Scope<'a>,
    skipped: Vec<unused::Skipped<'a>>,
    depth: usize,
    deepest: usize,
    literal_bytes: usize,
}

impl<'a> Module<'a> {
    pub(crate) fn function(&self, name: &str) -> Option<FunctionId> {
        match self.symbols.get(name)? {
            Symbol::Function(id) => Some(*id),
            Symbol::Global(_) => None,
        }
    }

    pub(crate) fn callee(&self, call: &Operation) -> Option<&Function<'a>> {
        Some(&self.functions[self.function(call.attributes.text("callee")?)?])
    }
}

impl Function<'_> {
    pub(crate) fn returns(&self, value: Ssa) -> bool {
        let end = self.body.as_ref().and_then(Region::terminator);
        end.is_some_and(|end| end.operands.contains(&value))
    }

    pub(crate) fn params(&self) -> &[Ssa] {
        self.body.as_ref().map_or(&[], |body| &body.params)
    }

    /// True if Allo printed it. Allo gives every function `itypes`, and only this crate's printer adds
    /// `inames`.
    pub(crate) fn is_from_allo(&self) -> bool {
        self.attributes.get("itypes").is_some() && self.attributes.get("inames").is_none()
    }

    /// Whether `itypes` or `otypes` marks entry `index` unsigned.
    pub(crate) fn marks_unsigned(&self, letters: &str, index: usize) -> bool {
        self.attributes.text(letters).and_then(|text| text.as_bytes().get(index)) == Some(&b'u')
    }
}

impl<'a> Region<'a> {
    /// Visits every operation in program order, each before those inside it.
    pub(crate) fn walk<'r>(&'r self, visit: &mut impl FnMut(&'r Operation<'a>)) {
        for operation in &self.operations {
            visit(operation);
            operation.regions.iter().for_each(|region| region.walk(visit));
        }
    }

    pub(crate) fn terminator(&self) -> Option<&Operation<'a>> {
        self.operations.last().filter(|last| last.code.terminates())
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { cursor: cursor::Cursor::new(text), ..Self::default() }
    }

    /// Every recursion in the parser goes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(1)?;
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Notes something that goes `levels` deeper than here.
    fn reach(&mut self, levels: usize) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.deepest > allo_sim_ir::limits::NESTING {
            return Err(allo_sim_ir::limits::too_deep(self.cursor.position()));
        }
        Ok(())
    }

    /// Items between `open` and `close`, with commas between them.
    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.cursor.expect(open)?;
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            if !items.is_empty() && !self.cursor.eat(",") {
                return Err(self.cursor.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
