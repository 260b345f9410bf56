//! What all operations share: results, operands, regions, scopes and the generic form.

use std::ops::Range;

use allo_sim_ir::{Code, Diagnostic, Failure, Position, quote};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Attribute, Attributes, Definition, Opcode, Operation, Parser, Region, Result, ScalarOp, Ssa,
    TypeId, catalog, pipeline, table,
};
use crate::REPRINT;

/// The values of the function being read.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub values: PrimaryMap<Ssa, Definition<'a>>,
    visible: FxHashMap<&'a str, Group>,
    /// The visible names, the newest last.
    names: Vec<&'a str>,
    regions: u32,
}

/// The values `%name#0` to `%name#(count - 1)`.
struct Group {
    first: usize,
    count: usize,
    region: u32,
}

/// An operation whose results have types, but no names yet.
pub(super) struct Draft<'a> {
    pub op: Operation<'a>,
    pub results: SmallVec<[TypeId; 4]>,
}

/// A value's name and where it stands.
pub(super) type Name<'a> = (&'a str, usize);

impl<'a> Draft<'a> {
    pub(super) fn add(&mut self, key: &'static str, value: Attribute<'a>) {
        self.op.attributes.add(key, value);
    }
}

impl<'a> Operation<'a> {
    pub(super) fn new(code: Opcode, name: &'a str, position: Position) -> Self {
        let (operands, results, attributes) = Default::default();
        Self { code, name, position, operands, results, attributes, regions: Vec::new() }
    }

    /// Says that the operation has something that it must not, such as "too few operands".
    pub(crate) fn malformed(&self, what: impl std::fmt::Display) -> Failure {
        self.refusal(Code::IllTyped, &format!("`{}` has {what}", self.name), REPRINT)
    }

