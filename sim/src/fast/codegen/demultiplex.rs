//! Branches that only choose which stream gets a token, as one `put` on a ring that is selected.
//!
//! A router's choice follows its data, so a processor guesses such a branch wrong for most tokens. The arms'
//! arithmetic is done beforehand. If the ring is full, the unit waits at the `put` that was written.

use allo_sim_ir::{self as core, Block, Expr, IntPredicate, Op, OpKind, Token};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use super::guards::LOOK_BACK;
use super::strips::HOT_STEPS;
use crate::jit::{Limbs, Registers};
use crate::network::StreamAccess;

/// The most operations that are done whether or not their arm is taken, branches included.
const MOST_OPS: usize = 64;

/// Operations that make at most one of `puts`, and nothing else that can be seen.
#[derive(Clone, Default)]
pub(super) struct Demultiplexer<'a> {
    pub(super) ops: &'a [Op],
    puts: Vec<&'a Op>,
    size: usize,
}

/// What has been selected so far. The ring is null if no `put` is made.
#[derive(Clone)]
struct Choice {
    ring: ir::Value,
    token: Option<Limbs>,
}

impl UnitEmitter<'_> {
    /// The longest demultiplexer that begins at `ops[at]`. Branches that follow each other belong to one if
    /// they compare one value with different constants.
    pub(super) fn demultiplexer<'o>(&self, ops: &'o [Op], at: usize) -> Option<Demultiplexer<'o>> {
        let is_branch = |op: &Op| matches!(op.kind, OpKind::If { .. });
        (is_branch(&ops[at]) && !self.plan.observed && self.heat >= HOT_STEPS).then_some(())?;
        let mut found = Demultiplexer { ops: &ops[at..=at], ..Demultiplexer::default() };
        self.survey(&ops[at], &mut found).filter(|_| !found.puts.is_empty())?;
        if let Some((selector, first)) = self.case(ops, at) {
            let (mut longer, mut cases) = (found.clone(), vec![first]);
            for end in at + 1..ops.len() {
                if self.survey(&ops[end], &mut longer).is_none() {
                    break;
                }
                if longer.puts.len() > found.puts.len() {
                    let is_new = |it: &(_, _)| it.0 == selector && !cases.contains(&it.1);
                    let Some((_, case)) = self.case(ops, end).filter(is_new) else { break };
                    cases.push(case);
                    found = Demultiplexer { ops: &ops[at..=end], ..longer.clone() };
                }
            }
        }
        (found.puts.len() > 1).then_some(found)
    }

    /// The value and the constant that `ops[at]` compares, if it is a branch that puts only when they are equal.
    fn case(&self, ops: &[Op], at: usize) -> Option<(core::Value, i128)> {
        let OpKind::If { condition, otherwise, .. } = &ops[at].kind else { return None };
        otherwise.all_ops().all(|op| op.stream().is_none()).then_some(())?;
        let mut before = ops[..at].iter().rev().take(LOOK_BACK);
        match before.find(|op| op.results.contains(condition))?.kind {
            OpKind::Expr(Expr::Compare(IntPredicate::Eq, selector, case)) => {
                Some((selector, self.ranges.constant(case)?))
            }
            _ => None,
        }
    }

    /// Adds `op` to `found`, unless it may have another effect than one `put` of a value.
    fn survey<'o>(&self, op: &'o Op, found: &mut Demultiplexer<'o>) -> Option<()> {
        found.size += usize::from(!matches!(op.kind, OpKind::Expr(Expr::Const(_))));
        (found.size <= MOST_OPS).then_some(())?;
        match &op.kind {
            OpKind::Expr(Expr::Float(..) | Expr::Math(..) | Expr::Fma(..)) => None,
            OpKind::Expr(expr) => expr.divisor().is_none().then_some(()),
            &OpKind::Put { stream, token: Token::Value(_), blocking: true } => {
                let ty = |stream| self.plan.design.streams[stream].ty;
                let mut others = found.puts.iter().filter_map(|op| op.stream());
                let fits = others.all(|other| other != stream && ty(other) == ty(stream));
                fits.then(|| found.puts.push(op))
            }
            OpKind::If { then, otherwise, .. } => [then, otherwise].iter().try_for_each(|arm| {
                let first = found.puts.len();
                arm.ops.iter().try_for_each(|op| {
                    let before = found.puts.len();
                    self.survey(op, found).filter(|_| before == first || before == found.puts.len())
                })
            }),
            _ => None,
        }
    }

    pub(super) fn demultiplex(&mut self, it: &Demultiplexer<'_>) {
        self.layout.demultiplexers += 1;
        self.ready.clear();
        let none = Choice { ring: self.b.word(0), token: None };
        let Choice { ring, token } = self.choose(it.ops, none);
        let put = StreamAccess::of(it.puts[0]).expect("a `put` is a stream operation");
        let [chosen, ready, full, done] = [(); 4].map(|_| self.b.create_block());
        let is_none = self.b.ins().icmp_imm_u(IntCC::Equal, ring, 0);
        self.b.ins().brif(is_none, done, &[], chosen, &[]);

        self.b.switch_to_block(chosen);
        let (is_full, count) = self.readiness_of(ring, put.end());
        self.b.ins().brif(is_full, full, &[], ready, &[]);
        self.b.switch_to_block(ready);
        let slot = self.token_slot(put, ring, count);
        self.b.store_limbs(&token.expect("some arm puts"), slot, 0);
        self.advance(put, ring, count);
        self.jump(done, &[]);

        self.b.switch_to_block(full);
        let epoch = self.values.epoch;
        for &op in &it.puts {
            let (this, next) = (self.b.create_block(), self.b.create_block());
            let own = self.ring(op.stream().expect("a `put` has a stream"));
            let is_this = self.b.ins().icmp(IntCC::Equal, ring, own);
            self.b.ins().brif(is_this, this, &[], next, &[]);
            self.b.switch_to_block(this);
            self.op(op, &[]);
            self.jump(done, &[]);
            self.b.switch_to_block(next);
            self.values.epoch = epoch;
        }
        self.jump(done, &[]);
        self.resume_at(done);
    }

    /// Defines the results of `ops`, and gives their `put`, or else the `earlier` one.
    fn choose(&mut self, ops: &[Op], earlier: Choice) -> Choice {
        ops.iter().fold(earlier, |earlier, op| match &op.kind {
            &OpKind::Put { stream, token: Token::Value(value), .. } => {
                Choice { ring: self.ring(stream), token: Some(self.get(value)) }
            }
            OpKind::If { condition, then, otherwise } => {
                let mut arm = |arm: &Block| {
                    (self.choose(&arm.ops, earlier.clone()), self.get_all(&arm.yields))
                };
                let ((a, a_yields), (b, b_yields)) = (arm(then), arm(otherwise));
                let condition = self.scalar(*condition);
                let results = self.select_all(condition, &a_yields, &b_yields);
                self.define_all(&op.results, &results);
                let token = match (a.token, b.token) {
                    (Some(a), Some(b)) => Some(self.select_all(condition, &a, &b)),
                    (a, b) => a.or(b),
                };
                Choice { ring: self.b.ins().select(condition, a.ring, b.ring), token }
            }
            _ => {
                self.op(op, &[]);
                earlier
            }
        })
    }

    fn select_all(&mut self, condition: ir::Value, a: &[ir::Value], b: &[ir::Value]) -> Limbs {
        a.iter().zip(b).map(|(&a, &b)| self.b.ins().select(condition, a, b)).collect()
    }
}
