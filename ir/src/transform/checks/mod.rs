//! Makes a design fault where it uses an undefined value, or gives a loop a step of the wrong sign.
//!
//! An element that was never written, a read out of range and a division by zero are undefined. As in
//! MemorySanitizer (Stepanov and Serebryany), a value that may hold such a thing has a shadow, with a
//! bit set for each of its own bits that is undefined. Copying, sending and masking it is no fault.
//! The result is an ordinary design, so every engine runs it alike.

pub use levels::{Checked, Checks, Source, SourceKind, Tolerated, Tracking};
pub use tokens::split_token;

mod guards;
mod levels;
mod masked;
mod memories;
mod propagate;
mod taint;
mod tokens;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use self::memories::Companion;
use self::taint::Taint;
use super::emitter::Emitter;
use crate::analysis::{Netlist, Ranges, maybe_uninitialised, set_of};
use crate::build::{Build, Definitions};
use crate::{
    Block, Cast, CheckKind, Design, IntOp, IntPredicate, Memory, MemoryId, Op, OpKind, Origin,
    Stream, StreamId, Type, UnitId, Usage, Value,
};

/// Existing units, memories and streams keep their numbers. Tokens may grow to carry their shadows,
/// which [`split_token`] takes off again.
/// The `earlier` sources keep their numbers too, since values that outlast a call may name them.
pub fn add_checks(
    design: &mut Design,
    netlist: &Netlist,
    checks: Checks,
    earlier: &[Source],
) -> Checked {
    let Checks { tracking, has_guards, tolerated } = checks;
    let mut policy =
        Policy { tracking, has_guards, tolerated, earlier: earlier.into(), ..Policy::default() };
    if !tolerated.uninitialised {
        policy.unwritten = maybe_uninitialised(design, netlist);
    }
    instrument(design, netlist, &policy)
}

/// Makes a fault of using or sending what is read from the local `wrong`, and of nothing else.
pub fn follow_wrong_value(design: &mut Design, wrong: MemoryId) {
    let (tracking, tolerated, unwritten) = (Tracking::Origins, Tolerated::ALL, set_of([wrong]));
    let policy = Policy { tracking, tolerated, unwritten, ..Policy::default() };
    instrument(design, &Netlist::of(design), &Policy { is_hardware_fault: true, ..policy });
}

/// Makes a division by zero give 0, and likewise a read out of range that its unit may leave unselected.
/// A program that prints the design then need not crash on them.
pub fn guard_masked(design: &mut Design) {
    let masked = design.units.values().map(|unit| masked::masked(design, unit)).collect();
    let policy = Policy { tolerated: Tolerated::ALL, only: Some(masked), ..Policy::default() };
    instrument(design, &Netlist::of(design), &policy);
}

#[derive(Default)]
struct Policy {
    tracking: Tracking,
    has_guards: bool,
    tolerated: Tolerated,
    /// The locals whose elements are undefined until they are written.
    unwritten: EntitySet<MemoryId>,
    /// The undefined value stands for a wrong one, so sending it is a use.
    is_hardware_fault: bool,
    earlier: Vec<Source>,
    /// The results of the loads to guard, if not all.
    only: Option<PrimaryMap<UnitId, EntitySet<Value>>>,
}

impl Policy {
    fn poison_type(&self, of: Type) -> Type {
        if self.tracking == Tracking::Values { Type::BOOL } else { Type::Int(of.width()) }
    }
}

#[derive(Clone, Copy)]
struct Shadow {
    /// The undefined bits, in the type that [`Policy::poison_type`] gives.
    poison: Value,
    /// Where the value became undefined, if origins are tracked.
    origin: Option<Value>,
}

