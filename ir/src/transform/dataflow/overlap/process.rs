//! Gives one process of a `dataflow` loop a copy of that loop.

use rustc_hash::FxHashMap;

use super::{COPIES, Loop};
use crate::analysis::Netlist;
use crate::build::Build;
use crate::transform::Emitter;
use crate::transform::dataflow::conflicts::{get_token, put_token};
use crate::{
    Access, Binding, Block, Design, Expr, For, IntOp, IntPredicate, LoopInfo, Memory, MemoryId, Op,
    OpKind, Origin, Storage, StreamId, Target, Type, UnitId, Value,
};

/// Puts the body of one process inside a copy of the loop.
pub(super) struct ProcessLoop<'a> {
    pub(super) design: &'a mut Design,
    pub(super) of: &'a Loop,
    pub(super) process: UnitId,
    /// The parent's expressions.
    pub(super) definitions: &'a FxHashMap<Value, Expr>,
    /// What the parent does before it starts the processes.
    pub(super) before: &'a mut Vec<Op>,
    /// The loop's body so far.
    pub(super) ops: Vec<Op>,
    /// The process's own value for each of the parent's.
    pub(super) values: FxHashMap<Value, Value>,
}

impl ProcessLoop<'_> {
    /// `credits` are the streams that hand copies back, each with the processes at its ends.
    pub(super) fn build(&mut self, netlist: &Netlist, credits: &[([UnitId; 2], StreamId)]) {
        let (of, process) = (self.of, self.process);
        let iteration = self.design.units[process].new_value(Type::INDEX);
        let count = self.emit(|emitter| {
            let [lower, step] = [of.lower, of.step].map(|it| emitter.constant(it, Type::INDEX));
            let offset = emitter.int(IntOp::Mul, iteration, step);
            emitter.int(IntOp::Add, lower, offset)
        });
        self.values.insert(of.count, count);
        for &(_, stream) in credits.iter().filter(|([_, to], _)| *to == process) {
            self.when(iteration, IntPredicate::Sge, COPIES as i128, |emitter| {
                get_token(emitter, stream)
            });
        }
        for op in &of.wiring {
            let memory = op.declares().or(op.writes());
            if memory.is_some_and(|it| of.owners.get(&it) == Some(&process))
                || op.mark().is_some() && process == of.first_process
            {
                let mut op = op.clone();
                op.operands_mut().into_iter().for_each(|operand| *operand = self.import(*operand));
                self.ops.push(op);
            }
        }
        self.design.units[process].bindings.retain(|binding| match binding.target {
            Target::Memory(memory) => !of.owners.contains_key(&memory),
            Target::Stream(_) => true,
        });
        self.choose_copies(netlist, iteration);
        self.ops.append(&mut self.design.units[process].body.ops);
        for &(_, stream) in credits.iter().filter(|([from, _], _)| *from == process) {
            self.when(iteration, IntPredicate::Slt, of.trips - COPIES as i128, |emitter| {
                put_token(emitter, stream)
            });
        }
        let body = Block {
            params: vec![iteration],
            ops: std::mem::take(&mut self.ops),
            yields: Vec::new(),
        };
        // Directives go on naming the loop by its function.
        let LoopInfo { name, band, inlined_from, .. } = of.info.clone();
        let inlined_from = inlined_from.or(Some(self.design.units[of.parent].function.clone()));
        let info =
            LoopInfo { name, band, inlined_from, pipeline_ii: Some(0), ..LoopInfo::default() };
        self.emit(|emitter| {
            let [lower, upper, step] = [0, of.trips, 1].map(|it| emitter.constant(it, Type::INDEX));
            emitter.effect(OpKind::For(
                For { lower, upper, step, initial: Vec::new(), body, affine: true, info }.into(),
            ));
        });
        self.design.units[process].body.ops = std::mem::take(&mut self.ops);
    }

    /// Has every access to a doubled array, in the process and under it, go to this iteration's copy.
    fn choose_copies(&mut self, netlist: &Netlist, iteration: Value) {
        let copy = self.emit(|emitter| {
            let mask = emitter.constant(COPIES as i128 - 1, Type::INDEX);
            emitter.int(IntOp::And, iteration, mask)
        });
        let uses_doubled = |&unit: &UnitId| {
            netlist.units[unit].memories.iter().any(|it| self.of.doubled.contains(it))
        };
        let users: Vec<UnitId> =
            netlist.family(self.process).into_iter().filter(uses_doubled).collect();
        for user in users {
            let mut body = std::mem::take(&mut self.design.units[user].body);
            let cell = (user != self.process).then(|| {
                let cell = self.new_cell("copy", Type::INDEX, user, self.process);
                self.ops.extend(fill_cell(cell, copy, self.of.origin));
                cell
            });
            let mut emitter = Emitter::new(&mut self.design.units[user]);
            emitter.origin = Origin::generated(self.of.origin.position);
            let copy = cell.map_or(copy, |cell| {
                // The mask tells the analyses the range of what is loaded.
                let (loaded, mask) = (
                    emitter.value(OpKind::Load(scalar(cell)), Type::INDEX),
                    emitter.constant(COPIES as i128 - 1, Type::INDEX),
                );
                emitter.int(IntOp::And, loaded, mask)
            });
            let prologue = std::mem::take(&mut emitter.ops);
            let memories = &self.design.memories;
            emitter.rebuild(&mut body, &mut |mut op, emitter| {
                if let OpKind::Load(access) | OpKind::Store(access, _) = &mut op.kind
                    && self.of.doubled.contains(&access.memory)
                {
                    if access.subscripts.len() == memories[access.memory].shape.len() {
                        access.subscripts.push(copy);
                    } else {
                        let copies = emitter.constant(COPIES as i128, Type::INDEX);
                        let first = emitter.int(IntOp::Mul, access.subscripts[0], copies);
                        access.subscripts[0] = emitter.int(IntOp::Add, first, copy);
                    }
                    access.affine = false;
                }
                emitter.ops.push(op);
            });
            body.ops.splice(..0, prologue);
            self.design.units[user].body = body;
        }
    }

    /// Computes in the process what `value` is in the parent.
    fn import(&mut self, value: Value) -> Value {
        if let Some(&own) = self.values.get(&value) {
            return own;
        }
        let ty = self.design.units[self.of.parent].ty(value);
        let kind = if let Some(mut expr) = self.definitions.get(&value).cloned() {
            expr.operands_mut().into_iter().for_each(|operand| *operand = self.import(*operand));
            OpKind::Expr(expr)
        } else {
            let cell = self.new_cell("argument", ty, self.process, self.of.parent);
            self.before.extend(fill_cell(cell, value, self.of.origin));
            OpKind::Load(scalar(cell))
        };
        let own = self.emit(|emitter| emitter.value(kind, ty));
        self.values.insert(value, own);
        own
    }

    /// A scalar that `owner` declares and hands down to `user`.
    fn new_cell(&mut self, name: &str, ty: Type, user: UnitId, owner: UnitId) -> MemoryId {
        let origin = Origin::generated(self.of.origin.position);
        let cell = self.design.memories.push(Memory::new(
            name.into(),
            ty,
            Vec::new(),
            Storage::Local,
            origin,
        ));
        for unit in Vec::from_iter(self.design.lineage(user).take_while(|&unit| unit != owner)) {
            self.design.units[unit]
                .bindings
                .push(Binding { target: Target::Memory(cell), name: None });
        }
        cell
    }

    /// Emits `then` for the iterations that compare so with `bound`.
    fn when(
        &mut self,
        iteration: Value,
        predicate: IntPredicate,
        bound: i128,
        then: impl FnOnce(&mut Emitter<'_>),
    ) {
        self.emit(|emitter| {
            let bound = emitter.constant(bound, Type::INDEX);
            emitter.when(predicate, [iteration, bound], then);
        });
    }

    fn emit<T>(&mut self, emit: impl FnOnce(&mut Emitter<'_>) -> T) -> T {
        let mut emitter = Emitter::new(&mut self.design.units[self.process]);
        emitter.origin = Origin::generated(self.of.origin.position);
        let result = emit(&mut emitter);
        self.ops.append(&mut emitter.ops);
        result
    }
}

fn scalar(memory: MemoryId) -> Access {
    Access { memory, subscripts: Default::default(), affine: true }
}

fn fill_cell(cell: MemoryId, value: Value, origin: Origin) -> [Op; 2] {
    [OpKind::Declare(cell), OpKind::Store(scalar(cell), value)]
        .map(|kind| Op::new(kind, [], Origin::generated(origin.position)))
}
