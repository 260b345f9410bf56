//! Finds units whose code differs only in its integer constants, so that they are compiled once.
//!
//! A mapped kernel gives many such units: their numbers and their position in the grid are
//! constants. Those that differ within a group move into the frames. Comparing generated code, and
//! not the source, keeps this right whatever the code generator has proved about each unit.

use std::hash::BuildHasher;

use allo_sim_ir::UnitId;
use cranelift_codegen::ir::Opcode::{self, Iconst, Sdiv, Srem, Udiv, Urem};
use cranelift_codegen::ir::{Function, Inst, InstBuilder, InstructionData};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::frame::Frame;

#[derive(Default)]
pub(super) struct CodeGroups {
    pub(super) groups: Vec<CodeGroup>,
    by_hash: FxHashMap<(u64, usize), Vec<usize>>,
}

pub(super) struct CodeGroup {
    /// The members' code, with zeros for its constants until the group is finished.
    function: Function,
    constants: Vec<Inst>,
    /// The word of each frame at which the constants begin.
    first_word: usize,
    members: Vec<(UnitId, Vec<i64>)>,
}

impl CodeGroups {
    /// Adds a unit to the group with the same code. `first_word` is the first word of its frame that the
    /// code does not use.
    pub(super) fn add(&mut self, unit: UnitId, mut function: Function, first_word: usize) {
        let constants = movable_constants(&function);
        let values =
            constants.iter().map(|&inst| replace_constant(&mut function, inst, 0)).collect();
        let hash = FxBuildHasher.hash_one(&function.stencil);
        let candidates = self.by_hash.entry((hash, first_word)).or_default();
        let is_same = |&index: &usize| self.groups[index].function.stencil == function.stencil;
        let index = candidates.iter().copied().find(is_same).unwrap_or(self.groups.len());
        if index == self.groups.len() {
            candidates.push(index);
            self.groups.push(CodeGroup { function, constants, first_word, members: Vec::new() });
        }
        self.groups[index].members.push((unit, values));
    }
}

impl CodeGroup {
    /// The code for all members, and the words that each must have at the end of its frame.
    pub(super) fn finish(self) -> (Function, Vec<(UnitId, Vec<u64>)>) {
        let Self { mut function, constants, first_word, members } = self;
        let entry = function.layout.entry_block().expect("a function has an entry");
        let frame = function.dfg.block_params(entry)[0];
        let mut tables: Vec<(UnitId, Vec<u64>)> =
            members.iter().map(|member| (member.0, Vec::new())).collect();
        let mut words = FxHashMap::<Vec<i64>, usize>::default();
        for (index, inst) in constants.into_iter().enumerate() {
            let column: Vec<i64> = members.iter().map(|member| member.1[index]).collect();
            if column.iter().all(|&value| value == column[0]) {
                replace_constant(&mut function, inst, column[0]);
                continue;
            }
            let next = first_word + words.len();
            let word = *words.entry(column).or_insert_with_key(|column| {
                for ((_, table), &value) in tables.iter_mut().zip(column) {
                    table.push(value as u64);
                }
                next
            });
            let ty = function.dfg.ctrl_typevar(inst);
            function.replace(inst).load(ty, Frame::FIXED, frame, 8 * word as i32);
        }
        (function, tables)
    }
}

/// The constants that may move to the frame. Divisors stay where they are, because dividing by a constant
/// is many times faster.
fn movable_constants(function: &Function) -> Vec<Inst> {
    let (layout, dfg) = (&function.layout, &function.dfg);
    let insts = || layout.blocks().flat_map(|block| layout.block_insts(block));
    let is_one_of = |inst: &Inst, opcodes: &[Opcode]| opcodes.contains(&dfg.insts[*inst].opcode());
    let divisions = insts().filter(|inst| is_one_of(inst, &[Udiv, Sdiv, Urem, Srem]));
    let divisors: FxHashSet<Inst> =
        divisions.filter_map(|inst| dfg.value_def(dfg.inst_args(inst)[1]).inst()).collect();
    insts().filter(|inst| is_one_of(inst, &[Iconst]) && !divisors.contains(inst)).collect()
}

fn replace_constant(function: &mut Function, inst: Inst, value: i64) -> i64 {
    match &mut function.dfg.insts[inst] {
        InstructionData::UnaryImm { imm, .. } => std::mem::replace(imm, value.into()).bits(),
        _ => unreachable!("an `iconst` has one immediate"),
    }
}
