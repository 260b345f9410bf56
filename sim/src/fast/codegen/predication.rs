//! Runs both arms of a small branch that moves tokens, with no jump.
//!
//! Where data or a probe's answer chooses the stream, a processor guesses the branch wrong about once for each
//! token, which takes longer than the rest of the work. A *guarded* operation always writes the spare slot of
//! its ring, or reads the oldest, and adds its guard to the count.

use allo_sim_ir::IntPredicate::{Eq, Ne};
use allo_sim_ir::{self as core, Block, Expr, IntOp, Op, OpKind, Token, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_entity::EntitySet;

use super::UnitEmitter;
use super::strips::HOT_STEPS;
use super::turns::Deed;
use crate::fast::frame::SiteKind;
use crate::fast::ring::Ring;
use crate::jit::{Limbs, Registers};
use crate::network::{End, StreamAccess};
use crate::queue::Task;

/// The most operations in both arms together.
const MOST_OPS: usize = 24;

/// A condition, and the value that it has.
type Guards = [(core::Value, bool)];

impl UnitEmitter<'_> {
    pub(super) fn is_worth_predicating(&self, op: &Op, condition: core::Value) -> bool {
        let is_word = |value: &core::Value| matches!(self.unit.ty(*value), Type::Int(..=64));
        let is_cheap = |op: &Op| {
            let is_plain = match &op.kind {
                OpKind::Expr(expr) => expr.divisor().is_none(),
                OpKind::If { .. } => true,
                _ => StreamAccess::of(op).is_some_and(|it| it.action.waits() && it.block.is_none()),
            };
            is_plain && op.results.iter().chain(&op.operands()).all(is_word)
        };
        !self.plan.observed
            && self.heat >= HOT_STEPS
            && op.inner_ops().nth(MOST_OPS).is_none()
            && op.with_inner_ops().all(is_cheap)
            && op.inner_ops().any(|op| op.stream().is_some())
            && self.erratic().contains(condition)
    }

    /// The values that follow from more than the counts of loops.
    fn erratic(&self) -> &EntitySet<core::Value> {
        self.erratic.get_or_init(|| {
            let mut erratic = EntitySet::new();
            self.unit.body.walk(&mut |op| {
                let counts = usize::from(op.as_for().is_some());
                erratic.extend(op.blocks().iter().flat_map(|it| &it.params[counts..]).copied());
                let follows = matches!(op.kind, OpKind::Expr(_));
                if !follows || op.operands().iter().any(|&it| erratic.contains(it)) {
                    erratic.extend(op.results.iter().copied());
                }
            });
            erratic
        })
    }

    /// `op` is a branch, which takes effect under `outer`.
    pub(super) fn predicated(&mut self, op: &Op, outer: &Guards) {
        let OpKind::If { condition, then, otherwise } = &op.kind else { return };
        for (arm, holds) in [(then, true), (otherwise, false)] {
            self.arm(arm, &[outer, &[(*condition, holds)]].concat());
        }
        for (index, &result) in op.results.iter().enumerate() {
            let [condition, a, b] =
                [*condition, then.yields[index], otherwise.yields[index]].map(|it| self.scalar(it));
            let chosen = self.b.ins().select(condition, a, b);
            self.define(result, Limbs::from_elem(chosen, 1));
        }
    }

    fn arm(&mut self, arm: &Block, guards: &Guards) {
        for op in &arm.ops {
            self.position = op.origin.position;
            match StreamAccess::of(op) {
                Some(it) => self.guarded(op, it, guards),
                None if op.blocks().is_empty() => self.ops(std::slice::from_ref(op)),
                None => self.predicated(op, guards),
            }
        }
    }

    /// Whether the guard is the answer of the last operation on the stream, and says that it is ready.
    fn is_ready_if(&self, (condition, holds): (core::Value, bool), it: StreamAccess) -> bool {
        self.answers.get(&condition).is_some_and(|&(probe, if_ready)| {
            (probe.stream, probe.end(), if_ready) == (it.stream, it.end(), holds)
        })
    }

    /// Follows an answer through `expr`, if that only negates it.
    pub(super) fn follow_answer(&mut self, expr: &Expr, result: core::Value) {
        let (answer, other, negates_with) = match *expr {
            Expr::Int(IntOp::Xor, a, b) | Expr::Compare(Ne, a, b) => (a, b, 1),
            Expr::Compare(Eq, a, b) => (a, b, 0),
            _ => return,
        };
        if let Some(&(probe, if_ready)) = self.answers.get(&answer)
            && let Some(bits) = self.values.constant(other)
        {
            self.answers.insert(result, (probe, if_ready != (bits.word(0) == negates_with)));
        }
    }

    fn guarded(&mut self, op: &Op, it: StreamAccess, guards: &Guards) {
        let is_ready = guards.iter().any(|&guard| self.is_ready_if(guard, it));
        self.layout.guarded_operations += 1;
        self.layout.streams_often = true;
        self.answers.retain(|_, (probe, _)| probe.stream != it.stream);
        let retry = (!is_ready).then(|| {
            let retry = self.b.create_block();
            self.jump(retry, &[]);
            self.resume_at(retry);
            self.site(SiteKind::Waiting(it), retry)
        });
        let (guard, ring) = (self.guard(guards), self.ring(it.stream));
        let step = self.b.ins().uextend(I64, guard);
        let (puts, gets) = (self.b.load_word(ring, Ring::PUTS), self.b.load_word(ring, Ring::GETS));
        let (count, word) =
            if it.end() == End::Producer { (puts, Ring::PUTS) } else { (gets, Ring::GETS) };
        let next = self.b.ins().iadd(count, step);
        if let Some(site) = retry {
            let most = match it.end() {
                End::Producer => {
                    let depth = self.b.load_word(ring, Ring::DEPTH);
                    self.b.ins().iadd(gets, depth)
                }
                End::Consumer => puts,
            };
            // A ring that lends its room to another worker may be over its depth.
            let most = self.b.ins().umax(most, count);
            let must_wait = self.b.ins().icmp(IntCC::UnsignedGreaterThan, next, most);
            let (wait, ready) = (self.b.create_block(), self.b.create_block());
            self.b.ins().brif(must_wait, wait, &[], ready, &[]);
            self.b.switch_to_block(wait);
            self.wait(ring, it, site);
            self.b.switch_to_block(ready);
        }
        let slot = self.slot(ring, count, Ring::MASK, 1);
        if let OpKind::Put { token: Token::Value(value), .. } = op.kind {
            let limbs = self.get(value);
            self.b.store_limbs(&limbs, slot, Ring::SLOTS);
        } else {
            let token = self.b.load_value(self.unit.ty(op.results[0]), slot, Ring::SLOTS);
            self.define(op.results[0], token);
        }
        self.b.store_limbs(&[next], ring, word);
        self.note(Deed::Moved, Some(guard));
        // Nobody is all ones, and so is one less than a guard that is clear.
        let waiter = self.b.load_word(ring, Ring::waiter_word(it.end().other()));
        let unless = self.b.ins().iadd_imm_s(step, Task::NOBODY.0 as i64);
        let waiter = self.b.ins().bor(waiter, unless);
        self.wake(ring, it, waiter);
    }

    /// One if all of `guards` hold, and otherwise zero.
    fn guard(&mut self, guards: &Guards) -> ir::Value {
        let mut all = self.b.ins().iconst(I32, 1);
        for &(condition, holds) in guards {
            let condition = self.scalar(condition);
            let bit = self.b.ins().bxor_imm_u(condition, i64::from(!holds));
            all = self.b.ins().band(all, bit);
        }
        all
    }
}
