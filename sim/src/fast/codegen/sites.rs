//! Leaving the function, and coming back.

use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData};

use super::Emitter;
use super::values::{TRUSTED, offset};
use crate::fast::frame::{Frame, Site, SiteKind};

impl Emitter<'_> {
    /// Adds a site that resumes at `block`, and returns its number.
    pub(super) fn site(&mut self, kind: SiteKind, block: ir::Block) -> usize {
        self.layout.sites.push(Site { position: self.position, kind });
        self.resumes.push(block);
        self.resumes.len() - 1
    }

    /// Goes on in a block that the dispatch can reach.
    pub(super) fn resume_at(&mut self, block: ir::Block) {
        self.b.switch_to_block(block);
        self.values.new_epoch();
    }

    /// Returns from the function, to the scheduler if `paused`.
    pub(super) fn leave(&mut self, site: usize, paused: bool) {
        let site = self.b.ins().iconst(I32, site as i64);
        self.b.ins().store(TRUSTED, site, self.frame, offset(Frame::SITE));
        let paused = self.b.ins().iconst(I8, i64::from(paused));
        self.b.ins().return_(&[paused]);
    }

    /// Stops here, and goes on when the unit is next run.
    pub(super) fn pause(&mut self, kind: SiteKind) {
        let (paused, resume) = (!matches!(kind, SiteKind::Ready), self.b.create_block());
        let site = self.site(kind, resume);
        self.leave(site, paused);
        self.resume_at(resume);
    }

    /// A fault never resumes, so it does not end the epoch.
    pub(super) fn fault_if(
        &mut self,
        condition: ir::Value,
        describe: impl FnOnce(&mut Self) -> SiteKind,
    ) {
        let (fault, fine) = (self.cold_block(), self.b.create_block());
        self.b.ins().brif(condition, fault, &[], fine, &[]);
        self.b.switch_to_block(fault);
        self.fault(describe);
        self.b.switch_to_block(fine);
    }

    pub(super) fn fault(&mut self, describe: impl FnOnce(&mut Self) -> SiteKind) {
        let kind = describe(self);
        let site = self.site(kind, self.resumes[0]);
        self.leave(site, true);
    }

    /// Leaves a word for each limb where the scheduler will look, and returns the first.
    pub(super) fn post(&mut self, limbs: &[ir::Value]) -> usize {
        if self.mailbox.1 < limbs.len() {
            self.mailbox = (self.allocate(limbs.len()), limbs.len());
        }
        self.store_words(limbs, self.frame, self.mailbox.0);
        self.mailbox.0
    }

    pub(super) fn cold_block(&mut self) -> ir::Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    pub(super) fn dispatch(&mut self) {
        let site = self.b.ins().load(I32, TRUSTED, self.frame, offset(Frame::SITE));
        let targets: Vec<ir::BlockCall> =
            self.resumes.iter().map(|&block| self.b.func.dfg.block_call(block, &[])).collect();
        let start = self.b.func.dfg.block_call(self.resumes[0], &[]);
        let table = self.b.create_jump_table(JumpTableData::new(start, &targets));
        self.b.ins().br_table(site, table);
    }
}
