//! Keeps in a register a word of the frame that a loop stores and loads again.
//!
//! The stores stay, so the frame is always what it would have been. The loads move to the places where
//! the unit resumes. Only the unit itself changes its frame while it runs.

use std::collections::BTreeMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{
    Block, Function, Inst, InstBuilder, InstructionData, Opcode, Type, Value,
};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::variable::Variable;
use crate::fast::frame::Frame;
use crate::jit::TRUSTED;

/// The most loads at one place. With more, the function would have to save its caller's registers.
const MOST_RELOADS: usize = 3;

#[derive(Clone, Copy)]
struct FrameAccess {
    block: Block,
    inst: Inst,
    /// The value that is loaded or stored.
    value: Value,
    is_store: bool,
}

/// Returns how many words were forwarded.
pub(super) fn run(function: &mut Function) -> usize {
    let entry = function.layout.entry_block().expect("a function has an entry");
    let frame = function.dfg.block_params(entry)[0];
    let graph = ControlFlowGraph::with_function(function);
    let (mut reloads, mut forwarded) = (FxHashMap::<Block, usize>::default(), 0);
    // The fuel is in the header, and costs less in memory than a register would.
    let words =
        accesses(function, frame).unwrap_or_default().split_off(&(8 * Frame::HEADER as i32));
    for (offset, accesses) in words.into_iter().rev() {
        let ty = function.dfg.value_type(accesses[0].value);
        if accesses.iter().all(|it| function.dfg.value_type(it.value) == ty)
            && let Some(word) = Word::survey(&graph, accesses)
            && word.sources.iter().all(|it| reloads.get(it).copied().unwrap_or(0) < MOST_RELOADS)
        {
            word.sources.iter().for_each(|&it| *reloads.entry(it).or_default() += 1);
            word.forward(function, &graph, (frame, offset), ty);
            forwarded += 1;
        }
    }
    function.dfg.resolve_all_aliases();
    forwarded
}

/// The loads and stores of the frame, by offset and in block order. `None` if the frame is used in any
/// other way.
fn accesses(function: &Function, frame: Value) -> Option<BTreeMap<i32, Vec<FrameAccess>>> {
    let (dfg, mut all) = (&function.dfg, BTreeMap::<i32, Vec<FrameAccess>>::new());
    for block in function.layout.blocks() {
        for inst in function.layout.block_insts(block) {
            let (offset, value, is_store) = match dfg.insts[inst] {
                _ if dfg.inst_values(inst).all(|it| it != frame) => continue,
                InstructionData::Load { opcode: Opcode::Load, offset, .. } => {
                    (offset, dfg.first_result(inst), false)
                }
                InstructionData::Store {
                    opcode: Opcode::Store, args: [value, _], offset, ..
                } if value != frame => (offset, value, true),
                _ => return None,
            };
            let access = FrameAccess { block, inst, value, is_store };
            all.entry(offset.into()).or_default().push(access);
        }
    }
    Some(all)
}

struct Word {
    accesses: Vec<FrameAccess>,
    /// The blocks that can be entered after a store.
    after_store: EntitySet<Block>,
    /// The other blocks that lead into those and on to a load. Each must load the word.
    sources: Vec<Block>,
}

impl Word {
    /// Returns `None` unless the word is stored in a loop.
    fn survey(graph: &ControlFlowGraph, accesses: Vec<FrameAccess>) -> Option<Self> {
        let stores: Vec<Block> =
            accesses.iter().filter(|it| it.is_store).map(|it| it.block).collect();
        let (mut after_store, mut pending) = (EntitySet::new(), stores.clone());
        while let Some(block) = pending.pop() {
            pending.extend(graph.succ_iter(block).filter(|&it| after_store.insert(it)));
        }
        if stores.iter().all(|&it| !after_store.contains(it)) {
            return None;
        }
        let firsts = accesses.chunk_by(|a, b| a.block == b.block).map(|it| it[0]);
        pending.extend(
            firsts.filter(|it| !it.is_store && after_store.contains(it.block)).map(|it| it.block),
        );
        let (mut seen, mut sources) = (EntitySet::new(), Vec::new());
        seen.extend(stores);
        while let Some(block) = pending.pop() {
            for before in graph.pred_iter(block).map(|it| it.block).filter(|&it| seen.insert(it)) {
                if after_store.contains(before) {
                    pending.push(before);
                } else {
                    sources.push(before);
                }
            }
        }
        Some(Self { accesses, after_store, sources })
    }

    fn forward(
        &self,
        function: &mut Function,
        graph: &ControlFlowGraph,
        (frame, offset): (Value, i32),
        ty: Type,
    ) {
        let stores = self.accesses.iter().filter(|it| it.is_store);
        let mut at_end: FxHashMap<Block, Value> = stores.map(|it| (it.block, it.value)).collect();
        for &block in &self.sources {
            let mut cursor = FuncCursor::new(function).at_last_inst(block);
            at_end.insert(block, cursor.ins().load(ty, TRUSTED, frame, offset));
        }
        let mut variable = Variable::new(graph, ty, at_end);
        for accesses in self.accesses.chunk_by(|a, b| a.block == b.block) {
            // Cranelift forwards a store within its block.
            let loads = accesses.iter().take_while(|it| !it.is_store);
            for load in loads.filter(|it| self.after_store.contains(it.block)) {
                let value = variable.at_start(function, load.block);
                function.dfg.clear_results(load.inst);
                function.layout.remove_inst(load.inst);
                function.dfg.change_to_alias(load.value, value);
            }
        }
    }
}
