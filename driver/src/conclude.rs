//! The last step of every call, whatever made it: its expected values, its output file and its verdict.

use allo_sim_ir::{Code, Diagnostic, Failure, Note, Severity};
use allo_sim_sim::{Ending, Outcome};
use allo_sim_testbench::{Slot, Trace};

use crate::plan::Plan;
use crate::report::{CallReport, Report, Verdict};
use crate::runner::Runner;
use crate::scoreboard::Scoreboard;
use crate::{output, record};

/// Adds call `index` to the report. Its streams are compared with their expected tokens and recorded. If it
/// finished, its outputs are compared and written too.
pub(crate) fn conclude(
    plan: &Plan,
    index: usize,
    mut outcome: Outcome,
    report: &mut Report,
) -> Result<(), Failure> {
    let (call, variant) = (&plan.calls[index], plan.variant(index));
    report.add_hang(plan.design(), index, &outcome);
    if plan.job.figures {
        report.figures.traffic.insert(index, std::mem::take(&mut outcome.traffic));
    }
    let mut diagnostics = std::mem::take(&mut outcome.diagnostics);
    let misread =
        variant.misread_fifos(&call.arguments, outcome.ending, plan.job, plan.progress)?;
    let mut causes = std::mem::take(&mut outcome.stale);
    causes.extend(misread.iter().map(|it| Note {
        message: format!("a likely cause: {}", it.message),
        position: it.position,
    }));
    diagnostics.extend(misread);
    name_causes(&mut diagnostics, &causes);
    let mut entry = CallReport {
        verdict: outcome.ending.into(),
        steps: outcome.steps,
        tokens: outcome.tokens,
        printed: std::mem::take(&mut outcome.printed),
        ..CallReport::default()
    };
    let unknown = report.unknown_outputs().to_vec();
    let has_finished = outcome.ending == Ending::Finished;
    let mut unchecked = None;
    if let Some(expected) = &call.expected {
        let scoreboard = Scoreboard::new(plan, index, expected, &outcome);
        let (error, first_wrong) = scoreboard.first_wrong(report).unzip();
        let mut mismatches = Vec::from_iter(error);
        if has_finished {
            let values = Vec::from_iter(outcome.values());
            let is_known = |place: usize| !unknown.contains(&place);
            for (place, mut error) in expected.compare_only(is_known, &values, plan.job.tolerance) {
                if mismatches.is_empty() {
                    error.notes.extend(scoreboard.explain_output(place));
                }
                mismatches.push(error);
            }
            let is_checked =
                |key: &&str| unknown.iter().all(|&place| variant.slots[place].key != *key);
            let outputs = expected.keys().filter(is_checked).map(String::from);
            (entry.checked, unchecked) =
                (outputs.chain(scoreboard.checked()).collect(), scoreboard.unchecked());
        }
        name_causes(&mut mismatches, &causes);
        if !mismatches.is_empty() {
            entry.verdict = entry.verdict.worse(Verdict::Mismatch);
        }
        // A wrong token comes before the hang that it may cause, but a fault may be why it is wrong.
        let place =
            if has_finished || outcome.ending == Ending::Fault { diagnostics.len() } else { 0 };
        diagnostics.splice(place..place, mismatches);
        entry.first_wrong = first_wrong;
    }
    if has_finished && plan.job.keep_values {
        entry.values = variant.slots.iter().cloned().zip(outcome.values().cloned()).collect();
    }
    report.add(Some(index), diagnostics);
    if entry.verdict != Verdict::Finished {
        // A mismatch is proved, whatever becomes of a later call.
        report.verdict = entry.verdict.worse(report.verdict);
    }
    report.calls.push(entry);
    if let Some(finding) = unchecked {
        report.leave_unchecked(Some(index), finding, &plan.job.allow);
    }
    if outcome.ending != Ending::Interrupted {
        record::record(plan, index, &outcome.trace, report)?;
    }
    if has_finished { write_outputs(plan, index, &outcome, report) } else { Ok(()) }
}

/// Refuses an output file that cannot hold what it would get, before any call is made.
pub(crate) fn check_outputs(plan: &Plan) -> Result<(), Failure> {
    for (index, call) in plan.calls.iter().enumerate() {
        let Some(path) = &call.output else { continue };
        let mut slots = Vec::from_iter(outputs(plan, index).map(|(_, slot)| slot.clone()));
        slots.extend(record::arrays(plan, index, &plan.cut.outputs, &Trace::default()).0);
        output::destinations(path, &slots)?;
    }
    Ok(())
}

/// Makes the plan's calls on an untimed engine, and concludes each once `inspect` has seen it. A mismatch
/// does not stop the later calls; any other ending does, and is returned.
pub(crate) fn run_and_conclude(
    plan: &Plan,
    runner: &mut Runner<'_>,
    mut inspect: impl FnMut(usize, &Outcome),
    report: &mut Report,
) -> Result<Ending, Failure> {
    for index in 0..plan.calls.len() {
        let outcome = runner.call(index)?;
        inspect(index, &outcome);
        let ending = outcome.ending;
        let deadlocked = (ending == Ending::Deadlock).then(|| outcome.clone());
        conclude(plan, index, outcome, report)?;
        report.add(Some(index), deadlocked.map(|outcome| runner.suggest_depths(&outcome)));
        if ending != Ending::Finished {
            return Ok(ending);
        }
    }
    Ok(Ending::Finished)
}

/// The slots that an output file may get, with their places. Those of a unit alone are what it writes.
fn outputs<'a>(plan: &'a Plan, index: usize) -> impl Iterator<Item = (usize, &'a Slot)> {
    let slots = plan.variant(index).slots.iter().enumerate();
    slots.filter(|(_, slot)| plan.job.unit.is_none() || slot.role.is_computed())
}

/// Writes the arrays of a call that finished, and the streams that leave a unit alone.
fn write_outputs(
    plan: &Plan,
    index: usize,
    outcome: &Outcome,
    report: &mut Report,
) -> Result<(), Failure> {
    let (path, keeps) =
        (&plan.calls[index].output, plan.job.unit.is_some() && plan.job.record.keep);
    if path.is_none() && !keeps {
        return Ok(());
    }
    let (all, unknown) = (Vec::from_iter(outcome.values()), report.unknown_outputs());
    let known = |(place, slot): (usize, &Slot)| {
        (slot.clone(), (!unknown.contains(&place)).then(|| all[place]))
    };
    let (mut slots, mut values): (Vec<_>, Vec<_>) = outputs(plan, index).map(known).unzip();
    let (streams, tokens) = record::arrays(plan, index, &plan.cut.outputs, &outcome.trace);
    slots.extend(streams);
    values.extend(tokens.iter().map(Option::as_ref));
    if let Some(entry) = report.calls.last_mut().filter(|_| keeps) {
        let kept = slots
            .iter()
            .zip(&values)
            .filter_map(|(slot, data)| Some((slot.clone(), (*data)?.clone())));
        entry.recorded = kept.collect();
    }
    path.as_ref().map_or(Ok(()), |path| output::write(path, &slots, &values, index, report))
}

/// Adds to the first error each of the `causes` that it lacks.
fn name_causes(diagnostics: &mut [Diagnostic], causes: &[Note]) {
    let is_failure =
        |it: &&mut Diagnostic| it.severity == Severity::Error && it.code != Code::Interrupted;
    if let Some(error) = diagnostics.iter_mut().find(is_failure) {
        let missing: Vec<Note> =
            causes.iter().filter(|it| !error.notes.contains(it)).cloned().collect();
        error.notes.extend(missing);
    }
}
