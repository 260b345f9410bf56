//! Which values a unit may compute only to leave them unused.

use cranelift_entity::{EntityRef, EntitySet};

use crate::analysis::{Implications, carried, set_of};
use crate::{Design, Expr, IntOp, OpKind, Type, Unit, Value};

/// The values that flow, perhaps through variables, to an arm of a selection or to a logical `and` or `or`.
pub(super) fn masked(design: &Design, unit: &Unit) -> EntitySet<Value> {
    let mut rules = Implications::new();
    let values = rules.facts(unit.values.len());
    let value = |id: Value| values + id.index();
    let mut variables = rustc_hash::FxHashMap::default();
    unit.body.walk(&mut |op| {
        carried(op, |to, from| rules.implies(value(to), value(from)));
        let variable = op.memory().filter(|&it| design.memories[it].shape.is_empty());
        let variable = variable.map(|it| *variables.entry(it).or_insert_with(|| rules.facts(1)));
        match (&op.kind, variable) {
            (OpKind::Load(_), Some(variable)) => rules.implies(value(op.results[0]), variable),
            (&OpKind::Store(_, stored), Some(variable)) => rules.implies(variable, value(stored)),
            (OpKind::Expr(expr), _) => {
                for operand in expr.operands() {
                    rules.implies(value(op.results[0]), value(operand));
                }
                let arms = match *expr {
                    Expr::Select(_, a, b) => [a, b],
                    Expr::Int(IntOp::And | IntOp::Or, a, b) if unit.ty(a) == Type::BOOL => [a, b],
                    _ => return,
                };
                for arm in arms {
                    rules.implies(Implications::TRUE, value(arm));
                }
            }
            _ => {}
        }
    });
    let holds = rules.solve();
    set_of(unit.values.keys().filter(|&it| holds[value(it)]))
}
