//! From the operations of the source to the core IR.
//!
//! Lowering is an abstract run of the top function, in which each source value stands for an
//! [`Item`]. Types are checked on the way, so ill-typed IR is reported with its position.

pub use marks::{Branch, BranchKind, FunctionOutline, Point, Start};
pub use top::{ArgumentSize, Lowered, Parameter, Signature};

mod affine;
mod allo;
mod array;
mod builder;
mod builtin;
mod call;
mod control;
mod directives;
mod facts;
mod graph;
mod linalg;
mod lints;
mod marks;
mod meaning;
mod memory;
mod names;
mod operands;
mod parallel;
mod pipeline;
mod ports;
mod print;
mod process;
mod scalar;
mod spaces;
mod stream;
mod top;
mod view;

use std::collections::BTreeMap;
use std::rc::Rc;

use allo_sim_ir::build::{Build, Definitions};
use allo_sim_ir::transform::dataflow::Dataflow;
use allo_sim_ir::{
    Cast, Code, Design, Element, Failure, Position, StreamId, UnitId, Value, limits,
};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::syntax::{
    AffineOp, ArrayOp, ControlOp, Definition, Function, Module, Opcode, Operation, Region, Result,
    ScalarOp, Shaped, Ssa, TypeId, TypeKind,
};
use builder::Builder;
use facts::Facts;
use view::View;

/// What a source value stands for.
#[derive(Clone, Default)]
enum Item {
    /// Not defined yet, or of no use to a simulation.
    #[default]
    Nothing,
    /// A result of a unit that has not run yet.
    Pending,
    Scalar(Value),
    Array(View),
    Stream(StreamId),
}

/// How the operations of a region run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Written,
    /// As the processes of a `dataflow` function.
    Dataflow,
    /// As the processes of one iteration of a `dataflow` loop.
    DataflowLoop,
}

type Items = SmallVec<[Item; 1]>;

/// The state of lowering. The methods are spread over this module's files, by family of operation.
struct Lowerer<'m> {
    module: &'m Module<'m>,
    design: Design,
    /// The unit being built, and its code so far.
    unit: UnitId,
    b: Builder,
    frame: Frame<'m>,
    /// The regions and calls around the current operation.
    depth: usize,
    memories: memory::Allocations,
    names: names::Names,
    dataflow: Dataflow,
    /// The processes of a design that we printed. They have their handshakes, so `dataflow` must not see them.
    printed_processes: Vec<UnitId>,
    /// The warnings about what has no effect here, by position and message.
    ignored: BTreeMap<(Position, String), &'static str>,
    reached: FxHashMap<&'m str, Reached<'m>>,
    marks: marks::Marks<'m>,
}

/// A function that the top calls, or the top.
struct Reached<'m> {
    /// The first unit that runs it.
    unit: UnitId,
    facts: Option<Rc<Facts<'m>>>,
}

/// One call of one function.
struct Frame<'m> {
    function: &'m Function<'m>,
    /// What is known of the values, if Allo printed the function.
    facts: Option<Rc<Facts<'m>>>,
    items: Vec<Item>,
    inlined: bool,
    /// True if its calls are units by the rules of `df.region`.
    is_kernel_region: bool,
    /// The counts of the innermost `linalg` operation.
    counts: Vec<Value>,
    /// The function's arrays by name, once a dependence claim has asked for one.
    arrays: Option<FxHashMap<&'m str, Vec<Ssa>>>,
    /// The exact values that a search for overflow follows, each with the unit that has it.
    exact: FxHashMap<Ssa, (UnitId, Value)>,
    /// Likewise for each signed `<<`. Only a store of it asks: further arithmetic may be packing.
    shifted: FxHashMap<Ssa, (UnitId, Value)>,
}

impl<'m> Frame<'m> {
    fn new(function: &'m Function<'m>, inlined: bool) -> Self {
        let (items, counts) = (vec![Item::Nothing; function.values.len()], Vec::new());
        Self {
            function,
            facts: None,
            items,
            inlined,
            is_kernel_region: false,
            counts,
            arrays: None,
            exact: FxHashMap::default(),
            shifted: FxHashMap::default(),
        }
    }
}

impl<'m> Lowerer<'m> {
    fn new(module: &'m Module<'m>, top: &'m Function<'m>, marking: marks::Marking) -> Self {
        Self {
            module,
            design: Design { locations: module.locations.clone(), ..Design::default() },
            unit: Design::TOP,
            b: Builder::new(top.position, 0),
            frame: Frame::new(top, false),
            depth: 0,
            memories: memory::Allocations::default(),
            names: names::Names::default(),
            dataflow: Dataflow::default(),
            printed_processes: Vec::new(),
            ignored: BTreeMap::new(),
            reached: FxHashMap::default(),
            marks: marks::Marks::new(marking),
        }
    }

