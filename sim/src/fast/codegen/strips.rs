//! Loops that run often, have constant bounds and cannot stop inside: several iterations at a time.

use allo_sim_ir::analysis::{Forms, Linear};
use allo_sim_ir::{self as core, Access, Bits, Block, Cast, Expr, For, Op, OpKind, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_entity::{EntitySet, SecondaryMap};

use super::UnitEmitter;
use super::values::{arguments, defined_by};
use super::vector::Lanes;
use crate::fast::frame::{Frame, SiteKind};
use crate::jit::{Registers, translate};
use crate::network::Pause;

/// A loop that takes fewer steps in a whole call is not worth the time to compile it larger.
pub(super) const HOT_STEPS: u128 = 2048;

/// The most operations in a loop that is unrolled fully, and in one strip of any other.
const WHOLE_OPS: u64 = 160;
const STRIP_OPS: u64 = 48;

/// Some iterations of a loop: `strips` times `width` of them, counting by `step` from `first`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) first: i64,
    pub(super) step: i64,
    pub(super) width: u64,
    pub(super) strips: u64,
}

pub(super) struct LoopFacts {
    pub(super) forms: Forms,
    /// The order in which values are defined.
    pub(super) birth: SecondaryMap<core::Value, u32>,
}

pub(super) enum LoopStrategy {
    /// Strips of this many copies of the body.
    Unroll(u64),
    Vectorise(Lanes),
}

