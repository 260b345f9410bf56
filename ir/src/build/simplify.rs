//! Constant folding through [`eval`], and the algebraic identities.
//!
//! An identity holds for every value of the operands, and never removes a division by zero. It may
//! drop an operand, so it hides an undefined one unless the checks for those were added first.

use std::cmp::Ordering;

use super::Definitions;
use crate::{Bits, Cast, Expr, IntOp, IntPredicate, Type, Value, eval};

/// What an expression always equals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Simpler {
    Value(Value),
    /// An expression of the same type, which may simplify further.
    Expr(Expr),
}

/// The value of a well-typed `expr` whose operands are all constants, unless it divides by zero.
pub fn fold(expr: &Expr, ty: Type, known: &(impl Definitions + ?Sized)) -> Option<Bits> {
    if expr.operands().iter().any(|&operand| known.bits(operand).is_none()) {
        return None;
    }
    let operand = |value| (known.bits(value).expect("just checked"), known.ty(value));
    eval::evaluate(expr, ty, operand).ok()
}

/// Something simpler than the well-typed `expr`, if [`fold`] or an identity gives one.
pub fn simplify(expr: &Expr, ty: Type, known: &(impl Definitions + ?Sized)) -> Option<Simpler> {
    match *expr {
        Expr::Const(_) => None,
        _ if let Some(bits) = fold(expr, ty, known) => Some(constant(bits)),
        Expr::Int(op, a, b) => arithmetic(op, a, b, known),
        Expr::Compare(predicate, a, b) => comparison(predicate, a, b, known),
        Expr::Select(condition, a, b) if a == b || known.is(condition, 1) => {
            Some(Simpler::Value(a))
        }
        Expr::Select(condition, _, b) if known.is(condition, 0) => Some(Simpler::Value(b)),
        Expr::Cast(outer, middle) => merged_casts(outer, middle, ty, known),
        _ => None,
    }
}

fn constant(bits: Bits) -> Simpler {
    Simpler::Expr(Expr::Const(bits))
}

fn arithmetic(
    op: IntOp,
    a: Value,
    b: Value,
    known: &(impl Definitions + ?Sized),
) -> Option<Simpler> {
    use IntOp::*;
    let commutes = matches!(op, Add | Mul | And | Or | Xor);
    let (a, b) = if commutes && known.bits(a).is_some() { (b, a) } else { (a, b) };
    let Some(number) = known.bits(b) else {
        return match op {
            And | Or if a == b => Some(Simpler::Value(a)),
            Sub | Xor if a == b => Some(constant(Bits::ZERO)),
            _ => None,
        };
    };
    Some(Simpler::Value(match op {
        Add | Sub | Or | Xor | Shl | ShrS | ShrU if number.is_zero() => a,
        Mul | And if number.is_zero() => b,
        Mul | DivS | DivU | FloorDiv if known.is(b, 1) => a,
        And if known.is(b, -1) => a,
        Or if known.is(b, -1) => b,
        Xor if known.is(b, -1) => known.complement_of(a)?,
        Shl | ShrU if number.to_u128().is_none_or(|by| by >= known.width(a).into()) => {
            return Some(constant(Bits::ZERO));
        }
        _ => return None,
    }))
}

/// No unsigned number is below zero, or above all ones.
fn comparison(
    predicate: IntPredicate,
    a: Value,
    b: Value,
    known: &(impl Definitions + ?Sized),
) -> Option<Simpler> {
    use IntPredicate::{Uge, Ugt, Ule, Ult};
    let holds = match predicate {
        Ult | Uge if known.is(b, 0) || known.is(a, -1) => predicate == Uge,
        Ugt | Ule if known.is(a, 0) || known.is(b, -1) => predicate == Ule,
        _ => return None,
    };
    Some(constant(holds.into()))
}

