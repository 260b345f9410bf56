//! Puts one variable with several definitions into SSA form, on demand.
//!
//! This is the method of Braun and others, "Simple and Efficient Construction of Static Single Assignment
//! Form" (2013). Cranelift removes the parameters that turn out to have only one value.

use cranelift_codegen::flowgraph::{BlockPredecessor, ControlFlowGraph};
use cranelift_codegen::ir::{Block, Function, Type, Value};
use rustc_hash::FxHashMap;

pub(super) struct Variable<'a> {
    graph: &'a ControlFlowGraph,
    ty: Type,
    /// The variable's value at the end of each block that defines it.
    at_end: FxHashMap<Block, Value>,
    parameters: FxHashMap<Block, Value>,
}

impl<'a> Variable<'a> {
    /// `graph` has no unreachable block, and every path to a block that is asked about has a definition.
    pub(super) fn new(
        graph: &'a ControlFlowGraph,
        ty: Type,
        at_end: FxHashMap<Block, Value>,
    ) -> Self {
        Self { graph, ty, at_end, parameters: FxHashMap::default() }
    }

    pub(super) fn at_start(&mut self, function: &mut Function, block: Block) -> Value {
        let mut unfed = Vec::new();
        let value = self.look_back(function, block, &mut unfed);
        while let Some(join) = unfed.pop() {
            for BlockPredecessor { block, inst } in self.graph.pred_iter(join) {
                let defined = self.at_end.get(&block).copied();
                let value = defined.unwrap_or_else(|| self.look_back(function, block, &mut unfed));
                let dfg = &mut function.stencil.dfg;
                let branch = &mut dfg.insts[inst];
                for call in
                    branch.branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)
                {
                    if call.block(&dfg.value_lists) == join {
                        call.append_argument(value, &mut dfg.value_lists);
                    }
                }
            }
        }
        value
    }

    /// Goes back to a definition, or to a join. One that gets a parameter is added to `unfed`.
    fn look_back(
        &mut self,
        function: &mut Function,
        mut block: Block,
        unfed: &mut Vec<Block>,
    ) -> Value {
        loop {
            let mut predecessors = self.graph.pred_iter(block);
            let first =
                predecessors.next().expect("a definition comes before the function's entry");
            if predecessors.next().is_some() {
                return *self.parameters.entry(block).or_insert_with(|| {
                    unfed.push(block);
                    function.dfg.append_block_param(block, self.ty)
                });
            }
            if let Some(&value) = self.at_end.get(&first.block) {
                return value;
            }
            block = first.block;
        }
    }
}
