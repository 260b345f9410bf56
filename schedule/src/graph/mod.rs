//! Expressions over leaves of some kind, shared and simplified as they are made.

mod strength;

use allo_sim_ir::{Bits, Cast, Expr, IntOp, IntPredicate, Position, Type, Value, eval};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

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

impl<L> Graph<L> {
    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    pub fn width(&self, value: Value) -> u32 {
        self.ty(value).width()
    }

    pub fn definition(&self, value: Value) -> Option<&Expr> {
        match &self.nodes[value].kind {
            Kind::Expr(expr) => Some(expr),
            Kind::Leaf(_) => None,
        }
    }

    pub fn bits(&self, value: Value) -> Option<&Bits> {
        match self.definition(value)? {
            Expr::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether it is the constant `number`, wrapped to its width.
    pub fn is(&self, value: Value, number: i128) -> bool {
        self.bits(value).is_some_and(|bits| *bits == Bits::from_signed(number, self.width(value)))
    }

    /// The value of which it is the complement.
    pub fn complement_of(&self, value: Value) -> Option<Value> {
        match *self.definition(value)? {
            Expr::Int(IntOp::Xor, a, ones) if self.is(ones, -1) => Some(a),
            _ => None,
        }
    }

    pub(crate) fn leaf(&mut self, leaf: L, ty: Type) -> Value {
        self.nodes.push(Node { kind: Kind::Leaf(leaf), ty, name: None, position: self.position })
    }

    /// Names it, unless it has a name or is a constant.
    pub(crate) fn named(&mut self, value: Value, name: impl FnOnce() -> String) -> Value {
        if self.bits(value).is_none() {
            self.nodes[value].name.get_or_insert_with(name);
        }
        value
    }

    pub(crate) fn expr(&mut self, mut expr: Expr, ty: Type) -> Value {
        use IntOp::{Add, And, Mul, Or, Xor};
        if let Expr::Int(Add | And | Mul | Or | Xor, a, b) = &mut expr
            && self.bits(*a).is_some()
        {
            std::mem::swap(a, b);
        }
        if !matches!(expr, Expr::Const(_))
            && let Some(simpler) = self.simplify(&expr, ty)
        {
            return simpler;
        }
        let (nodes, position) = (&mut self.nodes, self.position);
        *self.made.entry((expr, ty)).or_insert_with_key(|(expr, _)| {
            nodes.push(Node { kind: Kind::Expr(expr.clone()), ty, name: None, position })
        })
    }

    pub(crate) fn constant(&mut self, number: i128, ty: Type) -> Value {
        self.expr(Expr::Const(Bits::from_signed(number, ty.width())), ty)
    }

    pub(crate) fn bit(&mut self, set: bool) -> Value {
        self.constant(set.into(), Type::BOOL)
    }

    pub(crate) fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.expr(Expr::Int(op, a, b), self.ty(a))
    }

    pub(crate) fn with(&mut self, op: IntOp, a: Value, number: i128) -> Value {
        let b = self.constant(number, self.ty(a));
        self.int(op, a, b)
    }

    pub(crate) fn and(&mut self, a: Value, b: Value) -> Value {
        self.int(IntOp::And, a, b)
    }

    pub(crate) fn or(&mut self, a: Value, b: Value) -> Value {
        self.int(IntOp::Or, a, b)
    }

    pub(crate) fn not(&mut self, a: Value) -> Value {
        self.with(IntOp::Xor, a, -1)
    }

    pub(crate) fn and_not(&mut self, a: Value, b: Value) -> Value {
        let not = self.not(b);
        self.and(a, not)
    }

    pub(crate) fn any(&mut self, bits: impl IntoIterator<Item = Value>) -> Value {
        let none = self.bit(false);
        bits.into_iter().fold(none, |any, bit| self.or(any, bit))
    }

    pub(crate) fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.expr(Expr::Compare(predicate, a, b), Type::BOOL)
    }

    pub(crate) fn compare_with(&mut self, predicate: IntPredicate, a: Value, b: i128) -> Value {
        let b = self.constant(b, self.ty(a));
        self.compare(predicate, a, b)
    }

    pub(crate) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.expr(Expr::Select(condition, a, b), self.ty(a))
    }

    /// The value of the choice whose bit is set, or of any if none is. There must be a choice.
    pub(crate) fn choose(&mut self, choices: &[(Value, Value)]) -> Value {
        let rest = choices[1..].iter();
        rest.fold(choices[0].1, |other, &(condition, value)| self.select(condition, value, other))
    }

    /// Truncates an integer, or widens it with `extension`.
    pub(crate) fn resize(&mut self, value: Value, width: u32, extension: Cast) -> Value {
        let cast = match self.width(value).cmp(&width) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Greater => Cast::Trunc,
        };
        self.expr(Expr::Cast(cast, value), Type::Int(width))
    }

    fn simplify(&mut self, expr: &Expr, ty: Type) -> Option<Value> {
        if expr.operands().iter().all(|&operand| self.bits(operand).is_some()) {
            let operand = |it: Value| (self.bits(it).unwrap_or(&Bits::ZERO), self.ty(it));
            let bits = eval::evaluate(expr, ty, operand).unwrap_or_default();
            return Some(self.expr(Expr::Const(bits), ty));
        }
        use IntOp::{Add, And, Or, Shl, ShrS, ShrU, Sub, Xor};
        use IntPredicate::{Uge, Ugt, Ule, Ult};
        let too_far =
            |by: Value| self.bits(by).is_some_and(|by| by.unsigned() >= ty.width().into());
        Some(match *expr {
            Expr::Int(Add | Sub | Or | Xor | Shl | ShrS | ShrU, a, b) if self.is(b, 0) => a,
            Expr::Int(And, a, b) if a == b || self.is(b, -1) => a,
            Expr::Int(Or, a, b) if a == b => a,
            Expr::Int(And, _, b) if self.is(b, 0) => b,
            Expr::Int(Or, _, b) if self.is(b, -1) => b,
            Expr::Int(Xor, a, b) if self.is(b, -1) => self.complement_of(a)?,
            Expr::Int(Shl | ShrU, _, by) if too_far(by) => self.constant(0, ty),
            Expr::Int(ShrS, a, by) if too_far(by) => self.with(ShrS, a, (ty.width() - 1).into()),
            Expr::Compare(predicate @ (Ult | Uge), a, b) if self.is(b, 0) || self.is(a, -1) => {
                self.bit(predicate == Uge)
            }
            Expr::Compare(predicate @ (Ugt | Ule), a, b) if self.is(a, 0) || self.is(b, -1) => {
                self.bit(predicate == Ule)
            }
            Expr::Select(condition, a, b) if a == b || self.is(condition, 1) => a,
            Expr::Select(condition, _, b) if self.is(condition, 0) => b,
            Expr::Cast(outer @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), middle) => {
                match *self.definition(middle)? {
                    Expr::Cast(inner @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), source)
                        if outer == Cast::Trunc || outer == inner || inner == Cast::ExtU =>
                    {
                        self.resize(source, ty.width(), inner)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}
