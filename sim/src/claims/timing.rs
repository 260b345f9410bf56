//! When a pipeline makes its accesses to a claimed array, and so which dependences it breaks.

use allo_sim_ir::{Direction, LoopId, Position};

use crate::observe::{Dependence, LoopAccess};

/// The cycles of a loop's accesses to a claimed array. The default is a loop whose iterations do not
/// overlap.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    pub ii: u64,
    /// How many iterations as written start together, if the loop is unrolled.
    pub copies: u64,
    /// The position of each access, whether it writes, and its cycle from the start of its group. The
    /// accesses of one position are in the order of the copies.
    pub accesses: Vec<(Position, bool, u64)>,
    /// The greatest distance at which a read is stale.
    pub window: u64,
    pub window_kind: WindowKind,
    /// The loops around this one that are flattened into its pipeline, the outermost first.
    pub nest: Vec<LoopId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WindowKind {
    /// The schedule is that of the hardware in question.
    #[default]
    Exact,
    /// The schedule is a prediction of a vendor's, whose window may be an iteration wider.
    Predicted,
    /// The window is not this schedule's, so every read within it is stale.
    Given,
}

impl Timing {
    /// True if the pipeline would, or a vendor's may, make the two accesses in the wrong order.
    pub(crate) fn breaks(&self, dependence: &Dependence) -> bool {
        self.surely_breaks(dependence) || self.is_within_margin(dependence)
    }

    /// True for a read after a write that is at most one iteration of the pipeline beyond a predicted window.
    fn is_within_margin(&self, dependence: &Dependence) -> bool {
        self.window_kind == WindowKind::Predicted
            && dependence.direction == Direction::Raw
            && self.group(dependence.source) != self.group(dependence.sink)
            && dependence.distance() <= self.window + self.copies
    }

    /// The iteration of the unrolled loop.
    fn group(&self, event: LoopAccess) -> u64 {
        event.iteration / self.copies.max(1)
    }

    /// True if this very pipeline would make the two accesses in the wrong order. A RAM reads before it writes.
    pub(super) fn surely_breaks(&self, dependence: &Dependence) -> bool {
        let Dependence { direction, source, sink, .. } = *dependence;
        if self.window_kind == WindowKind::Given && direction == Direction::Raw {
            return dependence.distance() <= self.window;
        }
        let source_writes = direction != Direction::War;
        let cycles =
            self.cycles(source, source_writes).zip(self.cycles(sink, direction != Direction::Raw));
        // Copies that start together keep their order: a claim is about the iterations of the unrolled loop.
        (dependence.distance() == 0 || self.group(source) != self.group(sink))
            && cycles
                .is_some_and(|([_, source], [sink, _])| sink < source + u64::from(source_writes))
    }

    /// The first and the last cycle in which an access may happen, from the start of the loop.
    pub(crate) fn cycles(&self, event: LoopAccess, write: bool) -> Option<[u64; 2]> {
        let copies = self.copies.max(1);
        let here = self.accesses.iter().filter(|it| (it.0, it.1) == (event.position, write));
        let mut offsets = here.map(|it| it.2);
        let span = if offsets.clone().count() as u64 == copies {
            [offsets.nth((event.iteration % copies) as usize)?; 2]
        } else {
            [offsets.clone().min()?, offsets.max()?]
        };
        Some(span.map(|offset| self.start(event.iteration) + offset))
    }

    /// The cycle in which an iteration starts.
    pub(crate) fn start(&self, iteration: u64) -> u64 {
        iteration / self.copies.max(1) * self.ii
    }
}
