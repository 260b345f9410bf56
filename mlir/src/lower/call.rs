//! Calls. One made by a dataflow function becomes a unit, and any other is inlined.

use std::collections::BTreeMap;
use std::rc::Rc;

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::{
    Binding, Bits, Block, Code, Diagnostic, Failure, MemoryId, OpKind, Position, Target, Unit,
    UnitId, Value, ValueInfo, quote,
};
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, Facts, Frame, Item, Lowerer, Order, Reached};
use crate::syntax::{ArrayOp, Function, Opcode, Operation, Region, Result, Ssa};

/// The concurrent calls of one block that have been made into units, but not started.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) units: Vec<UnitId>,
    position: Position,
    pub(super) results: BTreeMap<Ssa, Parcel>,
    /// For each stream, the index of the last operation in the block that passes it to a call.
    last_passed: FxHashMap<Ssa, usize>,
    /// The units must wait for the operation with this index, since they share a stream with it.
    waits_for: usize,
}

/// An item on its way from one unit to another, with the means to remake each value in it.
#[derive(Clone)]
pub(super) struct Parcel {
    item: Item,
    values: Vec<Carrier>,
}

#[derive(Clone)]
enum Carrier {
    Constant(Bits, ValueInfo),
    Cell(MemoryId),
}

impl<'m> Lowerer<'m> {
    pub(super) fn inline(&mut self, op: &Operation) -> Result<Vec<Item>> {
        let callee = self.callee(op)?;
        self.invoke(callee, self.items(&op.operands), true)
    }

    /// Lowers the body of `function` into the current block.
    pub(super) fn invoke(
        &mut self,
        function: &'m Function<'m>,
        arguments: Vec<Item>,
        inlined: bool,
    ) -> Result<Vec<Item>> {
        let reached = self.reached.entry(&function.name).or_insert_with(|| Reached {
            unit: self.unit,
            facts: Facts::of(self.module, function).map(Rc::new),
        });
        let facts = reached.facts.clone();
        self.b.spend(function.values.len() / 4);
        for (argument, &ty) in arguments.iter().zip(&function.inputs) {
            self.check_item(argument, ty)?;
            self.check_parameter_space(argument, ty);
            if let (Item::Array(view), Some(shaped)) = (argument, self.module.types.shaped(ty)) {
                let partition = &mut self.design.memories[view.memory].partition;
                if partition.is_empty() && view.is_whole() {
                    partition.clone_from(&shaped.partition);
                }
            }
        }
        let results = match &function.body {
            None => self.builtin(function, &arguments)?,
            Some(body) => {
                let is_kernel_region = self.module.is_kernel_region(function);
                let frame = Frame { facts, is_kernel_region, ..Frame::new(function, inlined) };
                let caller = std::mem::replace(&mut self.frame, frame);
                self.check_function_attributes();
                self.mark_start(function.position);
                let order = if function.dataflow && !is_kernel_region {
                    Order::Dataflow
                } else {
                    Order::Written
                };
                let results = self.region_in(order, body, arguments)?;
                self.frame = caller;
                results
            }
        };
        let end = function
            .body
            .as_ref()
            .and_then(Region::terminator)
            .map_or(function.position, |end| end.position);
        let call = std::mem::replace(&mut self.b.position, end);
        if results.len() != function.outputs.len() {
            let (name, found, said) =
                (quote(&function.name), results.len(), function.outputs.len());
            return Err(
                self.ill_typed(format!("{name} returns {found} values, but its type says {said}"))
            );
        }
        results
            .iter()
            .zip(&function.outputs)
            .try_for_each(|(result, &ty)| self.check_item(result, ty))?;
        self.b.position = call;
        Ok(results)
    }

    pub(super) fn add_unit(
        &mut self,
        function: &str,
        parent: Option<UnitId>,
        bindings: Vec<Binding>,
    ) -> UnitId {
        let (name, function) = (self.unit_name(function), self.b.text(function));
        let (position, values, body) = (self.b.position, Default::default(), Block::default());
        self.design.units.push(Unit {
            name,
            function,
            parent,
            position,
            bindings,
            is_process: false,
            values,
            body,
        })
    }

