//! The pass that simplifies each expression, and reuses one that was already computed.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::substitute;
use crate::build::{Definitions, Simpler, simplify};
use crate::{Block, Expr, OpKind, Type, Unit, Value, ValueInfo};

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
            substitute(op.operands_mut(), &self.replacements);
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
        substitute(&mut block.yields, &self.replacements);
        for key in &own {
            self.available.remove(key);
        }
    }

    /// Makes `expr` simpler, or returns a value that it always equals.
    fn reduce(&self, expr: &mut Expr, ty: Type) -> Option<Value> {
        loop {
            match simplify(expr, ty, self)? {
                Simpler::Value(same) => return Some(same),
                Simpler::Expr(simpler) => *expr = simpler,
            }
        }
    }
}

impl Definitions for Simplifier<'_> {
    fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        self.definitions[value].as_ref()
    }
}