struct Tracker<'a> {
    id: UnitId,
    /// The unit's values have shadows.
    is_tracked: bool,
    out: Emitter<'a>,
    /// The ranges of the unit as it was, if some operation may need a guard or a check.
    ranges: Option<Ranges>,
    memories: &'a mut PrimaryMap<MemoryId, Memory>,
    streams: &'a PrimaryMap<StreamId, Stream>,
    policy: &'a Policy,
    taint: &'a Taint,
    companions: &'a SecondaryMap<MemoryId, Companion>,
    sources: &'a mut Vec<Source>,
    /// A value without one is always defined.
    shadows: SecondaryMap<Value, Option<Shadow>>,
}

fn instrument(design: &mut Design, netlist: &Netlist, policy: &Policy) -> Checked {
    let taint = &Taint::of(design, netlist, policy);
    let companions = &memories::companions(design, policy, taint);
    let mut sources = policy.earlier.clone();
    for (id, unit) in &mut design.units {
        let is_tracked = taint.units.contains(id);
        let mut is_touched = is_tracked || policy.guards_any();
        let mut steps = guards::Steps::default();
        unit.body.walk(&mut |op| {
            is_touched |= op.memory().or(op.declares()).is_some_and(|it| companions[it].exists());
            steps.see(op, unit);
        });
        let ranges = (is_touched || steps.may_be_negative).then(|| Ranges::of(unit));
        if ranges.is_none() && id != Design::TOP {
            continue;
        }
        let mut body = std::mem::take(&mut unit.body);
        let mut tracker = Tracker {
            id,
            is_tracked,
            out: Emitter::new(unit),
            ranges,
            memories: &mut design.memories,
            streams: &design.streams,
            policy,
            taint,
            companions,
            sources: &mut sources,
            shadows: SecondaryMap::new(),
        };
        tracker.block(&mut body, 0);
        if id == Design::TOP {
            tracker.boundary(&mut body, &design.arguments, &design.results);
        }
        unit.body = body;
    }
    for id in taint.streams.iter() {
        design.streams[id].ty = tokens::widened(design.streams[id].ty, taint.origin);
    }
    Checked { sources, tracked: taint.units.clone() }
}

