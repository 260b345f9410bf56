//! Words a call that has been compared: why it failed, with the likely causes, and what it warns of.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Code, Diagnostic, Failure, Severity};
use allo_sim_sim::{Ending, Options, Outcome};
use allo_sim_testbench::{Trace, WaitGraph};

use super::mismatch::Difference;
use super::{blame, style, subnormals};
use crate::claims::Contradiction;
use crate::conclude::conclude;
use crate::executor::{Execution, Executor, Timing};
use crate::plan::Plan;
use crate::reference::ReferenceRun;
use crate::report::{ProfileReport, Report, Verdict, unexplained};
use crate::runner::Runner;

const EXPLORE: &str = "look for a result that depends on timing with `allo-sim run --explore`";

/// One call of an executor, with what the simulator says of it.
pub(super) struct Compared {
    pub(super) call: Execution,
    pub(super) replay: Option<Outcome>,
    pub(super) difference: Option<Difference>,
    /// What could not be checked.
    pub(super) unchecked: Vec<Diagnostic>,
}

/// Words the calls that have been compared.
pub(super) struct Explainer<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) executor: &'a dyn Executor,
    pub(super) reference: &'a ReferenceRun,
    /// The claims that the calls break. They are looked for only if some call went wrong.
    pub(super) contradictions: Vec<Contradiction>,
    /// The calls that would be right if the hardware did not flush subnormal numbers to zero.
    pub(super) flushed: Vec<usize>,
}

