//! Marks for instrumentation, which only an instrumented run asks for.
//!
//! The core IR has no fixed point, no signs, and nothing of an operation that was folded away. So lowering marks
//! the places that matter in the author's terms, and a transform in `ir` then measures at those.

pub use points::{Branch, BranchKind, FunctionOutline, Point, Start};

mod exact;
mod points;
mod sites;
mod words;

use std::rc::Rc;

use allo_sim_ir::transform::Site;
use allo_sim_ir::{CheckKind, Design, OpKind, Value};
use rustc_hash::FxHashMap;

use self::sites::Offer;
use self::words::Words;
use super::{ArgumentSize, Lowerer};
use crate::syntax::{Function, Module, Operation, Region, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Marking {
    #[default]
    None,
    Coverage,
    Overflow,
}

#[derive(Default)]
pub(super) struct Marks<'m> {
    marking: Marking,
    /// What each mark stands for, by its number.
    points: Vec<Point>,
    sites: Vec<Site>,
    /// The regions that are arms of a branch.
    arms: FxHashMap<*const Region<'m>, Point>,
    words: FxHashMap<*const Function<'m>, Rc<Words>>,
    /// What is known of the value that is about to be stored.
    offer: Option<Offer>,
}

impl Marks<'_> {
    pub(super) fn new(marking: Marking) -> Self {
        Self { marking, ..Self::default() }
    }
}

impl Module<'_> {
    /// The design with a mark for each operation, and for each way through a branch or a probe.
    pub fn lower_for_coverage(
        &self,
        top: &str,
        sizes: &[ArgumentSize],
    ) -> Result<(Design, Vec<Point>)> {
        let (lowered, marks) = self.lower_marking(Some(top), sizes, Marking::Coverage)?;
        Ok((lowered.design, marks.points))
    }

    /// The design with a mark wherever a number is stored, sent, passed or returned.
    pub fn lower_for_overflow(
        &self,
        top: &str,
        sizes: &[ArgumentSize],
    ) -> Result<(Design, Vec<Site>)> {
        let (lowered, marks) = self.lower_marking(Some(top), sizes, Marking::Overflow)?;
        Ok((lowered.design, marks.sites))
    }
}

impl<'m> Lowerer<'m> {
    pub(super) fn mark_before(&mut self, op: &Operation<'m>) -> Result<()> {
        match self.marks.marking {
            Marking::None => {}
            Marking::Coverage => self.mark_operation(op),
            Marking::Overflow => self.mark_operands(op)?,
        }
        Ok(())
    }

    /// The results of `op` have their items.
    pub(super) fn mark_after(&mut self, op: &Operation<'m>) -> Result<()> {
        match self.marks.marking {
            Marking::None => Ok(()),
            Marking::Coverage => self.mark_outcomes(op),
            Marking::Overflow => self.follow_exactly(op),
        }
    }

    fn emit_mark(&mut self, number: usize, first: Value, second: Value) {
        let kind = CheckKind::Mark(number as u32);
        self.b.emit(OpKind::Check { failed: first, details: second, kind }, &[]);
    }
}
