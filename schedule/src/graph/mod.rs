//! Expressions over leaves of some kind, shared and simplified as they are made.

mod strength;

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{Expr, IntOp, Position, Type, Value, is_well_typed};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

/// The most choices in one chain of a tree of selects.
const LONGEST_CHAIN: usize = 8;

/// An operand always has a smaller number than its user.
#[derive(Clone, Debug)]
pub struct Graph<L> {
    pub nodes: PrimaryMap<Value, Node<L>>,
    /// Given to each new node.
    pub(crate) position: Position,
    made: FxHashMap<(Expr, Type), Value>,
}

#[derive(Clone, Debug)]
pub struct Node<L> {
    pub kind: Kind<L>,
    pub ty: Type,
    /// A name for people, from the author's where there is one. It may be any text.
    pub name: Option<String>,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub enum Kind<L> {
    Expr(Expr),
    Leaf(L),
}

impl<L> Default for Graph<L> {
    fn default() -> Self {
        Self { nodes: PrimaryMap::new(), position: Position::default(), made: FxHashMap::default() }
    }
}

impl<L> Definitions for Graph<L> {
    fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        if let Kind::Expr(expr) = &self.nodes[value].kind { Some(expr) } else { None }
    }
}

impl<L> Build for Graph<L> {
    /// Shares equal expressions, in the form that hardware takes: a constant comes second where the
    /// order is free, no constant shift is past the width, and a constant divided by zero is zero.
    fn add(&mut self, mut expr: Expr, ty: Type) -> Value {
        use IntOp::{Add, And, Mul, Or, ShrS, Xor};
        debug_assert!(is_well_typed(&expr, ty, |value| self.ty(value)), "{expr:?} gives no {ty}");
        if let Expr::Int(op, a, b) = expr {
            match (op, self.bits(a), self.bits(b)) {
                (Add | And | Mul | Or | Xor, Some(_), None) => expr = Expr::Int(op, b, a),
                (ShrS, _, Some(by)) if by.unsigned() >= ty.width().into() => {
                    return self.with(ShrS, a, (ty.width() - 1).into());
                }
                (_, Some(_), Some(by)) if op.divides() && by.is_zero() => return b,
                _ => {}
            }
        }
        let (nodes, position) = (&mut self.nodes, self.position);
        *self.made.entry((expr, ty)).or_insert_with_key(|(expr, _)| {
            nodes.push(Node { kind: Kind::Expr(expr.clone()), ty, name: None, position })
        })
    }
}

impl<L> Graph<L> {
    pub(crate) fn as_leaf(&self, value: Value) -> Option<&L> {
        if let Kind::Leaf(leaf) = &self.nodes[value].kind { Some(leaf) } else { None }
    }

    pub(crate) fn leaf(&mut self, leaf: L, ty: Type) -> Value {
        self.nodes.push(Node { kind: Kind::Leaf(leaf), ty, name: None, position: self.position })
    }

    /// Names `value`, unless it has a name or is a constant.
    pub(crate) fn named(&mut self, value: Value, name: impl FnOnce() -> String) -> Value {
        if self.bits(value).is_none() {
            self.nodes[value].name.get_or_insert_with(name);
        }
        value
    }

    pub(crate) fn and_not(&mut self, a: Value, b: Value) -> Value {
        let not = self.not(b);
        self.and(a, not)
    }

    pub(crate) fn any(&mut self, bits: impl IntoIterator<Item = Value>) -> Value {
        let none = self.bit(false);
        bits.into_iter().fold(none, |any, bit| self.or(any, bit))
    }

    /// The value of the choice whose bit is set, or of any if none is. There must be a choice.
    pub(crate) fn choose(&mut self, choices: &[(Value, Value)]) -> Value {
        let rest = choices[1..].iter();
        rest.fold(choices[0].1, |other, &(condition, value)| self.select(condition, value, other))
    }

    /// The same by a tree of short chains, whose delay grows with the logarithm of the number of choices.
    pub(crate) fn choose_by_tree(&mut self, choices: &[(Value, Value)]) -> Value {
        if choices.len() <= LONGEST_CHAIN {
            return self.choose(choices);
        }
        let (first, second) = choices.split_at(choices.len() / 2);
        let (other, value) = (self.choose_by_tree(first), self.choose_by_tree(second));
        let is_second = self.any_chosen(second);
        self.select(is_second, value, other)
    }

    fn any_chosen(&mut self, choices: &[(Value, Value)]) -> Value {
        if let [(bit, _)] = *choices {
            return bit;
        }
        let (first, second) = choices.split_at(choices.len() / 2);
        let (first, second) = (self.any_chosen(first), self.any_chosen(second));
        self.or(first, second)
    }
}
