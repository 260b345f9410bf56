//! Expected values, and their comparison with a call's outputs.

use std::collections::BTreeMap;

use allo_sim_ir::{Code, Data, Design, Diagnostic, Element, Failure, StreamId, nearest};

use crate::format::{Array, Entry, Values, assign, invalid, positional_outputs};
use crate::number::Number;
use crate::slot::list;
use crate::{Arrays, GivenTokens, Role, Slot, Tolerance};

/// What some of the outputs and streams of one call should be. There is at least one.
pub struct Expected {
    file: String,
    checks: Vec<Check>,
    pub streams: BTreeMap<StreamId, GivenTokens>,
    pub warnings: Vec<Diagnostic>,
}

struct Check {
    index: usize,
    slot: Slot,
    array: Array,
}

impl Expected {
    /// Matches `arrays` to the outputs among `slots`, which are those of [`Slot::all`].
    pub fn bind(arrays: Arrays, slots: &[Slot]) -> Result<Self, Failure> {
        Self::bind_with_streams(arrays, slots, &Design::default())
    }

    /// The same, where a key may also name a stream of `design`.
    pub fn bind_with_streams(
        mut arrays: Arrays,
        slots: &[Slot],
        design: &Design,
    ) -> Result<Self, Failure> {
        let mut warnings = arrays.shadowed_streams(design, slots);
        warnings.extend(arrays.settle_lone_array(design, slots));
        let mut streams = arrays.take_streams(design, slots)?;
        streams.retain(|_, tokens| !tokens.array.is_all_unknown());
        let Arrays { file, entries } = arrays;
        let entries = locate(&file, entries, slots, design)?;
        let mut checks = Vec::new();
        for (index, (slot, entry)) in slots.iter().zip(assign(&file, slots, entries)?).enumerate() {
            if let Some(entry) = entry.filter(|_| slot.role != Role::Scalar) {
                checks.push(Check { index, slot: slot.clone(), array: entry.read(&file, slot)? });
            }
        }
        checks.retain(|check| !check.array.is_all_unknown());
        if streams.is_empty() && checks.iter().all(|check| check.array.values.len() == 0) {
            let message = format!("{file} holds no output, so it would check nothing");
            return Err(invalid(Code::NothingExpected, message, Slot::list_outputs(slots)));
        }
        let computed = Slot::having(slots, Role::is_computed);
        let has_only_inputs = checks.iter().all(|check| check.slot.role == Role::Array);
        if !computed.is_empty() && streams.is_empty() && has_only_inputs {
            warnings.push(Diagnostic::warning(
                Code::OnlyInputsExpected,
                format!("{file} checks only arrays that the design never writes"),
                format!("add what it computes: {}", list(computed.iter().map(|&k| &slots[k]))),
            ));
        }
        Ok(Self { file, checks, streams, warnings })
    }

    /// Keeps what a part of the design computes. That part has `slots`, and `renumber` gives its number
    /// for each stream that it puts on. Returns `None` if nothing is left.
    pub fn for_part(
        mut self,
        slots: &[Slot],
        renumber: impl Fn(StreamId) -> Option<StreamId>,
    ) -> Option<Self> {
        self.checks.retain_mut(|check| {
            let is_same = |slot: &Slot| slot.key == check.slot.key && slot.role.is_computed();
            slots.iter().position(is_same).map(|index| check.index = index).is_some()
        });
        let streams = self.streams.into_iter();
        self.streams = streams.filter_map(|(id, tokens)| Some((renumber(id)?, tokens))).collect();
        (self.checks.len() + self.streams.len() > 0).then_some(self)
    }

