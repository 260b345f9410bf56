//! Executes one unit on symbols.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Roles;
use super::terms::{Symbol, Terms};
use crate::build::{Build, Definitions};
use crate::{
    Access, Bits, Block, Design, MemoryId, Op, OpKind, Storage, StreamId, Type, Unit, UnitId, Value,
};

/// The most terms, which take about 64 bytes each.
const MOST_TERMS: usize = 1 << 21;
/// The type of a term that stands for a history or a whole array, and for no number.
pub(super) const OPAQUE: Type = Type::BOOL;

/// A part of a unit's state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Slot {
    /// Every stream operation and effect so far, in order.
    Order,
    /// The checks, the prints, the starts of units and the accesses to shared memories so far.
    Effects,
    /// The operations on one stream so far.
    Stream(StreamId),
    Whole(MemoryId),
    Element(MemoryId, usize),
}

pub(super) struct Mode {
    pub(super) unrolls: bool,
    /// The arrays that are one term. The others have a term for each element, and need constant subscripts.
    pub(super) whole: EntitySet<MemoryId>,
}

pub(super) enum Stop {
    NeedsWhole(MemoryId),
    GivesUp,
}

/// What a unit has done that others can see.
pub(super) struct Behaviour {
    pub(super) changes: Changes,
    /// True if the unit starts others, or touches a shared memory.
    pub(super) meets_others: bool,
}

pub(super) type Changes = BTreeMap<Slot, Value>;

