//! The arguments of one call.

use allo_sim_ir::eval::encode_float;
use allo_sim_ir::{Bits, Code, Data, Diagnostic, Element, Failure};
use num_bigint::{BigInt, Sign};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::format::{Array, Entry, Values, assign, invalid};
use crate::number::{Number, range};
use crate::slot::list;
use crate::{Arrays, Domain, Slot, Tensor};

/// What an argument holds if no file gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zeros,
    /// The same on every machine. Each argument of each call has a sequence of its own.
    Random {
        seed: u64,
        call: u32,
    },
}

/// The arguments that a file gives.
#[derive(Debug)]
pub struct Stimulus {
    /// One for each argument.
    pub arguments: Vec<Option<Tensor>>,
    pub warnings: Vec<Diagnostic>,
}

impl Stimulus {
    /// Converts `arrays` to the types of `slots`. Unless `partial`, every argument must be there.
    pub fn bind(arrays: Arrays, slots: &[Slot], partial: bool) -> Result<Self, Failure> {
        Self::bind_needed(arrays, slots, |_| true, partial)
    }

    /// The same, where only the arguments that `is_needed` accepts can be missing.
    pub fn bind_needed(
        arrays: Arrays,
        slots: &[Slot],
        is_needed: impl Fn(usize) -> bool,
        partial: bool,
    ) -> Result<Self, Failure> {
        let Arrays { file, entries } = arrays;
        let held = list(entries.iter().map(Entry::label));
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for entry in entries {
            let index = match &entry.key {
                Some(key) => Slot::find(slots, key).or(entry.position()),
                None => Some(0),
            };
            match index.filter(|&index| index < slots.len()) {
                Some(index) => known.push((index, entry)),
                // The outputs of one call may be the inputs of the next.
                None if is_result(entry.label()) => {}
                None => unknown.push(entry),
            }
        }
        let entries = assign(&file, slots, known)?;
        let missing = (0..slots.len()).filter(|&k| entries[k].is_none() && is_needed(k));
        let missing: Vec<_> = missing.map(|k| format!("{}: {}", slots[k], slots[k].ty())).collect();
        if !partial && !missing.is_empty() {
            return Err(invalid(
                Code::MissingArray,
                format!("{file} lacks {}; it holds {held}", list(missing)),
                "save every argument as arg0, arg1 and so on, with zeros for those that the design \
                 only writes, or fill the rest with --random SEED",
            ));
        }
        let mut warnings = Vec::new();
        if !unknown.is_empty() {
            let message =
                format!("no argument takes {} from {file}", list(unknown.iter().map(Entry::label)));
            let arguments = format!("the design's arguments are: {}", list(slots));
            if !missing.is_empty() {
                let message = format!("{message}, and {} would be random", list(missing));
                let repair = format!("rename or remove it; {arguments}");
                return Err(invalid(Code::UnknownArray, message, repair));
            }
            let repair = format!("remove or rename it; {arguments}");
            warnings.push(Diagnostic::warning(Code::UnusedArray, message, repair));
        }
        let mut arguments = Vec::new();
        for (slot, entry) in slots.iter().zip(entries) {
            let array = entry.map(|entry| entry.read(&file, slot)).transpose()?;
            arguments.push(array.map(|it| convert(it, &file, slot, &mut warnings)).transpose()?);
        }
        Ok(Self { arguments, warnings })
    }
}

impl Fill {
    /// The `length` elements of argument `index`. Random integers and fixed point cover their whole
    /// range, and random floats lie between -1 and 1.
    pub fn make(self, index: usize, element: Element, length: usize) -> Data {
        let ty = element.ty();
        let Some(mut random) = self.generator(index) else { return Data::zeros(ty, length) };
        let draw = |_| match element {
            Element::Float(format) => {
                encode_float(libm::ldexp((random.next_u64() >> 11) as f64, -52) - 1.0, format)
            }
            _ if ty.width() <= 64 => Bits::from_signed(random.next_u64().into(), ty.width()),
            _ => {
                let mut bytes = vec![0; ty.bytes()];
                random.fill_bytes(&mut bytes);
                Bits::wrap(&BigInt::from_bytes_le(Sign::Plus, &bytes), ty.width())
            }
        };
        Data::from_elements(ty, (0..length).map(draw))
    }

    /// The same, within `domain`. In place of zero, a range that lacks it has its nearer end.
    pub fn make_within(self, index: usize, domain: &Domain, length: usize) -> Data {
        if !domain.is_given {
            return self.make(index, domain.element, length);
        }
        let (mut random, zero) = (self.generator(index), domain.nearest(0.0));
        let draw = |_| random.as_mut().map_or_else(|| zero.clone(), |random| domain.draw(random));
        Data::from_elements(domain.element.ty(), (0..length).map(draw))
    }

    fn generator(self, index: usize) -> Option<ChaCha8Rng> {
        let Fill::Random { seed, call } = self else { return None };
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(u64::from(call) << 32 | index as u64);
        Some(random)
    }
}

fn is_result(key: &str) -> bool {
    key.strip_prefix("ret").is_some_and(|index| index.parse::<usize>().is_ok())
}

pub(crate) fn convert(
    array: Array,
    file: &str,
    slot: &Slot,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Tensor, Failure> {
    if let Some(index) = array.first_unknown() {
        let place = slot.element_name(&array.shape, index);
        let message = format!("{file} leaves bits of {place} unknown, and an input needs them all");
        let repair = "replace each x or z with a digit, and skip no address";
        return Err(invalid(Code::ValueDoesNotFit, message, repair));
    }
    let (Array { shape, values, .. }, element) = (array, slot.element);
    let values = match values {
        Values::Packed(stored, data) if stored == element => return Ok(Tensor { shape, data }),
        values => values,
    };
    let mut data = Data::zeros(element.ty(), values.len());
    let mut first_rounded = None;
    for index in 0..values.len() {
        let number = values.get(index);
        let unsigned = || slot.either_sign.then(|| number.encode(element.int_with_sign(false)))?;
        let Some(encoded) = number.encode(element).or_else(unsigned) else {
            let place = slot.element_name(&shape, index);
            return Err(invalid(
                Code::ValueDoesNotFit,
                format!(
                    "{place} in {file} is {number}, but {slot} is {element}, which holds {}",
                    range(element)
                ),
                "correct the value; if it is meant to wrap or round, do that with numpy first",
            ));
        };
        // A decimal such as 0.1 always stands for the nearest float.
        let decimal = matches!(
            (&values, &number, element),
            (Values::Text(_), Number::Float(_) | Number::Dyadic(_), Element::Float(_))
        );
        if !encoded.exact && !decimal {
            first_rounded.get_or_insert(index);
        }
        data.set(index, &encoded.bits);
    }
    if let Some(index) = first_rounded {
        let (place, kept) =
            (slot.element_name(&shape, index), Number::decode(&data.get(index), element));
        let warning = Diagnostic::warning(
            Code::InputRounded,
            format!(
                "{slot} is given values that {element} cannot hold exactly, and they are rounded"
            ),
            format!(
                "round them to {element} first, so that the expected values come from the same inputs"
            ),
        );
        let example = format!("{place} in {file} is {}, and becomes {kept}", values.get(index));
        warnings.push(warning.with_note(example, None));
    }
    Ok(Tensor { shape, data })
}
