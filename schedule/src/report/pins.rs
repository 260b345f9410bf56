//! Why a pin, or a schedule that was given, cannot be kept.

use allo_sim_ir::{Code, Diagnostic, Failure, Position, Value};

use super::Words;
use crate::modulo::{Cause, Edge, Obstacle};

impl Words<'_> {
    pub(crate) fn misplaced_pin(&self, task: Value) -> Failure {
        let message = format!("{} is not in a pipelined loop", self.pinned(task));
        let repair = "pin operations of an innermost loop that is not fully unrolled, or `pipeline` \
                      the loop around this one";
        self.refusal(self.segment.operations.nodes[task].position, message, repair.into())
    }

    /// `obstacle` is there at every II. `first` is the first task that is pinned.
    pub(crate) fn impossible_pin(&self, first: Value, obstacle: &Obstacle) -> Failure {
        let (task, repair) = match obstacle {
            Obstacle::Late { task, path, stage } => {
                let other = match path.last().map(|edge| edge.cause) {
                    Some(Cause::Order) => {
                        ", or let it overtake the stream operation before it by pinning that too"
                    }
                    _ if path.iter().any(|it| self.segment.pins[it.from].is_some()) => {
                        ", or pin what it follows to an earlier stage"
                    }
                    _ => "",
                };
                (*task, format!("give it stage {stage} or a later one{other}"))
            }
            &Obstacle::Taken(_, task) => {
                (task, "give one stage no more accesses to a bank than it has ports, or partition the array".into())
            }
            _ => (first, "pin fewer operations".into()),
        };
        self.refusal(self.segment.operations.nodes[task].position, self.obstacle(obstacle), repair)
    }

    /// `obstacle` stands in the way of any II below `least`.
    pub(crate) fn impossible_ii(
        &self,
        obstacle: &Obstacle,
        least: u32,
        position: Position,
    ) -> Failure {
        let given = self.segment.pipelined.as_ref().and_then(|it| it.info.pipeline_ii).unwrap_or(1);
        let message =
            format!("this pipeline cannot run at II = {given}: {}", self.obstacle(obstacle));
        self.refusal(position, message, format!("give it II = {least}"))
    }

    pub(super) fn pinned(&self, task: Value) -> String {
        let what = self.step(task).unwrap_or_else(|| "an operation".into());
        match self.segment.pins[task] {
            Some(pin) => format!("{what} in stage {}", pin.stage),
            None => what,
        }
    }

    /// What the end of `path` has to wait for, from the last pin on the way.
    pub(super) fn path(&self, path: &[Edge]) -> String {
        let pinned = path.iter().rposition(|edge| self.segment.pins[edge.from].is_some());
        let path = &path[pinned.unwrap_or(0)..];
        let start = pinned.map(|_| self.pinned(path[0].from));
        let rest = self.steps(path.iter().skip(start.iter().len()).map(|edge| edge.from));
        let steps: Vec<String> =
            start.into_iter().chain(Some(rest).filter(|it| !it.is_empty())).collect();
        let through = match path.iter().find(|edge| edge.distance > 0) {
            Some(edge) => format!(" of an earlier iteration, because of {}", self.cause(edge)),
            None => String::new(),
        };
        format!("it must follow {}{through}", steps.join(", then "))
    }

    fn refusal(&self, position: Position, message: String, mut repair: String) -> Failure {
        let unit = self.context.design.units[self.unit].name.quoted();
        let code = if self.segment.is_given() { Code::IllegalSchedule } else { Code::IllegalPin };
        if self.segment.is_given() {
            repair += "; if it was scheduled for faster operators, give their latencies under [operators]";
        }
        Diagnostic::error(code, format!("in {unit}, {message}"), repair).at(position).refused()
    }
}
