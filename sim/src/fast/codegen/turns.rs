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
pub(super) struct Activity {
    /// It has the bits [`MISSED`] and [`MOVED`].
    variable: Variable,
    /// The word of the frame that keeps it during a pause.
    word: usize,
}

/// The bit for a probe that found its stream not ready. It is what `empty` or `full` then gives.
pub(super) const MISSED: i64 = 1;
/// The bit for a token that was put or got.
pub(super) const MOVED: i64 = 2;

impl UnitEmitter<'_> {
    /// Call this in the entry block, which every resumption goes through.
    pub(super) fn track_activity(&mut self) {
        if self.plan.netlist.units[self.id].probes {
            self.activity =
                Some(Activity { variable: self.b.declare_var(I32), word: self.allocate(1) });
            self.clear_activity();
        }
    }

    /// Adds `bits` to the activity.
    pub(super) fn note(&mut self, bits: ir::Value) {
        let Some(Activity { variable, .. }) = self.activity else { return };
        let before = self.b.use_var(variable);
        let after = self.b.ins().bor(before, bits);
        self.b.def_var(variable, after);
    }

    pub(super) fn note_always(&mut self, bit: i64) {
        if self.activity.is_some() {
            let bit = self.b.ins().iconst(I32, bit);
            self.note(bit);
        }
    }

    /// Whether the activity is tested where `op`, a loop, begins and goes round. Every `while` clears it, so
    /// that it is no part of the state at its back edge.
    pub(super) fn tests_activity(&self, op: &Op) -> bool {
        self.activity.is_some()
            && (matches!(op.kind, OpKind::While(_)) || op.inner_ops().any(Op::is_probe))
    }

    pub(super) fn give_way_if_idle(&mut self) {
        let Some(Activity { variable, .. }) = self.activity else { return };
        if std::mem::take(&mut self.has_probed) {
            let (activity, idle, go_on) =
                (self.b.use_var(variable), self.b.create_block(), self.b.create_block());
            let is_idle = self.b.ins().icmp_imm_u(IntCC::Equal, activity, MISSED);
            self.b.ins().brif(is_idle, idle, &[], go_on, &[]);
            self.b.switch_to_block(idle);
            self.give_way(go_on);
            self.resume_at(go_on);
        }
        self.clear_activity();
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

    pub(super) fn clear_activity(&mut self) {
        if let Some(Activity { variable, .. }) = self.activity {
            let none = self.b.ins().iconst(I32, 0);
            self.b.def_var(variable, none);
        }
    }

    /// Keeps the activity through `pause`, since no pause may change the order of turns.
    pub(super) fn keeping_activity(&mut self, pause: impl FnOnce(&mut Self)) {
        let Some(Activity { variable, word }) = self.activity else { return pause(self) };
        let activity = self.b.use_var(variable);
        self.b.ins().store(TRUSTED, activity, self.frame, offset(word));
        pause(self);
        let activity = self.b.ins().load(I32, TRUSTED, self.frame, offset(word));
        self.b.def_var(variable, activity);
    }
}
