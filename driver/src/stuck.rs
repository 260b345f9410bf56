//! Who waits for whom in a call that cannot finish, in the author's names.

use allo_sim_ir::{Code, Design, Diagnostic, Failure, Position, StreamId, UnitId};
use allo_sim_sim::{Ending, Outcome};
use serde_json::{Value, json};

use crate::Report;

/// One [`Knot`](allo_sim_sim::Knot).
#[derive(Clone, Debug)]
pub(crate) struct Stuck {
    call: usize,
    units: Vec<String>,
    loops: bool,
    behind: Vec<String>,
    waits: Vec<(Value, Position)>,
    circulating: Vec<String>,
}

impl Report {
    /// Keeps the causes of `outcome`, if it is the first that is proved never to finish.
    pub(crate) fn note_stuck(&mut self, design: &Design, call: usize, outcome: &Outcome) {
        if !self.stuck.is_empty() || !matches!(outcome.ending, Ending::Deadlock | Ending::Livelock)
        {
            return;
        }
        let unit = |&id: &UnitId| design.units[id].name.short.clone();
        let stream = |&id: &StreamId| design.streams[id].name.short.clone();
        self.stuck.extend(outcome.knots.iter().map(|knot| {
            let waits = knot.waits.iter().map(|it| {
                let wait = json!({
                    "unit": unit(&it.unit),
                    "op": it.op,
                    "stream": stream(&it.stream),
                    "peer": it.peer.as_ref().map(unit),
                });
                (wait, it.position)
            });
            Stuck {
                call,
                units: knot.units.iter().map(unit).collect(),
                loops: knot.loops,
                behind: knot.behind.iter().map(unit).collect(),
                waits: waits.collect(),
                circulating: knot.circulating.iter().map(stream).collect(),
            }
        }));
    }

    pub(crate) fn stuck_call(&self) -> Option<usize> {
        self.stuck.first().map(|it| it.call)
    }

    pub(crate) fn stuck_to_json(&self) -> Value {
        let cause = |it: &Stuck| {
            let waits = it.waits.iter().map(|(wait, at)| self.placed(wait.clone(), Some(*at)));
            json!({
                "call": it.call,
                "units": it.units,
                "endless": it.loops,
                "behind": it.behind,
                "waits": waits.collect::<Value>(),
                "circulating": it.circulating,
            })
        };
        self.stuck.iter().map(cause).collect()
    }
}

/// The note that stands for an explanation which failed. The verdict that it was to explain stands.
pub(crate) fn unexplained(question: &str, failure: Failure) -> Diagnostic {
    let reason = match failure {
        Failure::Invalid(diagnostic) => diagnostic.message,
        Failure::Refused(all) => all.into_iter().map(|it| it.message).next().unwrap_or_default(),
        Failure::Internal(message) => message,
    };
    let message = format!("it is not known {question}: {reason}");
    Diagnostic::note(
        Code::Unexplained,
        message,
        "the verdict stands; run the command again to learn more",
    )
}
