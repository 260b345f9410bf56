//! The top function and its ports.

use allo_sim_ir::build::Build;
use allo_sim_ir::transform::dataflow::OrderCheck;
use allo_sim_ir::{
    Binding, Code, Design, Diagnostic, Element, Failure, Port, Storage, Target, Type, quote,
    verify_after,
};
use cranelift_entity::SecondaryMap;

use super::call::source_name;
use super::lints::Linter;
use super::marks::{Marking, Marks};
use super::{Builder, Item, Lowerer, names};
use crate::syntax::{Attribute, Function, FunctionId, Module, Opcode, Result, TypeId};

/// What a call of the top must supply, and what it gets back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub top: String,
    pub arguments: Vec<Parameter>,
    pub results: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The author's name for it, where the IR tells.
    pub name: Option<String>,
    pub element: Element,
    /// A dynamic dimension is `None`. A stream is an array with a row for each token.
    pub shape: Vec<Option<usize>>,
    /// The parameter is passed by value.
    pub scalar: bool,
    /// True for an integer whose sign the IR does not give. Allo marks a region's unused argument so.
    pub either_sign: bool,
    /// For a result that is one of the array arguments, the index of that argument.
    pub same_as: Option<usize>,
}

/// What one call makes of one argument, as far as the sizes of arrays may depend on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentSize {
    pub shape: Vec<usize>,
    /// The value of a scalar integer.
    pub value: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Lowered {
    pub design: Design,
    pub warnings: Vec<Diagnostic>,
    /// The check of the FIFOs that are not proved to be read in the order in which they are written.
    pub order_check: Option<OrderCheck>,
    /// The arguments whose values fixed the size of an array, so that the design serves only those values.
    pub sized_by_value: Vec<usize>,
}

