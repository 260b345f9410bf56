//! Keeps a read out of range and a division by zero from stopping the engine, and checks a loop's step.

use cranelift_entity::EntitySet;

use super::{Policy, Shadow, SourceKind, Tracker};
use crate::analysis::Ranges;
use crate::build::Build;
use crate::{
    Access, Block, Cast, CheckKind, Expr, For, IntOp, IntPredicate, Memory, Op, OpKind, Type, Unit,
    Value,
};

/// What is done about an operation that may have no value. Unless it is guarded, the engine stops there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Guard {
    None,
    /// An operation that would fault gives 0.
    Zero,
    /// An operation that would fault gives an undefined value.
    Undefined,
}

/// Tells from constants alone whether a unit has a loop whose step must be looked at.
#[derive(Default)]
pub(super) struct Steps {
    natural: EntitySet<Value>,
    pub(super) may_be_negative: bool,
}

impl Steps {
    /// Takes the unit's operations in program order.
    pub(super) fn see(&mut self, op: &Op, unit: &Unit) {
        let is_natural = match &op.kind {
            OpKind::Expr(Expr::Const(bits)) => {
                bits.to_i128(unit.ty(op.results[0]).width()).is_some_and(|it| it >= 0)
            }
            OpKind::Expr(Expr::Cast(Cast::ExtS, value)) => self.natural.contains(*value),
            OpKind::For(it) => return self.may_be_negative |= !self.natural.contains(it.step),
            _ => false,
        };
        self.natural.extend(is_natural.then(|| op.results[0]));
    }
}

impl Policy {
    /// Whether anything is guarded even at the lowest level of tracking.
    pub(super) fn guards_any(&self) -> bool {
        self.tolerated.out_of_bounds || self.tolerated.division_by_zero
    }

    pub(super) fn guard_of_expr(&self, expr: &Expr, ranges: &Ranges) -> Guard {
        match expr.divisor().is_some_and(|divisor| !ranges.is_nonzero(divisor)) {
            true => self.guard(self.tolerated.division_by_zero),
            false => Guard::None,
        }
    }

    pub(super) fn guard_of_read(&self, access: &Access, memory: &Memory, ranges: &Ranges) -> Guard {
        if ranges.is_inside(access, memory) {
            Guard::None
        } else if self.keeps_dimensions(access, memory) && self.has_guards {
            Guard::Undefined
        } else {
            self.guard(self.tolerated.out_of_bounds)
        }
    }

    /// Whether a read that is inside the array can still be undefined, for being past a dimension.
    fn keeps_dimensions(&self, access: &Access, memory: &Memory) -> bool {
        access.subscripts.len() > 1 && !self.tolerated.allows_past_dimension(memory)
    }

    fn guard(&self, is_tolerated: bool) -> Guard {
        match (is_tolerated, self.has_guards) {
            // The design that a wrong value is followed in has its guards already.
            _ if self.is_hardware_fault => Guard::None,
            (true, _) => Guard::Zero,
            (false, false) => Guard::None,
            (false, true) => Guard::Undefined,
        }
    }
}

