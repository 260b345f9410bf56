//! Cuts a large cycle into pieces between which no register is live.
//!
//! The time that register allocation takes grows with the square of what is live at once. So a value that a
//! later piece needs is stored on the stack where it is defined, and loaded where it is used.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, ValueDef};

use super::CycleEmitter;
use crate::jit::{Registers, TRUSTED, offset};

/// A cycle that computes more signals than this is cut.
pub(super) const LARGE: usize = 3000;
/// The most actions of one group, in a cycle that is cut.
pub(super) const GROUP: usize = 32;
/// The values after which a piece ends.
const PIECE: usize = 400;

/// The piece that is being emitted.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// The number of its first value.
    first_value: usize,
    /// The frame, the time and its complement, as they were before the first piece.
    arguments: [ir::Value; 3],
    /// The room for spilled values, whose first word is its own address.
    stack: ir::StackSlot,
    /// That address, which each piece loads anew. Cranelift would hoist a computed one out of the loop over
    /// frames.
    base: ir::Value,
}

impl CycleEmitter<'_, '_> {
    pub(super) fn begin_pieces(&mut self) {
        let arguments = [self.frame, self.now, self.not_now];
        let stack = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
        let stack = self.b.create_sized_stack_slot(stack);
        let base = self.b.ins().stack_addr(I64, stack, 0);
        self.b.store_limbs(&[base], base, 0);
        self.spills.clear();
        self.piece = Some(Piece { first_value: 0, arguments, stack, base });
    }

    /// Ends the piece if it is full. The current block must dominate the rest of the cycle.
    pub(super) fn cut(&mut self) {
        let first_value = self.b.func.dfg.num_values();
        let Some(full) = self.piece.filter(|it| first_value >= it.first_value + PIECE) else {
            return;
        };
        let stack = self.b.ins().stack_addr(I64, full.stack, 0);
        self.piece = Some(Piece { first_value, base: self.b.load_word(stack, 0), ..full });
        [self.frame, self.now, self.not_now] = full.arguments.map(|it| self.within_piece(it));
    }

    pub(super) fn end_pieces(&mut self) {
        if let Some(Piece { arguments, .. }) = self.piece.take() {
            [self.frame, self.now, self.not_now] = arguments;
        }
    }

    /// `limb` itself, or a copy from the stack if an earlier piece has defined it.
    pub(super) fn within_piece(&mut self, limb: ir::Value) -> ir::Value {
        let is_earlier = |piece: &Piece| (limb.as_u32() as usize) < piece.first_value;
        let Some(Piece { stack, base, .. }) = self.piece.filter(is_earlier) else { return limb };
        let (function, word) = (&mut *self.b.func, 1 + self.spills.len());
        let word = *self.spills.entry(limb).or_insert_with(|| {
            function.sized_stack_slots[stack].size += 8;
            let definition = function.dfg.value_def(limb);
            let mut cursor = FuncCursor::new(function);
            match definition {
                ValueDef::Result(inst, _) => cursor.goto_after_inst(inst),
                _ => cursor.goto_first_insertion_point(definition.unwrap_block()),
            }
            let address = cursor.ins().stack_addr(I64, stack, 0);
            cursor.ins().store(TRUSTED, limb, address, offset(word));
            word
        });
        let ty = self.b.type_of(limb);
        self.b.ins().load(ty, TRUSTED, base, offset(word))
    }
}
