//! One array of a file, once it has been read.

use allo_sim_ir::{Bits, Data, Element};

use crate::Tolerance;
use crate::number::Number;

#[derive(Clone)]
pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Values,
    /// The bits of each element that a hex file leaves unknown, if there are any. They are 0 in `values`.
    pub(crate) unknown: Option<Data>,
}

/// Elements in row-major order.
#[derive(Clone)]
pub(crate) enum Values {
    /// Laid out as the elements of a design are.
    Packed(Element, Data),
    Text(Vec<Number>),
}

impl Array {
    pub(crate) fn new(shape: Vec<usize>, values: Values) -> Self {
        Self { shape, values, unknown: None }
    }

    /// The array of this `shape` that begins at element `start`.
    pub(crate) fn part(&self, start: usize, shape: Vec<usize>) -> Self {
        let range = start..start + shape.iter().product::<usize>();
        let part = |data: &Data| Data::from_elements(data.ty(), range.clone().map(|k| data.get(k)));
        let values = match &self.values {
            Values::Packed(element, data) => Values::Packed(*element, part(data)),
            Values::Text(numbers) => Values::Text(numbers[range.clone()].to_vec()),
        };
        Self { shape, values, unknown: self.unknown.as_ref().map(part) }
    }

    /// True if `got` is what element `index` expects. An unknown bit expects nothing.
    pub(crate) fn agrees(
        &self,
        index: usize,
        got: &Bits,
        element: Element,
        tolerance: Tolerance,
    ) -> bool {
        match self.partly_known(index) {
            Some((known, unknown)) => (0..element.ty().words())
                .all(|word| got.word(word) & !unknown.word(word) == known.word(word)),
            None => tolerance.agrees(got, &self.values.get(index), element),
        }
    }

    /// Element `index` as a number, or in hex if some of its bits are unknown.
    pub(crate) fn show(&self, index: usize, element: Element) -> String {
        let Some((known, unknown)) = self.partly_known(index) else {
            return self.values.get(index).show(element);
        };
        let digits = element.ty().width().div_ceil(4) as usize;
        let [known, unknown] =
            [known, unknown].map(|bits| format!("{:0digits$x}", bits.unsigned()));
        let digit = |(known, unknown)| if unknown == '0' { known } else { 'x' };
        format!("'h{}", String::from_iter(known.chars().zip(unknown.chars()).map(digit)))
    }

    /// The first element that has an unknown bit.
    pub(crate) fn first_unknown(&self) -> Option<usize> {
        self.unknown.as_ref()?.iter().position(|bits| !bits.is_zero())
    }

    /// True if the array has elements, and no bit of them is known.
    pub(crate) fn is_all_unknown(&self) -> bool {
        self.unknown.as_ref().is_some_and(|unknown| {
            let ones = Bits::from_signed(-1, unknown.ty().width());
            unknown.iter().all(|bits| bits == ones)
        })
    }

    fn partly_known(&self, index: usize) -> Option<(Bits, Bits)> {
        let (Values::Packed(_, known), Some(unknown)) = (&self.values, &self.unknown) else {
            return None;
        };
        Some((known.get(index), unknown.get(index))).filter(|(_, unknown)| !unknown.is_zero())
    }
}

impl Values {
    pub(crate) fn len(&self) -> usize {
        match self {
            Values::Packed(_, data) => data.len(),
            Values::Text(numbers) => numbers.len(),
        }
    }

    pub(crate) fn get(&self, index: usize) -> Number {
        match self {
            Values::Packed(element, data) => Number::decode(&data.get(index), *element),
            Values::Text(numbers) => numbers[index].clone(),
        }
    }
}