    pub(super) fn finish_unit(&mut self, unit: UnitId, builder: Builder) {
        let unit = &mut self.design.units[unit];
        (unit.values, unit.body) = builder.finish(unit.position);
    }

    pub(super) fn batch(&self, region: &Region) -> Batch {
        let mut batch = Batch::default();
        if self.frame.is_kernel_region {
            for (index, op) in
                region.operations.iter().enumerate().filter(|(_, op)| op.code == Opcode::Call)
            {
                batch.last_passed.extend(self.streams_passed(op).map(|stream| (stream, index)));
            }
        }
        batch
    }

    /// Runs the batch if `op` needs one of its results, or must come after it and may.
    pub(super) fn run_batch_before(
        &mut self,
        batch: &mut Batch,
        op: &Operation,
        index: usize,
    ) -> Result<()> {
        if batch.units.is_empty() {
            return Ok(());
        }
        let mut needed = false;
        if !batch.results.is_empty() {
            let mut look = |op: &Operation| {
                needed |= op
                    .operands
                    .iter()
                    .any(|it| matches!(self.frame.items[it.index()], Item::Pending));
            };
            look(op);
            op.regions.iter().for_each(|region| region.walk(&mut |op| look(op)));
        }
        if needed || batch.waits_for < index && self.is_ordered(op) {
            self.run_batch(batch)
        } else {
            Ok(())
        }
    }

    pub(super) fn run_batch(&mut self, batch: &mut Batch) -> Result<()> {
        if batch.units.is_empty() {
            return Ok(());
        }
        self.b.position = batch.position;
        self.b.emit(OpKind::Run(std::mem::take(&mut batch.units)), &[]);
        self.b.mark_written();
        batch.waits_for = 0;
        for (result, parcel) in std::mem::take(&mut batch.results) {
            let item = self.receive(parcel)?;
            self.bind(result, item)?;
        }
        Ok(())
    }

    /// Makes a unit of the call `op`.
    pub(super) fn spawn(&mut self, op: &Operation<'m>, batch: &mut Batch) -> Result<()> {
        let mut alone = Batch::default();
        let batch = if self.is_concurrent(op) { batch } else { &mut alone };
        let reach =
            self.streams_passed(op).filter_map(|stream| batch.last_passed.get(&stream).copied());
        batch.waits_for = reach.fold(batch.waits_for, usize::max);
        let (unit, results) = self.child(op, batch)?;
        batch.add(unit, op.position);
        for (&result, parcel) in op.results.iter().zip(results) {
            self.frame.items[result.index()] = Item::Pending;
            batch.results.insert(result, parcel);
        }
        // The printer marks the end of each group of units with `join`.
        if op.attributes.flag("join") || !self.is_concurrent(op) {
            self.run_batch(batch)
        } else {
            Ok(())
        }
    }

    /// Makes the unit of the call `op`, and returns it with the call's results.
    pub(super) fn child(
        &mut self,
        op: &Operation<'m>,
        batch: &Batch,
    ) -> Result<(UnitId, Vec<Parcel>)> {
        let callee = self.callee(op)?;
        self.mark_before(op)?;
        let names: Vec<_> =
            callee.params().iter().map(|&param| callee.values[param].name.as_deref()).collect();
        let invoke = |this: &mut Self, arguments| this.invoke(callee, arguments, false);
        let (unit, results) =
            self.new_unit(source_name(callee), &op.operands, &names, batch, invoke)?;
        if callee.attributes.flag("inline") {
            let message = format!(
                "the attribute `inline` of {} is ignored, and the call is one process",
                quote(&callee.name)
            );
            self.ignore(
                op.position,
                message,
                "write its loops in the caller, to make each a process",
            );
        }
        if callee.attributes.flag("process") {
            self.printed_processes.push(unit);
        }
        Ok((unit, results))
    }

