//! Compares the outputs of a call that has no trace with those of the reference run.
//!
//! The answers that its probes got are not known. So in a design that probes, an output that differs is
//! left to `--expect` if that has it, and is unchecked if other orders of the simulator change it too.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Diagnostic, Failure};
use allo_sim_sim::{Ending, Options, Outcome, Setting};
use allo_sim_testbench::Tolerance;

use super::mismatch::{Difference, first_wrong_element};
use crate::executor::Execution;
use crate::plan::Plan;
use crate::reference::ReferenceRun;
use crate::runner::Runner;

/// How many other orders are tried.
const ORDERS: u64 = 8;

pub(super) struct OutputComparer<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) tolerance: Tolerance,
    pub(super) reference: &'a ReferenceRun,
    /// The outputs that the executor does not show, by their places among the slots.
    pub(super) unknown: &'a [usize],
    /// The calls in other orders, once a difference has asked for them.
    pub(super) orders: Vec<Vec<Outcome>>,
}

impl OutputComparer<'_> {
    /// The first difference in call `index`, which both sides finished.
    pub(super) fn compare(
        &mut self,
        index: usize,
        call: &mut Execution,
        unchecked: &mut Vec<Diagnostic>,
    ) -> Result<Option<Difference>, Failure> {
        let (variant, expected) = (self.plan.variant(index), &self.plan.calls[index].expected);
        let simulated =
            self.reference.outcome(index).expect("the reference run finished this call");
        for (place, slot) in variant.slots.iter().enumerate() {
            if self.unknown.contains(&place) {
                continue;
            }
            let Some(divergence) =
                first_wrong_element(variant, place, call, simulated, self.tolerance)
            else {
                continue;
            };
            let is_expected = expected.iter().flat_map(|it| it.keys()).any(|key| key == slot.key);
            let probes = Netlist::of(&variant.design).probes();
            if !(probes && (is_expected || self.depends_on_timing(index, place, simulated)?)) {
                return Ok(Some(Difference::Value(divergence)));
            }
            let judge = if is_expected { "--expect alone judges it" } else { "it is not checked" };
            let message = format!(
                "{slot} differs from the simulator's, but the design probes its streams, and the RTL's \
                 timing is its own; so {judge}"
            );
            if is_expected {
                let repair = "`allo-sim run --explore` shows how the result depends on timing";
                call.warnings.push(Diagnostic::warning(Code::RtlTiming, message, repair));
            } else {
                let repair =
                    "give its right values with --expect, or go on with --allow rtl-timing";
                unchecked.push(Diagnostic::error(Code::RtlTiming, message, repair));
            }
        }
        Ok(None)
    }

    /// True if another order gives output `place` of call `index` another value than `simulated` has.
    fn depends_on_timing(
        &mut self,
        index: usize,
        place: usize,
        simulated: &Outcome,
    ) -> Result<bool, Failure> {
        if self.orders.is_empty() {
            let mut runner = Runner::new(self.plan, Options::default());
            let workload = runner.workload("looking for results that depend on timing");
            for seed in 1..=ORDERS {
                self.orders.push(workload.run(&Setting::of(self.plan.design(), Some(seed)))?);
            }
        }
        let mut others = self.orders.iter().filter_map(|calls| calls.get(index));
        Ok(others.any(|other| {
            other.ending == Ending::Finished
                && other.values().nth(place) != simulated.values().nth(place)
        }))
    }
}
