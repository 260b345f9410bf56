//! Whether two versions of a unit take the same time.

use super::{Action, Machine, Segment};

impl Machine {
    /// True if both do each stream operation in the same cycle, given that they make the same decisions.
    pub fn keeps_time_with(&self, other: &Machine) -> bool {
        let timing = |segment: &Segment| {
            let events = segment.effects().filter_map(|(value, effect)| {
                let stream = match effect.action {
                    Action::Stream { stream, op, .. } => Some((stream, op)),
                    Action::Continue(_) => None,
                    _ => return None,
                };
                Some((stream, segment.slots[value].stage))
            });
            (segment.ii, segment.depth, segment.calls, segment.stalls(), Vec::from_iter(events))
        };
        self.steps == other.steps
            && self.segments.values().map(timing).eq(other.segments.values().map(timing))
    }
}
