//! Proves that a unit never uses the unwritten elements of its own small arrays, although it may read
//! them, as a line buffer does while it fills.
//!
//! The unit is interpreted with no inputs: each value is a known constant, defined, or perhaps undefined.
//! A loop is followed only until all that it can read is defined, so the work is that of the warm-up and
//! not of the whole run. Any step gives `None` if the proof fails.

mod loops;
mod store;

use std::rc::Rc;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use self::loops::Inputs;
use self::store::{Fact, Store};
use crate::analysis::Netlist;
use crate::{
    Access, Bits, Block, Design, Expr, IntOp, MemoryId, Op, OpKind, Token, Type, Unit, UnitId,
    Value, eval,
};

/// The largest array that is followed.
const MOST_ELEMENTS: usize = 1 << 14;
/// The most operations that are interpreted for one design.
const MOST_STEPS: usize = 1 << 21;
/// A unit is given up after this many in which no element of a source has become defined.
const MOST_IDLE_STEPS: usize = 1 << 14;

/// Takes out of `unwritten` the memories that it is proved of.
pub(super) fn acquit(design: &Design, netlist: &Netlist, unwritten: &mut EntitySet<MemoryId>) {
    let mut steps_left = MOST_STEPS;
    for (id, unit) in &design.units {
        if !netlist.units[id].memories.iter().any(|&memory| unwritten.contains(memory)) {
            continue;
        }
        let (values, store, sources, loops) = Default::default();
        let mut follower =
            Follower { design, unit, values, store, sources, loops, steps_left, idle_steps: 0 };
        follower.choose(id, netlist, unwritten);
        if !follower.sources.is_empty() && follower.prove().is_some() {
            follower.sources.iter().for_each(|memory| _ = unwritten.remove(memory));
        }
        steps_left = follower.steps_left;
    }
}

struct Follower<'a> {
    design: &'a Design,
    unit: &'a Unit,
    values: SecondaryMap<Value, Fact>,
    store: Store,
    /// The memories that start undefined.
    sources: EntitySet<MemoryId>,
    loops: FxHashMap<*const Op, Rc<Inputs>>,
    steps_left: usize,
    idle_steps: usize,
}

impl<'a> Follower<'a> {
    /// Follows the small memories that this unit declares and no other touches.
    fn choose(&mut self, id: UnitId, netlist: &Netlist, unwritten: &EntitySet<MemoryId>) {
        self.unit.body.walk(&mut |op| {
            let Some(memory) = op.declares() else { return };
            let elements = self.design.memories[memory].elements();
            if netlist.memories[memory].users == [id] && (1..=MOST_ELEMENTS).contains(&elements) {
                self.store.follow(memory, elements);
                self.steps_left = self.steps_left.saturating_sub(elements / 16);
                self.sources.extend(unwritten.contains(memory).then_some(memory));
            }
        });
    }

    fn prove(&mut self) -> Option<()> {
        self.block(&self.unit.body, Vec::new())?;
        self.design.results.iter().all(|port| self.store.undefined(port.memory) == 0).then_some(())
    }

    /// Follows `block`, and returns what it yields.
    fn block(&mut self, block: &'a Block, arguments: Vec<Fact>) -> Option<Vec<Fact>> {
        self.step()?;
        self.assign(&block.params, arguments);
        block.ops.iter().try_for_each(|op| self.op(op))?;
        Some(self.facts(&block.yields))
    }

    fn op(&mut self, op: &'a Op) -> Option<()> {
        self.step()?;
        match &op.kind {
            OpKind::Expr(expr) => self.values[op.results[0]] = self.expr(expr, op.results[0])?,
            OpKind::Load(access) => self.values[op.results[0]] = self.load(access)?,
            OpKind::Store(access, value) => self.store(access, self.values[*value].clone())?,
            &OpKind::Declare(memory) if self.sources.contains(memory) => {
                self.fill(memory, Fact::Undefined)?
            }
            &OpKind::Declare(memory) | &OpKind::Get { into: Some(memory), .. } => {
                self.fill(memory, Fact::Defined)?
            }
            &OpKind::Put { token: Token::Block(memory), .. } => {
                (self.store.undefined(memory) == 0).then_some(())?
            }
            OpKind::If { condition, then, otherwise } => {
                let results = match self.used(*condition)? {
                    Some(is_true) => {
                        self.block(if is_true.is_zero() { otherwise } else { then }, Vec::new())?
                    }
                    None => self.either(then, otherwise)?,
                };
                self.assign(&op.results, results);
            }
            OpKind::For(it) => {
                self.count(op, it).map(|results| self.assign(&op.results, results))?
            }
            OpKind::While(it) => {
                self.repeat(op, it).map(|results| self.assign(&op.results, results))?
            }
            OpKind::Print(_) => {}
            _ => op.operands().into_iter().try_for_each(|it| self.used(it).map(|_| ()))?,
        }
        Some(())
    }

