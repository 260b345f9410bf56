//! The operands, results and attributes of an operation, with an error where it lacks one.

use allo_sim_ir::IntPredicate;

use crate::syntax::{FLOAT_PREDICATES, Operation, Region, Result, Ssa};

impl Operation<'_> {
    pub(super) fn operand(&self, index: usize) -> Result<Ssa> {
        self.operands.get(index).copied().ok_or_else(|| self.malformed("too few operands"))
    }

    pub(super) fn exactly<const N: usize>(&self) -> Result<[Ssa; N]> {
        let wrong = |_| self.malformed(format!("{} operands, not {N}", self.operands.len()));
        self.operands[..].try_into().map_err(wrong)
    }

    /// Takes `count` operands from the front of `rest`.
    pub(super) fn take<'o>(&self, rest: &mut &'o [Ssa], count: usize) -> Result<&'o [Ssa]> {
        rest.split_off(..count).ok_or_else(|| self.malformed("too few operands"))
    }

    pub(super) fn no_more(&self, rest: &[Ssa]) -> Result<()> {
        if rest.is_empty() { Ok(()) } else { Err(self.malformed("too many operands")) }
    }

    pub(super) fn result(&self) -> Result<Ssa> {
        self.results.first().copied().ok_or_else(|| self.malformed("no result"))
    }

    /// Turns the absence of an attribute into an error.
    pub(super) fn needs<T>(&self, key: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.malformed(format!("no valid `{key}`")))
    }

    pub(super) fn integers(&self, key: &str) -> Result<Vec<i64>> {
        self.needs(key, self.attributes.integers(key))
    }

    /// An attribute that picks one of `count` things.
    pub(super) fn choice(&self, key: &str, count: usize) -> Result<usize> {
        let number = self.attributes.integer(key).and_then(|it| usize::try_from(it).ok());
        self.needs(key, number.filter(|&it| it < count))
    }

    pub(super) fn int_predicate(&self) -> Result<IntPredicate> {
        Ok(IntPredicate::ALL[self.choice("predicate", IntPredicate::ALL.len())?])
    }

    /// The name of the predicate, such as `olt`.
    pub(super) fn float_predicate(&self) -> Result<&'static str> {
        Ok(FLOAT_PREDICATES[self.choice("predicate", FLOAT_PREDICATES.len())?].0)
    }
}

impl<'m> Operation<'m> {
    pub(super) fn region(&self, index: usize) -> Result<&Region<'m>> {
        self.regions.get(index).ok_or_else(|| self.malformed("too few regions"))
    }
}
