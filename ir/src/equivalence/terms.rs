//! Terms over symbols, each stored once and in a canonical form. Two terms with one handle have one value.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::machine::Slot;
use crate::build::{Build, Definitions, Simpler, simplify};
use crate::{Cast, Expr, IntOp, IntPredicate, Op, OpKind, Type, Value};

/// How far into the arms of a choice a tie is followed.
const TIE_DEPTH: u32 = 3;
/// How far the threshold of a choice is lowered over values at which its arms agree.
const MOST_TIES: i128 = 4;

#[derive(Default)]
pub(super) struct Terms {
    nodes: IndexSet<(Node, Type), FxBuildHasher>,
    /// The operations that symbols stand for, without their operands.
    operations: Vec<OpKind>,
    /// True while a tie is tried, which tries no others.
    is_in_tie: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Node {
    Expr(Expr),
    Apply(Symbol, Box<[Value]>),
}

/// A function of which nothing is known, except that equal operands give equal results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    /// What a slot holds when the unit starts.
    Initial(Slot),
    /// An operation, by its place in the table of those.
    Op(usize),
    /// The value that an operation gives.
    Result,
    /// One effect after another.
    Then,
    /// A loop, and its variables. `depth` counts the loops around it that are not unrolled.
    Loop {
        depth: u32,
        carried: usize,
    },
    Count {
        depth: u32,
    },
    Carried {
        depth: u32,
        index: usize,
    },
    Varying {
        depth: u32,
        slot: Slot,
    },
    /// What a variable of a loop holds in the end.
    AtExit,
}

impl Terms {
    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn apply(&mut self, symbol: Symbol, operands: &[Value], ty: Type) -> Value {
        self.intern(Node::Apply(symbol, operands.into()), ty)
    }

    /// The symbol for what an operation without blocks does to its operands.
    pub(super) fn symbol_of(&mut self, op: &Op) -> Symbol {
        let mut bare = op.clone();
        for operand in bare.operands_mut() {
            *operand = Value::from_u32(0);
        }
        let known = self.operations.iter().position(|kind| *kind == bare.kind);
        Symbol::Op(known.unwrap_or_else(|| {
            self.operations.push(bare.kind);
            self.operations.len() - 1
        }))
    }

    /// The number that a constant stands for.
    pub(super) fn number(&self, value: Value, signed: bool) -> Option<i128> {
        let (bits, width) = (self.bits(value)?, self.width(value));
        match signed {
            _ if width > 120 => None,
            true => bits.to_i128(width),
            false => bits.to_u128()?.try_into().ok(),
        }
    }

    fn intern(&mut self, node: Node, ty: Type) -> Value {
        Value::from_u32(self.nodes.insert_full((node, ty)).0 as u32)
    }

    /// Two operands in their canonical order, in which a constant is last.
    fn ordered(&self, a: Value, b: Value) -> (Value, Value) {
        let rank = |value| (self.bits(value).is_some(), value);
        if rank(a) <= rank(b) { (a, b) } else { (b, a) }
    }

    /// A comparison as `==` or `<` or the complement of one, with any constant last.
    fn comparison(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        use IntPredicate::*;
        let signed = predicate.is_signed();
        let less = if signed { Slt } else { Ult };
        let complement = match predicate {
            Ne => self.compare(Eq, a, b),
            Sgt | Ugt => return self.compare(less, b, a),
            Sle | Ule => self.compare(less, b, a),
            Sge | Uge => self.compare(less, a, b),
            _ if a == b => return self.bit(predicate == Eq),
            Eq if self.ordered(a, b) != (a, b) => return self.compare(Eq, b, a),
            Slt | Ult if let Some(bound) = self.number(a, signed) => {
                if bound == limits(self.width(a), signed).1 {
                    return self.bit(false);
                }
                self.compare_with(less, b, bound + 1)
            }
            _ => {
                let narrow = self.unextended(predicate, a, b);
                return narrow
                    .unwrap_or_else(|| self.add(Expr::Compare(predicate, a, b), Type::BOOL));
            }
        };
        self.not(complement)
    }

    /// `a == b` or `a < b` at the width from which both were extended.
    fn unextended(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        use IntPredicate::{Slt, Ult};
        let Expr::Cast(kind @ (Cast::ExtS | Cast::ExtU), source) = *self.definition(a)? else {
            return None;
        };
        let signed = kind == Cast::ExtS;
        let narrow = match predicate {
            Ult if signed => return None,
            Slt if !signed => Ult,
            same => same,
        };
        if let Expr::Cast(other_kind, other) = *self.definition(b)? {
            let is_alike = other_kind == kind && self.ty(other) == self.ty(source);
            return is_alike.then(|| self.compare(narrow, source, other));
        }
        let bound = self.number(b, signed || predicate == Slt)?;
        let (least, most) = limits(self.width(source), signed);
        Some(match (least..=most).contains(&bound) {
            true => self.compare_with(narrow, source, bound),
            false => self.bit(predicate != IntPredicate::Eq && bound > most),
        })
    }