    fn either(&mut self, then: &'a Block, otherwise: &'a Block) -> Option<Vec<Fact>> {
        let mark = self.store.mark();
        let first = self.block(then, Vec::new())?;
        let changes = self.store.undo(&mark);
        let second = self.block(otherwise, Vec::new())?;
        self.store.merge(mark, changes);
        Some(first.iter().zip(&second).map(|(a, b)| a.join(b)).collect())
    }

    fn expr(&self, expr: &Expr, result: Value) -> Option<Fact> {
        expr.divisor().map_or(Some(None), |divisor| self.used(divisor))?;
        let (ty, operands) = (self.unit.ty(result), expr.operands());
        let known = |value: Value| match &self.values[value] {
            Fact::Known(bits) => Some(bits),
            _ => None,
        };
        let has = |bits: Bits| operands.iter().any(|&it| known(it) == Some(&bits)).then_some(bits);
        let decided = match *expr {
            Expr::Select(condition, a, b) if let Some(is_true) = known(condition) => {
                return Some(self.values[if is_true.is_zero() { b } else { a }].clone());
            }
            Expr::Int(IntOp::And | IntOp::Mul, ..) => has(Bits::ZERO),
            Expr::Int(IntOp::Or, ..) if ty == Type::BOOL => has(true.into()),
            _ => None,
        };
        Some(if let Some(bits) = decided {
            Fact::Known(bits)
        } else if operands.iter().any(|&it| self.values[it] == Fact::Undefined) {
            Fact::Undefined
        } else if operands.iter().all(|&it| known(it).is_some()) {
            let operand = |it: Value| (known(it).unwrap_or(&Bits::ZERO), self.unit.ty(it));
            eval::evaluate(expr, ty, operand).map_or(Fact::Defined, Fact::Known)
        } else {
            Fact::Defined
        })
    }

    fn load(&self, access: &Access) -> Option<Fact> {
        Some(match self.address(access)? {
            Some(address) => self.store.get((access.memory, address)),
            None if self.store.undefined(access.memory) == 0 => Fact::Defined,
            None => Fact::Undefined,
        })
    }

    fn store(&mut self, access: &Access, fact: Fact) -> Option<()> {
        let memory = access.memory;
        let is_variable = self.store.len(memory) == 1;
        let Some(address) = self.address(access)?.or(is_variable.then_some(0)) else {
            return (fact != Fact::Undefined).then_some(());
        };
        let before = self.store.undefined(memory);
        // Only variables keep constants, so that a store to an unknown element invalidates none.
        let fact = if is_variable { fact } else { fact.join(&Fact::Defined) };
        self.store.set((memory, address), fact);
        if self.store.undefined(memory) < before && self.sources.contains(memory) && !is_variable {
            self.idle_steps = 0;
        }
        Some(())
    }

    fn fill(&mut self, memory: MemoryId, fact: Fact) -> Option<()> {
        let elements = self.store.len(memory);
        if elements == 1 || fact == Fact::Undefined || self.store.undefined(memory) > 0 {
            self.steps_left = self.steps_left.checked_sub(elements)?;
            (0..elements).for_each(|address| self.store.set((memory, address), fact.clone()));
        }
        Some(())
    }

    /// The row-major address, if it is known and inside a memory that is followed.
    fn address(&self, access: &Access) -> Option<Option<usize>> {
        let extents = self.design.memories[access.memory].extents(access.subscripts.len());
        let mut address = Some(0u64);
        for (&subscript, extent) in access.subscripts.iter().zip(extents) {
            address = address.zip(self.used(subscript)?).map(|(rows, subscript)| {
                rows.wrapping_mul(extent as u64).wrapping_add(subscript.word(0))
            });
        }
        Some(address.map(|it| it as usize).filter(|&it| it < self.store.len(access.memory)))
    }

    /// Fails if `value` may be undefined, and gives it if it is known.
    fn used(&self, value: Value) -> Option<Option<Bits>> {
        match &self.values[value] {
            Fact::Known(bits) => Some(Some(bits.clone())),
            Fact::Defined => Some(None),
            Fact::Undefined => None,
        }
    }

    fn facts(&self, values: &[Value]) -> Vec<Fact> {
        values.iter().map(|&value| self.values[value].clone()).collect()
    }

    fn assign(&mut self, values: &[Value], facts: Vec<Fact>) {
        values.iter().zip(facts).for_each(|(&value, fact)| self.values[value] = fact);
    }

    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        self.idle_steps += 1;
        (self.idle_steps <= MOST_IDLE_STEPS).then_some(())
    }
}
