//! Each expression as an operation of `arith` or `math`.

use allo_sim_ir::{Cast, Expr, IntOp, Type, Value};

use super::Reader;
use super::function::{Printer, Spelling};
use super::spell::Attributes;
use crate::syntax::{FLOAT_PREDICATES, Opcode, ScalarOp};

impl Printer<'_> {
    /// `expr` is not a constant.
    pub(super) fn expr(&mut self, result: Value, expr: &Expr, marks: Attributes) -> String {
        let operands = expr.operands();
        let (from, to) = (self.unit.ty(operands[0]), self.unit.ty(result));
        let on_indices = operands.iter().any(|&operand| self.is_index(operand));
        let named = |scalar| {
            Opcode::Scalar(scalar).name().expect("each core operation is in the table").to_string()
        };
        let shown = |ty: Type, index| if index { "index".into() } else { ty.to_string() };
        // The operation, whether it takes indices and gives one, and the types after its colon.
        let (name, takes, gives, types) = match *expr {
            Expr::Int(IntOp::FloorMod, a, b) => return self.modulo(result, a, b, marks),
            Expr::Int(int, ..) => {
                (named(ScalarOp::Int(int)), on_indices, on_indices, shown(to, on_indices))
            }
            Expr::Float(float, ..) => (named(ScalarOp::Float(float)), false, false, to.to_string()),
            Expr::Math(math, _) => (named(ScalarOp::Math(math)), false, false, to.to_string()),
            Expr::Fma(..) => (named(ScalarOp::Fma), false, false, to.to_string()),
            Expr::Select(..) => (named(ScalarOp::Select), false, false, to.to_string()),
            Expr::Compare(predicate, ..) => {
                (format!("arith.cmpi {predicate},"), on_indices, false, shown(from, on_indices))
            }
            Expr::CompareFloat(predicate, ..) => {
                let named = FLOAT_PREDICATES.iter().find(|it| it.1 == predicate);
                let name = named.expect("the table is complete").0;
                (format!("arith.cmpf {name},"), false, false, from.to_string())
            }
            Expr::Cast(Cast::Trunc, _) if on_indices => {
                ("arith.index_cast".into(), true, false, format!("index to {to}"))
            }
            Expr::Cast(kind, value) => {
                let name = match kind {
                    Cast::FloatToFloat if from.width() == to.width() => {
                        // MLIR cannot go straight from one 16-bit format to the other.
                        let narrow = self.operand(value, false);
                        let wide = self.temporary(format!(
                            "arith.extf {narrow} {{generated}} : {from} to f32"
                        ));
                        return format!(
                            "{} = arith.truncf {wide}{marks} : f32 to {to}",
                            self.define(result, false)
                        );
                    }
                    Cast::FloatToFloat if from.width() > to.width() => "arith.truncf".into(),
                    Cast::FloatToInt if self.unit.values[result].unsigned => "arith.fptoui".into(),
                    _ => named(ScalarOp::Cast(kind)),
                };
                (name, false, false, format!("{from} to {to}"))
            }
            Expr::Const(_) => unreachable!("a constant has no operand"),
        };
        let (inputs, operands) = (self.types(&operands), self.operands(&operands, takes));
        if self.reader == Reader::Circt && name.starts_with("math.") {
            let result = self.define(result, false);
            return format!("{result} = \"{name}\"({operands}){marks} : ({inputs}) -> {to}");
        }
        format!("{} = {name} {operands}{marks} : {types}", self.define(result, gives))
    }

    /// `arith` has no remainder that rounds down.
    fn modulo(&mut self, result: Value, a: Value, b: Value, marks: Attributes) -> String {
        let ty = self.unit.ty(result);
        if let (Type::INDEX, Spelling::Constant(bits)) = (ty, &self.values[b])
            && let Some(divisor @ 1..) = bits.to_i128(64)
        {
            let (a, quotient) = (self.operand(a, true), self.fresh());
            let remainder = self.define(result, true);
            return format!(
                "{quotient}, {remainder} = affine.delinearize_index {a} into ({divisor}){marks} : index, index"
            );
        }
        let (a, b) = (self.operand(a, false), self.operand(b, false));
        let quotient = self.temporary(format!("arith.floordivsi {a}, {b} {{generated}} : {ty}"));
        let multiple = self.temporary(format!("arith.muli {quotient}, {b} {{generated}} : {ty}"));
        format!("{} = arith.subi {a}, {multiple}{marks} : {ty}", self.define(result, false))
    }
}
