//! What a run checks, and what it does when a check stops it.
//!
//! A call starts with the cheapest checks, which stop it at a read out of range, at a division by zero,
//! and wherever an unwritten element is stored or sent. Most designs never do any of that. Otherwise the
//! call is made again with such values followed further, until it finishes or is seen to use one. A fault
//! that the user allows is likewise reported, and the call made again without that check. Later calls
//! keep the checks that this one ended with.

use allo_sim_ir::transform::{self, Tracking};
use allo_sim_ir::{CheckKind, Code, Memory, Position};

use crate::explain::{flat_address, origin};
use crate::network::{Fault, UnitFault};
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checks {
    /// The checks that are added to the design as operations.
    pub(crate) inline: transform::Checks,
    pub(crate) races: Races,
}

/// How a run checks the memories that are not proved to be free of races.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Races {
    /// The run stops if two units share an element, whether or not tokens order them.
    #[default]
    Tagged,
    /// Each access pauses its unit, for the race detector.
    Watched,
    Ignored,
}

/// The attempts at one call.
pub(crate) struct Attempts {
    /// The tracking that the state from earlier calls has.
    start: transform::Checks,
    /// The place of the last failure, if the next attempt lets reads go past a dimension to see if one
    /// caused it.
    suspect: Option<Position>,
}

/// How to make a call again.
pub(crate) struct Retry {
    pub(crate) checks: Checks,
    /// True if the fault is real but allowed, and the new run will not mention it.
    pub(crate) warns: bool,
}

impl Checks {
    /// No checks, for a run that only measures something in a design whose faults another run finds.
    pub(crate) const NONE: Self = Self { inline: transform::Checks::NONE, races: Races::Ignored };
}

impl Attempts {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self { start: plan.checks.inline, suspect: None }
    }

    /// Returns how to make the call again after `fault`, or `None` if the fault ends it. `code` is the code
    /// of the fault's diagnostic.
    pub(crate) fn retry(&mut self, plan: &Plan, found: &UnitFault, code: Code) -> Option<Retry> {
        let UnitFault { position, ref fault, .. } = *found;
        let mut checks = plan.checks;
        let transform::Checks { tracking, has_guards, tolerated } = &mut checks.inline;
        let suspect = self.suspect.take();
        let is_source = match fault {
            Fault::Bounds(access) => !access.write,
            _ => matches!(fault, Fault::DivisionByZero),
        };
        match (fault, *tracking) {
            _ if is_source && !*has_guards => *has_guards = true,
            (Fault::Check(CheckKind::Overlap, _), _) => checks.races = Races::Watched,
            (Fault::Check(CheckKind::Escape | CheckKind::Use(_), _), Tracking::Values) => {
                if suspect == Some(position) {
                    (tolerated.past_dimension, *tracking) = (false, Tracking::Arrays);
                } else if *has_guards
                    && !tolerated.past_dimension
                    && only_warns_past_dimension(plan)
                {
                    // A warning is not worth three more levels of tracking.
                    (tolerated.past_dimension, self.suspect) = (true, Some(position));
                } else {
                    *tracking = Tracking::Arrays;
                }
            }
            (Fault::Check(CheckKind::Escape, _), Tracking::Arrays) => *tracking = Tracking::Streams,
            (
                Fault::Check(CheckKind::Escape | CheckKind::Use(_), _),
                Tracking::Arrays | Tracking::Streams,
            ) => *tracking = Tracking::Origins,
            _ => return self.tolerate(plan, fault, code),
        }
        Some(Retry { checks, warns: false })
    }

    fn tolerate(&mut self, plan: &Plan, fault: &Fault, code: Code) -> Option<Retry> {
        let (mut checks, cause) = (plan.checks, origin(plan, fault).map(|origin| origin.fault));
        let tolerated = &mut checks.inline.tolerated;
        let mut is_allowed = plan.options.allow.contains(&code);
        match cause.as_ref().unwrap_or(fault) {
            Fault::Bounds(access) if flat_address(&plan.design, access).is_some() => {
                if plan.design.memories[access.memory].partition.is_empty() {
                    is_allowed |= !plan.options.sanitize;
                    tolerated.past_dimension = true;
                } else {
                    tolerated.past_partition = true;
                }
            }
            Fault::Bounds(access) if !access.write => tolerated.out_of_bounds = true,
            Fault::DivisionByZero => tolerated.division_by_zero = true,
            Fault::Unwritten { .. } | Fault::UndefinedToken(_) => tolerated.uninitialised = true,
            Fault::Check(CheckKind::BackwardStep, _) => tolerated.backward_step = true,
            Fault::Race { .. } => checks.races = Races::Ignored,
            _ => return None,
        }
        let is_new = checks != plan.checks;
        if !is_allowed || !is_new && self.start.tracking < Tracking::Streams {
            return None;
        }
        if !is_new {
            // The value arose in an earlier call, and is defined only once its shadow is dropped.
            self.start = transform::Checks::default();
        }
        checks.inline = transform::Checks { tolerated: checks.inline.tolerated, ..self.start };
        // The engines themselves warn of each access that they let past a dimension.
        Some(Retry { checks, warns: is_new && code != Code::PastDimension })
    }
}

/// Whether some read could be past a dimension, and that be no fault.
fn only_warns_past_dimension(plan: &Plan) -> bool {
    let has_rows = |memory: &Memory| memory.shape.len() > 1 && memory.partition.is_empty();
    !plan.options.sanitize && plan.design.memories.values().any(has_rows)
}