impl Tracker<'_> {
    /// The first `conditions` yields decide a branch; the others are handed on with their shadows.
    fn block(&mut self, block: &mut Block, conditions: usize) {
        let outer = std::mem::take(&mut self.out.ops);
        std::mem::take(&mut block.ops).into_iter().for_each(|op| self.op(op));
        self.check(&block.yields[..conditions], Usage::Branch);
        let shadows = self.send(&block.yields[conditions..]);
        block.yields.extend(shadows);
        block.ops = std::mem::replace(&mut self.out.ops, outer);
    }

    fn op(&mut self, mut op: Op) {
        self.out.origin = Origin { generated: true, ..op.origin };
        match &mut op.kind {
            OpKind::Expr(expr) => {
                self.check(expr.divisor().as_slice(), Usage::Divisor);
                self.shadows[op.results[0]] = self.propagate(expr, self.out.ty(op.results[0]));
                return self.compute(op);
            }
            &mut OpKind::Declare(memory) => self.declare_companions(memory),
            OpKind::Load(access) => {
                self.check(&access.subscripts, Usage::Address(access.memory));
                return self.read(op);
            }
            &mut OpKind::Store(ref access, value) if self.memories[access.memory].is_gauge => {
                return self.store_if_defined(access, value);
            }
            &mut OpKind::Store(ref access, value) => {
                let access = access.clone();
                self.check(&access.subscripts, Usage::Address(access.memory));
                // The author's access goes first, so that it is the one to fault.
                self.out.ops.push(op);
                return self.store_shadow(access, self.shadows[value]);
            }
            OpKind::Assert { condition, .. } => self.check(&[*condition], Usage::Branch),
            OpKind::Put { .. } => self.pack_token(&mut op),
            OpKind::Get { .. } => return self.unpack_token(op),
            OpKind::If { condition, then, otherwise } => {
                self.check(&[*condition], Usage::Branch);
                self.block(then, 0);
                self.block(otherwise, 0);
            }
            OpKind::For(it) => {
                self.check(&[it.lower, it.upper, it.step], Usage::Branch);
                self.check_step(it);
                it.initial.extend(self.send(&it.initial));
                it.body.params.extend(self.receive(&it.body.params[1..]));
                self.block(&mut it.body, 0);
            }
            OpKind::While(it) => {
                it.initial.extend(self.send(&it.initial));
                for (block, conditions) in [(&mut it.before, 1), (&mut it.after, 0)] {
                    block.params.extend(self.receive(&block.params));
                    self.block(block, conditions);
                }
            }
            _ => {}
        }
        if !op.blocks().is_empty() {
            op.results.extend(self.receive(&op.results));
        }
        self.out.ops.push(op);
    }

    fn check(&mut self, values: &[Value], usage: Usage) {
        for &value in values {
            self.fail_if_undefined(self.shadows[value], CheckKind::Use(usage));
        }
    }

    fn fail_if_undefined(&mut self, shadow: Option<Shadow>, kind: CheckKind) {
        if let Some(Shadow { poison, origin }) = shadow {
            let details = origin.unwrap_or_else(|| self.out.constant(0, Type::BOOL));
            self.out.effect(OpKind::Check { failed: poison, details, kind });
        }
    }

    /// The origin of what arises at the current operation, if origins are tracked.
    fn arises(&mut self, kind: SourceKind, subscripts: &[Value]) -> Option<Value> {
        let ty = self.taint.origin?;
        self.sources.push(Source { unit: self.id, position: self.out.origin.position, kind });
        let number = self.out.constant(self.sources.len() as i128, Type::INDEX);
        let words = subscripts.iter().fold(number, |low, &high| self.join(high, low));
        Some(self.out.resize(words, ty.width(), Cast::ExtU))
    }

    /// `known`, unless that is no origin yet.
    fn or_arises(
        &mut self,
        known: Option<Value>,
        kind: SourceKind,
        subscripts: &[Value],
    ) -> Option<Value> {
        let (known, here) = known.zip(self.arises(kind, subscripts))?;
        let is_known = self.nonzero(known);
        Some(self.out.select(is_known, known, here))
    }

    fn or_defined(&mut self, shadow: Option<Shadow>, ty: Type) -> Shadow {
        let mut zero = |ty: Type| self.out.constant(0, ty);
        shadow.unwrap_or_else(|| Shadow {
            poison: zero(self.policy.poison_type(ty)),
            origin: self.taint.origin.map(zero),
        })
    }

    fn shadow(&mut self, value: Value) -> Shadow {
        self.or_defined(self.shadows[value], self.out.ty(value))
    }

    /// The shadows of `values`, as further operands or yields.
    fn send(&mut self, values: &[Value]) -> Vec<Value> {
        let tracked = if self.is_tracked { values } else { &[] };
        tracked.iter().flat_map(|&value| self.shadow(value).values()).collect()
    }

    /// New shadows for `values`, as further parameters or results.
    fn receive(&mut self, values: &[Value]) -> Vec<Value> {
        let unit = &mut *self.out.unit;
        for &value in values.iter().filter(|_| self.is_tracked) {
            let poison = unit.new_value(self.policy.poison_type(unit.ty(value)));
            let origin = self.taint.origin.map(|ty| unit.new_value(ty));
            self.shadows[value] = Some(Shadow { poison, origin });
        }
        self.send(values)
    }

    fn nonzero(&mut self, value: Value) -> Value {
        if self.out.ty(value) == Type::BOOL {
            return value;
        }
        self.out.compare_with(IntPredicate::Ne, value, 0)
    }

    fn join(&mut self, high: Value, low: Value) -> Value {
        let low_width = self.out.ty(low).width();
        let width = self.out.ty(high).width() + low_width;
        let [high, low] = [high, low].map(|half| self.out.resize(half, width, Cast::ExtU));
        let high = self.out.with(IntOp::Shl, high, low_width.into());
        self.out.int(IntOp::Or, high, low)
    }
}

impl Shadow {
    fn values(self) -> impl Iterator<Item = Value> {
        std::iter::once(self.poison).chain(self.origin)
    }
}