pub(super) struct Machine<'a> {
    design: &'a Design,
    unit: &'a Unit,
    roles: &'a Roles,
    pub(super) mode: &'a Mode,
    pub(super) terms: &'a mut Terms,
    fuel: &'a mut u64,
    values: SecondaryMap<Value, Value>,
    state: FxHashMap<Slot, Value>,
    /// For each execution that will be undone, what the slots that it has written held before.
    journals: Vec<Changes>,
    /// The number of loops around the current operation that are not unrolled.
    pub(super) depth: u32,
    meets_others: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn run(
        design: &'a Design,
        unit: UnitId,
        roles: &'a Roles,
        mode: &'a Mode,
        terms: &'a mut Terms,
        fuel: &'a mut u64,
    ) -> Result<Behaviour, Stop> {
        let (unit, values) = (&design.units[unit], SecondaryMap::with_default(Value::from_u32(0)));
        let (state, journals, depth, meets_others) = Default::default();
        let mut machine = Self {
            design,
            unit,
            roles,
            mode,
            terms,
            fuel,
            values,
            state,
            journals,
            depth,
            meets_others,
        };
        machine.block(&unit.body, &[])?;
        let is_private =
            |memory| design.memories[memory].storage == Storage::Local && !design.is_port(memory);
        let mut changes = Changes::from_iter(std::mem::take(&mut machine.state));
        changes.retain(|&slot, term| match slot {
            Slot::Whole(memory) | Slot::Element(memory, _) if is_private(memory) => false,
            _ => *term != machine.read(slot),
        });
        Ok(Behaviour { changes, meets_others: machine.meets_others })
    }

    /// Returns what the block yields.
    pub(super) fn block(&mut self, block: &Block, arguments: &[Value]) -> Result<Vec<Value>, Stop> {
        self.spend(1 + block.ops.len())?;
        self.bind(&block.params, arguments);
        for op in &block.ops {
            if let OpKind::Expr(expr) = &op.kind {
                let mut expr = expr.clone();
                for operand in expr.operands_mut() {
                    *operand = self.values[*operand];
                }
                self.values[op.results[0]] = self.terms.expr(expr, self.unit.ty(op.results[0]));
            } else {
                let results = self.op(op)?;
                self.bind(&op.results, &results);
            }
        }
        Ok(block.yields.iter().map(|&value| self.values[value]).collect())
    }

    /// Returns the operation's results.
    fn op(&mut self, op: &Op) -> Result<Vec<Value>, Stop> {
        let operands: Vec<Value> = op.operands().iter().map(|&value| self.values[value]).collect();
        let memory = op.memory().or(op.declares());
        let is_shared = memory.is_some_and(|memory| self.roles.shared.contains(memory));
        let term = match (&op.kind, op.stream(), memory) {
            (OpKind::If { then, otherwise, .. }, ..) => {
                return self.branch(operands[0], [then, otherwise]);
            }
            (OpKind::For(it), ..) => return self.count(it, &operands),
            (OpKind::While(it), ..) => return self.go_round(it, &operands),
            (OpKind::Check { .. }, ..) if self.terms.is(operands[0], 0) => return Ok(Vec::new()),
            (_, Some(_), _) if op.is_probe() || is_shared => return Err(Stop::GivesUp),
            (_, Some(stream), _) => self.transfer(op, stream, operands)?,
            (_, _, Some(memory)) if !is_shared && !self.mode.whole.contains(memory) => {
                return self.access_elements(op, memory, &operands);
            }
            (_, _, Some(memory)) if !is_shared => self.access_whole(op, memory, operands),
            (kind, ..) => {
                self.meets_others |= is_shared || matches!(kind, OpKind::Run(_));
                let earlier = self.read(Slot::Effects);
                let term = self.term_of(op, &[&operands[..], &[earlier]].concat());
                self.add_effect(term);
                term
            }
        };
        let result = |&value| self.terms.apply(Symbol::Result, &[term], self.unit.ty(value));
        Ok(op.results.iter().map(result).collect())
    }

    /// A `put` or a `get`. A token depends only on how many came before it on its stream.
    fn transfer(
        &mut self,
        op: &Op,
        stream: StreamId,
        mut operands: Vec<Value>,
    ) -> Result<Value, Stop> {
        if let Some(block) = op.memory().filter(|&block| !self.mode.whole.contains(block)) {
            return Err(Stop::NeedsWhole(block));
        }
        operands.push(self.read(Slot::Stream(stream)));
        operands.extend(op.reads().map(|block| self.read(Slot::Whole(block))));
        let term = self.term_of(op, &operands);
        self.write(Slot::Stream(stream), term);
        if let Some(block) = op.writes() {
            self.write(Slot::Whole(block), term);
        }
        self.append(Slot::Order, term);
        Ok(term)
    }

    fn access_elements(
        &mut self,
        op: &Op,
        id: MemoryId,
        operands: &[Value],
    ) -> Result<Vec<Value>, Stop> {
        let memory = &self.design.memories[id];
        let Some(Access { subscripts, .. }) = op.access() else {
            self.spend(memory.elements())?;
            let zero = self.terms.literal(Bits::ZERO, memory.ty);
            (0..memory.elements()).for_each(|index| self.write(Slot::Element(id, index), zero));
            return Ok(Vec::new());
        };
        let mut index = 0;
        for (&subscript, extent) in operands.iter().zip(memory.extents(subscripts.len())) {
            let number = self.terms.number(subscript, false).filter(|&it| it < extent as i128);
            index = index * extent + number.ok_or(Stop::NeedsWhole(id))? as usize;
        }
        let Some(&stored) = operands.get(subscripts.len()) else {
            return Ok(vec![self.read(Slot::Element(id, index))]);
        };
        self.write(Slot::Element(id, index), stored);
        Ok(Vec::new())
    }

    fn access_whole(&mut self, op: &Op, memory: MemoryId, mut operands: Vec<Value>) -> Value {
        if let OpKind::Store(access, _) = &op.kind {
            // A write out of range is a fault, even if nothing reads the array again.
            let bounds = self.term_of(op, &operands[..access.subscripts.len()]);
            self.add_effect(bounds);
        }
        operands.extend(op.access().map(|_| self.read(Slot::Whole(memory))));
        let term = self.term_of(op, &operands);
        if op.reads().is_none() {
            self.write(Slot::Whole(memory), term);
        }
        term
    }

    pub(super) fn add_effect(&mut self, term: Value) {
        self.append(Slot::Effects, term);
        self.append(Slot::Order, term);
    }

    fn append(&mut self, history: Slot, term: Value) {
        let earlier = self.read(history);
        let longer = self.terms.apply(Symbol::Then, &[earlier, term], OPAQUE);
        self.write(history, longer);
    }

    fn term_of(&mut self, op: &Op, operands: &[Value]) -> Value {
        let symbol = self.terms.symbol_of(op);
        self.terms.apply(symbol, operands, OPAQUE)
    }

    fn bind(&mut self, values: &[Value], terms: &[Value]) {
        for (&value, &term) in values.iter().zip(terms) {
            self.values[value] = term;
        }
    }

    fn spend(&mut self, operations: usize) -> Result<(), Stop> {
        let left =
            self.fuel.checked_sub(operations as u64).filter(|_| self.terms.len() < MOST_TERMS);
        *self.fuel = left.ok_or(Stop::GivesUp)?;
        Ok(())
    }

    pub(super) fn read(&mut self, slot: Slot) -> Value {
        if let Some(&term) = self.state.get(&slot) {
            return term;
        }
        let Slot::Element(id, index) = slot else {
            return self.terms.apply(Symbol::Initial(slot), &[], OPAQUE);
        };
        let memory = &self.design.memories[id];
        match &memory.storage {
            Storage::Global { initial, .. } if !self.roles.written.contains(id) => {
                self.terms.literal(initial.get(index), memory.ty)
            }
            _ => self.terms.apply(Symbol::Initial(slot), &[], memory.ty),
        }
    }

    pub(super) fn write(&mut self, slot: Slot, term: Value) {
        if self.journals.last().is_some_and(|journal| !journal.contains_key(&slot)) {
            let old = self.read(slot);
            self.journals.last_mut().expect("it was just seen").insert(slot, old);
        }
        self.state.insert(slot, term);
    }

    /// Has `run` execute, and undoes that. Returns its result, and what it left in the slots that it wrote.
    pub(super) fn attempt(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<Vec<Value>, Stop>,
    ) -> Result<(Vec<Value>, Changes), Stop> {
        self.journals.push(Changes::new());
        let result = run(self)?;
        let mut changes = self.journals.pop().expect("it was pushed above");
        for (&slot, term) in &mut changes {
            *term = self.state.insert(slot, *term).expect("the slot was written");
        }
        Ok((result, changes))
    }
}
