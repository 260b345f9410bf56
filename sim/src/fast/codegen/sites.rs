//! Leaving the function, and coming back.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use crate::fast::frame::{Frame, SiteKind, StopSite};
use crate::jit::{Registers, TRUSTED, offset};

impl UnitEmitter<'_> {
    /// Adds a site that resumes at `block`, and returns its number.
    pub(super) fn site(&mut self, kind: SiteKind, block: ir::Block) -> usize {
        self.layout.sites.push(StopSite { position: self.position, kind });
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
        let paused = self.b.ins().iconst(I32, i64::from(paused));
        self.b.ins().return_(&[paused]);
    }

    /// Pauses here for the scheduler, and goes on when the unit is next run.
    pub(super) fn pause(&mut self, kind: SiteKind) {
        self.keeping_activity(|this| {
            let resume = this.b.create_block();
            let site = this.site(kind, resume);
            this.leave(site, true);
            this.resume_at(resume);
        });
    }

    /// Faults if `condition` holds. A fault never resumes, so it does not end the epoch.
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
        self.b.store_words(limbs, self.frame, self.mailbox.0);
        self.mailbox.0
    }

    pub(super) fn cold_block(&mut self) -> ir::Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    /// Searches for the site with compares, which processors predict better than a jump through a table.
    /// The sites where units switch come first.
    pub(super) fn dispatch(&mut self) {
        let site = self.b.ins().load(I32, TRUSTED, self.frame, offset(Frame::SITE));
        let resumed = (1..self.resumes.len()).filter(|&it| self.resumes[it] != self.resumes[0]);
        let switches = |&it: &usize| {
            matches!(self.layout.sites[it].kind, SiteKind::Ready | SiteKind::Waiting(_))
        };
        let (switches, pauses): (Vec<usize>, Vec<usize>) = resumed.partition(switches);
        for sites in [switches, pauses] {
            let missed = self.cold_block();
            self.search(site, &sites, missed);
            self.b.switch_to_block(missed);
        }
        self.jump(self.resumes[0], &[]);
    }

    /// Resumes at the site `candidate` if that is `site`. Each resumption has a block of its own, for the
    /// loads that only it needs.
    ///
    /// Cranelift orders blocks by a search that takes the first side of a branch first, and lays that side
    /// out last. Here that leads it to the start before any resumption, so the body keeps its order. For
    /// the same reason, the likely side of a branch in the body is its second.
    fn resume_if(&mut self, site: ir::Value, candidate: usize) {
        let differs = self.b.ins().icmp_imm_u(IntCC::NotEqual, site, candidate as i64);
        let (landing, next) = (self.b.create_block(), self.b.create_block());
        self.b.ins().brif(differs, next, &[], landing, &[]);
        self.b.switch_to_block(landing);
        self.jump(self.resumes[candidate], &[]);
        self.b.switch_to_block(next);
    }

    fn search(&mut self, site: ir::Value, sites: &[usize], missed: ir::Block) {
        if sites.len() > 3 {
            let (low, high) = sites.split_at(sites.len() / 2);
            let is_low = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, site, high[0] as i64);
            let blocks = [self.b.create_block(), self.b.create_block()];
            self.b.ins().brif(is_low, blocks[0], &[], blocks[1], &[]);
            for (block, half) in blocks.into_iter().zip([low, high]) {
                self.b.switch_to_block(block);
                self.search(site, half, missed);
            }
            return;
        }
        sites.iter().for_each(|&candidate| self.resume_if(site, candidate));
        self.jump(missed, &[]);
    }
}
