//! The processes of a `dataflow` function or loop, as Allo's schedule primitives leave them.
//!
//! Each call and each loop nest of the body is a process, and all start together. Declarations, views and
//! arithmetic between them are wiring, which the parent does first. Any other operation joins a process
//! of straight-line code.
//!
//! In a region of kernels, the calls of a group start together at the last of them, and using a
//! call's result ends its group. A call by which a kernel only passes on its own ports runs in
//! program order.

use allo_sim_ir::{MemoryId, Storage, Target};
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call::{Batch, Parcel};
use super::{Item, Lowerer};
use crate::syntax::{
    ArrayOp, Definition, Function, Module, Opcode, Operation, Region, Result, Ssa,
};

/// A region whose processes are being made.
struct Processes {
    batch: Batch,
    /// The memories that those so far have been handed.
    handed: FxHashSet<MemoryId>,
    is_loop: bool,
}

impl Module<'_> {
    /// True if the calls of `function` are units by the rules of `df.region`, which know no processes.
    pub(super) fn is_kernel_region(&self, function: &Function) -> bool {
        let is_stream = |definition: &Definition| self.types.is_stream(definition.ty);
        let is_kernel = |&(callee, _): &(_, _)| self.is_kernel(callee);
        function.dataflow
            && (function.values.values().any(is_stream) || function.calls.iter().any(is_kernel))
    }
}

impl<'m> Lowerer<'m> {
    /// Lowers the operations of `region`, which is a function's body or, if `is_loop`, a loop's.
    pub(super) fn processes(&mut self, region: &'m Region<'m>, is_loop: bool) -> Result<()> {
        let mut processes =
            Processes { batch: Batch::default(), handed: FxHashSet::default(), is_loop };
        let mut last_use = FxHashMap::default();
        for (index, op) in region.operations.iter().enumerate() {
            last_use.extend(operands_within(op).into_iter().map(|operand| (operand, index)));
        }
        let mut index = 0;
        while let Some(op) = region.operations.get(index) {
            self.b.position = op.position;
            let mut end = index + 1;
            if op.code == Opcode::Array(ArrayOp::Alloc) && self.needs_pending(op) {
                self.start_processes(&mut processes)?;
            }
            if op.code.terminates() {
                break;
            } else if self.is_wiring(op, &processes) {
                self.operation(op)?;
            } else {
                if !stands_alone(op) {
                    end +=
                        region.operations[end..].iter().take_while(|it| !stands_alone(it)).count();
                }
                let ops = &region.operations[index..end];
                let results = ops.iter().flat_map(|op| &op.results).copied();
                let results: Vec<Ssa> =
                    results.filter(|it| last_use.get(it) >= Some(&end)).collect();
                self.add_process(ops, &results, &mut processes)?;
            }
            index = end;
        }
        self.start_processes(&mut processes)
    }

    fn start_processes(&mut self, processes: &mut Processes) -> Result<()> {
        if processes.is_loop {
            self.dataflow.loops.extend(processes.batch.units.first().copied());
        }
        processes.handed.clear();
        self.run_batch(&mut processes.batch)
    }

