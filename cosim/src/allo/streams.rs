//! Matches the streams of the C++ to those of the design.
//!
//! Allo keeps the name of an array that is a FIFO, perhaps with a number after it, and calls any other
//! stream `v` and a number. It keeps their order. So streams are matched by name where they have one, and
//! otherwise in order among those of the same token.

use std::collections::{BTreeSet, HashMap, VecDeque};

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, OpKind, StreamId, UnitId, arrays_of, limits};

use super::declaration::element_type;
use super::instrument::Slot;

pub(super) struct Matching {
    /// The design's stream for each slot.
    pub(super) streams: Vec<Option<StreamId>>,
    pub(super) unmatched: Vec<StreamId>,
    pub(super) unseen: BTreeSet<StreamId>,
    pub(super) other_depths: Vec<(StreamId, usize)>,
    /// For each slot, its depth and the elements of a token that are compared.
    sizes: Vec<(usize, usize)>,
}

impl Matching {
    pub(super) fn new(design: &Design, slots: &[Slot]) -> Self {
        let netlist = Netlist::of(design);
        let mut unseen = simulated_only(design, &netlist);
        let mut unmatched = Vec::new();
        opened_by(design, Design::TOP, &mut unmatched);
        unmatched.retain(|id| !unseen.contains(id));

        let mut streams = vec![None; slots.len()];
        for by_name in [true, false] {
            let key = |name: &str| if by_name { stem(name) } else { String::new() };
            let mut free = HashMap::<_, VecDeque<usize>>::new();
            for (number, slot) in slots.iter().enumerate().filter(|it| streams[it.0].is_none()) {
                if let Slot::Stream { variable, subscripts, token } = slot
                    && !(by_name && stem(variable) == "v")
                {
                    let name =
                        subscripts.iter().fold(variable.clone(), |it, at| format!("{it}_{at}"));
                    let kind = (element_type(&token.element), token.elements, key(&name));
                    free.entry(kind).or_default().push_back(number);
                }
            }
            unmatched.retain(|&id| {
                let stream = &design.streams[id];
                let name = stream.name.own();
                let kind = (Some(stream.ty), stream.elements(), key(name));
                let number = free.get_mut(&kind).and_then(VecDeque::pop_front);
                number.inspect(|&number| streams[number] = Some(id)).is_none()
            });
        }
        unseen.extend(&unmatched);
        unmatched.retain(|&id| !netlist.streams[id].users.is_empty());

        let (mut sizes, mut other_depths) = (Vec::new(), Vec::new());
        for (slot, &id) in slots.iter().zip(&streams) {
            let given = if let Slot::Stream { token, .. } = slot { token.depth } else { None };
            let stream = id.map(|id| &design.streams[id]);
            let depth =
                given.or(stream.map(|it| it.depth)).unwrap_or(1).clamp(1, limits::STREAM_DEPTH);
            other_depths
                .extend(id.filter(|&id| design.streams[id].depth != depth).map(|id| (id, depth)));
            sizes.push((depth, stream.map_or(0, |it| it.elements())));
        }
        Self { streams, unmatched, unseen, other_depths, sizes }
    }

    /// The definition of the table that library.h declares.
    pub(super) fn tables(&self) -> String {
        let rows: String = self
            .sizes
            .iter()
            .map(|(depth, elements)| format!("{{{depth}, {elements}}},\n"))
            .collect();
        format!("const allo_sim::StreamSize allo_sim::stream_sizes[] = {{\n{rows}}};\n")
    }
}

/// The handshakes between processes, and the streams that are ports.
fn simulated_only(design: &Design, netlist: &Netlist) -> BTreeSet<StreamId> {
    let ports = design.ports().filter(|port| port.stream);
    let servers = ports.flat_map(|port| &netlist.memories[port.memory].users);
    let served = servers.flat_map(|&unit| netlist.units[unit].streams.iter().copied());
    let handshakes = design.streams.iter().filter(|(_, stream)| stream.hands_over.is_some());
    served.chain(handshakes.map(|(id, _)| id)).collect()
}

/// Appends the streams that `unit` and the units inside it open, in program order.
fn opened_by(design: &Design, unit: UnitId, streams: &mut Vec<StreamId>) {
    for op in design.units[unit].body.all_ops() {
        match &op.kind {
            OpKind::Open(id) => streams.push(*id),
            OpKind::Run(children) => children.iter().for_each(|&it| opened_by(design, it, streams)),
            _ => {}
        }
    }
}

/// `name` with its subscripts, but without the number that tells it from another of that name.
fn stem(name: &str) -> String {
    let name = name.split('-').next().unwrap_or_default();
    let array = arrays_of(name).last().unwrap_or(name);
    format!("{}{}", array.trim_end_matches(|it: char| it.is_ascii_digit()), &name[array.len()..])
}
