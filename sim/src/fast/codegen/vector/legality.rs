//! Decides whether the iterations of a loop may share registers, and how many.

use std::collections::BTreeMap;

use allo_sim_ir::{Access, Block, Cast, Expr, For, IntOp, MemoryId, Op, OpKind, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::{is_supported, vector_type};
use crate::fast::codegen::UnitEmitter;
use crate::fast::codegen::strips::Span;

/// The most operations on whole registers that a wider strip may have.
const STRIP_OPS: u64 = 160;

pub(in crate::fast::codegen) struct Lanes {
    /// The iterations in a strip: 4, 8 or 16.
    pub(in crate::fast::codegen) width: u64,
    /// How each carried value takes in what an iteration adds.
    pub(super) folds: Vec<IntOp>,
    /// How values differ between lanes. A value that is not here is the same in every lane.
    shapes: FxHashMap<Value, Shape>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// Each lane has this much more than the one before, wrapping.
    Spaced(i64),
    Varying,
}

struct LegalityCheck<'j, 'a> {
    emitter: &'j UnitEmitter<'a>,
    lanes: Lanes,
    accesses: BTreeMap<MemoryId, Vec<&'j Access>>,
    written: FxHashSet<MemoryId>,
    /// Operations on vectors, and whether any has 64-bit lanes.
    size: u64,
    has_words: bool,
}

const UNIFORM: Shape = Shape::Spaced(0);

impl Lanes {
    pub(in crate::fast::codegen) fn of(
        emitter: &UnitEmitter<'_>,
        op: &Op,
        it: &For,
        all: Span,
    ) -> Option<Self> {
        // A pause has nowhere to keep partial sums.
        (all.step == 1 && all.strips >= 4 && (it.initial.is_empty() || emitter.is_short(op)))
            .then_some(())?;
        let count = it.body.params[0];
        let shapes = FxHashMap::from_iter([(count, Shape::Spaced(1))]);
        let mut check = LegalityCheck {
            emitter,
            lanes: Lanes { width: 4, folds: folds(it, emitter)?, shapes },
            accesses: BTreeMap::new(),
            written: FxHashSet::default(),
            size: 0,
            has_words: false,
        };
        check.vary(&it.body.params[1..])?;
        check.block(&it.body, false)?;
        (check.size > 0 && check.is_independent(count)).then_some(())?;
        let registers = |width: u64| width / if check.has_words { 2 } else { 4 };
        let suits = |&width: &u64| {
            width <= all.strips
                && all.strips % width < 4
                && registers(width) <= 4
                && registers(width) * check.size <= STRIP_OPS
        };
        Some(Lanes { width: [16, 8].into_iter().find(suits).unwrap_or(4), ..check.lanes })
    }

    pub(super) fn shape(&self, value: Value) -> Shape {
        self.shapes.get(&value).copied().unwrap_or(UNIFORM)
    }
}

impl<'j> LegalityCheck<'j, '_> {
    fn block(&mut self, block: &'j Block, in_branch: bool) -> Option<()> {
        let emitter = self.emitter;
        for op in &block.ops {
            (!emitter.ranges.may_fault(op, &emitter.plan.design)).then_some(())?;
            match &op.kind {
                OpKind::Expr(expr) => self.expr(expr, op.results[0])?,
                OpKind::Load(access) => match self.stride(access)? {
                    0 => {}
                    1 => self.vary(&op.results)?,
                    _ => return None,
                },
                OpKind::Store(access, value) => {
                    (self.stride(access)? == 1).then_some(())?;
                    self.written.insert(access.memory);
                    self.hold(*value)?;
                }
                OpKind::If { then, otherwise, .. } => {
                    self.block(then, true)?;
                    self.block(otherwise, true)?;
                    self.vary(&op.results)?;
                }
                OpKind::For(it) if !in_branch => {
                    emitter.span(it)?;
                    self.vary(&it.body.params[1..])?;
                    self.block(&it.body, false)?;
                    self.vary(&op.results)?;
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn expr(&mut self, expr: &Expr, result: Value) -> Option<()> {
        let (emitter, operands) = (self.emitter, expr.operands());
        if operands.iter().all(|&it| self.lanes.shape(it) == UNIFORM) {
            return Some(());
        }
        if let Some(stride) = self.spacing(expr, result) {
            self.lanes.shapes.insert(result, Shape::Spaced(stride));
            return Some(());
        }
        let (from, to) = (emitter.unit.ty(operands[operands.len() - 1]), emitter.unit.ty(result));
        if let Expr::Int(IntOp::Shl | IntOp::ShrS | IntOp::ShrU, _, amount) = *expr {
            let is_within = emitter.ranges.is_below(amount, to.width() as usize);
            (is_within && self.lanes.shape(amount) == UNIFORM).then_some(())?;
        }
        (is_supported(expr, from, to) && vector_type(from).is_some()).then_some(())?;
        self.has_words |= from.width() > 32;
        self.vary(&[result])
    }

    /// The stride of a result that is evenly spaced. Its bits above 64 are not spoken of.
    fn spacing(&self, expr: &Expr, result: Value) -> Option<i64> {
        let stride = |value: Value| match self.lanes.shape(value) {
            Shape::Spaced(stride) => Some(stride),
            Shape::Varying => None,
        };
        let constant = |value: Value| self.emitter.ranges.constant(value);
        let spaced = match *expr {
            Expr::Int(IntOp::Add, a, b) => stride(a)?.wrapping_add(stride(b)?),
            Expr::Int(IntOp::Sub, a, b) => stride(a)?.wrapping_sub(stride(b)?),
            Expr::Int(IntOp::Mul, a, b) => match constant(a) {
                Some(factor) => stride(b)?.wrapping_mul(factor as i64),
                None => stride(a)?.wrapping_mul(constant(b)? as i64),
            },
            Expr::Int(IntOp::Shl, a, b) => {
                stride(a)? << constant(b).filter(|amount| (0..63).contains(amount))?
            }
            Expr::Cast(Cast::Trunc, a) => stride(a)?,
            // An extension keeps the spacing only of what has not wrapped.
            Expr::Cast(Cast::ExtS | Cast::ExtU, _) => {
                let form = self.emitter.facts().forms.get(result);
                (form.coefficient(result) == 0).then_some(())?;
                self.sum_of_strides(&form.terms)?
            }
            _ => return None,
        };
        // Zero would call a wide value uniform, whose upper words may not be.
        Some(spaced).filter(|&it| it != 0)
    }

    /// A term that is spaced must be a whole index, since a narrower one may wrap between lanes.
    fn sum_of_strides(&self, terms: &[(Value, i64)]) -> Option<i64> {
        terms.iter().try_fold(0i64, |sum, &(value, factor)| match self.lanes.shape(value) {
            Shape::Spaced(stride) if stride == 0 || self.emitter.unit.ty(value).width() >= 64 => {
                Some(sum.wrapping_add(stride.wrapping_mul(factor)))
            }
            _ => None,
        })
    }

    /// The elements between those of neighbouring lanes.
    fn stride(&mut self, access: &'j Access) -> Option<i64> {
        self.accesses.entry(access.memory).or_default().push(access);
        self.sum_of_strides(&self.emitter.flat_form(access)?.terms)
    }

    fn vary(&mut self, values: &[Value]) -> Option<()> {
        for &value in values {
            self.hold(value)?;
            self.lanes.shapes.insert(value, Shape::Varying);
        }
        Some(())
    }

    /// Notes that `value` goes into vectors.
    fn hold(&mut self, value: Value) -> Option<()> {
        let ty = self.emitter.unit.ty(value);
        self.size += 1;
        self.has_words |= ty.width() > 32;
        vector_type(ty).map(|_| ())
    }

    /// Whether each array that is written has a dimension in which an iteration keeps to one subscript,
    /// which is its own.
    fn is_independent(&self, count: Value) -> bool {
        let facts = self.emitter.facts();
        self.written.iter().map(|memory| &self.accesses[memory]).all(|accesses| {
            let first = &accesses[0].subscripts;
            (0..first.len()).any(|dimension| {
                let form = facts.forms.get(first[dimension]);
                let is_same = |it: &&Access| {
                    it.subscripts.len() == first.len()
                        && facts.forms.get(it.subscripts[dimension]) == form
                };
                form.coefficient(count) == 1
                    && form.terms.iter().all(|term| facts.birth[term.0] <= facts.birth[count])
                    && accesses.iter().all(is_same)
            })
        })
    }
}

/// The reduction of each carried value. `None` unless each is only ever combined with something else, in an
/// order that does not matter.
fn folds(it: &For, emitter: &UnitEmitter<'_>) -> Option<Vec<IntOp>> {
    let mut uses = FxHashMap::<Value, usize>::default();
    let mut count =
        |values: &[Value]| values.iter().for_each(|&it| *uses.entry(it).or_default() += 1);
    count(&it.body.yields);
    it.body.walk(&mut |op| {
        count(&op.operands());
        op.blocks().into_iter().for_each(|block| count(&block.yields));
    });
    let fold = |(&old, &new): (&Value, &Value)| {
        use IntOp::{Add, And, MaxS, MaxU, MinS, MinU, Or, Xor};
        let definition = it.body.ops.iter().find(|op| op.results[..] == [new])?;
        let OpKind::Expr(Expr::Int(op, a, b)) = definition.kind else { return None };
        let is_fold = matches!(op, Add | And | Or | Xor | MinS | MinU | MaxS | MaxU)
            && [a, b].contains(&old)
            && [old, new].map(|it| uses[&it]) == [1, 1]
            && matches!(emitter.unit.ty(new), Type::Int(..=64));
        is_fold.then_some(op)
    };
    it.body.params[1..].iter().zip(&it.body.yields).map(fold).collect()
}
