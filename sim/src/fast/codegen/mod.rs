//! Translates one unit into a Cranelift function that can stop and resume.
//!
//! The function starts with a jump on the frame's site. No register is live at a site where it
//! resumes: a value that is needed across one is stored in the frame where it is defined, and loaded
//! where it is used. With FIFOs this shallow a unit stops every token or two, so that costs no more
//! than saving and restoring would, and the code stays linear in size. Loops that cannot stop keep
//! everything in registers.

mod burst;
mod control;
mod demultiplex;
mod extension;
mod fuel;
mod guards;
mod memory;
mod sites;
mod stream;
mod strips;
mod turns;
mod values;
mod vector;

use std::cell::OnceCell;

use allo_sim_ir::analysis::{Range, Ranges};
use allo_sim_ir::{
    self as core, Bits, Expr, MemoryId, Op, OpKind, Position, Type, Unit, UnitId, eval,
};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, AbiParam, Function, InstBuilder};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;

use self::extension::Unmasked;
use self::guards::ReadyEnds;
use self::strips::{HOT_STEPS, LoopFacts};
use self::turns::Activity;
use self::values::Values;
use super::frame::{Frame, Layout, SiteKind};
use crate::jit::{Helpers, Jit, Limbs, Operand, translate};
use crate::network::{Fault, Pause};
use crate::plan::Plan;

struct UnitEmitter<'a> {
    b: FunctionBuilder<'a>,
    plan: &'a Plan,
    helpers: Helpers<'a>,
    id: UnitId,
    unit: &'a Unit,
    ranges: Ranges,
    /// The most steps of each counted loop, by its count.
    loop_steps: FxHashMap<core::Value, u128>,
    /// The analyses that hot loops need, made on first use.
    facts: OnceCell<LoopFacts>,
    /// The function's two arguments.
    frame: ir::Value,
    queue: ir::Value,
    layout: Layout,
    /// The block at which each site resumes.
    resumes: Vec<ir::Block>,
    values: Values,

    /// The first word and the size of the space for a pause's details.
    mailbox: (usize, usize),
    /// The source position of the operation being translated.
    position: Position,
    /// The most times that the enclosing loops can run that operation.
    heat: u128,
    /// Absent in a unit that does not probe.
    activity: Option<Activity>,
    /// True if a probe may have been made since the activity was last tested.
    has_probed: bool,
    /// The loops around the operation that test the activity.
    polling_loops: usize,
    /// The ends that a probe has found ready, and that have not moved since.
    ready: ReadyEnds,
    /// True inside a hot loop that cannot stop.
    is_tight: bool,
    /// True if the enclosing loop has paid for the steps of each loop with constant bounds in this block.
    is_prepaid: bool,
    /// The count of each enclosing loop that runs in strips: a register, if any, and what to add to it.
    counts: FxHashMap<core::Value, (Option<ir::Value>, i64)>,
    /// The unmasked word of a value, by the value's register and width.
    unmasked: FxHashMap<(ir::Value, u32), Unmasked>,
    /// The word that flags an access past a dimension, by its position, memory, number of subscripts and
    /// whether it writes. A position gets one warning, so the copies that unrolling makes share a flag.
    past_dimension: FxHashMap<(Position, MemoryId, usize, bool), usize>,
}

pub(super) fn translate_unit(jit: &mut Jit, plan: &Plan, id: UnitId) -> (Function, Layout) {
    let (mut function, config) = (Function::new(), jit.frontend_config());
    function.signature.returns.push(AbiParam::new(I32));
    let (mut b, helpers, [frame, queue]) = jit.begin(&mut function);
    b.ensure_inserted_block();
    let unit = &plan.design.units[id];
    let ranges = Ranges::of(unit);
    let mut emitter = UnitEmitter {
        frame,
        queue,
        helpers,
        b,
        plan,
        id,
        unit,
        loop_steps: fuel::loop_steps(unit, &ranges),
        ranges,
        layout: Layout { words: Frame::HEADER, ..Layout::default() },
        resumes: Vec::new(),
        values: Values::default(),

        mailbox: (0, 0),
        position: unit.position,
        facts: OnceCell::new(),
        heat: 1,
        activity: None,
        has_probed: false,
        polling_loops: 0,
        ready: ReadyEnds::new(),
        is_tight: false,
        is_prepaid: false,
        counts: FxHashMap::default(),
        unmasked: FxHashMap::default(),
        past_dimension: FxHashMap::default(),
    };
    emitter.body();
    let UnitEmitter { mut b, layout, values, .. } = emitter;
    b.seal_all_blocks();
    b.finalize(config);
    values.insert_stores(&mut function, frame);
    (function, layout)
}

