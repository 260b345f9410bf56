//! The last step of every call, whatever made it: its expected values, its output file and its verdict.

use allo_sim_host::files;
use allo_sim_ir::{Code, Data, Diagnostic, Failure, Note, Severity};
use allo_sim_sim::{Ending, Outcome};

use crate::input;
use crate::plan::Plan;
use crate::report::{CallReport, Report, Verdict};
use crate::runner::Runner;

/// Adds call `index` to the report. If it finished, compares its outputs with the expected values and
/// writes them.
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
    let (slots, values) = (&variant.slots, Vec::from_iter(outcome.values()));
    let unknown = report.unknown_outputs().to_vec();
    let is_known = |place: usize| !unknown.contains(&place);
    let has_finished = outcome.ending == Ending::Finished;
    if has_finished {
        if let Some(expected) = &call.expected {
            let mut mismatches = expected.compare_only(is_known, &values, plan.job.tolerance);
            name_causes(&mut mismatches, &causes);
            if !mismatches.is_empty() {
                entry.verdict = Verdict::Mismatch;
            }
            diagnostics.extend(mismatches);
            entry.checked = expected.keys().map(String::from).collect();
            entry.checked.retain(|key| unknown.iter().all(|&place| slots[place].key != *key));
        }
        if plan.job.keep_values {
            entry.values = slots.iter().cloned().zip(outcome.values().cloned()).collect();
        }
    }
    report.add(Some(index), diagnostics);
    if entry.verdict != Verdict::Finished {
        // A mismatch is proved, whatever becomes of a later call.
        report.verdict = entry.verdict.worse(report.verdict);
    }
    report.calls.push(entry);
    if has_finished { write_output(plan, index, &values, is_known, report) } else { Ok(()) }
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

fn write_output(
    plan: &Plan,
    index: usize,
    values: &[&Data],
    is_known: impl Fn(usize) -> bool,
    report: &mut Report,
) -> Result<(), Failure> {
    let (call, slots) = (&plan.calls[index], &plan.variant(index).slots);
    let Some(path) = &call.output else { return Ok(()) };
    let (name, format) = (files::display_name(path), input::format_of(path));
    let outputs = format.outputs(&name, slots)?;
    let known = outputs.iter().filter(|&&place| is_known(place));
    let known: Vec<_> = known.map(|&place| (&slots[place], values[place])).collect();
    if known.is_empty() && !outputs.is_empty() {
        return Ok(());
    }
    let (bytes, warnings) = format.write(&known)?;
    files::write_whole(path, &bytes)?;
    report.add(Some(index), warnings);
    report.written.push(name);
    Ok(())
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
