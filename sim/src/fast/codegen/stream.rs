//! The six stream operations, inline on a worker's plain rings.

use allo_sim_ir::{Bits, Op, OpKind, StreamId, Token};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use super::strips::HOT_STEPS;
use super::turns::{MISSED, MOVED};
use crate::fast::frame::SiteKind;
use crate::fast::ring::Ring;
use crate::jit::{Limbs, Registers, offset};
use crate::network::{End, Pause, StreamAccess};
use crate::queue::{Queue, Task};

impl UnitEmitter<'_> {
    pub(super) fn stream(&mut self, op: &Op) {
        let it = StreamAccess::of(op).expect("only stream operations come here");
        self.layout.streams_often |= self.heat >= HOT_STEPS;
        let is_ready = self.ready.contains(&(it.stream, it.end()));
        self.ready.retain(|end| end.0 != it.stream);
        if it.action.waits() && is_ready {
            self.unchecked_move(op, it)
        } else if it.action.waits() {
            self.blocking(op, it)
        } else {
            self.probe(op, it)
        }
        if let Some(memory) = it.block {
            self.tick_if_bulky(memory);
        }
    }

    fn blocking(&mut self, op: &Op, it: StreamAccess) {
        let (retry, ready, wait) =
            (self.b.create_block(), self.b.create_block(), self.b.create_block());
        self.jump(retry, &[]);
        let site = self.site(SiteKind::Waiting(it), retry);
        self.resume_at(retry);
        let (ring, count) = self.test(it, ready, wait);

        self.b.switch_to_block(wait);
        let me = self.own_task();
        self.b.store_limbs(&[me], ring, Ring::waiter_word(it.end()));
        self.leave(site, false);

        self.b.switch_to_block(ready);
        self.complete(op, it, ring, count);
    }

    /// A blocking operation on an end that is known to be ready.
    fn unchecked_move(&mut self, op: &Op, it: StreamAccess) {
        self.layout.guarded_moves += 1;
        let (ring, _, count) = self.readiness(it);
        self.complete(op, it, ring, count);
    }

    fn complete(&mut self, op: &Op, it: StreamAccess, ring: ir::Value, count: ir::Value) {
        let token = self.transfer(op, it, ring, count);
        op.results.iter().for_each(|&result| self.define(result, token[..].into()));
        self.report(it, true);
    }

    fn probe(&mut self, op: &Op, it: StreamAccess) {
        let flag = self.allocate(1);
        self.layout.probes.push((it, flag));
        // Outside any loop, each probe is judged on its own.
        let is_alone = self.polling_loops == 0;
        if is_alone {
            self.clear_activity();
        }
        if it.action.moves() || self.plan.observed {
            self.attempt(op, it, flag);
        } else {
            self.raise(flag);
            let (_, is_unready, _) = self.readiness(it);
            let answer = self.b.ins().uextend(I32, is_unready);
            self.note(answer);
            self.define(op.results[0], Limbs::from_elem(answer, 1));
        }
        self.has_probed = true;
        if is_alone {
            self.give_way_if_idle();
        }
    }

    /// A probe that branches on whether its stream is ready. It sets `flag` unless it moves a token.
    fn attempt(&mut self, op: &Op, it: StreamAccess, flag: usize) {
        let (ready, miss, join) =
            (self.b.create_block(), self.b.create_block(), self.block_for(&op.results));
        let (ring, count) = self.test(it, ready, miss);
        // An attempt says whether it succeeded; `empty` and `full` say the opposite.
        let answer = |this: &mut Self, ready: bool| {
            this.b.ins().iconst(I32, i64::from(ready == it.action.moves()))
        };
        let (data, epoch) = (&op.results[..op.results.len() - 1], self.values.epoch);

        self.b.switch_to_block(ready);
        if it.action.moves() {
            let token = self.transfer(op, it, ring, count);
            data.iter().for_each(|&result| self.define(result, token[..].into()));
        } else {
            self.raise(flag);
        }
        self.report(it, true);
        let results = [self.get_all(data), vec![answer(self, true)]].concat();
        self.jump(join, &results);

        self.b.switch_to_block(miss);
        self.values.epoch = epoch;
        self.raise(flag);
        self.note_always(MISSED);
        if let Some(memory) = op.writes() {
            self.clear(memory);
        }
        self.report(it, false);
        let zeros = data
            .iter()
            .flat_map(|&result| self.b.constant(&Bits::ZERO, self.unit.ty(result)))
            .collect();
        let results = [zeros, vec![answer(self, false)]].concat();
        self.jump(join, &results);

        if self.plan.observed {
            self.values.new_epoch();
        }
        self.enter(join, &op.results);
    }

    fn raise(&mut self, flag: usize) {
        let one = self.b.word(1);
        self.b.store_limbs(&[one], self.frame, flag);
    }

    /// Branches on whether the stream is ready. Returns the ring, and the count at the end that is tested.
    fn test(
        &mut self,
        it: StreamAccess,
        ready: ir::Block,
        not_ready: ir::Block,
    ) -> (ir::Value, ir::Value) {
        let (ring, is_unready, count) = self.readiness(it);
        self.b.ins().brif(is_unready, not_ready, &[], ready, &[]);
        (ring, count)
    }

    /// Returns the ring, whether it is not ready, and the count at the end that is tested.
    fn readiness(&mut self, it: StreamAccess) -> (ir::Value, ir::Value, ir::Value) {
        let ring = self.ring(it.stream);
        let (is_unready, count) = self.readiness_of(ring, it.end());
        (ring, is_unready, count)
    }

    pub(super) fn readiness_of(&mut self, ring: ir::Value, end: End) -> (ir::Value, ir::Value) {
        let (puts, gets) = (self.b.load_word(ring, Ring::PUTS), self.b.load_word(ring, Ring::GETS));
        if end == End::Producer {
            let depth = self.b.load_word(ring, Ring::DEPTH);
            let most = self.b.ins().iadd(gets, depth);
            (self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, puts, most), puts)
        } else {
            (self.b.ins().icmp(IntCC::Equal, puts, gets), gets)
        }
    }

    /// Moves token number `count` and wakes the other end. Returns the token, if it is a value that was got.
    fn transfer(
        &mut self,
        op: &Op,
        it: StreamAccess,
        ring: ir::Value,
        count: ir::Value,
    ) -> Vec<ir::Value> {
        let stream = &self.plan.design.streams[it.stream];
        let (words, end) = (Ring::token_words(stream), it.end());
        let slot = self.token_slot(it, ring, count);
        let mut token = Vec::new();
        match (&op.kind, it.block) {
            (OpKind::Put { token: Token::Value(value), .. }, _) => {
                let limbs = self.get(*value);
                self.b.store_limbs(&limbs, slot, 0);
            }
            (_, Some(memory)) => {
                let base = self.base(memory);
                if end == End::Producer {
                    self.copy(slot, base, words)
                } else {
                    self.copy(base, slot, words)
                }
            }
            _ => token.extend(self.b.load_value(stream.ty, slot, 0)),
        }
        self.advance(it, ring, count);
        token
    }

    /// The address of token number `count`.
    pub(super) fn token_slot(
        &mut self,
        it: StreamAccess,
        ring: ir::Value,
        count: ir::Value,
    ) -> ir::Value {
        let words = Ring::token_words(&self.plan.design.streams[it.stream]);
        let slot = self.slot(ring, count, Ring::MASK, words);
        self.b.ins().iadd_imm_u(slot, i64::from(offset(Ring::SLOTS)))
    }

    /// Counts token number `count` as moved.
    pub(super) fn advance(&mut self, it: StreamAccess, ring: ir::Value, count: ir::Value) {
        let next = self.b.ins().iadd_imm_u(count, 1);
        self.note_always(MOVED);
        self.publish(ring, it, next);
    }

    /// Sets the count of tokens moved at the end of `op`, and wakes the other end.
    pub(super) fn publish(&mut self, ring: ir::Value, op: StreamAccess, count: ir::Value) {
        let end = op.end();
        let counter = if end == End::Producer { Ring::PUTS } else { Ring::GETS };
        self.b.store_limbs(&[count], ring, counter);
        let (wake, done, word) =
            (self.b.create_block(), self.b.create_block(), Ring::waiter_word(end.other()));
        let (waiter, nobody) = (self.b.load_word(ring, word), self.b.word(Task::NOBODY.0 as usize));
        let waits = self.b.ins().icmp(IntCC::NotEqual, waiter, nobody);
        self.b.ins().brif(waits, wake, &[], done, &[]);
        // Where one end polls, the other mostly does too.
        if !op.action.waits() {
            self.b.set_cold_block(wake);
        }
        self.b.switch_to_block(wake);
        self.b.store_limbs(&[nobody], ring, word);
        self.enqueue(waiter);
        self.jump(done, &[]);
        self.b.switch_to_block(done);
    }

    /// Ends an operation: pauses for the observer, if there is one.
    fn report(&mut self, op: StreamAccess, ready: bool) {
        if self.plan.observed {
            self.pause(SiteKind::Pause(Pause::Did { op, ready }));
        }
    }

    pub(super) fn enqueue(&mut self, task: ir::Value) {
        let tail = self.b.load_word(self.queue, Queue::TAIL);
        let slot = self.slot(self.queue, tail, Queue::MASK, 1);
        self.b.store_limbs(&[task], slot, Queue::SLOTS);
        let next = self.b.ins().iadd_imm_u(tail, 1);
        self.b.store_limbs(&[next], self.queue, Queue::TAIL);
    }

    /// Returns `base` plus the offset of entry `count`, in a ring whose mask is in word `mask`.
    fn slot(&mut self, base: ir::Value, count: ir::Value, mask: usize, words: usize) -> ir::Value {
        let mask = self.b.load_word(base, mask);
        let index = self.b.ins().band(count, mask);
        let bytes = self.b.ins().imul_imm_u(index, 8 * words as i64);
        self.b.ins().iadd(base, bytes)
    }

    pub(super) fn ring(&mut self, stream: StreamId) -> ir::Value {
        let word = self.layout.rings.get(&stream).copied().unwrap_or_else(|| self.allocate(1));
        self.layout.rings.insert(stream, word);
        self.b.load_word(self.frame, word)
    }

    pub(super) fn own_task(&mut self) -> ir::Value {
        self.b.word(Task::run(self.id).0 as usize)
    }
}