    /// A choice. Where its arms agree at a tie, as those of a maximum do, `<` and `<=` give one form.
    fn choice(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        if let Some(opposite) = self.complement_of(condition) {
            return self.select(opposite, otherwise, then);
        }
        let (mut condition, mut arms) = (condition, [then, otherwise]);
        if let Some(&Expr::Compare(less @ (IntPredicate::Slt | IntPredicate::Ult), a, b)) =
            self.definition(condition).filter(|_| !self.is_in_tie)
        {
            if let Some(bound) = self.number(b, less.is_signed()) {
                let (ty, least) = (self.ty(a), limits(self.width(a), less.is_signed()).0);
                for below in ((bound - MOST_TIES).max(least)..bound).rev() {
                    let tie = self.constant(below, ty);
                    if !self.agree(arms, a, tie) {
                        break;
                    }
                    condition = self.compare(less, a, tie);
                }
            } else if a > b && self.agree(arms, a, b) {
                (condition, arms) = (self.compare(less, b, a), [otherwise, then]);
            }
        }
        self.add(Expr::Select(condition, arms[0], arms[1]), self.ty(then))
    }

    /// True if both arms are the same wherever `old` equals `new`.
    fn agree(&mut self, arms: [Value; 2], old: Value, new: Value) -> bool {
        self.is_in_tie = true;
        let [first, second] = arms.map(|arm| self.replace(arm, old, new, TIE_DEPTH));
        self.is_in_tie = false;
        first == second
    }

    fn replace(&mut self, term: Value, old: Value, new: Value, depth: u32) -> Value {
        if term == old {
            return new;
        }
        // A term is younger than all that it holds.
        let Some(expr) = self.definition(term).filter(|_| term > old && depth > 0) else {
            return term;
        };
        let mut replaced = expr.clone();
        for operand in replaced.operands_mut() {
            *operand = self.replace(*operand, old, new, depth - 1);
        }
        if self.definition(term) == Some(&replaced) {
            term
        } else {
            self.expr(replaced, self.ty(term))
        }
    }
}

impl Definitions for Terms {
    fn ty(&self, value: Value) -> Type {
        self.nodes[value.as_u32() as usize].1
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        match &self.nodes[value.as_u32() as usize].0 {
            Node::Expr(expr) => Some(expr),
            Node::Apply(..) => None,
        }
    }
}

impl Build for Terms {
    fn add(&mut self, expr: Expr, ty: Type) -> Value {
        self.intern(Node::Expr(expr), ty)
    }

    fn expr(&mut self, expr: Expr, ty: Type) -> Value {
        use IntOp::*;
        match (simplify(&expr, ty, self), expr) {
            (Some(Simpler::Value(value)), _) => value,
            (Some(Simpler::Expr(simpler)), _) => self.expr(simpler, ty),
            (_, Expr::Int(op @ (Add | Mul | And | Or | Xor | MinS | MinU | MaxS | MaxU), a, b)) => {
                let (a, b) = self.ordered(a, b);
                self.add(Expr::Int(op, a, b), ty)
            }
            (_, Expr::Compare(predicate, a, b)) => self.comparison(predicate, a, b),
            (_, Expr::Select(condition, then, otherwise)) => {
                self.choice(condition, then, otherwise)
            }
            (_, expr) => self.add(expr, ty),
        }
    }
}

/// The least and the greatest integer of a width.
fn limits(width: u32, signed: bool) -> (i128, i128) {
    if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::{Bits, eval};

    fn evaluate(terms: &Terms, term: Value, inputs: [u64; 2]) -> Bits {
        let Some(expr) = terms.definition(term) else {
            return inputs[term.as_u32() as usize].into();
        };
        let operands = expr.operands().into_iter().map(|it| (it, evaluate(terms, it, inputs)));
        let operands: BTreeMap<Value, Bits> = operands.collect();
        eval::evaluate(expr, terms.ty(term), |it| (&operands[&it], terms.ty(it))).unwrap()
    }

    #[test]
    fn every_canonical_choice_on_small_integers_keeps_its_value() {
        let (mut terms, narrow, ty) = (Terms::default(), Type::Int(2), Type::Int(3));
        let inputs = [0, 1].map(|index| terms.apply(Symbol::Op(index), &[], narrow));
        let mut values: Vec<Value> = (0..8).map(|number| terms.constant(number, ty)).collect();
        for kind in [Cast::ExtS, Cast::ExtU] {
            values.extend(inputs.map(|input| terms.cast(kind, input, ty)));
        }
        values.push(terms.int(IntOp::Sub, values[8], values[11]));
        let pairs: Vec<_> =
            values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect();
        for &predicate in IntPredicate::ALL {
            for &(a, b) in &pairs {
                let written = terms.add(Expr::Compare(predicate, a, b), Type::BOOL);
                let canonical = terms.compare(predicate, a, b);
                for (then, otherwise) in [(a, b), (b, a), (values[0], a), (b, values[1])] {
                    let wanted = terms.add(Expr::Select(written, then, otherwise), ty);
                    let found = terms.select(canonical, then, otherwise);
                    for inputs in (0..16).map(|bits| [bits / 4, bits % 4]) {
                        let [found, wanted] =
                            [found, wanted].map(|it| evaluate(&terms, it, inputs));
                        assert_eq!(
                            found, wanted,
                            "{a} {predicate} {b} ? {then} : {otherwise} on {inputs:?}"
                        );
                    }
                }
            }
        }
    }
}