impl UnitEmitter<'_> {
    fn body(&mut self) {
        let (dispatch, start) = (self.b.create_block(), self.b.create_block());
        self.track_activity();
        self.b.ins().jump(dispatch, &[]);
        self.site(SiteKind::Ready, start);
        self.resume_at(start);
        self.ops(&self.unit.body.ops);
        self.position = self.unit.position;
        let finished = self.site(SiteKind::Pause(Pause::Finished), start);
        self.leave(finished, true);
        self.b.switch_to_block(dispatch);
        self.dispatch();
    }

    fn ops(&mut self, ops: &[Op]) {
        let mut at = 0;
        while let Some(op) = ops.get(at) {
            if let Some(it) = self.demultiplexer(ops, at) {
                self.demultiplex(&it);
                at += it.ops.len();
            } else {
                self.op(op, &ops[..at]);
                at += 1;
            }
        }
    }

    /// `before` are operations that come just before `op`.
    fn op(&mut self, op: &Op, before: &[Op]) {
        self.position = op.origin.position;
        self.end_long_epoch();
        if matches!(op.kind, OpKind::For(_) | OpKind::While(_) | OpKind::Open(_) | OpKind::Run(_)) {
            self.ready.clear();
        }
        match &op.kind {
            OpKind::Expr(expr) => self.expr(expr, op),
            OpKind::Declare(memory) => self.declare(*memory),
            OpKind::Load(access) | OpKind::Store(access, _) => self.access(op, access),
            OpKind::Put { .. } | OpKind::Get { .. } | OpKind::Empty(_) | OpKind::Full(_) => {
                self.stream(op)
            }
            OpKind::If { condition, then, otherwise } => {
                let shown = self.shown_ready(*condition, before);
                self.branch(op, *condition, [then, otherwise], shown)
            }
            OpKind::For(it) => self.for_loop(op, it),
            OpKind::While(it) => self.while_loop(op, it),
            OpKind::Open(stream) => self.pause(SiteKind::Pause(Pause::Open(*stream))),
            OpKind::Run(children) => self.pause(SiteKind::Pause(Pause::Run(children.clone()))),
            OpKind::Print(print) => {
                let (ty, limbs) = (self.unit.ty(print.value), self.get(print.value));
                let at = self.post(&limbs);
                self.pause(SiteKind::Print { print: print.clone(), ty, at });
            }
            OpKind::Assert { condition, message } => {
                let holds = self.nonzero(*condition);
                let fails = self.b.ins().icmp_imm_u(ir::condcodes::IntCC::Equal, holds, 0);
                let fault = Box::new(Fault::Assertion(message.clone()));
                self.fault_if(fails, |_| SiteKind::Pause(Pause::Fault(fault)));
            }
            &OpKind::Check { failed, details, kind } => {
                let failed = self.nonzero(failed);
                self.fault_if(failed, |this| {
                    let details = this.get(details);
                    SiteKind::Check { kind, at: this.post(&details), words: details.len() }
                });
            }
        }
    }

    fn expr(&mut self, expr: &Expr, op: &Op) {
        let (result, ty) = (op.results[0], self.unit.ty(op.results[0]));
        if let Some(bits) = self.is_tight.then(|| self.folded(expr, ty)).flatten() {
            return self.values.define_constant(result, bits);
        }
        if let Some(divisor) = expr.divisor().filter(|&divisor| !self.ranges.is_nonzero(divisor)) {
            let nonzero = self.nonzero(divisor);
            let zero = self.b.ins().icmp_imm_u(ir::condcodes::IntCC::Equal, nonzero, 0);
            self.fault_if(zero, |_| SiteKind::Pause(Pause::Fault(Box::new(Fault::DivisionByZero))));
        }
        if let Expr::Const(bits) = expr {
            return self.values.define_constant(result, bits.clone());
        }
        if let Some(limb) =
            (self.heat >= HOT_STEPS).then(|| self.unmasked_expr(expr, result)).flatten()
        {
            return self.define(result, Limbs::from_elem(limb, 1));
        }
        let operands: Vec<Operand> =
            expr.operands().into_iter().map(|it| self.operand(it)).collect();
        let limbs = translate(&mut self.b, &mut self.helpers, expr, ty, &operands);
        self.define(result, limbs);
    }

    /// The constant that `expr` folds to, if any. An unrolled loop's count is constant, and so is much that
    /// follows from it.
    fn folded(&self, expr: &Expr, ty: Type) -> Option<Bits> {
        let operand =
            |value: core::Value| Some((self.values.constant(value)?, self.unit.ty(value)));
        let is_known = |&value: &core::Value| matches!(operand(value), Some((_, Type::Int(_))));
        (matches!(ty, Type::Int(_)) && expr.operands().iter().all(is_known)).then_some(())?;
        eval::evaluate(expr, ty, |value| operand(value).unwrap_or((&Bits::ZERO, ty))).ok()
    }

    fn operand(&mut self, value: core::Value) -> Operand {
        let (ty, constant) = (self.unit.ty(value), self.values.constant(value).cloned());
        let number = constant.as_ref().and_then(|bits| bits.to_i128(ty.width()));
        let exact = |range: Range| number.map_or(range, |it| Range { min: it, max: it });
        Operand { ty, limbs: self.get(value), range: self.ranges.get(value).map(exact), constant }
    }

    /// A value that is not zero if and only if the integer `value` is not.
    fn nonzero(&mut self, value: core::Value) -> ir::Value {
        let limbs = self.get(value);
        limbs[1..].iter().fold(limbs[0], |any, &limb| self.b.ins().bor(any, limb))
    }
}
