//! Warnings where the simulation or Allo's HLS C++ computes something other than what the Python meant.
//!
//! Each repair is one that works in that C++. There is no warning where the range of an operand, or
//! what is read of the result, shows that no value can change.

mod arrays;
mod floats;
mod integers;
mod signs;
mod widths;

use allo_sim_ir::{Code, Diagnostic, Position, quote};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::facts::{Demands, Facts};
use crate::syntax::{AlloOp, Module, Opcode, Operation, Ssa};

/// Examines the functions of one module.
pub(super) struct Linter<'m> {
    module: &'m Module<'m>,
    /// For each global that was examined, an entry that the C++ rounds, and what that becomes.
    tables: FxHashMap<usize, Option<floats::Rounded>>,
}

struct Lint {
    code: Code,
    what: String,
    repair: String,
}

/// One function, with what is known of its values.
struct Subject<'s, 'm> {
    facts: &'s Facts<'m>,
    demands: Demands,
    /// For each array, the last `linalg` operation so far that wrote it.
    writers: SecondaryMap<Ssa, Option<&'m Operation<'m>>>,
}

impl<'m> Linter<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        Self { module, tables: FxHashMap::default() }
    }

    /// `place` says where the function of `facts` runs, as in "`keep_0`".
    pub(super) fn warnings(
        &mut self,
        facts: &Facts<'m>,
        place: impl Fn() -> String,
    ) -> Vec<Diagnostic> {
        // Most functions have none even if every bit is read, and need no search for which are.
        if self.lints(facts, Demands::everything()).is_empty() {
            return Vec::new();
        }
        let warning = |(position, Lint { code, what, repair })| {
            Diagnostic::warning(code, format!("in {}, {what}", place()), repair).at(position)
        };
        self.lints(facts, Demands::of(facts)).into_iter().map(warning).collect()
    }

    fn lints(&mut self, facts: &Facts<'m>, demands: Demands) -> Vec<(Position, Lint)> {
        let mut subject = Subject { facts, demands, writers: SecondaryMap::new() };
        let mut found = Vec::new();
        for &op in &facts.operations {
            if !subject.demands.is_dead(op) {
                let lints = [
                    subject.wrong_sign(op).or_else(|| subject.wrong_integer(op)),
                    subject.too_narrow(op),
                    subject.wrong_array(op),
                    subject.rounded_literal(op),
                    self.rounded_table(facts, op),
                    subject.max_pool(op),
                ];
                found.extend(lints.into_iter().flatten().map(|lint| (op.position, lint)));
            }
            if let (Opcode::Linalg(_), Some(&output)) =
                (op.code, op.results.first().or(op.operands.last()))
            {
                subject.writers[output] = Some(op);
            }
        }
        found
    }
}

impl Lint {
    fn new(code: Code, what: String, repair: impl Into<String>) -> Self {
        Self { code, what, repair: repair.into() }
    }
}

impl Subject<'_, '_> {
    /// What a message calls `value`.
    fn name(&self, value: Ssa) -> String {
        let Some(variable) = self.facts.variable(value).map(quote) else { return "data".into() };
        match self.facts.source(value) {
            Some(op) if op.code == Opcode::Allo(AlloOp::GetSlice) => format!("bits of {variable}"),
            Some(op)
                if op.operands.len() > 1
                    && matches!(op.code, Opcode::Scalar(_) | Opcode::Allo(_)) =>
            {
                format!("data computed from {variable}")
            }
            _ => variable,
        }
    }
}
