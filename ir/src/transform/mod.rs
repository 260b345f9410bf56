//! Rewrites of a design. Each keeps every result and every fault, unless it says otherwise.

use cranelift_entity::SecondaryMap;

use crate::Value;

pub mod dataflow;
pub mod passes;

pub use checks::{
    Checked, Checks, Source, SourceKind, Tolerated, Tracking, add_checks, follow_wrong_value,
    guard_masked, split_token,
};
pub use counters::{Counter, add_counters};
pub use emitter::Emitter;
pub use gauges::{Gauge, blank_gauges};
pub use isolate::Part;
pub use order::order_readers;
pub use overflow::{
    Destination, DestinationKind, Misfit, RangeReading, RangeSensor, Site, add_range_sensors,
};
pub use owners::check_owners;
pub use passes::{Optimiser, Treatment, optimise};
pub use sensors::{Branch, Operands, Sensor, Sensors, add_sensors};
pub use skeleton::skeleton;
pub use steps::{
    Action, Banking, Intrinsic, Operand, Scope, Step, Verb, apply_steps, default_style, keep_nests,
};
pub use taps::{LoopTicks, Milestone, TICKS, Tap, Tapped, Taps, Variable, add_taps};
pub use tracing::{ClaimedLoop, Mark, StaleReads, make_reads_stale, mark_claimed_loops};
pub use unroll::unroll_marked;
pub use unselected::skip_unselected_loads;

mod checks;
mod counters;
mod emitter;
mod gauges;
mod isolate;
mod narrow;
mod order;
mod overflow;
mod owners;
mod promote;
mod prune;
mod rewrite;
mod sensors;
mod simplify;
mod skeleton;
mod steps;
mod taps;
mod tracing;
mod unroll;
mod unselected;

/// Replaces each of `values` that has an entry in `by`.
pub fn substitute<'v>(values: impl IntoIterator<Item = &'v mut Value>, by: &Substitution) {
    for value in values {
        *value = by[*value].unwrap_or(*value);
    }
}

pub type Substitution = SecondaryMap<Value, Option<Value>>;
