//! Branches and loops.

use allo_sim_ir::{self as core, Block, For, Op, OpKind, While};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use super::guards::ReadyEnds;
use super::values::arguments;
use crate::fast::frame::{Frame, SiteKind};
use crate::jit::Registers;
use crate::network::Pause;

impl UnitEmitter<'_> {
    pub(super) fn branch(
        &mut self,
        op: &Op,
        condition: core::Value,
        arms: [&Block; 2],
        shown: [ReadyEnds; 2],
    ) {
        let (condition, join) = (self.scalar(condition), self.block_for(&op.results));
        let blocks = [self.b.create_block(), self.b.create_block()];
        self.b.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
        let (epoch, mut resumed) = (self.values.epoch, false);
        let is_prepaid = std::mem::take(&mut self.is_prepaid);
        let (probed_before, mut probed_after) = (self.has_probed, false);
        let ready = std::mem::take(&mut self.ready);
        for ((block, arm), shown) in blocks.into_iter().zip(arms).zip(shown) {
            self.b.switch_to_block(block);
            self.ready = ready.iter().copied().chain(shown).collect();
            (self.values.epoch, self.has_probed) = (epoch, probed_before);
            self.ops(&arm.ops);
            probed_after |= self.has_probed;
            let yields = self.get_all(&arm.yields);
            self.jump(join, &yields);
            resumed |= self.values.epoch != epoch;
        }
        (self.is_prepaid, self.has_probed) = (is_prepaid, probed_after);
        self.ready.clear();
        if resumed {
            self.values.new_epoch();
        }
        self.enter(join, &op.results);
    }

    pub(super) fn for_loop(&mut self, op: &Op, it: &For) {
        let (stops, strategy) = (self.stops(op), self.strategy(op, it));
        let outer = (self.heat, self.is_tight, self.is_prepaid);
        self.is_tight |= strategy.is_some() || (!stops && self.is_hot(op));
        let preloaded = if stops { Vec::new() } else { self.preload_for(it, self.is_tight) };
        if !(self.is_prepaid && self.span(it).is_some()) {
            let each = if stops { 1 } else { self.steps_each(it) };
            self.check_and_prepay(it, self.is_short(op).then_some(each));
        }
        self.is_prepaid = !stops || strategy.is_some();
        self.heat = self.heat.saturating_mul(self.most_trips(it));
        match strategy {
            Some(strategy) => self.in_strips(op, it, strategy),
            None => self.one_by_one(op, it, stops),
        }
        self.values.restore(preloaded);
        self.ready.clear();
        (self.heat, self.is_tight, self.is_prepaid) = outer;
    }

    fn one_by_one(&mut self, op: &Op, it: &For, stops: bool) {
        let (is_short, polls) = (self.is_short(op), self.tests_activity(op));
        if polls {
            self.give_way_if_idle();
        }
        let probed_before = self.has_probed;
        self.counts.remove(&it.body.params[0]);
        let (body, exit) = (self.block_for(&it.body.params), self.block_for(&op.results));
        let head = if stops && self.can_burst(it) { self.block_for(&it.body.params) } else { body };
        // The test stands before the loop and on each back edge, so that an iteration takes one branch.
        let test = |this: &mut Self, state: &[ir::Value]| {
            let upper = this.scalar(it.upper);
            let below = this.b.ins().icmp(IntCC::SignedLessThan, state[0], upper);
            this.b.ins().brif(below, head, &arguments(state), exit, &arguments(&state[1..]));
        };
        let first = [vec![self.scalar(it.lower)], self.get_all(&it.initial)].concat();
        let limit = (!is_short && self.pays_in_batches(it)).then(|| self.allocate(1));
        let begin = |this: &mut Self, state: &[ir::Value]| {
            if let Some(word) = limit {
                this.begin_batch(it, word, state[0]);
            }
            test(this, state);
        };
        begin(self, &first);
        if head != body {
            self.burst(it, head, body);
        }
        self.enter_loop(body, &it.body.params, stops);
        if polls {
            self.clear_activity();
            self.polling_loops += 1;
            self.end_iteration(&it.body, op);
        } else {
            self.ops(&it.body.ops);
        }
        (self.position, self.has_probed) = (op.origin.position, probed_before);
        let next = [vec![self.next_count(it)], self.get_all(&it.body.yields)].concat();
        if is_short && self.most_trips(it) <= 1 {
            // Cranelift's time for each instruction grows with the loops around it.
            self.jump(exit, &next[1..]);
        } else if is_short {
            test(self, &next);
        } else {
            let steps = match limit {
                Some(word) => {
                    self.continue_batch(word, head, &next);
                    self.end_of_batch(it, &next, test)
                }
                None => self.b.word(1),
            };
            self.fuelled_back_edge(
                (Frame::FOR_ITERS, steps),
                SiteKind::Pause(Pause::Tick),
                &it.body.params,
                &next,
                begin,
            );
        }
        self.enter_loop(exit, &op.results, stops);
        if limit.is_some() {
            self.pay_for_last_batch(it);
        }
    }

    pub(super) fn while_loop(&mut self, op: &Op, it: &While) {
        self.give_way_if_idle();
        let heat = std::mem::replace(&mut self.heat, u128::MAX);
        let before = self.block_for(&it.before.params);
        let after = self.block_for(&it.after.params);
        let exit = self.block_for(&op.results);
        let initial = self.get_all(&it.initial);
        self.jump(before, &initial);
        self.enter_loop(before, &it.before.params, true);
        self.clear_activity();
        self.polling_loops += 1;
        self.ops(&it.before.ops);
        let (condition, handed_on) =
            (self.scalar(it.before.yields[0]), arguments(&self.get_all(&it.before.yields[1..])));
        self.b.ins().brif(condition, after, &handed_on, exit, &handed_on);
        let (epoch, has_probed) = (self.values.epoch, self.has_probed);
        let [ready_within, ready_after] = self.shown_ready(it.before.yields[0], &it.before.ops);
        self.ready = ready_within;
        self.enter(after, &it.after.params);
        self.end_iteration(&it.after, op);
        let next = self.get_all(&it.after.yields);
        let one = self.b.word(1);
        self.fuelled_back_edge(
            (Frame::WHILE_ITERS, one),
            SiteKind::Pause(Pause::WhileBackEdge(it.info.id)),
            &it.before.params,
            &next,
            |this, state| this.jump(before, state),
        );
        (self.values.epoch, self.has_probed, self.heat) = (epoch, has_probed, heat);
        self.ready = ready_after;
        self.enter(exit, &op.results);
    }

    /// The last block of an iteration of `op`, which is a loop that tests the activity.
    fn end_iteration(&mut self, block: &Block, op: &Op) {
        self.ops(&block.ops);
        self.position = op.origin.position;
        self.give_way_if_idle();
        self.polling_loops -= 1;
    }

    fn enter_loop(&mut self, block: ir::Block, values: &[core::Value], stops: bool) {
        if stops {
            self.values.new_epoch();
        }
        self.enter(block, values);
    }

    fn next_count(&mut self, it: &For) -> ir::Value {
        let (count, step) = (self.scalar(it.body.params[0]), self.scalar(it.step));
        let next = self.b.ins().iadd(count, step);
        let most =
            |value: core::Value| self.ranges.get(value).map_or(i64::MAX.into(), |range| range.max);
        if most(it.upper) - 1 + most(it.step) <= i64::MAX.into() {
            return next;
        }
        let (wrapped, upper) =
            (self.b.ins().icmp(IntCC::SignedLessThan, next, count), self.scalar(it.upper));
        self.b.ins().select(wrapped, upper, next)
    }

    /// Whether the function can be left and resumed inside `op`.
    pub(super) fn stops(&self, op: &Op) -> bool {
        let itself = match &op.kind {
            OpKind::Expr(_) | OpKind::If { .. } | OpKind::Assert { .. } | OpKind::Check { .. } => {
                false
            }
            OpKind::Declare(memory) => self.is_bulky(*memory),
            OpKind::Load(access) | OpKind::Store(access, _) => {
                self.plan.watched.contains(access.memory)
            }
            OpKind::For(_) => !self.is_short(op),
            _ => true,
        };
        itself || op.blocks().into_iter().flat_map(|block| &block.ops).any(|op| self.stops(op))
    }
}
