//! Custom forms that a format describes. A format is a list of words:
//!
//! | word | reads |
//! |---|---|
//! | `%`, `%*` | an operand; any number of operands |
//! | `{}` | attributes, if there are any |
//! | `@key`, `#key` | a symbol, or any attribute, kept under `key` |
//! | `[key]`, `(key)` | a list of integers and operands, kept under `key` |
//! | `$0`, `$types` | the type of that operand; those of all operands, or one for all |
//! | `$result`, `$results`, `$arrow` | the result's type; several; any after an arrow |
//! | `$same` | one type for all operands and the result |
//! | `=0`, `=bool`, `=element`... | nothing: it adds a result whose type is implied |
//!
//! Other words that start with `$` are explained where they are read. The rest stand for themselves.

use allo_sim_ir::IntPredicate;

use super::operation::Draft;
use super::{Attribute, DYNAMIC, FLOAT_PREDICATES, Opcode, Parser, Result, ScalarOp, TypeKind};

impl<'a> Parser<'a> {
    pub(super) fn formatted(&mut self, draft: &mut Draft<'a>, format: &'static str) -> Result<()> {
        for word in format.split_ascii_whitespace() {
            match word.as_bytes() {
                b"%" => draft.op.operands.push(self.operand()?),
                b"%*" => self.operands(draft)?,
                b"{}" => self.dictionary(&mut draft.op.attributes)?,
                [b'@', ..] => draft.add(&word[1..], Attribute::Text(self.cursor.symbol()?)),
                [b'#', ..] => draft.add(&word[1..], self.attribute()?),
                [b'[', .., b']'] | [b'(', .., b')'] => self.mixed_list(draft, word)?,
                [b'$', digit @ b'0'..=b'9'] => {
                    let ty = self.ty()?;
                    let index = usize::from(digit - b'0');
                    self.check_types(&draft.op, index..index + 1, &[ty])?;
                }
                [b'$', ..] => self.directive(draft, word)?,
                [b'=', _, ..] => self.implied_result(draft, word)?,
                _ => self.cursor.expect(word)?,
            }
        }
        Ok(())
    }

    fn directive(&mut self, draft: &mut Draft<'a>, word: &str) -> Result<()> {
        let count = draft.op.operands.len();
        match word {
            "$result" => draft.results.push(self.ty()?),
            "$results" => draft.results.extend(self.types()?),
            "$arrow" => draft.results.extend(self.optional_result_types()?),
            "$same" => {
                let ty = self.ty()?;
                (0..count)
                    .try_for_each(|index| self.check_types(&draft.op, index..index + 1, &[ty]))?;
                draft.results.push(ty);
            }
            "$types" => {
                let mut types = self.types()?;
                if let [ty] = types[..] {
                    types.resize(count, ty);
                }
                self.check_types(&draft.op, 0..count, &types)?;
            }
            // A function type.
            "$signature" => {
                let (inputs, outputs) = self.function_type()?;
                self.check_types(&draft.op, 0..count, &inputs)?;
                draft.results.extend(outputs);
            }
            // Operands and their types, or nothing.
            "$yielded" => self.typed_operands(draft)?,
            "$flags" => self.flags()?,
            "$word" => draft.add("kind", Attribute::Text(self.cursor.word("a keyword")?.into())),
            "$predicate" => self.predicate(draft)?,
            // An integer with no type after it.
            "$dim" => {
                let dim = self.cursor.integer()?;
                draft.add("dim", self.integer_attribute(dim));
            }
            // A map and its operands.
            "$applied" => {
                let map = self.applied_map(&mut draft.op.operands)?;
                draft.add("map", map);
            }
            "$subscripts" => {
                let map = self.subscripts(&mut draft.op.operands)?;
                draft.add("map", Attribute::Map(map.into()));
            }
            "$permutation" => {
                draft.add("permutation", Attribute::Map(self.bare_affine_map()?.into()))
            }
            "$slice" => {
                self.formatted(draft, "[static_offsets] [static_sizes] [static_strides]")?
            }
            // Optional operands in square brackets.
            "$symbols" if self.cursor.at("[") => self.formatted(draft, "[ %* ]")?,
            "$output" if self.cursor.eat("output_shape") => {
                self.formatted(draft, "[static_output_shape]")?
            }
            "$symbols" | "$output" => {}
            "$region" => draft.op.regions.push(self.region(Vec::new())?),
            _ => unreachable!("the format word {word}"),
        }
        Ok(())
    }

    fn implied_result(&mut self, draft: &mut Draft<'a>, word: &str) -> Result<()> {
        let operand = |index: usize| {
            let value =
                draft.op.operands.get(index).ok_or_else(|| draft.op.malformed("too few operands"));
            value.map(|&value| self.scope.values[value].ty)
        };
        let ty = match word {
            "=index" => self.module.types.index(),
            "=handle" => self.module.types.intern(TypeKind::Handle),
            "=bool" => operand(0).map(|ty| self.module.types.bool_like(ty))?,
            "=element" => self.module.types.scalar(operand(0)?),
            "=0" => operand(0)?,
            "=1" => operand(1)?,
            _ => unreachable!("the format word {word}"),
        };
        draft.results.push(ty);
        Ok(())
    }

    fn operands(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        if self.cursor.peek() == b'%' {
            draft.op.operands.push(self.operand()?);
            while self.cursor.eat(",") {
                draft.op.operands.push(self.operand()?);
            }
        }
        Ok(())
    }

    /// `%a, %b : i32, f32`, or nothing.
    pub(super) fn typed_operands(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let first = draft.op.operands.len();
        self.operands(draft)?;
        if draft.op.operands.len() > first {
            self.cursor.expect(":")?;
            let types = self.types()?;
            self.check_types(&draft.op, first..draft.op.operands.len(), &types)?;
        }
        Ok(())
    }

    fn mixed_list(&mut self, draft: &mut Draft<'a>, word: &'static str) -> Result<()> {
        let (open, rest) = word.split_at(1);
        let (key, close) = rest.split_at(rest.len() - 1);
        let entries = self.list(open, close, |this| {
            if this.cursor.peek() != b'%' {
                return this.cursor.integer();
            }
            draft.op.operands.push(this.operand()?);
            Ok(DYNAMIC)
        })?;
        draft.add(key, Attribute::Integers(entries.into()));
        Ok(())
    }

    /// Skips promises and permissions, none of which changes the one result that is computed here.
    fn flags(&mut self) -> Result<()> {
        const PLAIN: &str =
            "exact nneg disjoint nofold restrict writable read_only to_nearest_even";
        while self.cursor.peek().is_ascii_lowercase() {
            if ["fastmath", "overflow", "locality"].iter().any(|flag| self.cursor.eat(flag)) {
                self.cursor.angled()?;
            } else if !PLAIN.split(' ').any(|flag| self.cursor.eat(flag)) {
                break;
            }
        }
        Ok(())
    }

    fn predicate(&mut self, draft: &mut Draft<'a>) -> Result<()> {
        let start = self.cursor.offset();
        let name = self.cursor.word_or_string("a predicate")?;
        let number = match draft.op.code {
            Opcode::Scalar(ScalarOp::CompareFloat) => {
                FLOAT_PREDICATES.iter().position(|it| it.0 == name)
            }
            _ => IntPredicate::named(name).map(|predicate| predicate as usize),
        };
        let message =
            || format!("{} is not a predicate of `{}`", allo_sim_ir::quote(name), draft.op.name);
        let number = number.ok_or_else(|| self.cursor.error(start, message()))?;
        draft.add("predicate", self.integer_attribute(number as i64));
        Ok(())
    }
}