    pub(crate) fn refusal(&self, code: Code, message: &str, repair: &str) -> Failure {
        Diagnostic::error(code, message, repair).at(self.position).invalid()
    }
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self) -> Result<Operation<'a>> {
        let position = self.cursor.position();
        let names = self.result_names()?;
        let generic = self.cursor.peek() == b'"';
        let name = self.cursor.word_or_string("an operation")?;
        let (code, format) =
            catalog::lookup(name).ok_or_else(|| catalog::unknown(name, position))?;
        let mut draft =
            Draft { op: Operation::new(code, name, position), results: SmallVec::new() };
        match format {
            _ if generic => self.generic(&mut draft)?,
            table::BY_HAND => self.by_hand(&mut draft, !names.is_empty())?,
            _ => self.formatted(&mut draft, format)?,
        }
        self.locate(position)?;
        self.verify_pipeline(&draft)?;
        self.name_results(draft, &names)
    }

    pub(super) fn operand(&mut self) -> Result<Ssa> {
        let (name, start) = self.value_name()?;
        let index = if self.cursor.eat("#") { self.cursor.integer()? } else { 0 };
        let group = self.scope.visible.get(name);
        let Some(group) = group.filter(|group| (0..group.count as i64).contains(&index)) else {
            let name = if group.is_some() { format!("{name}#{index}") } else { name.into() };
            let message = format!("{} is not defined here", quote(&name));
            let repair = "define it earlier, outside any loop or branch that ends before this use";
            return Err(self.cursor.refusal(start, Code::UndefinedName, message, repair));
        };
        let value = Ssa::new(group.first + index as usize);
        self.scope.values[value].uses += if group.region == self.scope.regions { 1 } else { 2 };
        Ok(value)
    }

    pub(super) fn value_name(&mut self) -> Result<Name<'a>> {
        let start = self.cursor.offset();
        Ok((self.cursor.name(b'%', "a value such as `%0`")?, start))
    }

    /// `%name: type`, with any attributes and location.
    pub(super) fn parameter(&mut self) -> Result<(Name<'a>, TypeId)> {
        let name = self.value_name()?;
        self.cursor.expect(":")?;
        Ok((name, self.parameter_type()?))
    }

    pub(super) fn parameter_type(&mut self) -> Result<TypeId> {
        let ty = self.ty()?;
        self.dictionary(&mut Attributes::default())?;
        self.location()?;
        Ok(ty)
    }

    /// Checks that the operands in `range` have the types that the text claims.
    pub(super) fn check_types(
        &self,
        op: &Operation,
        range: Range<usize>,
        written: &[TypeId],
    ) -> Result<()> {
        let operands = op.operands.get(range).unwrap_or_default();
        if operands.len() != written.len() {
            let (operands, types) = (operands.len(), written.len());
            return Err(op.malformed(format!("{operands} operands, but {types} types")));
        }
        let types = &self.module.types;
        for (&operand, &written) in operands.iter().zip(written) {
            let actual = self.scope.values[operand].ty;
            // Lowering refuses a call with the wrong stream, and can say more about it.
            let is_wiring =
                op.code == Opcode::Call && types.is_stream(actual) && types.is_stream(written);
            if !types.agree(actual, written) && !is_wiring {
                let (actual, written) = (types.show(actual), types.show(written));
                return Err(
                    op.malformed(format!("an operand of type {actual} where it says {written}"))
                );
            }
        }
        Ok(())
    }

    /// A region with the given parameters, or with those of its block's label.
    pub(super) fn region(&mut self, params: Vec<(Name<'a>, TypeId)>) -> Result<Region<'a>> {
        let outer_names = self.scope.names.len();
        self.scope.regions += 1;
        let region = self.nested(|this| this.block(params))?;
        self.scope.regions -= 1;
        for name in self.scope.names.drain(outer_names..) {
            self.scope.visible.remove(name);
        }
        Ok(region)
    }

    fn block(&mut self, mut params: Vec<(Name<'a>, TypeId)>) -> Result<Region<'a>> {
        self.cursor.expect("{")?;
        if self.cursor.peek() == b'^' {
            self.cursor.name(b'^', "a label")?;
            if params.is_empty() && self.cursor.at("(") {
                params = self.list("(", ")", Self::parameter)?;
            }
            self.cursor.expect(":")?;
        }
        let mut region = Region::default();
        for (name, ty) in params {
            region.params.extend(self.define(name, &[ty])?);
        }
        while !self.cursor.eat("}") {
            if region.terminator().is_some() {
                return Err(self.cursor.expected("`}` after the region's last operation"));
            }
            let op = self.operation()?;
            if matches!(op.code, Opcode::Function | Opcode::Global) {
                return Err(
                    op.malformed("no place inside a function; a `}` may be missing above it")
                );
            }
            if op.code == Opcode::Return && self.scope.regions > 1 {
                let message = "`return` inside a loop or branch is not valid MLIR";
                let repair =
                    "assign the result to a variable, and return it at the end of the function";
                return Err(op.refusal(Code::Unsupported, message, repair));
            }
            region.operations.push(op);
        }
        region.operations.shrink_to_fit();
        Ok(region)
    }

    pub(super) fn result_names(&mut self) -> Result<SmallVec<[(Name<'a>, usize); 2]>> {
        let mut names = SmallVec::new();
        if self.cursor.peek() != b'%' {
            return Ok(names);
        }
        loop {
            let name = self.value_name()?;
            let count = if self.cursor.eat(":") { self.cursor.integer()? } else { 1 };
            names.push((name, count.clamp(0, u32::MAX.into()) as usize));
            if !self.cursor.eat(",") {
                return self.cursor.expect("=").map(|()| names);
            }
        }
    }

    fn name_results(
        &mut self,
        draft: Draft<'a>,
        names: &[(Name<'a>, usize)],
    ) -> Result<Operation<'a>> {
        let Draft { mut op, results } = draft;
        let named: usize = names.iter().map(|(_, count)| count).sum();
        if names.is_empty() {
            op.results = results.iter().map(|&ty| self.new_value(ty)).collect();
        } else if named != results.len() {
            return Err(op.malformed(format!("{} results, but names for {named}", results.len())));
        }
        for &(name, count) in names {
            let types = &results[op.results.len()..][..count];
            op.results.extend(self.define(name, types)?);
        }
        Ok(op)
    }

    fn define(&mut self, (name, start): Name<'a>, types: &[TypeId]) -> Result<SmallVec<[Ssa; 4]>> {
        let (first, region) = (self.scope.values.len(), self.scope.regions);
        let group = Group { first, count: types.len(), region };
        if self.scope.visible.insert(name, group).is_some() {
            return Err(self.cursor.error(start, format!("{} is defined twice", quote(name))));
        }
        self.scope.names.push(name);
        Ok(types.iter().map(|&ty| self.new_value(ty)).collect())
    }

    pub(super) fn new_value(&mut self, ty: TypeId) -> Ssa {
        self.scope.values.push(Definition { ty, uses: 0, unsigned: false, name: None })
    }

    fn generic(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.formatted(draft, "( %* )")?;
        self.properties(&mut draft.op.attributes)?;
        if self.cursor.at("(") {
            draft.op.regions = self.list("(", ")", |this| this.region(Vec::new()))?;
        }
        self.formatted(draft, "{} : $signature")
    }

    pub(super) fn properties(&mut self, into: &mut Attributes<'a>) -> Result<()> {
        if self.cursor.eat("<") {
            self.dictionary(into)?;
            self.cursor.expect(">")?;
        }
        Ok(())
    }

    fn by_hand(&mut self, draft: &mut Draft<'a>, has_results: bool) -> Result<()> {
        match draft.op.code {
            Opcode::Constant => self.constant(draft),
            Opcode::Scalar(ScalarOp::Select) => self.select(draft),
            Opcode::Control(control) => self.control(draft, control),
            Opcode::Linalg(linalg) => self.linalg(draft, linalg),
            Opcode::Yield if draft.op.name == "scf.reduce" => self.reduce(draft),
            Opcode::Yield if draft.op.name == pipeline::TERMINATOR => self.terminator(draft),
            Opcode::Yield => self.formatted(draft, "( % ) {} $yielded"),
            Opcode::Function => self.function(draft),
            Opcode::Global => self.global(draft),
            // `memref.assume_alignment`, which gained a result in later versions of MLIR.
            _ if has_results => self.formatted(draft, "% , $dim {} : $0 =0"),
            _ => self.formatted(draft, "% , $dim {} : $0"),
        }
    }

    fn constant(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.dictionary(&mut draft.op.attributes)?;
        let value = self.attribute()?;
        draft.results.push(match &value {
            Attribute::Number { ty, .. } => *ty,
            Attribute::Dense(dense) => dense.ty,
            _ => return Err(draft.op.malformed("a value that is neither a number nor an array")),
        });
        draft.add("value", value);
        Ok(())
    }

    /// The condition's type is written only if it is a tensor.
    fn select(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.formatted(draft, "% , % , % {} :")?;
        let mut ty = self.ty()?;
        if self.cursor.eat(",") {
            ty = self.ty()?;
        }
        draft.results.push(ty);
        self.check_types(&draft.op, 1..3, &[ty, ty])
    }
}
