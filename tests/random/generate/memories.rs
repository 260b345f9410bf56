//! Arrays and variables, and accesses that stay inside them.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::types::Ty;
use super::values::literal;
use super::{Kind, Thing, Who, Writer};

/// A longer argument repeats.
const DISTINCT: usize = 23;

/// An element, ready for a load or a store.
pub(super) struct Place {
    dialect: &'static str,
    text: String,
}

impl Thing {
    pub(super) fn contents(&self, call: u64) -> Vec<i128> {
        if self.seed == 0 {
            return vec![0];
        }
        let mut random = ChaCha8Rng::seed_from_u64(self.seed ^ call);
        let length = DISTINCT.min(self.shape.iter().product());
        (0..length).map(|_| self.element.sample(&mut random)).collect()
    }
}

impl Place {
    pub(super) fn indexed((name, spelling): (String, String), subscripts: &str) -> Self {
        Self { dialect: "memref", text: format!("{name}[{subscripts}] : {spelling}") }
    }
}

impl Writer<'_> {
    pub(super) fn shape(&mut self) -> Vec<usize> {
        self.pick(&[&[4][..], &[7], &[8], &[12], &[16], &[16], &[3, 4], &[4, 4], &[2, 5]]).into()
    }

    /// One with no owner yet, and no partition.
    pub(super) fn memory(&mut self, stem: &str, element: Ty, shape: &[usize]) -> Thing {
        let extents: String = shape.iter().map(|it| format!("{it}x")).collect();
        let (name, spelling) = (self.name(stem), format!("memref<{extents}{element}>"));
        Thing { name, spelling, element, shape: shape.into(), ..Thing::default() }
    }

    /// The same, with a partition now and then.
    pub(super) fn array(&mut self, stem: &str, element: Ty, shape: &[usize]) -> Thing {
        let mut array = self.memory(stem, element, shape);
        let layout = self.rarely(3, |it| {
            let dimensions: Vec<_> = (0..shape.len()).map(|it| format!("d{it}")).collect();
            let (banks, addresses): (Vec<_>, Vec<_>) = dimensions
                .iter()
                .zip(shape)
                .map(|(name, &extent)| it.banking(name, extent))
                .unzip();
            let [from, to] = [dimensions, [banks, addresses].concat()].map(|it| it.join(", "));
            format!(", affine_map<({from}) -> ({to})>")
        });
        if let Some(layout) = layout.filter(|_| !shape.is_empty()) {
            array.spelling.insert_str(array.spelling.len() - 1, &layout);
        }
        array
    }

    /// The bank and the address of one dimension.
    fn banking(&mut self, name: &str, extent: usize) -> (String, String) {
        let factor = self.between(2..=extent.min(4));
        let [within, across] = ["mod", "floordiv"].map(|op| format!("{name} {op} {factor}"));
        match self.between(0..=3) {
            0 if extent <= 8 => (name.into(), "0".into()),
            1 if extent <= 16 => (across, within),
            2 => ("0".into(), name.into()),
            _ => (within, across),
        }
    }

    pub(super) fn argument(&mut self, thing: Thing) -> usize {
        let seed = self.random.random::<u64>() ^ self.taste.copy << 8;
        self.add(Thing { seed, ..thing })
    }

    pub(super) fn scalar_argument(&mut self, element: Ty) -> usize {
        let (name, spelling) = (self.name("scalar"), element.to_string());
        self.argument(Thing { name, spelling, element, ..Thing::default() })
    }

    /// Declares a local. Only a racy design may leave it as the last call did.
    pub(super) fn local(&mut self, owner: usize, thing: Thing) -> usize {
        let Thing { name, spelling, element, .. } = &thing;
        let mut declaration = allocation(&thing);
        if self.taste.kind != Kind::Racy || !self.one_in(4) {
            let first = format!("%{name}_first");
            declaration += &literal(&first, self.between(0..=5) as i128, *element);
            declaration += &match thing.shape[..] {
                [] => format!("\naffine.store {first}, %{name}[] : {spelling}\n"),
                _ => format!("\nlinalg.fill ins({first} : {element}) outs(%{name} : {spelling})\n"),
            };
        }
        self.add(Thing { owner: Some(owner), declaration, ..thing })
    }

    /// A variable that is declared here, as `first`.
    pub(super) fn variable(&mut self, who: Who, element: Ty, first: &str) -> Place {
        let thing = self.memory("temporary", element, &[]);
        self.line(who, allocation(&thing).trim_end());
        let text = format!("%{}[] : {}", thing.name, thing.spelling);
        let place = Place { dialect: "affine", text };
        self.store(who, &place, first);
        place
    }

    /// A `Stateful`, or else a table of constants.
    pub(super) fn global(&mut self, owner: usize, is_stateful: bool) -> usize {
        let (element, length) = (Ty::Int(self.ty().width().clamp(2, 64)), self.between(2..=9));
        let shape = if is_stateful && self.one_in(2) { vec![] } else { vec![length] };
        let thing = self.memory(if is_stateful { "state" } else { "table" }, element, &shape);
        let mut number = || element.sample(&mut self.random).to_string();
        let (prefix, initial, mark) = match is_stateful {
            true => ("__stateful_", number(), " {static}"),
            false => {
                let numbers: Vec<_> = (0..length).map(|_| number()).collect();
                ("", format!("[{}]", numbers.join(", ")), "")
            }
        };
        let Thing { name, spelling, .. } = &thing;
        let symbol = format!("@{prefix}{name} : {spelling}");
        let global = format!("memref.global \"private\" {symbol} = dense<{initial}>{mark}\n");
        let declaration = format!("%{name} = memref.get_global {symbol}\n");
        self.add(Thing { owner: Some(owner), declaration, global, ..thing })
    }

    /// Copies a memory that was used to an argument of its own, so that it is compared.
    pub(super) fn reveal(&mut self, unit: usize, memory: usize) {
        self.part(|it| {
            let Thing { element, shape, owner, .. } = it.things[memory].clone();
            let function = it.region.units[unit].function;
            if owner == Some(function) && it.functions[function].uses.contains(&memory) {
                let copy = it.memory("last", element, &shape);
                let copy = it.add(copy);
                let [from, to] = [memory, copy].map(|thing| it.touch(Who::only(unit), thing));
                let line = format!("memref.copy {}, {} : {} to {}", from.0, to.0, from.1, to.1);
                it.line(Who::only(unit), line);
            }
        });
    }

    pub(super) fn read(&mut self, who: Who, memory: usize, depth: u32) -> String {
        if !self.things[memory].spelling.starts_with("memref") {
            return self.touch(who, memory).0;
        }
        let place = self.place(who, memory, depth);
        self.load(who, &place)
    }

    pub(super) fn load(&mut self, who: Who, Place { dialect, text }: &Place) -> String {
        self.op(who, format!("{dialect}.load {text}"))
    }

    pub(super) fn store(&mut self, who: Who, Place { dialect, text }: &Place, value: &str) {
        self.line(who, format!("{dialect}.store {value}, {text}"));
    }

    pub(super) fn place(&mut self, who: Who, memory: usize, depth: u32) -> Place {
        let shape = self.things[memory].shape.clone();
        let is_affine = shape.is_empty() || self.taste.is_regular || self.one_in(2);
        let subscript = |&extent: &usize| match is_affine {
            true => self.affine_subscript(who, extent),
            false => self.computed_subscript(who, extent, depth),
        };
        let subscripts = shape.iter().map(subscript).collect::<Vec<_>>().join(", ");
        let place = Place::indexed(self.touch(who, memory), &subscripts);
        if is_affine { Place { dialect: "affine", ..place } } else { place }
    }

    fn affine_subscript(&mut self, who: Who, extent: usize) -> String {
        // Vectors need unit strides.
        if self.taste.is_regular && !self.one_in(8) {
            let fitting = self.region.counts.iter().filter(|it| it.below <= extent);
            if let Some(count) = fitting.max_by_key(|it| it.below == extent) {
                return count.name.clone();
            }
        }
        let (form, offset) = (self.between(0..=9), self.between(0..=extent - 1));
        let Some(count) = self.count(who).filter(|it| it.is_affine && form > 0) else {
            return offset.to_string();
        };
        let (name, last) = (count.name, count.below - 1);
        match (form, extent.checked_sub(count.below)) {
            (1, Some(room)) => format!("-{name} + {}", last + offset.min(room)),
            (2, _) if 2 * last < extent => format!("{name} * 2"),
            (3..7, Some(_)) => name,
            (_, Some(room)) => format!("{name} + {}", offset % (room + 1)),
            (_, None) if self.taste.is_regular => offset.to_string(),
            (1..3, None) => format!("{name} floordiv {}", count.below.div_ceil(extent)),
            (_, None) => format!("({name} * {} + {offset}) mod {extent}", 1 + form % 3),
        }
    }

    fn computed_subscript(&mut self, who: Who, extent: usize, depth: u32) -> String {
        match (self.count(who), self.between(0..=3)) {
            (Some(count), 0) if count.below <= extent => count.name,
            // A few elements, so that accesses meet.
            (_, few) => {
                let word = self.below(who, if few == 1 { extent.min(2) } else { extent }, depth);
                self.index(who, &word)
            }
        }
    }
}

pub(super) fn allocation(Thing { name, spelling, .. }: &Thing) -> String {
    format!("%{name} = memref.alloc() {{name = \"{name}\"}} : {spelling}\n")
}
