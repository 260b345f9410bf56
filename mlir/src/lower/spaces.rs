//! Memory spaces: the FIFOs of `to`, and the RAMs of `Memory(...)`.

use allo_sim_ir::build::Build;
use allo_sim_ir::transform::dataflow::FifoArray;
use allo_sim_ir::{
    Code, Diagnostic, IntOp, Memory, MemoryId, OpKind, Ram, Storage, Value, limits, quote,
};

use super::affine::Indices;
use super::view::elements;
use super::{Item, Lowerer, View};
use crate::syntax::{Result, Space, Ssa, TypeId};

impl<'m> Lowerer<'m> {
    /// The RAM that the type of `value` names. A space that means nothing here is warned of.
    pub(super) fn ram_of(&mut self, value: Ssa) -> Option<Ram> {
        let space = match self.space(self.ty(value)) {
            Space::Plain => return None,
            // Allo prints no directive for a kind that has no resource.
            Space::Number(0..=8) => return None,
            Space::Number(number) if let Some(ram) = Ram::from_space(*number) => return Some(ram),
            Space::Text(text) if is_fifo(text) => return None,
            Space::Number(number) => number.to_string(),
            Space::Text(text) => text.to_string(),
        };
        let name = self.definition(value).name.as_deref().map_or("this array".into(), quote);
        let message = format!(
            "the memory space {} of {name} is not known, so it is a plain array",
            quote(&space)
        );
        self.ignore(
            self.b.position,
            message,
            "remove the space, or give --allow ignored-attribute",
        );
        None
    }

    /// Declares `memory` as FIFOs, if the type of `value` says that it is. The FIFOs of a port of the top
    /// also hold all their elements, so that the caller is never late and never full.
    pub(super) fn declare_fifos(
        &mut self,
        value: Ssa,
        memory: &Memory,
        is_port: bool,
    ) -> Result<Option<View>> {
        let Space::Text(text) = self.space(self.ty(value)) else { return Ok(None) };
        if !is_fifo(text) {
            return Ok(None);
        }
        let Some(mut array) = parse(text, &memory.shape) else {
            let message =
                format!("{} cannot have the memory space {}", quote(&memory.name), quote(text));
            let repair = "write `stream:DEPTH`, or add `;` and for each dimension `S` if it chooses a FIFO and `T` if not";
            return Err(Diagnostic::error(Code::BadAttribute, message, repair)
                .at(self.b.position)
                .invalid());
        };
        let count = elements(&array.extents(&memory.shape));
        array.depth = array
            .depth
            .saturating_add(usize::from(is_port) * (elements(&memory.shape) / count.max(1)));
        if array.depth > limits::STREAM_DEPTH {
            let what = format!("the depth of {}", quote(&memory.name));
            return Err(limits::exceeded(
                what,
                limits::STREAM_DEPTH,
                "give `to` a depth",
                self.b.position,
            ));
        }
        self.reserve(&memory.name, memory.ty, &[count, array.depth])?;
        self.b.spend(count.saturating_mul(8));
        self.b.check()?;
        let id = self.design.memories.push(Memory {
            storage: Storage::Local,
            partition: Vec::new(),
            ..memory.clone()
        });
        self.b.emit(OpKind::Declare(id), &[]);
        self.dataflow.fifos.insert(id, array);
        Ok(Some(self.whole(id)))
    }

    pub(super) fn is_fifo(&self, memory: MemoryId) -> bool {
        self.dataflow.fifos.contains_key(&memory)
    }

    /// A subscript for each dimension of `memory`, from a row-major `address`.
    pub(super) fn unflatten(&mut self, memory: MemoryId, mut address: Value) -> Indices {
        let mut subscripts = Indices::new();
        for extent in self.design.memories[memory].shape.clone().into_iter().skip(1).rev() {
            subscripts.insert(0, self.b.with(IntOp::FloorMod, address, extent.max(1) as i128));
            address = self.b.with(IntOp::FloorDiv, address, extent.max(1) as i128);
        }
        subscripts.insert(0, address);
        subscripts
    }

    /// Warns if the global `name`, which `value` stands for, is said to be a FIFO.
    pub(super) fn check_global_space(&mut self, value: Ssa, name: &str) {
        if matches!(self.space(self.ty(value)), Space::Text(text) if is_fifo(text)) {
            let message =
                format!("the global {} is said to be a FIFO, and stays an array", quote(name));
            self.ignore(
                self.b.position,
                message,
                "copy it to a local array, and apply `to` to that",
            );
        }
    }

    /// Warns if a parameter of type `ty` is a FIFO, and `argument` is none.
    pub(super) fn check_parameter_space(&mut self, argument: &Item, ty: TypeId) {
        if let (Item::Array(view), Space::Text(text)) = (argument, self.space(ty))
            && is_fifo(text)
            && !self.is_fifo(view.memory)
        {
            let name = quote(&self.design.memories[view.memory].name);
            let message = format!(
                "{name} is passed as a FIFO, but is declared as a plain array, and stays one"
            );
            self.ignore(self.b.position, message, "apply `to` where the array is declared");
        }
    }

    fn space(&self, ty: TypeId) -> &'m Space {
        self.module.types.shaped(ty).map_or(&Space::Plain, |shaped| &shaped.space)
    }
}

fn is_fifo(space: &str) -> bool {
    space.starts_with("stream")
}

/// Reads `stream:N;SST`. With no depth, or -1, a FIFO holds each of its elements.
fn parse(space: &str, shape: &[usize]) -> Option<FifoArray> {
    let (head, letters) =
        space.split_once(';').map_or((space, None), |(head, letters)| (head, Some(letters)));
    let letter = |letter| matches!(letter, 'S' | 'T').then_some(letter == 'S');
    let spatial: Vec<bool> = match letters {
        Some(letters) => letters.chars().map(letter).collect::<Option<_>>()?,
        None => vec![false; shape.len()],
    };
    // A view keeps the letters of the dimensions that it has dropped.
    let spatial = spatial.get(spatial.len().checked_sub(shape.len())?..)?.to_vec();
    let within: Vec<usize> = shape
        .iter()
        .zip(&spatial)
        .filter(|(_, chooses)| !**chooses)
        .map(|(&extent, _)| extent)
        .collect();
    let depth = match head {
        "stream" | "stream:-1" => elements(&within),
        _ => head.strip_prefix("stream:")?.parse().ok()?,
    };
    Some(FifoArray { spatial, depth })
}
