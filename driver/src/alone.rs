//! `--unit`: calls of one unit, whose streams are given and expected under their own names.

use std::sync::Arc;

use allo_sim_ir::transform::Part;
use allo_sim_ir::{
    Bits, Code, Data, Design, Diagnostic, Failure, StreamId, Target, Type, UnitId, arrays_of,
    listed, quote, suggest, verify_after,
};
use allo_sim_sim::{Ending, Options};
use allo_sim_testbench::{Arrays, Expected, Slot, Stimulus, Tensor, names_streams, stream_key};

use crate::elaborate::{Alone, Variant};
use crate::plan::{Call, Plan};
use crate::runner::Runner;
use crate::{Input, Report};

/// The count of a sink that takes whatever comes.
const ENDLESS: u64 = i64::MAX as u64;

/// Where a unit was cut from the rest of its design. Streams have their numbers in the unit's variants.
#[derive(Default)]
pub(crate) struct Cut {
    pub(crate) inputs: Vec<StreamId>,
    pub(crate) outputs: Vec<StreamId>,
    /// The places of the arguments that the rest writes.
    pub(crate) written_by_rest: Vec<usize>,
}

/// Turns calls of the whole design into calls of one unit.
pub(crate) struct Isolator {
    whole: Arc<Design>,
    unit: UnitId,
    part: Part,
    /// The arguments of the whole design, with the names that the unit has for them.
    arguments: Vec<Slot>,
    pub(crate) variants: Vec<Variant>,
    /// For each of those, the variant of the whole design and the number of tokens of each input.
    origins: Vec<(usize, Vec<usize>)>,
}

impl Isolator {
    /// `whole` is any variant of the design, and `arguments` are its slots before they have sizes.
    pub(crate) fn new(
        name: &str,
        whole: &Variant,
        mut arguments: Vec<Slot>,
    ) -> Result<Self, Failure> {
        let design = &whole.design;
        let unit = find_unit(design, name)?;
        for (slot, port) in arguments.iter_mut().zip(&design.arguments) {
            let mut bindings = design.units[unit].bindings.iter();
            let binding = bindings.find(|binding| binding.target == Target::Memory(port.memory));
            let own = binding.and_then(|binding| binding.name.clone());
            slot.name = slot.name.take().or(own.filter(|name| !names_streams(design, name)));
        }
        let (part, whole) = (Part::around(design, unit)?, Arc::clone(design));
        Ok(Self { whole, unit, part, arguments, variants: Vec::new(), origins: Vec::new() })
    }

    pub(crate) fn cut(&self) -> Cut {
        let renumbered =
            |streams: &[StreamId]| streams.iter().filter_map(|&id| self.part.stream(id)).collect();
        let is_written = |&place: &usize| {
            self.part.written_by_rest.contains(&self.whole.arguments[place].memory)
        };
        Cut {
            inputs: renumbered(&self.part.inputs),
            outputs: renumbered(&self.part.outputs),
            written_by_rest: (0..self.arguments.len()).filter(is_written).collect(),
        }
    }

    /// The arguments that `input` gives, and the tokens of each stream that enters the unit. Only what the
    /// unit reads is needed, and the tokens of other streams are ignored.
    pub(crate) fn stimulus(
        &self,
        input: Option<&Input>,
        is_random: bool,
    ) -> Result<(Stimulus, Vec<Tensor>), Failure> {
        let (whole, slots) = (&*self.whole, &self.arguments);
        let mut arrays = match input {
            Some(input) => self.arrays(input, slots, &self.part.inputs)?,
            None => Arrays::of("the call, which has no --input,", &[]),
        };
        let mut given = arrays.take_streams(whole, slots)?;
        let missing = self.part.inputs.iter().filter(|id| !given.contains_key(id));
        let missing = Vec::from_iter(missing.map(|&id| &whole.streams[id].name));
        if !missing.is_empty() {
            let (unit, streams) = (whole.units[self.unit].name.quoted(), listed(missing));
            let message =
                format!("{unit} gets from {streams}, and the call's input has no such tokens");
            let repair = "give each stream's tokens under its name. A whole run saves them with \
                          --record streams.npz; then give --input in.npz,streams.npz";
            return Err(Diagnostic::error(Code::MissingArray, message, repair).invalid());
        }
        let is_read = |k: usize| self.part.read.contains(&whole.arguments[k].memory);
        let mut stimulus = Stimulus::bind_needed(arrays, slots, is_read, is_random)?;
        let tokens = self.part.inputs.iter().filter_map(|id| {
            Some(given.remove(id)?.convert(&whole.streams[*id], &mut stimulus.warnings))
        });
        let tokens = tokens.collect::<Result<_, _>>()?;
        Ok((stimulus, tokens))
    }

    /// Makes `call` of the variant `whole` a call of the unit, whose inputs have these `tokens`.
    pub(crate) fn isolate(
        &mut self,
        call: &mut Call,
        whole: &Variant,
        tokens: Vec<Tensor>,
        expect: Option<&Input>,
    ) -> Result<(), Failure> {
        let slots = self.named(&whole.slots);
        let origin = (call.variant, Vec::from_iter(tokens.iter().map(|tensor| tensor.shape[0])));
        call.variant =
            self.origins.iter().position(|known| *known == origin).unwrap_or(self.origins.len());
        if call.variant == self.origins.len() {
            self.variants.push(self.variant(whole, &slots, &origin.1)?);
            self.origins.push(origin);
        }
        call.arguments.extend(tokens.into_iter().map(|tensor| tensor.data));
        call.arguments.extend(self.part.outputs.iter().map(|_| count(ENDLESS)));

        let Some(input) = expect else { return Ok(()) };
        let arrays = self.arrays(input, &slots, &self.part.outputs)?;
        let expected = Expected::bind_with_streams(arrays, &slots, &whole.design)?;
        let computed = |id| self.part.stream(id).filter(|_| !self.part.inputs.contains(&id));
        let expected = expected.for_part(&self.variants[call.variant].slots, computed);
        call.expected = Some(expected.ok_or_else(|| self.nothing_expected(input, call.variant))?);
        Ok(())
    }

