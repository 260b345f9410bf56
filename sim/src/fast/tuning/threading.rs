//! Jump threading: where a jump's constant arguments decide a branch soon after, the path there is copied
//! for that jump alone, without the branch.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    Block, BlockArg, Function, Inst, InstBuilder, InstructionData, Opcode, Value,
};
use cranelift_codegen::traversals::Dfs;
use rustc_hash::{FxHashMap, FxHashSet};

use super::variable::Variable;

/// The most instructions of a path that do not fold to constants.
const MOST_COPIED: usize = 16;

/// The most instructions to visit in all. Each threaded jump takes a pass over the function.
const MOST_VISITS: usize = 50_000;

/// The blocks from a jump to the branch that it decides.
struct Path {
    blocks: Vec<Block>,
    /// The index of the destination that the branch takes.
    side: usize,
}

#[derive(Default)]
struct Constants(FxHashMap<Value, u64>);

/// Returns how many jumps were threaded.
pub(super) fn run(function: &mut Function) -> usize {
    let mut threaded = 0;
    remove_unreachable(function);
    for block in function.layout.blocks().collect::<Vec<_>>() {
        if threaded * function.dfg.num_insts() < MOST_VISITS
            && let Some(jump) = function.layout.last_inst(block)
            && let Some(path) = find_path(function, block, jump)
        {
            let copies = copy(function, jump, &path);
            remove_unreachable(function);
            reconcile(function, &copies);
            threaded += 1;
        }
    }
    threaded
}

/// Finds the path from `jump` to a branch that it decides. The path passes an undecided branch only if one
/// side of that is cold.
fn find_path(function: &Function, from: Block, jump: Inst) -> Option<Path> {
    let (dfg, layout) = (&function.dfg, &function.layout);
    let InstructionData::Jump { destination: mut call, .. } = dfg.insts[jump] else { return None };
    let (mut constants, mut blocks, mut copied) = (Constants::default(), Vec::new(), 0);
    loop {
        let block = call.block(&dfg.value_lists);
        if block == from || blocks.contains(&block) {
            return None;
        }
        blocks.push(block);
        let passed = dfg.block_params(block).iter().zip(call.args(&dfg.value_lists));
        let known =
            passed.filter_map(|(&to, it)| Some((to, constants.get(function, it.as_value()?)?)));
        constants.0.extend(known.collect::<Vec<_>>());
        if constants.0.is_empty() {
            return None;
        }
        for inst in layout.block_insts(block) {
            match constants.evaluate(function, inst) {
                Some(number) => _ = constants.0.insert(dfg.first_result(inst), number),
                None => copied += 1,
            }
        }
        call = match dfg.insts[layout.last_inst(block)?] {
            _ if copied > MOST_COPIED => return None,
            InstructionData::Jump { destination, .. } => destination,
            InstructionData::Brif { arg, blocks: sides, .. } => {
                if let Some(condition) = constants.get(function, arg) {
                    return Some(Path { blocks, side: usize::from(condition == 0) });
                }
                match sides.map(|it| layout.is_cold(it.block(&dfg.value_lists))) {
                    [true, false] => sides[1],
                    [false, true] => sides[0],
                    _ => return None,
                }
            }
            _ => return None,
        };
    }
}

