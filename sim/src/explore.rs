//! Tries other legal orders, to see whether a design's outputs or its ending depend on timing.
//!
//! The first probe that got another answer is sought among the first million of a call.

use allo_sim_ir::{Code, Design, Diagnostic, Failure, UnitId, counted};
use allo_sim_testbench::show;
use cranelift_entity::SecondaryMap;

use crate::network::End;
use crate::observe::Probe;
use crate::{Ending, Outcome, Setting, Workload};

pub struct Exploration {
    /// The first seed that differed from the default order, or was interrupted, with its calls.
    pub differing: Option<(u64, Vec<Outcome>)>,
    /// An error `timing-dependent` that says what differed, or a note that nothing did.
    pub diagnostic: Diagnostic,
}

/// Compares the default order with those of `orders` seeds from `first_seed` on, and stops at the
/// first that differs. The workload must record.
pub fn explore(
    design: &Design,
    workload: &mut dyn Workload,
    orders: u64,
    first_seed: u64,
) -> Result<Exploration, Failure> {
    let default = workload.run(&Setting::of(design, None))?;
    for tried in 0..orders {
        let seed = first_seed.wrapping_add(tried);
        let calls = workload.run(&Setting::of(design, Some(seed)))?;
        if Outcome::last_ending(&calls) == Ending::Interrupted {
            let message =
                format!("interrupted after {}, which all agreed", counted(tried, "order"));
            let diagnostic =
                Diagnostic::note(Code::Explored, message, "let it run on, or ask for fewer orders");
            return Ok(Exploration { differing: Some((seed, calls)), diagnostic });
        }
        let mut pairs = default.iter().zip(&calls).enumerate();
        if let Some((call, what)) =
            pairs.find_map(|(call, (ours, theirs))| Some((call, difference(design, ours, theirs)?)))
        {
            let message = format!(
                "the result depends on timing: under `--seed {seed}`, in call {call}, {what}"
            );
            let repair = format!(
                "replay it with `--seed {seed}`; wait for the token, or retry until the probe succeeds"
            );
            let diagnostic = Diagnostic::error(Code::TimingDependent, message, repair);
            let mut pairs = default.iter().zip(&calls).take(call + 1);
            let probe = pairs.find_map(|(ours, theirs)| first_other_answer(design, ours, theirs));
            let diagnostic = match probe {
                Some((note, position)) => diagnostic.at(position).with_note(note, position),
                None => {
                    diagnostic.with_note("no recorded probe differs, so the cause is a race", None)
                }
            };
            return Ok(Exploration { differing: Some((seed, calls)), diagnostic });
        }
    }
    let message =
        format!("{} gave the same outputs and the same verdict", counted(orders, "other order"));
    let repair = "this is a sample and not a proof; a larger `--explore` tries more";
    let diagnostic = Diagnostic::note(Code::Explored, message, repair);
    Ok(Exploration { differing: None, diagnostic })
}

fn difference(design: &Design, default: &Outcome, seeded: &Outcome) -> Option<String> {
    if default.ending != seeded.ending {
        let (is, was) = (seeded.ending.phrase(), default.ending.phrase());
        return Some(format!("the run {is}, where in the default order it {was}"));
    }
    let arrays = design.ports().zip(default.values().zip(seeded.values()));
    arrays.filter(|_| default.ending == Ending::Finished).find_map(|(port, (ours, theirs))| {
        let index = (0..ours.len()).find(|&index| ours.get(index) != theirs.get(index))?;
        let (name, [is, was]) = (
            &design.memories[port.memory].name,
            [theirs, ours].map(|data| show(&data.get(index), port.element)),
        );
        Some(format!("element {index} of `{name}` is {is}, where in the default order it is {was}"))
    })
}

/// The earliest probe of the seeded run whose unit had made the same probes so far, but got another answer.
fn first_other_answer(
    design: &Design,
    default: &Outcome,
    seeded: &Outcome,
) -> Option<(String, allo_sim_ir::Position)> {
    let mut ours = SecondaryMap::<UnitId, Vec<Probe>>::new();
    default.record.probes.iter().for_each(|&probe| ours[probe.unit].push(probe));
    let mut made = SecondaryMap::<UnitId, usize>::new();
    let probe = seeded.record.probes.iter().find(|probe| {
        made[probe.unit] += 1;
        ours[probe.unit]
            .get(made[probe.unit] - 1)
            .is_some_and(|ours| ours.op == probe.op && ours.ready != probe.ready)
    })?;
    let found = |ready: bool| match (probe.op.end(), ready) {
        (End::Producer, true) => "room",
        (End::Producer, false) => "it full",
        (End::Consumer, true) => "a token",
        (End::Consumer, false) => "it empty",
    };
    let note = format!(
        "the first probe to differ is number {} of `{}`: `{}` on `{}` finds {}, where in the default order it finds {}",
        made[probe.unit],
        design.units[probe.unit].name,
        probe.op.action.name(),
        design.streams[probe.op.stream].name,
        found(probe.ready),
        found(!probe.ready),
    );
    Some((note, probe.op.position))
}
