//! Counts the steps of loops, and pauses a unit whose fuel is spent.

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{self as core, For, Op, OpKind, Unit};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use rustc_hash::FxHashMap;

use super::UnitEmitter;
use super::values::arguments;
use crate::fast::frame::{Frame, SiteKind};
use crate::jit::Registers;

/// A loop nest of at most this many steps pays its fuel in advance, and never tests what is left.
const SHORT_STEPS: u128 = 4096;

pub(super) const BATCH: i64 = 256;

/// The most steps of inner `for` loops in an iteration of a loop that pays in batches. With more, a unit
/// could make much of its run before the scheduler saw that it is a long one.
const LIGHT_STEPS: u128 = 8;

impl UnitEmitter<'_> {
    /// Spends `steps` of the fuel in the frame's word `counter`, and calls `again` on each path that goes
    /// on. Only the path that pauses saves `state`, which is the next value of `params`.
    pub(super) fn fuelled_back_edge(
        &mut self,
        (counter, steps): (usize, ir::Value),
        pause: SiteKind,
        params: &[core::Value],
        state: &[ir::Value],
        again: impl Fn(&mut Self, &[ir::Value]),
    ) {
        let left = self.spend(counter, steps);
        let is_spent = self.b.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, left, 0);
        let (go_on, spent) = (self.b.create_block(), self.cold_block());
        self.b.ins().brif(is_spent, spent, &[], go_on, &[]);
        self.b.switch_to_block(go_on);
        again(self, state);

        self.b.switch_to_block(spent);
        let first = self.layout.words;
        let words: Vec<usize> = params.iter().map(|&param| self.allocate_for(param)).collect();
        self.b.store_limbs(state, self.frame, first);
        self.pause(pause);
        self.b.set_cold_block(self.resumes[self.resumes.len() - 1]);
        let saved = params
            .iter()
            .zip(words)
            .flat_map(|(&param, word)| self.b.load_value(self.unit.ty(param), self.frame, word));
        let saved: Vec<ir::Value> = saved.collect();
        // Values left here would tell when the fuel last ran out, and so hide a recurrence.
        let zeros = vec![self.b.word(0); saved.len()];
        self.b.store_limbs(&zeros, self.frame, first);
        again(self, &saved);
    }

    /// Whether a long loop is light enough to test its fuel only when its count is a multiple of [`BATCH`].
    pub(super) fn pays_in_batches(&self, it: &For) -> bool {
        let mut inner_steps: u128 = 0;
        it.body.walk(&mut |op| {
            if let OpKind::For(_) = op.kind {
                inner_steps = inner_steps.saturating_add(self.steps(op));
            }
        });
        self.ranges.constant(it.step) == Some(1) && inner_steps <= LIGHT_STEPS
    }

    /// Leaves in the frame's `word` the count at which the batch of `count` ends, or the loop if that is sooner.
    pub(super) fn begin_batch(&mut self, it: &For, word: usize, count: ir::Value) {
        let (last, upper) = (self.b.ins().bor_imm_u(count, BATCH - 1), self.scalar(it.upper));
        let end = self.b.ins().iadd_imm_u(last, 1);
        let limit = self.b.ins().smin(end, upper);
        self.b.store_limbs(&[limit], self.frame, word);
    }

    /// Goes back to `head` while the count is below what [`Self::begin_batch`] left in `word`.
    pub(super) fn continue_batch(&mut self, word: usize, head: ir::Block, next: &[ir::Value]) {
        let (limit, reached) = (self.b.load_word(self.frame, word), self.b.create_block());
        let is_below = self.b.ins().icmp(IntCC::SignedLessThan, next[0], limit);
        self.b.ins().brif(is_below, head, &arguments(next), reached, &[]);
        self.b.switch_to_block(reached);
    }

    /// Calls `again` within a batch, and goes on at the end of one, whose steps it returns.
    pub(super) fn end_of_batch(
        &mut self,
        it: &For,
        next: &[ir::Value],
        again: impl Fn(&mut Self, &[ir::Value]),
    ) -> ir::Value {
        let (within, end) = (self.b.create_block(), self.cold_block());
        let place = self.b.ins().band_imm_u(next[0], BATCH - 1);
        let is_end = self.b.ins().icmp_imm_u(IntCC::Equal, place, 0);
        self.b.ins().brif(is_end, end, &[], within, &[]);
        self.b.switch_to_block(within);
        again(self, next);
        self.b.switch_to_block(end);
        let (lower, whole) = (self.scalar(it.lower), self.b.word(BATCH as usize));
        let so_far = self.b.ins().isub(next[0], lower);
        self.b.ins().umin(so_far, whole)
    }

    pub(super) fn pay_for_last_batch(&mut self, it: &For) {
        let (lower, upper) = (self.scalar(it.lower), self.scalar(it.upper));
        let end = self.b.ins().smax(lower, upper);
        let (trips, place) =
            (self.b.ins().isub(end, lower), self.b.ins().band_imm_u(end, BATCH - 1));
        let steps = self.b.ins().umin(trips, place);
        self.spend(Frame::FOR_ITERS, steps);
    }

    pub(super) fn spend(&mut self, counter: usize, steps: ir::Value) -> ir::Value {
        let had = self.b.load_word(self.frame, counter);
        let left = self.b.ins().isub(had, steps);
        self.b.store_limbs(&[left], self.frame, counter);
        left
    }

    /// Faults on a step that would never reach the bound, and charges `each` steps for every iteration.
    pub(super) fn check_and_prepay(&mut self, it: &For, each: Option<usize>) {
        let [lower, upper, mut step] =
            [it.lower, it.upper, it.step].map(|bound| self.scalar(bound));
        if !self.ranges.is_positive(it.step) {
            let runs = self.b.ins().icmp(IntCC::SignedLessThan, lower, upper);
            let stalls = self.b.ins().icmp_imm_s(IntCC::SignedLessThan, step, 1);
            let endless = self.b.ins().band(runs, stalls);
            self.fault_if(endless, |this| SiteKind::Step { at: this.post(&[step]) });
            let one = self.b.word(1);
            step = self.b.ins().smax(step, one);
        }
        let Some(each) = each else { return };
        let is_constant = |bound| self.ranges.constant(bound).is_some();
        let trips = if [it.lower, it.upper, it.step].into_iter().all(is_constant) {
            self.b.word(self.ranges.max_trips(it).unwrap_or(0) as usize)
        } else {
            let runs = self.b.ins().icmp(IntCC::SignedLessThan, lower, upper);
            let span = self.b.ins().isub(upper, lower);
            let last = self.b.ins().iadd_imm_s(span, -1);
            let further = self.b.ins().udiv(last, step);
            let (trips, none) = (self.b.ins().iadd_imm_s(further, 1), self.b.word(0));
            self.b.ins().select(runs, trips, none)
        };
        let steps = self.b.ins().imul_imm_u(trips, each as i64);
        self.spend(Frame::FOR_ITERS, steps);
    }

    /// The steps that every iteration takes, in a loop whose inner ones are short: its own, and those of
    /// the loops with constant bounds that it always runs.
    pub(super) fn steps_each(&self, it: &For) -> usize {
        let certain = |op: &Op| match &op.kind {
            OpKind::For(it) => self.span(it).map(|all| all.strips as usize * self.steps_each(it)),
            _ => None,
        };
        1 + it.body.ops.iter().filter_map(certain).sum::<usize>()
    }

    pub(super) fn most_trips(&self, it: &For) -> u128 {
        self.ranges.max_trips(it).unwrap_or(u128::MAX)
    }

    /// The most steps that `op` can take.
    pub(super) fn steps(&self, op: &Op) -> u128 {
        match &op.kind {
            OpKind::For(it) => self.loop_steps[&it.body.params[0]],
            _ => count_steps(op, &self.ranges, &mut |op| self.steps(op)),
        }
    }

    pub(super) fn is_short(&self, op: &Op) -> bool {
        self.steps(op) <= SHORT_STEPS
    }
}

/// The most steps that each counted loop of `unit` can take, by its count.
pub(super) fn loop_steps(unit: &Unit, ranges: &Ranges) -> FxHashMap<core::Value, u128> {
    fn visit(op: &Op, ranges: &Ranges, loops: &mut FxHashMap<core::Value, u128>) -> u128 {
        let steps = count_steps(op, ranges, &mut |op| visit(op, ranges, loops));
        loops.extend(op.as_for().map(|it| (it.body.params[0], steps)));
        steps
    }
    let mut loops = FxHashMap::default();
    unit.body.ops.iter().for_each(|op| _ = visit(op, ranges, &mut loops));
    loops
}

/// The most steps of `op`, given those of each operation in its blocks.
fn count_steps(op: &Op, ranges: &Ranges, inner: &mut dyn FnMut(&Op) -> u128) -> u128 {
    let inside = op.blocks().into_iter().flat_map(|block| &block.ops).map(inner);
    let inside = inside.fold(0, u128::saturating_add);
    match &op.kind {
        OpKind::For(it) => {
            ranges.max_trips(it).unwrap_or(u128::MAX).saturating_mul(inside.saturating_add(1))
        }
        OpKind::While(_) => u128::MAX,
        _ => inside,
    }
}
