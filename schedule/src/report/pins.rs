//! Why a pin cannot be kept.

use allo_sim_ir::{Diagnostic, Failure, Value};

use super::{Words, quote};
use crate::Layout;
use crate::modulo::{Cause, Edge, Obstacle};

impl Words<'_> {
    pub(crate) fn stray_pin(&self, task: Value) -> Failure {
        let message = format!("{} is not in a pipelined loop", self.pinned(task));
        let repair = "pin operations of an innermost loop that is not fully unrolled, or `pipeline` \
                      the loop around this one";
        self.refusal(task, message, repair.into())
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
                let ports = Layout::PORTS;
                (
                    task,
                    format!(
                        "give one stage at most {ports} accesses to a bank, or partition the array"
                    ),
                )
            }
            _ => (first, "pin fewer operations".into()),
        };
        self.refusal(task, self.obstacle(obstacle), repair)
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

    fn refusal(&self, task: Value, message: String, repair: String) -> Failure {
        let unit = quote(&self.context.design.units[self.unit].name.short);
        let error = Diagnostic::error("illegal-pin", format!("in {unit}, {message}"), repair);
        Failure::Refused(vec![error.at(self.segment.operations.nodes[task].position)])
    }
}