impl Module<'_> {
    /// The ports of the top. Without a name, the top is the one function that nothing calls.
    pub fn signature(&self, top: Option<&str>) -> Result<Signature> {
        let top = self.top(top)?;
        let function = &self.functions[top];
        let results = function.outputs.iter().enumerate();
        let returned = self.returned_arguments();
        let results = results.map(|(index, &ty)| {
            let same_as = returned[top].get(index).copied().flatten();
            Ok(Parameter { same_as, ..self.parameter(function, ty, "otypes", index)? })
        });
        Ok(Signature {
            top: function.name.to_string(),
            arguments: self.parameters(function)?,
            results: results.collect::<Result<_>>()?,
        })
    }

    /// `sizes` has an entry for each argument. Any size or value that it lacks is taken to be 1.
    pub fn lower(&self, top: Option<&str>, sizes: &[ArgumentSize]) -> Result<Lowered> {
        Ok(self.lower_marking(top, sizes, Marking::None)?.0)
    }

    pub(super) fn lower_marking(
        &self,
        top: Option<&str>,
        sizes: &[ArgumentSize],
        marking: Marking,
    ) -> Result<(Lowered, Marks<'_>)> {
        let top = self.top(top)?;
        self.check_expansion(top)?;
        self.check_kernels_are_called(top)?;
        let function = &self.functions[top];
        let parameters = self.parameters(function)?;
        let attempt =
            |fixed: &[usize]| Lowerer::new(self, function, marking).top(&parameters, sizes, fixed);
        let (mut lowered, marks) = match attempt(&[]) {
            Err(Failure::Invalid(error)) if error.code == Code::RunTimeSize => {
                // Fix every integer, then free again each that no size needs.
                let is_integer =
                    |it: &Parameter| it.scalar && matches!(it.element, Element::Int { .. });
                let integers: Vec<usize> =
                    (0..parameters.len()).filter(|&it| is_integer(&parameters[it])).collect();
                let mut best = attempt(&integers)?;
                for &spare in integers.iter().take(32) {
                    let fewer: Vec<usize> =
                        best.0.sized_by_value.iter().copied().filter(|&it| it != spare).collect();
                    best = attempt(&fewer).unwrap_or(best);
                }
                best
            }
            result => result?,
        };
        allo_sim_ir::transform::order_readers(&mut lowered.design);
        lowered.design.number_loops();
        verify_after("lowering", &lowered.design)?;
        Ok((lowered, marks))
    }

    /// For each result of each function, the argument whose memory it is, also through calls.
    fn returned_arguments(&self) -> SecondaryMap<FunctionId, Vec<Option<usize>>> {
        let mut returned: SecondaryMap<FunctionId, Vec<Option<usize>>> = SecondaryMap::new();
        for &id in &self.callees_first {
            let function = &self.functions[id];
            let (Some(body), [_, ..]) = (&function.body, &function.outputs[..]) else { continue };
            let mut argument_of = SecondaryMap::new();
            for (index, &param) in body.params.iter().enumerate() {
                let shaped = self.types.shaped(function.values[param].ty);
                argument_of[param] = shaped.is_some_and(|it| !it.tensor).then_some(index);
            }
            for call in body.operations.iter().filter(|op| op.code == Opcode::Call) {
                let callee = call.attributes.text("callee").and_then(|name| self.function(name));
                let places = callee.map_or(&[][..], |callee| &returned[callee]);
                for (&result, place) in call.results.iter().zip(places) {
                    argument_of[result] =
                        place.and_then(|it| argument_of[*call.operands.get(it)?]);
                }
            }
            let results = body.terminator().into_iter().flat_map(|end| &end.operands);
            returned[id] = results.map(|&result| argument_of[result]).collect();
        }
        returned
    }

    fn parameters(&self, function: &Function) -> Result<Vec<Parameter>> {
        let parameter = |(index, &param)| {
            let definition = &function.values[param];
            let token = self.stream_token(definition.ty).map(|it| it.0);
            let ty = token.unwrap_or(definition.ty);
            let mut parameter = self.parameter(function, ty, "itypes", index)?;
            if token.is_some() {
                parameter.scalar = false;
                parameter.shape.insert(0, None);
                if let Element::Int { signed, .. } = &mut parameter.element {
                    *signed &= !definition.unsigned;
                }
            }
            Ok(Parameter { name: definition.name.as_deref().map(String::from), ..parameter })
        };
        function.params().iter().enumerate().map(parameter).collect()
    }

    fn parameter(
        &self,
        function: &Function,
        ty: TypeId,
        letters: &str,
        index: usize,
    ) -> Result<Parameter> {
        let shape = self.types.shaped(ty).map(|shaped| shaped.shape.to_vec());
        let element = self.port(function, ty, letters, index)?;
        let letter = function.attributes.text(letters).and_then(|text| text.as_bytes().get(index));
        Ok(Parameter {
            name: None,
            element,
            either_sign: letter == Some(&b'?') && matches!(element, Element::Int { .. }),
            same_as: None,
            scalar: shape.is_none(),
            shape: shape.unwrap_or_default(),
        })
    }

    /// `letters` is `itypes` for an argument, and `otypes` for a result. `ielements` and `oelements`
    /// may say that integers hold fixed-point numbers.
    fn port(
        &self,
        function: &Function,
        ty: TypeId,
        letters: &str,
        index: usize,
    ) -> Result<Element> {
        let key = if letters == "itypes" { "ielements" } else { "oelements" };
        let meant = match function.attributes.list(key).and_then(|list| list.get(index)) {
            Some(&Attribute::Type(meant)) => self.types.element(meant),
            _ => None,
        };
        let written = self.types.element(ty);
        match meant.filter(|it| Some(it.ty()) == written.map(Element::ty)).or(written) {
            Some(Element::Int { width, signed }) => {
                let letter =
                    function.attributes.text(letters).and_then(|text| text.as_bytes().get(index));
                let is_bool = width == 1 && letter != Some(&b's');
                Ok(Element::Int { width, signed: signed && letter != Some(&b'u') && !is_bool })
            }
            Some(element) => Ok(element),
            None => {
                let (port, ty) =
                    (if letters == "itypes" { "argument" } else { "result" }, self.types.show(ty));
                let message = format!(
                    "{} cannot be the top: its {port} {index} is {ty}",
                    quote(&function.name)
                );
                let repair =
                    "give `--top` the region that declares the stream, with a kernel at each end";
                Err(Diagnostic::error(Code::StreamAtTop, message, repair)
                    .at(function.position)
                    .invalid())
            }
        }
    }
}

