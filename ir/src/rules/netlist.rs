//! The rules on one stream, one port or one piece of state. They go by what units really do.
//!
//! Lowering has already refused recursion, and wiring that disagrees in type, shape, depth or arity:
//! the core IR can express neither.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Findings, Subject};
use crate::analysis::Ranges;
use crate::wording::listed;
use crate::{Code, Diagnostic, OpKind, Position, Storage, StreamId, Target, UnitId, quote};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    let found = &mut findings.diagnostics;
    one_direction(subject, found);
    one_unit_at_each_end(subject, found);
    both_ends_connected(subject, found);
    untouched_streams(subject, found);
    no_dangling_port(subject, found);
    state_is_private(subject, found);
}

/// A port is legal if and only if its unit does not both put on it and get from it while another unit
/// moves its tokens. Any other use of both ends, if only to ask `empty` or `full`, is warned of.
fn one_direction(subject: &Subject, found: &mut Vec<Diagnostic>) {
    for (id, unit) in &subject.design.units {
        let mut ports = BTreeMap::<StreamId, Port>::new();
        unit.body.walk(&mut |op| {
            let Some(stream) = op.stream() else { return };
            let port = ports.entry(stream).or_default();
            let first = match op.kind {
                OpKind::Get { .. } => &mut port.get,
                OpKind::Put { .. } => &mut port.put,
                OpKind::Empty(_) => &mut port.empty,
                _ => &mut port.full,
            };
            first.get_or_insert(op.origin.position);
        });
        found.extend(ports.iter().filter_map(|(&stream, port)| port.review(subject, id, stream)));
    }
}

/// Where a unit first does each thing to a stream.
#[derive(Default)]
struct Port {
    get: Option<Position>,
    put: Option<Position>,
    empty: Option<Position>,
    full: Option<Position>,
}

impl Port {
    fn review(&self, subject: &Subject, id: UnitId, stream: StreamId) -> Option<Diagnostic> {
        let side = |moves: Option<Position>, asks: Option<Position>, deeds: [&'static str; 2]| {
            moves.map(|at| (deeds[0], at)).or(asks.map(|at| (deeds[1], at)))
        };
        let input = side(self.get, self.empty, ["it gets from it", "it asks whether it is empty"])?;
        let output = side(self.put, self.full, ["it puts on it", "it asks whether it is full"])?;
        let uses = &subject.netlist.streams[stream];
        let movers = uses.producers.iter().chain(&uses.consumers).map(|end| end.0);
        let (unit, name) = (subject.unit(id), subject.stream(stream));
        let diagnostic = if uses.users.len() > 1 && (self.get.is_none() || self.put.is_none()) {
            let (question, end, at) = match self.get {
                Some(_) => ("full", "producer", output.1),
                None => ("empty", "consumer", input.1),
            };
            let message = format!(
                "{unit} asks whether stream {name} is {question}, which in hardware only its {end}'s port tells"
            );
            let repair = "ask `full` only at the producer and `empty` only at the consumer, and send \
                          anything else back on a second stream";
            Diagnostic::warning(Code::MixedDirection, message, repair).at(at)
        } else if subject.netlist.concurrent(subject.design, movers).contains(&id) {
            let message = format!(
                "{unit} uses stream {name} as an input and as an output, but a port has one direction"
            );
            let repair = "only put on it or only get from it here, and use a second stream for the other direction";
            Diagnostic::error(Code::MixedDirection, message, repair).at(input.1)
        } else {
            let message = format!(
                "{unit} holds both ends of stream {name}, which an HLS dataflow region does not allow"
            );
            let repair =
                "keep the values in a local array, or send them back through a second unit";
            Diagnostic::warning(Code::OwnStream, message, repair).at(input.1)
        };
        Some(diagnostic.with_note(input.0, input.1).with_note(output.0, output.1))
    }
}

/// A stream is legal if and only if no two units that put on it can run at the same time, and no two
/// that get from it.
fn one_unit_at_each_end(subject: &Subject, found: &mut Vec<Diagnostic>) {
    const NAMED: usize = 8;
    for (id, stream) in &subject.design.streams {
        let uses = &subject.netlist.streams[id];
        let ends = [
            (&uses.producers, Code::MultipleProducers, "put on", "merges them"),
            (&uses.consumers, Code::MultipleConsumers, "get from", "deals the tokens out to them"),
        ];
        for (units, code, verb, remedy) in ends.into_iter().filter(|end| end.0.len() > 1) {
            let rivals = subject.netlist.concurrent(subject.design, units.iter().map(|end| end.0));
            if rivals.is_empty() {
                continue;
            }
            let (count, name) = (rivals.len(), subject.stream(id));
            let message = format!(
                "{count} units {verb} stream {name} and can run at the same time, but a FIFO has one such end"
            );
            let repair =
                format!("give each unit a stream of its own, and add a unit that {remedy}");
            let mut error = Diagnostic::error(code, message, repair).at(stream.position);
            for &(unit, at) in units.iter().filter(|end| rivals.contains(&end.0)).take(NAMED) {
                error.add_note(format!("{} is one of them", subject.unit(unit)), at);
            }
            found.push(error);
        }
    }
}

