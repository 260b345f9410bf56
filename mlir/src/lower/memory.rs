//! Making memories, within the limits on their size.

use std::sync::Arc;

use allo_sim_ir::{
    Bits, Buffering, Code, Data, Design, Memory, MemoryId, OpKind, Origin, Storage, Type, Value,
    eval, limits, quote,
};
use rustc_hash::FxHashMap;

use super::view::Shape;
use super::{Lowerer, View};
use crate::syntax::{Attribute, Dense, Operation, Result, Shaped, Ssa, Symbol};

#[derive(Default)]
pub(super) struct Allocations {
    bytes: u64,
    constant_bytes: usize,
    globals: FxHashMap<(usize, Type), MemoryId>,
    constants: FxHashMap<*const Dense, MemoryId>,
}

impl Lowerer<'_> {
    /// A fresh local array for the source value `value`.
    pub(super) fn allocate(&mut self, value: Ssa, shape: &[usize]) -> Result<View> {
        let memory = self.describe(value, "tmp", shape)?;
        let is_result =
            self.unit == Design::TOP && !self.frame.inlined && self.frame.function.returns(value);
        self.declare_fifos(value, &memory, is_result)?.map_or_else(|| self.declare(memory), Ok)
    }

    /// A fresh local array that the source does not have.
    pub(super) fn scratch(
        &mut self,
        name: &str,
        ty: Type,
        shape: &[usize],
        unsigned: bool,
    ) -> Result<View> {
        let origin = Origin::generated(self.b.position);
        let name = self.b.text(name);
        self.declare(Memory {
            unsigned,
            ..Memory::new(name, ty, shape.to_vec(), Storage::Local, origin)
        })
    }

    /// A fresh copy of what `view` shows.
    pub(super) fn duplicate(&mut self, view: &View) -> Result<View> {
        let Memory { ref name, ty, unsigned, fixed, .. } = self.design.memories[view.memory];
        let copy = self.scratch(&name.clone(), ty, &view.shape, unsigned)?;
        self.design.memories[copy.memory].fixed = fixed;
        self.copy(view, &copy)?;
        Ok(copy)
    }

    /// A local memory with the name, type and partition of the source value `value`.
    pub(super) fn describe(
        &mut self,
        value: Ssa,
        unnamed: &str,
        shape: &[usize],
    ) -> Result<Memory> {
        let definition = self.definition(value);
        let partition =
            self.module.types.shaped(definition.ty).map(|shaped| shaped.partition.clone());
        let ty = self.module.stream_token(definition.ty).map_or(definition.ty, |it| it.0);
        Ok(Memory {
            name: self.b.text(definition.name.as_deref().unwrap_or(unnamed)),
            ty: self.element(ty)?.ty(),
            shape: shape.to_vec(),
            unsigned: definition.unsigned,
            fixed: self.element(ty)?.if_fixed(),
            storage: Storage::Local,
            partition: partition.filter(|it| it.len() == shape.len()).unwrap_or_default(),
            ram: self.ram_of(value),
            buffering: Buffering::None,
            is_gauge: false,
            origin: Origin::generated(self.b.position),
        })
    }

    pub(super) fn declare(&mut self, memory: Memory) -> Result<View> {
        let view = self.add_memory(memory)?;
        self.b.emit(OpKind::Declare(view.memory), &[]);
        Ok(View { owned: true, ..view })
    }

    pub(super) fn add_memory(&mut self, memory: Memory) -> Result<View> {
        self.reserve(&memory.name, memory.ty, &memory.shape)?;
        let id = self.design.memories.push(memory);
        Ok(self.whole(id))
    }

    pub(super) fn whole(&self, memory: MemoryId) -> View {
        View::whole(memory, &self.design.memories[memory].shape)
    }

    /// Counts an array or a full stream against the limits, and gives its size in bytes.
    pub(super) fn reserve(&mut self, name: &str, ty: Type, shape: &[usize]) -> Result<usize> {
        // A dimension of zero must not hide others whose product overflows.
        let bytes = shape.iter().fold(ty.bytes(), |bytes, &size| bytes.saturating_mul(size.max(1)));
        let repair = "simulate a smaller instance of the design";
        let exceeded = |what: &str, limit: u64| {
            Err(limits::exceeded(what, format!("{} GiB", limit >> 30), repair, self.b.position))
        };
        if bytes > limits::ARRAY_BYTES {
            return exceeded(&format!("the size of {}", quote(name)), limits::ARRAY_BYTES as u64);
        }
        self.memories.bytes += bytes as u64;
        if self.memories.bytes > limits::DESIGN_BYTES {
            return exceeded("the size of all arrays and streams", limits::DESIGN_BYTES);
        }
        self.b.spend(1);
        Ok(bytes)
    }

    /// The shape in the type of `value`, with `sizes` for its dynamic dimensions.
    pub(super) fn shape_of(&self, value: Ssa, sizes: &[Value]) -> Result<Shape> {
        let mut sizes = sizes.iter().copied();
        let size = |size: &Option<usize>| size.map_or_else(|| self.size(sizes.next(), value), Ok);
        self.shaped(value)?.shape.iter().map(size).collect()
    }

    /// The size of one dimension of the array `of`.
    pub(super) fn size(&self, size: Option<Value>, of: Ssa) -> Result<usize> {
        let name = || self.definition(of).name.as_deref().map_or("this array".into(), quote);
        match size.and_then(|size| self.b.known(size)) {
            Some(size) => usize::try_from(size)
                .map_err(|_| self.ill_typed(format!("{} has a size of {size}", name()))),
            None => {
                let message =
                    format!("the size of {} depends on data that is computed at run time", name());
                let repair = "give it its largest size, or a size that follows from the top's arguments alone";
                Err(self.b.refusal(Code::RunTimeSize, message, repair))
            }
        }
    }

    pub(super) fn global(&mut self, op: &Operation) -> Result<View> {
        let (result, symbol) = (op.result()?, op.needs("name", op.attributes.text("name"))?);
        let Some(&Symbol::Global(index)) = self.module.symbols.get(symbol) else {
            let message = format!("the module has no global {}", quote(symbol));
            return Err(op.refusal(Code::UndefinedName, &message, crate::REPRINT));
        };
        let global = &self.module.globals[index];
        let (stored, wanted) = (self.element(global.ty)?.ty(), self.element_of(result)?);
        // `allo.get_global_fixed` reads raw fixed-point numbers from integers of another width.
        let ty = if matches!((stored, wanted), (Type::Int(_), allo_sim_ir::Element::Fixed { .. })) {
            wanted.ty()
        } else {
            stored
        };
        if let Some(&memory) = self.memories.globals.get(&(index, ty)) {
            return Ok(self.whole(memory));
        }
        let shape = self.module.types.shaped(global.ty).and_then(Shaped::sizes);
        let shape = shape
            .ok_or_else(|| self.ill_typed(format!("{} has no static shape", quote(symbol))))?;
        let data = match global.attributes.get("initial_value") {
            Some(Attribute::Dense(dense)) => Some(&dense.data),
            _ => None,
        };
        let mut memory = Memory { ty, ..self.describe(result, symbol, &shape)? };
        memory.origin.position = global.position;
        memory.origin.generated = global.attributes.flag("generated");
        // The printer states a global's name where it differs from the symbol.
        if let Some(name) = global.attributes.text("variable") {
            memory.name = name.into();
        }
        self.check_global_space(result, &memory.name);
        let initial = self.initial(&memory, data)?;
        let stateful = global.attributes.flag("static") || symbol.starts_with("__stateful_");
        let symbol = if ty == stored { symbol.into() } else { self.fresh_symbol() };
        let constant = global.attributes.flag("constant");
        memory.storage = Storage::Global { symbol, initial, constant, stateful };
        let id = self.design.memories.push(memory);
        self.memories.globals.insert((index, ty), id);
        Ok(self.whole(id))
    }

    pub(super) fn constant_array(&mut self, dense: &Arc<Dense>, value: Ssa) -> Result<View> {
        if let Some(&memory) = self.memories.constants.get(&Arc::as_ptr(dense)) {
            return Ok(self.whole(memory));
        }
        if !self.module.types.agree(dense.ty, self.ty(value)) {
            return Err(self.misplaced(value, &self.module.types.show(dense.ty)));
        }
        let mut memory = self.describe(value, "constant", &self.shape_of(value, &[])?)?;
        let initial = self.initial(&memory, Some(&dense.data))?;
        let symbol = self.fresh_symbol();
        memory.storage = Storage::Global { symbol, initial, constant: true, stateful: false };
        let id = self.design.memories.push(memory);
        self.memories.constants.insert(Arc::as_ptr(dense), id);
        Ok(self.whole(id))
    }

    fn fresh_symbol(&self) -> String {
        let mut symbol = format!("__constant_{}", self.design.memories.len());
        while self.module.symbols.contains_key(symbol.as_str()) {
            symbol.push('_');
        }
        symbol
    }

    /// Every element of a global, from a literal that may be absent or a splat.
    fn initial(&mut self, memory: &Memory, literal: Option<&Data>) -> Result<Data> {
        self.memories.constant_bytes += self.reserve(&memory.name, memory.ty, &memory.shape)?;
        if self.memories.constant_bytes > limits::CONSTANT_BYTES {
            return Err(limits::too_many_constants(self.b.position));
        }
        let (ty, count) = (memory.ty, memory.elements());
        let Some(literal) = literal else { return Ok(Data::zeros(ty, count)) };
        let fits = literal.len() == count || literal.len() == 1;
        let data = match (literal.ty(), ty) {
            (from, _) if fits && from == ty => literal.clone(),
            (from @ Type::Int(_), Type::Int(_)) if fits => Data::from_elements(
                ty,
                literal.iter().map(|bits| eval::cast(allo_sim_ir::Cast::ExtS, &bits, from, ty)),
            ),
            _ => {
                let name = quote(&memory.name);
                return Err(self.ill_typed(format!("the value of {name} does not have its type")));
            }
        };
        Ok(match data.len() {
            1 if data.get(0) == Bits::ZERO => Data::zeros(ty, count),
            1 => Data::from_bytes(ty, data.bytes().repeat(count)),
            _ => data,
        })
    }
}