impl<'m> Lowerer<'m> {
    fn top(
        mut self,
        parameters: &[Parameter],
        sizes: &[ArgumentSize],
        fixed: &[usize],
    ) -> Result<(Lowered, Marks<'m>)> {
        let function = self.frame.function;
        self.add_unit(source_name(function), None, Vec::new());
        let (mut arguments, mut streams, mut fifos) = (Vec::new(), Vec::new(), Vec::new());
        for (index, parameter) in parameters.iter().enumerate() {
            let (size, is_fixed) = (sizes.get(index), fixed.binary_search(&index).is_ok());
            let mut item = self.argument(index, parameter, size.map_or(&[], |size| &size.shape))?;
            let param = function.params()[index];
            if let (Some((_, depth)), Item::Array(array)) =
                (self.module.stream_token(self.ty(param)), &item)
            {
                let port = self.stream_port(param, array.clone(), depth)?;
                item = Item::Stream(port.stream);
                streams.push(port);
            } else if let Item::Array(array) = &mut item
                && let Some(fifo) =
                    self.declare_fifos(param, &self.design.memories[array.memory].clone(), true)?
            {
                fifos.push((std::mem::replace(array, fifo.clone()), fifo));
            }
            arguments.push(match parameter.element.ty() {
                Type::Int(width) if is_fixed => {
                    let value = size.and_then(|size| size.value).unwrap_or(1);
                    Item::Scalar(self.b.constant(value.into(), Type::Int(width)))
                }
                _ => item,
            });
        }
        self.serve(&streams, true)?;
        let start = self.b.ops.len();
        let results = self.invoke(function, arguments, false)?;
        self.serve_fifos(&fifos, start)?;
        self.serve(&streams, false)?;
        self.results(results)?;
        self.b.check()?;
        let builder = std::mem::replace(&mut self.b, Builder::new(function.position, 0));
        self.finish_unit(Design::TOP, builder);
        let mut warnings = Vec::new();
        let order_check = self.dataflow.apply(&mut self.design, &mut warnings);
        for &unit in &self.printed_processes {
            self.design.units[unit].is_process = true;
        }
        names::shorten(self.design.units.values_mut().map(|unit| &mut unit.name));
        names::shorten(self.design.streams.values_mut().map(|stream| &mut stream.name));
        warnings.extend(self.warnings());
        for ((position, message), repair) in self.ignored {
            warnings
                .push(Diagnostic::warning(Code::IgnoredAttribute, message, repair).at(position));
        }
        let (design, sized_by_value) = (self.design, fixed.to_vec());
        Ok((Lowered { design, warnings, order_check, sized_by_value }, self.marks))
    }

    /// Each function that runs is examined once, however many units run it.
    fn warnings(&self) -> Vec<Diagnostic> {
        let mut linter = Linter::new(self.module);
        let of = |function: &Function| {
            let reached = self.reached.get(&*function.name)?;
            let unit = &self.design.units[reached.unit];
            let place = || match quote(&unit.name.short) {
                name if source_name(function) == unit.function => name,
                name => format!("{}, called by {name}", quote(&function.name)),
            };
            Some(linter.warnings(reached.facts.as_ref()?, place))
        };
        self.module.functions.values().filter_map(of).flatten().collect()
    }

    fn argument(&mut self, index: usize, parameter: &Parameter, given: &[usize]) -> Result<Item> {
        let size =
            |(dim, size): (usize, &Option<usize>)| size.or(given.get(dim).copied()).unwrap_or(1);
        let shape: Vec<usize> = parameter.shape.iter().enumerate().map(size).collect();
        let param = self.frame.function.params()[index];
        let mut memory = self.describe(param, &format!("arg{index}"), &shape)?;
        (memory.storage, memory.origin.generated) = (Storage::Argument, false);
        let view = self.add_memory(memory)?;
        self.design.arguments.push(Port {
            memory: view.memory,
            element: parameter.element,
            scalar: parameter.scalar,
            stream: self.module.types.is_stream(self.ty(param)),
        });
        let binding = Binding { target: Target::Memory(view.memory), name: parameter.name.clone() };
        self.design.units[Design::TOP].bindings.push(binding);
        Ok(if parameter.scalar {
            Item::Scalar(self.load(&view, &[], true)?)
        } else {
            Item::Array(view)
        })
    }

    /// Gives each result a local memory: the array itself where it is one, and otherwise a copy.
    fn results(&mut self, mut results: Vec<Item>) -> Result<()> {
        let function = self.frame.function;
        if let Some(end) = function.body.as_ref().and_then(|body| body.terminator()) {
            self.b.position = end.position;
        }
        for result in &mut results {
            if let Item::Array(view) = result
                && (!view.is_whole()
                    || self.is_fifo(view.memory)
                    || self.design.memories[view.memory].storage != Storage::Local)
            {
                *view = self.duplicate(view)?;
            }
        }
        for (index, (result, &ty)) in results.into_iter().zip(&function.outputs).enumerate() {
            let element = self.module.port(function, ty, "otypes", index)?;
            let (memory, scalar) = match result {
                Item::Array(view) => (view.memory, false),
                Item::Scalar(value) => {
                    let unsigned = matches!(
                        element,
                        Element::Int { signed: false, .. } | Element::Fixed { signed: false, .. }
                    );
                    let cell = self.scratch(&format!("ret{index}"), element.ty(), &[], unsigned)?;
                    self.design.memories[cell.memory].fixed = element.if_fixed();
                    self.store(&cell, &[], value, true)?;
                    (cell.memory, true)
                }
                _ => unreachable!("a port holds numbers"),
            };
            self.design.results.push(Port { memory, element, scalar, stream: false });
        }
        Ok(())
    }
}
