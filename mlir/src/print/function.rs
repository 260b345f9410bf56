//! One unit as a function: its header, its ports and the names of its values.

use allo_sim_ir::{
    Bits, Design, Element, MemoryId, Op, OpKind, Port, Storage, Target, Type, Unit, UnitId, Value,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::interface::Interfaces;
use super::spell::{self, Attributes, list};

pub(super) struct Printer<'d> {
    pub design: &'d Design,
    pub interfaces: &'d Interfaces,
    pub unit: &'d Unit,
    pub reader: Reader,
    pub values: SecondaryMap<Value, Spelling>,
    pub targets: FxHashMap<Target, String>,
    /// The place of each parameter.
    pub params: FxHashMap<Target, usize>,
    /// The scalar ports that need no memory, each with the value that it holds once that is known.
    pub by_value: FxHashMap<MemoryId, String>,
    pub indent: usize,
    /// Constants and globals, which are printed at the start of the function when first used.
    prologue: String,
    pub body: String,
    constants: FxHashMap<(Value, bool), String>,
    names: usize,
}

/// The core has no `index` type, so a 64-bit integer is cast wherever its other type is needed.
#[derive(Clone, Default)]
pub(super) enum Spelling {
    #[default]
    Undefined,
    Constant(Bits),
    Plain(String),
    Index(String),
}

pub(super) fn print<'d>(
    design: &'d Design,
    interfaces: &'d Interfaces,
    id: UnitId,
    reader: Reader,
    out: &mut String,
) {
    let unit = &design.units[id];
    let (values, targets, params, by_value, prologue, body, constants) = Default::default();
    let mut printer = Printer {
        design,
        interfaces,
        unit,
        reader,
        values,
        targets,
        params,
        by_value,
        indent: 2,
        prologue,
        body,
        constants,
        names: 0,
    };
    let runs = unit.body.all_ops().any(|op| matches!(op.kind, OpKind::Run(_)));
    let attributes = Attributes::default()
        .flag("dataflow", runs)
        .flag("df.kernel", unit.parent.is_some())
        .flag("process", unit.is_process)
        .text(
            "instance_of",
            Some(&unit.function).filter(|function| **function != interfaces.symbols[id]),
        );
    let (params, attributes) = if id == Design::TOP {
        printer.top_params(attributes)
    } else {
        printer.child_params(id, attributes)
    };
    printer.ops(&unit.body.ops);
    let results = if id == Design::TOP { &design.results[..] } else { &[] };
    let returned = list(results.iter().map(|port| printer.result(port)));
    let types = list(results.iter().map(|port| printer.port_types(port).0));
    printer.line(if results.is_empty() {
        "return".into()
    } else {
        format!("return {returned} : {types}")
    });
    let arrow = if results.is_empty() { String::new() } else { format!(" -> ({types})") };
    let (symbol, attributes) = (spell::symbol(&interfaces.symbols[id]), attributes.introduced());
    *out += &format!(
        "  func.func {symbol}({params}){arrow}{attributes} {{\n{}{}  }}\n",
        printer.prologue, printer.body
    );
}

