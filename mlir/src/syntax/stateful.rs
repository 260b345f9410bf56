//! The sign of each `Stateful` variable.
//!
//! Allo marks neither its global, nor the `get_global`, nor the load of a scalar. So the sign is told
//! from what is stored in the variable, and from the operations that Allo chose for what is read.
//!
//! It is unsigned if Allo stores a marked value in it or reads it with an unsigned operation. One
//! bit is a `bool` unless it is used as an `Int(1)`. Any other is signed, as in the C++, and gets
//! no warning about its sign.

use allo_sim_ir::{Cast, Element};
use cranelift_entity::SecondaryMap;

use super::{ArrayOp, Function, Module, Opcode, Operation, ScalarOp, Ssa, Symbol};

/// A later variant overrules an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    /// A copy between types of one width prints nothing, so a signed variable can get an unsigned value.
    ProbablyUnsigned,
    /// `int()` can make an unsigned variable look so.
    ProbablySigned,
    Unsigned,
}

/// For each global, true if it is an unsigned `Stateful` variable.
pub(super) fn unsigned_globals(module: &Module) -> Vec<bool> {
    let mut evidence = vec![Evidence::None; module.globals.len()];
    if module.globals.iter().any(|global| global.attributes.flag("static")) {
        for function in module.functions.values().filter(|function| function.is_from_allo()) {
            let Some(body) = &function.body else { continue };
            let sources = SecondaryMap::new();
            let mut witness = Witness { module, function, sources, evidence: &mut evidence };
            body.walk(&mut |op| witness.examine(op));
        }
    }
    let is_unsigned = |found| matches!(found, Evidence::ProbablyUnsigned | Evidence::Unsigned);
    evidence.into_iter().map(is_unsigned).collect()
}

/// Collects the evidence of one function.
struct Witness<'w, 'm> {
    module: &'m Module<'m>,
    function: &'m Function<'m>,
    sources: SecondaryMap<Ssa, Option<&'m Operation<'m>>>,
    evidence: &'w mut [Evidence],
}

impl<'m> Witness<'_, 'm> {
    fn examine(&mut self, op: &'m Operation<'m>) {
        for &result in &op.results {
            self.sources[result] = Some(op);
        }
        let is_marked = op.attributes.flag("unsigned");
        match (op.code, &op.operands[..], &op.results[..]) {
            (Opcode::Array(ArrayOp::GetGlobal), _, &[variable])
                if self.width(variable) == Some(1) =>
            {
                self.note(variable, Evidence::ProbablyUnsigned);
            }
            (Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad), &[variable, ..], _)
                if is_marked =>
            {
                self.note(variable, Evidence::Unsigned);
            }
            (Opcode::Array(ArrayOp::Store | ArrayOp::AffineStore), &[value, variable, ..], _) => {
                self.note(variable, self.of_stored(value));
            }
            (Opcode::Scalar(scalar), &[value, ..], _) => {
                let Some(variable) = self.loaded_from(value) else { return };
                let found = match scalar {
                    // One bit is widened with zeros whatever its sign.
                    ScalarOp::Cast(Cast::ExtU) if self.width(value) == Some(1) => Evidence::None,
                    ScalarOp::Cast(Cast::ExtU | Cast::UnsignedToFloat) => Evidence::Unsigned,
                    ScalarOp::Cast(Cast::ExtS | Cast::SignedToFloat) => Evidence::ProbablySigned,
                    ScalarOp::Int(_) if is_marked => Evidence::Unsigned,
                    _ => Evidence::None,
                };
                self.note(variable, found);
            }
            _ => {}
        }
    }

    fn of_stored(&self, value: Ssa) -> Evidence {
        let is_cast = self.sources[value].is_some_and(|op| {
            matches!(op.code, Opcode::Scalar(ScalarOp::Cast(_) | ScalarOp::IndexCast { .. }))
        });
        let is_variable = self.loaded_from(value).is_some_and(|it| self.is_marked(it));
        match (is_cast, self.is_marked(value) || is_variable) {
            (true, true) => Evidence::Unsigned,
            (true, false) => Evidence::ProbablySigned,
            (false, true) => Evidence::ProbablyUnsigned,
            (false, false) => Evidence::None,
        }
    }

    /// Does nothing unless `variable` is a `Stateful` integer, or an array of them.
    fn note(&mut self, variable: Ssa, found: Evidence) {
        let source =
            self.sources[variable].filter(|op| op.code == Opcode::Array(ArrayOp::GetGlobal));
        let symbol = source.and_then(|op| self.module.symbols.get(op.attributes.text("name")?));
        if let Some(&Symbol::Global(index)) = symbol
            && self.module.globals[index].attributes.flag("static")
            && self.width(variable).is_some()
        {
            self.evidence[index] = self.evidence[index].max(found);
        }
    }

    fn loaded_from(&self, value: Ssa) -> Option<Ssa> {
        let source = self.sources[value]?;
        let is_load = matches!(source.code, Opcode::Array(ArrayOp::Load | ArrayOp::AffineLoad));
        source.operands.first().copied().filter(|_| is_load)
    }

    fn is_marked(&self, value: Ssa) -> bool {
        match self.sources[value] {
            Some(op) => op.attributes.flag("unsigned"),
            None => {
                let place = self.function.params().iter().position(|&param| param == value);
                place.is_some_and(|index| self.function.marks_unsigned("itypes", index))
            }
        }
    }

    /// `None` unless `value` is made of integers.
    fn width(&self, value: Ssa) -> Option<u32> {
        match self.module.types.element(self.function.values[value].ty)? {
            Element::Int { width, .. } => Some(width),
            _ => None,
        }
    }
}
