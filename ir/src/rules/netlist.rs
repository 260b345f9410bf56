//! The rules on one stream, one port or one piece of state. They go by what units really do.
//!
//! Lowering has already refused recursion, and wiring that disagrees in type, shape, depth or arity:
//! the core IR can express neither.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Findings, Subject};
use crate::analysis::Ranges;
use crate::wording::listed;
use crate::{Diagnostic, OpKind, Storage, StreamId, Target, UnitId, quote};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    const RULES: [fn(&Subject, &mut Vec<Diagnostic>); 6] = [
        one_direction,
        one_unit_at_each_end,
        both_ends_connected,
        untouched_streams,
        no_dangling_port,
        state_is_private,
    ];
    RULES.iter().for_each(|rule| rule(subject, &mut findings.diagnostics));
}

/// A port is legal if and only if its unit only gets from it and asks `empty`, or only puts on it and
/// asks `full`. A unit that holds both ends of a stream is warned of.
fn one_direction(subject: &Subject, found: &mut Vec<Diagnostic>) {
    for (id, unit) in &subject.design.units {
        // The first use as an input and the first as an output, each with what it does.
        let mut ports = BTreeMap::<StreamId, [Option<_>; 2]>::new();
        unit.body.walk(&mut |op| {
            let (stream, side, deed) = match op.kind {
                OpKind::Get { stream, .. } => (stream, 0, "gets from it"),
                OpKind::Empty(stream) => (stream, 0, "asks whether it is empty"),
                OpKind::Put { stream, .. } => (stream, 1, "puts on it"),
                OpKind::Full(stream) => (stream, 1, "asks whether it is full"),
                _ => return,
            };
            ports.entry(stream).or_default()[side].get_or_insert((deed, op.origin.position));
        });
        for (stream, sides) in ports {
            let [Some(input), Some(output)] = sides else { continue };
            let (unit, name) = (subject.unit(id), subject.stream(stream));
            let diagnostic = match subject.netlist.streams[stream].users[..] {
                [_] => Diagnostic::warning(
                    "own-stream",
                    format!(
                        "{unit} holds both ends of stream {name}, which an HLS dataflow region does not allow"
                    ),
                    "keep the values in a local array, or send them back through a second unit",
                ),
                _ => Diagnostic::error(
                    "mixed-direction",
                    format!(
                        "{unit} uses stream {name} as an input and as an output, but a port has one direction"
                    ),
                    "use only `put`, `try_put` and `full` at the producer, and only `get`, `try_get` and \
                     `empty` at the consumer; send anything else back on a second stream",
                ),
            };
            let note =
                |it: Diagnostic, (deed, position)| it.with_note(format!("it {deed}"), position);
            found.push([input, output].into_iter().fold(diagnostic.at(input.1), note));
        }
    }
}

/// A stream is legal if and only if at most one unit puts on it and at most one gets from it.
fn one_unit_at_each_end(subject: &Subject, found: &mut Vec<Diagnostic>) {
    for (id, stream) in &subject.design.streams {
        let uses = &subject.netlist.streams[id];
        let ends = [
            (&uses.producers, "multiple-producers", "put on", "merges them"),
            (&uses.consumers, "multiple-consumers", "get from", "deals the tokens out to them"),
        ];
        for (units, code, verb, cure) in ends.into_iter().filter(|end| end.0.len() > 1) {
            let (count, name) = (units.len(), subject.stream(id));
            let message =
                format!("{count} units {verb} stream {name}, but a FIFO has one such end");
            let repair = format!("give each unit a stream of its own, and add a unit that {cure}");
            let note = |it: Diagnostic, &(unit, position)| {
                it.with_note(format!("{} is one of them", subject.unit(unit)), position)
            };
            found.push(
                units
                    .iter()
                    .fold(Diagnostic::error(code, message, repair).at(stream.position), note),
            );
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
                Diagnostic::warning("unread-stream", message, repair).at(position)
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
                finding("unwritten-stream", message, "wire it to a producer, or remove the `get`")
                    .at(position)
            }
            (None, None) if !uses.users.is_empty() => {
                let (unit, name) = (subject.unit(uses.users[0]), subject.stream(id));
                let message = format!("{unit} asks about stream {name}, but no unit puts on it");
                let repair = "wire it to a producer and a consumer, or remove it";
                Diagnostic::warning("unwritten-stream", message, repair).at(stream.position)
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
            Diagnostic::note("untouched-streams", format!("no unit touches {names}"), repair);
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
            let message = format!(
                "{} is handed stream {}, and never uses it",
                subject.unit(id),
                subject.stream(stream)
            );
            let repair = "use the port, or remove it from the unit and from its call";
            found
                .push(Diagnostic::warning("dangling-port", message, repair).at(units[id].position));
        }
    }
}

/// A `Stateful` is warned of if one unit writes it and another touches it.
fn state_is_private(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let design = subject.design;
    for (id, memory) in &design.memories {
        let uses = &subject.netlist.memories[id];
        if matches!(memory.storage, Storage::Global { stateful: true, .. }) && uses.is_shared() {
            let units = listed(uses.users.iter().map(|&unit| &*design.units[unit].name.short));
            let name = quote(design.memory_name(uses.writers[0], id));
            let message =
                format!("the Stateful {name} is shared by {units}, and nothing checks their order");
            let repair = "let one unit own it and serve the others over streams, or order the accesses \
                          with tokens and test that with `run --sanitize`";
            found.push(
                Diagnostic::warning("shared-stateful", message, repair).at(memory.origin.position),
            );
        }
    }
}
