//! What the fast and the timed engine share to generate machine code: the translation of expressions to
//! Cranelift, the helpers that generated code calls, and the compiler. It knows nothing of units, streams
//! or cycles.
//!
//! Generated code omits each bounds check that a type or `ir::analysis::Ranges` proves needless. Its memory
//! safety therefore rests on that analysis, on the design being well formed, and on no register or element
//! having a bit above its type's width.

pub(crate) use arithmetic::{Helpers, Operand, translate};
pub(crate) use float::float_tests;
pub(crate) use int::{condition, plain};
pub(crate) use machine_code::{Jit, MachineCode};
pub(crate) use registers::{Limbs, Registers, TRUSTED, offset, register};

mod arithmetic;
mod float;
mod half;
mod int;
#[allow(unsafe_code)]
mod machine_code;
mod registers;
#[allow(unsafe_code)]
pub(crate) mod runtime;
mod wide;