/// Redirects `jump` along a copy of `path`. Returns the two definitions of each value of the path.
fn copy(function: &mut Function, jump: Inst, path: &Path) -> FxHashMap<Value, [(Block, Value); 2]> {
    let (mut copies, mut last) = (FxHashMap::default(), jump);
    for &block in &path.blocks {
        let (twin, mut renamed) = (function.dfg.make_block(), FxHashMap::default());
        function.layout.append_block(twin);
        function.rewrite_branch_destination(last, block, twin);
        for param in function.dfg.block_params(block).to_vec() {
            let ty = function.dfg.value_type(param);
            renamed.insert(param, function.dfg.append_block_param(twin, ty));
        }
        for inst in function.layout.block_insts(block).collect::<Vec<_>>() {
            last = function.dfg.clone_inst(inst);
            function.layout.append_inst(last, twin);
            let dfg = &mut function.dfg;
            dfg.map_inst_values(last, |it| renamed.get(&it).copied().unwrap_or(it));
            let results = dfg.inst_results(inst).iter().zip(dfg.inst_results(last));
            renamed.extend(results.map(|(&old, &new)| (old, new)));
        }
        copies.extend(renamed.into_iter().map(|(old, new)| (old, [(block, old), (twin, new)])));
    }
    let dfg = &function.dfg;
    let taken =
        dfg.insts[last].branch_destination(&dfg.jump_tables, &dfg.exception_tables)[path.side];
    let arguments: Vec<BlockArg> = taken.args(&dfg.value_lists).collect();
    let target = taken.block(&dfg.value_lists);
    let mut cursor = FuncCursor::new(function).at_inst(last);
    cursor.remove_inst();
    cursor.ins().jump(target, &arguments);
    copies
}

/// Gives each use of a value that was copied the definition that reaches it.
fn reconcile(function: &mut Function, copies: &FxHashMap<Value, [(Block, Value); 2]>) {
    let mut uses = Vec::new();
    for block in function.layout.blocks() {
        let is_foreign =
            |it: &Value| copies.get(it).is_some_and(|[(defined_in, _), _]| *defined_in != block);
        for inst in function.layout.block_insts(block) {
            uses.extend(
                function.dfg.inst_values(inst).filter(is_foreign).map(|it| (it, block, inst)),
            );
        }
    }
    uses.sort_unstable();
    uses.dedup();
    let graph = ControlFlowGraph::with_function(function);
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let old = uses[0].0;
        let ty = function.dfg.value_type(old);
        let mut variable = Variable::new(&graph, ty, copies[&old].into_iter().collect());
        for &(_, block, inst) in uses {
            let new = variable.at_start(function, block);
            function.dfg.map_inst_values(inst, |it| if it == old { new } else { it });
        }
    }
}

fn remove_unreachable(function: &mut Function) {
    let reached: FxHashSet<Block> = Dfs::new().pre_order_iter(function).collect();
    for block in function.layout.blocks().filter(|it| !reached.contains(it)).collect::<Vec<_>>() {
        while let Some(inst) = function.layout.first_inst(block) {
            function.layout.remove_inst(inst);
        }
        function.layout.remove_block(block);
    }
}

impl Constants {
    /// The constant that `value` is known to be, zero-extended.
    fn get(&self, function: &Function, value: Value) -> Option<u64> {
        self.0
            .get(&value)
            .copied()
            .or_else(|| literal(function, function.dfg.value_def(value).inst()?))
    }

    /// Folds `inst`, if it is of a kind that the test of a probe's answer is made of.
    fn evaluate(&self, function: &Function, inst: Inst) -> Option<u64> {
        let (data, arguments) = (&function.dfg.insts[inst], function.dfg.inst_args(inst));
        let operand = |index: usize| self.get(function, arguments[index]);
        Some(match (data.opcode(), data.cond_code()) {
            (Opcode::Uextend, _) => operand(0)?,
            (Opcode::Band, _) => operand(0)? & operand(1)?,
            (Opcode::Bor, _) => operand(0)? | operand(1)?,
            (Opcode::Bxor, _) => operand(0)? ^ operand(1)?,
            (Opcode::Icmp, Some(IntCC::Equal)) => u64::from(operand(0)? == operand(1)?),
            (Opcode::Icmp, Some(IntCC::NotEqual)) => u64::from(operand(0)? != operand(1)?),
            _ => literal(function, inst)?,
        })
    }
}

fn literal(function: &Function, inst: Inst) -> Option<u64> {
    let InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } = function.dfg.insts[inst] else {
        return None;
    };
    Some(imm.bits() as u64 & u64::MAX >> (64 - function.dfg.ctrl_typevar(inst).bits()))
}
