//! How hardware differs from the simulator, and the words for that.

use std::collections::BTreeSet;

use allo_sim_ir::{Design, Diagnostic, MemoryId, Position, subscripts_of};
use allo_sim_sim::Outcome;
use allo_sim_testbench::{Tolerance, first_difference, show};

use crate::elaborate::Variant;
use crate::executor::{Execution, Traits};
use crate::report::{Divergence, DivergencePlace, SHOWN};

pub(super) enum Difference {
    Value(Divergence),
    /// Every token agrees, and yet only the hardware finished.
    ReplayIsStuck,
    /// Hardware that cannot be replayed finished, and the reference run did not.
    ReferenceIsStuck,
}

impl Difference {
    pub(super) fn divergence(&self) -> Option<&Divergence> {
        if let Self::Value(divergence) = self { Some(divergence) } else { None }
    }

    pub(super) fn describe(&self, traits: Traits, variant: &Variant) -> Diagnostic {
        let message = format!("{} finishes, but the simulator does not", traits.noun);
        match self {
            Self::Value(divergence) => diverged(traits, variant, divergence),
            Self::ReplayIsStuck => {
                let message = message + ", given the same answers to its probes";
                Diagnostic::error(traits.mismatch, message, traits.repair)
            }
            Self::ReferenceIsStuck => {
                let repair =
                    "if the vendor deepened a stream, give the design that depth with --depth";
                Diagnostic::error(traits.mismatch, message, repair)
            }
        }
    }
}

/// Where `call` first differs from the simulator in the argument or result at `place`.
pub(super) fn first_wrong_element(
    Variant { design, slots, .. }: &Variant,
    place: usize,
    call: &Execution,
    simulated: &Outcome,
    tolerance: Tolerance,
) -> Option<Divergence> {
    let (port, slot) = (design.ports().nth(place)?, &slots[place]);
    let (hardware, simulated) = (call.values().nth(place)?, simulated.values().nth(place)?);
    let at = first_difference(hardware, simulated, slot.element, tolerance)?;
    Some(Divergence {
        place: DivergencePlace::Array { key: slot.key.clone() },
        element: Some(subscripts_of(&design.memories[port.memory].shape, at)),
        cycle: call.cycles,
        hardware: Some(show(&hardware.get(at), slot.element)),
        simulated: Some(show(&simulated.get(at), slot.element)),
        position: stores(design, port.memory).pop_last(),
    })
}

fn diverged(
    traits: Traits,
    Variant { design, slots, .. }: &Variant,
    found: &Divergence,
) -> Diagnostic {
    let cycle =
        |words: &str| found.cycle.map(|cycle| format!("{words} {cycle}")).unwrap_or_default();
    let element = found.element.as_ref().filter(|subscripts| !subscripts.is_empty());
    let element = element.map(|subscripts| format!("{subscripts:?}")).unwrap_or_default();
    let mut other_stores = BTreeSet::new();
    let (what, when) = match &found.place {
        DivergencePlace::Stream { stream, token } => {
            let of = if element.is_empty() { element } else { format!("element {element} of ") };
            (format!("{of}token {token} of `{stream}`"), cycle(", put in cycle"))
        }
        DivergencePlace::Array { key } => {
            let mut ports = design.ports().zip(slots);
            let (port, slot) = ports.find(|(_, slot)| slot.key == *key).expect("one of the slots");
            other_stores = stores(design, port.memory);
            other_stores.pop_last();
            let name = slot.name.as_ref().filter(|name| *name != key);
            let name = name.map(|name| format!(" (`{name}`)")).unwrap_or_default();
            (format!("{key}{element}{name}"), cycle(" when the call ends in cycle"))
        }
    };
    let noun = traits.noun;
    let message = match (&found.hardware, &found.simulated) {
        (Some(value), Some(simulated)) => {
            format!("{what}{when}: {noun} has {value}, and the simulator {simulated}")
        }
        (Some(value), None) => {
            format!("{what}{when}: {noun} has {value}, and the simulator puts no such token")
        }
        (None, simulated) => format!(
            "{what}: the simulator has {}, and {noun} puts no such token{}",
            simulated.as_deref().unwrap_or_default(),
            cycle("; its last is in cycle")
        ),
    };
    let message = format!("{noun} diverges at {message}");
    let mut error = Diagnostic::error(traits.mismatch, message, traits.repair).at(found.position);
    for position in other_stores.into_iter().take(SHOWN) {
        error.add_note("the array is also written here", position);
    }
    error
}

/// The places where `memory` is written.
fn stores(design: &Design, memory: MemoryId) -> BTreeSet<Position> {
    design.all_ops().filter(|op| op.writes() == Some(memory)).map(|op| op.origin.position).collect()
}
