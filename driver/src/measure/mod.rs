//! Overflow and coverage. Each is measured in a further, instrumented run of the same calls, so the run that
//! gives the outputs is the same with and without them.

pub(crate) use coverage::CoverageMeter;
pub(crate) use overflow::OverflowMeter;
pub(crate) use rerun::Subject;

mod coverage;
mod overflow;
mod ranges;
mod rerun;

use allo_sim_ir::{Code, Diagnostic, Failure, Severity, Target};
use allo_sim_sim::{Ending, Options};

use crate::plan::{Plan, state_of};
use crate::report::unexplained;
use crate::{Report, RunOptions, Verdict};

/// The steps that a call gets after hardware has failed to finish it.
const STEPS_AFTER_HARDWARE: u64 = 1 << 26;
/// The most steps that are made again to explain a mismatch.
const STEPS_UNASKED: u64 = 1 << 28;

/// Measures what `options` ask for, over the calls that were made. The last of those had `ending`.
pub(crate) fn measure(
    plan: &Plan,
    ending: Ending,
    options: &RunOptions,
    report: &mut Report,
) -> Result<(), Failure> {
    if ending == Ending::Interrupted {
        return Ok(());
    }
    let max_steps = match ending {
        Ending::Finished => None,
        _ if options.timed.is_some() => Some(STEPS_AFTER_HARDWARE),
        _ => options.engine.max_steps,
    };
    let engine = Options { max_steps, ..options.engine.clone() };
    if options.coverage {
        cover(plan, &engine, report)?;
    }
    if options.overflow {
        find_overflow(plan, &engine, report)?;
    } else {
        blame_overflow(plan, &engine, report);
    }
    if plan.is_interrupted() && (options.coverage || options.overflow) {
        report.interrupt(&plan.progress.stage());
    }
    Ok(())
}

/// Adds to the first mismatch with expected values that an overflow lies on its path, if one does.
pub(crate) fn blame_overflow(plan: &Plan, engine: &Options, report: &mut Report) {
    let mismatch = report.findings.iter().find(|it| it.diagnostic.code == Code::Mismatch);
    let Some(call) = mismatch.and_then(|it| it.calls.first().copied()) else { return };
    if report.calls.iter().take(call + 1).map(|it| it.steps).sum::<u64>() > STEPS_UNASKED {
        let message = "it is not known whether a value overflowed: the calls are too long to make again unasked";
        return report.note(Code::Unexplained, message, "give `run --overflow`");
    }
    plan.progress.enter("looking for an overflow behind the mismatch");
    let engine = Options { max_steps: Some(STEPS_UNASKED), ..engine.clone() };
    match overflow_behind(plan, call, &engine, report) {
        Ok(Some(cause)) => {
            let mut errors = report.findings.iter_mut().filter(|it| it.diagnostic.is_error());
            if let Some(error) = errors.find(|it| it.calls.contains(&call)) {
                error.diagnostic.notes.push(cause.as_cause());
            }
        }
        Ok(None) => {}
        Err(failure) => {
            report.add(Some(call), [unexplained("whether a value overflowed", failure)]);
        }
    }
}

fn overflow_behind(
    plan: &Plan,
    call: usize,
    engine: &Options,
    report: &Report,
) -> Result<Option<overflow::Overflow>, Failure> {
    let Some(expected) = &plan.calls[call].expected else { return Ok(None) };
    let (variant, mut found) = (plan.variant(call), Vec::new());
    let mut meter = OverflowMeter::new(Subject::new(plan.job, engine, plan.progress, report));
    for index in 0..call {
        let overflows = meter.call(plan.variant(index), &plan.calls[index].arguments)?.overflows;
        // Only state carries an earlier call's overflow into this one.
        if plan.calls[index].variant == plan.calls[call].variant
            && state_of(&variant.design).is_some()
        {
            found.extend(overflows);
        }
    }
    let last = meter.call(variant, &plan.calls[call].arguments)?;
    found.extend(last.overflows);
    if found.is_empty() {
        return Ok(None);
    }
    // The first wrong token is nearer to the cause than any output is.
    let (design, mut wrong) = (&variant.design, Vec::new());
    if let Some(token) = &report.calls[call].first_wrong {
        let named = design.streams.iter().filter(|(_, stream)| stream.name.short == token.stream);
        wrong.extend(named.map(|(id, _)| Target::Stream(id)));
    } else if last.outcome.ending == Ending::Finished {
        let (values, ports) =
            (Vec::from_iter(last.outcome.values()), Vec::from_iter(design.ports()));
        let differing = expected.compare_only(|_| true, &values, plan.job.tolerance);
        wrong.extend(differing.iter().map(|(place, _)| Target::Memory(ports[*place].memory)));
    }
    Ok(meter.first_on_path(found, &wrong))
}

fn cover(plan: &Plan, engine: &Options, report: &mut Report) -> Result<(), Failure> {
    plan.progress.enter("measuring coverage");
    let subject = Subject::new(plan.job, engine, plan.progress, report).with_occupancy();
    let mut meter = CoverageMeter::new(subject)?;
    for (index, call) in plan.calls.iter().enumerate().take(report.calls.len()) {
        if meter.call(plan.variant(index), &call.arguments)? != Ending::Finished {
            break;
        }
    }
    report.coverage = Some(meter.report(plan.design()));
    Ok(())
}

fn find_overflow(plan: &Plan, engine: &Options, report: &mut Report) -> Result<(), Failure> {
    plan.progress.enter("looking for overflow");
    let mut meter = OverflowMeter::new(Subject::new(plan.job, engine, plan.progress, report));
    let mut first = None;
    for (index, call) in plan.calls.iter().enumerate().take(report.calls.len()) {
        let made = meter.call(plan.variant(index), &call.arguments)?;
        if !made.overflows.is_empty() {
            first.get_or_insert((index, made.overflows));
        }
        if made.outcome.ending == Ending::Finished {
            continue;
        }
        if report.verdict == Verdict::Finished && first.is_none() && !plan.is_interrupted() {
            let message = "the run that looks for overflow did not reach the end of this call, so one could pass unseen";
            let repair =
                "give `--explore N` to learn whether the design depends on the order of its units";
            let unchecked = Diagnostic::error(Code::OverflowUnchecked, message, repair);
            report.leave_unchecked(Some(index), unchecked, &plan.job.allow);
        }
        break;
    }
    report.ranges = Some(meter.ranges());
    if let Some((call, overflows)) = first {
        let finding = meter.diagnose(&overflows);
        if finding.severity == Severity::Error {
            // Whatever else has gone wrong may follow from it.
            report.calls[call].verdict = Verdict::Fault;
            report.verdict = Verdict::Fault.worse(report.verdict);
        }
        report.lead_with(call, finding);
    }
    Ok(())
}
