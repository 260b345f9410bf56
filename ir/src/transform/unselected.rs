//! Skips a load whose value will be left unselected, so that it is not taken for one side of a race.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::emitter::Emitter;
use crate::{Bits, Block, Design, Expr, IntOp, MemoryId, Op, OpKind, Type, Unit, Value};

/// When a value matters.
#[derive(Clone, Copy, Default, PartialEq)]
enum Need {
    #[default]
    Never,
    /// The value is needed only if this condition has this value.
    If(Value, bool),
    Always,
}

/// Puts each such load from `memories` in a branch, if the condition that selects it comes first.
pub fn skip_unselected_loads(design: &mut Design, memories: &EntitySet<MemoryId>) {
    let is_chosen = |op: &Op| matches!(&op.kind, OpKind::Load(it) if memories.contains(it.memory));
    for unit in design.units.values_mut() {
        let mut needs = SecondaryMap::new();
        find_needs(&unit.body, unit, &mut needs);
        let mut earlier = EntitySet::<Value>::new();
        unit.body.walk(&mut |op| {
            if is_chosen(op)
                && let Need::If(condition, _) = needs[op.results[0]]
                && !earlier.contains(condition)
            {
                needs[op.results[0]] = Need::Always;
            }
            earlier.extend(op.results.iter().copied());
        });
        Emitter::rewrite(unit, |op, out| {
            let need = if is_chosen(&op) { needs[op.results[0]] } else { Need::Always };
            let kind = match need {
                Need::Always => return out.ops.push(op),
                Need::Never => OpKind::Expr(Expr::Const(Bits::ZERO)),
                Need::If(condition, value) => {
                    let ty = out.unit.ty(op.results[0]);
                    let mut arms = [op.kind, OpKind::Expr(Expr::Const(Bits::ZERO))].map(|kind| {
                        let result = out.unit.new_value(ty);
                        let ops = vec![Op::new(kind, [result], op.origin)];
                        Box::new(Block { params: Vec::new(), ops, yields: vec![result] })
                    });
                    if !value {
                        arms.reverse();
                    }
                    let [then, otherwise] = arms;
                    OpKind::If { condition, then, otherwise }
                }
            };
            out.ops.push(Op::new(kind, op.results, op.origin));
        });
    }
}

/// Goes backwards, so that it meets every use of a value before its definition.
fn find_needs(block: &Block, unit: &Unit, needs: &mut SecondaryMap<Value, Need>) {
    block.yields.iter().for_each(|&value| needs[value] = Need::Always);
    for op in block.ops.iter().rev() {
        op.blocks().into_iter().for_each(|block| find_needs(block, unit, needs));
        let own = match &op.kind {
            OpKind::Expr(expr) if expr.divisor().is_none() => needs[op.results[0]],
            _ => Need::Always,
        };
        let wanted: &[Need] = match op.kind {
            _ if own == Need::Never => continue,
            OpKind::Expr(Expr::Select(by, ..)) => &[own, Need::If(by, true), Need::If(by, false)],
            OpKind::Expr(Expr::Int(op @ (IntOp::And | IntOp::Or), first, _))
                if unit.ty(first) == Type::BOOL =>
            {
                &[own, Need::If(first, op == IntOp::And)]
            }
            _ => &[],
        };
        for (index, operand) in op.operands().into_iter().enumerate() {
            let need = wanted.get(index).copied().unwrap_or(own);
            let is_alone = needs[operand] == Need::Never || needs[operand] == need;
            needs[operand] = if is_alone { need } else { Need::Always };
        }
    }
}