impl Tracker<'_> {
    /// Emits an expression, whose shadow has been worked out from those of its operands.
    pub(super) fn compute(&mut self, mut op: Op) {
        let (OpKind::Expr(expr), result) = (&mut op.kind, op.results[0]) else {
            unreachable!("only expressions come here")
        };
        let guard_of = |ranges| self.policy.guard_of_expr(expr, ranges);
        let guard = self.ranges.as_ref().map_or(Guard::None, guard_of);
        let (kind, dividend, divisor) = match *expr {
            Expr::Int(kind, dividend, divisor) if guard != Guard::None => (kind, dividend, divisor),
            _ => return self.out.ops.push(op),
        };
        let ty = self.out.unit.ty(result);
        let (zero, one) = (self.out.constant(0, ty), self.out.constant(1, ty));
        let (has_value, safe) = (self.nonzero(divisor), self.out.int(IntOp::MaxU, divisor, one));
        *expr = Expr::Select(has_value, self.out.int(kind, dividend, safe), zero);
        self.out.ops.push(op);
        if guard == Guard::Undefined {
            self.undefine_unless(has_value, result, SourceKind::Division, &[]);
        }
    }

    /// Makes `value` undefined, as a source of this `kind`, where `has_value` is false.
    fn undefine_unless(&mut self, has_value: Value, value: Value, kind: SourceKind, at: &[Value]) {
        let before = self.shadow(value);
        let ones = self.out.constant(-1, self.out.unit.ty(before.poison));
        let origins = before.origin.zip(self.arises(kind, at));
        self.shadows[value] = Some(Shadow {
            poison: self.out.select(has_value, before.poison, ones),
            origin: origins.map(|(before, here)| self.out.select(has_value, before, here)),
        });
    }

    /// Emits a load, and that of its shadow.
    pub(super) fn read(&mut self, op: Op) {
        let (OpKind::Load(access), result) = (op.kind.clone(), op.results[0]) else {
            unreachable!("only loads come here")
        };
        let memory = &self.memories[access.memory];
        let guard =
            self.ranges_to_guard(result).map(|it| self.policy.guard_of_read(&access, memory, it));
        let Some(guard @ (Guard::Zero | Guard::Undefined)) = guard else {
            self.out.ops.push(op);
            return self.shadows[result] = self.load_shadow(access);
        };
        let is_strict = guard == Guard::Undefined && self.policy.keeps_dimensions(&access, memory);
        let (ty, size) = (self.out.unit.ty(result), memory.elements() as i128);
        let address = self.address(&access);
        let condition = self.out.compare_with(IntPredicate::Ult, address, size);
        let has_shadow =
            guard == Guard::Undefined || self.is_tracked && self.companions[access.memory].exists();
        let kind = SourceKind::Outside(access.memory, access.subscripts.len());
        let then = self.arm(|this| {
            // Past a dimension it keeps the value at its address, in case that is allowed later.
            let flat = Access { subscripts: [address][..].into(), ..access.clone() };
            let made = if is_strict { flat } else { access.clone() };
            let value = this.out.unit.values.push(this.out.unit.values[result]);
            this.out.ops.push(Op::new(OpKind::Load(made.clone()), [value], op.origin));
            this.shadows[value] = this.load_shadow(made);
            if is_strict {
                let is_inside = this.is_inside(&access);
                this.undefine_unless(is_inside, value, kind, &access.subscripts);
            }
            (value, has_shadow)
        });
        let otherwise = self.arm(|this| {
            let value = this.out.constant(0, ty);
            if guard == Guard::Undefined && !this.policy.tolerated.out_of_bounds {
                this.undefine_unless(condition, value, kind, &access.subscripts);
            }
            (value, has_shadow)
        });
        let shadows = if has_shadow { self.receive(&[result]) } else { Vec::new() };
        let results = std::iter::once(result).chain(shadows);
        let branch = Op::new(OpKind::If { condition, then, otherwise }, results, self.out.origin);
        self.out.ops.push(branch);
    }

    /// A loop only counts upwards, so it would skip the iterations that a negative step asks for.
    pub(super) fn check_step(&mut self, it: &For) {
        let Some(ranges) = &self.ranges else { return };
        if self.policy.tolerated.backward_step || ranges.is_natural(it.step) {
            return;
        }
        let zero = self.out.constant(0, Type::INDEX);
        let [is_negative, has_range] = [(it.step, zero), (it.upper, it.lower)]
            .map(|(a, b)| self.out.compare(IntPredicate::Slt, a, b));
        let failed = self.out.int(IntOp::And, is_negative, has_range);
        self.out.effect(OpKind::Check { failed, details: it.step, kind: CheckKind::BackwardStep });
    }

    /// Nothing if the load that gives `result` is to stay as it is.
    fn ranges_to_guard(&self, result: Value) -> Option<&Ranges> {
        let is_wanted = self.policy.only.as_ref().is_none_or(|only| only[self.id].contains(result));
        self.ranges.as_ref().filter(|_| is_wanted)
    }

    /// A block that yields the value which `fill` gives, and its shadow if `fill` says so.
    fn arm(&mut self, fill: impl FnOnce(&mut Self) -> (Value, bool)) -> Box<Block> {
        let outer = std::mem::take(&mut self.out.ops);
        let (value, has_shadow) = fill(self);
        let shadows = if has_shadow { self.send(&[value]) } else { Vec::new() };
        let yields = std::iter::once(value).chain(shadows).collect();
        let ops = std::mem::replace(&mut self.out.ops, outer);
        Box::new(Block { params: Vec::new(), ops, yields })
    }

    /// Whether each subscript is within its dimension.
    fn is_inside(&mut self, access: &Access) -> Value {
        let extents = self.memories[access.memory].extents(access.subscripts.len());
        let mut all = self.out.constant(1, Type::BOOL);
        for (&subscript, extent) in access.subscripts.iter().zip(extents) {
            let is_below = self.out.compare_with(IntPredicate::Ult, subscript, extent as i128);
            all = self.out.int(IntOp::And, all, is_below);
        }
        all
    }

    /// The row-major address.
    fn address(&mut self, access: &Access) -> Value {
        let extents = self.memories[access.memory].extents(access.subscripts.len());
        let mut address = self.out.constant(0, Type::INDEX);
        for (&subscript, &extent) in access.subscripts.iter().zip(&extents) {
            let extent = self.out.constant(extent as i128, Type::INDEX);
            address = self.out.multiply_add(address, extent, subscript);
        }
        address
    }
}
