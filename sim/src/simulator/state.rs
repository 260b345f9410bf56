//! What one call leaves for the next, as plain data that another simulator of the module can take.

use std::collections::BTreeMap;

use allo_sim_ir::{Bits, Data};

use super::{Simulator, globals};

/// The globals and tokens that a simulator holds between calls. All numbers are in little-endian bytes.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The contents of each global, by its symbol.
    pub globals: BTreeMap<String, Vec<u8>>,
    /// The elements of the tokens that each stream holds, by its number.
    pub tokens: BTreeMap<u32, Vec<Vec<u8>>>,
}

impl Simulator {
    pub fn state(&self) -> State {
        let contents =
            self.globals(|_| true).into_iter().map(|(symbol, data)| (symbol, data.bytes().into()));
        let bytes = |element: &Bits| element.unsigned().to_bytes_le().1;
        let tokens =
            self.leftovers.iter().map(|(id, held)| (id.as_u32(), held.iter().map(bytes).collect()));
        State { globals: contents.collect(), tokens: tokens.collect() }
    }

    /// Takes over a saved state, which may be from calls with other shapes.
    pub fn set_state(&mut self, state: &State) {
        for (id, symbol, initial) in globals(&self.plan.design) {
            let fits = |bytes: &&Vec<u8>| bytes.len() == initial.bytes().len();
            if let Some(bytes) = state.globals.get(symbol).filter(fits) {
                self.backend.store(id, &Data::from_bytes(initial.ty(), bytes.clone()));
            }
        }
        self.leftovers.clear();
        for id in self.plan.design.streams.keys() {
            let Some(held) = state.tokens.get(&id.as_u32()) else { continue };
            self.leftovers
                .insert(id, held.iter().map(|bytes| Bits::from_le_bytes(bytes)).collect());
            // The depth of a stream that is an argument follows the call's shape.
            self.plan.depths[id] = self.plan.depths[id].max(self.held(id));
        }
    }
}
