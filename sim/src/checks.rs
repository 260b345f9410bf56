//! What a run checks, and what it does when a check stops it.
//!
//! A call starts with the cheapest checks, which stop it wherever an undefined value arises. Most
//! designs never meet one. Otherwise the call is made again with the value followed further, until it
//! finishes or is seen to use the value. A fault that the user allows is likewise reported, and the call
//! made again without that check. Later calls keep the checks that this one ended with.

use allo_sim_ir::CheckKind;
use allo_sim_ir::transform::{Tolerated, Tracking};

use crate::explain::landing;
use crate::network::Fault;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checks {
    pub(crate) tracking: Tracking,
    pub(crate) tolerated: Tolerated,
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
    pub(crate) const NONE: Self =
        Self { tracking: Tracking::Sources, tolerated: Tolerated::ALL, ignores_races: true };
}

/// Nothing if `fault` ends the call. `code` is that of its diagnostic.
pub(crate) fn retry(plan: &Plan, fault: &Fault, code: &str) -> Option<Retry> {
    let further = match (fault, plan.checks.tracking) {
        (Fault::Bounds(access), Tracking::Sources) if !access.write => Tracking::Values,
        (Fault::DivisionByZero, Tracking::Sources) => Tracking::Values,
        (Fault::Check(CheckKind::Escape, _), Tracking::Sources) => Tracking::Values,
        (Fault::Check(CheckKind::Escape, _), Tracking::Values) => Tracking::Arrays,
        (Fault::Check(CheckKind::Escape | CheckKind::Use(_), _), level)
            if level < Tracking::Origins =>
        {
            Tracking::Origins
        }
        _ => return tolerate(plan, fault, code),
    };
    Some(Retry { checks: Checks { tracking: further, ..plan.checks }, warns: false })
}

fn tolerate(plan: &Plan, fault: &Fault, code: &str) -> Option<Retry> {
    let mut checks = Checks { tracking: Tracking::Sources, ..plan.checks };
    let mut is_allowed = plan.options.allow.iter().any(|allowed| allowed == code);
    let cause = crate::explain::origin(plan, fault).map(|origin| origin.fault);
    let flag = match cause.as_ref().unwrap_or(fault) {
        Fault::Bounds(access) if landing(&plan.design, access).is_some() => {
            if plan.design.memories[access.memory].partition.is_empty() {
                is_allowed |= !plan.options.sanitize;
                &mut checks.tolerated.past_dimension
            } else {
                &mut checks.tolerated.past_partition
            }
        }
        Fault::Bounds(access) if !access.write => &mut checks.tolerated.out_of_bounds,
        Fault::DivisionByZero => &mut checks.tolerated.division_by_zero,
        Fault::Unwritten { .. } | Fault::UndefinedToken(_) => &mut checks.tolerated.uninitialised,
        Fault::Check(CheckKind::BackwardStep, _) => &mut checks.tolerated.backward_step,
        Fault::Race { .. } => &mut checks.ignores_races,
        _ => return None,
    };
    let was_tolerated = std::mem::replace(flag, true);
    // The engines themselves warn of each access that they let past a dimension.
    (is_allowed && !was_tolerated).then_some(Retry { checks, warns: code != "past-dimension" })
}