/// A stream that a unit surely waits on is legal if and only if some unit puts on it. Any other
/// stream that lacks one end is warned of.
fn both_ends_connected(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let mut awaited = FxHashMap::<UnitId, FxHashSet<StreamId>>::default();
    for (id, stream) in &subject.design.streams {
        let uses = &subject.netlist.streams[id];
        found.push(match (uses.producers.first(), uses.consumers.first()) {
            (Some(&(unit, position)), None) => {
                let (unit, name, depth) = (subject.unit(unit), subject.stream(id), stream.depth);
                let message = format!("{unit} puts on stream {name}, but no unit gets from it");
                let repair = format!(
                    "add a unit that drains it, or remove the `put`: it is full after {depth}"
                );
                Diagnostic::warning(Code::UnreadStream, message, repair).at(position)
            }
            (None, Some(&(unit, position))) => {
                let awaited = awaited.entry(unit).or_insert_with(|| {
                    let ranges = Ranges::of(&subject.design.units[unit]);
                    subject.reach(unit, &ranges).awaited.into_iter().collect()
                });
                let finding =
                    if awaited.contains(&id) { Diagnostic::error } else { Diagnostic::warning };
                let (unit, name) = (subject.unit(unit), subject.stream(id));
                let message = format!("{unit} gets from stream {name}, but no unit puts on it");
                let repair = "wire it to a producer, or remove the `get`";
                finding(Code::UnwrittenStream, message, repair).at(position)
            }
            (None, None) if !uses.users.is_empty() => {
                let (unit, name) = (subject.unit(uses.users[0]), subject.stream(id));
                let message = format!("{unit} asks about stream {name}, but no unit puts on it");
                let repair = "wire it to a producer and a consumer, or remove it";
                Diagnostic::warning(Code::UnwrittenStream, message, repair).at(stream.position)
            }
            _ => continue,
        });
    }
}

fn untouched_streams(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let streams = &subject.design.streams;
    let idle: Vec<_> =
        streams.keys().filter(|&it| subject.netlist.streams[it].users.is_empty()).collect();
    if let Some(&first) = idle.first() {
        let names = listed(idle.iter().map(|&stream| &*streams[stream].name.short));
        let repair = "this is usual at the edge of an array of streams; remove any other";
        let note =
            Diagnostic::note(Code::UntouchedStreams, format!("no unit touches {names}"), repair);
        found.push(note.at(streams[first].position));
    }
}

/// A port is warned of if its unit neither uses it nor hands it on, although other units use the stream.
fn no_dangling_port(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let units = &subject.design.units;
    let ports = |id: UnitId| {
        units[id].bindings.iter().filter_map(|binding| match binding.target {
            Target::Stream(stream) => Some(stream),
            Target::Memory(_) => None,
        })
    };
    for id in units.keys() {
        let uses = &subject.netlist.units[id];
        let handed_on = uses.children.iter().flat_map(|&child| ports(child));
        let mut seen: FxHashSet<_> = uses.streams.iter().copied().chain(handed_on).collect();
        let in_use = ports(id).filter(|&stream| !subject.netlist.streams[stream].users.is_empty());
        for stream in in_use.filter(|&stream| seen.insert(stream)) {
            let (unit, stream) = (subject.unit(id), subject.stream(stream));
            let message = format!("{unit} is handed stream {stream}, and never uses it");
            let repair = "use the port, or remove it from the unit and from its call";
            found.push(
                Diagnostic::warning(Code::DanglingPort, message, repair).at(units[id].position),
            );
        }
    }
}

/// A `Stateful` is warned of if one unit writes it and another touches it, unless they are calls of
/// one function that come one after another.
fn state_is_private(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let design = subject.design;
    for (id, memory) in &design.memories {
        let uses = &subject.netlist.memories[id];
        let takes_turns = || {
            let function = |unit: UnitId| &design.units[unit].function;
            uses.users.iter().all(|&unit| function(unit) == function(uses.users[0]))
                && subject.netlist.concurrent(design, uses.users.iter().copied()).is_empty()
        };
        if matches!(memory.storage, Storage::Global { stateful: true, .. })
            && uses.is_shared()
            && !takes_turns()
        {
            let units = listed(uses.users.iter().map(|&unit| &*design.units[unit].name.short));
            let name = quote(design.memory_name(uses.writers[0], id));
            let message =
                format!("the Stateful {name} is shared by {units}, and nothing checks their order");
            let repair = "let one unit own it and serve the others over streams, or order the accesses \
                          with tokens, which `run` then checks";
            found.push(
                Diagnostic::warning(Code::SharedStateful, message, repair)
                    .at(memory.origin.position),
            );
        }
    }
}