    /// Lowers a region into the current block, and gives what it yields.
    fn region(&mut self, region: &'m Region<'m>, params: Vec<Item>) -> Result<Vec<Item>> {
        self.region_in(Order::Written, region, params)
    }

    fn region_in(
        &mut self,
        order: Order,
        region: &'m Region<'m>,
        params: Vec<Item>,
    ) -> Result<Vec<Item>> {
        let position = self.b.position;
        self.b.check()?;
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(limits::too_deep(position));
        }
        if params.len() != region.params.len() {
            let (found, needed) = (region.params.len(), params.len());
            return Err(
                self.ill_typed(format!("a region here has {found} parameters, not {needed}"))
            );
        }
        for (&param, item) in region.params.iter().zip(params) {
            self.bind(param, item)?;
        }
        self.mark_region(region);
        match order {
            Order::Written => self.operations(region)?,
            _ => self.processes(region, order == Order::DataflowLoop)?,
        }
        if let Some(end) = region.terminator().filter(|end| end.code == Opcode::Return) {
            self.mark_return(end)?;
        }
        let yielded = region.terminator().map_or(&[][..], |end| &end.operands);
        self.b.position = position;
        self.depth -= 1;
        Ok(self.items(yielded))
    }

    fn operations(&mut self, region: &'m Region<'m>) -> Result<()> {
        let mut batch = self.batch(region);
        for (index, op) in region.operations.iter().enumerate() {
            self.run_batch_before(&mut batch, op, index)?;
            self.b.position = op.position;
            match op.code {
                Opcode::Call if self.frame.is_kernel_region => self.spawn(op, &mut batch)?,
                Opcode::Return | Opcode::Yield => {}
                _ => self.operation(op)?,
            }
        }
        self.run_batch(&mut batch)
    }

    fn operation(&mut self, op: &'m Operation<'m>) -> Result<()> {
        self.mark_before(op)?;
        let (ops, values) = (self.b.ops.len(), self.b.values.len());
        self.b.spend(1 + op.operands.len() / 8);
        let results = match op.code {
            Opcode::Constant => smallvec![self.constant(op)?],
            Opcode::Scalar(_) | Opcode::Allo(_) => self.elementwise(op)?,
            Opcode::Affine(affine) => self.affine(op, affine)?,
            Opcode::Control(control) => self.control(op, control)?.into(),
            Opcode::Array(array) => self.array(op, array)?.into_iter().collect(),
            Opcode::View(view) => smallvec![self.view_of(op, view)?],
            Opcode::Linalg(linalg) => self.linalg(op, linalg)?.into(),
            Opcode::NewStream => smallvec![Item::Stream(self.new_stream(op)?)],
            Opcode::Stream(stream) => self.stream(op, stream)?,
            Opcode::Call => self.inline(op)?.into(),
            Opcode::Print => self.print(op).map(|()| Items::new())?,
            Opcode::Assert => self.assert(op).map(|()| Items::new())?,
            Opcode::Nothing => smallvec![Item::Nothing; op.results.len()],
            Opcode::Return | Opcode::Yield | Opcode::Function | Opcode::Global => Items::new(),
        };
        self.b.check()?;
        if self.b.ops.len() > ops
            && self.is_one_core_operation(op)
            && !op.attributes.flag("generated")
        {
            self.b.mark_written();
        }
        self.pin(op, ops)?;
        if results.len() != op.results.len() && op.code != Opcode::View(crate::syntax::ViewOp::Cast)
        {
            let (found, needed) = (op.results.len(), results.len());
            return Err(op.malformed(format!("{found} results, not {needed}")));
        }
        for (&result, mut item) in op.results.iter().zip(results) {
            if let Item::Scalar(value) = &mut item {
                *value = self.b.with_sign(*value, self.definition(result).unsigned, values);
            }
            self.bind(result, item)?;
        }
        self.mark_after(op)
    }

    /// Whether the last core operation that `op` gives is `op` itself, and not part of an expansion.
    fn is_one_core_operation(&self, op: &Operation) -> bool {
        match op.code {
            Opcode::Scalar(scalar) => {
                let is_tensor = |&result: &Ssa| self.module.types.is_tensor(self.ty(result));
                use ScalarOp::*;
                let is_core =
                    matches!(scalar, Int(_) | Float(_) | Math(_) | Cast(_) | IndexCast { .. })
                        || matches!(scalar, Compare | CompareFloat | Select | Fma);
                is_core && !op.results.iter().any(is_tensor)
            }
            Opcode::Control(control) => !matches!(control, ControlOp::Scope | ControlOp::Stage),
            Opcode::Array(array) => {
                use ArrayOp::*;
                matches!(array, Alloc | Load | Store | AffineLoad | AffineStore)
            }
            Opcode::Affine(AffineOp::Apply | AffineOp::Delinearize)
            | Opcode::NewStream
            | Opcode::Assert
            | Opcode::Stream(_) => true,
            _ => false,
        }
    }

    fn bind(&mut self, value: Ssa, item: Item) -> Result<()> {
        self.check_item(&item, self.ty(value))?;
        self.frame.items[value.index()] = item;
        Ok(())
    }

    fn check_item(&self, item: &Item, ty: TypeId) -> Result<()> {
        let types = &self.module.types;
        let element = types.element(ty).map(Element::ty);
        let found = match (item, types.kind(ty)) {
            (Item::Nothing, TypeKind::Handle) | (Item::Stream(_), TypeKind::Stream { .. }) => {
                return Ok(());
            }
            (Item::Array(view), kind) => {
                let held = self.design.memories[view.memory].ty;
                if let TypeKind::Shaped(shaped) = kind
                    && element == Some(held)
                    && shaped.admits(&view.shape)
                {
                    return Ok(());
                }
                format!("an array of `{held}` with shape {:?}", view.shape)
            }
            (Item::Scalar(value), _)
                if types.shaped(ty).is_none() && element == Some(self.b.ty(*value)) =>
            {
                return Ok(());
            }
            (Item::Scalar(value), _) => format!("`{}`", self.b.ty(*value)),
            _ => "something else".into(),
        };
        Err(self
            .ill_typed(format!("a value here is said to be {}, but it is {found}", types.show(ty))))
    }

    fn definition(&self, value: Ssa) -> &'m Definition<'m> {
        &self.frame.function.values[value]
    }

    fn ty(&self, value: Ssa) -> TypeId {
        self.definition(value).ty
    }

    fn item(&self, value: Ssa) -> Item {
        match &self.frame.items[value.index()] {
            Item::Array(view) => Item::Array(View { owned: false, ..view.clone() }),
            item => item.clone(),
        }
    }

    fn items(&self, values: &[Ssa]) -> Vec<Item> {
        values.iter().map(|&value| self.item(value)).collect()
    }

    fn scalar(&self, value: Ssa) -> Result<Value> {
        match self.frame.items[value.index()] {
            Item::Scalar(value) => Ok(value),
            _ => Err(self.misplaced(value, "a number")),
        }
    }

    fn scalars(&self, values: &[Ssa]) -> Result<Vec<Value>> {
        values.iter().map(|&value| self.scalar(value)).collect()
    }

    /// Integers as indices. Allo is not strict about which it passes.
    fn indices(&mut self, values: &[Ssa]) -> Result<SmallVec<[Value; 4]>> {
        let index = |&value: &Ssa| {
            let facts = self.frame.facts.as_ref();
            let signed = facts.is_none_or(|facts| facts.is_signed_as_index(value));
            self.scalar(value).map(|value| self.b.resize(value, 64, Cast::extension(signed)))
        };
        values.iter().map(index).collect()
    }

    fn view(&self, value: Ssa) -> Result<View> {
        match self.item(value) {
            Item::Array(view) => Ok(view),
            _ => Err(self.misplaced(value, "an array")),
        }
    }

    fn element(&self, ty: TypeId) -> Result<Element> {
        let types = &self.module.types;
        let message = || format!("{} is not a type of number", types.show(ty));
        types.element(ty).ok_or_else(|| self.ill_typed(message()))
    }

    fn element_of(&self, value: Ssa) -> Result<Element> {
        self.element(self.ty(value))
    }

    fn shaped(&self, value: Ssa) -> Result<&'m Shaped> {
        self.module.types.shaped(self.ty(value)).ok_or_else(|| self.misplaced(value, "an array"))
    }

    fn misplaced(&self, value: Ssa, needed: &str) -> Failure {
        let found = self.module.types.show(self.ty(value));
        self.ill_typed(format!("this operation needs {needed} where it has {found}"))
    }

    fn ill_typed(&self, message: impl Into<String>) -> Failure {
        self.b.ill_typed(message)
    }

    fn unsupported(&self, what: &str, repair: &str) -> Failure {
        self.b.refusal(Code::Unsupported, format!("{what} is not supported"), repair)
    }
}
