//! Computes signals as they are asked for.

use allo_sim_ir::analysis::Range;
use allo_sim_ir::{Expr, Type, Value};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::known_bits::Term;
use super::{CycleEmitter, Scope};
use crate::jit::{Limbs, Operand, Registers, translate};
use crate::timed::fifo::StampedFifo;
use crate::timed::logic::{FifoEnd, Kind, header};

impl CycleEmitter<'_, '_> {
    pub(super) fn signal(&mut self, scope: &mut Scope<'_>, value: Value) -> Limbs {
        let value = match scope.facts.term(value) {
            Term::Bit(bit) => return Limbs::from_elem(self.b.ins().iconst(I32, i64::from(bit)), 1),
            Term::Same(value) => value,
        };
        if let Some(limbs) = scope.computed.get(&value) {
            return limbs.iter().map(|&limb| self.within_piece(limb)).collect();
        }
        let node = &self.logic.nodes[value];
        let limbs = match node.kind {
            Kind::Expr(ref expr) => self.expr(scope, expr, node.ty),
            Kind::Flag { word, bit, .. } => {
                let flags = self.b.load_word(self.frame, header::FLAGS + word);
                let shifted = self.b.ins().ushr_imm_u(flags, bit as i64);
                let shifted = self.b.convert(shifted, I32);
                Limbs::from_elem(self.b.ins().band_imm_u(shifted, 1), 1)
            }
            Kind::Kept(word) => self.b.load_value(node.ty, self.frame, word),
            Kind::Pointed(word) => {
                let address = self.b.load_word(self.frame, word);
                self.b.load_element(node.ty, address)
            }
            Kind::HasRoom(_) | Kind::HasToken(_) => {
                let (is_ready, [stamp, bound]) = self.readiness(scope, value);
                let ready = self.b.ins().icmp(is_ready, stamp, bound);
                Limbs::from_elem(self.b.convert(ready, I32), 1)
            }
            Kind::Token(end) => {
                let slot = self.slot(scope, end);
                self.b.load_value(node.ty, slot, StampedFifo::TOKEN)
            }
        };
        scope.computed.insert(value, limbs.clone());
        limbs
    }

    /// Goes to the first block if the bit is set, and else to the second.
    pub(super) fn branch(
        &mut self,
        scope: &mut Scope<'_>,
        bit: Value,
        [set, clear]: [ir::Block; 2],
    ) {
        let bit = if let Term::Same(simpler) = scope.facts.term(bit) { simpler } else { bit };
        if let Some(complement) = scope.facts.complement_of(bit) {
            return self.branch(scope, complement, [clear, set]);
        }
        if !scope.computed.contains_key(&bit)
            && let Some((premise, needed)) = scope.facts.as_and_not(bit)
            && let Kind::HasRoom(end) | Kind::HasToken(end) = self.logic.nodes[needed].kind
        {
            // Two branches take fewer instructions than joining the two bits would.
            let is_due = self.b.create_block();
            self.slot(scope, end);
            self.branch(scope, premise, [is_due, clear]);
            self.b.switch_to_block(is_due);
            return self.branch(scope, needed, [clear, set]);
        }
        if let Kind::HasRoom(_) | Kind::HasToken(_) = self.logic.nodes[bit].kind
            && !scope.computed.contains_key(&bit)
        {
            // Cranelift lays out the second side of a branch first, and a FIFO is mostly ready.
            let (is_ready, [stamp, bound]) = self.readiness(scope, bit);
            let is_unready = self.b.ins().icmp(is_ready.complement(), stamp, bound);
            self.b.ins().brif(is_unready, clear, &[], set, &[]);
            return;
        }
        let condition = self.signal(scope, bit)[0];
        self.b.ins().brif(condition, set, &[], clear, &[]);
    }

    pub(super) fn slot(&mut self, scope: &mut Scope<'_>, end: FifoEnd) -> ir::Value {
        let slot = *scope.slots.entry(end.word).or_insert_with(|| {
            let address = self.b.load_word(self.frame, end.word);
            if end.shared { self.b.load_word(address, 0) } else { address }
        });
        self.within_piece(slot)
    }

    /// The comparison that says whether the end of a FIFO that `flag` is about is ready.
    fn readiness(&mut self, scope: &mut Scope<'_>, flag: Value) -> (IntCC, [ir::Value; 2]) {
        let (end, test, bound) = match self.logic.nodes[flag].kind {
            Kind::HasRoom(end) => (end, IntCC::UnsignedLessThan, self.now),
            Kind::HasToken(end) => (end, IntCC::UnsignedGreaterThan, self.not_now),
            _ => unreachable!("only the flags of FIFOs come here"),
        };
        let slot = self.slot(scope, end);
        (test, [self.b.load_word(slot, StampedFifo::STAMP), bound])
    }

    fn expr(&mut self, scope: &mut Scope<'_>, expr: &Expr, ty: Type) -> Limbs {
        let operand = |value: Value| {
            let node = &self.logic.nodes[value];
            let constant = match &node.kind {
                Kind::Expr(Expr::Const(bits)) => Some(bits.clone()),
                _ => None,
            };
            let number = constant.as_ref().filter(|_| matches!(node.ty, Type::Int(_)));
            let range = number.and_then(|bits| bits.to_i128(node.ty.width()));
            let range = range.map(|number| Range { min: number, max: number });
            Operand { ty: node.ty, limbs: self.signal(scope, value), range, constant }
        };
        let mut operands: Vec<Operand> = expr.operands().into_iter().map(operand).collect();
        // Logic divides whether or not its stage is at work, and the processor would trap on zero.
        if expr.divisor().is_some()
            && let [_, Operand { limbs, range, .. }] = &mut operands[..]
            && let [low, high @ ..] = &mut limbs[..]
            && range.is_none_or(|it| it.min == 0)
        {
            let held_in = self.b.type_of(*low);
            let one = self.b.ins().iconst(held_in, 1);
            let raised = self.b.ins().umax(*low, one);
            let keep_if_set = |raised, &limb| self.b.ins().select(limb, *low, raised);
            (*low, *range) = (high.iter().fold(raised, keep_if_set), None);
        }
        translate(&mut self.b, &mut self.helpers, expr, ty, &operands)
    }
}
