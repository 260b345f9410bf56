//! The words for hardware that differs from the simulator, or does not finish.

use allo_sim_cosim::Call;
use allo_sim_ir::{Code, Diagnostic};

use super::blame::blame;
use super::compare::{Difference, stores};
use super::{Divergence, DivergencePlace};
use crate::claims::Contradiction;
use crate::elaborate::Variant;
use crate::report::SHOWN;
use crate::standstill::only_in_hardware;

const REPAIR_CLAIM: &str = "correct the claim or remove it, or keep the inputs to its premise";

/// What was run, as a mismatch names it.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    code: Code,
    noun: &'static str,
}

impl Subject {
    pub(super) const RTL: Self = Self { code: Code::RtlMismatch, noun: "the RTL" };
    pub(crate) const TIMED: Self = Self { code: Code::TimedMismatch, noun: "the hardware" };
}

/// The difference in call `index`. `allowed` is a fault that the simulator went on after.
pub(crate) fn mismatch(
    (subject, variant): (Subject, &Variant),
    Difference { divergence }: &Difference,
    (blamed, allowed): (&[&Contradiction], Option<&Diagnostic>),
    index: usize,
) -> Diagnostic {
    let repair = match (blamed, allowed) {
        ([_, ..], _) => REPAIR_CLAIM,
        ([], Some(cause)) => &cause.repair,
        ([], None) => "this is a bug in allo-sim: please report it with the design",
    };
    let mismatch = match divergence {
        Some(divergence) => diverged(subject, variant, divergence, repair),
        None => {
            let message = format!(
                "{} finishes, but the simulator does not, given the same answers to its probes",
                subject.noun
            );
            Diagnostic::error(subject.code, message, repair)
        }
    };
    allowed.into_iter().fold(blame(mismatch, blamed, index), |mismatch, cause| {
        mismatch.with_note(format!("a likely cause: {}", cause.message), cause.position)
    })
}

/// Adds the claims that may be why hardware did not finish call `index`, which the simulator `finishes`.
pub(crate) fn with_cause(
    mut stop: Diagnostic,
    blamed: &[&Contradiction],
    index: usize,
    finishes: bool,
) -> Diagnostic {
    if finishes {
        stop = only_in_hardware(stop);
    }
    if finishes && !blamed.is_empty() {
        stop.repair = REPAIR_CLAIM.into();
    }
    blame(stop, blamed, index)
}

/// `subject` is "RTL" or "C++".
pub(super) fn out_of_steps(subject: &str) -> Diagnostic {
    let message = format!(
        "the {subject} finished, but the simulator ran out of steps, so they were not compared"
    );
    Diagnostic::error(Code::OutOfSteps, message, "give the call less work")
}

pub(super) fn interrupted(call: &Call) -> Diagnostic {
    let message =
        format!("interrupted after {} cycles of the RTL, and nothing was proved", call.cycles);
    Diagnostic::error(Code::Interrupted, message, "let it run on, or bound it with `--max-cycles`")
}

pub(super) fn unbuilt(message: String) -> Diagnostic {
    let repair = "`cosim` needs Verilator 5 and a C++ compiler, and a cache folder that it may write \
                  to; `allo-sim run --claims` tests dependence claims without them";
    Diagnostic::error(Code::RtlBuild, message, repair)
}

/// The token or the element that differs.
pub(super) fn place(variant: &Variant, it: &Divergence) -> String {
    let element = it.element.as_ref().filter(|it| !it.is_empty());
    let element = element.map(|it| format!("{it:?}")).unwrap_or_default();
    match &it.place {
        DivergencePlace::Stream { name, token } => {
            let of = if element.is_empty() { element } else { format!("element {element} of ") };
            format!("{of}token {token} of `{name}`")
        }
        DivergencePlace::Array(key) => {
            let slot = variant.slots.iter().find(|slot| slot.key == *key);
            let name = slot.and_then(|slot| slot.name.as_ref()).filter(|name| *name != key);
            format!("{key}{element}{}", name.map(|name| format!(" (`{name}`)")).unwrap_or_default())
        }
    }
}

fn diverged(
    Subject { code, noun }: Subject,
    variant: &Variant,
    it: &Divergence,
    repair: &str,
) -> Diagnostic {
    let (Variant { design, slots, .. }, what) = (variant, place(variant, it));
    let cycle = |words: &str| it.cycle.map(|cycle| format!("{words} {cycle}")).unwrap_or_default();
    let mut others = Vec::new();
    let when = match &it.place {
        DivergencePlace::Stream { .. } => cycle(", put in cycle"),
        DivergencePlace::Array(key) => {
            let mut ports = design.ports().zip(slots);
            let (port, _) = ports.find(|(_, slot)| slot.key == *key).expect("one of the slots");
            others = stores(design, port.memory);
            others.pop();
            cycle(" when the call ends in cycle")
        }
    };
    let message = match (&it.rtl, &it.simulated) {
        (Some(rtl), Some(simulated)) => {
            format!("{what}{when}: {noun} has {rtl}, and the simulator {simulated}")
        }
        (Some(rtl), None) => {
            format!("{what}{when}: {noun} has {rtl}, and the simulator puts no such token")
        }
        (None, simulated) => format!(
            "{what}: the simulator has {}, and {noun} puts no such token{}",
            simulated.as_deref().unwrap_or_default(),
            cycle("; its last is in cycle")
        ),
    };
    let diagnostic = Diagnostic::error(code, format!("{noun} diverges at {message}"), repair);
    let also = |it: Diagnostic, position| it.with_note("the array is also written here", position);
    others.into_iter().take(SHOWN).fold(diagnostic.at(it.position), also)
}
