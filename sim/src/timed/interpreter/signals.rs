//! Computes the signals of one cycle as they are asked for, each at most once.

use allo_sim_ir::{Bits, Expr, IntOp, Type, Value, eval};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::agenda::Agenda;
use super::surroundings::Surroundings;
use crate::timed::logic::{Kind, Logic, header};

/// The work of one word of a wide value, where that of a narrow signal is 1.
const WIDE_WORK: u64 = 4;

/// A signal of up to 64 bits, or the place of a wider one in [`Memo::wide`].
type Word = u64;

/// The signals that have been computed.
pub(super) struct Memo {
    /// Each signal, with the last cycle in which it was computed.
    words: Vec<(u64, Word)>,
    wide: Vec<Bits>,
    cycle: u64,
    /// The longest path from each signal to a leaf.
    depths: Vec<u32>,
    pub(super) work: u64,
}

pub(super) struct Signals<'a> {
    pub(super) logic: &'a Logic,
    pub(super) agenda: &'a Agenda,
    pub(super) unit: &'a Surroundings<'a>,
    pub(super) memo: &'a mut Memo,
}

impl Memo {
    pub(super) fn new(logic: &Logic) -> Self {
        let mut depths = Vec::with_capacity(logic.nodes.len());
        for node in logic.nodes.values() {
            let Kind::Expr(expr) = &node.kind else {
                depths.push(0);
                continue;
            };
            let deepest = expr.operands().iter().map(|operand| depths[operand.index()]).max();
            depths.push(deepest.map_or(0, |depth: u32| depth + 1));
        }
        Self { words: vec![(0, 0); depths.len()], wide: Vec::new(), cycle: 0, depths, work: 0 }
    }

    pub(super) fn forget(&mut self) {
        self.cycle += 1;
        self.wide.clear();
    }
}

impl Signals<'_> {
    #[inline]
    pub(super) fn get(&mut self, value: Value) -> Word {
        let (cycle, word) = self.memo.words[value.index()];
        if cycle == self.memo.cycle { word } else { self.compute(value) }
    }

    /// Appends the words of a signal to `words`.
    pub(super) fn append(&mut self, value: Value, words: &mut Vec<u64>) {
        let word = self.get(value);
        match self.logic.nodes[value].ty.words() {
            1 => words.push(word),
            count => words.extend((0..count).map(|it| self.memo.wide[word as usize].word(it))),
        }
    }

    fn compute(&mut self, value: Value) -> Word {
        let (node, unit) = (&self.logic.nodes[value], self.unit);
        let word = match node.kind {
            Kind::Expr(ref expr) => self.linked(value).unwrap_or_else(|| self.expr(expr, node.ty)),
            Kind::Flag { word, bit, .. } => unit.get(header::FLAGS + word) >> bit & 1,
            Kind::Kept(word) if node.ty.words() == 1 => unit.get(word),
            Kind::Kept(word) => self.keep(unit.wide(word, node.ty), node.ty),
            Kind::Pointed(bank) => self.keep(unit.element(bank, 0), node.ty),
            Kind::HasRoom(end) | Kind::HasToken(end) => unit.is_ready(end).into(),
            Kind::Token(end) => self.keep(unit.token(end), node.ty),
        };
        self.memo.work += 1;
        self.memo.words[value.index()] = (self.memo.cycle, word);
        word
    }

    /// The value of a signal that is a link of a chain.
    fn linked(&mut self, value: Value) -> Option<Word> {
        let link = self.agenda.link(value)?;
        let mut equal = self.agenda.shortcut(link);
        if equal == value {
            equal = if self.get(link.condition) == 1 { link.taken } else { link.rest };
        }
        Some(self.get(equal))
    }

    fn expr(&mut self, expr: &Expr, ty: Type) -> Word {
        match *expr {
            Expr::Select(condition, a, b) => {
                let chosen = if self.get(condition) == 1 { a } else { b };
                self.get(chosen)
            }
            Expr::Int(op @ (IntOp::And | IntOp::Or), a, b) if ty == Type::BOOL => {
                // The shallower operand may spare the walk through the other.
                let depth = |value: Value| self.memo.depths[value.index()];
                let (first, second) = if depth(a) <= depth(b) { (a, b) } else { (b, a) };
                let decides = u64::from(op == IntOp::Or);
                if self.get(first) == decides { decides } else { self.get(second) }
            }
            Expr::Int(op, a, b) if ty.words() == 1 && !op.divides() => {
                let (a, b) = (self.get(a), self.get(b));
                let result = eval::int_op_128(op, a.into(), b.into(), ty.width());
                result as u64 & u64::MAX >> (64 - ty.width())
            }
            _ => {
                let operands = expr.operands();
                operands.iter().for_each(|&operand| _ = self.get(operand));
                self.evaluate(expr, ty, &operands)
            }
        }
    }

    /// Evaluates `expr`, whose operands have been computed. A divisor of zero counts as one, as it does in
    /// compiled code.
    #[inline(never)]
    fn evaluate(&mut self, expr: &Expr, ty: Type, operands: &[Value]) -> Word {
        let bits = |&operand: &Value| {
            let word = self.memo.words[operand.index()].1;
            let is_narrow = self.logic.nodes[operand].ty.words() == 1;
            if is_narrow { word.into() } else { self.memo.wide[word as usize].clone() }
        };
        let bits: SmallVec<[Bits; 3]> = operands.iter().map(bits).collect();
        let operand = |value: Value| {
            let place = operands.iter().position(|&it| it == value).expect("it is an operand");
            (&bits[place], self.logic.nodes[value].ty)
        };
        let result = eval::evaluate(expr, ty, operand).unwrap_or_else(|_| match expr {
            Expr::Int(IntOp::RemS | IntOp::RemU | IntOp::FloorMod, ..) => Bits::ZERO,
            _ => bits[0].clone(),
        });
        self.memo.work += 2;
        self.keep(result, ty)
    }

    fn keep(&mut self, bits: Bits, ty: Type) -> Word {
        if ty.words() == 1 {
            return bits.word(0);
        }
        self.memo.work += WIDE_WORK * ty.words() as u64;
        self.memo.wide.push(bits);
        self.memo.wide.len() as u64 - 1
    }
}
