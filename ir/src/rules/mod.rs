//! Static rules. Each refuses or warns, carries its repair, and never changes the design.

use crate::analysis::Netlist;
use crate::{Design, Diagnostic};

/// Every finding on the design as written. One of [`Severity::Error`](crate::Severity) refuses it.
pub fn check(design: &Design) -> Vec<Diagnostic> {
    one_unit_at_each_end(design, &Netlist::of(design))
}

/// A stream is legal if and only if at most one unit puts on it and at most one gets from it.
fn one_unit_at_each_end(design: &Design, netlist: &Netlist) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, stream) in &design.streams {
        let uses = &netlist.streams[id];
        let ends = [
            (&uses.producers, "multiple-producers", "put on", "merges them"),
            (&uses.consumers, "multiple-consumers", "get from", "deals the tokens out to them"),
        ];
        for (units, code, verb, cure) in ends.into_iter().filter(|end| end.0.len() > 1) {
            let message = format!(
                "{} units {verb} stream `{}`, but a FIFO has one such end",
                units.len(),
                stream.name
            );
            let repair = format!("give each unit a stream of its own, and add a unit that {cure}");
            let mut diagnostic = Diagnostic::error(code, message, repair).at(stream.position);
            for &(unit, position) in units {
                diagnostic = diagnostic
                    .with_note(format!("`{}` is one of them", design.units[unit].name), position);
            }
            found.push(diagnostic);
        }
    }
    found
}
