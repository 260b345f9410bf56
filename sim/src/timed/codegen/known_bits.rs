//! What a circuit comes down to once some of its bits are known.

use allo_sim_ir::{Expr, IntOp, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::timed::classes::FlagState;
use crate::timed::logic::{Kind, Logic};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Term {
    Bit(bool),
    /// Equal to this signal, which must be computed.
    Same(Value),
}

#[derive(Clone)]
pub(super) struct KnownBits<'a> {
    logic: &'a Logic,
    /// The segment that is at work. The valid bits of all others are low.
    segment: Option<usize>,
    pub(super) state: Option<FlagState>,
    known: FxHashMap<Value, bool>,
    /// Pairs of bits in which the first implies the second.
    implications: Vec<(Value, Value)>,
    terms: SecondaryMap<Value, Option<Term>>,
}

impl<'a> KnownBits<'a> {
    pub(super) fn new(logic: &'a Logic, segment: Option<usize>, state: Option<FlagState>) -> Self {
        let mut known = FxHashMap::default();
        if let Some(segment) = segment {
            known.extend(logic.at_work.iter().copied());
            if let [only] = logic.segments[segment][..] {
                known.insert(only, true);
            }
        }
        Self { logic, segment, state, known, implications: Vec::new(), terms: SecondaryMap::new() }
    }

    /// Returns these facts and one more, with what follows from it.
    pub(super) fn with(&self, value: Value, bit: bool) -> Self {
        let (mut before, mut known) = (self.clone(), self.known.clone());
        let (mut pending, mut implied) = (vec![(value, bit)], self.implications.clone());
        while let Some((value, bit)) = pending.pop() {
            let Term::Same(value) = before.term(value) else { continue };
            if known.insert(value, bit).is_some() {
                continue;
            }
            match self.logic.nodes[value].kind {
                Kind::Expr(Expr::Int(IntOp::And, a, b)) if bit => {
                    pending.extend([(a, bit), (b, bit)])
                }
                Kind::Expr(Expr::Int(IntOp::And, ..)) => implied.extend(before.as_and_not(value)),
                Kind::Expr(Expr::Int(IntOp::Or, a, b)) if !bit => {
                    pending.extend([(a, bit), (b, bit)])
                }
                _ => pending.extend(before.complement_of(value).map(|it| (it, !bit))),
            }
        }
        Self { known, implications: implied, terms: SecondaryMap::new(), ..before }
    }

    pub(super) fn term(&mut self, value: Value) -> Term {
        if let Some(term) = self.terms[value] {
            return term;
        }
        let known = self.known.get(&value).copied().map(Term::Bit);
        let term = known.or_else(|| self.simplify(value)).unwrap_or(Term::Same(value));
        self.terms[value] = Some(term);
        term
    }

    /// The bit of which this bit is the complement.
    pub(super) fn complement_of(&mut self, value: Value) -> Option<Value> {
        match self.logic.nodes[value].kind {
            Kind::Expr(Expr::Int(IntOp::Xor, a, b)) if self.term(b) == Term::Bit(true) => Some(a),
            _ => None,
        }
    }

    /// Returns the two operands of a bit that is "the first and not the second". Where it can be read both
    /// ways, the second is the leaf, as the flag of a FIFO is in "due and not ready".
    pub(super) fn as_and_not(&mut self, value: Value) -> Option<(Value, Value)> {
        let Kind::Expr(Expr::Int(IntOp::And, a, b)) = self.logic.nodes[value].kind else {
            return None;
        };
        let (Term::Same(a), Term::Same(b)) = (self.term(a), self.term(b)) else { return None };
        let mut readings = [(a, b), (b, a)].into_iter().filter_map(|(premise, negated)| {
            let needed = self.complement_of(negated)?;
            if let Term::Same(needed) = self.term(needed) { Some((premise, needed)) } else { None }
        });
        let (first, second) = (readings.next()?, readings.next());
        let is_leaf = |it: &(Value, Value)| !matches!(self.logic.nodes[it.1].kind, Kind::Expr(_));
        Some(second.filter(is_leaf).unwrap_or(first))
    }

    fn simplify(&mut self, value: Value) -> Option<Term> {
        let node = &self.logic.nodes[value];
        match node.kind {
            Kind::Flag { word, bit, segment } => match self.state {
                Some((known, flags)) if known == word => Some(Term::Bit(flags >> bit & 1 == 1)),
                _ => (segment.is_some() && segment != self.segment).then_some(Term::Bit(false)),
            },
            Kind::Expr(Expr::Select(condition, a, b)) => match self.term(condition) {
                Term::Bit(bit) => Some(self.term(if bit { a } else { b })),
                Term::Same(_) => Some(self.term(a)).filter(|&a| a == self.term(b)),
            },
            _ if node.ty != Type::BOOL => None,
            Kind::Expr(Expr::Const(ref bits)) => Some(Term::Bit(bits.word(0) == 1)),
            Kind::Expr(Expr::Int(op @ (IntOp::And | IntOp::Or), a, b)) => {
                let (decides, a) = (Term::Bit(op == IntOp::Or), self.term(a));
                if a == decides {
                    return Some(a);
                }
                match (a, self.term(b)) {
                    (_, b) if b == decides || b == a => Some(b),
                    (Term::Bit(_), other) | (other, Term::Bit(_)) => Some(other),
                    (Term::Same(a), Term::Same(b)) => {
                        if self.opposes(a, b) || self.opposes(b, a) {
                            return Some(decides);
                        }
                        let implies = |it: &(Value, Value)| self.implications.contains(it);
                        let (stronger, weaker) = [(a, b), (b, a)].into_iter().find(implies)?;
                        Some(Term::Same(if op == IntOp::And { stronger } else { weaker }))
                    }
                }
            }
            Kind::Expr(Expr::Int(IntOp::Xor, a, b)) => match (self.term(a), self.term(b)) {
                (Term::Bit(a), Term::Bit(b)) => Some(Term::Bit(a != b)),
                (Term::Bit(false), other) | (other, Term::Bit(false)) => Some(other),
                (Term::Same(a), Term::Bit(true)) => self.complement_of(a).map(|it| self.term(it)),
                _ => None,
            },
            _ => None,
        }
    }

    fn opposes(&mut self, a: Value, b: Value) -> bool {
        self.complement_of(a).is_some_and(|it| self.term(it) == Term::Same(b))
    }
}
