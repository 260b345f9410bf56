//! Values and memory that are only partly known, for the proofs that a polling loop is stuck.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::eval::{DivisionByZero, evaluate};
use allo_sim_ir::{Bits, Expr, IntOp, Type, Value};

/// A value that is known, or `None` for one that may be anything.
pub(crate) type Known = Option<Bits>;

/// How the memories named by `M` may differ from what the engine has. The methods take `actual`, which
/// reads an element from the engine.
#[derive(Clone, PartialEq)]
pub(crate) struct Overlay<M> {
    elements: BTreeMap<(M, usize), Known>,
    /// The memories that have been written at an unknown address.
    unknown: BTreeSet<M>,
}

impl<M: Copy + Ord> Overlay<M> {
    pub(crate) fn new() -> Self {
        Self { elements: BTreeMap::new(), unknown: BTreeSet::new() }
    }

    /// How many elements have been written.
    pub(crate) fn len(&self) -> usize {
        self.elements.len()
    }

    pub(crate) fn read(&self, memory: M, at: usize, actual: impl Fn(M, usize) -> Known) -> Known {
        if self.unknown.contains(&memory) {
            return None;
        }
        self.elements.get(&(memory, at)).map_or_else(|| actual(memory, at), Known::clone)
    }

    /// Writes one element, or makes the whole memory unknown if the address is.
    pub(crate) fn write(&mut self, memory: M, at: Option<usize>, value: Known) {
        if let Some(at) = at {
            self.elements.insert((memory, at), value);
        } else {
            self.unknown.insert(memory);
        }
    }

    /// Keeps only what also holds in `other`.
    pub(crate) fn join(&mut self, other: &Self, actual: impl Fn(M, usize) -> Known) {
        let element = |&(memory, at): &(M, usize)| {
            let [ours, theirs] = [&*self, other].map(|side| side.read(memory, at, &actual));
            ((memory, at), agreed(&ours, &theirs))
        };
        self.elements = self.elements.keys().chain(other.elements.keys()).map(element).collect();
        self.unknown.extend(&other.unknown);
    }
}

/// The value that is known on both of two paths.
pub(crate) fn agreed(first: &Known, second: &Known) -> Known {
    first.clone().filter(|_| first == second)
}

/// Evaluates `expr` as far as its known operands decide it.
pub(crate) fn partially<'a>(
    expr: &Expr,
    ty: Type,
    operand: impl Fn(Value) -> (Option<&'a Bits>, Type),
) -> Result<Known, DivisionByZero> {
    let known = |value: Value| operand(value).0;
    if expr.operands().into_iter().all(|it| known(it).is_some()) {
        return evaluate(expr, ty, |it| (known(it).expect("all are known"), operand(it).1))
            .map(Some);
    }
    let either_is =
        |a, b, bits: Bits| Some(bits).filter(|it| [known(a), known(b)].contains(&Some(it)));
    Ok(match *expr {
        Expr::Select(condition, a, b) => match known(condition) {
            Some(condition) => known(if condition.is_zero() { b } else { a }).cloned(),
            None => known(a).filter(|&it| Some(it) == known(b)).cloned(),
        },
        Expr::Int(IntOp::And | IntOp::Mul, a, b) => either_is(a, b, Bits::ZERO),
        Expr::Int(IntOp::Or, a, b) if ty == Type::BOOL => either_is(a, b, true.into()),
        _ => None,
    })
}
