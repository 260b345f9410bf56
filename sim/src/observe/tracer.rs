//! Keeps the tokens that a call puts on chosen streams, and the answers to its probes of those.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::{Data, Position, StreamId, Type, UnitId, transform};
use allo_sim_testbench::{Answers, Tokens, Trace};

use crate::network::{Network, StreamAccess};
use crate::plan::Plan;

/// The most memory for the tokens of one call, which may never end. Later tokens are dropped.
const MOST_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tracer {
    streams: BTreeMap<StreamId, Puts>,
    probes: BTreeMap<(UnitId, StreamId), Answers>,
    /// The number of tokens kept, over all streams.
    count: u64,
    bytes: usize,
    cut_short: BTreeSet<StreamId>,
}

#[derive(Clone, Debug)]
struct Puts {
    /// The author's type. The plan's is wider if it tracks undefined values.
    ty: Type,
    /// The elements, in the layout of [`Data`].
    bytes: Vec<u8>,
    order: Vec<u64>,
    positions: Vec<Position>,
}

impl Tracer {
    pub(super) fn new(plan: &Plan) -> Self {
        let (bytes, order, positions) = Default::default();
        let empty = Puts { ty: Type::BOOL, bytes, order, positions };
        let streams = plan.traced.iter().map(|&(id, ty)| (id, Puts { ty, ..empty.clone() }));
        Self { streams: streams.collect(), ..Self::default() }
    }

    /// Notes the token that `unit` has just put.
    pub(super) fn put(&mut self, plan: &Plan, unit: UnitId, op: StreamAccess, net: &impl Network) {
        let Some(puts) = self.streams.get_mut(&op.stream) else { return };
        if self.bytes >= MOST_BYTES {
            self.cut_short.insert(op.stream);
            return;
        }
        let (stream, before) = (&plan.design.streams[op.stream], puts.bytes.len());
        for mut element in net.last_put(unit, op.stream, stream.ty, stream.elements()) {
            if stream.ty != puts.ty {
                element = transform::split_token(&element, puts.ty).0;
            }
            let start = puts.bytes.len();
            puts.bytes.resize(start + puts.ty.bytes(), 0);
            element.write_le_bytes(&mut puts.bytes[start..]);
        }
        puts.order.push(self.count);
        puts.positions.push(op.position);
        self.count += 1;
        self.bytes += puts.bytes.len() - before + size_of::<(u64, Position)>();
    }

    pub(super) fn probe(&mut self, unit: UnitId, stream: StreamId, ready: bool) {
        if self.streams.contains_key(&stream) && self.bytes < MOST_BYTES {
            let answers = self.probes.entry((unit, stream)).or_default();
            let before = size_of_val(answers.runs());
            answers.push(ready, 1);
            self.bytes += size_of_val(answers.runs()) - before;
        }
    }

    pub(crate) fn finish(self) -> Trace {
        let tokens = |(id, Puts { ty, bytes, order, positions })| {
            (id, Tokens { elements: Data::from_bytes(ty, bytes), cycles: order, positions })
        };
        let streams = self.streams.into_iter().map(tokens).collect();
        Trace { streams, probes: self.probes, unseen: self.cut_short }
    }
}