    /// The keys of the outputs that are checked.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().map(|check| check.slot.key.as_str())
    }

    /// An error for each output that differs. `values` has the contents of every slot.
    pub fn compare(&self, values: &[&Data], tolerance: Tolerance) -> Vec<Diagnostic> {
        self.compare_only(|_| true, values, tolerance).into_iter().map(|(_, error)| error).collect()
    }

    /// The same, for the outputs whose places `is_known` accepts. Each error comes with its place.
    pub fn compare_only(
        &self,
        is_known: impl Fn(usize) -> bool,
        values: &[&Data],
        tolerance: Tolerance,
    ) -> Vec<(usize, Diagnostic)> {
        let known = self.checks.iter().filter(|check| is_known(check.index));
        known
            .filter_map(|check| {
                Some((check.index, check.compare(&self.file, values[check.index], tolerance)?))
            })
            .collect()
    }
}

impl Check {
    fn compare(&self, file: &str, got: &Data, tolerance: Tolerance) -> Option<Diagnostic> {
        let Check { slot, array: array @ Array { shape, values, .. }, .. } = self;
        let element = slot.element;
        if matches!(values, Values::Packed(stored, data) if *stored == element && data == got) {
            return None;
        }
        let agrees = |k, element| array.agrees(k, &got.get(k), element, tolerance);
        let agrees_unsigned = |k| slot.either_sign && agrees(k, element.int_with_sign(false));
        let differs = |&k: &usize| !agrees(k, element) && !agrees_unsigned(k);
        let mut differing = (0..got.len()).filter(differs);
        let first = differing.next()?;
        let distance = |k| Number::decode(&got.get(k), element).distance(&values.get(k));
        let (count, worst) = differing.fold((1, first), |(count, worst), index| {
            (count + 1, if distance(index) > distance(worst) { index } else { worst })
        });
        let describe = |index| {
            let (place, expected) = (slot.element_name(shape, index), array.show(index, element));
            let got = Number::decode(&got.get(index), element).show(element);
            format!("{place} is {got}, expected {expected}")
        };
        let message = match shape[..] {
            [] => format!("{slot} differs from {file}: {}", describe(first)),
            _ => format!(
                "{slot} differs from {file} in {count} of {} elements: {}",
                got.len(),
                describe(first)
            ),
        };
        let repair = match element {
            Element::Int { .. } if tolerance == Tolerance::default() => "",
            Element::Int { .. } => "; --rtol and --atol do not apply to integers",
            Element::Fixed { width: 54.., .. } => {
                "; a float64 holds 53 bits, so give every digit in JSON, or allow for rounding with --rtol"
            }
            _ => ", or allow for rounding with --rtol and --atol",
        };
        let repair = format!("correct the design or the expected values{repair}");
        let mut mismatch = Diagnostic::error(Code::Mismatch, message, repair);
        if worst != first {
            mismatch.add_note(format!("the largest difference: {}", describe(worst)), None);
        }
        Some(mismatch)
    }
}

/// The slot of each entry.
fn locate(
    file: &str,
    entries: Vec<Entry>,
    slots: &[Slot],
    design: &Design,
) -> Result<Vec<(usize, Entry)>, Failure> {
    let order = positional_outputs(file, &entries, slots)?;
    let locate = |entry: Entry| {
        let Some(key) = &entry.key else { return Ok((Slot::sole_output(slots, file)?, entry)) };
        match Slot::find(slots, key).or_else(|| order.get(entry.position()?).copied()) {
            Some(index) => Ok((index, entry)),
            None => Err(invalid(
                Code::UnknownArray,
                format!("{file} holds {key}, which names no output of the design"),
                format!("rename or remove it; {}", known_keys(key, slots, design)),
            )),
        }
    };
    entries.into_iter().map(locate).collect()
}

/// The keys that `key` may be meant for.
fn known_keys(key: &str, slots: &[Slot], design: &Design) -> String {
    let streams = design.streams.values().filter(|stream| stream.hands_over.is_none());
    let streams: Vec<&str> = streams.map(|stream| &*stream.name.short).collect();
    let outputs = Slot::list_outputs(slots);
    match nearest(key, streams.iter().copied()) {
        _ if streams.is_empty() => outputs,
        Some(name) => format!("{outputs}; and it has a stream {name}"),
        None => format!("{outputs}; its streams are: {}", list(streams)),
    }
}
