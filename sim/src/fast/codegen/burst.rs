//! Runs the iterations of a streaming loop that are sure not to wait, with no test between them.
//!
//! Nobody else runs meanwhile, so it is enough to wake the peers once, in the order of the operations.

use allo_sim_ir::{For, Op, OpKind, StreamId, Token};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use super::fuel::BATCH;
use super::strips::HOT_STEPS;
use super::values::arguments;
use crate::fast::ring::Ring;
use crate::jit::Registers;
use crate::network::{End, StreamAccess};

/// The fewest tokens, or free slots, for which a burst pays.
const LEAST_TOKENS: i64 = 4;

/// A longer body gains too little to be compiled twice.
const MOST_OPS: usize = 64;

/// One end of a stream, as a burst finds it.
struct Port {
    op: StreamAccess,
    ring: ir::Value,
    count: ir::Value,
    /// The tokens that can move.
    ready: ir::Value,
}

impl UnitEmitter<'_> {
    /// Whether each iteration moves one value on each of its streams, and can neither stop elsewhere nor fault.
    pub(super) fn can_burst(&self, it: &For) -> bool {
        let (mut size, mut is_plain) = (0, true);
        it.body.walk(&mut |op| {
            size += 1;
            is_plain &= op.loop_info().is_none() && !self.ranges.may_fault(op, &self.plan.design);
        });
        if !is_plain || size > MOST_OPS || self.plan.observed || self.heat < HOT_STEPS {
            return false;
        }
        let mut streams = Vec::new();
        let fits = |op: &Op| match StreamAccess::of(op) {
            Some(it) => {
                let is_first = !streams.contains(&it.stream);
                streams.push(it.stream);
                is_first && it.action.waits() && it.block.is_none()
            }
            None => !self.stops(op),
        };
        self.ranges.constant(it.step) == Some(1)
            && it.body.ops.iter().all(fits)
            && !streams.is_empty()
    }

    /// Fills the block `head`, which has the parameters of `body` and ends by jumping there. A burst leaves
    /// the last iteration of the loop, and of a batch, to `body`, which tests the bound and the fuel.
    pub(super) fn burst(&mut self, it: &For, head: ir::Block, body: ir::Block) {
        self.layout.bursting_loops += 1;
        self.b.switch_to_block(head);
        self.values.new_epoch();
        let state = self.b.block_params(head).to_vec();
        let go_on_if = |this: &mut Self, condition: ir::Value| {
            let next = this.b.create_block();
            this.b.ins().brif(condition, next, &[], body, &arguments(&state));
            this.b.switch_to_block(next);
        };
        let mut ports = Vec::new();
        for op in it.body.ops.iter().filter_map(StreamAccess::of) {
            let port = self.port(op);
            let plenty =
                self.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, port.ready, LEAST_TOKENS);
            go_on_if(self, plenty);
            ports.push(port);
        }
        let (first, upper) = (state[0], self.scalar(it.upper));
        let (last, batch_end) =
            (self.b.ins().iadd_imm_s(upper, -1), self.b.ins().bor_imm_u(first, BATCH - 1));
        let stop = self.b.ins().smin(last, batch_end);
        let mut length = self.b.ins().isub(stop, first);
        go_on_if(self, length);

        let mut origins = Vec::new();
        for port in &ports {
            let mask = self.b.load_word(port.ring, Ring::MASK);
            let (slot, slots) =
                (self.b.ins().band(port.count, mask), self.b.ins().iadd_imm_u(mask, 1));
            let before_wrap = self.b.ins().isub(slots, slot);
            let most = self.b.ins().smin(port.ready, before_wrap);
            length = self.b.ins().smin(length, most);
            let back = self.b.ins().isub(slot, first);
            origins.push(self.further(port.ring, back, port.op.stream));
        }
        for port in &ports {
            let count = self.b.ins().iadd(port.count, length);
            self.publish(port.ring, port.op, count);
        }
        let end = self.b.ins().iadd(first, length);
        self.unchecked(it, &state, end, &origins, body);
    }

    fn port(&mut self, op: StreamAccess) -> Port {
        let (ring, end) = (self.ring(op.stream), op.end());
        let (puts, gets) = (self.b.load_word(ring, Ring::PUTS), self.b.load_word(ring, Ring::GETS));
        let held = self.b.ins().isub(puts, gets);
        let (count, ready) = if end == End::Producer {
            let depth = self.b.load_word(ring, Ring::DEPTH);
            (puts, self.b.ins().isub(depth, held))
        } else {
            (gets, held)
        };
        Port { op, ring, count, ready }
    }

    /// Iterates from `state` until the count is `end`. `origins` are the rings, each moved so that the
    /// count numbers its slots.
    fn unchecked(
        &mut self,
        it: &For,
        state: &[ir::Value],
        end: ir::Value,
        origins: &[ir::Value],
        body: ir::Block,
    ) {
        let was_tight = std::mem::replace(&mut self.is_tight, true);
        let (preloaded, again) = (self.preload_for(it, true), self.block_for(&it.body.params));
        self.jump(again, state);
        self.enter(again, &it.body.params);
        let (count, mut origins) = (self.scalar(it.body.params[0]), origins.iter());
        for op in &it.body.ops {
            let Some((stream, &origin)) = op.stream().and_then(|it| Some((it, origins.next()?)))
            else {
                self.op(op, &[]);
                continue;
            };
            let slot = self.further(origin, count, stream);
            if let OpKind::Put { token: Token::Value(value), .. } = op.kind {
                let limbs = self.get(value);
                self.b.store_limbs(&limbs, slot, Ring::SLOTS);
            } else {
                let token =
                    self.b.load_value(self.plan.design.streams[stream].ty, slot, Ring::SLOTS);
                self.define(op.results[0], token);
            }
        }
        let count = self.b.ins().iadd_imm_s(count, 1);
        let next = arguments(&[vec![count], self.get_all(&it.body.yields)].concat());
        let more = self.b.ins().icmp(IntCC::NotEqual, count, end);
        self.b.ins().brif(more, again, &next, body, &next);
        self.values.restore(preloaded);
        self.is_tight = was_tight;
    }

    /// Returns `address` advanced by `slots` slots of `stream`.
    fn further(&mut self, address: ir::Value, slots: ir::Value, stream: StreamId) -> ir::Value {
        let words = Ring::token_words(&self.plan.design.streams[stream]);
        let bytes = self.b.ins().imul_imm_u(slots, 8 * words as i64);
        self.b.ins().iadd(address, bytes)
    }
}
