//! What follows from a whole module: who calls whom, and each value's sign and name, which Allo
//! writes on only some of the operations that touch it.

use allo_sim_ir::{Element, StreamOp};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::{
    AlloOp, ArrayOp, Attribute, Definition, Function, FunctionId, Module, Opcode, Operation, Ssa,
    Symbol, stateful,
};

type Values<'a> = PrimaryMap<Ssa, Definition<'a>>;

pub(super) fn annotate(module: &mut Module) {
    for id in module.functions.keys() {
        survey(module, id);
    }
    module.callees_first = callees_first(module);
    let unsigned_state = stateful::unsigned_globals(module);
    for id in module.callees_first.clone() {
        let mut values = std::mem::take(&mut module.functions[id].values);
        mark_signs(module, &module.functions[id], &unsigned_state, &mut values);
        find_names(module, &module.functions[id], &mut values);
        module.functions[id].values = values;
    }
}

fn survey(module: &mut Module, id: FunctionId) {
    let (mut calls, mut operations, mut constructs) = (Vec::new(), 0, false);
    let Some(body) = &module.functions[id].body else { return };
    body.walk(&mut |op| {
        operations += 1;
        constructs |= op.code == Opcode::NewStream;
        if op.code == Opcode::Call {
            let callee = op.attributes.text("callee").and_then(|name| module.function(name));
            calls.extend(callee.map(|callee| (callee, op.position)));
        }
    });
    let function = &mut module.functions[id];
    function.dataflow = constructs || function.attributes.flag("dataflow");
    (function.calls, function.operations) = (calls, operations);
}

fn callees_first(module: &Module) -> Vec<FunctionId> {
    let (mut order, mut seen) = (Vec::new(), EntitySet::new());
    for root in module.functions.keys() {
        let mut path = Vec::from_iter(seen.insert(root).then_some((root, 0)));
        while let Some((function, next)) = path.pop() {
            let Some(&(callee, _)) = module.functions[function].calls.get(next) else {
                order.push(function);
                continue;
            };
            path.push((function, next + 1));
            path.extend(seen.insert(callee).then_some((callee, 0)));
        }
    }
    order
}

fn mark_signs(module: &Module, function: &Function, unsigned_state: &[bool], values: &mut Values) {
    for value in values.values_mut() {
        let element = module.types.element(value.ty);
        value.unsigned =
            element.is_some_and(|it| !it.is_signed() && !matches!(it, Element::Float(_)));
    }
    for (index, &param) in function.params().iter().enumerate() {
        values[param].unsigned |= function.marks_unsigned("itypes", index);
    }
    let Some(body) = &function.body else { return };
    body.walk(&mut |op| {
        if let (Opcode::Call, Some(callee)) = (op.code, module.callee(op)) {
            for (index, &result) in op.results.iter().enumerate() {
                values[result].unsigned |= callee.marks_unsigned("otypes", index);
            }
        }
        let Some(&result) = op.results.first() else { return };
        let operand = |index: usize| op.operands.get(index).is_some_and(|&it| values[it].unsigned);
        let marked = op.attributes.flag("unsigned");
        values[result].unsigned |= match op.code {
            // On these the mark describes the stream.
            Opcode::Stream(kind) if !matches!(kind, StreamOp::Get | StreamOp::TryGet) => false,
            Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad | ArrayOp::Clone)
            | Opcode::View(_)
            | Opcode::Stream(_)
            | Opcode::Allo(AlloOp::SetBit | AlloOp::SetSlice | AlloOp::BitReverse) => {
                marked || operand(0)
            }
            Opcode::Array(ArrayOp::Insert | ArrayOp::InsertSlice) => marked || operand(1),
            Opcode::Array(ArrayOp::GetGlobal) => {
                let symbol = op.attributes.text("name").and_then(|name| module.symbols.get(name));
                let is_unsigned = |it: usize| {
                    unsigned_state[it] || module.globals[it].attributes.flag("unsigned")
                };
                marked || matches!(symbol, Some(&Symbol::Global(it)) if is_unsigned(it))
            }
            Opcode::Allo(AlloOp::GetBit | AlloOp::GetSlice) => true,
            _ => marked,
        };
    });
}

/// A value's own `name` comes first, then `from` and `to` on its accesses, then what a callee calls it.
fn find_names<'a>(module: &Module<'a>, function: &Function<'a>, values: &mut Values<'a>) {
    let Some(body) = &function.body else { return };
    let mut viewed: SecondaryMap<Ssa, Option<Ssa>> = SecondaryMap::new();
    let mut inherited = Vec::new();
    body.walk(&mut |op: &Operation<'a>| {
        let mut name = |value: Option<&Ssa>, key| {
            let (Some(&value), Some(name)) =
                (value, op.attributes.get(key).and_then(Attribute::text))
            else {
                return;
            };
            values[viewed[value].unwrap_or(value)].name.get_or_insert_with(|| name.clone());
        };
        match op.code {
            Opcode::Array(ArrayOp::GetGlobal) => {}
            Opcode::Array(ArrayOp::Store | ArrayOp::AffineStore | ArrayOp::Copy) => {
                name(op.operands.get(1), "to")
            }
            Opcode::Linalg(_) if op.results.is_empty() => name(op.operands.last(), "name"),
            _ => {
                name(op.operands.first(), "from");
                name(op.results.first(), "name");
            }
        }
        if let (Opcode::View(_), [source, ..], [view]) =
            (op.code, &op.operands[..], &op.results[..])
            && values[*view].name.is_none()
        {
            viewed[*view] = viewed[*source].or(Some(*source));
        }
        if let (Opcode::Call, Some(callee)) = (op.code, module.callee(op)) {
            let names = callee.params().iter().map(|&it| callee.values.get(it)?.name.clone());
            inherited.extend(op.operands.iter().copied().zip(names));
        }
    });
    for (value, name) in inherited {
        let definition = &mut values[value];
        definition.name = definition.name.take().or(name);
    }
    // The printer states the names of parameters outright.
    for (&param, name) in
        body.params.iter().zip(function.attributes.list("inames").unwrap_or_default())
    {
        values[param].name = name.text().filter(|name| !name.is_empty()).cloned();
    }
}
