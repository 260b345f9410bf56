//! The words for a call that the timed engine did not finish.

use allo_sim_cosim::Wait;
use allo_sim_ir::{Design, Diagnostic, Failure, Severity};
use allo_sim_sim::{Ending, Standstill, TimedCall};

use super::Bench;
use crate::cosim::explain::{deadlock, out_of_cycles, with_cause};
use crate::rehearsal::Rehearsal;
use crate::runner::Runner;
use crate::stuck::knots_in_hardware;
use crate::style::blame_style;

/// Puts the reason for the ending first among the call's diagnostics.
pub(super) fn explain(
    bench: &Bench<'_>,
    index: usize,
    call: &mut TimedCall,
    rehearsal: Option<&Rehearsal>,
) -> Result<(), Failure> {
    let (cycles, plan) = (call.cycles, bench.plan);
    let design = &plan.variants[plan.calls[index].variant].design;
    let rehearsed = rehearsal.filter(|it| it.finished == index).and_then(|it| it.stop.as_ref());
    let reasons = match (call.outcome.ending, &call.standstill) {
        (Ending::Interrupted, _) => {
            let message = format!("interrupted after {cycles} cycles, and nothing was proved");
            let repair = "let it run on, or bound it with `--max-cycles`";
            vec![Diagnostic::error("interrupted", message, repair)]
        }
        (Ending::OutOfSteps, _) => vec![out_of_cycles(cycles, rehearsed)],
        (ending, Some(standstill)) => {
            let waits = standstill.waits.iter();
            let waits = waits.map(|&(unit, it)| Wait {
                unit,
                stream: it.stream,
                op: it.op,
                position: it.position,
            });
            let waits: Vec<Wait> = waits.collect();
            let Standstill { spinning, circulating, .. } = standstill;
            call.outcome.knots = knots_in_hardware(design, &waits, spinning, circulating);
            let stop = match ending {
                Ending::Deadlock => deadlock(design, cycles, &waits, &[]),
                _ => livelock(design, cycles, &waits, standstill),
            };
            let finishes = rehearsal.is_some_and(|it| index < it.finished);
            let mut reasons = vec![with_cause(stop, &[], index, finishes)];
            if let Some(rehearsed) = rehearsed.filter(|it| it.ending == ending) {
                let diagnostics = rehearsed.diagnostics.iter();
                reasons.extend(diagnostics.filter(|it| it.severity == Severity::Error).cloned());
            }
            if ending == Ending::Deadlock {
                let finishes = |other: &_| bench.finishes(other, index);
                blame_style(design, &plan.directives.library, &waits, &mut reasons, finishes)?;
            }
            if rehearsed.is_some_and(|it| it.ending == Ending::Deadlock) {
                let mut runner = Runner::new(plan, Default::default(), bench.progress);
                let trials = runner.bench("looking for depths that cure the deadlock");
                reasons.push(allo_sim_sim::cure(plan.design(), trials, None)?);
            }
            reasons
        }
        _ => Vec::new(),
    };
    call.outcome.diagnostics.splice(..0, reasons);
    Ok(())
}

fn livelock(design: &Design, cycle: u64, waits: &[Wait], it: &Standstill) -> Diagnostic {
    let moving = match &it.circulating[..] {
        [] => String::new(),
        [only] => format!(", though tokens keep moving on `{}`", design.streams[*only].name),
        [first, rest @ ..] => {
            format!(
                ", though tokens keep moving on `{}` and {} more",
                design.streams[*first].name,
                rest.len()
            )
        }
    };
    Diagnostic {
        code: "rtl-livelock",
        message: format!(
            "by cycle {cycle} the hardware repeats itself, and will never finish{moving}"
        ),
        repair: "make each loop that goes round for ever reach its exit".into(),
        ..deadlock(design, cycle, waits, &it.spinning)
    }
}
