//! Loads, stores and their bounds checks.

use allo_sim_ir::{Access, MemoryId, Op, OpKind};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};

use super::UnitEmitter;
use crate::fast::frame::{Frame, SiteKind, Subscripts};
use crate::fast::memory_words;
use crate::jit::{Registers, TRUSTED, offset, runtime};
use crate::network::Pause;

/// The most words that are copied or cleared without a call.
const INLINE_WORDS: usize = 16;

/// Past this many memories, only a tight loop keeps an address in a register. Register allocation takes time
/// in the square of what is live at once.
const KEPT_BASES: usize = 64;

impl UnitEmitter<'_> {
    pub(super) fn declare(&mut self, memory: MemoryId) {
        self.clear(memory);
        self.tick_if_bulky(memory);
    }

    pub(super) fn access(&mut self, op: &Op, access: &Access) {
        let (memory, write) = (access.memory, op.writes().is_some());
        let ty = self.plan.design.memories[memory].ty;
        let (address, element) = match self.is_tight.then(|| self.linear_address(access)).flatten()
        {
            Some((address, offset)) => (self.b.ins().iadd_imm_s(address, i64::from(offset)), None),
            None => {
                let (element, base) = (self.element(access, write), self.base(memory));
                let bytes = self.b.ins().imul_imm_u(element, ty.bytes() as i64);
                (self.b.ins().iadd(base, bytes), Some(element))
            }
        };
        if let OpKind::Store(_, value) = op.kind {
            let limbs = self.get(value);
            self.b.store_element(&limbs, ty, address);
        } else {
            let limbs = self.b.load_element(ty, address);
            self.define(op.results[0], limbs);
        }
        if let Some(element) = element.filter(|_| self.plan.watched.contains(memory)) {
            let at = self.post(&[element]);
            self.pause(SiteKind::Access { memory, write, at });
        }
    }

    pub(super) fn base(&mut self, memory: MemoryId) -> ir::Value {
        let word = self.layout.memories.get(&memory).copied().unwrap_or_else(|| self.allocate(1));
        self.layout.memories.insert(memory, word);
        let is_kept = self.is_tight || self.layout.memories.len() <= KEPT_BASES;
        self.b.ins().load(
            I64,
            if is_kept { Frame::FIXED } else { TRUSTED },
            self.frame,
            offset(word),
        )
    }

    pub(super) fn clear(&mut self, memory: MemoryId) {
        let (base, zero, words) = (self.base(memory), self.b.word(0), self.words_of(memory));
        if words <= INLINE_WORDS {
            self.b.store_limbs(&vec![zero; words], base, 0);
        } else {
            self.helpers.call(&mut self.b, runtime::clear, [base, zero], words);
        }
    }

    pub(super) fn copy(&mut self, to: ir::Value, from: ir::Value, words: usize) {
        if words > INLINE_WORDS {
            return self.helpers.call(&mut self.b, runtime::copy, [to, from], words);
        }
        for index in 0..words {
            let word = self.b.load_word(from, index);
            self.b.store_limbs(&[word], to, index);
        }
    }

    pub(super) fn is_bulky(&self, memory: MemoryId) -> bool {
        self.words_of(memory) > Pause::BULK_WORDS
    }

    pub(super) fn tick_if_bulky(&mut self, memory: MemoryId) {
        if self.is_bulky(memory) {
            self.pause(SiteKind::Pause(Pause::Tick));
        }
    }

    fn words_of(&self, memory: MemoryId) -> usize {
        memory_words(&self.plan.design.memories[memory])
    }

    fn is_at_least(&mut self, index: ir::Value, bound: usize) -> ir::Value {
        self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, index, bound as i64)
    }

    /// The row-major number of the element. Control goes on only if it is inside the array.
    fn element(&mut self, access: &Access, write: bool) -> ir::Value {
        let extents = self.plan.design.memories[access.memory].extents(access.subscripts.len());
        let subscripts = self.get_all(&access.subscripts);
        let mut element = self.b.word(0);
        for (&subscript, &extent) in subscripts.iter().zip(&extents) {
            let rows = self.b.ins().imul_imm_u(element, extent as i64);
            element = self.b.ins().iadd(rows, subscript);
        }
        let doubtful = (0..extents.len())
            .filter(|&at| !self.ranges.is_below(access.subscripts[at], extents[at]));
        let doubtful: Vec<usize> = doubtful.collect();
        if doubtful.is_empty() {
            return element;
        }
        let past = self.cold_block();
        for at in doubtful {
            let is_past = self.is_at_least(subscripts[at], extents[at]);
            let next = self.b.create_block();
            self.b.ins().brif(is_past, past, &[], next, &[]);
            self.b.switch_to_block(next);
        }
        let join = self.b.create_block();
        self.jump(join, &[]);

        self.b.switch_to_block(past);
        let details =
            |at: usize| Subscripts { memory: access.memory, write, count: subscripts.len(), at };
        let bounds = |this: &mut Self| SiteKind::Bounds(details(this.post(&subscripts)));
        if subscripts.len() == 1 || !self.plan.allows_past_dimension(access.memory) {
            self.fault(bounds);
        } else {
            let outside = self.is_at_least(element, extents.iter().product());
            self.fault_if(outside, bounds);
            let key = (self.position, access.memory, subscripts.len(), write);
            let flag = self.past_dimension.get(&key).copied().unwrap_or_else(|| {
                let flag = self.allocate(1 + subscripts.len());
                self.layout.past_dimension.push((self.position, details(flag + 1)));
                flag
            });
            self.past_dimension.insert(key, flag);
            self.b.set_cold_block(self.b.current_block().unwrap_or(past));
            let (seen, first) = (self.b.load_word(self.frame, flag), self.cold_block());
            self.b.ins().brif(seen, join, &[], first, &[]);
            self.b.switch_to_block(first);
            let one = self.b.word(1);
            self.b.store_limbs(&[&[one], &subscripts[..]].concat(), self.frame, flag);
            self.jump(join, &[]);
        }
        self.b.switch_to_block(join);
        element
    }
}
