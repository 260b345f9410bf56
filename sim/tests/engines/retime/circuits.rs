//! Holds the re-timing engine to the circuits.

use std::sync::Arc;

use allo_sim_ir::{Data, Design};
use allo_sim_schedule::{Library, Paths, schedule, schedule_unfenced};
use allo_sim_sim::{
    Ending, FinishedCalls, Observe, Options, Purpose, Retimer, Simulator, Timed, TimedCall,
    TimedWorkload, far_deeper,
};

/// Compares the two at several depths, with fences and without. Returns false if `design` has no paths.
pub(crate) fn hold_to_circuits(
    design: &Design,
    library: &Library,
    calls: &[Vec<Data>],
    options: &Options,
) -> bool {
    if !Paths::may_exist(design) {
        return false;
    }
    let given: Vec<usize> = design.streams.values().map(|it| it.depth).collect();
    // A stream that orders the accesses to an array keeps its depth.
    let netlist = allo_sim_ir::analysis::Netlist::of(design);
    let may_vary = netlist.memories.values().all(|it| !it.is_shared() || it.readers.is_empty());
    let deep = if may_vary { far_deeper(design, &given) } else { given.clone() };
    let mut simulator = Simulator::new(Arc::new(design.clone()), options, Arc::default()).unwrap();
    simulator.set_depths(&deep);
    let outcomes: Vec<_> = calls.iter().map(|it| simulator.call(it).unwrap()).collect();
    if outcomes.iter().any(|it| it.ending != Ending::Finished) {
        return false;
    }
    let varied =
        |by: usize| Vec::from_iter((0..given.len()).map(|it| 1 + (it * 7 + by) % (by + 1)));
    let mut all = vec![given.clone()];
    all.extend([varied(1), varied(4), varied(40), deep.clone()].into_iter().filter(|_| may_vary));
    all.dedup();
    let fenced = schedule(design, library).unwrap();
    let unfenced =
        (!fenced.fences().is_empty()).then(|| schedule_unfenced(design, library).unwrap());
    for (scheduled, is_fenced) in [(fenced, true)].into_iter().chain(unfenced.zip(Some(false))) {
        let scheduled = Arc::new(scheduled);
        let finished =
            FinishedCalls { calls: calls.iter().map(|it| &it[..]).collect(), depths: &deep };
        let recorded =
            Retimer::record(Arc::clone(&scheduled), finished, Purpose::Throughput, Arc::default());
        let Some(mut retimer) = recorded.unwrap() else {
            assert!(Paths::of(&scheduled).is_none(), "the recording was given up");
            return false;
        };
        let mut circuits = Timed::new(scheduled, options, Arc::default()).unwrap();
        for depths in &all {
            circuits.reset(depths);
            let retimed = retimer.run(depths, None, true).unwrap();
            for ((retimed, arguments), outcome) in retimed.iter().zip(calls).zip(&outcomes) {
                let observe = Observe { profile: true, ..Observe::default() };
                let call = circuits.call(arguments, observe).unwrap();
                assert_eq!(counts(retimed), counts(&call), "at {depths:?}, fenced: {is_fenced}");
                let is_integer = |data: &&Data| matches!(data.ty(), allo_sim_ir::Type::Int(_));
                let [timed, untimed] =
                    [&call.outcome, outcome].map(|it| it.values().filter(is_integer));
                assert!(
                    call.outcome.ending != Ending::Finished || timed.eq(untimed),
                    "values differ"
                );
            }
        }
    }
    true
}

/// All that both engines say of a call.
fn counts(call: &TimedCall) -> impl PartialEq + std::fmt::Debug {
    let TimedCall { outcome, cycles, costs, peaks, .. } = call;
    let finished = costs.as_ref().map(|costs| (cycles, costs, peaks, &outcome.diagnostics));
    (outcome.ending, outcome.tokens, finished)
}
