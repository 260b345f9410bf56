//! Evaluation where some operands are not known, for the proofs that a poller stands still.

use allo_sim_ir::eval::{DivisionByZero, evaluate};
use allo_sim_ir::{Bits, Expr, IntOp, Type, Value};

/// `None` may be anything.
pub(crate) type Known = Option<Bits>;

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