    /// Leaves in `report` only what concerns the unit.
    pub(crate) fn narrow(&self, figures: bool, report: &mut Report) {
        let design = &self.variants[0].design;
        report
            .claims
            .retain(|claim| design.units.values().any(|unit| unit.name.short == claim.judged.unit));
        if figures {
            report.redraw(design);
        }
    }

    fn variant(
        &self,
        whole: &Variant,
        slots: &[Slot],
        tokens: &[usize],
    ) -> Result<Variant, Failure> {
        // The memories of another variant may have other numbers.
        let design = Part::around(&whole.design, self.unit)?.isolate(&whole.design, tokens);
        verify_after("isolating a unit", &design)?;
        let mut own = Slot::all(&design, &[]);
        for (slot, port) in own.iter_mut().zip(design.ports()) {
            if let Some(place) = whole.design.ports().position(|old| old.memory == port.memory) {
                (slot.key, slot.name) = (slots[place].key.clone(), slots[place].name.clone());
            }
        }
        Ok(Variant::of_part(design, own, whole, Alone { unit: self.unit, tokens: tokens.into() }))
    }

    fn named(&self, slots: &[Slot]) -> Vec<Slot> {
        let mut slots = slots.to_vec();
        slots
            .iter_mut()
            .zip(&self.arguments)
            .for_each(|(slot, own)| slot.name.clone_from(&own.name));
        slots
    }

    /// The arrays of `input`. One with no key is for the only one of `streams`, and an argument that is a
    /// stream stands for that stream.
    fn arrays(
        &self,
        input: &Input,
        slots: &[Slot],
        streams: &[StreamId],
    ) -> Result<Arrays, Failure> {
        let whole = &*self.whole;
        let is_key = |key: &str| Slot::find(slots, key).is_some() || names_streams(whole, key);
        let mut arrays = input.arrays_named(slots, &is_key, &is_key)?;
        if let [only] = streams {
            arrays.name_after(&stream_key(&whole.streams[*only].name.short));
        }
        arrays.rename(|key| {
            let port = whole.arguments.get(Slot::find(slots, key)?).filter(|port| port.stream)?;
            Some(stream_key(&whole.memories[port.memory].name))
        });
        Ok(arrays)
    }

    fn nothing_expected(&self, input: &Input, variant: usize) -> Failure {
        let arrays = self.variants[variant].slots.iter().filter(|slot| slot.role.is_computed());
        let streams = self.part.outputs.iter().map(|&id| &self.whole.streams[id].name.short);
        let outputs = listed(streams.chain(arrays.map(|slot| &slot.key)));
        let unit = self.whole.units[self.unit].name.quoted();
        let message =
            format!("{} holds no output of {unit}, so it would check nothing", input.name());
        Diagnostic::error(Code::NothingExpected, message, format!("add one of: {outputs}"))
            .invalid()
    }
}

/// Tells each sink how many tokens to take, which a first run with endless sinks finds. So the unit alone
/// decides that number, and a wrong one is a mismatch and no deadlock.
pub(crate) fn count_outputs(plan: &mut Plan, engine: Options) -> Result<(), Failure> {
    let outputs = plan.cut.outputs.clone();
    if outputs.is_empty() {
        return Ok(());
    }
    let (mut runner, mut counts) = (Runner::new(plan, engine), Vec::new());
    for index in 0..plan.calls.len() {
        let outcome = runner.call(index)?;
        if outcome.ending != Ending::Deadlock {
            break;
        }
        let put = |id: &StreamId| count(outcome.traffic[id.as_u32() as usize].tokens);
        counts.push(Vec::from_iter(outputs.iter().map(put)));
    }
    for (call, counts) in plan.calls.iter_mut().zip(counts) {
        call.arguments.splice(call.arguments.len() - counts.len().., counts);
    }
    Ok(())
}

fn count(tokens: u64) -> Data {
    Data::from_elements(Type::INDEX, [Bits::from(tokens)])
}

/// The unit of this name, or the only instance of this kernel.
fn find_unit(design: &Design, name: &str) -> Result<UnitId, Failure> {
    let units = || design.units.iter().skip(1);
    let exact = units().find(|(_, unit)| unit.name.short == name || unit.name.path == name);
    let instances =
        units().filter(|(_, unit)| arrays_of(&unit.name.short).any(|array| array == name));
    let instances = Vec::from_iter(instances);
    let (message, repair) = match (exact, &instances[..]) {
        (Some((id, _)), _) | (None, &[(id, _)]) => return Ok(id),
        (None, []) => {
            let known = Vec::from_iter(units().map(|(_, unit)| &*unit.name.short));
            (
                format!("--unit: the design has no unit {}", quote(name)),
                suggest(name, &known, "units"),
            )
        }
        (None, _) => (
            format!("--unit: {} is {} units", quote(name), instances.len()),
            format!("name one of {}", listed(instances.iter().map(|(_, unit)| &unit.name))),
        ),
    };
    Err(Diagnostic::error(Code::UnknownName, message, repair).invalid())
}