impl UnitEmitter<'_> {
    pub(super) fn is_hot(&self, op: &Op) -> bool {
        self.heat.saturating_mul(self.steps(op)) >= HOT_STEPS
    }

    pub(super) fn facts(&self) -> &LoopFacts {
        self.facts.get_or_init(|| {
            let (mut birth, mut born) = (SecondaryMap::new(), 0);
            self.unit.body.walk(&mut |op| {
                for value in defined_by(op) {
                    born += 1;
                    birth[value] = born;
                }
            });
            LoopFacts { forms: Forms::of(self.unit, &self.ranges), birth }
        })
    }

    /// How to run `it` in strips, and all its iterations one by one. `None` leaves it as it is written.
    pub(super) fn strategy(&self, op: &Op, it: &For) -> Option<(LoopStrategy, Span)> {
        if !self.is_hot(op) || it.body.ops.iter().any(|op| self.stops(op)) {
            return None;
        }
        let all = self.span(it)?;
        if let Some(lanes) = Lanes::of(self, op, it, all) {
            return Some((LoopStrategy::Vectorise(lanes), all));
        }
        let copies = if self.whole_size(it, &mut EntitySet::new()).is_some() {
            all.strips
        } else {
            let size = self.unrolled_size(&it.body, &mut EntitySet::new())?.max(1);
            let fits = |copies: &u64| copies * size <= STRIP_OPS && all.strips >= 2 * copies;
            let divides = (2..=8).rev().filter(fits).find(|&it| all.strips.is_multiple_of(it));
            divides.or([4, 2].into_iter().find(fits))?
        };
        Some((LoopStrategy::Unroll(copies), all))
    }

    /// All iterations of a loop with constant bounds. `None` if it makes none, or a count comes near the
    /// ends of its type.
    pub(super) fn span(&self, it: &For) -> Option<Span> {
        let [first, _, step] = [it.lower, it.upper, it.step]
            .map(|bound| self.ranges.constant(bound).filter(|it| it.abs() < 1 << 48));
        self.ranges.constant(it.upper).filter(|it| it.abs() < 1 << 48)?;
        let strips = self.ranges.trips(it).filter(|&trips| trips > 0)? as u64;
        Some(Span { first: first? as i64, step: step? as i64, width: 1, strips })
    }

    /// Emits the loop, and defines its results.
    pub(super) fn in_strips(&mut self, op: &Op, it: &For, (strategy, all): (LoopStrategy, Span)) {
        let width = match &strategy {
            LoopStrategy::Unroll(copies) => *copies,
            LoopStrategy::Vectorise(lanes) => lanes.width,
        };
        let most = Span { width, strips: all.strips / width, ..all };
        let rest = Span { first: most.end(), strips: all.strips % width, ..all };
        let mut state = self.get_all(&it.initial);
        match strategy {
            LoopStrategy::Unroll(_) => {
                self.layout.unrolled_loops += 1;
                state = self.copies(op, it, most, state);
            }
            LoopStrategy::Vectorise(lanes) => {
                self.layout.vectorised_loops += 1;
                state = self.vectorised(op, it, most, lanes, state);
            }
        }
        if rest.strips > 0 {
            state = self.copies(op, it, rest, state);
        }
        self.define_all(&op.results, &state);
    }

    /// Calls `strip` with the first count and the state of each strip, for the next state.
    pub(super) fn each_strip(
        &mut self,
        (op, it): (&Op, &For),
        span: Span,
        state: Vec<ir::Value>,
        strip: impl FnOnce(&mut Self, Option<ir::Value>, &[ir::Value]) -> Vec<ir::Value>,
    ) -> Vec<ir::Value> {
        let spends_fuel = !self.is_short(op);
        let steps = span.width as usize * self.steps_each(it);
        if span.strips == 1 {
            if spends_fuel {
                let steps = self.b.word(steps);
                self.spend(Frame::FOR_ITERS, steps);
            }
            return strip(self, None, &state);
        }
        let first = [vec![self.b.word(span.first as usize)], state].concat();
        let (body, exit) = (self.block_like(&first), self.block_like(&first[1..]));
        self.jump(body, &first);
        self.b.switch_to_block(body);
        if spends_fuel {
            self.values.new_epoch();
        }
        let params = self.b.block_params(body).to_vec();
        let preloaded = if spends_fuel { self.preload_for(it, true) } else { Vec::new() };
        let state = strip(self, Some(params[0]), &params[1..]);
        self.values.restore(preloaded);
        self.position = op.origin.position;
        let count = self.b.ins().iadd_imm_s(params[0], span.step * span.width as i64);
        let next = [vec![count], state].concat();
        let test = |this: &mut Self, state: &[ir::Value]| {
            let more = this.b.ins().icmp_imm_s(IntCC::NotEqual, state[0], span.end());
            this.b.ins().brif(more, body, &arguments(state), exit, &arguments(&state[1..]));
        };
        if spends_fuel {
            let (counter, tick) =
                ((Frame::FOR_ITERS, self.b.word(steps)), SiteKind::Pause(Pause::Tick));
            self.fuelled_back_edge(counter, tick, &it.body.params, &next, test);
        } else {
            test(self, &next);
        }
        self.b.switch_to_block(exit);
        self.b.block_params(exit).to_vec()
    }

    /// Gives the count its value in iteration `index` of a strip. `start` is `None` in the only strip.
    pub(super) fn count_at(&mut self, it: &For, span: Span, start: Option<ir::Value>, index: u64) {
        let (count, further) = (it.body.params[0], span.step * index as i64);
        match start {
            Some(start) => {
                let sum = self.b.ins().iadd_imm_s(start, further);
                self.define_all(&[count], &[sum]);
                self.counts.insert(count, (Some(start), further));
            }
            None => {
                let number = span.first + further;
                self.values.define_constant(count, Bits::from(number as u64));
                self.counts.insert(count, (None, number));
            }
        }
    }

    /// An address and a displacement for an access that is proved to be inside its array. The sum
    /// starts with what changes least, so that loops and the copies of a strip share most of it.
    pub(super) fn linear_address(&mut self, access: &Access) -> Option<(ir::Value, i32)> {
        let form = self.flat_form(access)?;
        let bytes = self.plan.design.memories[access.memory].ty.bytes() as i64;
        let (mut constant, mut terms) = (form.constant, form.terms);
        terms.sort_by_key(|&(value, _)| self.facts().birth[value]);
        let mut address = self.base(access.memory);
        for (value, factor) in terms {
            let (start, further) = match self.counts.get(&value) {
                Some(&known) => known,
                None => (Some(self.as_index(value)), 0),
            };
            constant = constant.wrapping_add(further.wrapping_mul(factor));
            if let Some(start) = start {
                let scaled = self.b.ins().imul_imm_s(start, factor.wrapping_mul(bytes));
                address = self.b.ins().iadd(address, scaled);
            }
        }
        let constant = constant.wrapping_mul(bytes);
        Some(match i16::try_from(constant >> 12) {
            Ok(_) => (address, constant as i32),
            Err(_) => (self.b.ins().iadd_imm_s(address, constant), 0),
        })
    }

    /// The low 64 bits of an integer, read as signed.
    pub(super) fn as_index(&mut self, value: core::Value) -> ir::Value {
        let operand = self.operand(value);
        if operand.ty.width() >= 64 {
            return operand.limbs[0];
        }
        let extend = Expr::Cast(Cast::ExtS, value);
        translate(&mut self.b, &mut self.helpers, &extend, Type::INDEX, &[operand])[0]
    }

    /// The row-major number of the element.
    pub(super) fn flat_form(&self, access: &Access) -> Option<Linear> {
        let extents = self.plan.design.memories[access.memory].extents(access.subscripts.len());
        let mut dimensions = access.subscripts.iter().zip(extents);
        dimensions.try_fold(Default::default(), |rows, (&subscript, extent)| {
            self.ranges.is_below(subscript, extent).then_some(())?;
            self.facts().forms.get(subscript).plus(&rows, extent as i64)
        })
    }

    fn copies(&mut self, op: &Op, it: &For, span: Span, state: Vec<ir::Value>) -> Vec<ir::Value> {
        self.each_strip((op, it), span, state, |this, start, state| {
            let mut state = state.to_vec();
            for index in 0..span.width {
                this.count_at(it, span, start, index);
                this.define_all(&it.body.params[1..], &state);
                this.ops(&it.body.ops);
                state = this.get_all(&it.body.yields);
            }
            state
        })
    }

    /// The operations of a loop that is unrolled fully, if they are few enough.
    fn whole_size(&self, it: &For, known: &mut EntitySet<core::Value>) -> Option<u64> {
        known.insert(it.body.params[0]);
        let size = self.unrolled_size(&it.body, known)?.max(1);
        self.span(it)?.strips.checked_mul(size).filter(|&size| size <= WHOLE_OPS)
    }

    /// The operations of `block`, if each loop in it can be unrolled fully. `known` values will be constants.
    fn unrolled_size(&self, block: &Block, known: &mut EntitySet<core::Value>) -> Option<u64> {
        let size = |op: &Op| match &op.kind {
            OpKind::For(it) => self.whole_size(it, known),
            OpKind::If { then, otherwise, .. } => {
                Some(4 + self.unrolled_size(then, known)? + self.unrolled_size(otherwise, known)?)
            }
            OpKind::Expr(Expr::Const(_)) => Some(0),
            OpKind::Expr(expr)
                if matches!(self.unit.ty(op.results[0]), Type::Int(_))
                    && (expr.operands().into_iter())
                        .all(|it| known.contains(it) || self.ranges.constant(it).is_some()) =>
            {
                known.insert(op.results[0]);
                Some(0)
            }
            OpKind::Declare(_) => Some(8),
            _ if self.ranges.may_fault(op, &self.plan.design) => Some(6),
            _ => Some(op.results.first().map_or(1, |&it| self.unit.ty(it).words().pow(2) as u64)),
        };
        block.ops.iter().map(size).sum()
    }

    fn block_like(&mut self, limbs: &[ir::Value]) -> ir::Block {
        let block = self.b.create_block();
        for &limb in limbs {
            let ty = self.b.func.dfg.value_type(limb);
            self.b.append_block_param(block, ty);
        }
        block
    }
}

impl Span {
    /// The count that follows its last.
    fn end(self) -> i64 {
        self.first + self.step * (self.width * self.strips) as i64
    }
}
