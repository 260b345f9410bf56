//! Ends the turn of a unit that only polls.
//!
//! A unit gives way once it has found a stream not ready and has moved no token. That is tested where a loop
//! that probes begins or goes round, so one turn can scan many streams, and a probe is no place to resume.

use allo_sim_ir::{Op, OpKind};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_frontend::Variable;

use super::UnitEmitter;
use crate::fast::frame::SiteKind;
use crate::jit::{TRUSTED, offset};
use crate::network::Pause;

/// What a unit has done since the last test, or since it last waited.
#[derive(Clone, Copy)]
pub(super) struct Deeds {
    /// It has a bit for each [`Deed`].
    variable: Variable,
    /// The word of the frame that keeps it during a pause.
    word: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Deed {
    Missed = 1,
    Moved = 2,
}

impl UnitEmitter<'_> {
    /// Call this in the entry block, which every resumption goes through.
    pub(super) fn track_deeds(&mut self) {
        if self.plan.netlist.units[self.id].probes {
            self.deeds = Some(Deeds { variable: self.b.declare_var(I32), word: self.allocate(1) });
            self.clear_deeds();
        }
    }

    /// Notes a deed, or with a `condition` of 0 or 1 notes it if that is set.
    pub(super) fn note(&mut self, deed: Deed, condition: Option<ir::Value>) {
        let Some(Deeds { variable, .. }) = self.deeds else { return };
        let bit = match condition {
            Some(condition) => self.b.ins().imul_imm_u(condition, deed as i64),
            None => self.b.ins().iconst(I32, deed as i64),
        };
        let before = self.b.use_var(variable);
        let after = self.b.ins().bor(before, bit);
        self.b.def_var(variable, after);
    }

    /// Whether the deeds are tested where `op`, a loop, begins and goes round. Every `while` clears them, so
    /// that they are no part of the state at its back edge.
    pub(super) fn tests_deeds(&self, op: &Op) -> bool {
        self.deeds.is_some()
            && (matches!(op.kind, OpKind::While(_)) || op.inner_ops().any(Op::is_probe))
    }

    pub(super) fn give_way_if_idle(&mut self) {
        let Some(Deeds { variable, .. }) = self.deeds else { return };
        if std::mem::take(&mut self.has_probed) {
            let (deeds, idle, go_on) =
                (self.b.use_var(variable), self.b.create_block(), self.b.create_block());
            let is_idle = self.b.ins().icmp_imm_u(IntCC::Equal, deeds, Deed::Missed as i64);
            self.b.ins().brif(is_idle, idle, &[], go_on, &[]);
            self.b.switch_to_block(idle);
            self.give_way(go_on);
            self.resume_at(go_on);
        }
        self.clear_deeds();
    }

    /// Goes to the back of the queue, and resumes at `block`.
    fn give_way(&mut self, block: ir::Block) {
        if !self.plan.observed {
            let me = self.own_task();
            self.enqueue(me);
        }
        let kind = if self.plan.observed { SiteKind::Pause(Pause::Idle) } else { SiteKind::Ready };
        let site = self.site(kind, block);
        self.leave(site, self.plan.observed);
    }

    pub(super) fn clear_deeds(&mut self) {
        if let Some(Deeds { variable, .. }) = self.deeds {
            let none = self.b.ins().iconst(I32, 0);
            self.b.def_var(variable, none);
        }
    }

    /// Keeps the deeds through `pause`, since no pause may change the order of turns.
    pub(super) fn keeping_deeds(&mut self, pause: impl FnOnce(&mut Self)) {
        let Some(Deeds { variable, word }) = self.deeds else { return pause(self) };
        let deeds = self.b.use_var(variable);
        self.b.ins().store(TRUSTED, deeds, self.frame, offset(word));
        pause(self);
        let deeds = self.b.ins().load(I32, TRUSTED, self.frame, offset(word));
        self.b.def_var(variable, deeds);
    }
}