    /// Makes a child of the current unit, which is handed `operands` and knows them by `names`. `body`
    /// lowers its code, and gives its results.
    pub(super) fn new_unit(
        &mut self,
        function: &str,
        operands: &[Ssa],
        names: &[Option<&str>],
        batch: &Batch,
        body: impl FnOnce(&mut Self, Vec<Item>) -> Result<Vec<Item>>,
    ) -> Result<(UnitId, Vec<Parcel>)> {
        let (mut bindings, mut parcels) = (Vec::new(), Vec::new());
        for (index, &operand) in operands.iter().enumerate() {
            let name = names.get(index).copied().flatten();
            let parcel = match batch.results.get(&operand) {
                Some(pending) => pending.clone(),
                None => self.send(self.item(operand), name.unwrap_or("argument"))?,
            };
            for (target, is_own) in parcel.targets() {
                bindings.push(Binding {
                    target,
                    name: name.filter(|_| is_own).map(|name| self.b.text(name)),
                });
            }
            parcels.push(parcel);
        }
        let (parent, unit) = (self.unit, self.add_unit(function, Some(self.unit), bindings));
        let inner = Builder::new(self.b.position, self.b.spent + operands.len());
        let outer = std::mem::replace(&mut self.b, inner);
        self.unit = unit;
        let arguments =
            parcels.into_iter().map(|parcel| self.receive(parcel)).collect::<Result<_>>()?;
        let results = body(self, arguments)?;
        if results.iter().any(|result| matches!(result, Item::Stream(_))) {
            return Err(self.unsupported(
                "a unit that returns a stream",
                "declare the stream in the region, and pass it in",
            ));
        }
        let results = results
            .into_iter()
            .map(|item| self.send(item, "result"))
            .collect::<Result<Vec<_>>>()?;
        self.b.check()?;
        let mut inner = std::mem::replace(&mut self.b, outer);
        (self.unit, self.b.spent) = (parent, inner.spent);
        // What a unit returns outlives it, so its parent declares that and hands it over.
        let returned: FxHashSet<_> =
            results.iter().flat_map(Parcel::targets).map(|(target, _)| target).collect();
        let is_returned = |op: &mut allo_sim_ir::Op| {
            op.declares().is_some_and(|it| returned.contains(&Target::Memory(it)))
        };
        for declare in inner.ops.extract_if(.., is_returned) {
            let handed =
                declare.declares().map(|it| Binding { target: Target::Memory(it), name: None });
            self.design.units[unit].bindings.extend(handed);
            self.b.ops.push(declare);
        }
        self.finish_unit(unit, inner);
        Ok((unit, results))
    }

    fn send(&mut self, mut item: Item, name: &str) -> Result<Parcel> {
        let mut values = Vec::new();
        for &mut value in values_of(&mut item) {
            let info = self.b.values[value];
            values.push(match self.b.bits(value) {
                Some(bits) => Carrier::Constant(bits.clone(), info),
                None => {
                    let cell = self.scratch(name, info.ty, &[], info.unsigned)?;
                    self.store(&cell, &[], value, true)?;
                    Carrier::Cell(cell.memory)
                }
            });
        }
        Ok(Parcel { item, values })
    }

    pub(super) fn receive(&mut self, Parcel { mut item, values }: Parcel) -> Result<Item> {
        for (value, carrier) in values_of(&mut item).into_iter().zip(values) {
            *value = match carrier {
                Carrier::Cell(cell) => self.load(&self.whole(cell), &[], true)?,
                Carrier::Constant(bits, info) => {
                    let constant = self.b.literal(bits, info.ty);
                    self.b.with_sign(constant, info.unsigned, 0)
                }
            };
        }
        Ok(item)
    }

