//! Constant folding, a few identities, and reuse of an expression that was already computed.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::{Bits, Block, Cast, Expr, IntOp, OpKind, Type, Unit, Value, ValueInfo, eval};

pub(super) fn run(unit: &mut Unit) {
    let (definitions, replacements, available) = Default::default();
    Simplifier { values: &unit.values, definitions, replacements, available }.block(&mut unit.body);
}

struct Simplifier<'a> {
    values: &'a PrimaryMap<Value, ValueInfo>,
    definitions: SecondaryMap<Value, Option<Expr>>,
    replacements: SecondaryMap<Value, Option<Value>>,
    /// The expressions whose values are in scope.
    available: FxHashMap<(Expr, Type), Value>,
}

impl Simplifier<'_> {
    fn block(&mut self, block: &mut Block) {
        let mut own = Vec::new();
        block.ops.retain_mut(|op| {
            op.operands_mut().into_iter().for_each(|value| self.replace(value));
            op.blocks_mut().into_iter().for_each(|block| self.block(block));
            let OpKind::Expr(expr) = &mut op.kind else { return true };
            let result = op.results[0];
            let ty = self.values[result].ty;
            let same = self.reduce(expr, ty);
            let key = (expr.clone(), ty);
            if let Some(same) = same.or_else(|| self.available.get(&key).copied()) {
                self.replacements[result] = Some(same);
                return false;
            }
            self.definitions[result] = Some(expr.clone());
            self.available.insert(key.clone(), result);
            own.push(key);
            true
        });
        block.yields.iter_mut().for_each(|value| self.replace(value));
        for key in &own {
            self.available.remove(key);
        }
    }

    fn replace(&self, value: &mut Value) {
        *value = self.replacements[*value].unwrap_or(*value);
    }

    fn constant(&self, value: Value) -> Option<&Bits> {
        match &self.definitions[value] {
            Some(Expr::Const(bits)) => Some(bits),
            _ => None,
        }
    }

    /// Makes `expr` simpler, or returns a value that it always equals.
    fn reduce(&self, expr: &mut Expr, ty: Type) -> Option<Value> {
        if expr.operands().iter().all(|&operand| self.constant(operand).is_some()) {
            let operand =
                |value: Value| (self.constant(value).unwrap_or(&Bits::ZERO), self.values[value].ty);
            *expr = Expr::Const(eval::evaluate(expr, ty, operand).ok()?);
            return None;
        }
        let is = |value: Value, number: u128| {
            self.constant(value).and_then(Bits::to_u128) == Some(number)
        };
        use IntOp::{Add, And, Mul, Or, Shl, ShrS, ShrU, Sub, Xor};
        match *expr {
            Expr::Int(Add | Sub | Or | Xor | Shl | ShrS | ShrU, a, b) if is(b, 0) => Some(a),
            Expr::Int(Add | Or | Xor, a, b) if is(a, 0) => Some(b),
            Expr::Int(Mul | And, a, b) => [a, b].into_iter().find(|&operand| is(operand, 0)),
            Expr::Select(condition, a, b) if a == b || is(condition, 1) => Some(a),
            Expr::Select(condition, _, b) if is(condition, 0) => Some(b),
            Expr::Cast(outer @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), middle) => {
                let Some(Expr::Cast(inner @ (Cast::Trunc | Cast::ExtS | Cast::ExtU), source)) =
                    self.definitions[middle]
                else {
                    return None;
                };
                let merges = outer == Cast::Trunc || outer == inner || inner == Cast::ExtU;
                match ty.width().cmp(&self.values[source].ty.width()) {
                    _ if !merges => {}
                    std::cmp::Ordering::Equal => return Some(source),
                    std::cmp::Ordering::Less => *expr = Expr::Cast(Cast::Trunc, source),
                    std::cmp::Ordering::Greater => *expr = Expr::Cast(inner, source),
                }
                None
            }
            _ => None,
        }
    }
}