impl Printer<'_> {
    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.body.extend(std::iter::repeat_n("  ", self.indent).chain([text.as_ref(), "\n"]));
    }

    /// Puts a line where `body` once ended.
    pub(super) fn insert_line(&mut self, place: usize, text: String) {
        let rest = self.body.split_off(place);
        self.line(text);
        self.body += &rest;
    }

    pub(super) fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%{}", self.names - 1)
    }

    /// Prints an operation that the design does not have, and gives its result.
    pub(super) fn temporary(&mut self, text: String) -> String {
        let name = self.fresh();
        self.line(format!("{name} = {text}"));
        name
    }

    pub(super) fn define(&mut self, value: Value, index: bool) -> String {
        let name = self.fresh();
        self.values[value] =
            if index { Spelling::Index(name.clone()) } else { Spelling::Plain(name.clone()) };
        name
    }

    pub(super) fn is_index(&self, value: Value) -> bool {
        matches!(self.values[value], Spelling::Index(_))
    }

    /// The name of `value`, as an `index` or in its own type.
    pub(super) fn operand(&mut self, value: Value, index: bool) -> String {
        match (self.values[value].clone(), index) {
            (Spelling::Plain(name), false) | (Spelling::Index(name), true) => name,
            (Spelling::Plain(name), true) => {
                self.temporary(format!("arith.index_cast {name} : i64 to index"))
            }
            (Spelling::Index(name), false) => {
                self.temporary(format!("arith.index_cast {name} : index to i64"))
            }
            (Spelling::Constant(bits), _) => self.constant(value, &bits, index),
            (Spelling::Undefined, _) => unreachable!("the verifier admits only defined values"),
        }
    }

    pub(super) fn operands(&mut self, values: &[Value], index: bool) -> String {
        list(values.iter().map(|&value| self.operand(value, index)))
    }

    pub(super) fn types(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.unit.ty(value)))
    }

    /// The name and the type of a memory or stream.
    pub(super) fn target(&mut self, target: Target) -> (String, String) {
        let ty = target_type(self.design, target);
        if let Target::Memory(memory) = target
            && let Storage::Global { symbol, .. } = &self.design.memories[memory].storage
            && !self.targets.contains_key(&target)
        {
            let name = self.fresh();
            self.prologue +=
                &format!("    {name} = memref.get_global {} : {ty}\n", spell::symbol(symbol));
            self.targets.insert(target, name);
        }
        (self.targets[&target].clone(), ty)
    }

    fn constant(&mut self, value: Value, bits: &Bits, index: bool) -> String {
        let next = self.constants.len();
        let (info, prologue) = (self.unit.values[value], &mut self.prologue);
        let name = self.constants.entry((value, index)).or_insert_with(|| {
            let attributes = Attributes::default().flag("unsigned", info.unsigned);
            let suffix = match info.ty {
                Type::BOOL => String::new(),
                _ if index => " : index".into(),
                ty => format!(" : {ty}"),
            };
            *prologue += &format!(
                "    %k{next} = arith.constant{attributes} {}{suffix}\n",
                spell::literal(bits, info.ty)
            );
            format!("%k{next}")
        });
        name.clone()
    }

    fn child_params(&mut self, id: UnitId, attributes: Attributes) -> (String, Attributes) {
        let (design, bindings) = (self.design, &self.interfaces.params[id]);
        let params = list(bindings.iter().enumerate().map(|(index, binding)| {
            self.targets.entry(binding.target).or_insert_with(|| format!("%arg{index}"));
            self.params.entry(binding.target).or_insert(index);
            format!("%arg{index}: {}", target_type(design, binding.target))
        }));
        let letters = bindings.iter().map(|binding| match binding.target {
            Target::Memory(memory) => letter(
                design.memories[memory].unsigned,
                matches!(design.memories[memory].ty, Type::Int(_)),
            ),
            Target::Stream(stream) => letter(design.streams[stream].unsigned, false),
        });
        let attributes =
            attributes.value("inames", names(bindings.iter().map(|it| it.name.as_deref())));
        (params, attributes.text("itypes", Some(letters.collect::<String>())))
    }

    fn top_params(&mut self, attributes: Attributes) -> (String, Attributes) {
        let design = self.design;
        self.by_value =
            self.ports_by_value().into_iter().map(|memory| (memory, String::new())).collect();
        let params = list(design.arguments.iter().enumerate().map(|(index, port)| {
            let (target, (outside, inside)) = (Target::Memory(port.memory), self.port_types(port));
            let mut name = self.reinterpret(format!("%arg{index}"), &outside, &inside);
            if let Some(value) = self.by_value.get_mut(&port.memory) {
                value.clone_from(&name);
            } else if port.scalar {
                let cell = self.temporary(format!("memref.alloc() : memref<{inside}>"));
                self.line(format!("memref.store {name}, {cell}[] : memref<{inside}>"));
                name = cell;
            }
            self.targets.insert(target, name);
            self.params.insert(target, index);
            format!("%arg{index}: {outside}")
        }));
        let is_signed = |port: &Port| port.element.is_signed();
        let is_unsigned =
            |port: &Port| !is_signed(port) && !matches!(port.element, Element::Float(_));
        // A single bit is unsigned at the boundary even without the mark.
        let is_marked = |port: &Port| {
            design.memories[port.memory].unsigned
                || is_unsigned(port) && port.element.ty() != Type::BOOL
        };
        let itypes: String =
            design.arguments.iter().map(|port| letter(is_marked(port), is_signed(port))).collect();
        let otypes: String =
            design.results.iter().map(|port| letter(is_unsigned(port), is_signed(port))).collect();
        let named: FxHashMap<_, _> =
            self.unit.bindings.iter().map(|it| (it.target, it.name.as_deref())).collect();
        let inames =
            names(design.arguments.iter().map(|port| *named.get(&Target::Memory(port.memory))?));
        let attributes = attributes
            .value("ielements", self.elements(&design.arguments))
            .value("inames", inames)
            .text("itypes", Some(itypes))
            .value("oelements", self.elements(&design.results))
            .text("otypes", Some(otypes));
        (params, attributes)
    }

    /// The scalar arguments that are only loaded, and the scalar results that are only stored, at the top level.
    fn ports_by_value(&self) -> FxHashSet<MemoryId> {
        let scalars = |ports: &[Port]| {
            ports.iter().filter(|port| port.scalar).map(|port| port.memory).collect()
        };
        let (arguments, results): (FxHashSet<_>, FxHashSet<_>) =
            (scalars(&self.design.arguments), scalars(&self.design.results));
        let stored = self.unit.body.ops.iter().filter_map(Op::writes);
        let stored = stored.filter(|memory| results.contains(memory));
        let mut simple: FxHashSet<_> = arguments.iter().copied().chain(stored).collect();
        for outermost in &self.unit.body.ops {
            for op in [outermost].into_iter().chain(outermost.inner_ops()) {
                let is_simple = match &op.kind {
                    OpKind::Load(access) => arguments.contains(&access.memory),
                    OpKind::Store(access, _) => {
                        !arguments.contains(&access.memory) && std::ptr::eq(op, outermost)
                    }
                    _ => false,
                };
                for target in self.interfaces.uses(op).filter(|_| !is_simple) {
                    if let Target::Memory(memory) = target {
                        simple.remove(&memory);
                    }
                }
            }
        }
        simple
    }

    fn result(&mut self, port: &Port) -> String {
        let name = self.by_value.get(&port.memory).cloned().unwrap_or_else(|| {
            let (name, ty) = self.target(Target::Memory(port.memory));
            if port.scalar { self.temporary(format!("memref.load {name}[] : {ty}")) } else { name }
        });
        let (outside, inside) = self.port_types(port);
        self.reinterpret(name, &inside, &outside)
    }

    /// A port's type as the caller sees it, and as the body does. A memref cannot hold a type that CIRCT
    /// does not know.
    fn port_types(&self, port: &Port) -> (String, String) {
        let memory = &self.design.memories[port.memory];
        let of = |element| if port.scalar { element } else { spell::memref(memory, element) };
        let inside = of(port.element.ty().to_string());
        (if self.reader == Reader::Allo { of(port.element.mlir()) } else { inside.clone() }, inside)
    }

    /// What the ports hold, if their types do not tell.
    fn elements(&self, ports: &[Port]) -> Option<String> {
        let is_fixed = |port: &Port| matches!(port.element, Element::Fixed { .. });
        (self.reader == Reader::Circt && ports.iter().any(is_fixed))
            .then(|| format!("[{}]", list(ports.iter().map(|port| port.element.mlir()))))
    }

    /// Allo has no operation that gives the raw bits of a fixed-point number.
    fn reinterpret(&mut self, name: String, from: &str, to: &str) -> String {
        if from == to {
            name
        } else {
            self.temporary(format!("builtin.unrealized_conversion_cast {name} : {from} to {to}"))
        }
    }
}

fn target_type(design: &Design, target: Target) -> String {
    match target {
        Target::Memory(memory) => {
            spell::memref(&design.memories[memory], design.memories[memory].ty)
        }
        Target::Stream(stream) => spell::stream(&design.streams[stream]),
    }
}

fn letter(unsigned: bool, signed: bool) -> char {
    match (unsigned, signed) {
        (true, _) => 'u',
        (_, true) => 's',
        _ => '_',
    }
}

fn names<'n>(names: impl Iterator<Item = Option<&'n str>>) -> Option<String> {
    Some(format!("[{}]", list(names.map(|name| spell::string(name.unwrap_or(""))))))
}
