//! The places where a number is stored, sent, passed or returned, each marked with its exact value.

use std::rc::Rc;

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::transform::{Destination, DestinationKind, Site};
use allo_sim_ir::{Element, IntPredicate, MemoryId, Storage, Stream, StreamId, Type, Value};

use super::Marking;
use super::words::{Root, Words};
use crate::lower::call::source_name;
use crate::lower::{Item, Lowerer};
use crate::syntax::{Arithmetic, ArrayOp, Function, LinalgOp, Opcode, Operation, Result, Ssa};

/// What is known of a value that is to be stored or sent.
#[derive(Clone, Copy, Default)]
pub(super) struct Offer {
    /// Nothing, if the value is only bits.
    exact: Option<Value>,
    /// The source says that the destination is unsigned, though its declaration may not.
    is_unsigned: bool,
    is_cast_to_unsigned: bool,
    /// The value is only copied, perhaps to another width.
    is_copy: bool,
    leniency: Leniency,
}

/// Whether bits that fit when they are read with the other sign are taken to fit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Leniency {
    #[default]
    Never,
    /// A negative number may go to an unsigned destination, as -1 does to mean all ones.
    IfUnsigned,
    Always,
}

impl<'m> Lowerer<'m> {
    pub(super) fn mark_operands(&mut self, op: &Operation) -> Result<()> {
        match (op.code, &op.operands[..]) {
            (Opcode::Array(ArrayOp::Store | ArrayOp::AffineStore), &[source, holder, ..]) => {
                self.offer(source, holder)?
            }
            (Opcode::Call, operands) if let Some(callee) = self.module.callee(op) => {
                for (index, (&source, &param)) in operands.iter().zip(callee.params()).enumerate() {
                    let name = callee.values[param].name.as_deref();
                    let name = name.map_or_else(|| format!("arg{index}"), String::from);
                    let (kind, name) =
                        (DestinationKind::Variable, format!("{}({name})", source_name(callee)));
                    let destination = Destination { kind, name, position: callee.position };
                    self.mark_scalar(source, destination, callee.values[param].unsigned)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Says that the next store puts `source` in `holder`.
    pub(in crate::lower) fn offer(&mut self, source: Ssa, holder: Ssa) -> Result<()> {
        if self.marks.marking == Marking::Overflow {
            self.marks.offer = Some(self.offer_of(source, Some(holder))?);
        }
        Ok(())
    }

    /// Says that the next store puts `result` in the output of the named operation `op`, which made it of
    /// `values`: one element of each operand.
    pub(in crate::lower) fn offer_element(
        &mut self,
        op: &Operation,
        linalg: LinalgOp,
        values: &[Value],
        result: Value,
    ) -> Result<()> {
        if self.marks.marking != Marking::Overflow {
            return Ok(());
        }
        let output = op.operands[values.len() - 1];
        if linalg == LinalgOp::Copy && self.scalar(op.operands[0]).is_ok() {
            let is_converted = self.element_of(op.operands[0])? != self.element_of(output)?;
            return if is_converted { Ok(()) } else { self.offer(op.operands[0], output) };
        }
        // Allo leaves the sign off a temporary, so that of any operand stands for all.
        let is_unsigned = op.operands.iter().any(|&it| self.definition(it).unsigned);
        let (to, mut exact) = (self.element_of(output)?, Vec::new());
        for (&value, &operand) in values.iter().zip(&op.operands) {
            let from = self.element_of(operand)?.int_with_sign(!is_unsigned);
            let own = self.b.exactly(value, from);
            exact.push(self.b.convert_exactly(own, from, to, false));
        }
        let is_float = |&value: &Value| matches!(self.b.ty(value), Type::Float(_));
        if to.ty() == Type::BOOL || exact.iter().any(|it| is_float(it) != is_float(&result)) {
            return Ok(());
        }
        let (b, frac) = (&mut self.b, to.frac());
        let exact = match (linalg, &exact[..]) {
            (LinalgOp::Binary(op), &[x, y, _]) => b.exact_arithmetic(op, x, y, frac),
            (LinalgOp::Square, &[x, _]) => b.exact_arithmetic(Arithmetic::Mul, x, x, frac),
            (LinalgOp::Pool(Arithmetic::Add, _), &[x, _, old]) => {
                b.exact_arithmetic(Arithmetic::Add, old, x, frac)
            }
            (LinalgOp::Contract(_), &[x, y, old]) => b
                .exact_arithmetic(Arithmetic::Mul, x, y, frac)
                .and_then(|product| b.exact_arithmetic(Arithmetic::Add, old, product, frac)),
            _ => None,
        };
        let is_float = matches!(to, Element::Float(_));
        let exact = exact.map(|it| if is_float { b.unless_finite(result, it) } else { it });
        self.marks.offer = Some(Offer { exact, is_unsigned, ..Offer::default() });
        Ok(())
    }

    pub(in crate::lower) fn mark_store(&mut self, id: MemoryId, value: Value) {
        if self.marks.marking != Marking::Overflow {
            return;
        }
        let (mut offer, memory) = (self.marks.offer.take(), &self.design.memories[id]);
        if offer.is_none() && memory.origin.generated {
            return;
        }
        // Allo leaves the sign off a global, so only a cast tells that.
        if let (Some(offer), Storage::Global { .. }) = (&mut offer, &memory.storage) {
            offer.is_unsigned |= offer.is_cast_to_unsigned;
            if offer.is_copy {
                offer.leniency = Leniency::Always;
            }
        }
        let (name, position) =
            (self.design.memory_name(self.unit, id).into(), memory.origin.position);
        let destination = Destination { kind: DestinationKind::Variable, name, position };
        self.mark_site(destination, memory.element(), value, offer);
    }

    /// Marks a `put` of `token`, which is `source` converted, or else its element `unconverted`.
    pub(in crate::lower) fn mark_put(
        &mut self,
        op: &Operation,
        stream: StreamId,
        unconverted: Value,
        token: Value,
    ) -> Result<()> {
        if self.marks.marking != Marking::Overflow {
            return Ok(());
        }
        let [port, source] = op.exactly()?;
        let (from, to) = (self.as_declared(source)?, self.design.streams[stream].element());
        let mut offer = match self.item(source) {
            Item::Scalar(_) => self.offer_of(source, Some(port))?,
            _ => {
                let exact = Some(self.b.exactly(unconverted, from));
                Offer { exact, ..Offer::default() }
            }
        };
        offer.is_unsigned |= op.attributes.flag("unsigned");
        if matches!(to, Element::Float(_)) || from.frac() != to.frac() {
            offer.exact = offer.exact.or_else(|| Some(self.b.exactly(unconverted, from)));
        }
        offer.exact = offer.exact.map(|exact| {
            let exact = self.b.convert_exactly(exact, from, to, self.frame.facts.is_some());
            if matches!(to, Element::Float(_)) { self.b.unless_finite(token, exact) } else { exact }
        });
        let Stream { name, position, .. } = &self.design.streams[stream];
        let (kind, name, position) = (DestinationKind::Stream, name.path.clone(), *position);
        self.mark_site(Destination { kind, name, position }, to, token, Some(offer));
        Ok(())
    }

    /// Marks the `return` of the current function.
    pub(in crate::lower) fn mark_return(&mut self, end: &Operation) -> Result<()> {
        self.mark_start(end.position);
        if self.marks.marking != Marking::Overflow {
            return Ok(());
        }
        let returns = self.frame.function;
        self.b.position = end.position;
        for (index, &source) in end.operands.iter().enumerate() {
            let which = if end.operands.len() > 1 { format!("[{index}]") } else { String::new() };
            let (kind, name) =
                (DestinationKind::Result, format!("{}(){which}", source_name(returns)));
            let destination = Destination { kind, name, position: returns.position };
            self.mark_scalar(source, destination, returns.marks_unsigned("otypes", index))?;
        }
        Ok(())
    }

    /// Marks `source` on its way into or out of a function, if it is a scalar.
    fn mark_scalar(&mut self, source: Ssa, to: Destination, is_unsigned: bool) -> Result<()> {
        if let Item::Scalar(value) = self.item(source) {
            let element = self.element_of(source)?;
            let is_signed = element.is_signed() && !is_unsigned && element.ty() != Type::BOOL;
            let offer = Offer { is_unsigned, ..self.offer_of(source, None)? };
            self.mark_site(to, element.int_with_sign(is_signed), value, Some(offer));
        }
        Ok(())
    }

    fn offer_of(&mut self, source: Ssa, holder: Option<Ssa>) -> Result<Offer> {
        let function: &'m Function<'m> = self.frame.function;
        let words =
            self.marks.words.entry(function).or_insert_with(|| Rc::new(Words::of(function)));
        let words = Rc::clone(words);
        let (root, mut exact) = (words.root(source), self.exact(source)?);
        let holds_bits = holder.is_some_and(|it| words.holds_bits(it));
        if let Root::Shift(result) = root
            && let Some(&(unit, shifted)) = self.frame.shifted.get(&result)
            && unit == self.unit
            && !holds_bits
        {
            exact = shifted;
        }
        let is_constant = self.b.bits(exact).is_some();
        let is_computed = self.followed(source).is_some();
        let leniency = match root {
            _ if !matches!(self.element_of(source)?, Element::Int { .. }) => Leniency::Never,
            Root::Shift(_) => Leniency::Always,
            Root::Read(from) if holds_bits || words.holds_bits(from) => Leniency::Always,
            // Only Allo says which integers are unsigned.
            _ if self.frame.facts.is_none() && !is_computed => Leniency::Always,
            _ if is_constant && holds_bits => Leniency::Always,
            _ if is_constant || holds_bits => Leniency::IfUnsigned,
            _ => Leniency::Never,
        };
        Ok(Offer {
            exact: (root != Root::Bitwise).then_some(exact),
            is_unsigned: holder.is_some_and(|it| self.definition(it).unsigned),
            is_cast_to_unsigned: is_computed && self.definition(source).unsigned,
            is_copy: matches!(root, Root::Read(_)),
            leniency,
        })
    }

    fn mark_site(
        &mut self,
        to: Destination,
        declared: Element,
        value: Value,
        offer: Option<Offer>,
    ) {
        if declared.ty() != self.b.ty(value) {
            return;
        }
        let is_signed = declared.is_signed() && !offer.is_some_and(|it| it.is_unsigned);
        let declared = declared.int_with_sign(is_signed);
        let own = self.b.exactly(value, declared);
        let offered = offer.and_then(|it| it.exact);
        let mut exact = offered.unwrap_or(own);
        let is_lenient = offer.is_some_and(|it| {
            it.leniency == Leniency::Always || it.leniency == Leniency::IfUnsigned && !is_signed
        });
        if is_lenient && matches!((declared, self.b.ty(exact)), (Element::Int { .. }, Type::Int(_)))
        {
            let other = self.b.exactly(value, declared.int_with_sign(!is_signed));
            let [offered, other] = self.b.alike(exact, other, 0);
            let is_other = self.b.compare(IntPredicate::Eq, offered, other);
            let [own, offered] = self.b.alike(own, offered, 0);
            exact = self.b.select(is_other, own, offered);
        }
        self.emit_mark(self.marks.sites.len(), value, exact);
        let (position, may_overflow) = (self.b.position, exact != own);
        self.marks.sites.push(Site { position, destination: to, declared, may_overflow });
    }
}
