//! The signals that show a variable in a waveform.

use allo_sim_ir::transform::Variable;
use allo_sim_ir::{Element, subscripts_of};

use super::Assignment;
use super::dump::{Dump, Kind};
use crate::number::Number;

/// A larger array shows only the element that was written last, and its index.
const MOST_ELEMENTS: usize = 1024;

pub(super) struct VariableSignals {
    element: Element,
    /// The number of its first signal. Each element has one for its value, and if that is real one for its bits.
    first: usize,
    /// The signal of the index, if the array is too large to show whole.
    index: Option<usize>,
}

impl VariableSignals {
    /// Has `declare` add each signal, which gives its number.
    pub(super) fn new(
        variable: &Variable,
        mut declare: impl FnMut(String, u32, Kind) -> usize,
    ) -> Self {
        let Variable { name, element, shape, .. } = variable;
        let (count, width) = (shape.iter().product::<usize>(), element.ty().width());
        let is_whole = count <= MOST_ELEMENTS;
        let mut signals = Vec::new();
        for index in 0..if is_whole { count } else { 1 } {
            let subscripts = if is_whole { subscripts_of(shape, index) } else { Vec::new() };
            let name = subscripts.iter().fold(name.clone(), |name, at| format!("{name}_{at}"));
            match element {
                Element::Int { signed: true, .. } => {
                    signals.push(declare(name, width, Kind::Signed))
                }
                Element::Int { .. } => signals.push(declare(name, width, Kind::Bits)),
                _ => {
                    signals.push(declare(name.clone(), 64, Kind::Real));
                    declare(name + "_bits", width, Kind::Bits);
                }
            }
        }
        let index =
            (!is_whole).then(|| declare(format!("{name}_index"), count.ilog2() + 1, Kind::Bits));
        Self { element: *element, first: signals.first().copied().unwrap_or(0), index }
    }

    pub(super) fn show(&self, Assignment { element, value, .. }: &Assignment, dump: &mut Dump) {
        let is_real = !matches!(self.element, Element::Int { .. });
        let mut signal = self.first;
        match self.index {
            Some(index) => dump.set(index, Some(&[*element as u64])),
            None => signal += element * (1 + usize::from(is_real)),
        }
        if is_real {
            dump.set(signal, Some(&[Number::decode(value, self.element).to_f64().to_bits()]));
            signal += 1;
        }
        let words = (0..self.element.ty().words()).map(|index| value.word(index));
        dump.set(signal, Some(&Vec::from_iter(words)));
    }
}
