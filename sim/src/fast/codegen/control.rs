//! Branches and loops, and the metering of their steps.

use allo_sim_ir::{self as core, Block, For, Op, OpKind, While};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};

use super::values::arguments;
use super::{CHECKED, Emitter};
use crate::fast::frame::{Frame, SiteKind};
use crate::network::Pause;

/// A loop nest of at most this many steps pays its fuel in advance and never looks at the meter.
const SHORT_STEPS: u128 = 4096;

impl Emitter<'_> {
    pub(super) fn branch(&mut self, op: &Op, condition: core::Value, arms: [&Block; 2]) {
        let (condition, join) = (self.scalar(condition), self.block_for(&op.results));
        let blocks = [self.b.create_block(), self.b.create_block()];
        self.b.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
        let (epoch, mut resumed) = (self.values.epoch, false);
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.b.switch_to_block(block);
            self.values.epoch = epoch;
            self.ops(&arm.ops);
            let yields = self.get_all(&arm.yields);
            self.jump(join, &yields);
            resumed |= self.values.epoch != epoch;
        }
        if resumed {
            self.values.new_epoch();
        }
        self.enter(join, &op.results);
    }

    pub(super) fn for_loop(&mut self, op: &Op, it: &For) {
        let (is_short, stops) = (self.steps(op) <= SHORT_STEPS, self.stops(op));
        let mut preloaded = Vec::new();
        if !stops {
            let mut uses: Vec<core::Value> =
                [it.upper, it.step].into_iter().chain(it.body.yields.iter().copied()).collect();
            it.body.walk(&mut |op| {
                uses.extend(op.operands());
                uses.extend(op.blocks().into_iter().flat_map(|block| &block.yields));
            });
            preloaded.extend(uses.into_iter().filter_map(|value| self.preload(value)));
        }
        self.check_and_prepay(it, is_short);
        let (body, exit) = (self.block_for(&it.body.params), self.block_for(&op.results));
        // The test stands before the loop and at each way back, so that an iteration takes one branch.
        let test = |this: &mut Self, state: &[ir::Value]| {
            let upper = this.scalar(it.upper);
            let below = this.b.ins().icmp(IntCC::SignedLessThan, state[0], upper);
            this.b.ins().brif(below, body, &arguments(state), exit, &arguments(&state[1..]));
        };
        let first = [vec![self.scalar(it.lower)], self.get_all(&it.initial)].concat();
        test(self, &first);
        self.enter_loop(body, &it.body.params, stops);
        self.ops(&it.body.ops);
        self.position = op.origin.position;
        let next = [vec![self.next_count(it)], self.get_all(&it.body.yields)].concat();
        if is_short {
            test(self, &next);
        } else {
            self.metered_back_edge(Frame::FUEL, Pause::Tick, &it.body.params, &next, test);
        }
        self.values.restore(preloaded);
        self.enter_loop(exit, &op.results, stops);
    }

    pub(super) fn while_loop(&mut self, op: &Op, it: &While) {
        let (before, after, exit) = (
            self.block_for(&it.before.params),
            self.block_for(&it.after.params),
            self.block_for(&op.results),
        );
        let initial = self.get_all(&it.initial);
        self.jump(before, &initial);
        self.enter_loop(before, &it.before.params, true);
        self.ops(&it.before.ops);
        let (condition, handed_on) =
            (self.scalar(it.before.yields[0]), arguments(&self.get_all(&it.before.yields[1..])));
        self.b.ins().brif(condition, after, &handed_on, exit, &handed_on);
        let epoch = self.values.epoch;
        self.enter(after, &it.after.params);
        self.ops(&it.after.ops);
        self.position = op.origin.position;
        let next = self.get_all(&it.after.yields);
        self.metered_back_edge(
            Frame::LAPS,
            Pause::Lap(std::ptr::from_ref(it).addr()),
            &it.before.params,
            &next,
            |this, state| this.jump(before, state),
        );
        self.values.epoch = epoch;
        self.enter(exit, &op.results);
    }

    fn enter_loop(&mut self, block: ir::Block, values: &[core::Value], stops: bool) {
        if stops {
            self.values.new_epoch();
        }
        self.enter(block, values);
    }

    /// Spends one of the frame's `meter`, and calls `again` on each path that goes on. Only the path
    /// that pauses saves `state`, which is the next value of `params`.
    fn metered_back_edge(
        &mut self,
        meter: usize,
        pause: Pause,
        params: &[core::Value],
        state: &[ir::Value],
        again: impl Fn(&mut Self, &[ir::Value]),
    ) {
        if !CHECKED {
            return again(self, state);
        }
        let one = self.word(1);
        let left = self.spend(meter, one);
        let has_more = self.b.ins().icmp_imm_s(IntCC::SignedGreaterThan, left, 0);
        let (go_on, spent) = (self.b.create_block(), self.cold_block());
        self.b.ins().brif(has_more, go_on, &[], spent, &[]);
        self.b.switch_to_block(go_on);
        again(self, state);

        self.b.switch_to_block(spent);
        let first = self.layout.words;
        let words: Vec<usize> = params.iter().map(|&param| self.allocate_for(param)).collect();
        self.store_limbs(state, self.frame, first);
        self.pause(SiteKind::Pause(pause));
        self.b.set_cold_block(self.resumes[self.resumes.len() - 1]);
        let saved = params
            .iter()
            .zip(words)
            .flat_map(|(&param, word)| self.load_value(self.unit.ty(param), self.frame, word));
        let saved: Vec<ir::Value> = saved.collect();
        // What is left here would tell when the meter last ran out, and so hide a recurrence.
        let zeros = vec![self.word(0); saved.len()];
        self.store_limbs(&zeros, self.frame, first);
        again(self, &saved);
    }

    fn spend(&mut self, meter: usize, steps: ir::Value) -> ir::Value {
        let had = self.load_word(self.frame, meter);
        let left = self.b.ins().isub(had, steps);
        self.store_limbs(&[left], self.frame, meter);
        left
    }

    /// Faults on a step that would never reach the bound, and charges a short loop for all its iterations.
    fn check_and_prepay(&mut self, it: &For, is_short: bool) {
        let [lower, upper, mut step] =
            [it.lower, it.upper, it.step].map(|bound| self.scalar(bound));
        if !self.ranges.is_positive(it.step) {
            let runs = self.b.ins().icmp(IntCC::SignedLessThan, lower, upper);
            let stalls = self.b.ins().icmp_imm_s(IntCC::SignedLessThan, step, 1);
            let endless = self.b.ins().band(runs, stalls);
            self.fault_if(endless, |this| SiteKind::Step { at: this.post(&[step]) });
            let one = self.word(1);
            step = self.b.ins().smax(step, one);
        }
        if !is_short || !CHECKED {
            return;
        }
        let trips = if [it.lower, it.upper, it.step]
            .iter()
            .all(|&bound| self.ranges.constant(bound).is_some())
        {
            self.word(self.ranges.max_trips(it).unwrap_or(0) as usize)
        } else {
            let (runs, span) = (
                self.b.ins().icmp(IntCC::SignedLessThan, lower, upper),
                self.b.ins().isub(upper, lower),
            );
            let last = self.b.ins().iadd_imm_s(span, -1);
            let further = self.b.ins().udiv(last, step);
            let (trips, none) = (self.b.ins().iadd_imm_s(further, 1), self.word(0));
            self.b.ins().select(runs, trips, none)
        };
        self.spend(Frame::FUEL, trips);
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

    /// The most steps that `op` can take.
    fn steps(&self, op: &Op) -> u128 {
        let inside = op.blocks().into_iter().flat_map(|block| &block.ops).map(|op| self.steps(op));
        let inside = inside.fold(0, u128::saturating_add);
        match &op.kind {
            OpKind::For(it) => self
                .ranges
                .max_trips(it)
                .unwrap_or(u128::MAX)
                .saturating_mul(inside.saturating_add(1)),
            OpKind::While(_) => u128::MAX,
            _ => inside,
        }
    }

    /// Whether the function can be left and resumed inside `op`.
    fn stops(&self, op: &Op) -> bool {
        let itself = match &op.kind {
            OpKind::Expr(_) | OpKind::If { .. } | OpKind::CheckInitialised { .. } => false,
            OpKind::Declare(memory) => self.is_bulky(*memory),
            OpKind::Load(access) | OpKind::Store(access, _) => {
                self.plan.watched.contains(access.memory)
            }
            OpKind::For(_) => self.steps(op) > SHORT_STEPS,
            _ => true,
        };
        itself || op.blocks().into_iter().flat_map(|block| &block.ops).any(|op| self.stops(op))
    }
}