impl Explainer<'_> {
    pub(super) fn conclude(
        &self,
        index: usize,
        compared: Compared,
        report: &mut Report,
    ) -> Result<(), Failure> {
        let Compared { mut call, replay, difference, unchecked } = compared;
        let plan = self.plan;
        let design = &self.plan.variant(index).design;
        let stuck = self.reference.stop_in(index);
        let is_mismatch = difference.is_some() || call.has_finished() && !call.errors.is_empty();
        let mut outcome = Outcome::default();
        if let Some(simulated) = replay.as_ref().or(self.reference.outcome(index)) {
            (outcome.steps, outcome.tokens) = (simulated.steps, simulated.tokens);
            outcome.printed.clone_from(&simulated.printed);
            outcome.stale.clone_from(&simulated.stale);
            outcome.traffic.clone_from(&simulated.traffic);
        }
        outcome.trace = self.tokens(index, &mut call, replay.as_ref());
        outcome.diagnostics = self.errors(index, &mut call, difference.as_ref());
        let cure = (call.ending == Ending::Deadlock)
            .then(|| self.repair_deadlock(index, &call.waits, &mut outcome.diagnostics))
            .flatten();
        outcome.diagnostics.extend(self.warnings(index, &mut call, replay));
        if self.executor.traits().timing == Timing::Ours {
            let broken = self.contradictions.iter().filter(|claim| claim.call == index);
            outcome.diagnostics.extend(broken.map(|claim| claim.diagnostic.clone()));
        }
        if call.ending.is_hang() {
            outcome.wait_cycles =
                call.waits.with_parents(design).cycles(design, &Netlist::of(design));
            if let Some(stuck) = stuck.filter(|_| outcome.wait_cycles.is_empty()) {
                outcome.wait_cycles.clone_from(&stuck.wait_cycles);
            }
        }
        outcome.steps = call.steps.unwrap_or(outcome.steps);
        outcome.tokens = call.tokens.unwrap_or(outcome.tokens);
        (outcome.ending, outcome.arguments, outcome.results) =
            (call.ending, call.arguments, call.results);
        conclude(self.plan, index, outcome, report)?;

        if is_mismatch {
            report.fail_call(Some(index), Verdict::Mismatch);
        }
        let entry = &mut report.calls[index];
        entry.cycles = call.cycles;
        entry.divergence = difference.and_then(|found| found.divergence().cloned());
        if let Some((profile, cycles)) = call.profile.zip(call.cycles) {
            entry.profile = Some(ProfileReport::new(design, &profile, cycles));
        }
        for finding in unchecked {
            report.leave_unchecked(Some(index), finding, &plan.job.allow);
        }
        report.add(Some(index), cure);
        Ok(())
    }

    /// The tokens of `call` that the plan needs, each with the `put` that sends it in the `replay`.
    fn tokens(&self, index: usize, call: &mut Execution, replay: Option<&Outcome>) -> Trace {
        let wanted = &self.plan.traced.all;
        let Some(mut trace) = call.trace.take() else {
            // Hardware that hangs where the simulator does may have given no trace of its own.
            let stuck = self.reference.stop_in(index).filter(|_| call.ending.is_hang());
            let unseen = || Trace { unseen: wanted.iter().copied().collect(), ..Trace::default() };
            return stuck.map_or_else(unseen, |stuck| stuck.trace.clone());
        };
        for (id, tokens) in trace.streams.iter_mut().filter(|(_, it)| it.positions.is_empty()) {
            if let Some(replayed) = replay.and_then(|replay| replay.trace.streams.get(id)) {
                tokens.positions.clone_from(&replayed.positions);
            }
        }
        trace
    }

    /// Looks for the repairs of a call that deadlocked with `waits`. A style that is the cause goes first in
    /// `errors`. Returns the note on depths, if there is one to give.
    fn repair_deadlock(
        &self,
        index: usize,
        waits: &WaitGraph,
        errors: &mut Vec<Diagnostic>,
    ) -> Option<Diagnostic> {
        let suggest_depths = |last| Runner::new(self.plan, Options::default()).suggest_depths(last);
        if let Some(stuck) = self.reference.stop_in(index) {
            return (stuck.ending == Ending::Deadlock).then(|| suggest_depths(stuck));
        }
        if self.executor.traits().timing != Timing::Ours {
            return None;
        }
        let cure = self.reference.outcome(index).map(suggest_depths);
        let cure = cure.filter(|note| note.code != Code::DepthNoCure);
        let depths = cure.as_ref().filter(|it| it.code == Code::DepthCure).map(|it| &*it.repair);
        let engine = Options { max_steps: self.executor.max_cycles(), ..Options::default() };
        match style::blame_style(self.plan, &engine, index, waits, depths) {
            Ok(None) => {}
            Ok(Some(finding)) => {
                if let Some(deadlock) = errors.first_mut() {
                    deadlock.repair.clone_from(&finding.repair);
                }
                errors.insert(0, finding);
            }
            Err(failure) => {
                errors.push(unexplained("whether pipelines that drain would finish", failure))
            }
        }
        cure
    }

    /// Why the call failed, the chief reason first, each with its likely causes.
    fn errors(
        &self,
        index: usize,
        call: &mut Execution,
        difference: Option<&Difference>,
    ) -> Vec<Diagnostic> {
        let (traits, variant) = (self.executor.traits(), self.plan.variant(index));
        let divergence = difference.and_then(Difference::divergence);
        let suspects = blame::suspects(variant, &self.contradictions, index, divergence);
        let mut errors = std::mem::take(&mut call.errors);
        let has_own_proof = !errors.is_empty();
        match errors.first_mut() {
            Some(_) if call.ending == Ending::Interrupted => {}
            Some(error) if !call.has_finished() => {
                self.add_causes_of_stop(error, index, call.ending, &suspects)
            }
            Some(error) if difference.is_none() => blame::add_notes(error, &suspects, index),
            _ => {}
        }
        if let Some(difference) = difference {
            let mut error = difference.describe(traits, variant);
            if self.flushed.contains(&index) {
                subnormals::blame(&mut error);
            } else {
                self.add_causes_of_mismatch(&mut error, index, &suspects);
            }
            divergence.inspect(|it| self.executor.add_causes(&mut error, index, Some(it)));
            errors.insert(if call.ending.is_hang() { errors.len() } else { 0 }, error);
        }
        if call.ending.is_hang() || matches!(difference, Some(Difference::ReferenceIsStuck)) {
            for mut error in self.reference.stop_in(index).into_iter().flat_map(Outcome::errors) {
                if call.ending.is_hang() && !has_own_proof {
                    let note = format!("{} does not finish this call either", traits.noun);
                    error.add_note(note, None);
                }
                errors.push(error);
            }
        }
        errors
    }

    /// Adds to the `error` of a call that did not finish what the reference run and the claims tell.
    fn add_causes_of_stop(
        &self,
        error: &mut Diagnostic,
        index: usize,
        ending: Ending,
        suspects: &[&Contradiction],
    ) {
        if self.reference.finishes(index) && (ending.is_hang() || !suspects.is_empty()) {
            error.add_note("`allo-sim run` finishes this call", None);
            if self.executor.traits().timing != Timing::Foreign {
                error.repair = if suspects.is_empty() { EXPLORE } else { blame::REPAIR }.into();
            }
            self.executor.add_causes(error, index, None);
        }
        if ending == Ending::OutOfSteps
            && let Some(reason) =
                self.reference.stop_in(index).and_then(|it| it.diagnostics.first())
        {
            error.add_note(format!("in `allo-sim run`, {}", reason.message), reason.position);
        }
        blame::add_notes(error, suspects, index);
    }

    /// Adds the false claims, and any fault that the simulator was allowed to go on after.
    fn add_causes_of_mismatch(
        &self,
        error: &mut Diagnostic,
        index: usize,
        suspects: &[&Contradiction],
    ) {
        blame::add_notes(error, suspects, index);
        if let Some(fault) = self.reference.allowed_fault(index) {
            error.add_note(format!("a likely cause: {}", fault.message), fault.position);
            error.repair.clone_from(&fault.repair);
        }
        if !suspects.is_empty() && self.executor.traits().timing == Timing::Ours {
            error.repair = blame::REPAIR.into();
        }
    }

    /// The executor's own warnings, then those that the reference run and the replay add.
    fn warnings(
        &self,
        index: usize,
        call: &mut Execution,
        replay: Option<Outcome>,
    ) -> Vec<Diagnostic> {
        let mut warnings = std::mem::take(&mut call.warnings);
        // A replay's streams have no bound, so its warnings are true only of a call that finished.
        let replayed =
            replay.filter(|_| call.has_finished()).map(|it| it.diagnostics).unwrap_or_default();
        for mut more in [self.reference.warnings(index).cloned().collect(), replayed] {
            more.retain(|new| {
                new.severity == Severity::Warning
                    && warnings
                        .iter()
                        .all(|old| (old.code, old.position) != (new.code, new.position))
            });
            warnings.extend(more);
        }
        warnings
    }
}
