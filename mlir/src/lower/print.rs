//! What only a simulation does: `allo.print`, which becomes one core operation for each number, and
//! `cf.assert`.
//!
//! A conversion such as `%d` only marks where a number goes. The C++, Verilog, loopschedule and
//! Calyx leave assertions out.

use allo_sim_ir::build::Definitions;
use allo_sim_ir::{Element, Float, OpKind, Print, Type};

use super::{Builder, Item, Lowerer};
use crate::syntax::{Operation, Result};

impl Lowerer<'_> {
    /// `format` is split at its conversions, such as `%d`, which only say where each number goes.
    pub(super) fn print(&mut self, op: &Operation) -> Result<()> {
        let mut texts = op.attributes.text("format").map_or_else(Vec::new, split_format);
        let last = op.operands.len();
        if texts.len() != last + 1 {
            texts = vec![" ".into(); last + 1];
            (texts[last], texts[0]) = ("\n".into(), String::new());
        }
        for (index, &operand) in op.operands.iter().enumerate() {
            let element = self.element_of(operand)?;
            let signed = !self.definition(operand).unsigned && !op.attributes.flag("unsigned");
            let (before, after) = (if index == 0 { &*texts[0] } else { "" }, &texts[index + 1]);
            let print = |b: &mut Builder, mut value| {
                if let Element::Fixed { .. } = element {
                    value = b.convert(value, element, Element::Float(Float::F64));
                }
                let signed = signed && b.ty(value) != Type::BOOL;
                let print = Print { before: b.text(before), value, signed, after: b.text(after) };
                b.emit(OpKind::Print(print.into()), &[]);
            };
            if let Item::Array(view) = self.item(operand) {
                self.each(&view.shape, |this, at| {
                    this.load(&view, at, true).map(|value| print(&mut this.b, value))
                })?;
            } else {
                self.scalar(operand).map(|value| print(&mut self.b, value))?;
            }
        }
        Ok(())
    }

    pub(super) fn assert(&mut self, op: &Operation) -> Result<()> {
        let [operand] = op.exactly()?;
        let condition = self.scalar(operand)?;
        if self.b.ty(condition) != Type::BOOL {
            return Err(self.misplaced(operand, "`i1`"));
        }
        let message = self.b.text(op.needs("msg", op.attributes.text("msg"))?).into();
        self.b.emit(OpKind::Assert { condition, message }, &[]);
        Ok(())
    }
}

/// The text before, between and after the conversions of a `printf` format.
fn split_format(format: &str) -> Vec<String> {
    let (mut texts, mut text, mut rest) = (Vec::new(), String::new(), format.chars().peekable());
    while let Some(character) = rest.next() {
        if character != '%' || rest.next_if_eq(&'%').is_some() {
            text.push(character);
        } else if rest.any(|it| it.is_ascii_alphabetic() && !"lhLzjt".contains(it)) {
            texts.push(std::mem::take(&mut text));
        }
    }
    texts.push(text);
    texts
}
