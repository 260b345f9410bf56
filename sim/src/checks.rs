//! What a run checks, and what it does when a check stops it.
//!
//! A call starts with the cheapest checks, which stop it at a read out of range, at a division by zero,
//! and wherever an unwritten element is stored or sent. Most designs never do any of that. Otherwise the
//! call is made again with such values followed further, until it finishes or is seen to use one. A fault
//! that the user allows is likewise reported, and the call made again without that check. Later calls
//! keep the checks that this one ended with.

use allo_sim_ir::CheckKind;
use allo_sim_ir::transform::{self, Tracking};

use crate::explain::landing;
use crate::network::Fault;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checks {
    /// Those that are added to the design.
    pub(crate) inline: transform::Checks,
    pub(crate) ignores_races: bool,
}

/// How to make a call again.
pub(crate) struct Retry {
    pub(crate) checks: Checks,
    /// The fault is real but allowed, and the new run will not mention it.
    pub(crate) warns: bool,
}

impl Checks {
    /// For a run that only measures something, in a design whose faults another run finds.
    pub(crate) const NONE: Self = Self { inline: transform::Checks::NONE, ignores_races: true };
}

/// Nothing if `fault` ends the call. `code` is that of its diagnostic.
pub(crate) fn retry(plan: &Plan, fault: &Fault, code: &str) -> Option<Retry> {
    let mut checks = plan.checks;
    let transform::Checks { tracking, has_guards, .. } = &mut checks.inline;
    let is_source = match fault {
        Fault::Bounds(access) => !access.write,
        _ => matches!(fault, Fault::DivisionByZero),
    };
    match (fault, *tracking) {
        _ if is_source && !*has_guards => *has_guards = true,
        (Fault::Check(CheckKind::Escape | CheckKind::Use(_), _), Tracking::Values) => {
            *tracking = Tracking::Arrays
        }
        (Fault::Check(CheckKind::Escape, _), Tracking::Arrays) => *tracking = Tracking::Streams,
        (
            Fault::Check(CheckKind::Escape | CheckKind::Use(_), _),
            Tracking::Arrays | Tracking::Streams,
        ) => *tracking = Tracking::Origins,
        _ => return tolerate(plan, fault, code),
    }
    Some(Retry { checks, warns: false })
}

fn tolerate(plan: &Plan, fault: &Fault, code: &str) -> Option<Retry> {
    let inline =
        transform::Checks { tolerated: plan.checks.inline.tolerated, ..Default::default() };
    let mut checks = Checks { inline, ..plan.checks };
    let tolerated = &mut checks.inline.tolerated;
    let mut is_allowed = plan.options.allow.iter().any(|allowed| allowed == code);
    let cause = crate::explain::origin(plan, fault).map(|origin| origin.fault);
    let flag = match cause.as_ref().unwrap_or(fault) {
        Fault::Bounds(access) if landing(&plan.design, access).is_some() => {
            if plan.design.memories[access.memory].partition.is_empty() {
                is_allowed |= !plan.options.sanitize;
                &mut tolerated.past_dimension
            } else {
                &mut tolerated.past_partition
            }
        }
        Fault::Bounds(access) if !access.write => &mut tolerated.out_of_bounds,
        Fault::DivisionByZero => &mut tolerated.division_by_zero,
        Fault::Unwritten { .. } | Fault::UndefinedToken(_) => &mut tolerated.uninitialised,
        Fault::Check(CheckKind::BackwardStep, _) => &mut tolerated.backward_step,
        Fault::Race { .. } => &mut checks.ignores_races,
        _ => return None,
    };
    let was_tolerated = std::mem::replace(flag, true);
    // The engines themselves warn of each access that they let past a dimension.
    (is_allowed && !was_tolerated).then_some(Retry { checks, warns: code != "past-dimension" })
}
