//! The functions that generated code calls, for what is too large or too rare to inline.

use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use allo_sim_ir::{Bits, Expr, FloatOp, IntOp, MathOp, Type, Value, eval};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

/// An expression to be evaluated as the interpreter does. Its operands are numbered from 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SlowPathExpr {
    pub(super) expr: Expr,
    pub(super) operands: SmallVec<[Type; 3]>,
    pub(super) result: Type,
}

/// A function that generated code calls. Each takes three words, and returns nothing.
pub(crate) type Helper = unsafe extern "C" fn(usize, usize, usize);

/// # Safety
/// `slow_path` is the address of a live [`SlowPathExpr`], and `buffer` that of `words` words which nothing else
/// uses. They hold the operands one after another, and have room for the result.
pub(super) unsafe extern "C" fn evaluate(slow_path: usize, buffer: usize, words: usize) {
    // SAFETY: as the caller promises.
    let (slow_path, buffer) = unsafe {
        let buffer =
            std::slice::from_raw_parts_mut(with_exposed_provenance_mut::<u64>(buffer), words);
        (&*with_exposed_provenance::<SlowPathExpr>(slow_path), buffer)
    };
    let mut rest = buffer.iter().copied();
    let operands: SmallVec<[Bits; 3]> = slow_path
        .operands
        .iter()
        .map(|ty| Bits::from_words(rest.by_ref().take(ty.words())))
        .collect();
    let operand = |value: Value| (&operands[value.index()], slow_path.operands[value.index()]);
    // Generated code has already faulted on a zero divisor.
    let result = eval::evaluate(&slow_path.expr, slow_path.result, operand).unwrap_or_default();
    buffer
        .iter_mut()
        .take(slow_path.result.words())
        .enumerate()
        .for_each(|(index, word)| *word = result.word(index));
}

/// The address of a C function that computes a library expression in `f64` if `double`, or else in `f32`.
pub(super) fn library(expr: &Expr, double: bool) -> Option<usize> {
    macro_rules! instance {
        ($float:ty, $definition:ident, $op:expr, $($operand:ident),*) => {{
            extern "C" fn instance($($operand: $float),*) -> $float {
                eval::$definition($op, $($operand),*)
            }
            instance as *const () as usize
        }};
    }
    macro_rules! instances {
        ($($binary:ident)*; $($unary:ident)*) => {
            match (expr, double) {
                $((Expr::Float(FloatOp::$binary, ..), false) => instance!(f32, float_op_f32, FloatOp::$binary, a, b),)*
                $((Expr::Float(FloatOp::$binary, ..), true) => instance!(f64, float_op_f64, FloatOp::$binary, a, b),)*
                $((Expr::Math(MathOp::$unary, _), false) => instance!(f32, math_f32, MathOp::$unary, a),)*
                $((Expr::Math(MathOp::$unary, _), true) => instance!(f64, math_f64, MathOp::$unary, a),)*
                _ => return None,
            }
        };
    }
    Some(instances!(
        Rem Pow Atan2;
        Cbrt Round Exp Exp2 Expm1 Log Log2 Log10 Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh
        Asinh Acosh Atanh Erf Erfc
    ))
}

/// A helper that takes the address of four words which nothing else uses: a dividend and a divisor that is
/// not zero, of 128 bits each. It leaves the result in the first two.
pub(super) fn divider(op: IntOp) -> Helper {
    macro_rules! instances {
        ($($op:ident)*) => {
            match op {
                $(IntOp::$op => {
                    unsafe extern "C" fn instance(buffer: usize, _: usize, _: usize) {
                        let buffer = with_exposed_provenance_mut::<[u128; 2]>(buffer);
                        // SAFETY: as the caller promises.
                        let [a, b] = unsafe { buffer.read_unaligned() };
                        let result = eval::int_op_128(IntOp::$op, a, b, 128);
                        // SAFETY: likewise.
                        unsafe { buffer.cast::<u128>().write_unaligned(result) }
                    }
                    instance
                })*
                _ => unreachable!("it does not divide"),
            }
        };
    }
    instances!(DivS DivU RemS RemU FloorDiv FloorMod)
}

/// # Safety
/// Both are addresses of `words` words that do not overlap, and that no other thread writes.
pub(crate) unsafe extern "C" fn copy(to: usize, from: usize, words: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        with_exposed_provenance_mut::<u64>(to)
            .copy_from_nonoverlapping(with_exposed_provenance(from), words)
    }
}

/// # Safety
/// `to` is the address of `words` words that no other thread uses.
pub(crate) unsafe extern "C" fn clear(to: usize, _: usize, words: usize) {
    // SAFETY: as the caller promises.
    unsafe { with_exposed_provenance_mut::<u64>(to).write_bytes(0, words) }
}