    /// Makes a unit of `ops`, of whose results later operations use `results`.
    fn add_process(
        &mut self,
        ops: &'m [Operation<'m>],
        results: &[Ssa],
        processes: &mut Processes,
    ) -> Result<()> {
        let (first, batch) = (&ops[0], &mut processes.batch);
        let (unit, results, parcels) = if first.code == Opcode::Call {
            let (unit, parcels) = self.child(first, batch)?;
            (unit, &first.results[..], parcels)
        } else {
            let mut seen = FxHashSet::default();
            let mut captured: Vec<Ssa> = ops.iter().flat_map(operands_within).collect();
            captured.retain(|&it| {
                !matches!(self.frame.items[it.index()], Item::Nothing) && seen.insert(it)
            });
            let outer: Vec<Item> =
                captured.iter().map(|it| self.frame.items[it.index()].clone()).collect();
            let names: Vec<_> =
                captured.iter().map(|&it| self.definition(it).name.as_deref()).collect();
            let name = self.process_name(first);
            let (unit, parcels) =
                self.new_unit(&name, &captured, &names, batch, |this, items| {
                    captured
                        .iter()
                        .zip(items)
                        .for_each(|(it, item)| this.frame.items[it.index()] = item);
                    // Directives go on naming its loops by their function.
                    let was_inlined = std::mem::replace(&mut this.frame.inlined, true);
                    for op in ops {
                        this.b.position = op.position;
                        this.operation(op)?;
                    }
                    this.frame.inlined = was_inlined;
                    Ok(this.items(results))
                })?;
            captured.iter().zip(outer).for_each(|(it, item)| self.frame.items[it.index()] = item);
            (unit, results, parcels)
        };
        self.design.units[unit].is_process = true;
        for binding in &self.design.units[unit].bindings {
            if let Target::Memory(memory) = binding.target {
                processes.handed.insert(memory);
            }
        }
        batch.add(unit, first.position);
        results
            .iter()
            .zip(parcels)
            .try_for_each(|(&result, parcel)| self.bind_result(result, parcel, batch))
    }

    /// An array is known at once. A scalar is left in its cell, for later processes to wait for.
    fn bind_result(&mut self, result: Ssa, parcel: Parcel, batch: &mut Batch) -> Result<()> {
        if parcel.is_constant() {
            let item = self.receive(parcel)?;
            return self.bind(result, item);
        }
        self.frame.items[result.index()] = Item::Pending;
        batch.results.insert(result, parcel);
        Ok(())
    }

    /// True if the parent can do `op` before it starts any process.
    fn is_wiring(&self, op: &Operation, processes: &Processes) -> bool {
        let is_tensor = |&value: &Ssa| self.module.types.is_tensor(self.ty(value));
        let is_untouched = |array: Option<&Ssa>| match array.map(|it| &self.frame.items[it.index()])
        {
            Some(Item::Array(view)) => {
                !processes.is_loop
                    && !processes.handed.contains(&view.memory)
                    && !self.dataflow.fifos.contains_key(&view.memory)
                    && !matches!(
                        self.design.memories[view.memory].storage,
                        Storage::Global { constant: false, .. }
                    )
            }
            _ => false,
        };
        !self.needs_pending(op)
            && match op.code {
                Opcode::Constant | Opcode::NewStream | Opcode::Nothing | Opcode::Affine(_) => true,
                Opcode::Scalar(_) | Opcode::Allo(_) | Opcode::View(_) => {
                    !op.operands.iter().any(is_tensor)
                }
                Opcode::Array(
                    ArrayOp::Alloc | ArrayOp::GetGlobal | ArrayOp::Dim | ArrayOp::Rank,
                ) => true,
                Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad) => {
                    is_untouched(op.operands.first())
                }
                Opcode::Array(ArrayOp::Store | ArrayOp::AffineStore) => {
                    is_untouched(op.operands.get(1))
                }
                _ => false,
            }
    }

    fn needs_pending(&self, op: &Operation) -> bool {
        op.operands.iter().any(|it| matches!(self.frame.items[it.index()], Item::Pending))
    }

    /// A loop nest has the name of its band or its loop. Anything else is named after what it does.
    fn process_name(&self, op: &Operation) -> String {
        if let Some(name) = op.attributes.text("op_name").or(op.attributes.text("loop_name")) {
            return name.into();
        }
        let deed =
            if stands_alone(op) { op.name.rsplit('.').next().unwrap_or(op.name) } else { "block" };
        let is_on_array = matches!(op.code, Opcode::Linalg(_) | Opcode::Array(ArrayOp::Copy));
        match op
            .operands
            .last()
            .filter(|_| is_on_array)
            .and_then(|&it| self.definition(it).name.as_ref())
        {
            Some(array) => format!("{deed}_{array}"),
            None => deed.into(),
        }
    }
}

/// True if `op` is never part of a process of straight-line code.
fn stands_alone(op: &Operation) -> bool {
    op.code.terminates()
        || matches!(
            op.code,
            Opcode::Call
                | Opcode::Control(_)
                | Opcode::Linalg(_)
                | Opcode::NewStream
                | Opcode::Array(ArrayOp::Alloc | ArrayOp::Copy)
        )
}

/// The operands of `op`, and of all operations inside it.
fn operands_within(op: &Operation) -> Vec<Ssa> {
    let mut operands = op.operands.to_vec();
    op.regions.iter().for_each(|region| region.walk(&mut |inner| operands.extend(&inner.operands)));
    operands
}
