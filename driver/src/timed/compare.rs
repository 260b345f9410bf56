//! Holds the calls of the timed engine to the simulator.
//!
//! Most give the outputs of their rehearsal, and that settles it. Otherwise the hardware makes them again
//! with every token and probe recorded, and the simulator replays that, as it does for RTL.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use allo_sim_cosim::{Call, Ending as RtlEnding};
use allo_sim_ir::analysis::{Netlist, Ranges, contested, may_race, maybe_uninitialised};
use allo_sim_ir::{Code, Design, Diagnostic, Failure};
use allo_sim_sim::{Ending, Outcome, TimedCall};
use allo_sim_testbench::{Tolerance, first_difference};

use super::Bench;
use crate::cosim::compare::{Comparison, Judge};
use crate::rehearsal::Rehearsal;

/// The replays of the first `calls`, all of which finished at `depths`, as far as any needs one.
pub(super) fn replay(
    bench: &mut Bench<'_>,
    calls: &[TimedCall],
    depths: &[usize],
    rehearsal: &Rehearsal,
) -> Result<Vec<Comparison>, Failure> {
    let (plan, progress) = (bench.plan, bench.progress);
    let probes = Netlist::of(plan.design()).probes();
    // The hardware's order of events may meet a fault that the rehearsal's does not.
    let is_doubtful = probes && plan.variants.iter().any(|variant| may_fault(&variant.design));
    let needs_replay = |&index: &usize| match rehearsal.outcome(index) {
        Some(rehearsed) if rehearsal.finishes(index) => {
            let design = &plan.variants[plan.calls[index].variant].design;
            is_doubtful || differs(design, &calls[index].outcome, rehearsed)
        }
        _ => probes,
    };
    let Some(last) = (0..calls.len()).rfind(needs_replay) else { return Ok(Vec::new()) };
    progress.enter("comparing the hardware with the simulator");
    bench.restart(depths);
    let (mut judges, mut comparisons) = (BTreeMap::new(), Vec::new());
    for (index, TimedCall { outcome, cycles, .. }) in calls[..=last].iter().enumerate() {
        let variant = plan.calls[index].variant;
        let judge = match judges.entry(variant) {
            Entry::Occupied(judge) => judge.into_mut(),
            Entry::Vacant(place) => {
                place.insert(Judge::new(&plan.variants[variant], &bench.options, progress)?)
            }
        };
        let Some(trace) = bench.trace(index)? else {
            let message = "interrupted while the hardware was compared with the simulator";
            let diagnostics = vec![Diagnostic::error(Code::Interrupted, message, "let it run on")];
            let mut outcome = Outcome::default();
            (outcome.ending, outcome.diagnostics) = (Ending::Interrupted, diagnostics);
            comparisons.push(Comparison { outcome, difference: None });
            break;
        };
        let (arguments, results) = (outcome.arguments.clone(), outcome.results.clone());
        let call = Call { ending: RtlEnding::Finished, arguments, results, cycles: *cycles, trace };
        comparisons.push(judge.compare(&plan.calls[index].arguments, &call)?);
        if matches!(comparisons[index].outcome.ending, Ending::Fault | Ending::Interrupted) {
            break;
        }
    }
    Ok(comparisons)
}

fn differs(design: &Design, hardware: &Outcome, simulated: &Outcome) -> bool {
    let mut outputs = design.ports().zip(hardware.values().zip(simulated.values()));
    outputs
        .any(|(port, (a, b))| first_difference(a, b, port.element, Tolerance::default()).is_some())
}

fn may_fault(design: &Design) -> bool {
    let netlist = Netlist::of(design);
    Ranges::any_may_fault(design)
        || !maybe_uninitialised(design, &netlist).is_empty()
        || !may_race(design, &netlist, &contested(design, &netlist), |_| true).is_empty()
}
