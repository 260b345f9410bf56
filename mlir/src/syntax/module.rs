//! The top level of a file: aliases, modules, functions and globals.

use std::borrow::Cow;

use allo_sim_ir::{Code, Diagnostic, quote};

use super::operation::Draft;
use super::{
    Attribute, Attributes, Function, Global, Module, Opcode, Operation, Parser, Region, Result,
    Symbol,
};
use crate::REPRINT;

impl<'a> Parser<'a> {
    pub(super) fn module(mut self) -> Result<Module<'a>> {
        while !self.cursor.rest().is_empty() {
            self.item()?;
        }
        self.check_skipped()?;
        if self.module.functions.is_empty() {
            return Err(
                Diagnostic::error(Code::NoFunction, "the file has no function", REPRINT).invalid()
            );
        }
        self.module.locations = self.locations.resolve();
        Ok(self.module)
    }

    /// What follows `func.func`.
    pub(super) fn function(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.visibility();
        self.formatted(draft, "@sym_name")?;
        let mut params = Vec::new();
        let inputs = self.list("(", ")", |this| {
            if this.cursor.peek() != b'%' {
                return this.parameter_type();
            }
            this.parameter().inspect(|&param| params.push(param)).map(|(_, ty)| ty)
        })?;
        let outputs = match self.cursor.eat("->") {
            true if self.cursor.at("(") => self.list("(", ")", Self::parameter_type)?,
            true => vec![self.ty()?],
            false => Vec::new(),
        };
        draft.add("function_type", Attribute::Signature((inputs, outputs).into()));
        self.keyword_dictionary(&mut draft.op.attributes)?;
        if !params.is_empty() || self.cursor.at("{") && !self.cursor.at("{-#") {
            draft.op.regions.push(self.region(params)?);
        }
        Ok(())
    }

    /// What follows `memref.global`.
    pub(super) fn global(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        self.visibility();
        if self.cursor.eat("constant") {
            draft.add("constant", Attribute::Unit);
        }
        self.formatted(draft, "@sym_name :")?;
        let ty = self.ty()?;
        draft.add("type", Attribute::Type(ty));
        if self.cursor.eat("=") {
            let start = self.cursor.offset();
            let value = match self.cursor.word("`dense` or `uninitialized`")? {
                "uninitialized" => Attribute::Unit,
                "dense" => self.dense(Some(ty))?,
                form => return Err(self.unsupported_literal(form, start)),
            };
            draft.add("initial_value", value);
        }
        self.dictionary(&mut draft.op.attributes)
    }

    fn visibility(&mut self) {
        let words = ["private", "public", "nested", "\"private\"", "\"public\"", "\"nested\""];
        words.iter().any(|word| self.cursor.eat(word));
    }

    fn item(&mut self) -> Result<()> {
        match self.cursor.peek() {
            b'#' | b'!' => self.alias(),
            _ if self.cursor.at("{-#") => {
                let end = self.cursor.rest().find("#-}");
                self.cursor.advance(end.ok_or_else(|| self.cursor.expected("a function"))? + 3);
                Ok(())
            }
            _ if self.cursor.eat("module") || self.cursor.eat("builtin.module") => {
                if self.cursor.at("@") {
                    self.cursor.symbol()?;
                }
                self.keyword_dictionary(&mut Attributes::default())?;
                self.nested(Self::items)?;
                self.location().map(drop)
            }
            _ if self.cursor.eat("\"builtin.module\"") => self.generic_module(),
            _ if self.skip_unused()? => Ok(()),
            _ => {
                let op = self.operation()?;
                self.declare(op)
            }
        }
    }

    fn items(&mut self) -> Result<()> {
        self.cursor.expect("{")?;
        if self.cursor.at("^") {
            self.cursor.name(b'^', "a label")?;
            self.cursor.expect(":")?;
        }
        while !self.cursor.eat("}") {
            self.item()?;
        }
        Ok(())
    }

    fn generic_module(&mut self) -> Result<()> {
        let mut ignored = Attributes::default();
        self.cursor.expect("(")?;
        self.cursor.expect(")")?;
        self.properties(&mut ignored)?;
        self.list("(", ")", |this| this.nested(Self::items))?;
        self.dictionary(&mut ignored)?;
        self.cursor.expect(":")?;
        self.function_type()?;
        self.location().map(drop)
    }

    pub(super) fn alias(&mut self) -> Result<()> {
        let sigil = self.cursor.peek();
        let name = self.cursor.name(sigil, "an alias such as `#map`")?;
        self.cursor.expect("=")?;
        self.deepest = 0;
        if sigil == b'!' {
            let ty = self.ty()?;
            self.type_aliases.insert(name, (ty, self.deepest));
        } else if self.cursor.at("loc") {
            let location = self.location()?;
            self.locations.aliases.insert(name, location);
        } else {
            let value = self.attribute()?;
            self.attribute_aliases.insert(name, (value, self.deepest));
        }
        Ok(())
    }

    fn declare(&mut self, mut op: Operation<'a>) -> Result<()> {
        if !matches!(op.code, Opcode::Function | Opcode::Global) || !op.results.is_empty() {
            return Err(op.malformed("no place outside a function"));
        }
        let name = op.attributes.get("sym_name").and_then(Attribute::text);
        let name: Cow<'a, str> = name.ok_or_else(|| op.malformed("no name"))?.clone();
        if self.module.symbols.contains_key(&name) {
            let message = format!("{} is defined twice", quote(&format!("@{name}")));
            let repair =
                "keep one module in the file, with a different name for each function and global";
            return Err(op.refusal(Code::DuplicateSymbol, &message, repair));
        }
        let values = std::mem::take(&mut self.scope.values);
        let types = &self.module.types;
        let symbol = match (op.code, op.attributes.get("function_type"), op.attributes.get("type"))
        {
            (Opcode::Function, Some(Attribute::Signature(signature)), _) => {
                let (inputs, outputs) = (**signature).clone();
                let is_empty = |it: &Region| it.operations.is_empty() && it.params.is_empty();
                let body = op.regions.pop().filter(|it| !is_empty(it));
                let params = body.iter().flat_map(|body| &body.params);
                let agree = params.clone().count() == inputs.len()
                    && params.zip(&inputs).all(|(&param, &ty)| types.agree(values[param].ty, ty));
                if body.is_some() && !agree {
                    return Err(op.malformed("parameters that differ from its type"));
                }
                Symbol::Function(self.module.functions.push(Function {
                    name: name.clone(),
                    position: op.position,
                    inputs,
                    outputs,
                    attributes: op.attributes,
                    body,
                    values,
                    calls: Vec::new(),
                    operations: 0,
                    dataflow: false,
                }))
            }
            (Opcode::Global, _, Some(&Attribute::Type(ty))) => {
                let Operation { position, attributes, .. } = op;
                self.module.globals.push(Global { position, ty, attributes });
                Symbol::Global(self.module.globals.len() - 1)
            }
            _ => return Err(op.malformed("no type")),
        };
        self.module.symbols.insert(name, symbol);
        Ok(())
    }
}