/// Two changes of an integer's width, as one or as none.
fn merged_casts(
    outer: Cast,
    middle: Value,
    ty: Type,
    known: &(impl Definitions + ?Sized),
) -> Option<Simpler> {
    use Cast::{ExtS, ExtU, Trunc};
    let Expr::Cast(inner, source) = *known.definition(middle)? else { return None };
    if !matches!((outer, inner), (Trunc, Trunc | ExtS | ExtU) | (ExtS, ExtS) | (ExtS | ExtU, ExtU))
    {
        return None;
    }
    Some(match ty.width().cmp(&known.width(source)) {
        Ordering::Equal => Simpler::Value(source),
        Ordering::Less => Simpler::Expr(Expr::Cast(Trunc, source)),
        Ordering::Greater => Simpler::Expr(Expr::Cast(inner, source)),
    })
}

#[cfg(test)]
mod tests {
    use cranelift_entity::PrimaryMap;

    use super::*;

    /// The first value is an input. Each other one is an expression.
    struct Values(PrimaryMap<Value, (Option<Expr>, Type)>);

    impl Definitions for Values {
        fn ty(&self, value: Value) -> Type {
            self.0[value].1
        }

        fn definition(&self, value: Value) -> Option<&Expr> {
            self.0[value].0.as_ref()
        }
    }

    impl Values {
        fn evaluate(&self, expr: &Expr, ty: Type, input: u64) -> Option<Bits> {
            let mut all = PrimaryMap::<Value, Bits>::new();
            for (definition, ty) in self.0.values() {
                let of = |expr| eval::evaluate(expr, *ty, |it| (&all[it], self.ty(it))).unwrap();
                all.push(definition.as_ref().map_or(input.into(), of));
            }
            eval::evaluate(expr, ty, |it| (&all[it], self.ty(it))).ok()
        }
    }

    #[test]
    fn every_simplification_of_small_integers_keeps_the_value_and_the_fault() {
        use {IntOp::*, IntPredicate::*};
        let ops = [
            Add, Sub, Mul, DivS, DivU, RemS, RemU, FloorDiv, FloorMod, And, Or, Xor, Shl, ShrS,
            ShrU, MinS, MinU, MaxS, MaxU,
        ];
        let predicates = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];
        let mut identities = 0;
        for width in 1..=3 {
            let (ty, mut values) = (Type::Int(width), Values(PrimaryMap::new()));
            let input = values.0.push((None, ty));
            let mut ones = input;
            for number in 0..1u64 << width {
                ones = values.0.push((Some(Expr::Const(number.into())), ty));
            }
            values.0.push((Some(Expr::Int(Xor, input, ones)), ty));
            let operands: Vec<Value> = values.0.keys().collect();
            let mut cases = Vec::new();
            for (&a, &b) in operands.iter().flat_map(|a| operands.iter().map(move |b| (a, b))) {
                cases.extend(ops.map(|op| (Expr::Int(op, a, b), ty)));
                cases.extend(predicates.map(|it| (Expr::Compare(it, a, b), Type::BOOL)));
                if width == 1 {
                    cases.extend(operands.iter().map(|&it| (Expr::Select(it, a, b), ty)));
                }
            }
            let resizings = |value, from: u32| {
                (1..=5).flat_map(move |to: u32| {
                    let kinds: &[Cast] = match to.cmp(&from) {
                        Ordering::Less => &[Cast::Trunc],
                        Ordering::Equal => &[],
                        Ordering::Greater => &[Cast::ExtS, Cast::ExtU],
                    };
                    kinds.iter().map(move |&kind| (Expr::Cast(kind, value), Type::Int(to)))
                })
            };
            for (first, ty) in resizings(input, width) {
                cases.extend(resizings(values.0.push((Some(first), ty)), ty.width()));
            }
            for (expr, ty) in cases {
                let simpler = match simplify(&expr, ty, &values) {
                    Some(Simpler::Value(same)) => Expr::Int(Or, same, same),
                    Some(Simpler::Expr(simpler)) => simpler,
                    None => continue,
                };
                identities += usize::from(fold(&expr, ty, &values).is_none());
                assert!(crate::is_well_typed(&simpler, ty, |it| values.ty(it)), "{expr:?}");
                for input in 0..1 << width {
                    let [found, wanted] =
                        [&simpler, &expr].map(|it| values.evaluate(it, ty, input));
                    assert_eq!(found, wanted, "{expr:?} in {ty}, with the input {input}");
                }
            }
        }
        assert!(identities > 200, "{identities}");
    }
}