    fn streams_passed<'o>(&self, op: &'o Operation) -> impl Iterator<Item = Ssa> + use<'o, 'm> {
        let (types, values) = (&self.module.types, &self.frame.function.values);
        op.operands.iter().copied().filter(move |&operand| types.is_stream(values[operand].ty))
    }

    /// A kernel is sequential code, so a call that only hands on the kernel's own ports runs in order.
    fn is_concurrent(&self, call: &Operation) -> bool {
        let caller = self.frame.function;
        let kernel = caller.body.as_ref().filter(|_| caller.attributes.flag("df.kernel"));
        let is_port = |stream| kernel.is_some_and(|body| body.params.contains(&stream));
        !self.streams_passed(call).all(is_port)
            || self.module.callee(call).is_some_and(|callee| callee.attributes.flag("df.kernel"))
    }

    /// True if `op` must come after the calls before it.
    fn is_ordered(&self, op: &Operation) -> bool {
        match op.code {
            Opcode::Call => !self.is_concurrent(op),
            Opcode::Array(array) => {
                !matches!(array, ArrayOp::Alloc | ArrayOp::GetGlobal | ArrayOp::Dim | ArrayOp::Rank)
            }
            Opcode::Stream(_) | Opcode::Control(_) | Opcode::Linalg(_) | Opcode::Print => true,
            _ => false,
        }
    }

    /// The function that `op` calls, once the call is seen to agree with it.
    fn callee(&self, op: &Operation) -> Result<&'m Function<'m>> {
        let (module, types) = (self.module, &self.module.types);
        let symbol = op.needs("callee", op.attributes.text("callee"))?;
        let Some(callee) = module.callee(op) else {
            let repair =
                module.suggest(symbol).unwrap_or("add its definition to the module".into());
            let message = format!("the module has no function {}", quote(symbol));
            return Err(Diagnostic::error(Code::UndefinedName, message, repair)
                .at(op.position)
                .invalid());
        };
        let wiring = |message: String, repair: &str, involves_streams: bool| {
            let code = if involves_streams { Code::WiringMismatch } else { Code::IllTyped };
            let error = Diagnostic::error(code, message, repair).at(op.position);
            let error =
                error.with_note(format!("{} is defined here", quote(symbol)), callee.position);
            if involves_streams { Failure::Refused(vec![error]) } else { error.invalid() }
        };
        if op.operands.len() != callee.inputs.len() {
            let (found, needed) = (op.operands.len(), callee.inputs.len());
            let streams = self.streams_passed(op).next().is_some()
                || callee.inputs.iter().any(|&ty| types.is_stream(ty));
            let message =
                format!("{} takes {needed} arguments, but this call passes {found}", quote(symbol));
            return Err(wiring(
                message,
                "pass one array or stream for each of its parameters",
                streams,
            ));
        }
        for (index, (&operand, &needed)) in op.operands.iter().zip(&callee.inputs).enumerate() {
            let found = self.ty(operand);
            if (types.is_stream(found) || types.is_stream(needed)) && found != needed {
                let name = self
                    .definition(operand)
                    .name
                    .as_deref()
                    .map_or("the value passed".into(), quote);
                let (found, needed) = (types.show(found), types.show(needed));
                let message = format!(
                    "argument {index} of {} is {needed}, but {name} is {found}",
                    quote(symbol)
                );
                return Err(wiring(
                    message,
                    "give both ends the same element type, shape and depth",
                    true,
                ));
            }
        }
        if op.results.len() != callee.outputs.len() {
            return Err(op.malformed(format!(
                "{} results, not {}",
                op.results.len(),
                callee.outputs.len()
            )));
        }
        Ok(callee)
    }
}

impl Batch {
    pub(super) fn add(&mut self, unit: UnitId, position: Position) {
        self.units.push(unit);
        self.position = position;
    }
}

impl Parcel {
    /// True if the item is known before its unit has run.
    pub(super) fn is_constant(&self) -> bool {
        self.values.iter().all(|carrier| matches!(carrier, Carrier::Constant(..)))
    }

    /// Each memory and stream in it, and whether that is the item itself.
    fn targets(&self) -> impl Iterator<Item = (Target, bool)> {
        let own = match &self.item {
            Item::Array(view) => Some(Target::Memory(view.memory)),
            Item::Stream(stream) => Some(Target::Stream(*stream)),
            _ => None,
        };
        let cells = self.values.iter().filter_map(|carrier| match carrier {
            Carrier::Cell(cell) => Some((Target::Memory(*cell), false)),
            Carrier::Constant(..) => None,
        });
        own.map(|target| (target, true)).into_iter().chain(cells)
    }
}

/// The printer gives each unit a function of its own, and says what that stands for.
pub(super) fn source_name<'f>(function: &'f Function) -> &'f str {
    function.attributes.text("instance_of").unwrap_or(&function.name)
}

fn values_of(item: &mut Item) -> Vec<&mut Value> {
    match item {
        Item::Scalar(value) => vec![value],
        Item::Array(view) => {
            view.window.iter_mut().flat_map(|window| window.values_mut()).collect()
        }
        _ => Vec::new(),
    }
}
