//! The words for hardware that does not finish, whether it ran as RTL, as C++ or on the timed engine.

use std::sync::Arc;

use allo_sim_cosim::Wait;
use allo_sim_ir::{Code, Design, Diagnostic, StreamId, UnitId};
use allo_sim_schedule::Site;
use allo_sim_sim::{Knot, Outcome};

use crate::report::SHOWN;

/// What each unit does in hardware that will never finish.
#[derive(Default)]
pub(crate) struct Standstill {
    /// The operations that wait for ever, and the probes that keep finding their streams not ready.
    pub(crate) waits: Vec<Wait>,
    /// Those that keep finding them ready, in units that have no other.
    watches: Vec<Wait>,
    spinning: Vec<UnitId>,
    circulating: Vec<StreamId>,
}

impl Standstill {
    /// No token moves in it.
    pub(crate) fn quiet(waits: &[Wait], spinning: &[UnitId]) -> Self {
        Self { waits: waits.into(), spinning: spinning.into(), ..Self::default() }
    }

    pub(crate) fn timed(it: &allo_sim_sim::Standstill) -> Self {
        let wait = |&(unit, Site { stream, op, position, .. }): &(UnitId, Site)| Wait {
            unit,
            stream,
            op,
            position,
        };
        Self {
            waits: it.waits.iter().map(wait).collect(),
            watches: it.watches.iter().map(wait).collect(),
            spinning: it.spinning.clone(),
            circulating: it.circulating.clone(),
        }
    }

    pub(crate) fn knots(&self, design: &Arc<Design>) -> Vec<Knot> {
        let waits = self.waits.iter().chain(&self.watches);
        let waits = waits.map(|it| (it.unit, it.stream, it.op, it.position));
        Knot::in_hardware(Arc::clone(design), waits, &self.spinning, &self.circulating)
    }

    pub(crate) fn deadlock(&self, design: &Design, cycle: u64) -> Diagnostic {
        let message = format!("the hardware stops after cycle {cycle}, and will never finish");
        let repair = "`allo-sim size` finds depths that cure it, if there are any";
        self.describe(design, Diagnostic::error(Code::RtlDeadlock, message, repair))
    }

    pub(crate) fn livelock(&self, design: &Design, cycle: u64) -> Diagnostic {
        let mut message =
            format!("by cycle {cycle} the hardware repeats what it does, and will never finish");
        if let [first, rest @ ..] = &self.circulating[..] {
            message += &format!(", though tokens keep moving on `{}`", design.streams[*first].name);
            message.extend((!rest.is_empty()).then(|| format!(" and {} more", rest.len())));
        }
        let repair = "make each loop that goes round for ever reach its exit";
        self.describe(design, Diagnostic::error(Code::RtlLivelock, message, repair))
    }

    /// Adds what each unit that has not finished is doing.
    pub(crate) fn describe(&self, design: &Design, stop: Diagnostic) -> Diagnostic {
        let waiting = |wait: &Wait, is_ready: bool| {
            let (unit, stream) = (&design.units[wait.unit].name, &design.streams[wait.stream]);
            let (verb, not) = if is_ready { ("polls", "not ") } else { ("waits at", "") };
            let state = if wait.op.needs_room() { "full" } else { "empty" };
            let (op, name, depth) = (wait.op.name(), &stream.name, stream.depth);
            let fact = format!(
                "`{unit}` {verb} `{op}` on `{name}`, which is {not}{state} (depth {depth})"
            );
            (fact, wait.position)
        };
        let spinning = self.spinning.iter().map(|&unit| &design.units[unit]);
        let facts: Vec<_> = spinning
            .map(|it| (format!("`{}` goes round a loop for ever", it.name), it.position))
            .chain(self.waits.iter().map(|it| waiting(it, false)))
            .chain(self.watches.iter().map(|it| waiting(it, true)))
            .collect();
        let mut stop = stop.at(facts.first().map(|it| it.1));
        for (fact, position) in facts.iter().take(SHOWN) {
            stop = stop.with_note(fact, *position);
        }
        match facts.len().saturating_sub(SHOWN) {
            0 => stop,
            more => stop.with_note(format!("and {more} more"), None),
        }
    }
}

/// For a call that the simulator finishes.
pub(crate) fn only_in_hardware(stop: Diagnostic) -> Diagnostic {
    let repair = "look for a result that depends on timing with `allo-sim run --explore`";
    Diagnostic { repair: repair.into(), ..stop }
        .with_note("`allo-sim run` finishes this call", None)
}

/// `rehearsed` is the same call in the simulator, if it did not finish there.
pub(crate) fn out_of_cycles(budget: u64, rehearsed: Option<&Outcome>) -> Diagnostic {
    let message = format!("the hardware did not finish in {budget} cycles, and nothing was proved");
    let repair = "raise `--max-cycles` if the design needs more";
    let diagnostic = Diagnostic::error(Code::OutOfCycles, message, repair);
    match rehearsed.and_then(|it| it.diagnostics.first()) {
        Some(it) => diagnostic.with_note(format!("in `allo-sim run`, {}", it.message), it.position),
        None => diagnostic,
    }
}
